"""Lists of questions to leave out of a score: a search's result, or plain ids."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MAX_JSON_BYTES, read_text
from pediabench_lm.core.formats import Document, Record, read_document
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import DataVersion, Edition, QuestionType, question_id
from pediabench_lm.core.text import excerpt, nfkc
from pediabench_lm.dataset.own import own_ids
from pediabench_lm.dataset.sources import file_name
from pediabench_lm.dataset.workbooks import load_exact_workbook

_ID = re.compile(rf"({'|'.join(QuestionType)})-(\d{{1,7}})", re.IGNORECASE)
_SEPARATORS = re.compile(r"""[\s,;|、"'\[\]]+""")

Unit = Literal["line", "item", "row"]
Evidence = Literal[
    "question",
    "question_and_options",
    "question_and_answer",
    "question_and_reference",
    "blanks_and_answers",
    "one_blank_and_answer",
]


class Place(Record):
    """A row of a training file that holds a question."""

    file: str
    row: int  # from 1, in the file's unit
    evidence: Evidence
    similarity: float  # the share of the evidence's characters that the row has


class Found(Record):
    """Where one question was found."""

    rows: int  # how many rows hold the question
    places: tuple[Place, ...]  # the closest few


class SearchedFile(Record):
    file: str
    rows: int
    unit: Unit


class Overlap(Document):
    """The questions that a search found in training files. It holds no question's text."""

    kind: Literal["overlap"]
    searched_by: str  # the release
    edition: Edition
    hashes: dict[QuestionType, str]
    searched_for: dict[QuestionType, int]
    files: tuple[SearchedFile, ...]
    notices: tuple[Message, ...]
    questions: dict[str, Found]


def read_excluded_ids(path: str | Path, data: DataVersion) -> frozenset[str]:
    """The ids in a search's result or in a plain list, of the types that a run has.

    Args:
        path: A file that `pediabench data overlap` wrote, or a text file of ids.
        data: The run's workbooks. An id names a row, so it means nothing in another workbook.
    """
    path = Path(path)
    text = read_text(path, MAX_JSON_BYTES)
    listed = _result_ids(path, data) if text.lstrip().startswith("{") else _plain_ids(text, path)
    if data.is_own:
        return _among_own_questions(listed, data)
    ids: dict[str, set[str]] = {}
    kept = set()
    for name, where in listed:
        parts = _ID.fullmatch(name)
        if not parts:
            raise InputError(
                f"{where}: {excerpt(name)!r} is not a question id. Write ids such as mc-0431, "
                "or give the file that `pediabench data overlap` wrote."
            )
        kind = QuestionType(parts[1].lower())
        if kind not in data.hashes:
            continue
        if kind not in ids:
            ids[kind] = {q.id for q in load_exact_workbook(kind, data.hashes[kind]).questions}
        full_id = question_id(kind, int(parts[2]))
        if full_id not in ids[kind]:
            raise InputError(
                f"{where}: the run's {file_name(kind)} has no question {name}. An id is the type "
                "and the Excel row, and a pairing set takes its first row. Correct or remove it."
            )
        kept.add(full_id)
    return frozenset(kept)


def _among_own_questions(listed: Iterator[tuple[str, str]], data: DataVersion) -> frozenset[str]:
    known = {key for kind in data.types for key in own_ids(data, kind)}
    places = {name.lower(): where for name, where in listed}
    for name, where in places.items():
        if name not in known:
            raise InputError(
                f"{where}: {excerpt(name)!r} is none of the run's questions. Write ids as its "
                f"report shows them, such as {min(known)}."
            )
    return frozenset(places)


def _result_ids(path: Path, data: DataVersion) -> Iterator[tuple[str, str]]:
    """Each id in a search's result, with its place for errors. The data must be the run's."""
    result = read_document(Overlap, path)
    if data.is_own:
        raise InputError(f"{path} is about PediaBench's questions. List the ids of your own.")
    for kind, sha256 in data.hashes.items():
        if result.hashes.get(kind) != sha256:
            raise InputError(
                f"{path} was made with another {file_name(kind)} ({result.edition} data) than the "
                f"run ({data.edition} data), so its ids name other questions. Search again, with "
                "PEDIABENCH_DATA set as it was for the run."
            )
    return ((name, str(path)) for name in result.questions)


def _plain_ids(text: str, path: Path) -> Iterator[tuple[str, str]]:
    """Ids with any separator, or the first column of a table whose heading there is `id`."""
    is_first, is_table, is_empty = True, False, True
    for number, line in enumerate(nfkc(text).splitlines(), 1):
        words = [word for word in _SEPARATORS.split(line.partition("#")[0]) if word]
        if words and is_first:
            is_first, is_table = False, words[0].lower() == "id"
            if is_table:
                continue
        if is_table:
            words = words[:1]
        for word in words:
            is_empty = False
            yield word, f"{path}, line {number}"
    if is_empty:
        raise InputError(f"{path} holds no question id. Write one a line, such as mc-0431.")
