"""People's grades as a run keeps them, and what a report says about them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from pediabench_lm.core.formats import Document, Record
from pediabench_lm.core.records import JUDGED_TYPES, Edition, Group, QuestionType
from pediabench_lm.core.text import comparable, fingerprint
from pediabench_lm.core.xlsx_writer import cell_text
from pediabench_lm.review.statistics import PairAgreement
from pediabench_lm.scoring.intervals import Interval


def text_fingerprint(text: str) -> str:
    """Equal for a text and for what a spreadsheet gives back of it."""
    return fingerprint(comparable(cell_text(text)))[:12]


class Drawn(Record):
    """How a row came into a review sheet."""

    sheet: str  # a fingerprint of the draw
    number: PositiveInt  # as the sheet shows it
    place: NonNegativeInt  # among the sheet's rows of its type
    count: PositiveInt  # of those rows
    population: str  # a fingerprint of all the answers that it was drawn from
    edition: Edition
    group: Group | None
    judge: str  # a fingerprint of the run's judge and data
    judge_score: NonNegativeFloat | None


class PersonsGrade(Document):
    """One rater's cell. It is a line of reviews.jsonl."""

    id: str
    type: QuestionType
    answer: str  # its fingerprint
    characters: NonNegativeInt
    rater: str = ""
    score: NonNegativeFloat | None = None  # None for a drawn row that was left blank
    comment: str = ""
    drawn: Drawn | None = None  # None for a row that the user picked

    @property
    def cell(self) -> tuple[object, ...]:
        return self.rater, self.id, self.answer, self.drawn

    @model_validator(mode="after")
    def _on_its_scale(self) -> "PersonsGrade":
        if self.type not in JUDGED_TYPES or (self.score or 0) > self.type.max_points:
            raise ValueError("a grade is 0 to 5 for ES, or 0 to 10 for CA")
        return self


def new_grades(kept: Sequence[PersonsGrade], given: Iterable[PersonsGrade]) -> list[PersonsGrade]:
    """Those that add to what is kept. A blank cell never takes a grade away."""
    last = {grade.cell: grade for grade in kept}
    return [
        grade
        for grade in given
        if grade.cell not in last or (grade.score is not None and grade != last[grade.cell])
    ]


def joined(*histories: Sequence[PersonsGrade]) -> tuple[PersonsGrade, ...]:
    """The first, and then what each of the others adds to it."""
    grades: list[PersonsGrade] = []
    for history in histories:
        # Comments play no part, since a copy that is made for sharing has none.
        known = Counter((grade.cell, grade.score) for grade in grades)
        for grade in history:
            known[grade.cell, grade.score] -= 1
            if known[grade.cell, grade.score] < 0:
                grades.append(grade)
    return tuple(grades)


class ReviewedAnswer(Record):
    id: str
    type: QuestionType
    number: int | None  # in the review sheet
    own: bool  # False for another model's answer
    judge: float | None
    people: float  # the raters' mean
    gap: float | None  # the judge's grade less people's
    grades: Mapping[str, float]  # by rater
    # They may quote the references, and report.json holds no such text.
    comments: Mapping[str, str] = Field(default={}, exclude=True)


class JudgeAgreement(PairAgreement):
    """With the raters' mean grade of each answer."""

    other_models: int  # how many of the answers are not this run's


class RaterAgreement(PairAgreement):
    type: QuestionType
    raters: tuple[str, str]


class Corrected(Record):
    """What people would have given all of a type's answers, from 0 to 1."""

    score: float
    interval: Interval  # for the choice of questions and for the review's own error
    review_margin: float  # the review's own error alone, as half of a 95% interval
    answers: int  # the people's grades that it rests on


class Review(Record):
    raters: Mapping[str, int]  # how many answers each graded
    agreement: Mapping[QuestionType, JudgeAgreement]
    between_raters: tuple[RaterAgreement, ...]
    corrected: Mapping[QuestionType, Corrected]  # only the types that can be corrected
    corrected_total: float | None
    corrected_total_interval: Interval | None
    disagreements: tuple[ReviewedAnswer, ...]  # the largest, first
    answers: tuple[ReviewedAnswer, ...]
