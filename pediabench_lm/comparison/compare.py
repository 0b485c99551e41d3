"""`compare`, which finds the paired differences between runs, and `calibrate`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path
from typing import Literal

from pediabench_lm.comparison.systems import describe_change, system_changes
from pediabench_lm.core.conditions import Conditions, Mismatch
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, Group, QuestionType, in_group_order, type_of_id
from pediabench_lm.core.text import excerpt, shared_length
from pediabench_lm.report.privacy import Cleaner, public_scored
from pediabench_lm.runs.inputs import (
    Difficulty,
    References,
    Source,
    open_references,
    open_run,
    open_undecided,
    with_chosen_keys,
)
from pediabench_lm.scoring.differences import Difference, Differences, paired_differences
from pediabench_lm.scoring.difficulty import calibrate_runs, with_directions
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.paired_draws import ResampledRun
from pediabench_lm.scoring.paper import Measure, score_of
from pediabench_lm.scoring.rules import Totalled, totals_of
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.scored import ScoredRun, score_run
from pediabench_lm.scoring.weights import DifficultyTable, Direction, write_table

Standing = Literal["highest", "tied"]

# These conditions change what the differences cover, so their flags say more than that they differ.
_EXPLAINED = ("data", "questions", "weights")


@dataclass(frozen=True)
class PairComparison:
    """The differences between two runs: in their scores, their measures and their systems."""

    first: int  # places in Comparison.runs
    second: int
    differences: Differences  # second less first
    flags: tuple[Message, ...]  # how the measures differ, which makes the runs not comparable
    unlike: tuple[str, ...]  # the names of the conditions behind the flags
    changes: tuple[Mismatch, ...] = field(repr=False)  # put in words by `Comparison.changes`

    @property
    def comparable(self) -> bool:
        return not self.flags

    def reversed(self) -> "PairComparison":
        """Return the pair with its two runs swapped."""
        differences = self.differences.reversed()
        return replace(self, first=self.second, second=self.first, differences=differences)

    def on(self, measure: Measure) -> Difference | None:
        """Return the difference in one type or total, if both runs have it."""
        if isinstance(measure, QuestionType):
            return self.differences.types.get(measure)
        return self.differences.total if measure == "total" else self.differences.objective_total


@dataclass(frozen=True)
class Comparison:
    """Several scored runs, and every pair of them. A run's "place" is its index in `runs`."""

    runs: tuple[ScoredRun, ...]
    pairs: tuple[PairComparison, ...]
    baseline: int = 0  # its place among the runs
    given_labels: Mapping[int, str] = field(default_factory=dict)  # the user's, by place

    @classmethod
    def of_one(cls, scored: ScoredRun, labels: Sequence[str] | None = None) -> "Comparison":
        """Make a comparison with no pairs, so that one run can stand beside the paper's models."""
        return cls((scored,), (), given_labels=dict(enumerate(_checked_labels(labels, 1))))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each run's label: the user's, or else one made from its own name or its model's."""
        labels = model_labels([scored.run for scored in self.runs])
        taken = self.given_labels.values()
        return tuple(
            self.given_labels.get(place, f"{label} #{place + 1}" if label in taken else label)
            for place, label in enumerate(labels)
        )

    @cached_property
    def names(self) -> list[str]:
        """The labels without the folders that all share: checkpoints differ only at their ends."""
        if self.given_labels or any(scored.run.name for scored in self.runs):
            return list(self.labels)
        shared = shared_length(*(label.split("/")[:-1] for label in self.labels))
        # A label that ends in a slash would leave nothing, so it stays whole.
        return [label.split("/", shared)[-1] or label for label in self.labels]

    @cached_property
    def conditions(self) -> list[Conditions]:
        """Each run's conditions."""
        return list(map(conditions_of, self.runs))

    @cached_property
    def measure(self) -> Measure:
        """The figure of the verdicts: the runs' headline, or else the widest that all have.

        A headline that is only a range still counts, so that no smaller figure takes its place.
        """
        cards = [run.card for run in self.runs]
        types = sorted(QuestionType, key=lambda kind: -kind.share)
        for measure in ("total", "objective_total", *types):
            if all(score_of(card, measure) or card.headline.name == measure for card in cards):
                return measure
        return "total"

    @property
    def has_own_questions(self) -> bool:
        """Whether any run is on a user's own questions, so that no title may say PediaBench."""
        return any(run.card.provenance.data.is_own for run in self.runs)

    @property
    def groups(self) -> list[Group]:
        """The groups that any run has."""
        return in_group_order(group for run in self.runs for group in run.card.groups)

    def title(self, code: str) -> Message:
        """Return a title from the catalogue, in its form for own questions if there are any."""
        return Message(f"own_{code}" if self.has_own_questions else code)

    def from_baseline(self) -> dict[int, PairComparison]:
        """Return each other run less the baseline, by its place."""
        return self._measured_from(self.baseline)

    def changes(self, pair: PairComparison) -> list[Message]:
        """Say how the second run's system differs from the first's, beyond what their names say."""
        first, second = self.conditions[pair.first], self.conditions[pair.second]
        has_label = any(
            place in self.given_labels or self.runs[place].run.name
            for place in (pair.first, pair.second)
        )
        shown = [change for change in pair.changes if has_label or change.name != "model"]
        return [line for change in shown for line in describe_change(change, first, second)]

    def comparable_sets(self) -> list[list[int]]:
        """Divide the runs' places into sets within which every two runs are comparable."""
        comparable = {(pair.first, pair.second) for pair in self.pairs if pair.comparable}
        sets: list[list[int]] = []
        for place in range(len(self.runs)):
            for members in sets:
                if all((other, place) in comparable for other in members):
                    members.append(place)
                    break
            else:
                sets.append([place])
        return sets

    def standings(self, measure: Measure) -> dict[int, Standing]:
        """Find, in each comparable set, the highest run and those not significantly below it."""
        found: dict[int, Standing] = {}
        for places in self.comparable_sets():
            scores = {place: score_of(self.runs[place].card, measure) for place in places}
            values = {place: score.value for place, score in scores.items() if score}
            if len(values) < 2:
                continue
            best = max(values, key=lambda place: values[place])
            pairs = self._measured_from(best)
            for place, value in values.items():
                if value == values[best]:
                    found[place] = "highest"
                    continue
                gap = pairs[place].on(measure)
                if gap and not (gap.real and gap.difference < 0):
                    found[place] = "tied"
        return found

    def _measured_from(self, place: int) -> dict[int, PairComparison]:
        later = [pair for pair in self.pairs if pair.first == place]
        earlier = [pair.reversed() for pair in self.pairs if pair.second == place]
        return {pair.second: pair for pair in (*earlier, *later)}


