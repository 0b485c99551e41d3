"""Splitting an ES or CA reference into key points, by its own numbering and punctuation.

Stored verdicts name the points by their places. So once released, a change that splits any
reference otherwise needs a new rubric.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

MOST_POINTS = 20  # beyond this, short neighbours are joined
_ENOUGH_POINTS = 12  # a point is not split further if that would give more than this
_LONG_SENTENCE, _LONG_ITEM = 100, 250  # characters
_FEWEST_CLAUSES = 3  # two clauses are seldom a list

_CHINESE_NUMBERS = "一二三四五六七八九十"
_BOUNDARY = r"(?<![^\s。；;：:！？!?])"
# The ways to number a list. Each pattern's group is the number.
_NUMBERINGS = tuple(
    map(
        re.compile,
        (
            rf"{_BOUNDARY}([{_CHINESE_NUMBERS}])[、.．]",
            rf"[（(]([{_CHINESE_NUMBERS}])[）)]",
            # Neither a decimal, nor a list of figures such as 1、2、3型.
            r"(?<![\dA-Za-z.．~～/、_^-])(\d\d?)[.．、](?!\d)|(?<=\n)(\d\d?)，",
            r"[（(] ?(\d\d?) ?[）)]|([⑴-⒇])",
            rf"{_BOUNDARY}(\d\d?)[）)]",
            r"(?<![①-⑳][、和或及~～+])([①-⑳])(?![、和或及~～+] ?[①-⑳])",  # but not 符合①、②者
            r"([⒈-⒛])",
        ),
    )
)
_SENTENCE_END = r"[。！？\n]"
_BRACKETS = re.compile(r"[（(][^（()）\n]*[）)]|“[^“”\n]*”")
# After a sentence, and before the first item of a further list.
_HEADING = re.compile(r"(?<=。)\s*[^。\n（(⑴-⒇①-⑳]{1,20}[：:\n]\s*(?=[（(]1[）)]|[⑴①])")
_WORDS = re.compile(r"[^\W\d_]|\d\d")
# A heading, or a clause that only leads to the next.
_LEADS_TO_NEXT = re.compile(
    r"(?:[：:]|(?:如下|以下|下列)[^，,。]{0,10}。|(?:时|后|者|中|下)[，,])\s*\Z"
    r"|\A\s*(?:若|如果|当|由于|因为|根据|对于)[^。；;，,]*[，,]\s*\Z"
    rf"|\A(?:[（(]?[\d{_CHINESE_NUMBERS}]+[）).．、]|[⑴-⒇①-⑳])[^。；，]{{0,15}}\n\s*\Z"
)
# A sentence or clause that only goes on with the last.
_CONTINUES_LAST = re.compile(r"\s*(?:但|否则|因此|所以|故|从而|即|例如|如(?!果)|以免|以便|其中|而)")


@lru_cache(maxsize=256)
def key_points(reference: str) -> tuple[str, ...]:
    """Split a reference into one point or more.

    In order, they hold all of the reference but the spaces between them.
    """
    points = _list_items(reference) or _sentences(reference)
    if len(points) == 1 and len(reference) <= _LONG_SENTENCE:
        clauses = _cut_after(reference, "[，,]")
        if len(clauses) >= _FEWEST_CLAUSES:
            points = clauses
    points = _split_further(points)
    while len(points) > MOST_POINTS:
        place = min(range(len(points) - 1), key=lambda i: len(points[i]) + len(points[i + 1]))
        points[place : place + 2] = [points[place] + points[place + 1]]
    return tuple(point.strip() for point in points)


def _split_further(points: list[str]) -> list[str]:
    """Split inner lists and long points too, the longest first, while there is room."""
    for place in sorted(range(len(points)), key=lambda i: -len(points[i])):
        point = points[place]
        parts = _list_items(point)
        if not parts and len(point) > _LONG_ITEM:
            parts = _sentences(point)
        if 1 < len(parts) <= _ENOUGH_POINTS - len(points) + 1:
            return _split_further([*points[:place], *parts, *points[place + 1 :]])
    return points


def _list_items(text: str) -> list[str]:
    """The items of the outermost list, after any whole sentences before it. Empty if no list."""
    lists = [_item_starts(text, numbering) for numbering in _NUMBERINGS]
    if not any(lists):
        return []
    first, *later = min(starts for starts in lists if starts)
    headings = {heading.end(): heading.start() for heading in _HEADING.finditer(text)}
    lead, *items = _cut(text, [first, *(headings.get(start, start) for start in later)])
    *sentences, heading = _sentences(lead)
    if re.search(r"。\s*\Z", heading) and not _LEADS_TO_NEXT.search(heading):
        return [*sentences, heading, *items]
    return [*sentences, heading + items[0], *items[1:]]


def _item_starts(text: str, numbering: re.Pattern[str]) -> list[int]:
    """Where each item starts. A mark that does not count on from the others is ordinary text."""
    marks = [
        (mark.start(), _number(mark[mark.lastindex or 0])) for mark in numbering.finditer(text)
    ]
    # References skip and repeat numbers, and several lists may follow each other.
    starts = set()
    for (first, number), (second, following) in pairwise(marks):
        if 0 < following - number <= 2 or following == number > 1:
            starts |= {first, second}
    if starts and marks[0][0] == 0:  # a mark that opens the text belongs to its list
        starts.add(0)
    return sorted(starts)


def _number(mark: str) -> int:
    return int(unicodedata.numeric(mark)) if len(mark) == 1 else int(mark)


def _sentences(text: str) -> list[str]:
    """Split into sentences, and at semicolons too where the sentences are few or long."""
    sentences = _cut_after(text, _SENTENCE_END)
    parts = []
    for sentence in sentences:
        if len(sentences) < _FEWEST_CLAUSES or len(sentence) > _LONG_SENTENCE:
            parts += _cut_after(sentence, "[；;]")
        else:
            parts.append(sentence)
    return parts if len(parts) <= _ENOUGH_POINTS else sentences


def _cut_after(text: str, ending: str) -> list[str]:
    """Cut after each `ending`, but not inside brackets, nor so that a part cannot stand alone."""
    outside = _BRACKETS.sub(lambda brackets: "_" * len(brackets[0]), text)
    first, *rest = _cut(text, (end.end() for end in re.finditer(rf"{ending}\s*", outside)))
    parts = [first]
    for part in rest:
        alone = _WORDS.search(part) and not _CONTINUES_LAST.match(part)
        if alone and _WORDS.search(parts[-1]) and not _LEADS_TO_NEXT.search(parts[-1]):
            parts.append(part)
        else:
            parts[-1] += part
    return parts


def _cut(text: str, places: Iterable[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *places, len(text)])]
