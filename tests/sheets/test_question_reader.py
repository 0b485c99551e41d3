import json
import pickle
import random

import openpyxl
import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.core.xlsx_writer import Table, write_workbook
from pediabench_lm.dataset.prompts import load_prompt_style
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.official import OPENINGS, opening_hashes
from pediabench_lm.sheets.question_reader import read_questions
from pediabench_lm.sheets.run_reader import read_sheet
from tests.support.command import pediabench
from tests.support.exams import HEADER, exam_rows, save

ENGLISH_TYPES = {kind.chinese: kind.english for kind in QuestionType}


def in_columns(rows):
    return [
        [kind, group, text, *([line[3:] for line in options.splitlines()] + [""] * 5)[:5], key]
        for kind, group, text, options, key in rows
    ]


def changed(column, change, kind=None):
    rows = exam_rows()
    for row in rows:
        if kind in (None, row[0]):
            row[column] = change(row[column])
    return rows


def typed_in_excel(path):
    """Numbers and percentages become numbers, under a title, with merged cells of types."""
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["儿科出科考试"])
    sheet.append(["序号", "题型", "科室", "题干", *(f"选项{a}" for a in "ABCDE"), "答案", "解析"])
    for number, row in enumerate(in_columns(exam_rows()), 1):
        sheet.append([number, *row, "略"])
        for cell in sheet[number + 2][4:9]:
            if cell.value.endswith("%"):
                cell.value, cell.number_format = int(cell.value[:-1]) / 100, "0%"
            elif cell.value.replace(".", "").isdigit():
                cell.value = float(cell.value)
    sheet.merge_cells("B3:B8")
    book.save(path / "exam.xlsx")
    return path / "exam.xlsx"


def a_sheet_for_each_type(path):
    parts = {kind: [row[1:] for row in exam_rows() if row[0] == kind] for kind in ENGLISH_TYPES}
    write_workbook(path / "exam.xlsx", [Table(k, HEADER[1:], rows) for k, rows in parts.items()])
    return path / "exam.xlsx"


def under_section_headings(path):
    rows = []
    for number, kind in zip("一二三四五", ENGLISH_TYPES, strict=True):
        rows += [[f"{number}、{kind}（每题2分）"], *(r[1:] for r in exam_rows() if r[0] == kind)]
    return save(path / "exam.csv", rows, HEADER[1:])


def as_json(path, options_as):
    records = [
        {
            "type": ENGLISH_TYPES[kind],
            "category": group,
            "question": text.splitlines() if kind == "配对题" else text,
            "options": options_as([line[3:] for line in options.splitlines()]),
            "answer": {"对": True, "错": False}.get(key, key.splitlines()),
        }
        for kind, group, text, options, key in exam_rows()
    ]
    (path / "exam.jsonl").write_text("\n".join(map(json.dumps, records)))
    return path / "exam.jsonl"


SAVED = {
    "gbk": lambda p: save(p / "exam.csv", encoding="gbk"),
    "bom": lambda p: save(p / "exam.csv", encoding="utf-8-sig"),
    "jsonl": lambda p: save(p / "exam.jsonl"),
    "json lists": lambda p: as_json(p, list),
    "json objects": lambda p: as_json(p, lambda texts: dict(zip("ABCD", texts, strict=False))),
    "shuffled": lambda p: save(p / "exam.csv", random.Random(1).sample(exam_rows(), 30)),
    "english": lambda p: save(
        p / "exam.csv",
        in_columns(changed(0, ENGLISH_TYPES.get)),
        ["Type", "Group", "Question", *"ABCDE", "Answer"],
    ),
    "ticks": lambda p: save(p / "exam.csv", changed(4, {"对": "√", "错": "×"}.get, "判断题")),
    "typed keys": lambda p: save(
        p / "exam.csv", changed(4, lambda k: "、".join(k.lower()), "选择题")
    ),
    "one line": lambda p: save(p / "exam.csv", changed(3, lambda text: text.replace("\n", "；"))),
    "other labels": lambda p: save(
        p / "exam.csv", changed(3, lambda text: text.replace(". ", "、").replace("\n", "  "))
    ),
    "no labels": lambda p: save(
        p / "exam.csv", changed(3, lambda text: "\n".join(one[3:] for one in text.splitlines()))
    ),
    "options in the question": lambda p: save(
        p / "exam.csv", [[*r[:2], f"{r[2]}\n{r[3]}", "", r[4]] for r in exam_rows()]
    ),
    "spaces": lambda p: save(
        p / "exam.csv", [[f" {c}\u3000".replace("\n", " \r\n") for c in r] for r in exam_rows()]
    ),
    "excel": typed_in_excel,
    "sheets": a_sheet_for_each_type,
    "sections": under_section_headings,
}


