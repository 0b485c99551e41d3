"""The value of each condition, read from a run's provenance.

Each has one form, so that two ways of writing the same setting are equal. A condition that does
not apply is None.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pediabench_lm.core.arguments import CHECKPOINT_ARGUMENTS, STREAMING_FIELDS, without_operation
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import FUNCTION, Provenance, TemplateUse
from pediabench_lm.core.records import DataVersion, QuestionType
from pediabench_lm.core.redaction import REDACTED, is_secret
from pediabench_lm.core.served_names import ServedAs

_SAMPLING = re.compile(r"temperature|do_sample|num_beams|(top|min|typical)_[kpa]|\w+_penalty")
_UNUSED_WHEN_GREEDY = re.compile(r"(top|min|typical)_[kpa]")
_THINKING = re.compile(
    r"(.*\.)?(enable_thinking|think(ing)?(\.type)?|thinking_?(budget|level)|include_?thoughts"
    r"|reasoning[._](effort|enabled|max_tokens))",
    re.IGNORECASE,
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


@dataclass(frozen=True)
class Unknown:
    """A value that was not recorded, and so cannot be shown to equal another."""

    names: tuple[str, ...] = ()  # of the settings, where those are known


def model_conditions(provenance: Provenance) -> dict[str, Any]:
    """The conditions of the model and its server."""
    model = provenance.model
    arguments, hidden = flatten(without_operation(model.arguments))
    server, port = _server_and_port(arguments.pop("base_url", None))
    checkpoint = {name: arguments.pop(name) for name in CHECKPOINT_ARGUMENTS if name in arguments}
    return {
        "model": model.name or Unknown(),
        "revision": model.revision,
        "served_as": ServedAs.of(model.served_as, model.name or ""),
        "checkpoint": ({"revision": "main"} | checkpoint) if checkpoint else None,
        "backend": model.backend,
        "server": server if model.backend else None,
        "port": port,
        "model_settings": arguments if model.backend else None,
        "hidden_arguments": hidden,
    }


def run_conditions(provenance: Provenance) -> dict[str, Any]:
    """The conditions of the whole run."""
    shards = provenance.shards
    return {
        "edition": _question_set(provenance.data),
        "tasks": ", ".join(setup.task for setup in provenance.setups.values()),
        "shard": ", ".join(f"{i}/{shards.count}" for i in shards.present) if shards else "",
        "shard_count": shards.count if shards else None,
        "seed": provenance.seed,
        "software": provenance.versions or None,
    }


def _question_set(data: DataVersion) -> str:
    if data.is_own:
        return Message("own_set", fingerprint=data.fingerprint)
    return "demo" if data.edition == "demo" else "PediaBench"


def type_conditions(provenance: Provenance, kind: QuestionType) -> dict[str, Any]:
    """The conditions of how one question type was asked."""
    data = {"data": provenance.data.hashes.get(kind)}
    setup = provenance.setups.get(kind)
    if setup is None:
        return data | {"prompt": Unknown()}
    generation, hidden = flatten(
        {k: v for k, v in setup.generation.items() if k not in STREAMING_FIELDS}
    )
    sampling = {k: generation.pop(k) for k in list(generation) if _SAMPLING.fullmatch(k)}
    template = setup.template or TemplateUse()
    thinking = template.thinking
    if thinking is None:
        arguments, _ = flatten(provenance.model.arguments)
        thinking = _is_thinking_on(arguments | generation)
    values: dict[str, Any] = {
        "task": f"{setup.task} {setup.task_version}",
        "prompt": f"{setup.prompt_style} {setup.prompt}",
        "answer_place": (setup.answer_place or "") if setup.prompt_style == "custom" else None,
        "fair_sample": bool(setup.sample),
        "examples": setup.num_fewshot,
        "example_seed": _example_seed(provenance, kind),
        "system_instruction": setup.system_instruction or "",
        "chat_template": setup.chat_template,
        "date": template.date,
        "system_in_user_turn": template.system_in_user_turn or None,
        "thinking": thinking,
        "hidden_generation": hidden,
    }
    if provenance.model.backend == FUNCTION:  # it decides all this by itself
        values |= dict.fromkeys(("sampling", "thinking", "token_limit"), Message("by_the_function"))
    elif not setup.by_likelihood:
        limit = generation.pop("max_gen_toks", Message("as_needed"))
        values |= {
            "sampling": _normalized_sampling(sampling),
            "token_limit": limit,
            "generation": generation,
        }
    mixed = dict.fromkeys(values.keys() & setup.mixed, Unknown())  # merged parts differ in these
    return data | values | mixed


def _is_thinking_on(settings: Mapping[str, Any]) -> bool:
    """Whether thinking is switched on, in any of the ways that templates and providers have."""
    off = (None, False, 0, "disabled", "none", "off")
    return any(_THINKING.fullmatch(name) and value not in off for name, value in settings.items())


def _example_seed(provenance: Provenance, kind: QuestionType) -> int | Unknown | None:
    setup = provenance.setups[kind]
    if not setup.num_fewshot:
        return None
    if setup.fewshot_seed is not None:
        return setup.fewshot_seed
    # Where it was not recorded, our runner used the run's seed. lm-eval has another for examples.
    if "pediabench-lm" in provenance.versions and provenance.seed is not None:
        return provenance.seed
    return Unknown()


def _normalized_sampling(sampling: dict[str, Any]) -> dict[str, Any]:
    """Sampling settings in one form, so that two ways of writing them are equal."""
    numbers = {k: float(v) if type(v) is int else v for k, v in sampling.items()}
    samples = numbers.setdefault("temperature", 0.0) != 0  # None is a server's own
    if numbers.get("do_sample") == samples:
        del numbers["do_sample"]
    greedy = not samples and "do_sample" not in numbers
    if greedy:
        return {k: v for k, v in numbers.items() if not _UNUSED_WHEN_GREEDY.fullmatch(k)}
    return numbers


def flatten(settings: Mapping[str, Any]) -> tuple[dict[str, Any], Unknown | None]:
    """Flatten nested settings to dotted names, and leave out credentials.

    It returns the recorded values, and the names whose values were redacted.
    """

    def walk(inner: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in inner.items():
            if isinstance(value, Mapping):
                yield from walk(value, f"{prefix}{name}.")
            elif not is_secret(name):
                yield prefix + name, value

    known, hidden = {}, []
    for name, value in dict(walk(settings, "")).items():
        items = value if isinstance(value, list) else [value]
        if REDACTED in items:
            hidden.append(name)
        else:
            known[name] = value
    return known, (Unknown(tuple(hidden)) if hidden else None)


def _server_and_port(url: object) -> tuple[str, int | None]:
    """The server and its port, however the URL was written."""
    with suppress(ValueError):
        parts = urlsplit(str(url or ""))
        host = "localhost" if parts.hostname in _LOOPBACK else (parts.hostname or "")
        path = re.sub(r"(/v1)?(/chat)?(/completions)?/*$", "", parts.path)
        return host + path, parts.port
    return str(url), None
