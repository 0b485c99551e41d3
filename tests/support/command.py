"""Running the pediabench command in this process."""

import contextlib
import io
from dataclasses import dataclass

from pediabench_lm.cli.main import main


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


def pediabench(*arguments):
    """An exception that would have been a traceback fails the test."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
    return Finished(code, out.getvalue(), err.getvalue())
