"""Measure `pediabench data overlap`: what it finds, what it reports wrongly, and its cost.

    python scripts/benchmark_overlap.py accuracy [--half tuning] [--negatives FILE...]
    python scripts/benchmark_overlap.py speed [--rows 1000000] [--format jsonl]

accuracy  Plants changed copies of half the questions, and searches texts that should not match.
          The rules were tuned on the `tuning` half alone.
speed     Writes chat rows of pediatric prose, plants a question in one row of 1,000, and runs the
          whole command. It needs a POSIX system, and exits with 1 if a target is missed.

Both need the official workbooks.
"""

import argparse
import csv
import json
import random
import re
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from pediabench_lm.core.files import MEGABYTE, json_line, read_json
from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.core.text import nfkc
from pediabench_lm.dataset.duplicates import find_duplicates
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.overlap.corpus import text_of
from pediabench_lm.overlap.patterns import Index
from pediabench_lm.overlap.search import find_overlap

MOST_CPU_SECONDS_PER_MILLION, MOST_MEGABYTES = 600, 1000
PLANTED_EVERY = 1_000
INSTRUCTION = "你是一位医学专家。请仔细阅读下面的题目，逐步思考后作答。\n"
REWORDINGS = {"患儿": "患者", "下列": "以下", "哪项": "哪一项", "体检": "查体", "的是": "的为"}
chance = random.Random(0)


def chat(question: Question, labels: str = "{letter}. ") -> dict[str, Any]:
    choices = [*question.options.values(), *question.candidates]
    listed = [
        labels.format(letter=chr(ord("A") + n), number=n + 1) + c for n, c in enumerate(choices)
    ]
    answer = question.answer if question.type is not QuestionType.PA else "略"
    turns = {"user": INSTRUCTION + "\n".join([question.text, *listed]), "assistant": answer}
    return {"messages": [{"role": role, "content": text} for role, text in turns.items()]}


def changed(question: Question, change: Callable[[str], str]) -> Question:
    """With the change made to its stem or blanks, its options or candidates, and its reference."""
    return replace(
        question,
        text="\n".join(map(change, question.blanks or [question.text])),
        options={label: change(text) for label, text in question.options.items()},
        candidates=tuple(map(change, question.candidates)),
        answer=change(question.answer),
    )


def retyped(text: str) -> str:
    marks = re.sub(r"[,。、:;()?]", lambda _: chance.choice(["", " ", "，", "."]), nfkc(text))
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in marks.swapcase())
    return "".join(c + " " * (chance.random() < 0.1) for c in wide)


def reworded(text: str) -> str:
    return re.sub("|".join(REWORDINGS), lambda word: REWORDINGS[word[0]], text)


def edit(character: str) -> str:
    other = chance.choice("的了是在有和为其中可")
    return chance.choice(["", other, character + other])


def one_edit(question: Question) -> Question:
    at, text = chance.randrange(len(question.text)), question.text
    return replace(question, text=text[:at] + edit(text[at]) + text[at + 1 :])


def noisy(share: float) -> Callable[[str], str]:
    return lambda text: "".join(edit(c) if chance.random() < share else c for c in text)


def shuffled(question: Question, dropped: int = 0) -> Question:
    options = chance.sample(list(question.options.items()), len(question.options))[dropped:]
    return replace(
        question,
        text="\n".join(reversed(question.blanks)) or question.text,
        options=dict(options),
        candidates=question.candidates[::-1],
    )


def open_question(question: Question) -> dict[str, str]:
    """No options. An essay or a case has somebody else's answer."""
    keys = [question.options[label] for label in question.answer] if question.options else []
    return {"input": question.text, "output": "；".join([*keys, *question.pair_answers]) or "略"}


VARIANTS: dict[str, Callable[[Question], Any]] = {
    "as published, in a chat": chat,
    "spacing, width, case, punctuation": lambda q: chat(changed(q, retyped)),
    "other labels and order": lambda q: chat(shuffled(q), "（{number}）"),
    "escaped JSON in a string": lambda q: json.dumps(chat(q)),
    "one option dropped": lambda q: chat(shuffled(q, dropped=1)),
    "common words swapped": lambda q: chat(changed(q, reworded)),
    "one edit in the stem": lambda q: chat(one_edit(q)),
    "5% of characters edited": lambda q: chat(changed(q, noisy(0.05))),
    "10% of characters edited": lambda q: chat(changed(q, noisy(0.1))),
    "no options, no reference": open_question,
}


def found_in(index: Index, records: Sequence[Any]) -> list[set[str]]:
    found: list[set[str]] = [set() for _ in records]
    for position, matches in index.search(list(map(text_of, records))):
        found[position] = {match.pattern.question_id for match in matches}
    return found


def half_of(question: Question) -> str:
    """Questions on one case stay together."""
    return "tuning" if zlib.crc32(question.case.encode()) % 2 else "held-out"


def print_recall(index: Index, questions: Sequence[Question]) -> None:
    by_type = {kind: [q for q in questions if q.type is kind] for kind in QuestionType}
    print(f"{'Found':36}", *(f"{k.label} {len(part)}".rjust(8) for k, part in by_type.items()))
    for name, variant in VARIANTS.items():
        shares = []
        for part in by_type.values():
            found = found_in(index, list(map(variant, part)))
            shares.append(sum(q.id in ids for q, ids in zip(part, found, strict=True)) / len(part))
        print(f"{name:36}", *(f"{share:8.1%}" for share in shares))


def print_alarms(name: str, wrong: Sequence[set[str]], sources: Sequence[Question]) -> None:
    pairs = [
        f"{q.id}>{'+'.join(sorted(ids))}" for q, ids in zip(sources, wrong, strict=False) if ids
    ]
    print(f"{name}: {sum(map(bool, wrong))} of {len(wrong):,} rows", *pairs)


