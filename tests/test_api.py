import math

import pytest

import pediabench_lm as pb
from tests.support.runs import scripted_folder, scripted_run


def test_every_public_name_loads():
    assert all(callable(getattr(pb, name)) for name in pb.__all__)
    assert {"load_dataset", "extract_choice", "extract_true_false"} <= set(dir(pb))
    assert not hasattr(pb, "no_such_name")


def test_checkpoints_by_group_carry_their_caveats():
    comparison = pb.compare([scripted_run(f"step-{n}", n / 3) for n in (1, 2, 3)])
    table = pb.group_table(comparison, objective=True)
    assert table.shape == (12, 9)
    assert list(table.xs("score", axis=1, level=1).iloc[:, 2]) == [1] * 12
    assert all("demo" in name.lower() and "objective" in name for name, _ in table.columns)
    assert all(math.isnan(value) for value in pb.group_table(comparison).to_numpy().flat)
    assert len(repr(comparison.runs)) < 500


def test_a_reports_folder_is_a_run_with_its_grades_and_weights(tmp_path):
    source = scripted_folder(tmp_path / "run", graded=True)
    table = pb.calibrate([source, scripted_run("other")])
    report = pb.write_report(source, tmp_path / "report", difficulty=table)
    assert report.card.total is not None
    assert report.card.weighting == table.title
    assert pb.score(report.folder).card == report.card


def test_weights_have_one_source():
    run = scripted_run()
    with pytest.raises(pb.InputError, match="one source"):
        pb.score(run, difficulty=pb.calibrate([run]), difficulty_column="dc")
