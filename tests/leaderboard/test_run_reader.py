import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import OBJECTIVE_TYPES
from pediabench_lm.leaderboard.packing import pack_run
from tests.support.command import pediabench
from tests.support.runs import scripted_run
from tests.support.submissions import edit, graded_run, line, submission

pytestmark = pytest.mark.usefixtures("official")


def test_report_compare_and_calibrate_take_a_submission(tmp_path):
    folder, run = submission(tmp_path / "s"), graded_run()
    assert pediabench("report", folder / "submission.json", "--out", tmp_path / "report").code == 0
    assert pb.score(tmp_path / "report").card.total == pb.score(run).card.total
    (pair,) = pb.compare([folder, run]).pairs
    assert (pair.comparable, pair.differences.total.difference) == (True, 0)
    assert pb.calibrate([folder]).models_right == pb.calibrate([run]).models_right

    for options in ([], ["--out", folder]):
        assert pediabench("report", folder, *options).code == 2
    assert sorted(path.name for path in folder.iterdir()) == ["answers.jsonl", "submission.json"]


def test_a_submission_goes_by_its_name_and_keeps_its_model(tmp_path):
    run = scripted_run("lab/model-7b", types=OBJECTIVE_TYPES)
    folder = pack_run(run, "Lab/RAG", tmp_path / "s").folder
    comparison = pb.compare([scripted_run("Lab/base", types=OBJECTIVE_TYPES), folder])
    assert comparison.names == ["Lab/base", "Lab/RAG"]
    assert "lab/model-7b instead of Lab/base" in comparison.changes(comparison.pairs[0])[0]


@pytest.mark.parametrize(("forge", "fault"), [(False, "was changed"), (True, "outside 0 to 5")])
def test_a_doctored_submission_gives_no_number(tmp_path, forge, fault):
    def inflate(_, answers):
        line(answers, "es-0002")["verdict"]["score"] = 500

    with pytest.raises(pb.PediaBenchError, match=fault):
        pb.score(edit(submission(tmp_path / "s"), inflate, forge=forge))
