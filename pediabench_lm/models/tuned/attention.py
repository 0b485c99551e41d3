"""Attention over many sequences packed into one row of tokens, without padding.

The model runs its own forward pass. Only its attention function is replaced, through the hook
that transformers offers, and that function owns the key-value cache.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from pediabench_lm.core.messages import Message
from pediabench_lm.models.tuned.kernels import attention

KEY_STEP = 16  # keys are taken in multiples of this, since each new shape has a kernel compiled
_CPU_BLOCK = 64  # queries whose scores fit in the CPU's cache
_IMPLEMENTATION = "pediabench_packed"
# Arguments of an attention function that ours does not apply, each with the code of its message.
_UNSUPPORTED_ARGUMENTS = {
    "softcap": "untuned_softcap",
    "s_aux": "untuned_s_aux",
    "position_bias": "untuned_position_bias",
}


class UnsupportedModelError(Exception):
    """The tuned path cannot serve this model."""

    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


class Layer(NamedTuple):
    """What attention needs to know about one layer."""

    number: int
    window: int | None  # how far back a query sees, if not all the way
    scale: float | None


@dataclass
class Bank:
    """The cached keys and values of a few sequences, which one attention call serves."""

    rows: int
    capacity: int  # tokens per row; raise it and the tensors follow
    layers: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # [row, head, token, size]

    def layer(self, index: int, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """One layer's cache, made on first use with the shape and device of what it will hold."""
        if index == len(self.layers):
            self.layers.append((self._allocate(key), self._allocate(value)))
        keys, values = self.layers[index]
        extra = self.capacity - keys.shape[2]
        if extra:
            self.layers[index] = pad(keys, (0, 0, 0, extra)), pad(values, (0, 0, 0, extra))
        return self.layers[index]

    def _allocate(self, like: Tensor) -> Tensor:
        # Zeros, because a masked NaN would still spoil the sum.
        return like.new_zeros(self.rows, like.shape[0], self.capacity, like.shape[2])

    def select(self, rows: list[int]) -> "Bank":
        """A new bank with only these rows."""
        return Bank(len(rows), self.capacity, [(k[rows], v[rows]) for k, v in self.layers])

    @property
    def size_in_bytes(self) -> int:
        return sum(keys.nbytes + values.nbytes for keys, values in self.layers)


@dataclass
class RowSpan:
    """Tokens `start` to `end` of one row. A new row copies those before from `source`."""

    bank: Bank
    row: int
    start: int
    end: int
    source: tuple[Bank, int] | None = None
    _masks: dict[object, list[Tensor]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.end - self.start

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Add the span's keys and values to the cache, and return its attention output."""
        keys, values = self.bank.layer(layer.number, key, value)
        keys, values = keys[self.row], values[self.row]
        if self.source:
            bank, row = self.source
            for cache, known in zip((keys, values), bank.layers[layer.number], strict=True):
                cache[:, : self.start] = known[row, :, : self.start]
        keys[:, self.start : self.end] = key
        values[:, self.start : self.end] = value
        heads, _, group, _ = query.shape
        kind = layer.window, group, query.device, query.dtype
        if kind not in self._masks:
            self._masks[kind] = self._block_masks(layer.window, query)
        # Heads that share keys pose as more queries, so that no key is repeated.
        output = attention(query.flatten(1, 2), keys, values, self._masks[kind], layer.scale)
        return output.reshape(heads, self.size, group, -1)

    def _block_masks(self, window: int | None, query: Tensor) -> list[Tensor]:
        """A mask for each block of queries. A block skips the keys that come after it."""
        size = _CPU_BLOCK if query.is_cpu else self.size
        # Blocks end at the same positions in every prompt, so that their shapes come again.
        ends = range(self.start // size * size + size, self.end, size) if self.size > size else ()
        masks = []
        for start, end in pairwise([self.start, *ends, self.end]):
            positions = torch.arange(start, end, device=query.device)
            seen = min(math.ceil(end / KEY_STEP) * KEY_STEP, self.bank.capacity)
            masks.append(
                _mask(positions.repeat_interleave(query.shape[2]), seen, window, query.dtype)
            )
        return masks


@dataclass
class BankSpan:
    """One more token for every row of a bank."""

    bank: Bank
    positions: list[int]
    _indexes: dict[object, tuple[Tensor, Tensor, Tensor]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.bank.rows

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Add each row's key and value to the cache, and return their attention output."""
        keys, values = self.bank.layer(layer.number, key, value)
        end = max(self.positions) + 1
        kind = layer.window, query.device, query.dtype
        if kind not in self._indexes:
            positions = torch.tensor(self.positions, device=query.device)
            mask = _mask(positions[:, None, None], end, layer.window, query.dtype)
            self._indexes[kind] = torch.arange(self.size, device=query.device), positions, mask
        rows, positions, mask = self._indexes[kind]
        keys[rows, :, positions], values[rows, :, positions] = (
            key.transpose(0, 1),
            value.transpose(0, 1),
        )
        output = scaled_dot_product_attention(
            query.transpose(0, 1), keys[:, :, :end], values[:, :, :end], mask, scale=layer.scale
        )
        return output.transpose(0, 1)


Span = RowSpan | BankSpan


@dataclass
class Pass:
    """What the packed tokens of one forward pass belong to, in order."""

    spans: Sequence[Span]
    windows: list[int | None] = field(default_factory=list)  # of each layer that has run


_current_pass: ContextVar[Pass] = ContextVar("pass")


@contextmanager
def packed_attention(config: Any, spans: Sequence[Span]) -> Iterator[Pass]:
    """Serve a model's attention from `spans` for one forward pass, then leave it as it was."""
    original = config._attn_implementation
    token = _current_pass.set(Pass(spans))
    config._attn_implementation = _IMPLEMENTATION
    try:
        yield _current_pass.get()
    finally:
        config._attn_implementation = original
        _current_pass.reset(token)


def _mask(positions: Tensor, length: int, window: int | None, dtype: torch.dtype) -> Tensor:
    """What to add to the scores of queries at `positions`, over keys 0 to `length`."""
    distance = positions[..., None] - torch.arange(length, device=positions.device)
    hidden = (distance < 0) | (distance >= window) if window else distance < 0
    return torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, float("-inf"))


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: object,
) -> tuple[Tensor, None]:
    """The attention function that transformers calls. It gives each span its own tokens."""
    if attention_mask is not None:
        raise UnsupportedModelError(Message("untuned_mask"))
    for name, code in _UNSUPPORTED_ARGUMENTS.items():
        if options.get(name) is not None:
            raise UnsupportedModelError(Message(code))
    current = _current_pass.get()
    layer = Layer(len(current.windows), sliding_window, scaling)
    current.windows.append(sliding_window)
    sizes = [span.size for span in current.spans]
    # Under autocast the three may differ in type.
    query, key = query.to(value.dtype), key.to(value.dtype)
    grouped = torch.unflatten(query, 1, (key.shape[1], -1)).transpose(2, 3).contiguous()
    # Each becomes [key head, token, ...], cut into the spans.
    queries, keys, values = (torch.split(x[0], sizes, 1) for x in (grouped, key, value))
    outputs = [
        span.attend(layer, q, k, v)
        for span, q, k, v in zip(current.spans, queries, keys, values, strict=True)
    ]
    return torch.cat(outputs, 1).transpose(0, 1).flatten(1, 2)[None], None


AttentionInterface.register(_IMPLEMENTATION, _attend)
