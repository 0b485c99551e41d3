"""Reading a server's response, whole or streamed. Only what the model wrote becomes a reply."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from httpx2 import ServerSentEvent

from pediabench_lm.core.records import (
    FAILED_FINISHES,
    MOST_TOKENS,
    Finish,
    Reply,
    ReplyUsage,
    finish_of,
)
from pediabench_lm.core.served_names import name_to_store
from pediabench_lm.core.text import excerpt
from pediabench_lm.core.thinking import strip_thinking, thinking_of
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.loops import is_looping, next_check
from pediabench_lm.models.providers import BLOCKING_FINISHES, classify_error

Parser = Callable[[Any], object]  # finds the text in the response of some other API

NO_COMPLETION = Failure("no_completion")
_EMPTY = Failure("empty_response")
_BROKE_OFF = Failure("stream_broke_off")
_FAILED_FINISH = re.compile("|".join((*FAILED_FINISHES, "cancel", "fail", "time_?out")))
_TEXT_BLOCKS = ("text", "output_text")
_THINKING_BLOCKS = ("thinking", "reasoning", "reasoning.text", "reasoning.summary")
_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking", "reasoning_details")
# Fields that describe a response, and never hold what the model wrote.
_METADATA_FIELD = re.compile(
    r"role|id|type|name|model|object|usage|logprobs|matched_stop|stop_sequence|extra_content"
    r"|.*(_reason|_results|_fields|signature)"
)


def read_completion(body: Any, chat: bool, parse: Parser | None = None) -> Reply | Failure:
    """Read a response in OpenAI's or Anthropic's shape, or any other with `parse`."""
    error = error_in(body)
    if error:
        return classify_error(200, error)
    choice = dig(body, "choices", 0)
    if choice is None:  # Anthropic's shape
        message, reason = body, dig(body, "stop_reason")
    else:
        message = dig(choice, "message") if chat else choice
        reason = dig(choice, "finish_reason")
    reason = reason.lower() if isinstance(reason, str) else ""
    if _FAILED_FINISH.search(reason):
        return Failure("server_broke_off", reason[:40])
    if reason.partition(":")[0] in BLOCKING_FINISHES or _has_block_flag(body) or _refuses(message):
        return Failure("blocked")

    field = "content" if chat else "text"
    content = dig(message, field)
    is_readable = isinstance(message, dict) and (choice or isinstance(content, list))
    try:
        text = parse(body) if parse else _text_in(content)
    except Exception:  # `parse` is another program's code
        return NO_COMPLETION
    if not (parse or is_readable) or not isinstance(text, str | None):
        return NO_COMPLETION

    text = text or ""
    thinking, finish = _thinking_in(message), finish_of(reason)
    if finish == "cut_off" and thinking and text.strip() == thinking.strip():
        text = ""  # a reasoning parser that finds no closing mark may fill both fields
    if text.strip():
        if finish == "unknown" and not parse and not strip_thinking(text).strip():
            return _EMPTY  # nothing shows that it was the model that stopped while thinking
        # Even thinking that the server hides shows that a cut-off text is the answer.
        has_thought = thinking.strip() or (finish == "cut_off" and _hid_thinking(body))
        return Reply(text, finish, thinking_of(thinking) if has_thought else None)

    # There is no text. That is a reply only if the response shows that the model wrote none.
    if finish != "cut_off":
        unread = _unread_field(message) or _unread_field_of_choice(choice, chat)
        if unread:
            return Failure("unread_text", excerpt(unread))
    if thinking.strip() and finish != "unknown":
        return Reply("", finish, thinking_of(thinking, finished=finish == "stop"))
    # A parser cannot say why a reply ended, so its empty text is never trusted.
    is_own = not parse and message and _wrote_nothing(body, finish, field in message)
    return Reply(text, finish) if is_own else _EMPTY


def join_stream(events: Iterable[ServerSentEvent], on_text: Callable[[], None]) -> Any:
    """Join a stream's events into one response in OpenAI's shape.

    It returns an event that holds an error or a block as it is, and a Failure for a broken stream.
    `on_text` is called whenever the model has written more. A loop ends the reading.
    """
    stream = _Stream()
    for event in events:
        if event.event == "error":
            error = json_or_none(event.data) or event.data.strip() or "error"
            return error if dig(error, "error") else {"error": error}
        if event.event == "ping" or event.data.strip() in ("", "[DONE]"):
            continue
        data, length = json_or_none(event.data), stream.length
        if error_in(data) or _has_block_flag(data):
            return data
        if not stream.add(data):
            return _BROKE_OFF  # a piece of the reply is lost
        if stream.length > length:
            on_text()
            if stream.loops():
                return stream.response("length")
    # Gateways send [DONE] even when the server behind them fails, so only a reason shows the end.
    return stream.response(stream.reason) if stream.reason else _BROKE_OFF


def error_in(body: Any) -> Any:
    """The error in a response, if any. Some gateways send one with status 200."""
    if (
        dig(body, "error")
        or dig(body, "base_resp", "status_code")  # MiniMax
        or (dig(body, "code") and not dig(body, "choices"))
    ):
        return body
    return dig(body, "choices", 0, "error")


def tokens_of(body: Any) -> tuple[int, int]:
    """The input and output tokens that the server counted."""
    read = _usage_count(body, "prompt_tokens") or _usage_count(body, "input_tokens")
    written = _usage_count(body, "completion_tokens") or _usage_count(body, "output_tokens")
    if read:  # Gemini counts thinking only in the total, and bills it as output
        written = max(written, _usage_count(body, "total_tokens") - read)
    return read, written


def with_usage_and_name(reply: Reply, body: Any) -> Reply:
    """The reply with the response's token counts, and the name that it gives its model."""
    read, written = (count if 0 < count <= MOST_TOKENS else None for count in tokens_of(body))
    return replace(
        reply, usage=ReplyUsage(read, written), served_as=name_to_store(dig(body, "model"))
    )


