"""Reading a workbook's questions. Layout is repaired; no key is changed, no question dropped."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import (
    FALSE,
    OBJECTIVE_TYPES,
    TRUE,
    DataVersion,
    Edition,
    Group,
    Question,
    QuestionType,
    combine_versions,
    question_id,
)
from pediabench_lm.core.rows import Layout, Origin, Row
from pediabench_lm.core.text import comparable, excerpt
from pediabench_lm.core.xlsx import read_known_sheets, read_sheets
from pediabench_lm.dataset.options import RepairedChoice, repair_choice
from pediabench_lm.dataset.sources import (
    DEMO,
    WorkbookFile,
    as_type,
    as_types,
    edition_of,
    find_exact_workbook,
    find_workbook,
)

# The columns, by their headings.
_GROUP, _QUESTION, _ANSWER, _EXPLANATION = "disease groups", "questions", "answers", "explanations"
_OPTIONS, _NUMBER, _CANDIDATE = "options", "question number", "disrupted answers"
_REQUIRED = {
    QuestionType.TOF: (_GROUP, _QUESTION, _ANSWER),
    QuestionType.MC: (_GROUP, _QUESTION, _OPTIONS, _ANSWER),
    QuestionType.PA: (_GROUP, _NUMBER, _QUESTION, _ANSWER, _CANDIDATE),
    QuestionType.ES: (_GROUP, _QUESTION, _ANSWER),
    QuestionType.CA: (_QUESTION, _ANSWER),
}
_MISSPELLING_CUTOFF = 85  # a RapidFuzz ratio, of 100
_LINE_BREAK = re.compile(r"\s*\n\s*")
_GROUPS = {name: group for group in Group for name in (group.chinese, group.value)}


@dataclass(frozen=True)
class Repair:
    """One thing that was mended in a question's layout."""

    question_id: str
    row: int
    kind: str


@dataclass(frozen=True)
class Workbook:
    """One question type's questions, and the file that they came from."""

    type: QuestionType
    path: Path
    sha256: str
    edition: Edition
    questions: tuple[Question, ...]
    repairs: tuple[Repair, ...]

    @property
    def version(self) -> DataVersion:
        return version_of(self.type, self.sha256, self.edition, len(self.questions))


def version_of(kind: QuestionType, sha256: str, edition: Edition, size: int) -> DataVersion:
    """One workbook's version. What a demo run lacks is counted against the whole demo set."""
    sizes = {} if edition == "official" else {kind: size}
    if edition == "demo":
        sizes = {other: len(load_questions(other, DEMO)) for other in QuestionType} | sizes
    return DataVersion(edition, {kind: sha256}, sizes)


def load_workbook(question_type: str, source: str | Path | None = None) -> Workbook:
    """One question type's workbook.

    Args:
        question_type: A QuestionType, or its name in any case: tof, mc, pa, es or ca.
        source: A folder of workbooks, or "demo". The default is PEDIABENCH_DATA.
    """
    return _parse(as_type(question_type), find_workbook(question_type, source))


def load_exact_workbook(question_type: str, sha256: str) -> Workbook:
    """The workbook with this hash, whichever data is chosen now."""
    return _parse(as_type(question_type), find_exact_workbook(question_type, sha256))


def load_questions(question_type: str, source: str | Path | None = None) -> tuple[Question, ...]:
    """One type's questions, in the workbook's order. The arguments are `load_workbook`'s."""
    return load_workbook(question_type, source).questions


def data_version(
    types: Iterable[str] = QuestionType, source: str | Path | None = None
) -> DataVersion:
    """The edition and hashes of the workbooks that these question types would use."""
    return combine_versions([load_workbook(kind, source).version for kind in as_types(types)])


@dataclass
class _QuestionLayout(Layout):
    required: tuple[str, ...]

    def column_named(self, heading: str) -> str | None:
        """Match a heading loosely, since cases differ and one official heading is misspelt."""
        from rapidfuzz import fuzz

        written, names = comparable(heading).lower(), (*self.required, _EXPLANATION)
        scores = {name: fuzz.ratio(written, comparable(name)) for name in names}
        best = max(names, key=lambda name: scores[name])
        return best if scores[best] >= _MISSPELLING_CUTOFF else None

    def is_enough(self, columns: set[str | None]) -> bool:
        return columns.issuperset(self.required)


@lru_cache(maxsize=20)
def _parse(kind: QuestionType, file: WorkbookFile) -> Workbook:
    questions, repairs = [], []
    edition = edition_of(kind, file.sha256)
    for rows in _rows_by_question(_read_rows(file, kind, edition), kind):
        question, repaired = _read_question(rows, kind)
        questions.append(question)
        repairs += [Repair(question.id, rows[0].number, repair) for repair in repaired]
        for row in rows:
            if kind in OBJECTIVE_TYPES and row.text(_ANSWER) != row.text(_ANSWER).strip():
                repairs.append(Repair(question.id, row.number, "spaces around the key"))
    if not questions:
        raise InputError(f"{file.path} has no questions under its header. Get the file again.")
    return Workbook(kind, file.path, file.sha256, edition, tuple(questions), tuple(repairs))


