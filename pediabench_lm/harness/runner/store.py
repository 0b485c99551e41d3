"""Claiming a run folder: by one process at a time, and for one model and its settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pediabench_lm.errors import InputError
from pediabench_lm.files import explain_write_errors
from pediabench_lm.harness.runner.identity import differences
from pediabench_lm.provenance import Provenance
from pediabench_lm.runs.folder import (
    MANIFEST,
    REPLIES,
    Manifest,
    is_run_folder,
    read_folder,
    read_manifest,
)
from pediabench_lm.text import list_some

_LOCK = ".lock"
_ELSEWHERE = "Choose another --out."


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock when its process ends, however that happens."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for --out.")
    lock = FileLock(folder / _LOCK, timeout=0)
    with explain_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {folder}. Wait for it, or give each shard its own --out."
            ) from None
    try:
        yield
    finally:
        lock.release()


def earlier_work(folder: Path, request: Mapping[str, Any]) -> tuple[Manifest | None, set[str]]:
    """The manifest of the run to continue, and the ids that it has answered.

    A run that got no reply, as with a mistyped address, holds nothing to keep.
    """
    if not is_run_folder(folder):
        if (folder / REPLIES).exists():
            raise InputError(f"{folder} holds replies but no {MANIFEST}. {_ELSEWHERE}")
        return None, set()
    manifest = read_manifest(folder)
    if manifest.request is None:
        raise InputError(f"{folder} holds a report on other replies. {_ELSEWHERE}")
    if not (answered := set(read_folder(folder).replies)):
        return None, set()
    _require_same(folder, manifest.request, request)
    return manifest, answered


def require_same_model(folder: Path, stored: Provenance, loaded: Provenance) -> None:
    """Compare what shows only once the model is loaded."""
    _require_same(folder, _resolved(stored), _resolved(loaded))


def _resolved(provenance: Provenance) -> dict[str, Any]:
    return {
        "the model's revision": provenance.model.revision,
        "--model_args dtype": provenance.model.arguments.get("dtype"),
        "--apply_chat_template": any(setup.chat_template for setup in provenance.setups.values()),
    }


def _require_same(folder: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    if changed := list(differences(stored, wanted)):
        raise InputError(
            f"{folder} holds a run with other settings: {list_some(changed, 3)}. "
            "Repeat those settings to continue it, or choose another --out."
        )
