"""The backends for a model in this process: an lm-eval model, or a Python function."""

import inspect
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import describe_error, secrets_in
from pediabench_lm.core.thinking import opens_thinking, set_thinking_apart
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
from pediabench_lm.models.pool import MAX_CONCURRENCY, work_through

# Questions in one call, which is the most that a crash can cost.
_CHUNK_SIZE = 64
_ENGINE_CHUNK_SIZE = 1024
_LONGEST_CHOICE = 4  # tokens

_FUNCTION_ARGUMENTS = ("model", "num_concurrent", "revision")


class _Job(NamedTuple):
    request: Request
    turn: Turn


class DirectBackend:
    """Calls any lm-eval model's own methods, a chunk of requests at a time."""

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
        yield from self._answer_jobs(jobs, receiver)

    def _job(self, request: Request) -> _Job | Failure:
        """Start a request's turn. A prompt that does not fit fails: lm-eval would cut it."""
        lm, turn = self._lm, self._turns.start(request)
        tokens = adapter.count_tokens(lm, request.prompt)
        context = None if tokens is None else getattr(lm, "max_length", None)
        if tokens is not None and context:
            if request.by_likelihood:
                tokens += _LONGEST_CHOICE
            if tokens >= context:
                return Failure("prompt_too_long", values={"context": context})
            turn.fit(context - tokens)
        if self._is_torch:
            turn.raise_limit(self._first_limit(tokens or 0))
        elif tokens is None:
            turn.raise_limit(FIRST_LIMIT_TO_THINK)  # a cut would hardly show
        return _Job(request, turn)

    def _first_limit(self, prompt_tokens: int) -> int:
        """The limit for a model in torch. It is watched as it writes, so spare room is free."""
        return MOST_ROOM

    def _settings(self, job: _Job) -> dict[str, Any]:
        """The generation settings of a job's next call."""
        settings = {**job.request.generation, "max_gen_toks": job.turn.limit}
        if self._is_torch and settings.get("do_sample"):
            settings.setdefault("top_k", 0)  # transformers would keep the 50 likeliest tokens
        if adapter.is_engine(self._lm) and self._end_of_turn is not None:
            settings.setdefault("stop_token_ids", [self._end_of_turn])
        return settings

    def _answer_jobs(self, jobs: Sequence[_Job], receiver: Receiver) -> Iterator[None]:
        """Answer in chunks. One that fails is halved, until the request at fault is alone."""
        chunks = deque(self._chunks(jobs))
        while chunks and not receiver.stopping.is_set():
            chunk = chunks.popleft()
            try:
                results = list(zip(chunk, self._call(chunk), strict=True))
            except Exception as error:  # backends raise whatever they like
                if len(chunk) > 1:
                    half = len(chunk) // 2
                    chunks.extendleft([chunk[half:], chunk[:half]])
                    continue
                results = [(chunk[0], self._failure_of(error))]
            again = []  # the jobs that need more room
            for job, result in results:
                outcome = result if job.request.by_likelihood else job.turn.settle(result)
                if outcome:
                    receiver.keep(job.request, outcome)
                else:
                    again.append(job)
            # They go before the rest, so that they are stored soon and show what the rest need.
            chunks.extendleft(self._chunks(again))
            yield

    def _failure_of(self, error: Exception) -> Failure:
        detail = describe_error(error, self._secrets)
        is_refusal = "max_tokens" in detail or "context length" in detail
        return Failure("rejected" if is_refusal else "model_failed", detail, said=detail)

    def _chunks(self, jobs: Sequence[_Job]) -> list[Sequence[_Job]]:
        """Sort the jobs, and split them into one chunk for each call."""
        if not jobs:
            return []
        if jobs[0].request.by_likelihood:  # they gain from shared starts
            ordered = sorted(jobs, key=lambda job: str(job.request.prompt))
        else:  # long prompts first need the least padding
            ordered = sorted(jobs, key=lambda job: -len(job.request.prompt))
        size = self._chunk_size(jobs)
        return [ordered[start : start + size] for start in range(0, len(jobs), size)]

    def _chunk_size(self, jobs: Sequence[_Job]) -> int:
        lm = self._lm
        if getattr(lm, "data_parallel_size", 1) > 1:
            return len(jobs)  # Ray loads the model again for each call
        if adapter.is_engine(lm):
            return _ENGINE_CHUNK_SIZE  # it batches best with many requests at hand
        if self._is_torch and not jobs[0].request.by_likelihood:
            return adapter.batch_size_of(lm)
        return _CHUNK_SIZE

    def _call(self, jobs: Sequence[_Job]) -> Sequence[Reply | Failure]:
        if jobs[0].request.by_likelihood:
            return self._likelihoods([job.request for job in jobs])
        if not self._is_torch:
            for job in jobs:
                job.turn.raise_limit(job.turn.room.first)  # earlier replies may have needed more
            calls = [(job.request.prompt, self._settings(job)) for job in jobs]
            return adapter.generate(self._lm, calls, [job.request.origin for job in jobs])
        from pediabench_lm.models.stock import generate_batch  # it needs torch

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
    """The backend for a model with `stream_replies`, which gives each reply once it is finished."""

    def _first_limit(self, prompt_tokens: int) -> int:
        """All that the tuned path can serve. A longer reply is asked again on the stock path."""
        return int(min(MOST_ROOM, self._lm.longest_tuned - prompt_tokens))

    def _answer_jobs(self, jobs: Sequence[_Job], receiver: Receiver) -> Iterator[None]:
        left = dict(enumerate(jobs))
        if jobs and not jobs[0].request.by_likelihood:
            for finished in self._stream(jobs):
                for index, result in finished.items():
                    outcome = left[index].turn.settle(result)
                    if outcome:
                        receiver.keep(left.pop(index).request, outcome)
                yield
        for _ in super()._answer_jobs(list(left.values()), receiver):
            for notice in getattr(self._lm, "fallbacks", ()):
                receiver.note(notice)
            yield

    def _stream(self, jobs: Sequence[_Job]) -> Iterator[dict[int, Reply | Failure]]:
        with suppress(Exception):  # the chunks then find the request at fault, and its error
            calls = [(job.request.prompt, self._settings(job)) for job in jobs]
            passes = self._lm.stream_replies(calls, [job.turn.should_stop for job in jobs])
            if passes is not None:
                yield from passes


