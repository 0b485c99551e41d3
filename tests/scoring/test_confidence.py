import math
import random
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import Question, QuestionType, Reply
from pediabench_lm.models.backend import reply_from_likelihoods
from pediabench_lm.scoring.confidence import confidence_of
from pediabench_lm.scoring.rules import grade_reply
from tests.support.runs import scripted_run

MC = QuestionType.MC


def graded(number, key, chance_of_a):
    question = Question(f"mc-{number}", MC, None, "题", key, {"A": "甲", "B": "乙"})
    logs = [math.log(share) - 50 for share in (chance_of_a, 1 - chance_of_a)]
    return grade_reply(question, reply_from_likelihoods(question, logs))


def test_the_figures_by_hand():
    grades = [graded(1, "A", 0.95), graded(2, "B", 0.95), graded(3, "B", 0.35)]
    left_out = [graded(4, "AB", 0.5), replace(grades[0], reply=Reply("A"))]
    found = confidence_of([*grades, *left_out], 0)[MC]
    assert [(b.low, b.questions, b.accuracy) for b in found.bins] == [(0.6, 1, 1), (0.9, 2, 0.5)]
    assert (found.questions, found.confidence) == (3, pytest.approx(0.85))
    assert found.ece == pytest.approx((0.35 + 2 * 0.45) / 3)
    assert found.brier == pytest.approx(2 * (0.05**2 + 0.95**2 + 0.35**2) / 3)
    assert confidence_of(left_out, 0) == {}


@pytest.mark.parametrize("excess", [0, 0.2])
def test_overconfidence_is_told_from_chance(excess):
    luck = random.Random(0)
    claims = [luck.uniform(0.5, 0.99) for _ in range(400)]
    grades = [graded(n, "AB"[luck.random() > p - excess], p) for n, p in enumerate(claims)]
    found = confidence_of(grades, 0)[MC]
    assert found.interval[0] < excess < found.interval[1] < excess + 0.1
    assert (found.ece > 2 * found.ece_by_chance) == bool(excess)


def test_probabilities_are_stored_and_reported(tmp_path):
    run = scripted_run(types=[MC])
    replies = {
        key: reply_from_likelihoods(q, [0.0 if label == "A" else -1.0 for label in q.options])
        for key, q in run.questions.items()
    }
    written = pb.write_report(replace(run, replies=replies), tmp_path)
    again = pb.score(tmp_path)
    assert all(again.run.replies[k].probabilities == r.probabilities for k, r in replies.items())
    assert again.card.calibration[MC] == written.card.calibration[MC]
    assert "Calibration of the probabilities" in (tmp_path / "report.md").read_text("utf-8")
