"""Whether the tuned path gives a model's own results: judged by its config, then by a trial."""

from collections.abc import Generator
from typing import Any

import torch
from torch import Tensor

from pediabench_lm.core.messages import Message
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.models.tuned.attention import UnsupportedModelError
from pediabench_lm.models.tuned.engine import Engine
from pediabench_lm.models.tuned.jobs import Probing

_PLAIN_LAYERS = {"attention", "full_attention", "sliding_attention"}
# The tokens of a trial sequence: those shared with the other, its own, and those fed one by one.
_TRIAL_SHARED, _TRIAL_OWN, _TRIAL_STEPS = 4, 3, 2


def why_unsupported(engine: Engine) -> Message | None:
    """Why the engine cannot serve its model, or None if it can."""
    config = engine.model.config.get_text_config()
    if config.is_encoder_decoder:
        return Message("untuned_encoder_decoder")
    other = set(getattr(config, "layer_types", None) or ()) - _PLAIN_LAYERS
    if other:
        return Message("untuned_layers", kind=min(other))
    if not getattr(engine.model, "_supports_attention_backend", False):
        return Message("untuned_attention")
    try:
        error = _trial_error(engine)
    except UnsupportedModelError as refusal:
        return refusal.reason
    except Exception as failure:  # a model's own code may fail in any way on packed input
        return Message("untuned_trial_failed", error=describe_error(failure))
    if _declares_window(config) and not any(engine.windows):
        return Message("untuned_window")
    # 16-bit sums differ by a few roundings; a misplaced token differs by the whole.
    precise = engine.model.dtype.itemsize >= 4 and engine.autocast is None
    tolerance = 1e-4 if precise else 0.08
    if not error <= tolerance:  # also true for NaN
        return Message("untuned_trial_differs")
    return None


def longest_sequence(config: Any) -> float:
    """The length past which the position encoding rescales, by a batch's longest sequence."""
    text = config.get_text_config()
    rope = getattr(text, "rope_parameters", None) or getattr(text, "rope_scaling", None) or {}
    # transformers 4 may call it "type", and keeps the original length beside these settings.
    kind = rope.get("rope_type") or rope.get("type")
    if kind == "longrope":
        name = "original_max_position_embeddings"
        return int(rope.get(name) or getattr(text, name, text.max_position_embeddings))
    return int(text.max_position_embeddings) if kind == "dynamic" else float("inf")


def _trial_steps(tokens: list[int]) -> Generator[list[int], Tensor, Tensor]:
    """Run a sequence, with its last tokens one by one, and return the logits of each step."""
    logits = []
    for end in range(len(tokens) - _TRIAL_STEPS, len(tokens) + 1):
        logits.append((yield tokens[:end]))
    return torch.stack(logits)


def _declares_window(config: Any) -> bool:
    layers = getattr(config, "layer_types", None)
    if layers:
        return "sliding_attention" in layers
    return bool(getattr(config, "sliding_window", None))


def _trial_error(engine: Engine) -> float:
    """The relative error of the engine's logits on two sequences with a shared start."""
    model = engine.model
    length = _TRIAL_SHARED + _TRIAL_OWN + _TRIAL_STEPS
    vocabulary = model.config.get_text_config().vocab_size
    generator = torch.Generator().manual_seed(0)
    sequences = torch.randint(vocabulary // 8, vocabulary // 4, (2, length), generator=generator)
    sequences[1, :_TRIAL_SHARED] = sequences[0, :_TRIAL_SHARED]
    trials = [Probing(_trial_steps(row)) for row in sequences.tolist()]
    list(engine.run(trials))
    ours = torch.stack([trial.result for trial in trials]).float()
    with engine.inference():
        own = model(sequences.to(model.device)).logits[:, -_TRIAL_STEPS - 1 :].float()
    return float((ours - own).norm() / (own - own.mean(-1, keepdim=True)).norm())
