"""The HTTP client that the tested model and the judge share, with its connection and payloads."""

import json
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import closing

import pytest

from pediabench_lm.core.records import Reply
from pediabench_lm.models.addresses import endpoint_urls
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.client import Endpoint, HttpClient
from pediabench_lm.models.connection import LONGEST_RESPONSE, proxy_for
from pediabench_lm.models.failures import Failure
from tests.support.chat_server import Response, chat_server, delta, error, stream, unused_url

KEY = "sk-0123456789abcdef"
PAYLOAD = {"model": "m", "messages": [{"role": "user", "content": "问"}]}


def client_of(url, usage=None, **options):
    refused = Failure("wrong_key", values={"source": "the key"})
    options = {"secrets": (KEY,), "timeout": 20, "retries": 1, "key_failure": refused} | options
    headers = {"Authorization": f"Bearer {KEY}"}
    endpoint = Endpoint(endpoint_urls(url, "chat/completions"), headers, **options)
    return closing(HttpClient(endpoint, usage or UsageMeter()))


def complete(url, fields=None, usage=None, **options):
    with client_of(url, usage, **options) as client:
        return client.complete(PAYLOAD | (fields or {}), threading.Event())


def outcome_of(response):
    with chat_server(lambda _: response) as server:
        return complete(server.url), len(server.requests)


def completion(message, finish="stop", tokens=3, **choice):
    usage = {} if tokens is None else {"usage": {"prompt_tokens": 9, "completion_tokens": tokens}}
    return {"choices": [{"message": message, "finish_reason": finish, **choice}], **usage}


NOT_THE_MODELS_OWN = {
    "no finish reason": Response("", None),
    "only spaces and no finish reason": Response("\n ", None),
    "no completion tokens": Response(body=completion({"content": ""}, tokens=0)),
    "no usage": Response(body=completion({"content": ""}, tokens=None)),
    "cut off after no tokens": Response(body=completion({"content": ""}, "length", 0)),
    "cut off with no usage": Response(body=completion({"content": ""}, "length", None)),
    "marked thinking that broke off": Response("<think>先看", None),
    "cancelled": Response("对", "CANCELLED"),
    "stream without an end": stream(delta(content="对")),
    "stream that a gateway ends": stream(delta(content="对"), "data: [DONE]"),
    "stream with a damaged event": stream('data: {"cho', delta("stop", content="对")),
    "stream with an error": stream(delta(content="对"), error(500, 500).body, delta("stop")),
    "stream with an error event": stream(delta("stop", content="对"), "event: error\ndata: Oh"),
    "stream that ends in an error": stream(delta(content="对"), delta("error"), delta("stop")),
    "torn stream": stream(delta("stop", content="对"), ": " + "-" * 500, torn=True),
    "stream of keep-alive lines": stream(": OPENROUTER PROCESSING"),
    "empty stream": stream(delta("stop", content="")),
    "empty message": Response(body=completion({})),
    "only a role": Response(body=completion({"role": "assistant"})),
    "thinking that broke off": Response(None, None, {"reasoning": "先看"}),
    "error in the choice": Response(body=completion({"content": "对"}, error={"code": 502})),
    "503 that mentions a filter": error(503, "content_filter", "The filter is down."),
    "429 that mentions a filter": error(429, message="content_filter quota reached"),
    "gateway's 503 that mentions a filter": error(200, 503, "content_filter is down"),
    "undeclared GBK": Response(
        body=json.dumps(completion({"content": "对"}), ensure_ascii=False).encode("gbk")
    ),
}


@pytest.mark.parametrize("response", NOT_THE_MODELS_OWN.values(), ids=NOT_THE_MODELS_OWN)
def test_what_the_model_did_not_write_is_retried_and_then_a_failure(response):
    outcome, calls = outcome_of(response)
    assert (outcome.kind, calls) == ("retryable", 2)


@pytest.mark.parametrize(
    ("text", "reason", "finish"), [("", "stop", "stop"), (None, "length", "cut_off")]
)
def test_a_models_own_empty_answer_is_a_reply(text, reason, finish):
    assert outcome_of(Response(text, reason)) == (Reply("", finish), 1)


@pytest.mark.parametrize(
    ("encoding", "declared"), [("utf-8", "ISO-8859-1"), ("utf-8", "gbk"), ("gbk", "GBK")]
)
def test_chinese_is_read_right_whatever_the_charset_header_says(encoding, declared):
    body = json.dumps(completion({"content": "对"}), ensure_ascii=False).encode(encoding)
    headers = {"Content-Type": f"text/plain; charset={declared}"}
    assert outcome_of(Response(body=body, headers=headers))[0].text == "对"


