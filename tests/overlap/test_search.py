import csv
import gzip
import io
import json

import pandas
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import DataVersion, Question, QuestionType
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.overlap import corpus, search
from pediabench_lm.overlap.corpus import text_of
from pediabench_lm.overlap.lists import read_excluded_ids
from pediabench_lm.overlap.patterns import WINDOW, Index
from pediabench_lm.overlap.search import find_overlap
from tests.support.command import pediabench

CASE = "男孩，3岁，发热四天后耳后出现红色斑丘疹，渐及面部和躯干，伴流涕、畏光，颊黏膜见白色小点。"
DISEASES = ["麻疹", "风疹", "水痘", "猩红热", "幼儿急疹"]
CLAIMS = ["母乳含钙高于牛乳", "初乳富含分泌型抗体", "母乳不含乳糖", "应定时哺乳", "满月即可断奶"]
AGES = ["2至3个月", "4至10个月", "12至18个月", "2岁半以后", "6岁左右"]
REFERENCE = "保持气道通畅并给氧，随后静脉给予止惊药物，同时降温，并且尽快查明引起发作的原因。"
BLANKS = ("麻疹的出疹时间", "水痘的皮疹特点", "猩红热患儿舌面最有特征的改变是")
PAIRED = ("发热三四天", "四代同堂", "草莓舌")
STATEMENT = "新生儿生理性体重下降一般不超过出生体重的百分之十。"
FILLER = "今天天气很好，我们一起去公园散步。"


def choice(name, stem, options, key="A"):
    return Question(
        name, QuestionType.MC, None, stem, key, dict(zip("ABCDE", options, strict=True))
    )


QUESTIONS = [
    choice("case", CASE + "最可能的诊断是", DISEASES),
    choice("generic", "下列说法正确的是", CLAIMS, "B"),
    choice("first tooth", "正常小儿乳牙开始萌出的年龄是", AGES, "B"),
    choice("lasting tooth", "正常小儿恒牙开始萌出的年龄是", AGES, "E"),
    Question("tof", QuestionType.TOF, None, STATEMENT, "对"),
    Question("essay", QuestionType.ES, None, "惊厥的治疗", REFERENCE),
    Question(
        "long essay", QuestionType.ES, None, "维生素A缺乏症需要与哪些其他的疾病进行鉴别诊断？", "略"
    ),
    Question("set", QuestionType.PA, None, "", "", blanks=BLANKS, pair_answers=PAIRED),
]


@pytest.fixture(scope="module")
def index():
    return Index(QUESTIONS)


def found(index, record):
    matches = [m for _, in_row in index.search([text_of(record)]) for m in in_row]
    return {match.pattern.question_id: match.pattern.evidence for match in matches}


OPTIONS, ANSWER = "question_and_options", "question_and_answer"
ASKED = CASE + "最可能的诊断是"


@pytest.mark.parametrize(
    ("record", "name", "evidence"),
    [
        ({"q": ASKED, "A": "麻疹", "rest": DISEASES[1:]}, "case", OPTIONS),
        ([" ".join(ASKED.replace("3", "３").replace("，", ",")), DISEASES[::-1]], "case", OPTIONS),
        (json.dumps(json.dumps([ASKED, DISEASES])), "case", OPTIONS),
        (
            [ASKED.replace("男孩", "患儿男").replace("诊断是", "诊断为"), DISEASES[1:]],
            "case",
            OPTIONS,
        ),
        ([CASE, "1.应隔离几天？", AGES, "2.最可能的诊断是", DISEASES], "case", OPTIONS),
        ({"input": ASKED, "output": "考虑麻疹。"}, "case", ANSWER),
        ({"下列说法<b>正确</b>&nbsp;的是": dict.fromkeys(CLAIMS, 0)}, "generic", OPTIONS),
        ([CLAIMS, FILLER * 400, "下列说法正确的是"], "generic", OPTIONS),
        (["正常小儿恒牙开始萌出的年龄是", AGES], "lasting tooth", OPTIONS),
        ("判断：" + STATEMENT.replace("一般", "通常"), "tof", "question"),
        (["惊厥的治疗？", REFERENCE], "essay", "question_and_reference"),
        ("维生素 a 缺乏症需要与哪些其他的疾病进行鉴别诊断", "long essay", "question"),
        ([BLANKS[::-1], PAIRED], "set", "blanks_and_answers"),
        ([BLANKS[2], "A.镜面舌 B.草莓舌"], "set", "one_blank_and_answer"),
    ],
)
def test_a_changed_copy_is_found(index, record, name, evidence):
    assert found(index, record) == {name: evidence}


