"""The tuned backend against lm-eval's own at batch size 1, on the same weights."""

import re

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

import transformers
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from pediabench_lm.models.tuned.backend import TunedHFLM
from pediabench_lm.models.tuned.engine import Limits
from pediabench_lm.runs.plan import make_plan
from pediabench_lm.runs.settings import RunSettings
from tests.support.tiny_models import (
    END,
    byte_tokenizer,
    generations,
    likelihoods,
    tiny_model,
)

PROMPTS = [
    "请回答：一",
    "请回答：一二三四五六七八九十，一二三四五",
    "请回答：一",
    "x",
    "请回答：一二三",
    "Another start, abab abab abab abab abab abab",
]
GROUPED = {"num_key_value_heads": 2}
GRANITE = GROUPED | {
    "attention_multiplier": 0.25,
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.5,
    "logits_scaling": 2.0,
}
GRANITE_4 = GRANITE | {
    "layer_types": ["attention", "attention"],
    "num_local_experts": 0,
    "shared_intermediate_size": 48,
    "position_embedding_type": "rope",
    "mamba_n_heads": 4,
    "mamba_d_state": 4,
    "mamba_chunk_size": 8,
}
ACCELERATOR = Limits(rows=12, bank_rows=3, pass_tokens=4096)


class Pair:
    def __init__(self, model, limits=None, **options):
        self.fallbacks = []
        options["tokenizer"] = byte_tokenizer()
        self.stock = HFLM(model, batch_size=1, **options)
        self.tuned = TunedHFLM(model, on_fallback=self.fallbacks.append, **options)
        if limits:
            self.tuned.engine.limits = limits

    def same_replies(self, prompts=PROMPTS, **settings):
        ours = self.tuned.generate_until(generations(prompts, **settings), True)
        assert ours == self.stock.generate_until(generations(prompts, **settings), True)
        return ours

    def same_likelihoods(self, requests=None):
        requests = requests or likelihoods(PROMPTS)
        ours, theirs = (lm.loglikelihood(requests, True) for lm in (self.tuned, self.stock))
        assert [score for score, _ in ours] == pytest.approx([s for s, _ in theirs], abs=1e-3)
        assert [greedy for _, greedy in ours] == [greedy for _, greedy in theirs]
        return ours


