"""Folders that release 0.2.0 began are continued with their own prompts."""

import gzip
import json
import zipfile
from pathlib import Path

import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import Verdict
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.judge.grading import estimate_cost
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.runs import right_reply
from tests.support.servers import api_arguments

SAMPLES = Path(__file__).parent / "version-2"
THEN = json.loads(gzip.decompress((SAMPLES / "old-limits.expected.json.gz").read_bytes()))
ID_OF = {prompt: key for key, prompt in THEN["prompts"].items()}
TASKS = "pediabench_mc,pediabench_es"
ARGUMENTS = ["--model", "local-chat-completions", "--tasks", TASKS, "--limit", 6]


@pytest.fixture
def old(tmp_path):
    with zipfile.ZipFile(SAMPLES / "old-limits.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def server():
    questions = {q.id: q for kind in ("mc", "es") for q in load_questions(kind)}
    with chat_server(lambda request: right_reply(questions[ID_OF[request.prompt]])) as running:
        yield running


def ids_with(*fates):
    return sorted(key for key, fate in THEN["fates"].items() if fate in fates)


def test_what_the_old_limits_cut_is_missing_and_no_zero(old):
    card = pb.score(old / "served").card
    assert sorted(card.provenance.failed) == ids_with("cut", "thinking cut", "failed")
    assert (card.types["mc"].score, card.types["mc"].score_range) == (None, (2 / 6, 5 / 6))


@pytest.mark.parametrize("arguments", [ARGUMENTS, []], ids=["the same command", "the folder alone"])
def test_only_what_is_missing_or_was_cut_is_asked_and_with_the_old_prompt(old, server, arguments):
    folder = old / "served"
    before = (folder / "replies.jsonl").read_bytes()
    address = api_arguments(server.url) if arguments else f"base_url={server.url}"
    for _ in range(2):
        assert pediabench("run", *arguments, "--model_args", address, "--out", folder).code == 0
        asked = sorted(ID_OF[request.prompt] for request in server.requests)
        assert asked == ids_with("cut", "thinking cut", "failed", "blocked")
    assert all(r.body["max_tokens"] >= 512 and "stop" not in r.body for r in server.requests)
    assert (folder / "replies.jsonl").read_bytes().startswith(before)
    card = pb.score(folder).card
    assert (card.types["mc"].score, card.provenance.setups["mc"].task_version) == (1, "1.0")


def test_a_user_who_had_chosen_the_old_limit_keeps_what_it_cut(old, server):
    manifest = json.loads((old / "served" / "run.json").read_bytes())
    manifest["provenance"]["setups"]["es"]["generation"]["max_gen_toks"] = 32
    (old / "served" / "run.json").write_text(json.dumps(manifest))
    more = ["--gen_kwargs", "max_gen_toks=32", "--model_args", api_arguments(server.url)]
    assert pediabench("run", *ARGUMENTS, *more, "--out", old / "served").code == 0
    assert sorted(ID_OF[r.prompt] for r in server.requests) == ids_with("failed", "blocked")
    assert pb.score(old / "served").card.types["mc"].score == 4 / 6


def test_a_grade_from_a_cut_prompt_is_no_grade(old, monkeypatch):
    monkeypatch.setenv("PEDIABENCH_CACHE", str(old / "cache"))
    run = pb.score(old / "served").run
    whole = [answer for answer in run.answers("es") if answer[0].id in ids_with("whole")]
    assert sorted(isinstance(run.verdicts[q.id], Verdict) for q, _ in whole) == [False, True]
    cost = estimate_cost(
        whole, pb.JudgeSettings("judge", f"http://127.0.0.1:{THEN['judge_port']}/v1")
    )
    assert (cost.cached, cost.calls) == (1, 1)


def test_a_functions_empty_text_is_asked_again(old):
    def f(prompt):
        return "对"

    assert pb.score(old / "function").card.types["tof"].failed == 2
    assert pb.run_model(pb.settings_of(old / "function", model=f)).problem is None
    assert {grade.reply.text for grade in pb.score(old / "function").grades} == {"对"}


@pytest.mark.slow
def test_texts_that_the_old_folder_lacks_are_asked_for_once(old):
    with chat_server(lambda _: "A") as server:
        words = ["run", "--out", old / "custom", "--model_args", f"base_url={server.url}"]
        assert "--system_instruction" in pediabench(*words).err
        texts = ["--system_instruction", "请简答。", "--prompt-style", old / "mine.yaml"]
        assert pediabench(*words, *texts, "--limit", 3).code == 0
        assert pediabench(*words, "--limit", 4).code == 0
    assert len(server.requests) == 4
    assert all(request.body["temperature"] == 0.5 for request in server.requests)
    assert sum("除非题目注明答案不止一个" in request.prompt for request in server.requests) == 2
