import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.xlsx import read_sheets
from pediabench_lm.core.xlsx_writer import (
    CUT_MARK,
    MAX_CELL_LENGTH,
    Table,
    cell_text,
    write_workbook,
)

TRAPS = ["=SUM(A1)", "{=A1}", "+1", "@x", "007", "https://example.org", "#N/A", "<r>a&b</r>", " a "]


def test_text_stays_text(tmp_path):
    path = tmp_path / "a.xlsx"
    write_workbook(path, [Table("表", TRAPS, [TRAPS], note="=1")])
    cells = [cell for row in openpyxl.load_workbook(path)["表"] for cell in row if cell.value]
    assert [cell.value for cell in cells] == ["=1", *TRAPS, *TRAPS]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_numbers_booleans_and_gaps(tmp_path):
    path = tmp_path / "a.xlsx"
    write_workbook(path, [Table("a", ["x"], [[1.5, None, float("nan"), "", True]])])
    assert read_sheets(path.read_bytes(), path)[0].rows[1] == (1.5, None, None, None, True)


def test_control_characters_are_spelt_out():
    assert cell_text("\x1b[31m\x00\ud800\r\n") == "\\x1b[31m\\x00\ufffd\n"


@pytest.mark.parametrize("character", ["字", "😀", "\x00"])
def test_long_text_is_cut_to_excels_length_with_a_mark(character):
    text = cell_text(character * 40_000)
    assert text.endswith(CUT_MARK)
    assert MAX_CELL_LENGTH - 1 <= len(text.encode("utf-16-le")) // 2 <= MAX_CELL_LENGTH


def test_text_that_just_fits_is_whole():
    assert cell_text("字" * MAX_CELL_LENGTH) == "字" * MAX_CELL_LENGTH


PIECES = st.sampled_from(["_x000D_", "_x005F_", "_", "<r>", "</r>", "\n", " ", "&"])


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.lists(PIECES | st.characters(), min_size=1).map("".join), min_size=1))
def test_any_text_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("book") / "a.xlsx"
    write_workbook(path, [Table("a", ["x"], [texts])])
    assert read_sheets(path.read_bytes(), path)[0].rows[1] == tuple(map(cell_text, texts))


def test_a_place_that_cannot_be_written_gets_a_message(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        write_workbook(tmp_path / "file" / "a.xlsx", [Table("a", ["x"], [])])
