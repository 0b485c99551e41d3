"""`pediabench submit`."""

from pathlib import Path
from typing import Annotated

import typer

from pediabench_lm.cli.console import say, shell_words, show, warn
from pediabench_lm.cli.options import ColumnOption, DifficultyOption, column_meaning


def submit(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...",
            help="One model's complete run, or its shards. A submission is packed afresh.",
        ),
    ],
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The name on the leaderboard.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the submission.")],
    objective_only: Annotated[
        bool,
        typer.Option(
            "--objective-only", help="Leave out essays and cases, and enter the objective track."
        ),
    ] = False,
    organisation: Annotated[
        str | None,
        typer.Option(
            "--organisation", "--organization", metavar="NAME", help="Who made the model."
        ),
    ] = None,
    link: Annotated[
        str | None, typer.Option(metavar="URL", help="The model's page, or its paper.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Its parameters, such as 7B.")
    ] = None,
    open_weights: Annotated[
        bool | None,
        typer.Option("--open-weights/--closed-weights", help="Whether anyone can download it."),
    ] = None,
    trained_on_pediabench: Annotated[
        bool | None,
        typer.Option(
            "--trained-on-pediabench/--not-trained-on-pediabench",
            help="Whether any of PediaBench was in its training data. Give neither if unsure.",
        ),
    ] = None,
    difficulty: DifficultyOption = None,
    difficulty_column: ColumnOption = None,
    workbook: Annotated[
        Path | None,
        typer.Option(metavar="FILE.xlsx", help="Also write the authors' submission workbook."),
    ] = None,
    model_card: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write Hugging Face model-index metadata (.yaml or .md)."
        ),
    ] = None,
) -> None:
    """Pack a complete run as a leaderboard submission."""
    from pediabench_lm import api
    from pediabench_lm.core.commit import recover_commit
    from pediabench_lm.leaderboard import About, exports, pack_run
    from pediabench_lm.leaderboard.submission import as_typed, is_submission
    from pediabench_lm.leaderboard.terminal import render_entry
    from pediabench_lm.leaderboard.verification import open_submission

    exports.check_exports(out, workbook, model_card)
    recover_commit(out.expanduser())  # it may be the input too
    is_packed = len(inputs) == 1 and is_submission(inputs[0])
    earlier, source = open_submission(inputs[0]) if is_packed else (None, inputs)
    about = (earlier.about if earlier else About()).updated(
        organisation=organisation and as_typed(organisation),
        link=link and as_typed(link),
        size=size and as_typed(size),
        open_weights=open_weights,
        trained_on_pediabench=trained_on_pediabench,
    )
    run = api.open_run(source, difficulty, column_meaning(difficulty_column))
    packed = pack_run(run, name, out, objective_only=objective_only, about=about)
    warnings = list(packed.warnings)
    if workbook:
        warnings += exports.write_authors_workbook(packed.scored, workbook)
    if model_card:
        exports.write_model_card(packed.submission, model_card)
    warn(*warnings)
    show(render_entry(packed.submission, packed.scored.card))
    say(
        f"\nWrote {', '.join(str(path) for path in (out, workbook, model_card) if path)}\n"
        "Replies will be public, without their thinking. To check the submission:\n"
        f"  pediabench verify {shell_words(str(out))}"
    )
