"""Everything that can differ between two runs, and what each difference means for each use."""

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
from pediabench_lm.core.messages import Message, catalog
from pediabench_lm.core.provenance import FUNCTION, Provenance, TemplateUse
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.redaction import REDACTED, is_secret
from pediabench_lm.core.served_names import ServedAs
from pediabench_lm.core.text import excerpt, fingerprint

Use = Literal["resume", "merge", "compare", "calibrate", "rank"]
# STOP refuses to resume, merge or calibrate, makes runs not comparable, and splits a ranking.
Effect = Literal["-", "warn", "STOP"]


class Policy(NamedTuple):
    resume: Effect
    merge: Effect
    compare: Effect
    calibrate: Effect
    rank: Effect
    argument: str = ""  # of RunSettings, which sets it


# fmt: off
POLICY = {
    #                              resume  merge   compare calibr. rank
    "model":                Policy("STOP", "STOP", "-",    "-",    "-",    "`model_args`"),
    "revision":             Policy("STOP", "STOP", "-",    "-",    "-"),
    "served_as":            Policy("-",    "STOP", "-",    "-",    "-"),
    "checkpoint":           Policy("STOP", "STOP", "-",    "-",    "-",    "`model_args`"),
    "backend":              Policy("STOP", "warn", "-",    "-",    "-",    "`model`"),
    "server":               Policy("STOP", "warn", "-",    "-",    "-",    "`model_args`"),
    "port":                 Policy("warn", "warn", "-",    "-",    "-"),
    "model_settings":       Policy("STOP", "warn", "-",    "-",    "-",    "`model_args`"),
    "hidden_arguments":     Policy("warn", "warn", "-",    "-",    "-"),
    "edition":              Policy("STOP", "STOP", "-",    "STOP", "STOP"),
    "data":                 Policy("STOP", "STOP", "STOP", "STOP", "STOP"),
    "tasks":                Policy("STOP", "-",    "-",    "-",    "-",    "`tasks`"),
    # A limit or a sample may grow.
    "limit":                Policy("STOP", "-",    "-",    "-",    "-",    "`limit`"),
    "sample":               Policy("STOP", "-",    "-",    "-",    "-",    "`sample`"),
    "fair_sample":          Policy("-",    "warn", "-",    "-",    "-"),
    "shard":                Policy("STOP", "-",    "-",    "-",    "-",    "`shard`"),
    "shard_count":          Policy("-",    "STOP", "-",    "-",    "-"),
    "seed":                 Policy("STOP", "-",    "-",    "-",    "-",    "`seed`"),
    "questions":            Policy("-",    "-",    "STOP", "-",    "-"),
    "task":                 Policy("STOP", "STOP", "STOP", "warn", "STOP"),
    "prompt":               Policy("STOP", "STOP", "STOP", "warn", "STOP", "`prompt_style`"),
    "answer_place":         Policy("STOP", "warn", "-",    "-",    "-",    "`prompt_style`"),
    "examples":             Policy("STOP", "STOP", "STOP", "warn", "STOP", "`num_fewshot`"),
    "example_seed":         Policy("STOP", "STOP", "STOP", "warn", "STOP", "`seed`"),
    "system_instruction":   Policy("STOP", "STOP", "STOP", "warn", "STOP", "`system_instruction`"),
    "chat_template":        Policy("STOP", "warn", "STOP", "-",    "STOP", "`apply_chat_template`"),
    "date":                 Policy("STOP", "warn", "-",    "-",    "-"),
    "system_in_user_turn":  Policy("-",    "-",    "-",    "-",    "-"),
    "sampling":             Policy("STOP", "warn", "STOP", "warn", "STOP", "`gen_kwargs`"),
    "reasoning":            Policy("STOP", "-",    "-",    "-",    "-",    "`reasoning=True`"),
    # A model that thinks needs more tokens, and is still ranked with the others.
    "thinking":             Policy("STOP", "warn", "STOP", "-",    "warn"),
    "token_limit":          Policy("STOP", "warn", "STOP", "-",    "warn", "`gen_kwargs`"),
    "generation":           Policy("STOP", "warn", "STOP", "-",    "warn", "`gen_kwargs`"),
    "hidden_generation":    Policy("warn", "warn", "STOP", "-",    "-"),
    "graded":               Policy("-",    "-",    "STOP", "-",    "-"),
    "judge":                Policy("-",    "STOP", "STOP", "-",    "STOP"),
    "judge_served_as":      Policy("-",    "STOP", "STOP", "-",    "-"),
    "people":               Policy("-",    "-",    "-",    "-",    "STOP"),
    "default_table":        Policy("-",    "STOP", "-",    "-",    "-"),
    "column_meaning":       Policy("-",    "STOP", "-",    "-",    "-"),
    "weights":              Policy("-",    "-",    "STOP", "-",    "-"),
    # Replies are always scored again, so the scoring version is no condition.
    "software":             Policy("warn", "-",    "-",    "-",    "-"),
}
# fmt: on
HOW_ASKED = tuple(name for name, row in POLICY.items() if row.compare == "STOP" and name != "data")