@pytest.mark.parametrize("way", SAVED)
def test_the_questions_are_the_same_however_they_are_saved(way, tmp_path):
    clean = read_questions(save(tmp_path / "clean" / "exam.xlsx"))
    assert list(clean.data.sizes.values()) == [6, 12, 3, 6, 3]
    assert read_questions(SAVED[way](tmp_path)) == clean


def test_a_stored_run_keeps_its_fingerprint(tmp_path):
    assert read_questions(save(tmp_path / "exam.csv")).data.fingerprint == "e1d98c000680"


@pytest.mark.parametrize(
    ("row", "column", "text"),
    [
        (6, 1, "PICU"),
        (6, 2, "首选的检查是"),
        (6, 3, "A. 超声\nB. 胃镜"),
        (6, 4, "B"),
        (29, 4, "异物。"),
    ],
)
def test_any_edit_makes_other_data_with_other_ids(row, column, text, tmp_path):
    before, rows = read_questions(save(tmp_path / "exam.csv")), exam_rows()
    rows[row][column] = text
    after = read_questions(save(tmp_path / "exam.csv", rows))
    (kind,) = (k for k in QuestionType if before.data.hashes[k] != after.data.hashes[k])
    assert not {q.id for q in before.by_type[kind]} & {q.id for q in after.by_type[kind]}


def one(tmp_path, *row, header=HEADER):
    (question,) = read_questions(save(tmp_path / "exam.csv", [row], header)).questions
    return question


@pytest.mark.parametrize(
    ("options", "key", "texts", "letters"),
    [
        ("A型血\nB型血\nAB型血", "C", ["A型血", "B型血", "AB型血"], "C"),
        ("A 群链球菌\nB 群链球菌", "B", ["A 群链球菌", "B 群链球菌"], "B"),
        ("A 发热\nB 咳嗽", "咳嗽", ["发热", "咳嗽"], "B"),
        ("（A）发热 （B）咳嗽", "B. 咳嗽", ["发热", "咳嗽"], "B"),
        ("A.发热B.咳嗽C.皮疹", "c,a", ["发热", "咳嗽", "皮疹"], "AC"),
        ("A. O\nB. A\nC. B", "A", ["O", "A", "B"], "A"),
    ],
)
def test_options_and_keys_as_people_type_them(options, key, texts, letters, tmp_path):
    question = one(tmp_path, "选择题", "", "哪一项？", options, key)
    assert (list(question.options.values()), question.answer) == (texts, letters)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (["选择题", "", "问", "A. 甲\nB. 乙", "C"], "E2: 正确回答 is C"),
        (["选择题", "", "问", "A. 2\nB. 1", "1"], "Write the right options' letters"),
        (["选择题", "", "问", "A. A\nB. B\nC. AB", "AB"], "with commas"),
        (["选择题", "", "问", "A. 甲\nC. 乙", "A"], "out of order"),
        (["选择题", "", "问", "A. 甲\nB. 乙\nC. 丙\nD. 致病性 E. coli", "A"], "may or may not"),
        (["选择题", "", "问", "A.甲 B.乙 C.丙 D.维生素 E、K", "A"], "may or may not"),
        (["选择题", "", "问", "", "A"], "two or more options"),
        (["单选题", "", "问", "A. 甲\nB. 乙", "AB"], "allows one answer"),
        (["判断题", "", "问", "", "也许"], "Write 对 or 错"),
        (["判断题", "", "", "", "对"], "题目 is empty"),
        (["", "", "问", "", "对"], "题型 is empty"),
        (["简答题", "", "问", "", ""], "is empty"),
        (["简答题", "", "问", "A. 甲\nB. 乙", "A"], "has no options"),
        (["简答题", "", "??????????", "", "答"], "UTF-8"),
        (["配对题", "", "甲\n乙", "", "子"], "must give 2 answers"),
        (["配对题", "", "甲\n乙", "", "B\nA"], "letters that are not in"),
        (["配对题", "", "甲\n乙", "A. 子\nB. 丑\nC. 寅", "BA"], "spare"),
        (["配对题", "", "1. 甲\n2. 乙", "", "2. 丑\n1. 子"], "out of order"),
        (["配对题", "", "甲\n乙", "", "B. 丑\nA. 子"], "has letters"),
        (["选择题", "", "问", "甲\n\n丙\n丁", "C"], "empty line"),
        (["选择题", "", "问", "A. 甲\nB. 乙\n答案：B", "B"], "the model would see"),
        (["判断题", "", "水痘会传染。【答案】对", "", "对"], "the model would see"),
        (["选择题", "", "问", "A. 甲 B. 乙 C. 丙 D. 杆菌(E. coli)", "A"], "may or may not"),
        (["选择题", "", "问", "A. 甲 B. 乙 D. 丁 E. 戊", "A"], "out of order"),
        (["选择题", "", "问\nA. 乙\nB. 甲", "A. 甲\nB. 乙", "A"], "Keep one set"),
        (["多选题", "", "问", "A. 甲\nB. 乙", "A"], "several answers"),
    ],
)
def test_a_faulty_row_is_named(row, problem, tmp_path):
    with pytest.raises(InputError, match=f"exam.csv, row 2.*{problem}"):
        one(tmp_path, *row)


