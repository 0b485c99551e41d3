"""Reading lm-eval's output: the files of `--log_samples`, or what `simple_evaluate` returns."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import Line, read_json, read_jsonl
from pediabench_lm.core.formats import check_format_version, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import ModelInfo, Provenance, TaskSetup, instruction_fingerprint
from pediabench_lm.core.records import Edition, Question, QuestionType, Reply, Ungraded, Verdict
from pediabench_lm.core.thinking import find_thinking, set_thinking_apart
from pediabench_lm.dataset.convert import from_document
from pediabench_lm.dataset.workbooks import version_of
from pediabench_lm.models.backend import choices_of
from pediabench_lm.runs.lm_eval_records import (
    FAILED_CALL,
    RECORD_VERSION,
    LoggedGrade,
    Results,
    Sample,
    TaskConfig,
    TypeRecord,
    from_logged,
    innermost,
)
from pediabench_lm.runs.logs import add_reply, leave_thinking_in_file, reply_fingerprint
from pediabench_lm.runs.migrations import has_old_limit, is_old_fault
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.weights import UNWEIGHTED

IN_MEMORY = "lm-eval's results"  # their name in messages, when they are no file
_TOTAL = "pediabench_total"
_STAMP = r"\d{4}-\d\d-\d\dT[\d.-]+"  # one run's files share it
_SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_(?P<stamp>{_STAMP})\.jsonl")
_RESULTS_NAME = re.compile(rf".+_(?P<stamp>{_STAMP})\.json")


@dataclass(frozen=True)
class _Output:
    """One lm-eval command's results, and where each task's samples are."""

    name: Path  # for messages
    results: Any
    samples: Mapping[str, Path | Sequence[Any]]  # by the task's own name
    wanted: set[Path] | None = None  # the samples files that the user named, if any


@dataclass
class _Part:
    """The lines of one question type, as they are read."""

    setup: TaskSetup
    origin: tuple[str, Edition]  # its data's hash and edition
    questions: dict[str, Question] = field(default_factory=dict)
    replies: dict[str, Reply] = field(default_factory=dict)
    verdicts: dict[str, Verdict | Ungraded] = field(default_factory=dict)
    failed: list[Question] = field(default_factory=list)


def is_harness_file(path: Path) -> bool:
    """Whether a file is named like lm-eval's results or samples."""
    return bool(_SAMPLES_NAME.fullmatch(path.name) or _RESULTS_NAME.fullmatch(path.name))


def read_harness_files(paths: Sequence[Path]) -> tuple[list[Run], list[Message]]:
    """Read results and samples files. Return a run per task and type, and what was left out."""
    return _read_outputs(
        _Output(path, read_json(path), _samples_beside(path), wanted)
        for path, wanted in _results_files(paths).items()
    )


def read_results(results: Mapping[str, Any]) -> tuple[list[Run], list[Message]]:
    """Do what `read_harness_files` does, for the value that `simple_evaluate` returns."""
    samples = results.get("samples")
    if _our_tasks(results, Path(IN_MEMORY)) and not isinstance(samples, Mapping):
        raise InputError(
            f"{IN_MEMORY} hold scores and no replies. Call simple_evaluate with log_samples=True, "
            "or give the folder that lm-eval wrote its samples to."
        )
    by_task = {_without_group(task): lines for task, lines in dict(samples or {}).items()}
    return _read_outputs([_Output(Path(IN_MEMORY), results, by_task)])


def _read_outputs(outputs: Iterable[_Output]) -> tuple[list[Run], list[Message]]:
    runs, unlogged, shuffled = [], [], []
    found: set[str] = set()
    for output in outputs:
        configs = {
            task: validate(TaskConfig, output.results["configs"][task], f"{output.name}, {task}")
            for task in _our_tasks(output.results, output.name)
        }
        if not configs:
            continue
        results = validate(Results, output.results, str(output.name))
        for task, config in configs.items():
            name = _without_group(task)
            samples = output.samples.get(name)
            if output.wanted is None and _is_asked_again(name, config, configs, output):
                continue
            if output.wanted is not None and samples not in output.wanted:
                continue
            if config.ours.shuffled:  # its ids are the official ones, and its keys are not
                shuffled.append(name)
            elif samples is None:
                unlogged.append((output.name, task))
            else:
                parts = _TaskReader(task, config, results).read(samples)
                found |= {name, *(s.task for run in parts for s in run.provenance.setups.values())}
                runs += parts

    notes = [
        Message("unlogged_task", file=path.name if runs else str(path), task=task)
        for path, task in unlogged
        if _without_group(task) not in found
    ]
    notes += [Message("shuffled_left_out", task=task) for task in dict.fromkeys(shuffled)]
    if notes and not runs:
        raise InputError(notes[0])
    return runs, notes


