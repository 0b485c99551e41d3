"""The one place that reaches into lm-eval's evaluator.

lm-eval gives a task only text: not the model, not why a reply ended, and no way to ask again. A
thinking model would then score 0, and a failed call would pass for a wrong answer. So our tasks
find the model in the evaluator's frame, and serve their own requests. Other tasks' are not touched.
"""

import inspect
import sys
import traceback
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from pediabench_lm.core.errors import PediaBenchError

Answer = Callable[[Sequence[Any]], list[Any]]  # lm-eval's requests to their results


def evaluated_model() -> Any:
    """The model of the evaluation that is calling us. None if no evaluation is."""
    evaluator, frame = sys.modules.get("lm_eval.evaluator"), inspect.currentframe()
    while frame and frame.f_globals is not getattr(evaluator, "__dict__", None):
        frame = frame.f_back
    if frame and not hasattr(frame.f_locals.get("lm"), "generate_until"):
        raise lm_eval_has_changed()
    return frame.f_locals["lm"] if frame else None


def is_called_by_command() -> bool:
    """Whether the lm_eval command is calling us, and not someone's own program."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("lm_eval._cli") for module in modules)


def lm_eval_has_changed() -> PediaBenchError:
    return PediaBenchError(
        "This release of lm-eval works in a way that pediabench-lm does not know, so the scores "
        "could be wrong. Upgrade pediabench-lm, install lm-eval 0.4.13, or use `pediabench run`."
    )


def without_cache(lm: Any) -> tuple[Any, MutableMapping[str, Any]]:
    """The model itself, and the cache that --use_cache has put around it, or else an empty one."""
    return (vars(lm)["lm"], vars(lm)["dbdict"]) if "dbdict" in vars(lm) else (lm, {})


def divert(lm: Any, method_name: str, ours: Sequence[Any], answer: Answer) -> None:
    """Have `answer` serve these requests in the model's next call of a method."""
    send, before = getattr(lm, method_name), vars(lm).get(method_name)
    own = set(map(id, ours))

    def diverted(requests: Sequence[Any]) -> list[Any]:
        del vars(lm)[method_name]
        if before:  # another task of ours has diverted its own
            vars(lm)[method_name] = before
        mine = [request for request in requests if id(request) in own]
        others = [request for request in requests if id(request) not in own]
        their_results = iter(send(others) if others else ())
        our_results = iter(answer(mine))
        return [next(our_results if id(r) in own else their_results) for r in requests]

    vars(lm)[method_name] = diverted


def sum_over_processes(lm: Any, count: int) -> int:
    """Under accelerate, each process sees only its own share of the questions."""
    if lm is None or lm.world_size == 1:
        return count
    import torch

    return int(lm.all_gather(torch.tensor(count, device=lm.device)).sum())


def only_predicts(task: Any) -> bool:
    """Asked for predictions only, lm-eval swaps a task's metrics for one that scores nothing."""
    return "bypass" in task._metric_fn_list
