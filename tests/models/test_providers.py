"""Each provider's errors, and a stand-in for it on loopback, made from its docs and reports."""

import json
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.core.messages import catalog
from pediabench_lm.core.records import finish_of
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.failures import KINDS
from pediabench_lm.models.providers import RULES, classify_error
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.chat_server import Response, chat_server, delta, error, stream
from tests.support.judges import essay

OPENAI = "https://api.openai.com/v1"
DASHSCOPE = "https://dashscope.aliyuncs.com/compatible-mode/v1"
QUOTA = "You exceeded your current quota."


def body(code, message="Failed."):
    return {"error": {"code": code, "message": message}}


@pytest.mark.parametrize(
    ("status", "content", "url", "kind", "words"),
    [
        (429, body("insufficient_quota", QUOTA), OPENAI, "fatal", "balance"),
        (429, body("insufficient_quota", QUOTA), DASHSCOPE, "retryable", "rate limit"),
        (429, body("rate_limit_exceeded"), OPENAI, "retryable", "rate limit"),
        (400, body("Arrearage"), DASHSCOPE, "fatal", "balance"),
        (400, body("data_inspection_failed"), DASHSCOPE, "blocked", "filter"),
        (400, {"code": "DataInspectionFailed", "message": ""}, "", "blocked", "filter"),
        (402, "", "", "fatal", "balance"),
        (400, body("invalid_request_error", "Content Exists Risk"), "", "blocked", "filter"),
        (400, body("invalid_request_error", "Model Not Exist"), "", "fatal", "model"),
        (429, body("1113"), "", "fatal", "balance"),
        (429, body("1302"), "", "retryable", "rate limit"),
        (400, body(1301), "", "blocked", "filter"),
        (400, body("1211"), "", "fatal", "model"),
        (400, body("content_filter"), "", "blocked", "filter"),
        (401, body("invalid_api_key"), "", "fatal", "key"),
        (400, [body(400, "API key not valid.")], "", "fatal", "key"),
        (403, "", "", "fatal", "denied"),
        (404, {"error": 'model "x" not found, try pulling it'}, "", "fatal", "model"),
        (404, {"detail": "Not Found"}, "", "fatal", "/v1"),
        (400, body(400, "The maximum context length of this model is 8"), "", "rejected", "length"),
        (413, "", "", "rejected", "413"),
        (408, "", "", "retryable", "408"),
        (409, "", "", "retryable", "409"),
        (503, None, "", "retryable", "503"),
        (502, "<html><title>Bad Gateway</title>model not found", "", "retryable", "Bad Gateway"),
    ],
)
def test_errors_read_the_same_parsed_or_raw(status, content, url, kind, words):
    raw = content if isinstance(content, str) else json.dumps(content)
    for form in (content, raw, raw.encode()):
        failure = classify_error(status, form, url)
        assert failure.kind == kind
        assert words in str(failure)


def minimax(code):
    return {"choices": None, "base_resp": {"status_code": code, "status_msg": "Failed."}}


EXAMPLES = {
    "filter out of order": (400, body(400, "The content_filter is unavailable."), "", "retryable"),
    "MiniMax filter code": (200, minimax(1026), "", "blocked"),
    "MiniMax filter": (500, body("api_error", "output new_sensitive (1027)"), "", "blocked"),
    "MiniMax balance": (200, minimax(1008), "", "fatal"),
    "MiniMax key": (200, minimax(1004), "", "fatal"),
    "MiniMax rate limit": (200, minimax(1002), "", "retryable"),
    "MiniMax bad request": (200, minimax(2013), "", "rejected"),
    "filter code": (400, body("InputTextSensitiveContentDetected"), "", "blocked"),
    "filter message": (400, body("invalid_request_error", "Content Exists Risk"), "", "blocked"),
    "Zhipu filter": (400, body("1301"), "", "blocked"),
    "OpenRouter moderation": (403, body(403, "Your input was flagged for harm"), "", "blocked"),
    "payment required": (402, "", "", "fatal"),
    "Alibaba's filter behind a gateway": (
        200,
        body(502, "Input data may contain inappropriate content."),
        "",
        "blocked",
    ),
    "Zhipu balance": (429, body("1113"), "", "fatal"),
    "balance message": (400, body("Arrearage"), DASHSCOPE, "fatal"),
    "DashScope quota": (429, body("insufficient_quota"), DASHSCOPE, "retryable"),
    "OpenAI quota": (429, body("insufficient_quota"), OPENAI, "fatal"),
    "quota behind a gateway": (429, body("insufficient_quota"), "", "retryable"),
    "unauthorized": (401, "", "", "fatal"),
    "key message": (400, body(400, "API key not valid."), "", "fatal"),
    "Zhipu model": (400, body("1211"), "", "fatal"),
    "model message": (400, body(None, "Model Not Exist"), "", "fatal"),
    "Zhipu locked account": (429, body("1112"), "", "fatal"),
    "forbidden": (403, "", "", "fatal"),
    "not found": (404, "", "", "fatal"),
    "redirect": (302, "", "", "fatal"),
    "too many requests": (429, body("content_filter"), "", "retryable"),
    "try again": (408, "", "", "retryable"),
    "bad request": (413, "", "", "rejected"),
    "any other": (503, body("content_filter"), "", "retryable"),
}


