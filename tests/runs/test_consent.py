"""A folder cannot by itself send a key or run code."""

import json
import os
import shlex
import shutil

import pytest

import pediabench_lm as pb
from pediabench_lm.core.files import cache_folder
from pediabench_lm.runs.consent import PLAIN_BACKENDS
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.servers import api_arguments, run_against

KEY = "made-up-0123456789"
JUDGE_KEY = "PEDIABENCH_JUDGE_API_KEY"


def script(request):
    return "综合评分：3\n总得分：3" if request.model == "judge" else f"回答 {request.number}"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with chat_server(script) as running:
        yield running


@pytest.fixture
def folder(server, tmp_path):
    """The user's own run, which sent no key."""
    run_against(server, tmp_path / "run", limit=1, tasks="pediabench_es")
    server.requests.clear()
    return tmp_path / "run"


def edit(folder, backend=None, arguments=(), **request):
    """Change run.json as its sender could."""
    manifest = json.loads((folder / "run.json").read_bytes())
    for model in (manifest["request"]["model"], manifest["provenance"]["model"]):
        model["backend"] = backend or model["backend"]
        model["arguments"].update(arguments)
    manifest["request"].update(request)
    (folder / "run.json").write_text(json.dumps(manifest))


def more(folder, *options, limit=2):
    return pediabench("run", "--out", folder, "--limit", limit, *options)


def options_in(refusal):
    assert refusal.code == 2 and KEY not in refusal.text
    return shlex.split(refusal.err.splitlines()[-1])


def test_both_keys_wait_for_the_options_that_the_error_gives(server, folder, monkeypatch):
    monkeypatch.setenv(JUDGE_KEY, f"judge-{KEY}")
    edit(folder, arguments={"key_env": "MY_KEY"}, judge={"models": ["judge"], "url": server.url})
    options = options_in(more(folder))
    model, judge = f"MY_KEY@{server.url}/chat/completions", f"{JUDGE_KEY}@{server.url}"
    assert options == ["--allow", model, "--allow", judge]
    assert options_in(more(folder, "--allow", model)) == ["--allow", judge]
    assert not server.requests

    assert more(folder, *options).code == more(folder, limit=3).code == 0
    sent = {(request.model, request.key) for request in server.requests}
    assert sent == {("scripted", KEY), ("judge", f"judge-{KEY}")}
    files = [path for place in (folder, cache_folder()) for path in place.rglob("*")]
    assert not any(KEY.encode() in path.read_bytes() for path in files if path.is_file())


@pytest.mark.parametrize("place", ["models", "fallback"])
def test_like_sends_no_key_to_a_stored_juror(server, folder, tmp_path, place):
    juror = f"theirs,url={server.url},key_env=MY_KEY"
    stored = {"models": [juror]} if place == "models" else {"fallback": juror}
    edit(folder, judge={"models": ["judge"], "url": server.url} | stored)
    refused = more(tmp_path / "b", "--like", folder, "--model_args", api_arguments(server.url))
    assert options_in(refused) == ["--allow", f"MY_KEY@{server.url}"] and not server.requests


def test_a_choice_holds_for_one_user_folder_variable_and_address(server, tmp_path, monkeypatch):
    own = tmp_path / "own"
    run_against(server, own, "key_env=MY_KEY", limit=1)
    assert pb.settings_of(own).model_args["key_env"] == "MY_KEY"

    def is_refused(folder):
        with pytest.raises(pb.InputError, match="send the key in"):
            pb.settings_of(folder)

    is_refused(shutil.copytree(own, tmp_path / "copy"))
    with monkeypatch.context() as patch:  # a colleague, who shares the cache
        patch.setattr(os, "getuid", lambda: -1)
        is_refused(own)
    edit(own, arguments={"key_env": "OTHER_KEY"})
    is_refused(own)
    edit(own, arguments={"key_env": "MY_KEY", "base_url": f"{server.url}/other"})
    is_refused(own)


def test_a_judge_that_got_no_key_does_not_get_a_later_one(server, folder, monkeypatch):
    judge = pb.JudgeSettings("judge", server.url)
    pb.write_report(folder, folder, judge=judge)
    monkeypatch.setenv(JUDGE_KEY, KEY)
    assert options_in(more(folder)) == ["--allow", f"{JUDGE_KEY}@{server.url}"]
    pb.write_report(folder, folder, judge=judge)  # now the user has named it, with the key
    assert more(folder).code == 0


