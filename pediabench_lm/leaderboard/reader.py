"""Reading a submission, which is untrusted: nothing in it is executed, and no link is followed."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, parse_json, read_text
from pediabench_lm.core.formats import Json, RecordT, check_format_version
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.text import encodable, excerpt
from pediabench_lm.leaderboard.submission import (
    ANSWERS,
    MANIFEST,
    MAX_ANSWER_CHARACTERS,
    MAX_ANSWER_LINES,
    SIZE_LIMITS,
    AnswerLine,
    Contents,
    Submission,
    edits,
    foreign_files,
)

_MAX_DEPTH = 12
_MAX_NUMBER = 2**64
_MAX_BAD_LINES = 20
_FIELD_PROBLEMS = {"missing": "fault_field_missing", "extra_forbidden": "fault_field_extra"}


@dataclass(frozen=True)
class Reading:
    """What could be read. Faults name files by their names alone, since a site shows them."""

    submission: Submission | None
    answers: tuple[AnswerLine, ...]
    faults: tuple[Message, ...]


class _UnreadableError(Exception):
    def __init__(self, fault: Message) -> None:
        self.fault = fault


def read_submission(folder: Path) -> Reading:
    """Check the files' form and fingerprints. Whatever is wrong is a fault, never an exception."""
    faults = []
    try:
        with _as_fault("fault_folder_unreadable"):
            others = [excerpt(name) for name in foreign_files(folder)]
        if others:
            faults.append(Message("fault_other_files", names=some(others)))
        manifest = _parse(_text(folder / MANIFEST), MANIFEST)
        with _as_fault("fault_format_version"):
            check_format_version(manifest, Path(MANIFEST), Submission.latest_version())
        submission = _validate(Submission, manifest, MANIFEST)
        values, answers, bad_lines = _read_answers(_text(folder / ANSWERS))
    except _UnreadableError as error:
        return Reading(None, (), (*faults, error.fault))
    if bad_lines:
        return Reading(None, (), (*faults, *bad_lines))
    return Reading(submission, tuple(answers), (*faults, *edits(Contents(manifest, values))))


@contextmanager
def _as_fault(code: str, **values: Any) -> Iterator[None]:
    """The shared readers explain their errors in English alone, and with the whole path."""
    try:
        yield
    except InputError:
        raise _UnreadableError(Message(code, **values)) from None


def _text(path: Path) -> str:
    limit = SIZE_LIMITS[path.name]
    # Path's own methods raise in an unreadable folder.
    if os.path.islink(path):  # noqa: PTH114
        raise _UnreadableError(Message("fault_file_is_link", file=path.name))
    if not os.path.isfile(path):  # noqa: PTH113
        code = "fault_file_irregular" if os.path.lexists(path) else "fault_file_absent"
        raise _UnreadableError(Message(code, file=path.name))
    if path.stat().st_size > limit:
        raise _UnreadableError(Message("fault_file_large", file=path.name, most=limit // MEGABYTE))
    with _as_fault("fault_file_not_text", file=path.name):
        return read_text(path, limit)


def _read_answers(text: str) -> tuple[list[Json], list[AnswerLine], list[Message]]:
    if text.count("\n") > MAX_ANSWER_LINES:
        raise _UnreadableError(Message("fault_too_many_lines", most=MAX_ANSWER_LINES))
    values, answers, faults = [], [], list[Message]()
    bad_characters = 0
    for number, line in enumerate(text.split("\n"), 1):  # not splitlines: replies may hold U+2028
        if not line.strip():
            continue
        where = _line(number)
        if len(faults) == _MAX_BAD_LINES or bad_characters > MAX_ANSWER_CHARACTERS:
            faults.append(Message("fault_rest_unread", where=where))
            break
        try:
            if len(line) > MAX_ANSWER_CHARACTERS:
                raise _UnreadableError(
                    Message("fault_long_line", where=where, most=MAX_ANSWER_CHARACTERS)
                )
            value = _parse(line, where)
            answers.append(_validate(AnswerLine, value, where))
            values.append(value)
        except _UnreadableError as error:
            faults.append(error.fault)
            bad_characters += len(line)
    return values, answers, faults


@cache  # every submission has the same lines
def _line(number: int) -> Message:
    return Message("fault_line", file=ANSWERS, number=number)


def _validate(record_type: type[RecordT], value: object, where: str) -> RecordT:
    try:
        return record_type.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    place = excerpt(".".join(map(str, first["loc"])), 80)
    place = place or Message("fault_top_level")
    code = _FIELD_PROBLEMS.get(first["type"])
    problem = Message(code) if code else Message("fault_field_invalid", kind=first["type"])
    raise _UnreadableError(Message("fault_value", where=where, place=place, problem=problem))


def _parse(text: str, where: str) -> Any:
    """JSON that every reader reads alike: a repeated key could show a reviewer another value."""
    with _as_fault("fault_not_json", where=where):
        value = parse_json(text, where)
    _check_bounds(value, _MAX_DEPTH, where)
    try:
        _KEY_CHECKER.decode(text)
    except KeyError as error:
        key = excerpt(error.args[0])
        raise _UnreadableError(Message("fault_repeated_key", where=where, key=key)) from None
    except RecursionError:  # in a value that a repeated key hid from the check above
        raise _UnreadableError(Message("fault_too_deep", where=where)) from None
    return value


def _check_bounds(value: object, depth: int, where: str) -> None:
    if isinstance(value, dict | list):
        if not depth:
            raise _UnreadableError(Message("fault_too_deep", where=where))
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_bounds(item, depth - 1, where)
    elif isinstance(value, int | float) and not abs(value) <= _MAX_NUMBER:
        raise _UnreadableError(Message("fault_number", where=where))
    elif isinstance(value, str) and not value.isascii() and encodable(value) != value:
        raise _UnreadableError(Message("fault_half_character", where=where))


def _check_keys(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise KeyError(key)
        seen.add(key)


_KEY_CHECKER = json.JSONDecoder(object_pairs_hook=_check_keys)
