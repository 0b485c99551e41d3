"""The tables of a comparison: every run at a glance, and two runs in detail."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from pediabench_lm.comparison.compare import Comparison, PairComparison
from pediabench_lm.core.messages import Message, some, verbatim
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import list_some
from pediabench_lm.report import figures, paper_scale
from pediabench_lm.report.figures import ABSENT, Figure, percent, percent_span, total, total_span
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.headline import (
    beside_the_score,
    caveat_labels,
    how_asked,
    other_warnings,
    scorer_name,
)
from pediabench_lm.report.paper_scale import NAMES
from pediabench_lm.report.score_tables import (
    GROUPED_TYPES,
    group_view,
    references_note,
    score_or_reason,
)
from pediabench_lm.report.wording import (
    CAVEAT_LABELS,
    INTERVAL,
    OBJECTIVE_TOTAL,
    TOTAL,
    UNGRADED,
    group_label,
    listed,
    type_labels,
    type_name,
)
from pediabench_lm.scoring.differences import Difference
from pediabench_lm.scoring.paper import Measure, score_of
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.weights import UNWEIGHTED


@dataclass(frozen=True)
class Labels:
    """What must stay with the runs' scores, wherever they are copied."""

    shared: list[Message]  # the caveats of every run, for a title
    names: list[Message]  # each run's, with its other caveats and its set
    notes: list[Message]


def labels_of(comparison: Comparison) -> Labels:
    cards = [run.card for run in comparison.runs]
    caveats = list(map(caveats_of, cards))
    shared = [label for label in caveats[0] if all(label in own for own in caveats)]
    sets = set_names(comparison)
    names = [
        tagged(name, [*(label for label in own if label not in shared), *filter(None, [in_set])])
        for name, own, in_set in zip(comparison.names, caveats, sets, strict=True)
    ]
    notes = [*incomparable(comparison), *by_run(comparison.names, map(notes_of, cards))]
    return Labels(shared, names, notes)


def caveats_of(card: Scorecard) -> list[Message]:
    return [CAVEAT_LABELS[caveat.kind] for caveat in card.caveats]


def set_names(comparison: Comparison) -> list[Message | None]:
    """Each run's comparable set, if there are several."""
    sets = comparison.comparable_sets()
    numbers = {place: number for number, places in enumerate(sets, 1) for place in places}
    return [
        Message("set", numbers=numbers[place]) if len(sets) > 1 else None
        for place in range(len(numbers))
    ]


def unlike_conditions(comparison: Comparison) -> Message:
    unlike = dict.fromkeys(name for pair in comparison.pairs for name in pair.unlike)
    return listed(Message(f"condition_{name}") for name in unlike)


def incomparable(comparison: Comparison) -> list[Message]:
    what = unlike_conditions(comparison)
    note = Message("not_comparable_runs_different_note", what=what)
    return [note] if what.english else []


def notes_of(card: Scorecard) -> Iterator[Cell]:
    """The caveats in full, and whose weights and grades the scores rest on."""
    yield from beside_the_score(card)
    if card.weighting != UNWEIGHTED.source:
        yield Message("weights_sentence", source=card.weighting)
    if card.provenance.judge and card.graded_by:
        judge = card.provenance.judge.name
        yield Message("judge_label", judge=judge)
        yield from card.provenance.judge_warnings
    if card.references:
        yield references_note(card)


def holders(names: Sequence[str], said: Iterable[Iterable[Cell]]) -> dict[Message, list[str]]:
    """Each distinct line, with the runs of which it is said."""
    found: dict[Message, list[str]] = {}
    for name, lines in zip(names, said, strict=True):
        for line in dict.fromkeys(map(as_message, lines)):
            found.setdefault(line, []).append(name)
    return found


def by_run(names: Sequence[str], said: Iterable[Iterable[Cell]]) -> list[Message]:
    """The sentences that are true of all the runs, then the others after their runs' names."""
    shared, rest = shared_and_own(names, said)
    named = (
        Message("sentences_for_runs", names=list(own), sentences=lines)
        for own, lines in rest.items()
    )
    return [*shared, *named]


