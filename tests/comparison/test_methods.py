import re
from dataclasses import replace

import pediabench_lm as pb
from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.comparison.methods import methods_of
from pediabench_lm.comparison.results import results_of
from pediabench_lm.core.conditions import POLICY, Conditions
from pediabench_lm.core.provenance import ModelInfo, Shards
from pediabench_lm.core.records import JudgeIdentity, QuestionType
from tests.support.reports import with_provenance
from tests.support.runs import scripted_run

MC = QuestionType.MC


def test_the_methods_state_every_recorded_setting():
    run = scripted_run(graded=True, limit=2)
    arguments = {"model": "m", "base_url": "http://host.invalid:8123/v1", "api_key": "sk-secret"}
    arguments |= {"dtype": "bfloat16", "num_concurrent": 77, "note": "private words"}
    stop = "x" * 200 + "-end"
    generation = {"max_gen_toks": 4321, "temperature": 0.65, "until": [stop], "stream": True}
    changes = {"num_fewshot": 3, "fewshot_seed": 987, "system_instruction": "5y5"}
    changes |= {"generation": generation, "chat_template": True}
    setups = {**run.provenance.setups, MC: run.provenance.setups[MC].model_copy(update=changes)}
    judge = JudgeIdentity("hf", ("j1", "j2"), "spare", "v7", {"dtype": "float16"})
    run = with_provenance(
        run,
        model=ModelInfo.from_arguments("local-chat-completions", arguments, "rev123"),
        setups=setups,
        judge=judge,
        seed=2468,
        shards=Shards(present=(2,), count=9),
        versions={"lm_eval": "0.4.99"},
    )
    methods = methods_of(pb.compare([run, scripted_run("other", limit=2)], seed=1357))
    values = ["host.invalid", "8123", "bfloat16", "num_concurrent=77", "note", stop, "0.65", "987"]
    values += ["5y5", "stream=True", "rev123", "j1 + j2", "spare", "v7", "dtype float16", "2468"]
    values += ["2/9", "0.4.99", "1357", "local-chat-completions", setups[MC].prompt]
    values.append(run.provenance.data.hashes[MC][:12])
    for text in (methods.english, methods.chinese):
        assert [value for value in values if value not in text] == []
        assert "sk-secret" not in text and "private words" not in text
    own = methods.english.split("For m:")[1].split("For other:")[0]
    assert "4321 (MC)" in own and "0 (ToF, PA, ES, CA), 3 (MC)" in own
    assert "4321（选择题）" in methods.chinese
    assert not re.search("rubric|fallback|locally", methods.chinese)


def test_no_condition_can_be_left_out_of_the_methods():
    values = {(name, None): f"<{name}>"[:12] for name in POLICY}
    clauses = Conditions((), values | {("checkpoint", None): {"peft": "<checkpoint>"}}).clauses()
    assert POLICY.keys() - clauses.keys() == {"tasks", "shard_count", "default_table"}
    for name, clause in clauses.items():
        assert f"<{name}>"[:12] in clause.english and f"<{name}>"[:12] in clause.chinese


def test_the_methods_of_a_sheet_claim_no_setting():
    sheet = with_provenance(scripted_run(types=[MC]), setups={}, model=ModelInfo())
    methods = methods_of(Comparison.of_one(pb.score(sheet))).english
    assert "There is no record of the prompts." in methods
    assert not re.search("zero-shot|decoded|template|backend|two at a time", methods)


def test_other_weights_and_judges_are_named_in_both_languages():
    run = scripted_run("a", graded=True, limit=2)
    table = pb.calibrate([run])
    weighted = replace(with_provenance(run, model=ModelInfo(name="b")), table=table)
    comparison = pb.compare([with_provenance(run, judge=JudgeIdentity("people")), weighted])
    said = [methods_of(comparison), *results_of(comparison).notes, *comparison.pairs[0].flags]
    assert all(table.title in line.english for line in (said[0], said[-1]))
    assert any(f"Weights: {table.title}." in line.english for line in said)
    assert not re.search("[a-z]+ [a-z]+ [a-z]+|unweighted", "".join(line.chinese for line in said))
