"""The board's judge, on a real server. Entries answer few essays, so that it has little to do."""

import csv
import json
import shutil
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.provenance import ProbeResult
from pediabench_lm.core.records import JUDGED_TYPES, JudgeIdentity, Reply, Verdict
from pediabench_lm.judge.grading import identify_judge
from pediabench_lm.judge.saved_check import save_check
from pediabench_lm.leaderboard.board_grades import BoardGrades, BoardJudge, grade_board
from pediabench_lm.leaderboard.packing import pack_run
from tests.support.chat_server import Response, chat_server, error
from tests.support.command import pediabench
from tests.support.judges import asked, judge_by
from tests.support.reports import with_provenance
from tests.support.runs import scripted_run
from tests.support.submissions import asked_with, edit, graded_run, line, made_up_table

ANSWERED = ("es-0002", "es-0003", "ca-0002")
HALF = judge_by(lambda task: 0.5)


def with_few_essays(run, own_grade=None):
    replies, verdicts = dict(run.replies), {}
    for question, _ in run.answers(*JUDGED_TYPES):
        is_answered = question.id in ANSWERED
        replies[question.id] = Reply(f"{run.source} 答 {question.id}" * is_answered, "stop")
        if is_answered and own_grade:
            verdicts[question.id] = Verdict(own_grade, "scripted-judge")
    run = replace(run, replies=replies, verdicts=verdicts)
    return run if own_grade else with_provenance(run, judge=None)


def test_one_command_ranks_entries_that_differ_and_a_second_grades_nothing(
    official, tmp_path, monkeypatch
):
    board, site = tmp_path / "board", tmp_path / "site"
    hot = asked_with(graded_run("hot", 0.5), generation={"temperature": 0.7})
    sheet = with_provenance(graded_run("sheet", 0.9), setups={})
    for run, own_grade in ((graded_run(), 5), (hot, None), (sheet, None)):
        pack_run(with_few_essays(run, own_grade), run.source, board / run.source)
    doctored = shutil.copytree(board / "hot", board / "doctored")
    edit(doctored, lambda _, answers: line(answers, "es-0002").update(reply="更好的回答"))

    def build(*options):
        finished = pediabench("leaderboard", board, "--out", site, *options)
        assert finished.code == 0, finished.err
        with (site / "leaderboard.csv").open(encoding="utf-8-sig") as file:
            rows = [row for row in csv.DictReader(file) if row["track"] == "full"]
        columns = ("name", "rank", "standard_rank", "waiting", "ca")
        return finished, [[row[column] for column in columns] for row in rows]

    finished, rows = build()
    assert rows == [[name, "", "", "yes", ""] for name in ("hot", "scripted", "sheet")]
    assert "wait for the board's judge: 3" in finished.err
    full, objective = json.loads((site / "leaderboard.json").read_bytes())["rankings"]
    assert (full["places"], len(full["waiting"]), len(objective["places"])) == ([], 3, 3)

    monkeypatch.setenv("PEDIABENCH_JUDGE_API_KEY", "sk-the-maintainers-key")
    with chat_server(HALF) as server:
        judge = ["--judge-model", "fair", "--judge-url", server.url]
        assert "needs 9 calls" in pediabench("leaderboard", board, *judge, "--judge-dry-run").out
        assert not server.requests and not (board / "board-grades").exists()
        finished, rows = build(*judge)
        assert len(server.requests) == 9
        monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "another computer"))
        again, same_rows = build(*judge)
        assert ("Nothing to grade" in again.err, len(server.requests)) == (True, 9)
    ca = f"{100 * 5 / 670:.4f}"  # the board's 5 of 10, whatever the submitter's judge gave
    expected = [["sheet", "1", ""], ["scripted", "2", "1"], ["hot", "3", "2"]]
    assert rows == same_rows == [[*row, "no", ca] for row in expected]
    assert "doctored is rejected" in finished.err
    assert "hot: temperature 0.7" in finished.out

    stored = "".join(path.read_text("utf-8") for path in (board / "board-grades").rglob("*.json*"))
    assert not any(private in stored for private in ("sk-the", "127.0.0.1", "对照了参考答案"))
    card = pb.score(board / "scripted").card
    assert (card.provenance.judge.models, card.types["es"].points) == (("fair",), 5)
    assert "graded_by_the_board" in [warning.code for warning in card.warnings]


