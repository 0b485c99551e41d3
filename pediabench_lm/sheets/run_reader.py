"""Reading a sheet of replies as a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.garbled import is_garbled
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import ModelInfo, Provenance
from pediabench_lm.core.records import (
    FALSE,
    JUDGED_TYPES,
    TRUE,
    WEIGHTED_TYPES,
    DataVersion,
    JudgeIdentity,
    Question,
    QuestionType,
    Reply,
    Verdict,
    combine_versions,
)
from pediabench_lm.core.rows import Row
from pediabench_lm.core.text import encodable, excerpt
from pediabench_lm.core.xlsx import Unreadable
from pediabench_lm.core.xlsx_writer import CUT_MARK, MAX_CELL_LENGTH
from pediabench_lm.extract.pairs import read_pairs
from pediabench_lm.scoring.run import Run
from pediabench_lm.sheets.entries import (
    QuestionRow,
    call_failed,
    check_grade_scale,
    question_rows,
    read_difficulty,
    read_finish,
    read_grade,
    refuse_garbled,
    short_text,
)
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.linking import link_questions, open_workbooks
from pediabench_lm.sheets.names import Column
from pediabench_lm.sheets.official import has_own_questions
from pediabench_lm.sheets.question_cells import read_options
from pediabench_lm.sheets.question_columns import AnyReplyLayout, Part
from pediabench_lm.sheets.question_reader import own_questions

PEOPLE = JudgeIdentity("people")
_LONGEST_MODEL_NAME = 200

_Linked = list[tuple[QuestionRow, Question]]


@dataclass(frozen=True)
class _Answer:
    question: Question
    reply: Reply
    grade: float | None
    difficulty: float | None
    row: Row = field(compare=False)


def read_sheet(path: Path) -> Run:
    """Read replies to PediaBench or to the sheet's own questions, as .xlsx, CSV or JSONL."""
    notes = Notes(encodable(path.name))
    rows = read_rows(path, notes, AnyReplyLayout())
    read = _with_own_questions if has_own_questions(rows) else _with_workbook_questions
    data, linked = read(path, rows, notes)
    if not linked:
        raise InputError(f"{path} has no replies. Fill in its {Column.REPLY.value} column.")
    entries = [entry for entry, _ in linked]
    answers: dict[str, _Answer] = {}
    failed = []
    for kind in QuestionType:
        usable, lost = _sorted_out([pair for pair in linked if pair[0].type is kind], data, notes)
        failed += lost
        for answer in _answers(usable, notes):
            first = answers.setdefault(answer.question.id, answer)
            if first != answer:
                answer.row.fail(
                    Column.ID,
                    f"{answer.question.id} is in {first.row.place()} too, with a different reply "
                    "or grade. Remove one of the rows.",
                )
    grades = {key: answer.grade for key, answer in answers.items() if answer.grade is not None}
    check_grade_scale([(grade, answers[key].row, Column.GRADE) for key, grade in grades.items()])
    verdicts = {key: Verdict(grade, PEOPLE.backend) for key, grade in grades.items()}
    provenance = Provenance(
        model=ModelInfo(name=_model_name(entries)),
        data=data,
        template_styles={entry.type: entry.stamp.style for entry in entries if entry.stamp},
        judge=PEOPLE if verdicts else None,
        notices=notes.written(),
    )
    return Run(
        source=str(path),
        provenance=provenance,
        questions={key: answer.question for key, answer in answers.items()},
        replies={key: answer.reply for key, answer in answers.items()},
        verdicts=verdicts,
        difficulty_column={k: a.difficulty for k, a in answers.items() if a.difficulty is not None},
    ).with_failed(failed)


def _with_workbook_questions(
    path: Path, rows: Sequence[Row], notes: Notes
) -> tuple[DataVersion, _Linked]:
    entries = _without_empty_types(question_rows(rows, notes), notes)
    books = open_workbooks(entries, notes)
    linked: _Linked = []
    for kind in QuestionType:
        part = [entry for entry in entries if entry.type is kind]
        linked += zip(part, link_questions(part, books.get(kind), notes), strict=True)
    for entry, question in linked:
        if question.blanks and question.has_own_key:
            fix = "Give the row its question's id, or write each answer's text in the reply."
            _refuse_letters(entry.row, question, fix)
    return combine_versions([book.version for book in books.values()]), linked


def _with_own_questions(
    path: Path, rows: Sequence[Row], notes: Notes
) -> tuple[DataVersion, _Linked]:
    own, linked = own_questions(path, rows, notes)
    entries = [entry for entry, _ in linked]
    refuse_garbled(entries)
    for entry, question in linked:
        if question.blanks and not read_options(entry.row):
            _refuse_letters(entry.row, question, f"List what they stand for in {Part.OPTIONS}.")
    answered = {entry.type for entry in _without_empty_types(entries, notes)}
    return own.data, [(entry, question) for entry, question in linked if entry.type in answered]


