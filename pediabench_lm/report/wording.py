"""The reports' vocabulary, in English and Chinese."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.scoring.rules import Outcome
from pediabench_lm.scoring.scorecard import CaveatKind
from pediabench_lm.scoring.weights import Level


class Bilingual(Protocol):
    """A Message, and also question types, groups, caveats and baselines."""

    @property
    def english(self) -> str: ...

    @property
    def chinese(self) -> str: ...


def listed(items: Iterable[Bilingual | str]) -> Message:
    return Message("items", items=list(items))


def type_label(kind: QuestionType) -> Message:
    return Message(f"type_{kind}")


def type_name(kind: QuestionType) -> Message:
    return Message("type_in_full", name=kind, label=kind.label)


def group_label(group: Group) -> Message:
    return Message("group_with_code", code=group.value, name=group)


def type_labels(kinds: Iterable[QuestionType]) -> Message:
    """Such as "ToF, MC and PA"."""
    labels = list(map(type_label, kinds))
    if len(labels) < 2:
        return listed(labels)
    return Message("items_and_last", items=labels[:-1], last=labels[-1])


def total_formula() -> Message:
    shares = [Message("share_of_type", share=kind.share, type=kind) for kind in QuestionType]
    return Message("sum_of", parts=shares)


CAVEAT_LABELS: Mapping[CaveatKind, Message] = {
    "demo": Message("demo_set"),
    "modified": Message("modified_data"),
    "partial": Message("partial_label"),
    "estimated": Message("estimated_label"),
    "unconfirmed": Message("unconfirmed_label"),
    "failed": Message("failed_calls"),
    "stuck": Message("stuck_thinking"),
    "blocked": Message("blocked_questions"),
    "ungraded": Message("ungraded_label"),
    "unweighted": Message("unweighted_label"),
    "constant_answer": Message("constant_answers"),
    "judge_read": Message("judge_read_label"),
}

OUTCOME_LABELS: Mapping[Outcome, Message] = {
    "right": Message("full_marks"),
    "partial": Message("some_marks"),
    "wrong": Message("wrong"),
    "unanswered": Message("unanswered"),
    "ungraded": Message("report_ungraded"),
}

LEVEL_LABELS: Mapping[Level, Message] = {
    Level.SIMPLE: Message("simple"),
    Level.NORMAL: Message("normal"),
    Level.DIFFICULT: Message("difficult"),
    Level.EXTREME: Message("extreme"),
}

SUB_SCORE_LABELS: Mapping[str, Message] = {
    "completeness": Message("completeness"),
    "fluency": Message("fluency"),
    "accuracy": Message("accuracy"),
}

TOTAL = Message("total")
OBJECTIVE_TOTAL = Message("objective_total")
RAW_TOTAL = Message("raw_total")
TYPE = Message("type")
GROUP = Message("disease_group")
QUESTIONS = Message("questions")
SCORE = Message("score_percent")
STRICT = Message("strict_percent")
INTERVAL = Message("label_95_interval")
PAPER_BOUNDS = Message("paper_weight_bounds")
POSSIBLE_RANGE = Message("possible_range")
ONLY_RANGE = Message("only_range")
RANGE_NOTE = Message("possible_range_result_if_note")
BOUNDS_NOTE = Message("paper_weight_bounds_lowest_note")
PAPER_SOURCE = Message("from_zhang_et_al_note")
POINTS = Message("points")
JUDGE = Message("judge")
WEIGHTS = Message("weights")
ASKED = Message("asked")
SCORING = Message("scoring")
MISSING = Message("missing")
UNANSWERED = Message("unanswered_label")
UNGRADED = CAVEAT_LABELS["ungraded"]

LEVELS_TITLE = Message("difficulty_levels")

TEXT_LEFT_OUT = Message("questions_references_judges_reasons_note")
NOT_CLINICAL = Message("benchmark_score_no_evidence_note")
