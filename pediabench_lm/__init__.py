"""Evaluate language models on PediaBench."""

# The discovery hook imports this package at every Python start, so names load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pediabench_lm.api import score as score
    from pediabench_lm.api import write_report as write_report
    from pediabench_lm.comparison.compare import calibrate as calibrate
    from pediabench_lm.comparison.compare import compare as compare
    from pediabench_lm.comparison.outputs import group_table as group_table
    from pediabench_lm.comparison.outputs import render_comparison as render_comparison
    from pediabench_lm.comparison.outputs import write_comparison as write_comparison
    from pediabench_lm.core.errors import InputError as InputError
    from pediabench_lm.core.errors import PediaBenchError as PediaBenchError
    from pediabench_lm.dataset.convert import load_dataset as load_dataset
    from pediabench_lm.extract.choice import extract_choice as extract_choice
    from pediabench_lm.extract.choice import read_choice as read_choice
    from pediabench_lm.extract.pairs import extract_pairs as extract_pairs
    from pediabench_lm.extract.pairs import read_pairs as read_pairs
    from pediabench_lm.extract.reading import Reading as Reading
    from pediabench_lm.extract.true_false import extract_true_false as extract_true_false
    from pediabench_lm.extract.true_false import read_true_false as read_true_false
    from pediabench_lm.judge.settings import JudgeSettings as JudgeSettings
    from pediabench_lm.overlap.search import find_overlap as find_overlap
    from pediabench_lm.report.text import render_terminal as render_terminal
    from pediabench_lm.review.api import write_review as write_review
    from pediabench_lm.review.correction import correct_judge_mean as correct_judge_mean
    from pediabench_lm.robustness.asking import forecast_robustness as forecast_robustness
    from pediabench_lm.robustness.asking import run_robustness as run_robustness
    from pediabench_lm.runs.forecast import forecast_run as forecast_run
    from pediabench_lm.runs.repeat import settings_of as settings_of
    from pediabench_lm.runs.run import run_model as run_model
    from pediabench_lm.runs.settings import RunSettings as RunSettings
    from pediabench_lm.scoring.weights import estimate_weighted_score as estimate_weighted_score

__version__ = "0.3.0"

_NAMES_BY_MODULE = {
    "api": ("score", "write_report"),
    "comparison.compare": ("calibrate", "compare"),
    "comparison.outputs": ("group_table", "render_comparison", "write_comparison"),
    "core.errors": ("InputError", "PediaBenchError"),
    "dataset.convert": ("load_dataset",),
    "extract.choice": ("extract_choice", "read_choice"),
    "extract.pairs": ("extract_pairs", "read_pairs"),
    "extract.reading": ("Reading",),
    "extract.true_false": ("extract_true_false", "read_true_false"),
    "judge.settings": ("JudgeSettings",),
    "overlap.search": ("find_overlap",),
    "report.text": ("render_terminal",),
    "review.api": ("write_review",),
    "review.correction": ("correct_judge_mean",),
    "robustness.asking": ("forecast_robustness", "run_robustness"),
    "runs.forecast": ("forecast_run",),
    "runs.repeat": ("settings_of",),
    "runs.run": ("run_model",),
    "runs.settings": ("RunSettings",),
    "scoring.weights": ("estimate_weighted_score",),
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
