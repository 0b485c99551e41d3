"""Seeded 95% bootstrap intervals over questions.

The bootstrap is the Bayesian one: each resample gives every question a random weight. Half a
question is added at each end of the scale, so that a small or unanimous sample still gets an honest
width. For right-or-wrong questions this is the Jeffreys interval.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SEED = 0
RESAMPLES = 4000
CONFIDENCE = 0.95

Interval = tuple[float, float]
Draws = NDArray[np.float64]

_BLOCK = 256  # distinct values at a time, which bounds memory


@dataclass(frozen=True)
class Resampled:
    """A sum of points and of possible points, as observed and in each resample."""

    points: float
    max_points: float
    point_draws: Draws
    max_point_draws: Draws

    @property
    def score(self) -> float:
        return self.points / self.max_points

    @property
    def score_draws(self) -> Draws:
        return self.point_draws / self.max_point_draws

    @property
    def interval(self) -> Interval:
        return interval(self.score_draws, self.score)


def resample(
    items: Iterable[tuple[float, float]], name: str, seed: int = SEED, *, signed: bool = False
) -> Resampled:
    """Resample (points, possible points) pairs, which are differences if `signed`.

    `name` gives each stratum its own random stream, so no interval depends on the order of the
    questions or on what else is in the run.
    """
    tally = sorted(Counter(items).items())
    values = np.array([value for value, _ in tally], dtype=np.float64)
    counts = np.array([count for _, count in tally], dtype=np.float64)
    size = counts.sum()
    points, max_points = (counts[:, None] * values).sum(axis=0)
    full = max_points / size
    values = np.vstack([values, [[-full if signed else 0, full], [full, full]]])
    counts = np.append(counts, [0.5, 0.5])

    random = np.random.default_rng([seed, zlib.crc32(name.encode())])
    sums, mass = np.zeros((RESAMPLES, 2)), np.zeros(RESAMPLES)
    for start in range(0, len(counts), _BLOCK):
        block = slice(start, start + _BLOCK)
        # Questions with equal points share one weight: a sum of exponentials is a gamma.
        weights = random.standard_gamma(counts[block], (RESAMPLES, len(counts[block])))
        sums += np.einsum("rv,vk->rk", weights, values[block])
        mass += weights.sum(axis=1)
    sums *= (size / mass)[:, None]
    return Resampled(float(points), float(max_points), sums[:, 0], sums[:, 1])


def pool(strata: Sequence[Resampled]) -> Resampled:
    """Several types' questions together, each type keeping its size."""
    return Resampled(
        sum(stratum.points for stratum in strata),
        sum(stratum.max_points for stratum in strata),
        np.sum([stratum.point_draws for stratum in strata], axis=0),
        np.sum([stratum.max_point_draws for stratum in strata], axis=0),
    )


def interval(draws: Draws, estimate: float) -> Interval:
    """The middle 95% of the draws, stretched to hold an estimate at the end of the scale."""
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(draws, [tail, 1 - tail]).round(6)
    return min(float(low), estimate), max(float(high), estimate)


def p_value(draws: Draws) -> float:
    """Two-sided, for a difference of zero."""
    rarer_side = min(int((draws <= 0).sum()), int((draws >= 0).sum()))
    return min(1.0, 2 * (rarer_side + 1) / (len(draws) + 1))
