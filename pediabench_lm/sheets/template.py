"""Writing a sheet of ids and prompts, to fill in with replies from any other tool."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import explain_write_errors, json_line, utf8
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.rows import Row, is_filled
from pediabench_lm.core.xlsx_writer import Table, write_workbook
from pediabench_lm.dataset.prompts import DEFAULT_STYLE, PromptStyle, load_prompt_style
from pediabench_lm.dataset.sources import as_types
from pediabench_lm.dataset.workbooks import Workbook, load_workbook
from pediabench_lm.sheets.entries import Stamp, read_stamp
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.names import Column

_NOT_FOR_REDISTRIBUTION = (
    "Holds official PediaBench text: not for redistribution. 含官方题目，请勿传播。"
)

_NOTICE = "notice"
# The headings in order, each with its width in characters.
_WIDTHS = {
    Column.ID.value: 10,
    Column.TYPE.value: 9,
    Column.GROUP.value: 24,
    Column.PROMPT.value: 60,
    Column.REPLY.value: 40,
    Column.FINISH.value: 9,
    Column.GRADE.value: 11,
    Column.MODEL.value: 14,
    _NOTICE: 70,
    Column.STAMP.value: 30,
}
_TO_FILL_IN = (Column.REPLY, Column.FINISH, Column.GRADE, Column.MODEL)


def write_template(
    out: str | Path,
    types: Iterable[str] = QuestionType,
    prompt_style: str | Path = DEFAULT_STYLE,
) -> list[Workbook]:
    """Write .xlsx, .csv or .jsonl, by the suffix of `out`, and return the workbooks used."""
    path = Path(out).expanduser()
    writers = {".xlsx": _write_xlsx, ".csv": _write_csv, ".jsonl": _write_jsonl}
    write = writers.get(path.suffix.lower())
    if not write:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(writers)}.")
    with explain_write_errors(path):
        if path.exists() and not _is_blank_template(path):
            raise InputError(
                f"{path} exists, and is not a blank template. Choose another `out`, or remove it."
            )
    style = load_prompt_style(prompt_style)
    books = [load_workbook(kind) for kind in as_types(types)]
    write(path, [record for book in books for record in _records(book, style)])
    return books


def _records(book: Workbook, style: PromptStyle) -> Iterator[dict[str, str]]:
    stamp = Stamp(book.edition, book.sha256, style.name, style.fingerprint(book.type))
    notice = Message("demo").english if book.edition == "demo" else _NOT_FOR_REDISTRIBUTION
    for question in book.questions:
        yield dict.fromkeys(_WIDTHS, "") | {
            Column.ID.value: question.id,
            Column.TYPE.value: book.type.chinese,
            Column.GROUP.value: question.group.chinese if question.group else "",
            Column.PROMPT.value: style.render(question),
            _NOTICE: notice,
            Column.STAMP.value: str(stamp),
        }


def _write_xlsx(path: Path, records: Sequence[dict[str, str]]) -> None:
    rows = (list(record.values()) for record in records)
    write_workbook(path, [Table("PediaBench", list(_WIDTHS), rows, tuple(_WIDTHS.values()))])


def _write_csv(path: Path, records: Sequence[dict[str, str]]) -> None:
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.DictWriter(text, list(_WIDTHS))
    writer.writeheader()
    writer.writerows(records)
    write_output_file(path, utf8(text.getvalue()))


def _write_jsonl(path: Path, records: Sequence[dict[str, str]]) -> None:
    write_output_file(path, map(json_line, records))


def _is_blank_template(path: Path) -> bool:
    notes = Notes(path.name)
    try:
        rows = read_rows(path, notes)
        return bool(rows) and all(map(_is_blank, rows)) and not notes.written()
    except InputError:
        return False


def _is_blank(row: Row) -> bool:
    """Whether nothing has been typed in a template's row, even in a column of the user's own."""
    known = sum(row.has(column) for column in Column if column not in _TO_FILL_IN)
    filled = sum(map(is_filled, row.cells))
    return read_stamp(row) is not None and filled == known + 1  # the one more is the notice
