"""The class behind the tasks that ask one question type."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

from lm_eval.api.metrics import mean

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, WEIGHTED_TYPES, QuestionType, Reply, Verdict
from pediabench_lm.harness import task_config
from pediabench_lm.harness.asking import AskingTask
from pediabench_lm.harness.metrics import (
    AGGREGATIONS,
    MAIN_METRICS,
    METRICS,
    gap_marks,
    metrics_of,
    range_metrics,
)
from pediabench_lm.harness.options import Options
from pediabench_lm.harness.questions import Document
from pediabench_lm.harness.task_config import Config
from pediabench_lm.scoring.gaps import is_too_many, stuck_in_thinking
from pediabench_lm.scoring.paper import is_near_chance
from pediabench_lm.scoring.rules import Grade, grade_reply


class PediaBenchTask(AskingTask):
    """Asks the type that `dataset_name` names, and gives its scores from 0 to 1."""

    def types_to_ask(self, config: Config, options: Options) -> Sequence[QuestionType]:
        self._kind = task_config.type_named(config)
        task_config.check_metrics(config, METRICS[self._kind])
        return [self._kind]

    def score(self) -> list[str | None]:
        count = len(self.questions)
        stuck = stuck_in_thinking(self.replies)
        # A few such replies count as unanswered.
        self._stuck: Collection[str] = set(stuck) if is_too_many(len(stuck), count) else ()
        self._has_only_range = is_too_many(self.failed, count) or bool(self._stuck)
        self._ungraded = self.ungraded
        if self._stuck:
            self.say(Message("stuck_remedy"))
        self._wanted = self._metrics_to_give()
        if self._kind in WEIGHTED_TYPES and self.replies:
            accuracy = fmean(self._grade_of(key).outcome == "right" for key in self.replies)
            if is_near_chance(self._kind, accuracy):
                self._wanted.discard("estimated_weighted_score")
        blocked = sum(reply.finish == "blocked" for reply in self.replies.values())
        return [
            *gap_marks(self.failed, blocked, len(self._stuck), only_range=self._has_only_range),
            "own metrics" if self.has_own_metrics else None,
            "ungraded: see pediabench report" if self._ungraded else None,
        ]

    def _metrics_to_give(self) -> set[str]:
        """Choose those that the YAML lists, and those that a group of the user's averages."""
        listed = {entry["metric"] for entry in self.config.metric_list or ()}
        # The weighted scores are not always there, and a task without a metric gets no row.
        wanted = listed if listed - AGGREGATIONS.keys() else listed | {MAIN_METRICS[self._kind]}
        if self._kind in JUDGED_TYPES:
            # Beside an essay, "answered 1.0" would pass for its score.
            if all(self._grade_of(key).answered for key in self.replies):
                wanted.discard("answered")
            if not self.judge:
                wanted.discard("judge_score")
        return wanted | self.evaluation.averaged

    def _grade_of(self, key: str) -> Grade:
        reply, level = self.replies.get(key, Reply("")), self.weighting.levels.get(key)
        return grade_reply(self.questions[key], reply, self.verdicts.get(key), level)

    def metrics_for(self, doc: Document) -> Mapping[str, Any]:
        key, part = doc["id"], self.data.sets[self._kind]
        has_reply = key in self.replies
        if self.has_own_metrics:
            own = self.config.process_results(doc, self.results_of(key)) if has_reply else {}
            return dict.fromkeys(own, math.nan) if self._has_only_range else own

        # The published counts of each level are those of a whole official type.
        is_whole = len(self._documents) == part.size and not self.data.is_shuffled
        grade = self._grade_of(key)
        every = metrics_of(grade, estimate=is_whole and part.edition == "official")
        metrics = {k: v for k, v in every.items() if k.removesuffix("_stderr") in self._wanted}
        if self._has_only_range or self._ungraded or self.judge_failed:
            metrics = self._without_scores(metrics, has_reply)
        elif not has_reply:
            metrics = {}
        if self._ungraded:
            metrics["ungraded"] = int(has_reply and not isinstance(self.verdicts.get(key), Verdict))
        elif (self.failed or self._stuck) and not self.judge_failed:
            metrics |= range_metrics(grade, is_open=not has_reply or key in self._stuck)
        return metrics

    def _without_scores(self, metrics: Mapping[str, Any], has_reply: bool) -> dict[str, Any]:
        """Give NaN in place of a score. Left out, it would drop silently from a group's mean."""
        needed = {MAIN_METRICS[self._kind], *self.evaluation.averaged} - AGGREGATIONS.keys()
        blank: dict[str, Any] = {name: math.nan for name in metrics if name in needed}
        if "answered" in metrics and has_reply and not self._has_only_range:
            blank["answered"] = metrics["answered"]
        return blank

    def aggregation(self) -> dict[str, Callable[..., Any]]:
        # lm-eval gives a standard error only for its own mean.
        means = dict.fromkeys(METRICS[self._kind], mean)
        return {**means, **super().aggregation(), **AGGREGATIONS}
