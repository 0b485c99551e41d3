import re

from pediabench_lm.extract import (
    candidates,
    choice,
    cues,
    pairs,
    picks,
    reading,
    stances,
    text,
    true_false,
)
from pediabench_lm.extract.patterns import regex


def test_a_pattern_keeps_its_flags_on_every_call():
    pattern = regex("a+", re.IGNORECASE)
    assert [pattern.search("bAa")[0], pattern.search("A")[0], pattern.sub("", "Ab")] == [
        "Aa",
        "A",
        "b",
    ]


def test_every_pattern_compiles():
    modules = (candidates, choice, cues, pairs, picks, reading, stances, text, true_false)
    values = [value for module in modules for value in vars(module).values()]
    patterns = [value for value in values if isinstance(value, type(regex("")))]
    assert len(patterns) > 100
    for pattern in patterns:
        pattern.search("")
