"""Reading a server's completion. Only what the model itself wrote becomes a reply."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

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
from pediabench_lm.models.providers import BLOCKING_FINISHES, classify_error

Parser = Callable[[Any], object]  # finds the text in the response of some other API

NO_COMPLETION = Failure("no_completion")
_EMPTY = Failure("empty_response")
_FAILED_FINISH = re.compile("|".join((*FAILED_FINISHES, "cancel", "fail", "time_?out")))
_TEXT_BLOCKS = ("text", "output_text")
_THINKING_BLOCKS = ("thinking", "reasoning", "reasoning.text", "reasoning.summary")
_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking", "reasoning_details")
# Fields that describe a response, and never hold what the model wrote.
_BOOKKEEPING = re.compile(
    r"role|id|type|name|model|object|usage|logprobs|matched_stop|stop_sequence|extra_content"
    r"|.*(_reason|_results|_fields|signature)"
)


def error_in(body: Any) -> Any:
    """Some gateways send errors with status 200, beside the choices or inside one."""
    if (
        dig(body, "error")
        or dig(body, "base_resp", "status_code")  # MiniMax
        or (dig(body, "code") and not dig(body, "choices"))
    ):
        return body
    return dig(body, "choices", 0, "error")


def is_blocked(body: Any) -> bool:
    """Whether a field beside the choices says so, as MiniMax's and Gemini's do."""
    flags = (dig(body, "input_sensitive"), dig(body, "output_sensitive"))
    return any(flag is True for flag in flags) or bool(dig(body, "promptFeedback", "blockReason"))


def tokens_of(body: Any) -> tuple[int, int]:
    """The input and output tokens that the server counted."""
    read = _count(body, "prompt_tokens") or _count(body, "input_tokens")
    written = _count(body, "completion_tokens") or _count(body, "output_tokens")
    # Gemini counts thinking only in the total, and bills it as output.
    return read, max(written, _count(body, "total_tokens") - read if read else 0)


def with_facts(reply: Reply, body: Any) -> Reply:
    """The reply with the response's token counts, and the name that it gives its model."""
    read, written = (count if 0 < count <= MOST_TOKENS else None for count in tokens_of(body))
    return replace(
        reply, usage=ReplyUsage(read, written), served_as=name_to_store(dig(body, "model"))
    )


def read_completion(body: Any, chat: bool, parse: Parser | None = None) -> Reply | Failure:
    """Read a response in OpenAI's or Anthropic's shape, or any other with `parse`."""
    if error := error_in(body):
        return classify_error(200, error)
    if (choice := dig(body, "choices", 0)) is None:
        message, reason = body, dig(body, "stop_reason")
    else:
        message, reason = dig(choice, "message") if chat else choice, dig(choice, "finish_reason")
    reason = reason.lower() if isinstance(reason, str) else ""
    if _FAILED_FINISH.search(reason):
        return Failure("server_broke_off", reason[:40])
    if reason.partition(":")[0] in BLOCKING_FINISHES or is_blocked(body) or _refuses(message):
        return Failure("blocked")

    field = "content" if chat else "text"
    content = dig(message, field)
    is_readable = isinstance(message, dict) and (choice or isinstance(content, list))
    try:
        text = parse(body) if parse else words_in(content)
    except Exception:  # `parse` is another program's code
        return NO_COMPLETION
    if not (parse or is_readable) or not isinstance(text, str | None):
        return NO_COMPLETION

    text, thinking, finish = text or "", thinking_in(message), finish_of(reason)
    if finish == "cut_off" and thinking and text.strip() == thinking.strip():
        text = ""  # a reasoning parser that finds no closing mark may fill both fields
    if text.strip():
        if finish == "unknown" and not parse and not strip_thinking(text).strip():
            return _EMPTY  # nothing shows that it was the model that stopped while thinking
        # Even thinking that the server hides shows that a cut-off text is the answer.
        has_thought = thinking.strip() or (finish == "cut_off" and _hid_thinking(body))
        return Reply(text, finish, thinking_of(thinking) if has_thought else None)
    if finish != "cut_off" and (place := unread_text(message) or _unread_beside(choice, chat)):
        return Failure("unread_text", excerpt(place))
    if thinking.strip() and finish != "unknown":
        return Reply("", finish, thinking_of(thinking, finished=finish == "stop"))
    # A parser cannot say why a reply ended, so its empty text is never trusted.
    is_own = not parse and message and _wrote_nothing(body, finish, field in message)
    return Reply(text, finish) if is_own else _EMPTY


