"""Adding up grades: as they are, or as a sample's estimate of the full set."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import Group, QuestionType, type_of_id
from pediabench_lm.scoring.gaps import Gaps, is_too_many
from pediabench_lm.scoring.intervals import Stratum
from pediabench_lm.scoring.rules import TOTALS, Grade, Totalled, total_of, total_raw
from pediabench_lm.scoring.scorecard import Tally, Totals

_FEWEST_TO_FIT = 10  # questions of a type, before reference runs are used
_PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0, 1e6)  # the ridge regression takes the best
_ALIKE = 0.1  # a reference whose score is this far from the model's counts half in their mean
_MEAN_BOOST = 6.0  # the references' mean is the best single guide, so it is penalised less

Key = TypeVar("Key")
Array = NDArray[np.float64]


def split(grades: Iterable[Grade], key: Callable[[Grade], Key]) -> dict[Key, list[Grade]]:
    """Group grades by a key."""
    parts = defaultdict(list)
    for grade in grades:
        parts[key(grade)].append(grade)
    return dict(parts)


def by_type(grades: Iterable[Grade]) -> dict[QuestionType, list[Grade]]:
    """Group grades by question type, in the types' usual order."""
    parts = defaultdict(list)
    for grade in grades:
        parts[grade.question.type].append(grade)
    return {kind: parts[kind] for kind in QuestionType if kind in parts}


def clusters(
    grades: Iterable[Grade], points: Callable[[Grade], float]
) -> list[tuple[float, float]]:
    """Sum the points and possible points of each case: its questions go right or wrong together."""
    cases: dict[str, tuple[float, float]] = {}
    for grade in grades:
        case = grade.question.case
        earned, possible = cases.get(case, (0, 0))
        cases[case] = earned + points(grade), possible + grade.max_points
    return list(cases.values())


def by_shares(
    strata: Mapping[QuestionType, Stratum], types: Sequence[QuestionType]
) -> list[Stratum]:
    """Scale the strata so that they pool to a total, in which each type has its share."""
    scaled = []
    for kind in types:
        stratum = strata[kind]
        possible = stratum.unknown + sum(possible for _, possible in stratum.clusters)
        scaled.append(stratum._replace(scale=kind.share / possible))
    return scaled


@dataclass(frozen=True)
class Design:
    """How some grades stand for the full set. By default they stand for themselves."""

    # For a sample: how many of the full set's questions each one here stands for.
    scales: Mapping[QuestionType, float] = field(default_factory=dict)
    # From reference runs, as shares of full marks: each question's predicted mark, and the full
    # set's mean prediction for each type, in all (None) and in each group.
    predicted: Mapping[str, float] = field(default_factory=dict)
    means: Mapping[tuple[QuestionType, Group | None], float] = field(default_factory=dict)
    gaps: Gaps = field(default_factory=Gaps)
    totalled: Totalled = field(default_factory=lambda: TOTALS)

    def points(self, grade: Grade, group: Group | None = None) -> float:
        """Return a grade's points, corrected for how much easier its question is than average."""
        predicted = self.predicted.get(grade.question.id)
        if predicted is None:
            return grade.points or 0
        shift = self.means[grade.question.type, group] - predicted
        return (grade.points or 0) + shift * grade.max_points

    def strata(
        self, grades: Iterable[Grade], group: Group | None = None
    ) -> dict[QuestionType, Stratum]:
        """Return the bootstrap's stratum for each type that has a score."""
        return {
            kind: Stratum(
                clusters(part, lambda grade: self.points(grade, group)),
                self.scales.get(kind, 1),
                sum(gap.max_points for gap in self.gaps.failed_in(kind, group)),
            )
            for kind, part in by_type(grades).items()
            if kind not in self.gaps.only_range and all(grade.credit is not None for grade in part)
        }

    def tally(
        self,
        grades: Sequence[Grade],
        group: Group | None = None,
        types: Iterable[QuestionType] | None = None,
    ) -> Tally:
        """Add up some grades' points, and give their score or its range.

        `types` are those whose failed questions belong here: by default, the grades' own.
        """
        kinds = {grade.question.type for grade in grades} if types is None else set(types)
        failed = [gap for kind in kinds for gap in self.gaps.failed_in(kind, group)]
        stuck = {key for kind in kinds for key in self.gaps.stuck.get(kind, ())}
        ungraded = [grade for grade in grades if grade.credit is None]
        undecided = [*ungraded, *(grade for grade in grades if grade.question.id in stuck)]

        points = earned = math.fsum(grade.points or 0 for grade in grades)
        max_points = possible = math.fsum(grade.max_points for grade in grades)
        if self.scales:
            possible = math.fsum(self._scale(g) * g.max_points for g in grades)
            earned = math.fsum(self._scale(g) * self.points(g, group) for g in grades)
            earned = min(max(earned, 0), possible)
        unknown = sum(self.scales.get(gap.type, 1) * gap.max_points for gap in failed)
        best = earned + unknown + sum(self._scale(grade) * grade.max_points for grade in undecided)
        present = {grade.question.type for grade in grades} | {gap.type for gap in failed}
        has_score = grades and not ungraded and not present & self.gaps.only_range
        ends = None
        if (undecided or failed) and not present & self.gaps.withheld:
            ends = earned / (possible + unknown), min(best / (possible + unknown), 1)
        return Tally(
            questions=len(grades),
            ungraded=len(ungraded),
            points=points,
            max_points=max_points,
            score=earned / possible if has_score else None,
            score_range=ends,
        )

    def totals(self, types: Mapping[QuestionType, Tally]) -> Totals:
        """Compute each total for which all its types have a score."""
        scores = scores_of(types)
        found = {
            name: total_of(scores, kinds)
            for name, kinds in self.totalled.items()
            if scores.keys() >= set(kinds)
        }
        possible = {kind: self.scales.get(kind, 1) * types[kind].max_points for kind in scores}
        points = {k: scores[k] * possible[k] if self.scales else types[k].points for k in scores}
        return Totals(
            total=found.get("total"),
            total_raw=total_raw(points, possible) if "total" in found else None,
            objective_total=found.get("objective_total"),
        )

    def _scale(self, grade: Grade) -> float:
        return self.scales.get(grade.question.type, 1)