# A methods paragraph gives these under "task", "shard" and "weights".
_STATED_ELSEWHERE = ("tasks", "shard_count", "default_table")

_SAMPLING = re.compile(r"temperature|do_sample|num_beams|(top|min|typical)_[kpa]|\w+_penalty")
_IDLE_WHEN_GREEDY = re.compile(r"(top|min|typical)_[kpa]")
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
    name: str  # a key of POLICY
    effect: Effect
    first: Any
    second: Any
    types: tuple[QuestionType, ...] = ()  # none for a condition of the whole run

    @property
    def notice(self) -> Message:
        what = Message(f"condition_{self.name}")
        if self.types:
            what = Message("for_types", what=what, types=[kind.value for kind in self.types])
        first, second = self.first, self.second
        if unknown := [side for side in (first, second) if isinstance(side, Unknown)]:
            names = sorted({name for side in unknown for name in side.names})
            return (
                Message("unknown_settings", names=names) if names else Message("unknown", what=what)
            )
        if isinstance(first, Mapping) and isinstance(second, Mapping):
            first, second = _unlike(first, second), _unlike(second, first)
        first, second = (_shown(side) for side in (first, second))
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
        """`more` gives conditions that a Provenance does not hold. None does not apply."""
        whole = {**_of_model(provenance), **_of_run(provenance), **more}
        values: dict[tuple[str, QuestionType | None], Any] = {
            (name, None): value for name, value in whole.items() if value is not None
        }
        for kind in types:
            values |= {(n, kind): v for n, v in _of_type(provenance, kind).items() if v is not None}
        return cls(tuple(kind for kind in QuestionType if kind in types), values)

    def diff(self, other: "Conditions", use: Use) -> list[Mismatch]:
        """The differences that matter for a use. An unknown value never refuses anything."""
        found: list[Mismatch] = []
        scopes = (None, *(kind for kind in self.types if kind in other.types))
        for name, policy in POLICY.items():
            effect: Effect = getattr(policy, use)
            for kind in scopes if effect != "-" else ():
                first, second = self.values.get((name, kind)), other.values.get((name, kind))
                unknown = isinstance(first, Unknown) or isinstance(second, Unknown)
                if not unknown and (first == second or first is None or second is None):
                    continue
                result: Effect = "warn" if unknown and use not in ("compare", "rank") else effect
                if kind and found and found[-1].name == name and found[-1].effect == result:
                    found[-1] = replace(found[-1], types=(*found[-1].types, kind))
                else:
                    found.append(Mismatch(name, result, first, second, (kind,) if kind else ()))
        return found

    def key(self, use: Use) -> str | None:
        """Equal for the runs that may go together. None when that cannot be shown."""
        deciding = {
            f"{name} {kind}": value
            for (name, kind), value in self.values.items()
            if getattr(POLICY[name], use) == "STOP"
        }
        if any(isinstance(value, Unknown) for value in deciding.values()):
            return None
        return fingerprint(deciding)[:12]

    def describe(self, kind: QuestionType, names: Iterable[str] = HOW_ASKED) -> Message:
        """How one type's questions were asked, on one line. What is off or empty is left out."""
        parts = [
            Message("condition", what=Message(f"condition_{name}"), value=_shown(value))
            for name in names
            if (value := self.values.get((name, kind))) is not None
            if value or name in ("chat_template", "examples")
        ]
        return Message("items", items=parts)

    def clauses(self) -> dict[str, Message]:
        """Every condition with its whole value, as a clause for a methods paragraph."""
        found = {}
        for name in POLICY:
            values = {kind: value for (n, kind), value in self.values.items() if n == name}
            if values and name not in _STATED_ELSEWHERE:
                found[name] = _clause(name, values, self.types)
        checkpoint, model = (self.values.get((name, None)) for name in ("checkpoint", "model"))
        if checkpoint and all(value in ("main", model) for value in checkpoint.values()):
            del found["checkpoint"]  # it only repeats the model's name
        return found


