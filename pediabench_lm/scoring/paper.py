"""The paper's results for 20 models, and a run's scores estimated on the paper's scale."""

import csv
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from pediabench_lm.core.files import DATA_FOLDER, MEGABYTE, read_text
from pediabench_lm.core.records import OBJECTIVE_TYPES, WEIGHTED_TYPES, Group, QuestionType
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import TOTALS, objective_total, total_of
from pediabench_lm.scoring.sampling import NORMAL_95
from pediabench_lm.scoring.scorecard import (
    GroupEstimate,
    GroupScore,
    PaperScale,
    Scorecard,
    Tally,
    TypeScore,
)
from pediabench_lm.scoring.tallies import scores_of
from pediabench_lm.scoring.weights import PAPER_LEVEL_COUNTS, estimate_weighted_score

PAPER_JUDGE = "gpt-4o"

PAPER_MAX_POINTS: Mapping[QuestionType, float] = {
    kind: sum(level.weight * count for level, count in PAPER_LEVEL_COUNTS[kind].items())
    if kind in PAPER_LEVEL_COUNTS
    else kind.official_count * kind.max_points
    for kind in QuestionType
}


@dataclass(frozen=True)
class PaperResult:
    model: str
    domain: str
    points: Mapping[QuestionType, float]
    total: float  # as printed
    total_raw: float

    @property
    def scores(self) -> dict[QuestionType, float]:
        return {kind: points / PAPER_MAX_POINTS[kind] for kind, points in self.points.items()}

    @property
    def mc(self) -> float:
        return self.scores[QuestionType.MC]

    @property
    def objective_total(self) -> float:
        return objective_total(self.scores)


@cache
def paper_results() -> tuple[PaperResult, ...]:
    """The best first."""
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


# The estimate's own standard error: for a model, and more for a group, whose questions may be
# easier or harder than the rest. scripts/validate_estimates.py fits both.
OWN_ERROR, GROUP_ERROR = 0.0059, 0.0243
_NEAR_CHANCE = {QuestionType.TOF: 0.55, QuestionType.MC: 0.3}  # guessing gives 0.5 and 0.2


@dataclass(frozen=True)
class _Part:
    """One type within a figure."""

    kind: QuestionType
    score: float  # as measured
    weight: float
    may_be_luck: bool

    def estimate(self, move: float = 0) -> float:
        """After the score moves by this share of its way to 1, or to 0 if it is negative."""
        score = min(max(self.score + move * (self.score if move < 0 else 1 - self.score), 0), 1)
        counts = PAPER_LEVEL_COUNTS.get(self.kind)
        return estimate_weighted_score(score, counts) if counts else score


def near_chance(kind: QuestionType, accuracy: float) -> bool:
    """Lucky answers are no likelier on easy questions, so the estimate is then too low."""
    return accuracy < _NEAR_CHANCE.get(kind, 0)


def estimate_type(
    kind: QuestionType, accuracy: float, ends: Interval | None
) -> tuple[float, Interval]:
    """The estimate for ToF or MC and its interval, from the accuracy and its interval."""
    return _figure([_Part(kind, accuracy, 1, near_chance(kind, accuracy))], accuracy, ends)


