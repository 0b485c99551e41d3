import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import JudgeIdentity
from pediabench_lm.judge.settings import JudgeSettings

HERE, THERE = "http://127.0.0.1:8001/v1", "http://127.0.0.1:8002/v1"


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for variable in ("PEDIABENCH_JUDGE_API_KEY", "OPENAI_API_KEY", "OTHER_KEY"):
        monkeypatch.setenv(variable, f" {variable.lower()}\n")


@pytest.mark.parametrize(
    ("model", "url", "key"),
    [
        ("m", None, "pediabench_judge_api_key"),
        ("m", HERE, "pediabench_judge_api_key"),
        (f"m,url={HERE}/", HERE, "pediabench_judge_api_key"),
        (f"m,url={THERE}", HERE, ""),
        (f"m,url={THERE},key_env=OTHER_KEY", HERE, "other_key"),
        ("m,url=https://api.openai.com/v1", HERE, "openai_api_key"),
        ("m,key_env=UNSET_KEY", HERE, ""),
    ],
)
def test_each_key_belongs_to_one_endpoint(keys, model, url, key):
    assert JudgeSettings((model,), url).jurors()[0].key() == key


def test_the_openai_key_follows_the_openai_base_url(keys, monkeypatch):
    monkeypatch.delenv("PEDIABENCH_JUDGE_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", HERE)
    jurors = JudgeSettings(("a", "b,url=https://api.openai.com/v1")).jurors()
    assert [juror.key() for juror in jurors] == ["openai_api_key", ""]
    assert jurors[0].url == HERE


def test_a_mangled_key_is_named_and_not_shown(monkeypatch):
    monkeypatch.setenv("PEDIABENCH_JUDGE_API_KEY", "“sk-secret”")
    with pytest.raises(InputError, match="PEDIABENCH_JUDGE_API_KEY") as raised:
        JudgeSettings("m", HERE).jurors()[0].key()
    assert "sk-secret" not in str(raised.value)


def test_the_url_may_be_pasted_with_its_path():
    assert JudgeSettings("m", f" {HERE}/chat/completions/").jurors()[0].url == HERE


def test_the_identity_holds_no_url_or_path(tmp_path):
    models = (f"org/b,url={THERE},key_env=OTHER_KEY", "/home/li/模型/a/")
    settings = JudgeSettings(models, HERE, fallback=r"C:\Users\li\c.gguf", concurrency=3)
    assert settings.identity() == JudgeIdentity("openai", ("a", "org/b"), "c.gguf", "v1")
    assert JudgeSettings((tmp_path,), backend="hf").identity().models == (tmp_path.name,)


def test_the_identity_changes_with_what_moves_grades():
    thinking = JudgeSettings("m", HERE, extra_body={"enable_thinking": True})
    assert thinking.identity() != JudgeSettings("m", HERE).identity()
    streamed = JudgeSettings("m", HERE, extra_body={"stream": True})
    assert streamed.identity() == JudgeSettings("m", HERE).identity()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"models": ()}, "JudgeSettings.models"),
        ({"models": " "}, "JudgeSettings.models"),
        ({"models": "a,b"}, "each name separately"),
        ({"models": "a,api_key=sk-secret"}, "environment"),
        ({"models": "a,key_env=sk-secret"}, "never the key"),
        ({"models": ("a", "a")}, "different names"),
        ({"fallback": "m"}, "different names"),
        ({"url": "localhost:8000"}, "must look like"),
        ({"url": "http://localhost:port/v1"}, "must look like"),
        ({"url": "http://me:sk-secret@localhost/v1"}, "password"),
        ({"url": f"{HERE}?key=sk-secret"}, "query"),
        ({"url": f"{HERE}?api-version=1&key=sk-secret"}, "query"),
        ({"backend": "vllm"}, "openai or hf"),
        ({"concurrency": 0}, "JudgeSettings.concurrency"),
        ({"timeout": float("nan")}, "JudgeSettings.timeout"),
        ({"retries": -1}, "JudgeSettings.retries"),
        ({"max_tokens": 0}, "JudgeSettings.max_tokens"),
        ({"extra_body": [1]}, "JSON object"),
        ({"extra_body": {"n": 2}}, "cannot set n"),
        ({"backend": "hf", "url": HERE}, "JudgeSettings.url` does not apply"),
        ({"backend": "hf", "dtype": "int3"}, "JudgeSettings.dtype"),
        ({"device": "cpu"}, "JudgeSettings.device` does not apply"),
    ],
)
def test_bad_settings_say_how_to_mend_them(fields, words):
    with pytest.raises(InputError, match=words) as raised:
        JudgeSettings(**{"models": "m", **fields})
    assert "sk-secret" not in str(raised.value)