def _refuse_letters(row: Row, question: Question, fix: str) -> None:
    """Refuse a PA reply that depends on the candidates' order, which the sheet does not give."""
    if call_failed(row):
        return
    reply, offered = _formula(row) or row.text(Column.REPLY), question.candidates
    first, second = (
        read_pairs(reply, question.blanks, order)[0]
        for order in (offered, offered[1:] + offered[:1])
    )
    if first != second:
        row.fail(Column.REPLY, f"answers with letters, whose order the sheet does not show. {fix}")


def _is_filled_in(entry: QuestionRow) -> bool:
    """Whether the row has a reply, a finish reason or a grade."""
    row = entry.row
    graded = entry.type in JUDGED_TYPES and short_text(row, Column.GRADE)
    return bool(row.has(Column.REPLY) or short_text(row, Column.FINISH) or graded)


def _without_empty_types(entries: Sequence[QuestionRow], notes: Notes) -> list[QuestionRow]:
    """Leave out the types that have no row filled in, with a warning."""
    asked = {entry.type for entry in entries if _is_filled_in(entry)}
    for kind in dict.fromkeys(entry.type for entry in entries if entry.type not in asked):
        notes.add(Message("sheet_type_empty", type=kind.value))
    return [entry for entry in entries if entry.type in asked]


def _sorted_out(linked: _Linked, data: DataVersion, notes: Notes) -> tuple[_Linked, list[Question]]:
    """Return the rows that hold a reply, and the questions whose reply failed or was damaged."""
    usable, failed = [], []
    for entry, question in linked:
        failure = _failure(entry.row)
        if failure:
            notes.add(failure, entry.row)
            failed.append(question)
        elif (entry.stamp or data.is_own) and not _is_filled_in(entry):
            notes.add(Message("sheet_no_reply"), entry.row)
        else:
            usable.append((entry, question))
    return usable, failed


def _failure(row: Row) -> Message | None:
    """Why a row does not hold what the model wrote, if it does not. That must not earn 0."""
    if call_failed(row):
        return Message("sheet_call_failed")
    reply = row.value(Column.REPLY)
    if not isinstance(reply, str):
        return None
    fills_cell = not row.origin.record and len(reply) == MAX_CELL_LENGTH
    if fills_cell or reply.endswith(CUT_MARK):
        return Message("sheet_reply_cut")
    return Message("sheet_reply_garbled") if is_garbled(reply) else None


def _answers(linked: _Linked, notes: Notes) -> Iterator[_Answer]:
    """Read each row's reply, grade and difficulty."""
    # A few formulas are replies that start with =. Many are a column that was never calculated.
    formulas = sum(1 for entry, _ in linked if _formula(entry.row))
    formulas_are_text = formulas <= max(1, len(linked) // 2)
    for entry, question in linked:
        row, kind = entry.row, entry.type
        text = _reply_text(entry, formulas_are_text, notes)
        grade = read_grade(row, kind) if kind in JUDGED_TYPES else None
        if grade and not text.strip():
            notes.add(Message("sheet_graded_empty_reply"), row)
        difficulty = read_difficulty(row) if kind in WEIGHTED_TYPES else None
        yield _Answer(question, Reply(text, read_finish(row) or "unknown"), grade, difficulty, row)


def _formula(row: Row) -> str:
    """The reply's formula, if its cell is one with no stored value, or else an empty text."""
    value = row.value(Column.REPLY)
    return value.formula if isinstance(value, Unreadable) else ""


def _reply_text(entry: QuestionRow, formulas_are_text: bool, notes: Notes) -> str:
    row = entry.row
    formula = _formula(row)
    if formula and formulas_are_text:
        notes.add(Message("sheet_formula_reply"), row)
        return formula
    value = row.value(Column.REPLY)
    if isinstance(value, bool) and entry.type is QuestionType.TOF:
        return TRUE if value else FALSE
    return row.text(Column.REPLY)


def _model_name(entries: Sequence[QuestionRow]) -> str | None:
    """The one model that the rows name, if they name any."""
    name = None
    for row in (entry.row for entry in entries if short_text(entry.row, Column.MODEL)):
        stated = excerpt(row.text(Column.MODEL), _LONGEST_MODEL_NAME)
        if name not in (None, stated):
            row.fail(
                Column.MODEL,
                f"is {stated}, and an earlier row's is {name}. Give each model a file of its own.",
            )
        name = stated
    return name
