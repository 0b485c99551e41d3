"""The backend for lm-eval's HTTP APIs.

lm-eval builds each request. The calls are ours, because its own loop drops the finish reason and
ends on the first failure.
"""

import os
import re
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import secrets_in
from pediabench_lm.core.served_names import ServedNames, name_to_store
from pediabench_lm.models import addresses
from pediabench_lm.models import lm_eval_adapter as adapter
from pediabench_lm.models.backend import Receiver, Request, Turns, UsageMeter
from pediabench_lm.models.client import Endpoint, HttpClient, check_served_name
from pediabench_lm.models.completions import NO_COMPLETION, dig
from pediabench_lm.models.direct import check_likelihoods, likelihood_outcome
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.payloads import with_limit
from pediabench_lm.models.pool import work_through

_KEY_HEADER = re.compile(r"authorization|.*api-?key", re.IGNORECASE)

# Both count the first try. lm-eval's default gives up before a quota for each minute is renewed.
DEFAULT_TRIES = 5
_LM_EVALS_TRIES = 3


class ServedBackend:
    """Asks a model behind an HTTP API, several requests at a time."""

    def __init__(
        self, lm: Any, arguments: Mapping[str, Any], required: Collection[str], turns: Turns
    ) -> None:
        """`required` are the request fields that the user set."""
        self._lm, self._turns = lm, turns
        self.names = ServedNames(str(lm.model), may_change="revision" in arguments)
        headers, key_failure = _credentials(lm, arguments)
        self.secrets = secrets_in(arguments) + secrets_in({"header": headers})
        has_own_tries = "max_retries" in arguments or lm.max_retries != _LM_EVALS_TRIES
        tries = lm.max_retries if has_own_tries else DEFAULT_TRIES
        verify = bool(lm.verify_certificate)
        if verify and lm.ca_cert_path:
            verify = lm.ca_cert_path
        endpoint = Endpoint(
            _urls_of(lm),
            headers,
            self.secrets,
            arguments.get("timeout", lm.timeout),  # lm-eval rounds it down
            retries=tries - 1,
            key_failure=key_failure,
            verify=verify,
            required=required,
            parse=adapter.own_parser(lm),
        )
        self._client = HttpClient(endpoint, UsageMeter())
        self._tokenizing = threading.Lock()  # a tokenizer serves one thread at a time

    def check(self, request: Request) -> None:
        if request.by_likelihood:
            check_likelihoods(self._lm, request)

    def settings_used(self, request: Request) -> Mapping[str, Any]:
        """The settings as sent. A server that refuses a temperature uses its own, seldom 0."""
        if request.by_likelihood or "temperature" in self._client.as_sent({"temperature": 0}):
            return request.generation
        return {**request.generation, "temperature": None, "do_sample": True}

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> Iterator[None]:
        def ask(request: Request) -> None:
            call = self._likelihoods if request.by_likelihood else self._generate
            outcome = call(request, receiver.stopping)
            if isinstance(outcome, Reply):
                outcome = check_served_name(outcome, self.names)
            receiver.keep(request, outcome)

        with closing(self._client):
            yield from work_through(
                requests, ask, adapter.concurrency_of(self._lm), receiver.stopping
            )

    def _generate(self, request: Request, stopping: threading.Event) -> Reply | Failure:
        turn, payload = self._turns.start(request), self._payload(request)
        while True:
            result = self._client.complete(with_limit(payload, turn.limit), stopping)
            if isinstance(result, Reply):  # a server may refuse stop strings, or take only four
                until = request.generation.get("until", ())
                text, stopped = adapter.until_stop(result.text, until, adapter.end_mark(self._lm))
                if stopped:
                    result = replace(result, text=text, finish="stop")
            outcome = turn.settle(result)
            if outcome:
                return outcome

    def _payload(self, request: Request) -> dict[str, Any]:
        with self._tokenizing:
            payload = adapter.payload_of(self._lm, request.prompt, request.generation)
        if not adapter.speaks_openai(self._lm):
            return payload
        # lm-eval guesses these from the model's name, and takes qwen2.5 for GPT-5. A server that
        # really refuses a field says so.
        payload["temperature"] = request.generation.get("temperature", 0)
        if not re.search(r"(openai|azure)\.\w+$", urlsplit(self._lm.base_url).hostname or ""):
            payload.pop("max_completion_tokens", None)  # Ollama ignores it
        return payload

    def _likelihoods(self, request: Request, stopping: threading.Event) -> Reply | Failure:
        scores, name = [], None
        for ending in request.continuations:
            with self._tokenizing:
                payload, score_in = adapter.likelihood_call(self._lm, request.prompt, ending)
            found = self._client.send(payload, partial(_read_score, score_in), stopping)
            if isinstance(found, Failure):
                return Reply("", "blocked") if found.kind == "blocked" else found
            score, name = found
            scores.append(score)
        outcome = likelihood_outcome(request, scores)
        return outcome if isinstance(outcome, Failure) else replace(outcome, served_as=name)


def _read_score(score_in: adapter.ScoreReader, body: Any) -> tuple[float, str | None] | Failure:
    try:
        return score_in(body), name_to_store(dig(body, "model"))
    except (LookupError, TypeError, ValueError):
        return replace(NO_COMPLETION, detail="it has no log-probabilities of the prompt")


def _urls_of(lm: Any) -> Sequence[str]:
    """Where the API's endpoint may be, in the order to try."""
    if adapter.speaks_openai(lm):
        path = "chat/completions" if adapter.is_chat_api(lm) else "completions"
        return addresses.endpoint_urls(lm.base_url, path)
    if adapter.is_anthropic(lm):
        is_versioned = addresses.base_url_of(lm.base_url).endswith("/v1")
        return addresses.endpoint_urls(lm.base_url, "messages" if is_versioned else "v1/messages")
    return [lm.base_url]


def _credentials(lm: Any, arguments: Mapping[str, Any]) -> tuple[dict[str, str], Failure]:
    """The headers to send, and what to say if the server does not accept them.

    lm-eval would send a provider's key to any address. Here it goes to its own provider only.
    """
    if not (adapter.speaks_openai(lm) or adapter.is_anthropic(lm)):
        return dict(lm.header), Failure("wrong_key", values={"source": "the backend's key"})
    usual = "ANTHROPIC_API_KEY" if adapter.is_anthropic(lm) else "OPENAI_API_KEY"
    headers = adapter.own_headers(lm)
    if "key_env" in arguments:
        source = addresses.check_key_variable(arguments["key_env"])
        key = addresses.key_in([source])
    elif arguments.get("api_key"):
        source, key = "api_key", str(arguments["api_key"])
    elif any(map(_KEY_HEADER.fullmatch, headers)):
        return headers, Failure("wrong_key", values={"source": "the header"})
    elif (own := adapter.own_key(lm)) and own != os.environ.get(usual):
        source, key = "the backend's key", own
    elif addresses.belongs_to(usual, lm.base_url):
        source, key = usual, addresses.key_in([usual])
    else:
        variable = usual if os.environ.get(usual) else "MY_API_KEY"
        mend = Message("key_name_for_model", variable=variable)
        return headers, Failure("key_needed", values={"mend": mend})
    if not key:
        mend = Message("key_set_variable", variables=source)
        return headers, Failure("key_needed", values={"mend": mend})
    if adapter.is_anthropic(lm):
        sent = {"x-api-key": key}
    else:
        sent = {"Authorization": f"Bearer {key}"} | addresses.openai_headers(lm.base_url)
    return sent | headers, Failure("wrong_key", values={"source": source})
