from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lm_eval._cli.utils import key_val_to_dict

from pediabench_lm import score
from pediabench_lm.core.arguments import parse_arguments
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.redaction import redact
from pediabench_lm.harness.options import refuse_keys
from pediabench_lm.runs.plan import model_choice
from pediabench_lm.runs.settings import RunSettings
from tests.support.chat_server import chat_server
from tests.support.command import pediabench


@pytest.mark.parametrize(
    "text",
    [
        "pretrained=org/model-1.5B,dtype=float32,trust_remote_code=True",
        "base_url=http://127.0.0.1:8000/v1/completions?a=b,num_concurrent=4,top_p=0.9",
        r"pretrained=C:\模型 目录\new,revision='123',tokenizer_backend=None",
        "until=['a,b','c'],x=1",
        'chat_template_args={"a": {"b": 1, "c": "},"}, "d": [1, 2]},x=-1',
        'extra={"a": {"b": {"c": 1, "d": 2}, "e": 3}, "f": 4},x=1',
        'stop="a,b",api_key=c2VjcmV0==',
        "seed=0123,temperature=.5",
    ],
)
def test_arguments_are_read_as_lm_eval_reads_them(text):
    assert parse_arguments(text, "--x") == key_val_to_dict(text)


@pytest.mark.parametrize("separator", ["，api_key=", "， api_key＝", "；api_key=", "、api_key="])
def test_a_chinese_keyboards_separators_are_read(separator):
    assert parse_arguments(f"model=m{separator}sk-1", "--x") == {"model": "m", "api_key": "sk-1"}


def test_a_full_width_comma_in_a_value_stays():
    text = "pretrained=模型，新,until=['，a='],stop='，b=1'"
    assert parse_arguments(text, "--x") == {
        "pretrained": "模型，新",
        "until": ["，a="],
        "stop": "，b=1",
    }


@pytest.mark.parametrize(
    "given",
    [
        "model=org/mapi_key=sk-secret",
        "model=m|api_key:sk-secret",
        "model=m api_key=sk-secret",
        "model=m，api_key：sk-secret",
        {"model": "m，key=sk-secret"},
    ],
)
def test_a_key_is_never_sent_as_part_of_a_name(given):
    with pytest.raises(InputError, match="runs on into a key") as refusal:
        model_choice(RunSettings("run", model_args=given))
    assert "sk-secret" not in str(refusal.value)
    arguments = parse_arguments(given, "--x")
    with pytest.raises(InputError, match="holds a key"):
        refuse_keys(arguments, "--x")
    assert "sk-secret" not in str(redact(arguments))


def test_a_folder_that_is_named_after_its_settings_holds_no_key(tmp_path):
    (tmp_path / "loss_per_token=2").mkdir()
    assert model_choice(
        RunSettings("run", model_args={"pretrained": tmp_path / "loss_per_token=2"})
    )


def test_json_spaces_and_stray_commas():
    assert parse_arguments(' {"a": [1], "b": true}', "--x") == {"a": [1], "b": True}
    assert parse_arguments(' a = 1, b={"c": false},, ', "--x") == {"a": 1, "b": {"c": False}}
    assert parse_arguments("path=/home/o'neil/m,a=1", "--x") == {"path": "/home/o'neil/m", "a": 1}


@pytest.mark.parametrize("text", ["sk-secret", "a=1,sk-secret", "=sk-secret", "{'a': 'sk-secret'}"])
def test_bad_arguments_are_refused_without_quoting_them(text):
    with pytest.raises(InputError, match="--model_args") as refusal:
        parse_arguments(text, "--model_args")
    assert "sk-secret" not in str(refusal.value)


@settings(max_examples=40)
@given(st.text("a=,'\"[]{}()1 \\\n.:中\0", max_size=60))
def test_any_text_is_read_or_refused(text):
    try:
        assert all(isinstance(name, str) for name in parse_arguments(text, "--x"))
    except InputError as refusal:
        assert "--x" in str(refusal)


@pytest.mark.parametrize(
    "setting",
    [
        {"limit": 0},
        {"num_fewshot": -1},
        {"shard": (0, 3)},
        {"shard": (4, 3)},
        {"batch_size": "0"},
        {"batch_size": "many"},
        {"tasks": " , "},
    ],
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        RunSettings(out="run", **setting)


def test_shards_are_written_i_of_n():
    finished = pediabench("run", "--dry-run", "--shard", "2")
    assert (finished.code, finished.err) == (2, "Error: --shard is '2'. Write I/N, as in 2/8.\n")


def test_settings_do_not_show_a_key():
    assert "sk-secret" not in repr(RunSettings(out="run", model_args="api_key=sk-secret"))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("model=3.10,timeout=3.10", {"model": "3.10", "timeout": 3.1}),
        ('{"model": 3.10, "seed": 7}', {"model": "3.10", "seed": 7}),
        (
            "revision=1e10,peft=0001,tokenizer=None",
            {"revision": "1e10", "peft": "0001", "tokenizer": None},
        ),
        ("model='7',api_key=0012", {"model": "7", "api_key": "0012"}),
        ({"pretrained": 1000, "peft": Path("a")}, {"pretrained": "1000", "peft": "a"}),
    ],
)
def test_names_are_not_read_as_numbers(given, expected):
    assert parse_arguments(given, "") == expected


def test_a_name_is_sent_as_written(tmp_path):
    with chat_server(lambda _: "对") as server:
        arguments = f"model=3.10,base_url={server.url}"
        words = ["--model", "local-chat-completions", "--model_args", arguments, "--limit", 1]
        assert pediabench("run", *words, "--out", tmp_path).code == 0
    assert (
        {request.model for request in server.requests} == {score(tmp_path).card.model} == {"3.10"}
    )


@pytest.mark.parametrize("place", ["model.gguf", "folder"])
def test_a_gguf_model_gets_directions(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    for path in ("model.gguf", "folder/model.gguf"):
        Path(path).write_bytes(b"GGUF")
    judge = ["--model", "dummy", "--judge-backend", "hf", "--judge-model", f"./{place}"]
    for words in (["--model_args", f"pretrained={place}"], ["--model", "model.gguf"], judge):
        finished = pediabench("run", "--out", "out", *words)
        assert (
            finished.code == 2 and "llama-server" in finished.err and "--judge-url" in finished.err
        )
