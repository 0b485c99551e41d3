from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.records import Question, QuestionType, Reply
from pediabench_lm.scoring.rules import follows_format, grade_reply
from tests.support.reports import with_provenance
from tests.support.runs import scripted_run

MC = QuestionType.MC
CHOICE = Question("mc-0002", MC, None, "诊断是", "B", {"A": "麻疹", "B": "风疹", "C": "水痘"})
STATEMENT = Question("tof-0002", QuestionType.TOF, None, "麻疹经呼吸道传播。", "对")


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
def test_formats(question, reply, places):
    grade = grade_reply(question, Reply(reply))
    assert {p for p in ("alone", "first", "last") if follows_format(grade, p)} == places


@pytest.mark.parametrize(("style", "strict"), [("answer", 2), ("paper", 6), ("custom", None)])
def test_the_strict_score_follows_the_runs_prompt_style(style, strict):
    run = scripted_run(types=[MC], limit=10)
    forms = ["{}"] * 2 + ["{}。理由：略"] * 4 + ["故选{}"] * 3 + ["？"]
    replies = {
        q.id: Reply(f.format(q.answer)) for (q, _), f in zip(run.answers(), forms, strict=True)
    }
    setups = {
        MC: run.provenance.setups[MC].model_copy(update={"prompt_style": style, "prompt": "x"})
    }
    part = api.score(with_provenance(replace(run, replies=replies), setups=setups)).card.types[MC]
    asked = part.strict_format
    assert (part.score, asked and asked.followed) == (0.9, strict)
    assert (asked and asked.score) == (strict and pytest.approx(strict / 10))
    assert part.rules == {"alone": 2, "opening": 4, "declared": 3, "none": 1}


def test_a_judges_reading_is_never_in_the_format_asked_for():
    grade = grade_reply(CHOICE, Reply("B。\n答案：A"), judges_reading="B")
    assert (grade.rule, grade.outcome) == ("judge", "right")
    assert not follows_format(grade, "first")
