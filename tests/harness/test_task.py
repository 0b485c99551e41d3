import random

import pytest
from lm_eval.__main__ import cli_evaluate
from lm_eval.utils import make_table

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import WEIGHTED_TYPES, QuestionType
from pediabench_lm.dataset.prompts import load_prompt_style
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.harness.discovery import task_folder
from pediabench_lm.runs.plan import as_sent, task_specs
from pediabench_lm.scoring.sampling import limited
from tests.support.harness import ScriptedModel, evaluate, metric, shown
from tests.support.runs import right_reply, scripted_run, wrong_reply
from tests.support.workbooks import GROUP, write_questions

pytestmark = pytest.mark.usefixtures("quick_lm_eval")

EVERY_TASK = "pediabench,pediabench_tof_ll,pediabench_mc_ll"


def sometimes_right(question):
    return (right_reply if random.Random(question.id).random() < 0.6 else wrong_reply)(question)


def test_the_key_scores_one_on_the_official_data(official):
    results = evaluate(right_reply, "pediabench_objective", log_samples=False)
    assert metric(results, "tof", "accuracy") == metric(results, "mc", "accuracy") == 1
    assert metric(results, "pa", "pairing_score") == metric(results, "pa", "strict_score") == 1
    assert results["results"]["pediabench_pa"]["alias"] == "pediabench_pa"
    assert results["results"]["pediabench_mc"]["alias"] == "pediabench_mc (unweighted)"


def test_trivial_strategies_on_the_official_data(official):
    def trivial(question):
        return {"tof": "对", "mc": "C"}.get(question.type.value) or "\n".join(question.candidates)

    results = evaluate(trivial, "pediabench_objective", log_samples=False)
    assert metric(results, "tof", "accuracy") == pytest.approx(124 / 258)
    assert metric(results, "mc", "accuracy") == pytest.approx(766 / 3576)
    assert metric(results, "pa", "pairing_score") == pytest.approx(228 / 849)
    assert metric(results, "pa", "strict_score") == pytest.approx(69 / 849)


def test_each_task_has_its_metrics_and_their_errors():
    results = evaluate(sometimes_right, EVERY_TASK)
    choice = {"accuracy", "answered"}
    expected = dict.fromkeys(("tof", "mc", "tof_ll", "mc_ll"), choice)
    expected |= {"pa": {"pairing_score", "strict_score", "answered"}}
    for task, names in expected.items():
        keys = {key for key in results["results"][f"pediabench_{task}"] if "," in key}
        assert keys == {f"{name}{end},none" for name in names for end in ("", "_stderr")}
        assert all(isinstance(metric(results, task, f"{name}_stderr"), float) for name in names)
    assert shown(results, "pediabench_es") == shown(results, "pediabench_ca") == {"ungraded"}
    assert not [key for key in results["results"].get("pediabench", {}) if "," in key]
    assert make_table(results).count("DEMO, not PediaBench scores") == 7


def test_the_table_marks_partial_and_modified_runs(tmp_path, monkeypatch):
    write_questions(tmp_path, QuestionType.TOF, [[GROUP, text, "对"] for text in "甲乙丙"])
    monkeypatch.setenv("PEDIABENCH_DATA", str(tmp_path))
    table = make_table(evaluate(right_reply, "pediabench_tof", limit=2))
    assert "(NOT the official data; partial, 2 of 3; unweighted)" in table


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("suffix", ["", "_ll"])
def test_the_report_equals_the_harness(tmp_path, weighted, suffix):
    table = tmp_path / "难度 表.json" if weighted else None
    if table:
        pb.calibrate([scripted_run(f"m{n}", n / 8, types=WEIGHTED_TYPES) for n in range(8)], table)
    tasks = f"pediabench_tof{suffix},pediabench_mc{suffix},pediabench_pa"
    metadata = {"difficulty": str(table)} if table else None
    results = evaluate(sometimes_right, tasks, metadata=metadata, out=tmp_path / "out")
    types = pb.score(tmp_path / "out", difficulty=table).card.types
    for kind in WEIGHTED_TYPES:
        task, name = f"{kind}{suffix}", "weighted_score" if weighted else "accuracy"
        assert types[kind].score == pytest.approx(metric(results, task, name))
        assert types[kind].accuracy == pytest.approx(metric(results, task, "accuracy"))
        assert (types[kind].score != types[kind].accuracy) == weighted
        assert 0.05 < metric(results, task, f"{name}_stderr") < 0.15
    assert types["pa"].score == pytest.approx(metric(results, "pa", "pairing_score"))
    assert types["pa"].strict_score == pytest.approx(metric(results, "pa", "strict_score"))
    forgot_the_table = any("--difficulty" in w for w in pb.score(tmp_path / "out").card.warnings)
    assert forgot_the_table == weighted