def shared_and_own(
    names: Sequence[str], said: Iterable[Iterable[Cell]]
) -> tuple[list[Message], dict[tuple[str, ...], list[Message]]]:
    lines: dict[tuple[str, ...], list[Message]] = {}
    for line, own in holders(names, said).items():
        lines.setdefault(tuple(own), []).append(line)
    return lines.pop(tuple(names), []), lines


def tagged(text: Cell, tags: Sequence[Message]) -> Message:
    words, added = as_message(text), listed(tags)
    if not tags:
        return words
    return Message("words_added", words=words, added=added)


def as_message(text: Cell) -> Message:
    return text if isinstance(text, Message) else verbatim(text)


def measure_name(measure: Measure) -> Message:
    return type_name(measure) if isinstance(measure, QuestionType) else NAMES[measure]


METHOD = Message("differences_paired_points_out_note")
NOT_COMPARABLE = Message("not_comparable")
_CURVE_WIDTH = 41
_IDS_SHOWN = 10


class ComparisonTables:
    def __init__(self, comparison: Comparison) -> None:
        self._cards = [run.card for run in comparison.runs]
        self._baseline = comparison.baseline
        self.pairs = comparison.from_baseline()
        self.names = comparison.names
        # The widest figure that every run has.
        choices = ("total", "objective_total", *sorted(QuestionType, key=lambda kind: -kind.share))
        self._measure = next(
            (name for name in choices if all(score_of(card, name) for card in self._cards)), "total"
        )

    def facts(self) -> Iterator[str]:
        """What must be known about the runs. Whatever several share is said once."""
        for fact, names in holders(self.names, map(_facts_of, self._cards)).items():
            who = "" if len(names) == len(self.names) else f"{list_some(names, 10)}: "
            yield who + fact.english

    def objections(self) -> Iterator[Message]:
        """Why a difference from the baseline may not be the models'."""
        baseline, others = self.names[self._baseline], [self.names[p] for p in self.pairs]
        for flag, names in holders(others, (pair.flags for pair in self.pairs.values())).items():
            who = some(names, 10)
            yield Message("not_comparable_label", baseline=baseline, who=who, flag=flag)

    def overview(self) -> Grid:
        types = [k for k in QuestionType if any(card.types[k].questions for card in self._cards)]
        rows = []
        for place, card in enumerate(self._cards):
            value, ends = score_of(card, self._measure) or (None, None)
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
            start, at, end = (
                round((_CURVE_WIDTH - 1) * (x - low) / (high - low))
                for x in (ends[0], value, ends[1])
            )
            line = ("." * start + "-" * (at - start) + "o" + "-" * (end - at)).ljust(
                _CURVE_WIDTH, "."
            )
            estimate = getattr(card.paper_scale, self._measure, None)
            shown = total(estimate) if self._measure.endswith("total") else percent(estimate)
            rows.append((name, line, shown, paper_scale.place_of(card) or ABSENT))
        header = ("Run", f"From {low:.1f} to {high:.1f}", "Estimate", "Among the paper's")
        notes = ["The runs are in the order given. o is the score, and - its 95% interval."]
        if any(card.paper_scale for card in self._cards):
            notes.append(f"Estimate: on the paper's scale. {paper_scale.OTHER_DIFFERENCES.english}")
        return Grid(
            self._captioned("Learning curve"), header, rows, notes, 2
        ).without_empty_columns()

    def worse_groups(self) -> Grid | None:
        compared = [(place, pair.differences.groups) for place, pair in self.pairs.items()]
        limits = [
            part.smallest_seen(len(groups)) for _, groups in compared for part in groups.values()
        ]
        if not limits:
            return None
        rows: list[Sequence[Cell]] = [
            (self._marked(place), group_label(group), *_difference_cells(part, 100))
            for place, groups in compared
            for group, part in groups.items()
            if part.real and part.difference < 0
        ]
        title = f"Disease groups that got significantly worse than in {self.names[self._baseline]}"
        least, typical, most = (f"{100 * min(1, pick(limits)):.0f}" for pick in (min, median, max))
        note = (
            f"In a typical group, these questions can show a change of about {typical} points or "
            f"more ({least} to {most} among the groups), four times in five. A smaller loss may "
            "go unseen."
        )
        if median(limits) >= 1:
            note = "A typical group has too few questions here to show any change."
        header = ("Run", "Group", "n", "Change", "95% interval", "p") if rows else ()
        return Grid(title, header, rows or [["None."]], [note], labels=2)

    def side_by_side(self) -> Grid:
        columns = [_column(card) for card in self._cards]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        return Grid("Scores out of 100, with 95% intervals", ("", *self.names), rows)

    def differences(self, pair: PairComparison) -> Grid:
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
        title = Message("minus", second=second, first=first)
        title = tagged(title, [] if pair.comparable else [NOT_COMPARABLE])
        if not rows:
            nothing = Message("no_graded_question_both")
            return Grid(title, (), [[nothing]])
        paired = type_labels(kind for kind in found.types if kind in GROUPED_TYPES)
        covered = Message("groups_differences_cover", paired=paired)
        ids = some(found.questions, _IDS_SHOWN)
        differing = Message(
            "points_differ_on",
            count=len(found.questions),
            ids=ids and Message("in_brackets", text=ids),
        )
        header = ("", "n", Message("difference"), INTERVAL, "p", Message("verdict"))
        return Grid(title, header, rows, [covered, differing] if found.groups else [differing])

    def _change(self, place: int) -> tuple[Cell, Cell]:
        if not (pair := self.pairs.get(place)):
            return "baseline", ""
        if not (part := pair.on(self._measure)):
            return "nothing shared", ABSENT
        scale = 100 if isinstance(self._measure, QuestionType) else 1
        verdict = _verdict(part) if pair.comparable else NOT_COMPARABLE
        return verdict, Figure(scale * part.difference, "+.2f")

    def _marked(self, place: int) -> str:
        return self.names[place] + ("" if self.pairs[place].comparable else " [not comparable]")

    def _captioned(self, title: str) -> str:
        labels = dict.fromkeys(
            word for c in self._cards for word in caveat_labels(c).english.split(", ") if word
        )
        return f"{title} [{', '.join(labels)}]" if labels else title


