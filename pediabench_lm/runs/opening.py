"""Opening a run to score it: with its weights, its reference runs and the user's keys."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import JUDGED_TYPES, Question, combine_versions
from pediabench_lm.dataset.sources import edition_of, find_local_workbook
from pediabench_lm.dataset.workbooks import Workbook, load_workbook
from pediabench_lm.runs.inputs import Inputs, load_run
from pediabench_lm.scoring.column_direction import with_directions
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import DifficultyTable, Direction, read_table

Source = Inputs | Run | ScoredRun


References = str | Path | Run | ScoredRun | Sequence[Source]


Difficulty = str | Path | DifficultyTable | None


NO_WEIGHTS = "none"


def read_difficulty(difficulty: Difficulty) -> DifficultyTable | None:
    if difficulty is None or isinstance(difficulty, DifficultyTable):
        return difficulty
    return None if str(difficulty) == NO_WEIGHTS else read_table(difficulty)


def open_run(
    source: Source,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    reference: References = (),
) -> Run:
    """Read a run, and choose its weights. Without a choice it has those that it was made with."""
    return with_directions([open_undecided(source, difficulty, difficulty_column, reference)])[0]


def open_undecided(
    source: Source,
    difficulty: Difficulty,
    difficulty_column: Direction | None,
    reference: References,
) -> Run:
    """As `open_run`, but a sheet's 难度系数 column is given no direction yet."""
    run = source.run if isinstance(source, ScoredRun) else source
    run = run if isinstance(run, Run) else load_run(run)
    if reference:
        run = replace(run, references=open_references(reference))
    if difficulty_column not in (None, "dc", "pass-rate"):
        raise InputError(f"`difficulty_column` is dc or pass-rate, not {difficulty_column!r}.")
    if difficulty is not None and difficulty_column:
        raise InputError("Give `difficulty` or `difficulty_column`: weights have one source.")
    if table := read_difficulty(difficulty):
        return replace(run, table=table)
    if difficulty is not None:
        return replace(run, table=None, difficulty_column={}, column_meaning=None)
    if difficulty_column:
        table = None if run.difficulty_column else run.table
        return replace(run, table=table, column_meaning=difficulty_column)
    return run


def open_references(reference: References) -> tuple[Run, ...]:
    several = [reference] if isinstance(reference, str | Path | Run | ScoredRun) else reference
    return tuple(map(open_run, several or ()))


def with_chosen_keys(run: Run) -> Run:
    """The run with the keys of each modified workbook that a new run would use."""
    for kind, sha256 in run.provenance.data.hashes.items():
        chosen = find_local_workbook(kind)
        if chosen and chosen.sha256 != sha256 and edition_of(kind, chosen.sha256) == "modified":
            run = _with_keys_of(load_workbook(kind), run)
    return replace(run, references=tuple(map(with_chosen_keys, run.references)))


def _with_keys_of(book: Workbook, run: Run) -> Run:
    data, theirs = run.provenance.data, {question.id: question for question in book.questions}
    asked = [question for question, _ in run.answers(book.type) if not question.has_own_key]
    other = [q.id for q in asked if q.id not in theirs or _shown(q) != _shown(theirs[q.id])]
    if other and data.edition == "demo":
        return run  # a demo run has nothing to do with the user's copy of PediaBench
    if other:
        edition = edition_of(book.type, data.hashes[book.type])
        return run.with_notes(
            Message("workbook_not_used", file=str(book.path), edition=edition, ids=some(other))
        )
    rekeyed = [q.id for q in asked if q.answer != theirs[q.id].answer]
    if not rekeyed:
        return run
    provenance = run.provenance.model_copy(update={"data": combine_versions([data, book.version])})
    note = Message("keys_replaced", count=len(rekeyed), file=str(book.path), ids=some(rekeyed))
    questions = {**run.questions, **{q.id: theirs[q.id] for q in asked}}
    return replace(run, questions=questions, provenance=provenance.with_notes(note), folder=None)


def _shown(question: Question) -> tuple[object, ...]:
    """What the model saw, and the reference that a judge's grade rests on."""
    reference = question.answer if question.type in JUDGED_TYPES else ""
    return question.text, question.options, question.candidates, reference
