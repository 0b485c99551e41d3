import csv
import json

import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import OBJECTIVE_TYPES, QuestionType
from pediabench_lm.core.xlsx import read_sheets
from pediabench_lm.dataset.prompts import load_prompt_style
from pediabench_lm.dataset.sources import DEMO_FOLDER, file_name
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.sheets.run_reader import read_sheet
from pediabench_lm.sheets.template import write_template
from tests.support.command import pediabench
from tests.support.runs import right_reply
from tests.support.sheets import save_csv, save_jsonl, save_xlsx

SAVERS = {".xlsx": save_xlsx, ".csv": save_csv, ".jsonl": save_jsonl}
PROMPT, REPLY, FINISH, NOTICE, STAMP = 3, 4, 5, -2, -1
# As the first release wrote it, for the official ToF workbook.
FIRST_STAMP = (
    "pediabench/1 data=official "
    "sha256=58bc25ec05ce60821cacf27ab6622329eb12a8b0a51556887939896aec93eb7d "
    "style=paper prompt=0123456789ab"
)


def table_of(path):
    if path.suffix == ".xlsx":
        return [list(row) for row in read_sheets(path.read_bytes(), path)[0].rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".csv":
            return list(csv.reader(file))
        records = [json.loads(line) for line in file]
    return [list(records[0]), *(list(record.values()) for record in records)]


def filled(path, *arguments):
    write_template(path, *arguments)
    questions = {q.id: q for kind in QuestionType for q in load_questions(kind)}
    table = table_of(path)
    for row in table[1:]:
        row[REPLY] = right_reply(questions[row[0]])
    return table


@pytest.mark.parametrize("suffix", SAVERS)
def test_a_filled_template_scores(tmp_path, suffix):
    path = tmp_path / f"回答 1{suffix}"
    scored = api.score(SAVERS[suffix](path, filled(path)))
    assert [scored.card.types[kind].score for kind in OBJECTIVE_TYPES] == [1, 1, 1]
    assert [part.missing for part in scored.card.types.values()] == [0] * 5
    assert scored.run.provenance.data == data_version()


def test_the_official_template_survives_saving_as_gbk(tmp_path, official):
    table = filled(tmp_path / "a.xlsx")
    assert "not for redistribution" in table[1][NOTICE]
    run = read_sheet(save_csv(tmp_path / "a.csv", table, "gbk"))
    assert (len(run.replies), run.provenance.data.edition) == (5749, "official")


def test_the_command_takes_types_and_a_style(tmp_path):
    path = tmp_path / "a.xlsx"
    finished = pediabench("template", "--out", path, "--types", "MC", "--prompt-style", "paper")
    assert finished.code == 0
    assert "not PediaBench scores" in finished.err
    style = load_prompt_style("paper")
    assert [(row[0], row[PROMPT]) for row in table_of(path)] == [
        ("id", "prompt"),
        *((question.id, style.render(question)) for question in load_questions(QuestionType.MC)),
    ]


@pytest.mark.parametrize("arguments", [("a.xls",), ("a.xlsx", "--types", "mc,essays")])
def test_bad_arguments_write_nothing(tmp_path, arguments):
    assert pediabench("template", "--out", tmp_path / arguments[0], *arguments[1:]).code == 2
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", SAVERS)
def test_only_a_blank_template_is_overwritten(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_template(path)
    write_template(path, [QuestionType.CA])
    blank = table_of(path)
    assert len(blank) == 1 + len(load_questions(QuestionType.CA))
    for used in (filled(path), [[*row, "我的列"] for row in blank], [["别的"], ["文件"]]):
        before = SAVERS[suffix](path, used).read_bytes()
        assert pediabench("template", "--out", path).code == 2
        assert path.read_bytes() == before


def test_an_empty_reply_is_missing_unless_it_has_a_finish(tmp_path):
    table = filled(tmp_path / "a.xlsx", [QuestionType.MC])
    table[1][REPLY] = table[2][REPLY] = None
    table[2][FINISH] = "stop"
    scored = api.score(save_csv(tmp_path / "a.csv", table))
    part = scored.card.types[QuestionType.MC]
    assert (part.missing, part.unanswered) == (1, 1)
    assert "row 2: no reply, so the question counts as missing" in scored.run.provenance.notices[-1]


def test_a_demo_template_is_never_scored_as_official(tmp_path, official_folder, monkeypatch):
    table = filled(tmp_path / "a.xlsx", [QuestionType.MC])
    monkeypatch.setenv("PEDIABENCH_DATA", str(official_folder))
    assert read_sheet(save_csv(tmp_path / "a.csv", table)).provenance.data.edition == "demo"
    with pytest.raises(InputError, match="does not ask mc-0002 of the official data"):
        read_sheet(save_csv(tmp_path / "a.csv", [row[:STAMP] for row in table]))
    with pytest.raises(InputError, match="the demo set is never mixed"):
        read_sheet(save_csv(tmp_path / "a.csv", [*table, ["tof-0002", "", "", "", "对"]]))


def test_a_template_of_other_data_needs_that_data(tmp_path, monkeypatch):
    name = file_name(QuestionType.CA)
    (tmp_path / name).write_bytes((DEMO_FOLDER / name).read_bytes() + b" ")
    table = filled(tmp_path / "a.xlsx", [QuestionType.CA])
    monkeypatch.setenv("PEDIABENCH_DATA", str(tmp_path))
    write_template(tmp_path / "a.xlsx", [QuestionType.CA])
    stamp = table_of(tmp_path / "a.xlsx")[1][STAMP]
    path = save_csv(tmp_path / "a.csv", [table[0], [*table[1][:STAMP], stamp]])
    assert read_sheet(path).provenance.data.edition == "modified"
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    assert read_sheet(path).provenance.data.edition == "modified"  # the cache keeps a copy
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "another cache"))
    with pytest.raises(InputError, match="Set PEDIABENCH_DATA to the folder that holds it"):
        read_sheet(path)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("style=answer", "style=paper", "J3: template names other data or another prompt"),
        ("sha256=", "sha256=0", "J3: template has been changed"),
        ("pediabench/1", "pediabench/2", "Upgrade pediabench-lm"),
    ],
)
def test_a_changed_stamp_is_refused(tmp_path, old, new, words):
    table = filled(tmp_path / "a.xlsx", [QuestionType.CA])
    table[2][STAMP] = table[2][STAMP].replace(old, new)
    with pytest.raises(InputError, match=words):
        read_sheet(save_csv(tmp_path / "a.csv", table))


def test_a_template_of_the_first_format_opens(tmp_path, official):
    table = [["id", "模型回答", "template"], ["tof-0002", "对", FIRST_STAMP]]
    provenance = read_sheet(save_csv(tmp_path / "a.csv", table)).provenance
    assert provenance.data == data_version([QuestionType.TOF])
    assert "paper prompt style" in provenance.notices[0]


@pytest.mark.parametrize(
    ("style", "place"), [("answer", "alone"), ("paper", "first"), ("cot", "last")]
)
def test_the_strict_score_follows_the_templates_prompt(tmp_path, style, place):
    path = tmp_path / "a.xlsx"
    scored = api.score(save_xlsx(path, filled(path, [QuestionType.MC], style)))
    assert scored.card.types[QuestionType.MC].strict_format.place == place
