import random

import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import WEIGHTED_TYPES, QuestionType
from pediabench_lm.scoring.weights import PAPER_LEVEL_COUNTS, Level, level_of, paper_score_bounds

MC_COUNTS = [534, 1360, 1279, 403]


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


@pytest.mark.parametrize("right", [0, 1, 2, *range(50, 3575, 250), 3574, 3575])
def test_the_estimate_rises_with_accuracy_and_lies_within_the_exact_bounds(right):
    here, above = (pb.estimate_weighted_score(n / 3576, MC_COUNTS) for n in (right, right + 1))
    assert paper_score_bounds(QuestionType.MC, right)[0] - 1e-9 <= here <= right / 3576
    assert here < above


def test_with_one_level_the_estimate_is_the_accuracy():
    assert pb.estimate_weighted_score(0.37, [0, 0, 9, 0]) == pytest.approx(0.37)


@pytest.mark.parametrize(
    "arguments", [(60, MC_COUNTS), (float("nan"), MC_COUNTS), (0.5, [1, 2]), (0.5, [0] * 4)]
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(pb.InputError, match=r"`accuracy`|`level_counts`"):
        pb.estimate_weighted_score(*arguments)


@pytest.mark.parametrize("kind", ["tof", "mc"])
def test_on_the_authors_sample_the_estimate_beats_plain_accuracy(official, sample_folder, kind):
    card = pb.score(sample_folder / "sample.xlsx", difficulty_column="pass-rate").card
    part, counts = card.types[kind], {k: v.questions for k, v in card.levels[kind].items()}
    estimate = pb.estimate_weighted_score(part.accuracy, [counts.get(k, 0) for k in Level])
    assert abs(estimate - part.score) < 0.02 < abs(part.accuracy - part.score)
