"""Time `pediabench run` beside stock `lm_eval`, as whole commands on the same questions.

    python scripts/benchmark_run.py answers --model ibm-granite/granite-4.0-350m
    python scripts/benchmark_run.py startup

Both get the same model, dtype, threads, prompts and token limit. Each of stock's batch sizes is
followed by a run of ours, and stock's best is set against our median. It needs a POSIX system.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pediabench_lm.cli.options import DEMO_MODEL
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.plan import make_plan
from pediabench_lm.runs.settings import RunSettings
from pediabench_lm.scoring.rules import grade_reply

OURS = [sys.executable, "-m", "pediabench_lm"]
STOCK = [sys.executable, "-m", "lm_eval"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:8.2f} s wall {self.cpu:8.2f} s CPU {self.megabytes:7,.0f} MB peak"


def measure(command: Sequence[str]) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(
                f"{' '.join(command)} failed:\n{output.read()[-2000:].decode(errors='replace')}"
            )
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes)


def stock_samples(task: str, limit: int) -> str:
    """lm_eval's --samples for the questions that our --limit takes."""
    plan = make_plan(RunSettings(out=".", tasks=task, limit=limit))
    chosen = {question.id for question in plan.questions}
    (kind,) = plan.specs
    return json.dumps({task: [i for i, q in enumerate(load_questions(kind)) if q.id in chosen]})


def agreement(ours: Path, stock: Path) -> str:
    theirs = load_run(stock).replies
    run = load_run(ours)
    if run.provenance.versions["hf-path"] != "tuned":
        sys.exit(f"The tuned path did not run. {' '.join(run.provenance.notices)}")
    answers = run.answers()
    texts = sum(reply.text == theirs[question.id].text for question, reply in answers)
    readings = sum(
        grade_reply(question, reply).reading == grade_reply(question, theirs[question.id]).reading
        for question, reply in answers
    )
    return f"of {len(answers)} replies, {texts} have the same text and {readings} the same answer"


def compare_answers(options: argparse.Namespace) -> None:
    model = f"pretrained={options.model},dtype={options.dtype}"
    shared = ["--model", "hf", "--model_args", model]
    shared += ["--device", options.device, "--tasks", options.task, "--apply_chat_template"]
    if options.max_gen_toks:
        shared += ["--gen_kwargs", f"max_gen_toks={options.max_gen_toks}"]
    samples = stock_samples(options.task, options.limit)
    stock, ours = [], []
    for size in options.batch_sizes:
        with tempfile.TemporaryDirectory() as folder:
            theirs, mine = Path(folder, "stock"), Path(folder, "ours")
            own = ["--batch_size", size, "--samples", samples, "--log_samples"]
            stock.append(measure([*STOCK, *shared, *own, "--output_path", str(theirs)]))
            print(f"lm_eval, batch {size:>3}  {stock[-1]}", flush=True)
            own = ["--tuned", "--limit", str(options.limit), "--out", str(mine)]
            ours.append(measure([*OURS, "run", *shared, *own]))
            print(f"pediabench run      {ours[-1]}; {agreement(mine, theirs)}", flush=True)
    wall, cpu, memory = (
        min(left) / median(right)
        for left, right in zip(zip(*stock, strict=True), zip(*ours, strict=True), strict=True)
    )
    print(f"Stock's best over our median: {wall:.2f} wall, {cpu:.2f} CPU, {memory:.2f} memory")


def time_to_first_request(command: Sequence[str]) -> float:
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(300)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/v1/chat/completions"
        model = ["--model", "local-chat-completions", "--model_args", f"model=x,base_url={url}"]
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, *model, "--apply_chat_template"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                with server.accept()[0] as connection:
                    connection.recv(1)
                    return time.perf_counter() - start
            finally:
                process.kill()


def compare_startup(options: argparse.Namespace) -> None:
    for task in ("pediabench_mc", "pediabench"):
        stock, ours = [], []
        for _ in range(options.repeats):
            with tempfile.TemporaryDirectory() as folder:
                stock.append(time_to_first_request([*STOCK, "--tasks", task]))
                ours.append(time_to_first_request([*OURS, "run", "--tasks", task, "--out", folder]))
        theirs, mine = median(stock), median(ours)
        print(f"First request of {task}: lm_eval {theirs:.2f} s, ours {mine:.2f} s", flush=True)
    helps = [measure([*OURS, "--help"]).wall for _ in range(3 * options.repeats)]
    print(f"pediabench --help: {median(helps):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", default="1")
    commands = parser.add_subparsers(required=True)
    answers = commands.add_parser("answers", help="a local model answers some questions")
    answers.add_argument("--model", default=DEMO_MODEL)
    answers.add_argument("--device", default="cpu")
    answers.add_argument("--dtype", default="float32")
    answers.add_argument("--task", default="pediabench_mc")
    answers.add_argument("--limit", type=int, default=60)
    answers.add_argument("--batch-sizes", nargs="+", default=["2", "4", "8"])
    answers.add_argument("--max-gen-toks", type=int, help="instead of the task's token limit")
    answers.set_defaults(compare=compare_answers)
    startup = commands.add_parser("startup", help="the time to the first request to an API")
    startup.add_argument("--repeats", type=int, default=3)
    startup.set_defaults(compare=compare_startup)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = options.threads
    options.compare(options)


if __name__ == "__main__":
    main()
