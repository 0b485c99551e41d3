"""What an entry must hold, and what makes it suspect. Packing and verification share these."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean

from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    DataVersion,
    JudgeIdentity,
    Question,
    QuestionType,
    Verdict,
)
from pediabench_lm.core.text import comparable, excerpt
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.dataset.sources import official_hash
from pediabench_lm.dataset.workbooks import load_exact_workbook
from pediabench_lm.judge.rubric import built_in_rubrics
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.tallies import by_type

# A good answer may well hold a shorter reference, such as a list of three terms.
_MIN_REFERENCE_CHARACTERS = 30


def official_data(types: Sequence[QuestionType]) -> DataVersion:
    """The version of the official workbooks of these types."""
    return DataVersion("official", {kind: official_hash(kind) for kind in types})


def official_questions(types: Sequence[QuestionType]) -> dict[str, Question]:
    """Load the official questions by id, whichever data PEDIABENCH_DATA chooses."""
    workbooks = (load_exact_workbook(kind, official_hash(kind)) for kind in types)
    return {question.id: question for workbook in workbooks for question in workbook.questions}


def missing_faults(
    grades: Sequence[Grade], types: Sequence[QuestionType], *, graded: bool = False
) -> Iterator[Message]:
    """Yield faults for the questions of these types that lack a reply or, if `graded`, a grade."""
    parts = by_type(grades)
    for kind in types:
        part = parts.get(kind, [])
        present = {grade.question.id for grade in part}
        missing = [key for key in official_questions([kind]) if key not in present]
        ungraded = [grade.question.id for grade in part if graded and grade.credit is None]
        for code, ids in (("fault_missing_replies", missing), ("fault_ungraded_replies", ungraded)):
            if ids:
                total = kind.official_count
                yield Message(code, type=kind.value, ids=some(ids), count=len(ids), total=total)


def stuck_faults(card: Scorecard) -> list[Message]:
    """A fault if so many replies never left their thinking that there is no score to rank."""
    return [warning for warning in card.warnings if warning.code == "stuck"]


def grade_faults(grades: Sequence[Grade], judge: JudgeIdentity | None) -> Iterator[Message]:
    """Yield a fault for each grade that this judge cannot have given."""
    for grade in grades:
        if grade.question.type in JUDGED_TYPES and isinstance(grade.verdict, Verdict):
            for problem in _verdict_problems(grade, grade.verdict, judge):
                yield Message("fault_in", where=grade.question.id, problem=problem)


def copied_references(grades: Sequence[Grade]) -> tuple[str, ...]:
    """The ids of replies that hold the whole reference, spaces and punctuation aside."""
    return tuple(
        grade.question.id
        for grade in grades
        if grade.question.type in JUDGED_TYPES and _is_copy(grade.question, grade.reply.text)
    )


def _verdict_problems(
    grade: Grade, verdict: Verdict, judge: JudgeIdentity | None
) -> Iterator[Message]:
    top = grade.question.type.max_points
    for name, score in [
        (None, verdict.score),
        *verdict.sub_scores.items(),
        *verdict.jury_scores.items(),
    ]:
        if not 0 <= score <= top:
            what = excerpt(name) if name else Message("fault_grade")
            yield Message("fault_grade_range", name=what, score=score, top=top)
    if verdict.score and not grade.answered:
        yield Message("fault_graded_empty", score=verdict.score)
    jurors = verdict.jury_scores.values()
    if jurors and not math.isclose(fmean(jurors), verdict.score, abs_tol=1e-9):
        yield Message("fault_jury_mean", score=verdict.score, mean=fmean(jurors))
    zero_by_rule = verdict.judge == "rule" and not verdict.score
    if grade.answered and not zero_by_rule:
        if verdict.judge not in _graders(judge):
            yield Message("fault_other_grader", grader=excerpt(verdict.judge))
        yield from _mark_problems(grade.question, verdict, judge)


def _mark_problems(
    question: Question, verdict: Verdict, judge: JudgeIdentity | None
) -> Iterator[Message]:
    """Check a verdict's marks of key points against its rubric and its score."""
    rubric = built_in_rubrics().get(judge.rubric) if judge else None  # a custom one is unknown
    has_points = bool(rubric.points if rubric else verdict.marks)
    points = len(key_points(question.answer)) if has_points else 0
    if len(verdict.marks) != points:
        yield Message("fault_mark_count", marked=len(verdict.marks), points=points)
    elif has_points == (verdict.harmful is None):
        yield Message("fault_marks_without_harm")
    elif rubric and rubric.points and not verdict.jury_scores:
        earned = rubric.points.score(question.type, verdict.marks, bool(verdict.harmful))
        if verdict.score != earned:
            yield Message("fault_marks_sum", score=verdict.score, earned=earned)


def _graders(judge: JudgeIdentity | None) -> tuple[str | None, ...]:
    """The names that this judge's verdicts may carry."""
    if judge is None:
        return ()
    if judge.backend == "people":
        return ("people",)
    return ("jury",) if len(judge.models) > 1 else (*judge.models, judge.fallback)


def _is_copy(question: Question, reply: str) -> bool:
    reference = _reference_letters(question.answer)
    if len(reference) < _MIN_REFERENCE_CHARACTERS:
        return False
    # A quick test first. Normalising changes few Chinese characters.
    probes = [letter for letter in reference[:_MIN_REFERENCE_CHARACTERS] if letter >= "一"]
    has_most = 2 * sum(map(reply.__contains__, probes)) >= len(probes)
    return has_most and reference in _letters(reply)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", comparable(text))


@lru_cache(maxsize=2048)  # every entry has the same references
def _reference_letters(reference: str) -> str:
    return _letters(reference)
