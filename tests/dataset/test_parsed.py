import shutil

import pytest

from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset import parsed, workbooks
from pediabench_lm.dataset.parsed import Parsed, find_parsed, keep_parsed, parsed_folder
from pediabench_lm.dataset.workbooks import load_workbook

MC = QuestionType.MC


def kept(kind=MC):
    book = load_workbook(kind)
    contents = Parsed(book.questions, book.repairs)
    keep_parsed(kind, book.sha256, contents)
    return book.sha256, contents


def loaded_anew(kind):
    workbooks._load.cache_clear()
    return load_workbook(kind)


@pytest.mark.parametrize("kind", QuestionType)
def test_what_is_kept_comes_back_with_the_same_types(kind):
    sha256, contents = kept(kind)
    assert repr(find_parsed(kind, sha256)) == repr(contents)


def test_nothing_is_found_for_another_workbook_or_type():
    sha256, _ = kept()
    assert find_parsed(MC, "0" * 64) is None
    assert find_parsed(QuestionType.TOF, sha256) is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: data.replace(b'"A"', b'"B"', 1), lambda data: data[:-9], lambda data: b""],
)
def test_a_changed_file_is_not_used(damage):
    sha256, _ = kept()
    path = parsed_folder() / "mc"
    path.write_bytes(damage(path.read_bytes()))
    assert find_parsed(MC, sha256) is None


@pytest.mark.parametrize("module", ["dataset/options.py", "core/rows.py"])
def test_what_other_code_parsed_is_not_used(module, tmp_path, monkeypatch):
    for folder in ("core", "dataset"):
        shutil.copytree(parsed._PACKAGE / folder, tmp_path / folder)
    monkeypatch.setattr(parsed, "_PACKAGE", tmp_path)
    monkeypatch.setattr(parsed, "_reader_version", parsed._reader_version.__wrapped__)
    sha256, contents = kept()
    assert find_parsed(MC, sha256) == contents
    (tmp_path / module).write_text("# changed")
    assert find_parsed(MC, sha256) is None


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "file"))
    sha256, _ = kept()
    assert find_parsed(MC, sha256) is None


def test_only_official_workbooks_are_kept():
    loaded_anew(MC)
    assert not parsed_folder().exists()


@pytest.mark.parametrize("kind", QuestionType)
def test_an_official_workbook_is_parsed_once(kind, official, monkeypatch):
    first = loaded_anew(kind)
    monkeypatch.delattr(workbooks, "_parse")
    assert loaded_anew(kind) == first
