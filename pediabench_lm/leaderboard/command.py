"""`pediabench submit`, `verify` and `leaderboard`.

Slow imports are inside the commands, since --help imports this module.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pediabench_lm.cli.console import progress, say, shell_words, show, warn
from pediabench_lm.cli.options import ColumnOption, DifficultyOption, column_meaning
from pediabench_lm.cli.settings import with_judge_options
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.judge.settings import JudgeSettings

if TYPE_CHECKING:
    from pediabench_lm.leaderboard.verification import Verified

_DEFAULT_SAMPLE = 100


def add_commands(app: typer.Typer, data_app: typer.Typer) -> None:
    app.command()(submit)
    app.command()(verify)
    app.command()(leaderboard)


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
    from pediabench_lm.core.files import recover_commit
    from pediabench_lm.leaderboard import exports
    from pediabench_lm.leaderboard.packing import pack_run
    from pediabench_lm.leaderboard.submission import About, decoded_line, is_submission
    from pediabench_lm.leaderboard.terminal import render_entry
    from pediabench_lm.leaderboard.verification import open_submission
    from pediabench_lm.runs.inputs import open_run

    exports.check_exports(out, workbook, model_card)
    recover_commit(out.expanduser())  # it may be the input too
    is_packed = len(inputs) == 1 and is_submission(inputs[0])
    earlier, source = open_submission(inputs[0]) if is_packed else (None, inputs)
    about = (earlier.about if earlier else About()).updated(
        organisation=None if organisation is None else decoded_line(organisation),
        link=None if link is None else decoded_line(link),
        size=None if size is None else decoded_line(size),
        open_weights=open_weights,
        trained_on_pediabench=trained_on_pediabench,
    )
    run = open_run(source, difficulty, column_meaning(difficulty_column))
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


@with_judge_options
def verify(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that `pediabench submit` wrote.")
    ],
    sample: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=20,
            help=f"How many answers a judge grades again; {_DEFAULT_SAMPLE} by default.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="The sample's seed; by default one that nobody can foresee."
        ),
    ] = None,
    judge: JudgeSettings | None = None,
) -> None:
    """Recompute a submission's scores from its replies. With a judge, check its grades too."""
    from pediabench_lm.leaderboard.terminal import render_entry, render_limits
    from pediabench_lm.leaderboard.verification import verify_submission

    if not judge and (sample is not None or seed is not None):
        raise InputError("--sample and --seed need a judge. Name its model with --judge-model.")
    verified = verify_submission(folder)
    show(render_entry(verified.submission, verified.scored.card))
    warn(*verified.warnings)
    if judge and verified.submission.judge:
        _regrade(verified, judge, sample or _DEFAULT_SAMPLE, seed)
    elif judge:
        warn(Message("nothing_to_regrade"))
    replies = len(verified.scored.grades)
    show(f"\nVerified: every score follows from the {replies:,} replies and the official data.")
    show(render_limits(verified.submission, regraded=judge is not None))


def leaderboard(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Submissions, or folders that hold submissions."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the site.")],
    difficulty: DifficultyOption = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Compute the difficulty table from the entries.")
    ] = False,
    repository: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where pull requests go. The site links to it."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1, after building, if any is rejected.")
    ] = False,
    processes: Annotated[
        int, typer.Option(metavar="N", min=1, max=32, help="Submissions to verify at a time.")
    ] = min(os.cpu_count() or 1, 4),
) -> None:
    """Verify submissions, rank them, and write a static site."""
    from pediabench_lm.leaderboard.board import build_leaderboard
    from pediabench_lm.leaderboard.site import write_site
    from pediabench_lm.leaderboard.site_folder import check_site_folder
    from pediabench_lm.leaderboard.submission import check_repository
    from pediabench_lm.leaderboard.terminal import render_rankings
    from pediabench_lm.runs.inputs import read_difficulty

    check_site_folder(out)
    check_repository(repository)
    table = read_difficulty(difficulty)
    with progress("Verifying") as update:
        board = build_leaderboard(
            folders, table=table, calibrate=calibrate, processes=processes, progress=update
        )
    index = write_site(board, out, repository=repository)
    show(render_rankings(board))
    warn(*board.warnings)
    for rejection in board.rejections:
        warn(Message("rejected_entry", folder=rejection.folder, fault=rejection.faults[0]))
    say(f"\nOpen {index}")
    if strict and board.rejections:
        names = ", ".join(rejection.folder for rejection in board.rejections)
        raise PediaBenchError(f"The site is built, but it lists these as rejected: {names}.")


def _regrade(verified: "Verified", judge: JudgeSettings, size: int, seed: int | None) -> None:
    """Grade a sample again and show the result. Inflated grades are an error."""
    from pediabench_lm.leaderboard.regrading import regrade_sample, unforeseeable_seed
    from pediabench_lm.leaderboard.terminal import render_regrading

    seed = unforeseeable_seed() if seed is None else seed
    say(f"\nGrading a sample again. --seed {seed} repeats it.")
    with progress("Judging") as update:
        regrading = regrade_sample(verified, judge, size, seed, update)
    say(str(regrading.grading))
    show(f"\n{render_regrading(regrading)}")
    warn(*regrading.warnings)
    if regrading.inflated:
        types = " and ".join(kind.label for kind in regrading.inflated)
        raise PediaBenchError(
            f"The {types} grades are inflated: {judge.identity()} gives the same replies less."
        )
