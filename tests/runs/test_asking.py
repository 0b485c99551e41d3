"""What was paid for is stored, even while nothing can be drawn."""

import os
import signal
import subprocess
import sys
import time

import pytest

from pediabench_lm.judge.grading import estimate_cost, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.chat_server import Response, chat_server, error
from tests.support.judges import essays
from tests.support.servers import api_arguments, lines_in, replies_in


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
@pytest.mark.parametrize("blocked", ["progress", "notify"])
def test_replies_are_stored_while_a_callback_blocks(blocked, tmp_path):
    def block(first, *_):
        if first:
            wait_until(lambda: lines_in(tmp_path) == 24)
            raise KeyboardInterrupt

    def script(request):  # the refusal gives a warning
        if "temperature" in request.body:
            return error(400, message="temperature is not supported")
        return Response("对", delay=0.02)

    with chat_server(script) as server:
        arguments = api_arguments(server.url)
        settings = RunSettings(tmp_path, "local-chat-completions", arguments, "pediabench_tof")
        with pytest.raises(KeyboardInterrupt):
            run_model(settings, **{blocked: block})
    answered = [request for request in server.requests if "temperature" not in request.body]
    assert len(replies_in(tmp_path)) == len(answered) == 24


def test_verdicts_are_stored_while_progress_blocks():
    def block(done, *_):
        if done:
            wait_until(lambda: estimate_cost(essays(30), settings).calls == 0)
            raise KeyboardInterrupt

    with chat_server(lambda _: "综合评分：4") as server, pytest.raises(KeyboardInterrupt):
        settings = JudgeSettings("m", server.url)
        grade_answers(essays(30), settings, block)
    assert len(server.requests) == 30


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX terminal")
def test_a_terminal_stalled_by_ctrl_s_and_then_a_kill_lose_nothing(tmp_path):
    keyboard, terminal = os.openpty()

    def script(request):
        if request.number == 1:
            os.write(keyboard, b"\x13")
        return Response("对", delay=0.2)

    with chat_server(script) as server:
        words = "-m pediabench_lm run --model local-chat-completions --model_args"
        command = [sys.executable, *words.split(), api_arguments(server.url), "--out", tmp_path]
        process = subprocess.Popen(command, stdout=terminal, stderr=terminal)
        try:
            wait_until(lambda: lines_in(tmp_path) >= 62)  # the first stage
            time.sleep(0.5)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
        assert process.wait() == -signal.SIGKILL
    assert len(replies_in(tmp_path)) == len(server.requests) == 62
