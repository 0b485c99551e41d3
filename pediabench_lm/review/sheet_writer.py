"""The sheet in which clinicians grade. It is in Chinese, and shows no model or judge."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.dimensions import RowDimension
from openpyxl.worksheet.properties import PageSetupProperties

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import explain_write_errors
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.xlsx_writer import cell_name, cell_text
from pediabench_lm.review.sample import DrawnRow
from pediabench_lm.review.sheet_columns import (
    ANSWER,
    CODE,
    COMMENT,
    FULL_MARKS,
    GRADE,
    NUMBER,
    QUESTION,
    REFERENCE,
    ReviewLayout,
    continued,
    continues_in,
    write_code,
)
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.names import Column

# In characters, of which a Chinese one takes two. The code stands between visible columns, so that
# it moves with whatever is sorted or copied.
_WIDTHS = {
    NUMBER: 6,
    CODE: 4,
    Column.TYPE.value: 7,
    QUESTION: 26,
    REFERENCE: 46,
    ANSWER: 62,
    FULL_MARKS: 6,
    GRADE: 8,
    COMMENT: 20,
}
_TEXTS = (QUESTION, REFERENCE, ANSWER)
_ESCAPE_START = re.compile("_(?=x[0-9A-Fa-f]{4})")  # Excel reads _x000D_ as a character's code
_LINE_HEIGHT, _MOST_LINES = 13.5, 28  # a row is at most 409 points high

_INSTRUCTIONS = (
    "请对照参考答案，给每个“回答”打分，填在黄色的“评分”格里，可以打半分。如有疑问或发现参考答案有误，"
    "请写在“备注”里。回答由人工智能模型写成，顺序是随机的。",
    "请独立评分，从上往下做，不要挑着做；时间不够，做到哪里算哪里。请不要删除行，也不要改动其他格子。"
    "做完后保存为 .xlsx，在文件名里加上您的姓名。",
    "两种题型都只看内容：意思相同即可；比参考答案更详细而没有错误，同样得满分；每处错误都要扣分；"
    "篇幅、套话和重复不加分。",
    "【简答题 0–5 分】5 要点齐全，没有错误｜4 主要要点齐全，只有次要遗漏｜"
    "3 答到约一半，或较全但有明显错误｜2 只答到少数要点，或有可能危害患儿的错误｜"
    "1 与题目有关，但几乎没有正确要点｜0 答非所问、全错或拒答",
    "【案例题 0–10 分】按临床重要程度把 10 分分给各小问，逐问评分后相加。遗漏的要点不得分；"
    "诊断错误时，诊断和诊断依据都不得分；答非所问、拒答或只是复述病例，得 0 分。",
)
_PROMPT = "简答题 0–5 分，案例题 0–10 分，可以打半分。"
_DEMO = "演示数据：题目由模型编写，不是 PediaBench 的题目。"
_OWN = "本表含有自备题目“{name}”和参考答案，不是 PediaBench 的题目，请勿转发。"
_OFFICIAL = "本表含有 PediaBench 的题目和参考答案，请勿转发。"

_FONT = Font(name="宋体", size=10)
_BOLD = Font(name="宋体", size=10, bold=True)
_TOP_LEFT = Alignment(wrap_text=True, vertical="top")
_CENTRED = Alignment(wrap_text=True, vertical="top", horizontal="center")
_EDGE = Side(style="thin", color="B8C0C8")
_BORDER = Border(left=_EDGE, right=_EDGE, top=_EDGE, bottom=_EDGE)
_HEADING_FILL, _GRADE_FILL = (PatternFill("solid", fgColor=rgb) for rgb in ("E8EEF4", "FFF4C2"))


class _FittedRow(RowDimension):
    """A row whose height is only a start. A fixed one would stay behind when rows are sorted."""

    customHeight = False  # noqa: N815 (openpyxl's name)


def write_review_sheet(path: Path, rows: Sequence[DrawnRow]) -> None:
    """Write the sheet. A file that exists is replaced only if nothing was typed in it."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"A review sheet is a workbook. End `out` in .xlsx: {path} does not.")
    with explain_write_errors(path):
        if path.exists() and not _is_blank_sheet(path):
            raise InputError(
                f"{path} exists, and is not a blank review sheet. "
                "Choose another `out`, or remove it."
            )
    book = Workbook()
    _fill(book.worksheets[0], rows)
    content = io.BytesIO()
    book.save(content)
    write_output_file(path, content.getvalue())


def _fill(sheet: Any, rows: Sequence[DrawnRow]) -> None:
    sheet.title = "评分表"
    records = [_record(row) for row in rows]
    widths = _column_widths(records)
    letters = {heading: cell_name(1, place)[:-1] for place, heading in enumerate(widths, 1)}
    for heading, width in widths.items():
        sheet.column_dimensions[letters[heading]].width = width
    sheet.column_dimensions[letters[CODE]].hidden = True

    header = _write_instructions(sheet, rows)
    for heading, letter in letters.items():
        _put(sheet[f"{letter}{header}"], heading, _BOLD).fill = _HEADING_FILL
    for number, record in enumerate(records, header + 1):
        for heading, letter in letters.items():
            cell = _put(sheet[f"{letter}{number}"], record.get(heading), _FONT)
            if heading == CODE:
                cell.alignment = Alignment()
            elif heading in (NUMBER, FULL_MARKS, GRADE):
                cell.alignment = _CENTRED
        sheet[f"{letters[GRADE]}{number}"].fill = _GRADE_FILL
        lines = max(len(_wrap(str(v), widths[h])) for h, v in record.items() if h != CODE)
        sheet.row_dimensions[number] = _FittedRow(sheet, number, ht=(lines + 1) * _LINE_HEIGHT)

    last = header + len(rows)
    _limit_grades(sheet, letters, header + 1, last)
    sheet.auto_filter.ref = f"A{header}:{cell_name(last, len(widths))}"
    sheet.print_title_rows = f"{header}:{header}"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)


