"""The import paths of earlier releases, which keep working."""

from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# An old path, with everything under it, and its places today. The first match wins.
_MOVED = {
    "benchmark": "core.records",
    "errors": "core.errors",
    "files": "core.files",
    "locations": "core.locations",
    "progress": "core.records",
    "provenance": "core.provenance",
    "redaction": "core.redaction",
    "stored": "core.formats",
    "text": "core.text",
    "xlsx": "core.xlsx",
    "xlsx_writer": "core.xlsx_writer",
    "extract.thinking": "core.thinking",
    "extract.cleaning": "extract.text",
    "report.calibration": "report.terminal",
    "report.frames": "report.comparison",
    "dataset.flagged": "dataset.sources",
    "leaderboard.copying": "leaderboard.eligibility",
    "leaderboard.wording": "leaderboard.labels",
    "retries": "models.retries",
    "prompts": "dataset.prompts",
    "providers": "models.providers core.records core.redaction",
    "harness.runner": "runner",
    "harness.tuned.machine": "models.machine",
    "harness.tuned": "models.tuned",
    "runs.calibration": "scoring.calibration",
    "runs.comparison": "scoring.comparison",
    "runs.folder": "store.folder store.logs store.manifest store.saving",
    "runs.harness_output": "store.lm_eval_output",
    "runs.run": "scoring.run",
    "runs.scored": "scoring.scored",
    "runs": "store",
}


class _Forward(Loader):
    def __init__(self, targets: list[str]) -> None:
        self._targets = targets

    def exec_module(self, module: ModuleType) -> None:
        homes = [import_module(target) for target in self._targets]

        def find(name: str) -> object:
            return getattr(next((home for home in homes if hasattr(home, name)), homes[0]), name)

        vars(module)["__getattr__"] = find


def moved_module(name: str) -> ModuleSpec | None:
    package, _, path = name.partition(".")
    for old, new in _MOVED.items():
        if f"{path}.".startswith(f"{old}."):
            targets = [f"{package}.{home}{path.removeprefix(old)}" for home in new.split()]
            return find_spec(targets[0]) and ModuleSpec(name, _Forward(targets), is_package=True)
    return None
