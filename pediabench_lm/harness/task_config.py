"""Checking a task's YAML. Each of lm-eval's keys is obeyed and recorded, or refused by name."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import WEIGHTED_TYPES, QuestionType
from pediabench_lm.dataset.convert import SPLIT

Config = Mapping[str, Any]

_READ_BY_RULES = "our rules read each whole reply, and a filter would hide a failed call. Remove it"
_NO_MEDIA = "the questions are only text. Remove it"
# The keys that cannot work, each with the reason and the mend.
_REFUSED = {
    "doc_to_choice": "the choices are the question's letters, or 对 and 错. Remove it",
    "doc_to_image": _NO_MEDIA,
    "doc_to_audio": _NO_MEDIA,
    "filter_list": _READ_BY_RULES,
    "training_split": "examples come from fewshot_split. Name the split there",
    "use_prompt": "promptsource has no prompts for these questions. Use doc_to_text",
    "validation_split": "questions come from test_split. Name the split there",
}
# The keys that change what the model is shown, with lm-eval's defaults.
_PROMPT_KEYS = {
    "doc_to_text": None,
    "doc_to_target": None,
    "gen_prefix": None,
    "target_delimiter": " ",
    "fewshot_delimiter": "\n\n",
    "fewshot_config": None,
}
_KEY_COLUMN = ("answer", "{{answer}}")


def refusal(config: Config, key: str, reason: str) -> InputError:
    """Make the error for a key of this task's YAML that cannot be obeyed."""
    source = (config.get("metadata") or {}).get("config_source", "inline")
    place = f"Task {config.get('task')}" + ("" if source == "inline" else f" ({source})")
    return InputError(f"{place}: {key} cannot be used: {reason}.")


def check_config(config: Config, known_keys: Collection[str]) -> None:
    """Refuse the keys that no task of ours can obey."""
    for key, value in config.items():
        if key not in known_keys:
            raise refusal(config, key, "lm-eval has no such key. Check its spelling")
        if key in _REFUSED and value is not None:
            raise refusal(config, key, _REFUSED[key])
    if config.get("repeats", 1) != 1:
        reason = "only the first reply would count. Use `pediabench robustness --repeats N`"
        raise refusal(config, "repeats", reason)
    if str(config.get("doc_to_target") or "answer").replace(" ", "") not in _KEY_COLUMN:
        reason = (
            "a question's key is its answer column. To change keys, use process_docs, and to "
            "change the examples' replies, doc_to_target in fewshot_config"
        )
        raise refusal(config, "doc_to_target", reason)
    if config.get("process_results") and not callable(config["process_results"]):
        raise refusal(config, "process_results", "it is no function. Write !function before it")
    examples = config.get("fewshot_config") or {}
    for key in ("fewshot_indices", "doc_to_choice"):
        if examples.get(key):
            raise refusal(config, f"{key} in fewshot_config", "use samples there instead")
    for key in ("sampler", "process_docs"):
        if examples.get(key) not in (None, "default") and not has_own_examples(config):
            reason = (
                "examples from the tested questions are drawn so that they give no answer away. "
                "Remove it, or give samples or a split of your own"
            )
            raise refusal(config, f"{key} in fewshot_config", reason)


def type_named(config: Config) -> QuestionType:
    """Return the question type of a task that asks only one."""
    names = [kind.value for kind in QuestionType]
    if config.get("dataset_name") not in names:
        raise refusal(config, "dataset_name", f"it names the question type: {', '.join(names)}")
    return QuestionType(config["dataset_name"])


def is_by_likelihood(config: Config, kinds: Collection[QuestionType]) -> bool:
    """Whether the task compares its choices' likelihoods. Refuses any third way of asking."""
    output_type = config.get("output_type", "generate_until")
    if output_type == "multiple_choice" and set(kinds) <= set(WEIGHTED_TYPES):
        return True
    if output_type != "generate_until":
        reason = "it must be generate_until, or multiple_choice for ToF and MC"
        raise refusal(config, f"output_type: {output_type}", reason)
    return False


def check_metrics(config: Config, available: Collection[str]) -> None:
    """Refuse a listed metric that neither we nor the task's own function would give."""
    if config.get("process_results"):
        return
    for entry in config.get("metric_list") or ():
        name = entry.get("metric")
        if name not in available:
            reason = f"this task gives {', '.join(available)}. For others, add process_results"
            raise refusal(config, f"{getattr(name, '__name__', name)} in metric_list", reason)


def full_metric_list(config: Config) -> list[dict[str, Any]] | None:
    """Complete each entry of metric_list, since lm-eval has no defaults for our metrics."""
    if not config.get("metric_list"):
        return None
    defaults = {"aggregation": "mean", "higher_is_better": True}
    is_ours = not config.get("process_results")
    return [defaults | entry if is_ours else entry for entry in config["metric_list"]]


def example_split(config: Config) -> str | None:
    """Return the split that the examples come from, unless it is the one that is tested."""
    split = (config.get("fewshot_config") or {}).get("split") or config.get("fewshot_split")
    return None if split == (config.get("test_split") or SPLIT) else split


def has_own_examples(config: Config) -> bool:
    """Whether the YAML gives few-shot examples from outside the tested questions."""
    return bool(example_split(config) or (config.get("fewshot_config") or {}).get("samples"))


def prompt_changes(config: Config) -> dict[str, Any]:
    """Return the keys that change the prompt, with functions as their source, for a fingerprint."""
    changed = {
        key: _as_text(config[key])
        for key, default in _PROMPT_KEYS.items()
        if config.get(key) not in (None, default)
    }
    if example_split(config):
        changed["fewshot_split"] = example_split(config)
    return changed


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as_text(inner) for key, inner in value.items()}
    if not callable(value):
        return value
    try:
        return inspect.getsource(value)
    except (OSError, TypeError):
        return repr(value)
