import pytest
from lm_eval.api.metrics import mean_stderr

from pediabench_lm.harness.metrics import weighted_score, weighted_score_stderr


def test_weights_count():
    assert weighted_score([(2, 2), (0, 0.5)]) == 0.8


def test_with_equal_weights_the_error_is_lm_evals_own():
    marks = [1, 0, 0, 1, 1, 1, 0]
    items = [(1.5 * mark, 1.5) for mark in marks]
    assert weighted_score_stderr(items) == pytest.approx(mean_stderr(marks))
    assert weighted_score_stderr(items[:1]) == "N/A"
