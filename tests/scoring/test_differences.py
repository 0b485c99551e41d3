from dataclasses import replace

import numpy as np
import pytest

from pediabench_lm.core.records import Group, Question, QuestionType, Reply
from pediabench_lm.scoring.differences import paired_differences
from pediabench_lm.scoring.intervals import Stratum, resample
from pediabench_lm.scoring.paired_draws import ResampledRun
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.scored import grade_run
from tests.support.runs import scripted_run

MC = QuestionType.MC


def graded(credits, per_case=1):
    questions = (
        Question(f"mc-{n}", MC, Group.ND, f"{n // per_case:05d}" * 40, "A")
        for n in range(len(credits))
    )
    return [Grade(q, Reply(""), True, "A", int(c)) for q, c in zip(questions, credits, strict=True)]


def test_swapping_the_runs_mirrors_every_figure():
    first, second = (grade_run(scripted_run(name, graded=True)) for name in "ab")
    options = {
        "failed": {"mc-9999": Group.ND},
        "full_sizes": {k: k.official_count for k in QuestionType},
    }
    forward = paired_differences(first, second, **options)
    assert forward.total.difference and len(forward.groups) == 12
    assert paired_differences(second, first, **options) == forward.reversed()


@pytest.mark.parametrize(("size", "per_case"), [(8, 1), (300, 1), (300, 5)])
def test_it_agrees_with_resampling_the_gains_themselves(size, per_case):
    chance = np.random.default_rng(size)
    first, second = (np.repeat(chance.random(size // per_case) < p, per_case) for p in (0.5, 0.6))
    gains = (second.astype(int) - first).reshape(-1, per_case).sum(axis=1)
    expected = resample([Stratum([(gain, per_case) for gain in gains])], signed=True)
    found = paired_differences(graded(first, per_case), graded(second, per_case)).types[MC]
    assert found.difference == pytest.approx(expected.score)
    assert found.interval == pytest.approx(expected.interval, abs=0.05 * np.ptp(expected.interval))


@pytest.mark.parametrize("kept", [10, 55])
def test_questions_that_one_run_lacks_leave_no_trace(kept):
    chance = np.random.default_rng(0)
    first, second = (graded(chance.random(60) < 0.5, per_case=2) for _ in "ab")
    found = paired_differences(first, second[:kept]).types[MC]
    expected = paired_differences(first[:kept], second[:kept]).types[MC]
    assert (found.questions, found.p_value) == (kept, expected.p_value)
    assert found.interval == pytest.approx(expected.interval, abs=2e-6)


def test_a_run_is_resampled_once_for_all_its_pairs(monkeypatch):
    runs, drawn, draw = [ResampledRun(graded([n, 1, 0])) for n in (0, 1, 0)], [], ResampledRun._draw
    monkeypatch.setattr(ResampledRun, "_draw", lambda *given: drawn.append(given) or draw(*given))
    for first, second in ((0, 1), (0, 2), (1, 2)):
        paired_differences(runs[first], runs[second])
    assert len(drawn) == 3


def test_an_ungraded_answer_leaves_its_type_out_only_if_it_is_shared():
    first = graded([1, 0, 1])
    second = [*first[:2], replace(first[2], credit=None)]
    assert not paired_differences(first, second).types
    assert paired_differences(first[:2], second).types[MC].questions == 2
