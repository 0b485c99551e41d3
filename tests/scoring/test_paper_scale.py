import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pediabench_lm as pb
from pediabench_lm.core.records import OBJECTIVE_TYPES, WEIGHTED_TYPES, QuestionType, Reply
from pediabench_lm.scoring import paper as paper_scale
from pediabench_lm.scoring import weights as levels
from pediabench_lm.scoring.paper import paper_results
from pediabench_lm.scoring.sampling import draw_sample
from pediabench_lm.scoring.weights import Level, paper_score_bounds
from scripts.validate_estimates import Matrix, paper_scale_errors
from tests.support.reports import workbook_text
from tests.support.runs import scripted_run

MC_COUNTS = [534, 1360, 1279, 403]


def test_on_model_families_that_it_was_not_fitted_on(matrix_file):
    found = paper_scale_errors(Matrix.read(matrix_file), draws=15)
    assert max(found["mean error"], found["mean error, the paper's mix of levels"]) <= 0.6
    assert 93 <= found["coverage of the interval"] <= 98
    assert found["fitted steepness"] == pytest.approx(levels.STEEPNESS, abs=0.06)
    assert found["fitted own error"] / 100 == pytest.approx(paper_scale.OWN_ERROR, rel=0.1)
    assert found["groups: fitted own error"] / 100 == pytest.approx(
        paper_scale.GROUP_ERROR, rel=0.1
    )


@given(st.integers(0, 3575))
def test_it_rises_with_accuracy_and_lies_within_the_exact_bounds(right):
    here, above = (pb.estimate_weighted_score(n / 3576, MC_COUNTS) for n in (right, right + 1))
    assert paper_score_bounds(QuestionType.MC, right)[0] - 1e-9 <= here <= right / 3576
    assert here < above


def test_with_one_level_it_is_the_accuracy():
    assert pb.estimate_weighted_score(0.37, [0, 0, 9, 0]) == pytest.approx(0.37)


@pytest.mark.parametrize(
    "arguments", [(60, MC_COUNTS), (float("nan"), MC_COUNTS), (0.5, [1, 2]), (0.5, [0] * 4)]
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(pb.InputError, match=r"`accuracy`|`level_counts`"):
        pb.estimate_weighted_score(*arguments)


@pytest.mark.parametrize("kind", ["tof", "mc"])
def test_on_the_authors_sample_it_beats_plain_accuracy(official, sample_folder, kind):
    card = pb.score(sample_folder / "sample.xlsx", difficulty_column="pass-rate").card
    part, counts = card.types[kind], {k: v.questions for k, v in card.levels[kind].items()}
    estimate = pb.estimate_weighted_score(part.accuracy, [counts.get(k, 0) for k in Level])
    assert abs(estimate - part.score) < 0.02 < abs(part.accuracy - part.score)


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

    texts = [(tmp_path / f"report.{end}").read_text("utf-8") for end in ("md", "html")]
    for text in (*texts, workbook_text(tmp_path / "report.xlsx"), pb.render_terminal(card)):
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


def test_a_constant_answer_is_warned_of_and_its_interval_holds_the_plain_score(official):
    run = scripted_run(types=(QuestionType.MC,))
    card = pb.score(replace(run, replies=dict.fromkeys(run.replies, Reply("C")))).card
    assert card.paper_scale.mc < 766 / 3576 < card.paper_scale.mc_interval[1]
    assert "estimate_near_chance" in [notice.code for notice in card.warnings]
    assert card.paper_scale.ranked_by == "mc"


def test_types_at_zero_do_not_hold_back_the_lower_end_of_a_groups_interval(official):
    run = scripted_run(skill=0.1, types=OBJECTIVE_TYPES)
    drawn = draw_sample({kind: [q for q, _ in run.answers(kind)] for kind in OBJECTIVE_TYPES}, 100)
    card = pb.score(replace(run, questions={q.id: q for q in drawn})).card
    for group, estimated in card.paper_scale.groups.items():
        assert estimated.objective_interval[0] <= card.groups[group].objective_interval[0] + 0.01
