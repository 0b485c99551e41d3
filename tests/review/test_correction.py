import runpy
from pathlib import Path

import numpy as np
import pytest

from pediabench_lm import InputError, correct_judge_mean

SCRIPT = Path(__file__).parents[2] / "scripts" / "validate_correction.py"


def test_a_judge_that_is_only_too_generous_is_corrected_exactly():
    people = [n % 5 for n in range(200)]
    human = [grade if n < 33 else None for n, grade in enumerate(people)]
    for judge in ([grade + 1 for grade in people], [20 * grade for grade in people]):
        mean, low, high = correct_judge_mean(judge, human)
        assert mean == pytest.approx(2)
        assert 1.8 < low < 2 < high < 2.2


def test_a_constant_judge_leaves_peoples_mean():
    assert correct_judge_mean([4.1] * 50, [1, 2, 3, 5] * 5 + [None] * 30)[0] == 2.75


def test_grading_everything_leaves_no_error_and_agreeing_on_a_few_does():
    assert correct_judge_mean([5, 5], [1, 2]) == (1.5, 1.5, 1.5)
    mean, low, high = correct_judge_mean([5] * 99 + [0], [5] * 20 + [float("nan")] * 80)
    assert low < 4.9 and mean == high == 5


@pytest.mark.parametrize(
    ("judge", "human", "words"),
    [
        ([1, 2, 3], [1, 2], "equal length"),
        ([1, 2, 3, 4], [1, 2, None, None], "at least 3"),
        ([], [], "at least 3"),
        ([1, 2, None], [1, 2, 3], "Every answer"),
        ([1, 2, 3], [1, 2, "four"], "numbers"),
        (3, 3, "numbers"),
    ],
)
def test_bad_lists_are_refused(judge, human, words):
    with pytest.raises(InputError, match=words):
        correct_judge_mean(judge, human)


def test_error_and_coverage_on_real_grades(grade_pairs_file):
    script = runpy.run_path(str(SCRIPT))
    pairs = script["read_pairs"](grade_pairs_file)
    results = {n: script["own_answers"](pairs.judge, pairs.people, n) for n in (30, 100, 200)}
    assert results[100].corrected <= 2.1
    assert all(0.93 <= result.coverage <= 0.97 for result in results.values())
    shuffled = np.random.default_rng(0).permutation(pairs.judge)
    useless = script["own_answers"](shuffled, pairs.people, 30)
    assert useless.corrected < 1.01 * useless.people_alone and useless.coverage > 0.93