def accuracy(half: str, negatives: Sequence[Path]) -> None:
    everything = [question for kind in QuestionType for question in load_questions(kind)]
    questions = [question for question in everything if half_of(question) == half]
    index = Index(everything)
    print_recall(index, questions)

    twins = {q.id: {q.id} for q in everything}
    for kind in QuestionType:
        for pair in find_duplicates(load_questions(kind)):
            if pair.kind != "shared_reference":
                twins[pair.first.id].add(pair.second.id)
                twins[pair.second.id].add(pair.first.id)

    def check(name: str, index: Index, sources: Sequence[Question], rows: Sequence[Any]) -> None:
        # Pairing sets were built from MC questions, so those two types truly overlap.
        wrong = [
            {other for other in ids - twins[q.id] if {other[:2], q.id[:2]} != {"mc", "pa"}}
            for q, ids in zip(sources, found_in(index, rows), strict=True)
        ]
        print_alarms(name, wrong, sources)

    print("\nRows that match a question other than their own or its known near-duplicates")
    check("official questions", index, questions, list(map(chat, questions)))
    # Neighbours often share a case, and the index must not hold the rows' own questions.
    unseen = questions[::2]
    left_out = {question.id for question in unseen}
    others = Index([question for question in everything if question.id not in left_out])
    check("official questions that the index lacks", others, unseen, list(map(chat, unseen)))
    choices = [q for q in questions if q.type is QuestionType.MC]
    papers = [choices[start : start + 20] for start in range(0, len(choices), 20)]
    found = found_in(index, [list(map(chat, paper)) for paper in papers])
    in_papers = list(zip(papers, found, strict=True))
    missed = sum(q.id not in ids for paper, ids in in_papers for q in paper)
    wrong = [
        {name for name in ids if name[:2] != "pa"}.difference(*(twins[q.id] for q in paper))
        for paper, ids in in_papers
    ]
    print_alarms(f"20 MC questions a row ({missed} missed)", wrong, [p[0] for p in papers])
    explained = [q for q in questions if q.explanation]
    print("\nRows that match any question")
    unrelated: list[tuple[str, list[Question], list[Any]]] = [
        ("explanations", explained, [q.explanation for q in explained]),
        (
            "MC stems under 20 characters, with other options",
            short := [q for q in choices if len(q.text) < 20],
            [chat(replace(q, options=short[n - 50].options)) for n, q in enumerate(short)],
        ),
        (
            "MC cases that ask something else",
            cases := [q for q in choices if len(q.text) > 60 and "。" in q.text[40:-5]],
            [q.text[: q.text.rindex("。", 0, -5)] + "。家长应当怎样护理孩子？" for q in cases],
        ),
    ]
    for name, sources, rows in unrelated:
        print_alarms(name, found_in(index, rows), sources)
    for path in negatives:
        result = find_overlap(path)
        print(f"{path.name}: {len(result.questions)} questions in {result.files[0].rows:,} rows")


def training_rows(questions: Sequence[Question], planted: set[str]) -> Iterator[dict[str, Any]]:
    """Clauses of the references and explanations, so that the words are the questions' own."""
    prose = "".join(q.explanation or q.answer for q in questions)
    clauses = re.findall(r"[^，。；]{4,60}[，。；]", prose)
    while True:
        planted.add((question := chance.choice(questions)).id)
        yield chat(question)
        for _ in range(PLANTED_EVERY - 1):
            text, answer = ("".join(chance.choices(clauses, k=count)) for count in (4, 20))
            yield chat(Question("", QuestionType.ES, None, text, answer))


def write_rows(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    if path.suffix == ".parquet":
        import pyarrow
        from pyarrow import parquet

        batches = map(pyarrow.RecordBatch.from_pylist, iter(lambda: list(islice(rows, 9999)), []))
        parquet.write_table(pyarrow.Table.from_batches(list(batches)), path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as table:
            csv.writer(table).writerows([m["content"] for m in row["messages"]] for row in rows)
    else:
        with path.open("wb") as lines:
            lines.writelines(map(json_line, rows))


def write_training_file(path: Path, count: int) -> set[str]:
    questions = [question for kind in QuestionType for question in load_questions(kind)]
    planted: set[str] = set()
    write_rows(path, islice(training_rows(questions, planted), count))
    return planted


def speed(count: int, suffix: str) -> bool:
    from benchmark_run import OURS, measure

    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, f"train.{suffix}"), Path(folder, "overlap.json")
        # In another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            planted = pool.submit(write_training_file, path, count).result()
        cost = measure([*OURS, "data", "overlap", str(path), "--out", str(out)])
        found = set(read_json(out)["questions"])
        print(f"{count:,} rows, {path.stat().st_size / MEGABYTE:,.0f} MB of {suffix}: {cost}")
    print(
        f"Found {len(found & planted)} of {len(planted)} planted, and {len(found - planted)} more"
    )
    in_time = cost.cpu <= MOST_CPU_SECONDS_PER_MILLION * max(count / 10**6, 0.1)
    return in_time and cost.megabytes <= MOST_MEGABYTES and planted <= found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--half", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--negatives", nargs="*", type=Path, default=[], metavar="FILE")
    parser.add_argument("--rows", type=int, default=10**6)
    parser.add_argument("--format", choices=["jsonl", "csv", "parquet"], default="jsonl")
    arguments = parser.parse_args()
    if arguments.what == "accuracy":
        accuracy(arguments.half, arguments.negatives)
    elif not speed(arguments.rows, arguments.format):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
