"""Finding difficulty from replies: a panel's table, and the direction of a sheet's 难度系数.

The authors describe that column as Dc, which is higher for a harder question. In their own sample
it is a pass rate. The wrong direction turns the weights over, so the replies must show which it is.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import correlation, fmean
from typing import NamedTuple

from pediabench_lm.core.conditions import distinct_notices, mismatches
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import (
    WEIGHTED_TYPES,
    DataVersion,
    QuestionType,
    combine_versions,
)
from pediabench_lm.scoring.baselines import guess_chance
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.weights import DifficultyTable, Direction, PanelModel

SMALL_PANEL = 10  # the paper's had 20 models
_NEAR_CHANCE_MARGIN = 0.1  # in accuracy, above guessing
_TWO_SIDED_1_PERCENT, _ONE_SIDED_5_PERCENT = 2.576, 1.645  # z-scores


class _Point(NamedTuple):
    """One question's value in the column, and what the reply to it earned."""

    id: str
    type: QuestionType
    value: float  # in the column
    credit: float


def calibrate_runs(runs: Sequence[Run]) -> DifficultyTable:
    """Make a difficulty table of the ToF and MC questions that every run has a reply to."""
    grades = [[grade_reply(*answer) for answer in run.answers(*WEIGHTED_TYPES)] for run in runs]
    return calibrate_grades(runs, grades)


def calibrate_grades(runs: Sequence[Run], grades: Sequence[Sequence[Grade]]) -> DifficultyTable:
    """Make the table of `calibrate_runs`, for a caller who has each run's grades already."""
    if not runs:
        raise InputError("A panel needs runs. Give the runs of several models.")
    differences = _check_panel(runs)
    data = combine_versions([run.provenance.data for run in runs])
    right = [
        {g.question.id: g.outcome == "right" for g in part if g.question.type in WEIGHTED_TYPES}
        for part in grades
    ]
    shared = [key for key in right[0] if all(key in other for other in right)]
    if not shared:
        smallest, marks = min(zip(runs, right, strict=True), key=lambda pair: len(pair[1]))
        raise InputError(
            f"No ToF or MC question is in every run: {smallest.source} has {len(marks):,}. "
            "Give runs of the same questions."
        )
    panel = tuple(
        PanelModel(name=name, accuracy=fmean(marks[key] for key in shared))
        for name, marks in zip(model_labels(runs), right, strict=True)
    )
    return DifficultyTable(
        data=data,
        panel=panel,
        notices=(*_panel_warnings(runs, panel, shared, data), *differences),
        models_right={key: sum(marks[key] for marks in right) for key in shared},
    )


def with_directions(runs: Sequence[Run]) -> list[Run]:
    """Give each run whose column has no direction the one that all their replies show."""
    if not any(map(_lacks_direction, runs)):
        return list(runs)
    points = []
    for run in runs:
        grades = (grade_reply(*answer) for answer in run.answers(*WEIGHTED_TYPES))
        points.append(_points(run, grades))
    direction = _direction(_by_question(point for own in points for point in own))
    if {"dc", "pass-rate"} <= set(map(_direction, points)):
        direction = None  # one direction would be wrong for some of them
    return [
        replace(run, column_meaning=direction) if _lacks_direction(run) else run for run in runs
    ]


def with_stored_direction(run: Run) -> Run:
    """Turn the direction that a folder stores into a Run's, where None is undecided."""
    if run.column_meaning == "undecided":
        return replace(run, column_meaning=None)
    if run.difficulty_column and not run.column_meaning:
        # Older releases took it for Dc. That stands, unless the replies speak against it.
        grades = (grade_reply(*answer) for answer in run.answers(*WEIGHTED_TYPES))
        if _z_score(_points(run, grades)) < _ONE_SIDED_5_PERCENT:
            return replace(run, column_meaning="dc")
    return run


