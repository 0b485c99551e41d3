"""A table's header, and its rows with cells found by their column."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.text import CAUSE, excerpt, is_garbled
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
        sheet = f"sheet {excerpt(self.sheet)}, " if self.sheet else ""
        if self.record or index is None:
            return f"{sheet}{self.record or 'row'} {number}"
        return f"{sheet}row {number}, cell {cell_name(number, index + 1)}"


class Row(NamedTuple):
    origin: Origin
    number: int  # as a spreadsheet or an editor shows it
    columns: Mapping[str, int]
    cells: Sequence[object]

    def value(self, column: str) -> object:
        index = self.columns.get(column)
        return self.cells[index] if index is not None and index < len(self.cells) else None

    def has(self, column: str) -> bool:
        return is_filled(self.value(column))

    def text(self, column: str) -> str:
        """The cell as written, with its spaces."""
        value = self.value(column)
        if isinstance(value, str):
            if not (value.startswith("#") and value in _ERROR_CODES):
                return value.replace("\r\n", "\n")
            value = Unreadable.error(value)
        if isinstance(value, Unreadable):
            self.fail(column, value.problem)
        return "" if value is None else str(value).upper() if type(value) is bool else str(value)

    def place(self, column: str = "") -> str:
        return self.origin.place(self.number, self.columns.get(column))

    def fail(self, column: str, problem: str) -> NoReturn:
        value = self.value(column)
        if isinstance(value, str) and len(value) > 1 and is_garbled(value):
            problem = f"is {excerpt(value)}. {CAUSE}"
        raise InputError(f"{self.origin.path}, {self.place(column)}: {column} {problem}")


def is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


class Layout(ABC):
    """The columns of one kind of table."""

    header_may_repeat = False  # tables pasted one below another each bring their own

    @abstractmethod
    def column_named(self, heading: str) -> str | None: ...

    @abstractmethod
    def is_enough(self, columns: set[str | None]) -> bool: ...

    def is_usual_heading(self, heading: str, column: str) -> bool:
        """Whether it outranks the column's other spellings."""
        return False

    def is_header(self, cells: Iterable[object]) -> bool:
        return self.is_enough({self.column_named(c) for c in cells if isinstance(c, str)})

    def read_header(self, cells: Sequence[object], origin: Origin, number: int) -> dict[str, int]:
        """Where each known column is. The others are not read."""
        found: dict[str, list[int]] = {}
        for index, cell in enumerate(cells):
            if isinstance(cell, str) and (column := self.column_named(cell)):
                found.setdefault(column, []).append(index)
        columns = {}
        for column, indexes in found.items():
            best = [i for i in indexes if self.is_usual_heading(str(cells[i]), column)] or indexes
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
        columns, titles = None, 0
        for number, cells in records:
            if cells.count(None) + cells.count("") == len(cells) or not any(map(is_filled, cells)):
                continue
            if (self.header_may_repeat or not columns) and self.is_header(cells):
                columns = self.read_header(cells, origin, number)
            elif columns:
                rows.append(Row(origin, number, columns, cells))
            elif (titles := titles + 1) >= HEADER_SEARCH_ROWS:
                break
        FILLED_ROWS.check(len(rows), origin.path)
        return rows if columns else None
