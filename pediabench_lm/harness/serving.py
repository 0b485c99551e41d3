"""Answering our tasks' requests under plain `lm_eval`, by the same rules as `pediabench run`."""

import math
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from typing import Any

from tqdm import tqdm

from pediabench_lm.core.arguments import without_operation
from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import Reply
from pediabench_lm.core.text import fingerprint
from pediabench_lm.harness.evaluator import without_cache
from pediabench_lm.models import lm_eval_adapter as adapter
from pediabench_lm.models.backend import Receiver, Request
from pediabench_lm.models.failures import Failure, FailureStreak
from pediabench_lm.models.model import Model
from pediabench_lm.models.objects import weights_revision
from pediabench_lm.runs.lm_eval_records import FAILED_CALL, as_logged


class Server:
    """Serves one task's requests with the model that lm-eval is evaluating."""

    def __init__(
        self,
        lm: Any,
        arguments: Mapping[str, Any],
        *,
        chat: bool,
        by_likelihood: bool,
        required: Collection[str],
    ) -> None:
        lm, self._cache = without_cache(lm)
        named = {name: getattr(lm, name, None) for name in ("peft", "pretrained", "model")}
        named = {name: value for name, value in named.items() if isinstance(value, str)}
        info = ModelInfo.from_arguments(type(lm).__name__, named | dict(arguments))
        thinking = False if by_likelihood else None
        self.model = Model(lm, info, arguments, chat=chat, thinking=thinking, required=required)
        self.failures: list[Failure] = []
        self._has_reply = False
        self.used: Mapping[str, Any] | None = None  # the generation settings, as they were sent

    def answer(self, requests: Sequence[Request], title: str) -> list[Reply | None]:
        """Answer one type's requests, with None for a failed call.

        Raises PediaBenchError if no call of the task has worked, since nothing is lost then.
        """
        model, stopping, streak = self.model, threading.Event(), FailureStreak()
        self.used = None
        places = {id(request): place for place, request in enumerate(requests)}
        keys = self._cache_keys(requests)
        replies: list[Reply | None] = [self._cache.get(key) if key else None for key in keys]
        replies = self._by_same_model(requests, replies)
        waiting = [request for request, reply in zip(requests, replies, strict=True) if not reply]
        bar = tqdm(desc=title, total=len(waiting), disable=model.lm.rank != 0)

        def keep(request: Request, outcome: Reply | Failure) -> None:
            place = places[id(request)]
            if isinstance(outcome, Failure):
                self.failures.append(outcome)
            else:
                replies[place], self.used = outcome, model.backend.settings_used(request)
                if keys[place] and outcome.finish != "blocked":
                    self._cache[keys[place]] = outcome
            if streak.add(outcome):
                stopping.set()

        with bar, closing(model.answer(waiting, Receiver(keep, stopping=stopping))) as steps:
            try:
                for _ in steps:
                    done = sum(map(bool, replies)) + len(self.failures)
                    bar.update(done - (len(requests) - len(waiting)) - bar.n)
            finally:
                stopping.set()  # after Ctrl-C, no more calls may be paid for
        if hasattr(self._cache, "commit"):
            self._cache.commit()
        self._has_reply |= any(replies)
        if self.failures and not self._has_reply and model.is_alone:
            raise PediaBenchError(f"No call for {title} gave a reply: {self.failures[-1]}.")
        return replies

    def _by_same_model(
        self, requests: Sequence[Request], cached: Sequence[Reply | None]
    ) -> list[Reply | None]:
        """Drop the cached replies of another model at this address. One call shows which it is."""
        named = [
            request
            for request, reply in zip(requests, cached, strict=True)
            if reply and reply.served_as
        ]
        if not named:
            return list(cached)
        names = self.model.names
        if not names.known:
            list(self.model.answer(named[:1], Receiver(lambda request, outcome: None)))

        def is_current(served_as: str | None) -> bool:
            return not served_as or any(names.is_same(served_as, name) for name in names.known)

        return [reply if reply and is_current(reply.served_as) else None for reply in cached]

    def _cache_keys(self, requests: Sequence[Request]) -> list[str]:
        """Make each request's key for --use_cache, or "" if its reply is not to be cached.

        lm-eval's own keys leave out the model. As there, sampled replies are not cached.
        """
        if isinstance(self._cache, dict):
            return [""] * len(requests)
        lm, info = self.model.lm, self.model.info
        settings = without_operation(info.arguments)
        weights = weights_revision(lm.model) if adapter.is_hugging_face(lm) else None
        model = [info.backend, settings, weights, getattr(lm, "base_url", None)]
        return [
            ""
            if request.generation.get("do_sample")
            else fingerprint([model, request.prompt, request.generation, request.continuations])
            for request in requests
        ]


def logged_text(reply: Reply | None) -> str:
    """Return a written reply as lm-eval should log it."""
    return as_logged(reply) if reply else FAILED_CALL


def logged_likelihood(reply: Reply | None, choice: str) -> tuple[float, bool]:
    """Return one choice's result as lm-eval should log it. A failed call has no number."""
    if not (reply and reply.log_likelihoods):
        return math.nan, False
    return reply.log_likelihoods[choice], False
