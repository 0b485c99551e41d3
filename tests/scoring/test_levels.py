import random

import pytest

from pediabench_lm.core.records import WEIGHTED_TYPES, QuestionType
from pediabench_lm.scoring.weights import PAPER_LEVEL_COUNTS, level_of, paper_score_bounds


def test_every_count_in_a_panel_of_twenty():
    weights = [level_of(1 - right / 20).weight for right in range(21)]
    assert weights == [2] * 5 + [1.5] * 6 + [1] * 6 + [0.5] * 4


@pytest.mark.parametrize("kind", WEIGHTED_TYPES)
def test_the_bounds_hold_for_random_assignments_of_levels(kind):
    chance = random.Random(0)
    weights = [level.weight for level, n in PAPER_LEVEL_COUNTS[kind].items() for _ in range(n)]
    assert len(weights) == kind.official_count
    for correct in [0, 1, len(weights), *chance.sample(range(len(weights)), 200)]:
        low, high = paper_score_bounds(kind, correct)
        assert low <= sum(chance.sample(weights, correct)) / sum(weights) <= high


def test_the_bounds_are_exact():
    lightest, heaviest = 19 * 0.5 + 1, 7 * 2 + 13 * 1.5
    assert paper_score_bounds(QuestionType.TOF, 20) == (lightest / 300, heaviest / 300)
