"""Running many sequences through a model: new prompts join each pass as finished ones leave."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from pediabench_lm.core.text import shared_length
from pediabench_lm.models.tuned.attention import (
    KEY_STEP,
    Bank,
    BankSpan,
    RowSpan,
    Span,
    packed_attention,
)
from pediabench_lm.models.tuned.jobs import NOT_FINITE, Job

MOST_ROWS = 256
_CACHE_GROWTH = 64  # tokens by which a row's cache grows
_SPARE_CACHE = 2**31  # bytes
# Parts of a layer that treat each token alone, and that no other token's attention reads.
_TOKEN_PARTS = ("q_proj", "o_proj", "mlp", "shared_mlp")
# cuDNN makes a plan for each new shape, and our shapes change with every pass.
_WITHOUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

JobT = TypeVar("JobT", bound=Job)


class _Cached(NamedTuple):
    """The newest prompt. The next one copies the start that they share."""

    job: Job
    tokens: list[int]
    row: tuple[Bank, int]


@dataclass(frozen=True)
class Limits:
    """How much work the engine takes on at a time."""

    rows: int  # sequences in flight
    bank_rows: int  # sequences that share an attention call, padded to the longest
    pass_tokens: int  # prompts join a pass until it holds this many tokens

    @classmethod
    def for_device(
        cls, device: torch.device, rows: int | None = None, most_rows: int = MOST_ROWS
    ) -> "Limits":
        """The limits that suit a device. `rows` is the user's batch size, if any."""
        # A CPU pays for padding, and for reading the weights in each pass. An accelerator pays
        # for each call.
        if device.type == "cpu":
            return cls(rows or min(64, most_rows), bank_rows=1, pass_tokens=1024)
        return cls(rows or most_rows, bank_rows=64, pass_tokens=16384)

    def halved(self) -> "Limits":
        """The limits to try after running out of memory."""
        return replace(self, rows=self.rows // 2, pass_tokens=max(1, self.pass_tokens // 2))


@dataclass
class _Pack:
    """The input of one forward pass."""

    spans: list[Span] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    reads: list[int] = field(default_factory=list)  # indexes into the tokens
    # By job: its share of the reads, and the tokens that it guessed.
    shares: dict[int, tuple[slice, list[int]]] = field(default_factory=dict)

    def add_new(self, job: Job, bank: Bank, row: int, previous: _Cached | None) -> None:
        """Add a prompt, without the start that it shares with the previous one."""
        known, source = (previous.tokens, previous.row) if previous else ([], None)
        end = len(job.tokens)
        start = min(shared_length(known, job.tokens), end - job.reads)
        self.spans.append(RowSpan(bank, row, start, end, source))
        self._add(job, start, [])

    def add_running(self, jobs: Sequence[Job], bank: Bank) -> None:
        """Add the fresh tokens of each job in a bank, and a lone job's guess."""
        guessed = jobs[0].guess() if bank.rows == 1 else []
        starts = [len(job.tokens) - job.fresh for job in jobs]
        ends = [len(job.tokens) + len(guessed) for job in jobs]
        if max(ends) > bank.capacity:
            bank.capacity = max(*ends, _capacity(jobs))
        if bank.rows > 1 and all(job.fresh == 1 for job in jobs):
            self.spans.append(BankSpan(bank, starts))
        else:
            self.spans += [RowSpan(bank, row, starts[row], ends[row]) for row in range(bank.rows)]
        for job, start in zip(jobs, starts, strict=True):
            self._add(job, start, guessed)

    def _add(self, job: Job, start: int, guessed: list[int]) -> None:
        self.tokens += job.tokens[start:] + guessed
        self.positions += range(start, len(job.tokens) + len(guessed))
        first = len(self.reads)
        self.reads += range(len(self.tokens) - job.reads - len(guessed), len(self.tokens))
        self.shares[id(job)] = slice(first, len(self.reads)), guessed


class Engine:
    """Runs jobs through one model, many to each forward pass."""

    def __init__(self, model: Any, limits: Limits, autocast: torch.dtype | None = None) -> None:
        self.model = model
        self.limits = limits
        self.autocast = autocast
        self.windows: list[int | None] = []  # each attention layer's, in the last pass
        self.tokens_run = 0
        # Once the cache outweighs the model, reading it bounds a pass and more rows gain little.
        self._cache_budget = sum(weight.nbytes for weight in model.parameters())
        # An accelerator says when it is full, and `passes` then halves the rows. A CPU does not.
        on_cpu = model.device.type == "cpu"
        self._most_cache = self._cache_budget + _SPARE_CACHE if on_cpu else math.inf
        last = {name.rpartition(".")[2]: module for name, module in model.named_modules()}
        self._last_parts = [last[name] for name in _TOKEN_PARTS if name in last]

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Set torch up for a forward pass."""
        enabled = self.autocast is not None
        device = self.model.device.type
        kernels = sdpa_kernel(_WITHOUT_CUDNN) if device == "cuda" else nullcontext()
        with kernels, torch.no_grad(), torch.autocast(device, self.autocast, enabled):
            yield

    def run(self, jobs: Sequence[JobT]) -> Iterator[JobT]:
        """Yield each job as soon as it is done."""
        return chain.from_iterable(self.passes(jobs))

    def passes(self, jobs: Sequence[JobT]) -> Iterator[list[JobT]]:
        """Yield the jobs that each forward pass finishes, if it finishes any."""
        # In this order each prompt shares the longest possible start with the one before it.
        waiting = sorted(jobs, key=lambda job: job.tokens)
        while waiting:
            done: set[int] = set()
            try:
                for finished in self._schedule(deque(waiting)):
                    done.update(map(id, finished))
                    yield finished
            except torch.OutOfMemoryError:
                if self.limits.rows == 1:
                    raise
                self.limits = self.limits.halved()
            waiting = [job for job in waiting if id(job) not in done]

    def _schedule(self, waiting: deque[JobT]) -> Iterator[list[JobT]]:
        """Run passes until no job is left. Each first takes in as many waiting jobs as fit."""
        live: list[tuple[Bank, list[JobT]]] = []
        previous: _Cached | None = None
        while waiting or live:
            pack = _Pack()
            for bank, jobs in live:
                pack.add_running(jobs, bank)
            most_tokens = len(pack.tokens) + self.limits.pass_tokens
            while waiting and len(pack.tokens) < most_tokens:
                count = self._vacancies(live)
                if not count:
                    break
                jobs = [waiting.popleft() for _ in range(min(count, len(waiting)))]
                bank = Bank(len(jobs), _capacity(jobs))
                live.append((bank, jobs))
                for row, job in enumerate(jobs):
                    pack.add_new(job, bank, row, previous)
                    previous = _Cached(job, job.tokens.copy(), (bank, row))
            logits = self._forward(pack)
            highest, likeliest = logits.max(-1)
            best = torch.where(highest.isfinite(), likeliest, NOT_FINITE).tolist()
            finished, ongoing = [], []
            for bank, jobs in live:
                kept = []
                for row, job in enumerate(jobs):
                    share, guessed = pack.shares[id(job)]
                    if job.take(logits[share], best[share], guessed):
                        finished.append(job)
                    else:
                        kept.append(row)
                ongoing.append((bank, kept, [jobs[row] for row in kept]))
            if previous:  # a job that goes back will write over the end of its cache
                del previous.tokens[len(previous.job.tokens) - previous.job.fresh :]
            if finished:
                yield finished  # before narrowing, which can run out of memory
            live = [
                (bank if len(kept) == bank.rows else bank.select(kept), jobs)
                for bank, kept, jobs in ongoing
                if kept
            ]
            # Long replies can outgrow the memory. The newest then wait, and are read again later.
            while len(live) > 1 and _cache_size(live) > self._most_cache:
                waiting.extendleft(reversed(live.pop()[1]))

    def _vacancies(self, live: list[tuple[Bank, list[JobT]]]) -> int:
        """The rows of a new bank, or 0 if none fits now."""
        wanted = min(self.limits.bank_rows, max(1, self.limits.rows // 4))
        rows = wanted + sum(bank.rows for bank, _ in live)
        fits = rows <= self.limits.rows and _cache_size(live) <= self._cache_budget
        return wanted if fits else 0

    def _forward(self, pack: _Pack) -> Tensor:
        """Run one pass, and return the logits of the tokens that are read."""
        tokens, reads = pack.tokens, pack.reads
        device = self.model.device
        read = torch.tensor(reads, device=device)
        with (
            self.inference(),
            packed_attention(self.model.config, pack.spans) as done,
            _only_on_read_tokens(
                self._last_parts if len(reads) < len(tokens) else [], read, len(tokens)
            ),
        ):
            output = self.model(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=torch.tensor([pack.positions], device=device),
                use_cache=False,
                logits_to_keep=read,
            )
        self.windows = done.windows
        self.tokens_run += len(tokens)
        logits: Tensor = output.logits[0]
        return logits


def _cache_size(live: Sequence[tuple[Bank, object]]) -> int:
    return sum(bank.size_in_bytes for bank, _ in live)


def _capacity(jobs: Sequence[Job]) -> int:
    """The tokens that each row's cache should hold for now."""
    tokens = max(len(job.tokens) + min(job.room, _CACHE_GROWTH) for job in jobs)
    return math.ceil(tokens / KEY_STEP) * KEY_STEP


@contextmanager
def _only_on_read_tokens(
    parts: Sequence[torch.nn.Module], read: Tensor, length: int
) -> Iterator[None]:
    """Run these parts of the last layer on the read tokens alone: nothing uses the others."""

    def narrow(module: torch.nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        return inputs[0][:, read.to(inputs[0].device)], *inputs[1:]

    def widen(module: torch.nn.Module, inputs: object, output: Any) -> Any:
        if isinstance(output, tuple):  # in transformers 4, experts also give their routing
            return widen(module, inputs, output[0]), *output[1:]
        whole = output.new_zeros(1, length, output.shape[-1])
        return whole.index_copy_(1, read.to(output.device), output)

    with ExitStack() as hooks:
        for part in parts:
            hooks.enter_context(part.register_forward_pre_hook(narrow))
            hooks.enter_context(part.register_forward_hook(widen))
        yield
