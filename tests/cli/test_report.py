"""`pediabench report`, through the real command and a judge on loopback."""

import json
import subprocess
import sys
import threading
import zlib
from collections import Counter

import pytest

from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from tests.support.chat_server import Response, chat_server, error
from tests.support.command import pediabench
from tests.support.harness import evaluate
from tests.support.judges import asked
from tests.support.runs import right_reply, scripted_folder

FULL_MARKS = {"tof": 1, "mc": 1, "pa": 3, "es": 5, "ca": 10}
SHARES = {"tof": 10, "mc": 40, "pa": 10, "es": 30, "ca": 10}


def draw(text, choices):
    return zlib.crc32(text.encode()) % choices


def grade_of(answer, top):
    """Any half point on the scale, fixed by the answer."""
    return draw(answer, 2 * top + 1) / 2


def judge(request):
    task = asked(request)
    return task.verdict(grade_of(task.answer, task.top))


def report(source, out, server, *options):
    judge_options = ["--judge-model", "scripted", "--judge-url", server.url, *options]
    return ["report", str(source), "--out", str(out), *judge_options]


def read_report(out):
    return json.loads((out / "report.json").read_text(encoding="utf-8"))


def count_judged():
    return sum(len(load_questions(kind)) for kind in JUDGED_TYPES)


def test_without_a_judge_the_report_warns_and_says_how_to_go_on(tmp_path):
    out = tmp_path / "报告 1"
    finished = pediabench("report", scripted_folder(tmp_path / "run", limit=3), "--out", out)
    card = read_report(out)
    assert (finished.code, card["total"], card["types"]["es"]["ungraded"]) == (0, None, 3)
    assert "--judge-model MODEL" in finished.err
    assert all(word in finished.out for word in ("partial", "unweighted", "not PediaBench scores"))


@pytest.mark.parametrize("data", ["demo", "official"])
def test_harness_output_gives_the_total_and_twelve_group_scores(
    data, request, tmp_path, quick_lm_eval
):
    if data == "official":
        request.getfixturevalue("official")

    def model(question):
        return (
            f"<think>想一想</think>{right_reply(question)}"
            if draw(question.id, 4)
            else "<think>想</think>"
        )

    evaluate(model, "pediabench", out=tmp_path / "lm-eval")
    with chat_server(judge) as server:
        finished = pediabench(*report(tmp_path / "lm-eval", tmp_path / "out", server))
    assert finished.code == 0, finished.text

    earned, possible = Counter(), Counter()
    for question in (question for kind in QuestionType for question in load_questions(kind)):
        kind, top = question.type.value, FULL_MARKS[question.type.value]
        points = grade_of(right_reply(question), top) if kind in ("es", "ca") else top
        for part in (kind, question.group and question.group.value):
            earned[part] += points if draw(question.id, 4) else 0
            possible[part] += top
    scores = {part: earned[part] / possible[part] for part in possible if part}
    total = sum(share * scores.pop(kind) for kind, share in SHARES.items())

    card = read_report(tmp_path / "out")
    assert card["total"] == pytest.approx(total)
    assert len(scores) == 12
    assert {code: group["score"] for code, group in card["groups"].items()} == pytest.approx(scores)
    assert "scripted (rubric v1)" in finished.out
    assert "对照了参考答案" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_after_kill_9_only_the_calls_in_flight_are_repeated(tmp_path, monkeypatch):
    run, in_flight, half = scripted_folder(tmp_path / "run"), 4, count_judged() // 2
    all_waiting = threading.Event()

    def hang_halfway(request):
        if request.number == half + in_flight:
            all_waiting.set()
        return judge(request) if request.number <= half else Response(drop=True, delay=600)

    with chat_server(hang_halfway) as server:
        command = report(run, tmp_path / "out", server, "--judge-concurrency", str(in_flight))
        with subprocess.Popen([sys.executable, "-m", "pediabench_lm", *command]) as process:
            reached = all_waiting.wait(120)
            process.kill()
        assert reached

        server.script = judge
        assert pediabench(*command).code == 0
        prompts = [request.prompt for request in server.requests]
        repeated = {prompt for prompt, times in Counter(prompts).items() if times > 1}
        assert repeated == set(prompts[half : half + in_flight])
        assert len(prompts) == count_judged() + in_flight

        assert pediabench(*report(run, tmp_path / "third", server)).code == 0
        assert len(server.requests) == len(prompts)

        monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "empty cache"))
        assert pediabench(*report(run, tmp_path / "unbroken", server)).code == 0
    resumed, third, unbroken = (read_report(tmp_path / out) for out in ("out", "third", "unbroken"))
    assert resumed["total"] is not None
    assert resumed == third == unbroken


@pytest.mark.slow
def test_a_failed_grade_nulls_the_total_and_is_all_that_is_asked_again(tmp_path):
    run, out = scripted_folder(tmp_path / "run"), tmp_path / "out"
    with chat_server(lambda r: error(500) if r.number == 1 else judge(r)) as server:
        command = report(run, out, server, "--judge-retries", "0")
        assert pediabench(*command).code == 1
        partial = read_report(out)
        assert pediabench(*command).code == 0
    assert len(server.requests) == count_judged() + 1
    [failed] = [part for part in partial["types"].values() if part["ungraded"]]
    assert (failed["ungraded"], failed["score"], partial["total"]) == (1, None, None)
    low, high = partial["total_range"]
    assert low - 1e-9 <= read_report(out)["total"] <= high + 1e-9


def test_a_bad_key_stops_with_its_cause_and_is_written_nowhere(tmp_path, monkeypatch):
    key = "sk-0123456789abcdef"
    monkeypatch.setenv("PEDIABENCH_JUDGE_API_KEY", key)
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "cache"))
    run, out = scripted_folder(tmp_path / "run"), tmp_path / "out"
    with chat_server(lambda request: error(401, message=f"Wrong: {request.key}")) as server:
        finished = pediabench(*report(run, out, server, "--judge-concurrency", "1"))
    assert (finished.code, len(server.requests)) == (1, 3)
    assert "check PEDIABENCH_JUDGE_API_KEY" in finished.err
    assert read_report(out)["total"] is None
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert key.encode() not in files + finished.text.encode()


def test_a_dry_run_counts_the_calls_and_makes_none(tmp_path):
    run = scripted_folder(tmp_path / "run")
    with chat_server(judge) as server:
        finished = pediabench(*report(run, tmp_path / "out", server, "--judge-dry-run"))
    assert f"{count_judged()} calls" in finished.out
    assert not server.requests
