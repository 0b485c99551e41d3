"""`pediabench run`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pediabench_lm.cli.console import bar_per_stage, explain_interruption, progress, say, show, warn
from pediabench_lm.cli.options import (
    DifficultyOption,
    DryRunOption,
    ExtractOption,
    PriceOption,
    QuestionTextOption,
    ReferenceOption,
    VerboseOption,
    option,
    with_demo_model,
)
from pediabench_lm.cli.report import announce
from pediabench_lm.cli.settings import with_judge_options, with_run_options
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.judge.settings import JudgeSettings

if TYPE_CHECKING:
    from pediabench_lm.api import Report
    from pediabench_lm.report.cost import Price
    from pediabench_lm.runs.run import RunOutcome
    from pediabench_lm.runs.settings import RunSettings

_DEMO_OUT = Path("pediabench-demo")


@with_run_options()
@with_judge_options
def run(
    given: dict[str, Any],
    out: Annotated[
        Path | None, option("out", "DIR", "The run's folder. With no model, continue its run.")
    ] = None,
    like: Annotated[
        Path | None, option("like", "RUN", "Ask this model with that run's settings and judge.")
    ] = None,
    allow: Annotated[
        list[str] | None,
        option("allow", "NAME", "Let the folder send a key or run code, as its error names it."),
    ] = None,
    reference: ReferenceOption = None,
    difficulty: DifficultyOption = None,
    question_text: QuestionTextOption = None,
    extract_with_judge: ExtractOption = False,
    dry_run: DryRunOption = False,
    price: PriceOption = None,
    judge_price: Annotated[
        str | None, option("judge-price", "IN,OUT", "The same for the judge.")
    ] = None,
    verbose: VerboseOption = False,
    judge: JudgeSettings | None = None,
) -> None:
    """Ask a model the questions, and write the report."""
    from pediabench_lm.api import check_reader
    from pediabench_lm.report.cost import describe_sample, parse_price, render_forecast
    from pediabench_lm.runs.folder import TABLE
    from pediabench_lm.runs.forecast import forecast_run
    from pediabench_lm.runs.inputs import open_run, read_difficulty
    from pediabench_lm.runs.manifest import ReportOptions
    from pediabench_lm.runs.plan import make_plan
    from pediabench_lm.runs.repeat import report_options_of
    from pediabench_lm.runs.run import hold_folder, run_model
    from pediabench_lm.scoring.scored import grade_references

    folder = _folder(out, demo=bool(given.get("demo")), dry_run=dry_run)
    settings, judge, earlier = _settings(given, judge, folder, like, allow or [])
    stored = report_options_of(earlier) if earlier else ReportOptions()
    report = ReportOptions(
        question_text=stored.question_text if question_text is None else question_text,
        extract_with_judge=extract_with_judge or stored.extract_with_judge,
    )
    if like and not difficulty and (like / TABLE).is_file():
        difficulty = like / TABLE
    if judge_price and not judge:
        raise InputError("--judge-price needs a judge. Name its model with --judge-model.")
    check_reader(judge, report.extract_with_judge)
    prices = (
        None if price is None else parse_price(price, "--price"),
        None if judge_price is None else parse_price(judge_price, "--judge-price"),
    )
    table = read_difficulty(difficulty)
    references = [open_run(path) for path in reference or ()]
    if references or "sample" in given:
        plan = make_plan(settings)
        grade_references(references, plan.data, table)  # a fault in one shows before the run
        if "sample" in given:
            say(describe_sample(plan.drawn))
    if dry_run:
        show(render_forecast(forecast_run(settings, judge), *prices))
        return
    if judge and report.extract_with_judge:
        from pediabench_lm.judge.grading import check_judge

        check_judge(judge)  # the run itself checks it only if it has essays
    with explain_interruption(), hold_folder(settings.folder):
        with bar_per_stage() as update:
            outcome = run_model(
                settings, table=table, judge=judge, progress=update, notify=warn, report=report
            )
        if outcome.wrote_folder:
            _finish(
                outcome,
                prices,
                verbose=verbose,
                difficulty=difficulty,
                judge=judge,
                reference=references,
                **dict(report),
            )


def _folder(out: Path | None, *, demo: bool, dry_run: bool) -> Path:
    if out:
        return out
    if demo:
        return _DEMO_OUT
    if dry_run:  # it needs no folder
        return Path(os.devnull)
    raise InputError("Give --out DIR for the run, or try `pediabench run --demo`.")


def _settings(
    given: dict[str, Any],
    judge: JudgeSettings | None,
    out: Path,
    like: Path | None,
    allow: list[str],
) -> "tuple[RunSettings, JudgeSettings | None, Path | None]":
    """Make the run's settings and judge. Also return the run that filled in the rest, if any."""
    from pediabench_lm.core.arguments import NAMING_ARGUMENTS
    from pediabench_lm.runs.repeat import backend_of, is_asked_run, settings_and_judge_of
    from pediabench_lm.runs.settings import RunSettings

    model_args = given.get("model_args", {})
    names_model = "model" in given or any(name in model_args for name in NAMING_ARGUMENTS)
    if like:
        if not names_model:
            raise InputError("--like needs the model to ask. Give --model and --model_args.")
        is_served = "base_url" in model_args and "model" not in given
        given = {"model": backend_of(like) if is_served else RunSettings.model, "out": out} | given
        settings, stored = settings_and_judge_of(like, given, allow, with_judge=not judge)
        return settings, judge or stored, like
    if not names_model and is_asked_run(out.expanduser()):
        settings, stored = settings_and_judge_of(out, given, allow, with_judge=not judge)
        address = settings.model_arguments.get("base_url")
        say(f"Continuing the run in {out}" + (f", at {address}." if address else "."))
        return settings, judge or stored, out
    if given.get("demo") and not (names_model or judge):
        given = {"tasks": "pediabench_objective"} | given  # nothing would grade the essays
    return RunSettings(out, **with_demo_model(given)), judge, None


def _finish(
    outcome: "RunOutcome",
    prices: "tuple[Price | None, Price | None]",
    *,
    verbose: bool,
    **report_options: Any,
) -> None:
    """Write and show the report on whatever replies there are. Then fail if any is missing."""
    from pediabench_lm.api import write_report

    folder = outcome.folder
    if not outcome.planned:
        warn(Message("empty_shard", folder=str(folder)))
    if not outcome.answered:
        if outcome.problem:
            raise PediaBenchError(outcome.problem)
        return
    try:
        with progress("Judging") as update:
            written = write_report(folder, folder, progress=update, **report_options)
    except PediaBenchError as error:
        message = f"{error}\n{outcome.problem}" if outcome.problem else str(error)
        raise type(error)(message) from None
    announce(written, verbose=verbose, costs=_costs(written, *prices), problem=outcome.problem)


def _costs(written: "Report", price: "Price | None", judge_price: "Price | None") -> list[str]:
    from pediabench_lm.report.cost import describe_cost, describe_judge_cost
    from pediabench_lm.scoring.usage import Usage, sum_of

    costs = [describe_cost(written.card.usage, price)] if price else []
    if judge_price:
        works = filter(None, (written.grading, written.reading))
        used = sum_of([Usage.model_validate(vars(work)) for work in works])
        costs.append(describe_judge_cost(used, judge_price))
    return costs
