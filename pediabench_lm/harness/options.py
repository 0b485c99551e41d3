"""Reading our options from lm-eval's --metadata, which also holds its --model_args."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError
from rapidfuzz.distance import OSA

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.redaction import is_secret, runs_into_key, secrets_in
from pediabench_lm.core.settings import Option, options_of
from pediabench_lm.dataset.prompts import DEFAULT_STYLE, PromptStyle, load_prompt_style
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.scoring.weights import DifficultyTable, read_table

# Each field of JudgeSettings, by its key: the flag of `pediabench report`, with underscores.
JUDGE_FIELDS = {
    "judge_model" if name == "models" else f"judge_{name}": name
    for name in options_of(JudgeSettings)
}
_KEYS = ("prompt_style", "difficulty", *JUDGE_FIELDS)

# What people give a server that needs no key.
_PLACEHOLDERS = {"", "empty", "none", "dummy", "ollama", "lm-studio", "x", "true", "false"}
_SHORTEST_KEY = 8  # in a URL
_URL = re.compile(r"https?://[^\s,]+")
_AZURE_QUERY = re.compile(r"\?api-version=[\w.-]{1,24}$")
_VARIABLE_FOR = {"token": "HF_TOKEN", "use_auth_token": "HF_TOKEN"}


@dataclass(frozen=True)
class Options:
    """What --metadata asks of our tasks."""

    style: PromptStyle
    table: DifficultyTable | None
    table_path: str | None
    judge: JudgeSettings | None
    judge_flags: Sequence[str]  # the same judge, as `pediabench report` takes it


def read_options(metadata: Mapping[str, Any]) -> Options:
    """Read and check our keys. All tasks share the metadata, so other keys are left alone."""
    for key in metadata:
        _refuse_misspelling(str(key))
    of_judge = {key: metadata[key] for key in JUDGE_FIELDS if metadata.get(key) is not None}
    judge = _read_judge(of_judge) if of_judge else None
    refuse_keys(metadata, "--model_args")
    path = str(metadata["difficulty"]) if metadata.get("difficulty") else None
    style = load_prompt_style(str(metadata.get("prompt_style") or DEFAULT_STYLE))
    table = read_table(path) if path else None
    return Options(style, table, path, judge, list(_as_flags(of_judge)))


@contextmanager
def judge_keys_in_errors() -> Iterator[None]:
    """Name the judge's settings in an error as --metadata spells them."""
    try:
        yield
    except PediaBenchError as error:
        raise type(error)(with_judge_keys(str(error))) from None


def with_judge_keys(text: str) -> str:
    """Replace each field of JudgeSettings in backticks by its key in --metadata."""
    for key, name in JUDGE_FIELDS.items():
        text = text.replace(f"`JudgeSettings.{name}`", key)
    return text


def refuse_keys(arguments: Mapping[str, Any], place: str) -> None:
    """Refuse an API key among settings that lm-eval writes to its results, and above its table."""
    for name, value in arguments.items():
        if isinstance(value, Mapping):
            refuse_keys(value, place)
        elif _holds_key(str(name), value):
            mend = _VARIABLE_FOR.get(name, "a variable, and name that: key_env=MY_API_KEY")
            raise InputError(
                f"{name} in {place} holds a key, which lm-eval would write to its results. "
                f"Take it out, and put it in {mend}."
            )


def _holds_key(name: str, value: object) -> bool:
    if is_secret(name):
        return str(value).strip().lower().removeprefix("bearer ") not in _PLACEHOLDERS
    if name == "base_url":
        return _url_holds_key(str(value))
    return runs_into_key(str(value))


def _url_holds_key(url: str) -> bool:
    words = secrets_in({"base_url": _AZURE_QUERY.sub("", url)})
    return any(len(word) >= _SHORTEST_KEY for word in words)


def _refuse_misspelling(key: str) -> None:
    """Refuse an unknown judge_… key, and a key that is one typing error away from ours."""
    if key in _KEYS:
        return
    plain = re.sub(r"[\s-]+", "_", key.strip().lstrip("-").lower())
    nearest = min(_KEYS, key=lambda ours: OSA.distance(plain, ours))
    if OSA.distance(plain, nearest) <= 1:
        raise InputError(f"{key} in --metadata is no option of PediaBench. Write {nearest}.")
    if plain.partition("_")[0] == "judge":
        raise InputError(
            f"{key} in --metadata is no option of PediaBench's judge. Use "
            f"{', '.join(JUDGE_FIELDS)}. Its key goes in the variable PEDIABENCH_JUDGE_API_KEY."
        )


def _read_judge(given: Mapping[str, Any]) -> JudgeSettings:
    """Make the judge from the judge_… keys, and refuse any that holds a secret."""
    if "judge_model" not in given:
        raise InputError(f"{next(iter(given))} in --metadata needs a judge. Add judge_model.")
    options = options_of(JudgeSettings)
    fields = {
        JUDGE_FIELDS[key]: _judge_value(key, value, options[JUDGE_FIELDS[key]])
        for key, value in given.items()
    }
    with judge_keys_in_errors():
        judge = JudgeSettings(**fields)
        judge.load_rubric()
    # We leave the judge's settings out of our results, but any other task writes them to its own.
    texts = " ".join([*judge.models, judge.url or "", judge.fallback or ""])
    if any(map(_url_holds_key, _URL.findall(texts))):
        raise InputError(
            "The judge's URL in --metadata holds a key, which lm-eval would write to its results. "
            "Put it in PEDIABENCH_JUDGE_API_KEY, or grade later with `pediabench report`."
        )
    refuse_keys(judge.extra_body, "judge_extra_body")
    return judge


def _judge_value(key: str, value: Any, option: Option) -> Any:
    """Convert a value from JSON or from text, as the option's flag would."""
    if option.parse:
        return option.parse(value, key) if isinstance(value, str) else value
    if key == "judge_rubric" and isinstance(value, Mapping):
        return value
    if option.type == list[str] and isinstance(value, str):
        return [value]
    try:
        return TypeAdapter(option.type).validate_python(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]["msg"]
        raise InputError(f"{key} in --metadata: {problem}. Correct that value.") from None


def _as_flags(given: Mapping[str, Any]) -> Iterator[str]:
    """Yield the words that give the same judge_… values on our own command line."""
    for key, value in given.items():
        flag = "--" + key.replace("_", "-")
        if isinstance(value, bool):
            yield from [flag] if value else []
        elif isinstance(value, Mapping):
            # The flag for a rubric takes only a file.
            yield from (flag, "FILE" if key == "judge_rubric" else json.dumps(value))
        else:
            for item in value if isinstance(value, list | tuple) else [value]:
                yield from (flag, str(item))
