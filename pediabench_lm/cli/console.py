"""Messages and progress. Results go to standard output, all else to standard error."""

import logging
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

import typer

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Progress
from pediabench_lm.core.text import printable


def show(result: str) -> None:
    """Print a result, to standard output."""
    print(printable(result), flush=True)


def say(message: str) -> None:
    """Print a message, to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def warn(*notices: Message) -> None:
    for notice in notices:
        say(f"Warning: {notice}")


@contextmanager
def saying_logs() -> Iterator[None]:
    """Show what the package logs, such as a file that was kept, as plain messages."""
    logger, handler = logging.getLogger("pediabench_lm"), _SayHandler()
    logger.addHandler(handler)
    logger.propagate = False  # a library may have given the root logger a handler
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


def shell_words(*words: str) -> str:
    """Quote words for the user's shell, in a command that they can copy."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


@contextmanager
def progress(title: str) -> Iterator[Progress]:
    """Yield a function of (done, total, note) that draws a bar with the time left."""
    from tqdm import tqdm

    bar: tqdm[NoReturn] | None = None  # drawn only once there is work to show

    def update(done: int, total: int, note: str) -> None:
        nonlocal bar
        if bar is None:
            # A log file gets a line now and then instead of ten a second.
            pause = 0.1 if sys.stderr.isatty() else 10
            bar = tqdm(desc=title, initial=done, total=total, mininterval=pause, smoothing=0.05)
        bar.total = total
        bar.set_postfix_str(printable(note), refresh=False)
        bar.update(done - bar.n)

    try:
        yield update
    finally:
        if bar is not None:
            bar.close()


class _SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


_INTERRUPTED = 130  # the exit code that shells give to Ctrl-C


@contextmanager
def bar_per_stage() -> Iterator[Progress]:
    """Yield a function of (done, total, stage) that starts a new bar for each stage."""
    bars: dict[str, Progress] = {}
    with ExitStack() as open_bar:

        def update(done: int, total: int, stage: str) -> None:
            if stage not in bars:
                open_bar.close()
                bars[stage] = open_bar.enter_context(progress(stage))
            bars[stage](done, total, "")

        yield update


@contextmanager
def explain_interruption() -> Iterator[None]:
    """On Ctrl-C, say that the work can be continued, and exit."""
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. The replies so far are kept, and the same command continues.")
        raise typer.Exit(_INTERRUPTED) from None
