"""The one HTTP client, for the tested model and the judge alike.

Its count of the prompt's tokens raises the doubt. A trial settles it: the prompt is sent again
with more text at its start, and a server that cuts it counts no more tokens than before.
"""

import json
import re
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import httpx2

from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import redact_url, scrub
from pediabench_lm.core.text import excerpt
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.completions import (
    NO_COMPLETION,
    Parser,
    dig,
    error_in,
    read_completion,
    tokens_of,
    with_facts,
)
from pediabench_lm.models.connection import (
    LONGEST_RESPONSE,
    Connection,
    Deadline,
    Response,
    ResponseTooLongError,
)
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.providers import (
    REPLACEMENTS,
    classify_error,
    fitted,
    limit_in,
    refusal_in,
    wait_asked,
    with_limit,
    with_retries,
)

Payload = Mapping[str, Any]
Count = Callable[[Payload], int | Failure]  # sends a request, and gives its prompt's tokens

_CHINESE = re.compile("[\u4e00-\u9fff]")
_CHARACTERS_PER_TOKEN = 2.0  # tokenizers that were trained on Chinese stay under this
_SMALLEST_CONTEXT = 256  # tokens
_SLACK = 8  # tokens that a server may keep free, or add
_FILLER = " ".join(map(str, range(40))) + "\n"


class PromptCheck:
    """For one server. Several threads may share it."""

    def __init__(self) -> None:
        self._contexts: set[int] = set()  # the counts that cut prompts had
        self._cleared: set[int] = set()  # doubtful counts that proved to be whole prompts'
        self._densest = _CHARACTERS_PER_TOKEN  # a prompt with more characters a token is doubtful
        self._longest = 0, 0  # the highest count, and the characters of that prompt
        self._counts_are_real = True
        self._lock = threading.Lock()

    def failure(self, payload: Payload, tokens: int, count: Count) -> Failure | None:
        """None if the server read all of a prompt that it counted as `tokens`."""
        if tokens < _SMALLEST_CONTEXT - _SLACK:
            return None
        cut = Failure("prompt_cut", values={"tokens": tokens})
        prompt = str(payload.get("messages") or payload.get("prompt"))
        density = len(_CHINESE.findall(prompt)) / tokens
        with self._lock:
            if _is_near(tokens, self._contexts):
                return cut
            if not (self._counts_are_real and self._is_doubtful(tokens, len(prompt), density)):
                return None
            longer = count(_with_start(payload, lambda start: _filler_for(start) + start))
            if isinstance(longer, Failure) and longer.kind != "rejected":
                return longer
            if isinstance(longer, Failure) or not _is_near(longer, {tokens}):
                self._cleared.add(tokens)
                self._densest = max(self._densest, 1.2 * density)
                return None
            # Some gateways give the same made-up count for every prompt.
            shorter = count(_alone(_with_start(payload, lambda start: start[:_SLACK])))
            if isinstance(shorter, Failure):
                return shorter
            self._counts_are_real = not _is_near(shorter, {tokens})
            if self._counts_are_real:
                self._contexts.add(tokens)
            return cut if self._counts_are_real else None

    def _is_doubtful(self, tokens: int, characters: int, density: float) -> bool:
        highest, its_characters = self._longest
        self._longest = max(self._longest, (tokens, characters))
        is_tied = tokens == highest and abs(characters - its_characters) > len(_FILLER)
        power_of_two = 1 << (tokens + _SLACK).bit_length() - 1
        is_round = _is_near(tokens, {power_of_two, 500 * round(tokens / 500)})
        is_new = not _is_near(tokens, self._cleared)
        return density > self._densest or (is_new and (is_round or is_tied))


def _is_near(tokens: int, counts: set[int]) -> bool:
    return any(abs(tokens - count) <= _SLACK for count in counts)


def _filler_for(start: Any) -> Any:
    """Text, or tokens for a prompt that is sent as tokens."""
    return _FILLER if isinstance(start, str) else start[: len(_FILLER)]


def _with_start(payload: Payload, change: Callable[[Any], Any]) -> dict[str, Any]:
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


def _alone(payload: dict[str, Any]) -> dict[str, Any]:
    """With the first user message only."""
    users = [message for message in payload.get("messages", ()) if message["role"] == "user"]
    return payload | {"messages": users[:1]} if users else payload


TOKENS_PER_TIMEOUT = 2048  # a call with a higher token limit gets more time, in proportion
TRIAL_TOKENS = 16  # some servers refuse a lower limit

Result = TypeVar("Result")


@dataclass(frozen=True)
class Endpoint:
    """Where a model is served, and how to call it."""

    urls: Sequence[str] = field(repr=False)  # where it may be; see `endpoint_urls`
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)  # kept out of every message
    timeout: float  # seconds, for the whole of an ordinary call
    retries: int
    key_failure: Failure  # what to say when the server refuses the key, or wants one
    verify: bool | str = True  # or the path of the only certificates to trust
    required: Collection[str] = ()  # fields that the user set, which are sent even if refused
    parse: Parser | None = None


