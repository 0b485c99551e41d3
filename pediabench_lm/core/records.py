"""PediaBench's vocabulary: question types, disease groups and the records that flow through."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, cached_property
from typing import Any, Literal

from pediabench_lm.core.messages import Message
from pediabench_lm.core.text import fingerprint

TRUE, FALSE = "对", "错"

MOST_TOKENS = 10**9  # of one call. A larger count is a server's fault
# Finish reasons that mean a failed call. What arrived before the failure is not the model's answer.
FAILED_FINISHES = ("abort", "error", "network_error", "insufficient_system_resource")
_CASE_OPENING = 25  # characters that two questions share if they tell the same case

Edition = Literal["official", "modified", "demo", "own"]
Finish = Literal[
    "stop",  # the model ended its turn
    "cut_off",  # at the user's token limit, or at the fixed one of a base model
    "looped",  # it was stopped while it repeated itself
    "out_of_room",  # it filled all the room that there was
    "blocked",  # by the provider's content filter
    "unknown",  # the source does not say, as with a sheet
]
Mark = Literal["covered", "missed", "contradicted"]  # what an answer does with one key point
Progress = Callable[[int, int, str], None]  # a callback for long tasks: done, total and a note


class QuestionType(str, Enum):
    """A question type. Its value is the name used in ids, task names and files."""

    label: str
    english: str
    chinese: str
    share: int  # of the 100-point total
    official_count: int
    max_points: int  # of one unweighted question

    TOF = "tof", "ToF", "True or false", "判断题", 10, 258, 1
    MC = "mc", "MC", "Multiple choice", "选择题", 40, 3576, 1
    PA = "pa", "PA", "Pairing", "配对题", 10, 283, 3
    ES = "es", "ES", "Essay", "简答题", 30, 1565, 5
    CA = "ca", "CA", "Case analysis", "案例题", 10, 67, 10

    def __new__(cls, value: str, *facts: Any) -> "QuestionType":
        member = str.__new__(cls, value)
        member._value_ = value
        member.label, member.english, member.chinese = facts[:3]
        member.share, member.official_count, member.max_points = facts[3:]
        return member

    def __str__(self) -> str:
        return str(self.value)


WEIGHTED_TYPES = (QuestionType.TOF, QuestionType.MC)
OBJECTIVE_TYPES = (*WEIGHTED_TYPES, QuestionType.PA)
JUDGED_TYPES = (QuestionType.ES, QuestionType.CA)
# The types in each of these are asked together, since their replies take about as long.
STAGES = (WEIGHTED_TYPES, (QuestionType.PA,), JUDGED_TYPES)


class Group(str, Enum):
    """An ICD-11 disease group, whose value is the paper's code, or one from `group_called`."""

    english: str
    chinese: str  # as the workbooks spell it

    DInS = "DInS", "Infectious diseases", "儿科感染性疾病"
    DRpS = "DRpS", "Respiratory system", "儿科呼吸系统疾病"
    HCDA = "HCDA", "Health care and development", "儿科基础保健与发育行为疾病"
    ECC = "ECC", "Emergency and critical care", "儿科急诊与危重症"
    DImS = "DImS", "Immune system", "儿科免疫缺陷性疾病"
    EMD = "EMD", "Endocrine and metabolic", "儿科内分泌与遗传代谢性系统疾病"
    DNS = "DNS", "Nervous system", "儿科神经系统疾病"
    DRnS = "DRnS", "Renal system", "儿科肾脏系统疾病"
    DAS = "DAS", "Alimentary system", "儿科消化系统疾病"
    DCS = "DCS", "Cardiovascular system", "儿科心血管系统疾病"
    DBS = "DBS", "Blood system", "儿科血液系统疾病"
    ND = "ND", "Neonatal diseases", "新生儿疾病"

    def __new__(cls, value: str, *names: str) -> "Group":
        member = str.__new__(cls, value)
        member._value_ = value
        member.english, member.chinese = names
        return member

    @property
    def is_own(self) -> bool:
        """Whether a user named it. It then has no code, and one name in both languages."""
        return self.english == str(self)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return group_called, (self.value,)

    def __str__(self) -> str:
        return str(self.value)


@cache
def group_called(name: str) -> Group:
    """The group with this code, or else a user's own group of this name."""
    if name in Group.__members__:
        return Group(name)
    group = str.__new__(Group, name)
    group._name_ = group._value_ = group.english = group.chinese = name
    return group


