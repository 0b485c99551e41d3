"""Reading the options that a multiple-choice reply picks."""

import re
import unicodedata
from collections.abc import Mapping

from pediabench_lm.extract.thinking import strip_thinking

_LETTERS = re.compile(r"(?:^|答案[是为:\s]{0,4}|选)([A-J](?:[、, ]{0,2}[A-J]){0,9})(?![A-Za-z])")


def extract_choice(
    reply: str, options: Mapping[str, str], multi: bool = False, question: str = ""
) -> str | None:
    """The sorted letters that the reply picks, or None when it commits to nothing."""
    found = _LETTERS.findall(unicodedata.normalize("NFKC", strip_thinking(reply).strip()))
    return "".join(sorted(set(found[-1]) & set(options))) or None if found else None
