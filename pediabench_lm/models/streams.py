"""Joining a streamed reply into the response that the server would have sent whole."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from httpx2 import ServerSentEvent

from pediabench_lm.models.completions import (
    dig,
    error_in,
    is_blocked,
    thinking_in,
    unread_text,
    words_in,
)
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.loops import is_looping, next_check

_BROKE_OFF = Failure("stream_broke_off")


def join_stream(events: Iterable[ServerSentEvent], on_text: Callable[[], None]) -> Any:
    """A response in OpenAI's shape, the event that holds an error or a block, or a Failure.

    `on_text` is called whenever the model has written more. A loop ends the reading.
    """
    stream = _Stream()
    for event in events:
        if event.event == "error":
            error = parsed(event.data) or event.data.strip() or "error"
            return error if dig(error, "error") else {"error": error}
        if event.event == "ping" or event.data.strip() in ("", "[DONE]"):
            continue
        data, length = parsed(event.data), stream.length
        if error_in(data) or is_blocked(data):
            return data
        if not stream.add(data):
            return _BROKE_OFF  # a piece of the reply is lost
        if stream.length > length:
            on_text()
            if stream.loops():
                return stream.response("length")
    # Gateways send [DONE] even when the server behind them fails, so only a reason shows the end.
    return stream.response(stream.reason) if stream.reason else _BROKE_OFF


def parsed(text: str | bytes) -> Any:
    """Its JSON, or None."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


class _Stream:
    """What the events so far have given."""

    def __init__(self) -> None:
        self.length = 0  # characters
        self.reason: Any = None
        self._parts: dict[str, list[str]] = {"content": [], "reasoning": [], "refusal": []}
        self._unread: dict[str, str] = {}
        self._usage: dict[str, Any] = {}
        self._model: Any = None
        self._next_check = next_check(0)

    def add(self, event: Any) -> bool:
        """Take an event. Returns False if it is damaged."""
        if not isinstance(event, dict):
            return False
        self._model = self._model or event.get("model") or dig(event, "message", "model")
        for counts in (dig(event, "message", "usage"), event.get("usage")):
            if isinstance(counts, dict):
                self._usage |= {name: count for name, count in counts.items() if count}
        delta, reason = _delta_of(event)
        if reason not in (None, "", "null") and (reason != "stop" or not self.reason):
            self.reason = reason
        if place := unread_text(delta):
            self._unread[place] = "…"
        content = words_in(dig(delta, "content"))
        pieces = (content, thinking_in(delta), dig(delta, "refusal"))
        for part, piece in zip(self._parts.values(), pieces, strict=True):
            if isinstance(piece, str):
                part.append(piece)
                self.length += len(piece)
        return isinstance(content, str | None)

    def loops(self) -> bool:
        if self.length < self._next_check:
            return False
        self._next_check = next_check(self.length)
        return is_looping("".join(self._parts["reasoning"] + self._parts["content"]))

    def response(self, reason: Any) -> dict[str, Any]:
        message = self._unread | {name: "".join(part) for name, part in self._parts.items()}
        choice = {"message": message, "text": message["content"], "finish_reason": reason}
        return {"model": self._model, "choices": [choice], "usage": self._usage}


def _delta_of(event: dict[str, Any]) -> tuple[Any, Any]:
    """What an event adds to the message, and its finish reason."""
    if "choices" not in event:  # Anthropic's shape
        block = event.get("delta") or event.get("content_block")
        delta = {"content": dig(block, "text"), "reasoning": dig(block, "thinking")}
        return delta, dig(block, "stop_reason")
    choice = dig(event, "choices", 0)
    if dig(choice, "index"):  # of another sample
        return None, None
    # Some gateways fake a stream with one event that has the whole message.
    whole = None if "delta" in (choice or ()) else dig(choice, "message")
    delta = dig(choice, "delta") or whole or {"content": dig(choice, "text")}
    return delta, dig(choice, "finish_reason")
