"""People's grades as a run keeps them, and what a report says about them."""

from collections.abc import Mapping

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from pediabench_lm.core.formats import AnyGroup, Document, Record
from pediabench_lm.core.records import JUDGED_TYPES, Edition, QuestionType
from pediabench_lm.core.text import comparable, fingerprint
from pediabench_lm.core.xlsx_writer import cell_text
from pediabench_lm.scoring.intervals import Interval

AnswerKey = tuple[str, str]  # a question's id and its answer's fingerprint


def text_fingerprint(text: str) -> str:
    """A fingerprint that is equal for a text and for what a spreadsheet gives back of it."""
    return fingerprint(comparable(cell_text(text)))[:12]


class Drawn(Record):
    """How a row came into a review sheet."""

    sheet: str  # a fingerprint of the draw
    number: PositiveInt  # as the sheet shows it
    place: NonNegativeInt  # among the sheet's rows of its type
    count: PositiveInt  # of those rows
    population: str  # a fingerprint of all the answers that it was drawn from
    edition: Edition
    group: AnyGroup | None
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
    def key(self) -> AnswerKey:
        return self.id, self.answer

    @property
    def cell(self) -> tuple[object, ...]:
        """What two grades share if one is a correction of the other."""
        return self.rater, self.id, self.answer, self.drawn

    @model_validator(mode="after")
    def _on_its_scale(self) -> "PersonsGrade":
        if self.type not in JUDGED_TYPES or (self.score or 0) > self.type.max_points:
            raise ValueError("a grade is 0 to 5 for ES, or 0 to 10 for CA")
        return self


class ReviewedAnswer(Record):
    """One answer, with people's grades beside the judge's."""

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


class PairAgreement(Record):
    """How well two graders agree.

    A figure is None where it is undefined, as when one side gave a single grade to all.
    """

    answers: int
    kappa: float | None  # Cohen's, with quadratic weights, on grades rounded to whole points
    kappa_interval: Interval | None
    spearman: float | None
    spearman_interval: Interval | None
    pearson: float | None
    pearson_interval: Interval | None
    mean_error: float  # absolute, in points
    mean_error_interval: Interval | None
    bias: float  # in points; above 0, the second grader is the more generous
    bias_interval: Interval | None


class JudgeAgreement(PairAgreement):
    """The judge's agreement with the raters' mean grade of each answer."""

    other_models: int  # how many of the answers are not this run's


class RaterAgreement(PairAgreement):
    """Two raters' agreement with each other, on one type."""

    type: QuestionType
    raters: tuple[str, str]


class Corrected(Record):
    """What people would have given all of a type's answers, from 0 to 1."""

    score: float
    interval: Interval  # for the choice of questions and for the review's own error
    review_margin: float  # the review's own error alone, as half of a 95% interval
    answers: int  # the people's grades that it rests on


class Review(Record):
    """A scorecard's `review`."""

    raters: Mapping[str, int]  # how many answers each graded
    agreement: Mapping[QuestionType, JudgeAgreement]
    between_raters: tuple[RaterAgreement, ...]
    corrected: Mapping[QuestionType, Corrected]  # only the types that can be corrected
    corrected_total: float | None
    corrected_total_interval: Interval | None
    disagreements: tuple[ReviewedAnswer, ...]  # the largest, first
    answers: tuple[ReviewedAnswer, ...]
