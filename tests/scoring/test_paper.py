import json
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import OBJECTIVE_TYPES, WEIGHTED_TYPES, QuestionType, Reply
from pediabench_lm.scoring.paper import GROUP_ERROR, OWN_ERROR, PAPER_MAX_POINTS, paper_results
from pediabench_lm.scoring.rules import objective_total, total, total_raw
from pediabench_lm.scoring.sampling import draw_sample
from pediabench_lm.scoring.weights import STEEPNESS
from scripts.validate_estimates import Matrix, paper_scale_errors
from tests.support.reports import workbook_text
from tests.support.runs import sample_of, scripted_run

MC_COUNTS = [534, 1360, 1279, 403]


def test_on_model_families_that_it_was_not_fitted_on(matrix_file):
    found = paper_scale_errors(Matrix.read(matrix_file), draws=15)
    assert max(found["mean error"], found["mean error, the paper's mix of levels"]) <= 0.6
    assert 93 <= found["coverage of the interval"] <= 98
    assert found["fitted steepness"] == pytest.approx(STEEPNESS, abs=0.06)
    assert found["fitted own error"] / 100 == pytest.approx(OWN_ERROR, rel=0.1)
    assert found["groups: fitted own error"] / 100 == pytest.approx(GROUP_ERROR, rel=0.1)


def test_a_report_shows_it_as_an_estimate_in_every_format(official, tmp_path):
    card = pb.write_report(scripted_run(graded=True), tmp_path).card
    found = json.loads((tmp_path / "report.json").read_bytes())["paper_scale"]
    mc = card.types["mc"]
    assert found["mc"] == pb.estimate_weighted_score(mc.accuracy, MC_COUNTS)
    assert (
        found["mc_interval"][1] - found["mc_interval"][0] > mc.interval[1] - mc.interval[0] + 0.005
    )
    loss = sum(k.share * (card.types[k].score - found[k]) for k in WEIGHTED_TYPES)
    assert found["total"] == pytest.approx(card.total - loss)
    assert found["objective_total"] == pytest.approx(card.objective_total - loss / 0.6)
    assert found["rank"] == 1 + sum(model.total > found["total"] for model in paper_results())
    assert all(found["groups"][g]["score"] < part.score for g, part in card.groups.items())

    verbose = " ".join(pb.render_terminal(card, verbose=True).split())
    texts = [(tmp_path / f"report.{end}").read_text("utf-8") for end in ("md", "html")]
    for text in (*texts, workbook_text(tmp_path / "report.xlsx"), verbose):
        assert "Estimate on the paper" in text
        assert f"{found['total']:.1f}"[:-1] in text
        assert text.count("differ from ours too") == 1


def test_only_unweighted_scores_on_the_official_data_have_one(official, monkeypatch):
    run = scripted_run(types=OBJECTIVE_TYPES, limit=30)
    partial = pb.score(run).card.paper_scale
    assert (partial.total, partial.rank) == (None, None)
    assert partial.objective_total_interval[0] < partial.objective_total
    assert pb.score(run, difficulty=pb.calibrate([run])).card.paper_scale is None
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    assert pb.score(scripted_run()).card.paper_scale is None


def test_a_model_that_guesses_gets_no_estimate_and_no_rank(official):
    run = scripted_run(types=OBJECTIVE_TYPES)
    always_c = {question.id: Reply("C") for question, _ in run.answers(QuestionType.MC)}
    card = pb.score(replace(run, replies=run.replies | always_c)).card
    scale = card.paper_scale
    assert (scale.mc, scale.objective_total, scale.rank) == (None, None, None)
    assert scale.tof < card.types["tof"].score
    assert {part.objective_score for part in scale.groups.values()} == {None}
    assert "MC accuracy is too low" in pb.render_terminal(card)


def test_guessing_in_tof_alone_leaves_the_total_within_half_a_point(official):
    run = scripted_run(types=OBJECTIVE_TYPES)
    always = {question.id: Reply("对") for question, _ in run.answers(QuestionType.TOF)}
    card = pb.score(replace(run, replies=run.replies | always)).card
    scale, tof = card.paper_scale, card.types["tof"].score
    assert scale.tof is None and scale.rank
    # Its right answers may be as easy as known ones are, or no easier than any.
    for weighted in (pb.estimate_weighted_score(tof, [19, 143, 89, 7]), tof):
        truth = objective_total(
            dict(zip(OBJECTIVE_TYPES, (weighted, scale.mc, card.types["pa"].score), strict=True))
        )
        assert abs(scale.objective_total - truth) < 0.5


@pytest.mark.parametrize(("size", "is_ranked"), [(4, False), (99, False), (100, True)])
def test_too_few_questions_give_no_rank(official, size, is_ranked):
    card = pb.score(sample_of(scripted_run(types=OBJECTIVE_TYPES), size)).card
    assert bool(card.paper_scale.rank) == is_ranked == ("rank" in pb.render_terminal(card))


def test_types_at_zero_do_not_hold_back_the_lower_end_of_a_groups_interval(official):
    run = scripted_run(skill=0.1, types=OBJECTIVE_TYPES)
    run = replace(
        run, replies=run.replies | scripted_run(skill=0.5, types=[QuestionType.MC]).replies
    )
    drawn = draw_sample({kind: [q for q, _ in run.answers(kind)] for kind in OBJECTIVE_TYPES}, 100)
    card = pb.score(replace(run, questions={q.id: q for q in drawn})).card
    for group, estimated in card.paper_scale.groups.items():
        assert estimated.objective_interval[0] <= card.groups[group].objective_interval[0] + 0.01


def test_both_totals_of_the_papers_twenty_models():
    assert list(PAPER_MAX_POINTS.values()) == [300, 4351.5, 849, 7825, 670]
    assert len(paper_results()) == 20
    for result in paper_results():
        assert total(result.scores) == pytest.approx(result.total, abs=0.01)
        assert total_raw(result.points, PAPER_MAX_POINTS) == pytest.approx(
            result.total_raw, abs=0.01
        )
