"""A scorecard in the terminal, and as Markdown."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from pediabench_lm import api
from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.report.grid import Grid, one_line
from pediabench_lm.report.text import escape, markdown_table, render_markdown, render_terminal
from tests.support.reports import HOSTILE_NAME, essay_ids, hostile_run, jury_run
from tests.support.runs import scripted_run

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|&~#!-+=:. \n1a中", "&amp;", "<b>", "http://", "---", "1. ", "[a]: b"]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=12).map("".join).filter(str.strip)


def shown(run):
    return render_terminal(api.score(run).card, verbose=True)


def row(text, title, name):
    """The words after `name` in the table under `title`."""
    lines = next(block for block in text.split("\n\n") if block.startswith(title)).splitlines()
    return next(line for line in lines if line.startswith(f"  {name}"))[2 + len(name) :].split()


def inline_tokens(markdown):
    return [token.children for token in PARSER.parse(markdown) if token.type == "inline"]


def test_the_headline_and_tables_give_the_cards_figures():
    card = api.score(scripted_run(graded=True)).card
    text = render_terminal(card, verbose=True)
    low, high = card.total_interval
    figure = f"{card.total:.2f} / 100 (95% interval {low:.2f}-{high:.2f})"
    assert f"Total: {figure} [demo set]" in text
    mc = card.types[QuestionType.MC]
    assert row(text, "Question types", "Multiple choice (MC)") == [
        *f"{mc.questions} {100 * mc.score:.1f}".split(),
        "{:.1f}-{:.1f}".format(*(100 * end for end in mc.interval)),
        "-",
    ]
    assert row(text, "Points", "MC") == [str(mc.correct), "/", str(mc.questions)]
    for group, part in card.groups.items():
        cells = row(text, "Disease groups", f"{group} {group.english}")
        assert cells[:3] == [group.chinese, str(part.questions), f"{100 * part.score:.1f}"]


def test_missing_unanswered_and_ungraded_are_three_counts():
    run = scripted_run(limit=5)
    silent = {key: Reply("", "cut_off") for key in essay_ids(run)[:2]}
    text = shown(replace(run, replies={**run.replies, **silent}))
    assert row(text, "Replies", "Type")[:4] == ["Replies", "Missing", "Unanswered", "Ungraded"]
    missing = run.provenance.data.size(QuestionType.ES) - 5
    assert row(text, "Replies", "ES") == ["5", str(missing), "2", "3", "2"]
    assert "Warning: 2 of 5 ES replies were cut off" in text


def test_cut_off_counts_say_when_they_are_unknown():
    run = scripted_run()
    replies = {key: Reply(reply.text) for key, reply in run.replies.items()}
    replies[essay_ids(run)[0]] = Reply("<think>还在想")
    text = shown(replace(run, replies=replies))
    assert row(text, "Replies", "MC")[-1] == "unknown"
    assert row(text, "Replies", "ES")[-3:] == ["at", "least", "1"]


def test_what_has_no_score_is_never_a_zero():
    text = shown(scripted_run(types=[QuestionType.MC], limit=1, skill=0))
    assert "ES score: only a range" in shown(scripted_run(types=[QuestionType.ES], limit=1))
    assert "Pairing" not in text and row(text, "Replies", "PA")[2:] == ["-"] * 3
    assert row(text, "Question types", "Multiple choice (MC)")[-2] == "0.0"


def test_an_ungraded_answer_gives_a_range_and_no_total():
    card = api.score(jury_run(ungraded=1)).card
    text = render_terminal(card, verbose=True)
    assert row(text, "Totals", "Total") == ["-", "-", "{:.2f}-{:.2f}".format(*card.total_range)]
    assert f"Objective total: {card.objective_total:.2f}" in text
    assert "Disease groups (ToF, MC and PA only)" in text
    assert "Graded by juror-a + juror-b, fallback spare (rubric v7)." in text
    assert row(text, "The jury", "juror-a (%)") == ["80.0", "40.0"]


@pytest.mark.parametrize("make", [hostile_run, jury_run, lambda: scripted_run("名" * 300, limit=2)])
def test_the_details_fit_100_columns_without_control_characters(make):
    lines = shown(make()).split("\n")
    assert max(map(cell_len, lines)) <= 100
    assert all(line.isprintable() for line in lines)


@given(MARKUP)
def test_escaped_text_reads_back_as_itself(text):
    tokens = PARSER.parse(escape(text))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(t.type, t.content) for t in tokens[1].children] == [("text", one_line(text))]


@settings(max_examples=30)
@given(MARKUP)
def test_a_cell_stays_one_cell(text):
    cells = inline_tokens(markdown_table(Grid("", ("a", "b"), [(text, "last")])))
    assert [cell[0].content for cell in cells] == ["a", "b", one_line(text), "last"]


def test_hostile_names_make_no_markup():
    spans = inline_tokens(render_markdown(api.score(hostile_run()).card))
    kinds = {token.type for span in spans for token in span}
    assert kinds == {"text", "strong_open", "strong_close", "hardbreak"}
    assert spans[0][0].content == f"PediaBench report: {one_line(HOSTILE_NAME)}"
