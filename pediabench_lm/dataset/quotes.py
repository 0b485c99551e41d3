"""Masking the passages of a text that quote a question, and restoring them with the workbook.

Spacing, punctuation, width and case cannot hide a quotation. A masked text keeps its length.
"""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import Any

from pydantic import NonNegativeInt

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import Json, Record, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import WEIGHTED_TYPES, DataVersion, Question, QuestionType
from pediabench_lm.core.text import encodable, fingerprint, nfkc
from pediabench_lm.dataset.workbooks import load_exact_workbook

MASK = "▇"
_SHORTEST_PASSAGE = 8  # an option or a reference that is quoted whole may be shorter
_LABEL_ALONE = re.compile(r"\s*[A-J对错]?[.。]?\s*")
_NOT_SPACE = re.compile(r"\S")
_ROW_NUMBER_OR_CHARACTER = re.compile(r"(^ *\d{1,2}\.(?= ))|\S", re.MULTILINE)
_CHINESE_OR_MASK = re.compile(f"[\u3400-\u9fff{MASK}]")
# The fields of a stored line that hold our own names, and never a reply or a reference.
_NAMES = {"id", "type", "group", "finish", "served_as", "check", "variant", "code"}


@cache
def _as_letters(character: str) -> str:
    """Reduce a character to plain letters, digits and "+". "Ⅲ" gives three, and a comma none."""
    return "".join(c for c in nfkc(character).casefold() if c.isalnum() or c == "+")


@cache
def _as_chinese(character: str) -> str:
    return character if "\u3400" <= character <= "\u9fff" else ""


# Chinese is also compared by itself, so that a reply's own numbering cannot break up a quotation.
_FORMS = (_as_letters, _as_chinese)


class _Source:
    """The texts that may be quoted."""

    def __init__(self, texts: Sequence[str], *, whole_parts: bool = True) -> None:
        joined = "".join(texts)
        self._passages = {form: set(_passages("".join(map(form, joined)))) for form in _FORMS}
        self._parts = [text for text in texts if text and whole_parts]

    def quoted_in(self, text: str) -> Iterator[slice]:
        """Yield the stretches of a text that are quotations. They may overlap."""
        for part in self._parts:  # as it is written, since one like "（-）" has no letters
            yield from (slice(at, at + len(part)) for at in _places_of(part, text))
        for form, passages in self._passages.items():
            pieces = list(map(form, text))
            given = "".join(pieces)
            found = [(at, p) for at, p in enumerate(_passages(given)) if p in passages]
            if form is _as_letters:
                parts = ("".join(map(form, part)) for part in self._parts)
                found += [(at, part) for part in parts for at in _places_of(part, given)]
            if found:
                places = [at for at, piece in enumerate(pieces) for _ in piece]
                yield from (slice(places[at], places[at + len(p) - 1] + 1) for at, p in found)


class _Quotes(Record):
    """How to get a stored line's masked characters back."""

    type: QuestionType
    sha256: str
    fingerprint: str  # shows whether the line was edited
    question: str | None  # or else the whole workbook
    hidden: str | None = None  # the masked characters, locked with that question's text
    # Release 0.2.0 gave their places instead: in the line, in the question, and how many.
    runs: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], ...] = ()


def masked(text: str, question: Question, data: DataVersion) -> str:
    """Mask the passages of a text that quote the question."""
    if question.type is QuestionType.PA:
        # The reply is made of candidates, and even a near copy of one gives the key away.
        return _ROW_NUMBER_OR_CHARACTER.sub(lambda match: match[1] or MASK, text)
    if _LABEL_ALONE.fullmatch(text):
        return text
    quoted = list(_Source(_quotable(question)).quoted_in(text))
    sha256 = data.hashes.get(question.type)
    # A sheet's row that matches no question may quote any question of its type.
    if question.has_own_key and sha256:
        quoted += _workbook_source(question.type, sha256).quoted_in(text)
    if not quoted:
        return text
    shown, all_masked = list(text), _NOT_SPACE.sub(MASK, text)
    for stretch in quoted:
        shown[stretch] = all_masked[stretch]
    return "".join(shown)


def masked_message(message: Message, question: Question, data: DataVersion) -> Message:
    """Mask the quotations in the free text that a message holds."""

    def mask(text: str) -> str:
        shown = masked(text, question, data)
        # The words around a quotation could give a private question away too.
        return MASK if data.is_own and shown != text else shown

    return message.with_free_text(mask)


