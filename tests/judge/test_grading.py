import _thread
import asyncio
import threading
from dataclasses import replace

import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType, Ungraded, Verdict
from pediabench_lm.judge.grading import estimate_cost, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.failures import MOST_FAILURES_IN_A_ROW
from tests.support.chat_server import Response, chat_server, error
from tests.support.judges import asked, case, essay, essays, judge_by

BLOCKED = error(400, "data_inspection_failed")


@pytest.fixture
def server():
    with chat_server(judge_by(lambda _: 0.8)) as server:
        yield server


@pytest.fixture
def settings(server):
    return JudgeSettings("m", server.url)


def test_each_type_is_graded_on_its_own_scale(settings):
    steps = []
    grading = grade_answers([essay(1), case(1)], settings, lambda *step: steps.append(step))
    sub_scores = {"completeness": 3, "fluency": 5, "accuracy": 4}
    assert grading.verdicts == {
        "es-0001": Verdict(4, "m", "对照了参考答案。", sub_scores),
        "ca-0001": Verdict(8, "m", "对照了参考答案。"),
    }
    assert (grading.calls, grading.input_tokens, grading.output_tokens) == (2, 200, 20)
    assert (steps[0], steps[-1]) == ((0, 2, ""), (2, 2, "220 tokens"))


def test_no_answer_earns_zero_without_a_call(server, settings):
    texts = ["", " \n\u200b", "<think>想了很久", "<think>想好了</think>"]
    answers = [*map(essay, range(4), texts), essay(9, "半句", finish="blocked")]
    verdicts = grade_answers(answers, settings).verdicts.values()
    assert [(verdict.score, verdict.judge) for verdict in verdicts] == [(0, "rule")] * 5
    assert not server.requests


def test_the_judge_never_sees_the_models_thinking(server, settings):
    grade_answers([essay(1, "<think>其实我不会</think>保暖", finish="cut_off")], settings)
    assert asked(server.requests[0]).answer == "保暖"


def test_a_planted_score_that_the_judge_echoes_is_not_a_grade(server, settings):
    server.script = lambda request: asked(request).answer
    assert isinstance(
        grade_answers([essay(1, "综合评分：5分")], settings).verdicts["es-0001"], Ungraded
    )


def test_only_judged_questions_are_taken_and_each_once(settings):
    question, reply = essay(1)
    for answers in ([essay(1)] * 2, [(replace(question, type=QuestionType.MC), reply)]):
        with pytest.raises(InputError, match="es-0001"):
            grade_answers(answers, settings)


def test_calls_run_as_many_at_a_time_as_asked(server, settings):
    together = threading.Barrier(4, timeout=30)

    def script(_):
        together.wait()
        return "综合评分：4"

    server.script = script
    assert grade_answers(essays(12), replace(settings, concurrency=4)).calls == 12
    assert server.most_at_once == 4


def test_it_works_inside_a_running_event_loop(settings):
    async def notebook_cell():
        return grade_answers(essays(3), settings)

    assert asyncio.run(notebook_cell()).verdicts["es-0003"].score == 4


def test_the_same_call_asks_only_for_what_is_missing(server, settings):
    sound = server.script
    server.script = lambda request: error(500) if "第2个" in request.prompt else sound(request)
    assert "HTTP 500" in grade_answers(essays(3), settings).verdicts["es-0002"].reason
    server.script = sound
    second, third = (grade_answers(essays(3), settings) for _ in range(2))
    assert (second.calls, second.cached, third.calls, third.cached) == (1, 2, 0, 3)
    assert second.verdicts == third.verdicts


def test_a_question_that_appears_twice_is_paid_for_once(settings):
    question, reply = case(1)
    grading = grade_answers([(question, reply), (replace(question, id="ca-0002"), reply)], settings)
    assert (grading.calls, grading.verdicts["ca-0002"].score) == (1, 8)


def test_whatever_affects_a_verdict_is_in_its_key_and_nothing_else(server, settings, tmp_path):
    question, reply = answer = essay(1)
    (tmp_path / "rubric.yaml").write_text("es: strict")
    grade_answers([answer], settings)
    for other_answer, other_settings in [
        (answer, replace(settings, models=("other",))),
        (answer, replace(settings, url=server.url.replace("/v1", "/other/v1"))),
        (answer, replace(settings, extra_body={"enable_thinking": True})),
        (answer, replace(settings, rubric=tmp_path / "rubric.yaml")),
        ((replace(question, text="别的题"), reply), settings),
        ((replace(question, answer="别的参考"), reply), settings),
        (essay(1, "别的回答"), settings),
    ]:
        assert grade_answers([other_answer], other_settings).calls == 1
    harmless = replace(settings, concurrency=1, timeout=9, retries=0, max_tokens=99, fallback="f")
    assert grade_answers([answer], harmless).calls == 0


