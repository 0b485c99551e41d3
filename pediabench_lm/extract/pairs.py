"""Reading the candidate that a pairing reply gives to each blank.

The blanks and candidates are masked, so that their own numbers and punctuation cut nothing. The
reply is then cut into rows, and each row is linked to a blank.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pediabench_lm.core.text import comparable
from pediabench_lm.extract.candidates import (
    ANSWER_LABEL,
    ARROW,
    CELL_BREAK,
    Answer,
    Clarity,
    PairingSet,
)
from pediabench_lm.extract.cues import CONCLUSION, REASON
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.reading import NO_ANSWER, Paired, Reading
from pediabench_lm.extract.text import PLACEHOLDER, both_ends, locate, plain_reply

SKIPPED_BLANK = "—"
_REASON_HEADING = regex(rf"\W?\w{{0,4}}(?:{REASON})\w{{0,4}}\W{{0,2}}")
_ANSWER_HEADING = regex(rf"(?:{CONCLUSION}|答案|结果|更正|如下)[^。]{{0,20}}:$")
_CANDIDATES_HEADING = regex(
    r"\W?(?:(?:[候备可供]选|打乱)\w{0,8}|选项(?:列表)?|答案(?:列表|选项)|(?i:candidates|options))"
    r"\W{0,2}?(?::|$)"
)
_OPTION_LINES = regex(r"(?m)(?:^选项\w:.*\n?){2,}")  # the candidates, copied below a blank

_MOST_LINES = 500
_LONGEST_OWN_ANSWER = 24  # before an inline number, longer text is more likely a question

_NUMERALS = "一二三四五六七八九十"
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"
_NUMERAL = rf"(?:[0-9]{{1,2}}|[{_NUMERALS}])"
_NUMBER = regex(
    rf"(?:(?:问题|题目?|序号|答案|空|(?i:question|answer|q)) ?(?P<named>{_NUMERAL})(?!\d)"
    rf"|(?:对于)?第 ?(?P<ordinal>{_NUMERAL}) ?(?:[个道小]?(?:问题|[题问空])|个)"
    rf"|[(\[【](?P<bracketed>{_NUMERAL})[)\]】]|(?P<circled>[{_CIRCLED}])"
    rf"|(?<!\d)(?P<plain>{_NUMERAL})(?= ?(?:[.、:),|\t→—=是为选]|对应|-(?!\d))"
    rf"| (?!岁|个月)|[A-Z](?!\w)|{PLACEHOLDER}|$))"
    r"(?: ?(?:[.、:),|\t]|-(?![->\d])))? ?"
)
_BULLET = regex(r"- ?|\| ?|\[{1,2}(?!\d{1,2}\])|序号[.、:] ?(?!\d)")
_QUESTION_LABEL = regex(r"^(?:问题|题目) ?: ?")
_QUESTION_END = regex(rf"{ARROW.pattern}|\( ?\)|\?")
_TAIL = r"(?:\w{1,20}(?=[,;。]))?"  # the rest of a clause
_EMPTY_GAP = regex(r"^ ?(?:\( ?\)|_+)?[。.?]?(?: ?\( ?\))?")

_QUOTE = "['\"“‘]"
_LITERAL = regex(rf"[\[{{](?=[\s\[{{(]{{0,40}}(?:\d{{1,2}} ?[,:] ?\[?)?{_QUOTE})|\((?={_QUOTE})")
# A quote ends a string only before what can follow one, so inner quotes need no escape.
_STRING_END = (
    rf"(?<!\\)['\"”’](?= ?(?:[,:] ?(?:{_QUOTE}|[\[\]{{}}(\n\d#]|$|None|null)"
    r"|[\]}\n]|\) ?(?:[,\]\n]|$)|$))"
)
_TOKEN = regex(
    r"(?P<open>[\[{(])|(?P<close>[\]})])|(?P<gap>[\s,]+|#[^\n]*)"
    rf"|(?:{_QUOTE}(?P<string>[^\n]*?)(?:{_STRING_END}|(?=\n|$))|(?P<number>\d{{1,3}}(?![\w.]))"
    r"|None|null)(?P<colon> ?:)?"
)
_QUESTION_FIELD = regex(r"问题|题[目干号]|[序编]号|(?i:question|blank|id|index|number|no|q)")
_REASON_FIELD = regex(r"理由|解析|解释|原因|说明|(?i:reason|explanation)")
_ANSWER_FIELD = regex(r"\w{0,3}答案|选项|(?:匹配|配对)\w{0,2}|结果|[A-Z]?[a-z_]+|A")


class Row(NamedTuple):
    """One line or pair of a reply."""

    number: int | None  # the index that the reply's own numbering gives it
    blank: int | None  # the index of the blank whose text it repeats
    rest: str

    @property
    def link(self) -> int | None:
        return self.number if self.blank is None else self.blank

    @property
    def rule(self) -> Paired:
        if self.blank is not None:
            return "by_question"
        return "by_order" if self.number is None else "by_number"


def extract_pairs(
    reply: str, blanks: Sequence[str], candidates: Sequence[str], *, order_known: bool = True
) -> list[str | None] | None:
    """The answers of `read_pairs`, one for each blank, or None if there is none at all."""
    return read_pairs(reply, blanks, candidates, order_known=order_known)[0]


def read_pairs(
    reply: str,
    blanks: Sequence[str],
    candidates: Sequence[str],
    *,
    order_known: bool = True,
    cut_off: bool = False,
) -> tuple[list[str | None] | None, Reading]:
    """For each blank a candidate, the reply's own text, or None if skipped; and the Reading.

    Answers are linked to blanks by the question's text, then by number, then by position.
    If `candidates` is known to be in the order shown, letters can name them.
    """
    if not blanks or not candidates:
        return None, NO_ANSWER
    asked = PairingSet(blanks, candidates, order_known)
    text = asked.phrases.mask(plain_reply(reply))
    answered, _, further = text.partition("\n题目:\n")
    if asked.any_candidate.search(answered) and not asked.any_blank.search(further):
        text = answered  # the reply goes on to make up another set
    rows = _without_echo(_find_rows(_OPTION_LINES.sub("", text), asked), asked)
    last = asked.phrases.unmask(rows[-1].rest.strip()) if cut_off and rows else ""
    if last and text.endswith(rows[-1].rest) and any(t[:-1].startswith(last) for t in asked.texts):
        rows.pop()  # it may have been going to be a longer candidate
    found = _Pairing(asked, rows).answers()
    if not found:
        return None, NO_ANSWER
    answers = [found[index].text if index in found else None for index in range(len(blanks))]
    spelt = "\n".join((answer or SKIPPED_BLANK).replace("\n", " ") for answer in answers)
    used = sorted(answer.row for answer in found.values())
    lines = [asked.phrases.unmask(row.rest) + "\n" for row in rows]
    span = len("".join(lines[: used[0]])), len("".join(lines[: used[-1] + 1])) - 1
    return answers, Reading(spelt, rows[used[0]].rule, locate(reply, "".join(lines), span))


def _without_echo(rows: list[Row], asked: PairingSet) -> list[Row]:
    """Drop the blanks and the candidates where they are listed as the prompt lists them."""
    size, kept, position = len(asked.blanks), [], 0
    while position < len(rows):
        row = rows[position]
        position += 1
        kept.append(row)
        is_heading = row.link is None and _CANDIDATES_HEADING.match(row.rest)
        unanswered = [r for r in kept[-size:] if r.blank is not None and not r.rest]
        ends_blanks = size > 1 and len(unanswered) == size
        if is_heading:
            kept.pop()
            while kept and kept[-1].link is not None and not asked.exactly(kept[-1].rest):
                kept.pop()
        elif ends_blanks:
            del kept[-size:]
        if is_heading or (ends_blanks and rows[position:] and rows[position].link is None):
            shown = zip(rows[position:], asked.offered, strict=False)
            same = [
                comparable(asked.exactly(r.rest) or "") == comparable(text) for r, text in shown
            ]
            is_cut_short = position + len(same) == len(rows) and all(same[:-1])
            position += len(same) if all(same) or is_cut_short else 0
    return kept


class _Pairing:
    """Links rows to blanks, and keeps the plainest answer for each."""

    def __init__(self, asked: PairingSet, rows: list[Row]) -> None:
        self.asked, self.size = asked, len(asked.blanks)
        self.best: dict[int, Answer] = {}
        self.loose: list[Answer | None] = []  # answers that only their order can link
        self.open_blank: int | None = None  # the blank that the lines below its row belong to
        self.next_place = 0
        self.settled = False  # the open blank has a plain answer, so what follows is comment
        self.explaining = False
        for index, row in enumerate(rows):
            self.row = index
            if row.link is not None:
                self.open_blank, self.next_place = row.link, row.link + 1
                self._keep(row.link, self._read(row.rest))
            elif _REASON_HEADING.fullmatch(row.rest):
                self.explaining = True
            elif _ANSWER_HEADING.search(row.rest[-30:]):
                self.explaining = False
                self.open_blank = None if self.settled else self.open_blank
            else:
                self._add_unlinked(row.rest)

    def answers(self) -> dict[int, Answer]:
        """Each blank's answer. Loose ones must fill all blanks, or all before the linked."""
        linked = [index for index, answer in self.best.items() if answer.clarity]
        plainest = max((answer.clarity for answer in self.loose if answer), default=0)
        loose = self.loose if plainest else []
        if loose and len(loose) != self.size:  # drop the words before and after the candidates
            places = [i for i, answer in enumerate(loose) if answer and answer.clarity == plainest]
            loose = loose[places[0] : places[-1] + 1]
        if len(loose) >= self.size or len(loose) == min(linked, default=len(loose)):
            for index, answer in enumerate(loose):
                if index not in linked:
                    self._keep(index, answer)
        return {index: answer for index, answer in self.best.items() if 0 <= index < self.size}

    def _read(self, text: str) -> Answer | None:
        answer = self.asked.read(text)
        return answer and answer._replace(row=self.row)

    def _add_unlinked(self, text: str) -> None:
        answer, label = self._read(text), ANSWER_LABEL.match(text)
        items = self.asked.listed_in(text[label.end() :] if label else text)
        if items and (self.open_blank is None or (len(items) == self.size and self.settled)):
            self.loose += map(self._read, items)
        elif CELL_BREAK in text and not label:  # a pair whose question matches no blank
            is_pair = answer and (answer.clarity or len(set(text.split(CELL_BREAK))) > 1)
            if is_pair and self.next_place not in self.best:
                self._keep(self.next_place, answer, Clarity.IN_PROSE)
            self.next_place += bool(answer or text.endswith(CELL_BREAK))
        elif self.open_blank is not None:
            if answer and (label or (answer.clarity and not self.settled)):
                self._keep(self.open_blank, answer)
        elif answer and not text.endswith(":"):
            self.loose.append(answer)

    def _keep(self, index: int, answer: Answer | None, most: Clarity = Clarity.ALONE) -> None:
        self.settled = answer is not None and answer.clarity is Clarity.ALONE
        if not answer:
            return
        clarity = min(answer.clarity, Clarity.IN_PROSE if self.explaining else most)
        known = self.best.get(index)
        # A later candidate replaces one that was no plainer, since models correct themselves.
        if not known or (clarity and clarity >= known.clarity):
            self.best[index] = answer._replace(clarity=clarity)


