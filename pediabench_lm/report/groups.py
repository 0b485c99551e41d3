"""The disease groups' scores as they are shown, with what each one covers."""

from collections.abc import Mapping
from dataclasses import dataclass

from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.report.wording import (
    ONLY_RANGE,
    UNGRADED,
    Words,
    listed,
    type_label,
    type_labels,
)
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import GroupScore

GROUPED_TYPES = (*OBJECTIVE_TYPES, QuestionType.ES)


@dataclass(frozen=True)
class GroupRow:
    group: Group
    questions: int
    score: float | None
    interval: Interval | None
    lacks: Words | None  # what the other groups' scores cover and this one does not


@dataclass(frozen=True)
class GroupView:
    title: Words
    types: tuple[QuestionType, ...]  # what the scores are made from
    rows: tuple[GroupRow, ...]
    scope: Words


def group_view(groups: Mapping[Group, GroupScore]) -> GroupView:
    """While any essay is ungraded every group shows its objective score, so that all are alike."""
    ungraded = any(part.ungraded for part in groups.values())
    present = [kind for kind in GROUPED_TYPES if any(kind in g.types for g in groups.values())]
    objective = ungraded and any(kind in OBJECTIVE_TYPES for kind in present)
    types = [kind for kind in present if kind in OBJECTIVE_TYPES or not objective]
    rows = tuple(_row(group, part, types, objective) for group, part in groups.items())
    return GroupView(_title(types), tuple(types), rows, _scope(types, ungraded))


def _row(group: Group, part: GroupScore, types: list[QuestionType], objective: bool) -> GroupRow:
    questions = sum(part.types[kind].questions for kind in types if kind in part.types)
    score = part.objective_score if objective else part.score
    absent = listed(type_label(kind) for kind in types if kind not in part.types)
    lacks = None
    if not part.questions:
        lacks = Words("no questions", "没有题目")
    elif questions and score is None:
        lacks = UNGRADED if part.ungraded and not objective else ONLY_RANGE
    elif absent.english:
        lacks = Words(f"no {absent.english}", f"无{absent.chinese}")
    interval = part.objective_interval if objective else part.interval
    return GroupRow(group, questions, score, interval, lacks)


def _title(types: list[QuestionType]) -> Words:
    if len(types) in (0, len(GROUPED_TYPES)):
        return Words("Disease groups", "各疾病组成绩")
    names = type_labels(types)
    return Words(f"Disease groups ({names.english} only)", f"各疾病组成绩（仅含{names.chinese}）")


def _scope(types: list[QuestionType], ungraded: bool) -> Words:
    if not types:
        return Words("No question here has a disease group.", "这里的题目都不属于任何疾病组。")
    names = type_labels(types)
    if len(types) == len(GROUPED_TYPES):
        rest = Words(". CA has no groups.", "案例题不分疾病组。")
    elif ungraded and QuestionType.ES not in types:
        rest = Words(
            " only: essays are left out while any is ungraded.", "简答题尚有未评分的，故未计入。"
        )
    else:
        rest = Words(" only.", "不含其他题型。")
    return Words(
        f"Points over possible points in {names.english}{rest.english}",
        f"按{names.chinese}的得分占满分的比例计算。{rest.chinese}",
    )
