import json
import os
import random
import time

import pytest
from lm_eval.api.registry import get_model

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Reply
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.chat_server import Response, chat_server, error, unused_url
from tests.support.harness import evaluate
from tests.support.servers import question_in, replies_in, run_against

KEY = "sk-0123456789abcdef"
TARGET = "tof-0005"
TARGET_SHARD = (4, 12)  # it and one other question


def one_question_gets(response):
    return lambda request: response if question_in(request).id == TARGET else "对"


def bodies(server):
    return sorted(json.dumps(request.body, sort_keys=True) for request in server.requests)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "path", "arguments"),
    [
        ("local-chat-completions", "chat/completions", {}),
        ("openai-chat-completions", "chat/completions", {}),
        ("local-completions", "completions", {"tokenizer_backend": None}),
        ("local-completions", "completions", {"tokenizer_backend": "huggingface"}),
    ],
)
def test_both_routes_send_the_same_requests(backend, path, arguments, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    arguments = arguments | {"key_env": "OPENAI_API_KEY"}
    if arguments.get("tokenizer_backend"):
        from tests.support.tiny_models import byte_tokenizer

        byte_tokenizer().save_pretrained(tmp_path / "tokenizer")
        arguments = arguments | {"tokenizer": str(tmp_path / "tokenizer"), "max_length": 300}
    templated = arguments.get("tokenizer_backend", "none needed") is not None
    with chat_server(lambda _: "对") as ours, chat_server(lambda _: "对") as stock:
        arguments = arguments | {"model": "m", "base_url": f"{ours.url}/{path}"}
        outcome = run_model(RunSettings(tmp_path / "run", backend, arguments, "pediabench_tof"))
        lm = get_model(backend)(**arguments | {"base_url": f"{stock.url}/{path}"})
        evaluate(lm, "pediabench_tof", apply_chat_template=templated, metadata=arguments)
    assert bodies(ours) == bodies(stock)
    assert outcome.answered == len(stock.requests) == 24
    assert {request.key for request in ours.requests + stock.requests} == {KEY}


@pytest.mark.slow
@pytest.mark.parametrize(("more", "expected"), [("", 8), ("num_concurrent=1", 1)])
def test_calls_run_side_by_side(more, expected, tmp_path):
    with chat_server(lambda _: Response("对", delay=0.05 * expected)) as server:
        run_against(server, tmp_path, more, limit=10)
    assert server.most_at_once == expected


@pytest.mark.parametrize(
    ("response", "reply"),
    [
        (Response("对，因为", "length"), Reply("对，因为", "cut_off")),
        (
            Response(None, "length", {"reasoning_content": "嗯"}),
            Reply("", "cut_off", thinking_of("嗯", finished=False)),
        ),
        (Response("对", None), Reply("对", "unknown")),
        (Response("对\ud800\u2028"), Reply("对\ufffd\u2028", "stop")),
        (Response([{"type": "thinking"}, {"type": "text", "text": "错"}]), Reply("错", "stop")),
        (Response(body={"choices": [{"message": {"content": "错"}}]}), Reply("错", "unknown")),
        (Response("对", "content_filter"), Reply("", "blocked")),
        (Response(body={"choices": [{"finish_reason": "sensitive"}]}), Reply("", "blocked")),
        (error(400, "data_inspection_failed"), Reply("", "blocked")),
        (error(200, "1301"), Reply("", "blocked")),
    ],
)
def test_answers_that_count_as_replies(response, reply, tmp_path):
    with chat_server(one_question_gets(response)) as server:
        outcome = run_against(server, tmp_path, shard=TARGET_SHARD, gen_kwargs="max_gen_toks=9")
    assert outcome.problem is None
    assert replies_in(tmp_path)[TARGET] == reply
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("response", "tries"),
    [
        (error(500), 5),
        (error(429), 5),
        (error(429, headers={"Retry-After": "3600"}), 1),
        (error(400, message="The prompt is malformed."), 1),
        (error(403), 1),
        (Response(drop=True), 5),
        (Response("对", torn=True), 5),
        (Response("对", "insufficient_system_resource"), 5),
        (Response(body="<html>Sign in</html>"), 5),
        (Response(body={"choices": []}), 5),
        (Response(body={"choices": [{"index": 0}]}), 5),
        (Response(body={"choices": [{"index": 0, "text": "对"}]}), 5),
        (Response(body={"stop_reason": "end_turn"}), 5),
        (Response(body=[1]), 5),
        (Response(7), 5),
        (Response("", None), 5),
        (error(503, "content_filter"), 5),
    ],
)
def test_one_failed_call_is_left_missing_and_retried_by_the_next_run(response, tries, tmp_path):
    with chat_server(one_question_gets(response)) as server:
        outcome = run_against(server, tmp_path, shard=TARGET_SHARD)
        assert (outcome.answered, list(outcome.failures)) == (1, [TARGET])
        assert TARGET not in replies_in(tmp_path) and TARGET in outcome.problem
        assert len(server.requests) == 1 + tries
        server.script, server.requests[:] = lambda _: "错", []
        assert run_against(server, tmp_path, shard=TARGET_SHARD).problem is None
    assert [question_in(request).id for request in server.requests] == [TARGET]


