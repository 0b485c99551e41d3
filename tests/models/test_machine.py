"""Which path and number format a machine gets, and what the run records of them."""

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from pediabench_lm.models import machine
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.tiny_models import saved_model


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


@pytest.mark.parametrize(
    ("capabilities", "dtype", "advice"),
    [
        ({"amx_bf16": True}, None, "may be faster"),
        ({"avx512_bf16": True}, None, "may be faster"),
        ({"bf16": True}, None, "may be faster"),
        ({"amx_bf16": True}, "float32", None),
        ({"amx_bf16": True}, "bfloat16", None),
        ({"amx_bf16": False}, None, None),
        ({"amx_bf16": False}, "bfloat16", "no bfloat16 instructions"),
    ],
)
def test_bfloat16_is_a_recorded_option_with_advice(run, monkeypatch, capabilities, dtype, advice):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities, raising=False)
    monkeypatch.setattr(machine, "_WORTH_ADVICE", 0)
    provenance, said = run(dtype and {"dtype": dtype})
    assert provenance.model.arguments["dtype"] == (dtype or "float32")
    assert provenance.versions["hf-path"] == "tuned"
    assert [advice in text for text in said if "bfloat16" in text] == [True] * bool(advice)
