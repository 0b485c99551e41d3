"""The conditions of a run: everything that can differ between two runs.

`POLICY` gives each its kind. The measure is what the scores are on, and must agree for runs to be
compared. The system is what is tested: a comparison shows how it differs. Operation is how the
work was done, which changes no score.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pediabench_lm.core.arguments import (
    CHECKPOINT_ARGUMENTS,
    STREAMING_FIELDS,
    kind_of,
    without_operation,
)
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import FUNCTION, Provenance, TemplateUse
from pediabench_lm.core.records import DataVersion, QuestionType
from pediabench_lm.core.redaction import REDACTED, is_secret
from pediabench_lm.core.served_names import ServedAs
from pediabench_lm.core.text import excerpt

Use = Literal["resume", "merge", "compare", "calibrate"]
# STOP refuses to resume, merge or calibrate, and makes runs not comparable.
Effect = Literal["-", "warn", "STOP"]
Kind = Literal["measure", "system", "operation"]
_IN_A_COMPARISON: Mapping[Kind, Effect] = {"measure": "STOP", "system": "warn", "operation": "-"}


class Policy(NamedTuple):
    """A condition's kind, which decides for comparisons, and its effect on the other uses."""

    kind: Kind
    resume: Effect
    merge: Effect
    calibrate: Effect
    argument: str = ""  # the argument of RunSettings that sets the condition

    @property
    def compare(self) -> Effect:
        return _IN_A_COMPARISON[self.kind]


# fmt: off
POLICY = {
    #                            kind       resume  merge   calibrate
    "model":              Policy("system",  "STOP", "STOP", "-",    "`model_args`"),
    "revision":           Policy("system",  "STOP", "STOP", "-"),
    "served_as":          Policy("system",  "-",    "STOP", "-"),
    "checkpoint":         Policy("system",  "STOP", "STOP", "-",    "`model_args`"),
    "backend":            Policy("system",  "STOP", "warn", "-",    "`model`"),
    "server":             Policy("system",  "STOP", "warn", "-",    "`model_args`"),
    "port":               Policy("operation", "warn", "warn", "-"),
    "model_settings":     Policy("system",  "STOP", "warn", "-",    "`model_args`"),
    "hidden_arguments":   Policy("system",  "warn", "warn", "-"),
    "edition":            Policy("measure", "STOP", "STOP", "STOP"),
    "data":               Policy("measure", "STOP", "STOP", "STOP"),
    "tasks":              Policy("measure", "STOP", "-",    "-",    "`tasks`"),
    # A limit or a sample may grow.
    "limit":              Policy("measure", "STOP", "-",    "-",    "`limit`"),
    "sample":             Policy("measure", "STOP", "-",    "-",    "`sample`"),
    "fair_sample":        Policy("measure", "-",    "warn", "-"),
    "shard":              Policy("measure", "STOP", "-",    "-",    "`shard`"),
    "shard_count":        Policy("measure", "-",    "STOP", "-"),
    "seed":               Policy("system",  "STOP", "-",    "-",    "`seed`"),
    "questions":          Policy("measure", "-",    "-",    "-"),
    "task":               Policy("system",  "STOP", "STOP", "warn"),
    "prompt":             Policy("system",  "STOP", "STOP", "warn", "`prompt_style`"),
    "answer_place":       Policy("system",  "STOP", "warn", "-",    "`prompt_style`"),
    "examples":           Policy("system",  "STOP", "STOP", "warn", "`num_fewshot`"),
    "example_seed":       Policy("system",  "STOP", "STOP", "warn", "`seed`"),
    "system_instruction": Policy("system",  "STOP", "STOP", "warn", "`system_instruction`"),
    "chat_template":      Policy("system",  "STOP", "warn", "-",    "`apply_chat_template`"),
    "date":               Policy("system",  "STOP", "warn", "-"),
    "system_in_user_turn": Policy("system", "-",    "-",    "-"),
    "sampling":           Policy("system",  "STOP", "warn", "warn", "`gen_kwargs`"),
    "reasoning":          Policy("system",  "STOP", "-",    "-",    "`reasoning=True`"),
    "thinking":           Policy("system",  "STOP", "warn", "-"),
    "token_limit":        Policy("system",  "STOP", "warn", "-",    "`gen_kwargs`"),
    "generation":         Policy("system",  "STOP", "warn", "-",    "`gen_kwargs`"),
    "hidden_generation":  Policy("system",  "warn", "warn", "-"),
    "graded":             Policy("measure", "-",    "-",    "-"),
    "judge":              Policy("measure", "-",    "STOP", "-"),
    "judge_served_as":    Policy("measure", "-",    "STOP", "-"),
    "people":             Policy("measure", "-",    "-",    "-"),
    "default_table":      Policy("measure", "-",    "STOP", "-"),
    "column_meaning":     Policy("measure", "-",    "STOP", "-"),
    "weights":            Policy("measure", "-",    "-",    "-"),
    # Replies are always scored again, so the scoring version is no condition.
    "software":           Policy("operation", "warn", "-",    "-"),
}
# fmt: on
# These only choose the questions, the judge or the weights. A comparison goes by what they chose.
_CHOICES = (
    *("edition", "tasks", "limit", "sample", "fair_sample", "shard", "shard_count"),
    *("people", "default_table", "column_meaning"),
)
HOW_ASKED = (
    *("task", "prompt", "examples", "example_seed", "system_instruction", "chat_template"),
    *("sampling", "thinking", "token_limit", "generation", "hidden_generation"),
)

