"""Declaring a setting once: its default, and its option on the command line."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Option:
    """How a field of a settings class is given on the command line.

    Attributes:
        type: What the command line reads, such as int. `list[str]` lets the flag be repeated.
        metavar: What --help shows for the value. A switch has none.
        help: One sentence for --help.
        flags: Its spellings, if they do not follow from the field's name. "--on/--off" is a pair.
        parse: Turns what was typed, and the flag's name, into the field's value.
        stored: Whether a run folder keeps the value as it is, and gives it back to `--out RUN`.
    """

    type: Any
    metavar: str | None
    help: str
    flags: tuple[str, ...] = ()
    parse: Callable[[Any, str], Any] | None = None
    stored: bool = False


def setting(option: Option, **field_arguments: Any) -> Any:
    """A dataclass field that the command line can set too."""
    return field(metadata={"option": option}, **field_arguments)


def options_of(settings_class: type) -> dict[str, Option]:
    """The options of a settings class, by their fields' names."""
    return {f.name: f.metadata["option"] for f in fields(settings_class) if f.metadata}
