"""Writing a report's files."""

from pathlib import Path

from pediabench_lm.core.features import provided
from pediabench_lm.core.files import Content, json_text, utf8
from pediabench_lm.core.formats import Document
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import SET_ASIDE, has_our_document, tell, write_output
from pediabench_lm.report.answers import answer_rows, text_notice
from pediabench_lm.report.page import render_report_page
from pediabench_lm.report.privacy import public_scored
from pediabench_lm.report.text import render_markdown
from pediabench_lm.report.workbook import render_report_workbook
from pediabench_lm.scoring.scored import ScoredRun

_SCORECARD_FILE = "report.json"


def write_outputs(scored: ScoredRun, folder: Path, *, question_text: bool = True) -> list[Path]:
    """Write report.json, the Markdown, the workbook and the page, and return their paths.

    Without `question_text`, the files are for sharing. They then hold no questions, references,
    judges' reasons, local paths or servers' addresses.
    """
    if not question_text:
        scored = public_scored(scored)
    card, notice = scored.card, text_notice(scored, question_text)
    answers = answer_rows(scored, question_text)
    files: dict[str, Content] = {
        _SCORECARD_FILE: render_json(card),
        "report.md": render_markdown(card).encode(),
        "report.xlsx": render_report_workbook(card, answers, notice, question_text),
        "report.html": render_report_page(card, answers, notice, question_text),
    }
    documents: dict[str, Document | None] = {}
    for extra_files in provided("report_tables", "extra_files"):
        documents |= extra_files(card)
    # An earlier report may have written a feature's file that this run lacks.
    earlier = [*files, *documents] if has_our_document(folder / _SCORECARD_FILE) else []
    files |= {name: render_json(document) for name, document in documents.items() if document}
    written = write_output(folder, "report", files, earlier)
    kept = [*folder.glob("report.kept*"), *folder.glob(SET_ASIDE)]
    if kept and not question_text:
        tell(Message("kept_files_may_quote", files=sorted(map(str, kept))))
    return written


def render_json(document: Document) -> bytes:
    return utf8(json_text(document.model_dump(mode="json")))
