"""What our tasks add to lm-eval's results and samples, and the parts of those that we read."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

from pydantic import AliasPath, Field, PositiveInt, TypeAdapter

from pediabench_lm.core.formats import Json, Record
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import AnswerPlace, Provenance, TemplateUse
from pediabench_lm.core.records import (
    Edition,
    Finish,
    Group,
    Question,
    QuestionType,
    Reply,
    Verdict,
)
from pediabench_lm.core.text import encodable
from pediabench_lm.core.thinking import set_thinking_apart, with_thinking_marked
from pediabench_lm.models.backend import reply_from_likelihoods
from pediabench_lm.scoring.run import Judge

RECORD_VERSION = 2  # of what our tasks add
FAILED_CALL = "[pediabench: the call failed]"  # logged in place of a reply
GRADE_COLUMN = "pediabench_grade"  # added to an essay's row when it is logged
_ENDING = re.compile(r"\[pediabench: (cut_off|looped|out_of_room|blocked)\]\Z")


class TypeRecord(Record):
    """How a task asked one question type."""

    prompt: str
    answer_place: AnswerPlace | None = None
    generation: Mapping[str, Any] = {}
    size: PositiveInt | None = None  # of the whole type
    is_from_workbook: bool = True  # or else the task's YAML gave other rows
    is_selection: bool = False  # whether the YAML left some of the workbook's rows out


class TaskRecord(Record):
    """What our tasks add to their metadata."""

    format_version: int
    prompt_style: str
    weighting: str
    types: Mapping[QuestionType, TypeRecord] = {}
    marked: bool = False  # whether the replies show their thinking, and which calls failed
    chat_template: bool | None = None
    system_instruction: str | None = None  # its fingerprint, with the task's description
    template: TemplateUse | None = None
    served_as: tuple[str, ...] = ()
    judge: Judge | None = None
    sample: PositiveInt | None = None  # under a limit, in format version 1
    group: Group | None = None  # in a task that asks one disease group
    shuffled: bool = False


class TaskConfig(Record):
    """One task's entry in the results' "configs"."""

    dataset_name: QuestionType | None = None  # the total has none
    output_type: str
    num_fewshot: int = 0
    generation_kwargs: Mapping[str, Any] = {}
    version: str | float = Field(validation_alias=AliasPath("metadata", "version"))
    ours: TaskRecord = Field(validation_alias=AliasPath("metadata", "pediabench"))

    @property
    def by_likelihood(self) -> bool:
        return self.output_type == "multiple_choice"


class _Config(Record):
    model: str
    model_args: Mapping[str, Any] | str | None = None
    model_sha: str | None = None
    model_dtype: str | None = None  # the format that a checkpoint really ran in
    use_cache: str | None = None
    random_seed: int | None = None
    fewshot_seed: int | None = None


class _Count(Record):
    original: int
    effective: int


class Results(Record):
    """A results_*.json file, or what `simple_evaluate` returns."""

    config: _Config
    configs: Mapping[str, Mapping[str, Any]]
    counts: Mapping[str, _Count] = Field(alias="n-samples")
    chat_template: str | None = None
    system_instruction: str | None = None
    lm_eval_version: str | None = None


class LoggedGrade(Record):
    """A judge's grade of one reply, or why it gave none."""

    reply_fingerprint: str
    verdict: Verdict | None = None
    ungraded: Message | None = None


class Sample(Record):
    """One line of a samples_*.jsonl file."""

    doc: Mapping[str, Any]
    edition: Edition = Field(validation_alias=AliasPath("doc", "edition"))
    data_sha256: str = Field(validation_alias=AliasPath("doc", "data_sha256"))
    grade: LoggedGrade | None = Field(None, validation_alias=AliasPath("doc", GRADE_COLUMN))
    filtered_resps: list[Any]
    prompt: Any = Field(None, validation_alias=AliasPath("arguments", "gen_args_0", "arg_0"))


def judge_record(judge: Judge) -> Json:
    """Return a judge as a TaskRecord holds it. It has no URL and no key."""
    record: Json = TypeAdapter(Judge).dump_python(judge, mode="json")
    return record


def has_rows_of_a_task(provenance: Provenance) -> bool:
    """Whether a task's YAML gave the run's questions, so that no workbook has them."""
    return any(notice.code == "task_gave_other_rows" for notice in provenance.notices)


def as_logged(reply: Reply) -> str:
    """Write a reply's thinking and finish into its text, since lm-eval keeps only the text."""
    # A lone surrogate would stop lm-eval writing the samples.
    text = encodable(with_thinking_marked(reply)).replace("[pediabench: ", "[pediabench:")
    return text if reply.finish in ("stop", "unknown") else f"{text}[pediabench: {reply.finish}]"


def from_logged(question: Question, results: Sequence[Any], by_likelihood: bool) -> Reply | None:
    """Read the reply in one question's results, as `as_logged` wrote it. None is a failed call."""
    values = [innermost(result) for result in results]
    if None in values or FAILED_CALL in values:
        return None
    if by_likelihood:
        return reply_from_likelihoods(question, [float(value) for value in values])
    text = values[0]
    ending = _ENDING.search(text[-40:])
    if ending:
        return set_thinking_apart(Reply(text.removesuffix(ending[0]), cast(Finish, ending[1])))
    return set_thinking_apart(Reply(text, "stop"))


def innermost(response: Any) -> Any:
    """Unwrap a reply or a log-likelihood, which lm-eval's releases nest to different depths."""
    while isinstance(response, list | tuple) and response:
        response = response[0]
    return response
