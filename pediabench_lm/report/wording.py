"""The labels and notes that several tables and pages share, in English and Chinese."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.scoring.scorecard import CaveatKind
from pediabench_lm.scoring.weights import Level

CAVEAT_LABELS: Mapping[CaveatKind, Message] = {
    "demo": Message("caveat_label_demo"),
    "modified": Message("caveat_label_modified"),
    "own": Message("caveat_label_own"),
    "partial": Message("caveat_label_partial"),
    "estimated": Message("caveat_label_estimated"),
    "unconfirmed": Message("caveat_label_unconfirmed"),
    "failed": Message("caveat_label_failed"),
    "stuck": Message("caveat_label_stuck"),
    "blocked": Message("caveat_label_blocked"),
    "withheld": Message("caveat_label_withheld"),
    "ungraded": Message("caveat_label_ungraded"),
    "unweighted": Message("caveat_label_unweighted"),
    "constant_answer": Message("caveat_label_constant"),
    "judge_read": Message("caveat_label_judge_read"),
}

LEVEL_LABELS: Mapping[Level, Message] = {
    Level.SIMPLE: Message("level_simple"),
    Level.NORMAL: Message("level_normal"),
    Level.DIFFICULT: Message("level_difficult"),
    Level.EXTREME: Message("level_extreme"),
}

SUB_SCORE_LABELS: Mapping[str, Message] = {
    "completeness": Message("sub_score_completeness"),
    "fluency": Message("sub_score_fluency"),
    "accuracy": Message("sub_score_accuracy"),
}

TOTAL = Message("total")
OBJECTIVE_TOTAL = Message("objective_total")
TYPE = Message("type")
GROUP = Message("disease_group")
QUESTIONS = Message("questions")
SCORE = Message("score_percent")
STRICT = Message("strict_percent")
INTERVAL = Message("interval_95")
PAPER_BOUNDS = Message("paper_bounds")
POSSIBLE_RANGE = Message("possible_range")
POINTS = Message("points")
JUDGE = Message("judge")
WEIGHTS = Message("weights")
SCORING = Message("scoring")
LEVELS_TITLE = Message("levels_title")
UNGRADED = CAVEAT_LABELS["ungraded"]

RANGE_NOTE = Message("possible_range_note")
BOUNDS_NOTE = Message("paper_bounds_note")
PAPER_SOURCE = Message("paper_source_note")
NOT_CLINICAL = Message("not_clinical_note")


class Bilingual(Protocol):
    """A text in both languages: a Message, or a question type, group, caveat or baseline."""

    @property
    def english(self) -> str: ...

    @property
    def chinese(self) -> str: ...


def listed(items: Iterable[Bilingual | str]) -> Message:
    """Join items with each language's commas."""
    return Message("items", items=list(items))


def joined_with_and(items: Sequence[Bilingual]) -> Message:
    """Join items with commas, and the last with "and"."""
    if len(items) < 2:
        return listed(items)
    return Message("items_and_last", items=list(items[:-1]), last=items[-1])


def type_label(kind: QuestionType) -> Message:
    """Name a type briefly, as in "MC"."""
    return Message(f"type_{kind}")


def type_name(kind: QuestionType) -> Message:
    """Name a type in full, as in "Multiple choice (MC)"."""
    return Message("type_in_full", name=kind, label=kind.label)


def type_labels(kinds: Iterable[QuestionType]) -> Message:
    """Name some types briefly, as in "ToF, MC and PA"."""
    return joined_with_and(list(map(type_label, kinds)))


def group_label(group: Group) -> Message:
    """Name a disease group, after its code. A user's own has none."""
    if group.is_own:
        return verbatim(group.value)
    return Message("group_with_code", code=group.value, name=group)


def total_formula(kinds: Sequence[QuestionType] = tuple(QuestionType)) -> Message:
    """Write each type's share of the total, as in "10% ToF + 40% MC + …"."""
    whole = sum(kind.share for kind in kinds)
    shares = [
        Message("share_of_type", share=f"{100 * kind.share / whole:.3g}", type=kind)
        for kind in kinds
    ]
    return Message("sum_of", parts=shares)
