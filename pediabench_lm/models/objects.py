"""A model that the caller holds in memory: a Python function, or a network to leave as it was."""

import hashlib
import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import describe_error, secrets_in
from pediabench_lm.core.thinking import set_thinking_apart
from pediabench_lm.models.backend import Receiver, Request
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.lm_eval_adapter import is_lm
from pediabench_lm.models.pool import MAX_CONCURRENCY, work_through

_PLAIN = (str, bytes, int, float, PurePath, type(None))
_DEPTH = 6  # steps from the model to the furthest value that is looked at
_SAMPLES = 256  # values from each array


@contextmanager
def own_generators(seed: int | None = None) -> Iterator[None]:
    """Put the global random generators back afterwards. With a seed, they start from it."""
    # Each is a function that gets the state, one that sets it, and one that seeds it.
    generators: list[tuple[Any, Any, Any]] = [(random.getstate, random.setstate, random.seed)]
    if numpy := sys.modules.get("numpy"):
        legacy = numpy.random
        generators.append((legacy.get_state, legacy.set_state, lambda n: legacy.seed(n % 2**32)))
    if torch := sys.modules.get("torch"):
        # torch.manual_seed would also seed the accelerators that have no state to put back yet.
        cpu = torch.default_generator
        generators.append((cpu.get_state, cpu.set_state, cpu.manual_seed))
        for gpus in (gpus for gpus in (torch.cuda, torch.xpu) if gpus.is_initialized()):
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
    return [value for value in _reachable(holder, _DEPTH, {}) if is_network(value)]


def weights_revision(*networks: Any) -> str:
    """A fingerprint of some values from every weight."""
    digest = hashlib.sha256()
    for weight in (weight for network in networks for weight in network.parameters()):
        if not weight.is_meta:  # offloaded to disk
            digest.update(_sampled(weight.detach()).encode())
    return f"weights-{digest.hexdigest()[:16]}"


def _reachable(value: Any, depth: int, seen: dict[int, object]) -> Iterator[Any]:
    yield value
    if depth and not isinstance(value, _PLAIN) and id(value) not in seen:
        seen[id(value)] = value
        for part in _parts(value):
            yield from _reachable(part, depth - 1, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, ModuleType) or is_network(value):
        return []
    if isinstance(value, dict):
        return [part for item in list(value.items()) for part in item]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, FunctionType):
        used = [value.__globals__.get(name) for name in value.__code__.co_names]
        return [value.__defaults__, *_closure(value), *used]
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
    return [*state.values(), *(v for k, v in members if not k.startswith("__") or k == "__call__")]


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # the variable has no value yet
            continue


def is_network(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _sampled(array: Any) -> str:
    values = array.flatten()
    return repr(values[:: max(1, len(values) // _SAMPLES)].tolist())


_ARGUMENTS = ("model", "num_concurrent", "revision")


def is_function(model: object) -> bool:
    """Or any object that can be called, bar a class, an lm-eval model or a bare network."""
    return callable(model) and not (isinstance(model, type) or is_lm(model) or is_network(model))


class FunctionBackend:
    def __init__(self, function: Callable[[str], object], arguments: Mapping[str, Any]) -> None:
        if inspect.iscoroutinefunction(function):
            raise InputError("The model is an async function. Wrap it in one that returns text.")
        if unknown := [name for name in arguments if name not in _ARGUMENTS]:
            raise InputError(
                f"A function takes {', '.join(_ARGUMENTS)} in `model_args`, and not {unknown[0]}."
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
        # Code that catches its own errors often returns "", so that is not taken for an answer.
        if not (isinstance(text, str) and text.strip()):
            return Failure("no_text", "" if isinstance(text, str) else type(text).__name__)
        return set_thinking_apart(Reply(text))
