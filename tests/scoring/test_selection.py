from collections import Counter

from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.sampling import limited, shard_of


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
