"""Writing a command's output files. We replace only files that we wrote and nobody has changed.

A hidden record in the folder holds the hash of each file that we wrote there. Any other file that
is in the way is renamed, and a line says so.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import (
    MEGABYTE,
    Content,
    explain_write_errors,
    read_json,
    temporary_path,
    write_through,
)
from pediabench_lm.core.formats import Document, read_document
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.text import fingerprint

RECORD = ".pediabench-files"
SET_ASIDE = ".replaced"

_logger = logging.getLogger(__name__)

Hashes = dict[str, str]  # by a file's path in the folder


class _Record(Document):
    # By output, such as "report". One output's files are not another's to replace.
    outputs: dict[str, Hashes]


def write_output_file(path: Path, content: Content) -> None:
    """Write one file, as an output of its own."""
    _check_is_file(path)
    write_output(path.parent, f"file {path.name}", {path.name: content})


def write_output(
    folder: Path, output: str, files: Mapping[str, Content], unrecorded: Sequence[str] = ()
) -> list[Path]:
    """Replace the files of an earlier output with these. If that fails, none is changed.

    Args:
        folder: Where to write.
        output: What the files are, such as "report". Its earlier files that are not in `files` go.
        files: The content of each, by its path in the folder.
        unrecorded: Files that a release without a record wrote. Nothing shows whether they were
            changed, so they are kept together in a hidden folder. The one that the caller knows
            them by comes first.
    """
    for name in files:
        _check_is_file(folder / name)
    outputs = _read_record(folder)
    recorded = outputs.get(output, {})
    if recorded:  # then the folder is not one that a release without a record left
        unrecorded = ()
    with _temporary_files(folder, output) as temporary:
        waiting = {name: temporary() for name in files}
        new: Hashes = {}
        for name, path in waiting.items():
            with explain_write_errors(folder / name):
                write_through(path, files[name])
                new[name] = _hash(path)
        record = temporary()
        with explain_write_errors(folder / RECORD):
            write_through(record, _record_bytes(outputs | {output: new}))
        unchanged, kept = _files_in_the_way(folder, recorded, new, unrecorded)
        # All the old files leave first, so that a kill never leaves one beside a new one.
        with _undone_on_error() as rename:
            for path in unchanged:
                rename(path, temporary())
            for path, place in kept.items():
                rename(path, place)
            with explain_write_errors(folder / RECORD):
                record.replace(folder / RECORD)
            for name, path in waiting.items():
                rename(path, folder / name)
    _tell_kept(folder, kept)
    return [folder / name for name in files]


def recorded_files(folder: Path, output: str) -> list[str]:
    """The paths, within the folder, of the files that we wrote there for an output."""
    return list(_read_record(folder).get(output, ()))


def has_our_document(path: Path) -> bool:
    """Whether the file is JSON that some release of this package wrote."""
    with suppress(InputError):
        value = read_json(path)
        return isinstance(value, dict) and "format_version" in value
    return False


def keep_beside(path: Path) -> None:
    """Rename a user's file whose name we need, as a.md to a.kept.md, and say so."""
    kept = _new_kept_path(path)
    with explain_write_errors(path):
        path.rename(kept)
    _tell_kept(path.parent, {path: kept})


def copy_aside(files: Collection[Path], parent: Path) -> Path:
    """Copy files into a new numbered folder under `parent`/.replaced, and return that folder."""
    place = _new_aside_folder(parent)
    unfinished = place.with_name(".copying")
    with explain_write_errors(place):
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        for file in files:
            shutil.copy2(file, unfinished, follow_symlinks=False)
        unfinished.rename(place)
    return place


def tell(notice: Message) -> None:
    """Say what happened to a file. It is no warning about the scores, so no report holds it."""
    _logger.warning(notice)


def _check_is_file(path: Path) -> None:
    with explain_write_errors(path):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Write to a file of another name.")


def _new_aside_folder(folder: Path) -> Path:
    """An unused numbered folder. It is hidden, so that no search for runs enters it."""
    places = (folder / SET_ASIDE / str(number) for number in count(1))
    return next(place for place in places if not os.path.lexists(place))


def _files_in_the_way(
    folder: Path, recorded: Hashes, new: Hashes, unrecorded: Sequence[str]
) -> tuple[list[Path], dict[Path, Path]]:
    """Find the existing files that may be deleted, and a new place for each of the others."""
    unchanged, kept = [], {}
    aside = _new_aside_folder(folder)
    # Backwards, so that after a kill the caller still knows what is left of the unrecorded files.
    for name in reversed(dict.fromkeys([*unrecorded, *new, *recorded])):
        path = folder / name
        with explain_write_errors(path):
            if not path.is_file():
                continue
            if _hash(path) in (recorded.get(name), new.get(name)):
                unchanged.append(path)
            elif name in unrecorded:
                kept[path] = aside / name
            else:
                kept[path] = _new_kept_path(path)
    return unchanged, kept


def _new_kept_path(path: Path) -> Path:
    kept, number = path.with_stem(f"{path.stem}.kept"), 1
    while os.path.lexists(kept):
        number += 1
        kept = path.with_stem(f"{path.stem}.kept-{number}")
    return kept


@contextmanager
def _undone_on_error() -> Iterator[Callable[[Path, Path], None]]:
    """Yield a function that renames a file. An error undoes all its renames.

    On Windows, renaming fails for a file that Excel has open.
    """
    done = []

    def rename(source: Path, target: Path) -> None:
        visible = target if source.suffix == ".tmp" else source  # the one that the user knows
        with explain_write_errors(visible):
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
        done.append((source, target))

    try:
        yield rename
    except BaseException:
        for source, target in reversed(done):
            with suppress(OSError):
                target.replace(source)
        raise


def _tell_kept(folder: Path, places: Mapping[Path, Path]) -> None:
    """Tell the user where each file that was in the way went."""
    aside: dict[Path, list[str]] = {}
    for old, place in sorted(places.items()):
        if place.parent != old.parent:
            number = place.relative_to(folder / SET_ASIDE).parts[0]
            aside.setdefault(folder / SET_ASIDE / number, []).append(old.name)
        else:
            tell(Message("file_kept", file=str(old), kept=place.name))
    for place, names in aside.items():
        tell(Message("earlier_files_kept", files=some(names, 4), folder=str(place)))


@contextmanager
def _temporary_files(folder: Path, output: str) -> Iterator[Callable[[], Path]]:
    """Yield a function that gives temporary paths, and delete those files at the end.

    Any that a killed command left are deleted too.
    """
    name = f"pediabench-{fingerprint(output)[:8]}"
    try:
        yield lambda: temporary_path(folder / name)
    finally:
        with suppress(OSError):
            for path in folder.glob(f".{name}.*.tmp"):
                path.unlink()


def _hash(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(MEGABYTE):
            digest.update(block)
    return digest.hexdigest()


def _record_bytes(outputs: dict[str, Hashes]) -> bytes:
    # Escaped, since a file's name may hold bytes that are no text.
    return json.dumps({"format_version": _Record.latest_version(), "outputs": outputs}).encode()


def _read_record(folder: Path) -> dict[str, Hashes]:
    """Read the folder's record. If it is unreadable, no file counts as ours, so none is lost."""
    with suppress(InputError):
        outputs = read_document(_Record, folder / RECORD).outputs
        paths = [Path(name) for hashes in outputs.values() for name in hashes]
        leaves_folder = any(path.anchor or ".." in path.parts for path in paths)
        if not leaves_folder:
            return outputs
    return {}
