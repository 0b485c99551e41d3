"""Conditions in words: one value, or a difference between two."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pediabench_lm.core.condition_values import Unknown
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import excerpt


def display(value: Any, *, whole: bool = False) -> Message | str:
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


def contrasted(first: Any, second: Any) -> tuple[Message | str, Message | str]:
    """Two values of one condition in words, without the settings that they share."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        first, second = _differing_items(first, second), _differing_items(second, first)
    return display(first), display(second)


def difference(name: str, first: Any, second: Any, types: Sequence[QuestionType]) -> Message:
    """Say how two runs differ in a condition, for some question types or as a whole."""
    what = Message(f"condition_{name}")
    if types:
        what = Message("for_types", what=what, types=[kind.value for kind in types])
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


def in_full(
    name: str, values: Mapping[QuestionType | None, Any], types: Sequence[QuestionType]
) -> Message:
    """Write one condition's value, with the question types where it differs between them."""
    types_by_text: dict[str, list[QuestionType | None]] = {}
    for kind, value in values.items():
        text = display(value[:12] if name == "data" else value, whole=True)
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


def _unrecorded_names(unknown: Iterable[Unknown]) -> list[str]:
    return sorted({name for value in unknown for name in value.names})


def _differing_items(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in ours.items() if theirs.get(name, Unknown()) != value}
