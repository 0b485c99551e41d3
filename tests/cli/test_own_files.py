"""No command loses a file that someone changed, even if it is killed or the file is open."""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

import pediabench_lm as pb
from pediabench_lm.core.outputs import RECORD
from pediabench_lm.core.records import Verdict
from pediabench_lm.leaderboard.reader import read_submission
from pediabench_lm.overlap import search
from pediabench_lm.overlap.patterns import Index
from pediabench_lm.review.evidence import reviews_of
from pediabench_lm.runs.inputs import load_run
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.kills import OWNER, STEPS, contents, states_at_each_step
from tests.support.reviews import Sheet
from tests.support.runs import scripted_folder, scripted_run
from tests.support.servers import api_arguments
from tests.support.sheets import save_csv
from tests.support.submissions import submission

pytestmark = pytest.mark.slow  # each test runs whole commands, most of them several times

STORED = Path(__file__).parents[1] / "stored" / "version-1"


def succeed(*arguments):
    finished = pediabench(*arguments)
    assert finished.code == 0, finished.text
    return finished


def edit(path):
    """A small change, after which the file is still one of its kind."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.active.column_dimensions["A"].width = 77
        book.save(path)
    else:
        path.write_bytes(path.read_bytes() + b"\n")
    return path.read_bytes()


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The current folder, with two small runs and a training file."""
    monkeypatch.setattr(search, "Index", lambda questions: Index(questions[:1]))
    folder = tmp_path / "work"
    for name in ("a", "b"):
        scripted_folder(folder / name, name, limit=1, graded=True)
    (folder / "train.jsonl").write_text('{"text": "你好"}\n', "utf-8")
    monkeypatch.chdir(folder)
    return folder