def test_a_sheet_of_questions_is_never_left_out_for_its_header(tmp_path):
    path, exam = tmp_path / "exam.xlsx", Table("客观题", HEADER, exam_rows())
    write_workbook(path, [exam, Table("说明", ["请在一小时内作答。"], [])])
    assert len(read_questions(path).questions) == 30
    write_workbook(
        path, [exam, Table("简答题", ["考什么", "要点"], [["如何补液？", "先快后慢。"]])]
    )
    with pytest.raises(InputError, match="sheet 简答题: no header"):
        read_questions(path)


def test_an_empty_item_in_a_list_never_moves_the_key(tmp_path):
    path = tmp_path / "exam.jsonl"
    row = {"type": "mc", "question": "问", "options": ["甲", "", "丙", "丁"], "answer": "C"}
    path.write_text(json.dumps(row))
    with pytest.raises(InputError, match="empty item"):
        read_questions(path)


def test_options_that_the_question_repeats_are_shown_once(tmp_path):
    assert one(tmp_path, "选择题", "", "问\nA. 甲\nB. 乙", "A. 甲\nB. 乙", "A").text == "问"


def test_a_pairing_reply_in_letters_needs_the_options(tmp_path):
    def read(options, reply):
        row = ["配对题", "", "41. 甲\n42. 乙", options, "41. 麻疹\n42. 水痘", reply]
        return read_sheet(save(tmp_path / "exam.csv", [row], [*HEADER, "reply"]))

    assert read("A. 水痘\nB. 麻疹", "1-B 2-A").replies and read("", "1. 麻疹\n2. 水痘").replies
    with pytest.raises(InputError, match="answers with letters"):
        read("", "1-B 2-A")


def test_a_pairing_set_never_shows_its_key_unless_the_user_orders_it(tmp_path):
    for number in range(12):
        question = one(tmp_path, "配对题", "", f"甲{number}\n乙", "", "子\n丑")
        assert question.candidates == ("丑", "子")
    question = one(tmp_path, "连线题", "", "1. 甲\n2. 乙\n3. 丙", "A.子 B.丑 C.寅", "1-B 2-C 3-A")
    assert question.blanks == ("甲", "乙", "丙")
    assert (question.candidates, question.pair_answers) == (tuple("子丑寅"), tuple("丑寅子"))


def test_a_case_goes_before_its_question_and_a_plain_type_needs_no_column(tmp_path):
    header = ["病例", "问题", "A", "B", "答案"]
    question = one(tmp_path, "男孩，两岁。", "诊断是", "肺炎", "哮喘", "B", header=header)
    assert (question.type, question.text) == ("mc", "男孩，两岁。\n诊断是")
    assert one(tmp_path, "", "会传染。", "正确", "错误", "B", header=header).answer == "错"
    with pytest.raises(InputError, match="does not show its type"):
        one(tmp_path, "", "诊断是", "", "", "肺炎", header=header)
    with pytest.raises(InputError, match="second column"):
        one(tmp_path, "男孩。", "诊断是", "对", header=["题干", "问题", "答案"])


