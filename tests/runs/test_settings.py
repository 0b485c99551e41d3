import pytest
from hypothesis import given
from hypothesis import strategies as st
from lm_eval._cli.utils import key_val_to_dict

from pediabench_lm.core.arguments import parse_arguments
from pediabench_lm.core.errors import InputError
from pediabench_lm.runs.plan import model_choice
from pediabench_lm.runs.settings import RunSettings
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
    ["model=m api_key=sk-secret", "model=m，api_key：sk-secret", {"model": "m，key=sk-secret"}],
)
def test_a_key_is_never_sent_as_part_of_a_name(given):
    with pytest.raises(InputError, match="runs on into a key") as refusal:
        model_choice(RunSettings("run", model_args=given))
    assert "sk-secret" not in str(refusal.value)


def test_json_spaces_and_stray_commas():
    assert parse_arguments(' {"a": [1], "b": true}', "--x") == {"a": [1], "b": True}
    assert parse_arguments(' a = 1, b={"c": false},, ', "--x") == {"a": 1, "b": {"c": False}}
    assert parse_arguments("path=/home/o'neil/m,a=1", "--x") == {"path": "/home/o'neil/m", "a": 1}


@pytest.mark.parametrize("text", ["sk-secret", "a=1,sk-secret", "=sk-secret", "{'a': 'sk-secret'}"])
def test_bad_arguments_are_refused_without_quoting_them(text):
    with pytest.raises(InputError, match="--model_args") as refusal:
        parse_arguments(text, "--model_args")
    assert "sk-secret" not in str(refusal.value)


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
