from collections import Counter

import pytest

from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.dataset.shuffling import reordered, rotations, shuffled, without_stem
from pediabench_lm.dataset.workbooks import load_questions


def question(*options, key="A", stem="应选"):
    labelled = dict(zip("ABCDEFG", options, strict=False))
    return Question("mc-0002", QuestionType.MC, None, stem, key, labelled)


def staying(asked):
    orders = rotations(asked)
    return "".join(k for i, k in enumerate(asked.options) if all(o[i] == k for o in orders))


def test_each_option_visits_each_letter_and_the_key_follows():
    asked = question("甲", "乙", "丙", key="AC")
    assert rotations(asked) == ["BCA", "CAB"]
    moved = reordered(asked, "BCA")
    assert (moved.options, moved.answer) == ({"A": "乙", "B": "丙", "C": "甲"}, "BC")


@pytest.mark.parametrize(
    ("last", "stay"),
    [
        *((text, "E") for text in ("以上都是", "上述均不正确", "都不是", "None of the above")),
        ("符合以上各项", "E"),
        *(
            (text, "AC")
            for text in ("A和C", "Ａ＋Ｃ", "A、C都对", "选项A与C", "AC均可", "除A、C外")
        ),
        ("B加利尿剂", "B"),
        ("除D项以外", "D"),
        *((text, "ABCDE") for text in ("前两项都对", "同上", "第一项和第三项", "以上两项")),
        *((text, "") for text in ("以上呼吸道感染多见", "2岁以上", "B细胞", "维生素A和D")),
        *((text, "") for text in ("血友病A和血友病C", "不查DIC项目", "前者起病晚", "都有家族史")),
    ],
)
def test_an_option_that_speaks_of_others_keeps_its_meaning(last, stay):
    assert staying(question("甲", "乙", "丙", "丁", last)) == stay


def test_nothing_crosses_an_option_in_the_middle_and_a_stem_may_name_one():
    assert rotations(question("甲", "乙", "以上都是", "丙", "丁")) == ["BACED"]
    assert staying(question("甲", "乙", "丙", stem="比选项B更好的是")) == "B"


def test_a_question_without_its_stem_still_says_that_several_are_right():
    one, several = (without_stem(question("甲", "乙", key=k, stem="病例")) for k in ("A", "AB"))
    assert "病例" not in one.text + several.text
    assert ("不止一个" in one.text, "不止一个" in several.text) == (False, True)


def test_every_official_question_keeps_its_meaning(official):
    """The options that stay were found by reading every one with a letter or a word of place."""
    questions, stays = load_questions(QuestionType.MC), {}
    for asked in questions:
        right = {asked.options[label] for label in asked.answer}
        for moved in (reordered(asked, order) for order in rotations(asked)):
            assert list(moved.options) == list(asked.options)
            assert Counter(moved.options.values()) == Counter(asked.options.values())
            assert {moved.options[label] for label in moved.answer} == right
        if labels := staying(asked):
            stays[asked.id] = labels
        assert (shuffled(asked) == asked) == (asked.id == "mc-2987")
    assert stays.pop("mc-2987") == "ABCDE"  # each option is about the step that has its letter
    lasts = {q.id: list(q.options.items())[-1] for q in questions}
    above = {key: label for key, (label, text) in lasts.items() if text.startswith(("以上", "都"))}
    del above["mc-0353"]  # about the upper airway
    assert stays == above and len(stays) == 103
