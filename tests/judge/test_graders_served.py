"""A served judge, against a local server that plays each provider's behaviour."""

import sys
import time
from dataclasses import replace
from email.utils import formatdate
from urllib.parse import urlsplit

import pytest

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.records import Ungraded
from pediabench_lm.judge.grading import check_judge, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.failures import MOST_FATAL_IN_A_ROW, MOST_SAME_REJECTIONS
from tests.support.chat_server import Response, chat_server, error, unused_url
from tests.support.judges import case, essay, essays
from tests.support.programs import serving

GOOD = "综合评分：4分"
KEY = "sk-0123456789abcdef"
PAGE = "<html><title>502 Bad Gateway</title><body>综合评分：5分</body></html>"


def grade_one(script, **settings):
    with chat_server(script) as server:
        grading = grade_answers([essay(1)], JudgeSettings("m", server.url, **settings))
    return grading.verdicts["es-0001"], grading, server.requests


PASSING_FAULTS = {
    "408": error(408),
    "409": error(409),
    "500": error(500),
    "rate limit": error(429, "rate_limit_exceeded"),
    "DashScope quota": error(429, "insufficient_quota", "Allocated quota exceeded."),
    "Zhipu rate limit": error(429, "1302"),
    "HTML error page": Response(status=502, body=PAGE),
    "HTML page with status 200": Response(body=PAGE),
    "error with status 200": error(200, "server_error"),
    "dropped connection": Response(drop=True),
    "torn body": Response(GOOD, torn=True),
    "broken compression": Response(GOOD, headers={"Content-Encoding": "gzip"}),
    "broken JSON": Response(body=b'{"choices": [{"mess'),
    "not UTF-8": Response(body=b"\xff\xfe\xfd"),
    "no choices": Response(body={"choices": []}),
    "odd shapes": Response(body={"choices": [{"message": 5}], "usage": [1]}),
    "null content": Response(None),
    "cut off": Response("综合评分：1", finish_reason="length"),
    "thinking alone": Response(None, message={"reasoning_content": "综合评分：1分"}),
    "unfinished thinking": Response("<think>综合评分：1分"),
    "out of range": Response("综合评分：90"),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS.values(), ids=PASSING_FAULTS)
def test_a_fault_is_retried_and_leaves_the_answer_ungraded_only_if_it_lasts(fault):
    verdict, grading, requests = grade_one(lambda _: fault, retries=2)
    assert isinstance(verdict, Ungraded)
    # A reply that is cut off gets more room, three times.
    assert len(requests) == (4 if fault.finish_reason == "length" else 3)
    assert grading.stopped is None or "no completion" in grading.stopped

    verdict, grading, _ = grade_one(lambda request: fault if request.number < 3 else GOOD)
    assert (verdict.score, grading.calls) == (4, 3)


def test_a_timeout_costs_only_its_own_answer():
    def script(request):
        return Response(GOOD, delay=60 if "第2个" in request.prompt else 0)

    with chat_server(script) as server:
        settings = JudgeSettings("m", server.url, timeout=1, retries=1)
        verdicts = grade_answers(essays(5), settings).verdicts
    assert "no reply within 1 s" in verdicts.pop("es-0002").reason
    assert [verdict.score for verdict in verdicts.values()] == [4] * 4


FATAL = {
    "bad key": (error(401, "invalid_api_key"), "API key"),
    "unknown model": (error(404, "model_not_found"), "does not know this model"),
    "OpenAI quota": (error(429, "insufficient_quota", "See platform.openai.com."), "no balance"),
    "DashScope debt": (error(400, "Arrearage"), "no balance"),
    "DeepSeek balance": (error(402), "no balance"),
    "Zhipu balance": (error(429, "1113"), "no balance"),
    "a day's wait": (error(429, headers={"Retry-After": 86400}), "wait 86,400 s"),
}


@pytest.mark.parametrize(("fault", "words"), FATAL.values(), ids=FATAL)
def test_a_fatal_fault_stops_at_once(fault, words):
    with chat_server(lambda _: fault) as server:
        settings = JudgeSettings("m", server.url, concurrency=2)
        grading = grade_answers(essays(20), settings)
        assert len(server.requests) <= MOST_FATAL_IN_A_ROW + 1
        with pytest.raises(PediaBenchError, match=words):
            check_judge(settings)
    assert words in grading.stopped
    assert [type(verdict) for verdict in grading.verdicts.values()] == [Ungraded] * 20