@pytest.mark.parametrize(
    "record",
    [
        ["下列说法正确的是", AGES],
        ["下列说法正确的是", CLAIMS[1]],
        ["下列说法正确的是", FILLER, CLAIMS[:2]],
        CLAIMS,
        CASE,
        [CASE + "应当与之隔离的疾病不包括", DISEASES],
        [CASE + "最常见的并发症是", "麻疹肺炎"],
        ["惊厥的治疗", "请立即就医。"],
        REFERENCE,
        "维生素D缺乏症需要与哪些其他的疾病进行鉴别诊断？",
        STATEMENT[:14],
        [BLANKS[0], PAIRED],
        "",
        "\ud800😀",
    ],
    ids=range(14),
)
def test_a_generic_stem_or_a_shared_case_is_not_enough(index, record):
    assert found(index, record) == {}


@pytest.mark.slow
@settings(max_examples=30)
@given(st.integers(0, 3 * WINDOW), st.lists(st.text(max_size=20), max_size=3))
def test_a_question_is_found_anywhere_in_a_long_row_and_in_that_row_only(index, offset, before):
    text = "天" * offset + ASKED + "".join(DISEASES) + "天" * WINDOW
    rows = [*before, text, STATEMENT[:12], STATEMENT[12:]]
    assert [(row, len(matches)) for row, matches in index.search(rows)] == [(len(before), 1)]


@pytest.fixture(scope="module")
def demo_index():
    return Index([q for kind in QuestionType for q in load_questions(kind, "demo")])


@pytest.fixture(autouse=True)
def one_index(monkeypatch, demo_index):
    monkeypatch.setattr(search, "Index", lambda _: demo_index)


@pytest.fixture
def planted():
    """Three chats, of which the second holds the first MC question of the demo set."""
    question = load_questions("mc")[0]
    asked = "\n".join([question.text, *(f"{k}. {v}" for k, v in question.options.items())])
    return [{"prompt": text, "reply": FILLER * 150} for text in (FILLER, asked, FILLER)]


