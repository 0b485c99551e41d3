import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from pediabench_lm.report.plain_text import height
from tests.support.chat_server import Response, chat_server, error, unused_url
from tests.support.command import pediabench
from tests.support.judges import judge_by
from tests.support.servers import api_arguments, middling, question_in, replies_in

KEY = "sk-0123456789abcdef"


@pytest.fixture
def server():
    with chat_server(middling) as running:
        yield running


def command(server, out, *options, more=""):
    model = ["--model", "local-chat-completions", "--model_args", api_arguments(server.url, more)]
    return ["run", *model, "--out", str(out), *options]


def report_in(folder):
    return json.loads((folder / "report.json").read_bytes())


def start(arguments):
    program = [sys.executable, "-m", "pediabench_lm"]
    return subprocess.Popen([*program, *arguments], stderr=subprocess.PIPE)


def wait_for_replies(process, folder, count):
    log = folder / "replies.jsonl"
    while not log.exists() or log.read_bytes().count(b"\n") < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def answer_only(count):
    """Later calls hang, so that the process is stopped with calls in flight."""
    turns = iter(range(count))
    return lambda r: Response(middling(r), delay=300 * (next(turns, None) is None))


@pytest.mark.slow
def test_without_a_judge_it_reports_and_prints_the_command_that_grades(server, tmp_path):
    out = tmp_path / "结果 一"
    finished = pediabench(*command(server, out, more=f"api_key={KEY}"))
    assert finished.code == 0
    assert "report.html" in finished.err and "--judge-model" in finished.err
    report = report_in(out)
    assert report["total"] is None and 40 < report["objective_total"] < 90
    assert report["types"]["es"]["ungraded"] == 24
    assert KEY not in finished.text
    assert not any(KEY.encode() in file.read_bytes() for file in out.iterdir())
    assert pediabench(*command(server, out)).code == 0
    assert len(server.requests) == 102 and report_in(out) == report


def test_with_a_judge_it_ends_with_a_total(server, tmp_path):
    grade = judge_by(lambda _: 0.8)
    with chat_server(lambda r: grade(r) if "【题目】" in r.prompt else "好") as judge:
        options = ["--limit", "2", "--judge-model", "j", "--judge-url", judge.url]
        assert pediabench(*command(server, tmp_path, *options)).code == 0
    report = report_in(tmp_path)
    assert report["total"] and report["types"]["es"]["score"] == pytest.approx(0.8)
    assert {part["questions"] for part in report["types"].values()} == {2}


def test_data_judge_and_table_are_checked_before_the_model_is_asked(server, tmp_path, monkeypatch):
    judge = ["--judge-model", "j", "--judge-url", unused_url(), "--judge-retries", "0"]
    finished = pediabench(*command(server, tmp_path, *judge))
    assert finished.code == 1 and "judge" in finished.err
    assert pediabench(*command(server, tmp_path, "--difficulty", tmp_path / "none.json")).code == 2
    monkeypatch.setenv("PEDIABENCH_DATA", str(tmp_path / "nowhere"))
    assert pediabench(*command(server, tmp_path)).code == 2
    assert server.requests == []


@pytest.mark.slow
def test_a_run_killed_three_times_and_three_shards_give_the_unbroken_report(server, tmp_path):
    def one_at_a_time(folder, *more):
        return command(server, folder, *more, more="num_concurrent=1")

    assert pediabench(*one_at_a_time(tmp_path / "whole")).code == 0
    for stored in (25, 50, 75):
        server.script, server.requests[:] = answer_only(25), []
        with start(one_at_a_time(tmp_path / "killed")) as process:
            wait_for_replies(process, tmp_path / "killed", stored)
            # The server would count a call that is on its way only after the next start.
            while len(server.requests) < 26 and process.poll() is None:
                time.sleep(0.01)
            process.kill()
    server.script, server.requests[:] = middling, []
    assert pediabench(*one_at_a_time(tmp_path / "killed")).code == 0
    assert len(server.requests) == 102 - 75

    shards = [tmp_path / f"shard-{index}" for index in (1, 2, 3)]
    for index, folder in enumerate(shards, 1):
        assert pediabench(*one_at_a_time(folder, "--shard", f"{index}/3")).code == 0
    assert "2/3" in pediabench("report", *shards[::2], "--out", tmp_path / "some").text
    assert pediabench("report", *shards, "--out", tmp_path / "merged").code == 0

    whole, killed, merged = (report_in(tmp_path / name) for name in ("whole", "killed", "merged"))
    assert killed == whole
    assert merged["provenance"].pop("shards") == {"present": [1, 2, 3], "count": 3}
    assert whole["provenance"].pop("shards") is None
    assert merged == whole


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGINT for one process")
def test_ctrl_c_ends_at_once_and_keeps_the_replies(server, tmp_path):
    server.script = answer_only(10)
    # A shell's background job ignores SIGINT, and its children would too.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with start(command(server, tmp_path)) as process:
        signal.signal(signal.SIGINT, previous)
        wait_for_replies(process, tmp_path, 10)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 130
    assert "the same command continues" in said and "Traceback" not in said
    assert len(replies_in(tmp_path)) == 10


