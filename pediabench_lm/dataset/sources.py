"""Finding a workbook on disk or downloading it, and what is known of the official ones."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import (
    DATA_FOLDER,
    cache_folder,
    explain_write_errors,
    read_bytes,
    read_json,
    write_atomically,
)
from pediabench_lm.core.formats import Document, Record, read_document
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import DataVersion, Edition, QuestionType
from pediabench_lm.core.redaction import redact_url
from pediabench_lm.core.text import excerpt, fingerprint
from pediabench_lm.core.xlsx import MAX_SHEET_BYTES

DEMO = "demo"
DEMO_FOLDER = DATA_FOLDER / DEMO
_TIMEOUT_SECONDS = 30
_T = TypeVar("_T")


@dataclass(frozen=True)
class WorkbookFile:
    """A workbook's bytes, read once so that the hash is the hash of what is parsed."""

    path: Path
    sha256: str
    content: bytes = field(repr=False, compare=False)


class _Flag(Record):
    flaw: str  # its text is flag_… in messages.yaml
    other: str | None = None  # the other question's id, for a flaw between two

    @property
    def message(self) -> Message:
        code = f"flag_{self.flaw}"
        return Message(code, other=self.other) if self.other else Message(code)


class _Flags(Document):
    found_by_rule: dict[str, _Flag]
    model_labelled: dict[str, _Flag]


class _SeenElsewhere(Document):
    also_in: dict[str, tuple[str, ...]]


def as_type(name: str) -> QuestionType:
    """A question type, from itself or from its name in any case."""
    try:
        return QuestionType(str(name).strip().lower())
    except ValueError:
        raise InputError(
            f"{excerpt(repr(name))} is no question type. Use one of {', '.join(QuestionType)}."
        ) from None


def as_types(names: Iterable[str]) -> list[QuestionType]:
    """One type or several, each once and in the usual order."""
    chosen = set(map(as_type, [names] if isinstance(names, str) else names))
    return [kind for kind in QuestionType if kind in chosen]


def file_name(question_type: str) -> str:
    """The name of a question type's workbook."""
    return str(_manifest()["workbooks"][as_type(question_type)]["file"])


def official_hash(question_type: str) -> str:
    """The SHA-256 of a question type's official workbook."""
    return str(_manifest()["workbooks"][as_type(question_type)]["sha256"])


def edition_of(question_type: str, sha256: str) -> Edition:
    """Tell a workbook's edition by its hash, so that a copied demo workbook stays labelled."""
    if sha256 == official_hash(question_type):
        return "official"
    demo = _read(DEMO_FOLDER / file_name(question_type))
    return "demo" if sha256 == demo.sha256 else "modified"


def find_workbook(question_type: str, source: str | Path | None = None) -> WorkbookFile:
    """Look in `source` or PEDIABENCH_DATA, then data/, then the cache, then download."""
    local = next(_local_copies(question_type, source), None)
    if local is None:
        return _cached_or_downloaded(question_type)
    if edition_of(question_type, local.sha256) != "demo":
        _keep_copy(local)
    return local


def find_local_workbook(question_type: str) -> WorkbookFile | None:
    """The workbook that a new run would use, if it is in PEDIABENCH_DATA or data/."""
    return next(_local_copies(question_type, None), None)


def find_exact_workbook(question_type: str, sha256: str) -> WorkbookFile:
    """The workbook that stored results were made from, whichever data is chosen now."""
    edition = edition_of(question_type, sha256)
    for copy in _local_copies(question_type, DEMO if edition == "demo" else None):
        if copy.sha256 == sha256:
            return copy
    kept = _read_if_intact(_kept_path(sha256), sha256)
    if kept:
        return kept
    if edition == "official":
        return _cached_or_downloaded(question_type)
    raise InputError(
        f"These results come from a {file_name(question_type)} that is not the official one "
        f"(SHA-256 {sha256[:12]}…). Set PEDIABENCH_DATA to the folder that holds it."
    )


def only_official(by_id: Mapping[str, _T], data: DataVersion) -> dict[str, _T]:
    """Keep the ids whose type has its official workbook in `data`. Shipped ids fit no other."""
    official = tuple(f"{kind}-" for kind, sha in data.hashes.items() if sha == official_hash(kind))
    return {name: value for name, value in by_id.items() if name.startswith(official)}


