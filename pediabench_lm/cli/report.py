"""`pediabench report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pediabench_lm.cli.console import progress, say, shell_words, show
from pediabench_lm.cli.options import (
    ColumnOption,
    DifficultyOption,
    ExtractOption,
    QuestionTextOption,
    ReferenceOption,
    SeedOption,
    column_meaning,
)
from pediabench_lm.cli.settings import with_judge_options
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.judge.settings import JudgeSettings

if TYPE_CHECKING:
    from pediabench_lm.api import Report


@with_judge_options
def report(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="One model's run folders, lm-eval output folders, or sheets (xlsx, CSV, JSONL).",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to write the report. A run folder's goes into it by default."
        ),
    ] = None,
    review: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE...",
            help="Sheets in which people graded answers, as `pediabench review` writes them.",
        ),
    ] = None,
    difficulty: DifficultyOption = None,
    difficulty_column: ColumnOption = None,
    question_text: QuestionTextOption = True,
    seed: SeedOption = 0,
    reference: ReferenceOption = None,
    exclude: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also give the scores without these questions: ids, or what `data overlap` wrote.",
        ),
    ] = None,
    extract_with_judge: ExtractOption = False,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--judge-dry-run", "--dry-run", help="Count the judge's calls and tokens, and stop."
        ),
    ] = False,
    judge: JudgeSettings | None = None,
) -> None:
    """Score a model's replies, and write the report."""
    from pediabench_lm import api
    from pediabench_lm.runs.inputs import open_run

    if dry_run and not judge:
        raise InputError("--judge-dry-run needs a judge. Name its model with --judge-model.")
    run = open_run(inputs, difficulty, column_meaning(difficulty_column), reference or ())
    if dry_run and judge:
        from pediabench_lm.judge.grading import estimate_cost, estimate_reading_cost
        from pediabench_lm.runs.readings import replies_to_read

        show(str(estimate_cost(api.answers_to_grade(run, judge), judge)))
        if extract_with_judge:
            cost = estimate_reading_cost(
                replies_to_read(run, judge, out and out.expanduser()), judge
            )
            show(f"Reading needs {cost.calls:,} calls: about {cost.input_tokens:,} input tokens.")
        return
    if not out and not (len(inputs) == 1 and run.folder == inputs[0].expanduser().resolve()):
        raise InputError("Say where to write the report, with --out DIR.")
    with progress("Judging") as update:
        written = api.write_report(
            run,
            out or inputs[0],
            judge=judge,
            question_text=bool(question_text),
            seed=seed,
            progress=update,
            review=review or (),
            exclude=exclude,
            extract_with_judge=extract_with_judge,
        )
    announce(written)


def say_files(written: "Report") -> None:
    page = next(path for path in written.files if path.suffix == ".html")
    say(f"\nOpen {page}\nBeside it: {', '.join(p.name for p in written.files if p != page)}")


def announce(written: "Report") -> None:
    """Show a report and what to do next. A named judge's missing grades are a failure."""
    from pediabench_lm.report.cost import describe_time
    from pediabench_lm.report.text import render_terminal

    show(render_terminal(written.card))
    if pace := describe_time(written.scored.run):
        say(f"\n{pace}")
    if written.grading and (written.grading.verdicts or not written.reading):
        say(f"\n{written.grading}")
    if written.reading:
        say(f"\nReading replies: {written.reading}")
    say_files(written)
    ungraded = sum(part.ungraded for part in written.card.types.values())
    if ungraded and written.grading:
        cause = f"{written.grading.stopped} " if written.grading.stopped else ""
        raise PediaBenchError(
            f"{cause}{ungraded:,} answers are ungraded, so there is no total. "
            "The same command asks only for those."
        )
    if written.reading and (failed := list(written.reading.failures.values())):
        cause = f"{written.reading.stopped} " if written.reading.stopped else ""
        raise PediaBenchError(
            f"{cause}The judge failed to read {len(failed):,} replies ({failed[0]}). "
            "The same command asks only for those."
        )
    if ungraded:
        folder = shell_words(str(written.folder))
        say(
            f"\nTo grade the {ungraded:,} essay and case answers, name a judge:\n"
            f"  pediabench report {folder} --out {folder} --judge-model MODEL --judge-url URL"
        )
