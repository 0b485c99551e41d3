import re
from dataclasses import replace

import pytest

from pediabench_lm.core.records import JUDGED_TYPES, Verdict
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.leaderboard.packing import pack_run
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.judges import judge_by
from tests.support.reports import with_provenance
from tests.support.submissions import graded_run

pytestmark = pytest.mark.usefixtures("official")


@pytest.fixture
def all_at_80_percent(tmp_path):
    run = with_provenance(graded_run(), judge=JudgeSettings("scripted-judge").identity())
    verdicts = {
        question.id: Verdict(0.8 * question.type.max_points, "scripted-judge")
        for question, _ in run.answers(*JUDGED_TYPES)
    }
    return pack_run(replace(run, verdicts=verdicts), "steady", tmp_path / "s").folder


def regrade(folder, server, *options):
    judge = ["--judge-model", "scripted-judge", "--judge-url", server.url, "--judge-retries", 0]
    return pediabench("verify", folder, "--sample", 40, *judge, *options)


def test_a_sample_is_unforeseeable_until_its_seed_is_given(all_at_80_percent):
    with chat_server(judge_by(lambda task: 0.8)) as server:
        first, second = (regrade(all_at_80_percent, server) for _ in range(2))
        prompts = [request.prompt for request in server.requests]
        seed = re.search(r"--seed (\d+) repeats it", first.err)[1]
        again = regrade(all_at_80_percent, server, "--seed", seed)
    assert (first.code, second.code, again.code) == (0, 0, 0)
    assert re.search(r"ES +no inflation shown +30 +0\.0", first.out)
    assert len(prompts) == 80
    assert set(prompts[:40]) != set(prompts[40:])
    assert again.out == first.out
    assert len(server.requests) == 80  # the repeat came from the cache


def test_inflated_grades_exit_1(all_at_80_percent):
    with chat_server(judge_by(lambda task: 0.8 if task.top == 10 else 0.4)) as server:
        finished = regrade(all_at_80_percent, server, "--seed", 1)
    assert finished.code == 1
    assert "The ES grades are inflated" in finished.err
    assert len(re.findall(r"es-\d+ is graded 4, and now 2\.", finished.err)) == 30
    assert "Verified" not in finished.out


def test_a_judge_that_fails_checks_nothing(all_at_80_percent):
    with chat_server(lambda request: error(401)) as server:
        finished = regrade(all_at_80_percent, server)
    assert finished.code == 1
    assert "The grades are not checked" in finished.err
    assert "Verified" not in finished.out


def test_another_judge_cannot_call_grades_inflated(all_at_80_percent):
    with chat_server(judge_by(lambda task: 0.4)) as server:
        judge = ["--judge-model", "stricter", "--judge-url", server.url]
        finished = pediabench("verify", all_at_80_percent, *judge)
    assert (finished.code, server.requests) == (2, [])
    assert "scripted-judge" in finished.err and "inflated" not in finished.err