def dig(value: Any, *steps: str | int) -> Any:
    """A nested field of JSON that may have any shape, or None. Of a list, only item 0 is found."""
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and value and step == 0:
            value = value[0]
        else:
            return None
    return value


def json_or_none(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _has_block_flag(body: Any) -> bool:
    """Whether a field beside the choices reports a block, as MiniMax's and Gemini's do."""
    flags = (dig(body, "input_sensitive"), dig(body, "output_sensitive"))
    return any(flag is True for flag in flags) or bool(dig(body, "promptFeedback", "blockReason"))


def _thinking_in(message: Any) -> str:
    """A message's thinking, from the first field that has any: some servers fill two alike."""
    found = [dig(message, name) for name in _THINKING_FIELDS]
    blocks = dig(message, "content")
    if isinstance(blocks, list):
        found.append(blocks)
    contents = [_text_in(value, _THINKING_BLOCKS) for value in found]
    texts = [content for content in contents if isinstance(content, str)]
    for text in texts:
        if text.strip():
            return text
    return max(texts, default="")  # in a stream, a piece of white space is part of the thinking


def _unread_field(message: Any) -> str | None:
    """The name of a message's field, or the type of a block, whose text is not read."""
    fields = dict(message) if isinstance(message, dict) else {}
    blocks = fields.get("content")
    if isinstance(blocks, list):
        fields |= {
            f"{dig(block, 'type')} block": block
            for block in blocks
            if dig(block, "type") not in (*_TEXT_BLOCKS, *_THINKING_BLOCKS, "redacted_thinking")
        }
    unread = (name for name, value in fields.items() if _has_text(name, value))
    return next((name for name in unread if name not in ("content", *_THINKING_FIELDS)), None)


def _unread_field_of_choice(choice: Any, chat: bool) -> str | None:
    fields = choice.items() if isinstance(choice, dict) else ()
    own = "message" if chat else "text"
    return next((name for name, value in fields if name != own and _has_text(name, value)), None)


def _has_text(name: str, value: Any, depth: int = 6) -> bool:
    if _METADATA_FIELD.fullmatch(name) or not depth:
        return False
    if isinstance(value, dict):
        return any(_has_text(key, inner, depth - 1) for key, inner in value.items())
    if isinstance(value, list):
        return any(_has_text(name, inner, depth - 1) for inner in value)
    return isinstance(value, str) and bool(value.strip())


def _text_in(content: Any, kinds: tuple[str, ...] = _TEXT_BLOCKS) -> Any:
    """The text in a list's blocks of some kinds. Any other content is returned as it is."""
    if not isinstance(content, list) or not all(dig(block, "type") for block in content):
        return content
    texts = [_text_of_block(block) for block in content if block["type"] in kinds]
    return "".join(texts) if all(isinstance(text, str) for text in texts) else content


def _text_of_block(block: dict[str, Any]) -> Any:
    for name in (block["type"], "text", "summary"):
        if name in block:
            return _text_in(block[name])  # Mistral's thinking is itself a list of blocks
    return None


def _refuses(message: Any) -> bool:
    blocks = dig(message, "content")
    in_blocks = _text_in(blocks, ("refusal",)) if isinstance(blocks, list) else None
    refusals = (dig(message, "refusal"), in_blocks)
    return any(isinstance(text, str) and text.strip() for text in refusals)


def _wrote_nothing(body: Any, finish: Finish, has_content: bool) -> bool:
    """Whether the server shows that the model ran, and that its answer really was empty."""
    if finish == "cut_off":
        return tokens_of(body)[1] > 0 or _hid_thinking(body)
    return finish == "stop" and has_content and tokens_of(body)[1] > 0


def _hid_thinking(body: Any) -> bool:
    """Whether the usage shows hidden thinking. OpenAI counts it apart, Gemini in the total."""
    shown = _usage_count(body, "completion_tokens") or _usage_count(body, "output_tokens")
    counted = _usage_count(body, "completion_tokens_details", "reasoning_tokens")
    return bool(counted) or tokens_of(body)[1] > shown


def _usage_count(body: Any, *names: str) -> int:
    value = dig(body, "usage", *names)
    return value if type(value) is int and value > 0 else 0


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
        unread = _unread_field(delta)
        if unread:
            self._unread[unread] = "…"  # any text, so that `read_completion` finds it too
        content = _text_in(dig(delta, "content"))
        pieces = (content, _thinking_in(delta), dig(delta, "refusal"))
        for part, piece in zip(self._parts.values(), pieces, strict=True):
            if isinstance(piece, str):
                part.append(piece)
                self.length += len(piece)
        return isinstance(content, str | None)

    def loops(self) -> bool:
        """Whether the text so far is a loop. It is checked only now and then."""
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
