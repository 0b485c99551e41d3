"""Opening files and folders as one run, with the weights and keys that the user chose."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.features import provided
from pediabench_lm.core.files import (
    explain_read_errors,
    has_unfinished_commit,
    recover_commit,
    walk_folder,
)
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType, combine_versions
from pediabench_lm.dataset.sources import edition_of, find_local_workbook
from pediabench_lm.dataset.workbooks import Workbook, load_exact_workbook, load_workbook
from pediabench_lm.runs.folder import locked, read_folder
from pediabench_lm.runs.lm_eval_output import (
    IN_MEMORY,
    is_harness_file,
    read_harness_files,
    read_results,
)
from pediabench_lm.runs.lm_eval_records import has_rows_of_a_task
from pediabench_lm.runs.logs import REPLIES
from pediabench_lm.runs.manifest import MANIFEST, is_run_folder, read_manifest
from pediabench_lm.runs.merge import merge_runs
from pediabench_lm.scoring.difficulty import with_directions, with_stored_direction
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import DifficultyTable, Direction, read_table

Inputs = str | Path | Iterable[str | Path]
Input = str | Path | Mapping[str, Any]  # a mapping is what lm-eval's `simple_evaluate` returns
Source = Input | Iterable[Input] | Run | ScoredRun
References = Input | Run | ScoredRun | Sequence[Source]
Difficulty = str | Path | DifficultyTable | None

_NO_WEIGHTS = "none"  # as a Difficulty
_SEARCH_DEPTH = 4  # levels of folders inside an input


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
    """Do what `open_run` does, but give a sheet's 难度系数 column no direction yet."""
    run = source.run if isinstance(source, ScoredRun) else source
    run = run if isinstance(run, Run) else load_run(run)
    if reference:
        run = replace(run, references=open_references(reference))
    if difficulty_column not in (None, "dc", "pass-rate"):
        raise InputError(f"`difficulty_column` is dc or pass-rate, not {difficulty_column!r}.")
    if difficulty is not None and difficulty_column:
        raise InputError("Give `difficulty` or `difficulty_column`: weights have one source.")
    table = read_difficulty(difficulty)
    if table:
        return replace(run, table=table)
    if difficulty is not None:  # it is "none"
        return replace(run, table=None, difficulty_column={}, column_meaning=None)
    if difficulty_column:
        table = None if run.difficulty_column else run.table
        return replace(run, table=table, column_meaning=difficulty_column)
    return run


def load_run(inputs: Input | Iterable[Input]) -> Run:
    """Read and merge run folders, lm-eval's output or results, sheets and submissions."""
    if inputs is None:
        raise InputError("The source is None. lm-eval returns results only in its first process.")
    given: list[Any] = [inputs] if isinstance(inputs, str | Path | Mapping) else list(inputs)
    in_memory = [item for item in given if isinstance(item, Mapping)]
    named = [item for item in given if not isinstance(item, Mapping)]
    paths = list(dict.fromkeys(Path(path).expanduser() for path in named))
    name = ", ".join([*map(str, paths), *([IN_MEMORY] if in_memory else [])])
    parts, harness_files = [], []
    for source in (source for path in paths for source in _sources(path)):
        if packed_folder(source):
            parts.append(provided("run_reader", "read_packed")[0](source))
        elif source.is_dir():
            parts.append(with_stored_direction(read_folder(source)))
        elif is_harness_file(source):
            harness_files.append(source)
        else:
            parts.append(_read_sheet(source))
    tasks, notes = read_harness_files(harness_files)
    for more_tasks, more_notes in map(read_results, in_memory):
        tasks, notes = [*tasks, *more_tasks], [*notes, *more_notes]
    tasks, set_aside = _prefer_written_replies(tasks)
    if not any(part.replies for part in (*parts, *tasks)):
        raise InputError(
            f"No PediaBench replies were found in {name or 'the inputs'}. "
            "Give a folder from `pediabench run` or `lm_eval --log_samples`, or a sheet of replies."
        )
    run = merge_runs([*parts, *tasks]).with_notes(*notes, *set_aside)
    if not run.all_verdicts:  # merging drops a judge that gave no grade, and its reasons for that
        for judge, verdicts in (entry for task in tasks for entry in task.all_verdicts):
            run = run.with_verdicts(judge, verdicts)
    unconfirmed = tuple(kind for kind in QuestionType if not _is_confirmed(run, kind))
    notices = tuple(n for n in run.provenance.notices if not _is_made_whole(n, run))
    update = {"unconfirmed_types": unconfirmed, "notices": notices}
    provenance = run.provenance.model_copy(update=update)
    return replace(run, source=name, provenance=provenance)


def packed_folder(path: Path) -> Path | None:
    """Return the folder in a feature's own format, such as a submission, that a path names."""
    with explain_read_errors(path):
        if is_run_folder(path) or not path.exists():  # the features' readers are slow to import
            return None
        found = (find(path) for find in provided("run_reader", "packed_folder"))
        return next(filter(None, found), None)


def read_difficulty(difficulty: Difficulty) -> DifficultyTable | None:
    """Return the table that a `difficulty` argument names, or None for no table."""
    if difficulty is None or isinstance(difficulty, DifficultyTable):
        return difficulty
    return None if str(difficulty) == _NO_WEIGHTS else read_table(difficulty)


