"""Questions as the rows of typed Hugging Face datasets, in memory or as Parquet.

lm-eval logs these rows, so they are a stored format.
"""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import model_validator

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, read_bytes, utf8
from pediabench_lm.core.formats import AnyGroup, Record, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import write_output
from pediabench_lm.core.records import (
    FALSE,
    TRUE,
    Question,
    QuestionType,
    combine_versions,
    edition_notices,
)
from pediabench_lm.dataset.workbooks import Workbook, load_workbook

if TYPE_CHECKING:
    import datasets

SPLIT = "test"
_FORMAT_VERSION = 1
_CARD_MARK = "pediabench_format_version"  # shows that a README.md is our dataset card


class _Row(Record):
    id: str
    type: QuestionType
    group: AnyGroup | None
    question: str
    answer: str
    explanation: str = ""
    labels: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    blanks: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    pair_answers: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _key_fits(self) -> "_Row":
        fits = len(self.labels) == len(self.options)
        if self.type is QuestionType.TOF:
            fits = fits and self.answer in (TRUE, FALSE)
        elif self.type is QuestionType.MC:
            fits = fits and bool(self.answer) and set(self.answer) <= set(self.labels)
        elif self.type is QuestionType.PA:
            fits = fits and 0 < len(self.blanks) == len(self.pair_answers) == len(self.candidates)
        if not fits:
            raise ValueError("the key does not fit the question")
        return self


def to_document(question: Question) -> dict[str, Any]:
    """A question as a row of its dataset."""
    document: dict[str, Any] = {
        "id": question.id,
        "type": question.type.value,
        "group": question.group.value if question.group else None,
        "question": question.text,
        "answer": question.answer,
        "explanation": question.explanation,
    }
    if question.type is QuestionType.MC:
        document["labels"] = list(question.options)
        document["options"] = list(question.options.values())
        document["multi"] = question.multi
    if question.type is QuestionType.PA:
        document["blanks"] = list(question.blanks)
        document["candidates"] = list(question.candidates)
        document["pair_answers"] = list(question.pair_answers)
    return document


def from_document(document: Mapping[str, Any], where: str) -> Question:
    """Read a question back from its row. `where` names the file and line in errors."""
    row = validate(_Row, document, where)
    return Question(
        id=row.id,
        type=row.type,
        group=row.group,
        text=row.question,
        answer=row.answer,
        options=dict(zip(row.labels, row.options, strict=True)),
        blanks=row.blanks,
        candidates=row.candidates,
        pair_answers=row.pair_answers,
        explanation=row.explanation,
    )


def load_dataset(question_type: str, source: str | Path | None = None) -> "datasets.Dataset":
    """Load one question type (tof, mc, pa, es or ca) as a dataset.

    `source` is a folder of workbooks or "demo", and defaults to PEDIABENCH_DATA.
    """
    workbook = load_workbook(question_type, source)
    if workbook.edition == "modified":
        notice = Message("in_file", file=str(workbook.path), note=Message("modified"))
        warnings.warn(notice, stacklevel=2)
    return to_dataset(workbook)


def to_dataset(workbook: Workbook) -> "datasets.Dataset":
    """A workbook's questions as a dataset. Each row also says which data it is from."""
    import datasets

    origin = {"edition": workbook.edition, "data_sha256": workbook.sha256}
    documents = [to_document(question) | origin for question in workbook.questions]
    text = datasets.Value("string")
    typed = {list: datasets.Sequence(text), bool: datasets.Value("bool")}
    features = {name: typed.get(type(value), text) for name, value in documents[0].items()}
    dataset = datasets.Dataset.from_list(documents, datasets.Features(features))
    dataset.info.description = "".join(edition_notices(workbook.edition)) or "PediaBench"
    return dataset


def convert_workbooks(out: Path, source: str | Path | None = None) -> list[Workbook]:
    """Write all five datasets, so that `datasets.load_dataset(out, "mc")` opens them."""
    from pyarrow import parquet

    card = out / "README.md"
    if card.exists() and _CARD_MARK.encode() not in read_bytes(card, 16 * MEGABYTE):
        raise InputError(f"{card} exists and is not our dataset card. Choose another `out`.")
    workbooks = [load_workbook(kind, source) for kind in QuestionType]
    files = {card.name: utf8(_card(workbooks))}
    for workbook in workbooks:
        content = io.BytesIO()
        parquet.write_table(to_dataset(workbook).data.table, content)
        files[_parquet_name(workbook)] = content.getvalue()
    write_output(out, "datasets", files, unrecorded=list(files) if card.exists() else [])
    return workbooks


def _parquet_name(workbook: Workbook) -> str:
    return f"{workbook.type}/{SPLIT}.parquet"


def _card(workbooks: list[Workbook]) -> str:
    """The README.md, whose header tells `datasets` where the five datasets are."""
    edition = combine_versions([workbook.version for workbook in workbooks]).edition
    title = "PediaBench" if edition == "official" else f"PediaBench ({edition} data)"
    header = {
        "pretty_name": title,
        "language": ["zh"],
        "task_categories": ["question-answering"],
        "tags": ["medical", "pediatrics"],
        _CARD_MARK: _FORMAT_VERSION,
        "configs": [
            {
                "config_name": workbook.type.value,
                "data_files": [{"split": SPLIT, "path": _parquet_name(workbook)}],
                # datasets keys its cache by this entry: new data must not open as the old.
                "description": f"From the workbook with SHA-256 {workbook.sha256}",
            }
            for workbook in workbooks
        ],
    }
    terms = (
        "The demo questions are model-written, and no clinician has reviewed them."
        if edition == "demo"
        else "The questions are from PediaBench, by Zhang et al. (arXiv 2412.06287). They were "
        "published without a licence: **this folder is not for redistribution.**"
    )
    table = "\n".join(
        f"| `{book.type}` | {book.type.english} | {len(book.questions):,} | {book.edition} "
        f"| `{book.sha256}` |"
        for book in workbooks
    )
    notice = "".join(f"**{notice}**\n\n" for notice in edition_notices(edition))
    return f"""---
{yaml.safe_dump(header, sort_keys=False)}---

# {title}

{notice}Chinese pediatric questions, converted by pediabench-lm. {terms}

| config | type | questions | edition | workbook's SHA-256 |
|---|---|---|---|---|
{table}

Open one with `datasets.load_dataset(FOLDER, "mc", split="{SPLIT}")`.

Every row has `id` (its type and Excel row), `type`, `group` (the disease group's code, null for
cases), `question`, `answer`, `explanation`, `edition` and `data_sha256`. `mc` adds `labels`,
`options` and `multi`. `pa` adds `blanks`, `candidates` (in the order to show) and `pair_answers`.

Layout is repaired. No key is changed and no question is dropped; `pediabench data audit` lists
the known flaws.
"""
