"""A pairing set's blanks and candidates, and which candidate one answer of a reply names."""

import re
from collections.abc import Sequence
from enum import IntEnum
from string import ascii_uppercase
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from pediabench_lm.core.text import comparable
from pediabench_lm.extract.cues import DECISIVE, REASON, RULED_OUT, concludes, is_asserted
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.text import PLACEHOLDER, Phrases, plain

CELL_BREAK = "\t"
ANSWER_LABEL = regex(
    r"[\[【]?(?:正确|最终|对应|匹配)?的?(?:答案|答|(?i:answer))(?:依次|分别)?"
    r"(?:[\]】]:?|[是为]:?|:) ?"
)
ARROW = regex(
    rf"{CELL_BREAK}|\||[-=—]{{1,3}}>|<-{{1,3}}>?|[→⇒➔➡↔⟶]|—+|-{{2,}}| [-–=] |(?<!\d):|:(?!\d)"
)
_MOST_CELLS = 12
_SIMILAR_BLANK, _CLEAR_LEAD = 70, 3  # of 100, for a question that is retyped or shortened
_GAP = " ()。.?:_…"
_EDGES = " \t\"'“”‘’「」『』《》【】,;。、!?…✅✔✓"
_TEMPLATE = regex(
    r"(?![\W\d]*\d[\W\d]*$)"  # a number may be an answer
    r"(?:序号|编号|问题|题[目干]|配对|所选|[候备]选|正确|对应|答案|内容|原文|文本|[的xX]|[\W_\d]){0,40}$"
    r"|(?:无|没有|未知|略|空|(?i:none|null|n/a|unknown))$"
    r"|.{0,8}(?:[无没]法|不[能太]?)(?:确定|判断|知道|清楚|回答|匹配)"
)
_LETTER = regex(r"(?:选项?)?[(\[]?([A-Za-z])(?:[)\]]?项?$|[.、:)\],(] ?| (?![A-Za-z]))")
_OPENING = regex(rf"[{_EDGES}(\[\-]{{0,4}}(?:{_LETTER.pattern})?[{_EDGES}(\[]{{0,3}}")
_QUOTES = r"[ \"'“‘「【(\[]{0,3}$"
# A verb or a sign leads up to an answer. Another word may make a longer name of it, as 荨 does.
_CUE = regex(
    r"(?:[是为选用予行有见现呈伴于示致括做:→>=—\-\t|。?( ]|选择|对应|匹配|配对?|考虑|符合|引起"
    rf"|诊断|采取|支持|(?i:is|matches|with)){_QUOTES}"
)
_RULED_OUT = regex(RULED_OUT + _QUOTES)
_ENDS_ANSWER = regex(
    r"[\"'”’」】\]]{0,2} ?(?:$|[。;:(\t|—\n!)]|[.\-] |\.$|最|的?(?:典型|特征|特点|表现|可能性最)"
    rf"|相?(?:对应|匹配)|可[以用]|用于|适用|治疗$|{REASON}"
    r"|[^\W不非没无未]{0,4}[是为于应配]\t"  # before its question, as in 柯氏斑见于麻疹
    rf"|,(?![伴并合及和或加再且]|然后|同时|以及| ?{PLACEHOLDER}))"
)

# One dropped character passes from five characters up, one changed character from nine.
_NEAR_COPY_SIMILARITY = 0.88
_PUNCTUATION = regex(r"[,;、。!?'\"“”‘’()\[\]【】{}_^]|(?<!\d)[.:/]|[.:/](?!\d)")
_DASH = regex(r"(?<=\d)[~〜–—-]+(?=\d)")
_GLOSS = regex(r"\(([^()]{2,40})\)")
_NUMBER = regex(r"\d+(?:[.:/]\d+)*")


class Clarity(IntEnum):
    """How plainly an answer is given. For each blank, the plainest one counts."""

    NO_CANDIDATE = 0
    IN_PROSE = 1
    ALONE = 2


class Answer(NamedTuple):
    text: str  # a candidate as it was offered, or else the reply's own words
    clarity: Clarity
    row: int = 0  # where the reply gives it


