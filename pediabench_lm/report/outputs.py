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

_SCORES = "report.json"


def write_outputs(scored: ScoredRun, folder: Path, *, question_text: bool = True) -> list[Path]:
    """Without `question_text`, the files are for sharing.

    They then hold no questions, references, judges' reasons, local paths or servers' addresses.
    """
    if not question_text:
        scored = public_scored(scored)
    card, notice = scored.card, text_notice(scored, question_text)
    answers = answer_rows(scored, question_text)
    files: dict[str, Content] = {
        _SCORES: render_json(card),
        "report.md": render_markdown(card).encode(),
        "report.xlsx": render_report_workbook(card, answers, notice),
        "report.html": render_report_page(card, answers, notice),
    }
    documents: dict[str, Document | None] = {}
    for extra_files in provided("report_tables", "extra_files"):
        documents |= extra_files(card)
    earlier = [*files, *documents] if has_our_document(folder / _SCORES) else []
    files |= {name: render_json(document) for name, document in documents.items() if document}
    written = write_output(folder, "report", files, earlier)
    kept = [*folder.glob("report.kept*"), *folder.glob(SET_ASIDE)]
    if kept and not question_text:
        tell(Message("kept_files_may_quote", files=sorted(map(str, kept))))
    return written


def render_json(document: Document) -> bytes:
    return utf8(json_text(document.model_dump(mode="json")))
