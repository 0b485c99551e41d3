"""`pediabench judge-check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pediabench_lm.cli.console import progress, say, show, warn
from pediabench_lm.cli.settings import with_judge_options
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, Edition, edition_notices
from pediabench_lm.judge.settings import JudgeSettings

if TYPE_CHECKING:
    from pediabench_lm.judge.grading import Grading

_DEFAULT_QUESTIONS = 20


@with_judge_options
def judge_check(
    questions: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How many questions to test on, at up to 9 calls each; "
            f"{_DEFAULT_QUESTIONS} by default.",
        ),
    ] = None,
    grades: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="SHEET",
            help="Instead, measure agreement with people's grades in this sheet. "
            "Repeat it for several.",
        ),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Test on the demo set.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--judge-dry-run", help="Only count the calls and tokens.")
    ] = False,
    *,
    judge: JudgeSettings | None,
) -> None:
    """Find out whether a judge deserves trust, before you spend on it."""
    if judge is None:
        raise InputError("Name the judge to check with --judge-model.")
    if grades and (questions or demo):
        raise InputError("--grades takes its answers from the sheet. Drop --questions and --demo.")
    if grades:
        _compare_with_people(grades, judge, dry_run)
    else:
        _probe(questions or _DEFAULT_QUESTIONS, "demo" if demo else None, judge, dry_run)


def _probe(count: int, source: str | None, judge: JudgeSettings, dry_run: bool) -> None:
    """Test the judge on made-up answers of known quality, and save the result."""
    from pediabench_lm.dataset.workbooks import data_version, load_questions
    from pediabench_lm.judge.check import build_probes, estimate_self_check, run_self_check

    questions = [question for kind in JUDGED_TYPES for question in load_questions(kind, source)]
    probes = build_probes(questions, count)
    if dry_run:
        show(str(estimate_self_check(probes, judge)))
        return
    with progress("Checking the judge") as update:
        result = run_self_check(probes, judge, update)
    edition = data_version(JUDGED_TYPES, source).edition
    _show_result(judge, edition, result.grading, str(result))
    _save(judge, result.grading, probes=result.result.model_copy(update={"edition": edition}))
    if result.passed:
        show("`pediabench review` draws a sheet for them. Give it back with --grades SHEET.")
    raise typer.Exit(0 if result.passed else PediaBenchError.exit_code)


def _compare_with_people(sheets: list[Path], judge: JudgeSettings, dry_run: bool) -> None:
    """Have the judge grade the answers that people graded, and save how far they agree."""
    from pediabench_lm.core.provenance import AgreementResult
    from pediabench_lm.judge.grading import estimate_cost, grade_answers
    from pediabench_lm.review.judge_agreement import measure_agreement, read_graded_answers

    graded, edition, notes = read_graded_answers(sheets)
    warn(*notes)
    answers = [(answer.question, answer.reply) for answer in graded]
    if dry_run:
        show(str(estimate_cost(answers, judge)))
        return
    with progress("Grading") as update:
        grading = grade_answers(answers, judge, update)
    result = measure_agreement(graded, grading.verdicts)
    _show_result(judge, edition, grading, str(result))
    if not result.ungraded:
        rows = [AgreementResult(**vars(r), edition=edition) for r in result.types]
        _save(judge, grading, agreement=rows)
    raise typer.Exit(0 if result.passed else PediaBenchError.exit_code)


def _show_result(judge: JudgeSettings, edition: Edition, grading: "Grading", result: str) -> None:
    """Show a check's warnings and result, or raise the error that stopped the judge."""
    say(f"Used {grading}")
    warn(*grading.warnings)
    if grading.stopped:
        raise PediaBenchError(grading.stopped)
    ungraded = list(grading.failures.values())
    if ungraded:
        warn(Message("judge_check_ungraded", count=len(ungraded), reason=ungraded[0]))
    show(f"Judge: {judge.identity()}")
    for notice in edition_notices(edition):
        show(notice)
    show(f"\n{result}")


def _save(judge: JudgeSettings, grading: "Grading", **results: Any) -> None:
    """Save a result for later reports. It has been shown, so a failure is only a warning."""
    from pediabench_lm.judge.grading import identify_judge
    from pediabench_lm.judge.saved_check import save_check

    try:
        path = save_check(identify_judge(judge), verdicts=grading.verdicts.values(), **results)
    except (PediaBenchError, OSError) as error:
        warn(Message("judge_check_not_saved", problem=str(error)))
    else:
        say(f"Saved in {path}. Reports and submissions that use this judge will show it.")
