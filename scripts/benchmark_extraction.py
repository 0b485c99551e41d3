"""Time the answer extractor: on a full run with reasons, and on awkward 1 MB replies.

    python scripts/benchmark_extraction.py [--against TREE ...]

TREE is the source tree of another release. Each tree reads the same replies to the official
questions, in a process of its own. Times are CPU time, and the best of five.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.files import MEGABYTE
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.extract.choice import read_choice
from pediabench_lm.extract.pairs import read_pairs
from pediabench_lm.extract.true_false import read_true_false

OPTIONS = {"A": "维生素D缺乏", "B": "腹部B超", "C": "低钙血症", "D": "肝", "E": "8个月"}
BLANKS = ["热退之后才出疹的是（）。", "皮疹很痒的是（）。", "口腔有白斑的是（）。"]
CANDIDATES = ["水痘", "麻疹", "8个月"]
READERS: dict[str, Callable[[str], object]] = {
    "ToF": lambda reply: read_true_false(reply, BLANKS[0]),
    "MC": lambda reply: read_choice(reply, OPTIONS, question=BLANKS[0]),
    "MC, multi-select": lambda reply: read_choice(reply, OPTIONS, multi=True),
    "PA": lambda reply: read_pairs(reply, BLANKS, CANDIDATES),
}
# Each is repeated to 1 MB. They aim at backtracking, repeated scans and Unicode normalisation.
AWKWARD_UNITS = (
    *"A对不是肝1 \n\t[({'\"<*_$#-|\\:,。ﷺ",
    *("A ", "A\n", "A、", "A.", "A。", "选A", "答案", "答案是A", "答案:肝\n", "肝\n", "肝;"),
    *("A项正确,", "A.肝\nB.肝\n", "因此是肝。", "因此是A。", "这句话", "对,", "不不是", "是的,"),
    *("题目:", "下列哪", "等等,", "不说", "A(甲),", "clearly ", "题目:\nA."),
    *("1.", "1. 水痘\n", "1.水痘2.", "水痘", "水痘,", "水痘\t", "水痘:", "甲\n", "甲:", "1 ", "①"),
    *("['", "['甲',", "[['水痘']]", "{'a':", "备选答案:\n水痘\n", "\\boxed{", "\\text{", "\\u0041"),
    *("<think>", "</think>", "<think></think>", "analysis", "\u0301\u0316", "a" + " " * 39),
    *BLANKS,
    "".join(BLANKS),
)
REASON = "患儿无热抽搐，发作后活动如常，血钙偏低，与A项不符。因此应先补充钙剂，再作进一步的检查。"
FORMS = {
    "the answer, then a reason": "{answer}\n\n理由：" + REASON,
    "reasons, then the answer": "1. **分析**：" + REASON + "\n2. " + REASON + "\n\n答案：{answer}",
}
# It uses only names that every release has.
TIMER = """
import json, sys, time
import pediabench_lm as pb
calls = [(getattr(pb, name), arguments) for name, *arguments in json.load(sys.stdin)]
def seconds():
    start = time.process_time()
    for reader, arguments in calls:
        reader(*arguments)
    return time.process_time() - start
print(min(seconds() for _ in range(5)), pb.__path__[0])
"""


def full_run(form: str) -> list[tuple[object, ...]]:
    """For each objective question, a reader's name and its arguments."""
    calls: list[tuple[object, ...]] = []
    for question in load_questions(QuestionType.TOF):
        calls.append(("extract_true_false", form.format(answer=question.answer), question.text))
    for question in load_questions(QuestionType.MC):
        options = dict(question.options)
        answer = "\n".join(f"{letter}. {options[letter]}" for letter in question.answer)
        reply = form.format(answer=answer)
        calls.append(("extract_choice", reply, options, question.multi, question.text))
    for question in load_questions(QuestionType.PA):
        pairs = [list(pair) for pair in zip(question.blanks, question.pair_answers, strict=True)]
        calls.append(("extract_pairs", repr(pairs), question.blanks, question.candidates))
    return calls


def report_full_runs(trees: list[Path]) -> None:
    for name, form in FORMS.items():
        calls = full_run(form)
        print(f"{len(calls):,} replies with {name}")
        for tree in trees:
            timed = subprocess.run(
                [sys.executable, "-c", TIMER],
                input=json.dumps(calls),
                cwd=tree,
                env=os.environ | {"PYTHONPATH": str(tree)},
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            )
            taken, package = timed.stdout.strip().split(" ", 1)
            print(f"  {float(taken):>6.2f} s  {package}")


def seconds(reader: Callable[[str], object], reply: str) -> float:
    start = time.process_time()
    reader(reply)
    return time.process_time() - start


def report_awkward_replies() -> None:
    print(f"Slowest of {len(AWKWARD_UNITS)} awkward replies of a million characters")
    for name, reader in READERS.items():
        slowest, unit = max(
            (seconds(reader, unit * (MEGABYTE // len(unit))), unit) for unit in AWKWARD_UNITS
        )
        print(f"  {slowest:>6.2f} s  {name}, {unit!a}")


def source_tree(path: str) -> Path:
    if not (Path(path) / "pediabench_lm").is_dir():
        raise argparse.ArgumentTypeError(f"{path} holds no pediabench_lm folder")
    return Path(path).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--against", nargs="+", type=source_tree, default=[], metavar="TREE")
    arguments = parser.parse_args()
    try:
        report_full_runs([Path(__file__).resolve().parent.parent, *arguments.against])
    except PediaBenchError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    report_awkward_replies()


if __name__ == "__main__":
    main()
