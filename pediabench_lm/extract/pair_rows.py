"""Cutting a pairing reply into rows, each of which may name a blank and give its answer.

The blanks and candidates are masked first, so that their own numbers and punctuation cut nothing.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pediabench_lm.extract.candidates import ARROW, CELL_BREAK, PairingSet
from pediabench_lm.extract.matching import PLACEHOLDER, phrase_of
from pediabench_lm.extract.text import both_ends

_MOST_LINES = 500
_LONGEST_OWN_ANSWER = 24  # before an inline number, longer text is more likely a question

_NUMERALS = "一二三四五六七八九十"
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"
_NUMERAL = rf"(?:[0-9]{{1,2}}|[{_NUMERALS}])"
_NUMBER = re.compile(
    rf"(?:(?:问题|题目?|序号|答案|空|(?i:question|answer|q)) ?(?P<named>{_NUMERAL})(?!\d)"
    rf"|(?:对于)?第 ?(?P<ordinal>{_NUMERAL}) ?(?:[个道小]?(?:问题|[题问空])|个)"
    rf"|[(\[【](?P<bracketed>{_NUMERAL})[)\]】]|(?P<circled>[{_CIRCLED}])"
    rf"|(?<!\d)(?P<plain>{_NUMERAL})(?= ?(?:[.、:),|\t→—=是为选]|对应|-(?!\d))"
    rf"| (?!岁|个月)|[A-Z](?!\w)|{PLACEHOLDER}|$))"
    r"(?: ?(?:[.、:),|\t]|-(?![->\d])))? ?"
)
_BULLET = re.compile(r"- ?|\| ?|\[{1,2}(?!\d{1,2}\])|序号[.、:] ?(?!\d)")
_QUESTION_LABEL = re.compile(r"^(?:问题|题目) ?: ?")
_QUESTION_END = re.compile(rf"{ARROW.pattern}|\( ?\)|\?")
_CLAUSE_TAIL = re.compile(r"\w{1,20}(?=[,;。])")
_EMPTY_GAP = re.compile(r"^ ?(?:\( ?\)|_+)?[。.?]?(?: ?\( ?\))?")

_QUOTE = "['\"“‘]"
_LITERAL = re.compile(
    rf"[\[{{](?=[\s\[{{(]{{0,40}}(?:\d{{1,2}} ?[,:] ?\[?)?{_QUOTE})|\((?={_QUOTE})"
)
# A quote ends a string only before what can follow one, so inner quotes need no escape.
_STRING_END = (
    rf"(?<!\\)['\"”’](?= ?(?:[,:] ?(?:{_QUOTE}|[\[\]{{}}(\n\d#]|$|None|null)"
    r"|[\]}\n]|\) ?(?:[,\]\n]|$)|$))"
)
_TOKEN = re.compile(
    r"(?P<open>[\[{(])|(?P<close>[\]})])|(?P<gap>[\s,]+|#[^\n]*)"
    rf"|(?:{_QUOTE}(?P<string>[^\n]*?)(?:{_STRING_END}|(?=\n|$))|(?P<number>\d{{1,3}}(?![\w.]))"
    r"|None|null)(?P<colon> ?:)?"
)
_QUESTION_FIELD = re.compile(r"问题|题[目干号]|[序编]号|(?i:question|blank|id|index|number|no|q)")
_REASON_FIELD = re.compile(r"理由|解析|解释|原因|说明|(?i:reason|explanation)")
_ANSWER_FIELD = re.compile(r"\w{0,3}答案|选项|(?:匹配|配对)\w{0,2}|结果|[A-Z]?[a-z_]+|A")


class Row(NamedTuple):
    """One line or pair of a reply."""

    number: int | None  # the index that the reply's own numbering gives it
    blank: int | None  # the index of the blank whose text it repeats
    rest: str

    @property
    def link(self) -> int | None:
        return self.number if self.blank is None else self.blank


def find_rows(text: str, asked: PairingSet) -> list[Row]:
    """The rows of a masked reply."""
    lines = re.sub(r"\] ?, ?\[", "]\n[", _unfold_literals(text)).split("\n")
    rows = (
        _row(piece, asked)
        for line in both_ends([line.strip(" ") for line in lines if line], _MOST_LINES)
        for numbered in _split_at_numbers(line)
        for piece in _split_at_blanks(numbered, asked)
        if piece
    )
    return _renumbered(list(islice(rows, 2 * _MOST_LINES)), len(asked.blanks))


def _unfold_literals(text: str) -> str:
    """Rewrite Python and JSON as lines of cells. Often broken, they are scanned and never run."""
    pieces, position = [], 0
    while start := _LITERAL.search(text, position):
        rows, end = _scan(text, start.start())
        lines = "\n".join(CELL_BREAK.join(row) for row in rows)
        pieces += [text[position : start.start()], lines if len(rows) == 1 else f"\n{lines}\n"]
        position = end
    return "".join(pieces) + text[position:]


def _scan(text: str, position: int) -> tuple[list[list[str]], int]:
    """A row for each innermost list of the literal at a position, and where the literal ends."""
    rows: list[list[str]] = [[]]
    depth, key = 0, ""
    while (depth or len(rows) == 1) and (token := _TOKEN.match(text, position)):
        position = token.end()
        value = token["string"] or token["number"] or ""
        if token["open"]:
            depth += 1
        elif token["close"]:
            depth -= 1
            rows.append([])
        elif token["colon"]:
            key = value
        elif not token["gap"]:
            if _QUESTION_FIELD.fullmatch(key):
                rows[-1].insert(int(bool(rows[-1]) and rows[-1][0].isdigit()), value)
            elif key and not _ANSWER_FIELD.fullmatch(key) and not _REASON_FIELD.fullmatch(key):
                rows += [[key, value], []]
            elif not _REASON_FIELD.fullmatch(key):
                rows[-1].append(value)
            key = ""
    return [row for row in rows if row], position


def _split_at_numbers(line: str) -> Iterator[str]:
    """Part numbered answers that share a line."""
    start, expected = 0, None
    for marker in islice(_NUMBER.finditer(line), _MOST_LINES):
        at, number = marker.start(), _index(marker)
        item = line[start:at]
        if not start and not item.strip("-|[ "):
            expected = number + 1
            continue
        in_turn = number == expected or (number == 0 and item.rstrip().endswith(":"))
        is_set_off = re.match(rf"[ ,;。、:\t]|{PLACEHOLDER}", item[-1:]) and marker.end() < len(
            line
        )
        is_short = len(item) <= _LONGEST_OWN_ANSWER and not re.search(r"[\t|]", item)
        if in_turn and is_set_off and (is_short or re.search(PLACEHOLDER, item[-3:])):
            yield item.rstrip(" \t")
            start, expected = at, number + 1
    yield line[start:]


def _split_at_blanks(line: str, asked: PairingSet) -> list[str]:
    """Part pairs that share a line, whether the question or the answer comes first."""
    blanks = list(asked.any_blank.finditer(line))
    if len({blank[0] for blank in blanks}) < 2:
        return [line]
    if asked.any_candidate.search(line, 0, blanks[0].start()):
        cuts = [_clause_end(line, blank.end()) for blank in blanks[:-1]]
    else:
        cuts = [blank.start() for blank in blanks[1:]]
    pieces = (line[begin:end] for begin, end in zip([0, *cuts], [*cuts, None], strict=True))
    return [piece.lstrip(" ()。.?:,;") for piece in pieces]


def _clause_end(line: str, position: int) -> int:
    tail = _CLAUSE_TAIL.match(line, position)
    return tail.end() if tail else position


def _row(line: str, asked: PairingSet) -> Row:
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
        line = line.rstrip("], ") if "[" in bullet[0] and "[" not in line else line
    number, cells = None, ARROW.split(line)
    if marker := _NUMBER.match(line):
        if not re.match(r"\d+\.\d", line) or asked.exactly(line[marker.end() :]):  # as in 1.5岁
            number, line = _index(marker), line[marker.end() :]
    elif (
        len(cells) == 2
        and asked.exactly(cells[0])
        and (last := _NUMBER.fullmatch(cells[1].strip()))
    ):
        number, line = _index(last), cells[0]
    line = _QUESTION_LABEL.sub("", line)
    if blank := asked.any_blank.search(line):
        before, rest = line[: blank.start()], _EMPTY_GAP.sub("", line[blank.end() :])
        rest = rest if rest.strip(" ()。.?:_,;|") else ""
        if before.strip() and (not rest or asked.any_candidate.search(before)):
            rest = before + CELL_BREAK + rest
        return Row(number, phrase_of(blank[0]), rest.strip(" ,"))
    if asked.begins_blank(line):
        return Row(number, None, "")  # an echo that was cut off
    end = _QUESTION_END.search(line)
    retyped = line[: end.start()] if end else line
    index = asked.similar_blank(retyped)
    if index is None or (not end and asked.any_candidate.search(line)):
        return Row(number, index, line)
    return Row(number, index, line[len(retyped) :])


def _renumbered(rows: list[Row], size: int) -> list[Row]:
    """Correct numbering that starts at 0, or that repeats "1." as Markdown allows."""
    numbers = [row.number for row in rows if row.number is not None]
    if numbers[:2] != [-1, 0] and numbers != [0] * size:
        return rows
    places = iter([number + 1 for number in numbers] if numbers[0] else range(size))
    return [row if row.number is None else row._replace(number=next(places)) for row in rows]


def _index(marker: re.Match[str]) -> int:
    numeral = marker[str(marker.lastgroup)]
    if numeral.isdecimal():
        return int(numeral) - 1
    return (_NUMERALS + _CIRCLED).index(numeral) % len(_NUMERALS)
