"""What people's grades say about a run: the judge's agreement with them, and corrected scores."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import JUDGED_TYPES, OBJECTIVE_TYPES, QuestionType
from pediabench_lm.review import sample
from pediabench_lm.review.agreement import (
    agreement_of,
    between_raters,
    grades_by_answer,
    scores_by_rater,
    without_copies,
)
from pediabench_lm.review.correction import estimate_peoples_mean, margin_of_mean
from pediabench_lm.review.evidence import reviews_of
from pediabench_lm.review.records import (
    AnswerKey,
    Corrected,
    JudgeAgreement,
    PersonsGrade,
    Review,
    ReviewedAnswer,
    text_fingerprint,
)
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import total_of
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.tallies import scores_of

_MOST_DISAGREEMENTS = 10


def add_figures(card: Scorecard, run: Run) -> Scorecard:
    """The card with `review`, which is None unless people graded something."""
    if all(grade.score is None for grade in reviews_of(run)):
        return card.with_field("review", None)
    reviewer = _Reviewer(run, card)
    review = reviewer.review()
    return card.with_field("review", review, *reviewer.notices)


def check_review(run: Run, given: Sequence[PersonsGrade], source: str) -> None:
    """Refuse grades that say nothing about this run, before they are kept in it."""
    own = _own_answers(run)
    if not any(grade.key in own for grade in given) and not _judge_scores_in_sheets(run, given):
        raise InputError(
            f"No answer in {source} is one of {run.source}, or had a grade from its judge when "
            "the sheet was drawn. Give the run that the answers came from."
        )


class _Reviewer:
    """Works out a run's Review, and collects the warnings about it in `notices`."""

    def __init__(self, run: Run, card: Scorecard) -> None:
        self._run, self._card = run, card
        self._grades, self.notices = without_copies(reviews_of(run))
        self._own = _own_answers(run)
        # The judge's grades: of other models' answers from the sheet, and of its own from the run.
        self._judge = _judge_scores_in_sheets(run, reviews_of(run))
        given = run.grades_given
        for key, answer in self._own:
            if key in given:
                self._judge[key, answer] = given[key].score
        # How far each corrected score's interval reaches, before it is cut to the scale.
        self._below: dict[QuestionType, float] = {}
        self._above: dict[QuestionType, float] = {}

    def review(self) -> Review:
        answers = self._answers()
        random, notices = sample.random_grades(self._grades)
        self.notices += notices
        estimates = {kind: self._corrected(kind, random) for kind in JUDGED_TYPES}
        corrected = {kind: estimate for kind, estimate in estimates.items() if estimate}
        value, interval = self._total(corrected)
        apart = [answer for answer in answers if answer.gap]
        apart.sort(key=lambda answer: -abs(answer.gap or 0) / answer.type.max_points)
        return Review(
            raters=Counter(rater for answer in answers for rater in answer.grades),
            agreement=dict(self._agreement(answers)),
            between_raters=between_raters(
                [(answer.type, answer.grades) for answer in answers], self._card.bootstrap_seed
            ),
            corrected=corrected,
            corrected_total=value,
            corrected_total_interval=interval,
            disagreements=tuple(apart[:_MOST_DISAGREEMENTS]),
            answers=tuple(answers),
        )

    def _answers(self) -> list[ReviewedAnswer]:
        """Set people's grades beside the judge's, in the order of the sheet."""
        answers, unmatched = [], []
        for key, by_rater in grades_by_answer(self._grades).items():
            drawn = next((grade.drawn for grade in by_rater.values() if grade.drawn), None)
            if not drawn and key not in self._own:
                unmatched.append(key[0])
                continue
            judge, people = self._judge.get(key), _mean(by_rater)
            answers.append(
                ReviewedAnswer(
                    id=key[0],
                    type=next(iter(by_rater.values())).type,
                    number=drawn.number if drawn else None,
                    own=key in self._own,
                    judge=judge,
                    people=people,
                    gap=None if judge is None else round(judge - people, 9),
                    grades=scores_by_rater(by_rater),
                    comments={rater: g.comment for rater, g in by_rater.items() if g.comment},
                )
            )
        if unmatched:
            ids = some(sorted(set(unmatched)))
            self.notices.append(Message("review_unmatched", count=len(unmatched), ids=ids))
        return sorted(answers, key=lambda answer: (answer.number or math.inf, answer.id))

    def _agreement(
        self, answers: Sequence[ReviewedAnswer]
    ) -> Iterator[tuple[QuestionType, JudgeAgreement]]:
        for kind in JUDGED_TYPES:
            both = [a for a in answers if a.type is kind and a.judge is not None]
            if both:
                people, judge = [a.people for a in both], [a.judge or 0 for a in both]
                found = agreement_of(people, judge, self._card.bootstrap_seed)
                yield kind, JudgeAgreement(**dict(found), other_models=sum(not a.own for a in both))

    def _corrected(self, kind: QuestionType, random: Sequence[PersonsGrade]) -> Corrected | None:
        """Estimate people's score of one type, if they graded enough of a random sample."""
        part, written = self._card.types[kind], sample.written_answers(self._run, kind)
        if not written or not random:
            return None
        if part.score is None or part.interval is None:
            if part.ungraded:  # or else a caveat says why the type has no score
                self.notices.append(Message("review_needs_judge", type=kind.value))
            return None
        population = sample.population_of(written)
        grades = [g for g in random if g.type is kind and g.key in self._judge]
        # Only this run's answers: a judge may be generous to one model and strict with another.
        used = grades_by_answer(g for g in grades if g.drawn and g.drawn.population == population)
        fewest = min(sample.FEWEST_GRADES, len(written))
        if len(used) < fewest:
            self.notices.append(
                Message("review_too_few", type=kind.value, count=len(used), fewest=fewest)
            )
            return None

        top, given = kind.max_points, self._run.grades_given
        every = np.array([given[key].score for key in written]) / top
        judge = np.array([self._judge[key] for key in used]) / top
        people = np.array([_mean(by_rater) for by_rater in used.values()]) / top
        mean, margin = estimate_peoples_mean(every, judge, people, 1)
        # An empty answer earns 0 from anyone, so only the written ones' share moves.
        share = len(written) / part.questions
        score = min(max(part.score + share * (mean - float(every.mean())), 0), 1)
        # Other questions would move people's score too, even where the judge's hardly varies.
        least = share * margin_of_mean(people, len(every), 1)
        below = math.hypot(max(part.score - part.interval[0], least), share * margin)
        above = math.hypot(max(part.interval[1] - part.score, least), share * margin)
        self._below[kind], self._above[kind] = below, above
        return Corrected(
            score=score,
            interval=(max(score - below, 0), min(score + above, 1)),
            review_margin=share * margin,
            answers=len(used),
        )

    def _total(
        self, corrected: Mapping[QuestionType, Corrected]
    ) -> tuple[float | None, Interval | None]:
        """The corrected total and its interval, if every judged type has a corrected score."""
        card = self._card
        needed = {kind for kind in JUDGED_TYPES if sample.written_answers(self._run, kind)}
        objective, ends = card.objective_total, card.objective_total_interval
        if card.total is None or needed != corrected.keys():
            return None, None
        types = card.provenance.data.types
        scores = scores_of(card.types) | {kind: part.score for kind, part in corrected.items()}
        value, whole = total_of(scores, types), sum(kind.share for kind in types)
        share = sum(kind.share for kind in types if kind in OBJECTIVE_TYPES) / whole
        # A user's own questions may have no objective ones.
        low, high = (end - objective for end in ends) if ends and objective is not None else (0, 0)
        below = math.hypot(share * low, *_in_total(self._below, whole))
        above = math.hypot(share * high, *_in_total(self._above, whole))
        return value, (max(value - below, 0), min(value + above, 100))


def _in_total(margins: Mapping[QuestionType, float], whole: int) -> list[float]:
    """Turn each type's margin into points of a total whose types' shares add up to `whole`."""
    return [kind.share * (100 / whole) * margin for kind, margin in margins.items()]


def _own_answers(run: Run) -> set[AnswerKey]:
    return {
        (key, text_fingerprint(answer))
        for kind in JUDGED_TYPES
        for key, answer in sample.written_answers(run, kind).items()
    }


def _judge_scores_in_sheets(run: Run, grades: Iterable[PersonsGrade]) -> dict[AnswerKey, float]:
    """The scores by this run's judge that the rows have carried since they were drawn."""
    judges = {sample.judge_fingerprint(run, kind) for kind in JUDGED_TYPES}
    return {
        grade.key: grade.drawn.judge_score
        for grade in grades
        if grade.drawn and grade.drawn.judge in judges and grade.drawn.judge_score is not None
    }


def _mean(by_rater: Mapping[str, PersonsGrade]) -> float:
    return fmean(scores_by_rater(by_rater).values())
