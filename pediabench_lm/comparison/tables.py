"""The tables of a comparison: every run at a glance, and two runs in detail."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from rich.cells import cell_len

from pediabench_lm.comparison.compare import Comparison, PairComparison
from pediabench_lm.comparison.gains import NOT_COMPARABLE, Gain, gain_of, verdict_of
from pediabench_lm.comparison.labels import measure_name, runs_by_changes, runs_by_line, tagged
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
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
    scorer_name,
    types_of,
    warnings_to_act_on,
)
from pediabench_lm.report.plain_text import WIDTH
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
    group_label,
    listed,
    type_labels,
    type_name,
)
from pediabench_lm.scoring.differences import Difference
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.paper import estimate_of, score_of
from pediabench_lm.scoring.scorecard import Scorecard

METHOD = Message("differences_method_note")
_RUN, _GAIN, _VERDICT = Message("compared_run"), Message("gain"), Message("difference_verdict")
_IDS_SHOWN = 10
_NEVER_WEIGHTED = (QuestionType.PA, *JUDGED_TYPES)
_WIDEST_AXIS, _NARROWEST_AXIS = 41, 21
_ROOM = WIDTH - 40  # for a name and the axis, beside the estimates
# The last such number in a name, as in "lora/checkpoint-500" or "global_step20".
_STEP = re.compile(r"(.*(?:step|checkpoint|ckpt|epoch|iter)[-_= ]?)(\d{1,15})(.*)", re.IGNORECASE)


class ComparisonTables:
    """Builds a comparison's tables and notes, for the terminal, the workbook and the page."""

    def __init__(self, comparison: Comparison) -> None:
        self._cards = [run.card for run in comparison.runs]
        self._baseline = comparison.baseline
        self._comparison = comparison
        self.pairs = comparison.from_baseline()
        self.names = comparison.names

    def facts(self) -> Iterator[str]:
        """Yield what must be known about the runs. Whatever several share is said once."""
        for fact, names in runs_by_line(self.names, map(_facts_of, self._cards)).items():
            who = "" if len(names) == len(self.names) else f"{list_some(names, 10)}: "
            yield who + fact.english

    def objections(self) -> Iterator[Message]:
        """Yield the reasons why runs were not measured as the baseline was."""
        baseline, others = self.names[self._baseline], [self.names[p] for p in self.pairs]
        for flag, names in runs_by_line(
            others, (pair.flags for pair in self.pairs.values())
        ).items():
            yield Message(
                "not_comparable_with_baseline", baseline=baseline, names=some(names, 10), flag=flag
            )

    def overview(self) -> Grid:
        """Each run's score, its gain over the baseline, and the verdict."""
        measure, rows = self._comparison.measure, []
        for place, card in enumerate(self._cards):
            score, pair = score_of(card, measure), self.pairs.get(place)
            value, ends = score if score else (None, None)
            gain = gain_of(pair, measure) if pair else None
            cells = (*(gain.cells if gain else ("", "", "")), verdict_of(pair, measure))
            rows.append((self.names[place], total(value), total_span(ends), *cells))
        header = (_RUN, Message("chart_score"), INTERVAL, _GAIN, INTERVAL, "p", _VERDICT)
        baseline = self.names[self._baseline]
        title = Message("verdicts_title", measure=measure_name(measure), baseline=baseline)
        return Grid(self._captioned(title), header, rows)

    def changes(self) -> Grid | None:
        """How the runs' systems differ from the baseline's."""
        rows = [
            (listed(names), Message("changes", changes=list(changes)))
            for changes, names in runs_by_changes(self._comparison).items()
        ]
        title = Message("changes_title", baseline=self.names[self._baseline])
        return Grid(title, (), rows, [Message("changes_meaning_note")], labels=2) if rows else None

    def types(self) -> Grid:
        """Each run's score in each question type."""
        types = [k for k in QuestionType if any(card.types[k].questions for card in self._cards)]
        rows = [
            (name, *(score_or_reason(card.types[kind]) for kind in types))
            for name, card in zip(self.names, self._cards, strict=True)
        ]
        return Grid(self._captioned("Scores by type"), (_RUN, *(k.label for k in types)), rows)

    def curve(self) -> Grid | None:
        """Each run's score and interval on one axis. For checkpoints, that is a learning curve."""
        cards, measure = self._cards, self._comparison.measure
        scores = filter(None, (score_of(card, measure) for card in cards))
        found = [(value, ends) for value, ends in scores if ends]
        if len(found) < len(cards):
            return None
        low, high = min(ends[0] for _, ends in found), max(ends[1] for _, ends in found)
        room = _ROOM - max(map(cell_len, self.names))
        width = max(_NARROWEST_AXIS, min(_WIDEST_AXIS, room))
        rows = []
        for name, card, (value, ends) in zip(self.names, cards, found, strict=True):
            line = _interval_line(value, ends, low, high, width)
            estimate = None if measure in _NEVER_WEIGHTED else estimate_of(card, measure)
            shown = total(estimate.value if estimate else None)
            rows.append((name, line, shown, paper_scale.place_of(card) or ABSENT))
        order = _training_order(self._comparison)
        if order:
            rows = [rows[place] for place in order]
        header = ("Run", f"From {low:.1f} to {high:.1f}", "Estimate", "Among the paper's")
        notes = ["o is the score, and - its 95% interval."]
        if any(shown != ABSENT for _, _, shown, _ in rows):
            notes.append(f"Estimate: on the paper's scale. {paper_scale.OTHER_DIFFERENCES.english}")
        title = "Learning curve" if order else "Scores on one axis"
        return Grid(self._captioned(title), header, rows, notes, labels=2).without_empty_columns()

    def worse_groups(self) -> Grid | None:
        """The disease groups in which a run is significantly below the baseline."""
        compared = [(place, pair.differences.groups) for place, pair in self.pairs.items()]
        limits = [
            part.smallest_seen(len(groups)) for _, groups in compared for part in groups.values()
        ]
        if not limits:
            return None
        rows: list[Sequence[Cell]] = [
            (
                self._name_with_flag(place),
                group_label(group),
                count(part.questions),
                *Gain.of(part, 100).cells,
            )
            for place, groups in compared
            for group, part in groups.items()
            if part.real and part.difference < 0
        ]
        title = f"Groups that got significantly worse than in {self.names[self._baseline]}"
        notes = [_smallest_change_note(limits)]
        if not rows:
            return Grid(title, (), [["None."]], notes, labels=2)
        header = ("Run", "Group", "n", "Gain", "95% interval", "p")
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
        grouped = [kind for kind in found.types if kind in grouped_types(self._cards[pair.first])]
        parts: list[tuple[Cell, Difference | None, int]] = [
            (TOTAL, found.total, 1),
            (OBJECTIVE_TOTAL, found.objective_total, 1),
            *((type_name(kind), part, 100) for kind, part in found.types.items()),
            *((group_label(group), part, 100) for group, part in found.groups.items()),
        ]
        rows = []
        for name, part, scale in parts:
            if part:
                gain = Gain.of(part, scale)
                rows.append((name, count(part.questions), *gain.cells, gain.verdict))
        first, second = self.names[pair.first], self.names[pair.second]
        title = Message("differences_title", second=second, first=first)
        title = tagged(title, [] if pair.comparable else [NOT_COMPARABLE])
        if not rows:
            return Grid(title, (), [[Message("nothing_in_common")]])
        notes = []
        if found.groups:
            notes.append(Message("group_differences_note", types=type_labels(grouped)))
        ids = (
            Message("in_brackets", text=some(found.questions, _IDS_SHOWN))
            if found.questions
            else ""
        )
        notes.append(Message("points_differ_on", count=len(found.questions), ids=ids))
        header = ("", "n", DIFFERENCE, INTERVAL, "p", _VERDICT)
        return Grid(title, header, rows, notes)

    def _name_with_flag(self, place: int) -> str:
        return self.names[place] + ("" if self.pairs[place].comparable else " [not comparable]")

    def _captioned(self, title: Cell) -> Message:
        labels = dict.fromkeys(label for card in self._cards for label in caveat_labels(card))
        return tagged(title, list(labels))


