"""What must occur in a text for it to hold a question, and an index that finds it quickly.

Each pattern has a few rare three-character anchors. NumPy looks for all of them in a batch of
texts at once, and only a pattern with enough of its anchors in a text is compared with it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.core.text import nfkc
from pediabench_lm.overlap.lists import Evidence

# The share of a part's characters that may differ: with other parts to confirm it, and without.
LOOSE, STRICT = 0.2, 0.12
SHORTEST_EDITED = 5  # a shorter part must be exact
SHORTEST_WITH_ANSWER = 15  # a shorter stem also needs its options
SHORTEST_ALONE = {QuestionType.MC: 50, QuestionType.ES: 20}
_SHORTEST_CASE = 20
_SLACK = 5  # characters by which an inexact span may be off
_NEAR = 12  # characters between a case and what it asks
_REFERENCE_PIECE, _REFERENCE_PIECES = 15, 12
_FILLER = "_"  # no folded text has it

_NOT_A_LETTER = re.compile(r"[\W_]+")
_MARKUP = re.compile(r"^（存在多个正确答案）|</?su[bp]>")
_CLAUSE_END = re.compile(r"[。,;:?!\n]|\.(?!\d)")


def fold(text: str) -> str:
    """Letters and digits alone, in one width and case."""
    return _NOT_A_LETTER.sub("", nfkc(text).lower())


class Span(NamedTuple):
    start: int
    end: int
    same: float  # how many characters are as in the part


class Match(NamedTuple):
    pattern: "Pattern"
    similarity: float
    stem: Span | None  # from the start of the case to the end of what it asks


class Parts(NamedTuple):
    """Texts in any order, of which some must occur."""

    texts: tuple[str, ...]
    needed: int


@dataclass(frozen=True)
class Pattern:
    """A stem and the parts that confirm it. All its text is folded."""

    question_id: str
    evidence: Evidence
    case: str = ""  # other questions may open with the same case
    ask: str = ""  # the rest of the stem
    groups: tuple[Parts, ...] = ()
    share: float = STRICT  # of the ask, that may differ
    answer: str = ""  # tells a question from a similar one; "" where wording cannot

    def match(self, text: str) -> Match | None:
        stem, same, length = None, 0.0, 0
        if self.ask:
            if not (spans := self._find_stem(text)):
                return None
            same, length = sum(span.same for span in spans), len(self.case) + len(self.ask)
            stem = Span(spans[0].start, spans[-1].end, same)
            for span in spans:
                text = _blank_out(text, span)
        for group in self.groups:
            found, text = _find_parts(group, text)
            if len(found) < group.needed:
                return None
            same, length = same + sum(found), length + sum(map(len, group.texts))
        return Match(self, same / length, stem)

    def _find_stem(self, text: str) -> list[Span] | None:
        if not self.case:
            return [ask] if (ask := _find(self.ask, text, self.share)) else None
        if not (case := _find(self.case, text, LOOSE)):
            return None
        # Exam books give a case once, and then several questions, each with its options.
        start = max(case.start, case.end - _SLACK)
        end = None if self.share == LOOSE else case.end + _NEAR + len(self.ask)
        if not (ask := _find(self.ask, text[start:end], self.share)):
            return None
        return [case, Span(start + ask.start, start + ask.end, ask.same)]


def _find(part: str, text: str, share: float) -> Span | None:
    """Where a part occurs, with at most that share of it changed."""
    if (start := text.find(part)) >= 0:
        return Span(start, start + len(part), len(part))
    if len(part) < SHORTEST_EDITED or not share:
        return None
    # Without padding, RapidFuzz favours half a match at either end of the text.
    padding = _FILLER * len(part)
    least = len(part) - max(1, int(len(part) * share))
    found = fuzz.partial_ratio_alignment(
        part, padding + text + padding, score_cutoff=100 * (least - 0.5) / len(part)
    )
    if not found:
        return None
    start, end = found.dest_start - len(part), found.dest_end - len(part)
    return Span(max(start, 0), min(end, len(text)), round(found.score * len(part) / 100))


def _blank_out(text: str, span: Span) -> str:
    """So that one stretch of text counts for one part."""
    # An inexact span can reach into the next part.
    spare = span.end - span.start - int(span.same)
    start, end = span.start + spare, span.end - spare
    return text[:start] + _FILLER * (end - start) + text[end:]


def _find_parts(group: Parts, text: str) -> tuple[list[float], str]:
    found: list[float] = []
    missing = 0
    # Options often differ by one character, so exact ones claim their text first.
    for part in sorted(group.texts, key=lambda part: (part not in text, -len(part))):
        if span := _find(part, text, LOOSE):
            found.append(span.same)
            text = _blank_out(text, span)
        elif (missing := missing + 1) > len(group.texts) - group.needed:
            break
    return found, text


def patterns_of(question: Question) -> Iterator[Pattern]:
    """The ways to recognise a question, the firmest first."""
    name, kind = question.id, question.type
    if kind is QuestionType.PA:
        groups = (_most(question.blanks), _most(question.pair_answers))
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
        options, answer = _most(question.options.values()), fold("".join(keys))
        yield Pattern(name, "question_and_options", case, ask, (options,), LOOSE, answer)
        yield from _with_answer(name, "question_and_answer", question.text, keys)
    elif kind is QuestionType.ES and (reference := fold(question.answer)):
        starts = range(0, len(reference), _REFERENCE_PIECE)[:_REFERENCE_PIECES]
        pieces = tuple(reference[start : start + _REFERENCE_PIECE] for start in starts)
        half = Parts(pieces, len(pieces) // 2 + 1)
        yield Pattern(name, "question_and_reference", case, ask, (half,), LOOSE)
    if len(case + ask) >= SHORTEST_ALONE.get(kind, 0):
        # Essays follow a few formulas, and differ by one character of a disease's name.
        share = 0 if kind is QuestionType.ES else STRICT
        yield Pattern(name, "question", *_split_stem(question.text), (), share, answer or ask)


def _with_answer(name: str, evidence: Evidence, stem: str, keys: list[str]) -> Iterator[Pattern]:
    case, ask = _split_stem(stem)
    texts = tuple(filter(None, map(fold, keys)))
    if texts and len(case + ask) >= SHORTEST_WITH_ANSWER:
        answer = Parts(texts, len(texts))
        yield Pattern(name, evidence, case, ask, (answer,), STRICT, "".join(texts))


def _most(texts: Iterable[str]) -> Parts:
    """Four in five, which is all but one of the usual options."""
    folded = tuple(dict.fromkeys(filter(None, map(fold, texts))))
    return Parts(folded, max(len(folded) * 4 // 5, min(len(folded), 2)))


def _split_stem(stem: str, shortest_ask: int = 2) -> tuple[str, str]:
    """A long stem as its case and its last clause. A short one has no case."""
    clauses = [fold(clause) for clause in _CLAUSE_END.split(nfkc(_MARKUP.sub("", stem)))]
    ask = ""
    while clauses and len(ask) < shortest_ask:
        ask = clauses.pop() + ask
    case = "".join(clauses)
    return (case, ask) if len(case) >= _SHORTEST_CASE else ("", case + ask)


def without_lookalikes(matches: Sequence[Match]) -> list[Match]:
    """Drop a match whose stem is better read as another question's, which has another answer."""
    return [one for one in matches if not any(_explains(other, one) for other in matches)]


