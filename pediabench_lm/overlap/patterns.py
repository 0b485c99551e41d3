"""What must occur in a text for it to hold a question, and an index that finds it quickly.

Each pattern has a few rare three-character anchors. NumPy looks for all of them in a batch of
texts at once, and only a pattern with enough of its anchors in a text is compared with it.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.core.text import nfkc
from pediabench_lm.overlap.lists import Evidence
from pediabench_lm.overlap.matching import (
    LOOSE,
    SHORTEST_EDITED,
    STRICT,
    Match,
    Parts,
    Pattern,
    without_lookalikes,
)

# The fewest characters with which a stem is known by its answer, and by itself.
_SHORTEST_WITH_ANSWER = 15
_SHORTEST_ALONE = {QuestionType.MC: 50, QuestionType.ES: 20}
_SHORTEST_CASE = 20
_REFERENCE_PIECE, _REFERENCE_PIECES = 15, 12  # characters in a piece, and the most pieces

# A question's parts must lie in one window. Windows overlap by more than the longest question.
WINDOW, _STEP = 3_000, 2_000
_ANCHOR_LENGTH = 3
_ANCHORS = 12  # for the stem, and for each group of parts
_ANCHORS_NEEDED = 0.3  # as a share
_HASH_BITS = 23
_LAST_CODE = 0xFFFF

_NOT_A_LETTER = re.compile(r"[\W_]+")
_MARKUP = re.compile(r"^（存在多个正确答案）|</?su[bp]>")
_CLAUSE_END = re.compile(r"[。,;:?!\n]|\.(?!\d)")

Array = NDArray[Any]


class Index:
    """The patterns of some questions, ready to be looked for in many texts."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._is_letter = np.array([chr(code).isalnum() for code in range(_LAST_CODE + 1)])
        self._patterns = [pattern for question in questions for pattern in _patterns_of(question)]
        prose = "".join(
            "".join([q.text, *q.options.values(), q.answer, q.explanation]) for q in questions
        )
        frequency = np.bincount(_hashes(_codes(_fold(prose))), minlength=2**_HASH_BITS)
        anchors = [_anchors(pattern, frequency) for pattern in self._patterns]
        sizes = np.array(list(map(len, anchors)))
        self._needed = np.ceil(sizes * _ANCHORS_NEEDED)
        hashes = np.array([anchor for own in anchors for anchor in own], np.int64)
        order = np.argsort(hashes)
        self._anchors = hashes[order]
        self._owners = np.repeat(np.arange(len(sizes)), sizes)[order]  # each anchor's pattern
        self._is_anchor = np.zeros(2**_HASH_BITS, bool)
        self._is_anchor[hashes] = True

    def search(self, texts: Sequence[str]) -> Iterator[tuple[int, list[Match]]]:
        """The position of each text that holds questions, and one match for each question."""
        codes, ends = self._fold_batch(texts)
        windows = [
            (position, start, min(start + WINDOW, end))
            for position, (first, end) in enumerate(zip([0, *ends], ends, strict=False))
            for start in range(first, max(first + 1, end - WINDOW + _STEP), _STEP)
        ]
        candidates = self._candidates([codes[start:end] for _, start, end in windows])
        for position, in_text in groupby(candidates, lambda pair: windows[pair[0]][0]):
            best: dict[str, Match] = {}
            for window, pairs in groupby(in_text, lambda pair: pair[0]):
                _, start, end = windows[window]
                text = codes[start:end].tobytes().decode("utf-32-le")
                for match in _match_all([self._patterns[number] for _, number in pairs], text):
                    best.setdefault(match.pattern.question_id, match)
            if best:
                yield position, list(best.values())

    def _fold_batch(self, texts: Sequence[str]) -> tuple[Array, list[int]]:
        """As `_fold` does, but faster: all the texts' codes in a row, and where each text ends."""
        plain = [nfkc(text).lower() for text in texts]
        codes = _codes("".join(plain))
        kept = np.flatnonzero(self._is_letter.take(codes, mode="clip"))
        return codes[kept], np.searchsorted(kept, np.cumsum(list(map(len, plain)))).tolist()

    def _candidates(self, windows: Sequence[Array]) -> Iterator[tuple[int, int]]:
        """Find the patterns with enough anchors in each window, as (window, pattern), in order."""
        # Find the anchors in the windows, and the window that holds each.
        hashes = _hashes(np.concatenate(windows))
        hits = np.flatnonzero(self._is_anchor.take(hashes))
        holders = np.searchsorted(np.cumsum(list(map(len, windows))), hits, "right")
        # Sorted by anchor, so that the two searches below move forward.
        keys = np.sort(hashes[hits].astype(np.int64) * len(windows) + holders)
        distinct = keys[np.diff(keys, prepend=-1) > 0]
        anchors, holders = np.divmod(distinct, len(windows))
        # Several patterns may own one anchor, so each anchor has a range of entries.
        firsts = np.searchsorted(self._anchors, anchors)
        counts = np.searchsorted(self._anchors, anchors, "right") - firsts
        entries = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        # Count the anchors of each pair, which is packed into one number.
        total = len(self._patterns)
        keys = np.repeat(holders, counts) * total + self._owners[entries]
        pairs, found = np.unique(keys, return_counts=True)
        enough = pairs[found >= self._needed[pairs % total]]
        return (divmod(pair, total) for pair in enough.tolist())


