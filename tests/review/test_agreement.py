import numpy as np
import pytest
from scipy import stats

from pediabench_lm.review.agreement import agreement_of


def test_agreement_matches_the_libraries():
    from sklearn.metrics import cohen_kappa_score

    chance = np.random.default_rng(0)
    people = chance.integers(0, 6, 80)
    judge = (people + chance.integers(-1, 3, 80)).clip(0, 5)
    found = agreement_of(people, judge)
    assert found.kappa == pytest.approx(cohen_kappa_score(people, judge, weights="quadratic"))
    assert found.spearman == pytest.approx(stats.spearmanr(people, judge).statistic)
    assert found.pearson == pytest.approx(stats.pearsonr(people, judge).statistic)
    by_t = stats.ttest_rel(judge, people).confidence_interval()
    assert found.bias_interval == pytest.approx(by_t, abs=0.03)


def test_what_is_undefined_is_none():
    found = agreement_of([0.1] * 12, [3, 4] * 6)
    assert (found.kappa, found.spearman, found.pearson, found.kappa_interval) == (None,) * 4
    assert agreement_of([1, 2, 3], [1, 2, 4]).bias_interval is None
