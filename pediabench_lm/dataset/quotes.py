"""Masking the passages of a text that quote a question, and restoring them from the workbook.

Only Chinese characters are compared and masked, so spacing and punctuation cannot hide a quotation,
and a masked text keeps its length.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count, groupby

from pydantic import NonNegativeInt

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import Json, Record, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import DataVersion, Question, QuestionType
from pediabench_lm.core.text import encodable, fingerprint
from pediabench_lm.dataset.workbooks import load_exact_workbook

MASK = "▇"
SHORTEST_QUOTE = 8
_SHORTEST_WHOLE = 4  # of an option, a blank or a candidate that is quoted whole
_CHARACTER = re.compile(f"[\u3400-\u9fff{MASK}]")


class _Source:
    """The text that may be quoted."""

    def __init__(self, questions: Iterable[Question], with_short_parts: bool = True) -> None:
        parts = [
            "".join(_CHARACTER.findall(part))
            for q in questions
            for part in (
                q.text,
                *q.options.values(),
                q.answer,
                q.explanation,
                *q.blanks,
                *q.candidates,
            )
        ]
        self.text = "".join(parts)
        starts = range(len(self.text) - SHORTEST_QUOTE + 1)
        self._passages = {self.text[at : at + SHORTEST_QUOTE]: at for at in starts}
        is_short = range(_SHORTEST_WHOLE, SHORTEST_QUOTE) if with_short_parts else ()
        self._short = {part for part in parts if len(part) in is_short}

    def quoted_in(self, text: str) -> dict[int, int]:
        """For each quoted character, counting Chinese ones alone, its place in the source."""
        given = "".join(_CHARACTER.findall(text))
        found = [
            (at, self._passages[passage], SHORTEST_QUOTE)
            for at in range(len(given) - SHORTEST_QUOTE + 1)
            if (passage := given[at : at + SHORTEST_QUOTE]) in self._passages
        ]
        for part in sorted(filter(given.__contains__, self._short)):
            found += [
                (m.start(), self.text.index(part), len(part)) for m in re.finditer(part, given)
            ]
        return {at + step: place + step for at, place, size in found for step in range(size)}


@lru_cache(maxsize=1)  # replies come type by type
def _workbook_source(kind: QuestionType, sha256: str) -> _Source:
    return _Source(load_exact_workbook(kind, sha256).questions, with_short_parts=False)


@lru_cache(maxsize=1)
def _questions_by_id(kind: QuestionType, sha256: str) -> dict[str, Question]:
    return {question.id: question for question in load_exact_workbook(kind, sha256).questions}


def _rewritten(text: str, characters: dict[int, str]) -> str:
    places = count()
    return (
        _CHARACTER.sub(lambda m: characters.get(next(places), m[0]), text) if characters else text
    )


def masked(text: str, question: Question, data: DataVersion) -> str:
    """A sheet's row that matches no question may quote any question of its type."""
    if not _CHARACTER.search(text, SHORTEST_QUOTE // 2 - 1):
        return text
    quoted = _Source([question]).quoted_in(text)
    if question.has_own_key and (sha256 := data.hashes.get(question.type)):
        quoted |= _workbook_source(question.type, sha256).quoted_in(text)
    return _rewritten(text, dict.fromkeys(quoted, MASK))


def masked_message(message: Message, question: Question, data: DataVersion) -> Message:
    """Mask the quotations in the free text that a message holds."""
    return message.with_free_text(lambda text: masked(text, question, data))


class _Quotes(Record):
    """Where a stored line's masked characters come from."""

    type: QuestionType
    sha256: str
    fingerprint: str  # of the whole line
    question: str | None  # or else the whole workbook
    runs: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], ...]  # here, there, length


def masked_line(record: Json, question: Question, data: DataVersion) -> Json:
    """A line for a JSONL file, which `restored_line` gives back whole."""
    if not (sha256 := data.hashes.get(question.type)):
        return record
    text, own = encodable(json.dumps(record, ensure_ascii=False)), question.has_own_key
    source = _workbook_source(question.type, sha256) if own else _Source([question])
    if not (quoted := source.quoted_in(text)):
        return record
    steps = enumerate(sorted(quoted.items()))
    groups = (list(run) for _, run in groupby(steps, lambda s: (s[1][0] - s[0], s[1][1] - s[0])))
    runs = tuple((*run[0][1], len(run)) for run in groups)
    quotes = _Quotes(
        type=question.type,
        sha256=sha256,
        fingerprint=fingerprint(text)[:16],
        question=None if own else question.id,
        runs=runs,
    )
    hidden: Json = json.loads(_rewritten(text, dict.fromkeys(quoted, MASK)))
    return hidden | {"quotes": quotes.model_dump(mode="json")}


def restored_line(value: object, where: str) -> object:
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
    whole = _rewritten(text, characters)
    if fingerprint(whole)[:16] != quotes.fingerprint:
        raise InputError(f"{where}: its masked text was edited. Copy the run again.")
    return json.loads(whole)
