"""Parsing `model_args` and `gen_kwargs`, and the one table that classifies their names.

A name that the table lacks is taken as part of the tested system, and as possibly secret.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from pediabench_lm.core.errors import InputError

# The request fields that say how a reply travels, and not what it is.
STREAMING_FIELDS = ("stream", "stream_options")
# The names by which chat templates and APIs know their thinking switch.
THINKING_SWITCHES = ("enable_thinking", "thinking")

# Quoted text counts only where a value starts, since a path may hold an apostrophe.
_QUOTED = r"""(?<=[=:,(\[{])\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
# A Chinese keyboard types these. They also occur in text, so they count only before NAME=.
_WIDE_COMMA = r"[，；、](?=\s*[A-Za-z_][A-Za-z0-9_.-]*\s*[=＝])"
_TOKEN = re.compile(rf"{_QUOTED}|(?P<comma>,|{_WIDE_COMMA})|[()\[\]{{}}]")
_KEYWORDS = {"true": True, "false": False, "none": None}


class Kind(NamedTuple):
    """What an argument changes, and who may see its text.

    Attributes:
        role: "model" names the model, and "checkpoint" chooses among its files. "system" is any
            other part of what is tested. "operation" changes no reply, so it may change freely.
        privacy: "public" text is published, and "private" text is only stored in the run folder.
            "secret" text is never stored. A switch or a small number is always public.
        is_name: Whether the value is text even if it looks like a number, as revision=0001 does.
    """

    role: Literal["model", "checkpoint", "system", "operation"]
    privacy: Literal["public", "private", "secret"]
    is_name: bool = False


# The names of a model come with the most specific first, as lm-eval ranks them.
_TABLE = {
    Kind("model", "private", is_name=True): "peft delta pretrained model path engine",
    Kind("checkpoint", "public", is_name=True): "revision",
    Kind("checkpoint", "private", is_name=True): "gguf_file lora_local_path subfolder",
    Kind("system", "public"): """
        bnb_4bit_compute_dtype bnb_4bit_quant_type dtype effort kv_cache_dtype quantization
        reasoning_effort thinking_level type
    """,
    Kind("system", "private", is_name=True): "eos_string tokenizer tokenizer_revision",
    Kind("system", "private"): """
        attn_implementation autogptq backend bad_words base_url difficulty load_format max_length
        max_model_len mixed_precision_dtype prompt_style reasoning_parser seed service_tier
        softmax_dtype stop think_end_token tokenizer_backend tokenizer_mode torch_dtype
        truncation_side until verbosity version
    """,
    Kind("operation", "private", is_name=True): "cache_dir",
    Kind("operation", "private"): "device device_map key_env",
    Kind("operation", "secret", is_name=True): "api_key auth_token token",
    Kind("operation", "secret"): """
        batch_size data_parallel_size gpu_memory_utilization header max_batch_size max_retries
        num_concurrent parallelize tensor_parallel_size timeout trust_remote_code
    """,
}
_KINDS = {name: kind for kind, names in _TABLE.items() for name in names.split()}

NAMING_ARGUMENTS = tuple(name for name, kind in _KINDS.items() if kind.role == "model")
CHECKPOINT_ARGUMENTS = tuple(
    name for name, kind in _KINDS.items() if kind.role in ("model", "checkpoint")
)


def kind_of(name: str) -> Kind:
    """Look an argument up in the table."""
    return _KINDS.get(name, Kind("system", "secret"))


def without_operation(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Keep only the arguments that can change a reply."""
    return {name: value for name, value in arguments.items() if kind_of(name).role != "operation"}


def names_as_text(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Turn names that were given as numbers or paths into text."""
    converted = dict(arguments)
    for key, value in arguments.items():
        if kind_of(key).is_name and (type(value) in (int, float) or isinstance(value, PurePath)):
            converted[key] = str(value)
    return converted


def parse_arguments(given: Mapping[str, Any] | str, argument: str) -> dict[str, Any]:
    """Parse `a=1,b=2` or JSON, as the lm_eval command does.

    Unlike there, a name stays as it is written: 3.10 is not 3.1, and 0001 is not 1.
    Errors name `argument` and never quote the text, which may hold a key.
    """
    if not isinstance(given, str):
        return names_as_text(given)
    if given.lstrip().startswith("{"):
        return _parse_json(given, argument)
    arguments = {}
    for number, pair in enumerate(filter(str.strip, _split_at_commas(given)), 1):
        name, *value = re.split("[=＝]", pair, maxsplit=1)
        if not value or not name.strip():
            raise InputError(f"Item {number} of {argument} is not NAME=VALUE. Write a=1,b=2.")
        name, text = name.strip(), value[0].strip()
        arguments[name] = _value_or_name(name, _parse_value(text), text)
    return arguments


def _parse_json(text: str, argument: str) -> dict[str, Any]:
    try:
        values = json.loads(text)
        written = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        raise InputError(f"{argument} is not valid JSON. Put its text in double quotes.") from None
    return {name: _value_or_name(name, value, written[name]) for name, value in values.items()}


def _value_or_name(name: str, value: Any, written: str) -> Any:
    """The parsed value, or the text as written if it is a name that looks like a number."""
    is_number = type(value) in (int, float, complex)
    return written if is_number and kind_of(name).is_name else value


def _split_at_commas(text: str) -> Iterator[str]:
    """Split at the commas outside quotes and brackets."""
    start = depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth = max(0, depth - 1)
        elif token["comma"] and depth == 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _parse_value(text: str) -> Any:
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    for read in (int, float, json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(text)
    return text