def _find_rows(text: str, asked: PairingSet) -> list[Row]:
    """The rows of a masked reply."""
    lines = re.sub(r"\] ?, ?\[", "]\n[", _unfold_literals(text)).split("\n")
    rows = (
        _row(piece, asked)
        for line in both_ends([line.strip(" ") for line in lines if line], _MOST_LINES)
        for numbered in _split_at_numbers(line, asked)
        for piece in _split_at_blanks(numbered, asked)
        if piece
    )
    return _renumbered(list(islice(rows, 2 * _MOST_LINES)), len(asked.blanks))


def _unfold_literals(text: str) -> str:
    """Rewrite Python and JSON as lines of cells. Often broken, they are scanned and never run."""
    pieces, position = [], 0
    for start in _LITERAL.finditer(text):
        if start.start() < position:
            continue
        rows, end = _scan(text, start.start())
        lines = "\n".join(CELL_BREAK.join(row) for row in rows)
        pieces += [text[position : start.start()], lines if len(rows) == 1 else f"\n{lines}\n"]
        position = end
    return "".join(pieces) + text[position:]


def _scan(text: str, position: int) -> tuple[list[list[str]], int]:
    """A row for each innermost list of the literal at a position, and where the literal ends."""
    rows: list[list[str]] = [[]]
    depth, key = 0, ""
    while depth or len(rows) == 1:
        token = _TOKEN.match(text, position)
        if not token:
            break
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
                is_numbered = rows[-1] and rows[-1][0].isdigit()
                rows[-1].insert(1 if is_numbered else 0, value)
            elif key and not _ANSWER_FIELD.fullmatch(key) and not _REASON_FIELD.fullmatch(key):
                rows += [[key, value], []]
            elif not _REASON_FIELD.fullmatch(key):
                rows[-1].append(value)
            key = ""
    return [row for row in rows if row], position


