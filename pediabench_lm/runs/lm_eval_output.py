"""Reading what `lm_eval --log_samples` wrote."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from pydantic import AliasPath, Field, PositiveInt

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import read_json, read_jsonl
from pediabench_lm.core.formats import Record, check_format_version, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import AnswerPlace, ModelInfo, Provenance, TaskSetup, TemplateUse
from pediabench_lm.core.records import (
    Edition,
    Finish,
    Group,
    Question,
    QuestionType,
    Reply,
    combine_versions,
)
from pediabench_lm.core.text import encodable, fingerprint
from pediabench_lm.core.thinking import find_thinking, set_thinking_apart, with_thinking_marked
from pediabench_lm.dataset.convert import from_document
from pediabench_lm.dataset.workbooks import version_of
from pediabench_lm.models.backend import choices_of, reply_from_likelihoods
from pediabench_lm.runs.logs import add_reply, leave_thinking_in_file
from pediabench_lm.runs.migrations import has_old_limit, is_old_fault
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.weights import UNWEIGHTED

RECORD_VERSION = 2  # of what our task class adds to lm-eval's results
FAILED_CALL = "[pediabench: the call failed]"  # our task class logs it in place of a reply
_ENDING = re.compile(r"\[pediabench: (cut_off|looped|out_of_room|blocked)\]\Z")
_STAMP = r"\d{4}-\d\d-\d\dT[\d.-]+"  # one run's files share it
_SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_(?P<stamp>{_STAMP})\.jsonl")
_RESULTS_NAME = re.compile(rf".+_(?P<stamp>{_STAMP})\.json")


class _OurRecord(Record):
    """What our task class adds to a task's metadata."""

    format_version: int
    prompt_style: str
    prompt: str
    answer_place: AnswerPlace | None = None
    weighting: str
    marked: bool = False  # whether the replies show their thinking, and which calls failed
    chat_template: bool | None = None
    template: TemplateUse | None = None
    served_as: tuple[str, ...] = ()
    sample: PositiveInt | None = None  # under a limit, in format version 1
    group: Group | None = None  # in a task that asks one disease group
    size: PositiveInt | None = None  # of the whole type, there


class _TaskConfig(Record):
    dataset_name: QuestionType
    output_type: str
    num_fewshot: int = 0
    generation_kwargs: Mapping[str, Any] = {}
    version: str | float = Field(validation_alias=AliasPath("metadata", "version"))
    ours: _OurRecord = Field(validation_alias=AliasPath("metadata", "pediabench"))


class _Config(Record):
    model: str
    model_args: Mapping[str, Any] | str | None = None
    model_sha: str | None = None
    use_cache: str | None = None
    random_seed: int | None = None
    fewshot_seed: int | None = None


class _Count(Record):
    original: int
    effective: int


class _Results(Record):
    """The parts that we use of a results_*.json file."""

    config: _Config
    configs: Mapping[str, Mapping[str, Any]]
    counts: Mapping[str, _Count] = Field(alias="n-samples")
    chat_template: str | None = None
    system_instruction: str | None = None
    lm_eval_version: str | None = None


class _Sample(Record):
    """One line of a samples_*.jsonl file."""

    doc: Mapping[str, Any]
    edition: Edition = Field(validation_alias=AliasPath("doc", "edition"))
    data_sha256: str = Field(validation_alias=AliasPath("doc", "data_sha256"))
    filtered_resps: list[Any]
    prompt: Any = Field(None, validation_alias=AliasPath("arguments", "gen_args_0", "arg_0"))


def as_logged(reply: Reply) -> str:
    """Write a reply's thinking and finish into its text, since lm-eval keeps only the text."""
    # A lone surrogate would stop lm-eval writing the samples.
    text = encodable(with_thinking_marked(reply)).replace("[pediabench: ", "[pediabench:")
    return text if reply.finish in ("stop", "unknown") else f"{text}[pediabench: {reply.finish}]"


def from_logged(question: Question, results: Sequence[Any], by_likelihood: bool) -> Reply | None:
    """Read the reply in one question's results, as `as_logged` wrote it. None is a failed call."""
    values = [_innermost(result) for result in results]
    if None in values or FAILED_CALL in values:
        return None
    if by_likelihood:
        return reply_from_likelihoods(question, [float(value) for value in values])
    text = values[0]
    ending = _ENDING.search(text[-40:])
    if ending:
        return set_thinking_apart(Reply(text.removesuffix(ending[0]), cast(Finish, ending[1])))
    return set_thinking_apart(Reply(text, "stop"))


