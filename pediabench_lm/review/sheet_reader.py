"""Reading people's grades from sheets, as their spreadsheet programs saved them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, Edition, Question, Reply
from pediabench_lm.core.rows import Row
from pediabench_lm.core.text import comparable, encodable, excerpt
from pediabench_lm.core.xlsx import Unreadable
from pediabench_lm.review.records import PersonsGrade, text_fingerprint
from pediabench_lm.review.sheet_columns import (
    ANSWER,
    CODE,
    GRADE,
    QUESTION,
    RATER,
    REFERENCE,
    GradeColumn,
    ReviewLayout,
    continued,
    continues_in,
    grade_columns,
    question_fingerprint,
    read_code,
)
from pediabench_lm.scoring.rules import answer_in
from pediabench_lm.sheets.entries import (
    call_failed,
    check_grade_scale,
    question_rows,
    read_grade,
    read_id,
    short_text,
)
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.linking import link_questions, open_workbooks
from pediabench_lm.sheets.names import Column, type_named

_LONGEST_NAME = 80
_LOOKS_LIKE_A_GRADE = re.compile(r"\d{1,2}(?:[.,]\d+)?分?")


class SheetGrade(NamedTuple):
    """A rater's cell, with what it grades and where it stands."""

    grade: PersonsGrade
    question: Question
    answer: str
    edition: Edition | None  # None where the caller knew the question
    row: Row
    column: str


class _Answer(NamedTuple):
    blank: PersonsGrade
    question: Question
    text: str
    edition: Edition | None
    fault: Message | None = None  # why its grades cannot be used


def read_reviews(
    paths: Iterable[str | Path], known: Mapping[str, Question] | None = None
) -> tuple[list[SheetGrade], list[Message]]:
    """Read every rater's cells, with warnings. Ids that are not `known` come from the workbooks."""
    given = [Path(path).expanduser() for path in paths]
    files = list({path.resolve(): path for path in given}.values())  # each file once
    cells: dict[object, SheetGrade] = {}
    notices: list[Message] = []
    for path, name in zip(files, _file_names(files), strict=True):
        notes = Notes(encodable(path.name))
        found = _read_file(path, name, known or {}, notes)
        if all(cell.grade.score is None for cell in found):
            notes.add(Message("review_file_blank"))
        notices += notes.written()
        for cell in found:
            first = cells.setdefault(cell.grade.cell, cell)
            if first.grade.score is None:
                cells[cell.grade.cell] = cell
            elif cell.grade.score not in (None, first.grade.score):
                cell.row.fail(
                    cell.column,
                    f"differs from the grade that {cell.grade.rater} gave the same answer in "
                    f"{first.row.origin.path.name}, {first.row.place(first.column)}. Remove one, "
                    f"or name each row's rater in a column {RATER}.",
                )
    if all(cell.grade.score is None for cell in cells.values()):
        why = "".join(f" {n}" for n in notices if n.values["note"].code != "review_file_blank")
        raise InputError(
            f"{', '.join(map(str, files))} holds no ES or CA answer that people have graded.{why} "
            f"Fill in the column {GRADE}, or add a column {Column.GRADE}, with 0 to 5 for ES "
            "and 0 to 10 for CA."
        )
    return list(cells.values()), notices


def _file_names(files: Sequence[Path]) -> list[str]:
    """Name each file's rater after it, with as much of its path as tells it from the others."""
    stems = [path.stem for path in files]
    with_folders = [f"{path.resolve().parent.name}/{path.stem}" for path in files]
    names = []
    for path, stem, with_folder in zip(files, stems, with_folders, strict=True):
        if stems.count(stem) == 1:
            names.append(stem)
        elif with_folders.count(with_folder) == 1:
            names.append(with_folder)
        else:
            names.append(str(path))
    return names


def _read_file(
    path: Path, name: str, known: Mapping[str, Question], notes: Notes
) -> list[SheetGrade]:
    rows = read_rows(path, notes, ReviewLayout())
    tables: dict[int, list[Row]] = {}
    for row in rows:
        tables.setdefault(id(row.columns), []).append(row)  # rows under one header share `columns`
    cells: list[SheetGrade] = []
    for table in tables.values():
        sheet = table[0].origin.sheet
        # A copy of the sheet within the file is another rater's.
        rater = name if sheet == rows[0].origin.sheet else f"{name}: {sheet}"
        cells += _read_table(table, rater, known, notes)
    picked = [cell for cell in cells if not cell.grade.drawn]  # a drawn sheet shows its scale
    check_grade_scale([(cell.grade.score or 0, cell.row, cell.column) for cell in picked])
    return cells


