"""Masking the passages of a text that quote a question, and restoring them from the workbook.

Only Chinese characters are compared and masked, so spacing and punctuation cannot hide a quotation,
and a masked text keeps its length.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

from pydantic import NonNegativeInt

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import Json, Record, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import DataVersion, Question, QuestionType
from pediabench_lm.core.text import comparable, encodable, fingerprint
from pediabench_lm.dataset.workbooks import load_exact_workbook

MASK = "▇"
SHORTEST_QUOTE = 8
_SHORTEST_WHOLE = 4  # of an option, a blank or a candidate that is quoted whole
_CHINESE_OR_MASK = re.compile(f"[\u3400-\u9fff{MASK}]")


class _Source:
    """The text that may be quoted."""

    def __init__(self, questions: Iterable[Question], with_short_parts: bool = True) -> None:
        parts: list[str] = []
        for q in questions:
            texts = (q.text, *q.options.values(), q.answer, q.explanation, *q.blanks, *q.candidates)
            parts += map(_chinese_only, texts)
        self.text = "".join(parts)
        starts = range(len(self.text) - SHORTEST_QUOTE + 1)
        self._passages = {self.text[at : at + SHORTEST_QUOTE]: at for at in starts}
        self._short: set[str] = set()
        if with_short_parts:
            self._short = {part for part in parts if _SHORTEST_WHOLE <= len(part) < SHORTEST_QUOTE}

    def quoted_in(self, text: str) -> dict[int, int]:
        """For each quoted character, counting Chinese ones alone, its place in the source."""
        given = _chinese_only(text)
        found = []  # each quotation's start in the text, its start in the source, and its length
        for start in range(len(given) - SHORTEST_QUOTE + 1):
            passage = given[start : start + SHORTEST_QUOTE]
            if passage in self._passages:
                found.append((start, self._passages[passage], SHORTEST_QUOTE))
        for part in sorted(part for part in self._short if part in given):
            for match in re.finditer(part, given):
                found.append((match.start(), self.text.index(part), len(part)))
        return {here + step: there + step for here, there, size in found for step in range(size)}


class _Quotes(Record):
    """Where a stored line's masked characters come from."""

    type: QuestionType
    sha256: str
    fingerprint: str  # of the whole line
    question: str | None  # or else the whole workbook
    runs: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], ...]  # here, there, length


def masked(text: str, question: Question, data: DataVersion) -> str:
    """Mask the passages of a text that quote the question."""
    if data.is_own and _quotes_in_any_script(text, question):
        return MASK
    if not _CHINESE_OR_MASK.search(text, _SHORTEST_WHOLE - 1):  # too short to hold a quotation
        return text
    quoted = _Source([question]).quoted_in(text)
    sha256 = data.hashes.get(question.type)
    # A sheet's row that matches no question may quote any question of its type.
    if question.has_own_key and sha256:
        quoted |= _workbook_source(question.type, sha256).quoted_in(text)
    return _replace_characters(text, dict.fromkeys(quoted, MASK))


def masked_message(message: Message, question: Question, data: DataVersion) -> Message:
    """Mask the quotations in the free text that a message holds."""
    return message.with_free_text(lambda text: masked(text, question, data))


def masked_line(record: Json, question: Question, data: DataVersion) -> Json:
    """Mask the quotations in a JSONL line, and note their source so that they can be restored."""
    sha256 = data.hashes.get(question.type)
    if not sha256:
        return record
    text = encodable(json.dumps(record, ensure_ascii=False))
    if question.has_own_key:
        source, source_id = _workbook_source(question.type, sha256), None
    else:
        source, source_id = _Source([question]), question.id
    quoted = source.quoted_in(text)
    if not quoted:
        return record
    quotes = _Quotes(
        type=question.type,
        sha256=sha256,
        fingerprint=fingerprint(text)[:16],
        question=source_id,
        runs=_runs(quoted),
    )
    hidden: Json = json.loads(_replace_characters(text, dict.fromkeys(quoted, MASK)))
    return hidden | {"quotes": quotes.model_dump(mode="json")}


def restored_line(value: object, where: str) -> object:
    """Undo `masked_line` from the workbook. `where` names the file and line in errors."""
    if not isinstance(value, dict) or "quotes" not in value:
        return value
    quotes = validate(_Quotes, value["quotes"], where)
    if quotes.question is None:
        source = _workbook_source(quotes.type, quotes.sha256).text
    else:
        question = _questions_by_id(quotes.type, quotes.sha256).get(quotes.question)
        source = _Source([question] if question else []).text
    text = json.dumps({k: v for k, v in value.items() if k != "quotes"}, ensure_ascii=False)
    characters = {
        here + step: character
        for here, there, size in quotes.runs
        for step, character in enumerate(source[there : there + size])
    }
    whole = _replace_characters(text, characters)
    if fingerprint(whole)[:16] != quotes.fingerprint:
        raise InputError(f"{where}: its masked text was edited. Copy the run again.")
    return json.loads(whole)


@lru_cache(maxsize=1)  # replies come type by type
def _workbook_source(kind: QuestionType, sha256: str) -> _Source:
    return _Source(load_exact_workbook(kind, sha256).questions, with_short_parts=False)


@lru_cache(maxsize=1)
def _questions_by_id(kind: QuestionType, sha256: str) -> dict[str, Question]:
    return {question.id: question for question in load_exact_workbook(kind, sha256).questions}


def _quotes_in_any_script(text: str, question: Question) -> bool:
    """Whether a text shares a passage with a user's own question, which may not be in Chinese."""
    source = comparable("".join((question.text, *question.options.values(), question.answer)))
    given = comparable(text)
    starts = range(len(source) - SHORTEST_QUOTE + 1)
    return any(source[start : start + SHORTEST_QUOTE] in given for start in starts)


def _chinese_only(text: str) -> str:
    return "".join(_CHINESE_OR_MASK.findall(text))


def _replace_characters(text: str, characters: dict[int, str]) -> str:
    """Replace characters by their places, counting Chinese ones alone."""
    if not characters:
        return text
    places = count()
    return _CHINESE_OR_MASK.sub(lambda match: characters.get(next(places), match[0]), text)


def _runs(quoted: dict[int, int]) -> tuple[tuple[int, int, int], ...]:
    """Join places that follow one another, both here and in the source, into runs."""
    runs: list[tuple[int, int, int]] = []
    for here, there in sorted(quoted.items()):
        if quoted.get(here - 1) == there - 1:
            first_here, first_there, size = runs[-1]
            runs[-1] = (first_here, first_there, size + 1)
        else:
            runs.append((here, there, 1))
    return tuple(runs)