# A table of settings gives these under "task", "shard" and "weights".
_STATED_ELSEWHERE = ("tasks", "shard_count", "default_table")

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


@dataclass(frozen=True)
class Mismatch:
    """One condition in which two runs differ, with the value of each."""

    name: str  # a key of POLICY
    effect: Effect
    first: Any
    second: Any
    types: tuple[QuestionType, ...] = ()  # none for a condition of the whole run

    @property
    def notice(self) -> Message:
        """The sentence that tells the user of this difference."""
        what = Message(f"condition_{self.name}")
        if self.types:
            what = Message("for_types", what=what, types=[kind.value for kind in self.types])
        first, second = self.first, self.second
        unknown = [side for side in (first, second) if isinstance(side, Unknown)]
        if names := _unrecorded_names(unknown):
            return Message("unknown_settings", names=names)
        if unknown:
            return Message("unknown", what=what)
        if isinstance(first, frozenset):
            both, one = len(first & second), len(first ^ second)
            return Message("different_members", what=what, both=both, one=one)
        first, second = contrasted(first, second)
        return Message("different", what=what, first=first, second=second)


@dataclass(frozen=True)
class Conditions:
    """A run's value of each condition that applies to it, for the run or for a question type."""

    types: tuple[QuestionType, ...]
    values: Mapping[tuple[str, QuestionType | None], Any]

    @classmethod
    def of(
        cls, provenance: Provenance, types: Collection[QuestionType], **more: Any
    ) -> "Conditions":
        """Collect the conditions of a run.

        `more` gives those that a Provenance does not hold. A value of None does not apply.
        """
        whole = {**_model_conditions(provenance), **_run_conditions(provenance), **more}
        values: dict[tuple[str, QuestionType | None], Any] = {
            (name, None): value for name, value in whole.items() if value is not None
        }
        for kind in types:
            for name, value in _type_conditions(provenance, kind).items():
                if value is not None:
                    values[name, kind] = value
        return cls(tuple(kind for kind in QuestionType if kind in types), values)

    def diff(self, other: "Conditions", use: Use) -> list[Mismatch]:
        """List the differences that matter for a use.

        An unknown value never refuses to resume, merge or calibrate: it only warns.
        """
        found: list[Mismatch] = []
        shared_types = [kind for kind in self.types if kind in other.types]
        for name in POLICY:
            for kind in (None, *shared_types):
                first, second = self.values.get((name, kind)), other.values.get((name, kind))
                effect = _effect(name, use, first, second)
                if effect == "-":
                    continue
                if kind is None:
                    found.append(Mismatch(name, effect, first, second))
                elif found and found[-1].name == name and found[-1].effect == effect:
                    found[-1] = replace(found[-1], types=(*found[-1].types, kind))
                else:
                    found.append(Mismatch(name, effect, first, second, (kind,)))
        return found

    def describe(self, kind: QuestionType, names: Iterable[str] = HOW_ASKED) -> Message:
        """How one type's questions were asked, on one line. What is off or empty is left out."""
        parts = []
        for name in names:
            value = self.values.get((name, kind))
            is_always_shown = name in ("chat_template", "examples")
            if value or (is_always_shown and value is not None):
                what = Message(f"condition_{name}")
                parts.append(Message("condition", what=what, value=_display(value)))
        return Message("items", items=parts)

    def stated(self) -> dict[str, Message]:
        """Every condition's whole value in words, by its name, for a table of settings."""
        found = {}
        for name in POLICY:
            values = {kind: value for (n, kind), value in self.values.items() if n == name}
            if values and name not in _STATED_ELSEWHERE:
                found[name] = _in_words(name, values, self.types)
        checkpoint = self.values.get(("checkpoint", None))
        model = self.values.get(("model", None))
        if checkpoint and all(value in ("main", model) for value in checkpoint.values()):
            del found["checkpoint"]  # it only repeats the model's name
        if isinstance(self.values.get(("edition", None)), Message):
            found.pop("data", None)  # a user's own questions have no workbooks
        return found


