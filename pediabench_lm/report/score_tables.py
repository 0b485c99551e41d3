"""The tables of scores: totals, types, groups, levels and trivial strategies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.core.text import list_some
from pediabench_lm.report import figures
from pediabench_lm.report.figures import count, percent, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.wording import (
    BOUNDS_NOTE,
    GROUP,
    INTERVAL,
    LEVEL_LABELS,
    LEVELS_TITLE,
    OBJECTIVE_TOTAL,
    PAPER_BOUNDS,
    POINTS,
    POSSIBLE_RANGE,
    QUESTIONS,
    RANGE_NOTE,
    SCORE,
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
from pediabench_lm.scoring.diagnostics import groups_apart
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import GroupScore, Scorecard, Tally, TypeScore

GROUPED_TYPES = (*OBJECTIVE_TYPES, QuestionType.ES)  # those that have groups in PediaBench
_FEWEST_IN_GROUP = 5  # questions, on average; with fewer, a table of groups shows only noise
_ONLY_RANGE = Message("only_a_range")
_WEAKER, _STRONGER = Message("group_weaker"), Message("group_stronger")


@dataclass(frozen=True)
class GroupRow:
    """The score that one disease group shows."""

    group: Group
    questions: int
    score: float | None
    interval: Interval | None
    lacks: Message | None  # what the other groups' scores cover and this one does not
    standing: Message | None  # "weaker" or "stronger", if the gap to the others is no chance


@dataclass(frozen=True)
class GroupView:
    """The disease groups' scores, all made from the same question types."""

    title: Message
    types: tuple[QuestionType, ...]  # what the scores are made from
    rows: tuple[GroupRow, ...]
    scope: Message

    @property
    def has_enough(self) -> bool:
        """Whether there are enough questions to show the groups."""
        questions = sum(row.questions for row in self.rows)
        return questions >= _FEWEST_IN_GROUP * len(self.rows) > 0

    @property
    def weakest(self) -> list[GroupRow]:
        """The groups that are clearly below the others, the lowest first."""
        rows = [row for row in self.rows if row.standing == _WEAKER]
        return sorted(rows, key=lambda row: row.score or 0)

    @property
    def strongest(self) -> list[GroupRow]:
        """The groups that are clearly above the others, the highest first."""
        rows = [row for row in self.rows if row.standing == _STRONGER]
        return sorted(rows, key=lambda row: -(row.score or 0))

    @property
    def finding(self) -> Message:
        """What can be said of the groups, in one sentence."""
        if not self.has_enough:
            return Message("groups_too_few")
        if all(row.score is None for row in self.rows):
            return Message("groups_unscored")
        sides = [
            Message(code, groups=[_named_score(row) for row in rows[:3]])
            for code, rows in (
                ("groups_weakest", self.weakest),
                ("groups_strongest", self.strongest),
            )
            if rows
        ]
        return Message("sentences", parts=sides) if sides else Message("groups_alike")


@table("totals", 10, page=OnPage("diagnostics", 3, wide=True))
def totals_table(card: Scorecard) -> Grid | None:
    """The total, the objective total and the raw total."""
    if card.total is None and card.objective_total is None and not card.objective_total_range:
        return None
    totals = (
        (TOTAL, card.total, card.total_interval, card.total_range, card.total_paper_bounds),
        (
            OBJECTIVE_TOTAL,
            card.objective_total,
            card.objective_total_interval,
            card.objective_total_range,
            card.objective_total_paper_bounds,
        ),
        (Message("raw_total"), card.total_raw, card.total_raw_interval, None, None),
    )
    notes = [Message("own_totals_note" if card.provenance.data.is_own else "totals_note")]
    if card.total_range or card.objective_total_range:
        notes.append(RANGE_NOTE)
    if card.objective_total_paper_bounds:
        notes.append(BOUNDS_NOTE)
    return Grid(
        Message("totals_title"),
        ("", Message("out_of_100"), INTERVAL, POSSIBLE_RANGE, PAPER_BOUNDS),
        [
            (name, total(value), *map(total_span, spans))
            for name, value, *spans in totals
            if value is not None or any(spans)
        ],
        notes,
    ).without_empty_columns()


@table("types", 20, main=True)
def types_table(card: Scorecard) -> Grid:
    """The score of each type that was asked, and how long the written answers are."""
    missing = missing_counts(card.types, card.provenance)
    parts = {kind: part for kind, part in card.types.items() if part.questions or part.failed}
    rows = [
        (
            type_name(kind),
            _questions_cell(part.questions, missing.get(kind, 0)),
            score_or_reason(part),
            _interval_or_range(part),
            count(round(part.mean_length) if part.mean_length else None),
        )
        for kind, part in parts.items()
    ]
    notes = [Message("mean_length_note")] if any(p.mean_length for p in parts.values()) else []
    if card.references:
        notes.append(references_note(card))
    header = (TYPE, QUESTIONS, SCORE, INTERVAL, Message("mean_length"))
    return Grid(Message("types_title"), header, rows, notes).without_empty_columns()


@table("points", 25)
def points_table(card: Scorecard) -> Grid | None:
    """Each type's points, and how low or high its score could be."""
    parts = {kind: part for kind, part in card.types.items() if part.questions}
    rows = [
        (
            type_label(kind),
            figures.points_of(part),
            percent_span(part.score_range),
            percent_span(part.paper_bounds),
        )
        for kind, part in parts.items()
    ]
    notes = [RANGE_NOTE] if any(part.score_range for part in parts.values()) else []
    if any(part.paper_bounds for part in parts.values()):
        notes.append(BOUNDS_NOTE)
    header = (TYPE, POINTS, POSSIBLE_RANGE, PAPER_BOUNDS)
    grid = Grid(Message("points_title"), header, rows, notes).without_empty_columns()
    return grid if len(grid.header) > 1 else None


