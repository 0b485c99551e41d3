"""Which candidate one answer of a pairing reply names."""

import re
from collections.abc import Sequence
from enum import IntEnum
from string import ascii_uppercase
from typing import NamedTuple

from pediabench_lm.extract.cleaning import plain
from pediabench_lm.extract.literals import CELL_BREAK
from pediabench_lm.extract.matching import (
    PLACEHOLDER,
    find_phrases,
    mask,
    near_copy_of,
    phrase_of,
    unmask,
)
from pediabench_lm.extract.wording import NEGATION, REASON, is_asserted
from pediabench_lm.text import comparable


class Clarity(IntEnum):
    """How plainly an answer is given. For each blank, the plainest one counts."""

    NO_CANDIDATE = 0
    IN_PROSE = 1
    ALONE = 2


class Answer(NamedTuple):
    text: str  # a candidate as it was offered, or else the reply's own words
    clarity: Clarity


ANSWER_LABEL = re.compile(
    r"[\[【]?(?:正确|最终|对应|匹配)?的?(?:答案|答|(?i:answer))(?:[\]】]:?|[是为]:?|:) ?"
)
_ARROW = re.compile(
    rf"{CELL_BREAK}|\||[-=—]{{1,3}}>|<-+>?|[→⇒➔➡↔⟶]|—+|-{{2,}}| [-–=] |(?<!\d):|:(?!\d)"
)
_EDGES = " \t\"'“”‘’「」『』《》【】,;。、!?…"
_BRACKETS = ("()", "[]", "<>", "{}")
_TEMPLATE = re.compile(
    r"(?:序号|编号|问题|题目|(?:候选|正确|对应的?)?答案(?:内容|原文|文本)?|[\W_\dxX]| ){0,20}"
)
_DECLINES = re.compile(
    r"(?:无|没有|未知|略|空|(?i:none|null|n/a|unknown))$|.{0,8}(?:[无没]法|不[能太]?)(?:确定|判断|知道|清楚|回答|匹配)"
)
_LETTER = re.compile(r"(?:选项?)?[(\[]?([A-Za-z])(?:[)\]]?项?$|[.、:)\]] ?| (?=\W|[^\x00-\x7f]))")
_CUE = re.compile(
    r"(?:[是为选用予:→>=—\-\t|]|选择|对应(?:于|的是)?|匹配|配对?|考虑|符合|提示|见于|属于|诊断|采取|进行|行|支持"
    r"|(?i:is|matches|with))[ \"'“‘「【(\[]{0,3}$|(?:^|[。?])[ \"'“‘「【(\[]{0,3}$|\($"
)
_RULED_OUT = re.compile(
    rf"{NEGATION}[是为应能宜选择考虑支持符合属于首用像了]{{0,4}}[ \"'“‘「【(]?$"
)
_ENDS_ANSWER = re.compile(
    r"[\"'”’」】\]]{0,2} ?(?:$|[。;:(\t|—\n!)]|[.\-] |\.$|最|的?(?:典型|特征|特点|表现|可能性最)|相?(?:对应|匹配)"
    rf"|{REASON}|,(?![伴并合及和或加再且]|然后|同时|以及| ?{PLACEHOLDER}))"
)


