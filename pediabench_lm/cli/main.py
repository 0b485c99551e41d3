"""The entry point: it registers the commands, and turns our errors into messages."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pediabench_lm import __version__
from pediabench_lm.cli import data, judge_check, report, run
from pediabench_lm.cli.console import say, saying_logs, show
from pediabench_lm.cli.settings import with_flags
from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.features import provided

_TAKE_SEVERAL = ("--reference", "--review")  # several values may follow each of these


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Turn `--reference a b` into `--reference a --reference b`, which Typer needs."""
        words: list[str] = []
        flag = ""
        for word in args:
            if word.startswith("-"):
                flag = word
            elif flag in _TAKE_SEVERAL and words[-1] != flag:
                words.append(flag)
            words.append(word)
        return super().parse_args(ctx, words)


app = typer.Typer(
    cls=_Commands,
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
    pass  # Typer takes the options that come before a command from this signature


@saying_logs()
def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. One of our errors becomes a message and an exit code, not a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the locale may have no Chinese
    try:
        app(arguments, prog_name="pediabench")
    except PediaBenchError as error:
        say(f"Error: {with_flags(str(error))}")
        raise SystemExit(error.exit_code) from None