def other_settings(provenance: Provenance) -> str:
    """The recorded settings that should change no reply, in words. It may be empty."""
    arguments = provenance.model.arguments
    settings = {k: v for k, v in arguments.items() if kind_of(k).role == "operation"}
    for setup in provenance.setups.values():
        settings |= {k: v for k, v in setup.generation.items() if k in STREAMING_FIELDS}
    known, _ = _flatten(settings)
    return _display(known, whole=True) if known else ""


def mismatches(runs: Sequence[Conditions], use: Use) -> Iterator[tuple[int, int, Mismatch]]:
    """The differences between every two runs, each with the two runs' places."""
    for (i, first), (j, second) in combinations(enumerate(runs), 2):
        for mismatch in first.diff(second, use):
            yield i, j, mismatch


def distinct_notices(found: Iterable[tuple[int, int, Mismatch]]) -> list[Message]:
    """One notice for each condition, however many pairs of runs differ in it."""
    last_by_name = {mismatch.name: mismatch for _, _, mismatch in found}
    return [mismatch.notice for mismatch in last_by_name.values()]


def contrasted(first: Any, second: Any) -> tuple[Message | str, Message | str]:
    """Two values of one condition in words, without the settings that they share."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        first, second = _differing_items(first, second), _differing_items(second, first)
    return _display(first), _display(second)


def _effect(name: str, use: Use, first: Any, second: Any) -> Effect:
    """What two values of a condition mean for a use. It is "-" if they agree, or one is absent."""
    effect: Effect = getattr(POLICY[name], use)
    if effect == "-" or (use == "compare" and name in _CHOICES):
        return "-"
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        return effect if use == "compare" else "warn"
    if first is None or second is None or first == second:
        return "-"
    return effect


def _unrecorded_names(unknown: Iterable[Unknown]) -> list[str]:
    return sorted({name for value in unknown for name in value.names})


def _in_words(
    name: str, values: Mapping[QuestionType | None, Any], types: Sequence[QuestionType]
) -> Message:
    """Write one condition's value, with the question types where it differs between them."""
    types_by_text: dict[str, list[QuestionType | None]] = {}
    for kind, value in values.items():
        text = _display(value[:12] if name == "data" else value, whole=True)
        if isinstance(value, Unknown) and value.names:
            text = Message("not_stored", names=list(value.names))
        types_by_text.setdefault(text, []).append(kind)
    parts = [_for_types(text, kinds, types) for text, kinds in types_by_text.items()]
    return Message("items", items=parts)


def _for_types(
    text: str, some: Sequence[QuestionType | None], every: Sequence[QuestionType]
) -> Message | str:
    """Add the names of the question types, unless the text holds for all of them."""
    kinds = [kind.value for kind in some if kind]
    return Message("in_types", value=text, types=kinds) if 0 < len(kinds) < len(every) else text


def _model_conditions(provenance: Provenance) -> dict[str, Any]:
    model = provenance.model
    arguments, hidden = _flatten(without_operation(model.arguments))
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


def _run_conditions(provenance: Provenance) -> dict[str, Any]:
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


def _type_conditions(provenance: Provenance, kind: QuestionType) -> dict[str, Any]:
    data = {"data": provenance.data.hashes.get(kind)}
    setup = provenance.setups.get(kind)
    if setup is None:
        return data | {"prompt": Unknown()}
    generation, hidden = _flatten(
        {k: v for k, v in setup.generation.items() if k not in STREAMING_FIELDS}
    )
    sampling = {k: generation.pop(k) for k in list(generation) if _SAMPLING.fullmatch(k)}
    template = setup.template or TemplateUse()
    thinking = template.thinking
    if thinking is None:
        arguments, _ = _flatten(provenance.model.arguments)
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


def _flatten(settings: Mapping[str, Any]) -> tuple[dict[str, Any], Unknown | None]:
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


def _differing_items(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in ours.items() if theirs.get(name, Unknown()) != value}


def _display(value: Any, *, whole: bool = False) -> Message | str:
    """A condition's value in words. A long one is shortened, unless `whole` is set."""
    if isinstance(value, Unknown):
        return Message("not_recorded")
    if isinstance(value, Message):
        return value
    if isinstance(value, bool):
        return Message("switched_on" if value else "switched_off")
    if isinstance(value, frozenset):
        value = f"{len(value):,}"
    if isinstance(value, Mapping):
        value = ", ".join(f"{key}={item!r}" for key, item in value.items())
    text = str(value) if whole else excerpt(str(value), 120)
    return text or Message("not_set")
