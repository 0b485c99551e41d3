"""What a run is asked to do."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import NAMING_ARGUMENTS, TEXT_ARGUMENTS, names_as_text
from pediabench_lm.core.redaction import is_secret
from pediabench_lm.dataset.fewshot import DEFAULT_SEED
from pediabench_lm.dataset.prompts import DEFAULT_STYLE, PromptStyle
from pediabench_lm.models.function import is_function
from pediabench_lm.models.loading import ModelChoice

MOST_SHARDS = 100_000
_BATCH_SIZE = re.compile(r"[1-9][0-9]*|auto(:[1-9][0-9]*)?")
# Quoted text counts only where a value starts, since a path may hold an apostrophe.
_QUOTED = r"""(?<=[=:,(\[{])\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
# A Chinese keyboard types these. They also occur in text, so they count only before NAME=.
_WIDE_COMMA = r"[，；、](?=\s*[A-Za-z_][A-Za-z0-9_.-]*\s*[=＝])"
_MARK = re.compile(rf"{_QUOTED}|(?P<comma>,|{_WIDE_COMMA})|[()\[\]{{}}]")
_INNER_SETTING = re.compile(r"[\s,;&，；、]([A-Za-z_][A-Za-z0-9_-]*)\s*[=＝:：]")
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class RunSettings:
    """The options of `pediabench run`. Arguments are a mapping, `a=1,b=2` or JSON."""

    out: str | Path
    model: Any = "hf"  # the name of an lm-eval backend, a ready LM, or a function of the prompt
    model_args: Mapping[str, Any] | str = field(default_factory=dict, repr=False)
    tasks: Sequence[str] | str = "pediabench"
    limit: int | None = None  # questions of each type
    shard: tuple[int, int] | None = None  # I of N, counted from 1
    demo: bool = False
    prompt_style: str | Path | PromptStyle = DEFAULT_STYLE
    num_fewshot: int = 0
    system_instruction: str | None = None
    apply_chat_template: bool | None = None  # None: if the model has one
    gen_kwargs: Mapping[str, Any] | str = field(default_factory=dict)
    reasoning: bool = False
    device: str | None = None
    batch_size: int | str | None = None
    tuned: bool | None = None  # False: lm-eval's stock Hugging Face path. None: by the device
    seed: int = DEFAULT_SEED
    sample: int | None = None  # questions in all, from which the full scores are estimated

    def __post_init__(self) -> None:
        for name, size in (("limit", self.limit), ("sample", self.sample)):
            if size is not None and not isinstance(size, Integral):
                raise InputError(f"`{name}` is {size!r}. Give a whole number of questions.")
        if self.limit is not None and self.limit < 1:
            raise InputError(f"`limit` is {self.limit}. Give 1 or more questions of each type.")
        if self.sample is not None and self.limit is not None:
            raise InputError("Give `sample` or `limit`. Only `sample` estimates the full scores.")
        if self.num_fewshot < 0:
            raise InputError(f"`num_fewshot` is {self.num_fewshot}. Give 0 or more.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1] <= MOST_SHARDS:
            raise InputError(
                f"There is no shard {self.shard[0]}/{self.shard[1]}. Shards count from 1/N to N/N, "
                f"with N up to {MOST_SHARDS:,}."
            )
        if self.batch_size is not None and not _BATCH_SIZE.fullmatch(str(self.batch_size)):
            raise InputError(f"`batch_size` is {self.batch_size}. Give auto, or 1 or more.")
        if not self.task_names:
            raise InputError("`tasks` names no task. Leave it out to run all five types.")

    @property
    def folder(self) -> Path:
        return Path(self.out).expanduser()

    @property
    def task_names(self) -> list[str]:
        words = self.tasks if isinstance(self.tasks, str) else ",".join(self.tasks)
        return words.replace(",", " ").split()

    @property
    def model_arguments(self) -> dict[str, Any]:
        return parse_arguments(self.model_args, "`model_args`")

    @property
    def generation_overrides(self) -> dict[str, Any]:
        return parse_arguments(self.gen_kwargs, "`gen_kwargs`")

    def model_choice(self) -> ModelChoice:
        arguments = self.model_arguments
        if is_function(self.model) and (self.generation_overrides or self.apply_chat_template):
            raise InputError(
                "A function gets only the prompt's text, so `gen_kwargs` and "
                "`apply_chat_template=True` cannot take effect. Drop them."
            )
        for name in (*NAMING_ARGUMENTS, "base_url"):
            value = arguments.get(name)
            own = value.partition("?")[0] if isinstance(value, str) else ""
            if any(map(is_secret, _INNER_SETTING.findall(own))):
                raise InputError(
                    f"{name} in `model_args` runs on into a key. Write NAME=VALUE for each "
                    "setting, with commas between them."
                )
        return ModelChoice(
            self.model,
            arguments,
            self.device,
            self.batch_size,
            self.tuned,
            self.seed,
            self.reasoning,
            self.apply_chat_template,
            required={"stop" if name == "until" else name for name in self.generation_overrides},
        )


def parse_arguments(given: Mapping[str, Any] | str, argument: str) -> dict[str, Any]:
    """As the lm_eval command reads them. Errors never quote the text, which may hold a key.

    Unlike there, a name stays as it is written: 3.10 is not 3.1, and 0001 is not 1.
    """
    if not isinstance(given, str):
        return names_as_text(given)
    if given.lstrip().startswith("{"):
        try:
            written = json.loads(given, parse_int=str, parse_float=str)
            return {k: _kept(k, value, written[k]) for k, value in json.loads(given).items()}
        except (ValueError, RecursionError):
            raise InputError(
                f"{argument} is not valid JSON. Put its text in double quotes."
            ) from None
    arguments = {}
    for number, pair in enumerate(filter(str.strip, _split(given)), 1):
        name, *value = re.split("[=＝]", pair, maxsplit=1)
        if not value or not name.strip():
            raise InputError(f"Item {number} of {argument} is not NAME=VALUE. Write a=1,b=2.")
        name, text = name.strip(), value[0].strip()
        arguments[name] = _kept(name, _parse_value(text), text)
    return arguments


def _kept(name: str, value: Any, written: str) -> Any:
    return written if name in TEXT_ARGUMENTS and type(value) in (int, float, complex) else value


def _split(text: str) -> Iterator[str]:
    """At the commas outside quotes and brackets."""
    start = depth = 0
    for mark in _MARK.finditer(text):
        depth = max(0, depth + (mark[0] in "([{") - (mark[0] in ")]}"))
        if mark["comma"] and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]


def _parse_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (int, float, json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(text)
    return text


def parse_shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)):
        raise InputError(f"`shard` is {text!r}. Write I/N, as in 2/8.")
    return int(match[1]), int(match[2])
