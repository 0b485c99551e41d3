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
from pediabench_lm.core.served_names import ServedNames
from pediabench_lm.core.text import excerpt
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.completions import (
    NO_COMPLETION,
    Parser,
    dig,
    error_in,
    read_completion,
    tokens_of,
    with_usage_and_name,
)
from pediabench_lm.models.connection import (
    LONGEST_RESPONSE,
    Connection,
    Deadline,
    Response,
    ResponseTooLongError,
)
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.payloads import (
    REPLACEMENTS,
    Payload,
    limit_in,
    refused_field,
    with_limit,
    without_refused,
)
from pediabench_lm.models.providers import classify_error, requested_wait, with_retries
from pediabench_lm.models.truncation import TruncationCheck

_TOKENS_PER_TIMEOUT = 2048  # a call with a higher token limit gets more time, in proportion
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
        self._truncation = TruncationCheck()
        self._refused: set[str] = set()  # what is no longer sent
        self._was_reached = False

    def complete(self, payload: Payload, stopping: threading.Event) -> Reply | Failure:
        """Ask for a completion. A reply to a prompt that the server cut is a failure."""

        def read(body: Any) -> Reply | Failure:
            outcome = read_completion(body, "messages" in payload, self._endpoint.parse)
            return outcome if isinstance(outcome, Failure) else with_usage_and_name(outcome, body)

        def count(trial: Payload) -> int | Failure:
            short = with_limit(trial, TRIAL_TOKENS)
            return self.send(short, lambda body: tokens_of(body)[0], stopping)

        outcome = self.send(payload, read, stopping)
        if isinstance(outcome, Failure) or not (outcome.usage and outcome.usage.input_tokens):
            return outcome
        cut = self._truncation.failure(payload, outcome.usage.input_tokens, count)
        return cut or outcome

    def send(
        self, payload: Payload, read: Callable[[Any], Result | Failure], stopping: threading.Event
    ) -> Result | Failure:
        """Send a request and `read` its response. Retries, and drops fields that are refused."""
        refused = set(self._refused)
        while True:
            sent = without_refused(payload, refused)
            call = partial(self._call, sent, read)
            outcome = with_retries(call, self._endpoint.retries, stopping)
            if not isinstance(outcome, Failure) or outcome.kind == "blocked":
                # Only a call that works shows that these fields were the cause.
                self._refused = self._refused | refused
                return outcome
            name = refused_field(outcome, sent, self._endpoint.required)
            if not name or name in refused or REPLACEMENTS.get(name) in refused:
                return outcome
            refused.add(name)

    def as_sent(self, payload: Payload) -> dict[str, Any]:
        """The request without the fields that this server has refused."""
        return without_refused(payload, self._refused)

    def close(self) -> None:
        """Free the connections. A later call opens new ones."""
        self._connection.close()

    def _call(self, payload: Payload, read: Callable[[Any], Result | Failure]) -> Result | Failure:
        """Make one call, with no retry."""
        timeout = self._endpoint.timeout
        deadline = Deadline(timeout * max(1, limit_in(payload) / _TOKENS_PER_TIMEOUT), timeout)
        self._usage.add(calls=1)
        try:
            response = self._connection.post(json.dumps(payload).encode(), deadline)
        except ResponseTooLongError:
            return Failure("response_too_long")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, TypeError, ValueError) as error:
            return self._failure_from_error(error, deadline)
        self._was_reached = True
        failure = self._failure_in_response(response)
        if failure:
            if failure.code == "key_refused":
                return replace(self._endpoint.key_failure, detail=failure.detail)
            said = failure.said + response.content.decode(errors="replace")
            return replace(failure, wait=requested_wait(response.headers, said))
        input_tokens, output_tokens = tokens_of(response.body)
        self._usage.add(input_tokens=input_tokens, output_tokens=output_tokens)
        return read(response.body)

    def _failure_in_response(self, response: Response) -> Failure | None:
        status, _, content, body = response
        classify = partial(
            classify_error, url=self._endpoint.urls[0], secrets=self._endpoint.secrets
        )
        if not 200 <= status < 300:
            failure = classify(status, content or error_in(body))
            # An API's errors are JSON. Any other may be the proxy's own.
            return self._with_proxy_named(failure) if not body or status == 407 else failure
        if isinstance(body, Failure):
            return body
        if body is None:
            return self._with_proxy_named(
                replace(NO_COMPLETION, detail=classify(200, content).detail)
            )
        if not content:  # a stream, whose size shows only now that it is joined
            message = str(dig(body, "choices", 0, "message"))
            if len(message.encode()) > LONGEST_RESPONSE:
                return Failure("response_too_long")
        error = error_in(body)
        return classify(200, error) if error else None

    def _failure_from_error(self, error: Exception, deadline: Deadline) -> Failure:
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
        return self._with_proxy_named(failure)

    def _with_proxy_named(self, failure: Failure) -> Failure:
        proxy = self._connection.proxy
        if not proxy:
            return failure
        detail = f"through the proxy {redact_url(proxy)}: {failure.detail}".removesuffix(": ")
        return replace(failure, detail=detail)


def check_served_name(reply: Reply, names: ServedNames) -> Reply | Failure:
    """The reply, or a failure if another model gave the server's earlier replies."""
    before = names.add(reply.served_as)
    if before:
        return Failure("other_model", values={"now": reply.served_as, "before": before})
    return reply
