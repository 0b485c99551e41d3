"""Time the judge on a full run's 1,632 answers, against a server that takes 200 ms a call."""

import argparse
import multiprocessing
import os
import runpy
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from multiprocessing.connection import Connection
from pathlib import Path
from urllib.parse import urlsplit

from pediabench_lm.core.records import JUDGED_TYPES, Question, Reply, Verdict
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.settings import JudgeSettings

TARGET = 1.25  # times the ideal
TYPICAL_TEXT = "患儿需要监测生命体征，并按体重调整补液量。" * 15  # about a reference's length


def serve(delay: float, pipe: Connection) -> None:
    support = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/chat_server.py"))
    reply = support["Response"]("理由：要点大致齐全。\n最终评分：4", delay=delay)
    with support["chat_server"](lambda _: reply) as server:
        pipe.send(server.url)
        pipe.recv()


def time_bare_calls(url: str, calls: int, concurrency: int) -> float:
    """What this machine and server allow: plain HTTP, with no retries, parsing or cache."""

    def call_in_turn(count: int) -> None:
        connection = HTTPConnection(urlsplit(url).netloc)
        for _ in range(count):
            connection.request("POST", "/v1/chat/completions", b'{"messages": []}')
            connection.getresponse().read()
        connection.close()

    shares = [len(range(worker, calls, concurrency)) for worker in range(concurrency)]
    start = time.perf_counter()
    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(call_in_turn, shares))
    return time.perf_counter() - start


def time_grading(
    answers: list[tuple[Question, Reply]], settings: JudgeSettings, calls: int
) -> float:
    start = time.perf_counter()
    grading = grade_answers(answers, settings)
    seconds = time.perf_counter() - start
    graded = sum(isinstance(verdict, Verdict) for verdict in grading.verdicts.values())
    if (graded, grading.calls) != (len(answers), calls):
        raise SystemExit(f"Only {graded} answers were graded, or not in {calls} calls. {grading}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--delay", type=float, default=0.2, help="seconds that each call takes")
    options = parser.parse_args()
    answers = [
        (Question(f"{kind}-{n}", kind, None, f"第{n}题", TYPICAL_TEXT), Reply(TYPICAL_TEXT * 2))
        for kind in JUDGED_TYPES
        for n in range(kind.official_count)
    ]
    ideal = -(-len(answers) // options.concurrency) * options.delay

    # In a process of its own, so that the server does not share the judge's interpreter lock.
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(options.delay, theirs), daemon=True).start()
    url = ours.recv()
    settings = JudgeSettings(("benchmark",), url, concurrency=options.concurrency)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PEDIABENCH_CACHE"] = cache
        timings = {
            "ideal": ideal,
            "bare HTTP calls": time_bare_calls(url, len(answers), options.concurrency),
            "judge, empty cache": time_grading(answers, settings, calls=len(answers)),
            "judge, again": time_grading(answers, settings, calls=0),
        }
    ours.send("stop")

    print(f"{len(answers):,} calls of {options.delay:g} s, {options.concurrency} at a time")
    for name, seconds in timings.items():
        print(f"{name:<20}{seconds:7.2f} s{seconds / ideal:7.2f}x")
    met = timings["judge, empty cache"] <= TARGET * ideal
    print(f"The target of {TARGET}x is {'met' if met else 'missed'}.")


if __name__ == "__main__":
    main()
