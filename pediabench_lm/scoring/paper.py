"""The paper's results for 20 models, and a run's scores estimated on the paper's scale."""

import csv
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pediabench_lm.core.files import DATA_FOLDER, MEGABYTE, read_text
from pediabench_lm.core.records import OBJECTIVE_TYPES, WEIGHTED_TYPES, Group, QuestionType
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import TOTALS, objective_total, total_of
from pediabench_lm.scoring.sampling import NORMAL_95
from pediabench_lm.scoring.scorecard import (
    GroupEstimate,
    GroupScore,
    PaperScale,
    RankedBy,
    Scorecard,
    TypeScore,
)
from pediabench_lm.scoring.tallies import scores_of
from pediabench_lm.scoring.weights import PAPER_LEVEL_COUNTS, estimate_weighted_score

PAPER_JUDGE = "gpt-4o"

_WEIGHTED_MAX_POINTS = {
    kind: sum(level.weight * count for level, count in counts.items())
    for kind, counts in PAPER_LEVEL_COUNTS.items()
}
PAPER_MAX_POINTS: Mapping[QuestionType, float] = {
    kind: _WEIGHTED_MAX_POINTS.get(kind, kind.official_count * kind.max_points)
    for kind in QuestionType
}

# The estimate's own standard error: for a model, and more for a group, whose questions may be
# easier or harder than the rest. scripts/validate_estimates.py fits both.
OWN_ERROR, GROUP_ERROR = 0.0059, 0.0243
_NEAR_CHANCE = {QuestionType.TOF: 0.55, QuestionType.MC: 0.3}  # guessing gives 0.5 and 0.2
FEWEST_TO_RANK = 100  # questions; with fewer, the interval spans half of the paper's models

Measure = QuestionType | str  # a type, or a total's name in a Scorecard
MEASURES: tuple[Measure, ...] = (*QuestionType, "objective_total", "total")

_RANKED_BY: Mapping[RankedBy, tuple[QuestionType, ...]] = {
    "total": tuple(QuestionType),
    "objective_total": OBJECTIVE_TYPES,
    "mc": (QuestionType.MC,),
}

_Estimate = tuple[float, Interval]
_NO_ESTIMATE = (None, None)


@dataclass(frozen=True)
class PaperResult:
    """One model's row in the paper's table of results."""

    model: str
    domain: str
    points: Mapping[QuestionType, float]
    total: float  # as printed
    total_raw: float

    @property
    def scores(self) -> dict[QuestionType, float]:
        """Each type's share of its possible points, 0 to 1."""
        return {kind: points / PAPER_MAX_POINTS[kind] for kind, points in self.points.items()}

    @property
    def objective_total(self) -> float:
        return objective_total(self.scores)


@cache
def paper_results() -> tuple[PaperResult, ...]:
    """Read the results of the paper's 20 models, the best first."""
    rows = csv.DictReader(read_text(DATA_FOLDER / "paper_scores.csv", MEGABYTE).splitlines())
    results = [
        PaperResult(
            row["model"],
            row["domain"],
            {kind: float(row[f"{kind}_points"]) for kind in QuestionType},
            float(row["total"]),
            float(row["total_raw"]),
        )
        for row in rows
    ]
    return tuple(sorted(results, key=lambda result: -result.total))


class Score(NamedTuple):
    """A score out of 100."""

    value: float
    interval: Interval | None = None


@dataclass(frozen=True)
class _Part:
    """One type within a figure."""

    kind: QuestionType
    score: float  # as measured
    weight: float
    may_be_luck: bool

    def estimate(self, move: float = 0) -> float:
        """Return the estimate, after moving the score by a share of its way to 1.

        A negative `move` is a share of its way to 0.
        """
        room = self.score if move < 0 else 1 - self.score
        score = min(max(self.score + move * room, 0), 1)
        counts = PAPER_LEVEL_COUNTS.get(self.kind)
        return estimate_weighted_score(score, counts) if counts else score

    @property
    def doubt(self) -> float:
        """Half the way from the estimate to the score, if luck may put the truth between them."""
        return (self.score - self.estimate()) / 2 if self.may_be_luck else 0