def _split_at_numbers(line: str, asked: PairingSet) -> Iterator[str]:
    """Part numbered answers that share a line."""
    start, expected = 0, None
    for marker in islice(_NUMBER.finditer(line), _MOST_LINES):
        at, number = marker.start(), _index(marker)
        item = line[start:at]
        if not start and not item.strip("-|[ "):
            expected = number + 1
            continue
        in_turn = number == expected or (number == 0 and item.rstrip().endswith(":"))
        is_set_off = re.match(rf"[ ,;。、:\t]|{PLACEHOLDER}", item[-1:])
        is_short = len(item) <= _LONGEST_OWN_ANSWER and not re.search(r"[\t|]", item)
        is_answer = is_short or asked.any_candidate.search(item[-3:])
        if in_turn and is_set_off and is_answer and marker.end() < len(line):
            yield item.rstrip(" \t")
            start, expected = at, number + 1
    yield line[start:]


def _split_at_blanks(line: str, asked: PairingSet) -> list[str]:
    """Part pairs that share a line, whether the question or the answer comes first."""
    blanks = list(asked.any_blank.finditer(line))
    if len({blank[0] for blank in blanks}) < 2:
        return [line]
    if asked.any_candidate.search(line, 0, blanks[0].start()):
        cuts = [found.end() for found in re.finditer(asked.any_blank.pattern + _TAIL, line)][:-1]
    else:
        cuts = [blank.start() for blank in blanks[1:]]
    pieces = (line[begin:end] for begin, end in zip([0, *cuts], [*cuts, None], strict=True))
    return [piece.lstrip(" ()。.?:,;") for piece in pieces]


