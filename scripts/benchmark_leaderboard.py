"""Time `pediabench verify` and `pediabench leaderboard` on scripted full entries.

It needs the official workbooks. Each command runs in a new process, as a user would run it.
Every entry has grades of its own to verify, and the board's grades to be ranked by.
"""

import argparse
import os
import random
import runpy
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from pediabench_lm.core.records import JUDGED_TYPES, WEIGHTED_TYPES, Question, Reply
from pediabench_lm.leaderboard.board_grades import GRADES_FOLDER, BoardGrades, BoardJudge
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.scoring.run import Run

VERIFY_TARGET, SITE_TARGET = 3, 40  # seconds; the site's is for 50 entries
SENTENCES = ("患儿需要监测生命体征。", "补液量按体重调整。", "应先排除感染。", "必要时转入专科。")
scripted_run = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/runs.py"))[
    "scripted_run"
]


def lifelike(run: Run, reasons: bool) -> Run:
    """With essays of about 350 characters, and on request a reason after each ToF and MC answer."""
    chance = random.Random(run.source)

    def reply_to(question: Question, reply: Reply) -> Reply:
        if question.type in JUDGED_TYPES:
            return replace(reply, text="".join(chance.choices(SENTENCES, k=40)))
        if reasons and question.type in WEIGHTED_TYPES:
            reason = "".join(chance.choices(SENTENCES, k=5))
            return replace(reply, text=f"答案：{reply.text}\n理由：{reason}")
        return reply

    return replace(run, replies={q.id: reply_to(q, reply) for q, reply in run.answers()})


def fill_board(folder: Path, count: int) -> None:
    """Write entries of rising skill, and the board's grades of them."""
    for number in range(count):
        run = scripted_run(f"model-{number}", 0.3 + 0.6 * number / count, graded=True)
        run = lifelike(run, reasons=number % 2 == 1)
        pack_run(run, run.source, folder / run.source)
        # Other grades than the entry's own, so that no work of verifying those can be reused.
        other = scripted_run(run.source, 0.3 + 0.6 * number / count, seed=1, graded=True)
        grades = BoardGrades(folder / GRADES_FOLDER, BoardJudge(identity=other.provenance.judge))
        grades.add(run.source, run, other.grades_given)
        grades.appoint()


def timed(*arguments: object) -> tuple[float, float]:
    """A command's wall and CPU seconds. Windows reports no CPU time for it."""
    command = [sys.executable, "-m", "pediabench_lm", *map(str, arguments)]
    before, start = os.times(), time.perf_counter()
    finished = subprocess.run(command, capture_output=True)
    wall, after = time.perf_counter() - start, os.times()
    if finished.returncode:
        raise SystemExit(finished.stderr.decode(errors="replace"))
    cpu = after.children_user + after.children_system
    return wall, cpu - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=50)
    entries = parser.parse_args().entries
    with tempfile.TemporaryDirectory() as name:
        folder, site = Path(name, "submissions"), Path(name, "site")
        count = max(entries, 2)
        fill_board(folder, count)
        cases: list[tuple[str, int | None, list[object]]] = [
            (
                "no entry: start-up and the objective workbooks",
                None,
                ["leaderboard", site, "--out", site],
            ),
            ("verify, bare answers", VERIFY_TARGET, ["verify", folder / "model-0"]),
            ("verify, answers with reasons", VERIFY_TARGET, ["verify", folder / "model-1"]),
            (
                f"site of {count}, unweighted",
                SITE_TARGET,
                ["leaderboard", folder, "--out", site, "--strict"],
            ),
            (
                f"site of {count}, calibrated",
                SITE_TARGET,
                ["leaderboard", folder, "--out", site, "--calibrate"],
            ),
        ]
        site.mkdir()
        print(f"{'':48}{'wall s':>8}{'CPU s':>8}{'target':>8}")
        for title, target, arguments in cases:
            wall, cpu = timed(*arguments)
            print(f"{title:48}{wall:8.1f}{cpu:8.1f}{target or '':>8}", flush=True)


if __name__ == "__main__":
    main()
