from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import OBJECTIVE_TYPES, JudgeIdentity, QuestionType, Reply
from tests.support.reports import with_provenance
from tests.support.runs import scripted_run, wrong_reply

MC = QuestionType.MC


def pair(*runs):
    return pb.compare(runs).pairs[0]


def test_the_difference_is_the_second_less_the_first():
    comparison = pb.compare([scripted_run(n, s, graded=True) for n, s in (("a", 0.2), ("b", 0.9))])
    (first, second), found = (run.card for run in comparison.runs), comparison.pairs[0]
    assert found.comparable
    assert found.differences.total.difference == pytest.approx(second.total - first.total)
    assert found.differences.total.real
    for group, difference in found.differences.groups.items():
        expected = second.groups[group].score - first.groups[group].score
        assert difference.difference == pytest.approx(expected)


def test_pairing_sees_a_gap_that_overlapping_intervals_hide(official):
    better = scripted_run(types=(MC,))
    right = [q for q, reply in better.answers() if reply.text == q.answer][:25]
    worse = replace(better, replies=better.replies | {q.id: Reply(wrong_reply(q)) for q in right})
    comparison = pb.compare([worse, better])
    low, high = (run.card.types[MC].interval for run in comparison.runs)
    assert low[1] > high[0]
    assert comparison.pairs[0].differences.types[MC].real
    assert comparison.pairs[0].differences.questions == tuple(q.id for q in right)


def test_equal_models_seldom_differ_in_any_group(official):
    runs = [scripted_run(f"m{n}", types=(MC,)) for n in range(7)]
    groups = [list(found.differences.groups.values()) for found in pb.compare(runs).pairs]
    uncorrected = sum(any(d.p_value < 0.05 for d in family) for family in groups)
    assert sum(any(d.real for d in family) for family in groups) <= 3 < uncorrected


def test_a_run_does_not_differ_from_itself():
    comparison = pb.compare([scripted_run(limit=4), scripted_run(limit=4)])
    text = pb.render_comparison(comparison)
    assert "  higher" not in text and "  lower" not in text and "not significant" in text
    assert "their points differ: 0." in text
    found = comparison.pairs[0].differences
    assert (found.objective_total.difference, found.objective_total.real) == (0, False)
    assert (found.total, found.questions, tuple(found.types)) == (None, (), OBJECTIVE_TYPES)


def test_what_makes_runs_incomparable_is_flagged():
    run = scripted_run(graded=True, limit=2)
    setups, data = run.provenance.setups, run.provenance.data
    others = {
        "Different data for MC": with_provenance(
            run, data=replace(data, hashes=data.hashes | {MC: "x"})
        ),
        "Different weights": replace(run, table=pb.calibrate([run])),
        "Different few-shot examples": with_provenance(
            run,
            setups=setups
            | {MC: setups[MC].model_copy(update={"num_fewshot": 5, "fewshot_seed": 1})},
        ),
        "Unknown prompts": with_provenance(run, setups={}),
        "Different judges": with_provenance(run, judge=JudgeIdentity("people")),
        "Different questions": scripted_run(limit=1, graded=True),
    }
    pairs = {flag: pair(run, other) for flag, other in others.items()}
    for flag, found in pairs.items():
        assert [text[: len(flag)] for text in found.flags] == [flag]
    assert MC not in pairs["Different data for MC"].differences.types
    assert pairs["Different weights"].differences.questions == ()


def test_one_run_is_no_comparison():
    with pytest.raises(InputError, match="two or more"):
        pb.compare([scripted_run(limit=1)])


def test_a_baseline_need_not_be_among_the_runs():
    comparison = pb.compare([scripted_run("a", limit=1)], baseline=scripted_run("b", limit=1))
    assert (comparison.labels, comparison.baseline) == (("b", "a"), 0)
