import csv

import pytest

from pediabench_lm.core.messages import verbatim
from pediabench_lm.core.records import Ungraded, Verdict
from pediabench_lm.review.judge_agreement import (
    GradedAnswer,
    measure_agreement,
    read_graded_answers,
)
from tests.support.judges import case, essay


def agreement(people, judge, make=essay):
    answers = [GradedAnswer(*make(number), score) for number, score in enumerate(people)]
    verdicts = {
        answer.question.id: Ungraded(verbatim("failed")) if score is None else Verdict(score, "m")
        for answer, score in zip(answers, judge, strict=True)
    }
    return measure_agreement(answers, verdicts)


def test_the_figures_match_a_calculation_by_their_definitions():
    # The grades 2 and 3 are never used, and must still count as distance.
    people, judge = [0, 1, 4, 5], [1, 0, 4.5, 4]
    rounded = [1, 0, 5, 4]
    observed = sum((a - b) ** 2 for a, b in zip(people, rounded, strict=True)) / 4
    by_chance = sum((a - b) ** 2 for a in people for b in rounded) / 16
    [row] = agreement(people, judge).types
    assert row.kappa == pytest.approx(1 - observed / by_chance)
    assert row.spearman == pytest.approx(1 - 6 * 4 / (4 * 15))
    assert (row.mean_error, row.bias) == (3.5 / 4, -0.5 / 4)


@pytest.mark.parametrize(
    ("people", "judge", "conclusion"),
    [
        ([0, 5, 10] * 10, [1, 5, 9] * 10, "PASS"),
        ([0, 5, 10] * 10, [7] * 30, "FAIL"),
        ([0, 5, 10] * 10, [10, 5, 0] * 10, "FAIL"),
        ([0, 5, 10] * 9, [0, 5, 10] * 9, "INCONCLUSIVE"),
        ([5] * 30, [5] * 30, "INCONCLUSIVE"),
        ([0, 5, 10] * 11, [0, 5, 10] * 10 + [0, 5, None], "INCOMPLETE"),
    ],
)
def test_conclusions(people, judge, conclusion):
    result = agreement(people, judge, case)
    assert result.conclusion().startswith(conclusion)
    assert result.passed == (conclusion == "PASS")
    assert "nan" not in str(result)


def test_a_judge_can_be_checked_on_two_models_answers_and_two_raters(tmp_path):
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [["es-0002", "甲", "张", 4], ["es-0002", "乙", "张", 1], ["es-0002", "甲", "李", 5]]
        csv.writer(file).writerows([["id", "模型回答", "评分人", "人工评分"], *rows])
    graded = read_graded_answers([tmp_path / "a.csv"]).answers
    found = [(answer.reply.text, answer.people_score) for answer in graded]
    assert found == [("甲", 4.5), ("乙", 1)]
    verdicts = {a.question.id: Verdict(score, "m") for a, score in zip(graded, (5, 1), strict=True)}
    result = measure_agreement(graded, verdicts)
    assert result.types[0].bias == 0.25 and "张 / 李" in str(result)
