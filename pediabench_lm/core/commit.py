"""Replacing files that hold the only copy of something, and that make sense only together.

The new files are written into a hidden folder, and one rename of that folder commits them. They
are then moved into place. If the command is killed at that stage, the next one finishes the moves.
"""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from pediabench_lm.core.files import Content, explain_write_errors, write_through

_UNFINISHED, _COMMITTED = ".pediabench-writing", ".pediabench-incoming"
_REMOVE = ".remove"  # ends the name of an empty file that stands for a removal


def commit_files(folder: Path, files: Mapping[str, Content], remove: Collection[str] = ()) -> None:
    """Write `files` by name and delete `remove`, as one change."""
    recover_commit(folder)
    unfinished = folder / _UNFINISHED
    marks = {name + _REMOVE: b"" for name in remove}
    with explain_write_errors(folder):
        try:
            for name, content in {**files, **marks}.items():
                write_through(unfinished / name, content)
            unfinished.rename(folder / _COMMITTED)
        except BaseException:
            shutil.rmtree(unfinished, ignore_errors=True)
            raise
    recover_commit(folder)


def has_unfinished_commit(folder: Path) -> bool:
    committed = folder / _COMMITTED
    return committed.is_dir() and not committed.is_symlink()


def recover_commit(folder: Path) -> None:
    """Finish a change that was committed, and drop one that was not."""
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
    with explain_write_errors(folder):
        if not has_unfinished_commit(folder):
            return
        for waiting in sorted((folder / _COMMITTED).iterdir()):
            target = folder / waiting.name.removesuffix(_REMOVE)
            with explain_write_errors(target):
                if waiting.name.endswith(_REMOVE):
                    target.unlink(missing_ok=True)
                    waiting.unlink()
                else:
                    waiting.replace(target)
        (folder / _COMMITTED).rmdir()
