import pytest

import pediabench_lm as pb
from tests.support.command import pediabench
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


@pytest.mark.parametrize(("forge", "fault"), [(False, "was changed"), (True, "outside 0 to 5")])
def test_a_doctored_submission_gives_no_number(tmp_path, forge, fault):
    def inflate(_, answers):
        line(answers, "es-0002")["verdict"]["score"] = 500

    with pytest.raises(pb.PediaBenchError, match=fault):
        pb.score(edit(submission(tmp_path / "s"), inflate, forge=forge))
