"""Planning a run: its tasks, questions and requests, made as lm-eval would but without it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import yaml

from pediabench_lm.core.arguments import NAMING_ARGUMENTS
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, TASK_FOLDER, read_text
from pediabench_lm.core.provenance import (
    ModelInfo,
    Provenance,
    Shards,
    TaskSetup,
    TemplateUse,
    instruction_fingerprint,
)
from pediabench_lm.core.records import DataVersion, Question, QuestionType
from pediabench_lm.core.redaction import runs_into_key
from pediabench_lm.dataset.fewshot import ExamplePool
from pediabench_lm.dataset.own import OwnQuestions
from pediabench_lm.dataset.prompts import BASE_MODEL_STOPS, VERSION, PromptStyle, load_prompt_style
from pediabench_lm.dataset.sources import DEMO
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.models.backend import Request, choices_of
from pediabench_lm.models.loading import ModelChoice
from pediabench_lm.models.model import Model
from pediabench_lm.models.objects import is_function
from pediabench_lm.runs.folder import holds_own_questions, read_own_questions
from pediabench_lm.runs.logs import REPLIES
from pediabench_lm.runs.manifest import is_run_folder, read_manifest
from pediabench_lm.runs.settings import RunSettings
from pediabench_lm.scoring.sampling import choose_questions, shard_of

# lm-eval's defaults, which the tasks keep: between a prompt and its answer, and between examples.
_TARGET_DELIMITER = " "
_FEWSHOT_DELIMITER = "\n\n"
_LIMIT_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class TaskSpec:
    """What a task's YAML file says about how to ask."""

    name: str
    type: QuestionType
    by_likelihood: bool
    generation: Mapping[str, Any]  # a limit in it is the user's; empty for likelihood tasks


@dataclass(frozen=True)
class Plan:
    """Everything about a run that is known before the model loads."""

    settings: RunSettings
    style: PromptStyle
    specs: Mapping[QuestionType, TaskSpec]
    data: DataVersion
    questions: Sequence[Question]
    pools: Mapping[QuestionType, ExamplePool]
    drawn: Mapping[QuestionType, int]  # a sample's questions of each type, in all shards together
    own: OwnQuestions | None = None  # the user's own questions, of which `questions` are some

    def provenance(
        self, info: ModelInfo, chat: bool, template: TemplateUse | None = None
    ) -> Provenance:
        """Describe the run as its folder will record it. `chat` is whether a template is used."""
        settings = self.settings
        setups = {
            kind: TaskSetup(
                task=spec.name,
                task_version=self.style.version,
                prompt_style=self.style.name,
                prompt=self.style.fingerprint(kind),
                num_fewshot=settings.num_fewshot,
                chat_template=chat,
                template=template,
                system_instruction=instruction_fingerprint(settings.system_instruction),
                by_likelihood=spec.by_likelihood,
                generation=self.generation(kind, chat),
                sample=self.drawn.get(kind),
                answer_place=self.style.place_to_record(kind),
                fewshot_seed=settings.seed if settings.num_fewshot else None,
            )
            for kind, spec in self.specs.items()
        }
        shards = None
        if settings.shard:
            index, count = settings.shard
            shards = Shards(present=(index,), count=count)
        return Provenance(
            model=info,
            data=self.data,
            setups=setups,
            shards=shards,
            seed=settings.seed,
            notices=self.own.notices if self.own else (),
        )

    def generation(self, kind: QuestionType, chat: bool) -> dict[str, Any]:
        """Return a type's generation settings. A function and a likelihood task have none."""
        if self.specs[kind].by_likelihood or is_function(self.settings.model):
            return {}
        return as_sent(self.specs[kind].generation, kind, self.style, chat or self._thinks)

    @cached_property
    def _thinks(self) -> bool:
        """Whether the user says that it thinks. It then ends its turns, even with no template."""
        settings = self.settings
        end_mark = settings.model_arguments.get("think_end_token")
        return bool(
            settings.reasoning or end_mark or getattr(settings.model, "think_end_token", None)
        )

    def examples(self, question: Question) -> list[Question]:
        """Pick the few-shot examples for a question."""
        settings = self.settings
        return self.pools[question.type].pick(question, settings.num_fewshot, settings.seed)

    def request(self, question: Question, model: Model | None = None) -> Request:
        """Build the request for a question. Without a model, the prompt is a base model's."""
        system = self.settings.system_instruction
        turns = [("system", system, "")] if system else []
        for example in self.examples(question):
            turns.append(("user", self.style.render(example), _TARGET_DELIMITER))
            turns.append(("assistant", self.style.right_reply(example), _FEWSHOT_DELIMITER))
        turns.append(("user", self.style.render(question), ""))
        if model and model.is_chat:
            prompt = model.chat([{"role": role, "content": text} for role, text, _ in turns])
            start = model.reply_start
        else:
            prompt = "".join(text + delimiter for _, text, delimiter in turns)
            start = _TARGET_DELIMITER
        spec = self.specs[question.type]
        return Request(
            question,
            prompt,
            self.generation(question.type, bool(model and model.is_chat)),
            [start + choice for choice in choices_of(question)] if spec.by_likelihood else [],
            limit_by_user="max_gen_toks" in spec.generation,
        )


