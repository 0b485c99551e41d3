"""A sample's estimate of the full scores, with and without reference runs."""

import random
from dataclasses import replace

import numpy as np
import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import Group, QuestionType, Reply
from pediabench_lm.scoring.tallies import predict_marks
from scripts.validate_estimates import Matrix, sample_errors, total_error
from tests.support.runs import right_reply, sample_of, scripted_run, wrong_reply

MC = QuestionType.MC


def checkpoint(name, skill):
    """Checkpoints find the same questions hard, give or take."""
    run, noise = scripted_run(name, types=(MC,)), random.Random(name)
    knows = {k: random.Random(k).random() + noise.gauss(0, 0.05) < skill for k in run.questions}
    replies = {k: (right_reply if knows[k] else wrong_reply)(q) for k, q in run.questions.items()}
    return replace(run, replies={key: Reply(text) for key, text in replies.items()})


def test_300_questions_on_real_models_and_in_simulation(matrix_file):
    plain, helped = sample_errors(Matrix.read(matrix_file), draws=40).values()
    assert plain <= 2.3 and helped <= 0.87 * plain
    assert max(total_error(500).values()) <= 1.8


def test_the_types_are_weighted_back_to_the_full_sets_proportions(official):
    run = scripted_run(skill=1, graded=True)
    wrong = {q.id: Reply(wrong_reply(q)) for q, _ in run.answers(MC)}
    fives = {k: replace(v, score=run.questions[k].type.max_points) for k, v in run.verdicts.items()}
    run = replace(run, replies=run.replies | wrong, verdicts=fives)
    whole, card = pb.score(run).card, pb.score(sample_of(run, 300)).card
    assert (card.total, card.total_raw) == pytest.approx((whole.total, whole.total_raw))
    assert np.mean([abs(card.groups[g].score - whole.groups[g].score) for g in Group]) < 0.03
    # The wrong MC replies are A wherever A is not the key.
    kinds = ["partial", "estimated", "unweighted", "constant_answer"]
    assert [caveat.kind for caveat in card.caveats] == kinds
    assert not card.complete


@pytest.mark.parametrize("weighted", [False, True])
def test_an_earlier_checkpoint_sharpens_the_estimate(official, weighted):
    earlier, stranger = checkpoint("earlier", 0.55), scripted_run("stranger", types=(MC,))
    table = pb.calibrate([earlier, stranger]) if weighted else None
    run = checkpoint("later", 0.6)
    truth = pb.score(run, difficulty=table).card.types[MC].score
    plain, helped = (
        pb.score(sample_of(run, 300), difficulty=table, reference=others).card
        for others in ((), [earlier, stranger])
    )
    low, high = helped.types[MC].interval
    assert low < truth < high and high - low < 0.7 * np.ptp(plain.types[MC].interval)
    assert helped.types[MC].correct == plain.types[MC].correct
    assert "reference runs (earlier, stranger)" in " ".join(pb.render_terminal(helped).split())


def test_references_that_cannot_help_say_so():
    whole, first_few = scripted_run("whole"), scripted_run(limit=12)
    with pytest.raises(pb.InputError, match="has none of this run's question types in full"):
        pb.score(sample_of(whole, 40), reference=scripted_run(limit=2))
    card = pb.score(first_few, reference=whole).card
    assert (card.warnings[-1].code, card.references) == ("references_unused", ())


@pytest.mark.slow
def test_a_sampled_question_is_predicted_from_the_others_alone():
    # These references cannot tell the questions apart, so the best guess is the mean mark.
    marks = np.array([1.0] * 3 + [0.0] * 7)
    predicted = predict_marks(np.ones((12, 2)), list(range(10)), marks)
    assert predicted == pytest.approx([2 / 9] * 3 + [3 / 9] * 7 + [0.3] * 2)


@pytest.mark.slow
def test_the_last_bits_of_the_regression_do_not_move_an_interval(monkeypatch):
    def with_noise(*arguments):
        predicted = predict_marks(*arguments)
        return predicted + 1e-14 * np.arange(len(predicted))

    sample, earlier = sample_of(checkpoint("later", 0.6), 25), checkpoint("earlier", 0.55)
    before = pb.score(sample, reference=earlier).card
    monkeypatch.setattr("pediabench_lm.scoring.tallies.predict_marks", with_noise)
    after = pb.score(sample, reference=earlier).card
    assert after.references and after.types[MC].interval == before.types[MC].interval
