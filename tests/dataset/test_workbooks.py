import datetime
import shutil
from collections import Counter

import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Group, QuestionType, row_of
from pediabench_lm.dataset.sources import DEMO_FOLDER, file_name
from pediabench_lm.dataset.workbooks import (
    data_version,
    load_exact_workbook,
    load_questions,
    load_workbook,
)
from tests.support.workbooks import GROUP, write_questions

TOF, MC, PA, ES, CA = QuestionType
GROUP_COUNTS = {
    TOF: [20, 21, 26, 20, 21, 22, 20, 21, 22, 21, 22, 22],
    MC: [297, 299, 318, 270, 294, 316, 293, 293, 314, 295, 294, 293],
    PA: [20, 26, 40, 21, 20, 21, 25, 24, 21, 20, 24, 21],
    ES: [150, 132, 149, 104, 128, 145, 110, 139, 104, 138, 122, 144],
}


def test_official_counts(official):
    assert [len(load_questions(kind)) for kind in QuestionType] == [258, 3576, 283, 1565, 67]
    assert {load_workbook(kind).edition for kind in QuestionType} == {"official"}
    for kind, expected in GROUP_COUNTS.items():
        counts = Counter(question.group for question in load_questions(kind))
        assert [counts[group] for group in Group] == expected
    assert {question.group for question in load_questions(CA)} == {None}


def test_official_choices(official):
    questions = load_questions(MC)
    assert [row_of(question) for question in questions] == list(range(2, 3578))
    assert all(set(question.answer) <= set(question.options) for question in questions)
    sizes = Counter(len(question.options) for question in questions)
    assert sizes == {4: 13, 5: 3472, 6: 62, 7: 11, 8: 13, 9: 2, 10: 3}
    keys = Counter(question.answer for question in questions if not question.multi)
    assert keys == {"A": 676, "B": 676, "C": 766, "D": 738, "E": 662, "F": 7, "G": 1}
    assert all(question.multi == ("多个正确答案" in question.text) for question in questions)


def test_official_repairs(official):
    repairs = Counter(repair.kind for repair in load_workbook(MC).repairs)
    assert repairs["options run together"] == 21
    assert repairs["last option copied into the stem"] == 13
    assert repairs["stem's tail among the options"] == 2
    assert repairs["spaces around the key"] == 7
    assert [len(load_workbook(kind).repairs) for kind in (TOF, PA, ES, CA)] == [80, 119, 0, 0]


def test_official_pairs(official):
    sets = load_questions(PA)
    assert Counter(len(s.blanks) for s in sets) == {2: 2, 3: 108, 4: 100, 5: 60, 6: 12, 7: 1}
    assert sum(s.candidates == s.pair_answers for s in sets) == 23
    assert [s.id for s in sets[:2]] == ["pa-0002", "pa-0005"]


def test_ids_name_the_excel_row_past_empty_rows(tmp_path):
    write_questions(tmp_path, TOF, [[GROUP, "甲", "对 "], [None], [GROUP, "乙", False]])
    workbook = load_workbook(TOF, tmp_path)
    assert [(q.id, q.answer) for q in workbook.questions] == [
        ("tof-0002", "对"),
        ("tof-0004", "错"),
    ]
    assert workbook.edition == "modified"


def test_a_demo_workbook_stays_labelled_when_copied(tmp_path):
    shutil.copy(DEMO_FOLDER / file_name(MC), tmp_path)
    assert load_workbook(MC, tmp_path).edition == "demo"


FIRST_PAIR = [GROUP, "问题1", "一", "甲", "乙"]


@pytest.mark.parametrize(
    ("kind", "rows", "message"),
    [
        (TOF, [[GROUP, "题", "也许"]], "row 2, cell C2: answers is 也许. Write"),
        (TOF, [[GROUP, "题", "对"], [GROUP, None, "对"]], "row 3, cell B3: questions is empty"),
        (TOF, [["外科", "题", "对"]], "A2: disease groups is 外科, which is no disease group"),
        (TOF, [], "has no questions"),
        (MC, [[GROUP, "题", "A.甲\nB.乙", "C"]], "D2: answers is C, which is not among"),
        (MC, [[GROUP, "题", "甲或乙", "A"]], "C2: options cannot be read"),
        (MC, [[GROUP, "题", "A.甲\nB.乙\nB.丙", "A"]], "C2: options has option B repeated"),
        (PA, [FIRST_PAIR], "row 2.*set that has one pair"),
        (PA, [FIRST_PAIR, [GROUP, "问题3", "二", "乙", "甲"]], "B3: question number is"),
        (PA, [FIRST_PAIR, [GROUP, "问题2", "二", "丙", "甲"]], "D3: answers is not among"),
        (
            PA,
            [FIRST_PAIR, [GROUP, "问题2", "二", datetime.date(2024, 1, 2), "甲"]],
            "D3: answers has become a date",
        ),
    ],
)
def test_an_unreadable_row_is_named(tmp_path, kind, rows, message):
    write_questions(tmp_path, kind, rows)
    with pytest.raises(InputError, match=f"{file_name(kind)}.*{message}"):
        load_workbook(kind, tmp_path)


@pytest.mark.parametrize("name", ["MC", "mc", " Mc ", MC])
def test_a_type_is_named_in_any_case(name):
    assert load_questions(name) is load_questions(MC)
    assert load_workbook(name).type is MC
    assert load_exact_workbook(name, load_workbook(MC).sha256).type is MC
    assert data_version([name]) == data_version(name) == data_version([MC])


@pytest.mark.parametrize("function", [load_questions, load_workbook, data_version, file_name])
def test_an_unknown_type_is_explained(function):
    with pytest.raises(InputError, match=r"'essay' is no question type\. Use one of tof, mc"):
        function("essay")


def test_a_missing_column_is_named(tmp_path):
    write_questions(tmp_path, TOF, [[GROUP, "题"]], header=["Disease Groups", "questions"])
    with pytest.raises(InputError, match=r"header needs the columns.*answers"):
        load_workbook(TOF, tmp_path)
