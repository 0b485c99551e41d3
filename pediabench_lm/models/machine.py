"""The device and number format that suit this machine. Importing this module needs torch."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from pediabench_lm.core.errors import InputError

# By format: the CPU instructions that multiply in it. "bf16" is Arm's.
_INSTRUCTIONS = {"bfloat16": ("amx_bf16", "avx512_bf16", "bf16"), "float16": ("amx_fp16",)}
_CONFIG_OPTIONS = ("revision", "subfolder", "cache_dir", "token", "gguf_file")
_SHARE_FOR_WEIGHTS = 0.7  # of the memory; the cache and other programs need the rest


def machine_defaults(device: str | None) -> dict[str, str]:
    """Default model_args for any model on this machine. lm-eval's assume a recent NVIDIA GPU."""
    device = device or _best_device()
    _require_present(device)
    if device in ("npu", "xpu", "hpu"):
        device += ":0"  # without the index, HFLM takes the CPU
    if device == "cpu":
        return {"device": device, "dtype": "float32"}  # most CPUs only emulate 16-bit products
    old_gpu = device.startswith("cuda") and not torch.cuda.is_bf16_supported(False)
    return {"device": device, "dtype": "float16" if old_gpu else "auto", "batch_size": "auto"}


def cpu_dtype(arguments: Mapping[str, Any]) -> str:
    """The format in which this CPU should run the checkpoint that these model_args name.

    It is the checkpoint's own 16-bit format if the CPU is faster in it, or if float32 does not fit.
    """
    options = {name: arguments[name] for name in _CONFIG_OPTIONS if name in arguments}
    trusted = arguments.get("trust_remote_code", False)
    with suppress(OSError, ValueError):  # loading explains a bad name; T5's size is not found
        config = AutoConfig.from_pretrained(
            arguments["pretrained"], trust_remote_code=trusted, **options
        )
        own = _saved_dtype(config) or _saved_dtype(config.get_text_config())
        if own is None or own not in _INSTRUCTIONS:
            return "float32"
        if _is_fast_in(own):
            return own
        with torch.device("meta"):
            shape = AutoModelForCausalLM.from_config(config, trust_remote_code=trusted)  # type: ignore[no-untyped-call]
        if not _fits_in_float32(shape):
            return own
    return "float32"


def _saved_dtype(config: Any) -> str | None:
    saved = config.to_dict()
    return saved.get("dtype") or saved.get("torch_dtype") or None  # the second is transformers 4's


def is_slowed_by_dtype(model: Any) -> bool:
    """Whether a loaded model is in bfloat16 on a CPU that emulates it, though float32 would fit."""
    if not (model.device.type == "cpu" and model.dtype == torch.bfloat16):
        return False
    is_known = hasattr(torch.cpu, "get_capabilities")
    return is_known and not _is_fast_in("bfloat16") and _fits_in_float32(model)


def _is_fast_in(dtype: str) -> bool:
    """Whether the CPU has instructions for a 16-bit format, and torch has kernels for them."""
    return torch.backends.mkldnn.is_available() and cpu_has(*_INSTRUCTIONS[dtype])  # type: ignore[no-untyped-call]


def cpu_has(*instructions: str) -> bool:
    """Whether the CPU has any of these. False if this torch is too old to say."""
    capabilities: Mapping[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return any(map(capabilities.get, instructions))


def suits_tuned_path(arguments: Mapping[str, Any]) -> bool:
    """Whether the tuned path is the default. It was measured on a CPU and on one CUDA device."""
    device = str(arguments["device"])
    spread = arguments.get("parallelize") or arguments.get("device_map", device) != device
    return device.startswith(("cpu", "cuda")) and not spread


def free_memory() -> float:
    """The bytes that this process can still take."""
    taken = psutil.Process().memory_info().rss
    return float(min(psutil.virtual_memory().available, _group_limit() - taken))


def _fits_in_float32(model: Any) -> bool:
    # All the memory, not what is free now, so that one machine always chooses the same.
    memory = min(psutil.virtual_memory().total, _group_limit())
    return bool(model.num_parameters() * torch.float32.itemsize <= _SHARE_FOR_WEIGHTS * memory)


def _group_limit(root: Path = Path("/")) -> float:
    """The memory limit of a container or a Slurm job, which psutil does not see."""
    limits = [math.inf]
    with suppress(OSError):  # only Linux has control groups
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controller else "memory.max"  # versions 1 and 2
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError):  # no limit is set there
                    file = root / "sys/fs/cgroup" / controller / folder / name
                    limits.append(int(file.read_text()))
    return min(limits)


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
