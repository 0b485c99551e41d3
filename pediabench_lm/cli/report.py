"""`pediabench report`, and how any command shows a report that it wrote."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pediabench_lm.cli.console import progress, say, shell_words, show
from pediabench_lm.cli.options import (
    ColumnOption,
    DifficultyOption,
    ExtractOption,
    JudgeDryRunOption,
    QuestionTextOption,
    ReferenceOption,
    SeedOption,
    VerboseOption,
    column_meaning,
)
from pediabench_lm.cli.settings import with_judge_options
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.judge.settings import JudgeSettings

if TYPE_CHECKING:
    from pediabench_lm.api import Report
    from pediabench_lm.scoring.run import Run


@with_judge_options
def report(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="One model's runs, lm-eval output, sheets (xlsx, CSV, JSONL) or submission.",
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
    dry_run: JudgeDryRunOption = False,
    verbose: VerboseOption = False,
    judge: JudgeSettings | None = None,
) -> None:
    """Score a model's replies, and write the report."""
    from pediabench_lm import api
    from pediabench_lm.runs.inputs import open_run

    if dry_run and not judge:
        raise InputError("--judge-dry-run needs a judge. Name its model with --judge-model.")
    run = open_run(inputs, difficulty, column_meaning(difficulty_column), reference or ())
    if dry_run and judge:
        _show_judge_forecast(run, judge, extract_with_judge, out)
        return
    is_run_folder = len(inputs) == 1 and run.folder == inputs[0].expanduser().resolve()
    if not out and not is_run_folder:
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
    announce(written, verbose=verbose)


def announce(
    written: "Report", *, verbose: bool, costs: Sequence[str] = (), problem: str | None = None
) -> None:
    """Show a report's answer, where its files are and what to do next, all on one screen.

    A named judge's missing grades, or the run's own `problem`, then make the command fail.
    """
    from pediabench_lm.report.plain_text import height, paragraph
    from pediabench_lm.report.text import COLUMNS, LINES, render_terminal

    facts = [*_work_done(written, verbose=verbose), *costs]
    ending = ["", *(paragraph(fact, width=COLUMNS) for fact in facts), _page_line(written)]
    ungraded = sum(part.ungraded for part in written.card.types.values())
    if ungraded and not written.grading:
        folder = shell_words(str(written.folder))
        ending += [
            f"To grade the {ungraded:,} essay and case answers, name a judge:",
            f"  pediabench report {folder} --judge-model MODEL --judge-url URL",
        ]
    failure = "\n".join(filter(None, (_judges_failure(written, ungraded), problem)))
    after = [*ending, f"Error: {failure}"] if failure else ending
    room = LINES - height("\n".join(after), COLUMNS)
    show(render_terminal(written.card, verbose=verbose, lines=room))
    say("\n".join(ending))
    if failure:
        raise PediaBenchError(failure)


def say_files(written: "Report") -> None:
    """Say which page to open."""
    say(f"\n{_page_line(written)}")


def _page_line(written: "Report") -> str:
    return f"Open {next(path for path in written.files if path.suffix == '.html')}"


def _work_done(written: "Report", *, verbose: bool) -> Iterator[str]:
    """Say what the judge was asked, since that is paid for, and how long a full run would take."""
    from pediabench_lm.report.cost import describe_time

    if written.grading and (written.grading.verdicts or not written.reading):
        yield f"Judge: {written.grading}"
    if written.reading:
        yield f"Reading replies: {written.reading}"
    pace = describe_time(written.scored.run, by_type=verbose)
    if pace:
        yield pace


def _judges_failure(written: "Report", ungraded: int) -> str | None:
    if ungraded and written.grading:
        work, problem = written.grading, f"{ungraded:,} answers are ungraded, so there is no total."
    elif written.reading and written.reading.failures:
        work, failed = written.reading, list(written.reading.failures.values())
        problem = f"The judge failed to read {len(failed):,} replies ({failed[0]})."
    else:
        return None
    cause = f"{work.stopped} " if work.stopped else ""
    return f"{cause}{problem} The same command asks only for those."


def _show_judge_forecast(
    run: "Run", judge: JudgeSettings, extract_with_judge: bool, out: Path | None
) -> None:
    """Show the calls and tokens that the judge would need."""
    from pediabench_lm.api import answers_to_grade
    from pediabench_lm.judge.grading import estimate_cost, estimate_reading_cost
    from pediabench_lm.runs.readings import replies_to_read

    show(str(estimate_cost(answers_to_grade(run, judge), judge)))
    if extract_with_judge:
        replies = replies_to_read(run, judge, out.expanduser() if out else None)
        cost = estimate_reading_cost(replies, judge)
        show(f"Reading needs {cost.calls:,} calls: about {cost.input_tokens:,} input tokens.")
