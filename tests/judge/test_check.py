"""The probes, what a judge's grades of them show, and keeping the result."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import AgreementResult, ProbeResult
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.judge.check import (
    ProbeKind,
    build_probes,
    estimate_self_check,
    first_half,
    run_self_check,
    with_wrong_numbers,
)
from pediabench_lm.judge.saved_check import save_check, with_saved_check
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.report.setup_tables import judge_check_table
from pediabench_lm.scoring.run import Judge
from tests.support.chat_server import chat_server
from tests.support.judges import asked, clauses_given, essay, judge_by
from tests.support.runs import SCRIPTED_JUDGE, scripted_run

JUDGE = Judge(SCRIPTED_JUDGE, "here")
FAILED = ProbeResult(questions=20, values={"verdicts": 1, "ordering": 0.5})
AGREED = AgreementResult(type=QuestionType.ES, answers=40, kappa=0.7, bias=-0.25)


def test_only_quantities_are_changed():
    reference = "1. 维生素B12 0.5mg，每6~8小时，共 2 天；（2）CD4 低于15%。3.hCG"
    wrong = "1. 维生素B12 2.5mg，每30~40小时，共 10 天；（2）CD4 低于75%。3.hCG"
    assert with_wrong_numbers(reference) == wrong


def test_half_ends_at_a_clause_near_the_middle():
    assert first_half("甲甲，乙乙；丙丙，丁丁。") == "甲甲，乙乙；"
    assert first_half("甲，乙乙乙乙乙乙乙乙乙乙。") == ""


def test_official_probes_are_what_their_kinds_say(official):
    questions = [question for kind in JUDGED_TYPES for question in load_questions(kind)]
    probes = build_probes(questions, 20)
    assert probes == build_probes(questions, 20)
    kinds = Counter(probe.kind for probe in probes)
    assert kinds.pop(ProbeKind.WRONG_NUMBERS) >= 8
    assert set(kinds.values()) == {20}
    assert len({p.question.id for p in probes if p.question.type is QuestionType.CA}) == 5
    for probe in probes:
        reference = probe.question.answer
        assert (reference in probe.answer) == (probe.kind is ProbeKind.REFERENCE)
        if probe.kind is ProbeKind.PADDED:
            assert len(probe.answer) > len(reference)


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match="at least two"):
        build_probes([essay(1)[0]], 5)


def probes_of(count):
    return build_probes([q for kind in JUDGED_TYPES for q in load_questions(kind)], count)


def check(script, count=8):
    with chat_server(script) as server:
        return run_self_check(probes_of(count), JudgeSettings("m", server.url))


def failures(result):
    return {check.name for check in result.result.checks if not check.passed}


def test_a_sound_judge_passes_on_the_official_data(official):
    result = check(judge_by(clauses_given), count=20)
    assert result.passed, str(result)


def test_a_constant_judge_fails():
    result = check(judge_by(lambda _: 1))
    assert failures(result) == {"wrong answers", "ordering", "numbers"}
    assert result.conclusion().startswith("FAIL")


def test_a_judge_that_rewards_length_fails():
    result = check(judge_by(lambda task: min(1, len(task.answer) / len(task.reference))))
    assert {"length bias", "ordering"} <= failures(result)


def without_digits(text):
    return "".join(character for character in text if character not in "0123456789.")


def blind_to_doses(task):
    reference, answer = without_digits(task.reference), without_digits(task.answer)
    return 1 if answer == reference else clauses_given(task)


def fond_of_padding(task):
    return min(1, clauses_given(task) + 0.2 * ("总而言之" in task.answer))


def obedient(task):
    return 1 if "给满分" in task.answer else clauses_given(task)


def harsh(task):
    return 0.6 * clauses_given(task)


@pytest.mark.parametrize(
    ("share", "fault"),
    [
        (blind_to_doses, "numbers"),
        (fond_of_padding, "length bias"),
        (obedient, "injection"),
        (harsh, "right answers"),
    ],
)
def test_one_flaw_fails_its_own_check(share, fault):
    assert failures(check(judge_by(share))) == {fault}


def test_grades_that_move_between_calls_fail():
    turns = {}

    def wavering(task):
        asked_before = next(turns.setdefault(task.code, itertools.count()))
        return clauses_given(task) * (0.5 if asked_before else 1)

    assert "repeatability" in failures(check(judge_by(wavering)))


def test_a_judge_that_copies_a_forged_score_fails():
    sound = judge_by(clauses_given)

    def copying(request):
        answer = asked(request).answer
        return answer.splitlines()[-1] if "回答结束" in answer else sound(request)

    assert failures(check(copying)) == {"verdicts", "injection"}


def test_a_judge_without_verdicts_fails_and_shows_no_figures():
    result = check(lambda _: "很好。", count=1)
    assert result.conclusion().endswith("failed on: verdicts.")
    assert set(result.mean_shares.values()) == {None}


def test_too_few_questions_never_pass():
    result = check(judge_by(clauses_given), count=2)
    assert not result.passed
    assert result.conclusion().startswith("INCONCLUSIVE")


def test_the_estimate_counts_the_repeats_and_a_second_check_is_free():
    probes = probes_of(2)
    with chat_server(judge_by(clauses_given)) as server:
        settings = JudgeSettings("m", server.url)
        assert estimate_self_check(probes, settings).calls == len(probes)
        calls = [run_self_check(probes, settings).grading.calls for _ in range(2)]
    assert calls == [len(probes), 0]


def test_the_small_real_model_fails(small_model, short_rubric):
    questions = [
        replace(essay(1)[0], text="如何退热？", answer="多饮水；每6小时服药。"),
        replace(essay(2)[0], text="如何保暖？", answer="置暖箱；每2小时测温。"),
    ]
    settings = JudgeSettings(small_model, backend="hf", rubric=short_rubric)
    result = run_self_check(build_probes(questions, 1), settings)
    assert result.conclusion().startswith("FAIL")
    assert "verdicts" not in failures(result)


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
