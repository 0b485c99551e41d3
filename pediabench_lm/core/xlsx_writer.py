"""Writing tables as an Excel workbook, in which text stays text."""

import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.text import printable

MAX_CELL_LENGTH = 32_767  # in UTF-16 units, as Excel counts
CUT_MARK = "… [cut: too long for a cell]"

Cell = str | float | bool | None

_CREATED = datetime(2000, 1, 1)  # not the clock's time, so that equal tables give equal files


@dataclass(frozen=True)
class Table:
    """One sheet. A note takes row 1, above the header."""

    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    widths: Sequence[float] = ()  # in characters, from the first column
    note: str = ""


def write_workbook(path: Path, tables: Sequence[Table]) -> None:
    write_output_file(path, workbook_bytes(tables))


def workbook_bytes(tables: Sequence[Table]) -> bytes:
    """The content of an .xlsx file with a sheet for each table."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        for table in tables:
            _write_sheet(book, table)
    vars(book).clear()  # it refers to itself, so its cells would otherwise stay in memory
    return content.getvalue()


def cell_text(text: str) -> str:
    """Make a text printable, and cut it with a mark if it is too long for a cell."""
    text = printable(text)
    if 2 * len(text) <= MAX_CELL_LENGTH:
        return text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    return units[: 2 * (MAX_CELL_LENGTH - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK


def cell_name(row: int, column: int) -> str:
    """A cell's name, such as D7. The row and the column count from 1."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(row - 1, column - 1))


def _write_sheet(book: Any, table: Table) -> None:
    sheet = book.add_worksheet(table.name)
    heading = book.add_format({"bold": True, "bg_color": "#E8EEF4", "bottom": 1})
    # What is typed into a cell of this format never becomes a date or a formula.
    text = book.add_format({"num_format": "@"})
    for column, width in enumerate(table.widths):
        sheet.set_column(column, column, width)
    header_row = 1 if table.note else 0
    if table.note:
        _write_row(sheet, 0, [table.note], book.add_format({"italic": True}))
    _write_row(sheet, header_row, table.header, heading)
    last_row = header_row
    for cells in table.rows:
        last_row += 1
        _write_row(sheet, last_row, cells, text)
    if table.header:
        sheet.freeze_panes(header_row + 1, 0)
        sheet.autofilter(header_row, 0, last_row, len(table.header) - 1)


def _write_row(sheet: Any, row: int, cells: Sequence[Cell], text_format: Any) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, str):
            _write_text(sheet, row, column, cell_text(cell), text_format)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif cell is not None and math.isfinite(cell):
            sheet.write_number(row, column, cell)


def _write_text(sheet: Any, row: int, column: int, text: str, text_format: Any) -> None:
    if not text:
        sheet.write_blank(row, column, None, text_format)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as XML. In pieces it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], text_format)
    else:
        sheet.write_string(row, column, text, text_format)
