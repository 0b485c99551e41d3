"""What each task asks of a model, read from its YAML without importing lm-eval."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, read_text
from pediabench_lm.core.locations import TASK_FOLDER
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.prompts import BASE_MODEL_STOPS, PromptStyle

# lm-eval's defaults, which the tasks keep: between a prompt and its answer, and between examples.
TARGET_DELIMITER = " "
FEWSHOT_DELIMITER = "\n\n"
_LIMIT_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class TaskSpec:
    name: str
    type: QuestionType
    by_likelihood: bool
    generation: Mapping[str, Any]  # a limit in it is the user's; empty for likelihood tasks


def task_specs(names: Iterable[str], style: PromptStyle) -> list[TaskSpec]:
    """The tasks that some task and group names stand for, each once."""
    configs = _configs()
    specs = {}
    for name in (name.removesuffix("_by_disease") for name in names):  # a report has the groups
        if name not in configs:
            raise InputError(f"{name!r} is no PediaBench task. Use {', '.join(sorted(configs))}.")
        for leaf in configs[name]["task"] if "group" in configs[name] else [name]:
            config = configs[leaf]
            if config.get("dataset_kwargs", {}).get("shuffled"):
                raise InputError(
                    f"{leaf} gives no PediaBench score. Use `pediabench robustness`, which pairs "
                    "shuffled options with the usual ones, or run the task with lm_eval."
                )
            kind = QuestionType(config["dataset_name"])
            generation = generation_for(config["generation_kwargs"], kind, style)
            specs[leaf] = TaskSpec(leaf, kind, not generation, generation or {})
    return list(specs.values())


def generation_for(
    task_settings: Mapping[str, Any] | None, kind: QuestionType, style: PromptStyle
) -> dict[str, Any] | None:
    """A task's generation settings, with the token limit of a user's prompt file if it has one."""
    if task_settings is None:
        if style.reasons_first(kind):
            raise InputError(
                f"The {style.name} prompt asks for reasons first, and a likelihood task leaves no "
                "room for them. Use the tasks without _ll, or another prompt style."
            )
        return None
    limit = {"max_gen_toks": style.max_tokens[kind]} if kind in style.max_tokens else {}
    return with_one_limit(task_settings) | limit


def with_one_limit(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With the token limit as max_gen_toks, by whichever of lm-eval's names it was given."""
    limits = [settings[name] for name in _LIMIT_NAMES if name in settings]
    others = {name: value for name, value in settings.items() if name not in _LIMIT_NAMES}
    if isinstance(others.get("until"), str):
        others["until"] = [others["until"]]
    return others | {"max_gen_toks": limits[0]} if limits else others


def as_sent(
    generation: Mapping[str, Any], kind: QuestionType, style: PromptStyle, ends_turns: bool
) -> dict[str, Any]:
    """The settings for a model that ends its own turns, or for a base model, which never does."""
    if not ends_turns:
        return {
            **generation,
            "max_gen_toks": generation.get("max_gen_toks", style.fixed_limit(kind)),
        }
    # Thinking and reasons often restate the question, which a stop string takes for the next one.
    has_our_stops = list(generation.get("until", ())) == list(BASE_MODEL_STOPS)
    return {**generation, "until": []} if has_our_stops else dict(generation)


class _Loader(yaml.SafeLoader):
    """Leaves lm-eval's !function references as text."""


_Loader.add_constructor("!function", lambda _, node: node.value)


def _read_config(file_name: str) -> dict[str, Any]:
    config: dict[str, Any] = yaml.load(read_text(TASK_FOLDER / file_name, MEGABYTE), _Loader)
    return _read_config(config.pop("include")) | config if "include" in config else config


@cache
def _configs() -> dict[str, dict[str, Any]]:
    return {path.stem: _read_config(path.name) for path in TASK_FOLDER.glob("pediabench*.yaml")}
