import pytest

from pediabench_lm.redaction import REDACTED, redact


@pytest.mark.parametrize(
    "name", ["api_key", "apiKey", "token", "hf_token", "use_auth_token", "header", "client_secret"]
)
def test_credentials_go(name):
    assert redact({"nested": [{name: "sk-1"}]}) == {"nested": [{name: REDACTED}]}


@pytest.mark.parametrize(
    "name", ["tokenizer", "max_tokens", "think_end_token", "add_bos_token", "prefix_token_id"]
)
def test_settings_stay(name):
    assert redact({name: "x"}) == {name: "x"}


def test_urls_lose_passwords_and_queries():
    assert redact("http://me:p@ss@127.0.0.1:8/v1?key=sk-1") == "http://127.0.0.1:8/v1"
