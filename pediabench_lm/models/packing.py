"""Laying a model's weights out once for the CPU's matrix kernels. Importing this needs torch.

Otherwise torch lays them out again in every product, which takes longer than a small product does.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import TypeGuard

import torch
from torch import Tensor

from pediabench_lm.models.machine import cpu_has, free_memory

_LEAST_WEIGHTS = 2**16  # a smaller product takes less time than the call to these kernels
_SPARE_MEMORY = 2**32  # bytes, for the cache and for other programs


@contextmanager
def packed_weights(network: torch.nn.Module) -> Iterator[None]:
    """Multiply by packed copies of the weights for a while, as far as the memory holds them.

    The weights themselves stay as they are. They must not change meanwhile.
    """
    layers = [layer for layer in network.modules() if _can_pack(layer)]
    # The cache of a larger model is larger.
    reserved = _SPARE_MEMORY + sum(weight.nbytes for weight in network.parameters()) / 2
    with ExitStack() as afterwards:
        for layer in layers:
            if free_memory() < reserved + layer.weight.nbytes:
                break
            vars(layer)["forward"] = partial(_product, layer, _pack(layer.weight))
            afterwards.callback(vars(layer).pop, "forward")
        yield


def _can_pack(layer: torch.nn.Module) -> TypeGuard[torch.nn.Linear]:
    """Whether it is a plain linear layer on the CPU: not quantized, offloaded or packed already."""
    return (
        type(layer) is torch.nn.Linear
        and "forward" not in vars(layer)
        and type(layer.weight) is torch.nn.Parameter
        and layer.weight.is_cpu
        and layer.weight.numel() >= _LEAST_WEIGHTS
        and _has_kernels(layer.weight.dtype)
    )


@cache
def _has_kernels(dtype: torch.dtype) -> bool:
    """Whether packed products work in this format. They are torch's private ones, so try one."""
    if not cpu_has("avx2"):  # they were measured on x86 only
        return False
    try:
        ones = torch.ones(32, 32, dtype=dtype)
        return torch.equal(_multiply(ones, _pack(ones), None), ones * 32)
    except (AttributeError, RuntimeError):
        return False


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), None)
    return packed


def _multiply(inputs: Tensor, packed: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
    return product


def _product(layer: torch.nn.Linear, packed: Tensor, inputs: Tensor) -> Tensor:
    is_usual = inputs.dtype == packed.dtype and inputs.dim() > 1 and inputs.numel() > 0
    if not is_usual or torch.is_autocast_enabled("cpu") or torch.is_grad_enabled():
        return torch.nn.Linear.forward(layer, inputs)
    return _multiply(inputs, packed, layer.bias)
