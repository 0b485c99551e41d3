import math

import pytest

from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.models.backend import reply_from_likelihoods


@pytest.mark.parametrize(
    ("key", "probabilities", "reply"),
    [
        ("A", [0.1, 0.2, 0.3, 0.2, 0.2], "C"),
        ("AB", [0.01, 0.9, 0.02, 0.06, 0.01], "BD"),
        ("AB", [0.25, 0.3, 0.1, 0.3, 0.05], "ABD"),
        ("ABCDE", [0.25, 0.3, 0.1, 0.3, 0.05], "ABD"),
        ("A", [0.5, math.nan, 0.1, 0.1, 0.1], None),
    ],
)
def test_the_choice(key, probabilities, reply):
    question = Question("mc-0002", QuestionType.MC, None, "题", key, dict.fromkeys("ABCDE", "项"))
    found = reply_from_likelihoods(question, [math.log(p) - 900 for p in probabilities])
    assert (found and found.text) == reply
