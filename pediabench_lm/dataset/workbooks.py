"""A workbook as questions. Layout is repaired; no key is changed and no question dropped."""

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
from pediabench_lm.core.text import comparable, excerpt, nfkc
from pediabench_lm.core.xlsx import read_known_sheets, read_sheets
from pediabench_lm.dataset.sources import (
    DEMO,
    WorkbookFile,
    as_type,
    as_types,
    edition_of,
    find_exact_workbook,
    find_workbook,
)

LABELS = "ABCDEFGHIJ"
COPIED_OPTION = "last option copied into the stem"

_LETTERS = "ABCDEFGHIJabcdefghijＡＢＣＤＥＦＧＨＩＪａｂｃｄｅｆｇｈｉｊ"
_PLAIN_LABELS = {letter: nfkc(letter).upper() for letter in _LETTERS}
_LETTER = f"[{_LETTERS}]"
_CAPITAL = "[A-JＡ-Ｊ]"
_SPACE = r"[^\S\n]{0,20}"
# The forms of a label, surest first. Inside a line only a full stop counts: 维生素C、 is no label.
_AT_LINE_START = re.compile(rf"^{_SPACE}[(（]?({_LETTER}){_SPACE}([.．。，,、:：)）])", re.M)
_INSIDE_LINE = re.compile(rf"(?<!维生素)({_CAPITAL}){_SPACE}([.．])(?=\s{{0,20}}\S)")
_WITHOUT_SEPARATOR = re.compile(rf"^{_SPACE}({_CAPITAL})()(?![A-Za-z])", re.M)
_TEXT = r"[.．]([^\nA-FＡ-Ｆ]+)"
_REGULAR = re.compile(rf"A{_TEXT}\nB{_TEXT}\nC{_TEXT}\nD{_TEXT}(?:\nE{_TEXT})?")


@dataclass(frozen=True)
class RepairedChoice:
    stem: str
    options: dict[str, str]
    repairs: tuple[str, ...]
    stray_label: str | None = None  # it opens a line, but is repeated or out of order


def repair_choice(stem: str, cell: str) -> RepairedChoice:
    """Read an options cell. With no label to be found, there are no options."""
    if regular := _REGULAR.fullmatch(cell):  # most cells, and there is nothing to repair
        texts = map(str.strip, filter(None, regular.groups()))
        options = dict(zip(LABELS, texts, strict=False))
        if LABELS[len(options) - 1] not in stem:
            return RepairedChoice(stem, options, ())
    sure = list(_AT_LINE_START.finditer(cell))
    marks = _find_labels(cell, sure)
    if not marks:
        return RepairedChoice(stem, {}, ())
    repairs = [repair for mark in marks for repair in _label_repairs(mark)]
    if tail := cell[: marks[0].start()].strip():
        stem += tail
        repairs.append("stem's tail among the options")

    options = {}
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(cell)], strict=True):
        label, text = _label(mark), cell[mark.end() : end].strip()
        if "\n" in text:
            text = _unwrap(text)
            repairs.append("wrapped option")
        if label in text and (repeated := re.match(rf"\d*{label}[.．](?=[^\x00-\x7f])", text)):
            text = text[repeated.end() :]
            repairs.append("label repeated in its option")
        options[label] = text
    if "".join(options) != LABELS[: len(options)]:
        repairs.append("label skipped")

    if (trimmed := _without_copied_option(stem, *list(options.items())[-1])) != stem:
        stem = trimmed
        repairs.append(COPIED_OPTION)
    used = {mark.start(1) for mark in marks}
    strays = [_label(mark) for mark in sure if mark.start(1) not in used and mark[2] in ".．"]
    return RepairedChoice(stem, options, tuple(dict.fromkeys(repairs)), *strays[:1])


def _label(mark: re.Match[str]) -> str:
    return _PLAIN_LABELS[mark[1]]