def _read_table(
    rows: Sequence[Row], default_rater: str, known: Mapping[str, Question], notes: Notes
) -> Iterator[SheetGrade]:
    """Yield the cells under one header. Of a drawn sheet, the blank ones count too."""
    columns, doubtful = grade_columns(rows[0].columns)
    for heading in doubtful:
        if any(_LOOKS_LIKE_A_GRADE.fullmatch(comparable(_text(row, heading))) for row in rows):
            notes.add(Message("review_column_unread", name=heading))

    def is_graded(row: Row) -> bool:
        return any(short_text(row, column.heading) for column in columns)

    is_drawn = CODE in rows[0].columns
    graded = [row for row in rows if is_graded(row)]
    answers = _drawn_answers(rows) if is_drawn else _picked_answers(graded, known, notes)
    answered = set()
    for row, answer in answers:
        answered.add(row.number)
        if answer.fault and is_graded(row):
            notes.add(answer.fault, row)
        for column in columns or [GradeColumn(GRADE, comments=(), is_plain=True)]:
            cell = _grade(row, column, answer, default_rater)
            if is_drawn or cell.grade.score is not None:
                yield cell
    for row in graded:
        if row.number not in answered:
            notes.add(Message("review_row_left_out"), row)


def _grade(row: Row, column: GradeColumn, answer: _Answer, default_rater: str) -> SheetGrade:
    score = None if answer.fault else read_grade(row, answer.blank.type, column.heading)
    rater = _text(row, RATER).strip() or default_rater
    if not column.is_plain:
        rater = f"{rater}: {column.heading}"
    comment = "\n".join(filter(None, (_text(row, heading).strip() for heading in column.comments)))
    filled = {"rater": excerpt(rater, _LONGEST_NAME), "score": score, "comment": encodable(comment)}
    grade = answer.blank.model_copy(update=filled)
    return SheetGrade(grade, answer.question, answer.text, answer.edition, row, column.heading)


def _text(row: Row, column: str) -> str:
    """Read a cell as free text, which may look like a formula or an error."""
    value = row.value(column)
    if isinstance(value, Unreadable):
        return value.formula
    return "" if value is None else str(value).replace("\r\n", "\n").replace("\r", "\n")


def _drawn_answers(rows: Sequence[Row]) -> Iterator[tuple[Row, _Answer]]:
    """Yield the answers in a sheet that `pediabench review` wrote."""
    for row in rows:
        if not (row.has(CODE) or (row.has(ANSWER) and row.has(Column.KEY))):
            continue  # a remark or a sum below the table
        blank, drawn_question = read_code(row)
        text = _whole_text(row, ANSWER, ANSWER)
        asked = _whole_text(row, QUESTION, QUESTION)
        reference = _whole_text(row, Column.KEY, REFERENCE)
        question = Question(blank.id, blank.type, None, asked, reference)
        fault = None
        if text_fingerprint(text) != blank.answer:
            fault = Message("review_answer_edited")
        elif question_fingerprint(question) != drawn_question:
            fault = Message("review_question_edited")
        edition = blank.drawn.edition if blank.drawn else None
        yield row, _Answer(blank, question, text, edition, fault)


def _whole_text(row: Row, column: str, heading: str) -> str:
    """Join a long text with its parts in other columns."""
    text, part = _text(row, column), 1
    while True:
        following = continued(heading, part)
        if not text.endswith(continues_in(following)):
            return text
        text = text.removesuffix(continues_in(following)) + _text(row, following)
        part += 1


def _picked_answers(
    rows: Sequence[Row], known: Mapping[str, Question], notes: Notes
) -> Iterator[tuple[Row, _Answer]]:
    """Yield the answers in any other sheet, such as a report's workbook."""
    rows = [row for row in rows if _is_essay_or_case(row) and not call_failed(row)]
    for row, question, edition in _questions(rows, known, notes):
        text = answer_in(Reply(_text(row, Column.REPLY)))
        if text and question.type in JUDGED_TYPES:
            answer, length = text_fingerprint(text), len(text)
            blank = PersonsGrade(
                id=question.id, type=question.type, answer=answer, characters=length
            )
            yield row, _Answer(blank, question, text, edition)


def _is_essay_or_case(row: Row) -> bool:
    """Whether a row is ES or CA, or of an unreadable type, for which linking names the cell."""
    match = read_id(row)
    return type_named(match[1] if match else short_text(row, Column.TYPE)) in (*JUDGED_TYPES, None)


def _questions(
    rows: Sequence[Row], known: Mapping[str, Question], notes: Notes
) -> Iterator[tuple[Row, Question, Edition | None]]:
    """Find each row's question: among the known ones, or else in the workbooks."""
    by_model: dict[str, list[Row]] = {}
    for row in rows:
        match = read_id(row)
        if match and match[0] in known:
            yield row, known[match[0]], None
        elif "Outcome" in row.columns and not row.has(Column.KEY):
            row.fail(
                Column.KEY,
                "is empty, so the report does not show which data it is from. Use a report that "
                "has its question text, or give this one to `pediabench report RUN --review`.",
            )
        else:  # each model's rows apart, since a reference links to its question only once
            by_model.setdefault(short_text(row, Column.MODEL), []).append(row)
    for own in by_model.values():
        entries = question_rows(own, notes)
        for kind, book in open_workbooks(entries, notes).items():
            of_type = [entry for entry in entries if entry.type is kind]
            for entry, question in zip(of_type, link_questions(of_type, book, notes), strict=True):
                yield entry.row, question, book.edition
