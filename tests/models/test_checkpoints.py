"""A checkpoint is asked as it was trained, or refused, on every route to it."""

import json
import math
import shutil

import pytest

pytest.importorskip("torch", reason="install the hf extra to test local models")

import tokenizers
import torch
import transformers
from lm_eval.api.registry import get_model
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

import pediabench_lm as pb
from pediabench_lm.judge.grading import check_judge, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.probabilities import Blank, Form, LocalModel
from pediabench_lm.models.templates import ChatTemplate
from pediabench_lm.models.tuned import engine
from tests.support.command import pediabench
from tests.support.harness import evaluate
from tests.support.judges import case
from tests.support.tiny_models import (
    CHAT,
    START,
    byte_tokenizer,
    generations,
    saved_model,
    tiny_model,
)
from tests.support.writers import writer

pytestmark = pytest.mark.usefixtures("quick_lm_eval")
routes = pytest.mark.parametrize("route", ["tuned", "stock", "lm_eval"])


@pytest.fixture
def ask(tmp_path_factory, monkeypatch):
    """Ask two questions. `ask.seen` then holds the text of each prompt's tokens."""
    encode = transformers.PreTrainedTokenizerFast._encode_plus

    def spy(tokenizer, text, *arguments, **options):
        encoded = encode(tokenizer, text, *arguments, **options)
        rows = encoded["input_ids"]
        for row in rows if isinstance(text, list) else [rows]:
            if "题目" in (shown := tokenizer.decode(row)):
                asking.seen.append(shown.removeprefix("</s>" * shown.count("</s>" * 2)))
        return encoded

    def asking(route, folder, more=None, tasks="pediabench_mc", limit=4, **settings):
        out, asking.seen = tmp_path_factory.mktemp("out"), []
        arguments = {"pretrained": str(folder), **(more or {})}
        settings |= {"gen_kwargs": {"max_gen_toks": limit} if limit else {}}
        with monkeypatch.context() as patch:
            patch.setattr(transformers.PreTrainedTokenizerFast, "_encode_plus", spy)
            if route == "lm_eval":
                asking.lm = get_model("hf")(device="cpu", **arguments)
                options = {"limit": 2, "apply_chat_template": True, "bootstrap_iters": 0}
                evaluate(asking.lm, tasks, out=out, **options, **settings)
            else:
                settings |= {"limit": 2, "tuned": route == "tuned", "batch_size": 1}
                if problem := pb.run_model(
                    pb.RunSettings(out, "hf", arguments, tasks, **settings)
                ).problem:
                    raise pb.PediaBenchError(problem)
        return pb.score(out)

    return asking


def texts(scored):
    return [grade.reply.text for grade in scored.grades]


def setup_of(scored):
    return scored.card.provenance.setups["mc"]


def rename_weights(file, old, new):
    weights = {key.replace(old, new, 1): value for key, value in load_file(file).items()}
    save_file(weights, file, {"format": "pt"})


def adapter(base, folder, chat_template=None):
    network = transformers.AutoModelForCausalLM.from_pretrained(base)
    config = LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False, lora_alpha=64)
    get_peft_model(network, config).save_pretrained(folder)
    if chat_template:
        byte_tokenizer(chat_template).save_pretrained(folder)
    return folder


@routes
@pytest.mark.parametrize(("old", "new"), [("", "_orig_mod."), ("layers.1.mlp", "layers.1.ffn")])
def test_weights_that_would_be_random_are_refused(ask, route, old, new, tmp_path):
    rename_weights(saved_model(tmp_path) / "model.safetensors", old, new)
    with pytest.raises(pb.InputError, match=f"lacks .* weights, which would be random.*{new}"):
        ask(route, tmp_path)
    assert not ask.seen


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.unlink(), "no file named"),
        (lambda file: file.write_bytes(file.read_bytes()[:-100]), "SafetensorError"),
        (lambda file: rename_weights(file, "", "_orig_mod."), "which would be random"),
    ],
)
def test_a_judge_without_its_weights_is_refused_before_any_question(damage, message, tmp_path):
    judge, asked = JudgeSettings(str(saved_model(tmp_path / "judge")), backend="hf"), []
    check_judge(judge)
    damage(tmp_path / "judge" / "model.safetensors")
    with pytest.raises(pb.PediaBenchError, match=f"Cannot load the judge.*{message}"):
        pb.run_model(pb.RunSettings(tmp_path / "run", asked.append), judge=judge)
    assert not asked


