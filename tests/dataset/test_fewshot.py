import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType, question_id
from pediabench_lm.dataset.fewshot import ExamplePool
from pediabench_lm.dataset.workbooks import load_questions


@pytest.mark.parametrize(
    ("kind", "rows"),
    [("ca", (10, 39)), ("ca", (46, 48)), ("pa", (189, 216)), ("tof", (77, 78))],
)
def test_a_duplicate_is_never_an_example(official, kind, rows):
    questions = {q.id: q for q in load_questions(QuestionType(kind))}
    pool = ExamplePool(list(questions.values()))
    pair = {question_id(QuestionType(kind), row) for row in rows}
    shown = {
        q.id for key in pair for seed in range(50) for q in pool.pick(questions[key], 40, seed)
    }
    assert len(shown) > 0.8 * len(questions)
    assert not shown & pair


def test_examples_depend_only_on_the_seed_and_the_question():
    questions = load_questions(QuestionType.TOF)
    used = ExamplePool(questions)
    used.pick(questions[0], 3)
    assert used.pick(questions[5], 3) == ExamplePool(questions).pick(questions[5], 3)
    assert used.pick(questions[5], 3) != used.pick(questions[5], 3, seed=1)


def test_too_many_examples_are_refused():
    questions = load_questions(QuestionType.CA)
    with pytest.raises(InputError, match="Lower `num_fewshot`"):
        ExamplePool(questions).pick(questions[0], 5)
