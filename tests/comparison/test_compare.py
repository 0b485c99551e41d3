from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import JudgeCheck, ModelInfo, ProbeResult
from pediabench_lm.core.records import OBJECTIVE_TYPES, JudgeIdentity, QuestionType, Reply
from tests.support.reports import with_provenance
from tests.support.runs import right_reply, scripted_run, wrong_reply
from tests.support.servers import demo_questions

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
    data = run.provenance.data
    others = {
        "Different data for MC": with_provenance(
            run, data=replace(data, hashes=data.hashes | {MC: "x"})
        ),
        "Different weights": replace(run, table=pb.calibrate([run])),
        "Different judges": with_provenance(run, judge=JudgeIdentity("people")),
        "Different questions": scripted_run(limit=1, graded=True),
    }
    pairs = {flag: pair(run, other) for flag, other in others.items()}
    for flag, found in pairs.items():
        assert [text[: len(flag)] for text in found.flags] == [flag]
    assert MC not in pairs["Different data for MC"].differences.types
    assert pairs["Different weights"].differences.questions == ()


def test_equal_numbers_of_other_questions_are_told_by_what_they_share():
    run = scripted_run(types=[MC], limit=8)
    ids = list(run.replies)
    (flag,) = pair(run.without(ids[:2]), run.without(ids[-2:])).flags
    assert flag.startswith("Different questions: 4 in both runs, and 4 in only one.")


def test_ids_of_other_data_are_not_counted_as_shared():
    run = scripted_run(types=[MC], limit=8)
    data = replace(run.provenance.data, hashes={MC: "x"})
    assert pair(run, with_provenance(run.without(list(run.replies)[:2]), data=data)).unlike == (
        "data",
    )


def test_a_failed_call_widens_the_interval_and_keeps_the_verdict():
    weak, strong = (scripted_run(name, skill, types=[MC]) for name, skill in (("a", 0), ("b", 1)))
    lost = strong.answers()[0][0]
    unasked = pair(weak, strong.without([lost.id]))
    failed = pair(weak, strong.without([lost.id]).with_failed([lost]))
    assert failed.comparable and not unasked.comparable
    assert failed.on(MC).real and failed.on(MC).interval[0] < unasked.on(MC).interval[0]


def test_a_function_and_a_sheet_get_a_verdict_against_their_base_model(tmp_path):
    def rag(prompt):
        return right_reply(demo_questions()[prompt])

    settings = pb.RunSettings(tmp_path, rag, {"model": "rag"}, tasks="pediabench_mc")
    base = scripted_run("base", 0.2, types=[MC])
    sheet = with_provenance(scripted_run("sheet", 1, types=[MC]), setups={}, model=ModelInfo())
    comparison = pb.compare([base, pb.run_model(settings).folder, sheet])
    assert comparison.comparable_sets() == [[0, 1, 2]]
    to_rag, to_sheet, _ = map(comparison.changes, comparison.pairs)
    assert "sampling: the function's own instead of temperature=0.0" in to_rag
    assert to_sheet == ["prompts: not recorded instead of answer"]
    text = " ".join(pb.render_comparison(comparison).split())
    assert text.count("<0.001 higher") == 2 and "not comparable" not in text.lower()
    assert all(change in text for change in (*to_rag, *to_sheet))


def test_a_change_names_its_types_and_follows_the_baseline():
    run = scripted_run(limit=1)
    five_shot = run.provenance.setups[MC].model_copy(update={"num_fewshot": 5, "fewshot_seed": 1})
    other = with_provenance(run, setups=run.provenance.setups | {MC: five_shot})
    comparison = pb.compare([run, other], baseline=other)
    changes = comparison.changes(comparison.from_baseline()[0])
    assert changes == ["few-shot examples for MC: 0 instead of 5"]


def test_an_adapter_is_shown_when_the_names_do_not_tell():
    def tuned(name, **arguments):
        model = ModelInfo(name=name, backend="hf", arguments={"pretrained": name, **arguments})
        return with_provenance(scripted_run(limit=1), model=model)

    runs = [tuned("m"), tuned("m", peft="lora"), tuned("other")]
    comparison = pb.compare(runs)
    assert [comparison.changes(found) for found in comparison.pairs[:2]] == [
        ["models' weights: peft='lora' instead of none"],
        [],
    ]
    labelled = pb.compare(runs, labels=["a", "b", "c"])
    assert labelled.changes(labelled.pairs[1]) == ["models: other instead of m"]


def test_labels_are_kept_whole_and_skip_a_baseline_from_outside():
    runs, labels = [scripted_run(name, limit=1) for name in "ab"], ["A w/ RAG", "A w/o RAG"]
    assert pb.compare(runs, labels=labels).names == labels
    outside = pb.compare(runs, baseline=scripted_run("base", limit=1), labels=["base", "x"])
    assert outside.names == ["base #1", "base", "x"]


@pytest.mark.parametrize(
    ("labels", "error"),
    [
        (["a"], "one label for each"),
        ("ab", "labels: 1"),
        (["a", " "], "empty"),
        (["a", "a "], "Two"),
    ],
)
def test_bad_labels_are_refused_before_any_run_is_read(labels, error):
    with pytest.raises(InputError, match=error):
        pb.compare(["no such folder", "nor this"], labels=labels)


def test_a_pairs_figures_depend_on_neither_the_order_nor_the_other_runs():
    a, b, c = (scripted_run(name, graded=True) for name in "abc")
    b = b.without(list(b.replies)[::7])
    assert pair(b, a).differences == pair(a, b).differences.reversed()
    assert pb.compare([c, a, b]).pairs[-1].differences == pair(a, b).differences


def test_one_run_is_no_comparison():
    with pytest.raises(InputError, match="two or more"):
        pb.compare([scripted_run(limit=1)])


def test_a_baseline_need_not_be_among_the_runs():
    comparison = pb.compare([scripted_run("a", limit=1)], baseline=scripted_run("b", limit=1))
    assert (comparison.labels, comparison.baseline) == (("b", "a"), 0)


@pytest.mark.parametrize("graded", [True, False])
def test_the_verdict_is_on_the_headline_even_if_one_run_has_only_a_range(graded):
    whole = scripted_run("whole", graded=graded)
    lost = [question for question, _ in whole.answers(QuestionType.MC)[:5]]
    failing = whole.without({question.id for question in lost}).with_failed(lost)
    comparison = pb.compare([whole, scripted_run("other", graded=graded), failing])
    assert {run.card.headline.name for run in comparison.runs} == {comparison.measure}
    gains = [pair.on(comparison.measure) for pair in comparison.from_baseline().values()]
    assert [gain is None for gain in gains] == [False, True]


def test_a_judges_failed_check_in_one_run_withholds_its_grades_in_all():
    checked, other = (scripted_run(name, graded=True, limit=2) for name in ("checked", "other"))
    probes = ProbeResult(questions=20, values={"ordering": 0.5})
    check = JudgeCheck(judge=checked.provenance.judge, origin=checked.judge_origin, probes=probes)
    comparison = pb.compare([with_provenance(checked, judge_check=check), other])
    assert [run.card.total for run in comparison.runs] == [None, None]
    assert comparison.measure == "objective_total"