def _is_asked_again(
    name: str, config: TaskConfig, configs: Mapping[str, TaskConfig], output: _Output
) -> bool:
    """Whether a larger task of the same command has this one's questions.

    A command may run MC by disease group, whole and in the total, and a question has one reply.
    """
    whole = f"pediabench_{config.dataset_name}"
    if config.ours.group and whole in output.samples:
        return True
    total = next((c for task, c in configs.items() if _without_group(task) == _TOTAL), None)
    in_total = total and _TOTAL in output.samples and config.dataset_name in total.ours.types
    return bool(in_total and (config.ours.group or name == whole))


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
    configs = results.get("configs") if isinstance(results, Mapping) else None
    if not isinstance(configs, dict):
        return []
    tasks = []
    for task, config in configs.items():
        metadata = config.get("metadata") if isinstance(config, dict) else None
        if isinstance(metadata, dict) and "pediabench" in metadata:
            check_format_version(metadata["pediabench"], path, RECORD_VERSION)
            tasks.append(task)
    return tasks


class _TaskReader:
    """Reads one task's samples, with what the results say of that task."""

    def __init__(self, task: str, config: TaskConfig, results: Results) -> None:
        self._task, self._config, self._results = task, config, results
        self._ours = config.ours
        self._model = self._read_model()
        # Under think_end_token, lm-eval cuts finished thinking away. Unless our task has marked
        # the replies, a bare text may then be an answer or unfinished thinking.
        cuts_thinking = bool(self._model.arguments.get("think_end_token"))
        self._is_ambiguous = cuts_thinking and not self._ours.marked

    def read(self, samples: Path | Sequence[Any]) -> list[Run]:
        """Read the lines of a file or a list, and return a run for each question type."""
        source = str(samples) if isinstance(samples, Path) else f"{IN_MEMORY} for {self._task}"
        parts: dict[QuestionType, _Part] = {}
        if isinstance(samples, Path):
            for line in read_jsonl(samples):
                self._add(line, parts, samples)
        else:
            for number, value in enumerate(samples, 1):
                self._add(Line(value, f"{source}, sample {number}", 0), parts, None)
        if not parts:
            raise InputError(f"{source} is empty. Run lm_eval again with --log_samples.")
        if not any(part.replies for part in parts.values()):
            raise InputError(
                f"{source} holds no whole reply: every call failed or was cut. Run lm_eval again."
            )
        logged = sum(len(part.replies) + len(part.failed) for part in parts.values())
        notes = self._notes(Path(source).name, logged)
        return [self._run(source, kind, part).with_notes(*notes) for kind, part in parts.items()]

    def _add(self, line: Line, parts: dict[QuestionType, _Part], file: Path | None) -> None:
        value, where, offset = line
        sample = validate(Sample, value, where)
        question = from_document(sample.doc, where)
        origin = sample.data_sha256, sample.edition
        if question.type not in parts:
            parts[question.type] = _Part(self._setup(question.type, where), origin)
        part = parts[question.type]
        if part.origin != origin:
            raise InputError(f"{where} is from other data than the lines above. Remove it.")
        parse = partial(self._parse_reply, question, where)
        reply = parse(value)
        if reply is None or is_old_fault(reply, part.setup, None):
            part.failed.append(question)
            return
        if file:
            reply = leave_thinking_in_file(reply, file, offset, cast(Callable[[Any], Reply], parse))
        add_reply(part.replies, question.id, reply, where)
        part.questions[question.id] = question
        if sample.grade and self._ours.judge:
            part.verdicts[question.id] = _verdict_in(sample.grade, question, reply, where)

    def _run(self, source: str, kind: QuestionType, part: _Part) -> Run:
        record, results = self._type_record(kind, source), self._results
        count = results.counts.get(self._task)
        size = record.size or (count.original if count else len(part.replies))
        task = _without_group(self._task)
        notes = []
        if not record.is_from_workbook:
            notes.append(Message("task_gave_other_rows", task=task))
        if record.is_selection:
            notes.append(Message("task_chose_rows", task=task, type=kind.value))
        provenance = Provenance(
            model=self._model,
            data=version_of(kind, *part.origin, size),
            setups={kind: part.setup},
            seed=results.config.random_seed,
            versions={"lm_eval": results.lm_eval_version} if results.lm_eval_version else {},
            notices=tuple(notes),
        )
        weighting = None if self._ours.weighting == UNWEIGHTED.source else self._ours.weighting
        run = Run(source, provenance, part.questions, part.replies, harness_weighting=weighting)
        if self._ours.judge and part.verdicts:
            run = run.with_verdicts(self._ours.judge, part.verdicts)
        return run.with_failed(part.failed)

    def _notes(self, file: str, logged: int) -> list[Message]:
        notes = []
        count = self._results.counts.get(self._task)
        if count and logged != count.effective:
            scored = count.effective
            notes.append(Message("sample_count_differs", file=file, count=logged, scored=scored))
        if self._results.config.use_cache and self._ours.format_version == 1:
            notes.append(Message("harness_cache"))
        if self._is_ambiguous and not self._config.by_likelihood:
            notes.append(Message("harness_thinking_cut"))
        return notes

    def _type_record(self, kind: QuestionType, where: str) -> TypeRecord:
        if kind in self._ours.types:
            return self._ours.types[kind]
        if self._ours.types or kind is not self._config.dataset_name:
            raise InputError(f"{where} is of a type that {self._task} does not ask. Remove it.")
        # Until release 0.3.0 a task had one type, and these fields stood in the record itself.
        record = self._results.configs[self._task]["metadata"]["pediabench"]
        return validate(TypeRecord, {**record, "generation": self._config.generation_kwargs}, where)

    def _setup(self, kind: QuestionType, where: str) -> TaskSetup:
        config, ours, results = self._config, self._ours, self._results
        record, name = self._type_record(kind, where), _without_group(self._task)
        system = instruction_fingerprint(results.system_instruction)
        has_template = results.chat_template is not None
        setup = TaskSetup(
            # These ask the questions of a type's own task, in the same way.
            task=f"pediabench_{kind}" if ours.group or name == _TOTAL else name,
            sample=ours.sample,
            task_version=str(config.version),
            prompt_style=ours.prompt_style,
            prompt=record.prompt,
            answer_place=record.answer_place,
            num_fewshot=config.num_fewshot,
            chat_template=has_template if ours.chat_template is None else ours.chat_template,
            template=ours.template,
            system_instruction=ours.system_instruction or system,
            by_likelihood=config.by_likelihood,
            generation=record.generation,
            fewshot_seed=results.config.fewshot_seed if config.num_fewshot else None,
        )
        is_old = has_old_limit(kind, setup.model_dump(), self._model.arguments)
        return setup.model_copy(update={"old_limit": is_old and ours.format_version == 1})

    def _read_model(self) -> ModelInfo:
        config = self._results.config
        arguments = config.model_args or {}
        if isinstance(arguments, str):  # not `parse_arguments`, which refuses more than lm-eval did
            pairs = (pair.partition("=") for pair in arguments.split(","))
            arguments = {name.strip(): value for name, equals, value in pairs if equals}
        if config.model_dtype:
            arguments = {**arguments, "dtype": config.model_dtype.removeprefix("torch.")}
        model = ModelInfo.from_arguments(config.model, arguments, config.model_sha)
        return model.model_copy(update={"served_as": self._ours.served_as})

    def _parse_reply(self, question: Question, where: str, line: Any) -> Reply | None:
        """Read the reply in a line that any release logged. None is a failed call."""
        ours, by_likelihood = self._ours, self._config.by_likelihood
        sample = validate(Sample, line, where)
        values = [innermost(response) for response in sample.filtered_resps]
        # Left to itself, lm-eval logs a backend's None as the word.
        if None in values or FAILED_CALL in values or ("None" in values and not ours.marked):
            return None
        if by_likelihood and len(values) == len(choices_of(question)) > 0:
            with suppress(TypeError, ValueError, OverflowError):
                return from_logged(question, values, by_likelihood)
        if not by_likelihood and len(values) == 1 and isinstance(values[0], str):
            if ours.marked and ours.format_version > 1:
                return from_logged(question, values, by_likelihood)
            prompt = None if ours.marked or self._is_ambiguous else sample.prompt
            return set_thinking_apart(find_thinking(Reply(values[0]), prompt))
        raise InputError(
            f"{where}: filtered_resps does not hold this task's reply. Run lm_eval again."
        )


def _verdict_in(
    grade: LoggedGrade, question: Question, reply: Reply, where: str
) -> Verdict | Ungraded:
    """Return a logged grade, if it was given for this reply."""
    if grade.reply_fingerprint != reply_fingerprint(reply.text):
        return Ungraded(Message("ungraded_reply_changed"))
    if not grade.verdict:
        return Ungraded(grade.ungraded or Message("ungraded_no_grade_stored"))
    full_marks = question.type.max_points
    if not 0 <= grade.verdict.score <= full_marks:
        raise InputError(f"{where}: the grade is outside 0 to {full_marks}. Run lm_eval again.")
    return grade.verdict
