"""Calibration: whether a likelihood run's probabilities match how often it is right."""

from collections.abc import Iterable, Sequence

import numpy as np

from pediabench_lm.core.formats import Record
from pediabench_lm.core.records import WEIGHTED_TYPES, Question, QuestionType
from pediabench_lm.scoring.intervals import Interval, Stratum, resample
from pediabench_lm.scoring.rules import Grade

_BINS = 10
_DRAWS = 200  # simulated runs, to find the calibration error that chance alone gives


class ConfidenceBin(Record):
    """The questions whose chosen option had a probability from `low` up to `high`."""

    low: float
    high: float
    questions: int
    confidence: float
    accuracy: float


class Confidence(Record):
    """The calibration of one type's probabilities. Multi-select questions are left out."""

    questions: int
    accuracy: float  # unweighted
    confidence: float  # the chosen option's mean probability
    overconfidence: float  # `confidence` less `accuracy`
    interval: Interval
    ece: float  # the expected calibration error: the bins' mean gap, either way
    ece_by_chance: float  # what perfect probabilities would show, with so few questions
    brier: float  # summed over the choices: 0 is perfect, and 2 the worst
    bins: tuple[ConfidenceBin, ...]  # those that hold a question


def confidence_of(grades: Sequence[Grade], seed: int) -> dict[QuestionType, Confidence]:
    """Measure the calibration of ToF and MC, where the replies have probabilities."""
    usable = [
        grade
        for grade in grades
        if grade.reading in (grade.reply.probabilities or {}) and not grade.question.multi
    ]
    parts = {kind: [g for g in usable if g.question.type is kind] for kind in WEIGHTED_TYPES}
    return {kind: _confidence(part, seed) for kind, part in parts.items() if part}


def by_case(rows: Iterable[tuple[Question, float]]) -> Stratum:
    """Cluster values, each out of 1, by case: those of one case go up or down together."""
    cases: dict[str, list[float]] = {}
    for question, value in rows:
        cases.setdefault(question.case, []).append(value)
    # With fewer distinct values, there is less to draw.
    return Stratum([(round(sum(values), 12), len(values)) for values in cases.values()])


def _confidence(grades: Sequence[Grade], seed: int) -> Confidence:
    shares = [(grade, grade.reply.probabilities or {}) for grade in grades]
    confidence = np.array([own[grade.reading or ""] for grade, own in shares])
    right = np.array([grade.outcome == "right" for grade in grades], dtype=np.float64)
    places = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = {int(place): places == place for place in np.unique(places)}
    # The first row is what happened. In the others, each answer is right as often as it claims.
    outcomes = np.vstack(
        [right, np.random.default_rng(seed).random((_DRAWS, len(confidence))) < confidence]
    )
    errors = sum(abs((outcomes - confidence)[:, inside].sum(axis=1)) for inside in bins.values())
    ece = np.asarray(errors) / len(confidence)
    gaps = zip(
        (grade.question for grade in grades), (confidence - right).round(2).tolist(), strict=True
    )
    squares = (
        (share - (choice == grade.question.answer)) ** 2
        for grade, own in shares
        for choice, share in own.items()
    )
    return Confidence(
        questions=len(grades),
        accuracy=float(right.mean()),
        confidence=float(confidence.mean()),
        overconfidence=float((confidence - right).mean()),
        interval=resample([by_case(gaps)], seed, signed=True).interval,
        ece=float(ece[0]),
        ece_by_chance=float(ece[1:].mean()),
        brier=sum(squares) / len(grades),
        bins=tuple(
            ConfidenceBin(
                low=place / _BINS,
                high=(place + 1) / _BINS,
                questions=int(inside.sum()),
                confidence=float(confidence[inside].mean()),
                accuracy=float(right[inside].mean()),
            )
            for place, inside in bins.items()
        ),
    )