class FunctionBackend:
    """Calls a Python function that takes a prompt and returns text."""

    def __init__(self, function: Callable[[str], object], arguments: Mapping[str, Any]) -> None:
        if inspect.iscoroutinefunction(function):
            raise InputError("The model is an async function. Wrap it in one that returns text.")
        unknown = [name for name in arguments if name not in _FUNCTION_ARGUMENTS]
        if unknown:
            raise InputError(
                f"A function takes {', '.join(_FUNCTION_ARGUMENTS)} in `model_args`, "
                f"and not {unknown[0]}."
            )
        self._function, self._secrets = function, secrets_in(arguments)
        self._workers = arguments.get("num_concurrent", 1)  # it may not be safe in threads
        if type(self._workers) is not int or not 1 <= self._workers <= MAX_CONCURRENCY:
            raise InputError(f"Give num_concurrent in `model_args` from 1 to {MAX_CONCURRENCY}.")

    def check(self, request: Request) -> None:
        if request.by_likelihood:
            raise InputError("A function gives no likelihoods. Use the tasks without _ll.")

    def settings_used(self, request: Request) -> Mapping[str, Any]:
        return {}  # it gets only the prompt

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> Iterator[None]:
        def ask(request: Request) -> None:
            receiver.keep(request, self._call(request.prompt))

        return work_through(requests, ask, self._workers, receiver.stopping)

    def _call(self, prompt: str) -> Reply | Failure:
        try:
            text = self._function(prompt)
        except Exception as error:  # the caller's code may raise anything
            return Failure("function_failed", describe_error(error, self._secrets))
        if not isinstance(text, str):
            return Failure("no_text", type(text).__name__)
        # Code that catches its own errors often returns "", so that is not taken for an answer.
        if not text.strip():
            return Failure("no_text")
        return set_thinking_apart(Reply(text))


def likelihood_outcome(request: Request, log_likelihoods: Sequence[float]) -> Reply | Failure:
    """The reply that the choices' log-likelihoods give, or a failure if they are not finite."""
    return reply_from_likelihoods(request.question, log_likelihoods) or Failure("not_finite")


def check_likelihoods(lm: Any, request: Request) -> None:
    """Raise InputError if this model cannot give useful likelihoods for the request."""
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
