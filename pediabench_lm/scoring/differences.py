"""Paired differences between two runs, over the questions that both have graded."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist

from pediabench_lm.core.formats import AnyGroup, Record
from pediabench_lm.core.records import Group, QuestionType, in_group_order
from pediabench_lm.scoring.gaps import Gaps
from pediabench_lm.scoring.intervals import CONFIDENCE, SEED, Interval, Stratum, resample
from pediabench_lm.scoring.rules import TOTALS, Grade, Totalled
from pediabench_lm.scoring.tallies import by_shares, by_type, clusters, split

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
        return self.model_copy(update={"difference": difference, "interval": (-high, -low)})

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


def paired_differences(
    first: Sequence[Grade],
    second: Sequence[Grade],
    seed: int = SEED,
    *,
    with_groups: bool = True,
    full_sizes: Mapping[QuestionType, int] | None = None,
    failed: Mapping[str, Group | None] | None = None,
    totalled: Totalled = TOTALS,
) -> Differences:
    """Compute the second run's scores less the first's, on the questions that they share.

    Both runs must have the same weights. A type that either has not fully graded is left out.

    With `full_sizes`, the shared questions are a fair sample of so many. `failed` are the questions
    that failed in either run, on which the difference could be anything.
    """
    others = {grade.question.id: grade for grade in second}
    shared = [grade for grade in first if grade.question.id in others]
    ungraded_types = {
        grade.question.type
        for grade in shared
        if grade.credit is None or others[grade.question.id].credit is None
    }
    shared = [grade for grade in shared if grade.question.type not in ungraded_types]
    gains = {g.question.id: (others[g.question.id].points or 0) - (g.points or 0) for g in shared}
    gaps = Gaps.of((), failed or {}, {})
    sizes = {kind: len(part) for kind, part in by_type(shared).items()}
    scales = {kind: full_sizes[kind] / size for kind, size in sizes.items()} if full_sizes else {}

    def strata_of(
        grades: Sequence[Grade], group: Group | None = None
    ) -> dict[QuestionType, Stratum]:
        return {
            kind: Stratum(
                clusters(part, lambda g: gains[g.question.id]),
                scales.get(kind, 1),
                len(gaps.failed_in(kind, group)) * max(grade.max_points for grade in part),
            )
            for kind, part in by_type(grades).items()
        }

    def difference(questions: int, strata: Iterable[Stratum], out_of: int = 1) -> Difference:
        found = resample(list(strata), seed, signed=True)
        low, high = found.interval
        return Difference(
            questions=questions,
            difference=out_of * found.score,
            interval=(out_of * low, out_of * high),
            p_value=found.p_value,
            real=found.p_value < 1 - CONFIDENCE,
        )

    strata = strata_of(shared)
    totals = {
        name: difference(sum(sizes[kind] for kind in kinds), by_shares(strata, kinds), 100)
        for name, kinds in totalled.items()
        if strata.keys() >= set(kinds)
    }
    by_group = split(shared, lambda grade: grade.question.group) if with_groups else {}
    present = in_group_order(by_group)
    types = [difference(sizes[kind], [stratum]) for kind, stratum in strata.items()]
    groups = [difference(len(by_group[g]), strata_of(by_group[g], g).values()) for g in present]
    return Differences(
        total=totals.get("total"),
        objective_total=totals.get("objective_total"),
        types=dict(zip(strata, _holm(types), strict=True)),
        groups=dict(zip(present, _holm(groups), strict=True)),
        questions=tuple(key for key, gain in gains.items() if gain),
    )


def _holm(family: list[Difference]) -> list[Difference]:
    """Decide which differences are real, by Holm's correction for many tests.

    Among 12 groups, chance alone would make one look different in nearly half of all pairs.
    """
    ranked = sorted(member.p_value for member in family)
    failing = (p for rank, p in enumerate(ranked) if p * (len(ranked) - rank) >= 1 - CONFIDENCE)
    first_failing = next(failing, 1.0)
    return [member.model_copy(update={"real": member.p_value < first_failing}) for member in family]
