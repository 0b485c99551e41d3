"""Reading and locking a run folder, which holds replies and grades but no score.

Workbook questions are not stored: they are found again by the workbook's hash. A user's own
questions are stored, since their sheet may be edited or deleted.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.features import provided
from pediabench_lm.core.files import check_not_a_file, explain_write_errors
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import JUDGED_TYPES, DataVersion, Question, QuestionType, Reply
from pediabench_lm.core.text import excerpt
from pediabench_lm.dataset.convert import from_document
from pediabench_lm.dataset.own import OwnQuestions
from pediabench_lm.dataset.workbooks import load_exact_workbook
from pediabench_lm.runs.logs import (
    GRADES,
    READINGS,
    REPLIES,
    add_reply,
    read_grades,
    read_log,
    read_replies,
    reply_fingerprint,
)
from pediabench_lm.runs.manifest import Manifest, RunRequest, Size, is_run_folder, read_manifest
from pediabench_lm.runs.migrations import is_old_fault
from pediabench_lm.scoring.gaps import is_too_many
from pediabench_lm.scoring.run import Evidence, Judge, Run
from pediabench_lm.scoring.sampling import choose_questions, shard_of
from pediabench_lm.scoring.weights import read_table

QUESTIONS, TABLE = "questions.jsonl", "difficulty.json"

_QuestionsByType = Mapping[QuestionType, Sequence[Question]]


def log_files() -> tuple[str, ...]:
    """Return the names of all the JSONL files that a run folder can hold."""
    return REPLIES, GRADES, READINGS, QUESTIONS, *(kind.file for kind in _evidence_kinds())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create a folder and lock it, or refuse if another run or report is writing to it.

    The same thread may lock it again. The system releases the lock however the process ends.
    """
    from filelock import FileLock, Timeout  # slow, and reading a folder does not need it

    check_not_a_file(folder)
    with explain_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.resolve() / ".lock", timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run or report is writing to {folder}. Wait, or choose another `out`."
            ) from None
    try:
        yield
    finally:
        lock.release()


def read_folder(folder: Path) -> Run:
    """Read a run as it is scored: a planned question that has no reply counts as failed."""
    manifest = read_manifest(folder)
    run = read_replies_and_grades(folder, manifest)
    if not manifest.request:
        return run
    try:
        return as_planned(
            run, manifest.request, partial(_every_question, folder, manifest.provenance)
        )
    except InputError:
        if manifest.provenance.data.edition != "demo":
            raise
        return run.with_failed(_stored_questions(folder).values())  # the demo set has changed


def read_replies_and_grades(folder: Path, manifest: Manifest) -> Run:
    """Read all that the folder holds. A question that a filter blocked may have a later reply."""
    provenance = manifest.provenance
    stored, workbooks = _stored_questions(folder), _WorkbookQuestions(provenance)
    if provenance.data.is_own and (folder / REPLIES).exists():
        is_whole = len(stored) == sum(provenance.data.sizes.values())
        if manifest.request or is_whole:  # a copy of a part holds only that part's questions
            _checked_questions(folder, stored, provenance.data)
    questions, column, fingerprints, failed = {}, {}, {}, []
    replies: dict[str, Reply] = {}
    for where, line, reply in read_replies(folder):
        question = stored.get(line.id) or workbooks.find(line.id, where)
        if is_old_fault(reply, provenance.setups.get(question.type), provenance.model.backend):
            failed.append(question)
            continue
        add_reply(replies, line.id, reply, where)
        questions[line.id] = question
        if line.difficulty is not None:
            column[line.id] = line.difficulty
        if question.type in JUDGED_TYPES and replies[line.id] == reply:
            # A grade of format version 1 names the reply with its thinking.
            fingerprints[line.id] = [reply_fingerprint(text) for text in {reply.text, line.reply}]

    names = {*provenance.model.served_as, *(r.served_as for r in replies.values() if r.served_as)}
    model = provenance.model.model_copy(update={"served_as": tuple(sorted(names))})

    judges = manifest.judges
    grades = read_grades(folder, len(judges), questions, fingerprints)
    graded = list(zip(judges, grades, strict=True))
    scored = Judge(provenance.judge, manifest.judge_origin) if provenance.judge else None

    evidence = [kind.read(folder) for kind in _evidence_kinds()]
    run = Run(
        source=str(folder),
        provenance=provenance.model_copy(update={"model": model}),
        questions=questions,
        replies=replies,
        verdicts=next((verdicts for judge, verdicts in graded if judge == scored), {}),
        judge_origin=manifest.judge_origin,
        judge_rubric=next((judge.rubric for judge in judges if judge == scored), {}),
        table=read_table(folder / TABLE) if manifest.has_table else None,
        difficulty_column=column,
        column_meaning=manifest.column_meaning,
        other_verdicts=tuple(entry for entry in graded if entry[0] != scored),
        evidence={part.file: part for part in evidence if part},
        folder=folder.resolve(),
    )
    return run.with_failed(failed)


