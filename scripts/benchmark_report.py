"""Time whole `pediabench` commands on complete, graded runs of all 5,749 questions.

    python scripts/benchmark_report.py speed --against OTHER_CHECKOUT [--repeats 5]
    python scripts/benchmark_report.py reasoning
    python scripts/benchmark_report.py growth
    python scripts/benchmark_report.py compare [--against OTHER_CHECKOUT] [--repeats 5]

speed      `report` here and in another checkout, in turns, with and without reasons in replies.
           Each reads a run folder and writes a new one.
reasoning  `report`, `submit` and `verify` when every reply thinks for 30,000 Chinese characters.
growth     `report` as the thinking, unmarked replies and a sheet's rows grow.
compare    `compare` of 2 and of 20 runs, with and without --out, here and in another checkout.

Replies are scripted, and as long as those in the authors' sample. It needs the official workbooks
and a POSIX system. It exits with 1 if a target is missed.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median

from benchmark_run import HERE, Cost, pediabench

from pediabench_lm.core.files import MEGABYTE, json_line, read_json, write_json
from pediabench_lm.core.records import FALSE, JUDGED_TYPES, TRUE, Question, QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.core.xlsx_writer import Table, write_workbook
from pediabench_lm.dataset.prompts import load_prompt_style
from pediabench_lm.dataset.sources import official_hash
from pediabench_lm.dataset.workbooks import load_questions

# Mean characters in the authors' sample. A PA reply's length follows from its question.
REPLY_LENGTHS = {"tof": 75, "mc": 112, "es": 359, "ca": 389}
REASON_LENGTH = 80
THINKING_LENGTH = 30_000
MOST_TIME_RATIO, MOST_MEGABYTES, MOST_PAGE_MEGABYTES = 0.6, 500, 30


class ScriptedModel:
    """Answers at random, and explains itself with stretches of the essays' references."""

    def __init__(self, reasons: bool = True, seed: int = 0) -> None:
        self.questions = [question for kind in QuestionType for question in load_questions(kind)]
        self._reasons, self._chance = reasons, random.Random(seed)
        self._prose = "".join(question.answer for question in load_questions(QuestionType.ES))
        self._chinese = "".join(filter(lambda character: character >= "。", self._prose))

    def prose(self, mean_length: int) -> str:
        length = self._chance.randint(mean_length // 2, mean_length * 3 // 2)
        start = self._chance.randrange(len(self._prose) - length)
        return self._prose[start : start + length]

    def thinking(self, length: int) -> str:
        start = self._chance.randrange(len(self._chinese) - length)
        return self._chinese[start : start + length]

    def reply(self, question: Question) -> str:
        if question.type is QuestionType.PA:
            order = self._chance.sample(question.candidates, len(question.candidates))
            if not self._reasons:
                return "\n".join(f"{number}. {text}" for number, text in enumerate(order, 1))
            return str([list(pair) for pair in zip(question.blanks, order, strict=True)])
        explanation = self.prose(REPLY_LENGTHS[question.type])
        if question.type is QuestionType.TOF:
            verdict = self._chance.choice((TRUE, FALSE))
            return f"{verdict}。{explanation}" if self._reasons else verdict
        if question.type is QuestionType.MC:
            label, text = self._chance.choice(list(question.options.items()))
            return f"正确答案是 {label}. {text}\n\n理由：{explanation}" if self._reasons else label
        return explanation

    def grade(self, question: Question) -> int | None:
        judged = question.type in JUDGED_TYPES
        return self._chance.randint(0, question.type.max_points) if judged else None


def write_run(
    folder: Path, reasons: bool = True, thinking: int = 0, marked: bool = True, seed: int = 0
) -> None:
    """A run folder in format version 1, which every release reads."""
    model, style = ScriptedModel(reasons, seed), load_prompt_style()
    setups = {
        kind: {
            "task": f"pediabench_{kind}",
            "task_version": "1.0",
            "prompt_style": style.name,
            "prompt": style.fingerprint(kind),
            "generation": {"max_gen_toks": 1024 + thinking, "temperature": 0.0},
        }
        for kind in QuestionType
    }
    provenance = {
        "model": {"name": "scripted"},
        "data": {"edition": "official", "hashes": {k: official_hash(k) for k in QuestionType}},
        "setups": setups,
        "judge": {"backend": "openai", "models": ["scripted"], "rubric": "v1"},
    }
    write_json(folder / "run.json", {"format_version": 1, "provenance": provenance})
    with (
        (folder / "replies.jsonl").open("wb") as replies,
        (folder / "grades.jsonl").open("wb") as grades,
    ):
        for question in model.questions:
            thought = model.thinking(thinking)
            start = f"<think>{thought}</think>" if thought and marked else thought
            text = start + model.reply(question)
            replies.write(json_line({"id": question.id, "reply": text, "finish": "stop"}))
            if (score := model.grade(question)) is not None:
                verdict = {
                    "score": score,
                    "judge": "scripted",
                    "reason": model.prose(REASON_LENGTH),
                }
                key = {"id": question.id, "reply_fingerprint": fingerprint(text)[:16]}
                grades.write(json_line(key | {"verdict": verdict}))


def write_sheet(path: Path, times: int) -> None:
    model = ScriptedModel()
    rows = (
        (q.type.chinese, q.group and q.group.chinese, q.answer, model.reply(q), model.grade(q))
        for q in model.questions * times
    )
    write_workbook(
        path, [Table("Replies", ("题型", "疾病组", "正确回答", "模型回答", "评分"), rows)]
    )


def prepare(write: Callable[..., None], path: Path, *options: object) -> Path:
    # In a process of its own, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, path, *options).result()
    return path


def report(source: Path, out: Path, checkout: Path = HERE) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    return pediabench("report", source, "--out", out, checkout=checkout)


def page_megabytes(folder: Path) -> float:
    return (folder / "report.html").stat().st_size / MEGABYTE


def scores_in(folder: Path) -> tuple[float, ...]:
    card = read_json(folder / "report.json")
    parts = (*card["types"].values(), *card["groups"].values())
    return card["total"], *(part["score"] for part in parts)


def speed(scratch: Path, options: argparse.Namespace) -> Iterator[bool]:
    checkouts = {"here": HERE} | ({"other": options.against.resolve()} if options.against else {})
    for name, reasons in (("bare replies", False), ("replies with reasons", True)):
        source = prepare(write_run, scratch / name, reasons)
        costs: dict[str, list[Cost]] = {side: [] for side in checkouts}
        for side, checkout in checkouts.items():  # each is timed on a folder that it wrote
            report(source, scratch / side, checkout)
        for _ in range(options.repeats):
            for side, checkout in checkouts.items():
                costs[side].append(report(scratch / side, scratch / "out", checkout))
        print(f"{name}, median of {options.repeats}")
        middle = {side: Cost(*map(median, zip(*runs, strict=True))) for side, runs in costs.items()}
        for side, cost in middle.items():
            print(f"  {side:<6}{cost}")
        if options.against:
            here, other = middle.values()
            same = len({scores_in(scratch / side) for side in checkouts}) == 1
            wall, cpu = here.wall / other.wall, here.cpu / other.cpu
            print(f"  ratio {wall:8.2f}   wall {cpu:8.2f}   CPU; the target is {MOST_TIME_RATIO}")
            print(f"  the scores {'are the same' if same else 'DIFFER'}", flush=True)
            yield same and wall <= MOST_TIME_RATIO


def reasoning(scratch: Path, _: argparse.Namespace) -> Iterator[bool]:
    run = prepare(write_run, scratch / "run", True, THINKING_LENGTH)
    out, entry = scratch / "out", scratch / "entry"
    for command in (
        ("report", run, "--out", out),
        ("report", out, "--out", out),
        ("submit", out, "--name", "scripted", "--out", entry),
        ("verify", entry),
    ):
        cost = pediabench(*command)
        print(f"{command[0]} {Path(command[1]).name:<6}{cost}", flush=True)
        yield cost.megabytes <= MOST_MEGABYTES
    print(f"The page is {page_megabytes(out):.1f} MB.")
    yield page_megabytes(out) < MOST_PAGE_MEGABYTES


def growth(scratch: Path, _: argparse.Namespace) -> Iterator[bool]:
    """Each input is tried at one size and at ten times that size."""
    inputs: dict[str, Callable[[int], Path]] = {
        "thinking": lambda n: prepare(write_run, scratch / "run", True, 3_000 * n),
        "unmarked": lambda n: prepare(write_run, scratch / "run", True, 500 * n, False),
        "rows": lambda n: prepare(write_sheet, scratch / "sheet.xlsx", n),
    }
    for name, make in inputs.items():
        costs = []
        for times in (1, 10):
            costs.append(report(make(times), scratch / "out"))
            print(f"{name:<9}x{times:<3}{costs[-1]}, page {page_megabytes(scratch / 'out'):.1f} MB")
        time, memory = costs[1].cpu / costs[0].cpu, costs[1].megabytes / costs[0].megabytes
        print(f"  {time:.1f} times the CPU, {memory:.1f} times the memory", flush=True)
        yield max(time, memory) <= 10


def compare(scratch: Path, options: argparse.Namespace) -> Iterator[bool]:
    checkouts = {"here": HERE} | ({"other": options.against.resolve()} if options.against else {})
    runs = [prepare(write_run, scratch / f"run-{n}", False, 0, True, n) for n in range(20)]
    for checkout in checkouts.values():  # this compiles the bytecode
        pediabench("compare", *runs[:2], "--out", scratch / "paper", checkout=checkout)
    for name, flags in (("compare", ()), ("compare --out", ("--out", scratch / "paper"))):
        times: dict[tuple[str, int], list[float]] = {}
        for _, count, side in product(range(options.repeats), (2, 20), checkouts):
            shutil.rmtree(scratch / "paper", ignore_errors=True)
            cost = pediabench("compare", *runs[:count], *flags, checkout=checkouts[side])
            times.setdefault((side, count), []).append(cost.cpu)
        print(f"{name}, CPU seconds, median of {options.repeats}")
        for side in checkouts:
            few, many = median(times[side, 2]), median(times[side, 20])
            print(f"  {side:<6}2 runs {few:5.1f}   20 runs {many:6.1f}   {many / few:4.1f} times")
        yield median(times["here", 20]) <= 10 * median(times["here", 2])


def main() -> None:
    cases = {case.__name__: case for case in (speed, reasoning, growth, compare)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("case", nargs="?", choices=cases, default="speed")
    parser.add_argument("--against", type=Path, metavar="DIR", help="another checkout")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs and reports here")
    options = parser.parse_args()
    if options.against and not (options.against / "pediabench_lm").is_dir():
        parser.error(f"{options.against} is not a checkout of pediabench-lm")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{scratch}/bytecode")
        if not all(list(cases[options.case](options.keep or Path(scratch), options))):
            sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
