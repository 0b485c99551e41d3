"""Evaluate language models on PediaBench."""

# The discovery hook imports this package at every Python start, so it imports nothing itself.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pediabench_lm.dataset.convert import load_dataset
    from pediabench_lm.extract import extract_choice, extract_pairs, extract_true_false

__version__ = "0.1.0"
__all__ = ["extract_choice", "extract_pairs", "extract_true_false", "load_dataset"]

_HOMES = {
    "extract_choice": "extract",
    "extract_pairs": "extract",
    "extract_true_false": "extract",
    "load_dataset": "dataset.convert",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
