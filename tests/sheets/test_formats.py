"""Files as people save them give the same run as a clean one, or a message naming the place."""

import csv
import json
import random

import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MAX_LINE_BYTES
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.xlsx import MAX_SHEET_BYTES
from pediabench_lm.dataset.sources import DEMO_FOLDER
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.run_reader import read_sheet
from tests.support.sheets import (
    DIFFICULTY,
    GROUP,
    HEADER,
    KEY,
    REPLY,
    TYPE,
    authors_table,
    contents,
    resave,
    save_csv,
    save_jsonl,
    save_xlsx,
)


@pytest.fixture
def table():
    return authors_table()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """What the table holds, as it is read from a tidy workbook."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEDIABENCH_DATA", "demo")
        patch.setenv("PEDIABENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        return contents(save_xlsx(tmp_path_factory.mktemp("clean") / "a.xlsx", authors_table()))


@pytest.mark.parametrize("delimiter", ",\t;|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_encodings_and_separators(table, clean, tmp_path, encoding, delimiter):
    assert contents(save_csv(tmp_path / "表 1.csv", table, encoding, delimiter=delimiter)) == clean


@pytest.mark.parametrize("header", ["id,模型回答", "id,reply"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_other_encodings_are_refused_with_the_mend(tmp_path, header, encoding):
    (tmp_path / "a.csv").write_bytes(f"{header}\nmc-0002,A\n".encode(encoding))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_sheet(tmp_path / "a.csv")


@pytest.mark.parametrize("reply", ["5μg", "正确", "\x1b[0m对", 'charset="gbk" 正确'])
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_tiny_file_is_not_taken_for_the_other_encoding(tmp_path, reply, encoding):
    path = save_csv(tmp_path / "a.csv", [["id", "reply"], ["es-0002", reply]], encoding)
    assert read_sheet(path).replies["es-0002"].text == reply


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_jsonl(table, clean, tmp_path, encoding):
    assert contents(save_jsonl(tmp_path / "a.jsonl", table, encoding)) == clean


def test_a_json_list_as_pandas_and_scripts_write_it(table, clean, tmp_path):
    for row in table[1:]:
        row[:] = [float("nan") if cell is None else cell for cell in row]
        row[KEY] = row[KEY].split("\n") if row[TYPE] == "配对题" else row[KEY]
    path = tmp_path / "a.json"
    path.write_text(json.dumps([dict(zip(HEADER, r, strict=True)) for r in table[1:]], indent=2))
    assert contents(path) == clean


def respelt(table):
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
    kinds = {
        "判断题": "ToF",
        "选择题": " 单选题",
        "配对题": "连线题",
        "简答题": "ES",
        "案例题": "ca",
    }
    rows = [["Type", "Disease group", "正确答案", "模型回答（必填）", "difficulty", "人工 评分"]]
    for kind, group, key, reply, difficulty, grade in table[1:]:
        if kind == "选择题":
            key = "、".join(key[::-1]).lower().translate(wide)
        rows.append(
            [
                kinds[kind],
                group and group.removeprefix("儿科").removesuffix("疾病"),
                {"对": True, "错": False}.get(key, key),
                reply,
                difficulty and f"{difficulty:.0%}".translate(wide),
                None if grade is None else f"{grade}分".replace(".", ","),
            ]
        )
    return rows


LAYOUTS = {
    "title": lambda t: [["模型回答"], [], ["2024, 第 1 版"], *t],
    "empty rows": lambda t: [row for filled in t for row in (filled, [], [" ", None])],
    "reordered": lambda t: [row[::-1] for row in t],
    "extra columns": lambda t: [[None, n or "序号", *row, "备注"] for n, row in enumerate(t)],
    "numbered ids": lambda t: [[n or "ID", *row] for n, row in enumerate(t)],
    "tallies": lambda t: [[*row, "#REF!" if n else "小题正确数量"] for n, row in enumerate(t)],
    "pasted tables": lambda t: [*t[:5], *(row[::-1] for row in (t[0], *t[5:]))],
    "headings and totals": lambda t: [*t[:4], ["选择题"], *t[4:], [], ["合计", *[None] * 4, 9]],
    "other spellings": respelt,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("save", "name"), [(save_xlsx, "a.xlsx"), (save_csv, "a.csv")])
def test_layouts(table, clean, tmp_path, layout, save, name):
    assert contents(save(tmp_path / name, LAYOUTS[layout](table))) == clean


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\r\n"])
def test_line_ends(table, clean, tmp_path, line_end):
    path = save_csv(tmp_path / "a.csv", table, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    assert contents(path) == clean


def test_the_content_tells_the_format(table, clean, tmp_path):
    assert contents(save_xlsx(tmp_path / "a.csv", table)) == clean
    assert contents(save_csv(tmp_path / "a.xls", table, delimiter="\t")) == clean


def test_replies_are_kept_verbatim(tmp_path):
    reply = ' "甲",\x00\n\u2028乙\x1b[0m' + "长" * 200_000
    table = [["id", "模型回答"], ["es-0002", reply]]
    for path in (save_csv(tmp_path / "a.csv", table), save_jsonl(tmp_path / "a.jsonl", table)):
        assert read_sheet(path).replies["es-0002"].text == reply


def test_merged_cells(table, clean, tmp_path):
    def merge(sheet):
        sheet.merge_cells("A1:F1")
        for top in range(3, len(table), 3):
            sheet.merge_cells(f"A{top}:A{top + 2}")

    assert contents(save_xlsx(tmp_path / "a.xlsx", [["标题"], *table], merge)) == clean


def test_several_sheets(table, clean, tmp_path):
    sheets = {"说明": [["怎么填"]], "一": table[:3], "空": [], "二": [table[0], *table[3:]]}
    path = save_xlsx(tmp_path / "a.xlsx", sheets)
    assert contents(path) == clean
    assert read_sheet(path).provenance.notices == (
        "a.xlsx: the sheet 说明 is left out, since it has no header that we know.",
    )


def test_sheets_named_for_their_type(table, clean, tmp_path):
    sheets = {}
    for kind, *rest in table[1:]:
        sheets.setdefault(kind, [HEADER[1:]]).append(rest)
    assert contents(save_xlsx(tmp_path / "a.xlsx", sheets)) == clean


def test_a_copied_sheet_is_refused_unless_it_is_hidden(table, clean, tmp_path):
    sheets = {"甲": table, "乙": table}
    with pytest.raises(InputError, match="甲 and 乙 hold the same questions"):
        read_sheet(save_xlsx(tmp_path / "a.xlsx", sheets))
    path = save_xlsx(tmp_path / "a.xlsx", sheets, lambda s: setattr(s, "sheet_state", "hidden"))
    assert contents(path) == clean
    assert "hidden sheet 乙 is left out" in read_sheet(path).provenance.notices[0]


@pytest.mark.slow
def test_files_saved_by_libreoffice(table, clean, tmp_path):
    source = save_xlsx(tmp_path / "a.xlsx", table)
    demo_books = sorted(DEMO_FOLDER.glob("*.xlsx"))
    again, *_ = resave([source, *demo_books], "xlsx", tmp_path / "again")
    assert contents(again) == clean
    for kind in QuestionType:
        assert load_questions(kind, again.parent) == load_questions(kind)
    gbk_with_semicolons = "csv:Text - txt - csv (StarCalc):59,34,67"
    assert contents(*resave([source], gbk_with_semicolons, tmp_path / "csv")) == clean
    with pytest.raises(InputError, match="OpenDocument"):
        read_sheet(*resave([source], "ods", tmp_path / "ods"))


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        (TYPE, "填空题", "A2: 题型 is 填空题"),
        (TYPE, None, "A2: 题型 is empty"),
        (GROUP, "骨科", "B2: 疾病组 is 骨科"),
        (GROUP, None, "B2: 疾病组 is empty"),
        (KEY, "也许", "C2: 正确回答 is 也许"),
        (REPLY, "#NAME?", "D2: 模型回答 holds the spreadsheet error"),
        (DIFFICULTY, 35, "E2: 难度系数 is 35"),
        (DIFFICULTY, "0.3 0.4", "E2: 难度系数"),
        (DIFFICULTY, "难", "E2: 难度系数"),
    ],
)
@pytest.mark.parametrize(("save", "name"), [(save_xlsx, "a.xlsx"), (save_csv, "a.csv")])
def test_an_unclear_cell_is_named(table, tmp_path, column, cell, words, save, name):
    table[1][column] = cell
    with pytest.raises(InputError, match=rf"{name}, .*row 2, cell {words}"):
        read_sheet(save(tmp_path / name, table))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header was found"),
        ("id,模型回答\n", "has no replies"),
        ("id,模型回答,模型回答(2)\n", "cell C1: the columns 模型回答 and 模型回答.2. both"),
        ('id,模型回答\nmc-0002,"A\nmc-0003,B\n', "row 2: a quotation mark"),
        ("id,模型回答\nmc-0002,A,B\nmc-0003,B\n", "row 2 has 3 cells"),
        ("id,模型回答,备注\nmc-0002,A,B,\nmc-0003,B,\nmc-0004,B,\n", "row 2 has 4 cells"),
        ("id,模型回答\nes-0002,甲\n乙\nes-0003,丙\n", "row 3 has no id, key or reply"),
        ('{"id": "mc-0002", "reply": "A"}\n[1]\n', "line 2 is not a JSON object"),
        ('{"id": "mc-0002", "reply": "A"}\n{"id": "mc', "line 2 is not readable JSON"),
    ],
)
def test_a_malformed_text_file_is_refused(tmp_path, text, words):
    (tmp_path / "a.txt").write_bytes(text.encode())
    with pytest.raises(InputError, match=words):
        read_sheet(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("start", "unit", "times", "words"),
    [
        pytest.param("id,reply\n", "a,b\n", 200_001, "200,000 rows", marks=pytest.mark.slow),
        pytest.param("id,reply\n", ",", 12_000_001, "12,000,000 cells", marks=pytest.mark.slow),
        ("id,reply\n", "a,", 1001, "1,000 columns"),
        ("id,reply\nes-0002,", "a", MAX_LINE_BYTES + 1, "in a cell or a line"),
        ('{"reply":', "[", 200_000, "nested too deeply"),
    ],
)
def test_a_text_file_past_a_limit_is_refused(tmp_path, start, unit, times, words):
    (tmp_path / "a.txt").write_text(start + unit * times)
    with pytest.raises(InputError, match=words):
        read_sheet(tmp_path / "a.txt")


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MAX_SHEET_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 1024 MB"):
        read_sheet(tmp_path / "a.csv")


@pytest.mark.slow
def test_a_full_sheet_with_long_thinking_is_within_the_limits(tmp_path):
    reply = f"<think>{'想，' * 4000}{',' * 2000}</think>对"
    line = json.dumps({"id": "tof-0002", "reply": reply}, ensure_ascii=False).encode() + b"\n"
    path = tmp_path / "a.jsonl"
    path.write_bytes(line * 5749)
    assert path.stat().st_size > 138_000_000
    assert len(read_rows(path, Notes(path.name))) == 5749
    path.unlink()


def test_our_own_report_is_refused(table, tmp_path):
    api.write_report(save_xlsx(tmp_path / "a.xlsx", table), tmp_path / "out")
    with pytest.raises(InputError, match="is a report"):
        read_sheet(tmp_path / "out" / "report.xlsx")


@pytest.mark.slow
def test_shuffled_cells_give_scores_in_range_or_a_message(table, tmp_path):
    chance, scored = random.Random(0), 0
    odd = [None, True, -1, 1e308, "", "\x00", '"', "mc-0002", "id", "%", "1e999", "\n", ["甲"]]
    pool = [*odd, *(cell for row in table for cell in row)]
    for _ in range(60):
        rows = [list(row) for row in table]
        chance.choice(rows)[chance.randrange(len(HEADER))] = chance.choice(pool)
        path = chance.choice([save_csv, save_jsonl])(tmp_path / "a.txt", rows)
        try:
            grades = api.score(path).grades
        except InputError as error:
            assert "a.txt" in str(error)
        else:
            scored += 1
            assert all(0 <= (grade.points or 0) <= grade.max_points for grade in grades)
    assert 10 < scored < 60
