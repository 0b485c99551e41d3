import csv
import json
import shutil

import pytest

from pediabench_lm.core.files import cache_folder
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.judges import clauses_given, judge_by, marking
from tests.support.runs import scripted_folder


def judge_check(script, *options):
    with chat_server(script) as server:
        judge = ["--judge-model", "m", "--judge-url", server.url]
        return pediabench("judge-check", *judge, *options), server.requests


def saved():
    [path] = cache_folder().glob("judge-checks/*.json")
    return json.loads(path.read_bytes())["check"]


def sheet_of(path, grades):
    """Each answer spells out its grade, for the scripted judge to find."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = zip(load_questions(QuestionType.ES), grades, strict=False)
        csv.writer(file).writerows(
            [
                ["id", "模型回答", "人工评分"],
                *([q.id, f"答到{grade}点", grade] for q, grade in rows),
            ]
        )
    return path


def test_a_sound_judge_passes_and_the_demo_set_is_named():
    finished, _ = judge_check(judge_by(clauses_given), "--questions", 6)
    assert finished.code == 0
    assert all(words in finished.out for words in ("PASS", "m (rubric v1)", "Demo set"))


def test_a_constant_judge_fails():
    finished, _ = judge_check(judge_by(lambda _: 0.8), "--questions", 6)
    assert finished.code == 1
    assert "FAIL: do not trust" in finished.out
    probes = saved()["probes"]
    assert (probes["questions"], probes["edition"], probes["values"]["ordering"]) == (6, "demo", 0)


def test_the_points_rubric_can_be_checked():
    finished, _ = judge_check(marking(), "--questions", 6, "--judge-rubric", "points")
    assert "m (rubric points)" in finished.out
    assert saved()["probes"]["values"]["right answers"] == 1


def test_a_result_that_cannot_be_saved_is_still_shown():
    (cache_folder() / "judge-checks").write_text("in the way")
    finished, _ = judge_check(judge_by(clauses_given), "--questions", 6)
    assert (finished.code, "PASS" in finished.out, "not saved" in finished.err) == (0, True, True)


def test_a_bad_key_gives_its_cause_and_no_conclusion():
    finished, _ = judge_check(lambda _: error(401))
    assert (finished.code, finished.out) == (1, "")
    assert "API key" in finished.err
    assert not (cache_folder() / "judge-checks").exists()


def test_a_dry_run_sends_nothing():
    finished, requests = judge_check(lambda _: "", "--questions", 2, "--judge-dry-run")
    assert (finished.code, requests) == (0, [])
    assert "18 calls" in finished.out


def test_agreement_with_peoples_grades(official, tmp_path):
    sheet = sheet_of(tmp_path / "医生 评分.csv", [0, 1, 2, 3, 4] * 6)
    one_more = judge_by(lambda task: (int(task.answer[2]) + 1) / 5)
    finished, requests = judge_check(one_more, "--grades", sheet)
    assert (finished.code, len(requests)) == (0, 30)
    # Kappa is 1 - 1 / (2 + 2 + 1): each side's variance is 2, and they are 1 apart.
    assert "ES (0-5) 30 0.80 1.00 1.00 +1.00" in " ".join(finished.out.split())
    [row] = saved()["agreement"]
    assert (row["type"], row["answers"], row["kappa"], row["bias"]) == (
        "es",
        30,
        pytest.approx(0.8),
        1,
    )


def test_a_sheet_without_grades_says_which_column_to_add(tmp_path):
    finished, requests = judge_check(lambda _: "", "--grades", sheet_of(tmp_path / "a.csv", [""]))
    assert (finished.code, requests) == (2, [])
    assert "人工评分" in finished.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--judge-model"),
        (["--judge-model", "m", "--grades", "a.csv", "--demo"], "--grades"),
    ],
)
def test_bad_arguments_exit_2(options, words):
    finished = pediabench("judge-check", "--judge-dry-run", *options)
    assert finished.code == 2
    assert words in finished.err


@pytest.mark.slow
def test_a_report_shows_the_check_of_its_judge_and_the_run_keeps_it(tmp_path):
    folder = scripted_folder(tmp_path / "run", limit=1)
    with chat_server(judge_by(lambda _: 0.8)) as server:
        judge = ["--judge-model", "m", "--judge-url", server.url]
        assert pediabench("report", folder, *judge).code == 0
        pediabench("judge-check", "--questions", 5, *judge)
    for _ in range(2):
        assert "failed judge-check on 4 of its checks" in " ".join(
            pediabench("report", folder).text.split()
        )
        card = json.loads((folder / "report.json").read_bytes())
        assert (card["total"], card["headline"]["name"]) == (None, "objective_total")
        assert "The judge's check" in (folder / "report.md").read_text(encoding="utf-8")
        shutil.rmtree(cache_folder() / "judge-checks", ignore_errors=True)


def test_grades_of_a_sheets_own_questions_are_not_saved_as_official(official, tmp_path):
    rows = [f"简答题,DInS,本院自编的第{n}题的参考答案,答到{n}点,{n}" for n in range(3)]
    (sheet := tmp_path / "own.csv").write_text(
        "\n".join(["题型,疾病组,参考答案,模型回答,人工评分", *rows]), "utf-8"
    )
    finished, _ = judge_check(judge_by(lambda _: 0.4), "--grades", sheet)
    assert [(row["answers"], row["edition"]) for row in saved()["agreement"]] == [(3, "modified")]
    assert "Not the official data" in finished.out
