"""pediabench_total, and the judge under plain lm_eval."""

import json
import math
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from lm_eval.utils import make_table

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.provenance import ProbeResult
from pediabench_lm.core.records import WEIGHTED_TYPES, Group, QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.judge.grading import identify_judge
from pediabench_lm.judge.saved_check import save_check
from pediabench_lm.runs.plan import make_plan
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.harness import ScriptedModel, evaluate, metric, shown
from tests.support.judges import clauses_given, judge_by
from tests.support.runs import right_reply, scripted_run, wrong_reply

pytestmark = pytest.mark.usefixtures("quick_lm_eval")

TOTAL = "pediabench_total"


def middling(question):
    return (right_reply if int(fingerprint(question.id), 16) % 3 else wrong_reply)(question)


def sound_judge(request):
    return judge_by(clauses_given)(request) if "【题目】" in request.prompt else "好"


def judge_that_breaks(request):
    """It passes the check, and then grades only the cases."""
    is_essay = "综合评分" in request.prompt
    return "我不想评分。" if is_essay else sound_judge(request)


@pytest.fixture
def judge():
    with chat_server(sound_judge) as server:
        server.metadata = {"judge_model": "judge", "judge_url": server.url, "judge_retries": 0}
        yield server


def figures(card):
    """Each figure of the report, from 0 to 100, with its interval."""
    parts = {key.value: part for key, part in {**card.types, **card.groups}.items()}
    found = {
        name: (100 * part.score, [100 * end for end in part.interval])
        for name, part in parts.items()
        if part.score is not None
    }
    for name in ("total", "objective_total"):
        if getattr(card, name) is not None:
            found[name] = getattr(card, name), getattr(card, f"{name}_interval")
    return found


def assert_equals_report(results, card):
    expected = figures(card)
    extra = {"ungraded", "lowest_possible", "highest_possible"}
    assert shown(results, TOTAL) - extra == set(expected)
    for name, (value, (low, high)) in expected.items():
        assert metric(results, "total", name) == pytest.approx(value)
        assert metric(results, "total", f"{name}_stderr") == pytest.approx((high - low) / 3.92)


def test_every_figure_equals_the_reports_and_nothing_is_graded_again(judge, tmp_path, monkeypatch):
    results = evaluate(middling, TOTAL, metadata=judge.metadata, out=tmp_path / "out")
    assert len(shown(results, TOTAL)) == 2 + len(QuestionType) + len(Group)
    assert 30 < metric(results, "total", "total") < 90

    judge.requests.clear()
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "another machine"))
    for number, named in enumerate([None, pb.JudgeSettings("judge", judge.url)]):
        card = pb.write_report(tmp_path / "out", tmp_path / str(number), judge=named).card
        assert_equals_report(results, card)
        assert metric(results, "total", card.headline.name) == pytest.approx(card.headline.value)
        assert card.provenance.judge.models == ("judge",)
        assert "sample_count_differs" not in [warning.code for warning in card.warnings]
    assert not judge.requests
    assert judge.url not in next((tmp_path / "out").rglob("results_*")).read_text("utf-8")


def test_a_judge_that_failed_its_check_gives_no_score(judge, capsys):
    checked = identify_judge(pb.JudgeSettings("judge", judge.url))
    save_check(checked, ProbeResult(questions=5, values={"injection": 0}))
    results = evaluate(middling, f"{TOTAL},pediabench_es", metadata=judge.metadata)
    assert {"objective_total", "mc"} <= shown(results, TOTAL)
    assert not {"total", "es", "ca"} & shown(results, TOTAL)
    assert math.isnan(metric(results, "es", "judge_score"))
    assert "check" in capsys.readouterr().err


def test_it_asks_and_records_as_the_five_tasks_do(judge):
    together, apart = ScriptedModel(middling), ScriptedModel(middling)
    options = {"metadata": judge.metadata | {"prompt_style": "paper"}, "num_fewshot": 1, "limit": 3}
    total, five = evaluate(together, TOTAL, **options), evaluate(apart, "pediabench", **options)
    assert [r.args for r in together.requests] == [r.args for r in apart.requests]
    card = pb.score(total).card
    assert card == pb.score(five).card
    assert metric(five, "es", "judge_score") == pytest.approx(card.types["es"].score)
    assert metric(five, "ca", "judge_score") == pytest.approx(card.types["ca"].score)
    assert "paper prompt; partial, 15 of 102" in make_table(total)
    assert make_table(five).count("paper prompt") == 5


def test_without_a_judge_it_asks_the_objective_types_with_runs_limit(official, tmp_path, capsys):
    model = ScriptedModel(middling)
    results = evaluate(model, TOTAL, limit=30)
    plan = make_plan(pb.RunSettings(tmp_path, tasks="pediabench_objective", limit=30))
    assert {r.doc["id"] for r in model.requests} == {question.id for question in plan.questions}
    assert_equals_report(results, pb.score(results).card)
    assert "total" not in shown(results, TOTAL)
    assert "no judge" in make_table(results) and "judge_model" in capsys.readouterr().err


