"""From a reply's text to the answer it gives. Pure, and never shown the key."""

from pediabench_lm.extract.choice import extract_choice
from pediabench_lm.extract.pairs import extract_pairs
from pediabench_lm.extract.thinking import has_unfinished_thinking, strip_thinking
from pediabench_lm.extract.true_false import extract_true_false

__all__ = [
    "extract_choice",
    "extract_pairs",
    "extract_true_false",
    "has_unfinished_thinking",
    "strip_thinking",
]
