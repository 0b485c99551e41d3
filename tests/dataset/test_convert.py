import datasets
import pytest

from pediabench_lm import load_dataset
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.convert import from_document
from pediabench_lm.dataset.workbooks import load_questions
from tests.support.command import pediabench
from tests.support.workbooks import GROUP, write_questions


def opened(folder, name):
    return datasets.load_dataset(str(folder), name, cache_dir=str(folder.parent / "hf"))["test"]


@pytest.mark.parametrize("kind", QuestionType)
def test_rows_hold_whole_questions(kind):
    rows = load_dataset(kind.label)
    assert tuple(from_document(row, "row") for row in rows) == load_questions(kind)
    assert rows.features["group"] == datasets.Value("string")
    assert set(rows["edition"]) == {"demo"}


def test_plain_datasets_opens_the_official_conversion(official, tmp_path, monkeypatch):
    out = tmp_path / "数据 集"
    with monkeypatch.context() as demo:
        demo.setenv("PEDIABENCH_DATA", "demo")
        assert "not PediaBench scores" in pediabench("data", "convert", "--out", out).err
    assert "model-written" in (out / "README.md").read_text("utf-8")
    assert len(opened(out, "mc")) == 38

    assert pediabench("data", "convert", "--out", out).code == 0
    assert [len(opened(out, kind.value)) for kind in QuestionType] == [258, 3576, 283, 1565, 67]
    assert opened(out, "mc")[429] == load_dataset("mc")[429]
    assert opened(out, "mc")[429]["id"] == "mc-0431"
    assert "not for redistribution" in (out / "README.md").read_text("utf-8")


def test_someone_elses_readme_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert pediabench("data", "convert", "--out", tmp_path).code == 2
    assert (tmp_path / "README.md").read_text() == "mine"


def test_modified_data_is_labelled(tmp_path):
    write_questions(tmp_path, QuestionType.TOF, [[GROUP, "题", "对"]])
    with pytest.warns(UserWarning, match="Not the official data"):
        assert load_dataset("tof", tmp_path)[0]["edition"] == "modified"


def test_an_unknown_type_lists_the_known():
    with pytest.raises(InputError, match="tof, mc, pa, es, ca"):
        load_dataset("essay")
