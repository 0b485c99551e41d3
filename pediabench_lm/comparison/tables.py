"""The tables of a comparison: every run at a glance, and two runs in detail."""

from collections.abc import Iterator, Sequence
from statistics import median

from pediabench_lm.comparison.compare import Comparison, PairComparison
from pediabench_lm.comparison.labels import measure_name, runs_by_line, tagged
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import list_some
from pediabench_lm.report import paper_scale
from pediabench_lm.report.figures import (
    ABSENT,
    Figure,
    count,
    percent,
    percent_span,
    total,
    total_span,
)
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.headline import (
    beside_the_score,
    caveat_labels,
    how_asked,
    other_warnings,
    scorer_name,
    types_of,
)
from pediabench_lm.report.reply_tables import DIFFERENCE
from pediabench_lm.report.score_tables import (
    group_view,
    grouped_types,
    references_note,
    score_or_reason,
)
from pediabench_lm.report.wording import (
    INTERVAL,
    OBJECTIVE_TOTAL,
    TOTAL,
    UNGRADED,
    group_label,
    type_labels,
    type_name,
)
from pediabench_lm.scoring.differences import Difference
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.paper import Measure, score_of
from pediabench_lm.scoring.scorecard import Scorecard

METHOD = Message("differences_method_note")
_NOT_COMPARABLE = Message("not_comparable")
_CURVE_WIDTH = 41
_IDS_SHOWN = 10


