"""What becomes of a question, for every backend and for the judge's calls too.

Only the tested model's own failure can earn 0. So a reply that reaches a limit of ours is asked for
again with more room, and a failed call leaves its question missing.
"""

import re
import threading
from dataclasses import dataclass, field, replace
from itertools import product

from pediabench_lm.core.records import Finish, Reply, ReplyUsage
from pediabench_lm.core.thinking import find_thinking, has_words, set_thinking_apart, strip_thinking
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.loops import invented_exercise, is_looping

MOST_ROOM = 32_768  # tokens
_GROWTH = 4
_LEAST_ROOM = 16
_ENOUGH_FOR = 0.8  # the share of the replies so far that the first limit should have held
_NEVER_ENDS_AFTER = 8  # replies that filled all their room, before any ended
_ABOUT_LIMIT = re.compile(r"token|context|length|too (long|large)|上下文|长度", re.IGNORECASE)


class Room:
    """How many tokens a model's replies of one kind get at first. Threads may share it."""

    def __init__(self, ordinary: int) -> None:
        self.ordinary = ordinary  # enough for most models
        self.first = ordinary
        self._needed: list[int] = []  # by the replies that ended
        self._thinking = 0  # of those, the ones with thinking
        self._filled = 0  # replies that filled all their room
        self._accepted = MOST_ROOM  # by the server, after it refused more
        self._lock = threading.Lock()

    @property
    def thinks(self) -> bool:
        """Whether most replies so far had thinking."""
        return self._thinking > len(self._needed) / 2

    @property
    def never_ends(self) -> bool:
        """Whether no reply ends, as with a base model that has a chat template all the same."""
        return not self._needed and self._filled >= _NEVER_ENDS_AFTER

    def add_ended(self, tokens: int, *, thought: bool) -> None:
        """Count a reply that ended. If most need more than the first limit, raise it."""
        with self._lock:
            self._needed.append(tokens)
            self._thinking += thought
            enough = sorted(self._needed)[int(_ENOUGH_FOR * len(self._needed))]
            first = self.ordinary
            while first < enough:
                first *= _GROWTH
            self.first = min(first, self._accepted)

    def add_filled(self) -> None:
        """Count a reply that filled all the room that it could get."""
        with self._lock:
            self._filled += 1

    def add_accepted(self, limit: int) -> None:
        """Record a limit that the server accepted, after it refused a higher one."""
        with self._lock:
            self._accepted = max(limit, _LEAST_ROOM)
            self.first = min(self.first, self._accepted)