@pytest.mark.parametrize("limits", [None, ACCELERATOR], ids=["cpu", "accelerator"])
@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("llama", GROUPED),
        ("qwen2", GROUPED),
        ("qwen3", GROUPED | {"head_dim": 16}),
        ("qwen3_moe", GROUPED | {"num_experts": 4, "num_experts_per_tok": 2}),
        ("mistral", GROUPED | {"sliding_window": 7}),
        ("gemma3_text", GROUPED | {"sliding_window": 7, "head_dim": 8}),
        ("phi3", GROUPED),
        ("glm4", GROUPED | {"head_dim": 8}),
        ("granite", GRANITE),
        ("granitemoehybrid", GRANITE_4),
        ("gpt2", {}),
        ("gpt_neox", {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_common_architectures_give_stock_results(kind, config, limits):
    pair = Pair(tiny_model(kind, **config), limits)
    assert len(set(pair.same_replies())) > 1
    pair.same_likelihoods()
    assert pair.fallbacks == []


@pytest.mark.parametrize(
    ("kind", "config", "reason"),
    [
        ("bloom", {}, "attention cannot be replaced"),
        ("mamba", {"state_size": 4}, "layers|attention cannot be replaced"),
        ("lfm2", GROUPED | {"layer_types": ["conv", "full_attention"]}, "conv layers"),
        (
            "granitemoehybrid",
            GRANITE_4 | {"layer_types": ["mamba", "attention"]},
            "it has .* layers",
        ),
        ("gemma2", GROUPED | {"head_dim": 8}, "capped"),
        ("gpt_oss", GROUPED | {"head_dim": 8, "num_local_experts": 4}, "sinks"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_other_architectures_fall_back_and_say_so_once(kind, config, reason):
    pair = Pair(tiny_model(kind, **config))
    pair.same_replies(PROMPTS[:1], max_gen_toks=4)
    pair.same_likelihoods(likelihoods(PROMPTS[:2]))
    (message,) = pair.fallbacks
    assert "stock" in message and re.search(reason, message)


def test_an_encoder_decoder_falls_back():
    config = transformers.T5Config(
        vocab_size=258, d_model=16, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=END
    )
    pair = Pair(transformers.T5ForConditionalGeneration(config).eval())
    pair.same_likelihoods(likelihoods(PROMPTS[:1]))
    assert "encoder-decoder" in pair.fallbacks[0]


def test_the_trial_catches_a_model_that_mixes_tokens_outside_attention():
    model = tiny_model()
    model.model.embed_tokens.register_forward_hook(lambda _, __, x: x + x.cumsum(1) / 4)
    pair = Pair(model)
    pair.same_likelihoods(likelihoods(PROMPTS[:2]))
    assert "other logits" in pair.fallbacks[0]


def test_positions_that_rescale_are_served_only_while_they_do_not():
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
    model = tiny_model("phi3", rope_parameters=rope, original_max_position_embeddings=40)
    pair = Pair(model)
    pair.same_likelihoods(likelihoods(PROMPTS[:1]))
    assert pair.fallbacks == []
    pair.same_likelihoods(likelihoods(PROMPTS[1:2]))
    assert "rescaled past 40" in pair.fallbacks[0]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_sixteen_bit_models_pass_the_trial(dtype):
    pair = Pair(tiny_model(**GROUPED).to(dtype))
    ours, theirs = (lm.loglikelihood(likelihoods(PROMPTS, "AB")) for lm in (pair.tuned, pair.stock))
    assert [score for score, _ in ours] == pytest.approx([score for score, _ in theirs], abs=0.2)
    assert pair.fallbacks == []


def test_a_lora_adapter_is_served():
    import peft

    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False)
    config.target_modules = ["q_proj", "down_proj"]
    pair = Pair(peft.get_peft_model(tiny_model(), config).eval())
    pair.same_replies()
    assert pair.fallbacks == []


@pytest.mark.parametrize("limits", [None, ACCELERATOR], ids=["cpu", "accelerator"])
def test_long_replies_outgrow_their_cache_and_end_one_by_one(limits):
    model = tiny_model()
    model.generation_config.eos_token_id = [END, 40, 41, 42]
    replies = Pair(model, limits).same_replies(max_gen_toks=150)
    assert len({len(reply) for reply in replies}) > 2
    assert max(map(len, replies)) > 64


def test_the_models_repetition_penalty_applies():
    model = tiny_model()
    plain = Pair(model).same_replies(max_gen_toks=60)
    model.generation_config.repetition_penalty = 1.5
    pair = Pair(model)
    assert pair.same_replies(max_gen_toks=60) != plain
    assert pair.fallbacks == []


@pytest.mark.parametrize("setting", [{"num_beams": 2}, {"no_repeat_ngram_size": 2}])
def test_other_generation_settings_fall_back(setting):
    pair = Pair(tiny_model())
    pair.same_replies(PROMPTS[:1], **setting)
    assert next(iter(setting)) in pair.fallbacks[0]


def test_stop_strings_end_a_reply_and_the_limit_marks_it_cut_off():
    pair = Pair(tiny_model())
    (whole,) = pair.same_replies(PROMPTS[:1], max_gen_toks=40)
    stop = next(letter for letter in whole[5:] if letter.isascii())
    (cut,) = pair.same_replies(PROMPTS[:1], max_gen_toks=40, until=[stop])
    assert cut == whole[: whole.index(stop)]
    requests = [generations(PROMPTS[:1], until=u, max_gen_toks=40)[0].args for u in ([], [stop])]
    passes = pair.tuned.stream_replies(requests, [lambda *_: False] * 2)
    finishes = {index: reply.finish for done in passes for index, reply in done.items()}
    assert finishes == {0: "cut_off", 1: "stop"}


@pytest.mark.parametrize("as_id", [False, True])
def test_think_end_token_strips_the_thinking(as_id):
    model = tiny_model()
    (whole,) = Pair(model).same_replies(PROMPTS[:1])
    mark = next(letter for letter in whole[2:] if letter.isascii() and letter.isalpha())
    pair = Pair(model, think_end_token=byte_tokenizer().encode(mark)[0] if as_id else mark)
    assert pair.same_replies(PROMPTS[:1]) != [whole]


def test_long_prompts_are_cut_at_the_start_as_stock_cuts_them():
    pair = Pair(tiny_model(), max_length=30)
    pair.same_replies(max_gen_toks=10)
    pair.same_likelihoods()
    with pytest.raises(ValueError, match="max_gen_toks"):
        pair.tuned.generate_until(generations(PROMPTS, max_gen_toks=30))


def test_greedy_continuations_and_rolling_likelihoods():
    pair = Pair(tiny_model(), max_length=16)
    letters = [chr(code) for code in range(32, 127)]
    scores = pair.same_likelihoods(likelihoods("abcdefgh", letters))
    assert any(greedy for _, greedy in scores)
    rolling = [Instance("loglikelihood_rolling", {}, (PROMPTS[1],), 0)]
    ours, theirs = (lm.loglikelihood_rolling(rolling) for lm in (pair.tuned, pair.stock))
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_a_sample_depends_on_the_seed_and_not_on_its_batch():
    lm = Pair(tiny_model()).tuned

    def sampled(prompts, seed, **settings):
        torch.manual_seed(seed)
        settings = {"do_sample": True, "temperature": 0.9, "top_p": 0.9} | settings
        return lm.generate_until(generations(prompts, **settings), True)

    assert sampled(PROMPTS, 1)[4] == sampled(PROMPTS[4:5], 1)[0]
    assert sampled(PROMPTS, 1) != sampled(PROMPTS, 2)
    assert sampled(PROMPTS, 1, top_k=1) == lm.generate_until(generations(PROMPTS), True)


def test_the_real_model_gives_stock_results(small_model):
    fallbacks = []
    tuned = TunedHFLM(small_model, device="cpu", dtype="float32", on_fallback=fallbacks.append)
    stock = HFLM(tuned.model, tokenizer=tuned.tokenizer, batch_size=1)
    plan = make_plan(RunSettings(out=".", tasks="pediabench_tof,pediabench_mc", limit=2))
    prompts = [
        tuned.apply_chat_template([{"role": "user", "content": plan.style.render(q)}])
        for q in plan.questions
    ]
    ours, theirs = (
        lm.generate_until(generations(prompts[1:], max_gen_toks=12)) for lm in (tuned, stock)
    )
    assert ours == theirs
    ours, theirs = (lm.loglikelihood(likelihoods(prompts[:2], "对错")) for lm in (tuned, stock))
    assert [score for score, _ in ours] == pytest.approx([score for score, _ in theirs], abs=1e-3)
    assert fallbacks == []