def as_planned(run: Run, request: RunRequest, load: Callable[[], _QuestionsByType]) -> Run:
    """Mark each planned question that has no reply as failed. `load` gives all the questions.

    A folder that is being grown is scored at its last size that has enough replies.
    """
    if _is_complete(run, request):
        return run
    every = load()
    planned = _planned(every, request, run.provenance)
    if not _has_enough(run, planned):
        for size in reversed(request.grown_from):
            smaller = _planned(every, size, run.provenance)
            if _has_enough(run, smaller):
                return _at_smaller_size(run, smaller, size, len(planned))
    return run.with_failed(planned)


def holds_own_questions(folder: Path) -> bool:
    """Whether a folder holds replies to a user's own questions."""
    has_replies = (folder / REPLIES).is_file() and (folder / REPLIES).stat().st_size > 0
    return has_replies and is_run_folder(folder) and read_manifest(folder).provenance.data.is_own


def read_own_questions(path: Path) -> OwnQuestions:
    """Read a user's own questions from their sheet, or from a run folder that holds them all."""
    if not path.is_dir():
        readers = provided("question_reader", "read_questions")
        if not readers:
            raise InputError(f"{path} is no run folder. Check the path.")
        own: OwnQuestions = readers[0](path)
        return own
    provenance = read_manifest(path).provenance if is_run_folder(path) else None
    if not (provenance and provenance.data.is_own):
        raise InputError(
            f"{path} is a folder, and holds no run of your own questions. Give their sheet for "
            "`questions`."
        )
    return _checked_questions(path, _stored_questions(path), provenance.data)


def _checked_questions(
    folder: Path, stored: Mapping[str, Question], data: DataVersion
) -> OwnQuestions:
    """Return a folder's own questions, and refuse them if they are not what the run asked."""
    own = OwnQuestions.of(stored.values(), data.name)
    if own.data != data or {question.id: question for question in own.questions} != stored:
        raise InputError(
            f"{folder / QUESTIONS} does not hold all of the run's questions as they were asked. "
            "Put back the file that the run wrote. To change a question, edit the sheet and run "
            "into a new folder."
        )
    return own


def _evidence_kinds() -> list[type[Evidence]]:
    return provided("evidence", "EVIDENCE")


def _stored_questions(folder: Path) -> dict[str, Question]:
    documents = (from_document(line.value, line.where) for line in read_log(folder / QUESTIONS))
    return {question.id: question for question in documents}


def _every_question(folder: Path, provenance: Provenance) -> _QuestionsByType:
    if provenance.data.is_own:
        by_type = read_own_questions(folder).by_type
        return {kind: by_type[kind] for kind in provenance.setups}
    hashes = provenance.data.hashes
    return {kind: load_exact_workbook(kind, hashes[kind]).questions for kind in provenance.setups}


def _is_complete(run: Run, size: Size) -> bool:
    """Whether every question has a reply. Counting them saves drawing the sample again."""
    counts = Counter(question.type for question in run.questions.values())
    for kind, setup in run.provenance.setups.items():
        available = run.provenance.data.size(kind)
        wanted = setup.sample or size.limit or available
        if counts[kind] < min(wanted, available):
            return False
    return True


def _planned(every: _QuestionsByType, size: Size, provenance: Provenance) -> list[Question]:
    chosen = choose_questions(every, size.limit, size.sample, provenance.seed or 0)
    return shard_of(chosen, provenance.shards.only if provenance.shards else None)


def _has_enough(run: Run, planned: Sequence[Question]) -> bool:
    """Whether every type has enough replies for a score."""
    asked = Counter(question.type for question in planned)
    failed = Counter(question.type for question in planned if question.id not in run.replies)
    return not any(is_too_many(failed[kind], count) for kind, count in asked.items())


def _at_smaller_size(run: Run, planned: Sequence[Question], size: Size, wanted: int) -> Run:
    """Leave out the replies beyond an earlier size: they are the quick ones, so no fair draw."""
    drawn = Counter(question.type for question in planned if size.sample)
    setups = {
        kind: setup.model_copy(update={"sample": drawn.get(kind)})
        for kind, setup in run.provenance.setups.items()
    }
    notice = Message("growth_unfinished", count=len(planned), wanted=wanted)
    smaller = run.without(run.replies.keys() - {question.id for question in planned})
    provenance = run.provenance.model_copy(update={"setups": setups, "failed": {}})
    return replace(smaller, provenance=provenance).with_failed(planned).with_notes(notice)


class _WorkbookQuestions:
    """Opens a workbook only when one of its questions is asked for."""

    def __init__(self, provenance: Provenance) -> None:
        hashes = {} if provenance.data.is_own else provenance.data.hashes
        self._unopened: dict[str, tuple[QuestionType, str]] = {
            kind.value: (kind, sha256) for kind, sha256 in hashes.items()
        }
        self._questions: dict[str, Question] = {}

    def find(self, question_id: str, where: str) -> Question:
        workbook = self._unopened.pop(question_id.partition("-")[0], None)
        if workbook:
            self._questions |= {q.id: q for q in load_exact_workbook(*workbook).questions}
        if question_id not in self._questions:
            raise InputError(
                f"{where}: {excerpt(question_id)} is no question of this run's data. "
                "Correct the id or remove the line."
            )
        return self._questions[question_id]
