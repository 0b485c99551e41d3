"""Verdicts that have been paid for, in an SQLite file that several processes can share."""

import sqlite3
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.files import cache_folder
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Verdict

_FILE_NAME = "verdicts.sqlite3"
_FORMAT_VERSION = 1  # SQLite's user_version
_LOCK_SECONDS = 60
_PREPARE = f"""
    -- Waiting for a slow disk would hold up every call. A killed process still loses nothing,
    -- and what a power cut damages is found and salvaged.
    PRAGMA synchronous = OFF;
    -- Not a write-ahead log, which is unsafe on clusters' network disks.
    PRAGMA journal_mode = PERSIST;
    -- SQLite does not notice a changed byte inside a row, and that byte could be a grade.
    CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, ruling TEXT, crc INTEGER);
    PRAGMA user_version = {_FORMAT_VERSION};
"""
_INTO = "INTO verdicts VALUES (?, CAST(? AS TEXT), ?)"
_SELECT = "SELECT key, CAST(ruling AS BLOB), crc FROM verdicts"
# Release 0.1.0 stored a sentence in place of a notice. These are their endings.
_OLD_CAVEATS = {
    "its grades vary more between calls": "judge_refuses_temperature",
    "something other than a score": "judge_prefers_no_score",
}


@dataclass(frozen=True)
class _Row:
    verdict: Verdict
    caveat: str = ""  # only in the rows of earlier releases


_ROW = TypeAdapter(_Row)


class VerdictCache:
    """Stores verdicts by key. A failure is never stored, so the next run asks again."""

    def __init__(self) -> None:
        self.path = cache_folder() / _FILE_NAME
        self.warnings: list[Message] = []
        self._lock = threading.RLock()
        self._database: sqlite3.Connection | None = None

    def open_to_read(self) -> None:
        """Open the file if there is one, and salvage it if it is damaged. It may be read-only."""
        with self._explain_errors():
            if not self.path.exists():
                return
            self._database = database = _connect(self.path)
            try:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > _FORMAT_VERSION:
                    raise PediaBenchError(
                        f"{self.path} has format version {version}, and this release reads up to "
                        f"{_FORMAT_VERSION}. Upgrade pediabench-lm, or set PEDIABENCH_CACHE."
                    )
                sound = database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
            except sqlite3.OperationalError:
                raise  # locked or unreadable, which is not damaged
            except (sqlite3.DatabaseError, UnicodeDecodeError):
                sound = False
            if not sound:
                self._salvage()
            elif not version:
                self.close()  # still empty: another process is making it

    def open_to_write(self) -> sqlite3.Connection:
        """Open or make the file, to prove that a verdict can be stored before one is paid for."""
        with self._explain_errors():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self._database is None:
                self._database = _connect(self.path)
            self._database.executescript(_PREPARE)
            return self._database

    def get(self, key: str) -> Verdict | None:
        """The stored verdict, unless its row is damaged or it came from a cut prompt."""
        with self._explain_errors():
            if self._database is None:
                return None
            rows = self._database.execute(f"{_SELECT} WHERE key = ?", (key,)).fetchall()
            if not rows or not _is_sound(*rows[0]):
                return None
            verdict = _verdict_in(rows[0][1])
            return None if verdict.is_from_cut_prompt else verdict

    def put(self, key: str, verdict: Verdict) -> Verdict:
        """Store a verdict and return it. If another process stored one first, return that."""
        content = _ROW.dump_json(_Row(verdict))
        row = (key, content, _crc(key, content))
        with self._explain_errors():
            if self._database is None:
                # It arrived after Ctrl-C had closed the cache, and is worth keeping even so.
                with closing(self):
                    self.open_to_write()
                    return self.put(key, verdict)
            if not self._database.execute(f"INSERT OR IGNORE {_INTO}", row).rowcount:
                first = self.get(key)
                if first:
                    return first
                self._database.execute(f"REPLACE {_INTO}", row)  # over a damaged row
            return verdict

    def close(self) -> None:
        with self._lock:
            if self._database is not None:
                self._database.close()
            self._database = None

    def _salvage(self) -> None:
        """Set a damaged file aside, and keep its rows from both ends as far as the damage."""
        self.close()
        aside = self.path.rename(f"{self.path}.damaged-{uuid.uuid4().hex[:8]}")
        rows: set[tuple[str, bytes, int]] = set()
        for order in ("ASC", "DESC"):
            with closing(_connect(aside)) as old, suppress(sqlite3.Error, UnicodeDecodeError):
                old.execute("PRAGMA writable_schema = ON")  # lets a truncated file be read
                found = old.execute(f"{_SELECT} ORDER BY rowid {order}")
                rows.update(row for row in found if _is_sound(*row))
        with self.open_to_write() as database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(f"INSERT OR IGNORE {_INTO}", rows)
        self.warnings.append(Message("judge_cache_damaged", count=len(rows), name=aside.name))

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise PediaBenchError(
                f"The verdict cache {self.path} cannot be used: "
                f"{getattr(error, 'strerror', None) or error}. Free some space, or set "
                "PEDIABENCH_CACHE to a folder that you can write to and copy the file there."
            ) from error


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(
        path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
    )


def _crc(key: str, content: bytes) -> int:
    return zlib.crc32(key.encode() + content)


def _is_sound(key: object, content: object, crc: object) -> bool:
    return isinstance(key, str) and isinstance(content, bytes) and crc == _crc(key, content)


def _verdict_in(content: bytes) -> Verdict:
    """Read a row's verdict. A sentence of release 0.1.0 becomes its notice."""
    row = _ROW.validate_json(content)
    codes = (code for ending, code in _OLD_CAVEATS.items() if row.caveat.endswith(ending))
    old = tuple(Message(code, judge=row.verdict.judge) for code in codes)
    return replace(row.verdict, notices=row.verdict.notices or old)