def test_a_temperature_samples_as_it_does_in_a_run(tmp_path):
    model, given = ScriptedModel(middling), {"temperature": 0.7}
    results = evaluate(model, "pediabench_tof", limit=1, gen_kwargs=given)
    plan = make_plan(pb.RunSettings(tmp_path, tasks="pediabench_tof", gen_kwargs=given))
    recorded = pb.score(results).card.provenance.setups["tof"].generation
    assert model.requests[0].args[1]["do_sample"] and recorded == plan.generation("tof", False)


def test_a_fraction_and_samples_choose_questions():
    counts = pb.score(evaluate(middling, TOTAL, limit=0.25)).card.types
    assert [counts[kind].questions for kind in ("tof", "mc")] == [6, 10]
    results = evaluate(middling, TOTAL, samples={TOTAL: [0, 30]})
    assert [line["doc"]["type"] for line in results["samples"][TOTAL]] == ["tof", "mc"]
    assert_equals_report(results, pb.score(results).card)


def test_a_difficulty_table_weighs_it(tmp_path):
    table = tmp_path / "table.json"
    pb.calibrate([scripted_run(f"m{n}", n / 8, types=WEIGHTED_TYPES) for n in range(8)], table)
    results = evaluate(middling, TOTAL, metadata={"difficulty": str(table)})
    assert_equals_report(results, pb.score(results, difficulty=table).card)
    assert metric(results, "total", "mc") != metric(evaluate(middling, TOTAL), "total", "mc")


def test_failed_calls_leave_only_a_range():
    results = evaluate(lambda q: None if q.type == "pa" else middling(q), TOTAL)
    card = pb.score(results).card
    assert_equals_report(results, card)
    assert not {"objective_total", "pa"} & shown(results, TOTAL)
    ends = [metric(results, "total", name) for name in ("lowest_possible", "highest_possible")]
    assert ends == pytest.approx(card.objective_total_range)


def test_beside_the_tasks_of_one_type_it_is_read_once():
    replies = iter("AB" * 200 + "A")
    results = evaluate(lambda _: next(replies), f"{TOTAL},pediabench_mc", limit=3)
    assert_equals_report(results, pb.score(results).card)


@pytest.mark.parametrize("tasks", [TOTAL, "pediabench"])
def test_the_judge_is_checked_before_the_model_is_asked(judge, tasks):
    judge.script, model = lambda _: error(401), ScriptedModel(middling)
    with pytest.raises(PediaBenchError, match="401"):
        evaluate(model, tasks, metadata=judge.metadata)
    assert not model.requests


@pytest.mark.parametrize("log_samples", [True, False])
def test_if_grading_fails_the_printed_command_finishes_it(judge, log_samples, tmp_path, capsys):
    judge.script = judge_that_breaks
    options = {"metadata": judge.metadata, "log_samples": log_samples, "limit": 3}
    results = evaluate(middling, TOTAL, out=tmp_path / "my out", **options)
    assert {"total", "es"} & shown(results, TOTAL) == set()
    assert {"objective_total", "ca", "ungraded", "lowest_possible"} <= shown(results, TOTAL)

    said = capsys.readouterr().err
    command = next(line for line in said.splitlines() if line.startswith("  pediabench report"))
    judge.script = sound_judge
    words = shlex.split(command)
    finished = pediabench(*words[1:])
    assert finished.code == 0, finished.text
    again = evaluate(middling, TOTAL, **options)
    assert pb.score(words[4]).card.total == pytest.approx(metric(again, "total", "total"))


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_no_fault_while_grading_loses_the_replies(judge, fault, monkeypatch):
    def stop(*_):
        raise fault

    monkeypatch.setattr("pediabench_lm.harness.grading.grade_answers", stop)
    results = evaluate(middling, "pediabench_ca", metadata=judge.metadata)
    assert math.isnan(metric(results, "ca", "judge_score"))
    assert pb.score(results).card.types["ca"].ungraded == metric(results, "ca", "ungraded") > 0


def test_the_report_says_why_a_judge_gave_no_grade(judge):
    judge.script = lambda _: "我不想评分。"
    card = pb.score(evaluate(middling, TOTAL, metadata=judge.metadata, limit=1)).card
    assert any("gives no score" in warning for warning in card.warnings)


def test_predict_only_calls_no_judge_and_the_cache_no_model(judge, tmp_path):
    options = {"metadata": judge.metadata, "limit": 2, "use_cache": str(tmp_path / "cache")}
    predicted = evaluate(middling, TOTAL, predict_only=True, **options)
    assert pb.score(predicted).card.types["es"].ungraded == 2 and not judge.requests
    model = ScriptedModel(middling)
    assert "total" in shown(evaluate(model, TOTAL, **options), TOTAL) and not model.requests