def test_what_is_known_to_be_safe_needs_no_choice(server, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "another machine"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with chat_server(script) as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        edit(folder, judge={"models": ["judge"]})
        assert more(folder).code == 0
    assert {r.key for r in provider.requests} == {KEY}
    assert {r.key for r in server.requests} == {""}


@pytest.mark.parametrize(
    "given",
    [
        {"model_args": "key_env=MY_KEY"},
        {"model_args": f"api_key={KEY}"},
        {"model_args": {"header": {"Authorization": KEY}}},
        {"gen_kwargs": f"api_key={KEY}"},
    ],
)
def test_the_users_key_does_not_go_to_the_folders_address(server, folder, given):
    with pytest.raises(pb.InputError, match=server.url) as refusal:
        pb.settings_of(folder, **given)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    "backend", [b for b in PLAIN_BACKENDS if "chat" in b or "completions" in b]
)
def test_a_plain_backend_sends_no_key_of_its_own(server, folder, monkeypatch, backend):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    edit(
        folder,
        backend,
        {"tokenizer_backend": None, "tokenized_requests": False},
        chat_template=None,
    )
    (folder / "replies.jsonl").unlink()
    pb.run_model(pb.settings_of(folder))
    assert server.requests and KEY not in str(server.requests)


def test_the_folders_variable_does_not_go_to_the_users_address(server, folder):
    edit(folder, arguments={"key_env": "MY_KEY"})
    address = f"base_url={server.url}"
    with pytest.raises(pb.InputError, match="MY_KEY"):
        pb.settings_of(folder, model_args=address)
    assert pb.settings_of(folder, model_args=f"{address},key_env=MY_KEY")


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"arguments": {"trust_remote_code": True}}, "code@scripted"),
        ({"arguments": {"weights_only": False}}, "weights_only=False"),
        ({"arguments": {"attn_implementation": "their/code"}}, "attn_implementation=their/code"),
        ({"arguments": {"hf_overrides": {"trust_remote_code": True}}}, "hf_overrides="),
        ({"gen_kwargs": {"base_url": "elsewhere"}}, "base_url=elsewhere"),
        ({"backend": "sglang"}, "sglang@scripted"),
        ({"backend": "litellm"}, "litellm@http://127.0.0.1"),
    ],
)
def test_code_and_other_backends_wait_too(folder, changes, name):
    edit(folder, **changes)
    with pytest.raises(pb.InputError, match=f"--allow '?{name}") as refusal:
        pb.settings_of(folder)
    assert pb.settings_of(folder, allow=shlex.split(str(refusal.value).splitlines()[-1])[1::2])


def test_the_user_trusts_code_only_for_a_model_that_they_named(server, folder, tmp_path):
    with pytest.raises(pb.InputError, match="code@scripted"):
        pb.settings_of(folder, model_args="trust_remote_code=true")
    run_against(server, tmp_path / "own", "trust_remote_code=true", limit=1)
    assert pb.settings_of(tmp_path / "own").model_args["trust_remote_code"]


def test_like_takes_no_unusual_backend(server, folder, tmp_path):
    edit(folder, backend="litellm")
    like = ("--like", folder, "--model_args", api_arguments(server.url))
    assert "Name the backend yourself, with --model" in more(tmp_path / "b", *like).err
    assert more(tmp_path / "b", *like, "--model", "local-chat-completions").code == 0


def test_a_stored_text_cannot_fake_the_message(folder):
    edit(folder, arguments={"attn_implementation": "x\n\x1b[2K$(true)"})
    refused = more(folder, "--dry-run")
    assert len(refused.err.splitlines()) == 4 and "\x1b" not in refused.err
    assert "would:" not in more(folder, "--dry-run", *options_in(refused)).err


def test_a_key_in_the_judges_address_is_not_stored(server, folder):
    pb.write_report(folder, folder, judge=pb.JudgeSettings("judge", f"{server.url}/sk-{KEY}/v1"))
    assert KEY not in (folder / "run.json").read_text("utf-8")
    assert "judge's options again" in more(folder).err


def test_a_run_needs_no_cache(server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "file" / "cache"))
    assert not run_against(server, tmp_path / "run", "key_env=MY_KEY", limit=1).missing
