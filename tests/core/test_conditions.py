from dataclasses import replace
from typing import get_args

import pytest

import pediabench_lm as pb
from pediabench_lm.core.conditions import POLICY, Conditions, Use
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import catalog
from pediabench_lm.core.provenance import Provenance, TaskSetup
from pediabench_lm.core.records import DataVersion, QuestionType
from pediabench_lm.runs.merge import merge_runs
from tests.support.harness import evaluate
from tests.support.runs import right_reply, scripted_run

MC = QuestionType.MC


def asked(generation=None, **fields):
    run = scripted_run(types=(MC,))
    setup = run.provenance.setups[MC]
    setup = setup.model_validate(
        setup.model_dump() | fields | {"generation": setup.generation | (generation or {})}
    )
    return replace(run, provenance=run.provenance.model_copy(update={"setups": {MC: setup}}))


def effects(first, second):
    found = {use: first.conditions().diff(second.conditions(), use) for use in get_args(Use)}
    return " ".join(mismatches[0].effect if mismatches else "-" for mismatches in found.values())


def test_every_condition_has_a_row_and_a_name():
    names = {name for name, _ in scripted_run(graded=True).conditions().values}
    assert names <= POLICY.keys()
    assert {f"condition_{name}" for name in POLICY} <= catalog().keys()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        # resume, merge, compare, calibrate
        ({"generation": {"temperature": 1.5, "do_sample": True}}, "STOP STOP warn warn"),
        ({"generation": {"repetition_penalty": 1.2}}, "STOP STOP warn warn"),
        ({"chat_template": False}, "STOP STOP warn -"),
        ({"generation": {"max_gen_toks": 8192}}, "STOP STOP warn -"),
        ({"generation": {"persona": "kind"}}, "warn warn warn -"),
        ({"system_instruction": "abc"}, "STOP STOP warn warn"),
        ({"task_version": "1.0"}, "STOP STOP warn warn"),
        ({"generation": {"temperature": 0, "top_p": 0.5}}, "- - - -"),
        ({"generation": {"api_key": "anything"}}, "- - - -"),
        ({"fewshot_seed": 7}, "- - - -"),
    ],
)
def test_what_a_difference_means(change, expected):
    assert effects(asked(), asked(**change)) == effects(asked(**change), asked()) == expected


def test_a_comparison_names_each_difference_in_both_languages():
    hot = asked({"temperature": 1.5, "do_sample": True}, chat_template=False)
    comparison = pb.compare([asked(), hot])
    changes = comparison.changes(comparison.pairs[0])
    assert changes == [
        "chat template: off instead of on",
        "sampling: temperature=1.5 instead of temperature=0.0",
    ]
    assert changes[0].chinese == "对话模板：关（对照为 开）"


def test_a_stored_run_whose_parts_were_sampled_differently_passes_for_neither():
    comparison = pb.compare([asked({"temperature": 1.5}, mixed=["sampling"]), asked()])
    assert comparison.changes(comparison.pairs[0]) == [
        "sampling: temperature=0.0 instead of not recorded"
    ]


def test_a_part_with_an_old_default_limit_still_merges():
    merged = merge_runs([asked({"max_gen_toks": 8}, old_limit=True), asked()])
    assert "token_limit" in merged.provenance.setups[MC].mixed


def test_lm_eval_shards_with_other_examples_are_not_merged(tmp_path, quick_lm_eval):
    for seed in (1, 2):
        options = {"samples": {"pediabench_mc": [seed]}, "fewshot_random_seed": seed}
        evaluate(right_reply, "pediabench_mc", out=tmp_path / str(seed), num_fewshot=1, **options)
    with pytest.raises(InputError, match="Different few-shot seed for MC: 1, and 2"):
        pb.score(tmp_path)


@pytest.mark.parametrize(
    "generation",
    [
        {"thinking": {"type": "enabled"}},
        {"reasoning": {"max_tokens": 2000}},
        {"extra_body": {"google": {"thinking_config": {"thinking_level": "high"}}}},
    ],
)
def test_each_providers_way_of_switching_thinking_on_is_recorded(generation):
    setup = TaskSetup(
        task="t", task_version="2.0", prompt_style="answer", prompt="", generation=generation
    )
    provenance = Provenance(data=DataVersion("demo", {}), setups={QuestionType.MC: setup})
    assert Conditions.of(provenance, [QuestionType.MC]).values["thinking", QuestionType.MC] is True
