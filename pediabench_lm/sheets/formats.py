"""Reading the rows of an .xlsx, CSV or JSONL file, and collecting the warnings about them."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MAX_LINE_BYTES, decode_text, not_text, parse_json, read_bytes
from pediabench_lm.core.garbled import GARBLED_ADVICE, is_garbled
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.rows import HEADER_SEARCH_ROWS, Origin, Row, is_filled
from pediabench_lm.core.text import excerpt
from pediabench_lm.core.xlsx import (
    CELLS,
    FILLED_ROWS,
    MAX_SHEET_BYTES,
    Limit,
    is_workbook,
    read_sheets,
)
from pediabench_lm.sheets.names import Column, ReplyLayout, column_named

_COLUMNS = Limit(1_000, "columns")
_LINE_LENGTH = Limit(MAX_LINE_BYTES, "characters in a cell or a line")

_HEADER_SEARCH_CHARACTERS = 200_000
_DELIMITERS = ",\t;|"
_LINE = re.compile(r"(?!\Z)[^\r\n]*(?:\r\n|\r|\n|\Z)")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_JSON_LIST = re.compile(r"\s*\[")

_LAYOUT = ReplyLayout()


@dataclass
class Notes:
    """The warnings about one file, each with the rows that it applies to."""

    file_name: str
    unread_tables: list[str] = field(default_factory=list)  # sheets with no header that we know
    _places: dict[Message, list[str]] = field(default_factory=dict)

    def add(self, note: Message, row: Row | None = None) -> None:
        places = self._places.setdefault(note, [])
        if row:
            sheet = f"{excerpt(row.origin.sheet)}!" if row.origin.sheet else ""
            places.append(f"{sheet}{row.number}")

    def written(self) -> tuple[Message, ...]:
        """Each warning once, with the file's name and its first few rows."""
        return tuple(self._placed(note, rows) for note, rows in self._places.items())

    def _placed(self, note: Message, rows: list[str]) -> Message:
        if not rows:
            return Message("in_file", file=self.file_name, note=note)
        code = "in_rows" if len(rows) > 1 else "in_row"
        return Message(code, file=self.file_name, rows=some(rows, 3), note=note)


def read_rows(path: Path, notes: Notes, layout: ReplyLayout = _LAYOUT) -> list[Row]:
    """Read the filled rows under every header. The content tells the file's format."""
    content = read_bytes(path, MAX_SHEET_BYTES)
    if is_workbook(content) or path.suffix.lower() == ".xlsx":
        return _workbook_rows(content, path, notes, layout)
    text = decode_text(content, str(path)).lstrip("\ufeff").rstrip("\x1a")  # DOS end mark
    del content  # a file may be large
    first_row = text[:_HEADER_SEARCH_CHARACTERS].lstrip().partition("\n")[0]
    if "\0" in first_row:  # UTF-16 without a BOM
        raise not_text(path)
    if _JSON_START.match(text):
        rows = _json_rows(text, path, layout)
    else:
        rows = _csv_rows(text, path, layout)
    if rows is None:
        raise _no_header(path, first_row, layout)
    return rows


def _no_header(path: Path, first_row: str, layout: ReplyLayout) -> InputError:
    cause = layout.needs
    if is_garbled(first_row):
        cause = f"Its first row is not readable. {GARBLED_ADVICE}"
    return InputError(f"{path}, row 1: no header was found. {cause}")


def _workbook_rows(content: bytes, path: Path, notes: Notes, layout: ReplyLayout) -> list[Row]:
    tables, hidden = [], []
    sheets = read_sheets(content, path)
    for sheet in sheets:
        name = excerpt(sheet.name)
        _COLUMNS.check(max((len(r) - r.count(None) for r in sheet.rows), default=0), path)
        if sheet.hidden:
            if any(map(layout.is_header, sheet.rows[:HEADER_SEARCH_ROWS])):
                hidden.append(name)
                notes.add(Message("sheet_hidden", name=name))
            continue
        rows = layout.rows(enumerate(sheet.rows, 1), Origin(path, sheet.name))
        if rows is not None:
            tables.append(rows)
        elif sheet.rows and sheet.name not in layout.other_sheets:
            notes.add(Message("sheet_without_header", name=name))
            if any(sum(map(is_filled, row)) > 1 for row in sheet.rows):
                notes.unread_tables.append(name)
    if hidden and not tables:
        raise InputError(f"{path} has its table on the hidden sheet {hidden[0]}. Unhide it.")
    if not tables:
        first = next(filter(None, sheets[0].rows), ())
        raise _no_header(path, " ".join(str(cell) for cell in first if cell), layout)
    return [row for rows in tables for row in rows]


