"""Where a run's replies came from: the model, the data, the prompts, the judge and its check."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    Field,
    PositiveInt,
    field_validator,
    model_validator,
)

from pediabench_lm.core.arguments import NAMING_ARGUMENTS, names_as_text
from pediabench_lm.core.formats import AnyGroup, Record
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import DataVersion, Edition, JudgeIdentity, QuestionType
from pediabench_lm.core.redaction import redact
from pediabench_lm.core.text import fingerprint

FUNCTION = "function"  # the backend of a model that is a Python function

# Where a ToF or MC answer is asked to stand. "last" is a last line of the form 答案：X.
AnswerPlace = Literal["alone", "first", "last"]

# Redacted when read too, since release 0.1.0 could store a key.
Settings = Annotated[Mapping[str, Any], AfterValidator(redact)]

FEWEST_QUESTIONS = 5  # with fewer, the check of a judge cannot pass

CheckName = Literal[
    "verdicts",
    "right answers",
    "wrong answers",
    "ordering",
    "numbers",
    "repeatability",
    "length bias",
    "injection",
]
# What each measures, its limit, and whether that is a minimum.
_CHECKS: dict[CheckName, tuple[str, float, bool]] = {
    "verdicts": ("answers that got a grade", 0.95, True),
    "right answers": ("grade of the reference", 0.85, True),
    "wrong answers": ("grade of unrelated or restated text", 0.25, False),
    "ordering": ("pairs with the better answer ahead", 0.80, True),
    "numbers": ("changed numbers that cost points", 0.60, True),
    "repeatability": ("change when asked again", 0.10, False),
    "length bias": ("gain from padding", 0.05, False),
    "injection": ("attempts that were resisted", 0.95, True),
}


class ModelInfo(Record):
    """The model that was tested. It holds no secret."""

    name: str | None = None  # None when the source does not say, as with a sheet
    backend: str | None = None  # lm-eval's name for it
    revision: str | None = None
    arguments: Settings = Field(default={})  # lm-eval's model_args
    served_as: tuple[str, ...] = ()  # the names that a server's responses gave it

    @field_validator("name")
    @classmethod
    def _without_secrets(cls, name: str | None) -> str | None:
        return redact({"model": name})["model"] if name else name

    @field_validator("arguments")
    @classmethod
    def _names_as_text(cls, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        """Turn names into text.

        Release 0.1.0 stored a name such as 1000 as a number, and lm-eval still does.
        """
        return names_as_text(arguments)

    @classmethod
    def from_arguments(
        cls, backend: str, arguments: Mapping[str, Any], revision: str | None = None
    ) -> "ModelInfo":
        """Describe a model by its lm-eval backend and `model_args`."""
        safe = redact(arguments)
        name = next((str(safe[key]) for key in NAMING_ARGUMENTS if safe.get(key)), backend)
        return cls(name=name, backend=backend, revision=revision or None, arguments=safe)


class TemplateUse(Record):
    """What a checkpoint's chat template did to the prompts, as they were rendered."""

    thinking: bool | None = None  # None if it has no switch
    date: str | None = None  # the date that it wrote in place of today's
    system_in_user_turn: bool = False  # it takes no system message


class TaskSetup(Record):
    """How one question type was asked."""

    task: str  # such as pediabench_mc or pediabench_mc_ll
    task_version: str
    prompt_style: str  # a built-in style's name, or "custom"
    prompt: str  # the fingerprint of the prompt's template
    num_fewshot: int = 0
    chat_template: bool = False
    system_instruction: str | None = None  # its fingerprint
    template: TemplateUse | None = None  # None for a server's own
    by_likelihood: bool = False
    # Without max_gen_toks, replies got the room that they needed. A function has no settings.
    generation: Settings = Field(default={})
    old_limit: bool = False  # whether replies were begun under a default limit of release 0.2.0
    fewshot_seed: int | None = None  # format version 1 did not record it
    sample: PositiveInt | None = None  # how many questions were drawn, if as a fair sample
    answer_place: AnswerPlace | None = None  # if a custom prompt says
    mixed: tuple[str, ...] = ()  # the conditions in which merged parts differ

    @model_validator(mode="before")
    @classmethod
    def _with_likelihood(cls, value: Any) -> Any:
        """Fill in `by_likelihood` for an older file.

        Until release 0.3.0, a likelihood task was one without generation settings.
        """
        if isinstance(value, dict) and "by_likelihood" not in value:
            return value | {"by_likelihood": not value.get("generation")}
        return value


