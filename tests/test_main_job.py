"""The commands from a run to a paper's files. CI also runs this with the lowest stated versions."""

import json
import os
import subprocess
import sys

import pytest

import pediabench_lm as pb
from pediabench_lm.cli.main import app
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.judges import judge_by
from tests.support.reviews import Sheet
from tests.support.servers import api_arguments, middling


def succeed(*arguments):
    finished = pediabench(*arguments)
    assert finished.code == 0, finished.text
    return finished.text


def model_or_judge(request):
    if request.model == "scripted":
        return middling(request)
    return judge_by(lambda _: 0.8)(request) if "【题目】" in request.prompt else "好"


@pytest.mark.parametrize("name", [info.callback.__name__ for info in app.registered_commands])
def test_every_command_has_its_help(name):
    assert "Options:" in succeed(name.replace("_", "-"), "--help")


def test_a_run_is_judged_reviewed_weighted_and_compared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with chat_server(model_or_judge) as server:
        model = ["--model", "local-chat-completions", "--model_args", api_arguments(server.url)]
        judge = ["--judge-model", "judge", "--judge-url", server.url]
        succeed("run", *model, *judge, "--out", "run")
    card = json.loads((tmp_path / "run" / "report.json").read_bytes())
    assert card["types"]["es"]["score"] == pytest.approx(0.8)
    assert 50 < card["total"] < 90

    succeed("review", "run", "--out", "review.xlsx")
    Sheet("review.xlsx").grade(lambda _: 2).save("rater.xlsx")
    succeed("calibrate", "run", "--out", "table.json")
    succeed("report", "run", "--review", "rater.xlsx", "--difficulty", "table.json", "--out", "new")
    assert pb.score("new").card.review.corrected["es"].score == pytest.approx(0.4)
    assert "comparison.html" in succeed("compare", "run", "new", "--out", "paper")

    succeed("data", "convert", "--out", "datasets")
    assert "Found 102 of 102" in succeed("data", "overlap", "datasets")


@pytest.mark.slow
def test_one_lm_eval_command_gives_the_reports_total(tmp_path):
    with chat_server(model_or_judge) as server:
        judge = json.dumps({"judge_model": "judge", "judge_url": server.url})
        command = [sys.executable, "-m", "lm_eval", "--tasks", "pediabench_total"]
        command += ["--model", "local-chat-completions", "--model_args", api_arguments(server.url)]
        command += ["--apply_chat_template", "--log_samples", "--output_path", tmp_path]
        environment = os.environ | {"HF_HUB_OFFLINE": "1"}
        finished = subprocess.run(
            [*command, "--metadata", judge], capture_output=True, env=environment
        )
    assert finished.returncode == 0, finished.stderr.decode()
    card = pb.score(tmp_path).card
    table = finished.stdout.decode().replace(" ", "")
    assert f"|total|↑|{card.total:.4f}|" in table
    assert f"|ND|↑|{100 * card.groups['ND'].score:.4f}|" in table
