"""Reading an Excel workbook's cells, within limits."""

import inspect
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MAX_ROWS, MEGABYTE
from pediabench_lm.core.text import excerpt

MAX_SHEET_BYTES = 1024 * MEGABYTE
_ZIP_START, _OLD_OFFICE_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# openpyxl has no error of its own. These come from the zip, from the XML and from its records.
_DAMAGE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError),
    *(SyntaxError, AttributeError, LookupError, TypeError, ValueError),
)
RETYPE = "Format the cell as text and type it again."


class Limit(NamedTuple):
    """The most of something, such as rows, that a file may hold."""

    most: int
    unit: str

    def check(self, amount: float, path: Path) -> None:
        """Refuse the file if the amount is over the limit."""
        if amount > self.most:
            raise InputError(
                f"{path} is over the limit of {self.most:,} {self.unit}. "
                "Check that it is the right file, or split it."
            )


FILLED_ROWS = Limit(MAX_ROWS, "rows")
CELLS = Limit(12_000_000, "cells, counting the empty ones before the filled")
_UNPACKED_MEGABYTES = Limit(MAX_SHEET_BYTES // MEGABYTE, "MB when unpacked")


@dataclass(frozen=True)
class Unreadable:
    """A cell that no longer holds, or does not yet hold, what its writer meant."""

    problem: str  # with the fix; it follows the cell's name in a message
    formula: str = ""

    @classmethod
    def error(cls, code: str) -> "Unreadable":
        """A cell that holds a spreadsheet error, such as #NAME?."""
        return cls(f"holds the spreadsheet error {excerpt(code)}. {RETYPE}")


@dataclass(frozen=True)
class Sheet:
    """One sheet's cells. A cell is None, text, a number, a boolean or Unreadable."""

    name: str
    rows: list[tuple[object, ...]]  # rows[0] is Excel row 1; rows differ in length
    hidden: bool = False


def is_workbook(content: bytes) -> bool:
    """Whether the bytes start as an .xlsx or .xls file does."""
    return content.startswith((_ZIP_START, _OLD_OFFICE_START))


def plain_value(value: object) -> object:
    """Turn an empty text into None, and a whole float into an int."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if value == "" else value


def read_known_sheets(content: bytes) -> list[Sheet]:
    """Read a workbook whose hash shows that it is small and holds plain values.

    Calamine is far quicker than openpyxl, but shows errors and formulas as empty cells.
    """
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    # Newer releases warn without this option, and older ones, which Python 3.10 may get, lack it.
    known = inspect.signature(book.get_sheet_by_name).parameters
    options = {"load_merged_cells": False} if "load_merged_cells" in known else {}
    sheets = []
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name, **options).to_python(skip_empty_area=False)
        sheets.append(Sheet(name, [tuple(map(plain_value, row)) for row in rows]))
    return sheets


def read_sheets(content: bytes, path: Path) -> list[Sheet]:
    """Read every sheet of a user's workbook. `path` names the file in errors."""
    # Imported here, since it loads openpyxl, which is slow, and imports this module.
    from pediabench_lm.core.xlsx_cells import read_cells

    if content.startswith(_OLD_OFFICE_START):
        raise InputError(
            f"{path} is an old .xls workbook, or has a password. "
            "Open it and save it as .xlsx, without a password."
        )
    if b"opendocument" in content[:100]:
        raise InputError(f"{path} is an OpenDocument file. Open it and save it as .xlsx.")
    unreadable = InputError(
        f"{path} is not a readable .xlsx workbook. Get it again, or open it and save it as .xlsx."
    )
    try:
        check_workbook_size(content, path)
        sheets = read_cells(content, path)
    except InputError:
        raise
    except _DAMAGE_ERRORS as error:
        raise unreadable from error
    if not sheets:
        raise unreadable
    return sheets


def check_workbook_size(content: bytes, path: Path) -> None:
    """Refuse an oversized workbook before it is parsed, which takes minutes at the limits."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    entries = archive.infolist()
    _UNPACKED_MEGABYTES.check(sum(entry.file_size for entry in entries) / MEGABYTE, path)
    cells = 0
    for entry in entries:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile  # zipfile unpacks the other methods without bound
        with archive.open(entry) as part:
            if "worksheets/" not in entry.filename:
                continue
            while block := part.read(MEGABYTE):
                cells += block.count(b"<c ")
                CELLS.check(cells, path)
