"""Reading the candidate that a pairing reply gives to each blank."""

import re
from collections.abc import Iterator, Sequence

from pediabench_lm.extract.candidates import ANSWER_LABEL, Answer, Candidates, Clarity
from pediabench_lm.extract.cleaning import plain_reply
from pediabench_lm.extract.literals import CELL_BREAK
from pediabench_lm.extract.pair_rows import Row, RowReader
from pediabench_lm.extract.wording import REASON
from pediabench_lm.text import comparable

_CANDIDATES_HEADING = re.compile(
    r"\W?(?:(?:[候备可供]选|打乱)\w{0,8}|选项(?:列表)?|答案(?:列表|选项)|(?i:candidates|options))\W{0,3}"
)
_REASON_HEADING = re.compile(rf"\W?(?:{REASON})\w{{0,4}}(?:\W|$)")
_LETTER_LABEL = re.compile(r"^[A-Z][.、:)] ?")


def extract_pairs(
    reply: str, blanks: Sequence[str], candidates: Sequence[str]
) -> list[str | None] | None:
    """For each blank: a candidate, the reply's own text if that is none, or None if skipped.

    The whole result is None when the reply commits to nothing. Answers are linked to blanks by
    the question's text, then by number, then by position. A candidate may be given by the letter
    of its place in `candidates`.
    """
    if not blanks or not candidates:
        return None
    offered = Candidates(candidates)
    reader = RowReader(blanks, offered)
    rows = _without_echo(reader.rows(plain_reply(reply)), offered, len(blanks))
    best: dict[int, Answer] = {}
    for index, answer in _link(rows, offered, reader.blanks):
        # Later words replace earlier ones that were no plainer: models correct themselves.
        known = best.get(index)
        if not known or answer.clarity > known.clarity or (answer.clarity == known.clarity > 0):
            best[index] = answer
    answers = [best[index].text if index in best else None for index in range(len(blanks))]
    return answers if any(answers) else None


def _without_echo(rows: list[Row], offered: Candidates, size: int) -> list[Row]:
    """Drop a repeat of the prompt's candidates, and any new set that the reply makes up."""
    shown = [comparable(candidate) for candidate in offered.offered]
    kept: list[Row] = []
    position = 0
    while position < len(rows):
        row = rows[position]
        position += 1
        if (
            row.number is None
            and re.match(r"(?:题目|问题)?:?$", row.rest) is None
            and (_CANDIDATES_HEADING.fullmatch(row.rest.partition(":")[0]))
        ):
            listed = _count_listed(rows[position:], offered, shown)
            if not listed and not _names_any(rows[position - 1 : position + 1], offered):
                return _before_last_questions(kept)
            position += listed
            continue
        kept.append(row)
        asked = kept[-size:]
        if len(asked) == size and all(r.blank is not None and not r.rest for r in asked):
            skip = int(position < len(rows) and not offered.exactly(rows[position].rest))
            listed = _count_listed(rows[position + skip :], offered, shown, numbered=False)
            position += skip + listed if listed == len(shown) else 0
    return kept


def _count_listed(
    rows: list[Row], offered: Candidates, shown: list[str], numbered: bool = True
) -> int:
    """How many rows repeat the candidates in the order shown."""
    count = 0
    for row, candidate in zip(rows, shown, strict=False):
        given = offered.exactly(row.rest) or offered.exactly(_LETTER_LABEL.sub("", row.rest))
        if row.blank is not None or comparable(given or "") != candidate:
            break
        if row.number is not None and not numbered:
            break
        count += 1
    return count


def _names_any(rows: list[Row], offered: Candidates) -> bool:
    return any(phrase in row.rest for row in rows for phrase in offered.phrases)


def _before_last_questions(rows: list[Row]) -> list[Row]:
    starts = [index for index, row in enumerate(rows) if row.number == 0]
    return rows[: starts[-1]] if starts else rows


def _link(rows: list[Row], offered: Candidates, blanks: list[str]) -> Iterator[tuple[int, Answer]]:
    """Each answer with the index of its blank."""
    loose: list[Answer | None] = []  # answers that only their order can link
    waiting: int | None = None  # a blank whose row is over, and whose answer may follow
    answered_plainly = linked = False
    place = 0
    for row in rows:
        index = row.blank if row.blank is not None else row.number
        answer = offered.read(row.rest)
        if index is not None:
            if (
                answer
                and not answer.clarity
                and index < len(blanks)
                and blanks[index]
                and blanks[index] in row.rest
            ):
                answer = None  # talk about the question, with no answer in it
            waiting, place = index, index + 1
            answered_plainly = bool(answer and answer.clarity is Clarity.ALONE)
            if answer:
                linked = linked or bool(answer.clarity)
                yield index, answer
            continue
        unlabelled = ANSWER_LABEL.sub("", row.rest)
        several = [] if answer and offered.exactly(unlabelled) else offered.listed_in(unlabelled)
        if len(several) > 1 and (waiting is None or len(several) == len(blanks)):
            loose += [Answer(candidate, Clarity.ALONE) for candidate in several]
        elif CELL_BREAK in row.rest and not ANSWER_LABEL.match(row.rest):
            cells = row.rest.split(CELL_BREAK)
            if len(cells) == len(blanks) > 2 and sum(bool(offered.exactly(c)) for c in cells) > 1:
                loose += [offered.read(cell) for cell in cells]
            elif answer and (answer.clarity or cells[0] != cells[-1]):
                if linked:
                    yield place, answer._replace(clarity=min(answer.clarity, Clarity.IN_PROSE))
                else:
                    loose.append(answer)
                place += 1
        elif waiting is not None:
            labelled = ANSWER_LABEL.match(row.rest)
            if answer and not answered_plainly and (answer.clarity or labelled):
                if not _REASON_HEADING.match(row.rest) or answer.clarity is Clarity.IN_PROSE:
                    answered_plainly, linked = answer.clarity is Clarity.ALONE, True
                    yield waiting, answer
        elif answer and not row.rest.endswith(":"):
            loose.append(answer)
    named = [answer for answer in loose if answer and answer.clarity]
    if named and not (linked and len(loose) < len(blanks)):
        in_order = loose if len(loose) == len(blanks) else _trimmed(loose)
        for index, answer in enumerate(in_order):
            if answer:
                yield index, answer._replace(clarity=min(answer.clarity, Clarity.IN_PROSE))


def _trimmed(loose: list[Answer | None]) -> list[Answer | None]:
    """Drop the words before the first candidate and after the last."""
    plainest = max(answer.clarity for answer in loose if answer)
    places = [i for i, answer in enumerate(loose) if answer and answer.clarity == plainest]
    return loose[places[0] : places[-1] + 1]