@table("groups", 80, main=True)
def groups_table(card: Scorecard) -> Grid | None:
    """Each disease group's score."""
    view = group_view(card.groups)
    if not view.has_enough:
        return None
    rows = [
        (
            group_label(row.group),
            "" if row.group.is_own else row.group.chinese,
            count(row.questions),
            percent(row.score),
            percent_span(row.interval),
            row.lacks if row.questions and row.lacks else "",
        )
        for row in view.rows
    ]
    return Grid(
        view.title,
        (GROUP, GROUP.chinese, "n", "%", "95% CI", Message("group_gaps")),
        rows,
        [view.finding, view.scope],
        labels=2,
    ).without_empty_columns()


@table("group_types", 100)
def group_types_table(card: Scorecard) -> Grid | None:
    """Each disease group's score in each question type."""
    if not group_view(card.groups).has_enough:
        return None
    types = grouped_types(card)
    rows = [
        (
            group_label(group),
            *(score_or_reason(part.types.get(kind)) for kind in types),
            percent(part.objective_score),
            percent_span(part.objective_interval),
            percent_span(part.score_range),
        )
        for group, part in card.groups.items()
    ]
    return Grid(
        Message("group_types_title"),
        (
            GROUP,
            *map(type_label, types),
            Message("objective_score"),
            INTERVAL,
            Message("range_with_essays"),
        ),
        rows,
        [Message("group_types_note")],
    ).without_empty_columns()


@table("levels", 110)
def levels_table(card: Scorecard) -> Grid | None:
    """The ToF and MC scores at each level of difficulty."""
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
    """What trivial strategies would score, beside the model's scores."""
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
            Message("this_model_percent"),
            Message("strategy_strict_percent"),
        ),
        rows,
        [Message("baselines_note")],
        labels=2,
    ).without_empty_columns()


def grouped_types(card: Scorecard) -> Sequence[QuestionType]:
    """List the types that have groups. A user's own questions may have them in any type."""
    return _types_in(card.groups) if card.provenance.data.is_own else GROUPED_TYPES


def group_view(groups: Mapping[Group, GroupScore]) -> GroupView:
    """Choose the score that each disease group shows.

    While the essays have no score, every group shows its objective score, so that all are alike.
    """
    ungraded = any(part.lacks_grades for part in groups.values())
    types = _types_in(groups)
    objective_types = [kind for kind in types if kind in OBJECTIVE_TYPES]
    if ungraded and objective_types:
        types = objective_types
    gaps = groups_apart(groups, types)
    rows = tuple(_group_row(name, part, types, gaps.get(name)) for name, part in groups.items())
    return GroupView(_groups_title(types), tuple(types), rows, _groups_scope(types, ungraded))


def score_or_reason(part: Tally | None) -> Cell:
    """Write a score out of 100, or why there is none."""
    if not part:
        return percent(None)
    if part.ungraded:
        return UNGRADED
    if part.score is None and (part.questions or part.score_range):
        return _ONLY_RANGE if part.score_range else Message("no_score")
    return percent(part.score)


def references_note(card: Scorecard) -> Message:
    """Say that a sample's scores are corrected by reference runs, and name those."""
    return Message("references_note", names=list_some(list(card.references)))


def _types_in(groups: Mapping[Group, GroupScore]) -> list[QuestionType]:
    return [kind for kind in QuestionType if any(kind in part.types for part in groups.values())]


def _interval_or_range(part: TypeScore) -> Cell:
    if part.score is None and part.score_range:
        return Message("could_be_within", ends=percent_span(part.score_range))
    return percent_span(part.interval)


def _questions_cell(replies: int, missing: int) -> Cell:
    if missing > 0:
        return Message("questions_of_size", questions=replies, size=replies + missing)
    return count(replies)


def _group_row(
    group: Group, part: GroupScore, types: list[QuestionType], gap: float | None
) -> GroupRow:
    present = [part.types[kind] for kind in types if kind in part.types]
    questions = sum(tally.questions for tally in present)
    score, interval = part.on(types)
    absent = [type_label(kind) for kind in types if kind not in part.types]
    lacks = None
    if not part.questions:
        lacks = Message("group_has_no_questions")
    elif questions and score is None:
        lacks = UNGRADED if any(t.ungraded for t in present) else Message("no_score")
    elif absent:
        lacks = Message("group_lacks_types", types=listed(absent))
    standing = None if gap is None else _WEAKER if gap < 0 else _STRONGER
    return GroupRow(group, questions, score, interval, lacks, standing)


def _named_score(row: GroupRow) -> Message:
    return Message("group_and_score", group=row.group, score=percent(row.score))


def _groups_title(types: list[QuestionType]) -> Message:
    if not types or set(types) >= set(GROUPED_TYPES):
        return Message("groups_title")
    return Message("groups_title_some_types", types=type_labels(types))


def _groups_scope(types: list[QuestionType], ungraded: bool) -> Message:
    if not types:
        return Message("groups_scope_none")
    if len(types) == len(QuestionType):
        ending = Message("groups_scope_with_cases")
    elif tuple(types) == GROUPED_TYPES:
        ending = Message("groups_scope_all_types")
    elif ungraded and QuestionType.ES not in types:
        ending = Message("groups_scope_no_essays")
    else:
        ending = Message("groups_scope_some_types")
    return Message("groups_scope", types=type_labels(types), ending=ending)
