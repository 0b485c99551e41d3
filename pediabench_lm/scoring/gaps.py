"""Questions that have no answer for a reason other than the model's knowledge.

They are no random draw: slow calls are the hard questions. So a few widen a score's interval, and
many leave only a range.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pediabench_lm.core.records import Group, QuestionType, Reply, type_of_id
from pediabench_lm.core.thinking import has_words
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.weights import Level

MOST_GAPS = 0.05  # of a type's questions


def is_too_many(gaps: int, questions: int) -> bool:
    """Whether a type with so many gaps has only a range."""
    return gaps > MOST_GAPS * questions


def stuck_in_thinking(replies: Mapping[str, Reply]) -> list[str]:
    """The ids of one type's replies whose thinking looped, or filled all its room.

    A model may end its turn after thinking and say nothing, which earns 0. If most replies are
    like that, a server has taken the answers for thinking, so they are stuck too.
    """
    stuck, silent = [], []
    for key, reply in replies.items():
        if reply.is_thinking and reply.finish in ("looped", "out_of_room"):
            stuck.append(key)
        elif reply.finish == "stop" and reply.thinking and not reply.text.strip():
            silent += [key] if has_words(reply.thinking) else []
    return stuck + silent if len(silent) > len(replies) / 2 else stuck


class Gap(NamedTuple):
    """A question that could have earned any of its points."""

    type: QuestionType
    group: Group | None
    max_points: float


@dataclass(frozen=True)
class Gaps:
    failed: Sequence[Gap] = ()  # the questions that have no reply
    # Where there are too many of them, the stuck replies of each type. A few count as unanswered.
    stuck: Mapping[QuestionType, Sequence[str]] = field(default_factory=dict)
    only_range: frozenset[QuestionType] = frozenset()

    @classmethod
    def of(
        cls,
        grades: Sequence[Grade],
        failed: Mapping[str, Group | None],
        levels: Mapping[str, Level],
    ) -> "Gaps":
        gaps, stuck, only_range = [], {}, set()
        for kind in QuestionType:
            replies = {g.question.id: g.reply for g in grades if g.question.type is kind}
            lacking = [key for key in failed if type_of_id(key) is kind]
            for key in lacking:
                weight = levels[key].weight if key in levels else 1
                gaps.append(Gap(kind, failed[key], weight * kind.max_points))
            asked = len(replies) + len(lacking)
            if is_too_many(len(ids := stuck_in_thinking(replies)), asked):
                stuck[kind] = ids
            if kind in stuck or is_too_many(len(lacking), asked):
                only_range.add(kind)
        return cls(gaps, stuck, frozenset(only_range))

    def failed_in(self, kind: QuestionType, group: Group | None = None) -> list[Gap]:
        return [gap for gap in self.failed if gap.type is kind and group in (None, gap.group)]