def compare(
    sources: Iterable[Source],
    *,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    seed: int = SEED,
    reference: References = (),
    baseline: Source | None = None,
    labels: Sequence[str] | None = None,
) -> Comparison:
    """Score several models' runs, and find the paired differences of every two. See `score`.

    Args:
        sources: The runs.
        baseline: The run that the others are measured from; the first by default. It need not be
            among `sources`.
        labels: What to call the runs, one for each of `sources`; their models' names by default.
    """
    given = list(sources)
    chosen = _checked_labels(labels, len(given))
    if isinstance(baseline, int):
        raise InputError("`baseline` is a run or its folder, and not its place in `sources`.")
    place = 0
    if baseline is not None:
        identities = [_identity(source) for source in given]
        if _identity(baseline) in identities:
            place = identities.index(_identity(baseline))
        else:
            given.insert(0, baseline)
    if len(given) < 2:
        raise InputError("A comparison needs two or more runs. Give another.")
    references = open_references(reference)
    runs = with_directions(
        [open_undecided(s, difficulty, difficulty_column, references) for s in given]
    )
    # A judge that failed its check in one run's folder has failed it for all that it graded.
    runs = [run.with_check_from(runs) for run in runs]
    scored = tuple(score_run(with_chosen_keys(run), seed) for run in runs)
    by_place = dict(enumerate(chosen, len(given) - len(chosen)))  # a baseline may be added in front
    return Comparison(scored, tuple(_pairs_of(scored, seed)), place, by_place)


def calibrate(sources: Iterable[Source], out: str | Path | None = None) -> DifficultyTable:
    """Make a difficulty table from a panel of runs, one model each. Write it to `out`, if given."""
    table = calibrate_runs([with_chosen_keys(open_run(source)) for source in sources])
    if out is not None:
        write_table(table, Path(out).expanduser())
    return table


def conditions_of(scored: ScoredRun) -> Conditions:
    """Collect a run's conditions, with the weights that it was scored by."""
    return scored.run.conditions(weights=scored.card.weighting)