@dataclass
class Turn:
    """The calls for one question. Call with `limit`, and give each result to `settle`."""

    room: Room
    prompt: object
    fixed: int | None = None  # a limit that is never raised: the user's, or a base model's
    by_user: bool = False
    end_mark: str | None = None  # lm-eval's think_end_token
    reasoning: bool = False  # whether the user says that the model thinks
    limit: int = field(init=False)

    def __post_init__(self) -> None:
        self.limit = self.fixed or self.room.first
        self._highest = self.fixed or MOST_ROOM
        self._was_lowered = False
        self._hinted_limits: set[int] = set()  # the limits that the first refusal hinted at
        self._cut: Reply | None = None  # the last reply that wanted more room
        self._cut_at = 0  # the limit that cut it
        self._usages: list[ReplyUsage] = []

    def fit(self, tokens: int) -> None:
        """Keep the limit within the tokens that the context leaves after the prompt."""
        self._highest = min(self._highest, tokens)
        self.limit = min(self.limit, tokens)

    def raise_limit(self, tokens: int) -> None:
        """Start with more room, where a backend cannot report a cut or can stop a reply early."""
        self.limit = max(self.limit, min(tokens, self._highest))

    def should_stop(self, text: str, tokens: int) -> bool:
        """Whether a reply that is still being written would get no more room."""
        if is_looping(text):
            return True
        if self.fixed or tokens < self.room.ordinary:
            return False
        reply = self._with_thinking(Reply(text, "cut_off"))
        if reply.is_thinking:
            return False
        return self.room.never_ends or bool(self._answer_before_exercise(reply))

    def settle(self, result: Reply | Failure) -> Reply | Failure | None:
        """What is stored for the question, or why it is missing. None asks for another call."""
        if isinstance(result, Failure):
            return self._after_failure(result)
        self._usages.append(result.usage or ReplyUsage())
        if self._was_lowered:
            self.room.add_accepted(self.limit)
        if self._has_reached_limit(result):
            result = replace(result, finish="cut_off")
        reply = self._with_thinking(result)
        if result.finish == "unknown" and not (result.text.strip() or result.thinking):
            return Failure("no_text")  # nothing shows that it was the model that said nothing
        # Where the backend does not say how a reply ended, unfinished thinking shows it.
        if not (result.is_cut or (result.finish == "unknown" and reply.is_thinking)):
            return self._ended(reply)
        if is_looping(_text_or_thinking(result)):
            return self._stored(reply, "looped")
        if self.by_user and self.limit == self.fixed:
            return self._stored(reply, "cut_off")
        answer = None if self.fixed else self._answer_before_exercise(reply)
        if answer:
            return self._stored(replace(reply, text=answer), "stop")
        self._cut, self._cut_at = reply, self.limit
        if self._can_grow() and (reply.is_thinking or self.fixed or not self.room.never_ends):
            self.limit = self._higher_limit()
            return None
        return self._out_of_room(reply)

    def _has_reached_limit(self, reply: Reply) -> bool:
        """Whether its token count shows a cut, which some servers report as an ordinary end."""
        is_doubtful = reply.finish == "unknown" or (reply.finish == "stop" and not self.fixed)
        # Not "or more": a server may count thinking that its limit does not cover.
        return is_doubtful and self._usages[-1].output_tokens == self.limit

    def _after_failure(self, failure: Failure) -> Reply | Failure | None:
        """Lower the limit if the server refused it. Other failures, bar a block, are final."""
        if failure.kind == "blocked":
            return Reply("", "blocked")  # the filter is part of the service under test
        # With only the limit changed, a rejection is about the limit, whatever its words.
        was_raised = bool(self._cut) or self.limit > self.room.ordinary
        is_about_limit = was_raised or _ABOUT_LIMIT.search(failure.said)
        if failure.code != "rejected" or self.by_user or not is_about_limit:
            return failure
        if not self._hinted_limits:
            self._hinted_limits = _limits_hinted_in(failure.said)
        refused = self.limit
        self._highest = refused - 1
        self._was_lowered = True
        if self._cut and not self._can_grow():
            return self._out_of_room(self._cut)
        too_low = max(self._cut_at, _LEAST_ROOM)
        hinted = [limit for limit in self._hinted_limits if too_low < limit < refused]
        self.limit = max(hinted, default=(self._cut_at + refused) // 2)
        return None if self.limit >= _LEAST_ROOM else failure

    def _can_grow(self) -> bool:
        # A server's highest limit is found by halving, which need not be exact.
        slack = self._cut_at // 16 if self._was_lowered else 0
        return self._cut_at + slack < self._highest

    def _higher_limit(self) -> int:
        if self._was_lowered:
            return (self._cut_at + self._highest + 1) // 2
        return min(max(_GROWTH * self._cut_at, self.room.first), self._highest)

    def _with_thinking(self, reply: Reply) -> Reply:
        thinks = self.reasoning or self.room.thinks
        return set_thinking_apart(
            find_thinking(reply, self.prompt, self.end_mark, reasoning=thinks)
        )

    def _answer_before_exercise(self, reply: Reply) -> str | None:
        """The answer, if the model has gone on from it to exercises of its own."""
        answer = strip_thinking(reply.text)
        end = invented_exercise(answer, str(self.prompt))
        return None if end is None else answer[:end]

    def _ended(self, reply: Reply) -> Reply:
        characters = len(reply.text) + (reply.thinking.characters if reply.thinking else 0)
        tokens = max(self._usages[-1].output_tokens or 0, characters // 2, self._cut_at + 1)
        thought = bool(reply.thinking and has_words(reply.thinking))
        self.room.add_ended(tokens, thought=thought)
        return self._stored(reply, reply.finish)

    def _out_of_room(self, reply: Reply) -> Reply:
        self.limit = self._cut_at
        if not reply.is_thinking:
            self.room.add_filled()
        # A base model is expected to reach its limit. Its thinking was not given the room.
        is_expected = self.limit == self.fixed and not reply.is_thinking
        return self._stored(reply, "cut_off" if is_expected else "out_of_room")

    def _stored(self, reply: Reply, finish: Finish) -> Reply:
        """The reply as it is stored, with the tokens of all its calls, since all were paid for."""
        read = [usage.input_tokens for usage in self._usages if usage.input_tokens]
        written = [usage.output_tokens for usage in self._usages if usage.output_tokens]
        usage = ReplyUsage(
            input_tokens=sum(read) if read else None,
            output_tokens=sum(written) if written else None,
            limit=self.limit,
            calls=len(self._usages) if len(self._usages) > 1 else None,
        )
        return replace(reply, finish=finish, usage=usage)


def _text_or_thinking(reply: Reply) -> str:
    if reply.thinking and not reply.text.strip():
        return reply.thinking.read()
    return reply.text


def _limits_hinted_in(message: str) -> set[int]:
    """Possible limits in a refusal, which often names one, or the context and the prompt's size."""
    numbers = [int(n) for n in re.findall(r"(?<![\w.-])\d{2,7}(?![\w-])", message, re.ASCII)][:8]
    return {*numbers, *(context - prompt for context, prompt in product(numbers, repeat=2))}