def other_settings(provenance: Provenance) -> Message | None:
    """A clause for what is recorded and is no condition, since it should change no reply."""
    arguments = provenance.model.arguments
    settings = {k: v for k, v in arguments.items() if kind_of(k).role == "operation"}
    for setup in provenance.setups.values():
        settings |= {k: v for k, v in setup.generation.items() if k in STREAMING_FIELDS}
    known = _flat(settings)[0]
    return Message("method_other", value=_shown(known, whole=True)) if known else None


def _clause(
    name: str, values: Mapping[QuestionType | None, Any], types: Sequence[QuestionType]
) -> Message:
    what, code = Message(f"condition_{name}"), f"method_{name}"
    if unknown := [value for value in values.values() if isinstance(value, Unknown)]:
        if names := sorted({hidden for value in unknown for hidden in value.names}):
            return Message("method_hidden", names=names)
        if len(unknown) == len(values):
            return Message("method_unknown", what=_for_types(what, list(values), types))
    states = {
        "on" if value is True else "set" if value and value != "unweighted" else "off"
        for value in values.values()
    }
    if len(states) == 1 and (switched := f"{code}_{states.pop()}") in catalog():
        return Message(switched)
    sharing: dict[str, list[QuestionType | None]] = {}
    for kind, value in values.items():
        value = value[:12] if name == "data" else value
        sharing.setdefault(_shown(value, whole=True), []).append(kind)
    parts = [_for_types(value, kinds, types) for value, kinds in sharing.items()]
    if code not in catalog():  # a condition is stated even before it has words of its own
        return Message("condition", what=what, value=parts)
    return Message(code, value=parts)


def _for_types(
    text: str, some: Sequence[QuestionType | None], every: Sequence[QuestionType]
) -> Message | str:
    kinds = [kind.value for kind in some if kind]
    return Message("in_types", value=text, types=kinds) if 0 < len(kinds) < len(every) else text


def mismatches(runs: Sequence[Conditions], use: Use) -> Iterator[tuple[int, int, Mismatch]]:
    """The differences between every two runs, each with the two runs' places."""
    for (i, first), (j, second) in combinations(enumerate(runs), 2):
        yield from ((i, j, mismatch) for mismatch in first.diff(second, use))


def distinct_notices(found: Iterable[tuple[int, int, Mismatch]]) -> list[Message]:
    """One notice for each condition, however many pairs of runs differ in it."""
    return [mismatch.notice for mismatch in {m.name: m for _, _, m in found}.values()]


def _of_model(provenance: Provenance) -> dict[str, Any]:
    model = provenance.model
    arguments, hidden = _flat(without_operation(model.arguments))
    server, port = _address(arguments.pop("base_url", None))
    checkpoint = {name: arguments.pop(name) for name in CHECKPOINT_ARGUMENTS if name in arguments}
    return {
        "model": model.name or Unknown(),
        "revision": model.revision,
        "served_as": ServedAs.of(model.served_as, model.name or ""),
        "checkpoint": {"revision": "main"} | checkpoint if checkpoint else None,
        "backend": model.backend,
        "server": server if model.backend else None,
        "port": port,
        "model_settings": arguments if model.backend else None,
        "hidden_arguments": hidden,
    }


def _of_run(provenance: Provenance) -> dict[str, Any]:
    shards = provenance.shards
    return {
        "edition": "demo" if provenance.data.edition == "demo" else "PediaBench",
        "tasks": ", ".join(setup.task for setup in provenance.setups.values()),
        "shard": ", ".join(f"{i}/{shards.count}" for i in shards.present) if shards else "",
        "shard_count": shards and shards.count,
        "seed": provenance.seed,
        "software": provenance.versions or None,
    }