def paper_scale(
    types: Mapping[QuestionType, TypeScore],
    groups: Mapping[Group, GroupScore],
    total_intervals: Mapping[str, Interval | None],
    scales: Mapping[QuestionType, float],
) -> PaperScale | None:
    """From unweighted scores on the official data. `scales` are those of a sample's design."""
    scores = scores_of(types)
    if not scores.keys() & WEIGHTED_TYPES:
        return None
    lucky = [kind for kind, score in scores.items() if near_chance(kind, score)]
    found: dict[str, Any] = {"near_chance": lucky}
    for kind in scores.keys() & WEIGHTED_TYPES:
        figure = estimate_type(kind, scores[kind], types[kind].interval)
        found[kind.value], found[f"{kind}_interval"] = figure
    for name, kinds in TOTALS.items():
        if ends := total_intervals[f"{name}_interval"]:
            parts = [_Part(kind, scores[kind], kind.share, kind in lucky) for kind in kinds]
            measured = total_of(scores, kinds) / 100
            value, (low, high) = _figure(parts, measured, (ends[0] / 100, ends[1] / 100))
            found[name], found[f"{name}_interval"] = 100 * value, (100 * low, 100 * high)
    for name, kinds in {**TOTALS, "mc": (QuestionType.MC,)}.items():
        if name in found and all(scales or not types[kind].missing for kind in kinds):
            ours = (found[name], *reversed(found[f"{name}_interval"]))
            ranks = [1 + sum(getattr(r, name) > value for r in paper_results()) for value in ours]
            found |= {"ranked_by": name, "rank": ranks[0], "rank_range": ranks[1:]}
            break

    def of_group(
        tallies: Mapping[QuestionType, Tally], kinds: Collection[QuestionType]
    ) -> list[_Part]:
        return [
            _Part(k, t.score or 0, t.max_points * scales.get(k, 1) * _mean_weight(k), k in lucky)
            for k, t in tallies.items()
            if k in kinds
        ]

    found["groups"] = {}
    for group, tally in groups.items():
        figures: dict[str, Any] = {}
        for prefix, kinds in (("", tuple(QuestionType)), ("objective_", OBJECTIVE_TYPES)):
            if (score := getattr(tally, f"{prefix}score")) is not None:
                ends = getattr(tally, f"{prefix}interval")
                figure = _figure(of_group(tally.types, kinds), score, ends, GROUP_ERROR)
                figures[f"{prefix}score"], figures[f"{prefix}interval"] = figure
        found["groups"][group] = GroupEstimate(**figures)
    return PaperScale(**found)


def own_error(score: float, error: float = OWN_ERROR) -> float:
    """Half the width of its 95% interval. At either end of the scale, weights change nothing."""
    return NORMAL_95 * error * min(1, 3 * math.sqrt(score * (1 - score)))


def _mean_weight(kind: QuestionType) -> float:
    return PAPER_MAX_POINTS[kind] / (kind.official_count * kind.max_points)


def _figure(
    parts: list[_Part], measured: float, ends: Interval | None, error: float = OWN_ERROR
) -> tuple[float, Interval]:
    """The estimate, with an interval that adds its own error to that of the measured score."""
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
    luck = sum(p.weight * (p.score - p.estimate()) for p in weighted if p.may_be_luck) / whole
    below, above = math.hypot(value - at_low, own), math.hypot(at_high - value, own) + luck
    return value, (max(value - below, 0), min(value + above, 1))


Measure = QuestionType | str  # a type, or a total's name in a Scorecard


MEASURES: tuple[Measure, ...] = (*QuestionType, "objective_total", "total")


class Score(NamedTuple):
    """Out of 100."""

    value: float
    interval: Interval | None = None


def out_of_100(value: float | None, ends: Interval | None = None, scale: int = 100) -> Score | None:
    if value is None:
        return None
    return Score(
        round(scale * value, 6), ends and (round(scale * ends[0], 6), round(scale * ends[1], 6))
    )


def score_of(card: Scorecard, measure: Measure) -> Score | None:
    if isinstance(measure, QuestionType):
        return out_of_100(card.types[measure].score, card.types[measure].interval)
    return out_of_100(getattr(card, measure), getattr(card, f"{measure}_interval"), 1)


def estimate_of(card: Scorecard, measure: Measure) -> Score | None:
    """On the paper's scale, which changes only the weighted types and the totals."""
    is_type = isinstance(measure, QuestionType)
    if is_type and measure not in WEIGHTED_TYPES:
        return score_of(card, measure)
    value, ends = (getattr(card.paper_scale, f"{measure}{n}", None) for n in ("", "_interval"))
    return out_of_100(value, ends, 100 if is_type else 1)


def reported(result: PaperResult, measure: Measure) -> Score | None:
    if isinstance(measure, QuestionType):
        return out_of_100(result.scores[measure])
    return Score(getattr(result, measure))
