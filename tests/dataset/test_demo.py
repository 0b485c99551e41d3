import runpy
import time
from collections import Counter
from itertools import permutations

import openpyxl
import pytest
import yaml
from rapidfuzz import fuzz, process

from pediabench_lm.core.records import FALSE, JUDGED_TYPES, TRUE, Group, QuestionType
from pediabench_lm.core.text import comparable
from pediabench_lm.dataset.duplicates import RELATED_RATIO, bare_text
from pediabench_lm.dataset.sources import DEMO_FOLDER, file_name
from pediabench_lm.dataset.workbooks import load_questions, load_workbook

MULTI_SELECT_MARK = "（存在多个正确答案）"


@pytest.fixture(scope="module")
def entries():
    return yaml.safe_load((DEMO_FOLDER / "questions.yaml").read_text(encoding="utf-8"))


@pytest.fixture
def script(request):
    return runpy.run_path(str(request.config.rootpath / "scripts" / "build_demo.py"))


def cells(folder, question_type):
    return list(openpyxl.load_workbook(folder / file_name(question_type)).active.values)


def test_committed_workbooks_hold_what_the_source_builds(script, tmp_path):
    script["build_demo"](tmp_path)
    for kind in QuestionType:
        assert cells(tmp_path, kind) == cells(DEMO_FOLDER, kind), "run scripts/build_demo.py"


@pytest.mark.slow
def test_a_later_build_writes_the_same_bytes(script, tmp_path):
    script["build_demo"](tmp_path / "first")
    time.sleep(2)  # a zip file's clock ticks every two seconds
    script["build_demo"](tmp_path / "second")
    for name in map(file_name, QuestionType):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


def test_a_misspelt_layout_is_refused(script, entries):
    with pytest.raises(ValueError, match="Unknown layout 'runtogether'"):
        script["stem_and_options"](entries["mc"][0] | {"layout": "runtogether"})


def test_every_type_and_group_is_covered():
    sizes = {kind.value: len(load_questions(kind)) for kind in QuestionType}
    assert sizes == {"tof": 24, "mc": 38, "pa": 12, "es": 24, "ca": 4}
    for kind in QuestionType:
        groups = {question.group for question in load_questions(kind)}
        assert groups == ({None} if kind is QuestionType.CA else set(Group))


def test_no_fixed_answer_does_well():
    assert Counter(q.answer for q in load_questions(QuestionType.TOF)) == {TRUE: 12, FALSE: 12}
    keys = Counter(question.answer for question in load_questions(QuestionType.MC))
    assert max(keys.values()) <= keys.total() / 5


def test_exactly_the_multi_select_questions_say_so():
    questions = load_questions(QuestionType.MC)
    marked = [q.id for q in questions if MULTI_SELECT_MARK in q.text]
    assert marked == [q.id for q in questions if q.multi] == ["mc-0004", "mc-0013", "mc-0034"]


def test_flawed_cells_are_read_back_as_the_clean_questions(entries):
    for question, entry in zip(load_questions(QuestionType.MC), entries["mc"], strict=True):
        # The stem's tail poses as option L only because its comma became a full stop.
        assert question.text.replace("/L.", "/L，") == entry["question"]
        assert list(question.options.values()) == entry["options"]
        assert question.answer == entry["answer"]
    for question, entry in zip(load_questions(QuestionType.PA), entries["pa"], strict=True):
        pairs = zip(question.blanks, question.pair_answers, strict=True)
        assert list(map(list, pairs)) == entry["pairs"]
        assert question.candidates == tuple(entry["pairs"][n - 1][1] for n in entry["order"])


def test_pairing_sets_hold_the_hard_cases():
    sets = load_questions(QuestionType.PA)
    answers = {q.id: [comparable(answer) for answer in q.pair_answers] for q in sets}
    nested = [
        name
        for name, texts in answers.items()
        if any(short in long for short, long in permutations(set(texts), 2))
    ]
    assert nested == ["pa-0009", "pa-0017", "pa-0028"]  # months, roman numerals, plus signs
    assert [name for name, texts in answers.items() if len(set(texts)) < len(texts)] == ["pa-0033"]
    assert [q.id for q in sets if q.candidates == q.pair_answers] == ["pa-0021"]


@pytest.mark.parametrize("kind", QuestionType)
def test_headers_are_the_official_ones(official_folder, kind):
    workbook = openpyxl.load_workbook(official_folder / file_name(kind), read_only=True)
    header = tuple(filter(None, next(workbook.active.values)))
    workbook.close()
    assert cells(DEMO_FOLDER, kind)[0] == header


def test_the_official_layout_flaws_are_covered(official_folder):
    for kind in QuestionType:
        demo, official = (
            {repair.kind for repair in load_workbook(kind, source).repairs}
            for source in ("demo", official_folder)
        )
        assert demo == official


def texts_of(source):
    for kind in QuestionType:
        for question in load_questions(kind, source):
            reference = question.answer if kind in JUDGED_TYPES else ""
            for text in (*(question.blanks or [question.text]), reference, question.explanation):
                if text:
                    yield bare_text(text.replace(MULTI_SELECT_MARK, ""))


def test_no_text_is_a_near_copy_of_an_official_one(official_folder):
    demo, official = list(texts_of("demo")), list(texts_of(official_folder))
    scores = process.cdist(demo, official, scorer=fuzz.ratio, score_cutoff=RELATED_RATIO)
    assert [text for text, row in zip(demo, scores, strict=True) if row.any()] == []
