"""What a pull request may do to a board's folder. Its entries are checked by the build itself."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pediabench_lm.core.files import explain_read_errors
from pediabench_lm.core.messages import Message
from pediabench_lm.leaderboard.board_grades import GRADES_FOLDER
from pediabench_lm.leaderboard.intake import Rejection, is_entry
from pediabench_lm.leaderboard.site_folder import TABLE
from pediabench_lm.leaderboard.submission import SIZE_LIMITS, decoded_line
from pediabench_lm.leaderboard.verification import check_folder


@dataclass(frozen=True)
class Changes:
    """How a board's folder differs from its earlier state."""

    added: tuple[str, ...]  # entries, by their folders' names
    altered: dict[str, Message]  # earlier entries and the weights, each with what happens to it
    forbidden: tuple[Message, ...]  # reasons to refuse it at once

    @property
    def names(self) -> set[str]:
        return {*self.added, *self.altered}

    def faults(self, rejections: Sequence[Rejection]) -> Iterator[Message]:
        """Yield the other reasons to refuse the pull request. An older entry's fault is none."""
        if self.altered and len(self.names) > 1:
            # Nothing shows whose an entry is, so such a change must be seen, and decided, alone.
            for change in self.altered.values():
                yield Message("request_not_alone", change=change)
        for rejection in rejections:
            if rejection.folder in self.names:
                for fault in rejection.faults:
                    yield Message("about_entry", folder=rejection.folder, notice=fault)


def changes_between(base: Path, proposed: Path) -> Changes:
    """Compare two states of a board's folder. No link is followed."""
    check_folder(base)
    check_folder(proposed)
    added, altered, forbidden = [], {}, []
    with explain_read_errors(proposed):
        for file in sorted({path.name for top in (base, proposed) for path in top.iterdir()}):
            old, new, name = base / file, proposed / file, decoded_line(file)
            if _is_same(old, new):
                continue
            # On Windows and macOS, a name in other case is the same file.
            if file.casefold() == GRADES_FOLDER:
                forbidden.append(Message("request_grades", folder=name))
            elif file.casefold() in SIZE_LIMITS:
                forbidden.append(Message("request_loose_file", file=name))
            elif new.is_symlink():
                forbidden.append(Message("request_link", name=name))
            elif file.casefold() == TABLE:
                altered[name] = Message("request_weights", file=name)
            elif is_entry(old):
                code = "request_replaces" if is_entry(new) else "request_deletes"
                altered[name] = Message(code, folder=name)
            elif is_entry(new):
                added.append(name)
    return Changes(tuple(added), altered, tuple(forbidden))


def _is_same(old: Path, new: Path) -> bool:
    if old.is_symlink() or new.is_symlink():
        return old.is_symlink() and new.is_symlink() and old.readlink() == new.readlink()
    if old.is_dir() and new.is_dir():
        names = {*os.listdir(old), *os.listdir(new)}  # noqa: PTH208
        return all(_is_same(old / name, new / name) for name in names)
    return old.is_file() and new.is_file() and filecmp.cmp(old, new, shallow=False)
