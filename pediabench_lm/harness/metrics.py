"""Our grades as lm-eval metrics."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pediabench_lm.core.records import JUDGED_TYPES, WEIGHTED_TYPES, QuestionType
from pediabench_lm.scoring.intervals import Interval, Stratum, resample
from pediabench_lm.scoring.paper import estimate_type
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.sampling import NORMAL_95

Points = tuple[float, float]  # earned, possible
Mark = tuple[float, str]  # 1 if right, and the question's type


# Other benchmarks' names for the share of wholly right answers. They are given only to a YAML that
# lists them or a group that averages them, so that no table has the same figure twice.
_COMMON_NAMES = ("acc", "exact_match")
_OF_CHOICES = ("accuracy", "answered", "weighted_score", "estimated_weighted_score", *_COMMON_NAMES)
_OF_PAIRS = ("pairing_score", "strict_score", "answered", *_COMMON_NAMES)
_OF_ESSAYS = ("judge_score", "answered")
# What a task of each type can give, with its main metric first.
METRICS: Mapping[QuestionType, Sequence[str]] = {
    **dict.fromkeys(WEIGHTED_TYPES, _OF_CHOICES),
    QuestionType.PA: _OF_PAIRS,
    **dict.fromkeys(JUDGED_TYPES, _OF_ESSAYS),
}
MAIN_METRICS = {kind: names[0] for kind, names in METRICS.items()}


def metrics_of(grade: Grade, *, estimate: bool = False) -> dict[str, float | Points | Mark]:
    """Return one question's part of every metric. `estimate` adds the paper's scale."""
    kind, share = grade.question.type, (grade.points or 0) / grade.max_points
    metrics: dict[str, float | Points | Mark] = {"answered": float(grade.answered)}
    if kind in JUDGED_TYPES:
        return metrics | {"judge_score": share}
    metrics |= dict.fromkeys(_COMMON_NAMES, float(share == 1))
    if kind is QuestionType.PA:
        strict = (grade.strict_points or 0) / grade.max_points
        return metrics | {"pairing_score": share, "strict_score": strict}
    metrics["accuracy"] = float(grade.outcome == "right")
    if grade.level:
        points = (grade.points or 0, grade.max_points)
        # lm-eval has no standard error for a custom aggregation, so ours follows as a metric.
        metrics |= {"weighted_score": points, "weighted_score_stderr": points}
    elif estimate:
        mark = (grade.credit or 0, kind.value)
        metrics |= {"estimated_weighted_score": mark, "estimated_weighted_score_stderr": mark}
    return metrics


def range_metrics(grade: Grade, *, is_open: bool) -> dict[str, Points]:
    """Return a question's part of the score if each open question earned nothing, or everything."""
    points = grade.points or 0
    return {
        "lowest_possible": (points, grade.max_points),
        "highest_possible": (grade.max_points if is_open else points, grade.max_points),
    }


def gap_marks(failed: int, blocked: int, stuck: int, *, only_range: bool) -> list[str | None]:
    """Word the questions without an answer of the model's own, for a task's name in the table."""
    return [
        f"{failed} failed" if failed else None,
        f"{blocked} blocked, as 0" if blocked else None,
        f"{stuck} never left their thinking" if stuck else None,
        "only a range" if only_range else None,
    ]


def weighted_score(items: Sequence[Points]) -> float:
    """Return the points earned, as a share of those possible."""
    return sum(earned for earned, _ in items) / sum(possible for _, possible in items)


def weighted_score_stderr(items: Sequence[Points]) -> float | str:
    """Return the standard error of that ratio. With equal weights it is lm-eval's own."""
    count = len(items)
    if count < 2:
        return "N/A"
    score = weighted_score(items)
    squares = sum((earned - score * possible) ** 2 for earned, possible in items)
    return math.sqrt(squares * count / (count - 1)) / sum(possible for _, possible in items)


def estimated_weighted_score(items: Sequence[Mark]) -> float:
    """Estimate the score under the paper's difficulty weights."""
    return _estimate(items)[0]


def estimated_weighted_score_stderr(items: Sequence[Mark]) -> float:
    """Take the error from the interval's longer side, so that it includes the estimate's own."""
    value, (low, high) = _estimate(items)
    return max(value - low, high - value) / NORMAL_95


def _estimate(items: Sequence[Mark]) -> tuple[float, Interval]:
    accuracy = resample([Stratum([(right, 1) for right, _ in items])])
    return estimate_type(QuestionType(items[0][1]), accuracy.score, accuracy.interval)


# The metrics that are no plain means, whatever a YAML says.
AGGREGATIONS: dict[str, Callable[..., Any]] = {
    "weighted_score": weighted_score,
    "estimated_weighted_score": estimated_weighted_score,
    "ungraded": sum,
    "weighted_score_stderr": weighted_score_stderr,
    "estimated_weighted_score_stderr": estimated_weighted_score_stderr,
    "lowest_possible": weighted_score,
    "highest_possible": weighted_score,
}
