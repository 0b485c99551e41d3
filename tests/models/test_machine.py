"""Which path and number format a machine gets, and what the run records of them."""

import json
import math

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from pediabench_lm.core.errors import InputError
from pediabench_lm.models import machine
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.merge import merge_runs
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.tiny_models import saved_model, tiny_model


@pytest.fixture
def run(tmp_path):
    arguments = {"pretrained": str(saved_model(tmp_path / "model"))}

    def provenance_and_notices(more=None, **settings):
        said, out = [], tmp_path / "run"
        settings = {"tasks": "pediabench_tof", "demo": True, "limit": 2, "device": "cpu"} | settings
        run_model(
            RunSettings(out, model_args=arguments | (more or {}), **settings), notify=said.append
        )
        return load_run(out).provenance, said

    return provenance_and_notices


@pytest.mark.parametrize(
    ("arguments", "tuned"),
    [
        ({"device": "cpu"}, True),
        ({"device": "cuda"}, True),
        ({"device": "cuda:1"}, True),
        ({"device": "cuda", "parallelize": True}, False),
        ({"device": "mps"}, False),
        ({"device": "xpu:0"}, False),
        ({"device": "cpu", "parallelize": True}, False),
        ({"device": "cpu", "device_map": "auto"}, False),
    ],
)
def test_the_tuned_path_is_the_default_only_where_it_was_measured(arguments, tuned):
    assert machine.suits_tuned_path(arguments) == tuned


@pytest.mark.parametrize(
    ("suits", "tuned", "path"),
    [(True, None, "tuned"), (False, None, "stock"), (False, True, "tuned"), (True, False, "stock")],
)
def test_either_path_can_be_forced_and_is_recorded(run, monkeypatch, suits, tuned, path):
    monkeypatch.setattr(machine, "suits_tuned_path", lambda _: suits)
    provenance, _ = run(tuned=tuned, batch_size=2)
    assert provenance.versions["hf-path"] == path


def test_a_fallback_for_one_setting_stays_in_the_run(run):
    provenance, _ = run(gen_kwargs="num_beams=2,max_gen_toks=2")
    assert any("stock" in note and "num_beams" in note for note in provenance.notices)


@pytest.fixture
def on_cpu(tmp_path, monkeypatch):
    """Runs a checkpoint that is saved in some format, on a CPU with some instructions."""

    def dtype_and_notices(instructions, saved="bfloat16", out="run", more="", **settings):
        capabilities = dict.fromkeys(instructions.split(), True)
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities, raising=False)
        folder, said = tmp_path / saved, []
        if not folder.exists():
            saved_model(folder)
            tiny_model().to(getattr(torch, saved)).save_pretrained(folder)
        settings = {"tasks": "pediabench_tof_ll", "demo": True, "limit": 2} | settings
        arguments = f"pretrained={folder}{more}"
        run_model(
            RunSettings(tmp_path / out, model_args=arguments, device="cpu", **settings),
            notify=said.append,
        )
        return load_run(tmp_path / out).provenance.model.arguments["dtype"], " ".join(said)

    return dtype_and_notices


@pytest.mark.parametrize(
    ("instructions", "saved", "chosen"),
    [
        ("amx_bf16", "bfloat16", "bfloat16"),
        ("avx512_bf16", "bfloat16", "bfloat16"),
        ("amx_bf16 amx_fp16", "float16", "float16"),
        ("avx512_bf16", "float16", "float32"),
        ("amx_bf16", "float32", "float32"),
        ("avx2", "bfloat16", "float32"),
    ],
)
def test_a_checkpoints_own_format_is_used_where_it_is_faster(on_cpu, instructions, saved, chosen):
    dtype, said = on_cpu(instructions, saved)
    assert dtype == chosen
    assert "float" not in said


def test_the_own_format_is_used_where_float32_would_not_fit(on_cpu, monkeypatch):
    size = tiny_model().num_parameters() * 4
    monkeypatch.setattr(machine, "_group_limit", lambda: size)
    dtype, said = on_cpu("avx2")
    assert dtype == "bfloat16"
    assert "float32" not in said
    monkeypatch.setattr(machine, "_group_limit", lambda: 2 * size)
    assert on_cpu("avx2", out="roomy")[0] == "float32"


def test_a_format_that_is_given_wins_and_a_slow_one_is_named(on_cpu):
    assert on_cpu("amx_bf16", more=",dtype=float32")[0] == "float32"
    dtype, said = on_cpu("avx2", out="slow", more=",dtype=bfloat16")
    assert dtype == "bfloat16"
    assert "no bfloat16 instructions" in said


def test_a_format_may_be_given_under_its_older_name(on_cpu):
    assert on_cpu("amx_bf16", more=",torch_dtype=float32")[0] == "float32"
    assert on_cpu("avx2", out="half", more=",torch_dtype=bfloat16")[0] == "bfloat16"


def test_a_vision_language_model_may_name_its_format_in_its_text_part(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_is_fast_in", lambda _: True)
    config = {"model_type": "gemma3", "text_config": {"dtype": "bfloat16"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert machine.cpu_dtype({"pretrained": str(tmp_path)}) == "bfloat16"


@pytest.mark.parametrize("tuned", [True, False])
def test_a_16_bit_models_likelihoods_are_not_rounded_to_16_bits(on_cpu, tmp_path, tuned):
    found = []
    for name, more in (("default", ""), ("exact", ",softmax_dtype=float32")):
        on_cpu("amx_bf16", out=name, more=more, tasks="pediabench_mc_ll", tuned=tuned)
        found.append([reply.probabilities for reply in load_run(tmp_path / name).replies.values()])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("first", "then", "dtype"), [("avx2", "amx_bf16", "float32"), ("amx_bf16", "avx2", "bfloat16")]
)
def test_a_folder_continues_in_the_format_that_it_began_with(on_cpu, tmp_path, first, then, dtype):
    on_cpu(first)
    assert on_cpu(then, limit=3)[0] == dtype
    assert on_cpu(then, limit=4, more=f",dtype={dtype}")[0] == dtype
    assert len(load_run(tmp_path / "run").replies) == 4
    with pytest.raises(InputError, match="dtype"):
        on_cpu(then, limit=5, more=",dtype=float16")


def test_shards_say_their_format_and_must_agree(on_cpu, tmp_path):
    assert "give dtype=bfloat16" in on_cpu("amx_bf16", out="one", shard=(1, 2))[1]
    on_cpu("avx2", out="other", shard=(2, 2))
    with pytest.raises(InputError, match="dtype"):
        merge_runs([load_run(tmp_path / name) for name in ("one", "other")])
    on_cpu("avx2", out="two", shard=(2, 2), more=",dtype=bfloat16")
    assert len(merge_runs([load_run(tmp_path / name) for name in ("one", "two")]).replies) == 2


def test_the_judges_default_does_not_depend_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": True}, raising=False)
    assert machine.machine_defaults("cpu")["dtype"] == "float32"


@pytest.mark.parametrize(
    ("line", "limits", "expected"),
    [
        ("0::/job/step", {"job/memory.max": "700\n", "job/step/memory.max": "max\n"}, 700),
        ("0::/", {"memory.max": "900\n"}, 900),
        ("4:memory:/docker/a", {"memory/memory.limit_in_bytes": "500\n"}, 500),
        ("0::/job", {}, math.inf),
    ],
)
def test_a_containers_or_a_jobs_memory_limit_is_found(tmp_path, line, limits, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": f"1:cpu:/\n{line}\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert machine._group_limit(tmp_path) == expected
