import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType, Reply
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.sampling import draw_sample, expected_margin
from scripts.validate_estimates import Matrix, sample_errors, total_error
from tests.support.runs import right_reply, sample_of, scripted_run, wrong_reply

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
    assert not card.complete and card.paper_scale.rank


def test_the_promised_precision_is_about_what_a_middling_model_gets(official):
    card = pb.score(sample_of(scripted_run(skill=0.6, types=OBJECTIVE_TYPES), 300)).card
    promised = expected_margin({kind: card.types[kind].questions for kind in OBJECTIVE_TYPES})
    assert np.ptp(card.objective_total_interval) / 2 == pytest.approx(promised, rel=0.2)


def checkpoint(name, skill):
    """Checkpoints find the same questions hard, give or take."""
    run, noise = scripted_run(name, types=(MC,)), random.Random(name)
    knows = {k: random.Random(k).random() + noise.gauss(0, 0.05) < skill for k in run.questions}
    replies = {k: (right_reply if knows[k] else wrong_reply)(q) for k, q in run.questions.items()}
    return replace(run, replies={key: Reply(text) for key, text in replies.items()})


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