def test_a_judge_with_random_weights_gives_no_grade(tmp_path):
    rename_weights(saved_model(tmp_path) / "model.safetensors", "", "_orig_mod.")
    grading = grade_answers([case(1)], JudgeSettings(str(tmp_path), backend="hf"))
    assert "which would be random" in grading.stopped and grading.failures


@routes
def test_an_adapter_whose_keys_match_nothing_is_refused(ask, route, tmp_path):
    base = saved_model(tmp_path / "base")
    good, broken = adapter(base, tmp_path / "good"), adapter(base, tmp_path / "broken")
    rename_weights(broken / "adapter_model.safetensors", "model.layers", "_orig_mod.model.layers")
    assert texts(ask(route, base, {"peft": str(good)})) != texts(ask(route, base))
    with pytest.raises(pb.InputError, match="the base model would be scored"):
        ask(route, base, {"peft": str(broken)})


@routes
@pytest.mark.parametrize("base_template", [CHAT, None])
def test_an_adapter_is_asked_in_its_own_template(ask, route, base_template, tmp_path):
    base = saved_model(tmp_path / "base", chat_template=base_template)
    tuned = adapter(base, tmp_path / "tuned", CHAT.replace("<s>", "<s>MINE "))
    scored = ask(route, base, {"peft": str(tuned)})
    assert (
        all(text.startswith("<s>MINE user") for text in ask.seen) and setup_of(scored).chat_template
    )
    if route != "lm_eval":
        alone = ask(route, tuned)
        assert (texts(alone), alone.card.model) == (texts(scored), str(tuned))


@routes
def test_a_tokenizer_that_loses_chinese_is_refused(ask, route, tmp_path):
    core = tokenizers.Tokenizer(tokenizers.models.BPE({"</s>": 0, "a": 1}, []))
    saved_model(tmp_path)
    latin = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="</s>", chat_template=CHAT
    )
    latin.save_pretrained(tmp_path)
    with pytest.raises(pb.InputError, match=r"loses Chinese.*transformers 5\.22"):
        ask(route, tmp_path)
    with pytest.raises(pb.PediaBenchError, match="loses Chinese"):
        check_judge(JudgeSettings(str(tmp_path), backend="hf"))


@routes
@pytest.mark.parametrize(
    "template",
    [CHAT.replace("</s>", "<|end|>\n"), CHAT.replace("</s>", "").replace("<s>", "<|end|>")],
    ids=["after the reply", "as the next turn's start"],
)
def test_a_reply_ends_where_its_template_ends_a_turn(ask, route, template, tmp_path):
    writer(tmp_path, ["C", "<|end|>", "B"], special=["<|end|>"])
    (tmp_path / "chat_template.jinja").write_text(template)
    assert texts(ask(route, tmp_path)) == ["C", "C"]


@routes
def test_equal_weights_give_equal_replies_whatever_their_generation_config(ask, route, tmp_path):
    plain = saved_model(tmp_path / "plain")
    penalised = shutil.copytree(plain, tmp_path / "penalised")
    own = {"repetition_penalty": 9.0, "no_repeat_ngram_size": 1, "do_sample": True, "num_beams": 2}
    (penalised / "generation_config.json").write_text(json.dumps(own))
    assert texts(ask(route, penalised, limit=24)) == texts(ask(route, plain, limit=24))
    if route == "lm_eval":  # another task's requests are decoded as before
        ask(route, penalised)
        assert ask.lm.model.generation_config.repetition_penalty == 9
        assert ask.lm.add_bos_token is None and "generate_until" not in vars(ask.lm)


@routes
def test_a_checkpoints_own_end_tokens_still_count(ask, route, tmp_path):
    writer(tmp_path, ["C", "<own>", "B"])
    end = transformers.AutoTokenizer.from_pretrained(tmp_path).convert_tokens_to_ids("<own>")
    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": [256, end]}))
    assert texts(ask(route, tmp_path)) == ["C", "C"]


