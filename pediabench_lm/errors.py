"""The failures that users see as a message instead of a traceback."""


class PediaBenchError(Exception):
    """Work that was asked for failed: a download, a model call, a judge or a check."""

    exit_code = 1


class InputError(PediaBenchError, ValueError):
    """Bad input. The message names the file, the row and the mend."""

    exit_code = 2
