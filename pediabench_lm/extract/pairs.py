"""Reading the candidate that a pairing reply gives to each blank."""

import re
from collections.abc import Sequence

from pediabench_lm.core.text import comparable
from pediabench_lm.extract.candidates import ANSWER_LABEL, CELL_BREAK, Answer, Clarity, PairingSet
from pediabench_lm.extract.cues import CONCLUSION, REASON
from pediabench_lm.extract.matching import unmask
from pediabench_lm.extract.pair_rows import Row, find_rows
from pediabench_lm.extract.reading import NO_ANSWER, Reading
from pediabench_lm.extract.text import locate, plain_reply

SKIPPED_BLANK = "—"
_REASON_HEADING = re.compile(rf"\W?\w{{0,4}}(?:{REASON})\w{{0,4}}\W{{0,2}}")
_ANSWER_HEADING = re.compile(rf"(?:{CONCLUSION}|答案|结果|更正|如下)[^。]{{0,20}}:$")
_CANDIDATES_HEADING = re.compile(
    r"\W?(?:(?:[候备可供]选|打乱)\w{0,8}|选项(?:列表)?|答案(?:列表|选项)|(?i:candidates|options))"
    r"\W{0,2}?(?::|$)"
)
_NEW_SET = re.compile(r"\n(?:题目|问题):\n")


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
    text = _own_set(asked.mask(plain_reply(reply)), asked)
    rows = _without_echo(find_rows(text, asked), asked)
    last = unmask(rows[-1].rest.strip(), asked.phrases) if cut_off and rows else ""
    if last and text.endswith(rows[-1].rest) and any(t[:-1].startswith(last) for t in asked.texts):
        rows.pop()  # it may have been going to be a longer candidate
    found = _Pairing(asked, rows).answers()
    if not found:
        return None, NO_ANSWER
    answers = [found[index].text if index in found else None for index in range(len(blanks))]
    first, end = min(a.row for a in found.values()), max(a.row for a in found.values())
    row, rests = rows[first], [unmask(row.rest, asked.phrases) + "\n" for row in rows]
    span = len("".join(rests[:first])), len("".join(rests[: end + 1])) - 1
    return answers, Reading(
        "\n".join((answer or SKIPPED_BLANK).replace("\n", " ") for answer in answers),
        "by_order" if row.link is None else "by_number" if row.blank is None else "by_question",
        locate(reply, "".join(rests), span),
    )


def _own_set(text: str, asked: PairingSet) -> str:
    """A reply up to any further set that it makes up."""
    for heading in _NEW_SET.finditer(text):
        is_answered = asked.any_candidate.search(text, 0, heading.start())
        if is_answered and not asked.any_blank.search(text, heading.end()):
            return text[: heading.start()]
    return text


def _without_echo(rows: list[Row], asked: PairingSet) -> list[Row]:
    """Drop the blanks and the candidates where they are listed as the prompt lists them."""
    size, kept, position = len(asked.blanks), [], 0
    while position < len(rows):
        row = rows[position]
        position += 1
        kept.append(row)
        is_heading = row.link is None and _CANDIDATES_HEADING.match(row.rest)
        ends_blanks = (
            size > 1 and sum(r.blank is not None and not r.rest for r in kept[-size:]) == size
        )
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
        for self.row, row in enumerate(rows):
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
        """Loose answers count if there is one for each blank, or for each before the linked."""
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