class PairingSet:
    """The blanks and candidates of one set. Its methods take text in which they are masked."""

    def __init__(self, blanks: Sequence[str], offered: Sequence[str], order_known: bool) -> None:
        self.offered = list(offered)
        self.blanks = [" ".join(plain(blank).split()).rstrip(_GAP) for blank in blanks]
        self.texts = [_trim(plain(candidate)) for candidate in offered]
        self.phrases = Phrases(self.blanks + self.texts)
        marks = "".join(map(self.phrases.placeholder, range(len(self.phrases))))
        self.any_blank = re.compile(f"[{marks[: len(blanks)]}]")
        self.any_candidate = re.compile(f"[{marks[len(blanks) :]}]")
        self._exact = dict(zip(map(comparable, self.texts), offered, strict=True))
        has_letters = any(re.fullmatch("[A-Za-z]", text) for text in self.texts)
        letters = ascii_uppercase if order_known and not has_letters else ""
        self._lettered = dict(zip(letters, offered, strict=False))

    def begins_blank(self, line: str) -> bool:
        """Whether a line is the start of a blank's text, as in an echo that was cut off."""
        begun = self.phrases.unmask(line).replace(" ", "")
        is_start = any(blank.replace(" ", "").startswith(begun) for blank in self.blanks)
        return is_start and not self.exactly(line)

    def similar_blank(self, cell: str) -> int | None:
        """The index of the blank that a cell retypes or shortens, if one clearly fits best."""
        cell = self.phrases.unmask(cell).strip(_GAP)
        if len(cell) < 3 or self.exactly(cell):
            return None
        scores = [95.0 if cell in p and cell != p else fuzz.ratio(cell, p) for p in self.phrases]
        runner_up, best = sorted(scores)[-2:]
        is_clear = best >= max(_SIMILAR_BLANK, runner_up + _CLEAR_LEAD)
        return scores.index(best) if is_clear and best in scores[: len(self.blanks)] else None

    def exactly(self, cell: str) -> str | None:
        """The candidate that a cell is, or whose letter it is."""
        cell = self.phrases.unmask(_trim(cell))
        if cell and comparable(cell) in self._exact:
            return self._exact[comparable(cell)]
        letter = _LETTER.match(cell)
        if not letter:
            return None
        rest = _trim(cell[letter.end() :])
        return self._exact.get(comparable(rest)) if rest else self._lettered.get(letter[1].upper())

    def listed_in(self, text: str) -> list[str]:
        """The items of a line that lists candidates, or an answer for each blank."""
        if CELL_BREAK in text:
            items = text.split(CELL_BREAK)
        elif re.fullmatch(f"[A-Z]{{{len(self.blanks)}}}", text.strip(_EDGES)):
            items = list(text.strip(_EDGES))
        else:
            items = re.split(rf"[\s,;、。/\[\]]+|和(?={PLACEHOLDER})", text.strip(f"{_EDGES}[]"))
        named = sum(self.exactly(item) is not None for item in items)
        is_prose = any(len(item) > 1 and self.any_candidate.search(item) for item in items)
        is_mostly_named = not is_prose and len(items) == len(self.blanks) < 2 * named
        return items if named > 1 and (named == len(items) or is_mostly_named) else []

    def read(self, text: str) -> Answer | None:
        """The answer in what a reply writes for one blank, or None if it writes none."""
        text = ANSWER_LABEL.split(text)[-1]
        cells = [cell for cell in map(_trim, ARROW.split(text)[-_MOST_CELLS:]) if cell]
        for read_cell in (self.exactly, self._retyped):
            named = dict.fromkeys(filter(None, map(read_cell, (text, *cells))))
            if named:
                clarity = Clarity.ALONE if len(named) == 1 else Clarity.NO_CANDIDATE
                return Answer("、".join(named), clarity)
        return self._in_prose(text) or self._own_words(cells)

    def _own_words(self, cells: list[str]) -> Answer | None:
        """The last cell that is neither a question nor a stand-in such as 答案1 or 不知道."""
        for cell in reversed(cells):
            words = self.phrases.unmask(cell)
            if not self.any_blank.search(cell) and not _TEMPLATE.match(words):
                return Answer(words, Clarity.NO_CANDIDATE)
        return None

    def _retyped(self, cell: str) -> str | None:
        """The only candidate that a cell copies with a harmless slip."""
        given = _skeleton(self.phrases.unmask(_trim(cell))[:400])
        fitting = {
            comparable(text): candidate
            for text, candidate in zip(self.texts, self.offered, strict=True)
            if _is_near(given, _skeleton(text)) or given == _skeleton(_without_gloss(text))
        }
        return fitting.popitem()[1] if given and len(fitting) == 1 else None

    def _in_prose(self, text: str) -> Answer | None:
        """The candidate that a remark opens with, or else the one that it arrives at."""
        named: list[str] = []
        for found in list(self.any_candidate.finditer(text))[:_MOST_CELLS]:
            start, end = found.span()
            index = self.phrases.index_of(found[0]) - len(self.blanks)
            before = text[max(0, start - 16) : start]
            if not _ENDS_ANSWER.match(text, end) or not is_asserted(text, start, end):
                continue
            if _OPENING.fullmatch(text, 0, start):
                run_on = self.texts[index] + text[end : end + 2]
                if end + 2 > len(text) or not any(t.startswith(run_on) for t in self.texts):
                    return Answer(self.offered[index], Clarity.ALONE)
            elif _CUE.search(before) and not _RULED_OUT.search(before):
                if concludes(text, start):
                    named.clear()
                named.append(self.offered[index])
        return Answer(named[0], Clarity.IN_PROSE) if len(set(named)) == 1 else None


def _is_near(given: str, phrase: str) -> bool:
    """Whether two texts differ a little, and in no number, sign, negation or direction."""
    if Indel.normalized_similarity(given, phrase) < _NEAR_COPY_SIMILARITY:
        return False
    changed = "".join(
        given[edit.src_pos] if edit.tag == "delete" else phrase[edit.dest_pos]
        for edit in Indel.editops(given, phrase)
    )
    return not re.search(DECISIVE, changed) and _NUMBER.findall(given) == _NUMBER.findall(phrase)


def _skeleton(text: str) -> str:
    text = comparable(text).casefold().replace("\N{MINUS SIGN}", "-")
    return _PUNCTUATION.sub("", _DASH.sub("~", text))


def _without_gloss(phrase: str) -> str:
    """Drop a bracketed synonym, but not a bracketed grade or dose."""
    return _GLOSS.sub(lambda gloss: gloss[0] if re.search(DECISIVE, gloss[1]) else "", phrase)


def _trim(text: str) -> str:
    """Drop the quotes, brackets and punctuation around an answer."""
    text = text.strip(_EDGES).rstrip(".")
    while text[:1] + text[-1:] in ("()", "[]", "<>", "{}") and text[-1] not in text[1:-1]:
        text = text[1:-1].strip(_EDGES)
    return text
