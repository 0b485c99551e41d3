"""Seeing that a reply will not end: it repeats itself, or goes on to exercises of its own."""

import re

from pediabench_lm.core.text import comparable

# A text loops if it ends in at least so many characters, which are so many equal pieces. Seven
# equal lines can still be a pairing's answer.
_LOOPS = ((400, 8), (1500, 4))
# A list that repeats one item often ends by itself, at 10.
_LIST_LOOPS = ((600, 12), (3000, 4))
# Pieces that differ only in their numbers can be a table of doses or weights, so it takes more.
_COUNTING_LOOPS = ((3000, 300),)
_LONGEST_PIECE = 4000  # characters
_ANCHOR = 24  # characters at the end, whose earlier places show how long a piece may be
_MOST_PLACES = 40
_LIST_NUMBER = re.compile(r"(?<![\d.])\d+(?=[.、)）](?!\d))")
_NUMBER = re.compile(r"\d+")

_EXERCISE = re.compile(r"\n\n(?:你是一名儿科医生[^\n]*\n+)?题目：\s*(?P<start>.{12})", re.DOTALL)


def is_looping(text: str) -> bool:
    """Whether a text that has not ended repeats one piece. A list's numbers may count on."""
    ending = text[-5 * _LONGEST_PIECE :]
    if _repeats(ending, _LOOPS) or _repeats(_LIST_NUMBER.sub("0", ending), _LIST_LOOPS):
        return True
    is_table = "|" in ending[-200:]
    return not is_table and _repeats(_NUMBER.sub("0", ending), _COUNTING_LOOPS)


def next_check(length: int) -> int:
    """The length at which to check a growing text again. Checks then take little of the time."""
    return length + max(32, length // 16)


def invented_exercise(answer: str, prompt: str) -> int | None:
    """Where a model begins a question that it was not asked, as base models do."""
    for exercise in _EXERCISE.finditer(answer):
        is_restated = comparable(exercise["start"]) in comparable(prompt)
        if not is_restated and answer[: exercise.start()].strip():
            return exercise.start()
    return None


def _repeats(text: str, rules: tuple[tuple[int, int], ...]) -> bool:
    """Whether the text ends in equal pieces, by any rule of (least characters, least pieces)."""
    text = text[:-4]  # a character or a number may be half written
    anchor, end = text[-_ANCHOR:], len(text) - 1
    for _ in range(_MOST_PLACES):
        place = text.rfind(anchor, 0, end)
        piece = len(text) - _ANCHOR - place
        if place < 0 or not 0 < piece <= _LONGEST_PIECE:
            return False
        for characters, pieces in rules:
            span = max(characters, pieces * piece)
            if span <= len(text) and text[-span:-piece] == text[piece - span :]:
                return True
        end = place + _ANCHOR - 1
    return False
