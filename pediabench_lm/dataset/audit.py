"""Listing what is odd in a set of workbooks, by file and row. The listing quotes no question."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pediabench_lm.core.records import (
    JUDGED_TYPES,
    Edition,
    Question,
    QuestionType,
    combine_versions,
    edition_notices,
    row_of,
)
from pediabench_lm.core.text import comparable
from pediabench_lm.dataset.duplicates import Duplicate, DuplicateKind, bare_text, find_duplicates
from pediabench_lm.dataset.options import COPIED_OPTION
from pediabench_lm.dataset.sources import flagged_questions
from pediabench_lm.dataset.workbooks import Workbook, load_workbook

_LINE_WIDTH = 100
_QUESTION_ID = re.compile(r"\b[a-z]+-\d{4}\b")
_DUPLICATE_HEADINGS: Mapping[DuplicateKind, str] = {
    "duplicate": "Duplicates",
    "near_duplicate": "Near-duplicates",
    "conflict": "Conflicting keys",
    "shared_reference": "Different questions with one reference",
}


@dataclass(frozen=True)
class Finding:
    row: int
    reason: str


@dataclass(frozen=True)
class WorkbookAudit:
    """All that was found in one workbook."""

    workbook: Workbook  # it holds the repairs
    duplicates: tuple[Duplicate, ...]
    leaks: tuple[Finding, ...]
    repeated_options: tuple[Finding, ...]
    flags: tuple[Finding, ...]  # from data/flagged.json, for an official workbook only


@dataclass(frozen=True)
class Audit:
    edition: Edition
    workbooks: Mapping[QuestionType, WorkbookAudit]


def audit_data(source: str | Path | None = None) -> Audit:
    """Look for duplicates, leaked answers and other flaws in all five workbooks.

    `source` is a folder of workbooks or "demo", and defaults to PEDIABENCH_DATA.
    """
    workbooks = [load_workbook(question_type, source) for question_type in QuestionType]
    edition = combine_versions([workbook.version for workbook in workbooks]).edition
    return Audit(edition, {workbook.type: _audit_workbook(workbook) for workbook in workbooks})


def render_audit(audit: Audit) -> str:
    """The audit as text for the terminal."""
    lines = [f"Data audit. Edition: {audit.edition}."]
    lines += edition_notices(audit.edition)
    lines += [
        "Numbers are Excel rows; a pairing set goes by its first row. Only layout is repaired:",
        "every question listed here is still asked, and scored by the workbook's key.",
    ]
    for workbook_audit in audit.workbooks.values():
        lines += ["", *_workbook_lines(workbook_audit)]
    return "\n".join(lines)


def _audit_workbook(workbook: Workbook) -> WorkbookAudit:
    questions = workbook.questions
    flagged = flagged_questions() if workbook.edition == "official" else {}
    trimmed = {r.question_id for r in workbook.repairs if r.kind == COPIED_OPTION}
    return WorkbookAudit(
        workbook,
        duplicates=tuple(find_duplicates(questions)),
        leaks=_findings((q, _leak(q, q.id in trimmed)) for q in questions),
        repeated_options=_findings((q, _repeated_options(q)) for q in questions),
        flags=_findings((q, flagged.get(q.id)) for q in questions),
    )


def _findings(reasons: Iterable[tuple[Question, str | None]]) -> tuple[Finding, ...]:
    return tuple(Finding(row_of(question), reason) for question, reason in reasons if reason)


def _leak(question: Question, had_copied_option: bool) -> str | None:
    """How the question gives its answer away, or None if it does not."""
    if question.type in JUDGED_TYPES:
        quoted = _named_in(question.text, [question.answer])
        return "the question quotes its reference" if quoted else None
    if question.type is QuestionType.PA:
        pairs = zip(question.blanks, question.pair_answers, strict=True)
        named = any(
            _named_in(blank, question.candidates) == {bare_text(key)} for blank, key in pairs
        )
        return "a blank names its own answer and no other" if named else None
    if re.search(rf"(\(|答案[是为]?:?){question.answer}\)?[。.]?$", comparable(question.text)):
        return "the key is written at the end of the stem"
    if not question.options:
        return None
    if had_copied_option and list(question.options)[-1] in question.answer:
        return "the stem ended with a copy of the keyed option, which a repair removes"
    keyed = {bare_text(question.options[label]) for label in question.answer}
    named = _named_in(question.text, question.options.values()) == keyed
    return "the stem names the keyed option and no other" if named else None


def _named_in(text: str, answers: Iterable[str]) -> set[str]:
    """The answers that a text quotes. One character would match by chance."""
    quoting = bare_text(text)
    return {answer for answer in map(bare_text, answers) if len(answer) > 1 and answer in quoting}


def _repeated_options(question: Question) -> str | None:
    texts = {label: comparable(text) for label, text in question.options.items()}
    labels = [label for label, text in texts.items() if list(texts.values()).count(text) > 1]
    return f"options {', '.join(labels)}" if labels else None


def _workbook_lines(audit: WorkbookAudit) -> Iterator[str]:
    workbook = audit.workbook
    yield f"{workbook.path} ({len(workbook.questions):,} questions, {workbook.edition})"
    yield from _section("Repairs", [Finding(r.row, r.kind) for r in workbook.repairs])
    for kind, heading in _DUPLICATE_HEADINGS.items():
        if kind == "shared_reference" and workbook.type not in JUDGED_TYPES:
            continue
        found = [duplicate for duplicate in audit.duplicates if duplicate.kind == kind]
        yield f"  {heading}: {len(found):,}"
        yield from _wrap(", ".join(f"{row_of(d.first)}/{row_of(d.second)}" for d in found))
    yield from _section("Possible answer leaks", audit.leaks)
    if workbook.type is QuestionType.MC:
        yield from _section("Repeated options", audit.repeated_options)
    if workbook.edition == "official":
        # The pairs are listed above, so one line per kind of flaw is enough.
        flags = [Finding(f.row, _QUESTION_ID.sub("another", f.reason)) for f in audit.flags]
        yield from _section("Flagged questions", flags)


def _section(heading: str, findings: Iterable[Finding]) -> Iterator[str]:
    """A heading with a count, and then the rows for each reason."""
    rows: defaultdict[str, list[str]] = defaultdict(list)
    for finding in findings:
        rows[finding.reason].append(str(finding.row))
    yield f"  {heading}: {sum(map(len, rows.values())):,}"
    for reason, numbers in rows.items():
        yield from _wrap(f"{reason}: {', '.join(numbers)}")


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _LINE_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 6)