@routes
@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
        + CHAT,
        CHAT.replace("in messages", "in messages if m.role != 'system'"),
    ],
    ids=["raises", "drops"],
)
def test_a_system_message_that_the_template_refuses_goes_in_the_users_turn(
    ask, route, template, tmp_path
):
    scored = ask(
        route, saved_model(tmp_path, chat_template=template), system_instruction="请简答。"
    )
    assert ask.seen and all(text.startswith("<s>user\n请简答。\n\n你是") for text in ask.seen)
    assert setup_of(scored).template.system_in_user_turn


@routes
def test_a_template_gets_a_fixed_date(ask, route, tmp_path):
    template = "{{ strftime_now('%B %d, %Y') }}" + CHAT
    scored = ask(route, saved_model(tmp_path, chat_template=template))
    assert ask.seen and all(text.startswith("January 01, 2026<s>") for text in ask.seen)
    assert setup_of(scored).template.date == "2026-01-01"


@pytest.mark.parametrize("switch", ["thinking", "enable_thinking"])
@pytest.mark.parametrize("reasoning", [False, True])
def test_reasoning_sets_the_switch_that_the_template_obeys(ask, switch, reasoning, tmp_path):
    # It names both, as a comment may.
    template = (
        "{# thinking, enable_thinking #}{% if " + switch + " %}Think first.{% endif %}" + CHAT
    )
    scored = ask("tuned", saved_model(tmp_path, chat_template=template), reasoning=reasoning)
    assert {text.startswith("Think first.") for text in ask.seen} == {reasoning}
    assert setup_of(scored).template.thinking is reasoning


