"""Finding out whether a server has cut a prompt without saying so.

The server's count of the prompt's tokens raises the doubt. A trial settles it: the prompt is sent
again with more text at its start, and a server that cuts it counts no more tokens than before.
"""

import re
import threading
from collections.abc import Callable
from typing import Any

from pediabench_lm.models.failures import Failure
from pediabench_lm.models.payloads import Payload

Count = Callable[[Payload], int | Failure]  # sends a request, and gives its prompt's tokens

_CHINESE = re.compile("[\u4e00-\u9fff]")
_CHARACTERS_PER_TOKEN = 2.0  # tokenizers that were trained on Chinese stay under this
_SMALLEST_CONTEXT = 256  # tokens
_SLACK = 8  # tokens that a server may keep free, or add
_FILLER = " ".join(map(str, range(40))) + "\n"


class TruncationCheck:
    """Tells which prompts one server has cut. Several threads may share it."""

    def __init__(self) -> None:
        self._cut_counts: set[int] = set()  # the counts that cut prompts had
        self._whole_counts: set[int] = set()  # doubtful counts that proved to be whole prompts'
        self._densest = _CHARACTERS_PER_TOKEN  # a prompt with more characters a token is doubtful
        self._longest = 0, 0  # the highest count, and the characters of that prompt
        self._counts_are_real = True
        self._lock = threading.Lock()

    def failure(self, payload: Payload, tokens: int, count: Count) -> Failure | None:
        """Why a prompt that the server counted as `tokens` is unusable. None if it was whole."""
        if tokens < _SMALLEST_CONTEXT - _SLACK:
            return None
        prompt = str(payload.get("messages") or payload.get("prompt"))
        density = len(_CHINESE.findall(prompt)) / tokens
        with self._lock:
            if _is_near(tokens, self._cut_counts):
                return Failure("prompt_cut", values={"tokens": tokens})
            if not (self._counts_are_real and self._is_doubtful(tokens, len(prompt), density)):
                return None
            return self._run_trial(payload, tokens, density, count)

    def _run_trial(
        self, payload: Payload, tokens: int, density: float, count: Count
    ) -> Failure | None:
        longer = count(_with_changed_start(payload, lambda start: _filler_for(start) + start))
        if isinstance(longer, Failure) and longer.kind != "rejected":
            return longer
        if isinstance(longer, Failure) or not _is_near(longer, {tokens}):
            self._whole_counts.add(tokens)
            self._densest = max(self._densest, 1.2 * density)
            return None
        # Some gateways give the same made-up count for every prompt.
        shortened = _with_changed_start(payload, lambda start: start[:_SLACK])
        shorter = count(_first_user_message_only(shortened))
        if isinstance(shorter, Failure):
            return shorter
        if _is_near(shorter, {tokens}):
            self._counts_are_real = False
            return None
        self._cut_counts.add(tokens)
        return Failure("prompt_cut", values={"tokens": tokens})

    def _is_doubtful(self, tokens: int, characters: int, density: float) -> bool:
        """Whether a count is too low, is round like a context's size, or ties with the highest."""
        highest, its_characters = self._longest
        self._longest = max(self._longest, (tokens, characters))
        is_tied = tokens == highest and abs(characters - its_characters) > len(_FILLER)
        power_of_two = 2 ** ((tokens + _SLACK).bit_length() - 1)
        is_round = _is_near(tokens, {power_of_two, 500 * round(tokens / 500)})
        is_new = not _is_near(tokens, self._whole_counts)
        return density > self._densest or (is_new and (is_round or is_tied))


def _is_near(tokens: int, counts: set[int]) -> bool:
    return any(abs(tokens - count) <= _SLACK for count in counts)


def _filler_for(start: Any) -> Any:
    """What to put before a prompt: text, or tokens for a prompt that is sent as tokens."""
    return _FILLER if isinstance(start, str) else start[: len(_FILLER)]


def _with_changed_start(payload: Payload, change: Callable[[Any], Any]) -> dict[str, Any]:
    """Change the first user message, which is the first that a server drops."""
    if "messages" not in payload:
        prompt = payload["prompt"]
        is_batch = isinstance(prompt, list) and not isinstance(prompt[0], int)
        return {**payload, "prompt": change(prompt[0] if is_batch else prompt)}
    messages = [dict(message) for message in payload["messages"]]
    first = next(message for message in messages if message["role"] == "user")
    content = first["content"]
    first["content"] = change(content if isinstance(content, str) else content[0]["text"])
    return {**payload, "messages": messages}


def _first_user_message_only(payload: dict[str, Any]) -> dict[str, Any]:
    users = [message for message in payload.get("messages", ()) if message["role"] == "user"]
    if not users:
        return payload
    return payload | {"messages": users[:1]}