@pytest.mark.slow
def test_one_timeout_cancels_nothing_else(tmp_path):
    with chat_server(one_question_gets(Response("对", delay=30))) as server:
        outcome = run_against(server, tmp_path, "timeout=2,max_retries=1")
    assert outcome.answered == 23 and "within 2 s, the timeout" in outcome.failures[TARGET]


def test_retry_after_is_obeyed(tmp_path):
    times = []

    def script(request):
        times.append(time.monotonic())
        return error(429, headers={"Retry-After": "0.3"}) if request.number == 1 else "对"

    with chat_server(script) as server:
        assert run_against(server, tmp_path, limit=1).answered == 1
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("response", [error(401), error(402), error(404), error(503)])
def test_a_run_that_only_fails_stops_early(response, tmp_path):
    with chat_server(lambda _: response) as server:
        more = "num_concurrent=1,max_retries=1"
        outcome = run_against(server, tmp_path, more, tasks="pediabench")
    assert f"HTTP {response.status}" in outcome.stopped
    assert len(server.requests) == (64 if response.status == 503 else 3)


@pytest.mark.slow
def test_rejections_never_keep_the_rest_from_a_turn(tmp_path):
    with chat_server(lambda r: "答" if r.body["max_tokens"] > 1024 else error(400)) as server:
        outcome = run_against(server, tmp_path, "num_concurrent=1", tasks="pediabench")
    assert (outcome.answered, len(outcome.failures), bool(outcome.stopped)) == (28, 20 + 12, True)


@pytest.mark.parametrize(("words", "calls"), [("Bad (id 2026ab{:04}).", 20), ("{} too many.", 24)])
def test_only_the_same_rejection_stops_a_run_soon(words, calls, tmp_path):
    with chat_server(lambda request: error(400, message=words.format(request.number))) as server:
        run_against(server, tmp_path, "num_concurrent=1")
    assert len(server.requests) == calls


@pytest.mark.parametrize(
    ("backend", "header", "expected"),
    [
        ("local-chat-completions", "X-Team", {"authorization": f"Bearer {KEY}", "x-team": "ours"}),
        ("openai-chat-completions", "X-Team", {"authorization": f"Bearer {KEY}", "x-team": "ours"}),
        ("local-chat-completions", "api-key", {"authorization": None, "api-key": "ours"}),
        ("anthropic-chat", "X-Team", {"x-api-key": KEY, "x-team": "ours"}),
    ],
)
def test_headers_of_ones_own_keep_the_key(backend, header, expected, tmp_path, monkeypatch):
    with chat_server(lambda _: error(400, message=f"Bad request by {KEY}")) as server:
        for provider in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{provider}_API_KEY", KEY)
            monkeypatch.setenv(f"{provider}_BASE_URL", server.url)
        more = f'header={{"{header}": "ours"}}'
        outcome = run_against(server, tmp_path, more, model=backend, limit=1)
    assert {name: server.requests[0].headers.get(name) for name in expected} == expected
    assert KEY not in outcome.problem or header == "api-key"


