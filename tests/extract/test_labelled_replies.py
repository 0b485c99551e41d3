"""Accuracy on model-labelled replies."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import read_jsonl
from pediabench_lm.core.records import FALSE, OBJECTIVE_TYPES, TRUE, QuestionType, Reply, row_of
from pediabench_lm.core.text import comparable
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.extract.choice import extract_choice
from pediabench_lm.extract.pairs import extract_pairs
from pediabench_lm.extract.true_false import extract_true_false
from scripts import measure_extraction
from scripts.measure_extraction import (
    MISSED,
    NOT_GIVEN,
    RIGHT,
    key_of,
    labelled_rows,
    outcome,
    read,
    report,
)
from tests.support.runs import scripted_run, write_folder

CASES = Path(__file__).with_name("cases.jsonl")


def rows(path):
    return [row for row, _, _ in read_jsonl(path)]


@pytest.mark.parametrize("case", rows(CASES), ids=lambda case: case["kind"])
def test_kinds_that_break_other_tools(case):
    assert read(case).answer == case["given"]


def outcomes(replies):
    return Counter(outcome(read(row).answer, row["given"]) for row in replies)


def test_real_choices(real_replies):
    ordinary = outcomes(row for row in real_replies if "key" in row)
    assert ordinary[RIGHT] / ordinary.total() >= 0.98
    assert ordinary[NOT_GIVEN] / ordinary.total() <= 0.003
    hard = outcomes(row for row in real_replies if "options" in row and "key" not in row)
    assert hard[RIGHT] / hard.total() >= 0.94
    assert hard[NOT_GIVEN] <= 1


def test_real_verdicts(real_replies):
    found = outcomes(row for row in real_replies if "options" not in row)
    assert found[RIGHT] / found.total() >= 0.75
    assert found[NOT_GIVEN] == 0


def test_each_rule_is_used_on_real_replies_and_is_seldom_wrong(real_replies):
    readings = [(read(row), row["given"]) for row in real_replies]
    used = Counter(reading.rule for reading, _ in readings if reading.answer)
    right = Counter(
        reading.rule for reading, given in readings if given and reading.answer == given
    )
    assert set(used) == {"alone", "opening", "declared", "described", "reviewed", "restated"}
    assert [rule for rule in used if used[rule] - right[rule] > max(1, used[rule] / 100)] == []


def test_the_report_counts_each_outcome(tmp_path, capsys):
    labelled = tmp_path / "labelled.jsonl"
    labelled.write_text(
        "".join(f'{{"response": "{reply}", "given": "对"}}\n' for reply in "对对错？"), "utf-8"
    )
    report(labelled_rows(labelled))
    lines = capsys.readouterr().out.splitlines()[1:]
    assert [line.split("(")[0].split()[-1] for line in lines] == [
        "50.0%",
        "25.0%",
        "25.0%",
        "66.7%",
    ]


@pytest.mark.parametrize(
    ("answer", "result"), [("BAC", RIGHT), ("B-C", MISSED), (None, MISSED), ("BCA", NOT_GIVEN)]
)
def test_a_pairing_is_invented_only_if_it_adds_a_pair(answer, result):
    assert outcome(answer, "BAC") == result


def test_a_row_without_a_reply_is_refused(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"given": "对"}\n', "utf-8")
    with pytest.raises(InputError, match="give each row a response"):
        list(labelled_rows(tmp_path / "rows.jsonl"))


def test_a_label_holds_only_for_its_own_reply(tmp_path, monkeypatch):
    run = scripted_run(types=[QuestionType.TOF])
    first = next(iter(run.replies))
    label = dict(zip(("id", "fingerprint"), key_of({"id": first, "response": "对"}), strict=True))
    (tmp_path / "labels.jsonl").write_text(json.dumps(label | {"given": "对"}) + "\n", "utf-8")
    monkeypatch.setattr(measure_extraction, "LABELS", tmp_path / "labels.jsonl")
    for reply, labelled in (("对", [first]), ("嗯", [])):
        write_folder(
            replace(run, replies=dict.fromkeys(run.replies, Reply(reply))), tmp_path / reply
        )
        assert [row["id"] for row in labelled_rows(tmp_path / reply)] == labelled


def readings_of(reply, question):
    """The reading with the question at hand and, where a sheet may lack it, without."""
    if question.type is QuestionType.TOF:
        verdicts = (extract_true_false(reply, statement) for statement in (question.text, ""))
        return [{True: TRUE, False: FALSE}.get(verdict) for verdict in verdicts]
    if question.type is QuestionType.MC:
        return [
            extract_choice(reply, question.options, question.multi, question.text),
            extract_choice(reply, dict.fromkeys("ABCDEFGHIJ", "")),
        ]
    answers = extract_pairs(reply, question.blanks, question.candidates)
    return [spelt(answers or [None] * len(question.blanks))]


def spelt(answer):
    return [part and comparable(part) for part in answer] if isinstance(answer, list) else answer


def test_the_authors_sample(sample_folder, official):
    sheet = list(openpyxl.load_workbook(sample_folder / "sample.xlsx").active.values)
    column = sheet[0].index("模型回答")
    questions = {(q.type.label, row_of(q)): q for t in OBJECTIVE_TYPES for q in load_questions(t)}
    labels = rows(sample_folder / "sample-labels.jsonl")
    misread = [
        label["row"]
        for label in labels
        for reading in readings_of(
            sheet[label["row"] - 1][column], questions[label["type"], label["dataset_row"]]
        )
        if reading != spelt(label["answer"])
    ]
    assert (len(labels), misread) == (115, [])
