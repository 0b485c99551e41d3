"""Local models, from real model folders."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from pediabench_lm import score
from pediabench_lm.core.errors import InputError
from pediabench_lm.models.checkpoints import local_revision
from pediabench_lm.models.tuned.backend import TunedHFLM
from pediabench_lm.models.tuned.engine import Limits
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.plan import model_choice
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.harness import ScriptedModel
from tests.support.servers import lines_in
from tests.support.tiny_models import (
    CHAT,
    byte_tokenizer,
    generations,
    likelihoods,
    saved_model,
    tiny_model,
)
from tests.support.writers import writer

SWITCHED = CHAT + "{% if enable_thinking is not false %}<think>\n{% endif %}"


def settings_for(model_folder, out, more=None, **settings):
    arguments = {"pretrained": str(model_folder)} | (more or {})
    settings = {"tasks": "pediabench_tof", "limit": 4, "device": "cpu"} | settings
    return RunSettings(out, model_args=arguments, **settings)


def run_local(*arguments, **settings):
    said, settings = [], settings_for(*arguments, **settings)
    assert run_model(settings, notify=said.append).problem is None
    return load_run(settings.folder), said


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    return saved_model(tmp_path_factory.mktemp("模型 一"))


@pytest.mark.parametrize("tasks", ["pediabench_mc", "pediabench_mc_ll"])
def test_tuned_and_stock_paths_give_the_same_run(model_folder, tasks, tmp_path):
    tuned, said = run_local(model_folder, tmp_path / "tuned", tasks=tasks)
    stock, _ = run_local(model_folder, tmp_path / "stock", tasks=tasks, tuned=False, batch_size=3)
    assert {k: r.text for k, r in tuned.replies.items()} == {
        k: r.text for k, r in stock.replies.items()
    }
    assert {notice.code for notice in said} <= {"limit_before_answer"}
    provenance = tuned.provenance
    assert provenance.versions == stock.provenance.versions | {"hf-path": "tuned"}
    assert stock.provenance.versions["hf-path"] == "stock"
    assert provenance.model_dump(exclude={"versions"}) == stock.provenance.model_dump(
        exclude={"versions"}
    )
    assert provenance.model.arguments["dtype"] == "float32"
    assert all(setup.chat_template for setup in provenance.setups.values())
    assert {"pediabench-lm", "lm_eval", "torch", "transformers"} <= set(provenance.versions)


def test_a_base_model_gets_no_template_and_a_fallback_is_said(tmp_path):
    folder = saved_model(tmp_path / "model", chat_template=None, kind="bloom")
    run, said = run_local(folder, tmp_path / "run", gen_kwargs="max_gen_toks=2")
    assert not any(setup.chat_template for setup in run.provenance.setups.values())
    assert sum("stock" in notice for notice in said) == 1 and said[0] in run.provenance.notices
    assert run.provenance.versions["hf-path"] == "stock"
    with pytest.raises(InputError, match="no chat template"):
        run_local(folder, tmp_path / "other", apply_chat_template=True)


@pytest.mark.parametrize("tasks", ["pediabench_tof", "pediabench_tof_ll"])
def test_a_prompt_that_does_not_fit_is_missing_and_is_never_cut(model_folder, tasks, tmp_path):
    settings = settings_for(model_folder, tmp_path, {"max_length": 100}, tasks=tasks)
    outcome = run_model(settings)
    assert outcome.answered == 0 and "does not fit the model's context of 100" in outcome.problem


@pytest.mark.parametrize(
    ("more", "settings", "message"),
    [
        ({"dtype": "float31"}, {}, "float31"),
        ({"pretrained": "/no/such/model"}, {}, "Cannot load"),
        ({"pretrained": ""}, {}, "pretrained="),
        ({}, {"device": "cuda:99"}, "no device"),
        ({}, {"device": "gpu"}, "no device"),
    ],
)
def test_models_that_cannot_work_are_refused(model_folder, more, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_local(model_folder, tmp_path, more, **settings)
    assert not (tmp_path / "run.json").exists()


def test_a_template_thinks_only_under_reasoning(tmp_path):
    folder = saved_model(tmp_path / "model", chat_template=SWITCHED)
    for reasoning in (False, True):
        with model_choice(settings_for(folder, ".", reasoning=reasoning)).load(print) as model:
            assert ("<think>" in model.chat([{"role": "user", "content": "问"}])) is reasoning
            assert model.template_use(None).thinking is reasoning


def test_thinking_that_the_template_opens_is_never_read_as_an_answer(tmp_path):
    folder = saved_model(tmp_path / "model", chat_template=CHAT + "<think>\n")
    run, said = run_local(folder, tmp_path / "run", gen_kwargs="max_gen_toks=3")
    assert all(r.text == "" and not r.thinking.finished for r in run.replies.values())
    assert not said
    with pytest.raises(InputError, match="expects to think"):
        run_local(folder, tmp_path / "other", tasks="pediabench_tof_ll")


def test_an_overwritten_checkpoint_is_another_model_and_a_copy_is_not(tmp_path):
    folder = saved_model(tmp_path / "model")
    revision = local_revision({"pretrained": folder})
    assert revision == local_revision({"pretrained": shutil.copytree(folder, tmp_path / "copy")})
    run_local(folder, folder)  # its own folder may hold the run
    run_local(folder, folder)
    saved_model(folder, seed=1)
    with pytest.raises(InputError, match="Different versions of the model"):
        run_local(folder, folder)


def test_a_model_in_memory_is_another_one_after_training(tmp_path):
    lm = TunedHFLM(tiny_model(), tokenizer=byte_tokenizer())
    settings = RunSettings(tmp_path, lm, "pretrained=step-100", "pediabench_tof_ll", limit=2)
    assert run_model(settings).answered == run_model(settings).answered == 2
    assert load_run(tmp_path).provenance.model.name == "step-100"
    lm.model.model.layers[0].mlp.up_proj.weight.data += 0.01
    with pytest.raises(InputError, match="Different versions of the model"):
        run_model(settings)


def test_interrupted_and_sharded_local_runs_give_the_unbroken_replies(model_folder, tmp_path):
    def interrupt_after(count):
        def progress(done, *_):
            if done >= count:
                raise KeyboardInterrupt

        return progress

    whole, _ = run_local(model_folder, tmp_path / "whole", limit=12)
    for count in (2, 5, 9):
        with pytest.raises(KeyboardInterrupt):
            settings = settings_for(model_folder, tmp_path / "broken", limit=12)
            run_model(settings, progress=interrupt_after(count))
        assert len(load_run(tmp_path / "broken").replies) >= count
    assert run_local(model_folder, tmp_path / "broken", limit=12)[0].replies == whole.replies
    shards = [run_local(model_folder, tmp_path / str(i), limit=12, shard=(i, 3)) for i in (1, 2, 3)]
    assert {k: r for run, _ in shards for k, r in run.replies.items()} == whole.replies


def test_all_that_one_pass_finishes_is_stored_before_progress_is_drawn(tmp_path):
    lm = TunedHFLM(tiny_model(), tokenizer=byte_tokenizer())
    lm.engine.limits = Limits(rows=32, bank_rows=8, pass_tokens=10**6)
    settings = RunSettings(tmp_path, lm, tasks="pediabench_tof", limit=6, gen_kwargs="max_tokens=1")
    stored = []
    run_model(settings, progress=lambda *_: stored.append(lines_in(tmp_path)))
    assert stored == [0, 6]


def in_training():
    """A network with dropout, one of whose layers is frozen. Also the mode of each of its calls."""
    network, modes = tiny_model(attention_dropout=0.5).train(), []
    network.model.layers[0].eval()
    network.register_forward_pre_hook(lambda module, _: modes.append(module.training))
    return network, modes


def modes_of(network):
    return [module.training for module in network.modules()]


def test_evaluating_in_a_training_loop_does_not_change_the_training(tmp_path):
    def interrupt(done, *_):
        if done:
            raise KeyboardInterrupt

    def sampling(name):
        options = {"limit": 3, "gen_kwargs": "temperature=1,max_tokens=4"}
        return RunSettings(tmp_path / name, lm, tasks="pediabench_tof", **options)

    network, seen = in_training()
    before, state = modes_of(network), torch.get_rng_state()
    lm = TunedHFLM(network, tokenizer=byte_tokenizer())
    lm.generate_until(generations(["问"], max_gen_toks=2), True)
    lm.loglikelihood(likelihoods(["问"]), True)
    run_model(sampling("a"))
    with pytest.raises(KeyboardInterrupt):
        run_model(sampling("b"), progress=interrupt)
    assert modes_of(network) == before and seen and not any(seen)
    assert torch.equal(torch.get_rng_state(), state)
    torch.manual_seed(99)
    run_model(sampling("b"))
    assert load_run(tmp_path / "a").replies == load_run(tmp_path / "b").replies


def test_a_callers_own_object_is_evaluated_in_eval_mode_and_known_by_its_weights(tmp_path):
    class Own(ScriptedModel):
        def _reply(self, request):
            self.parts["network"](torch.tensor([[1]]))
            return "对"

    network, seen = in_training()
    lm, before = Own(None), modes_of(network)
    lm.parts = {"network": network}
    settings = RunSettings(tmp_path, lm, tasks="pediabench_tof", limit=2)
    run_model(settings)
    assert (modes_of(network), seen) == (before, [False, False])
    network.lm_head.weight.data += 0.01
    with pytest.raises(InputError, match="weights-"):
        run_model(settings)


@pytest.mark.slow
def test_the_stock_path_does_not_import_the_tuned_engine(model_folder, tmp_path):
    program = """