@pytest.mark.parametrize(
    ("response", "text", "finished"),
    [
        (Response("对", message={"reasoning": "想"}), "对", True),
        (Response("对", message={"reasoning": "想", "reasoning_content": "想"}), "对", True),
        (
            Response([{"type": "thinking", "thinking": "想"}, {"type": "text", "text": "对"}]),
            "对",
            True,
        ),
        (Response(None, message={"reasoning_content": "想"}), "", True),
        (Response("对", "length", {"reasoning_content": "想"}), "对", True),
        (Response("想", "length", {"reasoning_content": "想"}), "", False),
        (
            Response(
                "对", message={"reasoning_details": [{"type": "reasoning.text", "text": "想"}]}
            ),
            "对",
            True,
        ),
        (Response([{"type": "thinking", "thinking": [{"type": "text", "text": "想"}]}]), "", True),
        (stream(delta(reasoning_content="想"), delta(content="对"), delta("stop")), "对", True),
        (stream(delta(content=[{"type": "thinking", "thinking": "想"}]), delta("stop")), "", True),
        (stream(delta(reasoning="想"), delta("length"), delta("stop")), "", False),
        (
            stream(
                {"type": "content_block_delta", "delta": {"thinking": "想"}},
                "event: ping\ndata: {}",
                {"type": "content_block_delta", "delta": {"text": "对"}},
                {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
            ),
            "对",
            True,
        ),
        (Response("", "length", {"reasoning_content": "想"}), "", False),
    ],
)
def test_thinking_is_kept_apart(response, text, finished):
    reply, _ = outcome_of(response)
    assert (reply.text, reply.thinking.read(), reply.thinking.finished) == (text, "想", finished)


def test_thinking_that_the_server_hides_shows_that_a_cut_off_text_is_the_answer():
    body = completion({"content": "对，因"}, "length", 90)
    assert outcome_of(Response(body=body))[0].thinking is None
    body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 87}
    assert outcome_of(Response(body=body))[0].thinking.finished


def test_a_response_too_long_to_store_is_a_failure():
    long = "a" * LONGEST_RESPONSE
    for response in (Response(long), stream(delta("stop", content=long))):
        assert outcome_of(response)[0].kind == "rejected"
    assert outcome_of(stream(f": {long}", delta("stop", content="对")))[0].text == "对"


def test_a_stream_is_joined_exactly_and_its_usage_counted():
    text, thought, usage = "对 \n\n因为\u2028data: [DONE]", "想 一\n想", UsageMeter()
    with chat_server(lambda _: Response(text, message={"reasoning": thought})) as server:
        reply = complete(server.url, {"stream": True}, usage)
    assert (reply.text, reply.finish, reply.thinking.read()) == (text, "stop", thought)
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (1, 100, 10)


def test_a_plain_completion_may_be_streamed_with_any_line_ends():
    events = (
        {"choices": [{"text": t, "finish_reason": r}]} for t, r in [("对", ""), ("。", "stop")]
    )
    body = stream(*events).body.replace(b"\n", b"\r\n").replace(b"data: ", b"data:")
    assert outcome_of(Response(body=body))[0].text == "对。"


@pytest.mark.parametrize(
    "message",
    [
        "parameter.enable_thinking must be set to false for non-streaming calls",
        "This model only support stream mode, please enable the stream parameter.",
        "enable thinking can not be support when `stream=False`.",
        "该模型仅支持流式调用",
    ],
)
def test_streaming_is_taken_up_when_the_server_needs_it(message):
    with chat_server(lambda r: "对" if r.body.get("stream") else error(400, message=message)) as s:
        assert complete(s.url).text == "对"
        assert complete(s.url, {"stream": False}).kind == "rejected"


@pytest.mark.parametrize(
    "again", [b"\r\n: keep-alive\n", b"\r\n", b"X"], ids=["comments", "empty lines", "headers"]
)
def test_a_trickle_does_not_defeat_the_timeout(again):
    with chat_server(lambda _: Response(keep_alive=again)) as server:
        start = time.monotonic()
        assert "within 0.3 s" in str(complete(server.url, timeout=0.3, retries=0))
        assert time.monotonic() - start < 10


def test_empty_fields_are_never_sent():
    empty = {"stop": [], "stop_sequences": [None], "seed": None, "user": "", "logit_bias": {}}
    with chat_server(lambda _: "对") as server:
        complete(server.url, empty | {"temperature": 0, "enable_thinking": False})
    assert server.requests[0].body == PAYLOAD | {"temperature": 0, "enable_thinking": False}


