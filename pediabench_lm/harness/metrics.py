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


def metrics_of(grade: Grade, *, estimate: bool = False) -> dict[str, float | Points | Mark]:
    """ES and CA get no quality score: only a judge can give one."""
    metrics: dict[str, float | Points | Mark] = {}
    if grade.question.type in WEIGHTED_TYPES:
        metrics["accuracy"] = float(grade.outcome == "right")
    if grade.question.type is QuestionType.PA:
        metrics["pairing_score"] = (grade.points or 0) / grade.max_points
        metrics["strict_score"] = (grade.strict_points or 0) / grade.max_points
    metrics["answered"] = float(grade.answered)
    if grade.level:
        points = (grade.points or 0, grade.max_points)
        # lm-eval has no standard error for a custom aggregation, so ours follows as a metric.
        metrics |= {"weighted_score": points, "weighted_score_stderr": points}
    elif estimate and grade.question.type in WEIGHTED_TYPES:
        mark = (grade.credit or 0, grade.question.type.value)
        metrics |= {"estimated_weighted_score": mark, "estimated_weighted_score_stderr": mark}
    return metrics


def range_metrics(
    grade: Grade, metrics: Mapping[str, Any], *, is_open: bool, only_range: bool
) -> dict[str, Any]:
    """For a task with gaps: its score if each open question earned nothing, or full marks.

    With `only_range` the score itself is NaN. Left out, it would drop silently from a group's mean.
    """
    if grade.question.type in JUDGED_TYPES:
        return dict(metrics)
    points = grade.points or 0
    ends = {
        "lowest_possible": (points, grade.max_points),
        "highest_possible": (grade.max_points if is_open else points, grade.max_points),
    }
    if not only_range:
        return {**metrics, **ends}
    return {
        "accuracy" if grade.question.type in WEIGHTED_TYPES else "pairing_score": math.nan,
        **ends,
    }


def weighted_score(items: Sequence[Points]) -> float:
    return sum(earned for earned, _ in items) / sum(possible for _, possible in items)


def weighted_score_stderr(items: Sequence[Points]) -> float | str:
    """The standard error of a ratio. With equal weights it is lm-eval's own for a mean."""
    count = len(items)
    if count < 2:
        return "N/A"
    score = weighted_score(items)
    squares = sum((earned - score * possible) ** 2 for earned, possible in items)
    return math.sqrt(squares * count / (count - 1)) / sum(possible for _, possible in items)


def estimated_weighted_score(items: Sequence[Mark]) -> float:
    return _estimate(items)[0]


def estimated_weighted_score_stderr(items: Sequence[Mark]) -> float:
    """From the longer side of its interval, so that it includes the estimate's own error."""
    value, (low, high) = _estimate(items)
    return max(value - low, high - value) / NORMAL_95


def _estimate(items: Sequence[Mark]) -> tuple[float, Interval]:
    accuracy = resample([Stratum([(right, 1) for right, _ in items])])
    return estimate_type(QuestionType(items[0][1]), accuracy.score, accuracy.interval)


# The metrics that no YAML declares, since they are errors, or are shown only when there are gaps.
AGGREGATIONS: dict[str, Callable[..., Any]] = {
    "weighted_score_stderr": weighted_score_stderr,
    "estimated_weighted_score_stderr": estimated_weighted_score_stderr,
    "lowest_possible": weighted_score,
    "highest_possible": weighted_score,
}