@pytest.fixture
def runs():
    return [(name, with_few_essays(scripted_run(name))) for name in ("a", "b")]


def grade(home, runs, script, model="fair", **settings):
    with chat_server(script) as server:
        work = grade_board(home, runs, pb.JudgeSettings(model, server.url, retries=0, **settings))
    return work, server.requests


def scores(home, runs):
    """Each entry's judge and grades, as a build without a key reads them."""
    grades = BoardGrades.kept_in(home)
    graded = [grades and grades.applied_to(*entry) for entry in runs]
    return [
        run and (run.provenance.judge.models[0], run.verdicts["es-0002"].score) for run in graded
    ]


def test_a_judge_is_not_replaced_by_one_that_saw_only_some_entries(official, tmp_path):
    board = tmp_path / "board"
    for name, skill in (("a", 0.5), ("b", 0.9)):
        pack_run(with_few_essays(graded_run(name, skill)), name, board / name)
    (board / "difficulty.json").write_text(made_up_table().model_dump_json())
    with chat_server(HALF) as server:
        for folder, judge in ((board, "first"), (board / "a", "second")):
            options = ["--judge-model", judge, "--judge-url", server.url]
            finished = pediabench("leaderboard", folder, *options)
            assert ("unweighted" in finished.out) is (folder != board)
    assert "still first" in finished.err
    assert BoardGrades.kept_in(board).judge.identity.models == ("first",)


def test_judges_whose_private_paths_end_alike_are_two_judges(tmp_path, runs):
    grade(tmp_path, runs, HALF, "/home/me/strict/checkpoint-500")
    grade(tmp_path, runs, judge_by(lambda task: 1), "/home/me/kind/checkpoint-500")
    assert scores(tmp_path, runs) == [("checkpoint-500", 5)] * 2


def test_a_grade_is_bound_to_its_reply(tmp_path, runs):
    grade(tmp_path, runs, HALF)
    name, run = runs[0]
    runs[0] = name, replace(run, replies=run.replies | {"es-0002": Reply("新的回答")})
    assert scores(tmp_path, runs) == [None, ("fair", 2.5)]
    _, requests = grade(tmp_path, runs, judge_by(lambda task: 0.2))
    assert [asked(request).answer for request in requests] == ["新的回答"]
    assert scores(tmp_path, runs) == [("fair", 1), ("fair", 2.5)]


def test_a_grade_is_bound_to_its_judge(tmp_path, runs):
    grade(tmp_path, runs, judge_by(lambda task: 1), "kind")
    (kind_grades,) = tmp_path.rglob("a.jsonl")
    grade(tmp_path, runs[1:], HALF)
    (fair_folder,) = {path.parent for path in tmp_path.rglob("b.jsonl")} - {kind_grades.parent}
    shutil.copy(kind_grades, fair_folder)
    assert scores(tmp_path, runs) == [None, ("fair", 2.5)]


def test_a_judge_takes_over_only_when_no_entry_loses_by_it(tmp_path, runs):
    work, _ = grade(tmp_path, runs, lambda request: error(401))
    assert (work.ungraded, list(tmp_path.iterdir())) == (6, [])
    grade(tmp_path, runs, HALF)
    strict = judge_by(lambda task: 0.2)
    work, _ = grade(
        tmp_path, runs, lambda r: error(400) if "b 答 ca" in r.prompt else strict(r), "new"
    )
    assert (work.ungraded, work.warnings[-1].code) == (1, "board_judge_kept")
    assert scores(tmp_path, runs) == [("fair", 2.5)] * 2
    _, requests = grade(tmp_path, runs, strict, "new")
    assert (len(requests), scores(tmp_path, runs)) == (1, [("new", 1)] * 2)
    _, requests = grade(tmp_path, runs, HALF)
    assert (len(requests), scores(tmp_path, runs)) == (0, [("fair", 2.5)] * 2)


def test_a_fallback_grades_only_what_was_blocked(tmp_path, runs):
    def filtered(request):
        is_blocked = request.model == "fair" and "a 答 es-0002" in request.prompt
        return Response("", "content_filter") if is_blocked else HALF(request)

    work, _ = grade(tmp_path, runs, filtered)
    assert (work.ungraded, scores(tmp_path, runs)) == (1, [None, ("fair", 2.5)])
    _, requests = grade(tmp_path, runs, filtered, fallback="open")
    assert [request.model for request in requests] == ["fair", "open"]
    assert BoardGrades.kept_in(tmp_path).of(*runs[0])["es-0002"].judge == "open"
    _, requests = grade(tmp_path, runs, filtered, fallback="another")
    assert [request.model for request in requests] == ["fair", "another"]


