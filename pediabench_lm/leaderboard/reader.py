"""Reading a submission, which is untrusted: nothing in it is executed, and no link is followed."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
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
    find_edits,
    foreign_files,
)

_MAX_DEPTH = 12
_MAX_NUMBER = 2**64
_MAX_BAD_LINES = 20
_FEW_BRACKETS = 100
_SHORT_LINE = 100  # characters


@dataclass(frozen=True)
class ReadResult:
    """What could be read. Faults name files by their names alone, since a site shows them."""

    submission: Submission | None
    answers: tuple[AnswerLine, ...]
    faults: tuple[Message, ...]


class _UnreadableError(Exception):
    def __init__(self, fault: Message) -> None:
        self.fault = fault


def read_submission(folder: Path) -> ReadResult:
    """Check the files' form and fingerprints. Whatever is wrong is a fault, never an exception."""
    faults = []
    try:
        with _as_fault("fault_folder_unreadable"):
            others = [excerpt(name) for name in foreign_files(folder)]
        if others:
            faults.append(Message("fault_other_files", names=some(others)))
        manifest = _parse_strictly(_read_file(folder / MANIFEST), MANIFEST)
        with _as_fault("fault_format_version"):
            check_format_version(manifest, Path(MANIFEST), Submission.latest_version())
        submission = _validate(Submission, manifest, MANIFEST)
        values, answers, bad_lines = _read_answers(_read_file(folder / ANSWERS))
    except _UnreadableError as error:
        return ReadResult(None, (), (*faults, error.fault))
    if bad_lines:
        return ReadResult(None, (), (*faults, *bad_lines))
    return ReadResult(
        submission, tuple(answers), (*faults, *find_edits(Contents(manifest, values)))
    )


@contextmanager
def _as_fault(code: str, **values: Any) -> Iterator[None]:
    """Turn an InputError into a fault.

    The shared readers explain their errors in English alone, and with the whole path.
    """
    try:
        yield
    except InputError:
        raise _UnreadableError(Message(code, **values)) from None


def _read_file(path: Path) -> str:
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
    """Return the lines as JSON values and as records, and the faults of the bad lines."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_ANSWER_LINES:
        raise _UnreadableError(Message("fault_too_many_lines", most=MAX_ANSWER_LINES))
    values, answers = [], []
    faults: list[Message] = []
    bad_characters = 0
    for number, line in enumerate(text.split("\n"), 1):  # not splitlines: replies may hold U+2028
        if not line.strip():
            continue
        where = _line_name(number)
        if len(faults) == _MAX_BAD_LINES or bad_characters > MAX_ANSWER_CHARACTERS:
            faults.append(Message("fault_rest_unread", where=where))
            break
        try:
            if len(line) > MAX_ANSWER_CHARACTERS:
                raise _UnreadableError(
                    Message("fault_long_line", where=where, most=MAX_ANSWER_CHARACTERS)
                )
            read = _read_short_line if len(line) <= _SHORT_LINE else _read_line
            value, answer = read(line, where)
            answers.append(answer)
            values.append(value)
        except _UnreadableError as error:
            faults.append(error.fault)
            bad_characters += len(line)
    return values, answers, faults


def _read_line(line: str, where: str) -> tuple[Json, AnswerLine]:
    value = _parse_strictly(line, where)
    return value, _validate(AnswerLine, value, where)


# Most entries give a question one of a few bare answers, and so have the same lines.
_read_short_line = lru_cache(maxsize=30_000)(_read_line)


@cache  # every submission has the same lines
def _line_name(number: int) -> Message:
    return Message("fault_line", file=ANSWERS, number=number)


def _validate(record_type: type[RecordT], value: object, where: str) -> RecordT:
    try:
        return record_type.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    path = excerpt(".".join(map(str, first["loc"])), 80)
    place = path or Message("fault_top_level")
    if first["type"] == "missing":
        problem = Message("fault_field_missing")
    elif first["type"] == "extra_forbidden":
        problem = Message("fault_field_extra")
    else:
        problem = Message("fault_field_invalid", kind=first["type"])
    raise _UnreadableError(Message("fault_value", where=where, place=place, problem=problem))


def _parse_strictly(text: str, where: str) -> Any:
    """Parse JSON, and refuse what readers might read differently.

    A repeated key, for example, could show a reviewer another value.
    """
    if text.count("{") + text.count("[") > _FEW_BRACKETS:  # then its size needs checking first
        with _as_fault("fault_not_json", where=where):
            parse_json(text, where)
    try:
        value = _decoder().decode(text)
    except KeyError as error:
        key = excerpt(error.args[0])
        raise _UnreadableError(Message("fault_repeated_key", where=where, key=key)) from None
    except RecursionError:
        raise _UnreadableError(Message("fault_too_deep", where=where)) from None
    except ValueError:
        raise _UnreadableError(Message("fault_not_json", where=where)) from None
    _check_bounds(value, _MAX_DEPTH, where)
    return value


def _check_bounds(value: object, depth: int, where: str) -> None:
    """Refuse deep nesting, huge numbers and half characters."""
    if isinstance(value, dict | list):
        if not depth:
            raise _UnreadableError(Message("fault_too_deep", where=where))
        items = [*value, *value.values()] if isinstance(value, dict) else value
        for item in items:
            if type(item) is not str or not item.isascii():  # most are plain, and need no call
                _check_bounds(item, depth - 1, where)
    elif isinstance(value, int | float) and not abs(value) <= _MAX_NUMBER:  # NaN too
        raise _UnreadableError(Message("fault_number", where=where))
    elif isinstance(value, str) and not value.isascii() and encodable(value) != value:
        raise _UnreadableError(Message("fault_half_character", where=where))


@cache  # json.loads would build a decoder for each line
def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(object_pairs_hook=_without_repeated_keys)


def _without_repeated_keys(pairs: list[tuple[str, object]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return found
