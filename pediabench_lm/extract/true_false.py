"""Reading the verdict of a true-or-false reply."""

import re

from pediabench_lm.extract.thinking import strip_thinking

_VERDICT = re.compile("(不正确|不对|错)|对|正确(?!答案)")


def extract_true_false(reply: str, question: str = "") -> bool | None:
    """The reply's verdict, or None when it commits to nothing."""
    verdict = _VERDICT.search(strip_thinking(reply).replace(question, ""))
    return not verdict[1] if verdict else None