def in_group_order(groups: Iterable[Group | None]) -> list[Group]:
    """Each of these groups once: the paper's in its order, then the user's own by name."""
    present = set(filter(None, groups))
    return [*(group for group in Group if group in present), *sorted(present - set(Group))]


def edition_notices(edition: Edition) -> tuple[Message, ...]:
    """The warning that any data but the official must carry."""
    return () if edition == "official" else (Message(edition),)


@dataclass(frozen=True)
class DataVersion:
    """Which workbooks a set of questions came from, or which questions of a user's own."""

    edition: Edition
    hashes: Mapping[QuestionType, str]  # SHA-256 of each workbook, or of a type's own questions
    sizes: Mapping[QuestionType, int] = field(default_factory=dict)  # where not the official count
    name: str = field(default="", compare=False)  # of a user's own questions

    def size(self, question_type: QuestionType) -> int:
        """How many questions of a type a full run has."""
        return self.sizes.get(question_type, question_type.official_count)

    @property
    def is_own(self) -> bool:
        return self.edition == "own"

    @property
    def types(self) -> tuple[QuestionType, ...]:
        """The types that a full run has. A user's own questions may lack some."""
        return tuple(kind for kind in QuestionType if self.size(kind))

    @property
    def fingerprint(self) -> str:
        """A short hash of all the types' questions."""
        return fingerprint(dict(self.hashes))[:12]

    @property
    def notices(self) -> tuple[Message, ...]:
        """The warning that any data but the official must carry, with the name of a user's own."""
        if self.is_own:
            return (Message("own_named", name=self.name, fingerprint=self.fingerprint),)
        return edition_notices(self.edition)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """Store `name` only where there is one."""
        from pydantic_core import core_schema

        def stored(data: "DataVersion", as_usual: Any) -> Any:
            return {key: value for key, value in as_usual(data).items() if value != ""}

        serializer = core_schema.wrap_serializer_function_ser_schema(stored)
        return core_schema.no_info_after_validator_function(
            lambda data: data, handler(source), serialization=serializer
        )


def combine_versions(versions: Sequence[DataVersion]) -> DataVersion:
    """One version for several workbooks, labelled by the least official of them."""
    editions = {version.edition for version in versions}
    edition: Edition = "official"
    if "own" in editions:
        edition = "own"
    elif "demo" in editions:
        edition = "demo"
    elif "modified" in editions:
        edition = "modified"
    return DataVersion(
        edition,
        {kind: sha for version in versions for kind, sha in version.hashes.items()},
        {kind: size for version in versions for kind, size in version.sizes.items()},
        next((version.name for version in versions if version.name), ""),
    )


@dataclass(frozen=True)
class Question:
    """One question, or one PA set."""

    id: str  # names the Excel row, as in mc-0431
    type: QuestionType
    group: Group | None  # PediaBench's CA has none
    text: str  # for PA, the blanks, a line each
    answer: str  # 对 or 错; sorted letters; PA's answers, a line each; the ES or CA reference
    options: Mapping[str, str] = field(default_factory=dict)  # MC: label to text
    blanks: tuple[str, ...] = ()  # PA: the questions to pair
    candidates: tuple[str, ...] = ()  # PA: the answers, in the order shown
    pair_answers: tuple[str, ...] = ()  # PA: the right candidate for each blank
    explanation: str = ""

    @property
    def multi(self) -> bool:
        """Whether this is a multi-select MC question."""
        return self.type is QuestionType.MC and len(self.answer) > 1

    @cached_property
    def case(self) -> str:
        """A key shared by questions that open with the same case, after any remark in brackets."""
        text = self.text.partition("）")[2] if self.text.startswith("（") else self.text
        return text[:_CASE_OPENING] if len(text) > _CASE_OPENING else self.id

    @property
    def has_own_key(self) -> bool:
        """Whether it is a sheet's row that matches no workbook question, and so has no text."""
        return not self.text


def question_id(question_type: QuestionType, row: int) -> str:
    """The id of the question in an Excel row, such as mc-0431."""
    return f"{question_type.value}-{row:04d}"


def type_of_id(key: str) -> QuestionType:
    """The question type that an id starts with."""
    return QuestionType(key.partition("-")[0])


def row_of(question: Question) -> int:
    """The Excel row that a workbook question's id names."""
    return int(question.id.rpartition("-")[2])