class ComparisonTables:
    """Builds a comparison's tables and notes, for the terminal, the workbook and the page."""

    def __init__(self, comparison: Comparison) -> None:
        self._cards = [run.card for run in comparison.runs]
        self._baseline = comparison.baseline
        self._measure = _widest_shared_measure(self._cards)
        self.pairs = comparison.from_baseline()
        self.names = comparison.names

    def facts(self) -> Iterator[str]:
        """Yield what must be known about the runs. Whatever several share is said once."""
        for fact, names in runs_by_line(self.names, map(_facts_of, self._cards)).items():
            who = "" if len(names) == len(self.names) else f"{list_some(names, 10)}: "
            yield who + fact.english

    def objections(self) -> Iterator[Message]:
        """Yield the reasons why a difference from the baseline may not be the models'."""
        baseline, others = self.names[self._baseline], [self.names[p] for p in self.pairs]
        for flag, names in runs_by_line(
            others, (pair.flags for pair in self.pairs.values())
        ).items():
            yield Message(
                "not_comparable_with_baseline", baseline=baseline, names=some(names, 10), flag=flag
            )

    def overview(self) -> Grid:
        """Each run's scores, and its change from the baseline."""
        types = [k for k in QuestionType if any(card.types[k].questions for card in self._cards)]
        rows = []
        for place, card in enumerate(self._cards):
            score = score_of(card, self._measure)
            value, ends = score if score else (None, None)
            scores = (score_or_reason(card.types[kind]) for kind in types)
            rows.append(
                (self.names[place], *self._change(place), total(value), total_span(ends), *scores)
            )
        header = ("Run", "Verdict", "Change", "Score", "95% interval", *(k.label for k in types))
        baseline = self.names[self._baseline]
        title = f"{measure_name(self._measure).english}, and its change from {baseline}"
        return Grid(self._captioned(title), header, rows, labels=2)

    def curve(self) -> Grid | None:
        """Each run's score and interval on one axis, and its estimate on the paper's scale."""
        scores = filter(None, (score_of(card, self._measure) for card in self._cards))
        found = [(value, ends) for value, ends in scores if ends]
        if len(found) < len(self._cards):
            return None
        low, high = min(ends[0] for _, ends in found), max(ends[1] for _, ends in found)
        rows = []
        for name, card, (value, ends) in zip(self.names, self._cards, found, strict=True):
            line = _interval_line(value, ends, low, high)
            estimate = getattr(card.paper_scale, self._measure, None)  # PA, ES and CA have none
            shown = (
                percent(estimate) if isinstance(self._measure, QuestionType) else total(estimate)
            )
            rows.append((name, line, shown, paper_scale.place_of(card) or ABSENT))
        header = ("Run", f"From {low:.1f} to {high:.1f}", "Estimate", "Among the paper's")
        notes = ["The runs are in the order given. o is the score, and - its 95% interval."]
        if any(card.paper_scale for card in self._cards):
            notes.append(f"Estimate: on the paper's scale. {paper_scale.OTHER_DIFFERENCES.english}")
        grid = Grid(self._captioned("Learning curve"), header, rows, notes, labels=2)
        return grid.without_empty_columns()

    def worse_groups(self) -> Grid | None:
        """The disease groups in which a run is significantly below the baseline."""
        compared = [(place, pair.differences.groups) for place, pair in self.pairs.items()]
        limits = [
            part.smallest_seen(len(groups)) for _, groups in compared for part in groups.values()
        ]
        if not limits:
            return None
        rows: list[Sequence[Cell]] = [
            (self._name_with_flag(place), group_label(group), *_difference_cells(part, 100))
            for place, groups in compared
            for group, part in groups.items()
            if part.real and part.difference < 0
        ]
        title = f"Disease groups that got significantly worse than in {self.names[self._baseline]}"
        notes = [_smallest_change_note(limits)]
        if not rows:
            return Grid(title, (), [["None."]], notes, labels=2)
        header = ("Run", "Group", "n", "Change", "95% interval", "p")
        return Grid(title, header, rows, notes, labels=2)

    def side_by_side(self) -> Grid:
        """Every score with its interval, in a column for each run."""
        columns = [_column_of_scores(card) for card in self._cards]
        names = dict.fromkeys(name for column in columns for name in column)
        rows = [
            [label, *(column.get((part, label), ABSENT) for column in columns)]
            for part, label in sorted(names, key=lambda name: name[0])
        ]
        return Grid("Scores out of 100, with 95% intervals", ("", *self.names), rows)

    def differences(self, pair: PairComparison) -> Grid:
        """One pair's differences, in the totals, the types and the groups."""
        found = pair.differences
        parts = [(TOTAL, found.total, 1), (OBJECTIVE_TOTAL, found.objective_total, 1)]
        parts += [(type_name(kind), part, 100) for kind, part in found.types.items()]
        parts += [(group_label(group), part, 100) for group, part in found.groups.items()]
        rows = [
            (name, *_difference_cells(part, scale), _verdict(part))
            for name, part, scale in parts
            if part
        ]
        first, second = self.names[pair.first], self.names[pair.second]
        title = Message("differences_title", second=second, first=first)
        title = tagged(title, [] if pair.comparable else [_NOT_COMPARABLE])
        if not rows:
            return Grid(title, (), [[Message("nothing_in_common")]])
        notes = []
        if found.groups:
            grouped = grouped_types(self._cards[pair.first])
            types = type_labels(kind for kind in found.types if kind in grouped)
            notes.append(Message("group_differences_note", types=types))
        ids = (
            Message("in_brackets", text=some(found.questions, _IDS_SHOWN))
            if found.questions
            else ""
        )
        notes.append(Message("points_differ_on", count=len(found.questions), ids=ids))
        header = ("", "n", DIFFERENCE, INTERVAL, "p", Message("difference_verdict"))
        return Grid(title, header, rows, notes)

    def _change(self, place: int) -> tuple[Cell, Cell]:
        """Give a run's verdict and its change from the baseline."""
        pair = self.pairs.get(place)
        if not pair:
            return "baseline", ""
        part = pair.on(self._measure)
        if not part:
            return "nothing shared", ABSENT
        scale = 100 if isinstance(self._measure, QuestionType) else 1
        verdict = _verdict(part) if pair.comparable else _NOT_COMPARABLE
        return verdict, Figure(scale * part.difference, "+.2f")

    def _name_with_flag(self, place: int) -> str:
        return self.names[place] + ("" if self.pairs[place].comparable else " [not comparable]")

    def _captioned(self, title: str) -> str:
        labels = dict.fromkeys(label for card in self._cards for label in caveat_labels(card))
        return f"{title} [{', '.join(labels)}]" if labels else title