def _of_type(provenance: Provenance, kind: QuestionType) -> dict[str, Any]:
    data = {"data": provenance.data.hashes.get(kind)}
    if not (setup := provenance.setups.get(kind)):
        return data | {"prompt": Unknown()}
    generation, hidden = _flat(
        {k: v for k, v in setup.generation.items() if k not in STREAMING_FIELDS}
    )
    sampling = {k: generation.pop(k) for k in list(generation) if _SAMPLING.fullmatch(k)}
    switches = _flat(provenance.model.arguments)[0] | generation
    template = setup.template or TemplateUse()
    values: dict[str, Any] = {
        "task": f"{setup.task} {setup.task_version}",
        "prompt": f"{setup.prompt_style} {setup.prompt}",
        "answer_place": setup.answer_place or "" if setup.prompt_style == "custom" else None,
        "fair_sample": bool(setup.sample),
        "examples": setup.num_fewshot,
        "example_seed": _example_seed(provenance, kind),
        "system_instruction": setup.system_instruction or "",
        "chat_template": setup.chat_template,
        "date": template.date,
        "system_in_user_turn": template.system_in_user_turn or None,
        "thinking": _is_thinking_on(switches) if template.thinking is None else template.thinking,
        "hidden_generation": hidden,
    }
    if provenance.model.backend == FUNCTION:  # it decides all this by itself
        values |= dict.fromkeys(("sampling", "thinking", "token_limit"), Message("by_the_function"))
    elif not setup.by_likelihood:
        limit = generation.pop("max_gen_toks", Message("as_needed"))
        values |= {"sampling": _in_effect(sampling), "token_limit": limit, "generation": generation}
    return data | values | dict.fromkeys(values.keys() & setup.mixed, Unknown())


def _is_thinking_on(settings: Mapping[str, Any]) -> bool:
    """By any of the ways in which templates and providers switch it."""
    off = (None, False, 0, "disabled", "none", "off")
    return any(_THINKING.fullmatch(name) and value not in off for name, value in settings.items())


def _example_seed(provenance: Provenance, kind: QuestionType) -> int | Unknown | None:
    setup = provenance.setups[kind]
    if not setup.num_fewshot:
        return None
    # Where it was not recorded, our runner used the run's seed. lm-eval has another for examples.
    ours = provenance.seed if "pediabench-lm" in provenance.versions else None
    return next((seed for seed in (setup.fewshot_seed, ours) if seed is not None), Unknown())


def _in_effect(sampling: dict[str, Any]) -> dict[str, Any]:
    """The same for two ways of writing the same sampling."""
    numbers = {k: float(v) if type(v) is int else v for k, v in sampling.items()}
    samples = numbers.setdefault("temperature", 0.0) != 0  # None is a server's own
    if numbers.get("do_sample") == samples:
        del numbers["do_sample"]
    greedy = not samples and "do_sample" not in numbers
    return {k: v for k, v in numbers.items() if not (greedy and _IDLE_WHEN_GREEDY.fullmatch(k))}


def _flat(settings: Mapping[str, Any]) -> tuple[dict[str, Any], Unknown | None]:
    """The recorded values by dotted name, and the names with none. Keys are in neither."""

    def walk(inner: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in inner.items():
            if isinstance(value, Mapping):
                yield from walk(value, f"{prefix}{name}.")
            elif not is_secret(name):
                yield prefix + name, value

    flat = dict(walk(settings, ""))
    hidden = tuple(k for k, v in flat.items() if REDACTED in (v if isinstance(v, list) else [v]))
    return {k: v for k, v in flat.items() if k not in hidden}, Unknown(hidden) if hidden else None


def _address(url: object) -> tuple[str, int | None]:
    """The server and its port, however the URL was written."""
    with suppress(ValueError):
        parts = urlsplit(str(url or ""))
        host = "localhost" if parts.hostname in _LOOPBACK else parts.hostname or ""
        path = re.sub(r"(/v1)?(/chat)?(/completions)?/*$", "", parts.path)
        return host + path, parts.port
    return str(url), None


def _unlike(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in ours.items() if theirs.get(name, Unknown()) != value}


def _shown(value: Any, *, whole: bool = False) -> Message | str:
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