@pytest.mark.parametrize(
    ("field", "message", "instead"),
    [
        ("seed", 'Invalid JSON payload received. Unknown name "seed"', {}),
        ("stop", "Unsupported parameter: 'stop'", {}),
        ("temperature", "该模型不支持temperature参数", {}),
        ("temperature", "temperature参数非法", {}),
        ("temperature", "invalid temperature: only 1 is allowed for this model", {}),
        ("seed", "[{'loc': ['body', 'seed'], 'msg': 'Extra inputs are not permitted'}]", {}),
        ("stop_sequences", "stop_sequences: not supported", {}),
        ("stream_options", "未知参数：stream_options", {}),
        ("max_tokens", "不支持max_tokens参数", {"max_completion_tokens": 9}),
        ("max_completion_tokens", "Unknown field max_completion_tokens", {"max_tokens": 9}),
        (
            "max_tokens",
            "Use 'max_completion_tokens' instead of 'max_tokens'",
            {"max_completion_tokens": 9},
        ),
    ],
)
def test_a_refused_field_is_renamed_or_else_dropped_unless_the_user_set_it(field, message, instead):
    with chat_server(lambda r: error(400, "1210", message) if field in r.body else "对") as server:
        assert complete(server.url, {field: 9}).text == "对"
        assert server.requests[-1].body == PAYLOAD | instead
        assert isinstance(complete(server.url, {field: 9}, required=[field]), Reply) is bool(
            instead
        )


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens can only be up to 4096",
        "不支持该max_tokens，最大为4096个",
        "'max_tokens' or 'max_completion_tokens' is too large: not supported",
    ],
)
def test_a_limit_that_is_too_high_is_not_renamed(message):
    with chat_server(lambda _: error(400, message=message)) as server:
        assert complete(server.url, {"max_tokens": 8192}).kind == "rejected"
    assert len(server.requests) == 1


def test_a_refusal_counts_only_once_leaving_the_field_out_has_helped():
    echo = error(400, message="Unsupported input: {'temperature': 0, 'max_tokens': 9}")
    payload = PAYLOAD | {"temperature": 0, "max_tokens": 9}
    with chat_server(lambda _: echo) as server, client_of(server.url, retries=0) as client:
        assert client.complete(payload, threading.Event()).kind == "rejected"
        server.script = lambda _: "对"
        client.complete(payload, threading.Event())
    assert server.requests[-1].body == client.as_sent(payload) == payload


@pytest.mark.parametrize(
    ("status", "followed"), [(307, True), (308, True), (301, False), (302, False)]
)
def test_only_redirects_that_repeat_the_request_are_followed(status, followed):
    moved = error(status, headers={"Location": "/new/v1/chat/completions"})
    with chat_server(lambda r: "对" if r.path.startswith("/new") else moved) as server:
        assert isinstance(complete(server.url), Reply) is followed
    assert [request.key for request in server.requests] == [KEY] * (1 + followed)


def test_a_redirect_to_another_server_or_in_a_circle_is_fatal():
    with chat_server(lambda _: "对") as other:
        for place in (f"{other.url}/chat/completions", "/v1/chat/completions"):
            assert outcome_of(error(307, headers={"Location": place}))[0].kind == "fatal"
    assert not other.requests


def test_netrc_does_not_replace_the_key(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with chat_server(lambda _: "对") as server:
        complete(server.url)
    assert server.requests[0].key == KEY


def test_only_other_machines_are_reached_through_the_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "direct.invalid")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    for host in ("localhost", "127.0.0.2", "[::1]", "0.0.0.0", "llm.localhost", "direct.invalid"):
        assert proxy_for(f"http://{host}:8000/v1") is None
    with chat_server(lambda _: "对") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert complete("http://model.invalid/v1").text == "对"
        for own in (Response(status=502, body="<html>"), error(407), Response(drop=True)):
            proxy.script = lambda _, own=own: own
            assert f"the proxy {proxy.url[:-3]}" in str(complete("http://model.invalid/v1"))
    address = unused_url().removesuffix("/v1")
    monkeypatch.setenv("http_proxy", address.replace("//", "//me:password@"))
    failure = complete("http://model.invalid/v1")
    assert f"the proxy {address}" in str(failure) and "password" not in str(failure)


def test_keys_in_urls_never_show():
    secret = "AIzaSyA1234567890abcdefghijklmnop"
    echo = error(400, message=f"Bad call to https://me:{secret}@host/{secret}/v1?key={secret}")
    for failure in (outcome_of(echo)[0], complete(f"{unused_url()}/{secret}?key={secret}")):
        assert isinstance(failure, Failure) and secret not in str(failure)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="install openssl to test certificates")
def test_certificates_are_checked_and_the_environment_can_add_one(tmp_path, monkeypatch):
    pem, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    words = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    words += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*words.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    with chat_server(lambda _: "对", context) as server:
        assert "CERTIFICATE_VERIFY_FAILED" in str(complete(server.url))
        assert complete(server.url, verify=pem).text == "对"
        assert complete(server.url, verify=False).text == "对"
        for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
            with monkeypatch.context() as patch:
                patch.setenv(variable, pem)
                assert complete(server.url).text == "对"
                assert isinstance(complete(server.url.replace("127.0.0.1", "localhost")), Failure)
