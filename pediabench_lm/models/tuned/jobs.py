"""The kinds of work that the engine does on one sequence: scoring, writing and probing."""

from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor

from pediabench_lm.core.text import shared_length
from pediabench_lm.models.loops import next_check

NOT_FINITE = -1  # stands for the likeliest token where the logits are broken
_LONGEST_MATCH = 32  # tokens that a guess looks back

Result = TypeVar("Result")


class Job(Protocol):
    """A sequence to run."""

    tokens: list[int]

    @property
    def reads(self) -> int:
        """At how many of its last tokens the logits are wanted."""

    @property
    def fresh(self) -> int:
        """After `take`, how many of its last tokens have not been run."""

    @property
    def room(self) -> int:
        """The most tokens that may yet be appended and run."""

    def guess(self) -> list[int]:
        """Tokens that may come next, at most `room`. They are run too, and their logits read."""

    def take(self, logits: Tensor, best: list[int], guessed: list[int]) -> bool:
        """Use the logits and their argmax. Return True if done.

        Otherwise set the tokens for the next pass.
        """


@dataclass
class Scoring:
    """A `Job` that finds the log-likelihoods of continuations that need the same tokens run."""

    tokens: list[int]
    softmax_dtype: torch.dtype | None = None
    continuations: dict[int, list[int]] = field(default_factory=dict)  # by request
    results: dict[int, tuple[float, bool]] = field(default_factory=dict)
    fresh = room = 0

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
    """A `Job` that continues a prompt until an end token, a stop string or the limit."""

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
    reads = fresh = 1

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
        while matched < _LONGEST_MATCH:
            at = text.rfind(text[-matched - 1 :], 0, -1)
            if at < 0:
                break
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
            if not self.stopped and self._should_give_up():
                return True
            if self.stopped or token != guess:
                break
        return self.stopped or len(self.written) >= self.limit

    def _should_give_up(self) -> bool:
        if not self.should_stop or len(self.written) < self.next_check:
            return False
        self.next_check = next_check(len(self.written))
        return self.should_stop(self.written)


class Probing(Generic[Result]):
    """A `Job` that a generator steers: it yields tokens, and is sent the logits that follow them.

    Only the end in which a sequence differs from the one before is run.
    """

    reads = 1
    room = 32  # a guess; the cache grows if more are needed
    result: Result  # what the generator returns

    def __init__(self, steps: Generator[list[int], Tensor, Result]) -> None:
        self._steps = steps
        self.tokens = next(steps)
        self.fresh = len(self.tokens)

    def guess(self) -> list[int]:
        return []

    def take(self, logits: Tensor, best: list[int], guessed: list[int]) -> bool:
        try:
            tokens = self._steps.send(logits[0])
        except StopIteration as end:
            self.result, self.fresh = end.value, 0
            return True
        self.fresh = len(tokens) - shared_length(self.tokens, tokens[:-1])
        self.tokens = tokens
        return False
