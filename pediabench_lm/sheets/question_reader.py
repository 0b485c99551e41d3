"""Reading a sheet of a user's own questions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Group, Question, QuestionType, group_called
from pediabench_lm.core.rows import Row, is_filled
from pediabench_lm.core.text import comparable, encodable, excerpt
from pediabench_lm.dataset.own import OwnQuestions, content_of
from pediabench_lm.sheets.entries import (
    FILL_IN,
    QuestionRow,
    read_type,
    short_text,
    truth_in,
)
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.names import Column, type_named
from pediabench_lm.sheets.official import repeats_official
from pediabench_lm.sheets.question_cells import cell_text, read_options, read_question
from pediabench_lm.sheets.question_columns import (
    Part,
    QuestionLayout,
    group_column,
    key_column,
    unread_headings,
)
from pediabench_lm.sheets.template import EXAMPLES

_LONGEST_NAME = 60  # of a group, or of the questions
_SECTION_NUMBER = re.compile(r"^\s*[一二三四五六七八九十\d]+\s*[、.．]")


def read_questions(path: Path) -> OwnQuestions:
    """Read the questions in an .xlsx, CSV or JSONL file."""
    notes = Notes(encodable(path.name))
    own, _ = own_questions(path, read_rows(path, notes, QuestionLayout()), notes)
    return OwnQuestions(own.data, own.by_type, notes.written())


def own_questions(
    path: Path, rows: Sequence[Row], notes: Notes
) -> tuple[OwnQuestions, list[tuple[QuestionRow, Question]]]:
    """Read a sheet's questions. Also return each one beside its row."""
    if notes.unread_tables:  # the total would leave its questions out, and still look whole
        raise InputError(
            f"{path}, sheet {notes.unread_tables[0]}: no header was found. If it holds questions, "
            "give it the header of the other sheets. If not, hide it or remove it."
        )
    typed = _without_examples(list(_typed_rows(rows, notes)), notes)
    if not typed:
        raise InputError(f"{path} has no questions under its header. Write one in each row.")
    groups = _read_groups(typed)
    questions = [read_question(r, kind, g) for (r, kind), g in zip(typed, groups, strict=True)]
    _refuse_repeats([row for row, _ in typed], questions)

    unread = dict.fromkeys(heading for row, _ in typed for heading in unread_headings(row))
    if unread:
        notes.add(Message("sheet_columns_unread", names=list(unread)))
    for (row, _), question in zip(typed, questions, strict=True):
        if repeats_official(question.text):
            notes.add(Message("sheet_repeats_official"), row)

    own = OwnQuestions.of(questions, excerpt(path.stem, _LONGEST_NAME))
    with_ids = {content_of(question): question for question in own.questions}
    return own, [
        (QuestionRow(row, kind, None, question.answer, None), with_ids[content_of(question)])
        for (row, kind), question in zip(typed, questions, strict=True)
    ]


def _typed_rows(rows: Sequence[Row], notes: Notes) -> Iterator[tuple[Row, QuestionType]]:
    """Yield each question's row with its type. Section headings and remarks are left out."""
    section: tuple[object, QuestionType] | None = None  # the last heading, with its table
    for row in rows:
        filled = {str(cell) for cell in row.cells if is_filled(cell)}
        heading = type_named(_SECTION_NUMBER.sub("", min(filled, default="")))
        if heading and len(filled) == 1:
            section = row.columns, heading
        elif row.has(Part.QUESTION) or row.has(key_column(row)) or row.has(Column.REPLY):
            above = section[1] if section and section[0] is row.columns else None
            yield row, read_type(row) or _unstated_type(row, above)
        elif read_options(row) or row.has(Part.CASE):
            row.fail(Part.QUESTION, "is empty. Put all of a question in one row.")
        else:
            notes.add(Message("sheet_row_without_question"), row)


def _unstated_type(row: Row, section: QuestionType | None) -> QuestionType:
    """The type of a row that states none: its section's or its sheet's, or else a plain one."""
    if Column.TYPE in row.columns:
        row.fail(Column.TYPE, f"is empty. {FILL_IN}")
    named = section or type_named(row.origin.sheet)
    if named:
        return named
    options, key = read_options(row), cell_text(row, key_column(row))
    if not options and truth_in(key) and not key.isdigit() and len(key.encode()) > 1:
        return QuestionType.TOF
    # A pairing set has as many lines as options.
    if options and len(cell_text(row, Part.QUESTION).split("\n")) != len(options):
        return QuestionType.TOF if all(map(truth_in, options.values())) else QuestionType.MC
    return row.fail(
        Column.TYPE, "is missing, and this row does not show its type. Add that column."
    )


def _without_examples(
    typed: list[tuple[Row, QuestionType]], notes: Notes
) -> list[tuple[Row, QuestionType]]:
    """Leave out the template's examples, unless the sheet has nothing else."""
    texts = {comparable(example[Part.QUESTION]) for example in EXAMPLES}
    own, examples = [], []
    for row, kind in typed:
        if comparable(row.text(Part.QUESTION)) in texts:
            examples.append(row)
        else:
            own.append((row, kind))
    for row in examples:
        notes.add(Message("sheet_example_left_out" if own else "sheet_only_examples"), row)
    return own or typed


def _read_groups(typed: Sequence[tuple[Row, QuestionType]]) -> list[Group | None]:
    """Each row's group. Names that differ only in case, width or spaces are one group."""
    names = [" ".join(cell_text(row, group_column(row)).split()) for row, _ in typed]
    keys = [comparable(name).casefold() for name in names]
    is_named = [bool(short_text(row, group_column(row))) for row, _ in typed]
    grouped = {kind for (_, kind), named in zip(typed, is_named, strict=True) if named}
    for (row, kind), name in zip(typed, names, strict=True):
        if kind in grouped and not name:
            row.fail(group_column(row), f"is empty, but other {kind.chinese} have one. {FILL_IN}")
        if len(name) > _LONGEST_NAME:
            row.fail(group_column(row), f"is no group's name. Keep to {_LONGEST_NAME} characters.")
    spelling = dict(sorted(zip(keys, names, strict=True), reverse=True))  # whatever the rows' order
    return [
        group_called(spelling[key]) if named else None
        for key, named in zip(keys, is_named, strict=True)
    ]


def _refuse_repeats(rows: Sequence[Row], questions: Sequence[Question]) -> None:
    """Refuse a question that is there twice: it would count twice, and perhaps with two keys."""
    seen: dict[object, Row] = {}
    for row, question in zip(rows, questions, strict=True):
        shown = (question.text, *question.options.values(), *sorted(question.candidates))
        first = seen.setdefault((question.type, *map(comparable, shown)), row)
        if first is not row:
            row.fail(
                Part.QUESTION,
                f"is the same question as in {first.place()}. Remove one of them. Replies by "
                "several models need a file each.",
            )
