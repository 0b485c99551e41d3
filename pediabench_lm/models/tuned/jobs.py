"""The two things that the engine is asked to do with a sequence: score it, or continue it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import cycle, islice

import torch
from torch import Tensor

from pediabench_lm.models.loops import next_check

_LONGEST_MATCH = 32
NOT_FINITE = -1  # stands for the likeliest token where the logits are broken


@dataclass
class Scoring:
    """The log-likelihoods of continuations that need the same tokens run."""

    tokens: list[int]
    softmax_dtype: torch.dtype | None = None
    continuations: dict[int, list[int]] = field(default_factory=dict)  # by request
    results: dict[int, tuple[float, bool]] = field(default_factory=dict)
    room = 0

    @property
    def reads(self) -> int:
        return max(map(len, self.continuations.values()))

    def guess(self) -> list[int]:
        return []

    def take(self, logits: Tensor, best: list[int], guessed: list[int]) -> bool:
        log_probabilities = logits.log_softmax(-1, dtype=self.softmax_dtype)
        for request, continuation in self.continuations.items():
            own = range(len(best) - len(continuation), len(best))
            total = float(log_probabilities[own, continuation].sum())
            self.results[request] = total, best[own.start :] == continuation
        return True


@dataclass
class Generation:
    """A prompt to continue until an end token, a stop string or the limit."""

    request: int
    tokens: list[int]
    limit: int
    end_tokens: Collection[int]
    hit_stop: Callable[[list[int]], bool]
    choose: Callable[[list[int], Tensor], int] | None = None  # None takes the likeliest token
    should_stop: Callable[[list[int]], bool] | None = None  # is asked now and then
    written: list[int] = field(default_factory=list)
    stopped: bool = False  # by the model, or at a stop string
    broken: bool = False  # its logits are not finite
    next_check: int = next_check(0)
    reads = 1

    @property
    def room(self) -> int:
        return self.limit - len(self.written) - 1

    def guess(self) -> list[int]:
        """What followed the last time that the sequence ended this way.

        Replies copy options and candidates, so this is often right. A wrong guess costs only
        time, and a longer match earns a longer guess.
        """
        text = "".join(map(chr, self.tokens))  # str.rfind searches at the speed of C
        matched, after = 0, len(text)
        while matched < _LONGEST_MATCH and (at := text.rfind(text[-matched - 1 :], 0, -1)) >= 0:
            matched += 1
            after = at + matched
        return list(islice(cycle(self.tokens[after:]), min((matched + 1) // 2, self.room)))

    def take(self, logits: Tensor, best: list[int], guessed: list[int]) -> bool:
        for place, guess in enumerate([*guessed, None]):
            if best[place] == NOT_FINITE:
                self.broken = True
                return True
            token = self.choose(self.tokens, logits[place, None]) if self.choose else best[place]
            self.tokens.append(token)
            self.written.append(token)
            self.stopped = token in self.end_tokens or self.hit_stop(self.written)
            if not self.stopped and self._is_given_up():
                return True
            if self.stopped or token != guess:
                break
        return self.stopped or len(self.written) >= self.limit

    def _is_given_up(self) -> bool:
        if not self.should_stop or len(self.written) < self.next_check:
            return False
        self.next_check = next_check(len(self.written))
        return self.should_stop(self.written)