def public_comparison(comparison: Comparison) -> Comparison:
    """Return a copy that is fit to publish. Its figures and verdicts stay as they are."""
    runs = tuple(map(public_scored, comparison.runs))
    cleaner = Cleaner(scored.run for scored in comparison.runs)
    pairs = tuple(replace(pair, flags=cleaner.clean(pair.flags)) for pair in comparison.pairs)
    return replace(comparison, runs=runs, pairs=pairs)


def _checked_labels(labels: Sequence[str] | None, runs: int) -> list[str]:
    if not labels:
        return []
    given = [labels] if isinstance(labels, str) else labels
    names = [" ".join(str(label).split()) for label in given]
    if len(names) != runs:
        raise InputError(
            f"Give one label for each run, in the runs' order. Runs: {runs}; labels: {len(names)}."
        )
    for number, name in enumerate(names, 1):
        if not name:
            raise InputError(f"Label {number} is empty. Give each run a name.")
        if names.count(name) > 1:
            raise InputError(f'Two runs have the label "{excerpt(name)}". Give each its own.')
    return names


def _identity(source: Source) -> object:
    """Return a value that is equal for two sources of the same run."""
    source = source.run if isinstance(source, ScoredRun) else source
    if isinstance(source, Run):
        return {source.folder or id(source)}
    parts = [source] if isinstance(source, str | os.PathLike | Mapping) else source
    return {id(p) if isinstance(p, Mapping) else Path(p).expanduser().resolve() for p in parts}


def _pairs_of(runs: Sequence[ScoredRun], seed: int) -> Iterator[PairComparison]:
    conditions = list(map(conditions_of, runs))

    @cache
    def resampled(place: int, weighted: bool) -> ResampledRun:
        grades = runs[place].grades
        return ResampledRun(grades if weighted else (replace(g, level=None) for g in grades), seed)

    for i, j in combinations(range(len(runs)), 2):
        first, second = runs[i], runs[j]
        found = conditions[i].diff(conditions[j], "compare")
        unlike = {mismatch.name: mismatch for mismatch in found if mismatch.effect == "STOP"}
        other_data = unlike["data"].types if "data" in unlike else ()
        if "questions" in unlike:
            ours, theirs = _asked(first, other_data), _asked(second, other_data)
            unlike["questions"] = replace(unlike["questions"], first=ours, second=theirs)
            if ours == theirs:
                del unlike["questions"]
        types = (_scored_types(first) & _scored_types(second)).difference(other_data)
        if "judge" in unlike or "judge_served_as" in unlike:  # a difference could be the judges'
            types -= set(JUDGED_TYPES)
        differences = paired_differences(
            resampled(i, "weights" not in unlike),
            resampled(j, "weights" not in unlike),
            seed,
            types=types,
            full_sizes=_full_sizes(first, second),
            failed={**first.card.provenance.failed, **second.card.provenance.failed},
            totalled=_shared_totals(first, second),
        )
        flags = tuple(map(_flag, unlike.values()))
        yield PairComparison(i, j, differences, flags, tuple(unlike), system_changes(found))


def _asked(scored: ScoredRun, other_data: Sequence[QuestionType]) -> frozenset[str]:
    """Return the ids of a run's questions. An id names one question only within one workbook.

    A failed question counts, since the intervals hold any outcome of it.
    """
    ids = frozenset((*scored.run.replies, *scored.card.provenance.failed))
    return frozenset(key for key in ids if type_of_id(key) not in other_data) if other_data else ids


def _scored_types(scored: ScoredRun) -> set[QuestionType]:
    return {kind for kind, part in scored.card.types.items() if part.score is not None}


def _flag(mismatch: Mismatch) -> Message:
    if mismatch.name in _EXPLAINED:
        return Message(f"compare_{mismatch.name}", difference=mismatch.notice)
    return mismatch.notice


def _shared_totals(first: ScoredRun, second: ScoredRun) -> Totalled:
    """Return the totals that are made from the same types in both runs."""
    ours, theirs = (totals_of(run.card.provenance.data) for run in (first, second))
    return {name: kinds for name, kinds in ours.items() if theirs.get(name) == kinds}


def _full_sizes(*runs: ScoredRun) -> dict[QuestionType, int] | None:
    """Return each type's full size, if any run is a sample.

    A sample has the types in other proportions than the full set, which a group must undo.
    """
    if not any(caveat.kind == "estimated" for run in runs for caveat in run.card.caveats):
        return None
    return {kind: runs[0].card.provenance.data.size(kind) for kind in QuestionType}
