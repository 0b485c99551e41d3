"""Time our commands beside stock `lm_eval`, as whole commands on the same prompts.

    python scripts/benchmark_run.py answers --task pediabench_mc --limit 300 --batch-sizes 8 4 16
    python scripts/benchmark_run.py judge --against CHECKOUT_OF_ANOTHER_RELEASE
    python scripts/benchmark_run.py startup

Ours has its defaults. Stock is lm-eval's own generation, on a plain task that holds our prompts
and our first token limit, without this package. It tries each dtype and batch size, and a try is
ended once it is slower than the best so far. It needs a POSIX system.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from pediabench_lm.core.files import write_jsonl
from pediabench_lm.core.records import Question, Reply
from pediabench_lm.models.backend import FIRST_LIMITS
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.plan import Plan, make_plan
from pediabench_lm.runs.settings import RunSettings

MODEL = "ibm-granite/granite-4.0-350m"
HERE = Path(__file__).resolve().parent.parent
OURS = [sys.executable, "-m", "pediabench_lm"]
STOCK = [sys.executable, "-m", "lm_eval"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:8.2f} s wall {self.cpu:8.2f} s CPU {self.megabytes:7,.0f} MB peak"


def measure(command: Sequence[str], most_seconds: float | None = None) -> Cost:
    """Run a command. Raises TimeoutError once it has taken `most_seconds`."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        timer = threading.Timer(most_seconds or threading.TIMEOUT_MAX, process.kill)
        timer.daemon = True
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        timer.cancel()
        if most_seconds and wall >= most_seconds:
            raise TimeoutError
        if status:
            output.seek(0)
            sys.exit(
                f"{' '.join(command)} failed:\n{output.read()[-2000:].decode(errors='replace')}"
            )
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes)


def pediabench(*arguments: object, checkout: Path = HERE) -> Cost:
    """Run the command of a checkout."""
    start = f"import sys; sys.path[0] = {str(checkout)!r}; import runpy; "
    # The discovery hook may have imported the installed package already.
    start += "sys.modules.pop('pediabench_lm', None); "
    start += "runpy.run_module('pediabench_lm', run_name='__main__')"
    return measure([sys.executable, "-c", start, *map(str, arguments)])


def write_plain_task(plan: Plan, folder: Path, tokens: int | None) -> None:
    """Write the task `plain`, which asks a plan's prompts and uses nothing of ours."""
    (kind,) = plan.specs
    limit = tokens or FIRST_LIMITS[kind]
    rows = [{"id": q.id, "prompt": plan.style.render(q)} for q in plan.questions]
    write_jsonl(folder / "prompts.jsonl", rows)
    task = {
        "task": "plain",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(folder / "prompts.jsonl")}},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "prompt",
        "doc_to_target": "id",
        "generation_kwargs": {"until": [], "do_sample": False, "max_gen_toks": limit},
        "metric_list": [{"metric": "exact_match"}],
    }
    (folder / "plain.yaml").write_text(json.dumps(task), "utf-8")


def agreement(answers: Sequence[tuple[Question, Reply]], stock: Path) -> str:
    (samples,) = stock.glob("*/samples_*.jsonl")
    lines = map(json.loads, samples.read_bytes().splitlines())
    theirs = {line["doc"]["id"]: line["resps"][0][0] for line in lines}
    equal = sum(reply.text == theirs[question.id] for question, reply in answers)
    return f"{equal} of {len(answers)} replies equal ours"


