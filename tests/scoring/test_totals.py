import pytest

from pediabench_lm.core.records import QuestionType
from pediabench_lm.scoring.paper import PAPER_MAX_POINTS, paper_results
from pediabench_lm.scoring.rules import objective_total, total, total_raw


def test_both_totals_of_the_papers_twenty_models():
    assert list(PAPER_MAX_POINTS.values()) == [300, 4351.5, 849, 7825, 670]
    assert len(paper_results()) == 20
    for result in paper_results():
        assert total(result.scores) == pytest.approx(result.total, abs=0.01)
        assert total_raw(result.points, PAPER_MAX_POINTS) == pytest.approx(
            result.total_raw, abs=0.01
        )


def test_the_objective_total():
    scores = dict(zip(QuestionType, (0.3, 0.6, 0.9), strict=False))
    assert objective_total(scores) == pytest.approx((3 + 24 + 9) / 0.6)
