from collections import Counter

import numpy as np
import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import OBJECTIVE_TYPES, QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.sampling import draw_sample, expected_margin, limited, shard_of
from tests.support.runs import sample_of, scripted_run

MC = QuestionType.MC


def drawn(size):
    return draw_sample({kind: load_questions(kind) for kind in QuestionType}, size)


def test_a_larger_sample_holds_a_smaller_one_up_to_the_whole(official):
    samples = [{q.id for q in drawn(size)} for size in (5, 6, 100, 300, 301, 2000, 5749, 9999)]
    assert [len(sample) for sample in samples] == [5, 6, 100, 300, 301, 2000, 5749, 5749]
    assert samples == sorted(samples, key=len) and all(map(set.issubset, samples, samples[1:]))


def test_the_sample_never_changes_since_stored_folders_grow_from_it(official):
    sample = drawn(300)
    assert list(Counter(q.type for q in sample).values()) == [38, 155, 29, 60, 18]
    assert fingerprint([q.id for q in sample])[:12] == "27a5b9d60fa2"


@pytest.mark.parametrize("size", [100, 190, 300, 1000])
def test_it_has_the_wholes_shares_of_groups_and_keys(official, size):
    for kind in (QuestionType.TOF, MC):
        whole, part = load_questions(kind), [q for q in drawn(size) if q.type is kind]
        for label in (lambda q: q.group, lambda q: q.multi or q.answer):
            ours = Counter(map(label, part))
            for value, count in Counter(map(label, whole)).items():
                assert abs(ours[value] - count * len(part) / len(whole)) <= 1.5


def test_the_promised_precision_is_about_what_a_middling_model_gets(official):
    card = pb.score(sample_of(scripted_run(skill=0.6, types=OBJECTIVE_TYPES), 300)).card
    promised = expected_margin({kind: card.types[kind].questions for kind in OBJECTIVE_TYPES})
    assert np.ptp(card.objective_total_interval) / 2 == pytest.approx(promised, rel=0.2)


def test_a_limit_is_spread_over_the_groups_and_seeded(official):
    questions = load_questions(QuestionType.MC)
    chosen = limited(questions, 30, seed=1)
    assert sorted(Counter(question.group for question in chosen).values()) == [2] * 6 + [3] * 6
    assert chosen == limited(questions, 30, seed=1) != limited(questions, 30, seed=2)
    assert {q.id for q in chosen} < {q.id for q in limited(questions, 31, seed=1)}


def test_a_limit_takes_cases_which_have_no_group_and_never_more_than_there_are():
    cases = load_questions(QuestionType.CA)
    assert len(limited(cases, 3, seed=0)) == 3
    assert limited(cases, 1000, seed=0) == list(cases)


def test_shards_hold_every_question_once():
    questions = load_questions(QuestionType.MC)
    shards = [shard_of(questions, (index, 5)) for index in range(1, 6)]
    assert sorted(q.id for shard in shards for q in shard) == [q.id for q in questions]
    assert max(map(len, shards)) - min(map(len, shards)) <= 1