def make_plan(settings: RunSettings) -> Plan:
    """Choose the tasks, prompts and questions, and refuse settings that cannot work."""
    style = _style(settings)
    specs = _specs(settings, style)
    own = _own_questions(settings, specs)
    if own:
        specs = {kind: spec for kind, spec in specs.items() if kind in own.by_type}
        data, every = own.data, {kind: own.by_type[kind] for kind in specs}
        pools = {kind: ExamplePool(part) for kind, part in every.items()}
    else:
        source = DEMO if settings.demo else None
        data, every = data_version(specs, source), {k: load_questions(k, source) for k in specs}
        pools = {kind: _example_pool(kind, source, data.hashes[kind]) for kind in specs}
    if settings.sample is not None and settings.sample < len(specs):
        raise InputError(
            f"`sample` is {settings.sample}. Give {len(specs)} or more: one for each type."
        )
    chosen = choose_questions(every, settings.limit, settings.sample, settings.seed)
    drawn = Counter(question.type for question in chosen if settings.sample)
    plan = Plan(settings, style, specs, data, shard_of(chosen, settings.shard), pools, drawn, own)
    # In a small set of a user's own, some questions have far fewer unrelated ones than others.
    for question in plan.questions if own else {q.type: q for q in plan.questions}.values():
        plan.examples(question)  # too many shots are refused before the model loads
    return plan


def model_choice(settings: RunSettings) -> ModelChoice:
    """Return the model that the settings name, not yet loaded."""
    arguments = settings.model_arguments
    if is_function(settings.model) and (
        settings.generation_overrides or settings.apply_chat_template
    ):
        raise InputError(
            "A function gets only the prompt's text, so `gen_kwargs` and "
            "`apply_chat_template=True` cannot take effect. Drop them."
        )
    for name in (*NAMING_ARGUMENTS, "base_url"):
        value = arguments.get(name)
        before_query = value.partition("?")[0] if isinstance(value, str) else ""
        # A checkpoint's folder may be named after its settings. Path.exists raises for some names.
        if runs_into_key(before_query) and not os.path.exists(before_query):  # noqa: PTH110
            raise InputError(
                f"{name} in `model_args` runs on into a key. Write NAME=VALUE for each "
                "setting, with commas between them."
            )
    return ModelChoice(
        settings.model,
        arguments,
        settings.device,
        settings.batch_size,
        settings.tuned,
        settings.seed,
        settings.reasoning,
        settings.apply_chat_template,
        required=request_fields(settings.generation_overrides),
    )


def task_specs(names: Iterable[str], style: PromptStyle) -> list[TaskSpec]:
    """Return the tasks that some task and group names stand for, each once."""
    configs = _configs()
    specs = {}
    for given in names:
        # Every report has the disease groups and the total.
        name = given.removesuffix("_by_disease").removesuffix("_total")
        if name not in configs:
            raise InputError(f"{name!r} is no PediaBench task. Use {', '.join(sorted(configs))}.")
        tasks = configs[name]["task"] if "group" in configs[name] else [name]
        for task in tasks:
            config = configs[task]
            if config.get("dataset_kwargs", {}).get("shuffled"):
                raise InputError(
                    f"{task} gives no PediaBench score. Use `pediabench robustness`, which pairs "
                    "shuffled options with the usual ones, or run the task with lm_eval."
                )
            kind = QuestionType(config["dataset_name"])
            generation = generation_for(config["generation_kwargs"], kind, style)
            specs[task] = TaskSpec(
                task, kind, by_likelihood=not generation, generation=generation or {}
            )
    return list(specs.values())


def generation_for(
    task_settings: Mapping[str, Any] | None, kind: QuestionType, style: PromptStyle
) -> dict[str, Any] | None:
    """Return a task's generation settings, with the token limit of a user's prompt file if any.

    A likelihood task has no such settings, and gives None.
    """
    if task_settings is None:
        if style.reasons_first(kind):
            raise InputError(
                f"The {style.name} prompt asks for reasons first, and a likelihood task leaves no "
                "room for them. Use the tasks without _ll, or another prompt style."
            )
        return None
    limit = {"max_gen_toks": style.max_tokens[kind]} if kind in style.max_tokens else {}
    return _with_one_limit(task_settings) | limit


