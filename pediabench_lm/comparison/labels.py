"""What must be said beside the runs' scores, with whatever several runs share said once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.headline import beside_the_score, caveat_labels
from pediabench_lm.report.paper_scale import NAMES
from pediabench_lm.report.score_tables import references_note
from pediabench_lm.report.wording import listed, type_name
from pediabench_lm.scoring.paper import Measure
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.weights import UNWEIGHTED


@dataclass(frozen=True)
class Labels:
    """What must stay with the runs' scores, wherever they are copied."""

    shared: list[Message]  # the caveats of every run, for a title
    names: list[Message]  # each run's, with its other caveats and its set
    notes: list[Message]
    changes: list[Message]  # how the systems differ from the baseline


def labels_of(comparison: Comparison) -> Labels:
    """Sort the runs' caveats into those for a title, those for a run's name, and notes."""
    cards = [run.card for run in comparison.runs]
    caveats = list(map(caveat_labels, cards))
    shared = [label for label in caveats[0] if all(label in own for own in caveats)]
    names = []
    for place, name in enumerate(comparison.names):
        unshared = [label for label in caveats[place] if label not in shared]
        names.append(tagged(name, unshared + set_labels(comparison, place)))
    notes = [*incomparable(comparison), *by_run(comparison.names, map(notes_of, cards))]
    baseline = comparison.names[comparison.baseline]
    changes = [
        Message("changes_note", names=own, baseline=baseline, changes=list(lines))
        for lines, own in runs_by_changes(comparison).items()
    ]
    return Labels(shared, names, notes, changes)


def runs_by_changes(comparison: Comparison) -> dict[tuple[Message, ...], list[str]]:
    """Return each way of differing from the baseline's system, with the runs that differ so."""
    found: dict[tuple[Message, ...], list[str]] = {}
    for place, pair in comparison.from_baseline().items():
        changes = tuple(comparison.changes(pair))
        if changes:
            found.setdefault(changes, []).append(comparison.names[place])
    return found


def set_number(comparison: Comparison, place: int) -> int:
    """Return the number of a run's comparable set, counting from 1."""
    sets = comparison.comparable_sets()
    return next(number for number, places in enumerate(sets, 1) if place in places)


def set_labels(comparison: Comparison, place: int) -> list[Message]:
    """Give a run a label such as "set 2", or none if all the runs are comparable."""
    if len(comparison.comparable_sets()) == 1:
        return []
    return [Message("comparable_set", number=set_number(comparison, place))]


def unlike_conditions(comparison: Comparison) -> Message:
    """Name the conditions in which some two runs differ, or may differ."""
    unlike = dict.fromkeys(name for pair in comparison.pairs for name in pair.unlike)
    return listed(Message(f"condition_{name}") for name in unlike)


def incomparable(comparison: Comparison) -> list[Message]:
    """Give a note on what differs between the sets, or none if all the runs are comparable."""
    if all(pair.comparable for pair in comparison.pairs):
        return []
    return [Message("sets_differ_note", conditions=unlike_conditions(comparison))]


def notes_of(card: Scorecard) -> Iterator[Cell]:
    """Yield a run's caveats in full, and whose weights and grades its scores rest on."""
    yield from beside_the_score(card)
    if card.weighting != UNWEIGHTED.source:
        yield Message("weights_sentence", source=card.weighting)
    if card.provenance.judge and card.graded_by:
        yield Message("judge_sentence", judge=card.provenance.judge.name)
    if card.references:
        yield references_note(card)


def by_run(names: Sequence[str], lines_of_runs: Iterable[Iterable[Cell]]) -> list[Message]:
    """List the sentences that are true of all the runs, then the others after their runs' names."""
    shared, rest = shared_and_own(names, lines_of_runs)
    named = (
        Message("sentences_for_runs", names=list(own), sentences=lines)
        for own, lines in rest.items()
    )
    return [*shared, *named]


def shared_and_own(
    names: Sequence[str], lines_of_runs: Iterable[Iterable[Cell]]
) -> tuple[list[Message], dict[tuple[str, ...], list[Message]]]:
    """Divide lines into those of every run, and the others by the names of their runs."""
    lines: dict[tuple[str, ...], list[Message]] = {}
    for line, own in runs_by_line(names, lines_of_runs).items():
        lines.setdefault(tuple(own), []).append(line)
    return lines.pop(tuple(names), []), lines


def runs_by_line(
    names: Sequence[str], lines_of_runs: Iterable[Iterable[Cell]]
) -> dict[Message, list[str]]:
    """Return each distinct line, with the names of the runs that it is true of."""
    found: dict[Message, list[str]] = {}
    for name, lines in zip(names, lines_of_runs, strict=True):
        for line in dict.fromkeys(map(_as_message, lines)):
            found.setdefault(line, []).append(name)
    return found


def tagged(text: Cell, labels: Sequence[Message]) -> Message:
    """Add labels to a text, in brackets."""
    if not labels:
        return _as_message(text)
    return Message("text_with_labels", text=_as_message(text), labels=listed(labels))


def measure_name(measure: Measure) -> Message:
    """Name a type or a total in full."""
    return type_name(measure) if isinstance(measure, QuestionType) else NAMES[measure]


def _as_message(text: Cell) -> Message:
    return text if isinstance(text, Message) else verbatim(text)
