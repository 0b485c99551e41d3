"""How long work reports to whoever shows it."""

from collections.abc import Callable

Progress = Callable[[int, int, str], None]  # done, total, and a note
