"""A task's questions: the workbooks', or those that its YAML's dataset and process_docs give.

Rows say which data they are from, but anyone can edit them. So they count as a workbook's only
after they have been compared with it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import datasets

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import DataVersion, Edition, Group, Question, QuestionType
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.text import comparable, excerpt, fingerprint
from pediabench_lm.dataset.convert import SPLIT, from_document, to_document
from pediabench_lm.dataset.options import LABELS
from pediabench_lm.dataset.shuffling import shuffled
from pediabench_lm.dataset.workbooks import (
    Workbook,
    load_exact_workbook,
    load_workbook,
    version_of,
)
from pediabench_lm.harness.options import refuse_keys
from pediabench_lm.harness.task_config import Config, example_split, refusal

Document = dict[str, Any]
_Rows = dict[str, tuple[Question, Document]]  # by id: each question, and the row that it is from

_OUR_ARGUMENTS = ("group", "shuffled")  # in dataset_kwargs
_COLUMNS = ("id", "type", "question", "answer")
_LIST_COLUMNS = ("labels", "options", "blanks", "candidates", "pair_answers")


@dataclass(frozen=True)
class QuestionSet:
    """A task's questions of one type, and the data that they are from."""

    type: QuestionType
    edition: Edition
    sha256: str
    size: int  # of that data, before any are left out
    questions: Mapping[str, Question]  # by id, as they are shown
    documents: Mapping[str, Document]  # the same as rows, with any columns that the user added
    is_from_workbook: bool = True

    @property
    def version(self) -> DataVersion:
        return version_of(self.type, self.sha256, self.edition, self.size)


@dataclass(frozen=True)
class TaskData:
    """All that a task asks, and its own few-shot examples if it has a split for them."""

    sets: Mapping[QuestionType, QuestionSet]
    examples: Sequence[Document] = ()
    group: Group | None = None  # if only one disease group is asked
    is_shuffled: bool = False

    def asked(self, kind: QuestionType) -> list[Question]:
        """List the questions of a type that a run without a limit asks."""
        return [q for q in self.sets[kind].questions.values() if self.group in (None, q.group)]

    def documents(self) -> list[Document]:
        """List the rows of all those questions, type by type."""
        return [self.sets[k].documents[q.id] for k in self.sets for q in self.asked(k)]


def load_task_data(config: Config, kinds: Sequence[QuestionType]) -> TaskData:
    """Load the questions of some types, as a task's YAML asks."""
    variant = config.get("dataset_kwargs") or {}
    if variant.get("group") not in (None, *Group):
        raise refusal(config, "group in dataset_kwargs", f"it must be one of {', '.join(Group)}")
    group = Group(variant["group"]) if variant.get("group") else None
    is_shuffled = bool(variant.get("shuffled"))

    sources = _own_sources(config, kinds)
    if sources or config.get("process_docs"):
        sets = _sets_from_rows(config, kinds, sources)
    else:
        sets = {kind: _whole_workbook(load_workbook(kind)) for kind in kinds}
    if is_shuffled:
        sets = {kind: _with_shuffled_options(part) for kind, part in sets.items()}

    split = example_split(config)
    examples = _rows_of_split(config, sources, split, "fewshot_split") if split else []
    data = TaskData(sets, examples, group, is_shuffled)
    if not data.documents():
        key = "process_docs" if config.get("process_docs") else _source_key(config)
        raise refusal(config, key, f"it leaves no question of type {', '.join(kinds)}")
    return replace(data, sets={kind: sets[kind] for kind in sets if data.asked(kind)})


def as_dataset(rows: Sequence[Document]) -> datasets.Dataset:
    """Make a dataset from rows whose columns may differ, as those of different types do."""
    names = dict.fromkeys(name for row in rows for name in row)
    empty: Document = {name: [] if name in _LIST_COLUMNS else None for name in names}
    return datasets.Dataset.from_list([empty | row for row in rows])


def question_in(row: Document, where: str) -> Question:
    """Read the question in a row that the user made. `where` names the row in errors."""
    lacking = [name for name in _COLUMNS if not row.get(name)]
    if lacking:
        raise InputError(
            f"{where} has no {', '.join(lacking)}. Rows need the columns that "
            "`pediabench data convert` writes."
        )
    filled = {name: value for name, value in row.items() if value not in (None, "")}
    question = from_document({"group": None} | filled, where)
    if not re.fullmatch(rf"{question.type}-[0-9]{{1,9}}", question.id):
        raise InputError(
            f"{where} has the id {excerpt(question.id)}. Write its type and a number, as in "
            f"{question.type}-0002."
        )
    if question.type is QuestionType.MC:
        if not set(question.options) <= set(LABELS) or len(question.options) < len(row["labels"]):
            raise InputError(f"{where} needs labels from {LABELS[0]} to {LABELS[-1]}, each once.")
        return replace(question, answer="".join(sorted(set(question.answer))))
    if question.type is QuestionType.PA:
        _check_pairs(question, where)
    return question


def _check_pairs(question: Question, where: str) -> None:
    """Refuse a key that no reply could match, or a change to `answer` that no score would show."""
    key = list(map(comparable, question.pair_answers))
    if list(map(comparable, question.answer.strip().split("\n"))) != key:
        raise InputError(
            f"{where} has an answer that differs from pair_answers. Write those in it, a line each."
        )
    if not set(key) <= set(map(comparable, question.candidates)):
        raise InputError(f"{where} has pair_answers that are not among its candidates. Add them.")


def _source_key(config: Config) -> str:
    keys = ("custom_dataset", "dataset_path")
    return next((key for key in keys if config.get(key)), "dataset_kwargs")


