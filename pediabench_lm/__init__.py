"""Evaluate language models on PediaBench."""

import sys

# The discovery hook imports this package at every Python start, so names load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

    from pediabench_lm.api import calibrate as calibrate
    from pediabench_lm.api import compare as compare
    from pediabench_lm.api import score as score
    from pediabench_lm.api import write_report as write_report
    from pediabench_lm.api import write_review as write_review
    from pediabench_lm.core.errors import InputError as InputError
    from pediabench_lm.core.errors import PediaBenchError as PediaBenchError
    from pediabench_lm.dataset.convert import load_dataset as load_dataset
    from pediabench_lm.dataset.overlap.search import find_overlap as find_overlap
    from pediabench_lm.extract import Reading as Reading
    from pediabench_lm.extract import extract_choice as extract_choice
    from pediabench_lm.extract import extract_pairs as extract_pairs
    from pediabench_lm.extract import extract_true_false as extract_true_false
    from pediabench_lm.extract import read_choice as read_choice
    from pediabench_lm.extract import read_pairs as read_pairs
    from pediabench_lm.extract import read_true_false as read_true_false
    from pediabench_lm.judge import JudgeSettings as JudgeSettings
    from pediabench_lm.report.comparison import group_table as group_table
    from pediabench_lm.report.comparison import render_comparison as render_comparison
    from pediabench_lm.report.comparison import write_comparison as write_comparison
    from pediabench_lm.report.terminal import render_terminal as render_terminal
    from pediabench_lm.runner import RunSettings as RunSettings
    from pediabench_lm.runner import forecast_robustness as forecast_robustness
    from pediabench_lm.runner import forecast_run as forecast_run
    from pediabench_lm.runner import run_model as run_model
    from pediabench_lm.runner import run_robustness as run_robustness
    from pediabench_lm.runner import settings_of as settings_of
    from pediabench_lm.scoring.correction import correct_judge_mean as correct_judge_mean
    from pediabench_lm.scoring.levels import estimate_weighted_score as estimate_weighted_score

__version__ = "0.2.0"

_NAMES_BY_MODULE = {
    "api": ("calibrate", "compare", "score", "write_report", "write_review"),
    "dataset.convert": ("load_dataset",),
    "dataset.overlap.search": ("find_overlap",),
    "core.errors": ("InputError", "PediaBenchError"),
    "extract": (
        "extract_choice",
        "extract_pairs",
        "extract_true_false",
        "Reading",
        "read_choice",
        "read_pairs",
        "read_true_false",
    ),
    "runner": (
        "RunSettings",
        "forecast_robustness",
        "forecast_run",
        "run_model",
        "run_robustness",
        "settings_of",
    ),
    "scoring.correction": ("correct_judge_mean",),
    "scoring.levels": ("estimate_weighted_score",),
    "judge": ("JudgeSettings",),
    "report.comparison": ("group_table", "render_comparison", "write_comparison"),
    "report.terminal": ("render_terminal",),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


class _OldPaths:
    """Asked last, so it only sees imports that would fail."""

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        if not name.startswith(f"{__name__}."):
            return None
        from pediabench_lm._moved import moved_module

        return moved_module(name)


sys.meta_path.append(_OldPaths())