def _fold(text: str) -> str:
    """Keep letters and digits alone, in one width and case."""
    return _NOT_A_LETTER.sub("", nfkc(text).lower())


def _patterns_of(question: Question) -> Iterator[Pattern]:
    """The ways to recognise a question, the firmest first."""
    name, kind = question.id, question.type
    if kind is QuestionType.PA:
        groups = (_most_of(question.blanks), _most_of(question.pair_answers))
        yield Pattern(name, "blanks_and_answers", groups=groups)
        for blank, answer in zip(question.blanks, question.pair_answers, strict=True):
            yield from _with_answer(name, "one_blank_and_answer", blank, [answer])
        return
    case, ask = _split_stem(question.text, SHORTEST_EDITED)
    if not ask:
        return
    answer = ""
    if kind is QuestionType.MC:
        keys = [question.options[label] for label in question.answer]
        options, answer = _most_of(question.options.values()), _fold("".join(keys))
        yield Pattern(name, "question_and_options", case, ask, (options,), LOOSE, answer)
        yield from _with_answer(name, "question_and_answer", question.text, keys)
    elif kind is QuestionType.ES and _fold(question.answer):
        reference = _fold(question.answer)
        starts = range(0, len(reference), _REFERENCE_PIECE)[:_REFERENCE_PIECES]
        pieces = tuple(reference[start : start + _REFERENCE_PIECE] for start in starts)
        half = Parts(pieces, len(pieces) // 2 + 1)
        yield Pattern(name, "question_and_reference", case, ask, (half,), LOOSE)
    if len(case + ask) >= _SHORTEST_ALONE.get(kind, 0):
        # Essays follow a few formulas, and differ by one character of a disease's name.
        share = 0 if kind is QuestionType.ES else STRICT
        answer = answer or ask
        case, ask = _split_stem(question.text)
        yield Pattern(name, "question", case, ask, (), share, answer)


def _with_answer(name: str, evidence: Evidence, stem: str, keys: list[str]) -> Iterator[Pattern]:
    """The pattern of a stem with its answer, if the stem is long enough."""
    case, ask = _split_stem(stem)
    texts = tuple(filter(None, map(_fold, keys)))
    if texts and len(case + ask) >= _SHORTEST_WITH_ANSWER:
        answer = Parts(texts, len(texts))
        yield Pattern(name, evidence, case, ask, (answer,), STRICT, "".join(texts))


def _most_of(texts: Iterable[str]) -> Parts:
    """Parts of which four in five must occur, which is all but one of the usual options."""
    folded = tuple(dict.fromkeys(filter(None, map(_fold, texts))))
    at_least = min(len(folded), 2)
    return Parts(folded, needed=max(len(folded) * 4 // 5, at_least))


def _split_stem(stem: str, shortest_ask: int = 2) -> tuple[str, str]:
    """A long stem as its case and its last clause. A short one has no case."""
    clauses = [_fold(clause) for clause in _CLAUSE_END.split(nfkc(_MARKUP.sub("", stem)))]
    ask = ""
    while clauses and len(ask) < shortest_ask:
        ask = clauses.pop() + ask
    case = "".join(clauses)
    return (case, ask) if len(case) >= _SHORTEST_CASE else ("", case + ask)


def _match_all(patterns: Iterable[Pattern], text: str) -> list[Match]:
    """Compare patterns with a folded text, and keep each question's first match."""
    found: dict[str, Match] = {}
    for pattern in patterns:
        if pattern.question_id not in found and (match := pattern.match(text)):
            found[pattern.question_id] = match
    return without_lookalikes(list(found.values()))


def _codes(text: str) -> Array:
    """A text's Unicode code points."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _hashes(codes: Array) -> Array:
    """The hash of every three characters in a row."""
    mixed = codes[:-2] * np.uint32(0x9E3779B1)
    mixed += codes[1:-1] * np.uint32(0x85EBCA77)
    mixed += codes[2:] * np.uint32(0xC2B2AE3D)
    return mixed >> np.uint32(32 - _HASH_BITS)


def _anchors(pattern: Pattern, frequency: Array) -> set[int]:
    """Choose the rarest anchor in each stretch of the pattern, so that one edit spoils few."""
    anchors = set()
    for texts in ([pattern.case + pattern.ask], *(group.texts for group in pattern.groups)):
        joined = " ".join(texts)
        hashes = _hashes(_codes(joined))
        grams = (joined[start : start + _ANCHOR_LENGTH] for start in range(len(hashes)))
        # Latin letters and digits are rare in the questions, and common in other text.
        choices = [
            (gram.isascii(), count, anchor)
            for gram, count, anchor in zip(
                grams, frequency[hashes].tolist(), hashes.tolist(), strict=True
            )
            if " " not in gram
        ]
        step = max(1, math.ceil(len(choices) / _ANCHORS))
        anchors |= {min(choices[at : at + step])[-1] for at in range(0, len(choices), step)}
    return anchors
