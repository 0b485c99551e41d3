import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.core.redaction import REDACTED, redact, scrub, secrets_in

KEY = "made-up-0123456789"


@pytest.mark.parametrize(
    "name", ["api_key", "token", "header", "azure_ad_token", "appKey", "never_heard_of_it"]
)
@pytest.mark.parametrize("value", [KEY, 123456789012, [KEY], {"inner": KEY}])
def test_only_the_name_of_a_setting_that_is_not_known_stays(name, value):
    settings = {"nested": [{name: value}]}
    stored = json.dumps(redact(settings))
    assert name in stored and REDACTED in stored
    assert secrets_in(settings) in ((KEY,), ("123456789012",))
    assert secrets_in(settings)[0] not in stored


def test_harmless_settings_stay():
    settings = {
        "pretrained": "我的模型/my models/lr=1e-4/step=100",
        "model": "qwen2.5:72b",
        "base_url": "http://localhost:8000/v1",
        "think_end_token": "</think>",
        "add_bos_token": True,
        "max_tokens": 8192,
        "seed": 123456789012,
        "until": ["\n\n题目：", "\nQuestion:"],
        "chat_template_kwargs": {"enable_thinking": False},
        "top_p": 0.95,
        "revision": None,
    }
    assert redact(settings) == settings


@pytest.mark.parametrize("separator", ["，", "；", ";", " ", "、", "， ", "&", "|", "。", "\u3000"])
@pytest.mark.parametrize("setting", ["api_key=", "api_key＝", "appKey：", "token: ", "other ="])
@pytest.mark.parametrize("model", ["m", "模型"])
def test_a_setting_that_ran_into_a_value_is_cut_off(model, separator, setting):
    settings = {"model": f"{model}{separator}{setting}{KEY}"}
    assert redact(settings) == {"model": model}
    assert KEY in secrets_in(settings)


@pytest.mark.parametrize(
    "url",
    [
        f"http://me:p@{KEY}@127.0.0.1:8/v1",
        f"http://127.0.0.1:8/v1?key={KEY}",
        f"http://127.0.0.1:8/sk-{KEY}/v1",
        f"http://127.0.0.1:8/{KEY}abcdefghijklmnopq/v1",
    ],
)
def test_urls_lose_their_keys(url):
    for text in (redact({"base_url": url})["base_url"], scrub(f"No route to {url} today")):
        assert KEY not in text and "http://127.0.0.1:8/" in text


def test_messages_lose_keys_that_nobody_named():
    said = f"Max retries with url: /v1/chat?code={KEY} for 'm，api_key={KEY}', max_tokens=5"
    assert scrub(said) == "Max retries with url: /v1/chat for 'm，api_key=[key]', max_tokens=5"


@pytest.mark.slow
@given(st.dictionaries(st.sampled_from(["model", "base_url", "x", "seed"]) | st.text(), st.text()))
def test_stored_settings_read_back_unchanged(settings):
    assert redact(redact(settings)) == redact(settings)


@pytest.mark.parametrize("joint", [".api_key=", "-token=", "/appKey＝", "，", "； "])
def test_a_key_is_cut_off_without_a_separator_or_without_a_name(joint):
    assert KEY not in redact({"model": f"m{joint}{KEY}"})["model"]
