from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.records import WEIGHTED_TYPES
from tests.support.runs import right_reply, scripted_run


def with_column(when_right, when_wrong):
    run = scripted_run(types=WEIGHTED_TYPES)
    column = {
        q.id: when_right if r.text == right_reply(q) else when_wrong for q, r in run.answers()
    }
    return replace(run, difficulty_column=column)


@pytest.mark.parametrize(
    ("values", "meaning", "advice"),
    [
        ((0.9, 0.1), "dc", "--difficulty-column pass-rate"),
        ((0.9, 0.1), "pass-rate", None),
        ((0.1, 0.9), None, None),
        ((0.1, 0.9), "pass-rate", "--difficulty-column dc"),
        ((0.5, 0.5), "dc", None),
    ],
)
def test_a_column_that_runs_the_wrong_way_is_noticed(values, meaning, advice):
    card = api.score(with_column(*values), difficulty_column=meaning).card
    given = [w.partition("use ")[2].rstrip(".") for w in card.warnings if "looks like" in w]
    assert given == ([advice] if advice else [])
    assert "难度系数" in card.weighting


def test_a_column_with_gaps_is_not_used():
    run = with_column(0.1, 0.9)
    del run.difficulty_column["mc-0003"]
    card = api.score(run).card
    assert card.weighting == "unweighted"
    assert any("mc-0003" in warning for warning in card.warnings)


def test_rows_without_ids_cannot_be_excluded_and_that_is_said(tmp_path):
    sheet, ids = tmp_path / "sheet.csv", tmp_path / "ids.txt"
    sheet.write_text("题型,疾病组,正确回答,模型回答\n选择题,新生儿疾病,A,A\n", "utf-8")
    ids.write_text("mc-0002")
    said = "could not be checked against --exclude"
    assert any(said in warning for warning in api.score(sheet, exclude=ids).card.warnings)
    for other in (api.score(sheet), api.score(scripted_run(limit=2), exclude=ids)):
        assert not any(said in warning for warning in other.card.warnings)