def is_near_chance(kind: QuestionType, accuracy: float) -> bool:
    """Whether a type has no estimate: lucky answers, unlike known ones, are not mostly easy."""
    return accuracy < _NEAR_CHANCE.get(kind, 0)


def estimate_type(kind: QuestionType, accuracy: float, ends: Interval | None) -> _Estimate:
    """Estimate the ToF or MC score and its interval, from an accuracy that is above chance."""
    return _estimate([_Part(kind, accuracy, 1, may_be_luck=False)], accuracy, ends)


def paper_scale(
    types: Mapping[QuestionType, TypeScore],
    groups: Mapping[Group, GroupScore],
    total_intervals: Mapping[str, Interval | None],
    scales: Mapping[QuestionType, float],
) -> PaperScale | None:
    """Estimate a run's scores under the paper's weights, and its rank among the paper's models.

    The scores must be unweighted, and on the official data. `scales` are those of a sample's
    design, and empty for any other run.
    """
    scores = scores_of(types)
    if not scores.keys() & WEIGHTED_TYPES:
        return None
    lucky = [kind for kind, score in scores.items() if is_near_chance(kind, score)]
    # Luck in ToF moves a total by half a point at most, and luck in MC by two or more.
    has_totals = QuestionType.MC not in lucky

    estimates: dict[Measure, _Estimate] = {
        kind: estimate_type(kind, scores[kind], types[kind].interval)
        for kind in WEIGHTED_TYPES
        if kind in scores and kind not in lucky
    }
    for name, kinds in TOTALS.items():
        ends = total_intervals[name]
        if ends and has_totals:
            parts = [_Part(kind, scores[kind], kind.share, kind in lucky) for kind in kinds]
            measured = total_of(scores, kinds) / 100
            value, (low, high) = _estimate(parts, measured, (ends[0] / 100, ends[1] / 100))
            estimates[name] = 100 * value, (100 * low, 100 * high)

    # Only whole types and fair samples are ranked, by the first of these measures that they have.
    ranked_by, rank, rank_range = None, None, None
    for measure, kinds in _RANKED_BY.items():
        is_fair = scales or not any(types[kind].missing for kind in kinds)
        asked = sum(types[kind].questions + types[kind].failed for kind in kinds)
        if measure in estimates and is_fair and asked >= FEWEST_TO_RANK:
            value, (low, high) = estimates[measure]
            ranked_by, rank = measure, _rank(measure, value)
            rank_range = _rank(measure, high), _rank(measure, low)
            break

    has_estimates = has_totals and bool(estimates)
    tof, tof_interval = estimates.get(QuestionType.TOF, _NO_ESTIMATE)
    mc, mc_interval = estimates.get(QuestionType.MC, _NO_ESTIMATE)
    total, total_interval = estimates.get("total", _NO_ESTIMATE)
    objective, objective_interval = estimates.get("objective_total", _NO_ESTIMATE)
    return PaperScale(
        tof=tof,
        tof_interval=tof_interval,
        mc=mc,
        mc_interval=mc_interval,
        total=total,
        total_interval=total_interval,
        objective_total=objective,
        objective_total_interval=objective_interval,
        ranked_by=ranked_by,
        rank=rank,
        rank_range=rank_range,
        near_chance=tuple(lucky),
        groups={
            group: _group_estimate(part, scales, lucky) if has_estimates else GroupEstimate()
            for group, part in groups.items()
        },
    )


def own_error(score: float, error: float = OWN_ERROR) -> float:
    """Return half the width of the 95% interval of an estimate's own error.

    It shrinks at either end of the scale, where weights change nothing.
    """
    return NORMAL_95 * error * min(1, 3 * math.sqrt(score * (1 - score)))


def out_of_100(value: float | None, ends: Interval | None = None, scale: int = 100) -> Score | None:
    """Multiply a score and its interval by `scale`, and round them."""
    if value is None:
        return None
    interval = (round(scale * ends[0], 6), round(scale * ends[1], 6)) if ends else None
    return Score(round(scale * value, 6), interval)


