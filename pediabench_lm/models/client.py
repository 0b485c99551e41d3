"""The one HTTP client, for the tested model and the judge alike."""

import json
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import httpx2

from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import redact_url, scrub
from pediabench_lm.core.text import excerpt
from pediabench_lm.models.backend import Usage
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
from pediabench_lm.models.fields import REPLACEMENTS, fitted, limit_in, refusal_in, with_limit
from pediabench_lm.models.providers import classify_error
from pediabench_lm.models.retries import wait_asked, with_retries
from pediabench_lm.models.truncation import PromptCheck

TOKENS_PER_TIMEOUT = 2048  # a call with a higher token limit gets more time, in proportion
TRIAL_TOKENS = 16  # some servers refuse a lower limit

Payload = Mapping[str, Any]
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

    def __init__(self, endpoint: Endpoint, usage: Usage) -> None:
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
        if isinstance(outcome, Failure) or not (outcome.spent and outcome.spent.input_tokens):
            return outcome
        return self._prompts.failure(payload, outcome.spent.input_tokens, count) or outcome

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
