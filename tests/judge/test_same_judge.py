"""Another model that takes a judge's name and address is another judge."""

import shutil

import pytest

import pediabench_lm as pb
from pediabench_lm.api import answers_to_grade
from tests.support.chat_server import Response, chat_server, error
from tests.support.command import pediabench
from tests.support.runs import scripted_folder


def serving(name, grade):
    return lambda _: Response(f"综合评分：{grade}\n总得分：{grade}", model=name)


@pytest.fixture
def folder(tmp_path):
    return scripted_folder(tmp_path / "run", limit=2)


def report(server, source, out=None):
    judge = pb.JudgeSettings("judge", server.url, concurrency=1, retries=0)
    return pb.write_report(source, out or source, judge=judge)


def essay_score(*arguments):
    return report(*arguments).card.types["es"].score


@pytest.mark.parametrize("names", [("a.gguf", "b.gguf"), ("judge", "b.gguf"), ("a.gguf", "judge")])
def test_each_model_gives_its_own_grades_once(folder, names, tmp_path, monkeypatch, caplog):
    with chat_server(None) as server:
        for turn, (name, grade) in enumerate(2 * list(zip(names, (1, 4), strict=True))):
            monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / f"empty-{turn}"))
            server.script = serving(name, grade)
            server.requests.clear()
            assert (
                essay_score(server, folder) == pb.score(folder).card.types["es"].score == grade / 5
            )
            assert (len(server.requests) == 1) == (turn >= 2)
    assert caplog.text.count(f"now answers as {names[1]}, and answered as {names[0]}") == 1


def test_a_newer_date_of_the_same_alias_keeps_the_grades(folder):
    with chat_server(serving("judge-2025-01-01", 1)) as server:
        report(server, folder)
        server.script = serving("judge-2025-06-30", 4)
        assert essay_score(server, folder) == 0.2
    assert essay_score(server, folder) == 0.2  # and they need no server


def test_a_server_that_does_not_say_which_model_it_has_stops_the_report(folder):
    with chat_server(serving("a.gguf", 1)) as server:
        report(server, folder)
        server.script = lambda _: error(503, message="Loading model")
        with pytest.raises(pb.PediaBenchError, match=r"whether that is still a\.gguf"):
            report(server, folder)
    with pytest.raises(pb.PediaBenchError, match=r"cannot be reached.*without a judge"):
        report(server, folder)
    assert pb.write_report(folder, folder).card.types["es"].score == 0.2


def test_a_dry_run_goes_by_the_model_that_graded_last(folder):
    with chat_server(lambda r: error(400) if r.number > 1 else serving("a", 1)(r)) as server:
        report(server, folder)
        server.script = serving("b", 4)
        run = report(server, folder).scored.run
    assert not answers_to_grade(run, pb.JudgeSettings("judge", server.url))


def test_a_report_folder_lends_no_grades_of_another_model(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "out")
    with chat_server(serving("a", 1)) as server:
        report(server, out)
        server.requests.clear()
        server.script = lambda r: error(400) if len(server.requests) > 2 else serving("b", 4)(r)
        graded = report(server, folder).scored.run.grades_given
    copied = pb.write_report(folder, out)
    assert copied.scored.run.grades_given == graded and 0 < len(graded) < 4
    assert "replies_set_aside" in [warning.code for warning in copied.card.warnings]


def test_a_check_goes_only_to_the_model_that_was_checked(folder):
    def check(server):
        judge = ["--judge-model", "judge", "--judge-url", server.url]
        assert "Saved" in pediabench("judge-check", *judge, "--questions", 1).text

    def check_in_report(server):
        return report(server, folder).card.provenance.judge_check

    with chat_server(serving("a", 1)) as server:
        check(server)
        first = check_in_report(server)
        server.script = serving("b", 4)
        assert first and not check_in_report(server)
        check(server)
        assert check_in_report(server).probes != first.probes
