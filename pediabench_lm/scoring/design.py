"""How a sample's grades stand for the full set, with or without reference runs."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import Group, QuestionType, type_of_id
from pediabench_lm.scoring.gaps import is_too_many
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.tallies import AS_THEY_ARE, Design, by_type, split

_FEWEST_TO_FIT = 10  # questions of a type

Array = NDArray[np.float64]

_PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0, 1e6)
_ALIKE = 0.1  # a gap in score
_MEAN_BOOST = 6.0  # the references' mean is the best single guide, so it is penalised less


def is_sample(counts: Mapping[QuestionType, int], provenance: Provenance) -> bool:
    """Whether some types are not whole, and each of those is a fair sample.

    An unfinished sample is not one: questions are asked by their length, so its part is biased.
    """
    drawn = {kind: setup.sample or 0 for kind, setup in provenance.setups.items()}
    if any(is_too_many(size - counts.get(kind, 0), size) for kind, size in drawn.items()):
        return False
    short = [k for k, count in counts.items() if 0 < count < provenance.data.size(k)]
    setups = [provenance.setups.get(kind) for kind in short]
    return bool(setups) and all(s and s.sample and "fair_sample" not in s.mixed for s in setups)


def design_of(
    grades: Sequence[Grade], provenance: Provenance, references: Sequence[Sequence[Grade]] = ()
) -> Design:
    """`references` holds each reference run's grades, of whole types and under the same weights."""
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
        predicted |= zip(rows, marks.tolist(), strict=True)
        scopes = {**split(whole[0], lambda grade: grade.question.group), None: whole[0]}
        for group, members in scopes.items():
            shares = [predicted[grade.question.id] for grade in members]
            means[kind, group] = float(np.average(shares, weights=[g.weight for g in members]))
    return Design(scales, predicted, means)


def _marks(grades: Sequence[Grade]) -> list[float]:
    return [(grade.credit or 0) / grade.question.type.max_points for grade in grades]


def predict_marks(references: Array, sampled: list[int], marks: Array) -> Array:
    """Ridge regression. A sampled question is predicted from the others alone, or it would flatter.

    Args:
        references: A row for each question and a column for each run, as shares of full marks.
        sampled: The rows that the model has answered.
        marks: Its share of full marks on those.
    """
    # Runs of about the model's own strength find the same questions hard.
    gaps = references[sampled].mean(axis=0) - marks.mean()
    alike = np.average(references, axis=1, weights=1 / (1 + (gaps / _ALIKE) ** 2))
    columns = np.column_stack([references, _MEAN_BOOST * alike])
    columns -= columns[sampled].mean(axis=0)
    left, strengths, right = np.linalg.svd(columns[sampled], full_matrices=False)
    along = left.T @ (marks - marks.mean())

    def errors_left_out(penalty: float) -> Array:
        kept = strengths**2 / (strengths**2 + penalty)
        leverage = 1 / len(marks) + left**2 @ kept
        errors: Array = (marks - marks.mean() - left @ (kept * along)) / (1 - leverage)
        return errors

    penalty = min(_PENALTIES, key=lambda value: float((errors_left_out(value) ** 2).sum()))
    slopes = right.T @ (strengths / (strengths**2 + penalty) * along)
    predicted: Array = marks.mean() + columns @ slopes
    predicted[sampled] = marks - errors_left_out(penalty)
    return predicted
