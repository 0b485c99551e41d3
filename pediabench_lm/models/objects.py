"""Models that the caller holds in memory: telling what they are, and leaving them as they were."""

import gc
import hashlib
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any

from pediabench_lm.models.lm_eval_adapter import is_lm

_SIMPLE_TYPES = (str, bytes, int, float, PurePath, type(None))
_DEPTH = 6  # steps from the model to the furthest value that is looked at
_SAMPLES = 256  # values from each array


def is_function(model: object) -> bool:
    """Whether a model can be called, and is no class, lm-eval model or bare torch network."""
    return callable(model) and not (isinstance(model, type) or is_lm(model) or _is_network(model))


@contextmanager
def own_generators(seed: int | None = None) -> Iterator[None]:
    """Put the global random generators back afterwards. With a seed, they start from it."""
    # Each is a function that gets the state, one that sets it, and one that seeds it.
    generators: list[tuple[Any, Any, Any]] = [(random.getstate, random.setstate, random.seed)]
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if numpy:
        legacy = numpy.random
        generators.append((legacy.get_state, legacy.set_state, lambda n: legacy.seed(n % 2**32)))
    if torch:
        # torch.manual_seed would also seed the accelerators that have no state to put back yet.
        cpu = torch.default_generator
        generators.append((cpu.get_state, cpu.set_state, cpu.manual_seed))
        for gpus in (torch.cuda, torch.xpu):
            if gpus.is_initialized():
                generators.append(
                    (gpus.get_rng_state_all, gpus.set_rng_state_all, gpus.manual_seed_all)
                )
        if torch.backends.mps.is_available():
            mps = torch.mps
            generators.append((mps.get_rng_state, mps.set_rng_state, mps.manual_seed))
    with ExitStack() as afterwards:
        for get_state, set_state, start_from in generators:
            afterwards.callback(set_state, get_state())
            if seed is not None:
                start_from(seed)
        yield


@contextmanager
def eval_mode(*networks: Any) -> Iterator[None]:
    """Switch torch networks to evaluation, and give each of their modules its mode back."""
    modes = {module: module.training for network in networks for module in network.modules()}
    if not any(modes.values()):
        yield
        return
    try:
        for network in networks:
            network.eval()
        yield
    finally:
        for module, mode in modes.items():
            if module.training != mode:
                module.train(mode)  # a module may do more in it than set the flag
        for module, mode in modes.items():
            module.training = mode  # a module with two parents took the mode of the later


def networks_in(holder: object) -> list[Any]:
    """The outermost torch modules that an object holds."""
    return [value for value in _reachable(holder, _DEPTH, {}) if _is_network(value)]


def weights_revision(*networks: Any) -> str:
    """A fingerprint of some values from every weight."""
    digest = hashlib.sha256()
    for network in networks:
        for weight in network.parameters():
            if not weight.is_meta:  # a meta weight is offloaded to disk
                digest.update(_sample_values(weight.detach()).encode())
    return f"weights-{digest.hexdigest()[:16]}"


def free_accelerator() -> None:
    """Free the GPU memory of a model that was dropped, since a local judge may need it."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


def _reachable(value: Any, depth: int, seen: dict[int, object]) -> Iterator[Any]:
    """A value, and all that it holds within `depth` steps."""
    yield value
    if depth and not isinstance(value, _SIMPLE_TYPES) and id(value) not in seen:
        seen[id(value)] = value
        for part in _held_by(value):
            yield from _reachable(part, depth - 1, seen)


def _held_by(value: Any) -> list[Any]:
    """The values that one value refers to. Modules, classes and networks are not entered."""
    if isinstance(value, ModuleType) or _is_network(value):
        return []
    if isinstance(value, dict):
        return [part for item in list(value.items()) for part in item]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, FunctionType):
        used = [value.__globals__.get(name) for name in value.__code__.co_names]
        return [value.__defaults__, *_closure_values(value), *used]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, type):
        return []
    state = getattr(value, "__dict__", None)
    if not isinstance(state, Mapping):
        return []
    members = [item for base in type(value).__mro__ for item in vars(base).items()]
    of_class = [
        member for name, member in members if name == "__call__" or not name.startswith("__")
    ]
    return [*state.values(), *of_class]


def _closure_values(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # the variable has no value yet
            continue


def _is_network(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _sample_values(array: Any) -> str:
    values = array.flatten()
    step = max(1, len(values) // _SAMPLES)
    return repr(values[::step].tolist())
