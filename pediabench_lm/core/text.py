"""Small tools for text: comparing it, showing it safely, counting its tokens and hashing it."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Hashable, Sequence

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_ZERO_WIDTH = re.compile("[\u200b-\u200d\u2060\ufeff]")
_SORTED_JSON = json.JSONEncoder(sort_keys=True)  # json.dumps would build one for each call
# Tokenizers differ, so these are round figures for one that was trained on Chinese.
_TOKENS_PER_CHINESE_CHARACTER, _TOKENS_PER_ASCII_CHARACTER = 0.8, 0.35


def nfkc(text: str) -> str:
    """Normalise text to Unicode's form NFKC, in which full-width letters are ordinary ones."""
    # The same as "NFKC" in one step, and ten times as fast on Chinese text.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text))


def comparable(text: str) -> str:
    """Text in a form for comparing: NFKC without whitespace. Symbols stay, since ++ is not +++."""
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
    if text.isprintable() or text.replace("\n", " ").isprintable():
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
    """Estimate how many tokens a text has, without a tokenizer."""
    in_ascii = len(text.encode("ascii", errors="ignore"))
    chinese = len(text) - in_ascii
    return in_ascii * _TOKENS_PER_ASCII_CHARACTER + chinese * _TOKENS_PER_CHINESE_CHARACTER


def fingerprint(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_SORTED_JSON.encode(value).encode()).hexdigest()


def shared_length(*lists: Sequence[Hashable]) -> int:
    """How many items, such as tokens, are the same at the start of all these lists."""
    for index, items in enumerate(zip(*lists, strict=False)):
        if len(set(items)) > 1:
            return index
    return min(map(len, lists), default=0)
