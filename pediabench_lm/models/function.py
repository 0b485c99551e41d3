"""The backend for a Python function from a prompt to a reply."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import describe_error, secrets_in
from pediabench_lm.core.thinking import set_thinking_apart
from pediabench_lm.models.backend import Receiver, Request
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.lm_eval_adapter import is_lm
from pediabench_lm.models.objects import is_network
from pediabench_lm.models.pool import MAX_CONCURRENCY, work_through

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
