"""Reading and writing files safely, and where our own folders are.

A write happens whole or not at all. A read refuses an oversized or damaged file. A failure of
either is raised as a message that names the file and the fix.
"""

import errno
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.text import encodable

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has data/ inside the package, and tasks/ as a package of its own for lm-eval to find.
_IS_WHEEL = (_PACKAGE / "_bundled").is_dir()

TASK_FOLDER = _PACKAGE.parent / ("pediabench_lm_tasks" if _IS_WHEEL else "tasks")
DATA_FOLDER = _PACKAGE / "_bundled" / "data" if _IS_WHEEL else _PACKAGE.parent / "data"

MEGABYTE = 2**20
MAX_JSON_BYTES = 32 * MEGABYTE
MAX_LINE_BYTES = 16 * MEGABYTE
MAX_ROWS = 200_000
# Parsed, an empty list or object takes 20 times its text, so bytes alone do not bound memory.
MAX_JSON_CONTAINERS = 1_000_000

_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?\Z)', re.DOTALL)
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
_SHARING_VIOLATIONS = (32, 33)  # Windows' codes for a file that another program holds

# The hidden folder of `commit_files`, before and after the rename that commits it.
_UNFINISHED, _COMMITTED = ".pediabench-writing", ".pediabench-incoming"
_REMOVE = ".remove"  # ends the name of an empty file that stands for a removal

Content = bytes | Iterable[bytes]


def cache_folder() -> Path:
    """The folder that PEDIABENCH_CACHE names, or else our folder in the user's cache."""
    chosen = os.environ.get("PEDIABENCH_CACHE")
    if chosen:
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("pediabench-lm", appauthor=False)


# Writing


@contextmanager
def explain_write_errors(path: Path) -> Iterator[None]:
    """Turn a full disk, a read-only folder or a file that is open elsewhere into a message."""
    try:
        yield
    except OSError as error:
        if getattr(error, "winerror", None) in _SHARING_VIOLATIONS:
            raise PediaBenchError(
                f"{path} is open in another program. Close it, and run the same command again."
            ) from error
        problem = f"Cannot write {path}: {error.strerror or error}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise PediaBenchError(
                f"{problem} Free some space and run the same command again."
            ) from error
        fix = "Choose a place that you can write to."
        # Path.is_file could raise a PermissionError of its own.
        if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113
            fix = "Close it if another program has it open, or choose a place you can write to."
        raise InputError(f"{problem} {fix}") from error


def temporary_path(path: Path) -> Path:
    """An unused hidden name in the same folder."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")


def write_through(path: Path, content: Content) -> None:
    """Write a file, and wait until the disk has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb", buffering=2**18) as file:
        file.writelines([content] if isinstance(content, bytes) else content)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, content: Content) -> None:
    """Replace a file that only we edit, in one step. Files for users go through `core.outputs`."""
    temporary = temporary_path(path)
    with explain_write_errors(path):
        try:
            write_through(temporary, content)
            temporary.replace(path)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise


def utf8(text: str) -> bytes:
    """Encode text as UTF-8, and replace the lone surrogates that UTF-8 cannot hold."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return encodable(text).encode()


def json_line(value: object) -> bytes:
    """Encode a value as one line of a JSONL file."""
    return utf8(_ONE_LINE.encode(value)) + b"\n"


def json_text(value: object) -> str:
    """A value as indented JSON, with Chinese unescaped."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2) + "\n"


def write_json(path: Path, value: object) -> None:
    write_atomically(path, utf8(json_text(value)))


def write_jsonl(path: Path, values: Iterable[object]) -> None:
    write_atomically(path, map(json_line, values))


def check_not_a_file(folder: Path) -> None:
    """Refuse an output folder whose name a file has."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for `out`.")


# Reading


def check_size(path: Path, limit: float) -> None:
    """Require a regular file of at most `limit` bytes."""
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    if path.stat().st_size > limit:
        raise InputError(
            f"{path} is over the limit of {limit / MEGABYTE:g} MB. Check that it is the right file."
        )


@contextmanager
def explain_read_errors(path: Path) -> Iterator[None]:
    """Turn a failure to read a file into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions."
        ) from error


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    with explain_read_errors(path):
        check_size(path, limit)
        return path.read_bytes()


def text_encoding(content: bytes) -> str | None:
    """Detect UTF-8, UTF-16 with its BOM, or GBK, as editors save Chinese. None for any other."""
    from charset_normalizer import from_bytes

    # No threshold, since a model's reply may be any mess, such as a terminal's colour codes.
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Not `best()`, which takes a short UTF-8 file that holds 5μg for GBK.
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)


