"""A provider's key goes to that provider only, for the tested model as for the judge."""

import pytest
from lm_eval.api.registry import get_model

import pediabench_lm as pb
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.harness import evaluate
from tests.support.servers import api_arguments, run_against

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
