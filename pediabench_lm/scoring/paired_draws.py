"""Resampling a run once, so that its resamples pair with those of any other run.

A case has the same random weights in every run, since they follow from the seed and the case alone.
So the resamples of a difference are one run's less the other's, whichever runs are compared.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.scoring.intervals import RESAMPLES, SEED, Draws
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.tallies import by_type

Scope = Group | None  # one group's questions of a type, or all of them


class Mark(NamedTuple):
    """What one question earned."""

    case: str
    group: Group | None
    points: float
    possible: float


class Sums(NamedTuple):
    """A run's marks on one type's questions in one scope, added up."""

    questions: int
    cases: int
    points: float
    possible: float
    squares: float  # the sum of the squares of each case's possible points
    most: float  # the most that one question can earn
    draws: Draws  # two rows: the points and the possible points in each resample


class ResampledRun:
    """A run's marks by type and question id. Each type is resampled when it is first needed."""

    def __init__(self, grades: Iterable[Grade], seed: int = SEED) -> None:
        self.seed = seed
        self.marks: dict[QuestionType, dict[str, Mark]] = {}
        self.ungraded: set[str] = set()
        for kind, part in by_type(grades).items():
            self.marks[kind] = {
                g.question.id: Mark(g.question.case, g.question.group, g.points or 0, g.max_points)
                for g in part
            }
            self.ungraded.update(g.question.id for g in part if g.credit is None)
        self._whole: dict[QuestionType, dict[Scope, Sums]] = {}

    def sums(self, kind: QuestionType, ids: Set[str]) -> dict[Scope, Sums]:
        """Add up some of a type's questions, in all and in each group."""
        marks = self.marks[kind]
        if len(ids) == len(marks):
            return self._whole_type(kind)
        kept = [mark for key, mark in marks.items() if key in ids]
        if len(kept) < len(marks) / 2:
            return _add_up(kept, self._draw(kind, kept))
        # The other run often lacks only a few failed questions, so take those away from the whole.
        lost = self._draw(kind, (mark for key, mark in marks.items() if key not in ids))
        whole = self._whole_type(kind)
        return _add_up(kept, {scope: whole[scope].draws - lost[scope] for scope in whole})

    def _whole_type(self, kind: QuestionType) -> dict[Scope, Sums]:
        if kind not in self._whole:
            marks = self.marks[kind].values()
            self._whole[kind] = _add_up(marks, self._draw(kind, marks))
        return self._whole[kind]

    def _draw(self, kind: QuestionType, marks: Iterable[Mark]) -> defaultdict[Scope, Draws]:
        # Questions with equal points are added first, which saves most of the multiplying.
        alike: dict[tuple[Scope, float, float], Draws] = defaultdict(lambda: np.zeros(RESAMPLES))
        start = f"{self.seed} {kind.value} "
        for case, group, points, possible in marks:
            alike[group, points, possible] += _weights(start + case)
        draws: defaultdict[Scope, Draws] = defaultdict(lambda: np.zeros((2, RESAMPLES)))
        for (group, points, possible), weights in alike.items():
            weighted = np.outer((points, possible), weights)
            for scope in {None, group}:
                draws[scope] += weighted
        return draws


@lru_cache(maxsize=6000)  # all of PediaBench's cases, at 16 kB each
def _weights(name: str) -> NDArray[np.float32]:
    """Draw a case's weight in each resample."""
    digest = hashlib.sha256(name.encode(errors="replace")).digest()
    random = np.random.default_rng(int.from_bytes(digest[:8], "big"))
    # In float32 a draw can be 0, and a case that stands alone would then have no score.
    return random.standard_exponential(RESAMPLES).astype(np.float32)


def _add_up(marks: Collection[Mark], draws: Mapping[Scope, Draws]) -> dict[Scope, Sums]:
    scopes: dict[Scope, list[Mark]] = defaultdict(list, {None: list(marks)})
    for mark in marks:
        if mark.group is not None:
            scopes[mark.group].append(mark)
    found = {}
    for scope, members in scopes.items():
        cases: dict[str, float] = defaultdict(float)
        for mark in members:
            cases[mark.case] += mark.possible
        found[scope] = Sums(
            questions=len(members),
            cases=len(cases),
            points=math.fsum(mark.points for mark in members),
            possible=math.fsum(cases.values()),
            squares=math.fsum(possible**2 for possible in cases.values()),
            most=max(mark.possible for mark in members),
            draws=draws[scope],
        )
    return found
