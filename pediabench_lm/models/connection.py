"""Sending one HTTP request to a server: its address, proxy, certificates and deadline."""

import ipaddress
import os
import re
import ssl
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import httpx2

from pediabench_lm.core.files import MAX_LINE_BYTES
from pediabench_lm.models.completions import join_stream, json_or_none
from pediabench_lm.models.pool import MAX_CONCURRENCY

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
    """A server's response, read to its end."""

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
        """Allow the time for one more token."""
        self._end = max(self._end, time.monotonic() + self._between_tokens)

    def left(self) -> float:
        """The seconds that are left. Raises a timeout if none are."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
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
        """Send a request, and wait for the whole response until the deadline."""
        # A socket's timeout starts again with each byte, so the call gets a thread to wait for.
        result: futures.Future[Response] = futures.Future()

        def call() -> None:
            try:
                result.set_result(self._post_to_first_api(content, deadline))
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

    def _post_to_first_api(self, content: bytes, deadline: Deadline) -> Response:
        """Try each possible URL until an API answers, and remember the one that works."""
        responses = []
        for url in self._urls:
            response = self._post_with_redirects(url, content, deadline)
            responses.append(response)
            is_page = response.status == 200 and response.content.lstrip().startswith(b"<")
            if not (is_page or response.status in (404, 405)):
                if response.status == 200:
                    self._urls = [url]
                return response
        # An API's own error says more than a page that is not found.
        return max(responses, key=lambda response: b"model" in response.content.lower())

    def _post_with_redirects(self, first_url: str, content: bytes, deadline: Deadline) -> Response:
        """Follow only redirects that repeat the request to the same server."""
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
            pieces = _within_limits(response.iter_bytes(), deadline)
            start = next((piece for piece in pieces if piece.strip()), b"")
            # A stream is known by its start, since some servers stream unasked, or under
            # another content type.
            if _STREAM_START.match(start):
                events = _event_source(chain([start], pieces, [b"\n\n"]), response.request)
                return Response(status, headers, b"", join_stream(events, deadline.extend))
            whole = b"".join([start, *pieces])
        if len(whole) > LONGEST_RESPONSE:
            raise ResponseTooLongError
        # JSON is UTF-8, whatever the header says. Another charset counts only if that fails.
        body = json_or_none(whole)
        if body is None and response.charset_encoding:
            declared = {"content-type": headers["content-type"]}
            body = json_or_none(httpx2.Response(status, headers=declared, content=whole).text)
        return Response(status, headers, whole, body)

    def _open(self) -> httpx2.Client:
        with self._opening:
            if self._client is None:
                is_https = self._urls[0].lower().startswith("https")
                self._client = httpx2.Client(
                    headers=self._headers,
                    # Loading certificates takes time, and plain HTTP needs none.
                    verify=_ssl_context(self._verify) if is_https else False,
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
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy


def _within_limits(pieces: Iterable[bytes], deadline: Deadline) -> Iterator[bytes]:
    """Pass the pieces on until the time or the size runs out. Keep-alive lines earn no time."""
    size = 0
    for piece in pieces:
        deadline.left()  # raises if no time is left
        size += len(piece)
        if size > _LONGEST_STREAM:
            raise ResponseTooLongError
        yield piece


def _event_source(pieces: Iterable[bytes], request: httpx2.Request) -> httpx2.EventSource:
    """Read bytes as server-sent events, whatever content type the server gave them."""
    headers = {"content-type": _EVENT_STREAM}
    stream = httpx2.Response(200, headers=headers, content=pieces, request=request)
    return httpx2.EventSource(stream, max_event_size=None)


def _ssl_context(verify: bool | str) -> ssl.SSLContext | bool:
    """Trust one file's certificates, or else the system's, certifi's and the environment's."""
    if isinstance(verify, str):
        return ssl.create_default_context(cafile=verify)
    if not verify:
        return False
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    named = [os.environ[name] for name in _CERTIFICATE_VARIABLES if os.environ.get(name)]
    for place in (certifi.where(), *named):
        if Path(place).is_file():
            context.load_verify_locations(cafile=place)
        else:
            context.load_verify_locations(capath=place)
    return context
