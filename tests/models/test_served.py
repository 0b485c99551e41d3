"""Servers such as llama.cpp answer to any name. The name in each response shows the model."""

import pytest

import pediabench_lm as pb
from pediabench_lm.core.served_names import model_behind, name_to_store
from pediabench_lm.judge.grading import estimate_cost, grade_answers
from tests.support.chat_server import Response, chat_server, error
from tests.support.judges import essays
from tests.support.runs import scripted_folder
from tests.support.servers import lines_in, run_against


@pytest.mark.parametrize(
    ("asked", "first", "second", "is_same"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-2024-11-20", True),
        ("gpt-4", "gpt-4-0613", "gpt-4", True),
        ("claude-x", "claude-x-20250219", "claude-x-latest", True),
        ("m", "my-llm-20250101", "my-llm-20250601", False),
        ("deepseek", "deepseek-ai/DeepSeek-V3", "deepseek-v3", True),
        ("m", "step-1001", "step-1002", False),
        ("m", "qwen-7b.gguf", "qwen-14b.gguf", False),
        ("m", "/runs/a/model.gguf", "/runs/b/model.gguf", False),
    ],
)
def test_which_names_are_one_model(asked, first, second, is_same):
    names = [name_to_store(name) for name in (first, second)]
    assert (model_behind(names[0], asked) == model_behind(names[1], asked)) is is_same
    assert not any("/runs" in name for name in names)


def serving(name, text):
    return lambda _: Response(text, model=name)


@pytest.mark.slow
@pytest.mark.parametrize("gen_kwargs", ["", "stream=true"])
def test_another_model_cannot_finish_a_folder(tmp_path, gen_kwargs):
    with chat_server(serving("scripted-2025-01-01", "对")) as server:
        run_against(server, tmp_path, limit=3, gen_kwargs=gen_kwargs)
        server.script = serving("b", "错")
        outcome = run_against(server, tmp_path, gen_kwargs=gen_kwargs)
        assert "now answers as b, and answered as scripted-2025-01-01" in outcome.problem
        assert lines_in(tmp_path) == 3
        server.script = serving("scripted-2025-06-30", "对")
        assert run_against(server, tmp_path, gen_kwargs=gen_kwargs).problem is None
    assert pb.score(tmp_path).card.provenance.model.served_as == (
        "scripted-2025-01-01",
        "scripted-2025-06-30",
    )


@pytest.mark.slow
def test_shards_by_two_models_are_not_one_run(tmp_path):
    with chat_server(None) as server:
        for index, name in enumerate("ab", 1):
            server.script = serving(name, "对")
            run_against(server, tmp_path / name, shard=(index, 2))
    with pytest.raises(pb.InputError, match="models behind the server"):
        pb.score([tmp_path / "a", tmp_path / "b"])


def scores(grading):
    return {verdict.score for verdict in grading.verdicts.values()}


def test_another_judge_on_the_same_port_gives_its_own_grades():
    with chat_server(None) as server:
        settings = pb.JudgeSettings("judge", server.url)
        for name, grade, calls in [("a", 1, 3), ("b", 4, 1 + 3), ("a", 1, 1), ("b", 4, 1)]:
            server.script = serving(name, f"综合评分：{grade}")
            grading = grade_answers(essays(3), settings)
            assert (scores(grading), grading.calls) == ({grade}, calls)
        assert estimate_cost(essays(3), settings).calls == 0 and len(server.requests) == 9
    stopped = grade_answers(essays(3), settings)  # it cannot be known whose grades are wanted
    assert len(stopped.failures) == 3 and "cannot be reached" in stopped.stopped


@pytest.mark.parametrize("name", [None, "judge-2025-01-01"])
def test_grades_without_a_name_of_their_own_need_no_server(name):
    with chat_server(serving(name, "综合评分：2")) as server:
        settings = pb.JudgeSettings("judge", server.url)
        grade_answers(essays(3), settings)
        server.script = serving("judge-2025-06-30", "综合评分：5")
        assert scores(grade_answers(essays(3), settings)) == {2}
    assert scores(grade_answers(essays(3), settings)) == {2}


def test_a_folder_never_mixes_two_judges_behind_one_name(tmp_path):
    def first(request):
        return error(400) if request.number > 5 else Response("综合评分：1\n总得分：1", model="a")

    folder = scripted_folder(tmp_path / "run")
    with chat_server(first) as server:
        judge = pb.JudgeSettings("judge", server.url, concurrency=1)
        graded = len(pb.write_report(folder, folder, judge=judge).scored.run.grades_given)
        server.script = serving("b", "综合评分：4\n总得分：4")
        report = pb.write_report(folder, folder, judge=judge)
    run = report.scored.run
    assert {verdict.score for verdict in run.grades_given.values()} == {4}
    assert len(run.grades_by(run.other_verdicts[0][0])) == graded > 0


def test_a_judge_that_the_servers_own_limit_cuts_gets_more_room():
    def script(request):
        has_room = request.body.get("max_tokens", 16) > 5000
        return Response("综合评分：4") if has_room else Response("理由：", "length")

    with chat_server(script) as server:
        grading = grade_answers(essays(5), pb.JudgeSettings("judge", server.url, concurrency=1))
    assert (scores(grading), grading.calls) == ({4}, 5 + 2)