def direction_warnings(run: Run, grades: Sequence[Grade]) -> Iterator[Message]:
    """Warn if the replies speak against the direction that the user chose."""
    points = _points(run, grades)
    as_pass_rate = run.column_meaning == "pass-rate"
    against = -_z_score(points) if as_pass_rate else _z_score(points)
    if against >= _ONE_SIDED_5_PERCENT:
        found = [
            Message("correlation", r=r, type=kind.value) for kind, r, _ in _correlations(points)
        ]
        code = "column_looks_like_dc" if as_pass_rate else "column_looks_like_pass_rate"
        yield Message(code, found=found)


def _check_panel(runs: Sequence[Run]) -> list[Message]:
    """Refuse a panel that cannot make one table, and return the warnings about any other."""
    found = list(mismatches([run.conditions(WEIGHTED_TYPES) for run in runs], "calibrate"))
    for i, j, mismatch in found:
        if mismatch.effect == "STOP":
            raise InputError(
                f"{runs[i].source} and {runs[j].source} cannot be in one panel. "
                f"{mismatch.notice} Calibrate on runs of one data version."
            )
    return [Message("panel_asked_differently", difference=n) for n in distinct_notices(found)]


def _panel_warnings(
    runs: Sequence[Run], panel: Sequence[PanelModel], shared: list[str], data: DataVersion
) -> Iterator[Message]:
    yield from data.notices
    if len(panel) < SMALL_PANEL:
        yield Message("own_small_panel" if data.is_own else "small_panel", count=len(panel))
    chance = fmean(guess_chance(runs[0].questions[key]) for key in shared)
    weak = [model.name for model in panel if model.accuracy < chance + _NEAR_CHANCE_MARGIN]
    if weak:
        names = some(weak)
        yield Message(
            "panel_near_chance", count=len(weak), total=len(panel), chance=chance, names=names
        )
    whole = sum(data.size(kind) for kind in WEIGHTED_TYPES)
    if len(shared) < whole:
        yield Message("partial_table", count=len(shared), total=whole)
    replies = [[run.replies[key] for key in shared] for run in runs]
    distinct = {tuple((r.text, r.thinking) for r in part) for part in replies}
    if len(distinct) < len(runs):
        yield Message("panel_repeats", count=len(runs) - len(distinct))


def _lacks_direction(run: Run) -> bool:
    return bool(run.difficulty_column) and not run.column_meaning


def _points(run: Run, grades: Iterable[Grade]) -> list[_Point]:
    column = run.difficulty_column
    return [
        _Point(grade.question.id, grade.question.type, column[grade.question.id], grade.credit)
        for grade in grades
        if grade.question.id in column and grade.credit is not None
    ]


def _by_question(points: Iterable[_Point]) -> list[_Point]:
    """Average the replies to each question. Otherwise a sheet given twice would prove itself."""
    credits: dict[_Point, list[float]] = {}
    for point in points:
        credits.setdefault(point._replace(credit=0), []).append(point.credit)
    return [point._replace(credit=fmean(own)) for point, own in credits.items()]


def _direction(points: Sequence[_Point]) -> Direction | None:
    z = _z_score(points)
    if abs(z) <= _TWO_SIDED_1_PERCENT:
        return None
    return "pass-rate" if z > 0 else "dc"


def _z_score(points: Sequence[_Point]) -> float:
    """Return a z-score that is above 0 if the column is higher where the replies are right.

    By chance alone, r has the variance 1 / (n - 1). Each type counts by its size.
    """
    found = list(_correlations(points))
    freedom = sum(count - 1 for _, _, count in found)
    if not freedom:
        return 0
    return sum(r * (count - 1) for _, r, count in found) / math.sqrt(freedom)


def _correlations(points: Sequence[_Point]) -> Iterator[tuple[QuestionType, float, int]]:
    """Yield each type, with Pearson's r between the column and the credit, and its size."""
    for kind in WEIGHTED_TYPES:
        values = [point.value for point in points if point.type is kind]
        credits = [point.credit for point in points if point.type is kind]
        if len(set(values)) > 1 and len(set(credits)) > 1:
            yield kind, correlation(values, credits), len(values)