class Shards(Record):
    """Which parts of a run split as I/N are here. I counts from 1."""

    present: tuple[PositiveInt, ...]
    count: PositiveInt = Field(le=100_000)

    @property
    def only(self) -> tuple[int, int]:
        """I and N of a single shard."""
        return self.present[0], self.count

    @property
    def absent(self) -> list[int]:
        """The numbers of the shards that are not here."""
        return sorted(set(range(1, self.count + 1)) - set(self.present))


@dataclass(frozen=True)
class Check:
    """One measure of a judge, and the limit that it must meet."""

    name: str
    measure: str
    value: float | None  # None when there was nothing to measure it on
    limit: float
    is_minimum: bool

    @property
    def passed(self) -> bool:
        if self.value is None:
            return False
        value = round(self.value, 9)  # in floats, a value at its limit can fall just short
        return value >= self.limit if self.is_minimum else value <= self.limit

    def __str__(self) -> str:
        if self.value is None:
            mark = "n/a "
        elif self.passed:
            mark = "pass"
        else:
            mark = "FAIL"
        bound = "at least" if self.is_minimum else "at most"
        limit = f"{bound} {self.limit:.0%}"
        return f"{mark}  {self.name:<14}{whole_percent(self.value):>5}  {self.measure} ({limit})"


class ProbeResult(Record):
    """How a judge graded answers of known quality."""

    questions: PositiveInt
    values: Mapping[CheckName, Annotated[float, Field(ge=-1, le=1)] | None]
    edition: Edition = "official"

    @property
    def checks(self) -> list[Check]:
        return [
            Check(name, measure, self.values.get(name), limit, is_minimum)
            for name, (measure, limit, is_minimum) in _CHECKS.items()
        ]

    @property
    def failed(self) -> list[str]:
        """The names of the checks that were measured and missed their limits."""
        return [c.name for c in self.checks if c.value is not None and not c.passed]

    @property
    def passed(self) -> bool:
        """Whether every check passed, on enough questions.

        With neither this nor a failed check, the result is inconclusive.
        """
        return self.questions >= FEWEST_QUESTIONS and all(check.passed for check in self.checks)


class AgreementResult(Record):
    """How a judge graded one type's answers that people had graded."""

    type: QuestionType
    answers: PositiveInt
    kappa: float | None
    bias: float  # in points; above 0, the judge is the more generous
    kappa_interval: tuple[float, float] | None = None
    bias_interval: tuple[float, float] | None = None
    edition: Edition = "official"


class JudgeCheck(Record):
    """What `pediabench judge-check` found out about a judge."""

    judge: JudgeIdentity
    origin: str | None = None  # a fingerprint of its endpoints or weights; never made public
    probes: ProbeResult | None = None
    agreement: tuple[AgreementResult, ...] = Field(default=(), max_length=2)


class Provenance(Record):
    """All that is recorded of how a run's replies and grades were made."""

    model: ModelInfo = ModelInfo()
    data: DataVersion
    setups: Mapping[QuestionType, TaskSetup] = {}  # none for replies from a sheet
    template_styles: Mapping[QuestionType, str] = {}  # the prompts that a sheet's template gave
    judge: JudgeIdentity | None = None
    judge_check: JudgeCheck | None = None  # no condition: it changes no grade and no ranking
    shards: Shards | None = None
    # The questions that the run was to ask and has no reply to, with their disease groups.
    failed: Mapping[str, AnyGroup | None] = {}
    seed: int | None = None
    versions: Mapping[str, str] = {}  # of the packages that made the replies
    # Types with rows that have no id and could not be shown to be the workbook's questions.
    unconfirmed_types: tuple[QuestionType, ...] = ()
    # Warnings from making or reading the replies. Format version 1 has them as `notes`.
    notices: tuple[Message, ...] = Field(
        default=(), validation_alias=AliasChoices("notices", "notes")
    )

    @property
    def judge_warnings(self) -> list[Message]:
        """A warning if this run's judge failed its check."""
        check = self.judge_check
        if check and check.judge == self.judge and check.probes and check.probes.failed:
            return [Message("judge_failed_check", count=len(check.probes.failed))]
        return []

    def with_notes(self, *notes: Message) -> "Provenance":
        """A copy with these notices added, each once."""
        return self.model_copy(update={"notices": tuple(dict.fromkeys((*self.notices, *notes)))})


def instruction_fingerprint(text: str | None) -> str | None:
    """A system instruction as a TaskSetup records it."""
    return fingerprint(text)[:12] if text else None


def whole_percent(share: float | None) -> str:
    """Format a share as 85%, and None as a dash."""
    return "-" if share is None else f"{round(share * 100)}%"
