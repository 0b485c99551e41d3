"""Runs side by side, with paired differences and what makes them incomparable."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Literal

from pediabench_lm.core.conditions import Conditions, Mismatch
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import shared_length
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
from pediabench_lm.scoring.paper import Measure, score_of
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.scored import ScoredRun, score_run
from pediabench_lm.scoring.weights import DifficultyTable, Direction, write_table

_EXPLAINED = ("data", "questions", "weights")  # these change what the differences cover

Standing = Literal["highest", "tied"]


@dataclass(frozen=True)
class PairComparison:
    first: int  # places in Comparison.runs
    second: int
    differences: Differences  # second less first
    flags: tuple[Message, ...]  # why a difference may not be the models'
    unlike: tuple[str, ...] = ()  # the names of the conditions behind the flags

    @property
    def comparable(self) -> bool:
        return not self.flags

    def on(self, measure: Measure) -> Difference | None:
        if isinstance(measure, QuestionType):
            return self.differences.types.get(measure)
        found: Difference | None = getattr(self.differences, measure)
        return found


@dataclass(frozen=True)
class Comparison:
    labels: tuple[str, ...]
    runs: tuple[ScoredRun, ...]
    pairs: tuple[PairComparison, ...]
    baseline: int = 0  # its place among the runs

    @classmethod
    def of_one(cls, scored: ScoredRun) -> "Comparison":
        """One run has no pairs, and can still be set beside the paper's models."""
        return cls(tuple(model_labels([scored.run])), (scored,), ())

    @property
    def names(self) -> list[str]:
        """The labels without the folders that all share: checkpoints differ only at their ends."""
        shared = shared_length(*(label.split("/")[:-1] for label in self.labels))
        return [label.split("/", shared)[-1] or label for label in self.labels]

    def from_baseline(self) -> dict[int, PairComparison]:
        """Each other run less the baseline, by its place."""
        return self._from(self.baseline)

    def _from(self, place: int) -> dict[int, PairComparison]:
        later = [pair for pair in self.pairs if pair.first == place]
        earlier = [
            replace(pair, first=place, second=pair.first, differences=pair.differences.reversed())
            for pair in self.pairs
            if pair.second == place
        ]
        return {pair.second: pair for pair in (*earlier, *later)}

    def comparable_sets(self) -> list[list[int]]:
        """The runs' places, in sets within which every two runs are comparable."""
        fits = {(pair.first, pair.second) for pair in self.pairs if pair.comparable}
        sets: list[list[int]] = []
        for place in range(len(self.runs)):
            home = next((s for s in sets if all((other, place) in fits for other in s)), None)
            if home is None:
                sets.append([place])
            else:
                home.append(place)
        return sets

    def standings(self, measure: Measure) -> dict[int, Standing]:
        """In each comparable set, the highest run and those not significantly below it."""
        found: dict[int, Standing] = {}
        for places in self.comparable_sets():
            scores = {p: s.value for p in places if (s := score_of(self.runs[p].card, measure))}
            if len(scores) < 2:
                continue
            best = max(scores, key=scores.__getitem__)
            pairs = self._from(best)
            for place, value in scores.items():
                if value == scores[best]:
                    found[place] = "highest"
                elif (gap := pairs[place].on(measure)) and not (gap.real and gap.difference < 0):
                    found[place] = "tied"
        return found


def conditions_of(scored: ScoredRun) -> Conditions:
    return scored.run.conditions(weights=scored.card.weighting)


def compare_scored(runs: Sequence[ScoredRun], baseline: int = 0) -> Comparison:
    if len(runs) < 2:
        raise InputError("A comparison needs two or more runs. Give another.")
    conditions = list(map(conditions_of, runs))
    pairs = []
    for i, j in combinations(range(len(runs)), 2):
        found = {m.name: m for m in conditions[i].diff(conditions[j], "compare")}
        flags = tuple(
            Message(f"compare_{name}", difference=m.notice) if name in _EXPLAINED else m.notice
            for name, m in found.items()
        )
        first, second = (_pairable(runs[place], found) for place in (i, j))
        differences = paired_differences(
            first,
            second,
            runs[i].card.bootstrap_seed,
            full_sizes=_full_sizes(runs[i], runs[j]),
            failed={**runs[i].card.provenance.failed, **runs[j].card.provenance.failed},
        )
        pairs.append(PairComparison(i, j, differences, flags, tuple(found)))
    labels = model_labels([scored.run for scored in runs])
    return Comparison(tuple(labels), tuple(runs), tuple(pairs), baseline)


def _full_sizes(*runs: ScoredRun) -> dict[QuestionType, int] | None:
    """A sample has the types in other proportions than the full set, which a group must undo."""
    if not any(caveat.kind == "estimated" for run in runs for caveat in run.card.caveats):
        return None
    return {kind: runs[0].card.provenance.data.size(kind) for kind in QuestionType}


def _pairable(scored: ScoredRun, found: Mapping[str, Mismatch]) -> list[Grade]:
    """An id names the same question only within one workbook, and weights must be shared."""
    other_data = found["data"].types if "data" in found else ()
    types = {kind for kind, part in scored.card.types.items() if part.score is not None}
    types.difference_update(other_data)
    kept = [grade for grade in scored.grades if grade.question.type in types]
    return [replace(grade, level=None) for grade in kept] if "weights" in found else kept


def public_comparison(comparison: Comparison) -> Comparison:
    """The figures and the verdicts stay those of the runs as they are."""
    runs = tuple(map(public_scored, comparison.runs))
    cleaner = Cleaner(scored.run for scored in comparison.runs)
    pairs = tuple(replace(pair, flags=cleaner.clean(pair.flags)) for pair in comparison.pairs)
    labels = tuple(model_labels([scored.run for scored in runs]))
    return replace(comparison, labels=labels, runs=runs, pairs=pairs)


def calibrate(sources: Iterable[Source], out: str | Path | None = None) -> DifficultyTable:
    """A difficulty table from a panel of runs, one model each. It is written to `out`, if given."""
    table = calibrate_runs([with_chosen_keys(open_run(source)) for source in sources])
    if out is not None:
        write_table(table, Path(out).expanduser())
    return table


def compare(
    sources: Iterable[Source],
    *,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    seed: int = SEED,
    reference: References = (),
    baseline: Source | None = None,
) -> Comparison:
    """Runs side by side, one model each, with the paired differences of every two. See `score`.

    Args:
        sources: The runs. Give checkpoints in the order of their training.
        baseline: The run that the others are measured from; the first by default. It need not be
            among `sources`.
    """
    given = list(sources)
    if isinstance(baseline, int):
        raise InputError("`baseline` is a run or its folder, and not its place in `sources`.")
    if baseline is not None and _identity(baseline) not in map(_identity, given):
        given.insert(0, baseline)
    place = 0 if baseline is None else list(map(_identity, given)).index(_identity(baseline))
    references = open_references(reference)
    runs = with_directions(
        [open_undecided(s, difficulty, difficulty_column, references) for s in given]
    )
    return compare_scored([score_run(with_chosen_keys(run), seed) for run in runs], place)


def _identity(source: Source) -> object:
    source = source.run if isinstance(source, ScoredRun) else source
    if isinstance(source, Run):
        return {source.folder or id(source)}
    paths = [source] if isinstance(source, str | os.PathLike) else source
    return {Path(path).expanduser().resolve() for path in paths}
