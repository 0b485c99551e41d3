"""`pediabench data fetch`, `convert` and `audit`. A feature may add to these commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pediabench_lm.cli.console import show, warn
from pediabench_lm.core.records import QuestionType, edition_notices

if TYPE_CHECKING:
    from pediabench_lm.dataset.workbooks import Workbook

app = typer.Typer(
    help="Fetch, convert or audit the workbooks, or find their questions in training files.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def fetch() -> None:
    """Find the five workbooks, and download any that is not here."""
    from pediabench_lm.dataset.workbooks import load_workbook

    _describe([load_workbook(kind) for kind in QuestionType])


@app.command()
def convert(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the datasets.")],
) -> None:
    """Write five Hugging Face datasets, as Parquet with a dataset card."""
    from pediabench_lm.dataset.convert import convert_workbooks

    _describe(convert_workbooks(out))
    show(f'\nOpen one with datasets.load_dataset({str(out)!r}, "mc", split="test")')


@app.command()
def audit() -> None:
    """List repairs, duplicates, conflicting keys and answer leaks, with row numbers."""
    from pediabench_lm.dataset.audit import audit_data, render_audit

    show(render_audit(audit_data()))


def _describe(workbooks: list["Workbook"]) -> None:
    for book in workbooks:
        show(
            f"{book.type.label:<3} {len(book.questions):>5,} questions  {book.edition}  {book.path}"
        )
    for edition in dict.fromkeys(book.edition for book in workbooks):
        warn(*edition_notices(edition))
