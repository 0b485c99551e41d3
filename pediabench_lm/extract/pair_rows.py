"""Cutting a pairing reply into rows, each of which may name a blank and give its answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from pediabench_lm.extract.candidates import Candidates
from pediabench_lm.extract.cleaning import plain
from pediabench_lm.extract.literals import CELL_BREAK, unfold_literals
from pediabench_lm.extract.matching import PLACEHOLDER, Found, find_phrases, mask, phrase_of, unmask

MOST_ROWS = 400
_SIMILAR_QUESTION = 70  # of 100, for a question that is retyped or shortened
_CLEAR_LEAD = 3

_NUMERALS = "一二三四五六七八九十"
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"
_NUMERAL = rf"(?:\d{{1,2}}|[{_NUMERALS}])"
_NUMBER = re.compile(
    rf"(?:(?:问题|题目?|序号|答案|空|(?i:question|answer|q)) ?(?P<named>{_NUMERAL})(?!\d)"
    rf"|(?:对于)?第 ?(?P<ordinal>{_NUMERAL}) ?(?:[个道小]?(?:问题|[题问空])|个)"
    rf"|[(\[【](?P<bracketed>{_NUMERAL})[)\]】]|(?P<circled>[{_CIRCLED}])"
    rf"|(?P<plain>{_NUMERAL})(?= ?(?:[.、:),|\t→—=]|-(?!\d))| |[A-Z](?!\w)|{PLACEHOLDER}))"
    r"(?: ?(?:[.、:),|\t]|-(?![->\d])))? ?"
)
_BULLET = re.compile(r"(?:- ?|\| ?|\[{1,2}(?!\d{1,2}\]))")
_NESTED_LISTS = re.compile(r"\] ?, ?\[")
_QUESTION_LABEL = re.compile(r"^(?:问题|题目) ?: ?")
_FIRST_CELL = re.compile(rf"(.+?)(?:{CELL_BREAK}|\||[-=]{{1,3}}>|[→⇒]|—{{2}}| - |\( ?\)|[?:])")
_GAP = " ()。.?:_"


class Row(NamedTuple):
    """One line or pair of a reply."""

    number: int | None  # the index that the reply's own numbering gives it
    blank: int | None  # the index of the blank whose text it repeats
    rest: str


class RowReader:
    """Splits replies to one set."""

    def __init__(self, blanks: Sequence[str], candidates: Candidates) -> None:
        self.candidates = candidates
        self.blanks = [" ".join(plain(blank).split()).rstrip(_GAP) for blank in blanks]

    def rows(self, text: str) -> list[Row]:
        rows: list[Row] = []
        expected = 0
        for line in _NESTED_LISTS.sub("]\n[", unfold_literals(text)).split("\n")[:MOST_ROWS]:
            for piece in self._split_line(self._mask_blanks(line.strip(" ")), expected):
                rows.append(self._row(piece, expected))
                number = rows[-1].number
                expected = expected if number is None else number + 1
        return [row for row in rows if row != (None, None, "")][:MOST_ROWS]

    def _mask_blanks(self, line: str) -> str:
        found = find_phrases(line, [*self.blanks, *self.candidates.phrases])
        return mask(line, (place for place in found if place.phrase < len(self.blanks)))

    def _split_line(self, line: str, expected: int) -> Iterator[str]:
        """Part several pairs that share a line, at their numbers or else at their questions."""
        protected = find_phrases(line, self.candidates.phrases)
        start = 0
        for marker in _NUMBER.finditer(line):
            number = _index(marker)
            if not line[: marker.start()].strip("-|[ "):
                expected = number + 1
            elif number == expected and _starts_item(marker, protected):
                yield line[start : marker.start()]
                start, expected = marker.start(), expected + 1
        line = line[start:]
        questions = list(re.finditer(PLACEHOLDER, line))
        if start or CELL_BREAK in line or len({question[0] for question in questions}) < 2:
            yield line
            return
        answer_first = find_phrases(line[: questions[0].start()], self.candidates.phrases)
        cuts = (
            [q.end() for q in questions[:-1]]
            if answer_first
            else [q.start() for q in questions[1:]]
        )
        for begin, end in zip([0, *cuts], [*cuts, None], strict=True):
            yield line[begin:end].lstrip(_GAP + ",;")

    def _row(self, line: str, expected: int) -> Row:
        if self.candidates.exactly(line) and not self._is_numbered_answer(line, expected):
            return Row(None, None, line)
        bullet = _BULLET.match(line)
        if bullet:
            line = line[bullet.end() :]
            line = line.rstrip("], ") if "[" in bullet[0] and "[" not in line else line
        number = None
        marker = _NUMBER.match(line)
        if marker and not self._opens_with_candidate(line, marker.end(), expected):
            number, line = _index(marker), line[marker.end() :]
        line = _QUESTION_LABEL.sub("", line)
        if question := re.search(PLACEHOLDER, line):
            before, after = line[: question.start()], line[question.end() :]
            after = re.sub(r"^ ?(?:\( ?\)|_+)?[。.?]?(?: ?\( ?\))?", "", after)
            rest = after if after.strip(_GAP + ",;|") else ""
            if not rest or find_phrases(before, self.candidates.phrases):
                rest = f"{before}{CELL_BREAK}{rest}" if before.strip() else rest
            return Row(number, phrase_of(question[0]), unmask(rest, self.blanks).strip(" ,"))
        first = _FIRST_CELL.match(line)
        blank = self._similar_blank(first[1] if first else line)
        if blank is None:
            return Row(number, None, line)
        return Row(number, blank, line[first.end(1) :] if first else line)

    def _is_numbered_answer(self, line: str, expected: int) -> bool:
        """Whether "2. 5mg" is blank 2's answer, though 2.5mg is a candidate."""
        marker = _NUMBER.match(line)
        return bool(
            marker and _index(marker) == expected and self.candidates.exactly(line[marker.end() :])
        )

    def _opens_with_candidate(self, line: str, marker_end: int, expected: int) -> bool:
        """Whether what looks like a number is the start of a candidate, as in 1.4%碳酸氢钠."""
        found = find_phrases(line, self.candidates.phrases)
        overlaps = bool(found) and found[0].start == 0 and found[0].end > marker_end
        return overlaps and not self._is_numbered_answer(line, expected)

    def _similar_blank(self, cell: str) -> int | None:
        cell = cell.strip(_GAP + "…")
        if len(cell) < 3 or self.candidates.exactly(cell):
            return None
        scores = sorted(
            (_similarity(cell, blank), index) for index, blank in enumerate(self.blanks)
        )
        best, index = scores.pop()
        runner_up = max(
            [score for score, _ in scores] + [_similarity(cell, c) for c in self.candidates.phrases]
        )
        return index if best >= _SIMILAR_QUESTION and best >= runner_up + _CLEAR_LEAD else None


def _similarity(cell: str, phrase: str) -> float:
    return 95.0 if len(cell) < len(phrase) and cell in phrase else fuzz.ratio(cell, phrase)


def _index(marker: re.Match[str]) -> int:
    numeral = marker[str(marker.lastgroup)]
    if numeral.isdecimal():
        return int(numeral) - 1
    return (_NUMERALS + _CIRCLED).index(numeral) % len(_NUMERALS)


def _starts_item(marker: re.Match[str], protected: list[Found]) -> bool:
    line, start = marker.string, marker.start()
    if marker["plain"] and not re.match(
        r"\d+(?:[.、:)→-]|[A-Z](?!\w))", marker[0] + line[marker.end() :][:2]
    ):
        return False
    inside = any(found.start <= start < found.end for found in protected)
    follows_candidate = any(found.end == start for found in protected)
    spaced = marker[0].endswith(" ")
    return (spaced or not inside) and (follows_candidate or line[start - 1] in " ,;。、:")
