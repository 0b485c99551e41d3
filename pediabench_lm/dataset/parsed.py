"""Keeping an official workbook's questions in the cache, so that each command need not parse it.

A kept file is used only for the same workbook, read by the same code, and only if it is whole.
In any other case the workbook is parsed again.
"""

import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from pediabench_lm import __version__
from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.files import (
    MAX_JSON_BYTES,
    cache_folder,
    json_line,
    read_bytes,
    write_atomically,
)
from pediabench_lm.core.records import Question, QuestionType, group_called

_PACKAGE = Path(__file__).parents[1]
_values = attrgetter(*(field.name for field in fields(Question)))


class Repair(NamedTuple):
    """One thing that was mended in a question's layout."""

    question_id: str
    row: int
    kind: str


class Parsed(NamedTuple):
    """What reading a workbook gives."""

    questions: tuple[Question, ...]
    repairs: tuple[Repair, ...]


def parsed_folder() -> Path:
    """The folder with a file for each question type. It may be deleted at any time."""
    return cache_folder() / "parsed"


def find_parsed(kind: QuestionType, sha256: str) -> Parsed | None:
    """Return what was kept of the workbook with this hash, if it can be trusted."""
    with suppress(OSError, PediaBenchError):
        seal, _, content = read_bytes(parsed_folder() / kind.value, MAX_JSON_BYTES).partition(b"\n")
        if seal == _seal(sha256, content):
            questions, repairs = json.loads(content)
            return Parsed(
                tuple(map(_question, questions)),
                tuple(Repair(*values) for values in repairs),
            )
    return None


def keep_parsed(kind: QuestionType, sha256: str, parsed: Parsed) -> None:
    """Keep what was read from the workbook with this hash. A failure to do so stops nothing."""
    content = json_line([list(map(_values, parsed.questions)), parsed.repairs])
    with suppress(OSError, PediaBenchError):
        write_atomically(parsed_folder() / kind.value, [_seal(sha256, content), b"\n", content])


def _question(values: list[Any]) -> Question:
    """Make a question from its fields' values, in which JSON has turned tuples into lists."""
    key, kind, group, *rest = values
    rest = [tuple(value) if type(value) is list else value for value in rest]
    return Question(key, QuestionType(kind), group and group_called(group), *rest)


def _seal(sha256: str, content: bytes) -> bytes:
    """Hash the kept content together with the workbook and the code that it came from."""
    digest = hashlib.sha256(f"{sha256} {_reader_version()}".encode())
    digest.update(content)
    return digest.hexdigest().encode()


@cache
def _reader_version() -> str:
    """Describe all that reads a workbook: Python, Calamine, and these two folders' source."""
    source = hashlib.sha256()
    for path in sorted([*_PACKAGE.glob("core/*.py"), *_PACKAGE.glob("dataset/*.py")]):
        source.update(path.read_bytes())
    return f"{sys.version} {version('python-calamine')} {__version__} {source.hexdigest()}"
