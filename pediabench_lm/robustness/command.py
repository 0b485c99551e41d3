"""`pediabench robustness`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from pediabench_lm.cli import options
from pediabench_lm.cli.console import bar_per_stage, explain_interruption, show, warn
from pediabench_lm.cli.options import QuestionTextOption, option
from pediabench_lm.cli.report import say_files
from pediabench_lm.cli.settings import with_run_options
from pediabench_lm.core.errors import InputError, PediaBenchError

_DEMO_FOLDER = Path("pediabench-demo-robustness")
_NO_PROMPTS = "none"


def add_commands(app: typer.Typer, data_app: typer.Typer) -> None:
    app.command()(robustness)


@with_run_options("tasks", "limit", "shard", "sample")
def robustness(
    given: dict[str, Any],
    out: Annotated[
        Path | None,
        option("out", "DIR", "A new folder, or this model's run. The same command continues it."),
    ] = None,
    sample: Annotated[
        int | None, option("sample", "N", "MC questions, each asked about 8 times; 200.")
    ] = None,
    other_prompts: Annotated[
        list[str] | None,
        option("other-prompts", "STYLES", "Comma-separated, or none; the other built-in ones."),
    ] = None,
    repeats: Annotated[
        int | None, option("repeats", "N", "Ask N more times; 2 if the model samples, else 0.")
    ] = None,
    tasks: Annotated[
        str, option("tasks", "NAME", "pediabench_mc (the default) or pediabench_mc_ll.")
    ] = "pediabench_mc",
    question_text: QuestionTextOption = True,
    dry_run: options.DryRunOption = False,
    price: options.PriceOption = None,
) -> None:
    """Ask a sample in other ways, to see whether a score means knowledge."""
    from pediabench_lm.api import write_report
    from pediabench_lm.report.cost import parse_price, render_forecast
    from pediabench_lm.robustness.asking import forecast_robustness, run_robustness
    from pediabench_lm.robustness.report_tables import render_robustness
    from pediabench_lm.runs.run import hold_folder
    from pediabench_lm.runs.settings import RunSettings

    demo = given.get("demo")
    if out is None and not (demo or dry_run):
        raise InputError("Give --out DIR for the replies, or try `pediabench robustness --demo`.")
    if price is not None and not dry_run:
        raise InputError("--price is for the estimate here. Add --dry-run, or drop it.")
    given |= {"tasks": tasks, "sample": sample}
    default_folder = _DEMO_FOLDER if demo else os.devnull  # a dry run needs no folder
    settings = RunSettings(out or default_folder, **options.with_demo_model(given))
    styles = _styles(other_prompts) if other_prompts else None
    if dry_run:
        prices = None if price is None else parse_price(price, "--price")
        forecast = forecast_robustness(settings, other_prompts=styles, repeats=repeats)
        show(render_forecast(forecast, prices, None))
        return
    with explain_interruption(), hold_folder(settings.folder):
        with bar_per_stage() as update:
            outcome = run_robustness(
                settings, other_prompts=styles, repeats=repeats, progress=update, notify=warn
            )
        if not outcome.wrote_folder:
            return
        if outcome.answered:
            written = write_report(
                outcome.folder, outcome.folder, question_text=bool(question_text)
            )
            show(render_robustness(written.card))
            say_files(written)
        if outcome.problem:
            raise PediaBenchError(outcome.problem)


def _styles(values: list[str]) -> list[str]:
    """Split the values of --other-prompts at English and Chinese commas."""
    words = [word.strip() for word in ",".join(values).replace("，", ",").split(",")]
    return [word for word in words if word not in ("", _NO_PROMPTS)]
