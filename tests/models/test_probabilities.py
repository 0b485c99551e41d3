"""Reusing a prompt's start must change no probability."""

import pytest

from pediabench_lm.core.records import Verdict
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.rubric import load_rubric
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.failures import MOST_SAME_REJECTIONS
from pediabench_lm.models.probabilities import Blank, Form, LocalModel
from tests.support.judges import case, essay
from tests.support.tiny_models import byte_tokenizer, saved_model, torch, transformers

from pediabench_lm.models.tuned.engine import Limits  # isort: skip

START = "A long start that every prompt shares. " * 3
BLANKS = [Blank("first: ", ["yes", "no"]), Blank("second: ", ["ab", "ac", "b"])]
WINDOW = {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]}
LONG_ROPE = {
    "max_position_embeddings": 512,
    "original_max_position_embeddings": 200,
    "rope_scaling": {"type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4},
}


def from_scratch(folder, prompt):
    model, tokenizer = transformers.AutoModelForCausalLM.from_pretrained(folder), byte_tokenizer()

    def chance(text, ending):
        tokens = tokenizer.encode(text + ending)
        with torch.inference_mode():
            after = model(torch.tensor([tokens]), use_cache=False).logits[0].softmax(-1)
        places = range(len(tokens) - len(ending), len(tokens))
        return float(torch.stack([after[i - 1, tokens[i]] for i in places]).prod())

    text = f"<s>user\n{prompt}</s><s>assistant\nfirst: "
    first = [chance(text, "y"), chance(text, "n")]
    text += f"{'yes' if first[0] > first[1] else 'no'}\nsecond: "
    return [first, [chance(text, ending) for ending in ("ab", "ac", "b")]]


@pytest.mark.parametrize(
    ("config", "reuses"),
    [
        ({"kind": "llama"}, True),
        ({"kind": "gemma3_text", "head_dim": 8, "num_key_value_heads": 2, **WINDOW}, True),
        ({"kind": "mistral", "num_key_value_heads": 2, "sliding_window": 16}, True),
        ({"kind": "lfm2", "num_key_value_heads": 2, "full_attn_idxs": [1]}, False),
        ({"kind": "phi3", **LONG_ROPE}, False),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_the_probabilities_are_those_of_a_fresh_pass(tmp_path, config, reuses):
    folder, usage = saved_model(tmp_path, **config), UsageMeter()
    model = LocalModel(str(folder), "tiny", "cpu", None, usage)
    prompts = [START + "long " * 20, START + "short", START + "short", START + "other", "alone"]
    found = dict(model.fill_in([Form(prompt, BLANKS) for prompt in prompts]))
    for index, prompt in enumerate(prompts):
        expected = from_scratch(folder, prompt)
        assert found[index] == [pytest.approx(chances, rel=1e-3) for chances in expected]
    assert usage.calls == len(prompts)
    assert (usage.input_tokens < 4 * len(START)) == reuses


@pytest.mark.parametrize("rows", [1, 2, 8])
@pytest.mark.parametrize("bank_rows", [1, 2])
def test_the_batch_changes_no_probability(tmp_path, monkeypatch, rows, bank_rows):
    limits = Limits(rows * bank_rows * 4 if rows > 1 else 1, bank_rows, pass_tokens=rows * 10)
    monkeypatch.setattr(Limits, "for_device", lambda _: limits)
    folder = saved_model(tmp_path)
    prompts = [START + ending for ending in ("a", "a", "b", "b" * 70, "c", "c", "d")]
    model = LocalModel(str(folder), "tiny", "cpu", None, UsageMeter())
    for index, found in model.fill_in([Form(prompt, BLANKS) for prompt in prompts]):
        expected = from_scratch(folder, prompts[index])
        assert found == [pytest.approx(chances, rel=1e-3) for chances in expected]


def test_an_answer_that_breaks_the_model_costs_no_other_its_grade(tmp_path):
    model = LocalModel(str(saved_model(tmp_path)), "tiny", "cpu", None, UsageMeter())
    breaking = byte_tokenizer().encode("!")[0]

    def fail(_, inputs):
        if breaking in inputs[0]:
            raise RuntimeError("no memory")

    model._load().model.get_input_embeddings().register_forward_pre_hook(fail)
    found = dict(model.fill_in([Form(prompt, BLANKS) for prompt in ("a", "b!", "c")]))
    assert found[1].code == "model_failed"
    assert [len(found[0]), len(found[2])] == [2, 2]


def test_answers_that_are_too_long_cost_no_other_its_grade(tmp_path):
    settings = JudgeSettings((saved_model(tmp_path),), backend="hf", device="cpu")
    too_long = [essay(number, "长" * 1400) for number in range(2, 2 + MOST_SAME_REJECTIONS)]
    grading = grade_answers([essay(1), *too_long], settings)
    assert isinstance(grading.verdicts["es-0001"], Verdict)
    assert len(grading.failures) == len(too_long)
    assert all("does not fit" in reason for reason in grading.failures.values())
    assert not grading.stopped


@pytest.mark.parametrize("name", ["v1", "points"])
def test_a_local_judge_computes_the_rubrics_start_once_for_each_type(tmp_path, name):
    settings = JudgeSettings((saved_model(tmp_path),), backend="hf", device="cpu", rubric=name)
    answers = [kind(number) for number in range(1, 4) for kind in (essay, case)]
    together = grade_answers(answers, settings)
    alone = [grade_answers([a], settings, trials={a[0].id: 1}) for a in answers]

    starts = [
        load_rubric(name).task(question, "").material.partition("【题目】")[0].encode()
        for question, _ in answers[:2]
    ]
    saved = sum(grading.input_tokens for grading in alone) - together.input_tokens
    assert saved >= 2 * sum(map(len, starts))  # a token is a byte
    for grading in alone:
        [(key, verdict)] = grading.verdicts.items()
        assert isinstance(verdict, Verdict)
        assert verdict.score == pytest.approx(together.verdicts[key].score, abs=0.011)
        assert verdict.marks == together.verdicts[key].marks
        assert bool(verdict.marks) == (name == "points")
