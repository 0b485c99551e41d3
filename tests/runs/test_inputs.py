from dataclasses import replace

import openpyxl
import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.sources import file_name
from pediabench_lm.runs.inputs import load_run
from tests.support.chat_server import unused_url
from tests.support.command import pediabench
from tests.support.harness import evaluate
from tests.support.runs import right_reply, scripted_folder, scripted_run, write_folder

TOF, CA = QuestionType.TOF, QuestionType.CA


def test_a_folder_of_run_folders_is_merged(tmp_path):
    for kind in (QuestionType.TOF, QuestionType.CA):
        scripted_folder(tmp_path / kind.value, types=(kind,))
    assert len(load_run(tmp_path).replies) == 28
    assert len(load_run(tmp_path / "ca" / "run.json").replies) == 4


def test_an_old_report_beside_the_inputs_is_passed_over(tmp_path, quick_lm_eval):
    scripted_folder(tmp_path / "report", "an earlier model")
    evaluate(right_reply, "pediabench_ca", out=tmp_path)
    assert load_run(tmp_path).provenance.model.name == "scripted"


@pytest.mark.parametrize(("name", "message"), [("", "No PediaBench replies"), ("x", "not exist")])
def test_nothing_to_read(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        load_run(tmp_path / name)


@pytest.mark.parametrize(("first_key", "caveats"), [(None, []), ("J", ["unconfirmed"])])
def test_rows_without_ids_pass_only_if_they_tally(tmp_path, first_key, caveats):
    run = scripted_run(types=(QuestionType.MC,))
    options = dict.fromkeys("ABCDEFGHIJ", "")
    questions = {k: replace(q, text="", options=options) for k, q in run.questions.items()}
    if first_key:
        questions["mc-0002"] = replace(questions["mc-0002"], answer=first_key)
    write_folder(replace(run, questions=questions), tmp_path)
    kinds = [caveat.kind for caveat in pb.score(tmp_path).card.caveats]
    assert kinds == ["demo", *caveats, "unweighted"]


def test_a_linked_folder_among_the_inputs_is_read(tmp_path):
    run = scripted_run(limit=1)
    write_folder(run, tmp_path / "elsewhere")
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "linked").symlink_to(tmp_path / "elsewhere")
    assert load_run(tmp_path / "runs").replies == run.replies


@pytest.fixture
def folder(official, tmp_path):
    """All right, by the official keys."""
    return scripted_folder(tmp_path / "run", skill=1, types=[TOF, CA], limit=10, graded=True)


@pytest.fixture
def edit(official, tmp_path, monkeypatch):
    """Point PEDIABENCH_DATA at a workbook that someone has edited since the run."""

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


def test_corrected_keys_are_used_and_the_run_is_not_changed(folder, edit, tmp_path, monkeypatch):
    stored = (folder / "run.json").read_bytes()
    edit(TOF, "answer", lambda key: "错" if "对" in key else "对")
    said = " ".join(pediabench("report", folder).out.split())
    assert (
        "ToF score: 90.00" in said and "modified data" in said and "The keys are those of" in said
    )
    pb.write_report(folder, tmp_path / "copy")
    for scored in pb.compare([folder, tmp_path / "copy"]).runs:
        assert (scored.card.types[TOF].score, scored.card.edition) == (0.9, "modified")
    assert pb.calibrate([folder]).models_right["tof-0002"] == 0

    monkeypatch.delenv("PEDIABENCH_DATA")
    assert (folder / "run.json").read_bytes() == stored
    assert pb.score(folder).card.types[TOF].score == 1


@pytest.mark.parametrize(("kind", "heading"), [(TOF, "question"), (CA, "answer")])
def test_other_questions_or_references_are_not_used_and_that_is_said(folder, edit, kind, heading):
    before = pb.score(folder).card
    edit(kind, heading, lambda text: f"{text}（已修改）")
    card = pb.score(folder).card
    assert (card.types, card.edition) == (before.types, "official")
    assert codes(card) - codes(before) == {"workbook_not_used"}


def test_a_workbook_that_was_only_saved_again_changes_nothing(folder, edit):
    before = pb.score(folder).card
    edit(TOF, "answer", str)
    assert pb.score(folder).card == before


def test_a_run_opens_after_its_workbook_is_corrected_again(edit, tmp_path):
    edit(TOF, "answer", lambda key: "错" if "对" in key else "对")
    folder = scripted_folder(tmp_path / "run", skill=1, types=[TOF])
    edit(TOF, "answer", lambda key: key)
    assert pb.score(folder).card.types["tof"].correct == TOF.official_count - 1
