"""lm-eval's Hugging Face backend with a faster path for decoder-only models."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import torch
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import postprocess_generated_text
from tqdm import tqdm

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Reply, ReplyUsage
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.lm_eval_adapter import (
    TokenRequests,
    TokenScorer,
    generate_options,
    whole_text,
)
from pediabench_lm.models.objects import eval_mode
from pediabench_lm.models.stock import ShouldStop
from pediabench_lm.models.tuned.attention import UnsupportedModelError
from pediabench_lm.models.tuned.decoding import Decoding
from pediabench_lm.models.tuned.engine import MOST_ROWS, Engine, Limits
from pediabench_lm.models.tuned.jobs import Generation, Scoring
from pediabench_lm.models.tuned.support import longest_sequence, why_unsupported

_logger = logging.getLogger(__name__)

Call = tuple[str, dict[str, Any]]  # a prompt, and its gen_kwargs


class TunedHFLM(TokenScorer, HFLM):  # type: ignore[misc]
    """Takes HFLM's arguments and gives its results. `batch_size` caps the sequences in flight.

    Whatever the tuned path cannot serve goes to HFLM, and `on_fallback` is told why, once.
    A ready model is in eval mode only while it answers.
    """

    def __init__(
        self,
        *args: Any,
        on_fallback: Callable[[Message], None] | None = _logger.warning,
        **kwargs: Any,
    ) -> None:
        pretrained = args[0] if args else kwargs.get("pretrained")
        ready = [pretrained] if isinstance(pretrained, torch.nn.Module) else []
        with eval_mode(*ready):  # HFLM would leave it in eval mode
            super().__init__(*args, **{"batch_size": "auto", **kwargs})
        self._on_fallback = on_fallback
        self._most_rows = kwargs.get("max_batch_size") or MOST_ROWS
        self.fallbacks: list[Message] = []
        self._rows = None if self.batch_size == "auto" else self.batch_size
        if self._rows is None and self.device.type == "cpu":
            # HFLM finds a size by running out of memory, which on a CPU ends the process.
            self.batch_size_per_gpu = 8

    @cached_property
    def engine(self) -> Engine:
        """The engine that runs the model. It is made on first use."""
        limits = Limits.for_device(self.device, self._rows, self._most_rows)
        return Engine(self.model, limits, self.mixed_precision_dtype)

    @cached_property
    def _why_unsupported(self) -> Message | None:
        with eval_mode(self.model):
            return why_unsupported(self.engine)

    @property
    def is_tuned(self) -> bool:
        """Whether the tuned path can serve this model. If not, every request goes to HFLM."""
        return self._why_unsupported is None

    @property
    def longest_tuned(self) -> float:
        """The most tokens of a sequence that the tuned path serves."""
        return longest_sequence(self.model.config)

    def _require_support(self, longest: int) -> None:
        if self._why_unsupported:
            raise UnsupportedModelError(self._why_unsupported)
        if longest > self.longest_tuned:
            raise UnsupportedModelError(Message("untuned_positions", limit=self.longest_tuned))

    def _fall_back(self, refusal: UnsupportedModelError) -> None:
        """Report that the stock path is used, once for each reason."""
        notice = Message("stock_path", reason=refusal.reason)
        if notice not in self.fallbacks:
            self.fallbacks.append(notice)
            if self._on_fallback:
                self._on_fallback(notice)

    def loglikelihood(self, requests: Sequence[Any], disable_tqdm: bool = False) -> Any:
        with eval_mode(self.model):
            return super().loglikelihood(requests, disable_tqdm)

    def loglikelihood_rolling(self, requests: Sequence[Any], disable_tqdm: bool = False) -> Any:
        with eval_mode(self.model):
            return super().loglikelihood_rolling(requests, disable_tqdm)

    def score_tokens(self, requests: TokenRequests, quiet: bool) -> list[tuple[float, bool]] | None:
        jobs: dict[tuple[int, ...], Scoring] = {}
        for index, (_, context, continuation) in enumerate(requests):
            if not 0 < len(continuation) <= self.max_length:
                raise ValueError(f"Cannot score a continuation of {len(continuation)} tokens.")
            tokens = (context + continuation)[-(self.max_length + 1) : -1]
            job = jobs.setdefault(tuple(tokens), Scoring(tokens, self.softmax_dtype))
            job.continuations[index] = continuation
        try:
            self._require_support(max(map(len, jobs), default=0))
        except UnsupportedModelError as refusal:
            self._fall_back(refusal)
            return None
        results: dict[int, tuple[float, bool]] = {}
        finished = self.engine.run(list(jobs.values()))
        for job in tqdm(finished, "Scoring", len(jobs), disable=quiet or self.rank != 0):
            results |= job.results
            for index, result in job.results.items():
                if requests[index][0] is not None:
                    self.cache_hook.add_partial("loglikelihood", requests[index][0], result)
        return [results[index] for index in range(len(requests))]

    def generate_until(self, requests: Sequence[Any], disable_tqdm: bool = False) -> list[str]:
        jobs = self._generation_jobs([request.args for request in requests])
        if jobs is None:
            with eval_mode(self.model):
                return list(super().generate_until(requests, disable_tqdm))
        texts = [""] * len(requests)
        hidden = disable_tqdm or self.rank != 0
        with eval_mode(self.model):
            for job in tqdm(self.engine.run(jobs), "Generating", len(jobs), disable=hidden):
                arguments = requests[job.request].args
                texts[job.request] = self._stock_text(job, arguments[1])
                self.cache_hook.add_partial("generate_until", arguments, texts[job.request])
        return texts

    def stream_replies(
        self, calls: Sequence[Call], stops: Sequence[ShouldStop]
    ) -> Iterator[dict[int, Reply | Failure]] | None:
        """The replies that each pass finishes, by the index of their call.

        None if only the stock path can serve them.
        """
        jobs = self._generation_jobs(calls)
        if jobs is None:
            return None
        for job, should_stop in zip(jobs, stops, strict=True):
            job.should_stop = partial(self._should_stop, should_stop)

        def passes() -> Iterator[dict[int, Reply | Failure]]:
            with eval_mode(self.model):
                for done in self.engine.passes(jobs):
                    yield {job.request: self._reply(job, calls[job.request][1]) for job in done}

        return passes()

    def _generation_jobs(self, calls: Sequence[Call]) -> list[Generation] | None:
        """The engine's jobs for these calls, or None if only the stock path can serve them."""
        try:
            self._require_support(0)
            jobs = [self._generation_job(index, *call) for index, call in enumerate(calls)]
            self._require_support(max((len(job.tokens) + job.room for job in jobs), default=0))
        except UnsupportedModelError as refusal:
            self._fall_back(refusal)
            return None
        return jobs

    def _generation_job(self, index: int, prompt: str, gen_kwargs: dict[str, Any]) -> Generation:
        asked, until, limit = generate_options(self, gen_kwargs)
        if not 0 < limit < self.max_length:
            raise ValueError(
                f"max_gen_toks is {limit:,}; it must be from 1 to below the model's "
                f"{self.max_length:,} tokens."
            )
        decoding = Decoding.resolve(self.model.generation_config, asked)
        encoded, _ = self.tok_batch_encode([prompt], truncation=self.truncation)
        tokens = encoded[0, limit - self.max_length :].tolist()
        return Generation(
            index,
            tokens,
            limit,
            decoding.end_tokens,
            partial(self._hit_stop, until),
            decoding.chooser(torch.initial_seed(), tokens),
        )

    def _should_stop(self, should_stop: ShouldStop, written: list[int]) -> bool:
        return should_stop(whole_text(self, written, ())[0], len(written))

    def _hit_stop(self, stops: list[str], written: list[int]) -> bool:
        # A token holds at least one byte, and two more allow for a split character.
        look_back = max(len(stop.encode()) for stop in stops) + 2
        tail = self.tok_decode(written[-look_back:], skip_special_tokens=False)
        return any(stop and stop in tail for stop in stops)

    def _reply(self, job: Generation, gen_kwargs: dict[str, Any]) -> Reply | Failure:
        if job.broken:
            return Failure("not_finite")
        # An end token need not be special, and is then not dropped by decoding.
        words = job.written[:-1] if job.written[-1] in job.end_tokens else job.written
        text, _ = whole_text(self, words, generate_options(self, gen_kwargs)[1])
        usage = ReplyUsage(len(job.tokens) - len(job.written), len(job.written))
        return Reply(text, "stop" if job.stopped else "cut_off", usage=usage)

    def _stock_text(self, job: Generation, gen_kwargs: dict[str, Any]) -> str:
        """A job's text as HFLM would return it, which drops the thinking."""
        written, think_end = job.written, self.think_end_token
        if isinstance(think_end, int):
            if think_end in written:
                written = written[len(written) - written[::-1].index(think_end) :]
            text, think_end = self.tok_decode(written).lstrip(), None
        else:
            text = self.tok_decode(written)
        until = generate_options(self, gen_kwargs)[1]
        return str(postprocess_generated_text(text, until, think_end))
