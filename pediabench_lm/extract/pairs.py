"""Reading the candidate that a pairing reply gives to each blank."""

import re
from collections.abc import Sequence

from pediabench_lm.extract.thinking import strip_thinking
from pediabench_lm.text import comparable


def extract_pairs(
    reply: str, blanks: Sequence[str], candidates: Sequence[str]
) -> list[str | None] | None:
    """For each blank a candidate, the reply's own text, or None. None if nothing is answered."""
    text = strip_thinking(reply)
    known = {comparable(candidate): candidate for candidate in candidates}
    given = re.findall(r"""['"], ?['"]([^'"]*)['"]\]""", text)
    given = given or [re.sub(r"^\d\. ", "", line) for line in text.splitlines()]
    answers: list[str | None] = [known.get(comparable(answer), answer) for answer in given]
    if not set(answers) & set(candidates):
        return None
    return (answers + [None] * len(blanks))[: len(blanks)]
