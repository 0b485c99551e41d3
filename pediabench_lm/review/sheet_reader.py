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
from pediabench_lm.review import sheet_columns as names
from pediabench_lm.review.records import PersonsGrade, text_fingerprint
from pediabench_lm.review.sheet_columns import CODE, question_fingerprint, read_code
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
_NUMBER = re.compile(r"\d{1,2}(?:[.,]\d+)?分?")


class SheetGrade(NamedTuple):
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
    """Every rater's cells, and warnings. Ids that are not `known` come from the workbooks."""
    files = list({Path(p).expanduser().resolve(): Path(p).expanduser() for p in paths}.values())
    cells: dict[object, SheetGrade] = {}
    notices: list[Message] = []
    for path, name in zip(files, _file_names(files), strict=True):
        notes = Notes(encodable(path.name))
        found = list(read_review(path, name, known or {}, notes))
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
                    f"or name each row's rater in a column {names.RATER}.",
                )
    if all(cell.grade.score is None for cell in cells.values()):
        why = "".join(f" {n}" for n in notices if n.values["note"].code != "review_file_blank")
        raise InputError(
            f"{', '.join(map(str, files))} holds no ES or CA answer that people have graded.{why} "
            f"Fill in the column {names.GRADE}, or add a column {Column.GRADE}, with 0 to 5 for ES "
            "and 0 to 10 for CA."
        )
    return list(cells.values()), notices


def _file_names(files: Sequence[Path]) -> list[str]:
    """A file's name is its rater's, with as much of its path as tells it from the others."""
    ways = [(path.stem, f"{path.resolve().parent.name}/{path.stem}", str(path)) for path in files]
    return [
        next((n for i, n in enumerate(own) if [way[i] for way in ways].count(n) == 1), own[-1])
        for own in ways
    ]


def read_review(
    path: Path, name: str, known: Mapping[str, Question], notes: Notes
) -> Iterator[SheetGrade]:
    tables: dict[int, list[Row]] = {}
    for row in (rows := read_rows(path, notes, names.ReviewLayout())):
        tables.setdefault(id(row.columns), []).append(row)
    scores = []
    for table in tables.values():
        columns, doubtful = names.grade_columns(table[0].columns)
        for heading in doubtful:
            if any(_NUMBER.fullmatch(comparable(_text(row, heading))) for row in table):
                notes.add(Message("review_column_unread", name=heading))
        is_drawn, sheet = CODE in table[0].columns, table[0].origin.sheet
        # A copy of the sheet within the file is another rater's.
        file = name if sheet == rows[0].origin.sheet else f"{name}: {sheet}"
        graded = [row for row in table if any(short_text(row, c.heading) for c in columns)]
        answers = _drawn_answers(table) if is_drawn else _picked_answers(graded, known, notes)
        answered = set()
        for row, answer in answers:
            answered.add(row.number)
            if answer.fault and any(short_text(row, column.heading) for column in columns):
                notes.add(answer.fault, row)
            for column in columns or [names.GradeColumn(names.GRADE, (), True)]:
                cell = _grade(row, column, answer, file)
                if is_drawn or cell.grade.score is not None:
                    scores.append(cell.grade.score)
                    yield cell
        for row in graded:
            if row.number not in answered:
                notes.add(Message("review_row_left_out"), row)
    check_grade_scale([score for score in scores if score is not None], notes)


def _grade(row: Row, column: names.GradeColumn, answer: _Answer, file: str) -> SheetGrade:
    score = None if answer.fault else read_grade(row, answer.blank.type, column.heading)
    rater = _text(row, names.RATER).strip() or file
    rater = rater if column.is_plain else f"{rater}: {column.heading}"
    comment = "\n".join(filter(None, (_text(row, heading).strip() for heading in column.comments)))
    filled = {"rater": excerpt(rater, _LONGEST_NAME), "score": score, "comment": encodable(comment)}
    grade = answer.blank.model_copy(update=filled)
    return SheetGrade(grade, answer.question, answer.text, answer.edition, row, column.heading)


def _text(row: Row, column: str) -> str:
    """Free text, which may look like a formula or an error."""
    value = row.value(column)
    if isinstance(value, Unreadable):
        return value.formula
    return "" if value is None else str(value).replace("\r\n", "\n").replace("\r", "\n")


def _drawn_answers(rows: Sequence[Row]) -> Iterator[tuple[Row, _Answer]]:
    for row in rows:
        if not (row.has(CODE) or (row.has(names.ANSWER) and row.has(Column.KEY))):
            continue  # a remark or a sum below the table
        blank, shown = read_code(row)
        text = _whole_text(row, names.ANSWER, names.ANSWER)
        asked = _whole_text(row, names.QUESTION, names.QUESTION)
        reference = _whole_text(row, Column.KEY, names.REFERENCE)
        question = Question(blank.id, blank.type, None, asked, reference)
        fault = None
        if text_fingerprint(text) != blank.answer:
            fault = Message("review_answer_edited")
        elif question_fingerprint(question) != shown:
            fault = Message("review_question_edited")
        yield (
            row,
            _Answer(blank, question, text, blank.drawn.edition if blank.drawn else None, fault),
        )


def _whole_text(row: Row, column: str, heading: str) -> str:
    text, part = _text(row, column), 1
    while text.endswith(mark := names.continues_in(later := names.continued(heading, part))):
        text, part = text.removesuffix(mark) + _text(row, later), part + 1
    return text


def _picked_answers(
    rows: Sequence[Row], known: Mapping[str, Question], notes: Notes
) -> Iterator[tuple[Row, _Answer]]:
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
    """Or perhaps one, if its type cannot be read. Linking then names the cell."""
    match = read_id(row)
    return type_named(match[1] if match else short_text(row, Column.TYPE)) in (*JUDGED_TYPES, None)


def _questions(
    rows: Sequence[Row], known: Mapping[str, Question], notes: Notes
) -> Iterator[tuple[Row, Question, Edition | None]]:
    by_model: dict[str, list[Row]] = {}
    for row in rows:
        if (match := read_id(row)) and match[0] in known:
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
