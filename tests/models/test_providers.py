import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.core.messages import catalog
from pediabench_lm.core.records import finish_of
from pediabench_lm.models.failures import KINDS
from pediabench_lm.models.providers import RULES, classify_error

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


@given(st.integers(200, 599), BODIES)
def test_any_body_gives_one_short_line(status, content):
    message = str(classify_error(status, content))
    assert len(message) < 320
    assert "\n" not in message