@pytest.mark.parametrize("name", RULES)
def test_every_row_has_an_example_that_it_decides(name, monkeypatch):
    *error, kind = EXAMPLES[name]
    assert classify_error(*error).kind == kind
    monkeypatch.setitem(RULES, name, replace(RULES[name], failure="this row"))
    assert classify_error(*error).code == "this row"


@pytest.mark.parametrize(
    ("status", "code", "message", "kind"),
    [
        (400, "bio_policy", "", "blocked"),
        (400, "invalid_prompt", "We've limited access to this content for safety.", "blocked"),
        (400, "invalid_prompt", "The prompt is not a string.", "rejected"),
        (400, "InputTextRiskDetection", "", "blocked"),
        (200, 502, "Provider returned error", "retryable"),
    ],
)
def test_filters_with_codes_of_their_own(status, code, message, kind):
    assert classify_error(status, body(code, message)).kind == kind


def test_every_failure_has_its_words():
    assert {f"failure_{code}" for code in KINDS} <= catalog().keys()


def test_a_filter_is_known_by_its_type_beside_a_numeric_code():
    assert classify_error(400, {"error": {"code": 400, "type": "content_filter"}}).kind == "blocked"


def test_a_quota_error_from_an_unknown_provider_is_fatal_only_if_it_lasts():
    failure = classify_error(429, body("insufficient_quota", QUOTA), "http://localhost:4000/v1")
    assert (failure.kind, failure.is_fatal) == ("retryable", True)


@pytest.mark.parametrize("padding", [0, 185])
def test_an_echoed_key_is_removed_even_where_the_message_is_cut(padding):
    key = "sk-0123456789abcdef"
    assert "sk-0" not in str(classify_error(401, "x" * padding + key, secrets=[key]))


@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        ("stop", "stop"),
        ("length", "cut_off"),
        ("content_filter", "blocked"),
        ("sensitive", "blocked"),
        (None, "unknown"),
        ({}, "unknown"),
    ],
)
def test_finish_reasons(reason, finish):
    assert finish_of(reason) == finish


KEYS = st.sampled_from(["error", "code", "message", "detail"])
BODIES = st.recursive(
    st.none() | st.integers() | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)


@settings(max_examples=50)
@given(st.integers(200, 599), BODIES)
def test_any_body_gives_one_short_line(status, content):
    message = str(classify_error(status, content))
    assert len(message) < 320
    assert "\n" not in message


KEY = "sk-0123456789abcdef"


@dataclass(frozen=True)
class Provider:
    base: str  # the published URL, after the host
    block: Response
    thinking: str = "reasoning_content"
    refuses: dict = field(default_factory=dict)  # a request field, and the message
    needs_stream: bool = False
    key_header: str = "authorization"
    endpoint: str = ""  # where it is not the base with /chat/completions

    def reply(self, request, text, blocks):
        if KEY not in request.headers.get(self.key_header, ""):
            return error(401)
        if not all(value or value == 0 for value in request.body.values()):
            return error(400, message="A field is empty.")
        for name in sorted(self.refuses.keys() & request.body.keys()):
            return error(400, message=self.refuses[name])
        if self.needs_stream and not request.body.get("stream"):
            return error(400, message="This model only support stream mode.")
        return self.block if blocks else Response(text, message={self.thinking: "想"})


def json_error(status, **fields):
    return Response(status=status, body={"error": fields})


