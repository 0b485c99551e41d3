"""Which of a sheet's rows stand for a question, and of what type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.garbled import CAUSE, is_garbled
from pediabench_lm.core.notices import Notice
from pediabench_lm.core.records import QuestionType, question_id
from pediabench_lm.core.rows import Row, is_filled
from pediabench_lm.core.text import comparable, excerpt
from pediabench_lm.store.sheets.names import Column, group_named, type_named
from pediabench_lm.store.sheets.notes import Notes
from pediabench_lm.store.sheets.values import (
    Stamp,
    missing,
    read_id,
    read_key,
    read_stamp,
    read_type,
    short_text,
)

# Fewer rows than this can have the same keys by chance.
_ROWS_THAT_SHOW_A_COPY = 8
_FEWEST_GARBLED, _GARBLED_SHARE = 3, 0.05
_IF_OWN = "If the model itself wrote that, empty those replies and write stop in a column finish."


@dataclass(frozen=True)
class Entry:
    row: Row
    type: QuestionType
    id: str | None  # a workbook question's
    key: str  # it may be empty when there is an id
    stamp: Stamp | None


def read_entries(rows: Sequence[Row], notes: Notes) -> list[Entry]:
    has_our_ids = any(map(read_id, rows))
    entries = [_entry(row, has_our_ids, notes) for row in _question_rows(rows, notes)]
    _refuse_copied_sheets(entries)
    for kind in QuestionType:
        _check_chinese([entry.row for entry in entries if entry.type is kind], notes)
    return entries


def _question_rows(rows: Sequence[Row], notes: Notes) -> Iterator[Row]:
    """Without section headings, and without totals or remarks below a table."""
    remark = None
    for row in rows:
        if remark and remark.columns is not row.columns:
            remark = None
        if row.has(Column.KEY) or row.has(Column.REPLY) or read_id(row):
            if remark:
                raise InputError(
                    f"{row.origin.path}, {remark.place()} has no id, key or reply. Remove the row; "
                    "or, if it is the rest of the reply above, put that reply in quotes."
                )
            yield row
        elif not _is_heading(row):
            notes.add(Notice("sheet_row_left_out"), row)
            remark = remark or (row if _may_be_torn(row) else None)


def _is_heading(row: Row) -> bool:
    filled = (str(cell) for cell in row.cells if is_filled(cell))
    return all(type_named(text) or group_named(text) for text in filled)


def _may_be_torn(row: Row) -> bool:
    """An unquoted line break in a CSV file starts a short row."""
    in_csv = not row.origin.sheet and not row.origin.record
    return in_csv and len(row.cells) <= max(row.columns.values())


def _entry(row: Row, has_our_ids: bool, notes: Notes) -> Entry:
    stated, match = read_type(row), read_id(row)
    if not match and short_text(row, Column.ID):
        if has_our_ids or not row.has(Column.KEY):
            row.fail(
                Column.ID,
                f"is {excerpt(row.text(Column.ID))}. Write an id such as mc-0431, as "
                "`pediabench template` gives them.",
            )
        notes.add(Notice("sheet_ids_unused"))
    if not match:
        if Column.KEY not in row.columns and Column.ID in row.columns:
            row.fail(Column.ID, "is empty. Fill it in, or remove the row.")
        kind = stated or _type_of_sheet(row) or missing(row, Column.TYPE)
        return Entry(row, kind, None, read_key(row, kind), read_stamp(row))
    kind = QuestionType(match[1])
    if stated not in (None, kind):
        row.fail(
            Column.TYPE,
            f"is {excerpt(row.text(Column.TYPE))}, but {match[0]} is a {kind.chinese}. "
            "Correct one of them.",
        )
    key = read_key(row, kind) if match["own"] or row.has(Column.KEY) else ""
    named = None if match["own"] else question_id(kind, int(match[3]))
    return Entry(row, kind, named, key, read_stamp(row))


def _type_of_sheet(row: Row) -> QuestionType | None:
    return None if Column.TYPE in row.columns else type_named(row.origin.sheet)


def _check_chinese(rows: Sequence[Row], notes: Notes) -> None:
    """Of one type. A model may write a few garbled replies, but many mean a damaged file."""
    for column in (Column.REPLY, Column.KEY, Column.PROMPT):
        filled = [row for row in rows if row.has(column)]
        garbled = [row for row in filled if is_garbled(str(row.value(column)))]
        is_many = len(garbled) >= min(_FEWEST_GARBLED, len(filled))
        if is_many and len(garbled) > _GARBLED_SHARE * len(filled):
            first = garbled[0]
            problem = (
                f"{first.origin.path}, {first.place(column)}: {column} is "
                f"{excerpt(first.text(column))}, and {len(garbled):,} of the {len(filled):,} rows "
                f"of its type are like it. {CAUSE}"
            )
            raise InputError(f"{problem} {_IF_OWN}" if column is Column.REPLY else problem)
        for row in garbled:
            notes.add(Notice("sheet_garbled", column=column.value), row)


def _refuse_copied_sheets(entries: Sequence[Entry]) -> None:
    """Rows without ids would count twice, if a workbook held a copy or a sheet for each model."""
    sheets: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.id is None:
            sheets.setdefault(entry.row.origin.sheet, []).append(entry)
    seen: dict[object, str] = {}
    for name, own in sheets.items() if len(sheets) > 1 else ():
        questions = tuple(
            (e.type, group_named(short_text(e.row, Column.GROUP)), comparable(e.key)) for e in own
        )
        if len(own) >= _ROWS_THAT_SHOW_A_COPY and seen.setdefault(questions, name) != name:
            raise InputError(
                f"{own[0].row.origin.path}: the sheets {excerpt(seen[questions])} and "
                f"{excerpt(name)} hold the same questions. Keep one, or save each as its own file."
            )
