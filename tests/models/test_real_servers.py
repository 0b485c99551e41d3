"""The main job against real engines. The tiny model proves the plumbing, never quality."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from pediabench_lm.runs.inputs import load_run
from tests.support.chat_server import unused_url
from tests.support.command import pediabench
from tests.support.programs import serving
from tests.support.tiny_gguf import write_gguf

pytestmark = pytest.mark.slow

THOUGHT, ANSWER = "先想一想，可能是错", "答案：对"
# The tested model stops at the semicolon. The judge goes on, and gives a grade.
WORDS = ["<think>", THOUGHT, "</think>", ANSWER, "；", "\n综合评分：4分"]


def program(name):
    return shutil.which(name) or pytest.skip(f"install {name} to test against it")


@contextmanager
def llama_server(folder, context):
    model, url = write_gguf(folder / "tiny.gguf", WORDS), unused_url().removesuffix("/v1")
    command = [program("llama-server"), "--model", model, "--alias", "tiny", "--threads", 1]
    command += ["--port", urlsplit(url).port, "--ctx-size", 2 * context, "--parallel", 2]
    with serving(command, f"{url}/health", folder / "server.log"):
        yield url


@contextmanager
def ollama(folder, context):
    model, url = write_gguf(folder / "tiny.gguf", WORDS), unused_url().removesuffix("/v1")
    (folder / "Modelfile").write_text(f"FROM {model}\nPARAMETER num_thread 1\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_HOST": url, "OLLAMA_CONTEXT_LENGTH": str(context)}
    with serving([program("ollama"), "serve"], url, folder / "server.log", env):
        create = [program("ollama"), "create", "tiny"]
        subprocess.run(create, cwd=folder, env=env, check=True, capture_output=True)
        yield url


@pytest.fixture(scope="module", params=[llama_server, ollama])
def url(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("server"), 4096) as address:
        yield address


def run(url, out, *more):
    model = ["--model", "local-chat-completions", "--model_args", f"model=tiny,base_url={url}"]
    return pediabench("run", *model, "--out", out, "--limit", 3, *more)


@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_run_is_answered_graded_and_reported(url, stream, tmp_path):
    judge = ["--judge-model", "tiny", "--judge-url", url]
    judge += ["--judge-extra-body", f'{{"stream": {stream}}}']
    options = [
        "--tasks",
        "pediabench_tof,pediabench_es",
        "--gen_kwargs",
        f"stream={stream},until=；",
    ]
    finished = run(f"{url}/v1", tmp_path, "--reasoning", *options, *judge)
    assert finished.code == 0, finished.text
    replies = load_run(tmp_path).replies.values()
    assert [(reply.text, reply.finish) for reply in replies] == [(ANSWER, "stop")] * 6
    assert all(THOUGHT in reply.thinking.read() for reply in replies)
    assert pediabench("report", tmp_path, "--out", tmp_path).code == 0
    assert json.loads((tmp_path / "report.json").read_bytes())["types"]["es"]["score"] == 0.8


def test_thinking_that_is_cut_off_is_unanswered(url, tmp_path):
    finished = run(url, tmp_path, "--tasks", "pediabench_tof", "--gen_kwargs", "max_gen_toks=2")
    assert finished.code == 0, finished.text
    replies = load_run(tmp_path).replies.values()
    assert {(r.text, r.finish, r.thinking.finished) for r in replies} == {("", "cut_off", False)}


def test_a_prompt_beyond_the_context_never_passes_in_silence(url, tmp_path):
    finished = run(url, tmp_path, "--tasks", "pediabench_tof", "--system_instruction", "请" * 1500)
    said = " ".join(finished.text.split())
    assert finished.code == 1 and "3 of 3 questions have no reply" in said
    # Ollama cuts it, and llama.cpp refuses it.
    assert "the server cut the prompt" in said or "exceeds the available context size" in said
