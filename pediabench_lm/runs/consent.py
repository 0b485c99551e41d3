"""Keeping a folder, which may come from someone else, from sending a key or running code.

Each such step has a short name, such as MY_KEY@https://host/v1. A folder's settings take a step
only if the user names it now, or has named it for that folder before.
"""

import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pediabench_lm.core.arguments import CHECKPOINT_ARGUMENTS, NAMING_ARGUMENTS
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import cache_folder, write_atomically
from pediabench_lm.core.redaction import REDACTED, redact
from pediabench_lm.core.text import fingerprint
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.addresses import belongs_to

Steps = dict[str, str]  # what each step does, by its name

# Other backends find keys of their own, or run a model's code by default, as sglang does.
PLAIN_BACKENDS = (
    *("hf", "vllm", "gguf", "dummy", "local-chat-completions", "local-completions"),
    *("openai-chat-completions", "openai-completions"),
    *("anthropic-chat", "anthropic-chat-completions"),
)
# A backend hands other names on to its libraries. There weights_only=False runs a checkpoint's
# code, and attn_implementation can name code on the Hub. So only these count as harmless.
_PLAIN_ARGUMENTS = """
    add_bos_token base_url batch_size data_parallel_size device device_map dtype enable_thinking
    eos_string gpu_memory_utilization key_env load_in_4bit load_in_8bit max_batch_size max_gen_toks
    max_length max_model_len max_retries num_concurrent parallelize seed tensor_parallel_size
    think_end_token timeout tokenized_requests tokenizer tokenizer_backend tokenizer_revision
"""
_PLAIN = {*_PLAIN_ARGUMENTS.split(), *CHECKPOINT_ARGUMENTS, "trust_remote_code"}


def model_steps(
    backend: str | None, model_args: Mapping[str, Any], gen_kwargs: Mapping[str, Any]
) -> Steps:
    """List what a model's settings do that needs the user's choice. No name holds a secret."""
    arguments, generation = redact(model_args), redact(gen_kwargs)
    address, variable = arguments.get("base_url"), arguments.get("key_env")
    steps = {}
    if variable and not (address and belongs_to(str(variable), str(address))):
        place = address or backend
        steps[f"{variable}@{place}"] = f"send the key in {variable} to {place}"
    for name, value in (*arguments.items(), *generation.items()):
        if address and REDACTED in str(value):
            steps[f"{name}@{address}"] = f"send your {name} to {address}"

    names = (*NAMING_ARGUMENTS, "lora_local_path", "tokenizer")
    sources = [arguments[name] for name in names if arguments.get(name)]
    if arguments.get("trust_remote_code"):
        steps |= {f"code@{source}": f"run the code that comes with {source}" for source in sources}
    if backend and backend not in PLAIN_BACKENDS:
        for place in filter(None, [address, *sources] if address or sources else ["its default"]):
            steps[f"{backend}@{place}"] = (
                f"use {backend} on {place}, which may send a key or run code"
            )

    unusual = [(name, value) for name, value in arguments.items() if name not in _PLAIN]
    # Some backends let one request have another address, or its own code.
    for name, value in generation.items():
        if any(word in f"{name}={value}" for word in ("base_url", "trust_remote_code")):
            unusual.append((name, value))
    for name, value in unusual:
        steps[f"{name}={value}"] = f"set {name}={value}, which is not known to be harmless"
    return steps


def judge_steps(judge: JudgeSettings | None) -> Steps:
    """List the keys that a judge is sent, but for a provider's own key at its own address."""
    steps = {}
    for juror in judge.everyone() if judge else ():
        variable = next((v for v in juror.key_variables if os.environ.get(v, "").strip()), None)
        if variable and not belongs_to(variable, juror.url):
            steps[f"{variable}@{juror.url}"] = f"send the key in {variable} to {juror.url}"
    return steps


def remember(folder: Path, steps: Iterable[str]) -> None:
    """Note that this user chose these steps for this folder. Only fingerprints are written."""
    for name in steps:
        if not _was_chosen(folder, name):
            with suppress(PediaBenchError):  # without a cache, the user names them again
                note = _note_of(folder, name)
                write_atomically(note, note.name.encode())


def require_choice(folder: Path, steps: Steps, allowed: Iterable[str]) -> None:
    """Raise InputError for the steps that are neither allowed now nor chosen before."""
    allowed = {allowed} if isinstance(allowed, str) else set(allowed)
    new = {
        _one_line(name): _one_line(effect)
        for name, effect in steps.items()
        if _one_line(name) not in allowed and not _was_chosen(folder, name)
    }
    if new:
        lines = [
            f"Nothing was sent or loaded. The settings in {folder} would:",
            *(f"  {effect}" for effect in new.values()),
            "You have not chosen that for this folder. If you want it, add:",
            "  " + " ".join(f"--allow {shlex.quote(name)}" for name in new),
        ]
        raise InputError("\n".join(lines))


def _one_line(text: str) -> str:
    """Spell out the characters with which a stored text could hide or fake a part of a message."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _note_of(folder: Path, name: str) -> Path:
    # The folder counts too: a variable such as the judge's holds another key for each server.
    choice = [os.path.expanduser("~"), str(folder.resolve()), name]  # noqa: PTH111  it never raises
    return cache_folder() / "choices" / fingerprint(ascii(choice))


def _was_chosen(folder: Path, name: str) -> bool:
    """Whether this user left a note of the step. Others may write to a shared cache."""
    note = _note_of(folder, name)
    try:
        is_own = not hasattr(os, "getuid") or note.lstat().st_uid == os.getuid()
        return is_own and note.read_bytes() == note.name.encode()
    except OSError:
        return False
