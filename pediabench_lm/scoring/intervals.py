"""Seeded 95% bootstrap intervals.

The bootstrap is the Bayesian one: each resample gives every cluster of questions a random weight.
One made-up question joins each figure, however many types it pools. It has mostly the worst result
for the interval's lower end, and mostly the best for the upper. So a small or unanimous sample gets
an honest width, between Jeffreys' and Clopper and Pearson's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEED = 0
RESAMPLES = 4000
CONFIDENCE = 0.95

Interval = tuple[float, float]
Draws = NDArray[np.float64]

_BLOCK = 256  # distinct values at a time, which bounds memory
_FEW_VALUES = 64  # the weights of up to so many distinct values are kept, to be used again
FEWEST_ALONE = 20  # a stratum with fewer clusters shows too little spread, so those are pooled
_WORSE_SHARE = 0.8  # the made-up question's share at the worse end


class Stratum(NamedTuple):
    """One type's questions within a figure."""

    clusters: Sequence[tuple[float, float]]  # the points and possible points of each
    scale: float = 1  # what a point here counts for in the figure
    unknown: float = 0  # the possible points of questions that failed, which could earn anything


@dataclass(frozen=True)
class Resampled:
    """Points over possible points, as observed and in the resamples for each end."""

    score: float
    low_draws: Draws
    high_draws: Draws

    @property
    def interval(self) -> Interval:
        """The 95% interval, stretched if needed to hold a score at the end of the scale."""
        tail = (1 - CONFIDENCE) / 2
        low, high = _quantile(self.low_draws, tail), _quantile(self.high_draws, 1 - tail)
        return min(round(low, 6), self.score), max(round(high, 6), self.score)

    @property
    def p_value(self) -> float:
        """The two-sided p-value for a difference of zero."""
        rarer_side = min(int((self.low_draws <= 0).sum()), int((self.high_draws >= 0).sum()))
        return min(1.0, 2 * (rarer_side + 1) / (RESAMPLES + 1))


def resample(strata: Sequence[Stratum], seed: int = SEED, *, signed: bool = False) -> Resampled:
    """Bootstrap the score of some strata together.

    With `signed`, the points are differences between two runs, so the score is from -1 to 1.
    Equal data give equal draws, in whatever order.
    """
    scaled = [np.array(s.clusters, dtype=np.float64) * s.scale for s in strata if s.clusters]
    points, possible = np.vstack(scaled).T
    large = [part for part in scaled if len(part) >= FEWEST_ALONE]
    small = [part for part in scaled if len(part) < FEWEST_ALONE]
    parts = [*large, np.vstack(small)] if small else large
    draws = np.zeros(RESAMPLES)
    for place, part in enumerate(parts, 1):
        draws += part[:, 1].sum() / possible.sum() * _draw_scores(part, seed, place)
    effective_size = possible.sum() ** 2 / (possible**2).sum()
    unknown = sum(stratum.unknown * stratum.scale for stratum in strata)
    score, failed_share = points.sum() / possible.sum(), unknown / (unknown + possible.sum())
    return widened(score, draws, effective_size, failed_share, seed, signed=signed)


def widened(
    score: float,
    draws: Draws,
    effective_size: float,
    failed_share: float,
    seed: int,
    *,
    signed: bool,
) -> Resampled:
    """Add the made-up question and the failed questions to a score's resamples."""
    worse, better, rest = _made_up_weights(round(effective_size, 6), seed)
    bottom = -1 if signed else 0
    low = (rest * draws + worse * bottom + better).clip(bottom, 1)
    high = (rest * draws + worse + better * bottom).clip(bottom, 1)
    if failed_share:  # they earn the least at the lower end, and the most at the upper
        low = (1 - failed_share) * low + failed_share * bottom
        high = (1 - failed_share) * high + failed_share
    return Resampled(float(min(max(score, bottom), 1)), low, high)


def _quantile(draws: Draws, share: float) -> float:
    """Do what `np.quantile` does, in a fifth of its time."""
    return float(np.interp(share * (len(draws) - 1), np.arange(len(draws)), np.sort(draws)))


@lru_cache(maxsize=256)  # runs on the same questions have the same sizes
def _made_up_weights(effective_size: float, seed: int) -> Draws:
    """Draw the made-up question's weights at the worse and the better end, and the data's."""
    shares = [_WORSE_SHARE, 1 - _WORSE_SHARE, effective_size]
    return np.random.default_rng([seed, 0]).dirichlet(shares, RESAMPLES).T


def _draw_scores(clusters: NDArray[np.float64], seed: int, place: int) -> Draws:
    """Resample one stratum's score. `place` gives each stratum its own random numbers."""
    # As complex numbers, the pairs are sorted and counted at once.
    pairs, counts = np.unique(
        np.ascontiguousarray(clusters).view(np.complex128), return_counts=True
    )
    if len(counts) <= _FEW_VALUES:
        sums = _sums(_weights_of_few(tuple(counts.tolist()), seed, place), pairs)
    else:
        random, sums = np.random.default_rng([seed, place]), np.zeros((2, RESAMPLES))
        for start in range(0, len(counts), _BLOCK):
            block = slice(start, start + _BLOCK)
            sums += _sums(_weights(random, counts[block].tolist()), pairs[block])
    ratios: Draws = sums[0] / sums[1]
    return ratios


@lru_cache(maxsize=16)  # the totals share their strata, and so do a group's two scores
def _weights_of_few(counts: tuple[int, ...], seed: int, place: int) -> Draws:
    return _weights(np.random.default_rng([seed, place]), counts)


def _weights(random: np.random.Generator, counts: Sequence[int]) -> Draws:
    """Draw one weight for all the clusters with equal points: a sum of exponentials is a gamma."""
    return random.standard_gamma(counts, (RESAMPLES, len(counts)))


def _sums(weights: Draws, pairs: NDArray[np.complex128]) -> Draws:
    """Add up the points, and the possible points, in each resample."""
    return np.array([np.einsum("rv,v->r", weights, v.copy()) for v in (pairs.real, pairs.imag)])