def _column_widths(records: Sequence[Mapping[str, object]]) -> dict[str, int]:
    """The usual columns, and then those in which long texts go on."""
    more = {heading for record in records for heading in record if heading not in _WIDTHS}
    in_order = sorted(more, key=lambda heading: (len(heading), heading))
    return _WIDTHS | {heading: _WIDTHS[heading.rpartition("续")[0]] for heading in in_order}


def _limit_grades(sheet: Any, letters: Mapping[str, str], first: int, last: int) -> None:
    """Have the spreadsheet refuse a grade outside its scale, in rows `first` to `last`."""
    grade = letters[GRADE]
    # The limit is read from the row, since sorting does not move a cell's rule.
    rule = DataValidation(
        type="decimal",
        operator="between",
        formula1="0",
        formula2=f"${letters[FULL_MARKS]}{first}",
        allow_blank=True,
        showErrorMessage=True,
        errorTitle="评分超出范围",
        error=f"请只填数字：{_PROMPT}",
        showInputMessage=True,
        prompt=_PROMPT,
    )
    rule.add(f"{grade}{first}:{grade}{last}")
    sheet.add_data_validation(rule)


def _write_instructions(sheet: Any, rows: Sequence[DrawnRow]) -> int:
    """Write the title and the instructions, and return the header's row number."""
    editions = {row.drawn.edition for row in rows}
    notice = _DEMO if "demo" in editions else ""
    for name in sorted({row.data_name for row in rows if row.drawn.edition == "own"}):
        notice += _OWN.format(name=name)
    if editions - {"demo", "own"}:
        notice += _OFFICIAL
    texts = (f"儿科问答评分表（共 {len(rows)} 个回答）　{notice}", *_INSTRUCTIONS)
    span = list(_WIDTHS).index(ANSWER) + 1
    width = sum(list(_WIDTHS.values())[:span]) - _WIDTHS[CODE]
    for number, text in enumerate(texts, 1):
        cell = sheet.cell(number, 1, text)
        cell.font, cell.alignment = _BOLD if number == 1 else _FONT, _TOP_LEFT
        sheet.merge_cells(f"A{number}:{cell_name(number, span)}")
        sheet.row_dimensions[number].height = len(_wrap(text, width)) * _LINE_HEIGHT + 6
    return len(texts) + 2


def _record(row: DrawnRow) -> dict[str, str | int]:
    """A row's cells, by heading."""
    question = row.question
    record: dict[str, str | int] = {
        NUMBER: row.drawn.number,
        CODE: write_code(row.grade, question),
        Column.TYPE.value: question.type.chinese,
        FULL_MARKS: question.type.max_points,
    }
    for heading, text in zip(_TEXTS, (question.text, question.answer, row.answer), strict=True):
        record |= _parts(heading, cell_text(text))
    return record


def _parts(heading: str, text: str) -> Iterator[tuple[str, str]]:
    """Split a text over columns, since a spreadsheet hides what does not fit the highest row."""
    lines, column, part = _wrap(text, _WIDTHS[heading]), heading, 0
    while len(lines) > _MOST_LINES:
        shown, lines = "".join(lines[: _MOST_LINES - 2]), lines[_MOST_LINES - 2 :]
        part += 1
        following = continued(heading, part)
        yield column, shown + continues_in(following)
        column = following
    yield column, "".join(lines)


def _wrap(text: str, width: int) -> list[str]:
    """Break a text into lines about as a cell does. Joined, they are the text again."""
    lines, used = [""], 0.0
    for character in text:
        size = 1.1 if character.isascii() else 2
        if lines[-1].endswith("\n") or (character != "\n" and used + size > width):
            lines.append("")
            used = 0
        lines[-1] += character
        used += size
    return lines


def _put(cell: Any, value: str | int | None, font: Font) -> Any:
    cell.value = _ESCAPE_START.sub("_x005F_", value) if isinstance(value, str) else value
    if isinstance(value, str):  # it stays text, even if it starts with = and someone edits it
        cell.data_type, cell.quotePrefix = "s", value.startswith(("=", "+", "-", "@"))
    cell.font, cell.alignment, cell.border = font, _TOP_LEFT, _BORDER
    return cell


def _is_blank_sheet(path: Path) -> bool:
    """Whether nothing was typed in a review sheet, even in a column or sheet of the user's own."""
    notes = Notes(path.name)
    try:
        rows = read_rows(path, notes, ReviewLayout())
    except InputError:
        return False
    ours = {*_WIDTHS, Column.KEY} - {GRADE, COMMENT}
    for row in rows:
        given = {place for h, place in row.columns.items() if h.partition("续")[0] in ours}
        typed = any(cell is not None for place, cell in enumerate(row.cells) if place not in given)
        if typed or not row.has(CODE):
            return False
    return bool(rows) and not notes.written()
