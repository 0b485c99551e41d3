"""Reading a user's workbook through openpyxl, a row at a time.

`load_workbook` gives either formulas or their values, and gives merged cells only if it holds every
cell in memory. Its sheet parser has all three in one pass.
"""

import io
import re
import warnings
from bisect import bisect_right
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from pediabench_lm.core.xlsx import CELLS, FILLED_ROWS, RETYPE, Sheet, Unreadable, plain_value

_LAST_ROW = 1_048_576  # Excel's own
# Libraries that cannot calculate store 0 for each formula, and ask for a recalculation.
_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_DATE = Unreadable(f"has become a date. {RETYPE}")
_UNCALCULATED = "is a formula with no stored value. Open the file in a spreadsheet and save it."

Rows = list[tuple[object, ...]]


def read_cells(content: bytes, path: Path) -> list[Sheet]:
    """Read every sheet. Call it through `xlsx.read_sheets`, which checks the file first."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about what openpyxl would lose if it saved the file
        return _Workbook(content, path).sheets()


class _Parser(WorkSheetParser):
    """openpyxl's sheet parser, which here keeps each cell's formula beside its value."""

    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        formula = element.find(FORMULA_TAG)
        gave_empty_text = cell["value"] is None and element.get("t") == "str"
        if formula is not None and not gave_empty_text:
            cell["formula"] = f"={formula.text or ''}"
        return cell


class _Workbook:
    def __init__(self, content: bytes, path: Path) -> None:
        self._path = path
        self._filled_rows = self._cells = 0
        self._reader: Any = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
        self._reader.read_manifest()
        self._reader.read_workbook()
        archive = self._reader.archive
        apply_stylesheet(archive, self._reader.wb)
        self._strings = self._shared_strings()
        self._percent_styles = _percent_styles(self._reader.wb)
        settings = archive.read(self._reader.parser.workbook_part_name)
        self._zero_is_placeholder = bool(_RECALCULATE.search(settings))

    def sheets(self) -> list[Sheet]:
        return [
            Sheet(sheet.name, self._rows(link.target), hidden=sheet.state not in (None, "visible"))
            for sheet, link in self._reader.parser.find_sheets()
            if link.Type.endswith("/worksheet")
        ]

    def _shared_strings(self) -> list[str]:
        """Read the table of the workbook's texts.

        openpyxl's own table drops the mark that tells a typed _x000D_ from an escape.
        """
        strings: list[str] = []
        if part := self._reader.package.find(SHARED_STRINGS):
            with self._reader.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        text: Any = Text.from_tree(node)
                        strings.append(text.content)
                        node.clear()
        return strings

    def _rows(self, part: str) -> Rows:
        rows: Rows = []
        with self._reader.archive.open(part) as source:
            dates = self._reader.wb._date_formats
            parser: Any = _Parser(source, self._strings, data_only=True, date_formats=dates)
            for number, cells in parser.parse():
                values = {cell["column"]: self._value(cell) for cell in cells}
                width = max((place for place, v in values.items() if v is not None), default=0)
                if not width:
                    continue
                if not len(rows) < number <= _LAST_ROW:
                    raise ValueError(f"row {number} is out of order")
                self._count(rows=1, cells=width)
                rows += [()] * (number - 1 - len(rows))
                rows.append(tuple(map(values.get, range(1, width + 1))))
        if parser.merged_cells:
            self._fill_merged(rows, parser.merged_cells.mergeCell)
        return rows

    def _count(self, rows: int, cells: int) -> None:
        """Add to the totals, and refuse the file once they pass a limit."""
        self._filled_rows += rows
        self._cells += cells
        FILLED_ROWS.check(self._filled_rows, self._path)
        CELLS.check(self._cells, self._path)

    def _value(self, cell: dict[str, Any]) -> object:
        value = cell["value"]
        if "formula" in cell:
            is_placeholder = self._zero_is_placeholder and value == 0 and cell["data_type"] == "n"
            if value is None or is_placeholder:
                return Unreadable(_UNCALCULATED, cell["formula"])
        if isinstance(value, str):
            if cell["data_type"] == "e":
                return Unreadable.error(value)
            return _unescaped(value) or None
        if type(value) in (int, float) and cell["style_id"] in self._percent_styles:
            return f"{100 * value:.15g}%"  # a spreadsheet stores a typed 5% as 0.05
        return _DATE if isinstance(value, date | time | timedelta) else plain_value(value)

    def _fill_merged(self, rows: Rows, ranges: Any) -> None:
        """Copy a merged cell's value into each row that it spans and that holds anything else."""
        filled = [index for index, row in enumerate(rows) if row]
        for merged in ranges:
            top, bottom, column = merged.min_row - 1, merged.max_row - 1, merged.min_col - 1
            if top >= len(rows) or column >= len(rows[top]) or rows[top][column] is None:
                continue
            for index in filled[bisect_right(filled, top) : bisect_right(filled, bottom)]:
                padding = (None,) * (column - len(rows[index]))
                self._count(rows=0, cells=len(padding) + 1)
                row = rows[index] + padding
                rows[index] = (*row[:column], rows[top][column], *row[column + 1 :])


def _percent_styles(book: Any) -> set[int]:
    """The numbers of the cell styles that show a number as a percentage."""
    formats = BUILTIN_FORMATS | dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    percent = {key for key, pattern in formats.items() if re.search("[0#]%", pattern)}
    return {number for number, style in enumerate(book._cell_styles) if style.numFmtId in percent}


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    # An emoji is escaped as two UTF-16 units.
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
