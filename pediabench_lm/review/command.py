"""`pediabench review`."""

from pathlib import Path
from typing import Annotated

import typer

from pediabench_lm.cli.console import say, shell_words, show, warn
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import edition_notices


def add_commands(app: typer.Typer, data_app: typer.Typer) -> None:
    app.command()(review)


def review(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="One run for each model, best judged.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.xlsx", help="Where to write the sheet.")],
    answers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="How many to draw in all; 100, or 50 for each run."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed draws other answers.")] = 0,
) -> None:
    """Draw a blind sample of essay and case answers for clinicians to grade."""
    from pediabench_lm.report.plain_text import text_table
    from pediabench_lm.review import api
    from pediabench_lm.review.report_tables import sample_table

    sample = api.write_review(runs, out, answers=answers, seed=seed)
    show(text_table(sample_table(sample)))
    for edition in sorted({row.drawn.edition for row in sample.rows}):
        warn(*edition_notices(edition))
        if edition == "official":
            warn(Message("template_official_text"))
    say(
        f"\nWrote {out}. Give each rater a copy, and then, for each run:\n"
        f"  pediabench report {shell_words(str(runs[0]))} --review FILE.xlsx..."
    )
