"""Sending one request to a server, and joining a streamed response into a whole one."""

import ipaddress
import json
import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import httpx2
from httpx2 import ServerSentEvent

from pediabench_lm.core.files import MAX_LINE_BYTES
from pediabench_lm.models.completions import (
    dig,
    error_in,
    is_blocked,
    thinking_in,
    unread_text,
    words_in,
)
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.outcomes import is_looping, next_check
from pediabench_lm.models.pool import MAX_CONCURRENCY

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


LONGEST_RESPONSE = MAX_LINE_BYTES // 2
_LONGEST_STREAM = 2**27  # bytes; each token comes in some hundreds
_CONNECT_SECONDS = 10
_MOST_REDIRECTS = 5
_EVENT_STREAM = "text/event-stream"
_STREAM_START = re.compile(rb"\s*(data|event|id|retry)?:")
_AZURE = re.compile(r"^\w+://[^/?]*\.azure\.(com|cn|us)(/|$)|[?&]api-version=")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class ResponseTooLongError(Exception):
    """The response is larger than any reply that could be stored."""


class Response(NamedTuple):
    status: int
    headers: httpx2.Headers
    content: bytes  # empty for a stream
    body: Any  # its JSON, what `join_stream` made of it, or None


class Deadline:
    """When a call times out. A stream moves it on for as long as the model writes."""

    def __init__(self, seconds: float, between_tokens: float) -> None:
        self.seconds, self._between_tokens = seconds, between_tokens
        self._end = time.monotonic() + seconds

    def extend(self) -> None:
        self._end = max(self._end, time.monotonic() + self._between_tokens)

    def left(self) -> float:
        """The seconds that are left. Raises a timeout if none are."""
        if (seconds := self._end - time.monotonic()) <= 0:
            raise httpx2.ReadTimeout("The deadline has passed.")
        return min(seconds, threading.TIMEOUT_MAX / 2)


class Connection:
    """Kept-alive connections to one server, for any number of threads."""

    def __init__(self, urls: Sequence[str], headers: Mapping[str, str], verify: bool | str) -> None:
        """`urls` are the places where the endpoint may be. The first that answers is kept."""
        self._urls, self._verify = urls, verify
        self._headers = {"Content-Type": "application/json", **headers}
        scheme, _, key = headers.get("Authorization", "").partition(" ")
        # Azure reads a key from a header of its own, and only a sign-in token (a JWT) from this.
        if _AZURE.search(urls[0]) and scheme == "Bearer" and key and not key.startswith("eyJ"):
            self._headers.setdefault("api-key", key)
        self._client: httpx2.Client | None = None
        self._opening = threading.Lock()

    @cached_property
    def proxy(self) -> str | None:
        return proxy_for(self._urls[0])

    def post(self, content: bytes, deadline: Deadline) -> Response:
        # A socket's timeout starts again with each byte, so the call gets a thread to wait for.
        result: futures.Future[Response] = futures.Future()

        def call() -> None:
            try:
                result.set_result(self._post_to_api(content, deadline))
            except Exception as error:  # raised again below
                result.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        # Connecting times out by itself, with a better message, and is given a moment to do so.
        while not result.done():
            futures.wait([result], deadline.left() + 0.2)
        return result.result()

    def close(self) -> None:
        """Free the connections. A later call opens new ones."""
        with self._opening:
            client, self._client = self._client, None
        if client:
            client.close()

    def _post_to_api(self, content: bytes, deadline: Deadline) -> Response:
        responses = []
        for url in self._urls:
            responses.append(response := self._follow(url, content, deadline))
            is_page = response.status == 200 and response.content.lstrip().startswith(b"<")
            if not (is_page or response.status in (404, 405)):
                self._urls = [url] if response.status == 200 else self._urls
                return response
        # An API's own error says more than a page that is not found.
        return max(responses, key=lambda response: b"model" in response.content.lower())

    def _follow(self, first_url: str, content: bytes, deadline: Deadline) -> Response:
        """Follows only redirects that repeat the request to the same server."""
        url = first_url
        for _ in range(_MOST_REDIRECTS):
            response = self._post_once(url, content, deadline)
            url = urljoin(url, response.headers.get("location", ""))
            if response.status not in (307, 308) or urlsplit(url)[:2] != urlsplit(first_url)[:2]:
                break
        return response

    def _post_once(self, url: str, content: bytes, deadline: Deadline) -> Response:
        timeout = httpx2.Timeout(
            deadline.left() + 1, connect=min(deadline.left(), _CONNECT_SECONDS)
        )
        # Leaving this block hangs up, which tells the server to stop writing.
        with self._open().stream("POST", url, content=content, timeout=timeout) as response:
            status, headers = response.status_code, response.headers
            pieces = _in_time(response.iter_bytes(), deadline)
            start = next((piece for piece in pieces if piece.strip()), b"")
            # By its look, since some servers stream unasked, or under another content type.
            if _STREAM_START.match(start):
                events = _events(chain([start], pieces, [b"\n\n"]), response.request)
                return Response(status, headers, b"", join_stream(events, deadline.extend))
            whole = b"".join([start, *pieces])
        if len(whole) > LONGEST_RESPONSE:
            raise ResponseTooLongError
        # JSON is UTF-8, whatever the header says. Another charset counts only if that fails.
        body = parsed(whole)
        if body is None and response.charset_encoding:
            body = parsed(httpx2.Response(status, headers=_type_of(headers), content=whole).text)
        return Response(status, headers, whole, body)

    def _open(self) -> httpx2.Client:
        with self._opening:
            self._client = self._client or httpx2.Client(
                headers=self._headers,
                # Loading certificates takes time, and plain HTTP needs none.
                verify=self._urls[0].lower().startswith("https") and _certificates(self._verify),
                proxy=self.proxy,
                trust_env=False,
                limits=httpx2.Limits(max_keepalive_connections=MAX_CONCURRENCY),
            )
            return self._client


def proxy_for(url: str) -> str | None:
    """The environment's proxy. A server on this machine is never reached through one."""
    host = (urlsplit(url).hostname or "").removesuffix(".").removeprefix("::ffff:")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        if address.is_loopback or address.is_unspecified:
            return None
    if host.rpartition(".")[2] == "localhost":
        return None
    from requests.utils import get_environ_proxies, select_proxy

    proxy = select_proxy(url, get_environ_proxies(url))
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _in_time(pieces: Iterable[bytes], deadline: Deadline) -> Iterator[bytes]:
    """Keep-alive lines earn no time."""
    size = 0
    for piece in pieces:
        deadline.left()
        if (size := size + len(piece)) > _LONGEST_STREAM:
            raise ResponseTooLongError
        yield piece


def _events(pieces: Iterable[bytes], request: httpx2.Request) -> httpx2.EventSource:
    headers = {"content-type": _EVENT_STREAM}
    stream = httpx2.Response(200, headers=headers, content=pieces, request=request)
    return httpx2.EventSource(stream, max_event_size=None)


def _type_of(headers: httpx2.Headers) -> dict[str, str]:
    return {"content-type": headers["content-type"]}


def _certificates(verify: bool | str) -> ssl.SSLContext | bool:
    """One file's, or else the system's, certifi's and those that the environment names."""
    if isinstance(verify, str):
        return ssl.create_default_context(cafile=verify)
    if not verify:
        return False
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for place in (certifi.where(), *filter(None, map(os.environ.get, _CERTIFICATE_VARIABLES))):
        if Path(place).is_file():
            context.load_verify_locations(cafile=place)
        else:
            context.load_verify_locations(capath=place)
    return context
