import json
from dataclasses import replace

from pediabench_lm import api
from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.dataset.sources import seen_elsewhere
from pediabench_lm.report.text import render_markdown
from tests.support.command import pediabench
from tests.support.runs import right_reply, scripted_run, write_folder

MC = QuestionType.MC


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
    run = scripted_run(types=[MC])
    write_folder(run, tmp_path / "run")
    wrong = [grade.question.id for grade in api.score(run).grades if grade.outcome == "wrong"]
    (tmp_path / "ids.txt").write_text("\n".join(wrong))
    done = pediabench("report", tmp_path / "run", "--exclude", tmp_path / "ids.txt")
    assert "Without the questions that you excluded" in done.text
    card = json.loads((tmp_path / "run" / "report.json").read_bytes())
    assert card["without_excluded"]["types"]["mc"]["score"] == 1 > card["types"]["mc"]["score"]
    assert api.score(tmp_path / "run").card.without_excluded is None
