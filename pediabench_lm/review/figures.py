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
from pediabench_lm.review.evidence import reviews_of
from pediabench_lm.review.records import (
    Corrected,
    JudgeAgreement,
    PersonsGrade,
    RaterAgreement,
    Review,
    ReviewedAnswer,
    new_grades,
    text_fingerprint,
)
from pediabench_lm.review.statistics import (
    agreement_of,
    from_own_answers,
    margin_of_mean,
    rater_pairs,
)
from pediabench_lm.scoring.intervals import SEED, Interval
from pediabench_lm.scoring.rules import total
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.tallies import scores_of

_LARGEST = 10  # disagreements
_ENOUGH_TO_TELL_A_COPY = 20  # answers that two raters share
_NEARLY_ALL = 0.9

Key = tuple[str, str]  # a question's id and its answer's fingerprint


def add_figures(card: Scorecard, run: Run) -> Scorecard:
    """The card with `review`, which is None unless people graded something."""
    if all(grade.score is None for grade in reviews_of(run)):
        return card.with_field("review", None)
    reviewer = _Reviewer(run, card)
    review = reviewer.review()
    return card.with_field("review", review, *reviewer.notices)


def check_review(run: Run, given: Sequence[PersonsGrade], source: str) -> None:
    """Refuse grades that say nothing about this run, before they are kept in it."""
    own, judges = _own_answers(run), {sample.judge_fingerprint(run, k) for k in JUDGED_TYPES}
    if not any(
        (grade.id, grade.answer) in own
        or (grade.drawn and grade.drawn.judge in judges and grade.drawn.judge_score is not None)
        for grade in given
    ):
        raise InputError(
            f"No answer in {source} is one of {run.source}, or had a grade from its judge when "
            "the sheet was drawn. Give the run that the answers came from."
        )


def changed_grades(kept: Sequence[PersonsGrade], given: Sequence[PersonsGrade]) -> list[Message]:
    earlier = {grade.cell: grade.score for grade in kept if grade.score is not None}
    new = new_grades(kept, given)
    counts = Counter(g.rater for g in new if earlier.get(g.cell, g.score) != g.score)
    return [Message("review_changed", rater=rater, count=n) for rater, n in counts.items()]


def without_copies(grades: Sequence[PersonsGrade]) -> tuple[list[PersonsGrade], list[Message]]:
    """A file that was renamed and given again would pass for a second rater who always agrees."""
    by_answer = grades_by_answer(grades)
    scores = [{rater: g.score or 0 for rater, g in by.items()} for by in by_answer.values()]
    copies, notices = set(), []
    for (one, other), first, second in rater_pairs(scores):
        same = sum(a == b for a, b in zip(first, second, strict=True))
        if len(first) < _ENOUGH_TO_TELL_A_COPY or len(set(first)) == 1:
            continue
        if same == len(first):
            copies |= {(one, key) for key, by in by_answer.items() if other in by}
            notices.append(Message("review_copy", one=one, other=other, count=same))
        elif same >= _NEARLY_ALL * len(first):
            notices.append(
                Message("review_near_copy", one=one, other=other, count=same, total=len(first))
            )
    return [g for g in grades if (g.rater, (g.id, g.answer)) not in copies], notices


def between_raters(
    answers: Sequence[tuple[QuestionType, Mapping[str, float]]], seed: int = SEED
) -> tuple[RaterAgreement, ...]:
    return tuple(
        RaterAgreement(type=kind, raters=names, **dict(agreement_of(first, second, seed)))
        for kind in JUDGED_TYPES
        for names, first, second in rater_pairs([by for of, by in answers if of is kind])
    )


def grades_by_answer(grades: Iterable[PersonsGrade]) -> dict[Key, dict[str, PersonsGrade]]:
    """Each rater's last grade of each answer."""
    found: dict[Key, dict[str, PersonsGrade]] = {}
    for grade in grades:
        if grade.score is not None:
            found.setdefault((grade.id, grade.answer), {})[grade.rater] = grade
    return found


def _own_answers(run: Run) -> set[Key]:
    answers = (item for k in JUDGED_TYPES for item in sample.written_answers(run, k).items())
    return {(key, text_fingerprint(answer)) for key, answer in answers}


def _mean(by_rater: Mapping[str, PersonsGrade]) -> float:
    return fmean(grade.score or 0 for grade in by_rater.values())


