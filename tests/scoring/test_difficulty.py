"""Difficulty tables, and the direction in which a sheet's 难度系数 is read."""

import json
import random
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import WEIGHTED_TYPES, Reply
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.difficulty import with_directions
from pediabench_lm.scoring.weights import read_table
from tests.support.command import pediabench
from tests.support.runs import right_reply, scripted_run, wrong_reply
from tests.support.sheets import save_csv


def panel(size, skill, **options):
    return [scripted_run(f"m{n}", skill, types=WEIGHTED_TYPES, **options) for n in range(size)]


def test_the_coefficient_sets_the_weights(tmp_path):
    runs = panel(20, 0)
    counts = {"mc-0002": 17, "mc-0003": 16, "mc-0004": 10, "mc-0005": 4}
    for key, count in counts.items():
        for run in runs[:count]:
            run.replies[key] = Reply(right_reply(run.questions[key]))
    table = pb.calibrate(runs, tmp_path / "table.json")
    assert read_table(tmp_path / "table.json") == table
    assert [model.name for model in table.panel] == [f"m{n}" for n in range(20)]
    scored = pb.score(runs[0], difficulty=tmp_path / "table.json")
    assert [grade.points for grade in scored.grades if grade.points] == [0.5, 1, 1.5, 2]
    assert scored.card.types["mc"].score == 5 / (5 + 34 * 2)
    assert scored.card.weighting == table.title


def doubts(runs):
    return " ".join(pb.calibrate(runs).notices)


def test_doubtful_panels_are_named():
    assert doubts(panel(10, 0.7)).startswith("Demo set")
    assert len(pb.calibrate(panel(10, 0.7)).notices) == 1
    assert "panel is small: 3" in doubts(panel(3, 0.7))
    assert "near chance" in doubts(panel(10, 0.3))
    assert "share 10 of the 62" in doubts(panel(2, 0.7) + panel(1, 0.7, limit=5))
    assert "repeat another's replies" in doubts(panel(1, 0.7) * 2)


def test_a_tables_doubts_reach_the_report():
    card = pb.score(scripted_run(), difficulty=pb.calibrate(panel(2, 0.7))).card
    assert any("panel is small" in warning for warning in card.warnings)


def test_a_table_fits_only_its_own_data():
    run = scripted_run()
    data = replace(run.provenance.data, hashes=dict.fromkeys(WEIGHTED_TYPES, "other"))
    other = replace(run, provenance=run.provenance.model_copy(update={"data": data}))
    with pytest.raises(InputError, match="calibrated on another ToF workbook"):
        pb.score(other, difficulty=pb.calibrate([run]))
    with pytest.raises(InputError, match="Different data for ToF"):
        pb.calibrate([run, other])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade pediabench-lm"),
        ({"format_version": None}, "no format_version"),
        ({"models_right": {"mc-0002": 3}}, "3 right in a panel of 2"),
        ({"models_right": {"mc-0002": -1}}, "models_right.mc-0002"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, change, message):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(pb.calibrate(panel(2, 0.7)).model_dump(mode="json") | change))
    with pytest.raises(InputError, match=f"table.json.*{message}"):
        read_table(path)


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
    assert "questions, unweighted" in said and "--difficulty-column pass-rate" in said
    assert pb.score(out).card.weighting == "unweighted"
    assert "a pass rate" in pb.score(out, difficulty_column="pass-rate").card.weighting


@pytest.mark.parametrize(("options", "reading"), [({}, "a pass rate"), ({"knows": guesses}, "Dc")])
def test_an_older_folder_reads_dc_unless_its_replies_speak_against_it(tmp_path, options, reading):
    pb.write_report(sheet(tmp_path / "a.csv", **options), tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_bytes())
    (tmp_path / "run.json").write_text(json.dumps(manifest | {"column_meaning": None}))
    card = pb.score(tmp_path).card
    assert card.weighting.endswith(f"read as {reading}")
    assert not any("looks like" in warning for warning in card.warnings)


def weightings(*sources):
    return [run.card.weighting for run in pb.compare(sources).runs]


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_column_of_noise_is_seldom_given_a_direction():
    run, chance, decided = scripted_run(types=WEIGHTED_TYPES), random.Random(0), 0
    for _ in range(300):
        noisy = replace(run, difficulty_column={key: chance.random() for key in run.replies})
        decided += with_directions([noisy, noisy])[0].column_meaning is not None
    assert decided <= 8  # 3 are expected
