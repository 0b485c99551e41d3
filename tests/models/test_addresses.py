"""Where a call goes and which key goes with it, for the tested model as for the judge."""

import pytest
from lm_eval.api.registry import get_model

import pediabench_lm as pb
from pediabench_lm.judge.grading import grade_answers
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.harness import evaluate
from tests.support.judges import essay
from tests.support.servers import api_arguments, run_against

pytestmark = pytest.mark.slow  # each test runs a model through lm-eval

KEY = "sk-0123456789abcdef"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with chat_server(
        lambda request: "对" if KEY in str(request.headers) else error(401)
    ) as running:
        yield running


@pytest.mark.parametrize(
    "backend", ["local-chat-completions", "openai-chat-completions", "anthropic-chat"]
)
def test_another_server_gets_the_key_only_when_it_is_named(server, backend, tmp_path):
    variable = "ANTHROPIC_API_KEY" if "anthropic" in backend else "OPENAI_API_KEY"
    words = ["run", "--model", backend, "--limit", 1, "--out", tmp_path, "--model_args"]
    refused = pediabench(*words, api_arguments(server.url))
    assert refused.code == 1 and f"key_env={variable}, in --model_args" in refused.err
    assert server.requests and not any(KEY in str(request.headers) for request in server.requests)
    assert pediabench(*words, api_arguments(server.url, f"key_env={variable}")).code == 0


def test_the_providers_own_address_gets_its_key(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert run_against(server, tmp_path, limit=1).problem is None


def test_a_variable_that_is_empty_or_wrong_is_named(server, tmp_path, monkeypatch):
    assert "needs an API key; set MINE" in run_against(server, tmp_path, "key_env=MINE").problem
    monkeypatch.setenv("MINE", "sk-another-key")
    assert "was refused; check MINE" in run_against(server, tmp_path, "key_env=MINE").problem


def test_plain_lm_eval_has_the_same_rule(server, quick_lm_eval):
    lm, options = (
        get_model("local-chat-completions")(server.url),
        {"limit": 1, "apply_chat_template": True},
    )
    with pytest.raises(pb.PediaBenchError, match="key_env=OPENAI_API_KEY"):
        evaluate(lm, "pediabench_tof", **options)
    assert not any(request.key for request in server.requests)
    assert evaluate(lm, "pediabench_tof", metadata={"key_env": "OPENAI_API_KEY"}, **options)[
        "results"
    ]
    assert server.requests[-1].key == KEY


@pytest.mark.parametrize(
    ("given", "served_at"),
    [
        ("", "/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/api/paas/v4", "/api/paas/v4/chat/completions"),
        ("/openai/v1?api-version=1", "/openai/v1/chat/completions?api-version=1"),
        ("/my/gateway", "/my/gateway/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/invocations", "/invocations"),
    ],
)
def test_a_base_url_is_completed_by_one_rule_for_the_model_and_the_judge(
    given, served_at, tmp_path
):
    def script(request):
        return "综合评分：4" if request.path == served_at else error(404)

    with chat_server(script) as server:
        server.endpoints = ("",)
        url = server.url.removesuffix("/v1") + given
        assert grade_answers([essay(1)], pb.JudgeSettings("m", url)).verdicts["es-0001"].score == 4
        arguments = {"model": "m", "base_url": url}
        settings = pb.RunSettings(
            tmp_path, "local-chat-completions", arguments, "pediabench_tof", 2
        )
        assert pb.run_model(settings).problem is None
