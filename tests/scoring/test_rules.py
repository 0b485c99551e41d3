from dataclasses import replace

import pytest

from pediabench_lm.core.messages import verbatim
from pediabench_lm.core.records import Question, QuestionType, Reply, Ungraded, Verdict
from pediabench_lm.scoring.rules import (
    follows_format,
    grade_reply,
    objective_total,
    pairing_points,
)
from pediabench_lm.scoring.weights import Level

OPTIONS = {"A": "甲", "B": "乙", "C": "丙"}
ESSAY = Question("es-0002", QuestionType.ES, None, "题", "参考")
CHOICE = Question(
    "mc-0002", QuestionType.MC, None, "诊断是", "B", {"A": "麻疹", "B": "风疹", "C": "水痘"}
)
STATEMENT = Question("tof-0002", QuestionType.TOF, None, "麻疹经呼吸道传播。", "对")


def choice(key):
    return Question("mc-0002", QuestionType.MC, None, "题", key, OPTIONS)


def pairing(answers, candidates):
    pairs = {"candidates": tuple(candidates), "pair_answers": tuple(answers)}
    return Question("pa-0002", QuestionType.PA, None, "题", "", **pairs)


@pytest.mark.parametrize(
    ("key", "reply", "outcome", "points"),
    [
        ("B", "B", "right", 1.5),
        ("B", "A", "wrong", 0),
        ("B", "AB", "wrong", 0),
        ("AB", "B、A", "right", 1.5),
        ("AB", "A", "wrong", 0),
        ("B", "我不知道", "unanswered", 0),
    ],
)
def test_a_choice_earns_its_weight_or_nothing(key, reply, outcome, points):
    grade = grade_reply(choice(key), Reply(reply), level=Level.DIFFICULT)
    assert (grade.outcome, grade.points, grade.max_points) == (outcome, points, 1.5)


def test_a_blocked_reply_earns_nothing_whatever_came_through():
    assert grade_reply(choice("B"), Reply("B", "blocked")).outcome == "unanswered"


@pytest.mark.parametrize(
    ("given", "points"),
    [
        ("甲乙丙", (3, 3)),
        ("丙乙甲", (1, 1)),
        ("丙甲乙", (0, 0)),
        ("甲丙乙", (1, 0)),  # the candidates' own order
        ("甲甲甲", (1, 0)),
        ("甲乙丁", (1, 0)),
        (["甲", "乙", None], (1, 0)),
    ],
)
def test_pairing(given, points):
    assert pairing_points(pairing("甲乙丙", "甲丙乙"), list(given)) == points


def test_pairs_are_compared_by_text():
    question = pairing(["Ⅲ 期", "III期", "++"], ["Ⅲ 期", "III期", "++"])
    assert pairing_points(question, ["III期", "Ⅲ 期", "++"]) == (3, 3)
    assert pairing_points(question, ["Ⅲ 期", "III期", "+++"]) == (1, 0)


@pytest.mark.parametrize(
    ("reply", "verdict", "outcome", "points"),
    [
        ("回答", None, "ungraded", None),
        ("回答", Ungraded(verbatim("timeout")), "ungraded", None),
        ("回答", Verdict(3.5, "j"), "partial", 3.5),
        ("回答", Verdict(0, "j"), "wrong", 0),
        (" \n", None, "unanswered", 0),
        ("<think>还在想", None, "unanswered", 0),
    ],
)
def test_an_ungraded_essay_is_not_a_zero(reply, verdict, outcome, points):
    grade = grade_reply(ESSAY, Reply(reply), verdict)
    assert (grade.outcome, grade.points) == (outcome, points)


def test_letters_name_no_candidate_when_the_order_shown_is_unknown():
    known = replace(pairing(["麻疹", "水痘"], ["麻疹", "水痘"]), blanks=("", ""))
    assert grade_reply(known, Reply("1. A\n2. B")).points == 3
    assert grade_reply(replace(known, text=""), Reply("1. A\n2. B")).points == 0
    assert grade_reply(replace(known, text=""), Reply("1. A. 麻疹\n2. B. 水痘")).points == 3


def test_the_objective_total():
    scores = dict(zip(QuestionType, (0.3, 0.6, 0.9), strict=False))
    assert objective_total(scores) == pytest.approx((3 + 24 + 9) / 0.6)


@pytest.mark.parametrize(
    ("question", "reply", "places"),
    [
        (CHOICE, "B", {"alone", "first"}),
        (CHOICE, " **Ｂ**。", {"alone", "first"}),
        (CHOICE, "A、B", {"alone", "first"}),
        (CHOICE, "答案：B", {"alone", "first", "last"}),
        (CHOICE, "B. 风疹", {"first"}),
        (CHOICE, "B\n理由：A不符。", {"first"}),
        (CHOICE, "耳后淋巴结肿大。\n**答案：** B", {"last"}),
        (CHOICE, "耳后淋巴结肿大，选B", set()),
        (CHOICE, "风疹", set()),
        (CHOICE, "A\n等等，应该选B。", set()),
        (CHOICE, "", set()),
        (STATEMENT, "对。", {"alone", "first"}),
        (STATEMENT, "对。经飞沫传播。", {"first"}),
        (STATEMENT, "对于麻疹，这句话正确。", set()),
        (STATEMENT, "正确", set()),
    ],
)
def test_the_formats_that_a_reply_follows(question, reply, places):
    grade = grade_reply(question, Reply(reply))
    assert {p for p in ("alone", "first", "last") if follows_format(grade, p)} == places


def test_a_judges_reading_is_never_in_the_format_asked_for():
    grade = grade_reply(CHOICE, Reply("B。\n答案：A"), judges_reading="B")
    assert (grade.rule, grade.outcome) == ("judge", "right")
    assert not follows_format(grade, "first")
