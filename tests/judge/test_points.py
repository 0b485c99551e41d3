from dataclasses import replace

import pytest

from pediabench_lm.core.records import Ungraded, Verdict
from pediabench_lm.core.text import fingerprint
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.rubric import load_rubric
from pediabench_lm.judge.settings import JudgeSettings
from tests.support.chat_server import chat_server
from tests.support.judges import case, essay, marking

REFERENCE = "（1）保暖。（2）喂养。（3）吸氧。（4）补液。"
QUESTION = replace(essay(1)[0], answer=REFERENCE)
FORMAT = load_rubric("points").task(QUESTION, "保暖").format
CODE_LINE = f"校验码：{FORMAT.code}"
MARKS = "要点1：已答到\n要点2：已答到\n要点3：未答到\n要点4：有矛盾\n有害错误：无"


def test_the_prompts_and_the_sum_are_those_of_their_version():
    """When this fails, give the rubric a new name: its grades are no longer comparable."""
    rubric = load_rubric("points")
    parts = [vars(rubric.points)]
    for question, reply in (essay(1), case(1)):
        task = rubric.task(question, reply.text)
        form = task.format
        parts += [task.material, form.instructions(), form.reminder(), form.local_instructions()]
        parts += map(vars, form.blanks())
    assert fingerprint(parts)[:12] == "552f88bc2135"


def test_code_does_the_sum():
    marks = ("covered", "covered", "missed", "contradicted")
    assert FORMAT.read(f"理由：要点4答反了。\n{CODE_LINE}\n{MARKS}", "m") == Verdict(
        1.88, "m", "要点4答反了。", marks=marks, harmful=False
    )


@pytest.mark.parametrize(
    ("marks", "harmful", "essay_score", "case_score"),
    [
        ("covered covered", False, 5, 10),
        ("covered covered", True, 2, 4),
        ("covered missed missed missed", True, 1.25, 2.5),
        ("missed contradicted", False, 0, 0),
    ],
)
def test_harm_limits_a_grade_and_none_is_below_zero(marks, harmful, essay_score, case_score):
    rule, types = load_rubric("points").points, (essay(1)[0].type, case(1)[0].type)
    assert [rule.score(kind, marks.split(), harmful) for kind in types] == [essay_score, case_score]


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>{CODE_LINE}\n要点1：未答到</think>{CODE_LINE}\n{MARKS}",
        f"要点1：未答到\n**{CODE_LINE}**\n\n"
        + MARKS.replace("要点", "- **要点 ").replace("：", "**: "),
        f"{CODE_LINE}\n" + MARKS.replace("：", "：\u200e").replace("2", "\u2060２"),
        f"{CODE_LINE}\n" + "\r\n".join(reversed(MARKS.splitlines())),
    ],
)
def test_harmless_formatting_changes_nothing(reply):
    assert FORMAT.read(reply, "m").marks == ("covered", "covered", "missed", "contradicted")


@pytest.mark.parametrize(
    "reply",
    [
        MARKS,
        f"校验码：ffffffff\n{MARKS}",
        f"{MARKS}\n{CODE_LINE}",
        FORMAT.instructions(),
        f"{CODE_LINE}\n" + MARKS.replace("要点3：未答到\n", ""),
        f"{CODE_LINE}\n" + MARKS.replace("\n有害错误：无", ""),
        f"{CODE_LINE}\n" + MARKS.replace("未答到", "部分答到"),
        f"{CODE_LINE}\n" + MARKS.replace("未答到", "已答到（部分）"),
        f"{CODE_LINE}\n" + MARKS.replace("未答到", "有"),
        f"{CODE_LINE}\n" + MARKS.replace("：无", "：有矛盾"),
        f"{CODE_LINE}\n{MARKS}\n要点5：已答到",
        f"{CODE_LINE}\n{MARKS}\n要点1：未答到",
        f"{CODE_LINE}\n{MARKS}\n再想想，要点1其实没有答到。",
    ],
)
def test_doubtful_marks_are_no_verdict(reply):
    assert isinstance(FORMAT.read(reply, "m"), Ungraded)


def test_a_local_judges_marks_are_its_likeliest_words():
    chances = [[0.6, 0.2, 0], [0.1, 0.2, 0.7], [0.3, 0.5, 0.2], [0.9, 0, 0.1], [0.1, 0.3]]
    verdict = FORMAT.weigh(chances, "m")
    assert verdict.marks == ("covered", "contradicted", "missed", "covered")
    assert (verdict.score, verdict.harmful) == (1.88, True)
    assert "75%, 70%, 50%, 90%" in verdict.reason
    assert [notice.code for notice in verdict.notices] == ["judge_prefers_no_score"]


def test_a_served_judge_is_asked_again_and_its_marks_are_cached():
    sound = marking(harmful=lambda task: "不喂养" in task.answer)
    answers = [essay(1, "保暖，不喂养"), essay(2, "保暖"), essay(3, "")]
    with chat_server(lambda r: sound(r) if "务必" in r.prompt else "综合评分：5") as server:
        settings = JudgeSettings("m", server.url, rubric="points")
        first, again = (grade_answers(answers, settings) for _ in range(2))
    assert (first.calls, again.calls, again.verdicts) == (4, 0, first.verdicts)
    assert [(v.score, v.marks, v.harmful) for v in first.verdicts.values()] == [
        (1.25, ("covered", "contradicted"), True),
        (2.5, ("covered", "missed"), False),
        (0, (), None),
    ]


@pytest.mark.parametrize(
    ("models", "mark", "harmful"), [("ab", "missed", True), ("abc", "covered", False)]
)
def test_a_jury_shows_its_majority_and_a_tie_goes_against_the_answer(models, mark, harmful):
    def script(request):
        reply = marking()(request)
        strict = reply.replace("已答到", "未答到").replace("：无", "：有")
        return strict if request.model == "a" else reply

    with chat_server(script) as server:
        settings = JudgeSettings(tuple(models), server.url, rubric="points")
        [verdict] = grade_answers([essay(1, "保暖")], settings).verdicts.values()
    assert (verdict.marks, verdict.harmful) == ((mark, "missed"), harmful)
    assert verdict.score == pytest.approx(2.5 * (len(models) - 1) / len(models))
