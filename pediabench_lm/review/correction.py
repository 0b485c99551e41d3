"""Estimating what people would have given all the answers, from their grades of a few.

This is prediction-powered inference with a fitted slope (Angelopoulos et al., arXiv 2311.01453),
which surveys call the regression estimator. The answers are a finite set, so the error shrinks to
nothing as people grade them all.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pediabench_lm.core.errors import InputError
from pediabench_lm.scoring.intervals import CONFIDENCE, Draws

_FEWEST_GRADES = 3  # two grades fit a line exactly, and show no error


class Estimate(NamedTuple):
    mean: float
    margin: float  # half the width of its 95% interval


def correct_judge_mean(
    judge: Sequence[float], human: Sequence[float | None]
) -> tuple[float, float, float]:
    """Estimate people's mean grade of all the answers, with the ends of its 95% interval.

    It holds only if people graded a random sample. Give it 20 of their grades or more.

    Args:
        judge: The judge's grade of every answer.
        human: People's grades of the same answers, with None (or NaN) where nobody graded.
    """
    try:
        by_judge = np.array(list(judge), dtype=np.float64)
        by_people = np.array(list(human), dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("Give two lists of numbers, with None where nobody graded.") from None
    if by_judge.ndim != 1 or by_judge.shape != by_people.shape:
        raise InputError(
            f"There are {len(by_judge):,} judge's grades and {len(by_people):,} people's. Give two "
            "flat lists of equal length, with None where nobody graded."
        )
    if not np.isfinite(by_judge).all() or np.isinf(by_people).any():
        raise InputError("Every answer needs a judge's grade, and grades must be finite numbers.")
    graded = ~np.isnan(by_people)
    if graded.sum() < _FEWEST_GRADES and not (graded.size and graded.all()):
        raise InputError(
            f"People graded {graded.sum()} of the answers. "
            f"An interval needs at least {_FEWEST_GRADES}."
        )
    seen = np.concatenate([by_judge, by_people[graded]])
    bottom, top = float(seen.min()), float(seen.max())
    # People's own span, where they have one, since the judge may use another scale.
    spans = (float(np.ptp(by_people[graded])), top - bottom, abs(top), 1.0)
    span = next(width for width in spans if width > 0)
    mean, margin = estimate_peoples_mean(by_judge, by_judge[graded], by_people[graded], span)
    if bottom == top:  # the scale is unknown
        return mean, mean - margin, mean + margin
    mean = min(max(mean, bottom), top)
    return mean, max(mean - margin, bottom), min(mean + margin, top)


def estimate_peoples_mean(every: Draws, judge: Draws, people: Draws, span: float) -> Estimate:
    """Estimate people's mean grade of the answers whose judge's grades are `every`.

    `judge` and `people` are the grades of a random few of them. `span` is the scale's width.
    """
    if len(people) == len(every):
        return Estimate(float(people.mean()), 0.0)
    return _regression(every.mean(), judge, people, span, 1 / len(people) - 1 / len(every))


def margin_of_mean(values: Draws, count: int, span: float) -> float:
    """Half the 95% interval of the mean of `count` values that vary as these do."""
    return _margin(values - values.mean(), max(len(values) - 1, 1), span, 1 / count)


def _regression(target: float, judge: Draws, people: Draws, span: float, share: float) -> Estimate:
    """Fit people's grades to the judge's, and read the line at the judge's mean, `target`."""
    x, y = judge - judge.mean(), people - people.mean()
    gap = target - judge.mean()
    slope, freedom = 0.0, len(y) - 2
    explained = (x @ y) ** 2 / (x @ x) if np.ptp(judge) > 0 else 0.0
    if explained:
        # The slope shrinks by its own noise, so a useless judge leaves people's mean almost alone.
        trust = max(0.0, 1 - (y @ y - explained) / freedom / explained)
        slope = trust * (x @ y) / (x @ x)
        share += (trust * gap) ** 2 / (x @ x)
    margin = _margin(y - slope * x, freedom, span, share)
    return Estimate(float(people.mean() + slope * gap), margin)


def _margin(residuals: Draws, freedom: int, span: float, share: float) -> float:
    """Half the 95% interval of a mean, whose variance is `share` of the residuals'.

    One made-up residual of half the scale joins in, so that a unanimous sample has a width.
    """
    from scipy.special import stdtrit

    variance = (residuals @ residuals + (span / 2) ** 2) / (freedom + 1)
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(variance * share))
