"""Time the judge on a full run's 1,632 answers, beside as many bare calls to the same server.

The server runs in a process of its own, and takes 200 ms for every call.

bare calls  Threads that each keep one connection. They send a few fixed bytes and parse nothing.
judge       `grade_answers` with an empty cache: it builds each prompt, sends it, reads the grade
            and stores it. The reply has no check code, which is the slower form to read.

Neither side includes starting Python, importing the package, reading a run or writing its report:
benchmark_report.py times those. It exits with 1 if the target is missed.
"""

import argparse
import math
import multiprocessing
import os
import runpy
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from multiprocessing.connection import Connection
from pathlib import Path
from urllib.parse import urlsplit

from pediabench_lm.core.records import JUDGED_TYPES, Question, Reply, Verdict
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.settings import JudgeSettings

MOST_RATIO = 1.15  # of the bare calls' time
TYPICAL_TEXT = "患儿需要监测生命体征，并按体重调整补液量。" * 15  # about a reference's length


def serve(delay: float, pipe: Connection) -> None:
    support = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/chat_server.py"))
    reply = support["Response"]("理由：要点大致齐全。\n最终评分：4", delay=delay)
    with support["chat_server"](lambda _: reply) as server:
        pipe.send(server.url)
        pipe.recv()


def call_bare(url: str, calls: int, concurrency: int) -> None:
    """Make plain HTTP calls, which show what this machine and server allow."""

    def call_in_turn(count: int) -> None:
        connection = HTTPConnection(urlsplit(url).netloc)
        for _ in range(count):
            connection.request("POST", "/v1/chat/completions", b'{"messages": []}')
            connection.getresponse().read()
        connection.close()

    shares = [len(range(worker, calls, concurrency)) for worker in range(concurrency)]
    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(call_in_turn, shares))


def grade(answers: list[tuple[Question, Reply]], settings: JudgeSettings, calls: int) -> None:
    """Grade the answers, and stop unless all were graded in so many calls."""
    grading = grade_answers(answers, settings)
    graded = sum(isinstance(verdict, Verdict) for verdict in grading.verdicts.values())
    if (graded, grading.calls) != (len(answers), calls):
        raise SystemExit(f"Only {graded} answers were graded, or not in {calls} calls. {grading}")


def timed(name: str, work: Callable[[], None]) -> float:
    """Do some work, print what it took, and return its wall time."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"  {name:<18}{wall:6.2f} s wall {cpu:6.2f} s CPU", flush=True)
    return wall


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--delay", type=float, default=0.2, help="seconds that each call takes")
    options = parser.parse_args()
    answers = [
        (Question(f"{kind}-{n}", kind, None, f"第{n}题", TYPICAL_TEXT), Reply(TYPICAL_TEXT * 2))
        for kind in JUDGED_TYPES
        for n in range(kind.official_count)
    ]
    calls, concurrency = len(answers), options.concurrency
    least = math.ceil(calls / concurrency) * options.delay
    print(
        f"{calls:,} calls of {options.delay:g} s, {concurrency} at a time: {least:.2f} s at least"
    )

    # In a process of its own, so that the server does not share the judge's interpreter lock.
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(options.delay, theirs), daemon=True).start()
    url = ours.recv()
    settings = JudgeSettings(("benchmark",), url, concurrency=concurrency)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PEDIABENCH_CACHE"] = cache
        bare = timed("bare calls", lambda: call_bare(url, calls, concurrency))
        judge = timed("judge", lambda: grade(answers, settings, calls))
        timed("judge, all cached", lambda: grade(answers, settings, calls=0))
    ours.send("stop")

    print(f"  ratio {judge / bare:.2f}, and the target is {MOST_RATIO}")
    if judge > MOST_RATIO * bare:
        raise SystemExit("The target was missed.")


if __name__ == "__main__":
    main()
