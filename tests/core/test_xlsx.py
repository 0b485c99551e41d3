import datetime
import io
import random
import zipfile
from itertools import chain, repeat
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE
from pediabench_lm.core.xlsx import Unreadable, check_workbook_size, read_known_sheets, read_sheets
from pediabench_lm.dataset.sources import DEMO_FOLDER, find_workbook
from tests.support.sheets import save_xlsx, with_parts

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
PATH = Path("book.xlsx")
SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


def written(fill):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        fill(book.add_worksheet())
    return content.getvalue()


BASE = written(lambda sheet: sheet.write("A1", "甲"))


def with_rows(rows, before="", after=""):
    start = f'<worksheet xmlns="{MAIN}">{before}<sheetData>'.encode()
    end = f"</sheetData>{after}</worksheet>".encode()
    middle = [rows.encode()] if isinstance(rows, str) else rows
    return with_parts(BASE, {SHEET: chain([start], middle, [end])})


def rows_of(content):
    return read_sheets(content, PATH)[0].rows


def filled(rows):
    return {
        (number, place): cell
        for number, row in enumerate(rows)
        for place, cell in enumerate(row)
        if cell not in (None, "")
    }


def assert_read_as_openpyxl_reads(folder):
    paths = sorted(folder.glob("*.xlsx"))
    assert len(paths) == 5
    for path in paths:
        theirs = openpyxl.load_workbook(path, data_only=True).worksheets[0].values
        content = path.read_bytes()
        assert (
            filled(read_known_sheets(content)[0].rows) == filled(theirs) == filled(rows_of(content))
        )


def test_demo_workbooks_read_as_openpyxl_reads_them():
    assert_read_as_openpyxl_reads(DEMO_FOLDER)


def test_official_workbooks_read_as_openpyxl_reads_them(official_folder):
    assert_read_as_openpyxl_reads(official_folder)


def test_values_keep_their_kinds(tmp_path):
    row = [" 文 ", 3, 0.25, True, False, None, "007"]
    assert rows_of(save_xlsx(tmp_path / "a.xlsx", [row]).read_bytes()) == [tuple(row)]


def test_escapes_and_rich_text():
    strings = (
        f'<sst xmlns="{MAIN}">'
        "<si><r><t>甲_x000D_\n</t></r> <r><t>_x005F_x000D_ _xD83D__xDE00_ _xD83D_</t></r>"
        '<rPh sb="0" eb="1"><t>jia</t></rPh></si></sst>'
    )
    content = with_parts(BASE, {STRINGS: strings.encode()})
    assert rows_of(content) == [("甲\r\n_x000D_ 😀 \ufffd",)]


def test_prefixed_tags_and_cells_without_references():
    sheet = (
        f'<x:worksheet xmlns:x="{MAIN}"><x:sheetData>'
        "<x:row><x:c/><x:c><x:v>1</x:v></x:c></x:row>"
        '<x:row><x:c t="inlineStr"><x:is><x:t>乙</x:t></x:is></x:c></x:row></x:sheetData>'
        "</x:worksheet>"
    )
    assert rows_of(with_parts(BASE, {SHEET: sheet.encode()})) == [(None, 1), ("乙",)]


@pytest.mark.parametrize("size", ["A1:A1", "A1:XFD1048576"])
def test_the_declared_size_is_ignored(size):
    content = with_rows('<row r="2"><c r="B2"><v>7</v></c></row>', f'<dimension ref="{size}"/>')
    assert rows_of(content) == [(), (None, 7)]


def test_a_far_cell_is_read_in_its_place():
    rows = rows_of(with_rows('<row r="1048576"><c r="C1048576"><v>7</v></c></row>'))
    assert (len(rows), rows[-1]) == (1_048_576, (None, None, 7))


def test_far_cells_that_are_empty_do_not_count():
    far = '<row r="1048576"><c r="XFC1048576" s="1"></c><c r="XFD1048576" s="1"/></row>'
    assert rows_of(with_rows(f'<row r="1"><c r="A1"><v>7</v></c></row>{far}')) == [(7,)]


def test_only_the_last_of_two_sheets_is_hidden():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.add_worksheet()
        book.add_worksheet().hide()
    assert [sheet.hidden for sheet in read_sheets(content.getvalue(), PATH)] == [False, True]


