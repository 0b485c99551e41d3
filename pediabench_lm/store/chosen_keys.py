"""Scoring a finished run by workbooks whose keys the user has corrected. The run is not changed."""

from dataclasses import replace

from pediabench_lm.core.notices import Notice, some
from pediabench_lm.core.records import JUDGED_TYPES, Question, combine_versions
from pediabench_lm.dataset import Workbook, load_workbook
from pediabench_lm.dataset.sources import edition_of, find_local_workbook
from pediabench_lm.scoring.run import Run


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
            Notice("workbook_not_used", file=str(book.path), edition=edition, ids=some(other))
        )
    rekeyed = [q.id for q in asked if q.answer != theirs[q.id].answer]
    if not rekeyed:
        return run
    provenance = run.provenance.model_copy(update={"data": combine_versions([data, book.version])})
    note = Notice("keys_replaced", count=len(rekeyed), file=str(book.path), ids=some(rekeyed))
    questions = {**run.questions, **{q.id: theirs[q.id] for q in asked}}
    return replace(run, questions=questions, provenance=provenance.with_notes(note), folder=None)


def _shown(question: Question) -> tuple[object, ...]:
    """What the model saw, and the reference that a judge's grade rests on."""
    reference = question.answer if question.type in JUDGED_TYPES else ""
    return question.text, question.options, question.candidates, reference
