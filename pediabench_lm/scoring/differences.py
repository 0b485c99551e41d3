"""Paired differences between two runs, over the questions that both have graded."""

import math
from collections.abc import Container, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pediabench_lm.core.formats import AnyGroup, Record
from pediabench_lm.core.records import Group, QuestionType, in_group_order
from pediabench_lm.scoring.gaps import Gaps
from pediabench_lm.scoring.intervals import CONFIDENCE, FEWEST_ALONE, SEED, Draws, Interval, widened
from pediabench_lm.scoring.paired_draws import ResampledRun, Scope, Sums
from pediabench_lm.scoring.rules import TOTALS, Grade, Totalled

_POWER = 0.8  # the share of tests that would find a difference


class Difference(Record):
    """The second run's score less the first's: 0 to 100 for totals, else 0 to 1."""

    questions: int
    difference: float
    interval: Interval
    p_value: float
    real: bool  # at the 5% level, after Holm's correction among the types or among the groups

    def reversed(self) -> "Difference":
        """Return the difference with the two runs swapped."""
        low, high = self.interval
        difference = 0 - self.difference  # a plain minus would turn 0.0 into -0.0
        return self.model_copy(update={"difference": difference, "interval": (0 - high, 0 - low)})

    def smallest_seen(self, among: int = 1) -> float:
        """Return the smallest true difference that four tests in five would find.

        `among` is the number of tests that are corrected together.
        """
        z = NormalDist().inv_cdf
        tail = (1 - CONFIDENCE) / 2
        low, high = self.interval
        standard_error = (high - low) / (2 * z(1 - tail))
        return standard_error * (z(1 - tail / among) + z(_POWER))


class Differences(Record):
    """The differences between two runs: in the totals, by type and by disease group."""

    total: Difference | None
    objective_total: Difference | None
    types: Mapping[QuestionType, Difference]
    groups: Mapping[AnyGroup, Difference]
    questions: tuple[str, ...]  # the ids on which the points differ

    def reversed(self) -> "Differences":
        """Return the differences with the two runs swapped."""
        return Differences(
            total=self.total.reversed() if self.total else None,
            objective_total=self.objective_total.reversed() if self.objective_total else None,
            types={kind: part.reversed() for kind, part in self.types.items()},
            groups={group: part.reversed() for group, part in self.groups.items()},
            questions=self.questions,
        )


class _Part(NamedTuple):
    """One type's questions within a figure, in both runs."""

    first: Sums
    second: Sums
    scale: float  # what a point here counts for in the figure
    unknown: float  # the possible points of questions that failed


def paired_differences(
    first: Sequence[Grade] | ResampledRun,
    second: Sequence[Grade] | ResampledRun,
    seed: int = SEED,
    *,
    with_groups: bool = True,
    types: Container[QuestionType] = tuple(QuestionType),
    full_sizes: Mapping[QuestionType, int] | None = None,
    failed: Mapping[str, Group | None] | None = None,
    totalled: Totalled = TOTALS,
) -> Differences:
    """Compute the second run's scores less the first's, on the questions that they share.

    Both runs must have the same weights. A type that either has not fully graded is left out.
    Swapping the runs mirrors every figure. For a run in many pairs, give one ResampledRun to all.

    With `full_sizes`, the shared questions are a fair sample of so many. `failed` are the questions
    that failed in either run, on which the difference could be anything.
    """
    first, second = (
        run if isinstance(run, ResampledRun) else ResampledRun(run, seed) for run in (first, second)
    )
    assert first.seed == second.seed == seed  # or else their resamples do not pair
    gaps = Gaps.of((), failed or {}, {})
    scopes: dict[Scope, dict[QuestionType, _Part]] = {None: {}}
    differing: list[str] = []
    for kind, ours in first.marks.items():
        theirs = second.marks.get(kind, {})
        ids = ours.keys() & theirs.keys()
        if kind not in types or not ids or ids & (first.ungraded | second.ungraded):
            continue
        differing += (key for key in ours if key in ids and ours[key].points != theirs[key].points)
        scale = full_sizes[kind] / len(ids) if full_sizes else 1
        others = second.sums(kind, ids)
        for scope, sums in first.sums(kind, ids).items():
            unknown = len(gaps.failed_in(kind, scope)) * sums.most
            scopes.setdefault(scope, {})[kind] = _Part(sums, others[scope], scale, unknown)

    whole = scopes.pop(None)
    totals = {
        name: _difference([_at_its_share(kind, whole[kind]) for kind in kinds], seed, 100)
        for name, kinds in totalled.items()
        if whole.keys() >= set(kinds)
    }
    present = in_group_order(scopes) if with_groups else []
    of_types = [_difference([part], seed) for part in whole.values()]
    of_groups = [_difference(list(scopes[group].values()), seed) for group in present]
    return Differences(
        total=totals.get("total"),
        objective_total=totals.get("objective_total"),
        types=dict(zip(whole, _holm(of_types), strict=True)),
        groups=dict(zip(present, _holm(of_groups), strict=True)),
        questions=tuple(differing),
    )


def _at_its_share(kind: QuestionType, part: _Part) -> _Part:
    """Scale a type's part, so that it has the type's share of a total."""
    return part._replace(scale=kind.share / (part.first.possible + part.unknown))


def _difference(parts: Sequence[_Part], seed: int, out_of: int = 1) -> Difference:
    """Pool some types' gains into one figure, as `resample` pools their scores."""
    possible = _possible(parts)
    gain = math.fsum(part.scale * (part.second.points - part.first.points) for part in parts)
    unknown = math.fsum(part.scale * part.unknown for part in parts)
    effective_size = possible**2 / math.fsum(part.scale**2 * part.first.squares for part in parts)

    pools = [[part] for part in parts if part.first.cases >= FEWEST_ALONE]
    pools.append([part for part in parts if part.first.cases < FEWEST_ALONE])
    draws = np.sum([_possible(pool) / possible * _drawn_gain(pool) for pool in pools if pool], 0)
    failed_share = unknown / (unknown + possible)
    found = widened(gain / possible, draws, effective_size, failed_share, seed, signed=True)
    low, high = found.interval
    return Difference(
        questions=sum(part.first.questions for part in parts),
        difference=out_of * found.score,
        interval=(out_of * low, out_of * high),
        p_value=found.p_value,
        real=found.p_value < 1 - CONFIDENCE,
    )


def _possible(parts: Sequence[_Part]) -> float:
    return math.fsum(part.scale * part.first.possible for part in parts)


def _drawn_gain(parts: Sequence[_Part]) -> Draws:
    """Return the second run's score less the first's, in each resample."""
    first = np.sum([part.scale * part.first.draws for part in parts], axis=0)
    second = np.sum([part.scale * part.second.draws for part in parts], axis=0)
    gains: Draws = second[0] / second[1] - first[0] / first[1]
    return gains


def _holm(family: list[Difference]) -> list[Difference]:
    """Decide which differences are real, by Holm's correction for many tests.

    Among 12 groups, chance alone would make one look different in nearly half of all pairs.
    """
    ranked = sorted(member.p_value for member in family)
    failing = (p for rank, p in enumerate(ranked) if p * (len(ranked) - rank) >= 1 - CONFIDENCE)
    first_failing = next(failing, 1.0)
    return [member.model_copy(update={"real": member.p_value < first_failing}) for member in family]
