"""How well two graders agree, and what people would have given all the answers.

This is prediction-powered inference with a fitted slope (Angelopoulos et al., arXiv 2311.01453),
which surveys call the regression estimator. The answers are a finite set, so the error shrinks to
nothing as people grade them all.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import Record
from pediabench_lm.scoring.intervals import CONFIDENCE, SEED, Draws, Interval

_RESAMPLES = 2000
_FEWEST_FOR_INTERVALS = 10  # the bootstrap of fewer answers is far too narrow
_MOST_UNDEFINED = 0.05  # of the resamples, for a figure to have an interval


class PairAgreement(Record):
    """A figure is None where it is undefined, as when one side gave a single grade to all."""

    answers: int
    kappa: float | None  # Cohen's, with quadratic weights, on grades rounded to whole points
    kappa_interval: Interval | None
    spearman: float | None
    spearman_interval: Interval | None
    pearson: float | None
    pearson_interval: Interval | None
    mean_error: float  # absolute, in points
    mean_error_interval: Interval | None
    bias: float  # in points; above 0, the second grader is the more generous
    bias_interval: Interval | None


def agreement_of(
    first: Sequence[float], second: Sequence[float], seed: int = SEED
) -> PairAgreement:
    """`first` holds people's grades and `second` the judge's, in the same order."""
    pairs = np.array(sorted(zip(first, second, strict=True)), dtype=np.float64)
    size = len(pairs)
    drawn = np.random.default_rng(seed).integers(size, size=(_RESAMPLES, size))
    rows = np.vstack([np.arange(size), drawn])  # the answers as they are, then the resamples
    tail = (1 - CONFIDENCE) / 2
    found: dict[str, Any] = {}
    for name, values in _figures(pairs[rows, 0], pairs[rows, 1]).items():
        found[name] = None if np.isnan(values[0]) else float(values[0])
        found[f"{name}_interval"] = None
        if size >= _FEWEST_FOR_INTERVALS and np.isnan(values).mean() <= _MOST_UNDEFINED:
            found[f"{name}_interval"] = np.nanquantile(values, [tail, 1 - tail]).round(6).tolist()
    return PairAgreement(answers=size, **found)


def rater_pairs(
    answers: Sequence[Mapping[str, float]],
) -> Iterator[tuple[tuple[str, str], list[float], list[float]]]:
    """Every two raters, with their grades of the answers that both graded."""
    for one, other in combinations(dict.fromkeys(name for by in answers for name in by), 2):
        if shared := [by for by in answers if one in by and other in by]:
            yield (one, other), [by[one] for by in shared], [by[other] for by in shared]


def _figures(first: Draws, second: Draws) -> dict[str, Draws]:
    """Of each row. The libraries' functions take one row at a time, which would take minutes."""
    from scipy.stats import rankdata

    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "kappa": _kappa(np.floor(first + 0.5), np.floor(second + 0.5)),
            "spearman": _correlation(rankdata(first, axis=1), rankdata(second, axis=1)),
            "pearson": _correlation(first, second),
            "mean_error": np.abs(second - first).mean(axis=1),
            "bias": (second - first).mean(axis=1),
        }


def _kappa(first: Draws, second: Draws) -> Draws:
    gap = first.mean(axis=1) - second.mean(axis=1)
    by_chance = first.var(axis=1) + second.var(axis=1) + gap**2
    kappa = 1 - ((first - second) ** 2).mean(axis=1) / by_chance
    return np.where(np.ptp(first, axis=1) > 0, kappa, np.nan)


def _correlation(first: Draws, second: Draws) -> Draws:
    products = (first - first.mean(axis=1)[:, None]) * (second - second.mean(axis=1)[:, None])
    correlation = products.mean(axis=1) / (first.std(axis=1) * second.std(axis=1))
    both_vary = (np.ptp(first, axis=1) > 0) & (np.ptp(second, axis=1) > 0)
    return np.where(both_vary, correlation.clip(-1, 1), np.nan)


_FEWEST = 3  # two grades fit a line exactly, and show no error


class Estimate(NamedTuple):
    mean: float
    margin: float  # half the width of its 95% interval


def correct_judge_mean(
    judge: Sequence[float], human: Sequence[float | None]
) -> tuple[float, float, float]:
    """People's mean grade of all the answers, and the two ends of its 95% interval.

    It holds only if people graded a random sample. Give it 20 of their grades or more.

    Args:
        judge: The judge's grade of every answer.
        human: People's grades of the same answers, with None (or NaN) where nobody graded.
    """
    try:
        ours, theirs = (np.array(list(side), dtype=np.float64) for side in (judge, human))
    except (TypeError, ValueError):
        raise InputError("Give two lists of numbers, with None where nobody graded.") from None
    if ours.ndim != 1 or ours.shape != theirs.shape:
        raise InputError(
            f"There are {len(ours):,} judge's grades and {len(theirs):,} people's. Give two flat "
            "lists of equal length, with None where nobody graded."
        )
    if not np.isfinite(ours).all() or np.isinf(theirs).any():
        raise InputError("Every answer needs a judge's grade, and grades must be finite numbers.")
    graded = ~np.isnan(theirs)
    if graded.sum() < _FEWEST and not (graded.size and graded.all()):
        raise InputError(
            f"People graded {graded.sum()} of the answers. An interval needs at least {_FEWEST}."
        )
    seen = np.concatenate([ours, theirs[graded]])
    bottom, top = float(seen.min()), float(seen.max())
    # People's own span, where they have one, since the judge may use another scale.
    span = float(np.ptp(theirs[graded])) or top - bottom or abs(top) or 1.0
    mean, margin = from_own_answers(ours, ours[graded], theirs[graded], span)
    if bottom == top:  # the scale is unknown
        return mean, mean - margin, mean + margin
    mean = min(max(mean, bottom), top)
    return mean, max(mean - margin, bottom), min(mean + margin, top)


def from_own_answers(every: Draws, judge: Draws, people: Draws, span: float) -> Estimate:
    """`judge` and `people` graded a random few of the answers whose judge's grades are `every`."""
    if len(people) == len(every):
        return Estimate(float(people.mean()), 0.0)
    return _regression(every.mean(), judge, people, span, 1 / len(people) - 1 / len(every))


def margin_of_mean(values: Draws, count: int, span: float) -> float:
    """Of the mean of `count` values that vary as these do."""
    return _margin(values - values.mean(), max(len(values) - 1, 1), span, 1 / count)


def _regression(target: float, judge: Draws, people: Draws, span: float, share: float) -> Estimate:
    x, y, gap = judge - judge.mean(), people - people.mean(), target - judge.mean()
    slope, freedom = 0.0, len(y) - 2
    if np.ptp(judge) > 0 and (explained := (x @ y) ** 2 / (x @ x)):
        # The slope shrinks by its own noise, so a useless judge leaves people's mean almost alone.
        trust = max(0.0, 1 - (y @ y - explained) / freedom / explained)
        slope = trust * (x @ y) / (x @ x)
        share += (trust * gap) ** 2 / (x @ x)
    margin = _margin(y - slope * x, freedom, span, share)
    return Estimate(float(people.mean() + slope * gap), margin)


def _margin(residuals: Draws, freedom: int, span: float, share: float) -> float:
    """One made-up residual of half the scale joins in, so that a unanimous sample has a width."""
    from scipy.special import stdtrit

    variance = (residuals @ residuals + (span / 2) ** 2) / (freedom + 1)
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(variance * share))
