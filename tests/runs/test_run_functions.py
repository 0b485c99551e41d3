"""A plain Python function as the model."""

import threading
from types import SimpleNamespace

import pytest

import pediabench_lm as pb
from pediabench_lm import InputError, RunSettings, run_model, score
from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.comparison.methods import render_methods
from tests.support.runs import right_reply
from tests.support.servers import demo_questions, replies_in


def knows_all(prompt):
    return right_reply(demo_questions()[prompt])


def run(out, function, said=None, **settings):
    settings = RunSettings(out, function, **{"tasks": "pediabench_tof"} | settings)
    return run_model(settings, notify=None if said is None else said.append)


def test_it_is_scored_like_any_model(tmp_path):
    run(tmp_path, lambda prompt: f"<think>嗯</think>{knows_all(prompt)}", model_args="model=rag")
    card = score(tmp_path).card
    assert (card.model, card.types["tof"].score) == ("rag", 1)
    assert (card.usage.calls, card.usage.input_tokens) == (24, None)


@pytest.mark.parametrize("fault", [None, 7, ["对"], RuntimeError("the index is down")])
def test_an_exception_or_no_text_is_a_failed_call(fault, tmp_path):
    def flaky(prompt):
        if demo_questions()[prompt].id != "tof-0005":
            return "对"
        if isinstance(fault, Exception):
            raise fault
        return fault

    assert list(run(tmp_path, flaky).failures) == ["tof-0005"]
    assert len(replies_in(tmp_path)) == 23


def test_calls_overlap_only_on_request(tmp_path):
    threads, together = set(), threading.Barrier(4, timeout=10)
    run(tmp_path / "one", lambda _: threads.add(threading.current_thread()) or "对")
    assert threads == {threading.current_thread()}
    outcome = run(tmp_path / "four", lambda _: str(together.wait()), model_args="num_concurrent=4")
    assert outcome.problem is None


def test_a_changed_function_does_not_silently_get_the_old_replies(tmp_path):
    def answering(text):
        return lambda _: text

    said = []
    run(tmp_path, answering("对"))
    run(tmp_path, answering("对"), said)
    assert not said
    for other in (answering("错"), lambda _: "错", knows_all):
        with pytest.raises(InputError, match="another `out`"):
            run(tmp_path, other)


async def later(prompt):
    return "对"


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (later, {}, "async"),
        (str, {}, "no lm-eval LM"),
        (knows_all, {"tasks": "pediabench_tof_ll"}, "without _ll"),
        (knows_all, {"gen_kwargs": "temperature=1"}, "cannot take effect"),
        (knows_all, {"model_args": "timeout=3"}, "not timeout"),
        (knows_all, {"model_args": "num_concurrent=0"}, "from 1 to"),
    ],
)
def test_what_a_function_cannot_do_is_refused(function, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(tmp_path, function, **settings)


def test_a_change_that_the_functions_code_does_not_show_is_seen(tmp_path):
    knowledge = SimpleNamespace(answer="对")

    def answer(prompt):
        return knowledge.answer

    run(tmp_path, answer)
    knowledge.answer = "错"
    with pytest.raises(InputError, match="revision=NAME"):
        run(tmp_path, answer)


def test_an_empty_text_is_missing_and_is_asked_again(tmp_path):
    outage = {question.id for question in list(demo_questions().values())[:6]}

    def answer(prompt):
        return "" if demo_questions()[prompt].id in outage else knows_all(prompt)

    settings = pb.RunSettings(tmp_path, answer, tasks="pediabench_tof")
    assert set(pb.run_model(settings).failures) == outage
    part = pb.score(tmp_path).card.types["tof"]
    assert (part.score, part.score_range, part.unanswered) == (None, (0.75, 1), 0)
    outage.clear()
    assert pb.run_model(settings).problem is None
    assert pb.score(tmp_path).card.types["tof"].score == 1


def test_the_methods_claim_no_decoding_for_a_function(tmp_path):
    run(tmp_path, knows_all)
    methods = render_methods(Comparison.of_one(pb.score(tmp_path)))
    assert "| Sampling | the function's own |" in methods and "greedy" not in methods
    assert "temperature" not in methods and "| Token limit | the function's own |" in methods
