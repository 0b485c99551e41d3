"""Real lm-eval, driving a model that is a function of the question."""

import lm_eval
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from pediabench_lm.dataset.convert import from_document
from pediabench_lm.harness.discovery import task_folder


class ScriptedModel(LM):
    def __init__(self, reply_to):
        super().__init__()
        self.reply_to = reply_to
        self.requests = []

    def _reply(self, request):
        self.requests.append(request)
        return self.reply_to(from_document(request.doc, "doc"))

    def generate_until(self, requests):
        return [self._reply(request) for request in requests]

    def loglikelihood(self, requests):
        return [(-1.0 if r.args[1].strip() in self._reply(r) else -9.0, False) for r in requests]

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError


def evaluate(model, tasks, *, metadata=None, out=None, name="scripted", own=None, **options):
    """lm-eval's results. With `out`, its own files are written too, as its command writes them.

    `own` is a folder of the user's tasks.
    """
    folders = [task_folder(), *([own] if own else [])]
    manager = TaskManager(include_path=folders, include_defaults=False, metadata=metadata)
    tracker = EvaluationTracker(output_path=str(out)) if out else None
    results = lm_eval.simple_evaluate(
        model if isinstance(model, LM) else ScriptedModel(model),
        model_args={"model": name, **options.pop("model_args", {})},
        tasks=tasks.split(","),
        task_manager=manager,
        evaluation_tracker=tracker,
        torch_random_seed=None,
        **options,
    )
    if tracker:
        samples = results.pop("samples", {})
        tracker.save_results_aggregated(results=results, samples=samples)
        for task, lines in samples.items():
            tracker.save_results_samples(task_name=task, samples=lines)
    return results


def metric(results, task, name):
    return results["results"][f"pediabench_{task}"][f"{name},none"]


def shown(results, task):
    """The metrics that have a row in lm-eval's table."""
    names = (key.partition(",")[0] for key in results["results"][task] if "," in key)
    return {name for name in names if not name.endswith("_stderr")}
