"""Comparing one question's pattern with one text, allowing for small edits.

All text here is folded: it has letters and digits alone, in one width and case.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from pediabench_lm.overlap.lists import Evidence

# The share of a part's characters that may differ: with other parts to confirm it, and without.
LOOSE, STRICT = 0.2, 0.12
SHORTEST_EDITED = 5  # a shorter part must be exact
_SLACK = 5  # characters by which an inexact span may be off
_NEAR = 12  # characters between a case and what it asks
_FILLER = "_"  # no folded text has it


class Span(NamedTuple):
    """Where a part was found in a text."""

    start: int
    end: int
    same: float  # how many characters are as in the part


class Match(NamedTuple):
    """A pattern that was found in a text."""

    pattern: "Pattern"
    similarity: float
    stem: Span | None  # from the start of the case to the end of what it asks


class Parts(NamedTuple):
    """Texts in any order, of which some must occur."""

    texts: tuple[str, ...]
    needed: int


@dataclass(frozen=True)
class Pattern:
    """A stem and the parts that confirm it."""

    question_id: str
    evidence: Evidence
    case: str = ""  # other questions may open with the same case
    ask: str = ""  # the rest of the stem
    groups: tuple[Parts, ...] = ()
    share: float = STRICT  # of the ask, that may differ
    answer: str = ""  # tells a question from a similar one; "" where wording cannot

    def match(self, text: str) -> Match | None:
        """Look for the stem and the parts in a text."""
        stem, same, length = None, 0.0, 0
        if self.ask:
            spans = self._find_stem(text)
            if not spans:
                return None
            same, length = sum(span.same for span in spans), len(self.case) + len(self.ask)
            stem = Span(spans[0].start, spans[-1].end, same)
            for span in spans:
                text = _blank_out(text, span)
        for group in self.groups:
            found, text = _find_parts(group, text)
            if len(found) < group.needed:
                return None
            same += sum(found)
            length += sum(map(len, group.texts))
        return Match(self, same / length, stem)

    def _find_stem(self, text: str) -> list[Span] | None:
        if not self.case:
            ask = _find(self.ask, text, self.share)
            return [ask] if ask else None
        case = _find(self.case, text, LOOSE)
        if not case:
            return None
        # Exam books give a case once, and then several questions, each with its options.
        start = max(case.start, case.end - _SLACK)
        end = None if self.share == LOOSE else case.end + _NEAR + len(self.ask)
        ask = _find(self.ask, text[start:end], self.share)
        if not ask:
            return None
        return [case, Span(start + ask.start, start + ask.end, ask.same)]


def without_lookalikes(matches: Sequence[Match]) -> list[Match]:
    """Drop a match whose stem is better read as another question's, which has another answer."""
    return [one for one in matches if not any(_is_better_reading(other, one) for other in matches)]


def _find(part: str, text: str, share: float) -> Span | None:
    """Where a part occurs, with at most that share of it changed."""
    start = text.find(part)
    if start >= 0:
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
    """Overwrite a span with filler, so that one stretch of text counts for one part."""
    # An inexact span can reach into the next part.
    spare = span.end - span.start - int(span.same)
    start, end = span.start + spare, span.end - spare
    return text[:start] + _FILLER * (end - start) + text[end:]


def _find_parts(group: Parts, text: str) -> tuple[list[float], str]:
    """How many characters agree in each part that occurs, and the text without those parts."""
    found: list[float] = []
    missing = 0
    # Options often differ by one character, so exact ones claim their text first.
    for part in sorted(group.texts, key=lambda part: (part not in text, -len(part))):
        if span := _find(part, text, LOOSE):
            found.append(span.same)
            text = _blank_out(text, span)
        else:
            missing += 1
            if missing > len(group.texts) - group.needed:
                break
    return found, text


def _is_better_reading(other: Match, one: Match) -> bool:
    """Whether `other` fits the same stem more closely than `one` does, with another answer."""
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
