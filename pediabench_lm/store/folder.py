"""Opening and locking a run folder. It holds replies and grades, and no score.

Workbook questions are not stored: they are found again by the workbook's hash.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import check_not_a_file, explain_write_errors
from pediabench_lm.core.formats import check_format_version, validate
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType, Reply
from pediabench_lm.core.text import excerpt
from pediabench_lm.dataset import load_exact_workbook
from pediabench_lm.dataset.documents import from_document
from pediabench_lm.scoring.difficulty import read_table
from pediabench_lm.scoring.review_records import PersonsGrade
from pediabench_lm.scoring.run import Judge, Run
from pediabench_lm.store.logs import (
    GRADES,
    REPLIES,
    add_reply,
    read_grades,
    read_log,
    read_replies,
    reply_fingerprint,
)
from pediabench_lm.store.manifest import Manifest, read_manifest
from pediabench_lm.store.migrations import is_old_fault
from pediabench_lm.store.planned import as_planned
from pediabench_lm.store.readings import READINGS
from pediabench_lm.store.variants import VARIANTS, read_variants

QUESTIONS, REVIEWS, TABLE = "questions.jsonl", "reviews.jsonl", "difficulty.json"
STORED_FILES = (REPLIES, GRADES, REVIEWS, READINGS, QUESTIONS, TABLE, VARIANTS)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A thread may lock a folder again. The system releases the lock however the process ends."""
    from filelock import FileLock, Timeout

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
    """The run as it is scored, with the questions that it was to ask and has no reply to."""
    manifest = read_manifest(folder)
    run = read_replies_and_grades(folder, manifest)
    if not manifest.request:
        return run
    try:
        return as_planned(run, manifest.request, partial(_every_question, manifest.provenance))
    except InputError:
        if manifest.provenance.data.edition != "demo":
            raise
        return run.with_failed(_stored_questions(folder).values())  # the demo set has changed


def read_replies_and_grades(folder: Path, manifest: Manifest) -> Run:
    """All that the folder holds. A question that a filter blocked may have a later reply."""
    origin = manifest.provenance
    stored, workbooks = _stored_questions(folder), _WorkbookQuestions(origin)
    questions, column, fingerprints, faults = {}, {}, {}, []
    replies: dict[str, Reply] = {}
    for where, line, reply in read_replies(folder):
        question = stored.get(line.id) or workbooks.find(line.id, where)
        if is_old_fault(reply, origin.setups.get(question.type), origin.model.backend):
            faults.append(question)
            continue
        add_reply(replies, line.id, reply, where)
        questions[line.id] = question
        if line.difficulty is not None:
            column[line.id] = line.difficulty
        if question.type in JUDGED_TYPES and replies[line.id] == reply:
            # A grade of format version 1 names the reply with its thinking.
            fingerprints[line.id] = [reply_fingerprint(text) for text in {reply.text, line.reply}]
    names = (*origin.model.served_as, *filter(None, (r.served_as for r in replies.values())))
    model = origin.model.model_copy(update={"served_as": tuple(sorted(set(names)))})
    judges, named = manifest.judges, manifest.provenance.judge
    graded = list(
        zip(judges, read_grades(folder, len(judges), questions, fingerprints), strict=True)
    )
    scored = named and Judge(named, manifest.judge_origin)
    run = Run(
        source=str(folder),
        provenance=origin.model_copy(update={"model": model}),
        questions=questions,
        replies=replies,
        verdicts=next((verdicts for judge, verdicts in graded if judge == scored), {}),
        judge_origin=manifest.judge_origin,
        judge_rubric=next((judge.rubric for judge in judges if judge == scored), {}),
        table=read_table(folder / TABLE) if manifest.has_table else None,
        difficulty_column=column,
        column_meaning=manifest.column_meaning,
        other_verdicts=tuple(entry for entry in graded if entry[0] != scored),
        variants=read_variants(folder),
        folder=folder.resolve(),
        reviews=tuple(_read_reviews(folder / REVIEWS)),
    )
    return run.with_failed(faults)


def _stored_questions(folder: Path) -> dict[str, Question]:
    documents = (from_document(line.value, line.where) for line in read_log(folder / QUESTIONS))
    return {question.id: question for question in documents}


def _every_question(provenance: Provenance) -> dict[QuestionType, Sequence[Question]]:
    hashes = provenance.data.hashes
    return {kind: load_exact_workbook(kind, hashes[kind]).questions for kind in provenance.setups}


def _read_reviews(path: Path) -> Iterator[PersonsGrade]:
    for line in read_log(path):
        check_format_version(line.value, path, PersonsGrade.latest_version())
        yield validate(PersonsGrade, line.value, line.where)


class _WorkbookQuestions:
    """Opens a workbook only when one of its questions is asked for."""

    def __init__(self, provenance: Provenance) -> None:
        self._unopened: dict[str, tuple[QuestionType, str]] = {
            kind.value: (kind, sha256) for kind, sha256 in provenance.data.hashes.items()
        }
        self._questions: dict[str, Question] = {}

    def find(self, question_id: str, where: str) -> Question:
        if workbook := self._unopened.pop(question_id.partition("-")[0], None):
            self._questions |= {q.id: q for q in load_exact_workbook(*workbook).questions}
        if question_id not in self._questions:
            raise InputError(
                f"{where}: {excerpt(question_id)} is no question of this run's data. "
                "Correct the id or remove the line."
            )
        return self._questions[question_id]
