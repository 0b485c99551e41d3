"""Attention of one sequence's queries over its cached keys, by the fastest exact kernel."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from pediabench_lm.models.machine import cpu_has

_MANY_QUERIES = 32  # fewer are bound by memory, in any kernel


def attention(
    queries: Tensor, keys: Tensor, values: Tensor, masks: Sequence[Tensor], scale: float | None
) -> Tensor:
    """Scaled dot-product attention on tensors of [head, token, size], a block of queries at a time.

    Each mask is [query, key]. Its shape says how many queries its block has, and how many keys.
    """
    by_parts = queries.is_cpu and queries.dtype == torch.bfloat16 and _is_fused_kernel_slow()
    outputs, first = [], 0
    for mask in masks:
        count, seen = mask.shape
        block = queries[:, first : first + count] if len(masks) > 1 else queries
        kernel = _by_parts if by_parts and count >= _MANY_QUERIES else _fused
        outputs.append(kernel(block, keys[:, :seen], values[:, :seen], mask, scale))
        first += count
    return torch.cat(outputs, 1) if len(outputs) > 1 else outputs[0]


def _fused(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None
) -> Tensor:
    batch = queries[None], keys[None], values[None]
    return scaled_dot_product_attention(*batch, mask, scale=scale)[0]


def _by_parts(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None
) -> Tensor:
    # The scores stay in float32, since some models' are in the thousands. This setting sends their
    # product to oneDNN, and rounds nothing: the factors came from bfloat16.
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    precision, products.fp32_precision = products.fp32_precision, "bf16"
    try:
        with torch.autocast("cpu", enabled=False):
            scores = torch.bmm(queries.float(), keys.float().mT)
    finally:
        products.fp32_precision = precision
    torch.add(mask, scores, alpha=scale or queries.shape[-1] ** -0.5, out=scores)
    return torch.bmm(scores.softmax(-1).to(values.dtype), values)


@cache
def _is_fused_kernel_slow() -> bool:
    """Whether the CPU has bfloat16 instructions that torch's own attention does not use."""
    return cpu_has("avx512_bf16") and not cpu_has("amx_bf16")
