"""The one catalogue of wording in English and Chinese: warnings, labels, titles and notes.

Each folder keeps its own part, by code, in its messages.yaml. Free text is never translated.
A warning that asks nothing of the user is marked `detail: true`, and goes to a report's details.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal

Language = Literal["en", "zh"]

# What stands between a list's items, by the format after its name, as in `{names:semicolons}`.
_SEPARATORS = {
    "commas": {"en": ", ", "zh": "、"},
    "semicolons": {"en": "; ", "zh": "；"},
    "sentences": {"en": " ", "zh": ""},
    "plus": {"en": " + ", "zh": " + "},
    "joined": {"en": "", "zh": ""},
}


class Message(str):
    """A text from the catalogue. As a string it is the English text.

    It is stored as its code and values. A value is text, a number, a Message, or a list of those.
    """

    code: str
    values: Mapping[str, Any]

    def __new__(cls, code: str, /, **values: Any) -> "Message":
        message = super().__new__(cls, _render(code, values, "en"))
        message.code, message.values = code, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        # Lets pickle and copy rebuild it from its code, and not from its text.
        return (self.code,), dict(self.values)

    @property
    def english(self) -> str:
        return str(self)

    @property
    def chinese(self) -> str:
        return _render(self.code, self.values, "zh")

    def with_free_text(self, change: Callable[[str], str]) -> "Message":
        """A copy in which `change` was applied to each text value, at any depth."""

        def changed(value: Any) -> Any:
            if isinstance(value, Message):
                return value.with_free_text(change)
            if isinstance(value, list | tuple):
                return list(map(changed, value))
            return change(value) if isinstance(value, str) else value

        return Message(self.code, **{name: changed(value) for name, value in self.values.items()})

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from pydantic_core import core_schema

        stored = core_schema.plain_serializer_function_ser_schema(_to_json)
        return core_schema.no_info_plain_validator_function(_validate, serialization=stored)


def verbatim(text: object) -> Message:
    """A Message that shows a value as it is, such as a model's name."""
    return Message("verbatim", text=text)


def some(items: Sequence[str], most: int = 5) -> Message:
    """The first few items and how many more there are, as a value for a message."""
    if len(items) <= most:
        return Message("items", items=list(items))
    return Message("items_and_more", items=list(items[:most]), more=len(items) - most)


@cache
def catalog() -> dict[str, dict[str, str]]:
    """The text of every code. A released code keeps its values, since files hold them."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # it makes only texts, and is quickest
    files = sorted(Path(__file__).parents[1].glob("*/messages.yaml"))
    texts: dict[str, dict[str, str]] = {}
    for file in files:
        texts |= yaml.load(file.read_bytes(), loader)
    return texts


class _Formatter(Formatter):
    """Fills in values in one language.

    Besides Python's formats and those of lists, `{name:type}` names question types, and
    `{name:lower}` and `{name:capital}` change the case of a word.
    """

    def __init__(self, language: Language) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list | tuple):
            if format_spec in _SEPARATORS:
                style, item_format = format_spec, ""
            else:
                style, item_format = "commas", format_spec
            separator = _SEPARATORS[style][self._language]
            return separator.join(self.format_field(item, item_format) for item in value)
        if format_spec == "type":
            return self.format_field(Message(f"type_{value}"), "")
        if hasattr(value, "chinese"):  # a Message, or a record with both languages
            value = value.chinese if self._language == "zh" else value.english
        if format_spec == "lower":
            return str(value).lower()
        if format_spec == "capital":
            return str(value)[:1].upper() + str(value)[1:]
        return format(value, format_spec)


def _render(code: str, values: Mapping[str, Any], language: Language) -> str:
    return _Formatter(language).vformat(catalog()[code][language], (), values)


def _to_json(value: Any) -> Any:
    if isinstance(value, Message):
        return {"code": value.code, "values": {k: _to_json(v) for k, v in value.values.items()}}
    return list(map(_to_json, value)) if isinstance(value, list | tuple) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_from_json, value))
    if not isinstance(value, dict):
        return value
    if value["code"] not in catalog():  # a later release wrote it
        return Message("text", text=f"{value['code']} {value['values']}")
    return Message(value["code"], **{k: _from_json(v) for k, v in value["values"].items()})


def _validate(value: Any) -> Message:
    """Make a Message from the value of a record's field."""
    if isinstance(value, Message):
        return value
    if isinstance(value, str):  # format version 1 stored a warning as an English sentence
        return Message("text", text=value)
    try:
        message: Message = _from_json(dict(value))
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise ValueError("it is not a warning's code with its values") from None
    return message