def masked_line(record: Json, question: Question, data: DataVersion) -> Json:
    """Mask the quotations in a JSONL line, so that only the workbook can restore them."""
    sha256 = data.hashes.get(question.type)
    if not sha256:
        return record
    hidden: list[str] = []

    def mask(text: str) -> str:
        shown = masked(text, question, data)
        if MASK in shown:
            hidden.extend(was for was, now in zip(text, shown, strict=True) if now == MASK)
        return shown

    whole = _with_texts(record, encodable)
    line: Json = _with_texts(whole, mask)
    if line == whole:
        return record
    source = None if question.has_own_key else question.id
    key = _key_of(question.type, sha256, source)
    check = fingerprint([key, whole])[:16]
    locked = base64.b64encode(_cipher("".join(hidden).encode(), key + check)).decode()
    quotes = _Quotes(
        type=question.type, sha256=sha256, fingerprint=check, question=source, hidden=locked
    )
    return line | {"quotes": quotes.model_dump(mode="json", exclude={"runs"})}


def restored_line(value: object, where: str) -> object:
    """Undo `masked_line` with the workbook. `where` names the file and line in errors."""
    if not isinstance(value, dict) or "quotes" not in value:
        return value
    quotes = validate(_Quotes, value["quotes"], where)
    line = {name: part for name, part in value.items() if name != "quotes"}
    if quotes.hidden is None:
        whole = _restored_from_places(line, quotes)
    else:
        whole = _unlocked(line, quotes.hidden, quotes)
    if whole is None:
        raise InputError(f"{where}: its masked text was edited. Copy the run again.")
    return whole


def _unlocked(line: Json, locked: str, quotes: _Quotes) -> object:
    """Put the hidden characters back. Returns None if that does not give the line as it was."""
    key = _key_of(quotes.type, quotes.sha256, quotes.question)
    try:
        hidden = iter(_cipher(base64.b64decode(locked), key + quotes.fingerprint).decode())
    except ValueError:
        return None
    whole = _with_texts(line, lambda text: re.sub(MASK, lambda _: next(hidden, ""), text))
    return whole if fingerprint([key, whole])[:16] == quotes.fingerprint else None


def _restored_from_places(line: Json, quotes: _Quotes) -> object:
    """Restore a line of release 0.2.0, whose places count Chinese characters alone."""
    texts = _texts_named(quotes.type, quotes.sha256, quotes.question)
    source = _CHINESE_OR_MASK.findall("".join(texts))
    characters = {
        here + step: character
        for here, there, size in quotes.runs
        for step, character in enumerate(source[there : there + size])
    }
    places = count()
    text = json.dumps(line, ensure_ascii=False)
    whole = _CHINESE_OR_MASK.sub(lambda match: characters.get(next(places), match[0]), text)
    return json.loads(whole) if fingerprint(whole)[:16] == quotes.fingerprint else None


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to each text of a JSON value, at any depth, but not to our own names."""
    if isinstance(value, dict):
        # By name, so that a tool which reorders a line's fields does no harm.
        names = sorted(value.keys() - _NAMES)
        return value | {name: _with_texts(value[name], change) for name in names}
    if isinstance(value, list | tuple):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _cipher(content: bytes, key: str) -> bytes:
    """Lock some bytes with a key, or unlock them again."""
    stream = hashlib.shake_256(key.encode()).digest(len(content))
    return bytes(a ^ b for a, b in zip(content, stream, strict=True))


@lru_cache(maxsize=1)  # a whole workbook's is slow to make
def _key_of(kind: QuestionType, sha256: str, question_id: str | None) -> str:
    return fingerprint(_texts_named(kind, sha256, question_id))


def _texts_named(kind: QuestionType, sha256: str, question_id: str | None) -> list[str]:
    """List the texts of one question of a workbook, or with None, of all its questions."""
    by_id = _texts_by_id(kind, sha256)
    if question_id is None:
        return [text for texts in by_id.values() for text in texts]
    return by_id.get(question_id, [])


@lru_cache(maxsize=1)  # replies come type by type
def _texts_by_id(kind: QuestionType, sha256: str) -> dict[str, list[str]]:
    # Stored lines are restored from these texts, in this order. Never change it.
    return {
        q.id: [q.text, *q.options.values(), q.answer, q.explanation, *q.blanks, *q.candidates]
        for q in load_exact_workbook(kind, sha256).questions
    }


@lru_cache(maxsize=1)
def _workbook_source(kind: QuestionType, sha256: str) -> _Source:
    return _Source(_texts_named(kind, sha256, None), whole_parts=False)


def _quotable(question: Question) -> list[str]:
    """List a question's texts. The key of a ToF or MC question is only a label."""
    reference = "" if question.type in WEIGHTED_TYPES else question.answer
    return [question.text, *question.options.values(), reference, question.explanation]


def _passages(text: str) -> Iterator[str]:
    return (text[at : at + _SHORTEST_PASSAGE] for at in range(len(text) - _SHORTEST_PASSAGE + 1))


def _places_of(part: str, text: str) -> Iterator[int]:
    at = text.find(part) if part else -1
    while at >= 0:
        yield at
        at = text.find(part, at + 1)
