"""What the formats of a judge's reply share. They are in `scores`, `points` and `reading`."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Protocol

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Ungraded, Verdict
from pediabench_lm.core.text import encodable, nfkc
from pediabench_lm.models.probabilities import Blank

CODE_LABEL = "校验码"  # "check code"
_BEFORE_CODE = re.compile(rf"""{CODE_LABEL}[:"' ]*""")
MAX_REPLY_LENGTH = 50_000  # characters, once the thinking is gone
TOO_LONG = Ungraded(Message("ungraded_too_long", limit=MAX_REPLY_LENGTH))
_MAX_REASON_LENGTH = 4_000
_LEAST_SHARE_ON_CHOICES = 0.5
# Formatting marks, controls, combining marks and variation selectors, and the blank letters.
_UNSEEN_CATEGORIES = ("Cf", "Cc", "Mn")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_MAY_BE_UNSEEN = re.compile(r"[^\s!-~一-鿿，。、；：（）]")  # the commonest characters are not

Chances = Sequence[Sequence[float]]  # for each blank, the probability of each of its choices


class ReplyFormat(Protocol):
    """How a judge replies to one task. Equal formats must be equal and hashable.

    A served judge writes text, which is read. A local judge fills in blanks, which are weighed.
    """

    def instructions(self) -> str:
        """The end of a served judge's prompt."""

    def reminder(self) -> str:
        """What is added when a reply could not be read."""

    def read(self, reply: str, judge: str) -> Verdict | Ungraded:
        """The verdict in a reply. A doubtful one is asked for again."""

    def local_instructions(self) -> str:
        """The end of a local judge's prompt."""

    def blanks(self) -> Sequence[Blank]:
        """The lines that a local judge fills in."""

    def weigh(self, chances: Chances, judge: str) -> Verdict:
        """The verdict that a local judge's probabilities give."""


def plain_text(text: str) -> str:
    """A text as a person sees it: half-width, single-spaced, without Markdown or hidden marks."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    text = _MAY_BE_UNSEEN.sub(lambda mark: mark[0] if _is_visible(mark[0]) else "", text)
    text = re.sub("[²³¹⁰-⁹①-⑳]", "〓", text)  # NFKC would make ordinary digits of these
    text = nfkc(text)
    text = re.sub(r"\${0,2}\\boxed\{([^{}]{1,20})\}\${0,2}", r"\1", text)
    text = re.sub(r"```\w*|`|#|__|\*(?:(?<!\d\*)|(?!\d))", "", text)  # but not 2*2
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return "\n".join(line for line in lines if line)


def after_check_code(text: str, code: str) -> str | None:
    """What follows the check code in a text from `plain_text`.

    No answer can know its own code, so that part is the judge's own, even when the same words
    were planted in the answer.
    """
    for label in _BEFORE_CODE.finditer(text):
        if text.startswith(code, label.end()):
            return text[label.end() + len(code) :]
    return None


def reason_in(reply: str, verdict_line: re.Pattern[str]) -> str:
    """The reply without its check code and the lines that hold the verdict."""
    lines = []
    for line in reply.splitlines():
        seen = plain_text(line).strip(" {}")
        if seen and not (seen.startswith(CODE_LABEL) or verdict_line.fullmatch(seen)):
            lines.append(line)
    reason = re.sub(r"\A[\s*#]*(?:评分)?理由[\s*]*[:：][\s*]*", "", "\n".join(lines)).strip()
    return encodable(reason[:_MAX_REASON_LENGTH])


def shares_of(chances: Sequence[float]) -> list[float]:
    """The probabilities, scaled so that they add up to 1."""
    return [chance / sum(chances) for chance in chances]


def off_format_notices(chances: Chances, judge: str) -> tuple[Message, ...]:
    """A notice if a local judge would rather have written something else in these blanks."""
    is_sure = min(map(sum, chances)) >= _LEAST_SHARE_ON_CHOICES
    return () if is_sure else (Message("judge_prefers_no_score", judge=judge),)


def _is_visible(character: str) -> bool:
    return (
        unicodedata.category(character) not in _UNSEEN_CATEGORIES
        and character not in _BLANK_LETTERS
    )
