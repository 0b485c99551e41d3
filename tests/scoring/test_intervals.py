from dataclasses import replace

import numpy as np
import pytest

from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.intervals import Stratum, resample
from pediabench_lm.scoring.rules import grade_reply, total
from pediabench_lm.scoring.tallies import AS_THEY_ARE, by_shares
from scripts.validate_estimates import interval_coverage

TRIALS = 1000


def population(outcomes, shares):
    """A kind of question: its (points, possible) outcomes, and how often each occurs."""
    return np.array(outcomes, dtype=float), np.array(shares) / sum(shares)


RIGHT_OR_WRONG = population([(0, 1), (1, 1)], [3, 7])
WEIGHTED = population([(0, 0.5), (0.5, 0.5), (0, 1), (1, 1), (0, 2), (2, 2)], [1, 9, 8, 12, 8, 2])
PAIRS = population([(0, 3), (1, 3), (3, 3)], [2, 5, 3])
ESSAYS = population([(n, 5) for n in range(6)], [1, 2, 4, 6, 5, 2])
CASES = population([(n, 10) for n in range(0, 11, 2)], [1, 2, 4, 6, 5, 2])
TYPES = dict(zip(QuestionType, (RIGHT_OR_WRONG, WEIGHTED, PAIRS, ESSAYS, CASES), strict=True))


def expected(kind):
    return kind[1] @ kind[0]


def sampled(kind, size, chance):
    counts = chance.multinomial(size, kind[1])
    return Stratum([o for o, n in zip(kind[0].tolist(), counts, strict=True) for _ in range(n)])


def coverage(truth, draw_strata, trials=TRIALS):
    chance = np.random.default_rng(1)
    found = (resample(draw_strata(chance), int(chance.integers(2**31))) for _ in range(trials))
    return sum(low <= truth <= high for low, high in (r.interval for r in found)) / trials


@pytest.mark.parametrize(
    ("kind", "size"), [(RIGHT_OR_WRONG, 258), (WEIGHTED, 3576), (PAIRS, 283), (CASES, 67)]
)
@pytest.mark.slow
def test_type_intervals_cover_the_truth(kind, size):
    points, possible = expected(kind)
    assert 0.93 <= coverage(points / possible, lambda c: [sampled(kind, size, c)]) <= 0.975


@pytest.mark.slow
def test_group_intervals_cover_the_truth():
    strata = list(zip(TYPES.values(), (21, 295, 20, 138), strict=False))
    points, possible = sum(size * expected(kind) for kind, size in strata)
    found = coverage(points / possible, lambda c: [sampled(*stratum, c) for stratum in strata])
    assert 0.93 <= found <= 0.97


@pytest.mark.slow
def test_the_totals_interval_covers_the_truth():
    truth = total({name: np.divide(*expected(kind)) for name, kind in TYPES.items()})

    def whole(chance):
        strata = {name: sampled(kind, name.official_count, chance) for name, kind in TYPES.items()}
        return by_shares(strata, list(strata))

    assert 0.93 <= coverage(truth / 100, whole) <= 0.97


@pytest.mark.parametrize("size", [1, 5, 12])
@pytest.mark.parametrize("truth", [0.05, 0.5, 0.95])
@pytest.mark.slow
def test_small_samples_are_covered_over_the_whole_scale(truth, size):
    found = interval_coverage(truth, size, trials=300)
    assert min(found.values()) >= 0.92


def test_questions_of_one_case_count_as_one():
    story = "患儿，男，3岁，因发热、咳嗽三天入院，查体可闻及湿啰音，"
    question = load_questions(QuestionType.MC)[0]

    def interval(text_of):
        questions = [replace(question, id=f"mc-{n}", text=text_of(n)) for n in range(200)]
        replies = [Reply(question.answer if n < 100 else "") for n in range(200)]
        strata = AS_THEY_ARE.strata(map(grade_reply, questions, replies))
        return np.ptp(resample(list(strata.values())).interval)

    apart = interval(lambda n: f"{n}{story}")
    together = interval(lambda n: f"{'（多选）' * (n % 2)}{n // 4}{story}问题{n}")
    assert together / apart == pytest.approx(2, abs=0.15)


def test_a_unanimous_small_sample_is_not_certain():
    low, high = resample([Stratum([(1, 1)] * 5)]).interval
    assert (low, high) == (pytest.approx(0.53, abs=0.04), 1)


def test_the_same_result_has_one_interval_however_it_is_made_up():
    none_of_four = resample([Stratum([(0, 1)] * 4)]).interval
    assert resample([Stratum([(0, 1)] * 3), Stratum([(0, 1)])]).interval == none_of_four
    assert resample([Stratum([(0, 5)] * 4)]).interval == none_of_four


def test_the_seed_and_not_the_order_decides():
    items = [(n % 4, 3) for n in range(50)]
    found = resample([Stratum(items)]).interval
    assert found == resample([Stratum(items[::-1])]).interval
    assert found != resample([Stratum(items)], seed=1).interval
