"""Every figure that a report shows. A Scorecard is what report.json holds.

Scores are 0 to 1 and totals 0 to 100. A figure that cannot be given is None, never zero.
"""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, PlainSerializer, computed_field, model_validator

from pediabench_lm.core.formats import AnyGroup, Document, EnglishText, Json, Record
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import AnswerPlace, Provenance
from pediabench_lm.core.records import OBJECTIVE_TYPES, DataVersion, Edition, Group, QuestionType
from pediabench_lm.extract.reading import Rule
from pediabench_lm.scoring.confidence import Confidence
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import totals_of
from pediabench_lm.scoring.usage import RunUsage
from pediabench_lm.scoring.weights import Level

CaveatKind = Literal[
    "demo",
    "modified",
    "own",
    "partial",
    "estimated",
    "unconfirmed",
    "failed",
    "stuck",
    "blocked",
    "withheld",
    "ungraded",
    "unweighted",
    "constant_answer",
    "judge_read",
]
RankedBy = Literal["total", "objective_total", "mc"]


class Caveat(Record):
    """Why the scores are less than a full PediaBench result. It is shown wherever they are."""

    kind: CaveatKind
    english: str
    chinese: str


class Tally(Record):
    """Some questions' points. While any is ungraded, `points` covers the graded ones alone.

    For a sample, `score` estimates the full set's, and need not be `points` over `max_points`.
    """

    questions: int
    ungraded: int
    points: float
    max_points: float
    score: float | None  # None with no questions, while any is ungraded, or if too many failed
    score_range: Interval | None  # if the ungraded, failed and stuck got nothing, or full marks


class StrictFormat(Record):
    """The strict score of ToF or MC, from the replies in the format that was asked for."""

    place: AnswerPlace
    followed: int  # replies
    points: float
    score: float
    interval: Interval


class Harmful(Record):
    """The answers that, in the judge's opinion, hold an error that could harm a child."""

    flagged: int
    answers: int  # of which the judge was asked
    share: float
    interval: Interval


class TypeScore(Tally):
    """The score of one question type, and what became of its questions."""

    interval: Interval | None
    missing: int  # never asked, or the call failed: outside the score
    failed: int = 0  # of those, the ones that were to be asked: they widen the interval
    stuck: int = 0  # never left their thinking, if there are too many to count as unanswered
    unanswered: int  # replied, and committed to nothing: earns 0
    blocked: tuple[str, ...]  # ids that a provider's content filter blocked: among the unanswered
    cut_off: int
    cut_off_known: bool  # False when the source does not say how replies ended
    correct: int | None = None  # ToF and MC
    accuracy: float | None = None
    paper_bounds: Interval | None = None  # under the paper's weights, for a complete type
    rules: Mapping[Rule, int] = {}  # ToF, MC and PA: how many replies each rule read
    strict_format: StrictFormat | None = None  # ToF and MC, if the format asked for is known
    strict_points: float | None = None  # PA
    strict_score: float | None = None
    strict_interval: Interval | None = None
    sub_scores: Mapping[str, float] = {}  # ES: the judge's mean sub-scores, 0 to 5
    mean_length: float | None = None  # ES and CA: characters in an answer, without its thinking
    harmful: Harmful | None = None  # ES and CA, under a rubric that asks


class GroupScore(Tally):
    """The score of one disease group, on all types and on the objective ones."""

    interval: Interval | None
    objective_score: float | None
    objective_interval: Interval | None
    types: Mapping[QuestionType, Tally]  # only the types that the group has here

    @property
    def lacks_grades(self) -> bool:
        """Whether it has essays or cases that have no score."""
        judged = (part for kind, part in self.types.items() if kind not in OBJECTIVE_TYPES)
        return bool(self.ungraded) or any(part.score is None for part in judged)

    def on(self, types: Iterable[QuestionType]) -> tuple[float | None, Interval | None]:
        """Return the score and its interval on the objective types, or on all if any is not."""
        if set(types) <= set(OBJECTIVE_TYPES):
            return self.objective_score, self.objective_interval
        return self.score, self.interval


class Totals(Record):
    """The three totals, which rules.py defines."""

    total: float | None  # None unless all the data's types are scored
    total_raw: float | None
    objective_total: float | None  # the same for ToF, MC and PA


class Headline(Record):
    """The one figure to quote, out of 100."""

    name: str  # "total", "objective_total", or a type such as "mc"; lm-eval's metric has it too
    value: float | None
    interval: Interval | None
    possible_range: Interval | None  # only where there is no value


def headline_name(types: Mapping[QuestionType, Tally], data: DataVersion) -> str:
    """Choose the figure to quote: the total, the objective total, or the type that weighs most.

    Failed calls that leave the objective total only a range do not put one type in its place.
    """
    scored = [kind for kind, part in types.items() if part.score is not None]
    asked = [kind for kind, part in types.items() if part.questions or part.score_range]
    ranged = [kind for kind in asked if types[kind].score_range and not types[kind].ungraded]
    candidates = [*scored, *ranged] or asked
    for present in (scored, candidates):
        for name, kinds in totals_of(data).items():
            if set(kinds) <= set(present):
                return name
    return max(candidates, key=lambda kind: kind.share).value if asked else "total"


class Without(Totals):
    """The scores without some questions."""

    removed: int
    types: Mapping[QuestionType, Tally]
    intervals: Mapping[str, Interval] = {}  # by the name of the type or the total
    left_out: Mapping[QuestionType, Tally] = {}  # the scores on those questions alone

    def figure(self, name: str) -> float | None:
        """Return the total or the type's score that a headline names, out of 100."""
        if name in Totals.model_fields:
            return self.total if name == "total" else self.objective_total
        part = self.types.get(QuestionType(name))
        return None if part is None or part.score is None else 100 * part.score


