"""Preparing a reply for reading: plain text of bounded length, with known phrases masked."""

import re
from bisect import bisect_right
from itertools import accumulate
from string import ascii_letters, digits
from typing import TypeVar

from rapidfuzz.distance import Indel

from pediabench_lm.core.text import nfkc
from pediabench_lm.core.thinking import strip_thinking
from pediabench_lm.extract.patterns import regex

# Answers stand at the start or the end of a reply. Reading only those bounds the time.
HEAD_LENGTH, TAIL_LENGTH = 12_000, 6_000

_Item = TypeVar("_Item")
Span = tuple[int, int]  # a start and an end, in characters

# What makes a letter part of a medical term, as in B超 or C反应蛋白.
TERM_ENDING = (
    r"[型超族组群链肽区波级类期点线峰酶]|细胞|淋巴|反应蛋白|抗[原体]|基因|蛋白|受体|因子|二聚体"
    r"|(?i:cell|lymphocyte|virus|antigen|strep|vitamin|peptide|dimer|reactive|wave)s?\b"
)

_TRADITIONAL = "確為選項對錯誤題應該這個說斷結論終綜於無與屬問釋據們認擇敘陳沒則診慮準會"
_SIMPLIFIED = "确为选项对错误题应该这个说断结论终综于无与属问释据们认择叙陈没则诊虑准会"
# Private-use characters are dropped because the readers use them as placeholders.
_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\ue000-\ue0ff\ufffd"
_CONTROL = "".join(map(chr, (*range(9), *range(14, 32), 127)))
_TO_SIMPLIFIED = dict(zip(_TRADITIONAL, _SIMPLIFIED, strict=True))
_RESPELT = regex(f"[{_TRADITIONAL}{_INVISIBLE}]")
_SAME_LENGTH = _TO_SIMPLIFIED | {chr(c): chr(c - 0xFEE0) for c in range(0xFF01, 0xFF5F)}
_HAS_SAME_LENGTH = regex(f"[{''.join(_SAME_LENGTH)}]")  # far quicker than `str.translate`
_ESCAPE = regex(r"\\u([0-9a-fA-F]{4})")
# Short pieces, since NFKC is quadratic in a run of accents. It would also turn ①② into 12.
_PIECE = regex("[^①-⑩]{1,200}")
_BLANK_RUN = regex(r"\s\s{39,}")