def _own_sources(config: Config, kinds: Sequence[QuestionType]) -> dict[QuestionType, Any]:
    """Open the dataset that the YAML names, for each type. It is empty if the YAML names none."""
    given = config.get("dataset_kwargs") or {}
    arguments = {name: value for name, value in given.items() if name not in _OUR_ARGUMENTS}
    refuse_keys(arguments, "dataset_kwargs")
    if config.get("custom_dataset"):
        return dict.fromkeys(kinds, config["custom_dataset"](**config["metadata"] | arguments))
    path = config.get("dataset_path")
    if not path:
        if arguments:
            name = next(iter(arguments))
            raise refusal(config, f"{name} in dataset_kwargs", "it needs a dataset_path")
        if config.get("test_split") not in (None, SPLIT):
            raise refusal(config, "test_split", f"PediaBench has only the split {SPLIT}")
        return {}
    try:
        return {kind: datasets.load_dataset(path, kind.value, **arguments) for kind in kinds}
    except Exception as error:  # each of its loaders has errors of its own
        raise refusal(config, "dataset_path", describe_error(error).rstrip(".")) from None


def _rows_of_split(
    config: Config, sources: Mapping[QuestionType, Any], split: str, key: str
) -> list[Document]:
    """Return a split's rows of the wanted types. A file may hold other types too."""
    if not sources:
        raise refusal(config, key, f"PediaBench has only the split {SPLIT}")
    rows = []
    for kind, source in sources.items():
        if not isinstance(source, Mapping):
            raise refusal(config, _source_key(config), "it must give its splits by their names")
        if split not in source:
            raise refusal(config, key, f"the dataset has no {split}, only {', '.join(source)}")
        other_types = [other.value for other in QuestionType if other is not kind]
        rows += [dict(row) for row in source[split] if row.get("type") not in other_types]
    return rows


def _sets_from_rows(
    config: Config, kinds: Sequence[QuestionType], sources: Mapping[QuestionType, Any]
) -> dict[QuestionType, QuestionSet]:
    """Read the rows that the user's dataset or process_docs gives, and find what data they are."""
    if sources:
        rows = _rows_of_split(config, sources, config.get("test_split") or SPLIT, "test_split")
    else:
        books = [_whole_workbook(load_workbook(kind)) for kind in kinds]
        rows = [row for book in books for row in book.documents.values()]
    key = _source_key(config)
    if config.get("process_docs") and rows:
        key, rows = "process_docs", list(config["process_docs"](as_dataset(rows)))

    found: dict[QuestionType, _Rows] = {kind: {} for kind in kinds}
    for number, row in enumerate(rows, 1):
        where = f"Task {config['task']}: row {number} from {key}"
        question = question_in(row, where)
        if question.type not in found:
            raise InputError(f"{where} is of type {question.type}, which this task does not ask.")
        if question.id in found[question.type]:
            raise InputError(f"{where} repeats the id {question.id}. Give each row its own.")
        found[question.type][question.id] = question, row
    return _with_their_origin({kind: part for kind, part in found.items() if part})


def _with_their_origin(found: Mapping[QuestionType, _Rows]) -> dict[QuestionType, QuestionSet]:
    """Label the rows as the workbooks' if those have them all, and else all as other data."""
    books = [book for kind, rows in found.items() if (book := _workbook_with(kind, rows))]
    is_mixed = len({book.edition == "demo" for book in books}) > 1
    if len(books) == len(found) and not is_mixed:
        return {
            b.type: _question_set(b.type, b.edition, b.sha256, len(b.questions), found[b.type])
            for b in books
        }
    sets = {}
    for kind, rows in found.items():
        content = fingerprint([to_document(rows[key][0]) for key in sorted(rows)])
        own = _question_set(kind, "modified", content, len(rows), rows)
        sets[kind] = replace(own, is_from_workbook=False)
    return sets


def _workbook_with(kind: QuestionType, rows: _Rows) -> Workbook | None:
    """Return the workbook that the rows name, if each of them is the same there."""
    _, first = next(iter(rows.values()))
    if not isinstance(first.get("data_sha256"), str):
        return None
    try:
        book = load_exact_workbook(kind, first["data_sha256"])
    except InputError:  # someone's own workbook, which is not here
        return None
    theirs = {question.id: _what_counts(question) for question in book.questions}
    is_same = all(_what_counts(q) == theirs.get(key) for key, (q, _) in rows.items())
    return book if is_same else None


def _what_counts(question: Question) -> Document:
    """Return all of a question that a prompt or a score can depend on."""
    return to_document(replace(question, explanation=""))


def _whole_workbook(book: Workbook) -> QuestionSet:
    rows: _Rows = {question.id: (question, {}) for question in book.questions}
    return _question_set(book.type, book.edition, book.sha256, len(rows), rows)


def _question_set(
    kind: QuestionType, edition: Edition, sha256: str, size: int, rows: _Rows
) -> QuestionSet:
    documents = {}
    for key, (question, row) in rows.items():
        given = {name: v for name, v in row.items() if v is not None or name not in _LIST_COLUMNS}
        documents[key] = given | to_document(question) | {"edition": edition, "data_sha256": sha256}
    questions = {key: question for key, (question, _) in rows.items()}
    return QuestionSet(kind, edition, sha256, size, questions, documents)


def _with_shuffled_options(part: QuestionSet) -> QuestionSet:
    questions = {key: shuffled(question) for key, question in part.questions.items()}
    documents = {key: part.documents[key] | to_document(q) for key, q in questions.items()}
    return replace(part, questions=questions, documents=documents)
