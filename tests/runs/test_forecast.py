"""What a run took, and the dry run that says what it will take."""

import json
import os
from pathlib import Path

import pytest

from pediabench_lm import JudgeSettings, RunSettings, forecast_run, run_model, score, write_report
from tests.support.chat_server import Response, chat_server, error
from tests.support.command import pediabench
from tests.support.judges import clauses_given, judge_by
from tests.support.servers import api_arguments, middling, replies_in, run_against

CHAT = "local-chat-completions"


def figures(amounts):
    return amounts.calls, amounts.input_tokens, amounts.output_tokens


def command(server, *words):
    return pediabench("run", "--model", CHAT, "--model_args", api_arguments(server.url), *words)


def test_usage_survives_interruptions_merges_and_copies(tmp_path):
    def flaky(request):
        return error(400) if request.number % 5 == 0 else "对"

    with chat_server(flaky) as server:
        for shard in (1, 2):
            while run_against(server, tmp_path / str(shard), shard=(shard, 2)).problem:
                pass
    write_report([tmp_path / "1", tmp_path / "2"], tmp_path / "all")
    usage = json.loads((tmp_path / "all" / "report.json").read_text("utf-8"))["usage"]
    assert (usage["calls"], usage["input_tokens"], usage["output_tokens"]) == (24, 2400, 240)
    assert usage["full_run"] is None
    assert score(tmp_path / "all").card.usage.model_dump(mode="json") == usage


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0}, {"prompt_tokens": 10**30}])
def test_tokens_that_were_not_counted_are_null_and_a_part_is_said(usage, tmp_path):
    body = {"choices": [{"message": {"content": "对"}, "finish_reason": "stop"}], "usage": usage}
    with chat_server(lambda r: Response(body=body) if r.number <= 3 else "对") as server:
        run_against(server, tmp_path, limit=3)
        assert figures(score(tmp_path).card.usage) == (3, None, None)
        run_against(server, tmp_path, limit=5)
    usage = score(tmp_path).card.usage
    assert figures(usage) == (5, 200, 20) and figures(usage.full_run) == (24, 2400, 240)
    assert "2/5 replies" in pediabench("report", tmp_path, "--verbose").out


def test_a_run_from_before_usage_was_stored_has_none(tmp_path):
    with chat_server(lambda _: "对") as server:
        run_against(server, tmp_path, limit=1)
    line = json.loads((tmp_path / "replies.jsonl").read_text("utf-8"))
    del line["usage"]
    (tmp_path / "replies.jsonl").write_text(json.dumps(line) + "\n")
    assert figures(score(tmp_path).card.usage) == (None, None, None)


@pytest.mark.slow
def test_a_trial_predicts_the_full_run(tmp_path):
    with chat_server(lambda request: Response(middling(request), delay=0.02)) as server:
        settings = RunSettings(tmp_path, CHAT, api_arguments(server.url, "num_concurrent=1"))
        trial = command(
            server, "--out", tmp_path, "--sample", 20, "--price", "1000,10000", "--verbose"
        )
        assert "full run (estimate)" in trial.out and "would take about" in trial.err
        assert "cost 4.00" in trial.err and "about 20.40" in " ".join(trial.err.split())
        rest = forecast_run(settings)
        run_model(settings)
    assert (rest.stored, sum(need.calls for need in rest.types.values())) == (20, 82)
    for need in rest.types.values():
        assert need.output_tokens == 10 * need.calls and need.seconds > 0
        assert need.input_tokens == pytest.approx(100 * need.calls, rel=0.3)
    assert figures(score(tmp_path).card.usage) == (102, 10_200, 1020)
    assert sum(reply.usage.seconds for reply in replies_in(tmp_path).values()) > 82 * 0.02


def test_a_dry_run_calls_nothing_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with chat_server(middling) as server:
        judge = ["--judge-model", "j", "--judge-url", server.url, "--judge-price", "1,2"]
        full = command(server, "--out", "out", "--dry-run", "--price", "2,8", *judge)
        sample = command(server, "--sample", 20, "--dry-run", "--reasoning", "--price", "2,8")
    local = pediabench("run", "--model_args", "pretrained=no/such-model", "--dry-run")
    assert (full.code, sample.code, local.code, server.requests) == (0, 0, 0, [])
    assert "Model cost: about" in full.out and "Judge cost: about" in full.out
    assert "95% intervals" in sample.text and f"{20 * 8192:,}" in sample.out
    assert "cost: about" not in sample.out  # nothing shows how long it will think
    assert not [*tmp_path.iterdir(), *Path(os.environ["PEDIABENCH_CACHE"]).iterdir()]


@pytest.mark.slow
def test_a_dry_run_counts_only_what_the_folder_lacks(tmp_path):
    with chat_server(middling) as server, chat_server(judge_by(clauses_given)) as grader:
        judge = JudgeSettings(("j",), grader.url)
        settings = RunSettings(tmp_path, CHAT, api_arguments(server.url))
        whole = forecast_run(settings, judge).judge.calls
        run_against(server, tmp_path, tasks="pediabench", limit=2)
        assert forecast_run(settings, judge).judge.calls == whole
        write_report(tmp_path, tmp_path, judge=judge)
        assert forecast_run(settings, judge).judge.calls == whole - 4
        run_model(settings)
        assert write_report(tmp_path, tmp_path, judge=judge).grading.calls == whole - 4
        done = forecast_run(settings, judge)
        assert (done.types, done.stored, done.judge.calls) == ({}, 102, 0)
        assert command(server, "--out", tmp_path, "--dry-run", "--price", "1,1").code == 0
        assert command(server, "--out", tmp_path, "--dry-run", "--reasoning").code == 2


@pytest.mark.parametrize("price", ["2", "2,8,9", "$2,$8", "-1,2", "nan,1", ""])
def test_a_malformed_price_is_refused(price):
    finished = pediabench("run", "--dry-run", f"--price={price}")
    assert finished.code == 2 and "as in 2,8" in finished.err