# Each row: what a text must hold for the row to matter, the markup, and what takes its place.
_MARKUP_ROWS = (
    ("\x1b", r"\x1b\[[\d;?]{0,16}[A-Za-z]", ""),  # a terminal's colours
    (_CONTROL, f"[{_CONTROL}]", ""),
    ("\r\x0b\x0c\x85\u2028\u2029", r"\r\n?|[\x0b\x0c\x85\u2028\u2029]", "\n"),
    ("\\", r"\\n(?![a-z])", "\n"),
    ("\\", r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm|it|sf)|bf|underline) ?\{([^{}]{0,200})\}", r"\1"),
    ("\\`$", r"```[a-z]{0,10}|[`$]|\\[()\[\]]|\\(?=[{}])", ""),
    ("\\", r"\\[ ,;]|\\q?quad", " "),
    ("\\", r"(?<=[A-J])\}[\s,、]{0,4}(?:和|与|and)? {0,2}\\boxed\{", "、"),
    ("\\", r"\\(?:boxed|fbox) ?\{+([^{}]{0,200})\}*", r" 答案:\1 "),
    ("<", r"<(?:answer|答案)>|<\|begin_of_(?:box|solution)\|>", " 答案:"),
    ("<[", r"<\|im_start\|>user|<\|user\|>|\[INST\]", "\nUser:"),
    ("<", r"</?(?:b|i|u|em|strong|span|code|mark)>", ""),
    ("<", r"</?(?:[a-z_]{2,16}|[ps]|答案)(?: ?/)?>|<\|[\w▁]{1,30}\|>", "\n"),
    ("*•·●▪+", r"^ {0,8}(?:[*+] |[•·●▪] ?)", "- "),
    ("*_", r"(?<!\d)\*+|\*+(?!\d)|\*{2,}|(?<!_)__(?!_)", ""),
    (" ", r"  +", " "),
    (" \t#", r"(?=[ \t#>])(?:^[ \t]*(?:[#>]{1,6} |#{1,6})?|(?<![ \t])[ \t]+$)", ""),
    ("\n", r"\n\n\n+", "\n\n"),
)
_MARKUP = [
    (frozenset(signs), regex(pattern, re.MULTILINE), replacement)
    for signs, pattern, replacement in _MARKUP_ROWS
]
_MARKUP_SIGN = regex(f"[{re.escape(''.join(row[0] for row in _MARKUP_ROWS))}]")
# From 2 up, a number may head a question that the reply makes up, so it stays above options.
_BULLET = regex(
    r"^(?:- ?(?![\d-])|\| ?|1[.、)] ?(?!\d)|(?:\(\d\)|[①-⑩]) ?(?=[A-J][.:、\n])"
    r"|\d{1,2}[.、)] ?(?!\d|.{4,300}\n{1,2}(?:A[.:、)]|答案)))",
    re.MULTILINE,
)
_DASH_AFTER_WORD = regex(r" (?<=[A-Za-z] )[-–] (?![A-J]\b|\d)")
_IDLE_SPACE = regex(
    r" (?:(?<![A-Za-z0-9] )|(?![A-Za-z0-9]))(?!(?<=[A-Za-z]{2}\. )[A-Z])"
    rf"(?!(?<=[A-J] )(?<![^\n:A-J][A-J] )(?!{TERM_ENDING}|选?项)[\u4e00-\u9fff])"
)

PLACEHOLDER = "[\ue000-\ue0ff]"  # private-use characters, one for each phrase
_PLACEHOLDER = regex(PLACEHOLDER)
_FIRST_PLACEHOLDER = 0xE000

_ALPHANUMERIC = frozenset(ascii_letters + digits)
# What would make a phrase part of a longer number, range or grade: 8个月 in 18个月, + in ++.
_NUMBER_GOES_BEFORE = regex(r"(?:\d[.:/~]|[~<>≤≥])$")
_NUMBER_GOES_ON = regex(r"[.:/~-]\d|%")
_NUMBERING = regex(r"\d\d?(?:[\"']?[:,] ?[\[\"']|[:.、)]|\}?\n\n)")  # or a dictionary's key


def plain(text: str) -> str:
    """Text in half-width and simplified characters, without Markdown, LaTeX or chat tokens."""
    if "\\u" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = _PIECE.sub(lambda piece: nfkc(piece[0]), text)
    text = _RESPELT.sub(lambda found: _TO_SIMPLIFIED.get(found[0], ""), clip(text))
    present = set(_MARKUP_SIGN.findall(text))
    if not present:
        return text.strip()
    for signs, pattern, replacement in _MARKUP:
        if not signs.isdisjoint(present):
            text, count = pattern.subn(replacement, text)
            if count:
                present.update(replacement)
    return text.strip()


def plain_reply(reply: str) -> str:
    """The part of a reply that may hold its answer, as plain text."""
    return plain(clip(_BLANK_RUN.sub("\n", strip_thinking(reply))))


def tighten(text: str, keep_bullets: bool = False) -> str:
    """Drop bullets, and all spaces but those between Latin words and after a line's label."""
    if not keep_bullets:
        text = _BULLET.sub("", text)
    if "\t" in text:
        text = re.sub(r"[ \t]+", " ", text)
    if " " not in text:
        return text
    # Without its spaces, the dash of "C - Roseola" would look like the hyphen of "C-reactive".
    return _IDLE_SPACE.sub("", _DASH_AFTER_WORD.sub("—", text))