def _with_one_limit(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Rename the token limit to max_gen_toks from any of lm-eval's names, and make until a list."""
    limits = [settings[name] for name in _LIMIT_NAMES if name in settings]
    others = {name: value for name, value in settings.items() if name not in _LIMIT_NAMES}
    if isinstance(others.get("until"), str):
        others["until"] = [others["until"]]
    if limits:
        others["max_gen_toks"] = limits[0]
    return others


def as_sent(
    generation: Mapping[str, Any], kind: QuestionType, style: PromptStyle, ends_turns: bool
) -> dict[str, Any]:
    """Adapt the settings to a model that ends its own turns, or to a base model, which does not."""
    if not ends_turns:
        limit = generation.get("max_gen_toks", style.fixed_limit(kind))
        return {**generation, "max_gen_toks": limit}
    return without_our_stops(generation)


def without_our_stops(generation: Mapping[str, Any]) -> dict[str, Any]:
    """Drop a base model's stop strings. Thinking may restate the question, and would be stopped."""
    has_our_stops = list(generation.get("until", ())) == list(BASE_MODEL_STOPS)
    return {**generation, "until": []} if has_our_stops else dict(generation)


def request_fields(generation: Iterable[str]) -> set[str]:
    """Name generation settings as a request to a server does."""
    return {"stop" if name == "until" else name for name in generation}


@lru_cache(maxsize=len(QuestionType))
def _example_pool(kind: QuestionType, source: str | None, sha256: str) -> ExamplePool:
    """Return a workbook's pool. It takes seconds to fill, so it is cached by the content's hash."""
    return ExamplePool(load_questions(kind, source))


def _own_questions(settings: RunSettings, types: Collection[QuestionType]) -> OwnQuestions | None:
    """Read the user's own questions, if the settings name any. They must have one of `types`."""
    if settings.questions is None:
        if holds_own_questions(settings.folder):  # said before any workbook is downloaded
            raise InputError(
                f"{settings.folder} holds a run of your own questions. To continue it, give that "
                "folder for `questions` too. Or choose another `out`."
            )
        return None
    own = read_own_questions(Path(settings.questions).expanduser())
    if not own.by_type.keys() & set(types):
        wanted, present = (", ".join(kind.label for kind in some) for some in (types, own.by_type))
        raise InputError(
            f"{settings.questions} has no questions of the types to ask ({wanted}), but only "
            f"{present}. Add some, or see `tasks`."
        )
    return own


def _style(settings: RunSettings) -> PromptStyle:
    """Load the prompts. A run is continued with the built-in ones that it was begun with."""
    folder = settings.folder
    log = folder / REPLIES
    if not (is_run_folder(folder) and log.is_file() and log.stat().st_size):
        return load_prompt_style(settings.prompt_style, VERSION)
    manifest = read_manifest(folder)
    stored = manifest.request.prompts if manifest.request else None
    if stored and stored.name == settings.prompt_style:
        return stored
    version = next((setup.task_version for setup in manifest.provenance.setups.values()), VERSION)
    return load_prompt_style(settings.prompt_style, version)


def _specs(settings: RunSettings, style: PromptStyle) -> dict[QuestionType, TaskSpec]:
    specs: dict[QuestionType, TaskSpec] = {}
    overrides = checked_overrides(settings.generation_overrides)
    for spec in task_specs(settings.task_names, style):
        if spec.type in specs:
            raise InputError(
                f"{specs[spec.type].name} and {spec.name} both answer the {spec.type.label} "
                "questions. Run them into separate folders."
            )
        if spec.by_likelihood and settings.reasoning:
            raise InputError(f"{spec.name} leaves no room to think. Drop it, or `reasoning=True`.")
        generation = {} if spec.by_likelihood else {**spec.generation, **overrides}
        specs[spec.type] = replace(spec, generation=generation)
    return {kind: specs[kind] for kind in QuestionType if kind in specs}


def checked_overrides(gen_kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Return the user's `gen_kwargs`, checked and in one spelling."""
    given = _with_one_limit(gen_kwargs)
    limit, temperature = given.get("max_gen_toks", 1), given.get("temperature", 0)
    if type(limit) is not int or limit < 1:
        raise InputError(f"max_gen_toks in `gen_kwargs` is {limit!r}. Give 1 or more.")
    if type(temperature) not in (int, float) or not 0 <= temperature < float("inf"):
        raise InputError(f"temperature in `gen_kwargs` is {temperature!r}. Give 0 or more.")
    if "until" in given:
        stops = given["until"] if isinstance(given["until"], list | tuple) else [given["until"]]
        if not all(isinstance(stop, str) for stop in stops):
            raise InputError("until in `gen_kwargs` must be text, or a list of texts in quotes.")
        given["until"] = list(stops)
    if given.get("do_sample") and not temperature:
        raise InputError("do_sample in `gen_kwargs` needs a temperature above 0 beside it.")
    if temperature:
        # lm-eval would let the task's do_sample outrank a temperature.
        given = {"do_sample": True} | given | {"temperature": float(temperature)}
    return given


@cache
def _configs() -> dict[str, dict[str, Any]]:
    return {path.stem: _read_config(path.name) for path in TASK_FOLDER.glob("pediabench*.yaml")}


def _read_config(file_name: str) -> dict[str, Any]:
    config: dict[str, Any] = yaml.load(read_text(TASK_FOLDER / file_name, MEGABYTE), _Loader)
    if "include" not in config:
        return config
    included = _read_config(config.pop("include"))
    return included | config


class _Loader(yaml.SafeLoader):
    """Leaves lm-eval's !function references as text."""


_Loader.add_constructor("!function", lambda _, node: node.value)
