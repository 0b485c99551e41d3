"""A submission in other people's formats: the authors' workbook, and a model card's metadata."""

import re
from pathlib import Path

import yaml

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, read_text, utf8
from pediabench_lm.core.formats import Json
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType, Reply
from pediabench_lm.core.text import comparable
from pediabench_lm.core.xlsx_writer import CUT_MARK, Cell, Table, cell_text, write_workbook
from pediabench_lm.leaderboard.submission import Submission
from pediabench_lm.report.figures import total_span
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Headline, Scorecard
from pediabench_lm.scoring.scored import ScoredRun

_COLUMNS = {  # with their widths
    "题型": 8,
    "疾病组": 28,
    "正确回答": 40,
    "模型回答": 60,
    "小题正确数量": 14,
    "小题总数量": 12,
    "是否抄录": 10,
    "题组匹配是否正确": 18,
    "难度系数": 10,
    "id": 10,
}
_METADATA_ALONE = re.compile(r"(---\r?\n)?model-index:\r?\n([- ] .*\n)+(---)?\s*")


def check_exports(folder: Path, workbook: Path | None, model_card: Path | None) -> None:
    """Refuse places that would spoil the submission or replace a user's own text."""
    for path in filter(None, (workbook, model_card)):
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path} is inside the submission. Write it outside {folder}.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
    if workbook and workbook.suffix.lower() != ".xlsx":
        raise InputError(f"{workbook} would be an Excel workbook. End its name with .xlsx.")
    if not model_card or not model_card.exists():
        return
    if not _METADATA_ALONE.fullmatch(read_text(model_card, MEGABYTE)):
        raise InputError(
            f"{model_card} holds other text, which would be lost. Name a new file, and copy its "
            "lines into the model card."
        )


def write_authors_workbook(scored: ScoredRun, path: Path) -> list[Message]:
    """Write the authors' nine columns and the id, with the official answers. Returns warnings."""
    replies = [_cell_reply(grade.reply) for grade in scored.grades]
    pairs = list(zip(scored.grades, replies, strict=True))
    rows = [_row(grade, reply, scored.run) for grade, reply in pairs]
    write_workbook(path, [Table("Sheet1", list(_COLUMNS), rows, list(_COLUMNS.values()))])

    warnings = [Message("holds_official_answers", file=str(path))]
    altered = [grade.question.id for grade, reply in pairs if _reads_otherwise(grade, reply)]
    if altered:
        warnings.append(
            Message("replies_too_long_for_cells", count=len(altered), ids=some(altered))
        )
    return warnings


def write_model_card(submission: Submission, card: Scorecard, path: Path) -> None:
    """Write Hugging Face `model-index` metadata: front matter in a .md file, else plain YAML."""
    result = {
        "task": {"type": "text-generation", "name": "Text Generation"},
        "dataset": {"type": "pediabench", "name": "PediaBench", "split": "test"},
        "metrics": _metrics(submission, card.headline),
    }
    index = {"model-index": [{"name": submission.name, "results": [result]}]}

    text = yaml.safe_dump(index, sort_keys=False, width=10_000, allow_unicode=True)
    write_output_file(path, utf8(f"---\n{text}---\n" if path.suffix.lower() == ".md" else text))


def _cell_reply(reply: Reply) -> str:
    return "" if reply.finish == "blocked" else cell_text(reply.text)


def _reads_otherwise(grade: Grade, cell: str) -> bool:
    """Whether a reply may score differently when it is read back from its cell."""
    if grade.question.type in JUDGED_TYPES or (cell == grade.reply.text and not grade.cut_off):
        return cell.endswith(CUT_MARK)
    return grade_reply(grade.question, Reply(cell)).credit != grade.credit


def _row(grade: Grade, reply: str, run: Run) -> list[Cell]:
    question = grade.question
    return [
        question.type.chinese,
        question.group.chinese if question.group else None,
        question.answer,
        reply,
        *(_pair_tallies(grade) if question.type is QuestionType.PA else [None] * 4),
        _coefficient(question.id, run) if grade.level else None,
        question.id,
    ]


def _pair_tallies(grade: Grade) -> list[Cell]:
    """A PA question's four cells: pairs right, pairs, whether it copies the list, and all right."""
    question = grade.question
    given = [comparable(text) for text in (grade.reading or "").split("\n")]
    keys = [comparable(text) for text in question.pair_answers]
    offered = [comparable(text) for text in question.candidates]
    right = sum(answer == key for answer, key in zip(given, keys, strict=False))
    return [right, len(keys), int(given == offered), grade.outcome == "right"]


def _coefficient(question_id: str, run: Run) -> float:
    """A question's difficulty as Dc, which is how the authors describe the column."""
    if run.table:
        return round(run.table.coefficient(question_id), 9)
    value = run.difficulty_column[question_id]
    return round(1 - value if run.column_meaning == "pass-rate" else value, 9)


def _metrics(submission: Submission, headline: Headline) -> list[Json]:
    """List the headline, and then the other scores.

    The Hub shows only names and values, so a name says what its value rests on.
    """
    weights, judged = submission.weighting, f"judge {submission.judge or 'none'}"
    figures = {"total": ("Total", submission.total, f"{weights}; {judged}")}
    for kind in submission.track.types:
        if kind is QuestionType.PA:
            basis = "3/1/0"
        elif kind in JUDGED_TYPES:
            basis = judged
        else:
            basis = weights
        score = submission.types[kind].score
        figures[kind.value] = (kind.english, None if score is None else 100 * score, basis)
    figures["objective_total"] = (
        "Objective total: ToF, MC, PA",
        submission.objective_total,
        weights,
    )

    name, value, basis = figures.pop(headline.name)
    interval = f"95% interval {total_span(headline.interval)}"
    figures = {headline.name: (name, value, f"{interval}; {basis}"), **figures}
    return [
        {"type": f"pediabench_{key}", "name": f"{name} ({basis})", "value": round(value, 2)}
        for key, (name, value, basis) in figures.items()
        if value is not None
    ]
