"""The entry point: it registers the commands, and turns our errors into messages."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from pediabench_lm import __version__
from pediabench_lm.cli import data, judge_check, report, run
from pediabench_lm.cli.console import say, saying_logs, show
from pediabench_lm.cli.flags import FLAGS
from pediabench_lm.core.errors import PediaBenchError, arguments_as_flags, name_arguments
from pediabench_lm.core.features import provided

app = typer.Typer(
    help="Evaluate language models on PediaBench, the Chinese pediatric benchmark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # it would print local variables, keys among them
    rich_markup_mode=None,  # Rich would double the time of --help
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(report.report)
app.command()(judge_check.judge_check)
for add_commands in provided("command", "add_commands"):
    add_commands(app, data.app)
app.add_typer(data.app, name="data")


def _show_version(asked: bool) -> None:
    if asked:
        show(f"pediabench-lm {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _one_value_a_flag(words: Sequence[str]) -> Iterator[str]:
    """`--reference a b` becomes `--reference a --reference b`, which Typer needs."""
    flag = previous = ""
    for word in words:
        if word.startswith("-"):
            flag = word
        elif flag in ("--reference", "--review") and flag != previous:
            yield flag
        yield (previous := word)


@arguments_as_flags(FLAGS)
@saying_logs()
def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the locale may have no Chinese
    if arguments is None:  # the process is ours
        # Records hold no cycles, and searching them for some takes a tenth of a report's time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)  # or Python spends a second on torch's objects as it exits
    try:
        app(
            list(_one_value_a_flag(sys.argv[1:] if arguments is None else arguments)),
            prog_name="pediabench",
        )
    except PediaBenchError as error:
        say(f"Error: {name_arguments(str(error))}")
        raise SystemExit(error.exit_code) from None