OPENAI_REFUSES = {
    "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
    "stop": "Unsupported parameter: 'stop' is not supported with this model.",
}
PROVIDERS = {
    "OpenAI": Provider("/v1", Response(None, message={"refusal": "No."}), refuses=OPENAI_REFUSES),
    "Azure": Provider(
        "/openai/deployments/m?api-version=2024-10-21",
        error(400, "content_filter"),
        key_header="api-key",
    ),
    "Azure, on output": Provider("/openai/v1/", Response("对", "content_filter")),
    "DashScope": Provider("/compatible-mode/v1", error(400, "data_inspection_failed")),
    "DashScope, streamed": Provider(
        "/compatible-mode/v1",
        stream(delta(content="对"), error(400, "data_inspection_failed").body),
        needs_stream=True,
    ),
    "DeepSeek": Provider("", error(400, "invalid_request_error", "Content Exists Risk")),
    "Zhipu": Provider(
        "/api/paas/v4/", error(400, "1301"), refuses={"temperature": "temperature参数非法"}
    ),
    "Zhipu, on output": Provider("/api/paas/v4", Response("对", "sensitive")),
    "Ark": Provider("/api/v3", error(400, "InputTextSensitiveContentDetected")),
    "Moonshot": Provider(
        "/v1",
        json_error(400, code=400, type="content_filter"),
        refuses={"temperature": "invalid temperature: only 1 is allowed for this model"},
    ),
    "MiniMax": Provider("/v1", error(422, message="input new_sensitive (1026)")),
    "MiniMax, status": Provider("/v1", Response(body={"base_resp": {"status_code": 1027}})),
    "MiniMax, flag": Provider("/v1", Response(body={"choices": None, "output_sensitive": True})),
    "Gemini": Provider(
        "/v1beta/openai/",
        Response(body={"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        refuses={"seed": 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'},
    ),
    "Gemini, by a gateway": Provider("/v1", Response(None, "SAFETY")),
    "OpenRouter": Provider("/api/v1", error(403, 403, "Your input was flagged."), "reasoning"),
    "OpenRouter, passed on": Provider(
        "/api/v1", json_error(400, code=400, metadata={"raw": "data_inspection_failed"})
    ),
    "a bare host with /v1": Provider(
        "", error(400, "sensitive_words_detected"), "reasoning", endpoint="/v1/chat/completions"
    ),
}


@pytest.fixture(params=PROVIDERS)
def served(request):
    """The server, its published URL, and the provider."""
    provider = PROVIDERS[request.param]
    with chat_server(None) as server:
        path = urlsplit(provider.base).path.rstrip("/")
        server.endpoints = (provider.endpoint or f"{path}/chat/completions",)
        yield server, server.url.removesuffix("/v1") + provider.base, provider
    assert {urlsplit(r.path).query for r in server.requests} == {urlsplit(provider.base).query}


@pytest.mark.slow
def test_a_run_finishes_with_its_thinking_and_its_blocks(served, tmp_path):
    server, url, provider = served
    order = {}

    def script(request):
        return provider.reply(request, "对", order.setdefault(request.prompt, len(order)) < 4)

    server.script = script
    arguments = {"model": "m", "base_url": url, "api_key": KEY, "num_concurrent": 1}
    asked = RunSettings(tmp_path, "local-chat-completions", arguments, "pediabench_tof", limit=6)
    assert run_model(asked).problem is None
    run = load_run(tmp_path)
    replies = sorted(
        (r.text, r.finish, r.thinking and r.thinking.read()) for r in run.replies.values()
    )
    assert replies == [("", "blocked", None)] * 4 + [("对", "stop", "想")] * 2
    temperature = run.provenance.setups["tof"].generation["temperature"]
    assert temperature == (None if "temperature" in provider.refuses else 0)
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_judge_grades_and_its_blocks_reach_the_fallback(served, monkeypatch):
    server, url, provider = served
    monkeypatch.setenv("PEDIABENCH_JUDGE_API_KEY", KEY)
    server.script = lambda r: provider.reply(
        r, "综合评分：4分", r.model == "m" and "第2" in r.prompt
    )
    verdicts = grade_answers(
        [essay(1), essay(2)], JudgeSettings("m", url, fallback="spare")
    ).verdicts
    assert [(v.score, v.judge) for v in verdicts.values()] == [(4, "m"), (4, "spare")]
    alone = grade_answers([essay(2)], JudgeSettings("m", url))
    assert "content filter" in alone.verdicts["es-0002"].reason and not alone.stopped


@pytest.mark.slow
@pytest.mark.parametrize("base", ["", "/v1", "/anthropic", "/v1/messages"])
def test_anthropic_gets_no_null_stop_and_its_blocks_are_read(base, tmp_path):
    blocks = [{"type": "thinking", "thinking": "想"}, {"type": "text", "text": "对"}]

    def script(request):
        reason = "refusal" if request.number == 1 else "end_turn"
        return Response(body={"content": blocks, "stop_reason": reason})

    with chat_server(script) as server:
        server.endpoints = ("/v1/messages",)
        arguments = {"model": "m", "base_url": server.url[:-3] + base, "api_key": KEY}
        options = {"limit": 2, "reasoning": True}
        run_model(RunSettings(tmp_path, "anthropic-chat", arguments, "pediabench_tof", **options))
    replies = load_run(tmp_path).replies.values()
    assert {(r.text, r.finish) for r in replies} == {("", "blocked"), ("对", "stop")}
    assert not any("stop_sequences" in request.body for request in server.requests)
