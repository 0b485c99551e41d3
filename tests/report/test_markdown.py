from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pediabench_lm import api
from pediabench_lm.report.grid import Grid, one_line
from pediabench_lm.report.text import escape, markdown_table, render_markdown
from tests.support.reports import HOSTILE_NAME, hostile_run

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|&~#!-+=:. \n1a中", "&amp;", "<b>", "http://", "---", "1. ", "[a]: b"]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=12).map("".join).filter(str.strip)


def inline_tokens(markdown):
    return [token.children for token in PARSER.parse(markdown) if token.type == "inline"]


@given(MARKUP)
def test_escaped_text_reads_back_as_itself(text):
    tokens = PARSER.parse(escape(text))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(t.type, t.content) for t in tokens[1].children] == [("text", one_line(text))]


@given(MARKUP)
def test_a_cell_stays_one_cell(text):
    cells = inline_tokens(markdown_table(Grid("", ("a", "b"), [(text, "last")])))
    assert [cell[0].content for cell in cells] == ["a", "b", one_line(text), "last"]


def test_hostile_names_make_no_markup():
    spans = inline_tokens(render_markdown(api.score(hostile_run()).card))
    kinds = {token.type for span in spans for token in span}
    assert kinds == {"text", "strong_open", "strong_close", "hardbreak"}
    assert spans[0][0].content == f"PediaBench report: {one_line(HOSTILE_NAME)}"