def test_a_mistyped_address_is_named_and_does_not_claim_the_folder(tmp_path):
    assert "cannot be reached" in run_against(unused_url(), tmp_path).stopped
    with chat_server(lambda _: "对") as server:
        assert run_against(server, tmp_path).answered == 24


@pytest.mark.parametrize("backend", ["local-chat-completions", "openai-chat-completions"])
def test_a_key_is_sent_but_never_stored_or_shown(backend, tmp_path):
    with chat_server(one_question_gets(error(400, message=f"Bad request by {KEY}"))) as server:
        outcome = run_against(server, tmp_path, f"api_key={KEY}", model=backend)
        assert {request.key for request in server.requests} == {KEY}
        assert "Bad request by" in outcome.problem and KEY not in outcome.problem
        assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())
        server.script = lambda _: "对"
        renewed = "api_key=another,num_concurrent=2"
        assert run_against(server, tmp_path, renewed, model=backend).problem is None


def test_anthropics_backend_gets_its_key_and_finish_reason(tmp_path):
    body = {"content": [{"type": "text", "text": "对"}], "stop_reason": "max_tokens"}
    with chat_server(lambda _: Response(body=body)) as server:
        run_against(server, tmp_path, f"api_key={KEY}", model="anthropic-chat", limit=1)
    assert list(replies_in(tmp_path).values()) == [Reply("对", "out_of_room")]
    assert server.requests[0].headers["x-api-key"] == KEY


def test_a_base_url_that_ends_at_v1_is_completed(tmp_path):
    with chat_server(lambda _: "对") as server:
        arguments = {"model": "m", "base_url": server.url + "/"}
        run_model(RunSettings(tmp_path, "local-chat-completions", arguments, limit=1))
    assert {request.path for request in server.requests} == {"/v1/chat/completions"}


UNMARKED = "…初步看答案是A，不过还要再核对一下B和"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("response", "text", "thought"),
    [
        (Response(UNMARKED, "length"), "", UNMARKED),
        (Response("", "length", {"reasoning": UNMARKED}), "", UNMARKED),
        (Response(f"<|channel|>analysis<|message|>{UNMARKED}", "length"), "", UNMARKED),
        (Response("想</think>答案是A，因为", "length"), "答案是A，因为", "想"),
        (Response("答案是A，因为", "length", {"reasoning_content": "想"}), "答案是A，因为", "想"),
        (Response("<|channel|>analysis<|message|>想<|channel|>final<|message|>A"), "A", "想"),
    ],
)
def test_only_text_after_finished_thinking_is_an_answer(response, text, thought, stream, tmp_path):
    options = {"tasks": "pediabench_mc", "limit": 1, "gen_kwargs": {"stream": stream}}
    with chat_server(lambda _: response) as server:
        run_against(server, tmp_path, reasoning=True, **options)
    [reply] = replies_in(tmp_path).values()
    assert (reply.text, reply.thinking.finished) == (text, bool(text))
    assert thought in reply.thinking.read()


def test_a_cut_off_answer_after_hidden_thinking_still_counts(tmp_path):
    usage = {"completion_tokens": 90, "completion_tokens_details": {"reasoning_tokens": 87}}
    choice = {"message": {"content": "对，因为"}, "finish_reason": "length"}
    with chat_server(lambda _: Response(body={"choices": [choice], "usage": usage})) as server:
        run_against(server, tmp_path, reasoning=True, limit=1)
    assert [reply.text for reply in replies_in(tmp_path).values()] == ["对，因为"]


def test_a_name_with_a_5_is_not_taken_for_gpt_5(tmp_path):
    with chat_server(lambda _: "对") as server:
        run_against(server, tmp_path, "model=qwen2.5", model="openai-chat-completions", limit=1)
    [request] = server.requests
    assert (request.body["temperature"], request.body["max_tokens"]) == (0, 512)


