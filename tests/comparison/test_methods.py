import re
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.comparison.methods import methods_of, render_methods, settings_table
from pediabench_lm.comparison.results import results_of
from pediabench_lm.core.conditions import POLICY, Conditions
from pediabench_lm.core.provenance import ModelInfo, Shards
from pediabench_lm.core.records import JudgeIdentity, QuestionType
from pediabench_lm.report.text import markdown_table
from tests.support.reports import with_provenance
from tests.support.runs import sample_of, scripted_run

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
    table = settings_table(pb.compare([run, scripted_run("other", limit=2)], seed=1357))
    english, chinese = (markdown_table(table, to).replace("\\", "") for to in ("en", "zh"))
    values = ["host.invalid", "8123", "bfloat16", "num_concurrent=77", "note", stop, "0.65", "987"]
    values += ["5y5", "stream=True", "rev123", "j1 + j2", "spare", "v7", "dtype float16", "2468"]
    values += ["2/9", "0.4.99", "1357", "local-chat-completions", setups[MC].prompt]
    values.append(run.provenance.data.hashes[MC][:12])
    for text in (english, chinese):
        assert [value for value in values if value not in text] == []
        assert "sk-secret" not in text and "private words" not in text
    assert "| Few-shot examples | 0 (ToF, PA, ES, CA), 3 (MC) | m |" in english
    assert "| Few-shot examples | 0 | other |" in english
    assert "| Weights | unweighted | all |" in english
    assert "4321（选择题）" in chinese
    assert not re.search("rubric|fallback|locally", chinese)


@pytest.mark.parametrize("count", [1, 3])
def test_the_paragraph_is_one_that_an_author_would_paste(official, count):
    runs = [sample_of(scripted_run(f"model-{n}", graded=True), 120) for n in "abc"[:count]]
    methods = methods_of(pb.compare(runs) if count > 1 else Comparison.of_one(pb.score(runs[0])))
    assert 90 <= len(methods.split()) <= 140
    assert not re.search("[0-9a-f]{8}|=|recorded", methods)
    facts = ["a stratified sample of 120 of the 5,749", "zero-shot", "greedy", "scripted-judge"]
    facts += ["not weighted", "the total (10% ToF + 40% MC"]
    assert [fact for fact in facts if fact not in methods] == []


def test_the_paragraph_claims_only_what_is_true_of_every_run():
    run = scripted_run("a", types=[MC])
    changes = {"num_fewshot": 3, "generation": {"temperature": 0.7}}
    setups = {MC: run.provenance.setups[MC].model_copy(update=changes)}
    hot = with_provenance(run, model=ModelInfo(name="b"), setups=setups)
    alone = methods_of(Comparison.of_one(pb.score(hot)))
    assert "3-shot" in alone and "temperature 0.7" in alone
    both = methods_of(pb.compare([run, hot]))
    assert not re.search("shot|greedy|temperature", both) and "how the runs differ" in both


def test_no_condition_can_be_left_out_of_the_methods():
    values = {(name, None): f"<{name}>"[:12] for name in POLICY}
    clauses = Conditions((), values | {("checkpoint", None): {"peft": "<checkpoint>"}}).stated()
    assert POLICY.keys() - clauses.keys() == {"tasks", "shard_count", "default_table"}
    for name, clause in clauses.items():
        assert f"<{name}>"[:12] in clause.english and f"<{name}>"[:12] in clause.chinese


def test_the_methods_of_a_sheet_claim_no_setting():
    sheet = with_provenance(scripted_run(types=[MC]), setups={}, model=ModelInfo())
    methods = render_methods(Comparison.of_one(pb.score(sheet)))
    assert "| Prompts | not recorded |" in methods
    assert not re.search("shot|greedy|template|Backend|paired", methods)


def test_other_weights_and_judges_are_named_in_both_languages():
    run = scripted_run("a", graded=True, limit=2)
    table = pb.calibrate([run])
    weighted = replace(with_provenance(run, model=ModelInfo(name="b")), table=table)
    comparison = pb.compare([with_provenance(run, judge=JudgeIdentity("people")), weighted])
    values = [row[1] for row in settings_table(comparison).rows]
    assert table.title in values and "grades supplied by people" in values
    said = [
        methods_of(comparison),
        *values,
        *results_of(comparison).notes,
        *comparison.pairs[0].flags,
    ]
    assert table.title in said[-1].english
    assert any(f"Weights: {table.title}." in line.english for line in said)
    assert not re.search("[a-z]+ [a-z]+ [a-z]+|unweighted", "".join(line.chinese for line in said))
