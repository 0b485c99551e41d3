import math
import pkgutil

import pytest

import pediabench_lm as pb
from tests.support.chat_server import chat_server
from tests.support.judges import judge_by
from tests.support.runs import scripted_folder, scripted_run


def test_every_public_name_loads():
    assert all(callable(getattr(pb, name)) for name in pb.__all__)
    assert {"load_dataset", "extract_choice", "extract_true_false"} <= set(dir(pb))
    assert not hasattr(pb, "no_such_name")


def test_no_public_name_is_also_a_module():
    """Importing the module would replace the function."""
    assert set(pb.__all__) & {module.name for module in pkgutil.iter_modules(pb.__path__)} == set()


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


def test_stored_grades_are_kept_only_for_the_judge_that_gave_them(tmp_path, monkeypatch):
    folder = scripted_folder(tmp_path / "run", limit=2)
    with chat_server(judge_by(lambda _: 1)) as kind, chat_server(judge_by(lambda _: 0.2)) as harsh:

        def essay_score(server):
            judge = pb.JudgeSettings(("judge",), url=server.url)
            return pb.write_report(folder, folder, judge=judge).card.types["es"].score

        assert essay_score(kind) == 1
        calls = len(kind.requests)
        monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "another machine"))
        assert (essay_score(kind), len(kind.requests)) == (1, calls)
        assert essay_score(harsh) == 0.2


def test_a_sheets_own_references_are_left_out_of_a_copy_to_share(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(
        "题型,疾病组,正确回答,模型回答\n简答题,新生儿疾病,自己写的参考,回答\n", "utf-8"
    )
    pb.write_report(sheet, tmp_path / "out", question_text=False)
    files = [path for path in (tmp_path / "out").iterdir() if path.suffix != ".xlsx"]
    assert len(files) > 3
    assert not any("自己写的参考" in path.read_text("utf-8") for path in files)
