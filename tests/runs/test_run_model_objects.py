"""Backends that are neither ours nor an HTTP API."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.runs import run
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.harness import ScriptedModel
from tests.support.runs import right_reply
from tests.support.servers import demo_questions, lines_in, replies_in


class ByPrompt(ScriptedModel):
    def __init__(self, reply_to=right_reply):
        super().__init__(reply_to)
        self.calls = 0

    def _reply(self, request):
        self.requests.append(request)
        return self.reply_to(demo_questions()[request.args[0]])

    def generate_until(self, requests):
        self.calls += 1
        return super().generate_until(requests)


def right_replies(folder):
    questions = {question.id: question for question in demo_questions().values()}
    replies = replies_in(folder).items()
    return {key for key, reply in replies if reply.text == right_reply(questions[key])}


def test_a_failing_question_costs_no_other(tmp_path):
    def reply_to(question):
        if question.id == "mc-0007":
            raise RuntimeError("out of memory")
        return right_reply(question)

    outcome = run_model(RunSettings(tmp_path, ByPrompt(reply_to)))
    assert outcome.failures == {"mc-0007": "the model failed (RuntimeError: out of memory)"}
    assert len(right_replies(tmp_path)) == outcome.planned - 1


def test_likelihood_tasks_store_the_likeliest_choice(tmp_path):
    run_model(RunSettings(tmp_path, ByPrompt(), tasks="pediabench_tof_ll,pediabench_mc_ll"))
    assert len(right_replies(tmp_path)) == 62


def test_progress_counts_each_stage_from_what_is_already_there(tmp_path):
    model, seen = ByPrompt(), []
    run_model(RunSettings(tmp_path, model, limit=2))
    log = tmp_path / "replies.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-1]))
    run_model(RunSettings(tmp_path, model, limit=2), progress=lambda *step: seen.append(step))
    assert seen == [(3, 4, "ES, CA (part 3 of 3)"), (4, 4, "ES, CA (part 3 of 3)")]


def test_ray_which_reloads_the_model_for_each_call_gets_one_call_a_stage(tmp_path, official):
    class Ray(ByPrompt):
        data_parallel_size = 2

        def _reply(self, request):
            return "A"

    model = Ray()
    assert run_model(RunSettings(tmp_path, model, tasks="pediabench_mc")).answered == 3576
    assert model.calls == 1


def test_processes_of_one_launch_share_the_questions_and_one_writes(tmp_path, monkeypatch):
    barrier, sent, current = threading.Barrier(2, timeout=30), {}, threading.local()

    class Process(ByPrompt):
        def gather_object(self, obj, dst=0):
            sent[self.rank] = obj
            barrier.wait()
            gathered = [sent[0], sent[1]] if self.rank == dst else None
            barrier.wait()
            return gathered

    def launch(rank):
        current.rank, model = rank, Process()
        model._rank, model._world_size = rank, 2
        return run_model(RunSettings(tmp_path, model)), len(model.requests)

    monkeypatch.setattr(run, "leads", lambda: current.rank == 0)
    with ThreadPoolExecutor(2) as pool:
        (first, first_asked), (second, second_asked) = pool.map(launch, range(2))
    assert (first.wrote_folder, second.wrote_folder) == (True, False)
    assert first_asked == second_asked == 51
    assert len(right_replies(tmp_path)) == 102


def test_an_object_that_is_no_lm_is_refused(tmp_path):
    with pytest.raises(InputError, match="no lm-eval LM"):
        run_model(RunSettings(tmp_path, object()))


def test_a_model_that_returns_none_has_not_answered(tmp_path):
    model = ByPrompt(lambda question: None if question.id == "mc-0007" else "A")
    outcome = run_model(RunSettings(tmp_path, model))
    assert list(outcome.failures) == ["mc-0007"] and "mc-0007" not in replies_in(tmp_path)


def test_a_whole_chunk_is_stored_before_progress_is_drawn(tmp_path):
    model = ByPrompt()

    def progress(*_):
        assert lines_in(tmp_path) == len(model.requests)

    run_model(RunSettings(tmp_path, model), progress=progress)


class Constant(ScriptedModel):
    def __init__(self, text):
        super().__init__(None)
        self.text, self.calls = text, 0

    def _reply(self, request):
        self.calls += 1
        return self.text


def rerun(folder, model, **settings):
    said = []
    outcome = run_model(RunSettings(folder, model, **settings), notify=said.append)
    assert outcome.problem is None
    return [notice.code for notice in said]


def test_an_unchanged_object_resumes_and_a_changed_one_is_refused(tmp_path):
    used, fresh = Constant("A"), Constant("A")
    assert rerun(tmp_path, used) == rerun(tmp_path, fresh) == []
    assert (used.calls, fresh.calls) == (102, 12)
    with pytest.raises(InputError, match="another model's replies"):
        rerun(tmp_path, Constant("B"))
    assert {reply.text for reply in replies_in(tmp_path).values()} == {"A"}


def test_changed_code_and_closures_are_noticed(tmp_path, monkeypatch):
    def saying(text):
        return ByPrompt(lambda _: text)

    rerun(tmp_path / "closure", saying("A"))
    rerun(tmp_path / "code", Constant("A"))
    monkeypatch.setattr(Constant, "_reply", lambda *_: "B")
    for folder, model in (("closure", saying("B")), ("code", Constant("A"))):
        with pytest.raises(InputError, match="another model's replies"):
            rerun(tmp_path / folder, model)


def test_a_given_revision_is_trusted(tmp_path):
    rerun(tmp_path, Constant("A"), model_args="revision=one")
    assert rerun(tmp_path, Constant("B"), model_args="revision=one") == []
    with pytest.raises(InputError, match="other settings"):
        rerun(tmp_path, Constant("A"), model_args="revision=two")


def test_a_run_is_repeatable_by_its_seed_and_leaves_the_callers_generators(tmp_path):
    def draws():
        return random.random(), np.random.random()

    def interrupt(done, *_):
        if done:
            raise KeyboardInterrupt

    model = ByPrompt(lambda _: str(draws()))
    random.seed(5), np.random.seed(5)
    expected = draws(), draws()
    random.seed(5), np.random.seed(5)
    rerun(tmp_path / "a", model)
    first = draws()
    rerun(tmp_path / "b", model)
    rerun(tmp_path / "c", model, seed=1)
    with pytest.raises(KeyboardInterrupt):
        run_model(RunSettings(tmp_path / "d", model), progress=interrupt)
    assert (first, draws()) == expected
    assert replies_in(tmp_path / "a") == replies_in(tmp_path / "b") != replies_in(tmp_path / "c")
