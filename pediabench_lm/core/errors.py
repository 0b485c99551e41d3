"""The failures that users see as a message instead of a traceback.

A message names a Python argument in backticks. The command line shows its flag there instead.
"""


class PediaBenchError(Exception):
    """Work that was asked for failed: a download, a model call, a judge or a check."""

    exit_code = 1


class InputError(PediaBenchError, ValueError):
    """Bad input. The message names the file, the row and the fix."""

    exit_code = 2