def _read_rows(file: WorkbookFile, kind: QuestionType, edition: Edition) -> list[Row]:
    """Read the rows of the sheet with the questions. Ids name rows, so there must be only one."""
    layout = _QuestionLayout(_REQUIRED[kind])
    if edition == "modified":
        sheets = read_sheets(file.content, file.path)
    else:
        sheets = read_known_sheets(file.content)
    visible = [sheet for sheet in sheets if not sheet.hidden]
    tables = {}
    for sheet in visible or sheets:
        rows = layout.rows(enumerate(sheet.rows, 1), Origin(file.path))
        if rows is not None:
            tables[sheet.name] = rows
    if not tables:
        raise InputError(
            f"{file.path}, row 1: the header needs the columns {', '.join(layout.required)}. "
            "Add or rename them."
        )
    if len(tables) > 1:
        names = ", ".join(tables)
        raise InputError(f"{file.path} has questions on several sheets ({names}). Keep one.")
    (table,) = tables.values()
    return [row for row in table if row.has(_QUESTION) or any(map(row.has, row.columns))]


def _required_text(row: Row, column: str) -> str:
    """A cell that must not be empty."""
    value = row.value(column)
    if isinstance(value, bool):
        return TRUE if value else FALSE
    text = row.text(column).strip()
    if not text:
        row.fail(column, "is empty. Fill it in.")
    return text


def _rows_by_question(rows: Iterable[Row], kind: QuestionType) -> Iterator[list[Row]]:
    """One row each, except that a PA set runs from 问题1 to the next."""
    if kind is not QuestionType.PA:
        yield from ([row] for row in rows)
        return
    current: list[Row] = []
    for row in rows:
        number = comparable(_required_text(row, _NUMBER)).removeprefix("问题")
        if number == "1" and current:
            yield current
            current = []
        if number != str(len(current) + 1):
            row.fail(
                _NUMBER,
                f"is {excerpt(row.text(_NUMBER))}, where 问题{len(current) + 1} or a new set's "
                "问题1 belongs. Renumber the set.",
            )
        current.append(row)
    if current:
        yield current


def _read_question(rows: list[Row], kind: QuestionType) -> tuple[Question, tuple[str, ...]]:
    """The question, and the repairs that it needed."""
    first = rows[0]
    group = None if kind is QuestionType.CA else _read_group(first)
    text, answer = _required_text(first, _QUESTION), _required_text(first, _ANSWER)
    explanation = "\n".join(filter(None, [row.text(_EXPLANATION).strip() for row in rows]))
    new = partial(Question, question_id(kind, first.number), kind, group, explanation=explanation)
    if kind is QuestionType.MC:
        choice = repair_choice(text, _required_text(first, _OPTIONS))
        key = _read_choice_key(first, choice)
        return new(text=choice.stem, answer=key, options=choice.options), choice.repairs
    if kind is QuestionType.PA:
        blanks, answers, candidates = _read_pairs(rows)
        text, answer = "\n".join(blanks), "\n".join(answers)
        return new(text, answer, blanks=blanks, candidates=candidates, pair_answers=answers), ()
    if kind is QuestionType.TOF and answer not in (TRUE, FALSE):
        first.fail(_ANSWER, f"is {excerpt(answer)}. Write {TRUE} or {FALSE}.")
    return new(text, answer), ()


def _read_group(row: Row) -> Group:
    name = _required_text(row, _GROUP)
    group = _GROUPS.get(name) or _GROUPS.get(comparable(name))
    if group is None:
        known = "、".join(group.chinese for group in Group)
        row.fail(_GROUP, f"is {excerpt(name)}, which is no disease group. Use one of {known}.")
    return group


def _read_choice_key(row: Row, choice: RepairedChoice) -> str:
    """Check an MC question's options, and return its key as sorted letters."""
    if len(choice.options) < 2 or not all(choice.options.values()):
        row.fail(_OPTIONS, "cannot be read. Put each on its own line, as 'A.text'.")
    if choice.stray_label:
        row.fail(
            _OPTIONS,
            f"has option {choice.stray_label} repeated or out of order. "
            "Label the options A, B, C in order.",
        )
    key = _required_text(row, _ANSWER)
    letters = set(comparable(key).upper()) - set(",、;")
    if not letters or not letters <= choice.options.keys():
        row.fail(
            _ANSWER,
            f"is {excerpt(key)}, which is not among the options {''.join(choice.options)}. "
            "Correct the key or the options' labels.",
        )
    return "".join(sorted(letters))


def _read_pairs(rows: list[Row]) -> tuple[tuple[str, ...], ...]:
    """Read and check a PA set's blanks, answers and candidates."""
    # Prompts and sheets give each blank and each answer one line.
    blanks, answers, candidates = (
        tuple(_LINE_BREAK.sub(" ", _required_text(row, column)) for row in rows)
        for column in (_QUESTION, _ANSWER, _CANDIDATE)
    )
    if len(rows) < 2:
        rows[0].fail(_NUMBER, "starts a set that has one pair. Add its other rows.")
    offered, group = Counter(map(comparable, candidates)), _read_group(rows[0])
    for row, answer in zip(rows, map(comparable, answers), strict=True):
        offered[answer] -= 1
        if offered[answer] < 0:
            row.fail(_ANSWER, f"is not among the set's '{_CANDIDATE}'. Add it there.")
        if row.has(_GROUP) and _read_group(row) is not group:
            row.fail(_GROUP, "differs from its set's first row. Make them the same.")
    return blanks, answers, candidates