def locate(reply: str, text: str, span: Span) -> Span | None:
    """Where a span of a text that was made from a reply stands in the reply itself."""
    if reply.startswith(text[: span[1]]):
        return span
    answer = strip_thinking(reply)
    offset = reply.rfind(answer)
    if offset < 0:  # there was thinking in the middle
        offset, answer = 0, reply
    kept = clip(answer)
    start, end = span
    places = []
    respelt = _HAS_SAME_LENGTH.sub(lambda found: _SAME_LENGTH[found[0]], kept)
    for ours, theirs, size in Indel.editops(text, respelt).as_matching_blocks():
        if size and ours < end and ours + size > start:
            places += [theirs + max(0, start - ours), theirs + min(size, end - ours)]
    if not places:
        return None
    clipped = len(answer) - len(kept)
    start, end = (at + clipped if at > HEAD_LENGTH else at for at in (places[0], places[-1]))
    return offset + start, offset + end


def both_ends(items: list[_Item], most: int) -> list[_Item]:
    """At most so many items, from the start and the end."""
    return items if len(items) <= most else items[: most // 2] + items[-most // 2 :]


def clip(text: str) -> str:
    """Leave out the middle of a very long text."""
    if len(text) <= HEAD_LENGTH + TAIL_LENGTH + 3:
        return text
    return f"{text[:HEAD_LENGTH]}\n…\n{text[-TAIL_LENGTH:]}"


class Phrases(list[str]):
    """Known texts, such as options. Masking them keeps their words from being read as cues."""

    def mask(self, text: str) -> str:
        """Put a placeholder for each whole phrase, the longest first. Spaces are ignored."""
        squeezed = text.replace(" ", "")
        needles = enumerate(phrase.replace(" ", "") for phrase in self)
        present = [(index, needle) for index, needle in needles if needle and needle in squeezed]
        for index, needle in sorted(present, key=lambda item: -len(item[1])):
            text = _replace_whole(text, needle, self.placeholder(index))
        return text

    def unmask(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self[self.index_of(found[0])], text)

    def placeholder(self, index: int) -> str:
        return chr(_FIRST_PLACEHOLDER + index)

    def index_of(self, placeholder: str) -> int:
        return ord(placeholder) - _FIRST_PLACEHOLDER


def _replace_whole(text: str, needle: str, placeholder: str) -> str:
    # Where each space would stand in the squeezed text.
    spaces = list(accumulate(map(len, text.split(" ")[:-1])))
    squeezed, pieces, position = text.replace(" ", ""), [], 0
    at = squeezed.find(needle)
    while at >= 0:
        last = at + len(needle) - 1
        start, end = at + bisect_right(spaces, at), last + bisect_right(spaces, last) + 1
        if _stands_whole(text, start, end):
            pieces += [text[position:start], placeholder]
            position = end
        at = squeezed.find(needle, last + 1)
    return "".join(pieces) + text[position:]


def _stands_whole(text: str, start: int, end: int) -> bool:
    """Whether a phrase is no part of a longer word or number, nor a list's numbering."""
    first, last = text[start], text[end - 1]
    before, after = text[max(0, start - 1) : start], text[end : end + 1]
    if {first, before} <= _ALPHANUMERIC or {last, after} <= _ALPHANUMERIC:
        return False
    if first.isdigit() and _NUMBER_GOES_BEFORE.search(text[max(0, start - 2) : start]):
        return False
    if last.isdigit() and _NUMBER_GOES_ON.match(text, end):
        return False
    is_number = text[start:end].isdigit() or text.startswith(". ", start + 1, end)
    if is_number and _NUMBERING.match(text, start):
        return False
    if (first == before == "+") or (last == after == "+"):
        return False
    # One character, such as 肝, is a phrase only where it is not part of a word.
    is_in_word = after.isalpha() or (before.isalpha() and before not in "是为选择")
    return end - start > 1 or not is_in_word