def not_text(where: object) -> InputError:
    """The error for a file in an encoding that we do not read."""
    return InputError(f"{where} is not UTF-8, GBK or UTF-16 text with a BOM. Save it as UTF-8.")


def decode_text(content: bytes, where: str) -> str:
    """Decode bytes in any encoding that `text_encoding` knows. `where` names them in errors."""
    encoding = text_encoding(content)
    if encoding is None:
        raise not_text(where)
    return content.decode(encoding).removeprefix("\ufeff")


def read_text(path: Path, limit: int) -> str:
    """Read a text file of at most `limit` bytes, in any encoding that `text_encoding` knows."""
    return decode_text(read_bytes(path, limit), str(path))


def parse_json(content: str | bytes, where: str) -> Any:
    """Parse JSON text, or a line in UTF-8. `where` names the file and line in errors."""
    try:
        if isinstance(content, bytes):
            content = content.decode("utf-8", "surrogatepass").removeprefix("\ufeff")
        # Count again without the strings only when needed, since removing them is slow.
        if _too_many_brackets(content) and _too_many_brackets(_JSON_STRING.sub("", content)):
            raise ValueError(f"it has over {MAX_JSON_CONTAINERS:,} lists and objects")
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(
            f"{where} is not readable JSON ({problem}). Restore it, or write it again in UTF-8."
        ) from None


def _too_many_brackets(text: str) -> bool:
    most = MAX_JSON_CONTAINERS
    return len(text) > most and text.count("[") + text.count("{") > most


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, MAX_JSON_BYTES), str(path))


class Line(NamedTuple):
    """A line of a JSONL file."""

    value: Any
    where: str  # the file and the line's number, for errors
    offset: int  # in bytes, for `read_line_at`


def read_jsonl(path: Path, *, skip_torn_tail: bool = False) -> Iterator[Line]:
    """Read a JSONL file one line at a time, so that it may have any size.

    A line ends in \\n, \\r or both, and never in U+2028.
    `skip_torn_tail` passes over a last line that a crash left half written.
    """
    with explain_read_errors(path):
        check_size(path, math.inf)
        with path.open("rb") as file:
            end = 0
            blocks = iter(lambda: file.readline(MAX_LINE_BYTES + 1), b"")
            lines = (
                line
                for block in blocks
                for line in ([block] if len(block) > MAX_LINE_BYTES else block.splitlines(True))
            )
            for number, line in enumerate(lines, 1):
                where = f"{path}, line {number}"
                start, end = end, end + len(line)
                if len(line) > MAX_LINE_BYTES or number > MAX_ROWS:
                    raise InputError(
                        f"{where} is past the limit of {MAX_ROWS:,} lines of "
                        f"{MAX_LINE_BYTES // MEGABYTE} MB. Check that it is the right file."
                    )
                if line.isspace():
                    continue
                try:
                    value = parse_json(line, where)
                except InputError:
                    if skip_torn_tail and not line.endswith((b"\n", b"\r")):
                        return
                    raise
                yield Line(value, where, start)


def read_line_at(path: Path, offset: int) -> Any:
    """Read the one line of a JSONL file that starts at a byte offset."""
    with explain_read_errors(path), path.open("rb") as file:
        file.seek(offset)
        return parse_json(file.readline(MAX_LINE_BYTES).partition(b"\r")[0], str(path))


def walk_folder(top: Path, depth: float = math.inf) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under `top` with its files' names, in order and without the hidden ones.

    Links are followed, and a folder that several lead to comes once.
    """

    def refuse(error: OSError) -> None:
        with explain_read_errors(Path(error.filename)):
            raise error

    seen = set()
    for root, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        real = Path(root).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        deeper = len(Path(root).relative_to(top).parts) < depth
        folders[:] = sorted(name for name in folders if deeper and not name.startswith("."))
        yield Path(root), sorted(name for name in names if not name.startswith("."))


# Changing several files at once


def commit_files(folder: Path, files: Mapping[str, Content], remove: Collection[str] = ()) -> None:
    """Write `files` by name and delete `remove`, as one change.

    The new files are written into a hidden folder, and one rename of that folder commits them. They
    are then moved into place. If the command is killed at that stage, the next one finishes the
    moves.
    """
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
    """Whether a killed command left committed files that are not yet in place."""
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