def test_styled_rows_hold_nothing():
    empty = b'<row r="%d" s="1" customFormat="1"><c r="A%d" s="1"/></row>'
    first = [b'<row r="1"><c r="A1"><v>7</v></c></row>']
    assert rows_of(with_rows(chain(first, (empty % (n, n) for n in range(2, 5000))))) == [(7,)]


def test_a_merged_cell_belongs_to_each_filled_row_that_it_spans():
    rows = (
        '<row r="1"><c r="A1"><v>7</v></c><c r="C1"><v>1</v></c></row>'
        '<row r="3"><c r="C3"><v>2</v></c></row>'
    )
    merges = '<mergeCells><mergeCell ref="A1:B1048576"/></mergeCells>'
    assert rows_of(with_rows(rows, after=merges)) == [(7, None, 1), (), (7, None, 2)]


def test_dates_errors_and_uncalculated_formulas_are_marked(tmp_path):
    row = [datetime.date(2024, 1, 2), "#NAME?", "=1+1", 0.5]

    def as_percent(sheet):
        sheet["D1"].number_format = '[Red]0%" days"'

    date, error, formula, percent = rows_of(
        save_xlsx(tmp_path / "a.xlsx", [row], as_percent).read_bytes()
    )[0]
    assert "date" in date.problem
    assert "#NAME?" in error.problem
    assert (formula.formula, percent) == ("=1+1", "50%")


def test_a_placeholder_zero_is_not_a_formulas_value():
    def fill(sheet):
        sheet.write_formula("A1", "=1+1")
        sheet.write_formula("B1", "=1+1", None, 2)

    placeholder, calculated = rows_of(written(fill))[0]
    assert isinstance(placeholder, Unreadable)
    assert calculated == 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old .xls workbook, or has a password"),
        (b"", "not a readable"),
        (BASE[:-200], "not a readable"),
        (with_parts(BASE, {SHEET: b"<worksheet><sheetData>"}), "not a readable"),
        (with_parts(BASE, {SHEET: b""}), "not a readable"),
        (with_rows('<row r="99999999999"><c><v>1</v></c></row>'), "not a readable"),
        (with_rows('<row><c t="s"><v>9</v></c></row>'), "not a readable"),
    ],
    ids=["xls", "empty", "cut", "torn sheet", "empty sheet", "wild row", "wild string"],
)
def test_other_files_are_refused(content, words):
    with pytest.raises(InputError, match=words):
        read_sheets(content, PATH)


def test_damaged_bytes_give_cells_or_a_message():
    chance, refused = random.Random(0), 0
    for _ in range(200):
        content = bytearray(BASE)
        content[chance.randrange(len(content))] = chance.randrange(256)
        try:
            assert rows_of(bytes(content)) == [("甲",)]
        except InputError:
            refused += 1
    assert 40 < refused < 200


def cells(count):
    """Rows of 1,000 text cells."""
    row = b"<row>" + b'<c t="inlineStr"><is><t>a</t></is></c>' * 1000 + b"</row>"
    return with_rows(repeat(row, count // 1000))


def with_declared_size(size):
    content = io.BytesIO(BASE)
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr("large.xml", b"")
        archive.getinfo("large.xml").file_size = size
    return content.getvalue()


@pytest.mark.slow
def test_three_and_a_half_million_cells_are_within_the_limits():
    assert check_workbook_size(cells(3_500_000), PATH) is None


PAST_THE_LIMITS = {
    "1,024 MB when unpacked": lambda: with_declared_size(1025 * MEGABYTE),
    "12,000,000 cells": lambda: with_rows(repeat(b"<c />" * 100_000, 121)),
    "counting the empty ones": lambda: with_rows(
        b'<row><c r="XFD%d"><v>1</v></c></row>' % row for row in range(1, 20_000)
    ),
    "200,000 rows": lambda: with_rows("<row><c><v>1</v></c></row>" * 200_001),
}


@pytest.mark.slow
@pytest.mark.parametrize("words", PAST_THE_LIMITS)
def test_a_workbook_past_a_limit_is_refused(words):
    with pytest.raises(InputError, match=words):
        read_sheets(PAST_THE_LIMITS[words](), PATH)


@pytest.mark.filterwarnings("error")
def test_a_known_workbook_is_read_without_a_warning():
    assert read_known_sheets(find_workbook("tof").content)[0].rows