def test_essays_that_would_be_thrown_away_are_refused_before_any_request():
    model = ScriptedModel(middling)
    with pytest.raises(InputError, match="--log_samples --output_path"):
        evaluate(model, "pediabench", log_samples=False)
    assert not model.requests


@pytest.mark.parametrize("tasks", ["pediabench", "pediabench_objective"])
def test_the_next_command_is_named_once(tasks, tmp_path, capsys):
    evaluate(middling, tasks, out=tmp_path, limit=1)
    said = capsys.readouterr().err
    assert said.count(f"pediabench report {tmp_path} --out") == 1
    assert (
        ("2 answers are ungraded" in said) == ("--judge-model" in said) == (tasks == "pediabench")
    )


def test_essays_show_answered_only_if_some_are_not():
    results = evaluate(
        lambda q: "<think>想</think>" if q.id == "ca-0002" else "肺炎", "pediabench_ca"
    )
    assert 0 < metric(results, "ca", "answered") < 1


def test_pediabench_run_takes_the_name_too(tmp_path):
    plans = (make_plan(pb.RunSettings(tmp_path, tasks=name)) for name in (TOTAL, "pediabench"))
    assert next(plans).specs == next(plans).specs


def test_a_grade_does_not_pass_to_an_edited_reply(judge, tmp_path):
    evaluate(right_reply, "pediabench_ca", metadata=judge.metadata, out=tmp_path, limit=1)
    path = next(tmp_path.rglob("samples_*"))
    line = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(line | {"filtered_resps": ["不知道"]}))
    assert pb.score(tmp_path).card.types["ca"].ungraded == 1


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"judge-model": "j"}, "Write judge_model"),
        ({"jugde_model": "j"}, "Write judge_model"),
        ({"Prompt_Styles": "cot"}, "Write prompt_style"),
        ({"dificulty": "t.json"}, "Write difficulty"),
        ({"judge_api_key": "sk-0123456789"}, "PEDIABENCH_JUDGE_API_KEY"),
        ({"judge_url": "http://127.0.0.1/v1"}, "Add judge_model"),
        ({"judge_model": "j", "judge_concurrency": "many"}, "judge_concurrency"),
        ({"judge_model": "j", "judge_retries": -1}, "judge_retries must be 0 or more"),
        ({"judge_model": "j", "judge_url": "http://me:0123456789@127.0.0.1/v1"}, "password"),
        ({"judge_model": "j", "judge_url": "http://127.0.0.1/sk-0123456789/v1"}, "holds a key"),
        ({"judge_model": ["j,url=http://127.0.0.1/sk-0123456789/v1"]}, "holds a key"),
        ({"judge_model": "j", "judge_extra_body": '{"api_key": "0123456789"}'}, "holds a key"),
    ],
)
def test_faults_in_the_metadata_are_named_on_every_task(metadata, message):
    with pytest.raises(InputError, match=message) as refusal:
        evaluate(middling, "pediabench_tof", metadata=metadata)
    assert "0123456789" not in str(refusal.value)


def test_other_tasks_metadata_is_left_alone():
    theirs = {"max_seq_lengths": [4096], "prompt_type": "x", "judgement": 1, "model": "m"}
    assert evaluate(middling, "pediabench_tof", metadata=theirs, limit=1)["results"]


def test_two_processes_give_the_figures_of_one(judge):
    torch = pytest.importorskip("torch")
    barrier, slots = threading.Barrier(2, timeout=60), {}

    class Process(ScriptedModel):
        """One of accelerate's processes, as a thread."""

        def __init__(self, rank):
            super().__init__(middling)
            self._rank, self._world_size = rank, 2

        def gather_object(self, obj, dst=0):
            slots[self.rank] = obj
            barrier.wait()
            every = [slots[0], slots[1]]
            barrier.wait()
            return every if dst in (self.rank, None) else None

        def all_gather(self, tensor):
            return torch.stack(self.gather_object(tensor, None))

    def run(model):
        return evaluate(model, f"{TOTAL},pediabench_ca", metadata=judge.metadata, limit=3)

    alone = run(middling)
    with ThreadPoolExecutor(2) as pool:
        first, _ = pool.map(run, [Process(0), Process(1)])
    assert first["results"][TOTAL] == alone["results"][TOTAL]
    assert metric(first, "ca", "judge_score") == pytest.approx(metric(alone, "ca", "judge_score"))
    assert_equals_report(first, pb.score(first).card)


def test_a_model_that_guesses_gets_no_estimate_from_a_types_task(official):
    for reply, has_estimate in ((right_reply, True), (lambda _: "对", False)):
        results = evaluate(reply, "pediabench_tof")
        assert ("estimated_weighted_score" in shown(results, "pediabench_tof")) == has_estimate
