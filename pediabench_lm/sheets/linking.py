"""Each row's question: found by id, or by its reference text, or else made from its own key."""

from collections.abc import Sequence

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.garbled import GARBLED_ADVICE, is_garbled
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import WEIGHTED_TYPES, Group, Question, QuestionType
from pediabench_lm.core.text import comparable, excerpt, fingerprint, printable
from pediabench_lm.dataset.options import LABELS
from pediabench_lm.dataset.workbooks import Workbook, load_exact_workbook, load_workbook
from pediabench_lm.sheets.entries import QuestionRow, read_group, short_text
from pediabench_lm.sheets.formats import Notes
from pediabench_lm.sheets.names import Column, group_named

_MOST_PAIRS = 26
_OPENING_LENGTH = 20
_SAME_OPENING = 70  # a similarity, of 100
_WHAT_TO_CHECK = (
    "Check that the rows were not shifted, and that PEDIABENCH_DATA is the sheet's data."
)


def open_workbooks(entries: Sequence[QuestionRow], notes: Notes) -> dict[QuestionType, Workbook]:
    """Load the workbooks that the rows need: a template's own, or else those in use."""
    books = _stamped_workbooks(entries, notes)
    needed = {e.type for e in entries if e.id or e.type not in WEIGHTED_TYPES}
    present = {entry.type for entry in entries}
    for kind in QuestionType:
        if kind in needed and kind not in books:
            books[kind] = load_workbook(kind)
    # ToF and MC rows with their own keys can be scored even if the download fails.
    try:
        for kind in WEIGHTED_TYPES:
            if kind in present and kind not in books:
                books[kind] = load_workbook(kind)
    except InputError:
        raise
    except PediaBenchError:
        notes.add(Message("sheet_no_workbooks"))
    mixes_demo = len({book.edition == "demo" for book in books.values()}) > 1
    first = next((entry for entry in entries if entry.stamp), None)
    if mixes_demo and first:
        first.row.fail(
            Column.STAMP,
            "names other data than the rest of the file uses, and the demo set is never mixed "
            "with PediaBench. Keep one template's rows in a file.",
        )
    return {kind: books[kind] for kind in QuestionType if kind in books}


def link_questions(
    entries: Sequence[QuestionRow], book: Workbook | None, notes: Notes
) -> list[Question]:
    """The question of each entry. All the entries are of one type."""
    found: dict[int, Question] = {}
    if book:
        found |= _by_id(entries, book)
        if book.type not in WEIGHTED_TYPES and len(found) < len(entries):
            found |= _by_reference(entries, book, {q.id for q in found.values()}, notes)
    for place, question in found.items():
        group = short_text(entries[place].row, Column.GROUP)
        if question.group and group and group_named(group) is not question.group:
            notes.add(Message("sheet_group_differs"), entries[place].row)
    own = [place for place in range(len(entries)) if place not in found]
    found |= zip(own, _from_own_keys([entries[place] for place in own]), strict=True)
    return [found[place] for place in range(len(entries))]


def _stamped_workbooks(
    entries: Sequence[QuestionRow], notes: Notes
) -> dict[QuestionType, Workbook]:
    """Load the workbooks that the rows' stamps name. One type's stamps must agree."""
    firsts: dict[QuestionType, QuestionRow] = {}
    for entry in entries:
        if entry.stamp is None:
            continue
        first = firsts.setdefault(entry.type, entry)
        if first.stamp != entry.stamp:
            entry.row.fail(
                Column.STAMP,
                f"names other data or another prompt than {first.row.place()} does. "
                "Keep one template's rows in a file.",
            )
    stamps = {kind: entry.stamp for kind, entry in firsts.items() if entry.stamp}
    if styles := sorted({stamp.style for stamp in stamps.values()}):
        notes.add(Message("sheet_from_template", styles=styles))
    return {kind: load_exact_workbook(kind, stamp.sha256) for kind, stamp in stamps.items()}


