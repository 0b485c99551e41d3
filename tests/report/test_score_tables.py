import json
from dataclasses import replace

from pediabench_lm import api
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType, Reply
from pediabench_lm.dataset.sources import seen_elsewhere
from pediabench_lm.report.score_tables import group_view
from pediabench_lm.report.text import render_markdown
from tests.support.command import pediabench
from tests.support.reports import jury_run
from tests.support.runs import right_reply, scripted_run, write_folder

MC = QuestionType.MC


def test_one_ungraded_essay_puts_every_group_on_its_objective_score():
    groups = api.score(jury_run(ungraded=1)).card.groups
    assert sum(part.score is None for part in groups.values()) == 1
    view = group_view(groups)
    assert view.types == OBJECTIVE_TYPES
    assert [row.score for row in view.rows] == [part.objective_score for part in groups.values()]


def test_a_group_names_the_types_that_it_lacks():
    run = scripted_run(graded=True)
    kept = {
        key: q
        for key, q in run.questions.items()
        if q.group is not Group.ECC and (q.group, q.type) != (Group.ND, QuestionType.PA)
    }
    view = group_view(api.score(replace(run, questions=kept)).card.groups)
    lacks = {row.group: row.lacks.english for row in view.rows if row.lacks}
    assert lacks == {Group.ECC: "no questions", Group.ND: "no PA"}


def test_ungraded_essays_alone_give_no_score():
    view = group_view(api.score(scripted_run(types=[QuestionType.ES])).card.groups)
    assert {(row.score, row.lacks.english) for row in view.rows} == {(None, "ungraded")}


def test_a_model_that_knows_only_the_questions_seen_elsewhere(official):
    run = scripted_run(skill=0, types=[MC])
    seen = {
        key: Reply(right_reply(run.questions[key])) for key in seen_elsewhere(run.provenance.data)
    }
    card = api.score(replace(run, replies={**run.replies, **seen})).card
    kept = card.without_overlap
    assert (kept.removed, card.types[MC].correct) == (len(seen), len(seen))
    assert len(seen) >= 100
    assert (kept.types[MC].score, kept.left_out[MC].score) == (0, 1)
    assert kept.intervals["mc"][1] < 0.01
    assert "More may overlap than this list holds" in render_markdown(card)


def test_the_demo_set_has_no_overlap():
    assert api.score(scripted_run(limit=3)).card.without_overlap is None


def test_the_users_own_list_is_left_out_of_one_more_table(tmp_path):
    run = scripted_run(types=[MC], limit=10)
    write_folder(run, tmp_path / "run")
    wrong = [grade.question.id for grade in api.score(run).grades if grade.outcome == "wrong"]
    (tmp_path / "ids.txt").write_text("\n".join(wrong))
    done = pediabench("report", tmp_path / "run", "--exclude", tmp_path / "ids.txt")
    assert f"Without the {len(wrong)} questions that you excluded: 100.00." in done.out
    card = json.loads((tmp_path / "run" / "report.json").read_bytes())
    assert card["without_excluded"]["types"]["mc"]["score"] == 1 > card["types"]["mc"]["score"]
    assert api.score(tmp_path / "run").card.without_excluded is None