class _Reviewer:
    def __init__(self, run: Run, card: Scorecard) -> None:
        self._run, self._card = run, card
        self._grades, self.notices = without_copies(reviews_of(run))
        self._own = _own_answers(run)
        judges = {sample.judge_fingerprint(run, kind) for kind in JUDGED_TYPES}
        # The judge's grades: of other models' answers from the sheet, and of its own from the run.
        self._judge = {
            (g.id, g.answer): g.drawn.judge_score
            for g in reviews_of(run)
            if g.drawn and g.drawn.judge in judges and g.drawn.judge_score is not None
        }
        given = run.grades_given
        self._judge |= {key: given[key[0]].score for key in self._own if key[0] in given}
        self._reach: dict[QuestionType, Interval] = {}  # below and above each corrected score

    def review(self) -> Review:
        answers = self._answers()
        random = self._random_grades()
        corrected = {k: found for k in JUDGED_TYPES if (found := self._corrected(k, random))}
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
            disagreements=tuple(apart[:_LARGEST]),
            answers=tuple(answers),
        )

    def _answers(self) -> list[ReviewedAnswer]:
        answers, unmatched, unjudged = [], [], 0
        for key, by_rater in grades_by_answer(self._grades).items():
            drawn = next((grade.drawn for grade in by_rater.values() if grade.drawn), None)
            if not drawn and key not in self._own:
                unmatched.append(key[0])
                continue
            judge, people = self._judge.get(key), _mean(by_rater)
            unjudged += judge is None and key not in self._own
            answers.append(
                ReviewedAnswer(
                    id=key[0],
                    type=next(iter(by_rater.values())).type,
                    number=drawn.number if drawn else None,
                    own=key in self._own,
                    judge=judge,
                    people=people,
                    gap=None if judge is None else round(judge - people, 9),
                    grades={rater: grade.score or 0 for rater, grade in by_rater.items()},
                    comments={rater: g.comment for rater, g in by_rater.items() if g.comment},
                )
            )
        if unmatched:
            ids = some(sorted(set(unmatched)))
            self.notices.append(Message("review_unmatched", count=len(unmatched), ids=ids))
        if unjudged and self._run.grades_given:
            self.notices.append(Message("review_other_judge", count=unjudged))
        return sorted(answers, key=lambda answer: (answer.number or math.inf, answer.id))

    def _agreement(
        self, answers: Sequence[ReviewedAnswer]
    ) -> Iterator[tuple[QuestionType, JudgeAgreement]]:
        for kind in JUDGED_TYPES:
            if both := [a for a in answers if a.type is kind and a.judge is not None]:
                people, judge = [a.people for a in both], [a.judge or 0 for a in both]
                found = agreement_of(people, judge, self._card.bootstrap_seed)
                yield kind, JudgeAgreement(**dict(found), other_models=sum(not a.own for a in both))

    def _random_grades(self) -> list[PersonsGrade]:
        """Those of the sheets that are still random samples."""
        if picked := grades_by_answer(grade for grade in self._grades if not grade.drawn):
            self.notices.append(Message("review_picked", count=len(picked)))
        sheets: dict[str, list[PersonsGrade]] = {}
        for grade in self._grades:
            if grade.drawn:
                sheets.setdefault(grade.drawn.sheet, []).append(grade)
        return [grade for sheet in sheets.values() if self._is_random(sheet) for grade in sheet]

    def _is_random(self, sheet: Sequence[PersonsGrade]) -> bool:
        graded = {g.drawn.number for g in sheet if g.drawn and g.score is not None}
        by_type: dict[QuestionType, dict[int, sample.Returned]] = {}
        for grade in sheet:
            if drawn := grade.drawn:
                judge = self._judge.get((grade.id, grade.answer))
                row = sample.Returned(drawn, grade.characters, judge, drawn.number in graded)
                by_type.setdefault(grade.type, {})[drawn.number] = row
        types = [list(rows.values()) for rows in by_type.values()]
        raters = some(list(dict.fromkeys(grade.rater for grade in sheet)))
        if any(map(sample.rows_were_removed, types)):
            self.notices.append(Message("review_rows_removed", raters=raters))
            return False
        if not (scattered := list(filter(sample.has_scattered_blanks, types))):
            return True
        ways = [Message(f"review_by_{name}") for name in sample.blanks_differ_in(scattered)]
        blanks = sum(not row.is_graded for rows in scattered for row in rows)
        self.notices.append(
            Message("review_uneven_blanks", raters=raters, count=blanks, ways=ways)
            if ways
            else Message("review_blanks", raters=raters, count=blanks)
        )
        return not ways

    def _corrected(self, kind: QuestionType, random: Sequence[PersonsGrade]) -> Corrected | None:
        part, written = self._card.types[kind], sample.written_answers(self._run, kind)
        if not written or not random:
            return None
        if part.score is None or part.interval is None:
            self.notices.append(Message("review_needs_judge", type=kind.value))
            return None
        population = sample.population_of(written)
        grades = [g for g in random if g.type is kind and (g.id, g.answer) in self._judge]
        used = grades_by_answer(g for g in grades if g.drawn and g.drawn.population == population)
        # Only this run's answers: a judge may be generous to one model and strict with another.
        if len(used) < (fewest := min(sample.FEWEST_GRADES, len(written))):
            self.notices.append(
                Message("review_too_few", type=kind.value, count=len(used), fewest=fewest)
            )
            return None

        top, given = kind.max_points, self._run.grades_given
        every = np.array([given[key].score for key in written]) / top
        judge = np.array([self._judge[key] for key in used]) / top
        people = np.array([_mean(by_rater) for by_rater in used.values()]) / top
        mean, margin = from_own_answers(every, judge, people, 1)
        # An empty answer earns 0 from anyone, so only the written ones' share moves.
        share = len(written) / part.questions
        score = min(max(part.score + share * (mean - float(every.mean())), 0), 1)
        # Other questions would move people's score too, even where the judge's hardly varies.
        least = share * margin_of_mean(people, len(every), 1)
        below, above = self._reach[kind] = (
            math.hypot(max(part.score - part.interval[0], least), share * margin),
            math.hypot(max(part.interval[1] - part.score, least), share * margin),
        )
        return Corrected(
            score=score,
            interval=(max(score - below, 0), min(score + above, 1)),
            review_margin=share * margin,
            answers=len(used),
        )

    def _total(
        self, corrected: Mapping[QuestionType, Corrected]
    ) -> tuple[float | None, Interval | None]:
        card = self._card
        needed = {kind for kind in JUDGED_TYPES if sample.written_answers(self._run, kind)}
        objective, ends = card.objective_total, card.objective_total_interval
        if card.total is None or objective is None or not ends or needed != corrected.keys():
            return None, None
        value = total(scores_of(card.types) | {k: part.score for k, part in corrected.items()})
        share = sum(kind.share for kind in OBJECTIVE_TYPES) / 100
        below, above = (
            math.hypot(
                share * (ends[side] - objective),
                *(kind.share * reach[side] for kind, reach in self._reach.items()),
            )
            for side in (0, 1)
        )
        return value, (max(value - below, 0), min(value + above, 100))