def _by_id(entries: Sequence[QuestionRow], book: Workbook) -> dict[int, Question]:
    """Find the question of each row with an id, by the row's place. Its cells must agree."""
    questions = {question.id: question for question in book.questions}
    found = {}
    for place, entry in enumerate(entries):
        if entry.id is None:
            continue
        question = questions.get(entry.id)
        if question is None:
            entry.row.fail(
                Column.ID, f"{entry.id} is no question of the {book.edition} data. {_WHAT_TO_CHECK}"
            )
        is_other_text = entry.key not in ("", question.answer)
        if is_other_text and comparable(entry.key) not in _key_forms(question):
            entry.row.fail(
                Column.KEY,
                f"is {excerpt(entry.key)}, but that of {entry.id} in the {book.edition} data is "
                f"{excerpt(question.answer)}. {_WHAT_TO_CHECK} "
                "An empty cell takes the workbook's key.",
            )
        if not _prompt_asks(entry.row.text(Column.PROMPT), question):
            entry.row.fail(
                Column.PROMPT,
                f"does not ask {entry.id} of the {book.edition} data. {_WHAT_TO_CHECK} "
                "Without that column, this is not checked.",
            )
        found[place] = question
    return found


def _key_forms(question: Question) -> set[str]:
    """The forms in which a sheet may hold a question's key, for comparing."""
    text = question.answer
    as_gbk = text.encode("gbk", "replace").decode("gbk")  # the characters that GBK lacks become ?
    return {comparable(form) for form in {text, printable(text), as_gbk}}


def _prompt_asks(prompt: str, question: Question) -> bool:
    """Whether a prompt holds the question's opening, or nearly. An empty one passes."""
    opening = question.text.partition("\n")[0][:_OPENING_LENGTH]
    if opening in prompt or not prompt.strip():
        return True
    from rapidfuzz import fuzz

    return fuzz.partial_ratio(comparable(opening), comparable(prompt)) >= _SAME_OPENING


def _by_reference(
    entries: Sequence[QuestionRow], book: Workbook, taken: set[str], notes: Notes
) -> dict[int, Question]:
    """Find the question of each row without an id by its reference, by the row's place.

    Questions that share a reference are taken in file order, those of the row's group first.
    """
    sharing: dict[str, list[Question]] = {}
    for question in book.questions:
        for form in _key_forms(question):
            sharing.setdefault(form, []).append(question)
    found = {}
    for place, entry in enumerate(entries):
        if entry.id:
            continue
        matches = sharing.get(comparable(entry.key), [])
        if free := [question for question in matches if question.id not in taken]:
            group = group_named(short_text(entry.row, Column.GROUP))
            found[place] = next((q for q in free if q.group is group), free[0])
            taken.add(found[place].id)
        else:
            code = "sheet_key_repeated" if matches else "sheet_key_unknown"
            notes.add(Message(code, edition=book.edition), entry.row)
    return found


def _from_own_keys(entries: Sequence[QuestionRow]) -> list[Question]:
    """Make questions for the rows that match none in a workbook.

    Their ids depend on the questions alone, so that two models' sheets pair up.
    """
    groups = [None if e.type is QuestionType.CA else read_group(e.row) for e in entries]
    keys = [comparable(entry.key) for entry in entries]
    series = fingerprint(list(zip(groups, keys, strict=True)))[:6]
    return [
        _from_own_key(entry, f"{entry.type}-{series}-{place:04d}", group)
        for place, (entry, group) in enumerate(zip(entries, groups, strict=True), 1)
    ]


def _from_own_key(entry: QuestionRow, question_id: str, group: Group | None) -> Question:
    if is_garbled(entry.key):
        entry.row.fail(Column.KEY, f"is {excerpt(entry.key)}. {GARBLED_ADVICE}")
    answers = tuple(entry.key.split("\n")) if entry.type is QuestionType.PA else ()
    if answers and not 2 <= len(answers) <= _MOST_PAIRS:
        entry.row.fail(
            Column.KEY, f"must list a set's 2 to {_MOST_PAIRS} answers, a line each. Correct it."
        )
    return Question(
        id=question_id,
        type=entry.type,
        group=group,
        text="",
        answer=entry.key,
        options=dict.fromkeys(LABELS, "") if entry.type is QuestionType.MC else {},
        blanks=("",) * len(answers),
        candidates=answers,
        pair_answers=answers,
    )
