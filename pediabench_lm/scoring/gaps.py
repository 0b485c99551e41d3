"""Questions that have no answer for a reason other than the model's knowledge.

They are no random draw: slow calls are the hard questions. So a few widen a score's interval, and
many leave only a range. Replies or grades that cannot be trusted leave no score at all.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import JUDGED_TYPES, Group, QuestionType, Reply, type_of_id
from pediabench_lm.core.thinking import has_words
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.weights import Level

_MOST_GAPS = 0.05  # of a type's questions
# Faults of earlier releases. Their files do not show which replies were spoiled.
_SPOILED_REPLIES = ("harness_cache", "harness_thinking_cut", "prompts_cut", "server_cuts_prompts")


def untrusted(provenance: Provenance) -> dict[Message, tuple[QuestionType, ...]]:
    """Return each reason to doubt a run's replies or grades, with the types that get no score."""
    found = dict.fromkeys(provenance.judge_warnings, tuple(JUDGED_TYPES))
    for notice in provenance.notices:
        if notice.code in _SPOILED_REPLIES:
            named = notice.values.get("type")
            found[notice] = tuple(kind for kind in QuestionType if named in (None, kind))
    return found


def is_too_many(gaps: int, questions: int) -> bool:
    """Whether a type with so many gaps has only a range."""
    return gaps > _MOST_GAPS * questions


def stuck_in_thinking(replies: Mapping[str, Reply]) -> list[str]:
    """Return the ids of one type's replies whose thinking looped, or filled all its room.

    A model may end its turn after thinking and say nothing, which earns 0. If most replies are
    like that, a server has taken the answers for thinking, so they are stuck too.
    """
    stuck, silent = [], []
    for key, reply in replies.items():
        ended_empty = reply.finish == "stop" and not reply.text.strip()
        if reply.is_thinking and reply.finish in ("looped", "out_of_room"):
            stuck.append(key)
        elif ended_empty and reply.thinking and has_words(reply.thinking):
            silent.append(key)
    return stuck + silent if len(silent) > len(replies) / 2 else stuck


class Gap(NamedTuple):
    """A question whose call failed, and which could have earned any of its points."""

    type: QuestionType
    group: Group | None
    max_points: float


@dataclass(frozen=True)
class Gaps:
    """A run's failed questions and stuck replies."""

    failed: Sequence[Gap] = ()  # the questions that have no reply
    # Where there are too many of them, the stuck replies of each type. A few count as unanswered.
    stuck: Mapping[QuestionType, Sequence[str]] = field(default_factory=dict)
    only_range: frozenset[QuestionType] = frozenset()  # the types that get no score
    withheld: frozenset[QuestionType] = frozenset()  # those of them that get no range either

    @classmethod
    def of(
        cls,
        grades: Sequence[Grade],
        failed: Mapping[str, Group | None],
        levels: Mapping[str, Level],
        withheld: Collection[QuestionType] = (),
    ) -> "Gaps":
        """Find the gaps. `failed` has the group of each failed question, by its id."""
        gaps, stuck, only_range = [], {}, set(withheld)
        by_type: dict[QuestionType, dict[str, Reply]] = {kind: {} for kind in QuestionType}
        for grade in grades:
            by_type[grade.question.type][grade.question.id] = grade.reply
        for kind, replies in by_type.items():
            failed_ids = [key for key in failed if type_of_id(key) is kind]
            for key in failed_ids:
                weight = levels[key].weight if key in levels else 1
                gaps.append(Gap(kind, failed[key], weight * kind.max_points))
            asked = len(replies) + len(failed_ids)
            stuck_ids = stuck_in_thinking(replies)
            if is_too_many(len(stuck_ids), asked):
                stuck[kind] = stuck_ids
            if kind in stuck or is_too_many(len(failed_ids), asked):
                only_range.add(kind)
        return cls(gaps, stuck, frozenset(only_range), frozenset(withheld))

    def failed_in(self, kind: QuestionType, group: Group | None = None) -> list[Gap]:
        """Return the failed questions of a type, in one group or in all."""
        return [gap for gap in self.failed if gap.type is kind and group in (None, gap.group)]
