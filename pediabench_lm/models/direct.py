"""Backends that call an lm-eval model's own methods, a few requests at a time."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.thinking import opens_thinking
from pediabench_lm.models import lm_eval_adapter as adapter
from pediabench_lm.models.backend import (
    FIRST_LIMIT_TO_THINK,
    Receiver,
    Request,
    Turns,
    reply_from_likelihoods,
)
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.outcomes import MOST_ROOM, Turn

# Questions in one call, which is the most that a crash can cost.
_CHUNK = 64
_ENGINE_CHUNK = 1024
_LONGEST_CHOICE = 4  # tokens


class _Job(NamedTuple):
    request: Request
    turn: Turn


def likelihood_outcome(request: Request, log_likelihoods: Sequence[float]) -> Reply | Failure:
    return reply_from_likelihoods(request.question, log_likelihoods) or Failure("not_finite")


def check_likelihoods(lm: Any, request: Request) -> None:
    if adapter.is_chat_api(lm) or (adapter.is_api(lm) and lm.tokenizer is None):
        raise InputError(
            "Likelihood tasks need a local model, or a completions API with a tokenizer. "
            "Use the tasks without _ll."
        )
    if opens_thinking(request.prompt):
        raise InputError(
            "Likelihoods would be taken where the model expects to think. Give "
            "`apply_chat_template=False`, or use the tasks without _ll."
        )


class DirectBackend:
    """Works with any lm-eval model."""

    def __init__(
        self, lm: Any, secrets: tuple[str, ...], turns: Turns, end_of_turn: int | None
    ) -> None:
        self._lm, self._secrets, self._turns = lm, secrets, turns
        self._end_of_turn = end_of_turn
        self._is_torch = adapter.generates_in_torch(lm)

    def check(self, request: Request) -> None:
        if request.by_likelihood:
            check_likelihoods(self._lm, request)

    def settings_used(self, request: Request) -> Mapping[str, Any]:
        return request.generation

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> Iterator[None]:
        jobs = []
        for request in requests:
            job = self._job(request)
            if isinstance(job, Failure):
                receiver.keep(request, job)
            else:
                jobs.append(job)
        yield from self._answer(jobs, receiver)

    def _job(self, request: Request) -> _Job | Failure:
        """A prompt that does not fit is a failure, since lm-eval would drop its start."""
        lm, turn = self._lm, self._turns.start(request)
        tokens = adapter.count_tokens(lm, request.prompt)
        if tokens is not None and (context := getattr(lm, "max_length", None)):
            tokens += _LONGEST_CHOICE if request.by_likelihood else 0
            if tokens >= context:
                return Failure("prompt_too_long", values={"context": context})
            turn.fit(context - tokens)
        if self._is_torch:
            turn.take_room(self._room_at_once(tokens or 0))
        elif tokens is None:
            turn.take_room(FIRST_LIMIT_TO_THINK)  # a cut would hardly show
        return _Job(request, turn)

    def _room_at_once(self, prompt_tokens: int) -> int:
        """A model in torch is watched as it writes, so room that is not used costs nothing."""
        return MOST_ROOM

    def _settings(self, job: _Job) -> dict[str, Any]:
        """Of its next call."""
        settings = {**job.request.generation, "max_gen_toks": job.turn.limit}
        if self._is_torch and settings.get("do_sample"):
            settings.setdefault("top_k", 0)  # transformers would keep the 50 likeliest tokens
        if adapter.is_engine(self._lm) and self._end_of_turn is not None:
            settings.setdefault("stop_token_ids", [self._end_of_turn])
        return settings

    def _answer(self, jobs: Sequence[_Job], receiver: Receiver) -> Iterator[None]:
        """A chunk that fails is halved, until the request at fault is alone."""
        chunks = deque(self._chunks(jobs))
        again: list[_Job] = []  # they need more room
        while chunks and not receiver.stopping.is_set():
            chunk = chunks.popleft()
            try:
                results = list(zip(chunk, self._call(chunk), strict=True))
            except Exception as error:  # backends raise whatever they like
                if half := len(chunk) // 2:
                    chunks.extendleft([chunk[half:], chunk[:half]])
                    continue
                results = [(chunk[0], self._failure_of(error))]
            for job, result in results:
                outcome = result if job.request.by_likelihood else job.turn.settle(result)
                if outcome:
                    receiver.keep(job.request, outcome)
                else:
                    again.append(job)
            # They go before the rest, so that they are stored soon and show what the rest need.
            chunks.extendleft(self._chunks(again))
            again.clear()
            yield

    def _failure_of(self, error: Exception) -> Failure:
        detail = describe_error(error, self._secrets)
        is_refusal = "max_tokens" in detail or "context length" in detail
        return Failure("rejected" if is_refusal else "model_failed", detail, said=detail)

    def _chunks(self, jobs: Sequence[_Job]) -> list[Sequence[_Job]]:
        if not jobs:
            return []
        if jobs[0].request.by_likelihood:  # they gain from shared starts
            ordered = sorted(jobs, key=lambda job: str(job.request.prompt))
        else:  # long prompts first need the least padding
            ordered = sorted(jobs, key=lambda job: -len(job.request.prompt))
        size = min(self._chunk_size(jobs[0].request), len(jobs))
        return [ordered[start : start + int(size)] for start in range(0, len(jobs), int(size))]

    def _chunk_size(self, request: Request) -> float:
        lm = self._lm
        if getattr(lm, "data_parallel_size", 1) > 1:
            return math.inf  # Ray loads the model again for each call
        if adapter.is_engine(lm):
            return _ENGINE_CHUNK  # it batches best with many requests at hand
        return adapter.batch_size_of(lm) if self._is_torch and not request.by_likelihood else _CHUNK

    def _call(self, jobs: Sequence[_Job]) -> Sequence[Reply | Failure]:
        if jobs[0].request.by_likelihood:
            return self._likelihoods([job.request for job in jobs])
        if not self._is_torch:
            for job in jobs:
                job.turn.take_room(job.turn.room.first)  # earlier replies may have needed more
            calls = [(job.request.prompt, self._settings(job)) for job in jobs]
            return adapter.generate(self._lm, calls, [job.request.origin for job in jobs])
        from pediabench_lm.models.stock import generate_batch

        limit = min(job.turn.limit for job in jobs)  # the rows of a batch end together
        for job in jobs:
            job.turn.limit = limit
        prompts = [job.request.prompt for job in jobs]
        stops = [job.turn.should_stop for job in jobs]
        return generate_batch(self._lm, prompts, self._settings(jobs[0]), stops)

    def _likelihoods(self, requests: Sequence[Request]) -> list[Reply | Failure]:
        pairs = [(r.prompt, ending) for r in requests for ending in r.continuations]
        origins = [request.origin for request in requests for _ in request.continuations]
        scores = iter(adapter.call(self._lm, "loglikelihood", pairs, origins))
        return [
            likelihood_outcome(request, [float(next(scores)[0]) for _ in request.continuations])
            for request in requests
        ]


class StreamingBackend(DirectBackend):
    """For a model with `stream_replies`, which gives each reply as soon as it is finished."""

    def _room_at_once(self, prompt_tokens: int) -> int:
        """A reply that needs more than the tuned path can serve is asked for again, on stock's."""
        return int(min(MOST_ROOM, self._lm.longest_tuned - prompt_tokens))

    def _answer(self, jobs: Sequence[_Job], receiver: Receiver) -> Iterator[None]:
        left = dict(enumerate(jobs))
        for finished in self._stream(jobs) if jobs and not jobs[0].request.by_likelihood else ():
            for index, result in finished.items():
                if outcome := left[index].turn.settle(result):
                    receiver.keep(left.pop(index).request, outcome)
            yield
        for _ in super()._answer(list(left.values()), receiver):
            for notice in getattr(self._lm, "fallbacks", ()):
                receiver.note(notice)
            yield

    def _stream(self, jobs: Sequence[_Job]) -> Iterator[dict[int, Reply | Failure]]:
        with suppress(Exception):  # the chunks then find the request at fault, and its error
            calls = [(job.request.prompt, self._settings(job)) for job in jobs]
            yield from self._lm.stream_replies(calls, [job.turn.should_stop for job in jobs]) or ()
