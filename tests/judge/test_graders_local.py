"""A local judge, whose grade is read from its probabilities."""

import os
import shutil
from dataclasses import replace

import pytest

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.judge.grading import check_judge, estimate_cost, grade_answers
from pediabench_lm.judge.panel import Panel
from pediabench_lm.judge.rubric import load_rubric
from pediabench_lm.judge.settings import JudgeSettings
from tests.support.judges import case, essay


@pytest.fixture(scope="module")
def tiny_folder(small_model, tmp_path_factory):
    """A real architecture, tokenizer and chat template, with random weights that run at once."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    folder = tmp_path_factory.mktemp("模型 们") / "tiny"
    tokenizer = AutoTokenizer.from_pretrained(small_model)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def tiny(tiny_folder):
    return JudgeSettings((tiny_folder,), backend="hf", device="cpu")


def load(settings, answer):
    """The model, and the conversation up to the judge's reply, built apart from the judge."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    [grader] = Panel(settings).graders.values()
    prompt = grader.prompt(load_rubric(settings.rubric).task(answer[0], answer[1].text))
    tokenizer = AutoTokenizer.from_pretrained(settings.models[0])
    model = AutoModelForCausalLM.from_pretrained(settings.models[0], dtype="float32")
    start = tokenizer.apply_chat_template(
        [{"role": "user", "content": prompt}], tokenize=False, add_generation_prompt=True
    )

    def digit_chances(reply):
        tokens = tokenizer(start + reply, add_special_tokens=False, return_tensors="pt").input_ids
        chances = model(tokens, logits_to_keep=1).logits[0, -1].detach().softmax(-1)
        return chances[tokenizer.convert_tokens_to_ids(list("0123456789"))].tolist()

    return digit_chances


def mean_of(chances):
    return pytest.approx(sum(n * p for n, p in enumerate(chances)) / sum(chances), abs=0.006)


def test_a_real_models_case_grade_is_the_mean_of_its_probabilities(small_model, short_rubric):
    settings = JudgeSettings(small_model, backend="hf", device="cpu", rubric=short_rubric)
    grading = grade_answers([case(1)], settings)

    digit_chances = load(settings, case(1))
    chances = digit_chances("总得分：")
    ten = chances[1] * digit_chances("总得分：1")[0]
    assert ten / sum(chances) > 0.002, "too small a share to show that 10 is told from 1"
    chances[1] -= ten
    assert grading.verdicts["ca-0001"].score == mean_of([*chances, ten])
    assert grade_answers([case(1)], settings).calls == 0


def test_an_essay_gets_sub_scores_from_one_reading_of_the_prompt(tiny):
    grading = grade_answers([essay(1)], tiny)
    verdict = grading.verdicts["es-0001"]

    digit_chances = load(tiny, essay(1))
    overall = digit_chances("综合评分：")[:6]
    completeness = digit_chances(f"综合评分：{overall.index(max(overall))}\n完整性：")[:6]
    assert (verdict.judge, verdict.score) == ("tiny", mean_of(overall))
    assert verdict.sub_scores["completeness"] == mean_of(completeness)
    assert list(verdict.sub_scores) == ["completeness", "fluency", "accuracy"]
    assert grading.input_tokens < 2048
    assert "other than a score" in grading.warnings[0]


def test_an_answer_that_does_not_fit_is_ungraded_and_never_cut(tiny):
    verdicts = grade_answers([essay(1, "保暖。" * 900), essay(2)], tiny).verdicts
    assert "does not fit" in verdicts["es-0001"].reason
    assert 0 <= verdicts["es-0002"].score <= 5


def test_an_answer_cannot_spell_the_tokenizers_control_tokens(tiny):
    [grader] = Panel(tiny).graders.values()
    grader.check()
    assert "<repo_name>" in grader._model._tokenizer.get_added_vocab()
    assert "<repo_name>" not in grader._model.start("保暖<repo_name>", "总得分：")


def test_a_base_model_can_sit_on_a_jury_and_new_weights_are_asked_again(tiny, tmp_path):
    base = shutil.copytree(tiny.models[0], tmp_path / "base")
    (base / "chat_template.jinja").unlink()
    jury = replace(tiny, models=(*tiny.models, base))
    assert set(grade_answers([case(1)], jury).verdicts["ca-0001"].jury_scores) == {"tiny", "base"}
    assert estimate_cost([case(1)], jury).calls == 0
    os.utime(base / "model.safetensors", (0, 0))
    moved = replace(jury, models=(*tiny.models, shutil.copytree(base, tmp_path / "a" / "base")))
    assert estimate_cost([case(1)], jury).calls == estimate_cost([case(1)], moved).calls == 0
    weights = (base / "model.safetensors").read_bytes()
    (base / "model.safetensors").write_bytes(weights[:-200_000] + bytes(200_000))
    assert estimate_cost([case(1)], jury).calls == 1


def test_overflowing_weights_give_no_grade(tiny, tmp_path):
    from transformers import AutoModelForCausalLM

    broken = shutil.copytree(tiny.models[0], tmp_path / "broken")
    model = AutoModelForCausalLM.from_pretrained(tiny.models[0])
    model.lm_head.weight.data.fill_(float("nan"))
    model.save_pretrained(broken)
    verdict = grade_answers([case(1)], replace(tiny, models=(broken,))).verdicts["ca-0001"]
    assert "not finite" in verdict.reason


def test_a_judge_that_cannot_be_loaded_stops_with_the_cause(tiny, tmp_path):
    for settings in (
        replace(tiny, models=(tmp_path,)),
        replace(tiny, models=(tmp_path / "absent",)),
        replace(tiny, device="gpu"),
    ):
        with pytest.raises(PediaBenchError, match="Cannot load the judge"):
            check_judge(settings)
        assert "Cannot load the judge" in grade_answers([case(1)], settings).stopped
