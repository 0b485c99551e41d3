"""How the next token is chosen, from a model's generation config and a request's settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor

from pediabench_lm.core.messages import Message
from pediabench_lm.core.text import fingerprint
from pediabench_lm.models.tuned.attention import UnsupportedModelError

# The settings that we apply, with generate()'s default for each.
_SUPPORTED_DEFAULTS = {
    "do_sample": False,
    "eos_token_id": None,
    "min_p": None,
    "repetition_penalty": 1.0,
    "temperature": 1.0,
    "top_k": 50,
    "top_p": 1.0,
}
# Bookkeeping, or overridden by lm-eval.
_WITHOUT_EFFECT = {
    "_from_model_config",
    "bos_token_id",
    "cache_implementation",
    "max_length",
    "max_new_tokens",
    "output_attentions",
    "output_hidden_states",
    "pad_token_id",
    "transformers_version",
    "use_cache",
}
# Other settings are accepted only at a value that does nothing: this one, or else 0.
_NEUTRAL = {"length_penalty": 1.0, "num_beams": 1, "num_return_sequences": 1, "typical_p": 1.0}


@dataclass(frozen=True)
class Decoding:
    """The rules by which one request's tokens are chosen."""

    end_tokens: frozenset[int]
    processors: transformers.LogitsProcessorList
    samples: bool

    @classmethod
    def resolve(cls, generation_config: Any, asked: Mapping[str, Any]) -> "Decoding":
        """Combine a model's settings with a request's.

        Raises UnsupportedModelError for a setting that only generate() applies.
        """
        own = generation_config.to_diff_dict()
        given = {name: value for name, value in own.items() if name not in _WITHOUT_EFFECT}
        given = {name: value for name, value in (given | dict(asked)).items() if value is not None}
        for name, value in given.items():
            if name not in _SUPPORTED_DEFAULTS and value != _NEUTRAL.get(name, 0):
                raise UnsupportedModelError(Message("untuned_setting", setting=f"{name}={value}"))
        settings: dict[str, Any] = _SUPPORTED_DEFAULTS | given
        ends = settings["eos_token_id"]
        if isinstance(ends, int):
            ends = [ends]
        return cls(frozenset(ends or ()), _processors(settings), bool(settings["do_sample"]))

    def chooser(self, seed: int, prompt: list[int]) -> Callable[[list[int], Tensor], int] | None:
        """The function that picks each token, or None for plain greedy decoding.

        A sample depends on the seed and the prompt, never on its batch.
        """
        if not self.processors and not self.samples:
            return None
        generator = torch.Generator().manual_seed(int(fingerprint([seed, prompt])[:15], 16))

        def choose(tokens: list[int], logits: Tensor) -> int:
            seen: Any = torch.tensor([tokens], device=logits.device)
            scores: Any = logits.to(torch.float32, copy=True)
            scores = self.processors(seen, scores)[0]
            if not self.samples:
                return int(scores.argmax())
            cumulative = scores.softmax(-1).cumsum(-1)
            draw = (1 - float(torch.rand((), generator=generator))) * cumulative[-1]
            return int(torch.searchsorted(cumulative, draw))

        return choose


def _processors(settings: Mapping[str, Any]) -> transformers.LogitsProcessorList:
    """The logits processors for these settings, in the order that generate() applies them."""
    processors = transformers.LogitsProcessorList()
    penalty = float(settings["repetition_penalty"])
    if penalty != 1:
        processors.append(transformers.RepetitionPenaltyLogitsProcessor(penalty))
    if settings["do_sample"]:
        processors.append(transformers.TemperatureLogitsWarper(float(settings["temperature"])))
        if settings["top_k"]:
            processors.append(transformers.TopKLogitsWarper(settings["top_k"]))
        if settings["top_p"] < 1:
            processors.append(transformers.TopPLogitsWarper(settings["top_p"]))
        if settings["min_p"]:
            processors.append(transformers.MinPLogitsWarper(settings["min_p"]))
    return processors
