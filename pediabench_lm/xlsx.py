"""Reading an Excel workbook's cells, within limits."""

import io
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path

from pediabench_lm.errors import InputError
from pediabench_lm.files import MEGABYTE

MAX_XLSX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 400 * MEGABYTE


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[tuple[object, ...]]  # rows[0] is Excel row 1; rows differ in length


def read_sheets(content: bytes, path: Path) -> list[Sheet]:
    """Every sheet's values. `path` names the file in errors."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_UNPACKED_BYTES // MEGABYTE} MB. "
                    "Check that it is the right file."
                )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which we do not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return [
                Sheet(
                    sheet.title,
                    list(sheet.iter_rows(values_only=True)),
                )
                for sheet in book.worksheets
            ]
    except InputError:
        raise
    except Exception as error:  # a damaged file makes openpyxl raise nearly anything
        raise InputError(
            f"{path} is not a readable .xlsx workbook ({type(error).__name__}). "
            "Get it again, or open it and save it as .xlsx."
        ) from error
