"""The Python functions `calibrate` and `compare`."""

import os
from collections.abc import Iterable
from pathlib import Path

from pediabench_lm.compare.comparison import Comparison, compare_scored
from pediabench_lm.core.errors import InputError
from pediabench_lm.runs.opening import (
    Difficulty,
    References,
    Source,
    open_references,
    open_run,
    open_undecided,
    with_chosen_keys,
)
from pediabench_lm.scoring.calibration import calibrate_runs
from pediabench_lm.scoring.column_direction import with_directions
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun, score_run
from pediabench_lm.scoring.weights import DifficultyTable, Direction, write_table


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
