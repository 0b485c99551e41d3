import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from pediabench_lm.report.grid import Grid, one_line
from pediabench_lm.report.plain_text import WIDTH, paragraph, text_table

TEXTS = st.lists(
    st.sampled_from(["儿科", "ａ", "word", " ", "\n", "\t", "\x1b[2J", "，", "x" * 60])
)


def test_columns_line_up_around_chinese_text():
    grid = Grid("Title", ("Name", "Score"), [("新生儿疾病", "7.5"), ("ND", "100.0")], ["A note."])
    assert text_table(grid).splitlines() == [
        "Title",
        "  Name        Score",
        "  ----------  -----",
        "  新生儿疾病    7.5",
        "  ND          100.0",
        "  A note.",
    ]


def test_a_wide_table_is_folded_to_fit():
    cells = ["儿科" * 40, "x" * 120, "\x1b[2J\tword"]
    drawn = text_table(Grid("Title", cells, [cells[::-1]]))
    assert max(map(cell_len, drawn.split("\n"))) <= WIDTH
    assert "\x1b" not in drawn


@settings(max_examples=20)
@given(TEXTS.map("".join))
def test_a_paragraph_fits_and_loses_nothing(text):
    wrapped = paragraph(text, "! ")
    assert max(map(cell_len, wrapped.splitlines())) <= WIDTH
    assert "".join(wrapped[2:].split()) == one_line(text).replace(" ", "")


@pytest.mark.slow
@given(st.lists(TEXTS.map("".join) | st.text(), min_size=1, max_size=8))
def test_any_table_fits_without_escape_codes(cells):
    drawn = text_table(Grid("Title", cells, [cells[::-1]]))
    assert max(map(cell_len, drawn.split("\n"))) <= WIDTH
    assert "\x1b" not in drawn
