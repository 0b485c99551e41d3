"""The tables of scores: totals, types, groups, levels, and the scores without some questions."""

from collections.abc import Mapping
from dataclasses import dataclass

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.core.text import list_some
from pediabench_lm.report import figures
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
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
    lacks: Message | None  # what the other groups' scores cover and this one does not


@dataclass(frozen=True)
class GroupView:
    title: Message
    types: tuple[QuestionType, ...]  # what the scores are made from
    rows: tuple[GroupRow, ...]
    scope: Message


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
        lacks = Message("no_questions")
    elif questions and score is None:
        lacks = UNGRADED if part.ungraded and not objective else ONLY_RANGE
    elif absent.english:
        lacks = Message("label_no", absent=absent)
    interval = part.objective_interval if objective else part.interval
    return GroupRow(group, questions, score, interval, lacks)


def _title(types: list[QuestionType]) -> Message:
    if len(types) in (0, len(GROUPED_TYPES)):
        return Message("disease_groups")
    names = type_labels(types)
    return Message("disease_groups_only", names=names)


def _scope(types: list[QuestionType], ungraded: bool) -> Message:
    if not types:
        return Message("no_question_here_disease")
    names = type_labels(types)
    if len(types) == len(GROUPED_TYPES):
        rest = Message("ca_no_groups")
    elif ungraded and QuestionType.ES not in types:
        rest = Message("only_essays_left_out_note")
    else:
        rest = Message("only_label")
    return Message("points_over_possible_points", names=names, rest=rest)


_TOTALS_NOTE = Message("objective_total_our_own_note")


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
        Message("totals"),
        ("", Message("out_100"), INTERVAL, POSSIBLE_RANGE, PAPER_BOUNDS),
        [(name, total(value), *map(total_span, spans)) for name, value, *spans in totals],
        notes,
    ).without_empty_columns()


@table("types", 20, terminal=130)
def types_table(card: Scorecard) -> Grid:
    missing = missing_counts(card.types, card.provenance)
    rows = [
        (
            type_name(kind),
            Message("of", questions=part.questions, size=size)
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
        Message("question_types"),
        (TYPE, QUESTIONS, POINTS, SCORE, INTERVAL, STRICT, POSSIBLE_RANGE, PAPER_BOUNDS),
        rows,
        notes,
    ).without_empty_columns()


def references_note(card: Scorecard) -> Message:
    names = list_some(list(card.references))
    return Message("scores_corrected_how_hard_note", names=names)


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
        (GROUP, GROUP.chinese, "n", "%", "95% CI", Message("gaps")),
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
        Message("groups_question_type_percent"),
        (
            GROUP,
            *map(type_label, GROUPED_TYPES),
            Message("objective"),
            INTERVAL,
            Message("ungraded_range_essays"),
        ),
        rows,
        [Message("dash_means_there_no_note")],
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
    header = (TYPE, Message("level"), Message("weight"), QUESTIONS, SCORE)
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
        Message("trivial_strategies"),
        (
            TYPE,
            Message("strategy"),
            Message("strategy_percent"),
            Message("model_percent"),
            Message("strategy_strict_percent"),
        ),
        rows,
        [Message("on_run_own_questions")],
        labels=2,
    ).without_empty_columns()


_HEADER = (
    "",
    Message("left_out"),
    Message("all_percent"),
    Message("without_percent"),
    INTERVAL,
    Message("only_those_percent"),
)


@table("flagged", 230, page=OnPage("diagnostics", 110))
def flagged_table(card: Scorecard) -> Grid | None:
    kept = card.without_flagged
    if not kept:
        return None
    note = Message("flagged_questions_here_they_note", removed=kept.removed)
    return _table(card, kept, Message("without_flagged_questions"), note)


@table("overlap", 240, page=OnPage("diagnostics", 100))
def overlap_table(card: Scorecard) -> Grid | None:
    kept = card.without_overlap
    if not kept:
        return None
    title = Message("without_questions_seen_other")
    note = Message("questions_here_also_occur_note", removed=kept.removed)
    return _table(card, kept, title, note)


@table("excluded", 250, terminal=70, page=OnPage("scores", 30, wide=True))
def excluded_table(card: Scorecard) -> Grid | None:
    kept = card.without_excluded
    if not kept:
        return None
    title = Message("without_questions_you_excluded")
    note = Message("your_list_names_run", removed=kept.removed)
    return _table(card, kept, title, note)


def _table(card: Scorecard, kept: Without, title: Message, note: Message) -> Grid:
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
    still = Message("they_count_every_other")
    corrected = Message("only_column_all_corrected_note")
    notes = [note, still, corrected] if card.references else [note, still]
    return Grid(title, _HEADER, rows, notes).without_empty_columns()