def is_harness_file(path: Path) -> bool:
    """Whether a file is named like lm-eval's results or samples."""
    return bool(_SAMPLES_NAME.fullmatch(path.name) or _RESULTS_NAME.fullmatch(path.name))


def read_harness_files(paths: Sequence[Path]) -> tuple[list[Run], list[Message]]:
    """Read results and samples files. Return a run per task of ours, and what was left out."""
    runs, unlogged, shuffled = [], [], []
    for results_path, wanted in _results_files(paths).items():
        raw = read_json(results_path)
        tasks = _our_tasks(raw, results_path)
        if not tasks:
            continue
        results = validate(_Results, raw, str(results_path))
        logged = _samples_beside(results_path)
        # One command may run MC both whole and by disease group, and a question has one reply.
        has_whole = wanted is None and "pediabench_mc" in logged
        for task in tasks:
            record = raw["configs"][task]["metadata"]["pediabench"]
            if has_whole and record.get("group"):
                continue
            path = logged.get(_without_group(task))
            if wanted is not None and path not in wanted:
                continue
            if record.get("shuffled"):  # its ids are the official ones, and its keys are not
                shuffled.append(_without_group(task))
            elif path:
                runs.append(_read_task(path, task, results, str(results_path)))
            else:
                unlogged.append((results_path, task))

    found = {_without_group(setup.task) for run in runs for setup in run.provenance.setups.values()}
    notes = [
        Message("unlogged_task", file=path.name if runs else str(path), task=task)
        for path, task in unlogged
        if _without_group(task) not in found
    ]
    notes += [Message("shuffled_left_out", task=task) for task in dict.fromkeys(shuffled)]
    if notes and not runs:
        raise InputError(notes[0])
    return runs, notes


def _without_group(task: str) -> str:
    """Return a task's own name. lm-eval 0.5 writes group::task."""
    return task.rpartition("::")[2]


def _results_files(paths: Sequence[Path]) -> dict[Path, set[Path] | None]:
    """Return each results file with the samples files wanted from it, or None for all of them."""
    files: dict[Path, set[Path] | None] = {p: None for p in paths if p.suffix == ".json"}
    for path in paths:
        name = _SAMPLES_NAME.fullmatch(path.name)
        if not name:
            continue
        results = sorted(path.parent.glob(f"*_{name['stamp']}.json"))
        if results:
            wanted = files.setdefault(results[0], set())
            if wanted is not None:
                wanted.add(path)
        elif "pediabench" in name["task"]:
            raise InputError(
                f"{path} has no results_{name['stamp']}.json beside it, which names the model "
                "and its prompts. Copy that file there too."
            )
    return files


def _samples_beside(results_path: Path) -> dict[str, Path]:
    """Return the samples files that belong to a results file, by task."""
    stamp = results_path.stem.rpartition("_")[2]
    samples = {}
    for path in results_path.parent.glob(f"samples_*_{stamp}.jsonl"):
        name = _SAMPLES_NAME.fullmatch(path.name)
        if name:
            samples[_without_group(name["task"])] = path
    return samples


def _our_tasks(results: Any, path: Path) -> list[str]:
    """Find our tasks by the record that our task class leaves, so a user's variant counts too."""
    configs = results.get("configs") if isinstance(results, dict) else None
    if not isinstance(configs, dict):
        return []
    tasks = []
    for task, config in configs.items():
        metadata = config.get("metadata") if isinstance(config, dict) else None
        if isinstance(metadata, dict) and "pediabench" in metadata:
            check_format_version(metadata["pediabench"], path, RECORD_VERSION)
            tasks.append(task)
    return tasks


