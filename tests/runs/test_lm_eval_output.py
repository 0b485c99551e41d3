import copy
import json
import random

import pytest

import pediabench_lm as pb
from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.runs.inputs import load_run
from tests.support.chat_server import chat_server
from tests.support.harness import evaluate
from tests.support.judges import judge_by
from tests.support.runs import right_reply, wrong_reply

pytestmark = pytest.mark.usefixtures("quick_lm_eval")


def samples(folder, task):
    return next(folder.rglob(f"samples_pediabench_{task}_2*"))


def test_tasks_and_shards_run_apart_merge_by_id(tmp_path):
    for indices in ([9, 3, 5], [0, 5]):
        evaluate(right_reply, "pediabench_mc", out=tmp_path, samples={"pediabench_mc": indices})
    evaluate(right_reply, "pediabench_tof", out=tmp_path, model_args={"api_key": "sk-secret"})
    card = api.score(tmp_path).card
    assert (card.model, card.types["mc"].correct, card.types["tof"].correct) == ("scripted", 4, 24)
    assert "sk-secret" not in card.model_dump_json()


@pytest.mark.parametrize(
    ("second", "message"),
    [({"name": "other"}, "Different models"), ({}, "two different replies for tof-0002")],
)
def test_two_runs_in_one_folder_are_not_mixed(tmp_path, second, message):
    evaluate(right_reply, "pediabench_tof", out=tmp_path)
    evaluate(wrong_reply, "pediabench_tof", out=tmp_path, **second)
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)


def test_output_without_samples_says_how_to_rerun(tmp_path):
    evaluate(right_reply, "pediabench_tof", out=tmp_path, log_samples=False)
    with pytest.raises(InputError, match="again with --log_samples"):
        load_run(tmp_path)
    evaluate(right_reply, "pediabench_ca", out=tmp_path)
    assert "--log_samples" in load_run(tmp_path).provenance.notices[0]
    evaluate(right_reply, "pediabench_tof", out=tmp_path)
    assert load_run(tmp_path).provenance.notices == ()


def test_written_replies_outrank_likelihoods_unless_those_are_named(tmp_path):
    evaluate(right_reply, "pediabench_mc,pediabench_mc_ll", out=tmp_path)
    both = load_run(tmp_path).provenance
    assert both.setups["mc"].task == "pediabench_mc"
    assert "pediabench_mc_ll is left out" in both.notices[0]
    card = api.score(samples(tmp_path, "mc_ll")).card
    assert card.types["mc"].score == 1
    assert any("Scored by likelihood" in warning for warning in card.warnings)


def test_the_next_lm_evals_layout_is_read(tmp_path):
    evaluate(right_reply, "pediabench_mc", out=tmp_path)
    path = samples(tmp_path, "mc")
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    nested = [json.dumps(line | {"filtered_resps": [line["filtered_resps"]]}) for line in lines]
    path.write_text("\n".join(nested))
    path.rename(path.with_name(path.name.replace("samples_", "samples_pediabench::")))
    assert api.score(tmp_path).card.types["mc"].correct == 38


def test_what_simple_evaluate_returns_is_read_as_its_files_are(tmp_path):
    tasks = "pediabench_tof_ll,pediabench_mc,pediabench_es"
    options = {"limit": 5, "system_instruction": "请认真作答。", "num_fewshot": 1}
    evaluate(right_reply, tasks, out=tmp_path, **options)
    results = evaluate(right_reply, tasks, **options)
    assert api.score(results).card == api.score(tmp_path).card
    assert api.write_report(results, tmp_path / "report").card.types["mc"].score == 1

    worse = evaluate(wrong_reply, "pediabench_mc", name="other", **options)
    assert pb.compare([results, worse]).pairs[0].differences.types["mc"].difference == -1
    pairs = evaluate(right_reply, "pediabench_pa", **options)
    assert api.score([results, pairs]).card.objective_total == 100


def test_results_without_replies_say_what_to_do():
    with pytest.raises(InputError, match="log_samples=True"):
        api.score(evaluate(right_reply, "pediabench_tof", log_samples=False))
    with pytest.raises(InputError, match="No PediaBench replies were found in lm-eval's results"):
        api.score({"results": {}})
    with pytest.raises(InputError, match="first process"):
        api.score(None)


def test_samples_need_their_results_file(tmp_path):
    evaluate(right_reply, "pediabench_ca", out=tmp_path)
    next(tmp_path.rglob("results_*")).unlink()
    with pytest.raises(InputError, match="Copy that file there too"):
        load_run(tmp_path)


JUNK = [None, True, -1, 1e308, 10**400, "", "\ud800", "NaN", [], [[]], {}, {"a": [1]}, ["x"] * 9]


def mutated(value, chance):
    """A copy with one value somewhere inside it removed or replaced."""
    holder = root = [copy.deepcopy(value)]
    key = 0
    while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
        holder = holder[key]
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if holder is not root and chance.random() < 0.3:
        del holder[key]
    else:
        holder[key] = chance.choice(JUNK)
    return root[0]


def fuzz(folder, rounds):
    """How many damaged copies were scored, and how many refused. Anything else is a crash."""
    chance, outcomes = random.Random(0), {"scored": 0, "refused": 0}
    originals = {path: path.read_bytes() for path in sorted(folder.rglob("*.json*"))}
    for _ in range(rounds):
        path, content = chance.choice(list(originals.items()))
        records = content.splitlines() if path.suffix == ".jsonl" else [content]
        damaged = [json.dumps(mutated(json.loads(records[0]), chance)).encode(), *records[1:]]
        path.write_bytes(b"\n".join(damaged))
        try:
            card = api.score(folder).card
            assert all(0 <= (part.score or 0) <= 1 for part in card.types.values())
            outcomes["scored"] += 1
        except InputError:
            outcomes["refused"] += 1
        path.write_bytes(content)
    return outcomes


def test_damaged_output_is_scored_or_refused(tmp_path):
    evaluate(right_reply, "pediabench_tof,pediabench_mc_ll,pediabench_pa", out=tmp_path, limit=2)
    assert min(fuzz(tmp_path, 150).values()) > 10


def test_a_damaged_total_with_grades_is_scored_or_refused(tmp_path):
    def judge(request):
        return judge_by(lambda _: 0.8)(request) if "【题目】" in request.prompt else "好"

    with chat_server(judge) as server:
        metadata = {"judge_model": "judge", "judge_url": server.url}
        evaluate(right_reply, "pediabench_total", out=tmp_path, limit=1, metadata=metadata)
    path = samples(tmp_path, "total")  # only its first line is damaged, so that must have a grade
    path.write_bytes(b"\n".join(reversed(path.read_bytes().splitlines())))
    assert min(fuzz(tmp_path, 60).values()) > 5
