"""The tables of scores without some questions: the flawed, those seen elsewhere, or the user's."""

from pediabench_lm.core.messages import Message
from pediabench_lm.report.figures import ABSENT, count, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.score_tables import score_or_reason
from pediabench_lm.report.wording import INTERVAL, OBJECTIVE_TOTAL, TOTAL, type_label
from pediabench_lm.scoring.scorecard import Scorecard, Without


@table("flagged", 230, page=OnPage("diagnostics", 110))
def flagged_table(card: Scorecard) -> Grid | None:
    """The scores without the questions that are flagged as flawed."""
    kept = card.without_flagged
    if not kept:
        return None
    note = Message("without_flagged_note", removed=kept.removed)
    return _without_table(card, kept, Message("without_flagged_title"), note)


@table("overlap", 240, page=OnPage("diagnostics", 100))
def overlap_table(card: Scorecard) -> Grid | None:
    """The scores without the questions that are also in other public sets."""
    kept = card.without_overlap
    if not kept:
        return None
    title = Message("without_overlap_title")
    note = Message("without_overlap_note", removed=kept.removed)
    return _without_table(card, kept, title, note)


@table("excluded", 250, main=True, page=OnPage("scores", 30, wide=True))
def excluded_table(card: Scorecard) -> Grid | None:
    """The scores without the questions in the user's own list."""
    kept = card.without_excluded
    if not kept:
        return None
    title = Message("without_excluded_title")
    note = Message("without_excluded_note", removed=kept.removed)
    return _without_table(card, kept, title, note)


def _without_table(card: Scorecard, kept: Without, title: Message, note: Message) -> Grid:
    """Set the scores on all questions beside the scores without some of them."""
    rows: list[tuple[Cell, ...]] = [
        (
            type_label(kind),
            count(kept.left_out[kind].questions if kind in kept.left_out else 0),
            score_or_reason(part),
            score_or_reason(kept.types.get(kind)),
            percent_span(kept.intervals.get(kind)),
            score_or_reason(kept.left_out.get(kind)),
        )
        for kind, part in card.types.items()
        if part.questions
    ]
    totals = (
        (OBJECTIVE_TOTAL, card.objective_total, kept.objective_total, "objective_total"),
        (TOTAL, card.total, kept.total, "total"),
    )
    for label, before, after, name in totals:
        if before is not None:
            interval = total_span(kept.intervals.get(name))
            rows.append((label, ABSENT, total(before), total(after), interval, ABSENT))
    header = (
        "",
        Message("left_out_count"),
        Message("all_percent"),
        Message("without_percent"),
        INTERVAL,
        Message("only_those_percent"),
    )
    notes = [note, Message("still_counted_note")]
    if card.references:
        notes.append(Message("only_all_corrected_note"))
    return Grid(title, header, rows, notes).without_empty_columns()
