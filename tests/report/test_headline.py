"""The one figure to quote, and the one screen that shows it."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

import pediabench_lm as pb
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType, Reply
from pediabench_lm.report.headline import headline, remarks, warnings_to_act_on
from pediabench_lm.report.plain_text import height
from pediabench_lm.report.score_tables import group_view
from pediabench_lm.scoring.scorecard import Scorecard
from tests.support.command import pediabench
from tests.support.reports import HOSTILE_NAME, essay_ids, with_provenance, workbook_text
from tests.support.runs import (
    right_reply,
    sample_of,
    scripted_run,
    with_failed_check,
    write_folder,
    wrong_reply,
)

TOF, MC, PA, ES, CA = QuestionType


def failing(run, kind, count):
    questions = [question for question, _ in run.answers(kind)[:count]]
    return run.without({question.id for question in questions}).with_failed(questions)


def words(text):
    return " ".join(text.replace("–", "-").replace("\\", "").split())


@pytest.mark.parametrize(
    ("options", "name", "scope"),
    [
        ({"graded": True}, "total", "10% CA: {count} questions, unweighted by difficulty."),
        ({}, "objective_total", "The full total needs ES and CA too."),
        ({"types": OBJECTIVE_TYPES}, "objective_total", "66.7% MC + 16.7% PA: {count} questions"),
        ({"types": [TOF, MC], "limit": 3}, "mc", "(MC): only 3 of the 38 questions"),
        ({"types": [TOF, ES]}, "tof", "True or false (ToF)"),
        ({"types": [TOF, ES], "graded": True}, "es", "Essay (ES): 24 questions."),
    ],
)
def test_every_output_has_the_same_headline(tmp_path, options, name, scope):
    run = scripted_run(**options)
    card = pb.write_report(run, tmp_path).card
    stored = json.loads((tmp_path / "report.json").read_bytes())
    if name in stored["types"]:
        part = stored["types"][name]
        value, ends = 100 * part["score"], [100 * end for end in part["interval"]]
    else:
        value, ends = stored[name], stored[f"{name}_interval"]
    found = stored["headline"]
    assert found["name"] == card.headline.name == name
    assert [found["value"], *found["interval"]] == pytest.approx([value, *ends])

    texts = [(tmp_path / f"report.{end}").read_text("utf-8") for end in ("md", "html")]
    for text in (*texts, workbook_text(tmp_path / "report.xlsx"), pb.render_terminal(card)):
        assert f"{value:.2f}" in text and "{:.2f}-{:.2f}".format(*ends) in words(text)
        assert scope.format(count=len(run.replies)) in words(text)


def test_a_report_json_without_a_headline_gets_one():
    card = pb.score(scripted_run(limit=2)).card
    stored = card.model_dump(mode="json")
    del stored["headline"]
    assert Scorecard.model_validate(stored).headline == card.headline


def test_a_whole_objective_run_is_not_partial():
    card = pb.score(scripted_run(types=OBJECTIVE_TYPES)).card
    assert [caveat.kind for caveat in card.caveats] == ["demo", "unweighted"]
    assert not card.complete


@pytest.mark.parametrize(
    ("options", "name"),
    [({"graded": True}, "total"), ({}, "objective_total"), ({"types": [TOF, MC]}, "mc")],
)
def test_failed_calls_leave_a_range_and_no_smaller_figure_in_its_place(options, name):
    card = pb.score(failing(scripted_run(**options), MC, 10)).card
    whole = pb.score(scripted_run(**options)).card.headline
    found = card.headline
    assert (found.name, found.value, found.interval) == (name, None, None)
    assert found.possible_range[0] <= whole.value <= found.possible_range[1]
    assert "only a range, {:.2f}-{:.2f}".format(*found.possible_range) in pb.render_terminal(card)


def test_the_providers_refusals_stand_beside_the_headline_however_little_room_there_is():
    run = scripted_run(skill=1, types=[TOF, MC])
    blocked = {question.id: Reply("", "blocked") for question, _ in run.answers(MC)[:19]}
    run = replace(run, replies=run.replies | blocked).with_notes(Message("column_unused"))
    card = pb.score(run).card
    text = words(pb.render_terminal(card, lines=7))
    assert "MC score: 50.00" in text and "(19 MC)" in text
    assert "Without them the MC score is 100.00" in text and "More warnings: 2." in text


@pytest.mark.parametrize(
    ("notice", "scored"),
    [
        (Message("harness_cache"), []),
        (Message("harness_thinking_cut"), []),
        (Message("server_cuts_prompts"), []),
        (Message("prompts_cut", count=1, type="pa", room=9, ids="pa-0002"), [TOF, MC, ES, CA]),
        (None, [TOF, MC, PA]),
    ],
)
def test_replies_or_grades_in_doubt_give_no_number(tmp_path, notice, scored):
    run = failing(scripted_run(graded=True), ES, 1)  # its range would give the number away
    run = run.with_notes(notice) if notice else with_failed_check(run)
    card = pb.write_report(run, tmp_path / "report").card
    assert [kind for kind, part in card.types.items() if part.score is not None] == scored
    assert (card.total, card.total_raw, card.total_range) == (None, None, None)
    assert all(card.types[kind].score_range is None for kind in QuestionType if kind not in scored)
    assert (card.headline.value is None) == (not scored)
    assert {group.score for group in card.groups.values()} == {None}
    assert words(pb.render_terminal(card)).count(notice or "failed judge-check") == 1

    comparison = pb.compare([run, scripted_run("other", graded=True)])
    assert list(comparison.pairs[0].differences.types) == scored
    pb.write_comparison(comparison, tmp_path / "comparison")


def test_a_warning_that_asks_for_nothing_is_a_detail():
    asks, tells = Message("column_unused"), Message("small_panel", count=3)
    wrapped = Message("in_file", file="a.csv", note=tells)
    card = pb.score(scripted_run().with_notes(asks, tells, wrapped)).card
    assert warnings_to_act_on(card) == [asks] and remarks(card)[-2:] == [tells, wrapped]
    assert asks in words(pb.render_terminal(card)) and "panel" not in pb.render_terminal(card)
    assert tells in words(pb.render_terminal(card, verbose=True))
    assert not any("unweighted" in caution.english for caution in headline(card).cautions)


def test_the_length_of_essays_stands_beside_their_score():
    run = scripted_run(graded=True, limit=4)
    texts = ["<think>想了很久</think>" + "答" * 100, "答" * 200, "答" * 600, ""]
    replies = dict(zip(essay_ids(run), map(Reply, texts), strict=True))
    card = pb.score(replace(run, replies=run.replies | replies)).card
    assert (card.types[ES].mean_length, card.types[MC].mean_length) == (300, None)
    [line] = [line for line in pb.render_terminal(card).splitlines() if "Essay" in line]
    assert line.endswith(" 300")


def with_skills(run, skill_of, seed):
    chance = random.Random(seed)
    replies = {
        key: Reply((right_reply if chance.random() < skill_of(question) else wrong_reply)(question))
        for key, question in run.questions.items()
    }
    return replace(run, replies=replies)


def test_a_group_is_named_only_if_it_is_really_weaker_or_stronger(official):
    run = scripted_run(types=OBJECTIVE_TYPES)
    skills = {Group.ND: 0.45, Group.DBS: 0.75}
    card = pb.score(with_skills(run, lambda q: skills.get(q.group, 0.6), 0)).card
    view = group_view(card.groups)
    assert [row.group for row in view.weakest] == [Group.ND]
    assert [row.group for row in view.strongest] == [Group.DBS]
    assert "Weakest: Neonatal diseases 4" in pb.render_terminal(card)

    small = sample_of(run, 300)
    alike = (pb.score(with_skills(small, lambda _: 0.6, seed)).card for seed in range(30))
    assert sum(any(row.standing for row in group_view(c.groups).rows) for c in alike) <= 3


def test_a_group_is_not_weak_for_having_more_of_a_hard_type(official):
    run = scripted_run(types=[MC, PA])
    others = {q.id for q, _ in run.answers(PA) if q.group not in (Group.ND, Group.DBS)}
    card = pb.score(with_skills(run.without(others), lambda q: q.type is MC, 0)).card
    assert card.groups[Group.ND].interval[1] < card.groups[Group.DNS].interval[0]
    assert group_view(card.groups).weakest == []


def test_too_few_questions_give_no_table_of_groups(tmp_path):
    card = pb.write_report(scripted_run(types=[MC], limit=4), tmp_path).card
    for text in (
        pb.render_terminal(card, verbose=True),
        (tmp_path / "report.md").read_text("utf-8"),
    ):
        assert not any(group.english in text for group in Group)


@st.composite
def runs(draw):
    """Runs of any types and size, with any mix of what can go wrong."""
    types = draw(st.lists(st.sampled_from(QuestionType), min_size=1, unique=True))
    types = draw(st.sampled_from([types, OBJECTIVE_TYPES, list(QuestionType)]))
    name = draw(st.sampled_from(["m", "名" * 300, HOSTILE_NAME]))
    limit, graded = draw(st.sampled_from([2, 12, None])), draw(st.booleans())
    run = scripted_run(
        name, draw(st.sampled_from([0, 0.7])), types=types, limit=limit, graded=graded
    )
    odd = [Reply("C"), Reply(""), Reply("", "blocked"), Reply("嗯", "cut_off")]
    for place, reply in enumerate(draw(st.lists(st.sampled_from(odd), max_size=3))):
        run = replace(run, replies=run.replies | dict.fromkeys(list(run.replies)[place::3], reply))
    run = failing(run, types[0], draw(st.sampled_from([0, 1, 6] if limit != 2 else [0, 1])))
    if run.provenance.judge and draw(st.booleans()):
        run = with_failed_check(run)
    notes = [Message("text", text=f"注 {n} " * 30) for n in range(draw(st.sampled_from([0, 40])))]
    return with_provenance(run, notices=tuple(notes))


@pytest.mark.slow
@given(runs(), st.booleans())
@settings(max_examples=20, deadline=None, suppress_health_check=list(HealthCheck))
def test_the_command_ends_on_one_screen(tmp_path_factory, run, weighted):
    folder = tmp_path_factory.mktemp("screen") / "run"
    if weighted:
        run = replace(run, table=pb.calibrate([scripted_run(name) for name in "ab"]))
    write_folder(run, folder)
    finished = pediabench("report", folder)
    assert finished.code == 0
    assert height(finished.text.removesuffix("\n"), 80) <= 30
    lines = [line for line in finished.text.splitlines() if str(folder) not in line]
    assert max(map(cell_len, lines)) <= 80 and all(line.isprintable() for line in lines)
    assert "成绩" not in finished.text and str(folder / "report.html") in finished.err
    value = json.loads((folder / "report.json").read_bytes())["headline"]["value"]
    assert value is None or f": {value:.2f} / 100" in finished.out
