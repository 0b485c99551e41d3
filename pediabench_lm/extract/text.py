"""Reducing a reply to plain text of bounded length, so that one wording has one spelling."""

import re
from typing import TypeVar

from rapidfuzz.distance import Indel

from pediabench_lm.core.text import nfkc
from pediabench_lm.core.thinking import strip_thinking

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
_TO_SIMPLIFIED = dict(zip(_TRADITIONAL, _SIMPLIFIED, strict=True))
_RESPELT = re.compile(f"[{_TRADITIONAL}{_INVISIBLE}]")
_SAME_LENGTH = str.maketrans(_TO_SIMPLIFIED) | {c: chr(c - 0xFEE0) for c in range(0xFF01, 0xFF5F)}
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
# Short pieces, since NFKC is quadratic in a run of accents. It would also turn ①② into 12.
_PIECES = re.compile("[^①-⑩]{1,200}|[①-⑩]")
_BLANK_RUN = re.compile(r"\s\s{39,}")

# Each row: what a text must hold for the row to matter, the markup, and what takes its place.
_MARKUP_ROWS = (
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
    (" \t#", r"^[ \t]*(?:[#>]{1,6} |#{1,6})?|(?<![ \t])[ \t]+$", ""),
    ("\n", r"\n\n\n+", "\n\n"),
)
_MARKUP = [
    (frozenset(signs), re.compile(pattern, re.MULTILINE), replacement)
    for signs, pattern, replacement in _MARKUP_ROWS
]
_MARKUP_SIGN = re.compile(f"[{re.escape(''.join(row[0] for row in _MARKUP_ROWS))}]")
# From 2 up, a number may head a question that the reply makes up, so it stays above options.
_BULLET = re.compile(
    r"^(?:- ?(?![\d-])|\| ?|1[.、)] ?(?!\d)|(?:\(\d\)|[①-⑩]) ?(?=[A-J][.:、\n])"
    r"|\d{1,2}[.、)] ?(?!\d|.{4,300}\n{1,2}(?:A[.:、)]|答案)))",
    re.MULTILINE,
)
_DASH_AFTER_WORD = re.compile(r" (?<=[A-Za-z] )[-–] (?![A-J]\b|\d)")
_IDLE_SPACE = re.compile(
    r" (?:(?<![A-Za-z0-9] )|(?![A-Za-z0-9]))(?!(?<=[A-Za-z]{2}\. )[A-Z])"
    rf"(?!(?<=[A-J] )(?<![^\n:A-J][A-J] )(?!{TERM_ENDING}|选?项)[\u4e00-\u9fff])"
)


def plain(text: str) -> str:
    """Text in half-width and simplified characters, without Markdown, LaTeX or chat tokens."""
    if "\\u" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = "".join([p if "①" <= p[0] <= "⑩" else nfkc(p) for p in _PIECES.findall(text)])
    text = _RESPELT.sub(lambda found: _TO_SIMPLIFIED.get(found[0], ""), clip(text))
    present = set(_MARKUP_SIGN.findall(text))
    for signs, pattern, replacement in _MARKUP if present else ():
        if not signs.isdisjoint(present):
            text, count = pattern.subn(replacement, text)
            if count:
                present.update(replacement)
    return text.strip()


def plain_reply(reply: str) -> str:
    """The part of a reply that may hold its answer, as plain text."""
    return plain(clip(_BLANK_RUN.sub("\n", strip_thinking(reply))))


def without_bullets(text: str) -> str:
    return _BULLET.sub("", text)


def tighten(text: str) -> str:
    """Keep a space only between Latin words or sentences, and after a line's label."""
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
    if (offset := reply.rfind(answer)) < 0:  # there was thinking in the middle
        offset, answer = 0, reply
    kept = clip(answer)
    shared = [
        (b + max(0, span[0] - a), b + min(size, span[1] - a))
        for a, b, size in Indel.editops(text, kept.translate(_SAME_LENGTH)).as_matching_blocks()
        if size and a < span[1] and a + size > span[0]
    ]
    if not shared:
        return None
    clipped = len(answer) - len(kept)
    start, end = (at + clipped * (at > HEAD_LENGTH) for at in (shared[0][0], shared[-1][1]))
    return offset + start, offset + end


def both_ends(items: list[_Item], most: int) -> list[_Item]:
    """At most so many items, from the start and the end."""
    return items if len(items) <= most else items[: most // 2] + items[-most // 2 :]


def clip(text: str) -> str:
    if len(text) <= HEAD_LENGTH + TAIL_LENGTH + 3:
        return text
    return f"{text[:HEAD_LENGTH]}\n…\n{text[-TAIL_LENGTH:]}"