class Candidates:
    """The candidates of one set, in the order shown."""

    def __init__(self, offered: Sequence[str]) -> None:
        self.offered = list(offered)
        self.phrases = [_trim(plain(candidate)) for candidate in offered]
        self._exact = {comparable(phrase): index for index, phrase in enumerate(self.phrases)}
        self._exact |= {comparable(plain(text)): index for index, text in enumerate(offered)}
        self._has_letters = any(re.fullmatch("[A-Za-z]", phrase) for phrase in self.phrases)

    def exactly(self, text: str) -> str | None:
        """The candidate that a text is, or whose letter it is."""
        for form in (text, _trim(text)):
            if (index := self._exact.get(comparable(form))) is not None:
                return self.offered[index]
        letter = _LETTER.fullmatch(_trim(text).rstrip("."))
        return self._lettered(letter[1]) if letter else None

    def listed_in(self, text: str) -> list[str]:
        """The candidates, if a text is nothing but several of them or their letters."""
        masked = mask(text, find_phrases(text, self.phrases))
        if re.fullmatch(rf"(?:{PLACEHOLDER}|[\W和])+", masked):
            return [self.offered[phrase_of(found)] for found in re.findall(PLACEHOLDER, masked)]
        if re.fullmatch(r"(?:[A-Z]|[^\w])+", text):
            lettered = [self._lettered(letter) for letter in re.findall("[A-Z]", text)]
            return [candidate for candidate in lettered if candidate] if all(lettered) else []
        return []

    def read(self, text: str) -> Answer | None:
        """The answer in what a reply writes for one blank, or None if it writes none."""
        if candidate := self.exactly(text):
            return Answer(candidate, Clarity.ALONE)
        masked = mask(text, find_phrases(text, self.phrases))
        labelled = ANSWER_LABEL.split(masked)[-1]
        cells = [_trim(unmask(cell, self.phrases)) for cell in _ARROW.split(labelled)]
        cells = [cell for cell in cells if cell]
        whole = _trim(unmask(labelled, self.phrases))
        for read_cell in (self.exactly, self._retyped):
            # A cell of its own is surer than the first words of a comment on it.
            named = [found for cell in (whole, *cells) if (found := read_cell(cell))]
            if named and is_asserted(text, 0, len(text) if _trim(text) == whole else 0):
                return Answer(named[0], Clarity.ALONE)
        if answer := self._in_prose(labelled):
            return answer
        own = next((cell for cell in cells[::-1] if not _TEMPLATE.fullmatch(cell)), "")
        if not own and re.search(r"\d", whole) and not re.search("答案|问题|序号", text):
            own = whole
        return Answer(own, Clarity.NO_CANDIDATE) if own and not _DECLINES.match(own) else None

    def _lettered(self, letter: str) -> str | None:
        index = ascii_uppercase.index(letter.upper())
        return self.offered[index] if index < len(self.offered) and not self._has_letters else None

    def _retyped(self, cell: str) -> str | None:
        """The candidate that a cell copies with a slip, or gives after a letter."""
        index = near_copy_of(cell, self.phrases)
        if index is not None:
            return self.offered[index]
        letter = _LETTER.match(cell)
        if not letter:
            return None
        rest = cell[letter.end() :]
        if candidate := self.exactly(rest):
            return candidate
        candidate = self._lettered(letter[1])
        agrees = candidate and (
            comparable(candidate)[: len(comparable(rest))] == comparable(rest)[: len(candidate)]
            or re.match(rf"\(?(?:{REASON})", rest)
        )
        return candidate if agrees else None

    def _in_prose(self, masked: str) -> Answer | None:
        """The one candidate that a sentence arrives at."""
        named = []
        for found in re.finditer(PLACEHOLDER, masked):
            before = masked[max(0, found.start() - 16) : found.start()]
            opens = not _trim(re.sub(_LETTER, "", masked[: found.start()][:8], count=1)).strip("([")
            if (
                (opens or _CUE.search(before))
                and not _RULED_OUT.search(before)
                and _ENDS_ANSWER.match(masked, found.end())
                and is_asserted(masked, found.start(), found.end())
            ):
                candidate = self.offered[phrase_of(found[0])]
                if opens and not self._begins_longer(unmask(masked, self.phrases), candidate):
                    return Answer(candidate, Clarity.ALONE)
                named += [] if opens else [candidate]
        if len(set(named)) > 1 and not re.search(r"因此|所以|故|综上", masked):
            return None
        return Answer(named[-1], Clarity.IN_PROSE) if named else None

    def _begins_longer(self, text: str, candidate: str) -> bool:
        """Whether a text runs on from a candidate in the way that a longer candidate does."""
        length = len(comparable(candidate)) + 2
        start = comparable(text)[:length]
        return len(start) == length and any(comparable(p).startswith(start) for p in self.phrases)


def _trim(text: str) -> str:
    """Drop the quotes, brackets and punctuation around an answer."""
    text = text.strip(_EDGES).rstrip(".")
    while text[:1] + text[-1:] in _BRACKETS and text[-1] not in text[1:-1]:
        text = text[1:-1].strip(_EDGES)
    return text
