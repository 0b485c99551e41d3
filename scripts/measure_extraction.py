"""Measure the answer extractor on labelled replies, and each of its rules.

    python scripts/measure_extraction.py REPLIES ... [--part unseen]

REPLIES is a run folder, or a JSONL file. A row has `response`, and may have `question` and
`finish`. Multiple-choice rows also have `options` and `multi`. For an official question, `id` and
`reply` are enough.

A row's label is its `given` (letters, 对, 错 or null), or else the one that
tests/extract/labels.jsonl has for that very reply. Rows with no label are left out.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from scipy.stats import binomtest

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import read_jsonl
from pediabench_lm.core.records import OBJECTIVE_TYPES, Question
from pediabench_lm.core.text import comparable, fingerprint
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.extract.choice import read_choice
from pediabench_lm.extract.pairs import read_pairs
from pediabench_lm.extract.reading import Reading
from pediabench_lm.extract.true_false import read_true_false
from pediabench_lm.runs.inputs import load_run

Row = dict[str, Any]

LABELS = Path(__file__).parent.parent / "tests" / "extract" / "labels.jsonl"
RIGHT, NOT_GIVEN, MISSED = "read right", "read as an answer not given", "answer missed"


def row_for(question: Question, reply: str, finish: str | None = None) -> Row:
    row: Row = {"id": question.id, "question": question.text, "response": reply, "finish": finish}
    if question.options:
        return row | {"options": question.options, "multi": question.multi}
    if question.blanks:
        return row | {"blanks": question.blanks, "candidates": question.candidates}
    return row


def read(row: Row) -> Reading:
    """Read a row. A pairing is spelt as a candidate's letter, or "-", for each blank."""
    reply, question = row["response"], row.get("question", "")
    cut_off = row.get("finish") == "cut_off"
    if "options" in row:
        multi = row.get("multi", False)
        return read_choice(reply, row["options"], multi, question, cut_off=cut_off)
    if "candidates" not in row:
        return read_true_false(reply, question, cut_off=cut_off)
    answers, reading = read_pairs(reply, row["blanks"], row["candidates"], cut_off=cut_off)
    letters: dict[str, str] = {}
    for letter, candidate in zip(ascii_uppercase, row["candidates"], strict=False):
        letters.setdefault(comparable(candidate), letter)
    spelt = "".join(letters.get(comparable(answer or ""), "-") for answer in answers or ())
    return reading._replace(answer=spelt if spelt.strip("-") else None)


def outcome(answer: str | None, given: str | None) -> str:
    """Compare a reading with its label. A pairing that only lacks some pairs is missed."""
    if answer == given:
        return RIGHT
    same_size = answer and given and len(answer) == len(given)
    lacks_pairs = same_size and all(
        a in (g, "-") for a, g in zip(answer or "", given or "", strict=True)
    )
    return MISSED if answer is None or lacks_pairs else NOT_GIVEN


def key_of(row: Row) -> tuple[str, str]:
    """What ties a label to a reply, without the reply's text."""
    return row.get("id", ""), fingerprint(row["response"])[:16]


@cache
def _official() -> dict[str, Question]:
    return {question.id: question for kind in OBJECTIVE_TYPES for question in load_questions(kind)}


def _rows(path: Path) -> Iterator[Row]:
    if path.is_dir():
        for question, reply in load_run(path).answers(*OBJECTIVE_TYPES):
            yield row_for(question, reply.text, reply.finish)
        return
    for row, where, _ in read_jsonl(path):
        if isinstance(row, dict) and isinstance(row.get("response"), str):
            yield row
        elif isinstance(row, dict) and "reply" in row and row.get("id") in _official():
            yield row_for(_official()[row["id"]], row["reply"], row.get("finish"))
        else:
            raise InputError(f"{where}: give each row a response, or an official id and a reply.")


def labelled_rows(path: Path) -> Iterator[Row]:
    """The rows that have a label, with `given` and `part`: "unseen" if set aside, or "tuning"."""
    labels = {(label["id"], label["fingerprint"]): label for label, _, _ in read_jsonl(LABELS)}
    for row in _rows(path):
        labelled = {"part": "tuning"} | row | labels.get(key_of(row), {})
        if "given" in labelled:
            yield labelled


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return (
        f"{count:>5,} of {total:<5,} {count / total:>6.1%} (95% interval {low:.1%} to {high:.1%})"
    )


def report(rows: Iterable[Row]) -> None:
    results: dict[str, list[tuple[Reading, str]]] = defaultdict(list)
    for row in rows:
        kind = "MC" if "options" in row else "PA" if "candidates" in row else "ToF"
        reading = read(row)
        results[kind].append((reading, outcome(reading.answer, row["given"])))
    if not results:
        raise InputError("There is no labelled reply. Check that these are the right files.")
    for kind, found in results.items():
        print(kind)
        counts = Counter(result for _, result in found)
        for name in (RIGHT, NOT_GIVEN, MISSED):
            print(f"  {name:<28}{share(counts[name], len(found))}")
        used = Counter(reading.rule for reading, _ in found if reading.answer)
        right = Counter(
            reading.rule for reading, result in found if reading.answer and result == RIGHT
        )
        for rule, count in used.most_common():
            print(f"  {f'precision of {rule}':<28}{share(right[rule], count)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("replies", nargs="+", type=Path, help="run folders or JSONL files")
    parser.add_argument("--part", choices=["tuning", "unseen"], help="only this part")
    arguments = parser.parse_args()
    try:
        rows = (row for path in arguments.replies for row in labelled_rows(path))
        report(row for row in rows if arguments.part in (None, row["part"]))
    except PediaBenchError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main()
