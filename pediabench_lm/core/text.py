"""Comparing text, keeping it inert when it is shown, and seeing that its Chinese was lost."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Hashable, Sequence
from functools import cache

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_ZERO_WIDTH = re.compile("[\u200b-\u200d\u2060\ufeff]")
# Tokenizers differ, so these are round figures for one that was trained on Chinese.
_TOKENS_PER_CHINESE_CHARACTER, _TOKENS_PER_ASCII_CHARACTER = 0.8, 0.35


def nfkc(text: str) -> str:
    # The same as "NFKC" in one step, and ten times as fast on Chinese text.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text))


def comparable(text: str) -> str:
    """NFKC without whitespace. Symbols stay, because ++ is not +++."""
    return "".join(_ZERO_WIDTH.sub("", nfkc(text)).split())


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    try:
        text.encode("utf-32-le")  # the quickest way to look for one
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def printable(text: str) -> str:
    """Spell out control and text-direction characters, keeping tabs and line breaks."""
    if text.replace("\n", " ").isprintable():
        return text
    lines = encodable(text).replace("\r\n", "\n")
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), lines)


def excerpt(text: str, length: int = 40) -> str:
    """The start of a text on one printable line, for messages."""
    line = printable(" ".join(text[: length * 20].split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def list_some(items: list[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def estimate_tokens(text: str) -> float:
    in_ascii = len(text.encode("ascii", errors="ignore"))
    chinese = len(text) - in_ascii
    return in_ascii * _TOKENS_PER_ASCII_CHARACTER + chinese * _TOKENS_PER_CHINESE_CHARACTER


def fingerprint(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def shared_length(*lists: Sequence[Hashable]) -> int:
    """How many items, such as tokens, are the same at the start of all these lists."""
    unequal = (at for at, items in enumerate(zip(*lists, strict=False)) if len(set(items)) > 1)
    return next(unequal, min(map(len, lists), default=0))


CAUSE = (
    "The Chinese was lost when the file was saved or opened in the wrong encoding. "
    "Export it again from its source, as UTF-8 or .xlsx."
)

_LONGEST = 300  # characters that are looked at; a file's damage reaches all of a text
_MOST = 0.7  # as a share
_FEWEST_TO_TELL = 8  # characters. In Big5, 對 has the bytes that 癸 has in GBK
_CHINESE = re.compile("[\u3400-\u9fff]")
_NOT_ASCII = re.compile("[^\x00-\x7f]")
_QUESTION_MARK = re.compile(r"(?<![A-Za-z0-9)\]\"'])\?")  # after no English word
_UNDECODED = re.compile("\ufffd|锟斤拷")
# How mojibake arises: the encoding that the text was in, and the one that it was taken for.
_SINGLE_BYTE, _DOUBLE_BYTE = ("cp1252", "latin-1", "mac-roman", "cp437"), ("gb18030", "cp950")
_MISTAKES = (
    *(("utf-8", wrong) for wrong in (*_SINGLE_BYTE, *_DOUBLE_BYTE)),
    *(("gb18030", wrong) for wrong in _SINGLE_BYTE),
    ("cp950", "gb18030"),
    ("gb18030", "cp950"),
)


def is_garbled(text: str) -> bool:
    text = text[:_LONGEST]
    wide = len(_NOT_ASCII.findall(text))
    common = _count_common(text)
    if _count_lost(text) > common / 2:
        return True
    if common >= _MOST * wide:
        return False
    return any(_was_mistaken(text, right, wrong, common) for right, wrong in _MISTAKES)


def _was_mistaken(text: str, right: str, wrong: str, common: int) -> bool:
    """Whether undoing the mistake gives ordinary Chinese, where the text itself is not."""
    if wrong in _DOUBLE_BYTE and not _CHINESE.search(text):
        return False  # such a mistake gives Chinese characters, though rare ones
    if {right, wrong} == set(_DOUBLE_BYTE) and len(_CHINESE.findall(text)) < _FEWEST_TO_TELL:
        return False
    content = text.encode(wrong, "ignore")
    if len(content.decode(wrong, "ignore")) < _MOST * len(text):
        return False
    restored = content.decode(right, "ignore")
    explained_bytes = _count_common(restored) * len("字".encode(right))
    wide_bytes = len(content) - len(_NOT_ASCII.sub("", text))
    return explained_bytes >= _MOST * wide_bytes and explained_bytes > 2 * common


def _count_lost(text: str) -> int:
    """Characters that became a mark. A question mark after an ordinary word is none."""
    marks = [match.start() for match in _QUESTION_MARK.finditer(text)]
    stray = [at for at in marks if not at or text[at - 1] not in _common()]
    return len(stray) + sum(map(len, _UNDECODED.findall(text)))


def _count_common(text: str) -> int:
    common = _common()
    return sum(character in common for character in text)


@cache
def _common() -> frozenset[str]:
    """The 3,755 everyday characters of GB 2312, and Chinese punctuation."""
    codes = bytes(b for row in range(0xB0, 0xD8) for at in range(0xA1, 0xFF) for b in (row, at))
    return frozenset(codes.decode("gb2312", "ignore") + "，。、；：？！（）“”《》【】")
