from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.messages import verbatim
from pediabench_lm.core.records import (
    OBJECTIVE_TYPES,
    Group,
    QuestionType,
    Reply,
    Ungraded,
    Verdict,
)
from pediabench_lm.dataset.sources import flagged_questions
from tests.support.reports import with_provenance
from tests.support.runs import right_reply, scripted_run

TOF, MC, PA, ES, CA = QuestionType


def kinds(card):
    return [caveat.kind for caveat in card.caveats]


def test_a_full_run_equals_an_independent_sum(official):
    run = scripted_run(graded=True, types=(TOF, MC, ES, CA))
    perfect_pairs = scripted_run(skill=1, types=(PA,))
    run = replace(
        scripted_run(graded=True),
        replies={**run.replies, **perfect_pairs.replies},
        verdicts=run.verdicts,
    )
    earned = {
        q.id: run.verdicts[q.id].score
        if q.id in run.verdicts
        else q.type.max_points * (reply.text == right_reply(q))
        for q, reply in run.answers()
    }

    def share(wanted):
        chosen = [q for q in run.questions.values() if wanted(q)]
        return sum(earned[q.id] for q in chosen) / sum(q.type.max_points for q in chosen)

    card = api.score(run).card
    tof, mc, pa, es, ca = (share(lambda q, kind=kind: q.type is kind) for kind in QuestionType)
    assert card.total == pytest.approx(10 * tof + 40 * mc + 10 * pa + 30 * es + 10 * ca)
    assert card.objective_total == pytest.approx((10 * tof + 40 * mc + 10 * pa) / 0.6)
    assert card.total_raw == pytest.approx(100 * share(lambda q: True))
    for group, found in card.groups.items():
        assert found.score == pytest.approx(share(lambda q, g=group: q.group is g))
        objective = share(lambda q, g=group: q.group is g and q.type in OBJECTIVE_TYPES)
        assert found.objective_score == pytest.approx(objective)
        assert found.interval[0] < found.score < found.interval[1]
    assert (card.complete, kinds(card)) == (True, ["unweighted"])
    assert card.total_paper_bounds[0] < card.total < card.total_paper_bounds[1]
    unflagged = share(lambda q: q.type is MC and q.id not in flagged_questions())
    assert card.without_flagged.types[MC].score == pytest.approx(unflagged)
    assert card.without_flagged.removed == len(flagged_questions())
    baselines = [round(baseline.score, 4) for baseline in card.baselines]
    assert baselines == [0.4806, 0.5194, 0.2142, 0.2928, 0.2727, 0.2686, 0.3333]


def test_a_partial_run_says_so_and_gets_no_bounds(official):
    card = api.score(scripted_run(limit=10, graded=True)).card
    assert (card.complete, kinds(card)) == (False, ["partial", "unweighted"])
    assert (card.types[MC].questions, card.types[MC].missing) == (10, 3566)
    assert card.types[MC].paper_bounds is card.total_paper_bounds is None
    assert card.warnings[0].startswith("Partial run")


def test_the_demo_set_is_never_complete():
    card = api.score(scripted_run(graded=True)).card
    assert (card.complete, card.edition, kinds(card)) == (False, "demo", ["demo", "unweighted"])
    assert card.without_flagged is None


def test_missing_unanswered_and_ungraded_are_three_things():
    run = scripted_run(skill=1, limit=20, graded=True)
    verdicts = dict.fromkeys(run.verdicts, Verdict(5, "j")) | {
        "es-0002": Ungraded(verbatim("timed out"))
    }
    replies = run.replies | {"mc-0002": Reply("", "blocked"), "mc-0003": Reply("嗯", "cut_off")}
    card = api.score(replace(run, verdicts=verdicts, replies=replies)).card
    mc, es = card.types[MC], card.types[ES]
    assert (mc.missing, mc.unanswered, mc.ungraded, mc.score) == (18, 2, 0, 0.9)
    assert (mc.blocked, mc.cut_off) == (("mc-0002",), 1)
    assert (es.missing, es.unanswered, es.ungraded, es.score) == (4, 0, 1, None)
    assert es.score_range == (0.95, 1)
    assert card.total is card.total_raw is card.total_interval is None
    assert card.total_range == pytest.approx((89.5, 91))
    group = card.groups[run.questions["es-0002"].group]
    assert (group.score, group.interval) == (None, None)
    assert group.objective_score is not None
    assert "1 ungraded: timed out" in card.warnings
    assert sum(row[-1] for row in card.confusion[MC].counts) == 2


def test_absent_types_and_groups_are_null():
    card = api.score(scripted_run(types=(MC,), limit=1)).card
    assert card.total is card.objective_total is card.total_range is card.types[TOF].score is None
    assert sum(card.groups[group].score is not None for group in Group) == 1


def test_a_jurys_disagreement_is_measured():
    run = scripted_run(types=(CA,), graded=True)
    votes = [{"a": 8, "b": 8}, {"a": 8, "b": 6}, {"a": 9, "b": 5}, {"a": 7, "b": 1}]
    verdicts = {
        k: Verdict(6, "jury", jury_scores=v) for k, v in zip(run.replies, votes, strict=True)
    }
    jury = api.score(replace(run, verdicts=verdicts)).card.jury[CA]
    assert (jury.mean_spread, jury.disputed, jury.juror_scores) == (3, 2, {"a": 0.8, "b": 0.5})


@pytest.mark.parametrize(("style", "strict"), [("answer", 2), ("paper", 6), ("custom", None)])
def test_the_strict_score_follows_the_runs_prompt_style(style, strict):
    run = scripted_run(types=[MC], limit=10)
    forms = ["{}"] * 2 + ["{}。理由：略"] * 4 + ["故选{}"] * 3 + ["？"]
    replies = {
        q.id: Reply(f.format(q.answer)) for (q, _), f in zip(run.answers(), forms, strict=True)
    }
    setups = {
        MC: run.provenance.setups[MC].model_copy(update={"prompt_style": style, "prompt": "x"})
    }
    part = api.score(with_provenance(replace(run, replies=replies), setups=setups)).card.types[MC]
    asked = part.strict_format
    assert (part.score, asked and asked.followed) == (0.9, strict)
    assert (asked and asked.score) == (strict and pytest.approx(strict / 10))
    assert part.rules == {"alone": 2, "opening": 4, "declared": 3, "none": 1}
