from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.provenance import AgreementResult, ProbeResult
from pediabench_lm.core.records import QuestionType
from pediabench_lm.judge.check import save_check, with_saved_check
from pediabench_lm.report.setup_tables import judge_check_table
from pediabench_lm.scoring.run import Judge
from tests.support.runs import SCRIPTED_JUDGE, scripted_run

JUDGE = Judge(SCRIPTED_JUDGE, "here")
FAILED = ProbeResult(questions=20, values={"verdicts": 1, "ordering": 0.5})
AGREED = AgreementResult(type=QuestionType.ES, answers=40, kappa=0.7, bias=-0.25)


@pytest.fixture
def run():
    return scripted_run("scripted", 0.7).with_verdicts(JUDGE, {})


def check_of(run):
    return with_saved_check(run).provenance.judge_check


def test_a_check_goes_only_to_runs_of_the_same_judge_and_is_no_condition(run):
    assert check_of(run) is None
    save_check(JUDGE, FAILED)
    checked = with_saved_check(run)
    assert checked.provenance.judge_check.probes == FAILED
    assert checked.conditions() == run.conditions()
    assert "1 of its checks" in checked.provenance.judge_warnings[0]
    for other in (
        replace(JUDGE, origin="elsewhere"),
        replace(JUDGE, identity=replace(SCRIPTED_JUDGE, rubric="points")),
    ):
        assert check_of(checked.with_verdicts(other, {})) is None


def test_a_run_keeps_its_check_on_a_machine_without_it(run):
    path = save_check(JUDGE, FAILED)
    checked = with_saved_check(run)
    path.unlink()
    assert check_of(checked).probes == FAILED


def test_a_lesser_check_hides_no_earlier_result(run):
    save_check(JUDGE, FAILED)
    save_check(JUDGE, agreement=[AGREED])
    save_check(JUDGE, ProbeResult(questions=5, values={}))
    save_check(JUDGE, ProbeResult(questions=30, values={}, edition="demo"))
    assert (check_of(run).probes, check_of(run).agreement) == (FAILED, (AGREED,))
    save_check(JUDGE, again := ProbeResult(questions=20, values={}))
    assert check_of(run).probes == again


@pytest.mark.parametrize("content", ["", "{}", '{"format_version": 9}', '{"format_version": 1}'])
def test_a_damaged_check_is_a_warning_and_can_be_made_again(run, content):
    save_check(JUDGE, FAILED).write_text(content)
    origin = with_saved_check(run).provenance
    assert (origin.judge_check, origin.notices[-1].code) == (None, "judge_check_unreadable")
    save_check(JUDGE, FAILED)
    assert check_of(run).probes == FAILED


def test_the_table_gives_each_figure_and_names_the_data(run):
    save_check(JUDGE, FAILED.model_copy(update={"edition": "demo"}), [AGREED])
    table = judge_check_table(pb.score(with_saved_check(run)).card)
    lines = list(table.lines())
    assert lines[4][1:] == ["Fail", "50.0", "≥ 80.0"]
    assert lines[5][1:3] == ["—", "—"]
    assert [line[2] for line in lines[-2:]] == ["0.70", "-0.25"]
    assert all(words in table.notes[0].english for words in ("Failed", "20 questions", "demo"))
