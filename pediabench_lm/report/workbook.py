"""A scored run as a workbook: the summary's tables, and every question's reply and points."""

from collections.abc import Iterable, Iterator, Sequence

from pediabench_lm.core.features import provided
from pediabench_lm.core.xlsx_writer import Table, workbook_bytes
from pediabench_lm.report.answers import AnswerRow
from pediabench_lm.report.figures import ABSENT, Figure
from pediabench_lm.report.grid import Cell, Grid, english
from pediabench_lm.report.headline import (
    beside_the_score,
    headline,
    headline_sentence,
    model_name,
    other_warnings,
)
from pediabench_lm.report.tables import captioned_tables
from pediabench_lm.report.wording import (
    NOT_CLINICAL,
    SUB_SCORE_LABELS,
    TEXT_LEFT_OUT,
    Bilingual,
)
from pediabench_lm.scoring.scorecard import Scorecard

Value = str | float | None

_ANSWER_COLUMNS = {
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
    card: Scorecard, rows: Sequence[AnswerRow], text_notice: Bilingual | None
) -> bytes:
    notice = [text_notice.english, text_notice.chinese] if text_notice else []
    summary = summary_sheet(
        f"PediaBench report: {model_name(card).english}", _summary_rows(card, notice)
    )
    answers = Table(
        "Answers",
        list(_ANSWER_COLUMNS),
        map(_answer_values, rows),
        widths=tuple(_ANSWER_COLUMNS.values()),
        note=" ".join([*notice, *(caveat.english for caveat in card.caveats)]),
    )
    comments = text_notice != TEXT_LEFT_OUT
    sheets = [summary, answers]
    for extra_sheets in provided("report_tables", "extra_sheets"):
        sheets += extra_sheets(card, answers.note, comments=comments)
    return workbook_bytes(sheets)


def summary_sheet(title: str, rows: Iterable[Sequence[Value]]) -> Table:
    """A sheet of sentences and of several tables, one below another."""
    return Table("Summary", (), rows, widths=(40, 30, *[20] * 10), note=title)


def grid_rows(grid: Grid) -> Iterator[Sequence[Value]]:
    """A table under its title, for a sheet that holds several."""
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
    lines = [headline_sentence(card), headline(card).scope.english]
    lines += [
        line for caveat in beside_the_score(card) for line in (caveat.english, caveat.chinese)
    ]
    lines += [*(f"Warning: {warning}" for warning in other_warnings(card)), *notice]
    yield from ([line] for line in [*lines, NOT_CLINICAL.english])
    for grid in captioned_tables(card).values():
        yield from grid_rows(grid)


def _answer_values(row: AnswerRow) -> Sequence[Value]:
    grade, verdict = row.grade, row.verdict
    question, thinking = grade.question, grade.reply.thinking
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
        *((thinking.characters, thinking.finished, row.thinking_end) if thinking else [None] * 3),
        grade.level.value if grade.level else None,
        grade.strict_points,
        verdict.judge if verdict else None,
        row.reason or None,
        *map((verdict.sub_scores if verdict else {}).get, SUB_SCORE_LABELS),
        row.jury or None,
        row.flag or None,
        grade.rule,
        row.reply[slice(*grade.span)] if grade.span else None,
        "\n".join(f"{mark}: {text}".rstrip(": ") for mark, text in row.marks) or None,
        verdict.harmful if verdict else None,
    )
