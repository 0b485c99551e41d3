"""What all backends share: the requests that they take, and where their results go."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import FALSE, TRUE, Question, QuestionType, Reply
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.outcomes import Room, Turn

Notify = Callable[[Message], None]

# The first token limit of a chat reply: room for a few sentences of reasons, or a long essay.
FIRST_LIMITS = {
    QuestionType.TOF: 512,
    QuestionType.MC: 512,
    QuestionType.PA: 1024,
    QuestionType.ES: 2048,
    QuestionType.CA: 2048,
}
FIRST_LIMIT_TO_THINK = 8192


@dataclass(frozen=True)
class Request:
    """What is sent for one question."""

    question: Question
    prompt: Any  # text, or whatever the backend's chat template returns
    generation: Mapping[str, Any]  # without max_gen_toks, a reply gets the room that it needs
    continuations: Sequence[str] = ()  # for a likelihood task, one for each choice
    limit_by_user: bool = False
    origin: Any = field(default=None, compare=False)  # lm-eval's own request, under plain lm_eval

    @property
    def by_likelihood(self) -> bool:
        return bool(self.continuations)


@dataclass(frozen=True)
class Receiver:
    """Where a backend's results go. Any thread may call it, and it never waits for a terminal."""

    keep: Callable[[Request, Reply | Failure], None]
    note: Notify = lambda _: None  # for what the user should know
    stopping: threading.Event = field(default_factory=threading.Event)  # no new call once set


class Backend(Protocol):
    """One way of running a model."""

    def check(self, request: Request) -> None:
        """Raise InputError if requests like this one cannot work."""

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> Iterator[None]:
        """Answer requests that have the same generation settings.

        It yields so that progress can be drawn, and drawing can block for any time. So every
        result that has arrived must be given to `receiver.keep` first.
        """

    def settings_used(self, request: Request) -> Mapping[str, Any]:
        """The generation settings that an answered request was really sent with."""


class Turns:
    """Starts each question's `Turn`, with the token limit that the replies so far have needed."""

    def __init__(self, end_mark: str | None = None, *, reasoning: bool = False) -> None:
        self._end_mark, self._reasoning = end_mark, reasoning
        self._rooms = {
            kind: Room(FIRST_LIMIT_TO_THINK if reasoning else first)
            for kind, first in FIRST_LIMITS.items()
        }

    def start(self, request: Request) -> Turn:
        return Turn(
            self._rooms[request.question.type],
            request.prompt,
            request.generation.get("max_gen_toks"),
            request.limit_by_user,
            self._end_mark,
            self._reasoning,
        )


@dataclass
class UsageMeter:
    """Counts calls and tokens. Several threads may add to it."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def add(self, calls: int = 0, input_tokens: int = 0, output_tokens: int = 0) -> None:
        with self._lock:
            self.calls += calls
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens


def choices_of(question: Question) -> list[str]:
    """The answers that a likelihood task compares."""
    return [TRUE, FALSE] if question.type is QuestionType.TOF else list(question.options)


def reply_from_likelihoods(question: Question, log_likelihoods: Sequence[float]) -> Reply | None:
    """The likeliest choice. None when the numbers are broken, which leaves the question missing.

    A multi-select question, which says so in its stem, takes its two likeliest letters and any
    other that holds more than an even share of the probability. The key's size is never used.
    """
    best = max(log_likelihoods)
    if not math.isfinite(best) or any(map(math.isnan, log_likelihoods)):
        return None
    by_choice = dict(zip(choices_of(question), log_likelihoods, strict=True))
    odds = {choice: math.exp(value - best) for choice, value in by_choice.items()}
    ranked = sorted(odds, key=lambda choice: odds[choice], reverse=True)
    total = sum(odds.values())
    chosen = ranked[:1]
    if question.multi:
        chosen = ranked[:2] + [choice for choice in ranked[2:] if odds[choice] > total / len(odds)]
    shares = {choice: round(value / total, 6) for choice, value in odds.items()}
    return Reply("".join(sorted(chosen)), "stop", probabilities=shares, log_likelihoods=by_choice)