def _explains(other: Match, one: Match) -> bool:
    if not (one.stem and other.stem and one.pattern.answer and other.pattern.answer):
        return False
    return (
        abs(other.stem.end - one.stem.end) < _SLACK
        and other.pattern.question_id != one.pattern.question_id
        and _closeness(other.pattern, other.stem) > _closeness(one.pattern, one.stem)
        and other.similarity >= one.similarity
        and other.pattern.answer != one.pattern.answer
    )


def _closeness(pattern: Pattern, stem: Span) -> tuple[float, float]:
    return stem.same / len(pattern.case + pattern.ask), stem.same


# A question's parts must lie in one window. Windows overlap by more than the longest question.
WINDOW, _STEP = 3_000, 2_000
_GRAM = 3
_ANCHORS = 12  # for the stem, and for each group of parts
_ANCHORS_NEEDED = 0.3
_HASH_BITS = 23
_LAST_CODE = 0xFFFF

Array = NDArray[Any]


class Index:
    def __init__(self, questions: Sequence[Question]) -> None:
        self._is_letter = np.array([chr(code).isalnum() for code in range(_LAST_CODE + 1)])
        self._patterns = [pattern for question in questions for pattern in patterns_of(question)]
        prose = "".join(
            "".join([q.text, *q.options.values(), q.answer, q.explanation]) for q in questions
        )
        frequency = np.bincount(_hashes(_codes(fold(prose))), minlength=2**_HASH_BITS)
        anchors = [_anchors(pattern, frequency) for pattern in self._patterns]
        sizes = np.array(list(map(len, anchors)))
        self._needed = np.ceil(sizes * _ANCHORS_NEEDED)
        hashes = np.array([anchor for own in anchors for anchor in own], np.int64)
        order = np.argsort(hashes)
        self._anchors, self._owners = hashes[order], np.repeat(np.arange(len(sizes)), sizes)[order]
        self._is_anchor = np.zeros(2**_HASH_BITS, bool)
        self._is_anchor[hashes] = True

    def search(self, texts: Sequence[str]) -> Iterator[tuple[int, list[Match]]]:
        """The position of each text that holds questions, and one match for each question."""
        codes, ends = self._fold(texts)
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
                found: dict[str, Match] = {}
                for pattern in (self._patterns[number] for _, number in pairs):
                    if pattern.question_id not in found and (match := pattern.match(text)):
                        found[pattern.question_id] = match
                for match in without_lookalikes(list(found.values())):
                    best.setdefault(match.pattern.question_id, match)
            if best:
                yield position, list(best.values())

    def _fold(self, texts: Sequence[str]) -> tuple[Array, list[int]]:
        """As `fold` does, but faster: all the texts' codes in a row, and where each text ends."""
        plain = [nfkc(text).lower() for text in texts]
        codes = _codes("".join(plain))
        kept = np.flatnonzero(self._is_letter.take(codes, mode="clip"))
        return codes[kept], np.searchsorted(kept, np.cumsum(list(map(len, plain)))).tolist()

    def _candidates(self, windows: Sequence[Array]) -> Iterator[tuple[int, int]]:
        """Pairs of a window's number and a pattern's, in order."""
        hashes = _hashes(np.concatenate(windows))
        hits = np.flatnonzero(self._is_anchor.take(hashes))
        holders = np.searchsorted(np.cumsum(list(map(len, windows))), hits, "right")
        # Sorted by anchor, so that the two searches below move forward.
        keys = np.sort(hashes[hits].astype(np.int64) * len(windows) + holders)
        distinct = keys[np.diff(keys, prepend=-1) > 0]
        anchors, holders = np.divmod(distinct, len(windows))
        firsts = np.searchsorted(self._anchors, anchors)
        counts = np.searchsorted(self._anchors, anchors, "right") - firsts
        entries = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        total = len(self._patterns)
        keys = np.repeat(holders, counts) * total + self._owners[entries]
        pairs, found = np.unique(keys, return_counts=True)
        return (
            divmod(pair, total) for pair in pairs[found >= self._needed[pairs % total]].tolist()
        )


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _hashes(codes: Array) -> Array:
    """Of every three characters in a row."""
    mixed = codes[:-2] * np.uint32(0x9E3779B1)
    mixed += codes[1:-1] * np.uint32(0x85EBCA77)
    mixed += codes[2:] * np.uint32(0xC2B2AE3D)
    return mixed >> np.uint32(32 - _HASH_BITS)


def _anchors(pattern: Pattern, frequency: Array) -> set[int]:
    """The rarest of each stretch of the pattern, so that one edit spoils few of them."""
    anchors = set()
    for texts in ([pattern.case + pattern.ask], *(group.texts for group in pattern.groups)):
        joined = " ".join(texts)
        hashes = _hashes(_codes(joined))
        grams = (joined[start : start + _GRAM] for start in range(len(hashes)))
        # Latin letters and digits are rare in the questions, and common in other text.
        choices = [
            (gram.isascii(), count, anchor)
            for gram, count, anchor in zip(
                grams, frequency[hashes].tolist(), hashes.tolist(), strict=True
            )
            if " " not in gram
        ]
        step = max(1, -(-len(choices) // _ANCHORS))
        anchors |= {min(choices[at : at + step])[-1] for at in range(0, len(choices), step)}
    return anchors
