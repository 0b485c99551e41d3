"""The one place that reaches into lm-eval's evaluator.

lm-eval gives a task only text: not the model, not why a reply ended, and no way to ask again. A
thinking model would then score 0, and a failed call would pass for a wrong answer. So our tasks
find the model in the evaluator's frame, and serve their own requests. Other tasks' are not touched.
"""

import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.text import printable

Answer = Callable[[Sequence[Any]], list[Any]]  # lm-eval's requests to their results
Value = TypeVar("Value")

_EXPECTED_VARIABLES = {"lm", "log_samples", "limit_arg", "groups", "eval_tasks"}


@dataclass(frozen=True)
class Evaluation:
    """What lm-eval knows of the evaluation that a task is part of, and does not tell the task.

    The defaults stand for another program, which builds the requests and sends them by itself.
    """

    lm: Any = None
    tasks: Sequence[Any] = ()  # all of them, in the order in which they are scored
    keeps_replies: bool = True  # --log_samples
    tracker: Any = None  # it writes the files
    fraction: float | None = None  # a --limit below 1
    averaged: frozenset[str] = frozenset()  # the metrics that the task's groups average
    config: Mapping[str, Any] = field(default_factory=dict)  # as in the results' "config"

    @property
    def is_first_process(self) -> bool:
        return self.lm is None or bool(self.lm.rank == 0)

    @property
    def output_folder(self) -> Path | None:
        if not getattr(self.tracker, "output_path", None):
            return None
        path = Path(self.tracker.output_path)
        return path.parent if path.suffix == ".json" else path

    def after_saving(self, act: Callable[[Path], None]) -> None:
        """Call `act` with the results file, once every task's samples are written beside it.

        The files are named by the time at which they are written, so a task cannot know them.
        """
        tracker, folder = self.tracker, self.output_folder
        save, waiting = tracker.save_results_samples, len(self.tasks)

        def save_then_act(*arguments: Any, **options: Any) -> None:
            nonlocal waiting
            save(*arguments, **options)
            waiting -= 1
            if folder and waiting == 0:
                name = f"*_{getattr(tracker, 'date_id', None)}.json"
                for results in (*folder.glob(name), *folder.glob(f"*/{name}")):
                    act(results)

        tracker.save_results_samples = save_then_act

    def from_all_processes(self, own: Mapping[str, Value]) -> dict[str, Value]:
        """Join what each process has. Under accelerate, each sees only its own questions."""
        if self.lm is None or self.lm.world_size == 1:
            return dict(own)
        lm, _ = without_cache(self.lm)
        gathered = [lm.gather_object(own, dst=rank) for rank in range(lm.world_size)]
        return {key: value for part in gathered[lm.rank] for key, value in part.items()}


def evaluation_of(task: Any) -> Evaluation:
    """Describe the evaluation that is now building this task's requests."""
    module = getattr(sys.modules.get("lm_eval.evaluator"), "__dict__", None)
    frames = [frame for frame, _ in traceback.walk_stack(None) if frame.f_globals is module]
    if not frames:
        return Evaluation()
    # These are evaluate's variables, and those of simple_evaluate if that called it.
    inner, outer = frames[0].f_locals, frames[1].f_locals if len(frames) > 1 else {}
    if not (inner.keys() >= _EXPECTED_VARIABLES and hasattr(inner["lm"], "generate_until")):
        raise lm_eval_has_changed()
    limit, model = inner["limit_arg"], outer.get("model", inner["lm"])
    groups = [g for g in inner["groups"].values() if any(t is task for t in g.get_all_tasks())]
    return Evaluation(
        lm=inner["lm"],
        tasks=list(inner["eval_tasks"].values()),
        keeps_replies=bool(inner["log_samples"]),
        tracker=outer.get("evaluation_tracker"),
        fraction=limit if limit and limit < 1 else None,
        averaged=frozenset(a.metric for group in groups for a in group.aggregate_metric_list or ()),
        config={
            "model": model if isinstance(model, str) else type(model).__name__,
            "model_args": outer.get("model_args"),
            "random_seed": outer.get("random_seed"),
            "fewshot_seed": outer.get("fewshot_random_seed"),
        },
    )


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show our errors without a traceback under the lm_eval command. A program gets the error."""
    try:
        yield
    except PediaBenchError as error:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
        if not any(module.startswith("lm_eval._cli") for module in modules):
            raise
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        raise SystemExit(error.exit_code) from None


def lm_eval_has_changed() -> PediaBenchError:
    return PediaBenchError(
        "This release of lm-eval works in a way that pediabench-lm does not know, so the scores "
        "could be wrong. Upgrade pediabench-lm, install lm-eval 0.4.13, or use `pediabench run`."
    )


def without_cache(lm: Any) -> tuple[Any, MutableMapping[str, Any]]:
    """Return the model itself, and the cache that --use_cache put around it or an empty one."""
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
        our_results = iter(answer(mine) if mine else ())
        return [next(our_results if id(r) in own else their_results) for r in requests]

    vars(lm)[method_name] = diverted


def only_predicts(task: Any) -> bool:
    """Whether --predict_only is given. lm-eval then swaps the task's metrics for an empty one."""
    return "bypass" in task._metric_fn_list