def test_a_quota_error_through_a_proxy_stops_only_if_it_lasts():
    quota = error(429, "insufficient_quota")
    assert "no balance" in grade_one(lambda _: quota)[1].stopped
    assert grade_one(lambda request: quota if request.number < 3 else GOOD)[0].score == 4


def test_an_unreachable_server_stops_at_once():
    settings = JudgeSettings("m", unused_url(), concurrency=1)
    grading = grade_answers(essays(20), settings)
    assert "cannot be reached" in grading.stopped
    assert grading.calls == MOST_FATAL_IN_A_ROW
    with pytest.raises(PediaBenchError, match="cannot be reached"):
        check_judge(settings)


def test_a_server_that_goes_away_is_retried_and_then_stops_the_grading():
    def script(request):
        if request.number == 3:
            server.shutdown()
            server.socket.close()
        return GOOD if request.number < 3 else Response(drop=True)

    with chat_server(script) as server:
        grading = grade_answers(essays(20), JudgeSettings("m", server.url, concurrency=1))
    assert "cannot be reached" in grading.stopped
    assert grading.calls == 2 + 5 * MOST_FATAL_IN_A_ROW
    assert sum(isinstance(verdict, Ungraded) for verdict in grading.verdicts.values()) == 18


def test_a_wrong_path_gets_a_hint():
    with chat_server(lambda _: GOOD) as server, pytest.raises(PediaBenchError, match="/v1"):
        check_judge(JudgeSettings("m", server.url.replace("/v1", "/v2")))


def test_the_check_is_one_tiny_request_and_needs_no_model_list():
    with chat_server(lambda _: Response("", finish_reason="length")) as server:
        check_judge(JudgeSettings("m", server.url))
    assert [request.body["max_tokens"] for request in server.requests] == [16]


def test_a_grade_in_the_thinking_field_alone_is_no_grade_and_the_cause_is_named():
    verdict, *_ = grade_one(lambda _: Response("", message={"reasoning": GOOD}))
    assert "only thinking" in verdict.reason


def test_the_same_rejection_many_times_stops_the_grading():
    with chat_server(lambda _: error(400)) as server:
        grading = grade_answers(essays(40), JudgeSettings("m", server.url, concurrency=1))
    assert grading.calls == MOST_SAME_REJECTIONS and "rejected" in grading.stopped


def test_a_rejected_request_is_neither_retried_nor_passed_on():
    verdict, grading, _ = grade_one(lambda _: error(400, message="Bad text."), fallback="spare")
    assert "Bad text" in verdict.reason
    assert (grading.calls, grading.stopped) == (1, None)


def test_a_judge_with_a_small_context_is_asked_with_a_lower_limit():
    def script(request):
        return error(400, message="Too long.") if request.body["max_tokens"] > 300 else GOOD

    assert grade_one(script)[0].score == 4


@pytest.mark.parametrize(
    "reply",
    [
        Response(GOOD, message={"reasoning": "综合评分：1分"}),
        Response(GOOD, message={"reasoning_content": "综合评分：1分"}),
        Response(f"<think>综合评分：1分</think>{GOOD}"),
        Response([{"type": "thinking", "text": "综合评分：1"}, {"type": "text", "text": GOOD}]),
        Response(GOOD, finish_reason=None),
        Response(f"理由：\ud800\n{GOOD}"),
    ],
)
def test_the_verdict_is_read_from_the_content_after_the_thinking(reply):
    assert grade_one(lambda _: reply)[0].score == 4


def test_requests_suit_ollama():
    *_, [request] = grade_one(lambda _: GOOD, max_tokens=300, extra_body={"seed": 1})
    del request.body["messages"]
    assert request.body == {"model": "m", "temperature": 0, "max_tokens": 300, "seed": 1}


def test_a_judge_that_loops_is_stopped_by_the_first_limit():
    endless = Response("该回答不完整。" * 200, finish_reason="length")
    verdict, _, requests = grade_one(lambda _: endless, retries=0)
    assert "repeat" in verdict.reason
    assert [request.body["max_tokens"] for request in requests] == [1024]


def test_a_reasoning_model_is_asked_without_what_it_refuses():
    def script(request):
        if "max_tokens" in request.body:
            return error(400, "unsupported_parameter", "'max_tokens' is not supported here.")
        if "temperature" in request.body:
            return error(400, "unsupported_value", "'temperature' does not support 0.")
        return GOOD if request.body["max_completion_tokens"] == 900 else ""

    with chat_server(script) as server:
        settings = JudgeSettings("m", server.url, concurrency=2, retries=0, max_tokens=900)
        first, again = (grade_answers(essays(10), settings) for _ in range(2))
    assert [verdict.score for verdict in first.verdicts.values()] == [4] * 10
    assert first.calls <= 10 + 2 * 2
    assert "refuses temperature 0" in first.warnings[0]
    assert again.warnings == first.warnings


