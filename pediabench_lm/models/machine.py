"""The device and number format that suit this machine. Importing this module needs torch."""

from collections.abc import Mapping
from typing import Any

import torch

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message

_BFLOAT16_INSTRUCTIONS = ("amx_bf16", "avx512_bf16", "bf16")  # the last is Arm's
_WORTH_ADVICE = 200_000_000  # weights; a smaller model is quick in any format


def machine_defaults(device: str | None) -> dict[str, str]:
    """Default model_args for a tested model or a judge. lm-eval's assume a recent NVIDIA GPU."""
    device = device or _best_device()
    _require_present(device)
    if device in ("npu", "xpu", "hpu"):
        device += ":0"  # without the index, HFLM takes the CPU
    if device == "cpu":
        return {"device": device, "dtype": "float32"}  # most CPUs only emulate 16-bit products
    old_gpu = device.startswith("cuda") and not torch.cuda.is_bf16_supported(False)
    return {"device": device, "dtype": "float16" if old_gpu else "auto", "batch_size": "auto"}


def suits_tuned_path(arguments: Mapping[str, Any]) -> bool:
    """Whether the tuned path is the default. It was measured on a CPU and on one CUDA device."""
    device = str(arguments["device"])
    spread = arguments.get("parallelize") or arguments.get("device_map", device) != device
    return device.startswith(("cpu", "cuda")) and not spread


def dtype_advice(model: Any, *, chosen: bool) -> Message | None:
    """Advice if bfloat16 would speed this model up on this CPU, or is slowing it down."""
    if model.device.type != "cpu" or model.num_parameters() < _WORTH_ADVICE:
        return None
    native = _has_bfloat16()
    if model.dtype == torch.bfloat16:
        return Message("bfloat16_emulated") if native is False else None
    return Message("bfloat16_available") if native and not chosen else None


def _has_bfloat16() -> bool | None:
    """Whether the CPU has instructions for it. None if this torch is too old to say."""
    if not hasattr(torch.cpu, "get_capabilities"):
        return None
    return any(map(torch.cpu.get_capabilities().get, _BFLOAT16_INSTRUCTIONS))


def _require_present(name: str) -> None:
    """Refuse a device that this machine lacks. HFLM would quietly take another."""
    try:
        device = torch.device(name)
        present = (device.index or 0) < torch.get_device_module(device).device_count()
    except RuntimeError:
        present = False
    if not present:
        raise InputError(f"This machine has no device {name!r}. Choose another, or leave it out.")


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "xpu" if torch.xpu.is_available() else "cpu"
