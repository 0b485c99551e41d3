"""`pediabench data overlap`."""

from pathlib import Path
from typing import Annotated

import typer

from pediabench_lm.cli.console import progress, say, shell_words, show, warn


def overlap(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="JSONL, JSON, CSV, TSV or Parquet files, or folders of them. "
            "Text may be compressed as .gz, .bz2 or .zst.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the ids and their places.")
    ] = Path("overlap.json"),
) -> None:
    """Find the benchmark's questions in your training files."""
    from pediabench_lm.overlap.search import find_overlap, render_overlap

    with progress("Searching (MB)") as update:
        result = find_overlap(files, out, progress=update)
    show(f"{render_overlap(result)}\n\nWrote {out}")
    warn(*result.notices)
    if result.questions:
        say(
            "To score a run without these questions:\n"
            f"  pediabench report RUN --exclude {shell_words(str(out))}"
        )


def add_commands(app: typer.Typer, data_app: typer.Typer) -> None:
    data_app.command()(overlap)
