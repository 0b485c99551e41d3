"""The body of a request: its token limit, and the fields that a server refuses."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pediabench_lm.models.failures import Failure

Payload = Mapping[str, Any]

# The fields that a server may refuse, each with the field to send instead, if any.
REPLACEMENTS = {
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": "max_tokens",
    "temperature": None,
    "seed": None,
    "stop": None,
    "stop_sequences": None,
    "stream_options": None,
}
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_WHOLE_REPLIES = "whole replies"  # a server that refuses these gets streamed calls

_NEEDS_STREAM = re.compile(
    r"non.?stream|only supports? stream|stream(ing)?\W*(mode )?(is required|must be|only|= ?false)"
    r"|(enable|requires?|use) (the )?\W?stream|must be stream"
    r"|非流式|(只|仅)支持流式|(使用|开启)流式"
)
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not support|deprecated|instead|unknown|unrecognized|unexpected"
    r"|not (permitted|allowed)|不支持|不允许|未知|弃用|请使用|改用"
)
_TOO_HIGH = re.compile(
    r"too (large|high)|exceed|context|range|超过|超出|范围"
    r"|(?<=.{8}\W)\d{3,6}(?![\w-])",  # a size, and neither the error's code nor a request's id
    re.ASCII,
)


def without_refused(payload: Payload, refused: Collection[str]) -> dict[str, Any]:
    """The request without what was refused, and without empty fields, which many servers refuse."""
    fields = dict(payload)
    if _WHOLE_REPLIES in refused:
        fields["stream"] = True
    if fields.get("stream"):
        fields.setdefault("stream_options", {"include_usage": True})
    for name in ("stop", "stop_sequences"):
        if isinstance(fields.get(name), list):
            fields[name] = [stop for stop in fields[name] if stop]
    kept = {}
    for name, value in fields.items():
        new_name = REPLACEMENTS[name] if name in refused else name
        if new_name:
            kept[new_name] = value
    return {name: value for name, value in kept.items() if value not in (None, "", [], {})}


def limit_in(payload: Payload) -> int:
    """The request's token limit, or 0 if it leaves that to the server."""
    return next((payload[name] for name in _LIMIT_FIELDS if type(payload.get(name)) is int), 0)


def with_limit(payload: Payload, tokens: int) -> dict[str, Any]:
    """The request with this token limit, under the field name that it already uses."""
    name = next((name for name in _LIMIT_FIELDS if name in payload), _LIMIT_FIELDS[0])
    return {**payload, name: tokens}


def refused_field(failure: Failure, sent: Collection[str], required: Collection[str]) -> str | None:
    """The field that a rejection seems to be about, if the request can do without it."""
    if failure.code != "rejected":
        return None
    said = failure.said.lower()
    if "stream" not in sent and _NEEDS_STREAM.search(said):
        return _WHOLE_REPLIES
    words: list[str] = re.findall("[a-z_]+", said)
    for name in words:
        if name not in REPLACEMENTS or name not in sent:
            continue
        if not REPLACEMENTS[name]:
            if name not in required and name.removesuffix("_sequences") not in required:
                return name
        # A limit that is only too high keeps its name: the server might ignore the other.
        elif _UNKNOWN_FIELD.search(said) and not _TOO_HIGH.search(said):
            return name
    return None