def score_of(card: Scorecard, measure: Measure) -> Score | None:
    """Return a run's score on a type or a total, as it was measured."""
    if isinstance(measure, QuestionType):
        return out_of_100(card.types[measure].score, card.types[measure].interval)
    return _total_in(card, measure)


def estimate_of(card: Scorecard, measure: Measure) -> Score | None:
    """Return a run's score on the paper's scale, which changes only ToF, MC and the totals."""
    if isinstance(measure, QuestionType) and measure not in WEIGHTED_TYPES:
        return score_of(card, measure)
    estimates = card.paper_scale
    if estimates is None:
        return None
    if measure == QuestionType.TOF:
        return out_of_100(estimates.tof, estimates.tof_interval)
    if measure == QuestionType.MC:
        return out_of_100(estimates.mc, estimates.mc_interval)
    return _total_in(estimates, measure)


def reported(result: PaperResult, measure: Measure) -> Score | None:
    """Return the score of one of the paper's models."""
    if isinstance(measure, QuestionType):
        return out_of_100(result.scores[measure])
    totals = {"total": result.total, "objective_total": result.objective_total}
    return Score(totals[measure])


def _rank(measure: RankedBy, value: float) -> int:
    """Return the place that a score would have among the paper's models."""
    if measure == "total":
        theirs = [result.total for result in paper_results()]
    elif measure == "objective_total":
        theirs = [result.objective_total for result in paper_results()]
    else:
        theirs = [result.scores[QuestionType.MC] for result in paper_results()]
    return 1 + sum(other > value for other in theirs)


def _group_estimate(
    group: GroupScore, scales: Mapping[QuestionType, float], lucky: Collection[QuestionType]
) -> GroupEstimate:
    parts = []
    for kind, tally in group.types.items():
        weight = tally.max_points * scales.get(kind, 1) * _mean_weight(kind)
        parts.append(_Part(kind, tally.score or 0, weight, kind in lucky))

    score = interval = objective_score = objective_interval = None
    if group.score is not None:
        score, interval = _estimate(parts, group.score, group.interval, GROUP_ERROR)
    if group.objective_score is not None:
        objective = [part for part in parts if part.kind in OBJECTIVE_TYPES]
        objective_score, objective_interval = _estimate(
            objective, group.objective_score, group.objective_interval, GROUP_ERROR
        )
    return GroupEstimate(
        score=score,
        interval=interval,
        objective_score=objective_score,
        objective_interval=objective_interval,
    )


def _mean_weight(kind: QuestionType) -> float:
    return PAPER_MAX_POINTS[kind] / (kind.official_count * kind.max_points)


def _estimate(
    parts: list[_Part], measured: float, ends: Interval | None, error: float = OWN_ERROR
) -> _Estimate:
    """Estimate a figure, with an interval that adds its own error to that of the measurement."""
    whole = sum(part.weight for part in parts)
    low, high = ends or (measured, measured)
    # In shares, since a part that is already at 0 or 1 cannot move by as much as the others.
    down = (low - measured) / measured if low < measured else 0
    up = (high - measured) / (1 - measured) if high > measured else 0
    value, at_low, at_high = (
        sum(part.weight * part.estimate(move) for part in parts) / whole for move in (0, down, up)
    )
    # A model's errors on ToF and MC go the same way, so they add up.
    weighted = [part for part in parts if part.kind in WEIGHTED_TYPES]
    own = sum(part.weight * own_error(part.score, error) for part in weighted) / whole
    doubt = sum(part.weight * part.doubt for part in weighted) / whole
    below = math.hypot(value - at_low, own)
    above = math.hypot(at_high - value, own) + 2 * doubt
    return value + doubt, (max(value - below, 0), min(value + above, 1))


def _total_in(figures: Scorecard | PaperScale, name: str) -> Score | None:
    totals = {
        "total": (figures.total, figures.total_interval),
        "objective_total": (figures.objective_total, figures.objective_total_interval),
    }
    return out_of_100(*totals[name], scale=1)