@pytest.mark.slow
def test_the_stored_settings_are_those_used_and_the_run_still_resumes(tmp_path):
    def script(request):
        if refused := request.body.keys() & {"temperature", "stop", "max_tokens"}:
            return error(400, message=f"不支持{min(refused)}参数")
        return "对"

    with chat_server(lambda _: "对") as server:
        run_against(server, tmp_path / "greedy")
        run_against(server, tmp_path / "streamed", gen_kwargs="stream=true")
        server.script, said = script, []
        run_against(server, tmp_path / "run", limit=5)
        assert run_against(server, tmp_path / "run", notify=said.append).answered == 24
        assert run_against(server, tmp_path / "run").problem is None
        with pytest.raises(InputError, match="other settings"):
            run_against(server, tmp_path / "run", gen_kwargs="temperature=1")
    assert [notice.code for notice in said] == ["field_refused"]
    run, greedy, streamed = (load_run(tmp_path / name) for name in ("run", "greedy", "streamed"))
    [setup] = run.provenance.setups.values()
    assert (setup.generation["temperature"], setup.generation["until"]) == (None, [])
    found = run.conditions().diff(greedy.conditions(), "compare")
    assert {m.name: m.effect for m in found} == {"sampling": "warn"}
    assert streamed.conditions().diff(greedy.conditions(), "compare") == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": "pediabench_mc_ll"}, "without _ll"),
        ({"apply_chat_template": False}, "only chats"),
        ({"more": f"key_env={KEY}"}, "never the key itself"),
        ({"model": "chat"}, "Supported model names"),
    ],
)
def test_what_an_api_cannot_do_is_refused_before_any_call(settings, message, tmp_path):
    with chat_server(lambda _: "对") as server, pytest.raises(InputError, match=message):
        run_against(server, tmp_path, **settings)
    assert server.requests == []


def test_endless_rejections_end_a_stage_but_not_the_run(tmp_path, official):
    def script(request):
        return "对" if request.number == 1 or request.body["max_tokens"] > 512 else error(400)

    options = {"tasks": "pediabench_tof,pediabench_ca", "limit": 100}
    with chat_server(script) as server:
        outcome = run_against(server, tmp_path, "num_concurrent=1", **options)
    assert (outcome.answered, len(outcome.failures)) == (1 + 67, 20)
    assert "rejected" in outcome.stopped


def test_settings_that_are_not_stored_are_still_sent_and_empty_stops_are_not(tmp_path):
    hidden = {"user": "someone-private", "routing": {"tag": "assistant"}}
    with chat_server(lambda _: "someone-private 对") as server:
        run_against(server, tmp_path, gen_kwargs=hidden, reasoning=True, limit=1)
    [request] = server.requests
    assert hidden.items() <= request.body.items() and "stop" not in request.body
    assert b"someone-private" not in (tmp_path / "run.json").read_bytes()


def test_a_full_width_comma_separates_the_key_from_the_name(tmp_path):
    with chat_server(lambda _: "对") as server:
        run_against(server, tmp_path, f"model=m，api_key={KEY}", limit=1)
    assert [(request.model, request.key) for request in server.requests] == [("m", KEY)]


def test_think_end_token_cuts_the_reply_and_keeps_the_thinking(tmp_path):
    with chat_server(lambda _: "错吗END 对") as server:
        run_against(server, tmp_path, "think_end_token=END")
    reply = replies_in(tmp_path)[TARGET]
    assert (reply.text, reply.thinking.read()) == ("对", "错吗")


@pytest.mark.slow
def test_likelihood_calls_to_this_machine_skip_the_proxy_too(tmp_path, monkeypatch):
    from tests.support.tiny_models import byte_tokenizer

    byte_tokenizer().save_pretrained(tmp_path / "tokenizer")
    more = f"tokenizer={tmp_path / 'tokenizer'},num_concurrent=1,max_retries=1"
    options = {"model": "local-completions", "tasks": "pediabench_tof_ll", "limit": 1}
    with chat_server(lambda _: error(400)) as server, chat_server(lambda _: error(502)) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "other.invalid")
        run_against(server, tmp_path / "run", more, **options)
    assert server.requests and not proxy.requests
    assert os.environ["no_proxy"] == "other.invalid"


def test_retries_leave_the_global_generator_alone(tmp_path):
    before = random.getstate()
    with chat_server(lambda request: error(500) if request.number < 3 else "对") as server:
        run_against(server, tmp_path, limit=1)
    assert random.getstate() == before
