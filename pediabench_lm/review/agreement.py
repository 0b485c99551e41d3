"""How well two graders agree: a judge and people, or two raters."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
from pediabench_lm.review.records import AnswerKey, PairAgreement, PersonsGrade, RaterAgreement
from pediabench_lm.scoring.intervals import CONFIDENCE, SEED, Draws, Interval

_RESAMPLES = 2000
_FEWEST_FOR_INTERVALS = 10  # the bootstrap of fewer answers is far too narrow
_MOST_UNDEFINED = 0.05  # of the resamples, for a figure to have an interval
_ENOUGH_TO_TELL_A_COPY = 20  # answers that two raters share
_COPY_SHARE = 0.15  # a copy differs at most this share as often as two raters would by chance


def agreement_of(
    first: Sequence[float], second: Sequence[float], seed: int = SEED
) -> PairAgreement:
    """Compare two graders' grades of the same answers. With a judge, people come `first`."""
    from scipy.stats import rankdata

    pairs = np.array(sorted(zip(first, second, strict=True)), dtype=np.float64)
    size = len(pairs)
    drawn = np.random.default_rng(seed).integers(size, size=(_RESAMPLES, size))
    rows = np.vstack([np.arange(size), drawn])  # the answers as they are, then the resamples
    one, other = pairs[rows, 0], pairs[rows, 1]
    # Each figure has a value for each row. The libraries take one row at a time, and minutes.
    with np.errstate(divide="ignore", invalid="ignore"):
        kappa = _kappa(np.floor(one + 0.5), np.floor(other + 0.5))
        spearman = _correlation(rankdata(one, axis=1), rankdata(other, axis=1))
        pearson = _correlation(one, other)
    mean_error = np.abs(other - one).mean(axis=1)
    bias = (other - one).mean(axis=1)
    return PairAgreement(
        answers=size,
        kappa=_observed(kappa),
        kappa_interval=_interval(kappa, size),
        spearman=_observed(spearman),
        spearman_interval=_interval(spearman, size),
        pearson=_observed(pearson),
        pearson_interval=_interval(pearson, size),
        mean_error=float(mean_error[0]),
        mean_error_interval=_interval(mean_error, size),
        bias=float(bias[0]),
        bias_interval=_interval(bias, size),
    )


def between_raters(
    answers: Sequence[tuple[QuestionType, Mapping[str, float]]], seed: int = SEED
) -> tuple[RaterAgreement, ...]:
    """Compare every two raters on each type. An answer is its type and its grades by rater."""
    found = []
    for kind in JUDGED_TYPES:
        scores = [by_rater for answer_type, by_rater in answers if answer_type is kind]
        for raters, first, second in _rater_pairs(scores):
            figures = agreement_of(first, second, seed)
            found.append(RaterAgreement(type=kind, raters=raters, **dict(figures)))
    return tuple(found)


def grades_by_answer(grades: Iterable[PersonsGrade]) -> dict[AnswerKey, dict[str, PersonsGrade]]:
    """Each rater's last grade of each answer. Blank cells are left out."""
    found: dict[AnswerKey, dict[str, PersonsGrade]] = {}
    for grade in grades:
        if grade.score is not None:
            found.setdefault(grade.key, {})[grade.rater] = grade
    return found


def scores_by_rater(by_rater: Mapping[str, PersonsGrade]) -> dict[str, float]:
    """The scores of one answer from `grades_by_answer`."""
    return {rater: grade.score or 0 for rater, grade in by_rater.items()}


def without_copies(grades: Sequence[PersonsGrade]) -> tuple[list[PersonsGrade], list[Message]]:
    """Drop the grades that are a copy of a later rater's, corrected or not, and say so.

    A file that was renamed and given again would pass for a second rater who always agrees.
    """
    by_answer = grades_by_answer(grades)
    scores = [scores_by_rater(by_rater) for by_rater in by_answer.values()]
    copies, notices = set(), []
    for (one, other), first, second in _rater_pairs(scores):
        if len(first) < _ENOUGH_TO_TELL_A_COPY or len(set(first)) == 1:
            continue
        size, same = len(first), sum(a == b for a, b in zip(first, second, strict=True))
        same_by_chance = sum(n * second.count(score) for score, n in Counter(first).items()) / size
        if size - same <= _COPY_SHARE * (size - same_by_chance):
            copies |= {(one, key) for key, by_rater in by_answer.items() if other in by_rater}
            notices.append(
                Message("review_taken_for_copy", one=one, other=other, count=same, total=size)
            )
    return [grade for grade in grades if (grade.rater, grade.key) not in copies], notices


def _rater_pairs(
    answers: Sequence[Mapping[str, float]],
) -> Iterator[tuple[tuple[str, str], list[float], list[float]]]:
    """Yield every two raters, with their grades of the answers that both graded."""
    raters = dict.fromkeys(rater for scores in answers for rater in scores)
    for one, other in combinations(raters, 2):
        shared = [scores for scores in answers if one in scores and other in scores]
        if shared:
            yield (one, other), [s[one] for s in shared], [s[other] for s in shared]


def _observed(values: Draws) -> float | None:
    return None if np.isnan(values[0]) else float(values[0])


def _interval(values: Draws, answers: int) -> Interval | None:
    if answers < _FEWEST_FOR_INTERVALS or np.isnan(values).mean() > _MOST_UNDEFINED:
        return None
    tail = (1 - CONFIDENCE) / 2
    low, high = np.nanquantile(values, [tail, 1 - tail]).round(6).tolist()
    return low, high


def _kappa(first: Draws, second: Draws) -> Draws:
    gap = first.mean(axis=1) - second.mean(axis=1)
    by_chance = first.var(axis=1) + second.var(axis=1) + gap**2
    kappa = 1 - ((first - second) ** 2).mean(axis=1) / by_chance
    return np.where(np.ptp(first, axis=1) > 0, kappa, np.nan)


def _correlation(first: Draws, second: Draws) -> Draws:
    products = (first - first.mean(axis=1)[:, None]) * (second - second.mean(axis=1)[:, None])
    correlation = products.mean(axis=1) / (first.std(axis=1) * second.std(axis=1))
    both_vary = (np.ptp(first, axis=1) > 0) & (np.ptp(second, axis=1) > 0)
    return np.where(both_vary, correlation.clip(-1, 1), np.nan)
