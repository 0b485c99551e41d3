from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import ModelInfo, Shards
from pediabench_lm.core.records import JudgeIdentity, QuestionType, Verdict
from pediabench_lm.runs.merge import merge_runs
from tests.support.runs import scripted_run, with_failed_check

MC = QuestionType.MC


def changed(run, **provenance):
    return replace(run, provenance=run.provenance.model_copy(update=provenance))


def model(**arguments):
    return ModelInfo.from_arguments("local-chat-completions", {"model": "scripted", **arguments})


def shard(run, index, count):
    ids = list(run.replies)[index - 1 :: count]
    questions, replies = ({key: side[key] for key in ids} for side in (run.questions, run.replies))
    part = replace(run, questions=questions, replies=replies)
    return changed(part, shards=Shards(present=(index,), count=count))


def test_shards_merge_to_the_whole_and_a_missing_one_is_named():
    run = scripted_run()
    shards = [shard(run, index, 3) for index in (3, 1, 2)]
    merged, whole = api.score(merge_runs(shards)).card, api.score(run).card
    assert merged.model_dump(exclude={"provenance"}) == whole.model_dump(exclude={"provenance"})
    assert (
        "Missing shards: 2/3. Give their folders too."
        in api.score(merge_runs(shards[:2])).card.warnings
    )


def test_nothing_that_differs_is_mixed():
    run = scripted_run(graded=True)
    setups, data = run.provenance.setups, run.provenance.data
    others = [
        ("Different models: scripted, and other", scripted_run("other", types=(MC,))),
        ("Different models.*step-2", changed(run, model=model(revision="step-2"))),
        ("two different replies for", scripted_run(seed=1)),
        ("Different data versions", changed(run, data=replace(data, edition="official"))),
        ("Different data for MC", changed(run, data=replace(data, hashes={MC: "x"}))),
        (
            "Different prompts for MC",
            changed(run, setups={MC: setups[MC].model_copy(update={"prompt": "x"})}),
        ),
        *(
            (message, changed(run, setups={MC: setups[MC].model_copy(update=setting)}))
            for message, setting in [
                ("sampling", {"generation": {**setups[MC].generation, "temperature": 0.7}}),
                ("token limit", {"generation": {**setups[MC].generation, "max_gen_toks": 7}}),
                ("chat template", {"chat_template": not setups[MC].chat_template}),
            ]
        ),
        ("Different judges", changed(run, judge=JudgeIdentity("people"))),
        ("two different grades for es-0002", replace(run, verdicts={"es-0002": Verdict(2.5, "j")})),
    ]
    for message, other in others:
        with pytest.raises(InputError, match=message):
            merge_runs([run, other])


@pytest.mark.parametrize(
    ("other", "note"),
    [
        (model(dtype="int8"), "dtype"),
        (ModelInfo(), "Check that the merged inputs"),
        (model(num_concurrent=8), None),
    ],
)
def test_lesser_differences_are_noted(other, note):
    run = scripted_run()
    notes = merge_runs([run, changed(run, model=other)]).provenance.notices
    assert [note in found for found in notes] == ([True] if note else [])


def test_merged_shards_still_say_that_their_judge_failed_its_check():
    run = with_failed_check(scripted_run(limit=2, graded=True))
    card = api.score(merge_runs([shard(run, index, 2) for index in (1, 2)])).card
    assert "judge_failed_check" in [notice.code for notice in card.warnings]
