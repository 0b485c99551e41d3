"""The tables of scores: totals, types, groups, difficulty levels and the paper's models."""

from pediabench_lm.core.text import list_some
from pediabench_lm.report import figures
from pediabench_lm.report.figures import count, percent, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.groups import GROUPED_TYPES, group_view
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
    type_label,
    type_name,
)
from pediabench_lm.scoring.caveats import missing_counts
from pediabench_lm.scoring.scorecard import Scorecard, Tally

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