def _training_order(comparison: Comparison) -> list[int] | None:
    """Return the runs' places by their steps, if their names show checkpoints of one training."""
    models = [run.card.provenance.model for run in comparison.runs]
    whole_names = [f"{model.name} {model.arguments.get('revision', '')}" for model in models]
    return _by_step(whole_names, comparison.baseline) or _by_step(
        comparison.labels, comparison.baseline
    )


def _by_step(names: Sequence[str], baseline: int) -> list[int] | None:
    matches = {place: _STEP.fullmatch(name) for place, name in enumerate(names)}
    found = {place: match for place, match in matches.items() if match}
    steps = {int(match[2]): place for place, match in found.items()}
    start = [] if baseline in found else [baseline]  # the model before its training
    is_one_training = len({(match[1], match[3]) for match in found.values()}) == 1
    if not is_one_training or len(steps) < 2 or len(start) + len(steps) < len(names):
        return None
    return [*start, *(steps[step] for step in sorted(steps))]


def _interval_line(value: float, ends: Interval, low: float, high: float, width: int) -> str:
    """Draw a score and its interval on an axis from `low` to `high`, as in "...--o--...."."""
    start, at, end = (
        round((width - 1) * (x - low) / (high - low)) for x in (ends[0], value, ends[1])
    )
    line = "." * start + "-" * (at - start) + "o" + "-" * (end - at)
    return line.ljust(width, ".")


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
    yield from (f"Warning: {warning}" for warning in warnings_to_act_on(card))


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
        scores[type_name(kind)] = score_or_reason(part) if part.score is None else cell
    groups: dict[Cell, Cell] = {}
    if view.rows:
        groups["Groups, made from"] = type_labels(view.types).english or ABSENT
    for row in view.rows:
        cell = _with_interval(percent(row.score), percent_span(row.interval))
        groups[group_label(row.group)] = f"{cell} {row.lacks}" if row.lacks else cell
    parts = enumerate((scores, groups))
    return {(number, label): cell for number, cells in parts for label, cell in cells.items()}


def _with_interval(figure: Figure, span: str) -> str:
    return figure if figure.value is None else f"{figure} ({span})"