class Baseline(Record):
    """A trivial strategy's score on this run's questions and weights."""

    type: QuestionType
    english: EnglishText
    chinese: str
    score: float
    strict_score: float | None = None


class Confusion(Record):
    """What was chosen for each key, in the questions that have one answer.

    counts[i][j] replies chose choices[j] where the key was keys[i].
    """

    keys: tuple[str, ...]
    choices: tuple[str, ...]  # ends with "several" and "none" where they occur
    counts: tuple[tuple[int, ...], ...]


class JuryAgreement(Record):
    """How far the jurors' grades of one type differ."""

    answers: int
    juror_scores: Mapping[str, float]  # each juror's own type score
    mean_spread: float  # between the highest and lowest grade, in points
    disputed: int  # answers whose spread is 40% of the scale or more


class GroupEstimate(Record):
    """A disease group's scores, estimated under the paper's difficulty weights."""

    score: float | None = None
    interval: Interval | None = None
    objective_score: float | None = None
    objective_interval: Interval | None = None


class PaperScale(Record):
    """Estimates under the paper's difficulty weights. Intervals include their own error."""

    tof: float | None = None
    tof_interval: Interval | None = None
    mc: float | None = None
    mc_interval: Interval | None = None
    total: float | None = None
    total_interval: Interval | None = None
    objective_total: float | None = None
    objective_total_interval: Interval | None = None
    # Its place if it joined the paper's 20 models. Only whole types and fair samples have one.
    ranked_by: RankedBy | None = None
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    near_chance: tuple[QuestionType, ...] = ()  # the types that are too near it for an estimate
    groups: Mapping[Group, GroupEstimate]


def _from_version_1(card: Json) -> Json:
    return card | {"scoring_version": 1, "scored_by": "0.1.0"}


def _times_100(ends: Interval | None) -> Interval | None:
    return None if ends is None else (round(100 * ends[0], 10), round(100 * ends[1], 10))


def _in_english(notices: tuple[Message, ...]) -> list[str]:
    return [notice.english for notice in notices]


class Scorecard(Document, Totals):
    """Every figure and warning of one run.

    A feature may add a field of its own, such as `review`. No other figure uses it.
    """

    model_config = ConfigDict(extra="allow")
    migrations = (_from_version_1, dict)  # version 3 only added fields

    scoring_version: int
    scored_by: str  # the release of pediabench-lm
    model: str | None
    edition: Edition
    complete: bool  # every official question is there
    whole_types: tuple[QuestionType, ...]  # the types of which that is true
    weighting: EnglishText  # the weights' source, or "unweighted"
    caveats: tuple[Caveat, ...]
    # The caveats, then all else.
    warnings: Annotated[tuple[Message, ...], PlainSerializer(_in_english)]
    total_interval: Interval | None
    total_raw_interval: Interval | None
    objective_total_interval: Interval | None
    total_range: Interval | None  # from the types' `score_range`, if any has one
    objective_total_range: Interval | None = None
    total_paper_bounds: Interval | None  # under the paper's weights, for a complete run
    objective_total_paper_bounds: Interval | None
    paper_scale: PaperScale | None = None  # for unweighted scores on the official data
    references: tuple[str, ...] = ()  # the runs that sharpen a sample's estimates
    types: Mapping[QuestionType, TypeScore]
    groups: Mapping[AnyGroup, GroupScore]
    levels: Mapping[QuestionType, Mapping[Level, Tally]]  # empty when unweighted
    confusion: Mapping[QuestionType, Confusion]
    without_flagged: Without | None  # the official questions that are flagged as flawed
    without_overlap: Without | None = None  # those that other public sets hold too
    without_excluded: Without | None = None  # those that the user named
    without_blocked: Without | None = None  # those that a provider's filter blocked
    baselines: tuple[Baseline, ...]
    graded_by: Mapping[str, int]  # how many grades each judge gave
    jury: Mapping[QuestionType, JuryAgreement]
    calibration: Mapping[QuestionType, Confidence] = {}  # of a likelihood run's probabilities
    usage: RunUsage = RunUsage()
    bootstrap_seed: int
    provenance: Provenance

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> Headline:
        """The one figure to quote."""
        name = headline_name(self.types, self.provenance.data)
        if name == "total":
            value, interval, ends = self.total, self.total_interval, self.total_range
        elif name == "objective_total":
            value, interval = self.objective_total, self.objective_total_interval
            ends = self.objective_total_range
        else:
            part = self.types[QuestionType(name)]
            value = None if part.score is None else round(100 * part.score, 10)
            interval, ends = _times_100(part.interval), _times_100(part.score_range)
        ends = ends if value is None else None
        return Headline(name=name, value=value, interval=interval, possible_range=ends)

    @computed_field
    def notices(self) -> tuple[Message, ...]:
        return self.warnings

    @model_validator(mode="before")
    @classmethod
    def _read_stored(cls, value: Any) -> Any:
        """Take the warnings from `notices`, and leave the headline to be worked out again.

        In report.json, `warnings` has only their sentences.
        """
        if not isinstance(value, dict):
            return value
        fields = {name: part for name, part in value.items() if name not in ("headline", "notices")}
        return fields | {"warnings": value["notices"]} if "notices" in value else fields

    def with_field(self, name: str, value: Record | None, *warnings: Message) -> "Scorecard":
        """Return a copy with a feature's figures and warnings added."""
        every = tuple(dict.fromkeys((*self.warnings, *warnings)))
        return self.model_copy(update={name: value, "warnings": every})
