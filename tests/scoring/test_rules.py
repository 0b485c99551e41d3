from dataclasses import replace

import pytest

from pediabench_lm.core.messages import verbatim
from pediabench_lm.core.records import Question, QuestionType, Reply, Ungraded, Verdict
from pediabench_lm.scoring.rules import grade_reply, pairing_points
from pediabench_lm.scoring.weights import Level

OPTIONS = {"A": "甲", "B": "乙", "C": "丙"}
ESSAY = Question("es-0002", QuestionType.ES, None, "题", "参考")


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
