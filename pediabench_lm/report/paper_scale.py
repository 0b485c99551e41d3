"""A run's estimated scores under the paper's weights, and its place among the paper's models."""

from collections.abc import Sequence
from typing import NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.figures import percent, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.headline import model_name
from pediabench_lm.report.score_tables import group_view
from pediabench_lm.report.wording import (
    GROUP,
    INTERVAL,
    OBJECTIVE_TOTAL,
    PAPER_SOURCE,
    TOTAL,
    Bilingual,
    group_label,
    type_label,
    type_name,
)
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.paper import (
    FEWEST_TO_RANK,
    PAPER_JUDGE,
    estimate_of,
    paper_results,
    reported,
)
from pediabench_lm.scoring.scorecard import Scorecard

TITLE = Message("paper_scale_title")
ESTIMATE = Message("estimate")
OTHER_DIFFERENCES = Message("paper_differences_note", paper_judge=PAPER_JUDGE)
METHOD = Message("paper_scale_method_note")
_HEADER = (Message("unweighted_score"), ESTIMATE, INTERVAL)
# The figures by which a run can be placed among the paper's models, the widest first.
NAMES = {"total": TOTAL, "objective_total": OBJECTIVE_TOTAL, "mc": type_name(QuestionType.MC)}
_MEASURES = {"total": "total", "objective_total": "objective_total", "mc": QuestionType.MC}


class PaperRow(NamedTuple):
    """One of the paper's models, or a run with its estimates. Totals are out of 100."""

    name: Cell
    scores: Sequence[float | None]  # by type
    objective_total: float | None
    total: float | None
    is_estimate: bool
    value: float  # what the rows are sorted by, out of 100
    interval: Interval | None = None


@table("estimates", 30, page=OnPage("context", 5), caveats="weighted")
def estimates_table(card: Scorecard) -> Grid | None:
    """The unweighted ToF and MC scores and the totals, each beside its estimate."""
    scale = card.paper_scale
    if not scale:
        return None
    types = (
        (QuestionType.TOF, scale.tof, scale.tof_interval),
        (QuestionType.MC, scale.mc, scale.mc_interval),
    )
    totals = (
        (
            OBJECTIVE_TOTAL,
            card.objective_total,
            scale.objective_total,
            scale.objective_total_interval,
        ),
        (TOTAL, card.total, scale.total, scale.total_interval),
    )
    rows: list[Sequence[Cell]] = []
    for kind, estimate, ends in types:
        if estimate is not None:
            measured = card.types[kind].score
            rows.append((type_name(kind), percent(measured), percent(estimate), percent_span(ends)))
    for name, measured, estimate, ends in totals:
        if estimate is not None:
            rows.append((name, total(measured), total(estimate), total_span(ends)))
    notes = [METHOD]
    if scale.near_chance:
        notes.append(Message("estimate_near_chance", types=[k.value for k in scale.near_chance]))
    return Grid(TITLE, ("", *_HEADER), rows, notes) if rows else None


@table("group_estimates", 90, caveats="weighted")
def group_estimates_table(card: Scorecard) -> Grid | None:
    """Each disease group's unweighted score, beside its estimate."""
    view = group_view(card.groups)
    if not card.paper_scale or not card.paper_scale.ranked_by:
        return None
    rows = []
    for row in view.rows:
        estimate = card.paper_scale.groups[row.group]
        if QuestionType.ES in view.types:
            value, ends = estimate.score, estimate.interval
        else:
            value, ends = estimate.objective_score, estimate.objective_interval
        rows.append(
            (group_label(row.group), percent(row.score), percent(value), percent_span(ends))
        )
    title = Message("group_estimates_title", title=view.title)
    note = Message("group_estimates_note")
    return Grid(title, (GROUP, *_HEADER), rows, [note])


@table("paper", 300, caveats="weighted")
def own_paper_table(card: Scorecard) -> Grid | None:
    """The paper's models, with this run among them if it can be placed."""
    return None if card.provenance.data.is_own else paper_table([(model_name(card), card)])


def paper_table(runs: Sequence[tuple[Bilingual, Scorecard]]) -> Grid:
    """Build the table of the paper's models, with the runs that can be placed among them."""
    marked = [(Message("name_as_estimate", name=name), card) for name, card in runs]
    rows = among_the_papers(marked, measure_of([card for _, card in runs]))
    is_placed = any(row.is_estimate for row in rows)
    note = OTHER_DIFFERENCES if is_placed else Message("not_placed_note")
    return Grid(
        Message("paper_models_title"),
        (Message("model"), *map(type_label, QuestionType), OBJECTIVE_TOTAL, TOTAL),
        [(r.name, *map(percent, r.scores), total(r.objective_total), total(r.total)) for r in rows],
        [note, PAPER_SOURCE],
    )


def lead_estimate(card: Scorecard) -> Message | None:
    """Write the estimate by which the run is placed among the paper's models, if it is."""
    name = card.paper_scale.ranked_by if card.paper_scale else None
    score = estimate_of(card, _MEASURES[name]) if name else None
    if not name or not score:
        return None
    value, interval = total(score.value), total_span(score.interval)
    # Under the headline, it needs a name only if it is another figure's.
    if name == card.headline.name:
        return Message("value_and_interval", value=value, interval=interval)
    return Message("lead_estimate", name=NAMES[name], value=value, interval=interval)


def estimate_line(card: Scorecard) -> Message | None:
    """Write what stands under the headline: the estimate and the rank, or why there are none."""
    estimate, scale = lead_estimate(card), card.paper_scale
    if estimate:
        return Message("estimate_line", estimate=estimate, place=place_of(card))
    has_enough = sum(part.questions for part in card.types.values()) >= FEWEST_TO_RANK
    if scale and has_enough and QuestionType.MC in scale.near_chance:
        return Message("estimate_near_chance", types=[QuestionType.MC.value])
    return None


def place_of(card: Scorecard) -> Message | None:
    """Write the run's rank among the paper's models, if it has one."""
    scale = card.paper_scale
    if not scale or not scale.rank_range:
        return None
    best, worst = scale.rank_range
    spread = Message("rank_range", best=best, worst=worst) if best < worst else ""
    return Message("rank_of", rank=scale.rank, size=len(paper_results()) + 1, spread=spread)


def among_the_papers(runs: Sequence[tuple[Cell, Scorecard]], measure: str) -> list[PaperRow]:
    """List the paper's models and the runs that this measure can place, the best first."""
    rows = []
    for result in paper_results():
        score = reported(result, _MEASURES[measure])
        if score:
            scores = list(result.scores.values())
            totals = result.objective_total, result.total
            rows.append(
                PaperRow(result.model, scores, *totals, is_estimate=False, value=score.value)
            )
    for name, card in runs:
        scale, score = card.paper_scale, estimate_of(card, _MEASURES[measure])
        if scale and scale.ranked_by and score:
            by_type = {kind: card.types[kind].score for kind in QuestionType}
            by_type |= {QuestionType.TOF: scale.tof, QuestionType.MC: scale.mc}
            row = PaperRow(
                name,
                list(by_type.values()),
                scale.objective_total,
                scale.total,
                is_estimate=True,
                value=score.value,
                interval=score.interval,
            )
            rows.append(row)
    return sorted(rows, key=lambda row: -row.value)


def measure_of(cards: Sequence[Scorecard]) -> str:
    """Name the widest figure that places all these runs, but for those that none can place."""
    used = {card.paper_scale.ranked_by for card in cards if card.paper_scale}
    for name in reversed(NAMES):
        if name in used:
            return name
    return "objective_total" if any(card.total is None for card in cards) else "total"