def compare_answers(options: argparse.Namespace, scratch: Path) -> None:
    shared = ["--model", "hf", "--device", options.device]
    plan = make_plan(RunSettings(".", tasks=options.task, limit=options.limit))
    write_plain_task(plan, scratch, options.stock_tokens)
    os.environ["PEDIABENCH_DISCOVERY"] = "0"
    ours, best = [], None
    for dtype, size in product(options.dtypes, options.batch_sizes):
        # Ours runs before each try, since a machine's speed drifts.
        mine, theirs = scratch / f"ours-{dtype}-{size}", scratch / f"stock-{dtype}-{size}"
        own = ["--model_args", f"pretrained={options.model}", "--tasks", options.task]
        ours.append(pediabench("run", *shared, *own, "--limit", options.limit, "--out", mine))
        run = load_run(mine)
        print(f"pediabench run, {run.provenance.model.arguments['dtype']:12}{ours[-1]}", flush=True)

        own = ["--model_args", f"pretrained={options.model},dtype={dtype}", "--batch_size", size]
        own += ["--include_path", str(scratch), "--tasks", "plain", "--apply_chat_template"]
        own += ["--log_samples", "--output_path", str(theirs)]
        print(f"lm_eval, {dtype}, batch {size:>3}", end="", flush=True)
        try:
            cost = measure([*STOCK, *shared, *own], best)
        except TimeoutError:
            print(" is slower", flush=True)
        else:
            best = cost.wall
            print(f"{cost}; {agreement(run.answers(), theirs)}", flush=True)
    if best:
        print(f"Stock's best over our median: {best / median(cost.wall for cost in ours):.2f}")


def compare_judges(options: argparse.Namespace, scratch: Path) -> None:
    """A local judge grades parts of the references, which are answers of every quality."""
    plan = make_plan(RunSettings(".", tasks="pediabench_es", limit=options.limit))
    sheet = scratch / "answers.jsonl"
    write_jsonl(
        sheet,
        (
            {"id": q.id, "response": q.answer[: 1 + len(q.answer) * (1 + place % 4) // 4]}
            for place, q in enumerate(plan.questions)
        ),
    )
    judge = ["--judge-backend", "hf", "--judge-model", options.model]
    costs, grades = [], []
    for side, checkout in (("here", HERE), ("other", options.against.resolve())):
        os.environ["PEDIABENCH_CACHE"] = str(scratch / f"cache-{side}")
        costs.append(
            pediabench("report", sheet, "--out", scratch / side, *judge, checkout=checkout)
        )
        grades.append({key: v.score for key, v in load_run(scratch / side).grades_given.items()})
        print(f"{side:6}{costs[-1]}; {len(grades[-1])} grades", flush=True)
    gaps = [abs(grades[0][q.id] - grades[1][q.id]) for q in plan.questions]
    print(f"The other over this one: {costs[1].wall / costs[0].wall:.2f}")
    print(f"Grades differ by {fmean(gaps):.4f} of 5 on average, and by {max(gaps):.4f} at most")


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


def compare_startup(options: argparse.Namespace, _: Path) -> None:
    for task in ("pediabench_mc", "pediabench"):
        stock, ours = [], []
        for _repeat in range(options.repeats):
            with tempfile.TemporaryDirectory() as folder:
                stock.append(time_to_first_request([*STOCK, "--tasks", task]))
                ours.append(time_to_first_request([*OURS, "run", "--tasks", task, "--out", folder]))
        theirs, mine = median(stock), median(ours)
        print(f"First request of {task}: lm_eval {theirs:.2f} s, ours {mine:.2f} s", flush=True)
    helps = [measure([*OURS, "--help"]).wall for _ in range(3 * options.repeats)]
    print(f"pediabench --help: {median(helps):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    answers = commands.add_parser("answers", help="a local model answers some questions")
    answers.add_argument("--model", default=MODEL)
    answers.add_argument("--device", default="cpu")
    answers.add_argument("--task", default="pediabench_mc", help="one type, by generation")
    answers.add_argument("--limit", type=int, default=300)
    answers.add_argument("--stock-tokens", type=int, help="stock's limit, in place of our first")
    answers.add_argument("--dtypes", nargs="+", default=["bfloat16", "float32"], help="stock's")
    answers.add_argument("--batch-sizes", nargs="+", default=["8", "4", "16"], help="stock's")
    answers.set_defaults(compare=compare_answers)
    judge = commands.add_parser("judge", help="a local judge grades some essays")
    judge.add_argument("--model", default=MODEL)
    judge.add_argument("--limit", type=int, default=32)
    judge.add_argument("--against", type=Path, required=True, help="another checkout")
    judge.set_defaults(compare=compare_judges)
    startup = commands.add_parser("startup", help="the time to the first request to an API")
    startup.add_argument("--repeats", type=int, default=3)
    startup.set_defaults(compare=compare_startup)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.compare(options, Path(scratch))


if __name__ == "__main__":
    main()