def _read_task(path: Path, task: str, results: _Results, results_name: str) -> Run:
    config = validate(_TaskConfig, results.configs[task], f"{results_name}, task {task}")
    by_likelihood = config.output_type == "multiple_choice"
    questions: dict[str, Question] = {}
    replies: dict[str, Reply] = {}
    origins, failed = set(), []
    ours, model = config.ours, _model(results.config, config.ours)
    # Under think_end_token, lm-eval cuts finished thinking away. Unless our task class has marked
    # the replies, a bare text may then be an answer or unfinished thinking.
    ambiguous = not ours.marked and bool(model.arguments.get("think_end_token"))
    setup = _setup(task, config, results, model)
    for value, where, offset in read_jsonl(path):
        sample = validate(_Sample, value, where)
        question = from_document(sample.doc, where)
        origins.add((question.type, sample.data_sha256, sample.edition))
        if len(origins) > 1:
            raise InputError(f"{where} is from other data than the lines above. Remove it.")
        parse = partial(_parse_reply, question, by_likelihood, ours, ambiguous, where)
        reply = parse(value)
        if reply is None or is_old_fault(reply, setup, None):
            failed.append(question)
            continue
        reply = leave_thinking_in_file(reply, path, offset, cast(Callable[[Any], Reply], parse))
        add_reply(replies, question.id, reply, where)
        questions[question.id] = question
    if failed and not replies:
        raise InputError(
            f"{path} holds no whole reply: every call failed or was cut. Run lm_eval again."
        )
    if not replies:
        raise InputError(f"{path} is empty. Run lm_eval again with --log_samples.")

    count = results.counts.get(task, _Count(original=len(replies), effective=len(replies)))
    size = ours.size or count.original
    notes = []
    logged = len(replies) + len(failed)
    if logged != count.effective:
        notes.append(
            Message("sample_count_differs", file=path.name, count=logged, scored=count.effective)
        )
    if results.config.use_cache and ours.format_version == 1:
        notes.append(Message("harness_cache"))
    if ambiguous and not by_likelihood:
        notes.append(Message("harness_thinking_cut"))
    provenance = Provenance(
        model=model,
        data=combine_versions([version_of(*origin, size) for origin in origins]),
        setups={config.dataset_name: setup},
        seed=results.config.random_seed,
        versions={"lm_eval": results.lm_eval_version} if results.lm_eval_version else {},
        notices=tuple(notes),
    )
    harness_weighting = None if ours.weighting == UNWEIGHTED.source else ours.weighting
    run = Run(str(path), provenance, questions, replies, harness_weighting=harness_weighting)
    return run.with_failed(failed)


def _setup(task: str, config: _TaskConfig, results: _Results, model: ModelInfo) -> TaskSetup:
    ours, system = config.ours, results.system_instruction
    has_template = results.chat_template is not None
    setup = TaskSetup(
        task=f"pediabench_{config.dataset_name}" if ours.group else _without_group(task),
        sample=ours.sample,
        task_version=str(config.version),
        prompt_style=ours.prompt_style,
        prompt=ours.prompt,
        answer_place=ours.answer_place,
        num_fewshot=config.num_fewshot,
        chat_template=has_template if ours.chat_template is None else ours.chat_template,
        template=ours.template,
        system_instruction=fingerprint(system)[:12] if system else None,
        by_likelihood=config.output_type == "multiple_choice",
        generation=config.generation_kwargs,
        fewshot_seed=results.config.fewshot_seed if config.num_fewshot else None,
    )
    is_old = has_old_limit(config.dataset_name, setup.model_dump(), model.arguments)
    return setup.model_copy(update={"old_limit": is_old and ours.format_version == 1})


def _model(config: _Config, ours: _OurRecord) -> ModelInfo:
    arguments = config.model_args or {}
    if isinstance(arguments, str):
        pairs = (pair.partition("=") for pair in arguments.split(","))
        arguments = {name.strip(): value for name, equals, value in pairs if equals}
    model = ModelInfo.from_arguments(config.model, arguments, config.model_sha)
    return model.model_copy(update={"served_as": ours.served_as})


def _parse_reply(
    question: Question,
    by_likelihood: bool,
    ours: _OurRecord,
    ambiguous: bool,
    where: str,
    line: Any,
) -> Reply | None:
    """Read the reply in a line that any release logged. None is a failed call."""
    sample = validate(_Sample, line, where)
    values = [_innermost(response) for response in sample.filtered_resps]
    # Left to itself, lm-eval logs a backend's None as the word.
    if None in values or FAILED_CALL in values or ("None" in values and not ours.marked):
        return None
    if by_likelihood and len(values) == len(choices_of(question)) > 0:
        with suppress(TypeError, ValueError, OverflowError):
            return from_logged(question, values, by_likelihood)
    if not by_likelihood and len(values) == 1 and isinstance(values[0], str):
        if ours.marked and ours.format_version > 1:
            return from_logged(question, values, by_likelihood)
        prompt = None if ours.marked or ambiguous else sample.prompt
        return set_thinking_apart(find_thinking(Reply(values[0]), prompt))
    raise InputError(f"{where}: filtered_resps does not hold this task's reply. Run lm_eval again.")


def _innermost(response: Any) -> Any:
    """Unwrap a reply or a log-likelihood, which lm-eval's releases nest to different depths."""
    while isinstance(response, list | tuple) and response:
        response = response[0]
    return response