def flagged_questions() -> dict[str, Message]:
    """Each flagged id and a short reason. The ids mean nothing for demo or modified data."""
    flags = read_document(_Flags, DATA_FOLDER / "flagged.json")
    reasons = {key: flag.message for key, flag in flags.found_by_rule.items()}
    for key, flag in flags.model_labelled.items():
        reasons[key] = Message("flag_model_labelled", flag=flag.message)
    return dict(sorted(reasons.items()))


def seen_elsewhere(data: DataVersion) -> dict[str, tuple[str, ...]]:
    """The ids known to occur in other public sets, and those sets. It is a lower bound."""
    shipped = read_document(_SeenElsewhere, DATA_FOLDER / "seen_elsewhere.json")
    return only_official(shipped.also_in, data)


@cache
def _manifest() -> Any:
    return read_json(DATA_FOLDER / "sources.json")


def _keep_copy(workbook: WorkbookFile) -> None:
    """Copy a workbook into the cache, since runs need it and its owner may edit it later."""
    path = _kept_path(workbook.sha256)
    with suppress(OSError, PediaBenchError):  # a cache that cannot be written stops no run
        if not path.exists():
            write_atomically(path, workbook.content)


def _kept_path(sha256: str) -> Path:
    return cache_folder() / "workbooks" / "used" / f"{fingerprint(sha256)[:32]}.xlsx"


def _read(path: Path) -> WorkbookFile:
    content = read_bytes(path, MAX_SHEET_BYTES)
    return WorkbookFile(path, hashlib.sha256(content).hexdigest(), content)


def _read_if_intact(path: Path, sha256: str) -> WorkbookFile | None:
    """Read a file, if it exists and has this hash."""
    if not path.is_file():
        return None
    file = _read(path)
    return file if file.sha256 == sha256 else None


def _local_copies(question_type: str, source: str | Path | None) -> Iterator[WorkbookFile]:
    """The workbook in each folder that has it, the preferred one first."""
    folders = [Path("data"), DATA_FOLDER]
    chosen = source or os.environ.get("PEDIABENCH_DATA", "").strip()
    if chosen:
        folder = DEMO_FOLDER if chosen == DEMO else Path(chosen).expanduser()
        if not folder.is_dir():
            raise InputError(
                f"The data folder {folder} does not exist. Set PEDIABENCH_DATA to a folder of "
                "workbooks or to demo, or unset it to download the official data."
            )
        folders.insert(0, folder)
    for folder in folders:
        path = folder / file_name(question_type)
        if path.exists():
            yield _read(path.absolute())


def _cache_path(question_type: str) -> Path:
    return cache_folder() / "workbooks" / file_name(question_type)


def _cached_or_downloaded(question_type: str) -> WorkbookFile:
    from filelock import FileLock

    path = _cache_path(question_type)
    copy = _read_if_intact(path, official_hash(question_type))
    if copy:
        return copy
    with explain_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # The lock saves a second download; pooch's rename keeps half a file from being seen.
        with FileLock(f"{path}.lock"):
            _download(question_type, path)
    return _read(path)


def _download(question_type: str, path: Path) -> None:
    import pooch
    import requests

    url = _url(os.environ.get("PEDIABENCH_MIRROR") or _manifest()["base_url"], question_type)
    pooch.get_logger().setLevel(logging.ERROR)  # it would print a mirror's password
    try:
        pooch.retrieve(
            url,
            known_hash=official_hash(question_type),
            fname=path.name,
            path=path.parent,
            downloader=pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS),
        )
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "error")
        raise _download_failed(url, f"the server answered HTTP {status}") from None
    except requests.RequestException as error:
        raise _download_failed(url, f"no connection: {type(error).__name__}") from None
    except ValueError:
        raise _download_failed(url, "what arrived fails the SHA-256 check") from None


def _url(base: str, question_type: str) -> str:
    return f"{base.rstrip('/')}/{quote(file_name(question_type))}"


def _download_failed(url: str, cause: str) -> PediaBenchError:
    wanted = "\n".join(
        f"  {file_name(kind)}\n    {_url(_manifest()['base_url'], kind)}" for kind in QuestionType
    )
    return PediaBenchError(
        f"Could not download {redact_url(url)} ({cause}).\n"
        f"Get these workbooks on a machine that can reach them:\n{wanted}\n"
        "Put them in a folder and set PEDIABENCH_DATA to it, or put them in "
        f"{_cache_path(QuestionType.MC).parent}.\n"
        "PEDIABENCH_MIRROR names another base URL to download from. "
        "PEDIABENCH_DATA=demo tries the tasks on the demo set."
    )