@routes
@pytest.mark.parametrize("tasks", ["pediabench_mc", "pediabench_mc_ll"])
def test_a_model_like_glm_gets_exactly_its_templates_tokens(ask, route, tasks, tmp_path):
    template = (
        "<s>{% for m in messages %}[{{ m.role }}]\n{{ m.content }}{% endfor %}"
        "{% if add_generation_prompt %}[assistant]{% endif %}"
    )
    tokenizer = byte_tokenizer(template)
    starting = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", START)])
    tokenizer.backend_tokenizer.post_processor = starting
    saved_model(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    ask(route, tmp_path, tasks=tasks)
    asked = ask.seen[2:]  # the first two only count the prompts' tokens
    assert asked and all(text.startswith("<s>[user]") for text in ask.seen)
    endings = {text.partition("[assistant]")[2] for text in asked}
    assert endings >= {"\nA", "\nB"} if tasks.endswith("_ll") else endings == {""}
    assert "A" not in endings


def test_likelihoods_under_lm_eval_are_taken_with_thinking_off(ask, tmp_path):
    template = "{% if enable_thinking is not false %}Think first.{% endif %}" + CHAT
    ask("lm_eval", saved_model(tmp_path, chat_template=template), tasks="pediabench_mc_ll")
    assert ask.seen and not any("Think" in text for text in ask.seen)


@routes
@pytest.mark.parametrize("tasks", ["pediabench_mc", "pediabench_mc_ll"])
def test_output_that_is_not_finite_is_missing(ask, route, tasks, tmp_path):
    network = tiny_model()
    network.model.norm.weight.data[0] = math.nan
    saved_model(tmp_path)
    network.save_pretrained(tmp_path)
    with pytest.raises(pb.PediaBenchError, match="not finite; try the dtype"):
        ask(route, tmp_path, tasks=tasks)


@routes
def test_long_thinking_gets_its_room_and_a_loop_is_stopped(ask, route, tmp_path):
    steps = [f"第{a}{b}步。" for a in "甲乙丙丁戊己庚" for b in "一二三四五六七八"]
    thinker = writer(tmp_path / "thinker", ["<think>", *steps, "</think>", "答案：C"])
    assert texts(ask(route, thinker, limit=None)) == ["答案：C"] * 2

    scored = ask(
        route, writer(tmp_path / "loop", ["答案：C", "。因为这样"], ends=False), limit=None
    )
    assert [(g.reply.finish, g.reading) for g in scored.grades] == [("looped", "C")] * 2
    assert all(len(text) < 600 for text in texts(scored))


@routes
def test_a_small_context_leaves_the_prompt_whole(ask, route, tmp_path):
    folder = writer(tmp_path, ["答案：C", "。"], ends=False)
    scored = ask(route, folder, {"max_length": 520}, limit=None)
    assert [(g.reply.finish, g.reading) for g in scored.grades] == [("out_of_room", "C")] * 2
    assert all(text.startswith("<s>user\n你是") for text in ask.seen)
    if route != "lm_eval":
        assert {
            g.reply.usage.input_tokens + g.reply.usage.output_tokens for g in scored.grades
        } == {520}


def test_replies_that_outgrow_the_memory_wait_and_are_the_same(monkeypatch):
    from pediabench_lm.models.tuned.backend import TunedHFLM

    def replies():
        lm = TunedHFLM(tiny_model(), tokenizer=byte_tokenizer())
        lm.engine._cache_budget = math.inf
        return lm.generate_until(generations(["问甲", "问乙", "问丙"], max_gen_toks=150), True)

    usual, packs = replies(), []
    forward = engine.Engine._forward
    monkeypatch.setattr(engine, "_SPARE_CACHE", 0)
    monkeypatch.setattr(
        engine.Engine, "_forward", lambda *a: packs.append(len(a[1].tokens)) or forward(*a)
    )
    assert replies() == usual and max(packs) > 64


def test_a_judge_with_recurrent_layers_gives_a_full_passs_probabilities(tmp_path):
    layers = ["linear_attention", "full_attention"]
    network = tiny_model(
        "minimax", layer_types=layers, num_key_value_heads=4, head_dim=8, block_size=16
    )
    saved_model(tmp_path)
    network.save_pretrained(tmp_path)
    model, tokenizer = (
        LocalModel(str(tmp_path), "judge", "cpu", None, UsageMeter()),
        byte_tokenizer(),
    )
    [(_, found)] = model.fill_in([Form("请评分。", [Blank(label, "12") for label in "甲乙"])])
    text = model.start("请评分。", "甲")
    for chances in found:
        with torch.no_grad():
            whole = network(torch.tensor([tokenizer.encode(text)])).logits[0, -1].softmax(-1)
        expected = [float(whole[tokenizer.encode(digit)[0]]) for digit in "12"]
        assert chances == pytest.approx(expected, rel=1e-3)
        text += f"{1 if expected[0] > expected[1] else 2}\n乙"


def test_a_judge_with_its_own_code_runs_once_it_is_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "code")
    )
    folder = saved_model(tmp_path / "judge")
    (folder / "own.py").write_text(
        "from transformers import LlamaConfig, LlamaForCausalLM\n"
        "class Config(LlamaConfig):\n    model_type = 'own'\n"
        "class Model(LlamaForCausalLM):\n    config_class = Config\n"
    )
    config = json.loads((folder / "config.json").read_text())
    code = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": code})
    )
    pb.run_model(
        pb.RunSettings(tmp_path / "run", lambda _: "肺炎。", tasks="pediabench_ca", limit=1)
    )
    words = ["report", tmp_path / "run", "--out", tmp_path / "run", "--judge-backend", "hf"]
    refused = pediabench(*words, "--judge-model", folder)
    assert refused.code == 1 and "--judge-trust-remote-code" in refused.text
    assert pediabench(*words, "--judge-model", folder, "--judge-trust-remote-code").code == 0


def test_the_real_template_ends_its_turn_and_has_no_switch(small_model):
    tokenizer = transformers.AutoTokenizer.from_pretrained(small_model)
    template, chat = ChatTemplate(tokenizer, {}, True), [{"role": "user", "content": "问"}]
    assert template(chat) == tokenizer.apply_chat_template(
        chat, tokenize=False, add_generation_prompt=True
    )
    assert (template.end_of_turn, template.thinks, template.reply_start) == (
        tokenizer.eos_token_id,
        None,
        "",
    )