def _find_labels(cell: str, sure: list[re.Match[str]]) -> list[re.Match[str]]:
    """Each letter in turn, after the one before and ahead of any later letter that opens a line."""
    marks = sure.copy() if LABELS.startswith("".join(map(_label, sure))) else []
    in_turn = True  # the letter before this one was found
    for label in LABELS[len(marks) :]:
        start = marks[-1].end() if marks else 0
        ahead = [mark for mark in sure if mark.start() >= start]
        found = [mark for mark in ahead if _label(mark) == label]
        if not found and in_turn:
            end = min([len(cell)] + [mark.start() for mark in ahead if _label(mark) > label])
            unsure = (
                *_INSIDE_LINE.finditer(cell, start),
                *_WITHOUT_SEPARATOR.finditer(cell, start),
            )
            found = [mark for mark in unsure if _label(mark) == label and mark.start() < end]
        if not found and not ahead:
            break
        in_turn = bool(found)
        marks += found[:1]
    return marks


def _label_repairs(mark: re.Match[str]) -> Iterator[str]:
    if mark.re is _INSIDE_LINE:
        yield "options run together"
    if not mark[2]:
        yield "label without a separator"
    elif mark[2] not in ".．":
        yield "label with another separator"
    if mark[1].islower():
        yield "lower-case label"


def _unwrap(text: str) -> str:
    """Chinese wraps anywhere and takes no space; English words need theirs back."""
    joined = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    return re.sub(r"(?<=[A-Za-z])\n(?=[A-Za-z])", " ", joined).replace("\n", "")


def _without_copied_option(stem: str, label: str, text: str) -> str:
    for mark in re.finditer(rf"{label}{_SPACE}[.．]", stem) if label in stem else ():
        if mark.start() and comparable(stem[mark.end() :]) == comparable(text):
            return stem[: mark.start()].rstrip()
    return stem


_GROUP, _QUESTION, _ANSWER, _EXPLANATION = "disease groups", "questions", "answers", "explanations"
_OPTIONS, _NUMBER, _CANDIDATE = "options", "question number", "disrupted answers"
_REQUIRED = {
    QuestionType.TOF: (_GROUP, _QUESTION, _ANSWER),
    QuestionType.MC: (_GROUP, _QUESTION, _OPTIONS, _ANSWER),
    QuestionType.PA: (_GROUP, _NUMBER, _QUESTION, _ANSWER, _CANDIDATE),
    QuestionType.ES: (_GROUP, _QUESTION, _ANSWER),
    QuestionType.CA: (_QUESTION, _ANSWER),
}
_MISSPELLING_CUTOFF = 85
_LINE_BREAK = re.compile(r"\s*\n\s*")
_GROUPS = {name: group for group in Group for name in (group.chinese, group.value)}


@dataclass(frozen=True)
class Repair:
    question_id: str
    row: int
    kind: str


@dataclass(frozen=True)
class Workbook:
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
    return _parse(as_type(question_type), find_exact_workbook(question_type, sha256))


def load_questions(question_type: str, source: str | Path | None = None) -> tuple[Question, ...]:
    return load_workbook(question_type, source).questions


def data_version(
    types: Iterable[str] = QuestionType, source: str | Path | None = None
) -> DataVersion:
    return combine_versions([load_workbook(kind, source).version for kind in as_types(types)])


@dataclass
class _QuestionLayout(Layout):
    required: tuple[str, ...]

    def column_named(self, heading: str) -> str | None:
        """Headers differ in case, and one official header is misspelt."""
        from rapidfuzz import fuzz

        written, names = comparable(heading).lower(), (*self.required, _EXPLANATION)
        scores = {name: fuzz.ratio(written, comparable(name)) for name in names}
        best = max(scores, key=scores.__getitem__)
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
        for row in rows if kind in OBJECTIVE_TYPES else ():
            if (key := row.text(_ANSWER)) != key.strip():
                repairs.append(Repair(question.id, row.number, "spaces around the key"))
    if not questions:
        raise InputError(f"{file.path} has no questions under its header. Get the file again.")
    return Workbook(kind, file.path, file.sha256, edition, tuple(questions), tuple(repairs))