@pytest.mark.parametrize(
    "header",
    [
        lambda: {"Retry-After": "0.3"},
        lambda: {"retry-after-ms": "300"},
        lambda: {"Retry-After": formatdate(time.time() + 1.4, usegmt=True)},
    ],
)
def test_retry_after_is_obeyed(header):
    arrivals = []

    def script(request):
        arrivals.append(time.monotonic())
        return error(429, headers=header()) if request.number == 1 else GOOD

    assert grade_one(script)[0].score == 4
    assert arrivals[1] - arrivals[0] >= 0.3


def test_an_unreadable_reply_is_asked_for_again_with_a_reminder():
    verdict, grading, _ = grade_one(lambda request: GOOD if "务必" in request.prompt else "不错")
    assert (verdict.score, grading.calls, grading.input_tokens) == (4, 2, 200)


def test_a_missing_key_is_no_error_until_the_server_refuses():
    assert grade_one(lambda _: GOOD)[0].score == 4
    assert "set PEDIABENCH_JUDGE_API_KEY" in grade_one(lambda _: error(401))[1].stopped


@pytest.mark.parametrize("reply", [error(401, message=f"Bad key {KEY}"), f"{KEY}\n{GOOD}", KEY])
def test_an_echoed_key_reaches_no_result_or_file(reply, monkeypatch, tmp_path):
    monkeypatch.setenv("PEDIABENCH_JUDGE_API_KEY", KEY)
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path))
    _, grading, requests = grade_one(lambda _: reply)
    assert requests[0].key == KEY
    assert "[key]" in repr(grading)
    assert KEY not in repr(grading)
    assert KEY.encode() not in (tmp_path / "verdicts.sqlite3").read_bytes()


def test_no_endpoint_sees_another_endpoints_credentials(monkeypatch):
    monkeypatch.setenv("PEDIABENCH_JUDGE_API_KEY", "main-key")
    monkeypatch.setenv("SPARE_KEY", "spare-key")
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: for-openai\nX-Key: for-openai")
    with chat_server(lambda _: GOOD) as main, chat_server(lambda _: GOOD) as other:
        models = ("a", f"b,url={other.url}", f"c,url={other.url},key_env=SPARE_KEY")
        grade_answers([essay(1)], JudgeSettings(models, main.url))
    requests = main.requests + other.requests
    assert {r.model: r.key for r in requests} == {"a": "main-key", "b": "none", "c": "spare-key"}
    assert "for-openai" not in repr(requests)


def test_openai_gets_its_account_headers(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a:b")
    with chat_server(lambda _: GOOD) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        grade_answers([essay(1)], JudgeSettings("m"))
    expected = {"openai-organization": "org", "openai-project": "project", "x-team": "a:b"}
    assert expected.items() <= server.requests[0].headers.items()


def test_answers_are_not_sent_on_by_a_redirect_or_a_proxy(monkeypatch):
    with chat_server(lambda _: GOOD) as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        moved = error(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        assert "307" in grade_one(lambda _: moved)[1].stopped
    assert not elsewhere.requests


@pytest.fixture
def transformers_serve(small_model, tmp_path):
    """A real OpenAI-compatible server. Its small model proves the plumbing, never quality."""
    pytest.importorskip("fastapi", reason="install transformers[serving] to test a real server")
    url = unused_url()
    address = urlsplit(url)
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", small_model]
    command += ["--host", address.hostname, "--port", str(address.port), "--dtype", "float32"]
    with serving(command, url.replace("/v1", "/health"), tmp_path / "serve.log"):
        yield url


def test_a_model_that_cannot_follow_the_format_gives_no_grade(
    transformers_serve, small_model, short_rubric
):
    settings = JudgeSettings(
        small_model, transformers_serve, rubric=short_rubric, retries=0, max_tokens=12
    )
    check_judge(settings)
    grading = grade_answers([case(1)], settings)
    assert "cut off" in grading.verdicts["ca-0001"].reason
    assert (grading.calls, grading.output_tokens, grading.stopped) == (1, 12, None)
    with pytest.raises(PediaBenchError, match="does not know this model"):
        check_judge(replace(settings, models=("another",)))