def _widest_shared_measure(cards: Sequence[Scorecard]) -> Measure:
    """Choose the widest figure that every run has, or else the total."""
    types = sorted(QuestionType, key=lambda kind: -kind.share)
    for measure in ("total", "objective_total", *types):
        if all(score_of(card, measure) for card in cards):
            return measure
    return "total"


def _interval_line(value: float, ends: Interval, low: float, high: float) -> str:
    """Draw a score and its interval on an axis from `low` to `high`, as in "...--o--...."."""
    start, at, end = (
        round((_CURVE_WIDTH - 1) * (x - low) / (high - low)) for x in (ends[0], value, ends[1])
    )
    line = "." * start + "-" * (at - start) + "o" + "-" * (end - at)
    return line.ljust(_CURVE_WIDTH, ".")


def _smallest_change_note(limits: Sequence[float]) -> str:
    """Say how large a change in a group must be, for these questions to show it."""
    if median(limits) >= 1:
        return "A typical group has too few questions here to show any change."
    least, typical, most = (
        f"{100 * min(1, limit):.0f}" for limit in (min(limits), median(limits), max(limits))
    )
    return (
        f"In a typical group, these questions can show a change of about {typical} points or "
        f"more ({least} to {most} among the groups), four times in five. A smaller loss may "
        "go unseen."
    )


def _facts_of(card: Scorecard) -> Iterator[str]:
    judge = f" Judge: {card.provenance.judge}." if card.provenance.judge else ""
    yield f"Weights: {card.weighting}.{judge} Scoring: {scorer_name(card).english}."
    yield f"Asked: {'; '.join(line.english for line in how_asked(card))}."
    yield from (caveat.english for caveat in beside_the_score(card))
    if card.references:
        yield f"{references_note(card).english} Changes are not corrected."
    yield from (f"Warning: {warning}" for warning in other_warnings(card))


def _difference_cells(part: Difference, scale: int) -> tuple[Cell, ...]:
    """Give a difference's n, size, interval and p. `scale` makes it points out of 100."""
    low, high = (f"{scale * end:+.2f}" for end in part.interval)
    p = "<0.001" if part.p_value < 0.001 else Figure(part.p_value, ".3f")
    return (
        count(part.questions),
        Figure(scale * part.difference, "+.2f"),
        Message("low_to_high", low=low, high=high),
        p,
    )


def _verdict(part: Difference) -> Message:
    if not part.real:
        return Message("difference_not_significant")
    return Message("difference_higher") if part.difference > 0 else Message("difference_lower")


def _column_of_scores(card: Scorecard) -> dict[tuple[int, Cell], Cell]:
    """Give a run's cells by their part of the table and their label, which a group may repeat."""
    view, labels = group_view(card.groups), caveat_labels(card)
    scores: dict[Cell, Cell] = {
        "Caveats": ", ".join(labels) if labels else "none",
        TOTAL: _with_interval(total(card.total), total_span(card.total_interval)),
        OBJECTIVE_TOTAL: _with_interval(
            total(card.objective_total), total_span(card.objective_total_interval)
        ),
    }
    for kind, part in types_of(card).items():
        cell = _with_interval(percent(part.score), percent_span(part.interval))
        scores[type_name(kind)] = UNGRADED if part.ungraded else cell
    groups: dict[Cell, Cell] = {}
    if view.rows:
        groups["Disease groups, made from"] = type_labels(view.types).english or ABSENT
    for row in view.rows:
        cell = _with_interval(percent(row.score), percent_span(row.interval))
        groups[group_label(row.group)] = f"{cell} {row.lacks}" if row.lacks else cell
    parts = enumerate((scores, groups))
    return {(number, label): cell for number, cells in parts for label, cell in cells.items()}


def _with_interval(figure: Figure, span: str) -> str:
    return figure if figure.value is None else f"{figure} ({span})"