def finish_of(finish_reason: object) -> Finish:
    """A provider's finish reason in our terms."""
    if finish_reason in ("stop", "eos", "eos_token", "end_turn", "stop_sequence"):
        return "stop"
    if finish_reason in ("content_filter", "sensitive"):
        return "blocked"
    if finish_reason in ("length", "max_tokens", "model_length", "model_context_window_exceeded"):
        return "cut_off"
    return "unknown"


@dataclass(frozen=True)
class Thinking:
    """A reply's thinking. It can be very long, so it is read from its file only when needed."""

    characters: int
    finished: bool
    ending: str  # its last words, to show
    read: Callable[[], str] = field(compare=False, repr=False)


@dataclass(frozen=True)
class ReplyUsage:
    """What the calls for one reply took. A count that nobody made is None, never zero."""

    input_tokens: int | None = None  # as the server or the engine counted them
    output_tokens: int | None = None  # thinking included
    seconds: float | None = None  # since the reply before it, so they add up to the run's time
    limit: int | None = None  # the token limit of the last call
    calls: int | None = None  # if it took several to find that limit


@dataclass(frozen=True)
class Reply:
    """What a model wrote for one question. A likelihood task's reply is its choice.

    A backend leaves marked thinking in `text`. The store sets it apart, in `thinking`.
    """

    text: str
    finish: Finish = "unknown"
    thinking: Thinking | None = None
    usage: ReplyUsage | None = field(default=None, compare=False)
    # A likelihood task's: each choice's share of the probability.
    probabilities: Mapping[str, float] | None = field(default=None, compare=False)
    log_likelihoods: Mapping[str, float] | None = field(default=None, compare=False)  # not stored
    served_as: str | None = field(default=None, compare=False)  # the server's name for the model

    @property
    def is_cut(self) -> bool:
        """Whether it is known to have ended before the model ended it."""
        return self.finish in ("cut_off", "looped", "out_of_room")

    @property
    def is_thinking(self) -> bool:
        """Whether it ends in the middle of its thinking."""
        return self.thinking is not None and not self.thinking.finished


@dataclass(frozen=True)
class Verdict:
    """A grade for one ES or CA reply."""

    score: float  # from 0 to the type's max_points
    judge: str  # the model that gave it, "jury", "people", or "rule" for an empty answer
    reason: str = ""
    sub_scores: Mapping[str, float] = field(default_factory=dict)  # completeness, fluency, accuracy
    jury_scores: Mapping[str, float] = field(default_factory=dict)  # each juror's own score
    notices: tuple[Message, ...] = ()  # what readers must know about how it was reached
    # Only under a rubric of key points: a mark for each of `key_points(reference)`, in order,
    marks: tuple[Mark, ...] = ()
    harmful: bool | None = None  # and whether the judge saw an error that could harm a child
    # By judge: the name that its server gave its model.
    served_as: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def is_from_cut_prompt(self) -> bool:
        """Whether the judge saw only part of its prompt. Release 0.2.0 stored such grades."""
        return any(notice.code == "judge_prompt_cut" for notice in self.notices)


@dataclass(frozen=True)
class Ungraded:
    """Why an ES or CA reply has no grade. It is never a zero."""

    reason: Message


@dataclass(frozen=True)
class JudgeIdentity:
    """Who graded a run's ES and CA replies. Grades are comparable only when these are equal."""

    backend: Literal["openai", "hf", "people"]
    models: tuple[str, ...] = ()  # several make a jury
    fallback: str | None = None
    rubric: str = ""  # the version, or "custom-" and a fingerprint
    settings: Mapping[str, str] = field(default_factory=dict)  # what else moves grades

    def __str__(self) -> str:
        return self.name.english

    @property
    def name(self) -> Message:
        """Its models and rubric, in words."""
        if self.backend == "people":
            return Message("judge_is_people")
        fallback = Message("judge_with_fallback", fallback=self.fallback) if self.fallback else ""
        models = " + ".join(self.models)
        return Message("judge_with_rubric", models=models, fallback=fallback, rubric=self.rubric)

    def in_full(self) -> Message:
        """Its name with its backend and settings, so that it is equal only for equal judges."""
        settings = "".join(f", {name} {value}" for name, value in sorted(self.settings.items()))
        place = Message("judge_is_local") if self.backend == "hf" else ""
        return Message("judge_in_full", judge=self.name, settings=settings, place=place)
