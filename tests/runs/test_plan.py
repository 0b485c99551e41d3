import json

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.prompts import BASE_MODEL_STOPS
from pediabench_lm.runs.plan import make_plan
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.harness import ScriptedModel, evaluate


class Recorder(ScriptedModel):
    tokenizer_name = "recorder"

    def __init__(self):
        super().__init__(None)

    def _reply(self, request):
        self.requests.append(json.dumps(request.args, sort_keys=True))
        return "A"

    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return json.dumps([chat_history, add_generation_prompt])


@pytest.mark.parametrize("tasks", ["pediabench", "pediabench_tof_ll,pediabench_mc_ll"])
@pytest.mark.parametrize(
    ("style", "options"),
    [
        ("answer", {}),
        ("answer", {"apply_chat_template": True, "gen_kwargs": "max_gen_toks=7,top_p=0.5"}),
        ("paper", {"num_fewshot": 2, "system_instruction": "请简答。"}),
        (
            "paper",
            {"num_fewshot": 1, "system_instruction": "请简答。", "apply_chat_template": True},
        ),
    ],
)
def test_requests_are_exactly_those_of_lm_eval(tasks, style, options, tmp_path, quick_lm_eval):
    ours, stock = Recorder(), Recorder()
    run_model(RunSettings(out=tmp_path, model=ours, tasks=tasks, prompt_style=style, **options))
    evaluate(stock, tasks, metadata={"prompt_style": style}, bootstrap_iters=0, **options)
    assert sorted(ours.requests) == sorted(stock.requests)
    assert len(ours.requests) > 100


def generation(**settings):
    (spec,) = make_plan(RunSettings(out=".", tasks="pediabench_mc", **settings)).specs.values()
    return spec.generation


def test_other_names_for_the_limit_and_a_temperature_take_effect():
    assert generation(gen_kwargs="max_new_tokens=9") == generation(gen_kwargs="max_gen_toks=9")
    assert generation(gen_kwargs="temperature=0.6")["do_sample"] is True


def test_only_a_model_that_never_ends_its_turn_gets_a_limit_and_stops():
    def sent(chat, **settings):
        return make_plan(RunSettings(".", **settings)).generation(QuestionType.MC, chat)

    greedy = {"do_sample": False, "temperature": 0}
    assert sent(True) == sent(False, reasoning=True) == {**greedy, "until": []}
    assert sent(False) == {**greedy, "until": list(BASE_MODEL_STOPS), "max_gen_toks": 32}
    assert sent(False, prompt_style="cot")["max_gen_toks"] == 1024
    for chat in (True, False):
        own = sent(chat, gen_kwargs="max_tokens=99,until=。")
        assert own == {**greedy, "until": ["。"], "max_gen_toks": 99}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": "mmlu"}, "no PediaBench task"),
        ({"tasks": "pediabench,pediabench_mc_ll"}, "both answer the MC"),
        ({"tasks": "pediabench_mc_ll", "reasoning": True}, "no room to think"),
        ({"gen_kwargs": "max_gen_toks=many"}, "max_gen_toks"),
        ({"gen_kwargs": "temperature=-1"}, "temperature"),
        ({"gen_kwargs": "do_sample=true"}, "temperature"),
        ({"gen_kwargs": "until=5"}, "until"),
        ({"num_fewshot": 50}, "Lower `num_fewshot`"),
    ],
)
def test_plans_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        make_plan(RunSettings(out=".", **settings))


def test_a_users_prompt_can_say_what_the_strict_score_asks_for(tmp_path, quick_lm_eval):
    style, ours, theirs = tmp_path / "mine.yaml", tmp_path / "ours", tmp_path / "theirs"
    style.write_text("mc: '{question} {options}'\nanswer_place: last")
    asked = pb.RunSettings(ours, lambda _: "A", tasks="pediabench_mc", limit=2, prompt_style=style)
    pb.run_model(asked)
    evaluate(lambda _: "A", asked.tasks, metadata={"prompt_style": str(style)}, out=theirs, limit=2)
    for folder in (ours, theirs):
        scores = pb.score(folder).card.types["mc"]
        assert (scores.strict_format.place, scores.strict_format.followed) == ("last", 0)