import sys
from pediabench_lm import RunSettings, run_model
out, arguments = sys.argv[1], {"pretrained": sys.argv[2]}
outcome = run_model(RunSettings(out, "hf", arguments, "pediabench_tof", limit=1, tuned=False))
print(outcome.answered, [name for name in sys.modules if ".tuned" in name])
"""
    command = [sys.executable, "-c", program, tmp_path, model_folder]
    assert subprocess.check_output(command, text=True).strip() == "1 []"


def test_the_stock_path_finds_its_batch_size_once(model_folder, tmp_path, monkeypatch):
    from lm_eval.models.huggingface import HFLM

    searches = []
    monkeypatch.setattr(HFLM, "_detect_batch_size", lambda lm: searches.append(lm) or 4)
    options = {"tuned": False, "batch_size": "auto", "gen_kwargs": "max_gen_toks=2"}
    run, _ = run_local(
        model_folder, tmp_path, tasks="pediabench_tof,pediabench_pa", limit=2, **options
    )
    assert len(run.replies) == 4 and len(searches) == 1


@pytest.mark.parametrize(("name", "tuned"), [("1000", True), ("0001", False)])
def test_a_checkpoint_named_by_a_number_loads_and_its_tokens_are_counted(
    name, tuned, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    writer(Path(name), ["答案：", "对。"])
    options = {"limit": 3, "tuned": tuned, "batch_size": 3}
    run_model(RunSettings("out", "hf", f"pretrained={name}", "pediabench_tof", **options))
    card = score("out").card
    assert (card.model, card.usage.output_tokens) == (name, 9) and card.usage.input_tokens > 300