def test_a_table_that_lacks_questions_is_refused_before_any_request(tmp_path):
    evaluate(right_reply, "pediabench_mc", limit=5, out=tmp_path / "panel")
    pb.calibrate([tmp_path / "panel"], tmp_path / "table.json")
    metadata, model = {"difficulty": str(tmp_path / "table.json")}, ScriptedModel(right_reply)
    with pytest.raises(InputError, match="no weight for mc-"):
        evaluate(model, "pediabench_mc", metadata=metadata)
    assert not model.requests
    within = evaluate(model, "pediabench_mc", metadata=metadata, limit=5)
    assert metric(within, "mc", "weighted_score") == 1


def test_likelihood_tasks_can_get_multi_select_questions_right():
    assert any(question.multi for question in load_questions(QuestionType.MC))
    assert metric(evaluate(right_reply, "pediabench_mc_ll"), "mc_ll", "accuracy") == 1


@pytest.mark.parametrize("name", ["answer", "paper"])
def test_requests_follow_the_style_and_the_specs(name):
    style, model = load_prompt_style(name), ScriptedModel(right_reply)
    evaluate(model, "pediabench", metadata={"prompt_style": name}, limit=1)
    first = {kind: limited(load_questions(kind), 1, 1234)[0] for kind in QuestionType}
    expected = [
        (
            style.render(first[spec.type]),
            as_sent(spec.generation, spec.type, style, ends_turns=False),
        )
        for spec in task_specs(["pediabench"], style)
    ]
    assert [request.args for request in model.requests] == expected
    assert expected[1][1]["max_gen_toks"] == {"answer": 32, "paper": 256}[name]
    assert all("\n\n" not in settings["until"] for _, settings in expected)


def test_few_shot_examples_are_other_questions_with_their_keys():
    model, style = ScriptedModel(right_reply), load_prompt_style()
    evaluate(model, "pediabench_tof", num_fewshot=3)
    questions = load_questions(QuestionType.TOF)
    prompts = {request.doc["id"]: request.args[0] for request in model.requests}
    for question in questions:
        prompt = prompts[question.id]
        assert prompt.endswith(style.render(question))
        assert prompt.count(question.text) == 1
        assert sum(f"{style.render(q)} {q.answer}\n\n" in prompt for q in questions) == 3


def test_a_lone_surrogate_does_not_lose_the_samples(tmp_path):
    evaluate(lambda question: "对\ud83d\u2028。", "pediabench_tof", out=tmp_path)
    assert pb.score(tmp_path).card.types["tof"].correct == 12


def test_predict_only_output_can_be_reported(tmp_path):
    evaluate(right_reply, "pediabench_tof", out=tmp_path, predict_only=True)
    assert pb.score(tmp_path).card.types["tof"].score == 1


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        ({"api_key": "sk-0123456789"}, "key_env="),
        ({"api_key": "sk-1234"}, "key_env="),
        ({"api_key": 123456789012345}, "key_env="),
        ({"model": "m，api_key=sk-0123456789"}, "key_env="),
        ({"header": {"Authorization": "Bearer sk-0123456789"}}, "key_env="),
        ({"base_url": "http://me:sk-0123456789@127.0.0.1/v1"}, "key_env="),
        ({"token": "hf_0123456789"}, "HF_TOKEN"),
    ],
)
def test_a_key_that_lm_eval_would_write_is_refused_before_any_call(arguments, mend, tmp_path):
    model = ScriptedModel(right_reply)
    with pytest.raises(InputError, match=mend) as refusal:
        evaluate(model, "pediabench_ca", metadata=arguments, out=tmp_path)
    assert "0123456789" not in str(refusal.value)
    assert not model.requests and not any(tmp_path.rglob("*.json"))


def test_a_placeholder_for_a_key_is_no_key():
    harmless = {
        "api_key": "EMPTY",
        "header": {"X-Team": "pediatrics"},
        "eos_token": "<|endoftext|>",
    }
    harmless["base_url"] = "https://example.test/openai/chat?api-version=2024-10-21"
    assert evaluate(right_reply, "pediabench_ca", metadata=harmless, limit=1)["results"]


def test_the_lm_eval_command_shows_a_message_and_no_traceback(monkeypatch, capsys):
    words = ["--model", "dummy", "--tasks", "pediabench_mc", "--include_path", task_folder()]
    words += ["--metadata", '{"difficulty": "absent.json"}']
    monkeypatch.setattr("sys.argv", ["lm_eval", *words])
    with pytest.raises(SystemExit) as stop:
        cli_evaluate()
    assert stop.value.code == 2
    assert "absent.json does not exist" in capsys.readouterr().err