def _take_number(line: str, asked: PairingSet) -> tuple[int | None, str]:
    """The index that a line's number gives it, as in "2. 水痘" or "水痘:2", and the rest."""
    marker = _NUMBER.match(line)
    if marker:
        rest = line[marker.end() :]
        is_decimal = re.match(r"\d+\.\d", line) and not asked.exactly(rest)  # as in 1.5岁
        return (None, line) if is_decimal else (_index(marker), rest)
    cells = ARROW.split(line)
    marker = _NUMBER.fullmatch(cells[-1].strip())
    if marker and len(cells) == 2 and asked.exactly(cells[0]):
        return _index(marker), cells[0]
    return None, line


def _row(line: str, asked: PairingSet) -> Row:
    """Part a line into its number, the blank that it names, and the rest."""
    bullet = _BULLET.match(line)
    if bullet:
        line = line[bullet.end() :]
        line = line.rstrip("], ") if "[" in bullet[0] and "[" not in line else line
    number, line = _take_number(line, asked)
    line = _QUESTION_LABEL.sub("", line)
    blank = asked.any_blank.search(line)
    if blank:
        before, rest = line[: blank.start()], _EMPTY_GAP.sub("", line[blank.end() :])
        rest = rest if rest.strip(" ()。.?:_,;|") else ""
        if before.strip() and (not rest or asked.any_candidate.search(before)):
            rest = before + CELL_BREAK + rest
        return Row(number, asked.phrases.index_of(blank[0]), rest.strip(" ,"))
    if asked.begins_blank(line):
        return Row(number, None, "")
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