def open_references(reference: References) -> tuple[Run, ...]:
    """Open one reference run, or several."""
    is_one = isinstance(reference, str | Path | Mapping | Run | ScoredRun)
    several: Any = [reference] if is_one else reference
    return tuple(map(open_run, several or ()))


def with_chosen_keys(run: Run) -> Run:
    """Give a run the keys of each modified workbook that a new run would use."""
    if run.provenance.data.is_own:
        return run
    for kind, sha256 in run.provenance.data.hashes.items():
        chosen = find_local_workbook(kind)
        if chosen and chosen.sha256 != sha256 and edition_of(kind, chosen.sha256) == "modified":
            run = _with_keys_of(load_workbook(kind), run)
    return replace(run, references=tuple(map(with_chosen_keys, run.references)))


def _read_sheet(path: Path) -> Run:
    readers = provided("run_reader", "read_sheet")
    if not readers:
        raise InputError(f"{path} is no run folder and no lm-eval output. Check the path.")
    run: Run = readers[0](path)
    return run.with_thinking_apart()


def _sources(path: Path) -> list[Path]:
    """Return the run folders and files that one input stands for."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    packed = packed_folder(path)
    if packed:
        return [packed]
    if not path.is_dir():
        in_folder = path.name in (MANIFEST, REPLIES, "report.json")
        return [path.parent if in_folder and is_run_folder(path.parent) else path]
    if has_unfinished_commit(path):  # a report was killed while it moved its copy into place
        with locked(path):
            recover_commit(path)
    originals = [path] if is_run_folder(path) else []
    reports = []
    with explain_read_errors(path):
        for folder, names in walk_folder(path, _SEARCH_DEPTH):
            originals += [folder / name for name in names if is_harness_file(folder / name)]
            if folder == path or MANIFEST not in names:
                continue
            if read_manifest(folder).request:
                originals.append(folder)
            else:
                reports.append(folder)
    # A report kept beside its inputs only repeats them, and may be out of date.
    return originals if originals else reports


def _prefer_written_replies(tasks: list[Run]) -> tuple[list[Run], list[Message]]:
    """Drop a type's likelihood task if the same model also wrote replies to that type.

    One lm-eval command may run a type both ways, and a question can have only one reply.
    """
    setups = [next(iter(run.provenance.setups.items())) for run in tasks]
    written = {
        (run.provenance.model.name, kind)
        for run, (kind, setup) in zip(tasks, setups, strict=True)
        if not setup.by_likelihood
    }
    kept, notes = [], []
    for run, (kind, setup) in zip(tasks, setups, strict=True):
        if setup.by_likelihood and (run.provenance.model.name, kind) in written:
            notes.append(Message("likelihood_left_out", task=setup.task, type=kind.value))
        else:
            kept.append(run)
    return kept, notes


def _is_made_whole(notice: Message, run: Run) -> bool:
    """Whether a notice says that a task asked part of a type, and the run has the other parts."""
    if notice.code != "task_chose_rows":
        return False
    kind = QuestionType(notice.values["type"])
    return len(run.answers(kind)) == run.provenance.data.size(kind)


def _is_confirmed(run: Run, kind: QuestionType) -> bool:
    """Whether a type's questions are known to be the workbook's.

    Rows with their own keys pass only as a whole type, whose groups and keys match the workbook's.
    """
    questions = [question for question, _ in run.answers(kind)]
    if not any(question.has_own_key for question in questions):
        return True
    sha256 = run.provenance.data.hashes.get(kind)
    if not sha256 or len(questions) != run.provenance.data.size(kind):
        return False
    expected = load_exact_workbook(kind, sha256).questions
    ours, theirs = (Counter((q.group, q.answer) for q in side) for side in (questions, expected))
    return ours == theirs


def _with_keys_of(book: Workbook, run: Run) -> Run:
    """Take a workbook's keys, unless it also differs in what the model or the judge was shown."""
    if has_rows_of_a_task(run.provenance):  # its YAML chose the keys
        return run
    data, theirs = run.provenance.data, {question.id: question for question in book.questions}
    asked = [question for question, _ in run.answers(book.type) if not question.has_own_key]
    changed = [
        q.id
        for q in asked
        if q.id not in theirs or _what_was_shown(q) != _what_was_shown(theirs[q.id])
    ]
    if changed and data.edition == "demo":
        return run  # a demo run has nothing to do with the user's copy of PediaBench
    if changed:
        edition = edition_of(book.type, data.hashes[book.type])
        return run.with_notes(
            Message("workbook_not_used", file=str(book.path), edition=edition, ids=some(changed))
        )
    rekeyed = [q.id for q in asked if q.answer != theirs[q.id].answer]
    if not rekeyed:
        return run
    provenance = run.provenance.model_copy(update={"data": combine_versions([data, book.version])})
    note = Message("keys_replaced", count=len(rekeyed), file=str(book.path), ids=some(rekeyed))
    questions = {**run.questions, **{q.id: theirs[q.id] for q in asked}}
    return replace(run, questions=questions, provenance=provenance.with_notes(note), folder=None)


def _what_was_shown(question: Question) -> tuple[object, ...]:
    """Return what the model saw, and the reference that a judge's grade rests on."""
    reference = question.answer if question.type in JUDGED_TYPES else ""
    return question.text, question.options, question.candidates, reference