class HttpClient:
    """Turns a request into a reply or a failure, and raises nothing. Threads may share it."""

    def __init__(self, endpoint: Endpoint, usage: UsageMeter) -> None:
        self._endpoint, self._usage = endpoint, usage
        self._connection = Connection(endpoint.urls, endpoint.headers, endpoint.verify)
        self._prompts = PromptCheck()
        self._refused: set[str] = set()  # what is no longer sent
        self._was_reached = False

    def complete(self, payload: Payload, stopping: threading.Event) -> Reply | Failure:
        """Ask for a completion. A reply to a prompt that the server cut is a failure."""

        def read(body: Any) -> Reply | Failure:
            outcome = read_completion(body, "messages" in payload, self._endpoint.parse)
            return outcome if isinstance(outcome, Failure) else with_facts(outcome, body)

        def count(trial: Payload) -> int | Failure:
            return self.send(with_limit(trial, TRIAL_TOKENS), lambda b: tokens_of(b)[0], stopping)

        outcome = self.send(payload, read, stopping)
        if isinstance(outcome, Failure) or not (outcome.usage and outcome.usage.input_tokens):
            return outcome
        return self._prompts.failure(payload, outcome.usage.input_tokens, count) or outcome

    def send(
        self, payload: Payload, read: Callable[[Any], Result | Failure], stopping: threading.Event
    ) -> Result | Failure:
        """Call, `read` the response, and retry what may pass, until `stopping` is set."""
        refused = set(self._refused)
        while True:
            sent = fitted(payload, refused)
            call = partial(self._call, sent, read)
            outcome = with_retries(call, self._endpoint.retries, stopping)
            if not isinstance(outcome, Failure) or outcome.kind == "blocked":
                self._refused = self._refused | refused  # only now are they shown to be read right
                return outcome
            name = refusal_in(outcome, sent, self._endpoint.required)
            if not name or name in refused or REPLACEMENTS.get(name) in refused:
                return outcome
            refused.add(name)

    def as_sent(self, payload: Payload) -> dict[str, Any]:
        """The request without the fields that this server has refused."""
        return fitted(payload, self._refused)

    def close(self) -> None:
        """Free the connections. A later call opens new ones."""
        self._connection.close()

    def _call(self, payload: Payload, read: Callable[[Any], Result | Failure]) -> Result | Failure:
        timeout = self._endpoint.timeout
        deadline = Deadline(timeout * max(1, limit_in(payload) / TOKENS_PER_TIMEOUT), timeout)
        self._usage.add(calls=1)
        try:
            response = self._connection.post(json.dumps(payload).encode(), deadline)
        except ResponseTooLongError:
            return Failure("response_too_long")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, TypeError, ValueError) as error:
            return self._failure_of(error, deadline)
        self._was_reached = True
        if failure := self._failure_in(response):
            if failure.code == "key_refused":
                return replace(self._endpoint.key_failure, detail=failure.detail)
            said = failure.said + response.content.decode(errors="replace")
            return replace(failure, wait=wait_asked(response.headers, said))
        self._usage.add(0, *tokens_of(response.body))
        return read(response.body)

    def _failure_in(self, response: Response) -> Failure | None:
        status, _, content, body = response
        classify = partial(
            classify_error, url=self._endpoint.urls[0], secrets=self._endpoint.secrets
        )
        if not 200 <= status < 300:
            failure = classify(status, content or error_in(body))
            # An API's errors are JSON. Any other may be the proxy's own.
            return self._naming_proxy(failure) if not body or status == 407 else failure
        if isinstance(body, Failure):
            return body
        if body is None:
            return self._naming_proxy(replace(NO_COMPLETION, detail=classify(200, content).detail))
        if not content and len(str(dig(body, "choices", 0, "message")).encode()) > LONGEST_RESPONSE:
            return Failure("response_too_long")
        error = error_in(body)
        return classify(200, error) if error else None

    def _failure_of(self, error: Exception, deadline: Deadline) -> Failure:
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            # A server that answered earlier may only be restarting.
            code = "server_gone" if self._was_reached else "unreachable"
            failure = Failure(code, excerpt(scrub(str(error), self._endpoint.secrets), 120))
        elif isinstance(error, httpx2.TimeoutException):
            failure = Failure("timeout", values={"seconds": deadline.seconds})
        elif isinstance(
            error, httpx2.NetworkError | httpx2.RemoteProtocolError | httpx2.DecodingError
        ):
            failure = Failure("connection_broke", type(error).__name__)
        else:  # these errors quote the URL and the headers, so only their names are shown
            return Failure("malformed", type(error).__name__)
        return self._naming_proxy(failure)

    def _naming_proxy(self, failure: Failure) -> Failure:
        if not (proxy := self._connection.proxy):
            return failure
        detail = f"through the proxy {redact_url(proxy)}: {failure.detail}".removesuffix(": ")
        return replace(failure, detail=detail)
