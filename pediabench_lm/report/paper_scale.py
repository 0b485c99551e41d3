"""A run's estimated scores under the paper's weights, and its place among the paper's models."""

from collections.abc import Sequence
from typing import NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import WEIGHTED_TYPES, QuestionType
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
from pediabench_lm.scoring.paper import PAPER_JUDGE, estimate_of, paper_results, reported
from pediabench_lm.scoring.scorecard import Scorecard

TITLE = Message("estimate_on_paper_scale")
ESTIMATE = Message("estimate")
OTHER_DIFFERENCES = Message("paper_prompts_reading_replies_note", paper_judge=PAPER_JUDGE)
METHOD = Message("paper_weighs_tof_mc_note")
_NOT_PLACED = Message("run_not_placed_among_note")
_HEADER = (Message("report_unweighted"), ESTIMATE, INTERVAL)
NAMES = {"total": TOTAL, "objective_total": OBJECTIVE_TOTAL, "mc": type_name(QuestionType.MC)}
_MEASURES = {name: name for name in NAMES} | {"mc": QuestionType.MC}


class PaperRow(NamedTuple):
    """One of the paper's models, or a run with its estimates. Totals are out of 100."""

    name: Cell
    scores: Sequence[float | None]  # by type
    objective_total: float | None
    total: float | None
    is_estimate: bool = False
    value: float = 0  # what the rows are sorted by, out of 100
    interval: Interval | None = None


@table("estimates", 30, terminal=150, page=OnPage("scores", 10, wide=True), caveats="weighted")
def estimates_table(card: Scorecard) -> Grid | None:
    if not (scale := card.paper_scale):
        return None
    rows: list[Sequence[Cell]] = [
        (
            type_name(k),
            percent(card.types[k].score),
            percent(value),
            percent_span(getattr(scale, f"{k}_interval")),
        )
        for k in WEIGHTED_TYPES
        if (value := getattr(scale, k)) is not None
    ]
    rows += [
        (
            NAMES[n],
            total(getattr(card, n)),
            total(value),
            total_span(getattr(scale, f"{n}_interval")),
        )
        for n in ("objective_total", "total")
        if (value := getattr(scale, n)) is not None
    ]
    return Grid(TITLE, ("", *_HEADER), rows, [METHOD])


@table("group_estimates", 90, terminal=30, page=OnPage("groups", 10, wide=True), caveats="weighted")
def group_estimates_table(card: Scorecard) -> Grid | None:
    if not card.paper_scale:
        return None
    view = group_view(card.groups)
    prefix = "" if QuestionType.ES in view.types else "objective_"
    rows = []
    for row in view.rows:
        value, ends = (
            getattr(card.paper_scale.groups[row.group], prefix + n) for n in ("score", "interval")
        )
        rows.append(
            (group_label(row.group), percent(row.score), percent(value), percent_span(ends))
        )
    title = Message("group_estimates_title", title=view.title)
    note = Message("less_sure_than_other_note")
    return Grid(title, (GROUP, *_HEADER), rows, [note])


def lead_estimate(card: Scorecard) -> Message | None:
    """The main estimate with its interval, in a phrase."""
    for name in NAMES:
        if score := estimate_of(card, _MEASURES[name]):
            figure, span = total(score.value), total_span(score.interval)
            return Message("names_figure_span", names=NAMES[name], figure=figure, span=span)
    return None


def place_of(card: Scorecard) -> Message | None:
    scale = card.paper_scale
    if not scale or not scale.rank_range:
        return None
    (best, worst), size = scale.rank_range, len(paper_results()) + 1
    spread = Message("rank_range", best=best, worst=worst) if best < worst else ""
    return Message("rank_of", rank=scale.rank, size=size, spread=spread)


def among_the_papers(runs: Sequence[tuple[Cell, Scorecard]], measure: str) -> list[PaperRow]:
    """The paper's models and the runs that can be placed by this measure, the best first."""
    rows = [
        PaperRow(r.model, list(r.scores.values()), r.objective_total, r.total, False, *figure)
        for r in paper_results()
        if (figure := reported(r, _MEASURES[measure]))
    ]
    for name, card in runs:
        scale, figure = card.paper_scale, estimate_of(card, _MEASURES[measure])
        if scale and scale.ranked_by and figure:
            scores = [
                getattr(scale, k) if k in WEIGHTED_TYPES else card.types[k].score
                for k in QuestionType
            ]
            rows.append(PaperRow(name, scores, scale.objective_total, scale.total, True, *figure))
    return sorted(rows, key=lambda row: -row.value)


def measure_of(cards: Sequence[Scorecard]) -> str:
    """The widest figure by which all the runs that can be placed are."""
    used = {card.paper_scale.ranked_by for card in cards if card.paper_scale}
    unplaced = "objective_total" if any(card.total is None for card in cards) else "total"
    return next((name for name in reversed(NAMES) if name in used), unplaced)


def paper_table(runs: Sequence[tuple[Bilingual, Scorecard]]) -> Grid:
    marked = [(Message("estimate_label", n=n), card) for n, card in runs]
    rows = among_the_papers(marked, measure_of([card for _, card in runs]))
    return Grid(
        Message("paper_20_models"),
        (Message("model"), *map(type_label, QuestionType), OBJECTIVE_TOTAL, TOTAL),
        [(r.name, *map(percent, r.scores), total(r.objective_total), total(r.total)) for r in rows],
        [OTHER_DIFFERENCES if any(row.is_estimate for row in rows) else _NOT_PLACED, PAPER_SOURCE],
    )


@table("paper", 300, caveats="weighted")
def own_paper_table(card: Scorecard) -> Grid:
    return paper_table([(model_name(card), card)])
