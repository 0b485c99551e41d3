"""The tables of scores: totals, types, groups, levels, and the scores without some questions."""

from collections.abc import Mapping
from dataclasses import dataclass

from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.core.text import list_some
from pediabench_lm.report import figures
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.places import OnPage, table
from pediabench_lm.report.wording import (
    BOUNDS_NOTE,
    GROUP,
    INTERVAL,
    LEVEL_LABELS,
    LEVELS_TITLE,
    OBJECTIVE_TOTAL,
    ONLY_RANGE,
    PAPER_BOUNDS,
    POINTS,
    POSSIBLE_RANGE,
    QUESTIONS,
    RANGE_NOTE,
    RAW_TOTAL,
    SCORE,
    STRICT,
    TOTAL,
    TYPE,
    UNGRADED,
    Words,
    group_label,
    listed,
    type_label,
    type_labels,
    type_name,
)
from pediabench_lm.scoring.caveats import missing_counts
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import GroupScore, Scorecard, Tally, Without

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


_TOTALS_NOTE = Words(
    "The objective total is our own figure, from ToF, MC and PA alone. The raw total is the "
    "formula of the paper's first edition: all points over all possible points.",
    "客观题总分是本工具自定的指标，只含判断题、选择题和配对题。"
    "原始总分是论文初版的算法：全部得分除以全部满分。",
)


def score_or_reason(part: Tally | None) -> Cell:
    if part and part.ungraded:
        return UNGRADED
    if part and part.score is None and part.score_range:
        return ONLY_RANGE
    return percent(part.score if part else None)


@table("totals", 10, terminal=140, page=OnPage("context", 20))
def totals_table(card: Scorecard) -> Grid | None:
    totals = (
        (TOTAL, card.total, card.total_interval, card.total_range, card.total_paper_bounds),
        (
            OBJECTIVE_TOTAL,
            card.objective_total,
            card.objective_total_interval,
            card.objective_total_range,
            card.objective_total_paper_bounds,
        ),
        (RAW_TOTAL, card.total_raw, card.total_raw_interval, None, None),
    )
    if card.objective_total is None and not card.objective_total_range:
        return None
    notes = [_TOTALS_NOTE]
    notes += [RANGE_NOTE] if card.total_range or card.objective_total_range else []
    notes += [BOUNDS_NOTE] if card.objective_total_paper_bounds else []
    return Grid(
        Words("Totals", "各项总分"),
        ("", Words("Out of 100", "满分 100"), INTERVAL, POSSIBLE_RANGE, PAPER_BOUNDS),
        [(name, total(value), *map(total_span, spans)) for name, value, *spans in totals],
        notes,
    ).without_empty_columns()


@table("types", 20, terminal=130)
def types_table(card: Scorecard) -> Grid:
    missing = missing_counts(card.types, card.provenance)
    rows = [
        (
            type_name(kind),
            Words(f"{part.questions:,} of {size:,}", f"{part.questions:,}（共 {size:,}）")
            if (size := part.questions + missing.get(kind, 0)) > part.questions
            else count(part.questions),
            figures.points_of(part),
            score_or_reason(part),
            percent_span(part.interval),
            percent(part.strict_format.score if part.strict_format else part.strict_score),
            percent_span(part.score_range),
            percent_span(part.paper_bounds),
        )
        for kind, part in card.types.items()
    ]
    parts = card.types.values()
    is_explained = card.total_range or card.objective_total_range
    notes = [RANGE_NOTE] if not is_explained and any(p.score_range for p in parts) else []
    if not card.objective_total_paper_bounds and any(part.paper_bounds for part in parts):
        notes.append(BOUNDS_NOTE)
    if card.references:
        notes.append(references_note(card))
    return Grid(
        Words("Question types", "各题型成绩"),
        (TYPE, QUESTIONS, POINTS, SCORE, INTERVAL, STRICT, POSSIBLE_RANGE, PAPER_BOUNDS),
        rows,
        notes,
    ).without_empty_columns()


def references_note(card: Scorecard) -> Words:
    names = list_some(list(card.references))
    return Words(
        f"Scores are corrected for how hard the sample was for the reference runs ({names}). "
        "Points are as earned.",
        f"得分率已按参照评测（{names}）所显示的样本难度校正；得分仍为实际所得。",
    )


@table("groups", 80, terminal=20)
def groups_table(card: Scorecard) -> Grid:
    view = group_view(card.groups)
    rows = [
        (
            group_label(row.group),
            row.group.chinese,
            count(row.questions),
            percent(row.score),
            percent_span(row.interval),
            row.lacks if row.questions and row.lacks else "",
        )
        for row in view.rows
    ]
    return Grid(
        view.title,
        (GROUP, GROUP.chinese, "n", "%", "95% CI", Words("Gaps", "缺项")),
        rows,
        [view.scope],
        labels=2,
    ).without_empty_columns()


