"""Which of a sheet's rows stand for a question, and what each of a row's cells says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NoReturn, cast, get_args

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import check_format_version
from pediabench_lm.core.garbled import GARBLED_ADVICE, is_garbled
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    FAILED_FINISHES,
    FALSE,
    TRUE,
    Finish,
    Group,
    QuestionType,
    finish_of,
    question_id,
)
from pediabench_lm.core.rows import Row, is_filled
from pediabench_lm.core.text import comparable, encodable, excerpt
from pediabench_lm.dataset.options import LABELS
from pediabench_lm.sheets.formats import Notes
from pediabench_lm.sheets.names import Column, group_named, type_named

_ID = re.compile(
    rf"({'|'.join(QuestionType)})[-_\u2010-\u2015\u2212](?P<own>[0-9a-f]{{6}}-)?([0-9]{{1,7}})"
)
_TRUTH = {
    **dict.fromkeys(f"{TRUE} 對 正确 正確 是 true t yes y √ ✓ ✔ 1".split(), TRUE),
    **dict.fromkeys(f"{FALSE} 錯 错误 錯誤 不对 否 false f no n × ✗ ✘ ✕ ╳ x 0".split(), FALSE),
}
_AROUND_KEYS = re.compile(r"""[.。,、;/()\[\]'"]""")
_NUMBER = re.compile(r"\+?(-?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]+)?)(.*)")
# What people and their tools put where there is no value.
_NOTHING = frozenset({"", "-", "--", "—", "/", "无", "na", "n/a", "nan", "none", "null", "\\n"})
_FAILURE = re.compile(
    "error|fail|abort|cancel|exception|timed?_?out|rate_?limit|overload|unavailable|disconnect"
    "|失败|超时|错误|出错|报错|异常|限流"
)
_OTHER_ENDING = re.compile("filter|sensitive|length|token|^(?:no|without)_?error|无(?:错误|异常)")
_LONGEST_VALUE = 100
_GRADES_THAT_SHOW_A_SCALE = 5
FILL_IN = "Fill it in on every row. Saving as CSV keeps only the first row of a merged cell."
# Fewer rows than this can have the same keys by chance.
_ROWS_THAT_SHOW_A_COPY = 8
_FEWEST_GARBLED, _GARBLED_SHARE = 3, 0.05
_IF_MODEL_WROTE_IT = (
    "If the model itself wrote that, empty those replies and write stop in a column finish."
)

STAMP_VERSION = 1
_STAMP = re.compile(
    r"pediabench/\d+ data=(?P<edition>\w+) sha256=(?P<sha256>[0-9a-f]{64}) "
    r"style=(?P<style>\w{1,20}) prompt=(?P<prompt>[0-9a-f]{12})"
)


@dataclass(frozen=True)
class Stamp:
    """What our template writes in each row, to say which data and prompt the row is from."""

    edition: str  # for people to read: the hash decides
    sha256: str  # of the row's workbook
    style: str
    prompt: str  # the fingerprint of the prompt's template

    def __str__(self) -> str:
        return (
            f"pediabench/{STAMP_VERSION} data={self.edition} sha256={self.sha256} "
            f"style={self.style} prompt={self.prompt}"
        )


@dataclass(frozen=True)
class QuestionRow:
    """A row that stands for a question, with what says which question it is."""

    row: Row
    type: QuestionType
    id: str | None  # a workbook question's
    key: str  # it may be empty when there is an id
    stamp: Stamp | None


def question_rows(rows: Sequence[Row], notes: Notes) -> list[QuestionRow]:
    """Pick out the rows that stand for a question, and refuse a garbled or copied sheet."""
    has_our_ids = any(map(read_id, rows))
    entries = [_read_question_row(row, has_our_ids, notes) for row in _without_remarks(rows, notes)]
    _refuse_copied_sheets(entries)
    refuse_garbled(entries)
    return entries


def refuse_garbled(entries: Sequence[QuestionRow]) -> None:
    """Refuse a sheet in which many of one type's cells were saved in the wrong encoding."""
    for kind, column in product(QuestionType, (Column.REPLY, Column.KEY, Column.PROMPT)):
        filled = [entry.row for entry in entries if entry.type is kind and entry.row.has(column)]
        garbled = [row for row in filled if is_garbled(str(row.value(column)))]
        is_many = len(garbled) >= min(_FEWEST_GARBLED, len(filled))
        if is_many and len(garbled) > _GARBLED_SHARE * len(filled):
            first = garbled[0]
            problem = (
                f"{first.origin.path}, {first.place(column)}: {column} is "
                f"{excerpt(first.text(column))}, and {len(garbled):,} of the {len(filled):,} rows "
                f"of its type are like it. {GARBLED_ADVICE}"
            )
            if column is Column.REPLY:
                problem += f" {_IF_MODEL_WROTE_IT}"
            raise InputError(problem)


def short_text(row: Row, column: str) -> str:
    """A cell that holds a name or a number, in one form. It is "" when there is no value."""
    if row.value(column) in (None, ""):
        return ""
    return _normalized(row.text(column).strip()[:_LONGEST_VALUE])


def read_id(row: Row) -> re.Match[str] | None:
    """The type, an own-key id's fingerprint and the number, if the cell has the form of our ids."""
    return _ID.fullmatch(short_text(row, Column.ID))


def read_type(row: Row) -> QuestionType | None:
    """The row's question type, or None if it states none."""
    name = short_text(row, Column.TYPE)
    if not name:
        return None
    kind = type_named(name)
    if kind is None:
        known = "、".join(kind.chinese for kind in QuestionType)
        _fail_unclear(row, Column.TYPE, f"Use one of {known}.")
    return kind


def read_group(row: Row) -> Group:
    """The row's disease group, which it must have."""
    name = short_text(row, Column.GROUP)
    if not name:
        _fail_missing(row, Column.GROUP)
    group = group_named(name)
    if group is None:
        known = "、".join(group.chinese for group in Group)
        _fail_unclear(row, Column.GROUP, f"Use one of {known}.")
    return group


def read_key(row: Row, kind: QuestionType) -> str:
    """The row's key, which it must have, in the form of Question.answer."""
    text = encodable(row.text(Column.KEY)).strip()
    if not text:
        _fail_missing(row, Column.KEY)
    if kind is QuestionType.TOF:
        return truth_in(text) or _fail_unclear(row, Column.KEY, f"Write {TRUE} or {FALSE}.")
    if kind is QuestionType.MC:
        fix = "Write the right options' letters, from A to J."
        return letters_in(text) or _fail_unclear(row, Column.KEY, fix)
    if kind is QuestionType.PA:
        return "\n".join(line.strip() for line in text.splitlines() if comparable(line))
    return text


def truth_in(key: str) -> str | None:
    """对 or 错, however a key spells it, or None if it is neither."""
    return _TRUTH.get(_AROUND_KEYS.sub("", comparable(key).lower()))


def letters_in(key: str) -> str | None:
    """An MC key's letters in order, or None if it holds anything else."""
    letters = _AROUND_KEYS.sub("", comparable(key).upper())
    is_key = letters and set(letters) <= set(LABELS) and len(set(letters)) == len(letters)
    return "".join(sorted(letters)) if is_key else None


def call_failed(row: Row) -> bool:
    """Whether the finish column says that the call failed, so that the reply is no answer."""
    reason = short_text(row, Column.FINISH).replace("-", "_")
    if reason in FAILED_FINISHES:
        return True
    # A provider may also call its content filter or its token limit an error.
    return bool(_FAILURE.search(reason)) and not _OTHER_ENDING.search(reason)


def read_finish(row: Row) -> Finish | None:
    """How the reply ended, or None if the row does not say."""
    word = short_text(row, Column.FINISH).replace("-", "_").replace("cutoff", "cut_off")
    if not word:
        return None
    if word in get_args(Finish):
        return cast(Finish, word)
    finish = finish_of(word)
    if finish == "unknown":
        _fail_unclear(
            row, Column.FINISH, "Write stop, cut_off, blocked or error, or leave it empty."
        )
    return finish


def read_difficulty(row: Row) -> float | None:
    """The row's 难度系数 from 0 to 1, or None."""
    units = {"": 1, "%": 100}
    return _read_number(row, Column.DIFFICULTY, 1, units, "Write 0 to 1, or 0% to 100%.")


def read_grade(row: Row, kind: QuestionType, column: str = Column.GRADE) -> float | None:
    """A person's grade in points, or None."""
    top = kind.max_points
    units = dict.fromkeys(("", "分", f"/{top}", f"/{top}分"), 1)
    return _read_number(row, column, top, units, f"{kind.label} grades are 0 to {top}. Correct it.")


def check_grade_scale(cells: Sequence[tuple[float, Row, str]]) -> None:
    """Refuse grades that may be shares of 1. Each is given with its row and its column."""
    if len(cells) < _GRADES_THAT_SHOW_A_SCALE:
        return
    highest, row, column = max(cells, key=lambda cell: cell[0])
    has_unit = any(re.search("[分/]", row.text(column)) for _, row, column in cells)
    if 0 < highest <= 1 and not has_unit:
        row.fail(
            column,
            f"is {highest:g}, and no grade is higher, but ES is out of 5 and CA out of 10. Turn "
            f"shares of 1 into points. If they are points already, write {highest:g}分 here.",
        )


def read_stamp(row: Row) -> Stamp | None:
    """The row's stamp, or None. Other tools have a `template` column too, which is none."""
    text = str(row.value(Column.STAMP) or "").strip().lower()
    if not text.startswith("pediabench/"):
        return None
    if version := re.match(r"pediabench/(\d{1,4}) ", text):
        check_format_version({"format_version": int(version[1])}, row.origin.path, STAMP_VERSION)
    match = _STAMP.fullmatch(" ".join(text.split()))
    if not match:
        row.fail(Column.STAMP, "has been changed. Copy it back from a row of the same type.")
    return Stamp(*match.group("edition", "sha256", "style", "prompt"))


def _without_remarks(rows: Sequence[Row], notes: Notes) -> Iterator[Row]:
    """Leave out section headings, and totals or remarks below a table."""
    remark = None
    for row in rows:
        if remark and remark.columns is not row.columns:  # a new table has begun
            remark = None
        if row.has(Column.KEY) or row.has(Column.REPLY) or read_id(row):
            if remark:
                raise InputError(
                    f"{row.origin.path}, {remark.place()} has no id, key or reply. Remove the row; "
                    "or, if it is the rest of the reply above, put that reply in quotes."
                )
            yield row
        elif not _is_heading(row):
            notes.add(Message("sheet_row_left_out"), row)
            if remark is None and _may_continue_a_reply(row):
                remark = row


def _is_heading(row: Row) -> bool:
    filled = (str(cell) for cell in row.cells if is_filled(cell))
    return all(type_named(text) or group_named(text) for text in filled)


def _may_continue_a_reply(row: Row) -> bool:
    """Whether it is a short row of a CSV file, such as an unquoted line break starts."""
    in_csv = not row.origin.sheet and not row.origin.record
    return in_csv and len(row.cells) <= max(row.columns.values())


def _read_question_row(row: Row, has_our_ids: bool, notes: Notes) -> QuestionRow:
    stated, match = read_type(row), read_id(row)
    if not match and short_text(row, Column.ID):
        if has_our_ids or not row.has(Column.KEY):
            row.fail(
                Column.ID,
                f"is {excerpt(row.text(Column.ID))}. Write an id such as mc-0431, as "
                "`pediabench template` gives them.",
            )
        notes.add(Message("sheet_ids_unused"))
    if not match:
        if Column.KEY not in row.columns and Column.ID in row.columns:
            row.fail(Column.ID, "is empty. Fill it in, or remove the row.")
        kind = stated or _type_of_sheet(row)
        if kind is None:
            _fail_missing(row, Column.TYPE)
        return QuestionRow(row, kind, None, read_key(row, kind), read_stamp(row))
    kind = QuestionType(match[1])
    if stated not in (None, kind):
        row.fail(
            Column.TYPE,
            f"is {excerpt(row.text(Column.TYPE))}, but {match[0]} is a {kind.chinese}. "
            "Correct one of them.",
        )
    key = read_key(row, kind) if match["own"] or row.has(Column.KEY) else ""
    named = None if match["own"] else question_id(kind, int(match[3]))
    return QuestionRow(row, kind, named, key, read_stamp(row))


def _type_of_sheet(row: Row) -> QuestionType | None:
    """The type that the sheet is named for, if it has no column of types."""
    return None if Column.TYPE in row.columns else type_named(row.origin.sheet)


def _refuse_copied_sheets(entries: Sequence[QuestionRow]) -> None:
    """Refuse two sheets with the same questions, whose rows without ids would count twice."""
    sheets: dict[str, list[QuestionRow]] = {}
    for entry in entries:
        if entry.id is None:
            sheets.setdefault(entry.row.origin.sheet, []).append(entry)
    if len(sheets) < 2:
        return
    seen: dict[object, str] = {}
    for name, own in sheets.items():
        questions = tuple(
            (e.type, group_named(short_text(e.row, Column.GROUP)), comparable(e.key)) for e in own
        )
        if len(own) >= _ROWS_THAT_SHOW_A_COPY and seen.setdefault(questions, name) != name:
            raise InputError(
                f"{own[0].row.origin.path}: the sheets {excerpt(seen[questions])} and "
                f"{excerpt(name)} hold the same questions. Keep one, or save each as its own file."
            )


@lru_cache(maxsize=1024)
def _normalized(written: str) -> str:
    text = comparable(written).lower().removeprefix("'")
    return "" if text in _NOTHING else text


def _read_number(
    row: Row, column: str, top: int, divisors: Mapping[str, int], fix: str
) -> float | None:
    """Read a number from 0 to `top`. `divisors` holds the units that may follow it."""
    text = short_text(row, column)
    if not text:
        return None
    match = _NUMBER.fullmatch(text)
    if match and match[2] in divisors and not re.search(r"\d\s+\d", row.text(column)):
        # No value here reaches 1,000, so a comma can only be a decimal one.
        # Rounded, so that 35% and 0.35 are one number.
        number = round(float(match[1].replace(",", ".")) / divisors[match[2]], 15)
        if 0 <= number <= top:
            return abs(number)  # -0 is 0
    return _fail_unclear(row, column, fix)


def _fail_missing(row: Row, column: Column) -> NoReturn:
    if column in row.columns:
        row.fail(column, f"is empty. {FILL_IN}")
    row.fail(column, "is missing, and a row without an id needs it. Add that column.")


def _fail_unclear(row: Row, column: str, fix: str) -> NoReturn:
    row.fail(column, f"is {excerpt(row.text(column))}. {fix}")