def _read_rows(file: WorkbookFile, kind: QuestionType, edition: Edition) -> list[Row]:
    """Ids name rows, so the questions must be on one sheet."""
    layout = _QuestionLayout(_REQUIRED[kind])
    if edition == "modified":
        sheets = read_sheets(file.content, file.path)
    else:
        sheets = read_known_sheets(file.content)
    tables = {
        sheet.name: rows
        for sheet in [sheet for sheet in sheets if not sheet.hidden] or sheets
        if (rows := layout.rows(enumerate(sheet.rows, 1), Origin(file.path))) is not None
    }
    if not tables:
        raise InputError(
            f"{file.path}, row 1: the header needs the columns {', '.join(layout.required)}. "
            "Add or rename them."
        )
    if len(tables) > 1:
        names = ", ".join(tables)
        raise InputError(f"{file.path} has questions on several sheets ({names}). Keep one.")
    return [
        row for row in tables.popitem()[1] if row.has(_QUESTION) or any(map(row.has, row.columns))
    ]


def _text(row: Row, column: str) -> str:
    """A cell that must not be empty."""
    if isinstance(value := row.value(column), bool):
        return TRUE if value else FALSE
    return row.text(column).strip() or row.fail(column, "is empty. Fill it in.")


def _rows_by_question(rows: Iterable[Row], kind: QuestionType) -> Iterator[list[Row]]:
    """One row each, except that a PA set runs from 问题1 to the next."""
    if kind is not QuestionType.PA:
        yield from ([row] for row in rows)
        return
    current: list[Row] = []
    for row in rows:
        number = comparable(_text(row, _NUMBER)).removeprefix("问题")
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
    text, answer = _text(first, _QUESTION), _text(first, _ANSWER)
    explanation = "\n".join(filter(None, [row.text(_EXPLANATION).strip() for row in rows]))
    new = partial(Question, question_id(kind, first.number), kind, group, explanation=explanation)
    if kind is QuestionType.MC:
        choice = repair_choice(text, _text(first, _OPTIONS))
        return new(choice.stem, _read_letters(first, choice), choice.options), choice.repairs
    if kind is QuestionType.PA:
        blanks, answers, candidates = _read_pairs(rows)
        return new("\n".join(blanks), "\n".join(answers), {}, blanks, candidates, answers), ()
    if kind is QuestionType.TOF and answer not in (TRUE, FALSE):
        first.fail(_ANSWER, f"is {excerpt(answer)}. Write {TRUE} or {FALSE}.")
    return new(text, answer), ()


def _read_group(row: Row) -> Group:
    name = _text(row, _GROUP)
    if not (group := _GROUPS.get(name) or _GROUPS.get(comparable(name))):
        known = "、".join(group.chinese for group in Group)
        row.fail(_GROUP, f"is {excerpt(name)}, which is no disease group. Use one of {known}.")
    return group


def _read_letters(row: Row, choice: RepairedChoice) -> str:
    if len(choice.options) < 2 or not all(choice.options.values()):
        row.fail(_OPTIONS, "cannot be read. Put each on its own line, as 'A.text'.")
    if choice.stray_label:
        row.fail(
            _OPTIONS,
            f"has option {choice.stray_label} repeated or out of order. "
            "Label the options A, B, C in order.",
        )
    key = _text(row, _ANSWER)
    letters = set(comparable(key).upper()) - set(",、;")
    if not letters or not letters <= choice.options.keys():
        row.fail(
            _ANSWER,
            f"is {excerpt(key)}, which is not among the options {''.join(choice.options)}. "
            "Correct the key or the options' labels.",
        )
    return "".join(sorted(letters))


def _read_pairs(rows: list[Row]) -> tuple[tuple[str, ...], ...]:
    # Prompts and sheets give each blank and each answer one line.
    blanks, answers, candidates = (
        tuple(_LINE_BREAK.sub(" ", _text(row, column)) for row in rows)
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
