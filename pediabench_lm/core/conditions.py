"""The conditions of a run: everything that can differ between two runs.

`POLICY` gives each its kind. The measure is what the scores are on, and must agree for runs to be
compared. The system is what is tested: a comparison shows how it differs. Operation is how the
work was done, which changes no score.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal, NamedTuple

from pediabench_lm.core.arguments import STREAMING_FIELDS, kind_of
from pediabench_lm.core.condition_values import Unknown as Unknown
from pediabench_lm.core.condition_values import (
    flatten,
    model_conditions,
    run_conditions,
    type_conditions,
)
from pediabench_lm.core.condition_wording import contrasted as contrasted
from pediabench_lm.core.condition_wording import difference, display, in_full
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import QuestionType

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
    "model_settings":     Policy("system",  "STOP", "STOP", "-",    "`model_args`"),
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
    "answer_place":       Policy("system",  "STOP", "STOP", "-",    "`prompt_style`"),
    "examples":           Policy("system",  "STOP", "STOP", "warn", "`num_fewshot`"),
    "example_seed":       Policy("system",  "STOP", "STOP", "warn", "`seed`"),
    "system_instruction": Policy("system",  "STOP", "STOP", "warn", "`system_instruction`"),
    "chat_template":      Policy("system",  "STOP", "STOP", "-",    "`apply_chat_template`"),
    "date":               Policy("system",  "STOP", "warn", "-"),
    "system_in_user_turn": Policy("system", "-",    "-",    "-"),
    "sampling":           Policy("system",  "STOP", "STOP", "warn", "`gen_kwargs`"),
    "reasoning":          Policy("system",  "STOP", "-",    "-",    "`reasoning=True`"),
    "thinking":           Policy("system",  "STOP", "STOP", "-"),
    "token_limit":        Policy("system",  "STOP", "STOP", "-",    "`gen_kwargs`"),
    "generation":         Policy("system",  "STOP", "STOP", "-",    "`gen_kwargs`"),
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
_HOW_ASKED = (
    *("task", "prompt", "examples", "example_seed", "system_instruction", "chat_template"),
    *("sampling", "thinking", "token_limit", "generation", "hidden_generation"),
)

# A table of settings gives these under "task", "shard" and "weights".
_STATED_ELSEWHERE = ("tasks", "shard_count", "default_table")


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
        return difference(self.name, self.first, self.second, self.types)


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
        whole = {**model_conditions(provenance), **run_conditions(provenance), **more}
        values: dict[tuple[str, QuestionType | None], Any] = {
            (name, None): value for name, value in whole.items() if value is not None
        }
        for kind in types:
            for name, value in type_conditions(provenance, kind).items():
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

    def describe(self, kind: QuestionType, names: Iterable[str] = _HOW_ASKED) -> Message:
        """How one type's questions were asked, on one line. What is off or empty is left out."""
        parts = []
        for name in names:
            value = self.values.get((name, kind))
            is_always_shown = name in ("chat_template", "examples")
            if value or (is_always_shown and value is not None):
                what = Message(f"condition_{name}")
                parts.append(Message("condition", what=what, value=display(value)))
        return Message("items", items=parts)

    def stated(self) -> dict[str, Message]:
        """Every condition's whole value in words, by its name, for a table of settings."""
        found = {}
        for name in POLICY:
            values = {kind: value for (n, kind), value in self.values.items() if n == name}
            if values and name not in _STATED_ELSEWHERE:
                found[name] = in_full(name, values, self.types)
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
    known, _ = flatten(settings)
    return display(known, whole=True) if known else ""


def mismatches(runs: Sequence[Conditions], use: Use) -> Iterator[tuple[int, int, Mismatch]]:
    """The differences between every two runs, each with the two runs' places."""
    for (i, first), (j, second) in combinations(enumerate(runs), 2):
        for mismatch in first.diff(second, use):
            yield i, j, mismatch


def distinct_notices(found: Iterable[tuple[int, int, Mismatch]]) -> list[Message]:
    """One notice for each condition, however many pairs of runs differ in it."""
    last_by_name = {mismatch.name: mismatch for _, _, mismatch in found}
    return [mismatch.notice for mismatch in last_by_name.values()]


def _effect(name: str, use: Use, first: Any, second: Any) -> Effect:
    """What two values of a condition mean for a use. It is "-" if they agree, or one is absent."""
    effect: Effect = getattr(POLICY[name], use)
    if effect == "-" or (use == "compare" and name in _CHOICES):
        return "-"
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        return effect if use == "compare" else "warn"
    if first is None or second is None or first == second:
        return "-"
    if name == "model_settings" and use == "merge":
        # Only some inputs record a default, so a setting that one lacks may well be the same.
        conflicts = any(first[key] != second[key] for key in first.keys() & second.keys())
        return effect if conflicts else "warn"
    return effect