def thinking_in(message: Any) -> str:
    """From the first field that has any, since some servers fill two alike."""
    found = [dig(message, name) for name in _THINKING_FIELDS]
    if isinstance(blocks := dig(message, "content"), list):
        found.append(blocks)
    texts = [text for value in found if isinstance(text := words_in(value, _THINKING_BLOCKS), str)]
    return next(filter(str.strip, texts), max(texts, default=""))


def unread_text(message: Any) -> str | None:
    """The name of a message's field, or the type of a block, whose text is not read."""
    fields = dict(message) if isinstance(message, dict) else {}
    if isinstance(blocks := fields.get("content"), list):
        fields |= {
            f"{dig(block, 'type')} block": block
            for block in blocks
            if dig(block, "type") not in (*_TEXT_BLOCKS, *_THINKING_BLOCKS, "redacted_thinking")
        }
    unread = (name for name, value in fields.items() if _has_text(name, value))
    return next((name for name in unread if name not in ("content", *_THINKING_FIELDS)), None)


def _unread_beside(choice: Any, chat: bool) -> str | None:
    fields = choice.items() if isinstance(choice, dict) else ()
    own = "message" if chat else "text"
    return next((name for name, value in fields if name != own and _has_text(name, value)), None)


def _has_text(name: str, value: Any, depth: int = 6) -> bool:
    if _BOOKKEEPING.fullmatch(name) or not depth:
        return False
    if isinstance(value, dict):
        return any(_has_text(key, inner, depth - 1) for key, inner in value.items())
    if isinstance(value, list):
        return any(_has_text(name, inner, depth - 1) for inner in value)
    return isinstance(value, str) and bool(value.strip())


def words_in(content: Any, kinds: tuple[str, ...] = _TEXT_BLOCKS) -> Any:
    """The text in a list's blocks of some kinds. Any other content is returned as it is."""
    if not isinstance(content, list) or not all(dig(block, "type") for block in content):
        return content
    texts = [
        # Mistral's thinking is itself a list of blocks.
        words_in(next((block[k] for k in (block["type"], "text", "summary") if k in block), None))
        for block in content
        if block["type"] in kinds
    ]
    return "".join(texts) if all(isinstance(text, str) for text in texts) else content


def dig(value: Any, *steps: str | int) -> Any:
    """A nested field of JSON that may have any shape."""
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        else:
            value = value[0] if isinstance(value, list) and value and step == 0 else None
    return value


def _refuses(message: Any) -> bool:
    blocks = dig(message, "content")
    in_blocks = words_in(blocks, ("refusal",)) if isinstance(blocks, list) else None
    return any(isinstance(t, str) and t.strip() for t in (dig(message, "refusal"), in_blocks))


def _wrote_nothing(body: Any, finish: Finish, has_content: bool) -> bool:
    """Whether the server shows that the model ran, and that its answer really was empty."""
    if finish == "cut_off":
        return tokens_of(body)[1] > 0 or _hid_thinking(body)
    return finish == "stop" and has_content and tokens_of(body)[1] > 0


def _hid_thinking(body: Any) -> bool:
    """OpenAI counts such thinking apart, and Gemini only in the total."""
    shown = _count(body, "completion_tokens") or _count(body, "output_tokens")
    counted = _count(body, "completion_tokens_details", "reasoning_tokens")
    return bool(counted) or tokens_of(body)[1] > shown


def _count(body: Any, *names: str) -> int:
    value = dig(body, "usage", *names)
    return value if type(value) is int and value > 0 else 0
