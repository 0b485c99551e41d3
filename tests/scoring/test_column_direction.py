"""A sheet's 难度系数 is read in the direction that its replies show, or not at all."""

import json
import random
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import WEIGHTED_TYPES
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.difficulty import with_directions
from tests.support.command import pediabench
from tests.support.runs import right_reply, scripted_run, wrong_reply
from tests.support.sheets import save_csv


def sheet(path, *, easy=0.9, hard=0.1, knows=lambda number: number % 2 == 0):
    """Every second question is easy. By default the model knows those, and no other."""
    rows = [["id", "模型回答", "难度系数"]]
    for kind in WEIGHTED_TYPES:
        for number, question in enumerate(load_questions(kind)[:20]):
            reply = right_reply if knows(number) else wrong_reply
            rows.append([question.id, reply(question), hard if number % 2 else easy])
    return save_csv(path, rows)


def guesses(number):
    return number % 4 < 2


def mc(source, **options):
    return pb.score(source, **options).card.types["mc"].score


@pytest.mark.parametrize(
    ("easy", "hard", "reading"), [(0.9, 0.1, "read as a pass rate"), (0.1, 0.9, "read as Dc")]
)
def test_both_forms_give_the_true_score_and_the_folder_keeps_the_form(
    tmp_path, easy, hard, reading
):
    path = sheet(tmp_path / "a.csv", easy=easy, hard=hard)
    assert reading in pediabench("report", path, "--out", tmp_path / "out").out
    assert mc(path) == mc(tmp_path / "out") == pytest.approx(0.2)
    stored = json.loads((tmp_path / "out" / "run.json").read_bytes())["column_meaning"]
    assert stored == ("pass-rate" if easy > hard else "dc")


def test_replies_that_show_neither_are_unweighted_also_in_their_folder(tmp_path):
    path, out = sheet(tmp_path / "a.csv", knows=guesses), tmp_path / "out"
    said = " ".join(pediabench("report", path, "--out", out).out.split())
    assert "Weights: unweighted" in said and "--difficulty-column pass-rate" in said
    assert pb.score(out).card.weighting == "unweighted"
    assert "a pass rate" in pb.score(out, difficulty_column="pass-rate").card.weighting


def test_an_older_folder_keeps_reading_dc(tmp_path):
    pb.write_report(sheet(tmp_path / "a.csv"), tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_bytes())
    (tmp_path / "run.json").write_text(json.dumps(manifest | {"column_meaning": None}))
    card = pb.score(tmp_path).card
    assert card.types["mc"].score == pytest.approx(0.8)
    assert "column_looks_like_pass_rate" in [warning.code for warning in card.warnings]


def weightings(*sources):
    return [run.card.weighting for run in pb.compare(sources).runs]


def test_compared_sheets_share_one_direction(tmp_path):
    clear, unclear = sheet(tmp_path / "a.csv"), sheet(tmp_path / "b.csv", knows=guesses)
    expected = [pb.score(clear).card.weighting] * 2
    assert weightings(clear, unclear) == expected
    folders = [pb.write_report(path, tmp_path / path.stem).folder for path in (clear, unclear)]
    assert weightings(*folders) == expected


def test_sheets_that_run_opposite_ways_are_compared_unweighted(tmp_path):
    paths = [sheet(tmp_path / f"{name}.csv") for name in "abc"]
    paths.append(sheet(tmp_path / "d.csv", easy=0.45, hard=0.55))
    assert weightings(*paths) == ["unweighted"] * 4


def test_a_column_of_noise_is_seldom_given_a_direction():
    run, chance, decided = scripted_run(types=WEIGHTED_TYPES), random.Random(0), 0
    for _ in range(300):
        noisy = replace(run, difficulty_column={key: chance.random() for key in run.replies})
        decided += with_directions([noisy, noisy])[0].column_meaning is not None
    assert decided <= 8  # 3 are expected
