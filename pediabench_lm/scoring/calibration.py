"""The paper's difficulty coefficient, computed from a panel of runs."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from pediabench_lm.core.conditions import distinct_notices, mismatches
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import (
    WEIGHTED_TYPES,
    DataVersion,
    combine_versions,
    edition_notices,
)
from pediabench_lm.scoring.baselines import guess_chance
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.weights import DifficultyTable, PanelModel

SMALL_PANEL = 10  # the paper's had 20 models
NEAR_CHANCE_MARGIN = 0.1


def calibrate_runs(runs: Sequence[Run]) -> DifficultyTable:
    """A table of the ToF and MC questions that every run of the panel has a reply to."""
    grades = [[grade_reply(*answer) for answer in run.answers(*WEIGHTED_TYPES)] for run in runs]
    return calibrate_grades(runs, grades)


def calibrate_grades(runs: Sequence[Run], grades: Sequence[Sequence[Grade]]) -> DifficultyTable:
    """The same, from each run's grades, for a caller who has them already."""
    if not runs:
        raise InputError("A panel needs runs. Give the runs of several models.")
    unlike = _shared_conditions(runs)
    data = combine_versions([run.provenance.data for run in runs])
    right = [
        {g.question.id: g.outcome == "right" for g in part if g.question.type in WEIGHTED_TYPES}
        for part in grades
    ]
    shared = [key for key in right[0] if all(key in other for other in right)]
    if not shared:
        fewest = min(zip(runs, right, strict=True), key=lambda pair: len(pair[1]))
        raise InputError(
            f"No ToF or MC question is in every run: {fewest[0].source} has {len(fewest[1]):,}. "
            "Give runs of the same questions."
        )
    panel = tuple(
        PanelModel(name=name, accuracy=fmean(marks[key] for key in shared))
        for name, marks in zip(model_labels(runs), right, strict=True)
    )
    return DifficultyTable(
        data=data,
        panel=panel,
        notices=(*_warnings(runs, panel, shared, data), *unlike),
        models_right={key: sum(marks[key] for marks in right) for key in shared},
    )


def _shared_conditions(runs: Sequence[Run]) -> list[Message]:
    """Refuse a panel that cannot make one table, and return the warnings about any other."""
    found = list(mismatches([run.conditions(WEIGHTED_TYPES) for run in runs], "calibrate"))
    for i, j, mismatch in found:
        if mismatch.effect == "STOP":
            raise InputError(
                f"{runs[i].source} and {runs[j].source} cannot be in one panel. "
                f"{mismatch.notice} Calibrate on runs of one data version."
            )
    return [Message("panel_asked_differently", difference=n) for n in distinct_notices(found)]


def _warnings(
    runs: Sequence[Run], panel: Sequence[PanelModel], shared: list[str], data: DataVersion
) -> Iterator[Message]:
    yield from edition_notices(data.edition)
    if len(panel) < SMALL_PANEL:
        yield Message("small_panel", count=len(panel))
    chance = fmean(guess_chance(runs[0].questions[key]) for key in shared)
    if weak := [model.name for model in panel if model.accuracy < chance + NEAR_CHANCE_MARGIN]:
        names = some(weak)
        yield Message(
            "panel_near_chance", count=len(weak), total=len(panel), chance=chance, names=names
        )
    whole = sum(data.size(kind) for kind in WEIGHTED_TYPES)
    if len(shared) < whole:
        yield Message("partial_table", count=len(shared), total=whole)
    replies = [[run.replies[key] for key in shared] for run in runs]
    copies = {tuple((r.text, r.thinking) for r in part) for part in replies}
    if repeats := len(runs) - len(copies):
        yield Message("panel_repeats", count=repeats)