def jsonl(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def chats(rows):
    return [{"conversations": [{"from": k, "value": v} for k, v in row.items()]} for row in rows]


FILES = {
    "escaped.jsonl": (lambda r: jsonl(chats(r)), "line 2"),
    "windows.jsonl": (lambda r: jsonl(r, ensure_ascii=False).encode("utf-16"), "line 2"),
    "lines.json": (lambda r: "\n" + jsonl(r)[:-1], "line 3"),
    "two.jsonl.gz": (lambda r: b"".join(gzip.compress(jsonl([x]).encode()) for x in r), "line 2"),
    "a.jsonl.zst": (lambda r: pyarrow.compress(jsonl(r).encode(), "zstd", asbytes=True), "line 2"),
    "array.json": (lambda r: json.dumps(chats(r), indent=2).encode("utf-8-sig"), "item 2"),
    "array.jsonl": (lambda r: json.dumps(r, indent=2), "item 2"),
    "nan.json": (lambda r: json.dumps([x | {"n": float("nan")} for x in r]), "item 2"),
    "half.json": (lambda r: json.dumps([x | {"cut": "\udc00\ud83d"} for x in r]), "item 2"),
    "breaks.json": (lambda r: json.dumps(r).replace("\\n", "\n"), "item 2"),
    "gbk.json": (lambda r: json.dumps(r, ensure_ascii=False).encode("gbk"), "item 2"),
    "lists.json": (lambda r: json.dumps([list(row.values()) for row in r]), "item 2"),
    "pretty.jsonl": (lambda r: jsonl(r, indent=2), "item 2"),
    "folded.jsonl": (lambda r: jsonl(r).replace('", "', '",\n"'), "item 2"),
    "wrapped.json": (lambda r: json.dumps({"version": "1", "data": r}), "item 2"),
    "by-id.json": (lambda r: json.dumps(dict(enumerate(r))), "item 2"),
    "columns.json": (lambda r: pandas.DataFrame(r).to_json(), "item 2"),
    "excel.CSV": (lambda r: table(r, ";").encode("gbk"), "row 3"),
    "tabs.tsv": (lambda r: table(r, "\t"), "row 3"),
    "chat.parquet": (lambda r: pandas.DataFrame(chats(r)).to_parquet(), "row 2"),
}


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_question_and_its_place(tmp_path, planted, name):
    make, place = FILES[name]
    result = find_overlap(write(tmp_path / name, make(planted)))
    assert list(result.questions) == ["mc-0002"]
    assert f"{result.files[0].unit} {result.questions['mc-0002'].places[0].row}" == place
    assert [notice.code for notice in result.notices] == ["demo"]


def test_an_array_is_read_across_blocks(tmp_path, planted, monkeypatch):
    monkeypatch.setattr(corpus, "_BLOCK", 100)
    result = find_overlap(write(tmp_path / "a.json", json.dumps(planted * 7, ensure_ascii=False)))
    assert result.files[0].rows == 21
    assert result.questions["mc-0002"].rows == 7
    assert [place.row for place in result.questions["mc-0002"].places] == [2, 5, 8, 11, 14]


def test_what_ijson_refuses_is_mended_wherever_a_block_ends(tmp_path, planted, monkeypatch):
    monkeypatch.setattr(corpus, "_BLOCK", 101)
    odd = [float("nan"), float("-inf"), "\udc00"]
    rows = [odd] * 200 + planted
    assert list(find_overlap(write(tmp_path / "a.json", json.dumps(rows))).questions) == ["mc-0002"]


def test_linked_folders_are_searched_once_and_a_dead_link_is_named(tmp_path, planted):
    store, top = tmp_path / "store", tmp_path / "top"
    store.mkdir()
    top.mkdir()
    write(store / "train.jsonl", jsonl(planted))
    write(top / "other.jsonl", jsonl(planted[:1]))
    for link, target in (("linked", store), ("twice", store), ("loop", top)):
        (top / link).symlink_to(target)
    result = find_overlap(top)
    assert (len(result.files), result.questions["mc-0002"].rows) == (2, 1)
    (top / "moved.jsonl").symlink_to(tmp_path / "nowhere")
    with pytest.raises(InputError, match=r"moved\.jsonl does not exist"):
        find_overlap(top)


def test_what_was_not_searched_properly_is_said(tmp_path, planted):
    write(tmp_path / "torn.jsonl", jsonl(planted[:2])[:-50])
    write(tmp_path / "tokens.jsonl", '{"input_ids": [1, 2]}\n')
    write(tmp_path / "notes.txt", "")
    result = find_overlap([tmp_path, tmp_path / "torn.jsonl"])
    assert result.questions["mc-0002"].rows == 1
    _, tokens, torn, skipped = result.notices
    assert "tokens.jsonl holds no Chinese" in tokens
    assert "1, from line 2" in torn
    assert "notes.txt" in skipped


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.xlsx", "", "no format that can be searched"),
        ("a.parquet", "text", "Cannot read"),
        ("a.jsonl.gz", gzip.compress(b"{}\n" * 999)[:-20], "Cannot read"),
        ("a.json", '[{"a": "b"}, {"a": ', "past item 1: the next item is damaged"),
        ("a.json", '[{"a": "b"}', "past item 1: the next item is damaged"),
        ("a.csv", 'a,b\n1,"甲\n2,乙\n', "past row 1: a quotation mark in the next row is never"),
        ("a.json", json.dumps({"data": ["甲" * 9] * 9999}, indent=1), "one item has over"),
        ("a.csv", b"\xff\xff\xff", "Save it as UTF-8"),
        ("a.csv", b"a\n" * 60 + "中文".encode("gbk") * 9, "Save it as UTF-8"),
        ("a.jsonl", '{}\n{}\n"' + "a" * 300, "past line 2: one line has over 200"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_and_nothing_is_written(tmp_path, monkeypatch, name, content, problem):
    monkeypatch.setattr(corpus, "_BLOCK", 100)
    monkeypatch.setattr(corpus, "_MOST_CHARACTERS", 200)
    monkeypatch.setattr(corpus, "_MOST_ITEM_BYTES", 200_000)
    with pytest.raises(InputError, match=problem) as error:
        find_overlap(write(tmp_path / name, content), tmp_path / "out.json")
    assert name in str(error.value)
    assert not (tmp_path / "out.json").exists()


def test_the_command_writes_a_result_that_fits_its_own_data_only(tmp_path, planted, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = write(tmp_path / "train.jsonl", jsonl(planted))
    for _ in range(2):  # the second search must not read the first one's result
        finished = pediabench("data", "overlap", ".")
        assert "Found 1 of 102 questions (demo data). Files searched: 1. Rows: 3." in finished.out
    assert "mc-0002   train.jsonl, line 2: question and options, 100% alike" in finished.out
    assert "does not look for reworded" in finished.out
    assert (tmp_path / "overlap.json").read_text("utf-8").isascii()

    assert read_excluded_ids("overlap.json", data_version()) == {"mc-0002"}
    assert read_excluded_ids("overlap.json", data_version(["tof"])) == set()
    with pytest.raises(InputError, match="made with another Multiple Choice"):
        read_excluded_ids("overlap.json", DataVersion("modified", {QuestionType.MC: "0" * 64}))

    refused = pediabench("data", "overlap", train, "--out", train)
    assert (refused.code, train.read_text()) == (2, jsonl(planted))
    assert "Choose another --out" in refused.err
    assert "does not exist" in pediabench("data", "overlap", "absent.jsonl").err


def test_every_official_question_is_found_in_the_converted_datasets(
    official, tmp_path, monkeypatch
):
    monkeypatch.setattr(search, "Index", Index)
    assert pediabench("data", "convert", "--out", tmp_path).code == 0
    assert len(find_overlap(tmp_path).questions) == 5749
