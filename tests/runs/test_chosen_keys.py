"""PEDIABENCH_DATA names workbooks that someone has edited since the run."""

import openpyxl
import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.sources import file_name
from tests.support.chat_server import unused_url
from tests.support.command import pediabench
from tests.support.runs import scripted_folder

TOF, CA = QuestionType.TOF, QuestionType.CA


@pytest.fixture
def run(official, tmp_path):
    """All right, by the official keys."""
    return scripted_folder(tmp_path / "run", skill=1, types=[TOF, CA], limit=10, graded=True)


@pytest.fixture
def edit(official, tmp_path, monkeypatch):
    def change(kind, heading, new):
        book = openpyxl.load_workbook(official / file_name(kind))
        column = next(c.column for c in book.active[1] if c.value.lower().startswith(heading))
        cell = book.active.cell(2, column)
        cell.value = new(cell.value)
        (tmp_path / "edited").mkdir(exist_ok=True)
        book.save(tmp_path / "edited" / file_name(kind))
        monkeypatch.setenv("PEDIABENCH_DATA", str(tmp_path / "edited"))
        monkeypatch.setenv("PEDIABENCH_MIRROR", unused_url())  # nothing may need a download

    return change


def codes(card):
    return {warning.code for warning in card.warnings}


def test_corrected_keys_are_used_and_the_run_is_not_changed(run, edit, tmp_path, monkeypatch):
    stored = (run / "run.json").read_bytes()
    edit(TOF, "answer", lambda key: "错" if "对" in key else "对")
    said = " ".join(pediabench("report", run).out.split())
    assert (
        "ToF score: 90.00" in said and "modified data" in said and "The keys are those of" in said
    )
    pb.write_report(run, tmp_path / "copy")
    for scored in pb.compare([run, tmp_path / "copy"]).runs:
        assert (scored.card.types[TOF].score, scored.card.edition) == (0.9, "modified")
    assert pb.calibrate([run]).models_right["tof-0002"] == 0

    monkeypatch.delenv("PEDIABENCH_DATA")
    assert (run / "run.json").read_bytes() == stored
    assert pb.score(run).card.types[TOF].score == 1


@pytest.mark.parametrize(("kind", "heading"), [(TOF, "question"), (CA, "answer")])
def test_other_questions_or_references_are_not_used_and_that_is_said(run, edit, kind, heading):
    before = pb.score(run).card
    edit(kind, heading, lambda text: f"{text}（已修改）")
    card = pb.score(run).card
    assert (card.types, card.edition) == (before.types, "official")
    assert codes(card) - codes(before) == {"workbook_not_used"}


def test_a_workbook_that_was_only_saved_again_changes_nothing(run, edit):
    before = pb.score(run).card
    edit(TOF, "answer", str)
    assert pb.score(run).card == before


def test_a_run_opens_after_its_workbook_is_corrected_again(edit, tmp_path):
    edit(TOF, "answer", lambda key: "错" if "对" in key else "对")
    run = scripted_folder(tmp_path / "run", skill=1, types=[TOF])
    edit(TOF, "answer", lambda key: key)
    assert pb.score(run).card.types["tof"].correct == TOF.official_count - 1
