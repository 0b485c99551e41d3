import itertools
from dataclasses import replace

import pytest

from pediabench_lm.core.records import JUDGED_TYPES
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.judge.check import build_probes, estimate_self_check, run_self_check
from pediabench_lm.judge.settings import JudgeSettings
from tests.support.chat_server import chat_server
from tests.support.judges import asked, clauses_given, essay, judge_by


def probes_of(count):
    return build_probes([q for kind in JUDGED_TYPES for q in load_questions(kind)], count)


def check(script, count=8):
    with chat_server(script) as server:
        return run_self_check(probes_of(count), JudgeSettings("m", server.url))


def failures(result):
    return {check.name for check in result.checks if not check.passed}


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