COMMANDS = {
    "report a": "a/report.xlsx",
    "report a --out out": "out/report.md",
    "compare a b --out out": "out/methods.md",
    "calibrate a b --out table.json": "table.json",
    "template --types ca --out sheet.csv": "sheet.csv",
    "review a --out sheet.xlsx": "sheet.xlsx",
    "data convert --out out": "out/README.md",
    "data overlap train.jsonl": "overlap.json",
    "leaderboard none --out out": "out/index.html",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_changed_file_is_kept_and_a_kill_loses_nothing(
    command, work, tmp_path, monkeypatch, request
):
    if command.startswith("leaderboard"):
        request.getfixturevalue("official")
    (work / "none").mkdir()
    words, path = command.split(), Path(COMMANDS[command])
    succeed(*words)
    assert "kept" not in succeed(*words).err
    edited, kept = edit(path), path.with_stem(f"{path.stem}.kept")

    with states_at_each_step(work, tmp_path / "states") as states:
        finished = succeed(*words)
    assert f"{path} was changed, or is not ours to replace, so it is kept as" in finished.err
    assert kept.read_bytes() == edited != path.read_bytes()

    names = contents(work).keys()
    assert all(edited in contents(state).values() for state in states)
    # tests/core/test_outputs.py goes on from every state. A whole command takes longer.
    for state in states[:: max(1, len(states) // 3)]:
        monkeypatch.chdir(state)
        succeed(*words)
        assert (contents(state).keys(), kept.read_bytes()) == (names, edited)


def test_a_run_in_a_folder_of_ones_own_keeps_its_files(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with chat_server(lambda _: "对") as server:
        model = ["--model", "local-chat-completions", "--model_args", api_arguments(server.url)]
        finished = succeed("run", *model, "--limit", 1, "--out", tmp_path)
    assert (tmp_path / "report.kept.md").read_text() == "mine"
    assert "report.kept.md" in finished.err


def test_a_report_in_a_folder_of_ones_own_keeps_files_by_the_names_of_a_run(work):
    names = ("questions.jsonl", "reviews.jsonl", "difficulty.json")
    for name in names:
        Path(name).write_text("mine")
    pb.write_report("a", ".", difficulty=pb.calibrate(["a"]))
    assert {Path(name.replace(".", ".kept.")).read_text() for name in names} == {"mine"}
    assert pb.score("a").card.total == pb.score(load_run("run.json"), difficulty="none").card.total


def test_grades_in_a_reports_workbook_can_be_read_from_it_and_stay(work):
    succeed("report", "a")
    book = openpyxl.load_workbook("a/report.xlsx")
    answers = book["Answers"]
    column = answers.max_column + 1
    answers.cell(2, column, "人工评分")
    answers.cell(answers.max_row, column, 7)
    book.save("a/report.xlsx")
    succeed("report", "a", "--review", "a/report.xlsx")
    assert pb.score("a").card.review.answers[0].people == 7
    kept = openpyxl.load_workbook("a/report.kept.xlsx")["Answers"]
    assert kept.cell(kept.max_row, column).value == 7
    assert "may hold official text" in succeed("report", "a", "--no-question-text").err


def test_an_earlier_releases_report_is_kept_out_of_sight_once(tmp_path):
    with zipfile.ZipFile(STORED / "run-weighted.zip") as archive:
        archive.extractall(tmp_path)
    (tmp_path / "report.md").write_text("with my notes")
    assert succeed("report", tmp_path).err.count("An earlier release wrote") == 1
    assert "earlier release" not in succeed("report", tmp_path).err
    assert (tmp_path / ".replaced" / "1" / "report.md").read_text() == "with my notes"
    assert list(tmp_path.glob("*kept*")) == []


@pytest.fixture
def graded_copy(work):
    """A sheet's folder, which holds the only copy of a judge's and a rater's grades."""
    rows = [["id", "模型回答"], ["es-0002", "保暖"], ["es-0003", "喂养"]]
    run = load_run(save_csv(work / "sheet.csv", rows))
    judge = scripted_run(limit=1, graded=True).all_verdicts[0][0]
    run = run.with_verdicts(judge, dict.fromkeys(run.replies, Verdict(4, "scripted-judge")))
    pb.write_review(run, "review.xlsx")
    pb.write_report(run, "out", review=Sheet("review.xlsx").grade(lambda _: 3).save("rater.xlsx"))
    return rows


def grades_in(folder):
    run = load_run(folder)
    return [verdict.score for verdict in run.verdicts.values()], [g.score for g in reviews_of(run)]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_kill_while_a_sheet_is_reported_again_loses_no_grade(graded_copy, tmp_path, corrected):
    if corrected:
        save_csv(Path("sheet.csv"), [*graded_copy[:2], ["es-0003", "另一个回答"]])
    with states_at_each_step(Path("out"), tmp_path / "states") as states:
        succeed("report", "sheet.csv", "--out", "out")
    for state in states:
        looked_at = shutil.copytree(state, state.with_name(f"{state.name} read"))
        places = [looked_at, *looked_at.glob(".replaced/1")]
        assert ([4, 4], [3, 3]) in list(map(grades_in, places))
        succeed("report", "sheet.csv", "--out", state)
        assert grades_in(state / ".replaced" / "1" if corrected else state) == ([4, 4], [3, 3])
        assert load_run(state).replies == load_run("sheet.csv").replies


def test_other_grades_by_the_same_judge_do_not_replace_a_copys(tmp_path):
    run = scripted_run(limit=1, graded=True)
    pb.write_report(run, tmp_path)
    again = replace(run, verdicts=dict.fromkeys(run.verdicts, Verdict(0.5, "scripted-judge")))
    pb.write_report(again, tmp_path)
    assert load_run(tmp_path / ".replaced" / "1").verdicts == run.verdicts


def test_a_submission_that_is_packed_in_place_outlives_a_kill(official, tmp_path):
    folder = submission(tmp_path / "work" / "entry", objective_only=True)
    with states_at_each_step(folder, tmp_path / "states") as states:
        succeed("submit", folder, "--name", "New", "--out", folder)
    assert len(states) == 4
    for state in states[::2]:  # before the commit, and between its two files
        succeed("submit", state, "--name", "New", "--out", state)
        assert contents(state) == contents(folder)


def test_submit_keeps_an_edited_submission_and_its_edited_exports(official, tmp_path):
    source = submission(tmp_path / "source", objective_only=True)
    folder, book = shutil.copytree(source, tmp_path / "entry"), tmp_path / "authors.xlsx"
    (folder / "answers.jsonl").write_text("mine")
    book.write_text("mine")
    finished = succeed("submit", source, "--name", "New", "--out", folder, "--workbook", book)
    assert (tmp_path / ".replaced" / "1" / "answers.jsonl").read_text() == "mine"
    assert (tmp_path / "authors.kept.xlsx").read_text() == "mine"
    assert finished.err.count("kept") == 3 and not read_submission(folder).faults


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_workbook_that_excel_has_open_changes_nothing(work, monkeypatch, is_edited):
    succeed("report", "a")
    if is_edited:
        edit(Path("a/report.xlsx"))
    before = contents(work)
    assert f"a/{RECORD}" in before

    def as_on_windows(step):
        def run(*paths, **options):
            if any(Path(path).name == "report.xlsx" for path in paths):
                error = PermissionError(13, "The file is being used by another process")
                error.winerror = 32
                raise error
            return step(*paths, **options)

        return run

    for name in STEPS:
        monkeypatch.setattr(OWNER, name, as_on_windows(getattr(OWNER, name)))
    finished = pediabench("report", "a", "--seed", 5)
    assert finished.code == 1
    assert "report.xlsx is open in another program. Close it" in finished.err
    assert contents(work) == before
