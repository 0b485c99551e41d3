"""What a folder would hold if the process were killed before each rename and removal."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

STEPS = ("replace", "rename", "unlink", "rmdir")
OWNER = os if sys.version_info >= (3, 11) else Path  # before that, Path holds os's own functions


@contextmanager
def states_at_each_step(folder, copies):
    """Yield a list that gains a copy of the folder for each step. A kill runs no clean-up."""
    states = []

    def copying_first(step):
        def run(*arguments, **options):
            states.append(shutil.copytree(folder, copies / str(len(states)), symlinks=True))
            return step(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for name in STEPS:
            patch.setattr(OWNER, name, copying_first(getattr(OWNER, name)))
        yield states


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
