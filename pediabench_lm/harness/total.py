"""The class behind `pediabench_total`: every type in one task, with the report's own figures.

A group of lm-eval can only average its tasks. So the total must come from one task.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.harness import evaluator, task_config
from pediabench_lm.harness.asking import AskingTask
from pediabench_lm.harness.metrics import gap_marks
from pediabench_lm.harness.options import Options
from pediabench_lm.harness.questions import Document
from pediabench_lm.harness.task_config import Config, refusal
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.sampling import NORMAL_95
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import score_run

_METRICS = ("total", "objective_total", *(name.value for name in (*QuestionType, *Group)))


class TotalTask(AskingTask):
    """Gives the totals, the types and the disease groups, from 0 to 100.

    Without a judge, it asks only the objective types.
    """

    def types_to_ask(self, config: Config, options: Options) -> Sequence[QuestionType]:
        for key in ("dataset_name", "process_results"):
            if config.get(key):
                raise refusal(config, key, "it is for a task of one type, such as pediabench_mc")
        if task_config.has_own_examples(config):
            reason = "each type needs examples of its own. Give them to a task of one type"
            raise refusal(config, "fewshot_split or samples in fewshot_config", reason)
        if (config.get("dataset_kwargs") or {}).get("shuffled"):
            raise refusal(config, "shuffled in dataset_kwargs", "use pediabench_mc_shuffled")
        task_config.check_metrics(config, _METRICS)
        self._figures: dict[str, float] = {}
        return list(QuestionType) if options.judge else OBJECTIVE_TYPES

    def score(self) -> list[str | None]:
        if evaluator.only_predicts(self):
            return []
        with evaluator.errors_as_messages():
            card = score_run(replace(self.as_run(), table=self.options.table)).card
        listed = {entry["metric"] for entry in self.config.metric_list or ()} or set(_METRICS)
        self._figures = _figures_of(card, listed)
        possible = card.total_range if self.judge else card.objective_total_range
        if possible:
            self._figures |= {"lowest_possible": possible[0], "highest_possible": possible[1]}
        parts = card.types.values()
        blocked, stuck = sum(len(p.blocked) for p in parts), sum(p.stuck for p in parts)
        if self.ungraded:
            self._figures["ungraded"] = self.ungraded
        if stuck:
            self.say(Message("stuck_remedy"))
        if self.evaluation.is_first_process and not self.options.judge:
            self.say(
                "The total needs a judge for the essays and cases. To ask those too, add "
                """--metadata '{"judge_model": "MODEL", "judge_url": "URL"}'."""
            )
        only_range = any(p.score is None and (p.failed or p.stuck) for p in parts)
        return [
            None if self.judge else "no judge, so only ToF, MC and PA",
            *gap_marks(self.failed, blocked, stuck, only_range=only_range),
            "ungraded, so no total" if self.ungraded else None,
        ]

    def metrics_for(self, doc: Document) -> Mapping[str, Any]:
        return dict.fromkeys(self._figures)  # one question has no part of its own in them

    def aggregation(self) -> dict[str, Callable[..., Any]]:
        figures = {name: partial(self._figure, name) for name in self._figures}
        return {**super().aggregation(), **figures}

    def _figure(self, name: str, _: Sequence[None]) -> float:
        return self._figures[name]


def _figures_of(card: Scorecard, listed: set[str]) -> dict[str, float]:
    """Return each listed score that the card has, with its standard error."""
    scores: list[tuple[str, float | None, Interval | None, int]] = [
        ("total", card.total, card.total_interval, 1),
        ("objective_total", card.objective_total, card.objective_total_interval, 1),
        *((kind.value, part.score, part.interval, 100) for kind, part in card.types.items()),
        *((group.value, part.score, part.interval, 100) for group, part in card.groups.items()),
    ]
    figures = {}
    for name, score, interval, scale in scores:
        if name in listed and score is not None and interval:
            low, high = interval
            figures[name] = float(scale * score)
            figures[f"{name}_stderr"] = scale * (high - low) / (2 * NORMAL_95)
    return figures