AS_THEY_ARE = Design()


def scores_of(types: Mapping[QuestionType, Tally]) -> dict[QuestionType, float]:
    """Return the score of each type that has one."""
    return {kind: part.score for kind, part in types.items() if part.score is not None}


def is_sample(counts: Mapping[QuestionType, int], provenance: Provenance) -> bool:
    """Whether some types are not whole, and each of those is a fair sample.

    An unfinished sample is not one: questions are asked by their length, so its part is biased.
    """
    drawn = {kind: setup.sample or 0 for kind, setup in provenance.setups.items()}
    if any(is_too_many(size - counts.get(kind, 0), size) for kind, size in drawn.items()):
        return False
    short = [k for k, count in counts.items() if 0 < count < provenance.data.size(k)]
    setups = [provenance.setups.get(kind) for kind in short]
    if not setups:
        return False
    return all(setup and setup.sample and "fair_sample" not in setup.mixed for setup in setups)


def design_of(
    grades: Sequence[Grade], provenance: Provenance, references: Sequence[Sequence[Grade]] = ()
) -> Design:
    """Work out how a sample's grades stand for the full set. Other grades stand for themselves.

    `references` holds each reference run's grades, of whole types and under the same weights.
    """
    parts = by_type(grades)
    if not is_sample({kind: len(part) for kind, part in parts.items()}, provenance):
        return AS_THEY_ARE
    failed = Counter(map(type_of_id, provenance.failed))
    scales = {k: provenance.data.size(k) / (len(part) + failed[k]) for k, part in parts.items()}
    predicted: dict[str, float] = {}
    means: dict[tuple[QuestionType, Group | None], float] = {}
    others = [by_type(reference) for reference in references]
    for kind, part in parts.items():
        whole = [other[kind] for other in others if kind in other]
        graded = all(grade.credit is not None for grade in part)
        if not whole or not graded or len(part) < _FEWEST_TO_FIT or scales[kind] == 1:
            continue
        rows = {grade.question.id: row for row, grade in enumerate(whole[0])}
        marks = predict_marks(
            np.column_stack([_marks(reference) for reference in whole]),
            [rows[grade.question.id] for grade in part],
            np.array(_marks(part)),
        )
        # The bootstrap gives equal values one draw. The fit's last bits differ between machines,
        # and must not decide which values are equal.
        predicted |= zip(rows, marks.round(9).tolist(), strict=True)
        scopes = {**split(whole[0], lambda grade: grade.question.group), None: whole[0]}
        for group, members in scopes.items():
            shares = [predicted[grade.question.id] for grade in members]
            means[kind, group] = float(np.average(shares, weights=[g.weight for g in members]))
    return Design(scales, predicted, means)


def predict_marks(references: Array, sampled: list[int], marks: Array) -> Array:
    """Predict the model's share of full marks on every question, by ridge regression.

    A sampled question is predicted from the others alone. Its own mark would flatter the fit.

    Args:
        references: A row for each question and a column for each run, as shares of full marks.
        sampled: The rows that the model has answered.
        marks: Its share of full marks on those.
    """
    from sklearn.linear_model import RidgeCV  # slow, and only reference runs need it

    # Runs of about the model's own strength find the same questions hard.
    gaps = references[sampled].mean(axis=0) - marks.mean()
    alike = np.average(references, axis=1, weights=1 / (1 + (gaps / _ALIKE) ** 2))
    columns = np.column_stack([references, _MEAN_BOOST * alike])

    # With `scoring`, cv_results_ holds the leave-one-out predictions for each penalty. Version 1.5
    # gives them less the mean mark and later ones do not, so fit marks whose mean is 0.
    mean = marks.mean()
    ridge = RidgeCV(_PENALTIES, scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(columns[sampled], marks - mean)
    predicted: Array = mean + ridge.predict(columns)
    predicted[sampled] = mean + ridge.cv_results_[:, _PENALTIES.index(ridge.alpha_)]
    return predicted


def _marks(grades: Sequence[Grade]) -> list[float]:
    return [(grade.credit or 0) / grade.question.type.max_points for grade in grades]
