import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.run_reader import read_sheet
from tests.support.sheets import GROUP, HEADER, KEY, REPLY, authors_table, save_csv


@pytest.fixture
def read(tmp_path):
    return lambda *rows, **how: read_sheet(save_csv(tmp_path / "a.csv", rows, **how))


def authors_row(question):
    return [question.type.chinese, question.group and question.group.chinese, question.answer, "答"]


def test_references_link_and_letters_do_not(read):
    run = read(*authors_table())
    for kind in (QuestionType.PA, QuestionType.ES, QuestionType.CA):
        assert [q for q, _ in run.answers(kind)] == list(load_questions(kind)[:3])
    own = [q for q, _ in run.answers(QuestionType.TOF, QuestionType.MC)]
    assert [question.has_own_key for question in own] == [True] * 6
    assert "".join(own[-1].options) == "ABCDEFGHIJ"


def test_own_key_ids_depend_on_the_questions_alone(read):
    table = authors_table()
    ids = set(read(*table).questions)
    table[4][REPLY] = "不知道"
    assert set(read(["标题"], *table).questions) == ids
    table[4][KEY] = "J"
    assert {key[:3] for key in set(read(*table).questions) - ids} == {"mc-"}


@pytest.mark.parametrize("spelling", ["mc-0002", " MC-2", "ｍｃ－０００２", "mc_0002", "mc–0002"])
def test_an_id_is_enough(read, spelling):
    run = read(["id", "模型回答"], [spelling, "A"])
    assert list(run.questions.values()) == [load_questions(QuestionType.MC)[0]]


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("题型", "判断题", "C2: 题型 is 判断题, but mc-0002 is a 选择题"),
        ("正确回答", "J", "C2: 正确回答 is J, but that of mc-0002 in the demo data"),
        ("prompt", "今天天气如何？", "C2: prompt does not ask mc-0002"),
    ],
)
def test_a_cell_that_contradicts_the_id_is_named(read, column, cell, words):
    with pytest.raises(InputError, match=words):
        read(["id", "模型回答", column], ["mc-0002", "A", cell])


def test_the_workbooks_group_outranks_the_sheets(read):
    run = read(["id", "模型回答", "疾病组"], ["mc-0002", "A", "骨科"])
    assert run.questions["mc-0002"] == load_questions(QuestionType.MC)[0]
    assert "row 2: 疾病组 differs" in run.provenance.notices[0]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (["mc-9999", "A"], "mc-9999 is no question of the demo data"),
        (["7", "A"], "id is 7"),
        (["", "A"], "id is empty"),
        (["mc-0002", "B"], "mc-0002 is in row 2 too, with a different reply"),
    ],
)
def test_a_bad_id_is_named(read, row, words):
    with pytest.raises(InputError, match=f"cell A3: .*{words}"):
        read(["id", "模型回答"], ["mc-0002", "A"], row)


def test_a_repeated_row_with_an_id_counts_once(read):
    assert len(read(["id", "模型回答"], ["mc-0002", "A"], ["mc-0002", "A"]).replies) == 1


def test_an_unlinked_pairing_row_is_scored_from_its_own_key(read):
    row = ["配对题", "新生儿疾病", "苹果\n香蕉\n西瓜", "1. 苹果\n2. 西瓜\n3. 香蕉"]
    scored = api.score(read(HEADER, row))
    assert [(grade.reading, grade.points) for grade in scored.grades] == [("苹果\n西瓜\n香蕉", 1)]
    assert "row 2: 正确回答 is that of no question" in scored.run.provenance.notices[0]
    with pytest.raises(InputError, match="D2: 模型回答 answers with letters"):
        read(HEADER, [*row[:3], "1. B\n2. A\n3. C"])
    row[KEY] = "苹果"
    with pytest.raises(InputError, match="C2: 正确回答 must list"):
        read(HEADER, row)


def test_a_reference_links_once(read):
    row = authors_row(load_questions(QuestionType.CA)[0])
    run = read(HEADER, row, row)
    assert [question.has_own_key for question, _ in run.answers()] == [False, True]
    assert "row 3: 正确回答 repeats" in run.provenance.notices[0]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_every_official_reference_links_to_its_own_question(read, official, encoding):
    kinds = (QuestionType.PA, QuestionType.ES, QuestionType.CA)
    questions = [question for kind in kinds for question in load_questions(kind)]
    rows = [[*authors_row(question)[:REPLY], question.id] for question in questions]
    run = read(HEADER, *rows, encoding=encoding)
    assert {key: reply.text for key, reply in run.replies.items()} == {
        q.id: q.id for q in questions
    }
    assert run.provenance.notices == ()


def test_a_shared_reference_goes_to_the_rows_group_first(read, official):
    later = next(q for q in load_questions(QuestionType.ES) if q.id == "es-0690")
    row = authors_row(later)
    assert list(read(HEADER, row).questions) == ["es-0690"]
    row[GROUP] = None
    assert list(read(HEADER, row).questions) == ["es-0581"]
