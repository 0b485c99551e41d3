"""Telling whether a sheet's questions are PediaBench's, with no workbook and no download.

official_openings.txt holds a short hash of each official question's opening, and no text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.core.rows import Row
from pediabench_lm.core.text import fingerprint, nfkc
from pediabench_lm.dataset.sources import edition_of, find_local_workbook
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.entries import read_id, read_stamp
from pediabench_lm.sheets.question_columns import Part

OPENINGS = Path(__file__).with_name("official_openings.txt")

_NEARLY_ALL = 0.9  # of the rows. A few copies of official questions may have been tidied
_OPENING = 24  # letters and digits
_SHORTEST_OWN = 12  # of those. Two exams can well share a shorter stem
_NUMBERING = re.compile(r"^\s*(?:第|问题|q)?\(?\d+(?:题|[.、:)](?!\d)|\s|$)", re.IGNORECASE)
_FIRST_OPTION = re.compile(r"(?<![a-z])A\s?[.、:]", re.IGNORECASE)
_NO_LETTER = re.compile(r"[\W_]")
_ID_LIKE = re.compile(r"[\w.#-]*\d", re.ASCII)


def has_own_questions(rows: Sequence[Row]) -> bool:
    """Whether a sheet of replies asks questions of its own.

    It does not if it has our ids, if it has no questions' text, or if that text is PediaBench's.
    """
    ids = filter(None, map(read_id, rows))
    if any(not found["own"] for found in ids) or any(map(read_stamp, rows)):
        return False
    cells = (str(row.value(Part.QUESTION) or "").strip() for row in rows)
    texts = [text for text in cells if any(_openings(text)) and not _ID_LIKE.fullmatch(text)]
    if not texts:
        return False
    known = _official() | _of_chosen_data()
    repeated = sum(not known.isdisjoint(map(_hash, _openings(text))) for text in texts)
    return repeated < _NEARLY_ALL * len(texts)


def repeats_official(text: str) -> bool:
    """Whether a question opens as one of PediaBench's does."""
    opening = _opening(nfkc(text).partition("\n")[0])
    return len(opening) >= _SHORTEST_OWN and _hash(opening) in _official()


def opening_hashes(questions: Iterable[Question]) -> set[str]:
    """The hash of each question's opening, as official_openings.txt holds them."""
    lines = (nfkc(question.text).partition("\n")[0] for question in questions)
    return {_hash(opening) for opening in map(_opening, lines) if opening}


@cache
def _official() -> frozenset[str]:
    return frozenset(OPENINGS.read_text("ascii").split())


def _of_chosen_data() -> set[str]:
    """The hashes for the demo set or for modified workbooks, if the user has chosen those."""
    files = {kind: find_local_workbook(kind) for kind in QuestionType}
    others = [k for k, file in files.items() if file and edition_of(k, file.sha256) != "official"]
    return opening_hashes(question for kind in others for question in load_questions(kind))


def _openings(cell: str) -> Iterator[str]:
    """Yield each opening that a cell may have: a prompt puts lines or a label before it."""
    for line in nfkc(cell).splitlines():
        yield _opening(line)
        yield from (_opening(line[colon.end() :]) for colon in re.finditer("[:】]", line[:200]))


def _opening(line: str) -> str:
    stem = _FIRST_OPTION.split(_NUMBERING.sub("", line), maxsplit=1)[0]
    return _NO_LETTER.sub("", stem)[:_OPENING]


def _hash(opening: str) -> str:
    return fingerprint(opening)[:8]
