"""The tables of `pediabench robustness`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pediabench_lm.core.messages import Message
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span, signed
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.headline import model_name
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.reply_tables import DIFFERENCE, bins_table, calibration_table, signed_span
from pediabench_lm.report.wording import INTERVAL, QUESTIONS
from pediabench_lm.robustness.records import Gap, Paired, Robustness, Share
from pediabench_lm.scoring.scorecard import Scorecard

_PAIRED_NOTE = Message("each_row_sets_same_note")
_TERMS = Message("trivial_best_guessing_always_note")
_LIMITS = Message("these_checks_cannot_prove_note")


def robustness_of(card: Scorecard) -> Robustness | None:
    found = getattr(card, "robustness", None)
    return Robustness.model_validate(found) if found else None


def extra_files(card: Scorecard) -> dict[str, Robustness | None]:
    return {"robustness.json": robustness_of(card)}


@table("robustness", 130, terminal=110, page=OnPage("diagnostics", 10, wide=True))
def differences_table(card: Scorecard) -> Grid | None:
    found = robustness_of(card)
    grid = _differences(found) if found else None
    return grid if grid and grid.rows else None


@table("robustness_signs", 140, page=OnPage("diagnostics", 20, wide=True))
def signs_table(card: Scorecard) -> Grid | None:
    found = robustness_of(card)
    grid = _signs(found) if found else None
    return grid if grid and grid.rows else None


def render_robustness(card: Scorecard) -> str:
    """The checks alone, as plain text. It ends on what they found."""
    found = robustness_of(card)
    if not found:
        return ""
    findings = _findings(found)
    tables = (differences_table, signs_table, calibration_table, bins_table)
    grids = [
        replace(grid, notes=[note for note in grid.notes if note not in findings])
        for grid in filter(None, (build(card) for build in tables))
    ]
    lines = [paragraph(model_name(card), "Model: "), *map(paragraph, findings)]
    lines += [paragraph(notice, "  ! ") for notice in found.notices if notice not in findings]
    return blocks([*map(text_table, grids), "\n".join(lines)])


def _findings(found: Robustness) -> list[Message]:
    return [Message(f"finding_{name}") for name in found.findings] or [Message("no_finding")]


def _differences(found: Robustness) -> Grid:
    times = len(found.repeats.accuracies) if found.repeats else 0
    checks: list[tuple[Cell, Paired | None]] = [
        (Message("options_rotated"), found.shuffled),
        (Message("options_without_stem"), found.no_stem),
        *((Message("prompt", n=n), part) for n, part in found.prompts.items()),
        (Message("repeats", times=times), found.repeats),
    ]
    header = (
        Message("asked_label"),
        QUESTIONS,
        Message("usual_percent"),
        Message("here_percent"),
        DIFFERENCE,
        INTERVAL,
        Message("length"),
    )
    rows = [
        (
            name,
            count(part.questions),
            percent(part.original),
            percent(part.accuracy),
            *_gap(part),
            count(round(part.median_length)),
        )
        for name, part in checks
        if part
    ]
    notes: list[Cell] = [_PAIRED_NOTE]
    notes += [_lost(name, p) for name, p in checks if p and (p.unanswered or p.cut_off)]
    calls = count(found.usage.calls)
    notes.append(Message("these_checks_added_replies_note", calls=calls))
    return Grid(_title(Message("robustness"), found), header, rows, notes)


def _lost(name: Cell, part: Paired) -> Message:
    return Message(
        "check_lost_replies",
        check=name,
        replies=part.replies,
        unanswered=part.unanswered,
        cut_off=part.cut_off,
    )


def _signs(found: Robustness) -> Grid:
    header = (
        Message("measure"),
        Message("share_percent"),
        Message("against_percent"),
        DIFFERENCE,
        INTERVAL,
    )
    rows = [(name, *_cells(part)) for name, part in _measures(found) if part]
    notes: list[Cell] = [*_findings(found)]
    if (part := found.shuffled) and part.top_letter:
        share = percent(part.top_letter_share)
        notes.append(
            Message("commonest_letter_all_orders_note", top_letter=part.top_letter, share=share)
        )
    title = _title(Message("knowledge_habit"), found)
    return Grid(title, header, rows, [*notes, _TERMS, _LIMITS])


def _measures(found: Robustness) -> Iterator[tuple[Message, Share | Gap | None]]:
    if part := found.shuffled:
        yield Message("right_every_order"), part.always_right
        yield (
            Message("right_when_rotated_vs"),
            part.over_trivial,
        )
        yield Message("same_letter_vs_same"), part.same_letter
        yield (
            Message("errors_on_old_key"),
            part.old_key,
        )
    if bare := found.no_stem:
        yield (
            Message("right_no_stem_vs"),
            bare.over_trivial,
        )
    if again := found.repeats:
        yield Message("right_every_repeat"), again.always_right
        yield Message("same_answer_every_repeat"), again.same_answer


def _title(name: Message, found: Robustness) -> Message:
    state = Message("unfinished") if found.missing else ""
    return Message("on_mc_questions", name=name, sample=found.sample, state=state)


def _cells(part: Share | Gap) -> Sequence[Cell]:
    if isinstance(part, Share):
        return percent(part.value), ABSENT, ABSENT, percent_span(part.interval)
    return percent(part.value), percent(part.against), *_gap(part)


def _gap(part: Paired | Gap) -> tuple[Cell, Cell]:
    return signed(part.difference), signed_span(part.interval)