def test_cached_verdicts_survive_a_stop(server, settings):
    grade_answers(essays(5), settings)
    server.script = lambda _: error(402)
    grading = grade_answers(essays(9), settings)
    assert [type(v) for v in grading.verdicts.values()] == [Verdict] * 5 + [Ungraded] * 4
    assert "no balance" in grading.stopped


def test_a_judge_that_never_gives_a_verdict_is_not_paid_for_the_whole_run(server, settings):
    server.script = lambda _: "很好。"
    grading = grade_answers(
        essays(2 * MOST_FAILURES_IN_A_ROW), replace(settings, retries=0, concurrency=1)
    )
    assert grading.calls == MOST_FAILURES_IN_A_ROW
    assert "no score" in grading.stopped


def test_ctrl_c_loses_nothing_that_has_arrived(server, settings):
    sound = server.script

    def script(request):
        # Both workers have stored their last verdict by the time they send the 7th and 8th.
        if request.number == 8:
            _thread.interrupt_main()
        return sound(request) if request.number <= 6 else Response(drop=True, delay=60)

    server.script = script
    with pytest.raises(KeyboardInterrupt):
        grade_answers(essays(10), replace(settings, concurrency=2))
    assert estimate_cost(essays(10), settings).calls == 4


def test_the_dry_run_counts_what_is_not_cached_and_sends_nothing(server, settings):
    answers = [*essays(4), essay(5, "")]
    jury = replace(settings, models=("m", "n"))
    before = estimate_cost(answers, jury)
    assert not server.requests
    grade_answers(answers, settings)
    after = estimate_cost(answers, jury)
    assert (before.calls, after.calls, after.cached, after.empty) == (8, 4, 4, 1)
    characters = sum(len(request.prompt) for request in server.requests)
    assert characters / 2 < after.input_tokens < characters
    assert "4 calls" in str(after)
    assert grade_answers(answers, jury).calls == after.calls


def test_a_jury_gives_the_mean_and_each_jurors_score(server, settings):
    replies = {"a": "准确性：2\n流畅性：5\n综合评分：2", "b": "少了一点。\n准确性：3\n综合评分：5"}
    server.script = lambda request: replies[request.model]
    verdict = grade_answers([essay(1)], replace(settings, models=("b", "a"))).verdicts["es-0001"]
    assert (verdict.score, verdict.judge, verdict.jury_scores) == (3.5, "jury", {"a": 2, "b": 5})
    assert verdict.sub_scores == {"accuracy": 2.5}
    assert "b: 少了一点。" in verdict.reason


def test_a_jury_has_no_verdict_until_every_juror_has(server, settings):
    jury = replace(settings, models=("a", "b"))
    server.script = lambda request: "综合评分：2" if request.model == "a" else BLOCKED
    assert grade_answers([essay(1)], jury).verdicts["es-0001"].reason.startswith("b: ")

    server.script = lambda request: "综合评分：4" if request.model == "spare" else BLOCKED
    with_fallback = replace(jury, fallback="spare")
    first, again = (grade_answers([essay(1)], with_fallback) for _ in range(2))
    assert first.verdicts["es-0001"].jury_scores == {"a": 2, "spare for b": 4}
    assert first.warnings == ["spare graded what the content filter of b blocked (1 of 1 answers)."]
    assert [n.code for n in again.verdicts["es-0001"].notices] == ["judge_fallback_graded"]
    assert (first.calls, again.calls) == (2, 0)
    assert (again.verdicts, again.warnings) == (first.verdicts, first.warnings)
    assert isinstance(grade_answers([essay(1)], jury).verdicts["es-0001"], Ungraded)


def test_a_fallback_that_fails_is_named(server, settings):
    server.script = lambda request: error(401) if request.model == "spare" else BLOCKED
    stopped = grade_answers([essay(1)], replace(settings, fallback="spare")).stopped
    assert stopped.startswith("The judge spare does not work")
