"""Each provider, played on loopback from its docs and public reports, as tested model and judge."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest

from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.chat_server import Response, chat_server, delta, error, stream
from tests.support.judges import essay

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


def test_a_run_finishes_with_its_thinking_and_its_blocks(served, tmp_path):
    server, url, provider = served
    order = {}

    def script(request):
        return provider.reply(request, "对", order.setdefault(request.prompt, len(order)) < 4)

    server.script = script
    arguments = {"model": "m", "base_url": url, "api_key": KEY, "num_concurrent": 1}
    settings = RunSettings(tmp_path, "local-chat-completions", arguments, "pediabench_tof", limit=6)
    assert run_model(settings).problem is None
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