def test_groups_are_one_despite_case_and_are_never_half_filled(tmp_path):
    rows = exam_rows()
    rows[4][1], rows[0][1] = " picu", "ND"
    groups = {q.group for q in read_questions(save(tmp_path / "exam.csv", rows)).questions}
    assert groups == {"PICU", "儿外科", "儿童皮肤", Group.ND}
    assert all(pickle.loads(pickle.dumps(group)) is group for group in groups)
    rows[1][1] = ""
    with pytest.raises(InputError, match=r"B3: 分组 is empty.*merged cell"):
        read_questions(save(tmp_path / "exam.csv", rows))


def test_a_repeated_question_is_refused_and_an_unread_column_is_named(tmp_path):
    rows = exam_rows()
    with pytest.raises(InputError, match=r"row 32.*same question as in row 2"):
        read_questions(save(tmp_path / "exam.csv", [*rows, [*rows[0][:4], "错"]]))
    own = read_questions(save(tmp_path / "exam.csv", [[*r, 2] for r in rows], [*HEADER, "分值"]))
    assert own.notices == ("exam.csv: these columns are not used: 分值.",)
    with_points = save(
        tmp_path / "exam.csv", [[*r, 5, "不会"] for r in rows], [*HEADER, "分数", "reply"]
    )
    with pytest.raises(InputError, match="F2: 分数 may be a grade"):
        read_sheet(with_points)


@pytest.mark.parametrize("suffix", ["xlsx", "csv", "jsonl"])
def test_the_template_has_an_example_of_each_type_and_replaces_nothing(suffix, tmp_path):
    path = tmp_path / f"exam.{suffix}"
    assert pediabench("template", "--questions", "--out", path).code == 0
    own = read_questions(path)
    assert [question.type for question in own.questions] == list(QuestionType)
    assert "only the template's" in own.notices[0]
    assert "exists" in pediabench("template", "--questions", "--out", path).err


def test_examples_that_were_left_in_do_not_count(tmp_path):
    path = tmp_path / "exam.csv"
    pediabench("template", "--questions", "--out", path)
    path.write_bytes(path.read_bytes() + "判断题,,水痘会传染。,,对,\r\n".encode())
    assert [question.text for question in read_questions(path).questions] == ["水痘会传染。"]


def replies_with(path, texts_of):
    questions = [q for kind in QuestionType for q in load_questions(kind)[:60]]
    rows = [
        [q.type.chinese, q.group.chinese if q.group else "", q.answer, "C", *texts_of(q)]
        for q in questions
    ]
    header = ["题型", "疾病组", "正确回答", "模型回答", "题目"]
    return read_sheet(save(path / "replies.csv", rows, header[: len(rows[0])]))


@pytest.mark.parametrize("data", ["demo", pytest.param("official", marks=pytest.mark.slow)])
def test_replies_that_only_repeat_the_benchmarks_questions_are_scored_as_it(
    data, request, tmp_path
):
    if data == "official":
        request.getfixturevalue("official")
    without = replies_with(tmp_path, lambda q: [])
    assert without.provenance.data.edition == data
    for text_of in (
        lambda q: q.text,
        lambda q: f"12. {q.text} " + " ".join(f"{a}.{text}" for a, text in q.options.items()),
        lambda q: f"请回答：{q.text}",
        lambda q: "第3题",
        load_prompt_style("answer").render,
        load_prompt_style("paper").render,
    ):
        assert replies_with(tmp_path, lambda q, text_of=text_of: [text_of(q)]) == without


def test_the_shipped_openings_are_the_official_ones(official, tmp_path):
    questions = [q for kind in QuestionType for q in load_questions(kind)]
    assert set(OPENINGS.read_text().split()) == opening_hashes(questions)
    copied = ["判断题", "PICU", max((q.text for q in load_questions("tof")), key=len), "", "对"]
    own = read_questions(save(tmp_path / "exam.csv", [*exam_rows(), copied]))
    assert [notice.values["rows"] for notice in own.notices] == ["32"]
