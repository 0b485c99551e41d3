"""A table's header, and its rows with cells found by their column."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.garbled import GARBLED_ADVICE, is_garbled
from pediabench_lm.core.text import excerpt
from pediabench_lm.core.xlsx import FILLED_ROWS, Unreadable
from pediabench_lm.core.xlsx_writer import cell_name

HEADER_SEARCH_ROWS = 50
# A CSV file shows a spreadsheet's errors as text.
_ERROR_CODES = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#N/A", "#NUM!", "#NULL!"})

Records = Iterable[tuple[int, Sequence[object]]]  # each row's number and cells


@dataclass(frozen=True)
class Origin:
    """The file, and the sheet within it, that rows come from."""

    path: Path
    sheet: str = ""  # a text file has none
    record: str = ""  # "line" or "item" in JSON, where cells have no letters

    def place(self, number: int, index: int | None = None) -> str:
        """Name a row for a message, and its cell if `index` is given."""
        sheet = f"sheet {excerpt(self.sheet)}, " if self.sheet else ""
        if self.record or index is None:
            return f"{sheet}{self.record or 'row'} {number}"
        return f"{sheet}row {number}, cell {cell_name(number, index + 1)}"


class Row(NamedTuple):
    """One row of a table, whose cells are found by their column."""

    origin: Origin
    number: int  # as a spreadsheet or an editor shows it
    columns: Mapping[str, int]
    cells: Sequence[object]

    def value(self, column: str) -> object:
        """The cell's value, or None if the row has no such cell."""
        index = self.columns.get(column)
        return self.cells[index] if index is not None and index < len(self.cells) else None

    def has(self, column: str) -> bool:
        """Whether the cell is filled."""
        return is_filled(self.value(column))

    def text(self, column: str) -> str:
        """The cell as written, with its spaces. An unreadable cell is an error."""
        value = self.value(column)
        if isinstance(value, str):
            if not (value.startswith("#") and value in _ERROR_CODES):
                return value.replace("\r\n", "\n")
            value = Unreadable.error(value)
        if isinstance(value, Unreadable):
            self.fail(column, value.problem)
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        return "" if value is None else str(value)

    def place(self, column: str = "") -> str:
        """Name the row for a message, and its cell in a column."""
        return self.origin.place(self.number, self.columns.get(column))

    def fail(self, column: str, problem: str) -> NoReturn:
        """Raise an InputError that names the cell and its problem."""
        value = self.value(column)
        if isinstance(value, str) and len(value) > 1 and is_garbled(value):
            problem = f"is {excerpt(value)}. {GARBLED_ADVICE}"
        raise InputError(f"{self.origin.path}, {self.place(column)}: {column} {problem}")


class Layout(ABC):
    """The columns of one kind of table."""

    header_may_repeat = False  # tables pasted one below another each bring their own

    @abstractmethod
    def column_named(self, heading: str) -> str | None:
        """The column that a heading stands for, or None."""

    @abstractmethod
    def is_enough(self, columns: set[str | None]) -> bool:
        """Whether a row with these columns is a header."""

    def is_usual_heading(self, heading: str, column: str) -> bool:
        """Whether a heading outranks the column's other spellings."""
        return False

    def is_header(self, cells: Iterable[object]) -> bool:
        return self.is_enough({self.column_named(c) for c in cells if isinstance(c, str)})

    def read_header(self, cells: Sequence[object], origin: Origin, number: int) -> dict[str, int]:
        """Find the index of each known column. The others are not read."""
        found: dict[str, list[int]] = {}
        for index, cell in enumerate(cells):
            if isinstance(cell, str) and (column := self.column_named(cell)):
                found.setdefault(column, []).append(index)
        columns = {}
        for column, indexes in found.items():
            usual = [i for i in indexes if self.is_usual_heading(str(cells[i]), column)]
            best = usual or indexes
            if len(best) > 1:
                first, second = (excerpt(str(cells[index])) for index in best[:2])
                raise InputError(
                    f"{origin.path}, {origin.place(number, best[1])}: the columns {first} and "
                    f"{second} both stand for {column}. Remove or rename one."
                )
            columns[column] = best[0]
        return columns

    def rows(self, records: Records, origin: Origin) -> list[Row] | None:
        """The filled rows under the header, or None if there is no header."""
        rows: list[Row] = []
        columns = None
        rows_above_header = 0
        for number, cells in records:
            if _is_empty(cells):
                continue
            if (self.header_may_repeat or not columns) and self.is_header(cells):
                columns = self.read_header(cells, origin, number)
            elif columns:
                rows.append(Row(origin, number, columns, cells))
            else:
                rows_above_header += 1
                if rows_above_header >= HEADER_SEARCH_ROWS:
                    break
        FILLED_ROWS.check(len(rows), origin.path)
        return rows if columns else None


def is_filled(cell: object) -> bool:
    """Whether a cell holds anything but spaces."""
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _is_empty(cells: Sequence[object]) -> bool:
    # Counting is quick, and settles most empty rows.
    return cells.count(None) + cells.count("") == len(cells) or not any(map(is_filled, cells))
