"""Paired differences between a model's scores on the same questions, asked in other ways.

Every figure is from 0 to 1 and unweighted, on the MC questions that have all the replies it needs.
"""

from collections.abc import Mapping
from typing import Literal

from pediabench_lm.core.formats import Document, Record
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Edition
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.usage import Usage

Finding = Literal["one_letter", "memorised_letters", "position", "knowledge", "guessable"]


class Share(Record):
    """A share of the questions, with its 95% interval."""

    value: float
    interval: Interval


class Gap(Record):
    """How far one share is above another, on the same replies."""

    value: float
    against: float
    difference: float
    interval: Interval


class Paired(Record):
    """Accuracy when the questions are asked in another way, and as usual."""

    questions: int
    original: float
    accuracy: float  # the mean, where a question is asked several times
    difference: float  # `accuracy` less `original`
    interval: Interval
    replies: int
    unanswered: int  # of those; they count as wrong
    cut_off: int
    median_length: float  # in characters, with any thinking. It shows whether reasons were given


class Shuffled(Paired):
    """The figures with the options rotated."""

    always_right: Share  # as usual, and under every rotation
    over_trivial: Gap  # against the best trivial strategy on the rotated questions
    top_letter: str | None  # the commonest choice, and its share of the replies that chose one
    top_letter_share: float | None
    # Where the first reply's option had moved: the same letter, against the same option.
    same_letter: Gap | None
    # Among wrong replies: the key's old letter, against what the model's habits would give.
    old_key: Gap | None


class NoStem(Paired):
    """The figures with the options alone."""

    over_trivial: Gap
    trivial: str  # the strategy that does best here


class Repeats(Paired):
    """The figures when the same prompts are asked again."""

    accuracies: tuple[float, ...]  # of each repeat
    always_right: Share
    same_answer: Share  # questions whose replies all give an answer, and the same one


class Robustness(Document):
    """What robustness.json holds. A check is None, or absent, while it has too few replies."""

    model: str | None
    edition: Edition
    scoring_version: int
    weighting: str
    sample: int  # questions
    missing: int  # replies that are still to be asked for
    findings: tuple[Finding, ...]  # those that the replies show, at the 5% level
    notices: tuple[Message, ...]  # the warnings among those, and what limits the figures
    usage: Usage  # of the replies that the checks added
    shuffled: Shuffled | None
    no_stem: NoStem | None
    prompts: Mapping[str, Paired]  # by the style's name
    repeats: Repeats | None