def _facts_of(card: Scorecard) -> Iterator[str]:
    judge = f" Judge: {card.provenance.judge}." if card.provenance.judge else ""
    yield f"Weights: {card.weighting}.{judge} Scoring: {scorer_name(card).english}."
    yield f"Asked: {'; '.join(line.english for line in how_asked(card))}."
    yield from (caveat.english for caveat in beside_the_score(card))
    if card.references:
        yield f"{references_note(card).english} Changes are not corrected."
    yield from (f"Warning: {warning}" for warning in other_warnings(card))


def _difference_cells(part: Difference, scale: int) -> tuple[Cell, ...]:
    low, high = (f"{scale * end:+.2f}" for end in part.interval)
    p = "<0.001" if part.p_value < 0.001 else Figure(part.p_value, ".3f")
    return (
        figures.count(part.questions),
        Figure(scale * part.difference, "+.2f"),
        Message("to", low=low, high=high),
        p,
    )


def _verdict(part: Difference) -> Message:
    if not part.real:
        return Message("not_significant")
    return Message("higher") if part.difference > 0 else Message("lower")


def _column(card: Scorecard) -> dict[Cell, Cell]:
    groups = group_view(card.groups)
    column: dict[Cell, Cell] = {
        "Caveats": caveat_labels(card).english or "none",
        TOTAL: _estimate(total(card.total), total_span(card.total_interval)),
        OBJECTIVE_TOTAL: _estimate(
            total(card.objective_total), total_span(card.objective_total_interval)
        ),
    }
    for kind, part in card.types.items():
        estimate = _estimate(percent(part.score), percent_span(part.interval))
        column[type_name(kind)] = UNGRADED if part.ungraded else estimate
    column["Disease groups, made from"] = type_labels(groups.types).english or figures.ABSENT
    for row in groups.rows:
        estimate = _estimate(percent(row.score), percent_span(row.interval))
        column[group_label(row.group)] = (
            f"{estimate} {row.lacks.english}" if row.lacks else estimate
        )
    return column


def _estimate(figure: Figure, span: str) -> str:
    return figure if figure.value is None else f"{figure} ({span})"