def test_another_model_behind_the_judges_name_grades_nothing(tmp_path, runs):
    grade(tmp_path, runs[:1], lambda request: Response(HALF(request), model="big.gguf"))
    work, _ = grade(tmp_path, runs, lambda request: Response(HALF(request), model="small.gguf"))
    assert (work.ungraded, scores(tmp_path, runs)) == (3, [("fair", 2.5), None])
    assert "small.gguf" in work.cause


def test_a_finished_board_is_not_passed_off_as_another_models(tmp_path, runs):
    with chat_server(lambda request: Response(HALF(request), model="big.gguf")) as server:
        judge = pb.JudgeSettings("fair", server.url)
        grade_board(tmp_path, runs, judge)
        server.script = lambda _: Response("好", model="big.gguf")
        assert not grade_board(tmp_path, runs, judge).ungraded
        server.script = lambda _: Response("好", model="small.gguf")
        with pytest.raises(PediaBenchError, match=r"as small\.gguf.*by big\.gguf"):
            grade_board(tmp_path, runs, judge)
    assert not grade_board(tmp_path, runs, judge).ungraded  # the server is off
    assert scores(tmp_path, runs) == [("fair", 2.5)] * 2


def test_a_folder_of_the_longest_name_is_graded(tmp_path, runs):
    runs = [("儿" * 85, runs[0][1])]
    grade(tmp_path, runs, HALF)
    assert scores(tmp_path, runs) == [("fair", 2.5)]


def test_a_failed_check_of_the_judge_stays_with_the_board(tmp_path, runs, monkeypatch):
    with chat_server(HALF) as server:
        judge = pb.JudgeSettings("fair", server.url)
        grade_board(tmp_path, runs, judge)
        save_check(identify_judge(judge), ProbeResult(questions=20, values={"ordering": 0.5}))
        with pytest.raises(InputError, match="failed `pediabench judge-check`"):
            grade_board(tmp_path / "new board", runs, judge)
        for computer in ("one", "another"):
            grade_board(tmp_path, runs, judge)
            assert BoardGrades.kept_in(tmp_path).applied_to(*runs[0]).provenance.judge_warnings
            monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / computer))


def test_entries_wait_while_the_boards_judge_has_failed_its_check(official, tmp_path):
    pack_run(with_few_essays(graded_run()), "a", tmp_path / "board" / "a")
    with chat_server(HALF) as server:
        command = ["leaderboard", tmp_path / "board", "--judge-model", "fair", "--judge-url"]
        assert "waiting" not in pediabench(*command, server.url).out
        judge = identify_judge(pb.JudgeSettings("fair", server.url))
        save_check(judge, ProbeResult(questions=20, values={"ordering": 0.5}))
        finished = pediabench(*command, server.url, "--out", tmp_path / "site")
    assert finished.code == 0 and "waiting" in finished.out and "rank no entry" in finished.err


def test_an_impossible_grade_is_named(tmp_path, runs):
    grade(tmp_path, runs, HALF)
    (path,) = tmp_path.rglob("a.jsonl")
    path.write_text(path.read_text().replace('"score": 2.5', '"score": 25'))
    with pytest.raises(InputError, match=r"a.jsonl, line \d: the grade is outside 0 to 5"):
        scores(tmp_path, runs)


@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
def test_grades_are_read_and_added_to_whatever_their_line_ends(ending, tmp_path):
    run = with_few_essays(scripted_run())
    grades = BoardGrades(tmp_path, BoardJudge(identity=JudgeIdentity("people")))
    verdicts = {key: Verdict(3, "people") for key in ANSWERED}
    grades.add("a", run, {key: verdicts[key] for key in ANSWERED[:2]})
    [path] = tmp_path.glob("*/a.jsonl")
    path.write_bytes(path.read_bytes().replace(b"\n", ending))
    assert tuple(grades.of("a", run)) == ANSWERED[:2]
    grades.add("a", run, {ANSWERED[2]: verdicts[ANSWERED[2]]})
    assert grades.of("a", run) == verdicts
