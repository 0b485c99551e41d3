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


def extra_files(card: Scorecard) -> dict[str, Robustness | None]:
    """robustness.json, which a run without the checks lacks."""
    return {"robustness.json": _robustness_in(card)}


@table("robustness", 130, main=True, page=OnPage("scores", 40, wide=True))
def differences_table(card: Scorecard) -> Grid | None:
    """Accuracy in each other way of asking, beside the usual one."""
    found = _robustness_in(card)
    grid = _differences(found) if found else None
    return grid if grid and grid.rows else None


@table("robustness_signs", 140, page=OnPage("diagnostics", 20, wide=True))
def signs_table(card: Scorecard) -> Grid | None:
    """The figures that tell knowledge from habit."""
    found = _robustness_in(card)
    grid = _signs(found) if found else None
    return grid if grid and grid.rows else None


def render_robustness(card: Scorecard) -> str:
    """The checks alone, as plain text. It ends on what they found."""
    found = _robustness_in(card)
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


def _robustness_in(card: Scorecard) -> Robustness | None:
    found = getattr(card, "robustness", None)
    return Robustness.model_validate(found) if found else None


def _findings(found: Robustness) -> list[Message]:
    if found.shuffled and not found.findings:
        return [Message("no_finding")]
    return [Message(f"finding_{name}") for name in found.findings]


def _differences(found: Robustness) -> Grid:
    times = len(found.repeats.accuracies) if found.repeats else 0
    checks: list[tuple[Cell, Paired | None]] = [
        (Message("robustness_rotated"), found.shuffled),
        (Message("robustness_no_stem"), found.no_stem),
        *((Message("robustness_prompt", name=name), part) for name, part in found.prompts.items()),
        (Message("robustness_repeats", times=times), found.repeats),
    ]
    header = (
        Message("robustness_asked_with"),
        QUESTIONS,
        Message("robustness_usual"),
        Message("robustness_here"),
        DIFFERENCE,
        INTERVAL,
        Message("robustness_length"),
    )
    rows = [
        (
            name,
            count(part.questions),
            percent(part.original),
            percent(part.accuracy),
            *_difference_cells(part),
            count(round(part.median_length)),
        )
        for name, part in checks
        if part
    ]
    notes: list[Cell] = [Message("robustness_paired_note")]
    notes += [
        _lost_replies_note(name, p) for name, p in checks if p and (p.unanswered or p.cut_off)
    ]
    calls = count(found.usage.calls)
    notes.append(Message("robustness_usage_note", count=calls))
    return Grid(_title(Message("robustness_title"), found), header, rows, notes)


def _lost_replies_note(name: Cell, part: Paired) -> Message:
    return Message(
        "robustness_lost_replies",
        check=name,
        replies=part.replies,
        unanswered=part.unanswered,
        cut_off=part.cut_off,
    )


def _signs(found: Robustness) -> Grid:
    header = (
        Message("robustness_measure"),
        Message("share_percent"),
        Message("robustness_against"),
        DIFFERENCE,
        INTERVAL,
    )
    rows = [(name, *_cells(measure)) for name, measure in _measures(found) if measure]
    notes: list[Cell] = [*_findings(found)]
    part = found.shuffled
    if part and part.top_letter:
        share = percent(part.top_letter_share)
        notes.append(Message("robustness_top_letter", letter=part.top_letter, share=share))
    notes += [Message("robustness_terms_note"), Message("robustness_limits_note")]
    return Grid(_title(Message("robustness_signs_title"), found), header, rows, notes)


def _measures(found: Robustness) -> Iterator[tuple[Message, Share | Gap | None]]:
    if found.shuffled:
        yield Message("robustness_every_order"), found.shuffled.always_right
        yield Message("robustness_rotated_vs_trivial"), found.shuffled.over_trivial
        yield Message("robustness_same_letter"), found.shuffled.same_letter
        yield Message("robustness_old_key"), found.shuffled.old_key
    if found.no_stem:
        yield Message("robustness_no_stem_vs_trivial"), found.no_stem.over_trivial
    if found.repeats:
        yield Message("robustness_every_repeat"), found.repeats.always_right
        yield Message("robustness_same_answer"), found.repeats.same_answer


def _title(name: Message, found: Robustness) -> Message:
    state = Message("robustness_unfinished") if found.missing else ""
    return Message("robustness_on_sample", name=name, sample=found.sample, state=state)


def _cells(part: Share | Gap) -> Sequence[Cell]:
    if isinstance(part, Share):
        return percent(part.value), ABSENT, ABSENT, percent_span(part.interval)
    return percent(part.value), percent(part.against), *_difference_cells(part)


def _difference_cells(part: Paired | Gap) -> tuple[Cell, Cell]:
    return signed(part.difference), signed_span(part.interval)
