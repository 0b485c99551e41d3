"""`pediabench submit`, `verify` and `leaderboard`.

Slow imports are inside the commands, since --help imports this module.
"""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from pediabench_lm.cli.console import (
    bar_per_stage,
    explain_interruption,
    progress,
    say,
    shell_words,
    show,
    warn,
)
from pediabench_lm.cli.options import (
    ColumnOption,
    DifficultyOption,
    JudgeDryRunOption,
    column_meaning,
)
from pediabench_lm.cli.settings import with_judge_options
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.judge.settings import JudgeSettings

if TYPE_CHECKING:
    from pediabench_lm.leaderboard.intake import Intake
    from pediabench_lm.leaderboard.pull_request import Changes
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
        exports.write_model_card(packed.submission, packed.scored.card, model_card)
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
    warn(*verified.warnings, *verified.scored.run.provenance.judge_warnings)
    if judge and verified.submission.judge:
        _regrade(verified, judge, sample or _DEFAULT_SAMPLE, seed)
    elif judge:
        warn(Message("nothing_to_regrade"))
    replies = len(verified.scored.grades)
    show(f"\nVerified: every score follows from the {replies:,} replies and the official data.")
    show(render_limits(verified.submission, regraded=judge is not None))


@with_judge_options
def leaderboard(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Submissions, or folders that hold submissions."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write the site.")
    ] = None,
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
    base: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Check a pull request: this is the folder of submissions as it was before.",
        ),
    ] = None,
    processes: Annotated[
        int, typer.Option(metavar="N", min=1, max=32, help="Submissions to verify at a time.")
    ] = min(os.cpu_count() or 1, 4),
    dry_run: JudgeDryRunOption = False,
    judge: JudgeSettings | None = None,
) -> None:
    """Verify submissions, rank them, and write a static site. A judge grades them first."""
    from pediabench_lm.leaderboard.board import board_weighting, build_leaderboard
    from pediabench_lm.leaderboard.board_grades import estimate_board_cost
    from pediabench_lm.leaderboard.intake import take_in
    from pediabench_lm.leaderboard.site import write_site
    from pediabench_lm.leaderboard.site_folder import check_site_folder
    from pediabench_lm.leaderboard.submission import check_repository
    from pediabench_lm.leaderboard.terminal import render_rankings
    from pediabench_lm.runs.inputs import read_difficulty

    # Bad input must show before the long part.
    if dry_run and not judge:
        raise InputError("--judge-dry-run needs a judge. Name its model with --judge-model.")
    if out:
        check_site_folder(out)
    check_repository(repository)
    changes = _changes(base, folders, judge) if base else None
    table = read_difficulty(difficulty or (None if calibrate else _own_table(folders)))
    if table and calibrate:
        raise InputError("Give --difficulty or --calibrate: weights have one source.")
    board_weighting(table)
    home = _home_for_grades(folders) if judge else None

    with progress("Verifying") as update:
        newest = changes.names if changes else ()
        intake = take_in(folders, newest=newest, processes=processes, progress=update)
    if judge and home and dry_run:
        show(str(estimate_board_cost(home, intake.runs, judge)))
        return
    failure = _grade(home, intake, judge) if judge and home else None
    board = build_leaderboard(intake, table=table, calibrate=calibrate)
    index = write_site(board, out, repository=repository) if out else None
    show(render_rankings(board))
    warn(*board.warnings)
    for rejection in board.rejections:
        warn(Message("rejected_entry", folder=rejection.folder, fault=rejection.faults[0]))
    if changes:
        _check_request(changes, intake)
        return
    waiting = sum(entry.is_waiting for entry in board.entries)
    if waiting and not failure:
        command = f"pediabench leaderboard {shell_words(*map(str, folders))}"
        named = f" ({board.judge.identity.in_full()})" if board.judge else ""
        say(
            f"\nEntries that wait for the board's judge{named}: {waiting}. To grade them:\n"
            f"  {command} --judge-model MODEL --judge-url URL"
        )
    if index and not repository:
        warn(Message("no_repository"))
    say(f"\nOpen {index}" if index else "\nTo write the site, add --out DIR.")
    if failure:
        raise PediaBenchError(failure)
    if strict and board.rejections:
        names = ", ".join(rejection.folder for rejection in board.rejections)
        raise PediaBenchError(f"The board is built, but it lists these as rejected: {names}.")


def _own_table(folders: list[Path]) -> Path | None:
    """The difficulty table that a board's folder holds, if one such folder is given."""
    from pediabench_lm.leaderboard.site_folder import TABLE, is_site

    folder = folders[0].expanduser()
    is_own = len(folders) == 1 and (folder / TABLE).is_file() and not is_site(folder)
    return folder / TABLE if is_own else None


def _home_for_grades(folders: list[Path]) -> Path:
    from pediabench_lm.leaderboard.intake import home_of

    home = home_of([folder.expanduser() for folder in folders])
    if not home:
        raise InputError("The grades are kept beside the submissions. Put those in one folder.")
    return home


def _grade(home: Path, intake: "Intake", judge: JudgeSettings) -> str | None:
    """Grade the entries with the board's judge. Returns what went wrong, if anything did."""
    from pediabench_lm.leaderboard.board_grades import GRADES_FOLDER, grade_board

    with explain_interruption(), bar_per_stage() as update:
        work = grade_board(home, intake.runs, judge, update, is_whole_board=intake.is_whole_board)
    kept = f" Commit {home / GRADES_FOLDER}." if work.graded else ""
    say(f"{work}{kept}\n")
    warn(*work.warnings)
    if not work.ungraded:
        return None
    return (
        f"{work.ungraded:,} answers are ungraded. {work.cause} The same command asks only for "
        "those. For answers that a content filter blocks, add --judge-fallback."
    )


def _changes(base: Path, folders: list[Path], judge: JudgeSettings | None) -> "Changes":
    """Find what a pull request changes, and refuse what only the maintainer may change."""
    from pediabench_lm.leaderboard.pull_request import changes_between

    if len(folders) > 1 or judge:
        raise InputError("With --base, give one folder of submissions, and no judge.")
    folder = folders[0].expanduser()
    changes = changes_between(base.expanduser(), folder)
    if changes.forbidden:  # before anything that they touch is read
        _refuse_request(changes.forbidden)
    return changes


def _check_request(changes: "Changes", intake: "Intake") -> None:
    faults = list(changes.faults(intake.rejections))
    if faults:
        _refuse_request(faults)
    show("\nThe pull request passes.")
    for name in changes.added:
        show(f"It adds the entry {name}.")
    warn(*(Message("request_to_confirm", change=change) for change in changes.altered.values()))


def _refuse_request(faults: Sequence[Message]) -> NoReturn:
    listed = "".join(f"\n  - {fault}" for fault in faults)
    raise PediaBenchError(f"The pull request cannot be merged:{listed}")


def _regrade(verified: "Verified", judge: JudgeSettings, size: int, seed: int | None) -> None:
    """Grade a sample again and show the result. Inflated grades are an error."""
    from pediabench_lm.leaderboard.regrading import regrade_sample
    from pediabench_lm.leaderboard.terminal import render_regrading

    if seed is None:  # a submitter who knew the sample could inflate every other grade
        seed = secrets.randbelow(10**12)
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