def _csv_rows(text: str, path: Path, layout: ReplyLayout) -> list[Row] | None:
    """The rows of CSV text, or None if it has no header."""
    previous_limit = csv.field_size_limit(_LINE_LENGTH.most)
    try:
        delimiter = _find_delimiter(text[:_HEADER_SEARCH_CHARACTERS], layout)
        if delimiter is None:
            return None
        records = list(_csv_records(text, delimiter, path))
    finally:
        csv.field_size_limit(previous_limit)
    rows = layout.rows(records, Origin(path))
    if rows:
        _check_widths(rows, max(len(cells) for _, cells in records if layout.is_header(cells)))
    return rows


def _split_csv(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    # Python 3.10's reader refuses NUL, so a surrogate, which no decoded text has, stands in for it.
    lines = (line[0].replace("\0", "\ud800") for line in _lines(text))
    spaced = f'{delimiter} "' in text[:_HEADER_SEARCH_CHARACTERS].partition("\n")[0]
    for cells in csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaced):
        yield [cell.replace("\ud800", "\0") for cell in cells]


def _lines(text: str) -> Iterator[re.Match[str]]:
    for line in _LINE.finditer(text):
        if line.end() - line.start() > _LINE_LENGTH.most:
            raise csv.Error("field limit")
        yield line


def _find_delimiter(start: str, layout: ReplyLayout) -> str | None:
    """The delimiter with which the start of the text has a header."""
    for delimiter in _DELIMITERS:
        filled = (cells for cells in _split_csv(start, delimiter, strict=False) if any(cells))
        if any(map(layout.is_header, islice(filled, HEADER_SEARCH_ROWS))):
            return delimiter
    return None


def _csv_records(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each filled row's number and cells.

    Quoting must be sound: one stray quote would swallow the rows after it.
    """
    number = filled = size = 0
    try:
        for number, cells in enumerate(_split_csv(text, delimiter, strict=True), 1):
            size += max(len(cells), 1)
            CELLS.check(size, path)
            if any(cells):
                filled += 1
                FILLED_ROWS.check(filled, path)
                _COLUMNS.check(len(cells) - cells.count(""), path)
                yield number, cells
    except csv.Error as error:
        if "field limit" in str(error):
            _LINE_LENGTH.check(math.inf, path)
        raise InputError(
            f"{path}, row {number + 1}: a quotation mark is out of place or never closed. "
            'Put such a cell in quotes, and write each " inside it twice.'
        ) from None


def _check_widths(rows: list[Row], header_width: int) -> None:
    """Refuse a row that is too wide, as when a reply holds an unquoted separator."""
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.cells) > max(header_width, usual) or any(row.cells[header_width:]):
            raise InputError(
                f"{row.origin.path}, {row.place()} has {len(row.cells)} cells, and the header has "
                f"{header_width}. Put any cell that holds the separator in quotes, and give every "
                "column a heading."
            )


def _json_rows(text: str, path: Path, layout: ReplyLayout) -> list[Row] | None:
    """The rows of JSONL or of a JSON list, or None if no object has the needed names."""
    origin = Origin(path, record="item" if _JSON_LIST.match(text) else "line")
    headers: dict[tuple[str, ...], dict[str, int]] = {}
    rows, size = [], 0
    for number, record in _json_records(text, origin):
        if not isinstance(record, dict):
            raise InputError(
                f"{path}, {origin.place(number)} is not a JSON object. Write one object per row."
            )
        size += len(record)
        _COLUMNS.check(len(record), path)
        CELLS.check(size, path)
        names = tuple(record)
        if names not in headers:
            headers[names] = layout.read_header(names, origin, number)
        cells = [_json_cell(value, column_named(name)) for name, value in record.items()]
        rows.append(Row(origin, number, headers[names], cells))
    return rows if any(map(layout.is_header, headers)) else None


def _json_records(text: str, origin: Origin) -> Iterator[tuple[int, object]]:
    path = origin.path
    if origin.record == "item":
        items = parse_json(text, str(path))
        FILLED_ROWS.check(len(items), path)
        yield from enumerate(items, 1)
        return
    filled = 0
    for number, line in enumerate(_LINE.finditer(text), 1):
        CELLS.check(number, path)
        _LINE_LENGTH.check(line.end() - line.start(), path)
        if line[0].strip():
            filled += 1
            FILLED_ROWS.check(filled, path)
            yield number, parse_json(line[0].lstrip("\ufeff"), f"{path}, line {number}")


def _json_cell(value: Any, column: Column | None) -> object:
    """A JSON value as a cell. A key's list becomes its lines; most other lists become JSON."""
    if isinstance(value, float) and math.isnan(value):  # pandas' empty cell
        return None
    may_be_lines = isinstance(value, list) and (column is Column.KEY or len(value) <= 1)
    if may_be_lines and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
