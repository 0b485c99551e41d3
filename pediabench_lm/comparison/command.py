"""`pediabench compare` and `calibrate`, which take several models' runs."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pediabench_lm.cli.console import say, shell_words, show, warn
from pediabench_lm.cli.options import (
    ColumnOption,
    DifficultyOption,
    ReferenceOption,
    SeedOption,
    column_meaning,
)
from pediabench_lm.core.errors import InputError


def compare(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN RUN...", help="One run for each model.")
    ],
    difficulty: DifficultyOption = None,
    difficulty_column: ColumnOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Also write tables, figures, methods and a page, for a paper. One run is "
            "then enough.",
        ),
    ] = None,
    seed: SeedOption = 0,
    reference: ReferenceOption = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN", help="What the others are measured from; the first by default."
        ),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="What to call a run. Give one for each, in their order."),
    ] = None,
    paper_models: Annotated[
        bool,
        typer.Option("--paper-models", help="Add the paper's 20 models to the table."),
    ] = False,
    organization: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who ran the models, for the Every Eval Ever records."),
    ] = None,
    model_id: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=DEVELOPER/MODEL", help="A run's id in those records. May be repeated."
        ),
    ] = None,
) -> None:
    """Set runs side by side, and say which differences are real."""
    import pediabench_lm as pb
    from pediabench_lm.comparison.compare import Comparison
    from pediabench_lm.comparison.outputs import render_comparison, write_comparison
    from pediabench_lm.report.text import render_terminal

    if not out and (paper_models or organization or model_id):
        raise InputError(
            "--paper-models, --organization and --model-id change the files. Give --out DIR too."
        )
    options: dict[str, Any] = {
        "difficulty": difficulty,
        "difficulty_column": column_meaning(difficulty_column),
        "seed": seed,
        "reference": reference or (),
    }
    if out and len(runs) == 1 and not baseline:
        comparison = Comparison.of_one(pb.score(runs[0], **options), label)
    else:
        comparison = pb.compare(runs, baseline=baseline, labels=label, **options)
    is_alone = len(comparison.runs) == 1
    show(render_terminal(comparison.runs[0].card) if is_alone else render_comparison(comparison))
    if out:
        ids = {}
        for given in model_id or ():
            name, _, run_id = given.rpartition("=")
            ids[name] = run_id
        files = write_comparison(
            comparison, out, paper_models=paper_models, organization=organization, model_ids=ids
        )
        names = dict.fromkeys(path.relative_to(out.expanduser()).parts[0] for path in files)
        say(f"\nWrote to {out}: {', '.join(names)}")


def calibrate(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="The panel: one run for each model.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the table, as JSON.")],
) -> None:
    """Compute each question's difficulty from a panel of runs."""
    import pediabench_lm as pb
    from pediabench_lm.comparison.outputs import render_calibration

    table = pb.calibrate(runs, out)
    show(render_calibration(table))
    warn(*table.notices)
    show(f"\nWrote {table.title}. Use it with --difficulty {shell_words(str(out))}")


def add_commands(app: typer.Typer, data_app: typer.Typer) -> None:
    app.command()(calibrate)
    app.command()(compare)