def test_a_failed_call_exits_1_after_the_report(server, tmp_path):
    server.script = lambda r: error(400) if question_in(r).id == "mc-0007" else middling(r)
    finished = pediabench(*command(server, tmp_path, "--tasks", "pediabench_mc"))
    assert finished.code == 1 and "mc-0007: the server rejected" in finished.err
    assert report_in(tmp_path)["types"]["mc"]["missing"] == 1


def test_a_blocked_question_earns_0_and_the_run_is_complete(server, tmp_path, official):
    server.script = lambda r: error(400, "content_filter") if r.number == 1 else "对"
    finished = pediabench(*command(server, tmp_path, "--tasks", "pediabench_tof"))
    (blocked,) = (key for key, reply in replies_in(tmp_path).items() if reply.finish == "blocked")
    report = report_in(tmp_path)
    assert finished.code == 0 and report["types"]["tof"]["blocked"] == [blocked]
    assert (report["types"]["tof"]["questions"], report["types"]["tof"]["missing"]) == (258, 0)


def test_a_shard_with_no_questions_still_merges(server, tmp_path):
    for index in (1, 2):
        options = ["--tasks", "pediabench_mc", "--limit", "1", "--shard", f"{index}/2"]
        finished = pediabench(*command(server, tmp_path / str(index), *options))
        assert finished.code == 0
    assert "no questions" in finished.err
    merged = pediabench("report", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all")
    assert merged.code == 0 and report_in(tmp_path / "all")["types"]["mc"]["questions"] == 1


@pytest.mark.slow
def test_an_api_run_imports_no_heavy_library(server, tmp_path):
    program = [sys.executable, "-X", "importtime", "-m", "pediabench_lm"]
    arguments = command(server, tmp_path, "--limit", "1")
    finished = subprocess.run([*program, *arguments], capture_output=True, check=True)
    imported = set(re.findall(rb"\| +([\w.]+)\r?\n", finished.stderr))
    assert b"lm_eval.utils" in imported
    assert not imported & {b"torch", b"transformers", b"datasets", b"lm_eval.tasks", b"openai"}


@pytest.mark.slow
def test_the_dummy_backend_needs_no_download(tmp_path):
    assert pediabench("run", "--model", "dummy", "--demo", "--out", tmp_path).code == 0
    assert report_in(tmp_path)["types"]["mc"]["unanswered"] == 38


def test_demo_alone_runs_a_real_model_to_a_report(small_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PEDIABENCH_DATA")
    monkeypatch.setattr("pediabench_lm.cli.options.DEMO_MODEL", small_model)
    finished = pediabench("run", "--demo", "--limit", "1", "--gen_kwargs", "max_gen_toks=16")
    assert finished.code == 0 and "not PediaBench scores" in finished.out
    assert "Objective total: " in finished.out and "ungraded]" not in finished.out
    assert (tmp_path / "pediabench-demo" / "report.html").is_file()
    model = report_in(tmp_path / "pediabench-demo")["provenance"]["model"]
    assert model["name"] == small_model and re.fullmatch("[0-9a-f]{40}", model["revision"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--out"),
        (["--out", "x"], "pretrained="),
        (["--out", "x", "--shard", "0/3"], "1/N"),
        (["--out", "x", "--num-fewshot", "-1"], "--num_fewshot"),
        (["--out", "x", "--model_args", "gpt2"], "NAME=VALUE"),
        (["--out", "x", "--model", "local-chat-completions"], "base_url"),
    ],
)
def test_bad_options_exit_2(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finished = pediabench("run", *options)
    assert finished.code == 2 and message in finished.err


@pytest.mark.slow
@pytest.mark.parametrize("fails", [False, True])
def test_a_run_ends_on_one_screen_with_its_costs_and_its_error(tmp_path, fails):
    def model(request):
        is_refused = fails and request.number % 4 == 3
        return error(400, message=f"Fault {request.number % 3}.") if is_refused else "C"

    def grader(request):
        return error(400) if fails and request.number == 9 else judge_by(lambda _: 0.8)(request)

    with chat_server(model) as server, chat_server(grader) as judge:
        options = ["--judge-model", "j", "--judge-url", judge.url, "--sample", 60]
        options += ["--price", "2,8", "--judge-price", "2,8"]
        finished = pediabench(*command(server, tmp_path, *options))
    assert finished.code == fails and "At your prices" in finished.err
    ending = finished.out + finished.err[finished.err.index("\nJudge: ") :]
    assert height(ending.removesuffix("\n"), 80) <= 30