@table("group_types", 100)
def group_types_table(card: Scorecard) -> Grid:
    rows = [
        (
            group_label(group),
            *(score_or_reason(part.types.get(kind)) for kind in GROUPED_TYPES),
            percent(part.objective_score),
            percent_span(part.objective_interval),
            percent_span(part.score_range),
        )
        for group, part in card.groups.items()
    ]
    return Grid(
        Words("Groups by question type (%)", "各疾病组分题型得分率（%）"),
        (
            GROUP,
            *map(type_label, GROUPED_TYPES),
            Words("Objective", "客观题"),
            INTERVAL,
            Words("Ungraded range, with essays", "计入简答题后的范围"),
        ),
        rows,
        [Words("A dash means that there are no such questions.", "横线表示没有这类题目。")],
    ).without_empty_columns()


@table("levels", 110)
def levels_table(card: Scorecard) -> Grid | None:
    rows = [
        (
            type_label(kind),
            LEVEL_LABELS[level],
            figures.points(level.weight),
            count(part.questions),
            percent(part.score),
        )
        for kind, levels in card.levels.items()
        for level, part in levels.items()
    ]
    header = (TYPE, Words("Level", "难度"), Words("Weight", "权重"), QUESTIONS, SCORE)
    return Grid(LEVELS_TITLE, header, rows, labels=2) if rows else None


@table("baselines", 120, page=OnPage("context", 10))
def baselines_table(card: Scorecard) -> Grid | None:
    rows = [
        (
            type_label(baseline.type),
            baseline,
            percent(baseline.score),
            percent(card.types[baseline.type].score),
            percent(baseline.strict_score),
        )
        for baseline in card.baselines
    ]
    if not rows:
        return None
    return Grid(
        Words("Trivial strategies", "不看题的简单策略"),
        (
            TYPE,
            Words("Strategy", "策略"),
            Words("Strategy (%)", "策略得分率（%）"),
            Words("This model (%)", "本模型（%）"),
            Words("Strategy, strict (%)", "策略的严格得分率（%）"),
        ),
        rows,
        [Words("On this run's own questions and weights.", "按本次评测的题目和权重计算。")],
        labels=2,
    ).without_empty_columns()


_HEADER = (
    "",
    Words("Left out", "去除题数"),
    Words("All (%)", "全部（%）"),
    Words("Without (%)", "去除后（%）"),
    INTERVAL,
    Words("Only those (%)", "仅去除的题目（%）"),
)


@table("flagged", 230, page=OnPage("diagnostics", 110))
def flagged_table(card: Scorecard) -> Grid | None:
    kept = card.without_flagged
    if not kept:
        return None
    note = Words(
        f"Flagged questions here: {kept.removed:,}. They are repeats, leaks or "
        "questionable keys, found by rule or by a model's reading.",
        f"其中有 {kept.removed:,} 道题被标记为重复、泄露答案或答案存疑（由规则或模型判断）。",
    )
    return _table(card, kept, Words("Without the flagged questions", "去除存疑题目后的成绩"), note)


@table("overlap", 240, page=OnPage("diagnostics", 100))
def overlap_table(card: Scorecard) -> Grid | None:
    kept = card.without_overlap
    if not kept:
        return None
    title = Words("Without the questions seen in other sets", "去除其他数据集中出现过的题目")
    note = Words(
        f"{kept.removed:,} questions here also occur in other public sets, so a model may "
        "have been trained on them. More may overlap than this list holds.",
        f"其中有 {kept.removed:,} 道题也出现在其他公开数据集中，模型可能在训练时见过。"
        "实际重合的题目可能多于这份清单。",
    )
    return _table(card, kept, title, note)


@table("excluded", 250, terminal=70, page=OnPage("scores", 30, wide=True))
def excluded_table(card: Scorecard) -> Grid | None:
    kept = card.without_excluded
    if not kept:
        return None
    title = Words("Without the questions that you excluded", "去除指定题目后的成绩")
    note = Words(
        f"Your list names {kept.removed:,} of this run's questions.",
        f"指定的清单包含本次评测中的 {kept.removed:,} 道题。",
    )
    return _table(card, kept, title, note)


def _table(card: Scorecard, kept: Without, title: Words, note: Words) -> Grid:
    rows: list[tuple[Cell, ...]] = [
        (
            type_label(kind),
            count(kept.left_out[kind].questions if kind in kept.left_out else 0),
            score_or_reason(part),
            score_or_reason(kept.types.get(kind)),
            percent_span(kept.intervals.get(kind)),
            score_or_reason(kept.left_out.get(kind)),
        )
        for kind, part in card.types.items()
        if part.questions
    ]
    for label, name in ((OBJECTIVE_TOTAL, "objective_total"), (TOTAL, "total")):
        if (before := getattr(card, name)) is not None:
            after, ends = total(getattr(kept, name)), total_span(kept.intervals.get(name))
            rows.append((label, ABSENT, total(before), after, ends, ABSENT))
    still = Words("They count in every other score.", "其他各项成绩仍计入这些题目。")
    corrected = Words(
        "Only the column All is corrected by the reference runs.", "只有“全部”一列按参照评测校正。"
    )
    notes = [note, still, corrected] if card.references else [note, still]
    return Grid(title, _HEADER, rows, notes).without_empty_columns()
