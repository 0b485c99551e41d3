from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType
from pediabench_lm.runs.inputs import load_run
from tests.support.harness import evaluate
from tests.support.runs import right_reply, scripted_folder, scripted_run, write_folder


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


@pytest.mark.parametrize(("first_key", "caveats"), [(None, ["partial"]), ("J", ["unconfirmed"])])
def test_rows_without_ids_pass_only_if_they_tally(tmp_path, first_key, caveats):
    run = scripted_run(types=(QuestionType.MC,))
    options = dict.fromkeys("ABCDEFGHIJ", "")
    questions = {k: replace(q, text="", options=options) for k, q in run.questions.items()}
    if first_key:
        questions["mc-0002"] = replace(questions["mc-0002"], answer=first_key)
    write_folder(replace(run, questions=questions), tmp_path)
    kinds = [caveat.kind for caveat in api.score(tmp_path).card.caveats]
    assert kinds == ["demo", *caveats, "unweighted"]


def test_a_linked_folder_among_the_inputs_is_read(tmp_path):
    run = scripted_run(limit=1)
    write_folder(run, tmp_path / "elsewhere")
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "linked").symlink_to(tmp_path / "elsewhere")
    assert load_run(tmp_path / "runs").replies == run.replies
