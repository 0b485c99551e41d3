"""What the engine sends through the model, counted in tokens."""

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from pediabench_lm.models.tuned.engine import Engine, Limits
from pediabench_lm.models.tuned.jobs import Generation, Scoring
from tests.support.tiny_models import tiny_model

SHARED = list(range(100, 140))


def generation(tokens, limit):
    return Generation(0, list(tokens), limit, (), lambda _: False)


def widths(module):
    """The number of tokens in each call of a module."""
    seen = []
    module.register_forward_hook(lambda _, __, output: seen.append(output.shape[1]))
    return seen


def engine_for(model, rows=8, bank_rows=1):
    return Engine(model, Limits(rows, bank_rows, pass_tokens=1000))


def test_shared_starts_run_once_and_logits_only_where_read():
    model = tiny_model()
    tokens, logits = widths(model.model.embed_tokens), widths(model.lm_head)
    last = model.model.layers[-1]
    block, values = widths(last.mlp.down_proj), widths(last.self_attn.v_proj)
    queries = widths(last.self_attn.q_proj)
    tails = [[1, 2, 3], [7], [1, 2, 4, 5]]
    jobs = [Scoring(SHARED + tail, continuations={0: [9]}) for tail in tails]
    assert len(list(engine_for(model).run(jobs))) == 3
    assert tokens == values == [40 + 3 + 2 + 1]
    assert logits == block == queries == [3]


def test_a_finished_row_leaves_at_once_and_is_yielded_then():
    model = tiny_model()
    tokens = widths(model.model.embed_tokens)
    jobs = [generation([1], 2), generation([2], 4), generation([3], 5)]
    passes = [len(tokens) for _ in engine_for(model, rows=12, bank_rows=3).run(jobs)]
    assert tokens == [3, 3, 2, 2, 1]
    assert passes == [2, 4, 5]


def test_no_more_rows_than_the_limit_are_in_flight():
    model = tiny_model()
    tokens = widths(model.model.embed_tokens)
    assert len(list(engine_for(model, rows=2).run([generation([n], 2) for n in range(5)]))) == 5
    assert max(tokens) == 2


def test_right_guesses_save_passes_and_change_nothing():
    model = tiny_model(initializer_range=0.02, eos_token_id=None)  # it soon repeats itself
    expected = model.generate(torch.tensor([SHARED]), max_new_tokens=120, do_sample=False)
    passes = widths(model.model.embed_tokens)
    (job,) = engine_for(model).run([generation(SHARED, 120)])
    assert job.tokens == expected[0].tolist()
    assert len(passes) < 80


def test_a_guess_continues_the_longest_match_within_the_limit():
    assert generation([5, 1, 2, 3, 4, 9, 3, 8, 1, 2, 3], 10).guess() == [4, 9]
    assert generation([1, 2, 3], 10).guess() == []
    assert generation([7] * 30, 4).guess() == [7, 7, 7]


def test_running_out_of_memory_halves_the_rows_and_loses_nothing():
    model = tiny_model()
    expected = {tuple(j.tokens) for j in engine_for(model).run(_eight_jobs())}
    calls = []

    def small_memory(_, inputs):
        calls.append(1)
        if len(calls) > 2 and engine.limits.rows > 2:
            raise torch.OutOfMemoryError

    engine = engine_for(model)
    model.model.layers[1].mlp.down_proj.register_forward_pre_hook(small_memory)
    finished = [tuple(job.tokens) for job in engine.run(_eight_jobs())]
    assert len(finished) == 8 and set(finished) == expected
    assert engine.limits.rows == 2
    assert model.config._attn_implementation == "sdpa"


def test_running_out_of_memory_with_one_row_is_an_error():
    def no_memory(*_):
        raise torch.OutOfMemoryError

    model = tiny_model()
    model.lm_head.register_forward_pre_hook(no_memory)
    with pytest.raises(torch.OutOfMemoryError):
        list(engine_for(model).run(_eight_jobs()))


def _eight_jobs():
    return [generation([*SHARED, n], 1 + n) for n in range(8)]
