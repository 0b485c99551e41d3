"""A scored run as a workbook: the summary's tables, and every question's reply and points."""

from collections.abc import Iterable, Iterator, Sequence

from pediabench_lm.core.features import provided
from pediabench_lm.core.messages import Message
from pediabench_lm.core.xlsx_writer import Table, workbook_bytes
from pediabench_lm.report.answers import AnswerRow
from pediabench_lm.report.figures import ABSENT, Figure
from pediabench_lm.report.grid import Cell, Grid, english
from pediabench_lm.report.headline import (
    beside_the_score,
    headline_sentence,
    model_name,
    other_warnings,
    report_title,
)
from pediabench_lm.report.tables import captioned_tables, under_the_headline
from pediabench_lm.report.wording import NOT_CLINICAL, SUB_SCORE_LABELS
from pediabench_lm.scoring.scorecard import Scorecard

Value = str | float | None

_ANSWER_COLUMNS = {  # with their widths
    "Id": 10,
    "Type": 6,
    "Group": 8,
    "Outcome": 12,
    "Points": 8,
    "Possible": 9,
    "Reading": 14,
    "Key": 24,
    "Question": 50,
    "Reply": 60,
    "Ending": 10,
    "Thinking (characters)": 20,
    "Thinking finished": 17,
    "End of the thinking": 40,
    "Level": 10,
    "Strict points": 12,
    "Graded by": 16,
    "Reason": 40,
    **{label.english: 13 for label in SUB_SCORE_LABELS.values()},
    "Jurors' grades": 24,
    "Flag": 30,
    "Rule": 12,
    "Passage read": 30,
    "Key points": 50,
    "Harmful, says the judge": 22,
}


def render_report_workbook(
    card: Scorecard, rows: Sequence[AnswerRow], text_notice: Message | None, question_text: bool
) -> bytes:
    """Make report.xlsx: the summary, the answers, and the sheets that features add."""
    notice = [text_notice.english, text_notice.chinese] if text_notice else []
    summary = summary_sheet(
        f"{report_title(card)}: {model_name(card)}", _summary_rows(card, notice)
    )
    answers = Table(
        "Answers",
        list(_ANSWER_COLUMNS),
        map(_answer_values, rows),
        widths=tuple(_ANSWER_COLUMNS.values()),
        note=" ".join([*notice, *(caveat.english for caveat in card.caveats)]),
    )
    sheets = [summary, answers]
    for extra_sheets in provided("report_tables", "extra_sheets"):
        sheets += extra_sheets(card, answers.note, comments=question_text)
    return workbook_bytes(sheets)


def summary_sheet(title: str, rows: Iterable[Sequence[Value]]) -> Table:
    """Make a sheet of sentences and of several tables, one below another."""
    return Table("Summary", (), rows, widths=(40, 30, *[20] * 10), note=title)


def grid_rows(grid: Grid) -> Iterator[Sequence[Value]]:
    """Yield a table's rows under its title, for a sheet that holds several."""
    yield ()
    yield [english(grid.title)]
    for row in (grid.header, *grid.rows):
        if row:
            yield [_value(cell) for cell in row]
    yield from ([english(note)] for note in grid.notes)


def _value(cell: Cell) -> Value:
    if isinstance(cell, Figure):
        return None if cell.value is None else round(cell.value, 4)
    return None if cell == ABSENT else english(cell)


def _summary_rows(card: Scorecard, notice: list[str]) -> Iterator[Sequence[Value]]:
    lines = [headline_sentence(card), *map(english, under_the_headline(card))]
    for caveat in beside_the_score(card):
        lines += [caveat.english, caveat.chinese]
    lines += [f"Warning: {warning}" for warning in other_warnings(card)]
    lines += [*notice, NOT_CLINICAL.english]
    yield from ([line] for line in lines)
    for grid in captioned_tables(card):
        yield from grid_rows(grid)


def _answer_values(row: AnswerRow) -> Sequence[Value]:
    """Give one question's cells, in the order of _ANSWER_COLUMNS. None is an empty cell."""
    grade, verdict = row.grade, row.verdict
    question, thinking = grade.question, grade.reply.thinking
    sub_scores = verdict.sub_scores if verdict else {}
    key_points = "\n".join(f"{mark}: {text}".rstrip(": ") for mark, text in row.marks)
    return (
        question.id,
        question.type.label,
        question.group,
        grade.outcome,
        grade.points,
        grade.max_points,
        row.reading or None,
        row.key or None,
        row.question or None,
        row.reply or None,
        row.ending,
        thinking.characters if thinking else None,
        thinking.finished if thinking else None,
        row.thinking_end if thinking else None,
        grade.level.value if grade.level else None,
        grade.strict_points,
        verdict.judge if verdict else None,
        row.reason or None,
        *(sub_scores.get(name) for name in SUB_SCORE_LABELS),
        row.jury or None,
        row.flag or None,
        grade.rule,
        row.reply[slice(*grade.span)] if grade.span else None,
        key_points or None,
        verdict.harmful if verdict else None,
    )
