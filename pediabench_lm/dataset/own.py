"""A user's own questions: their ids and their version, which depend on their content alone.

So the same questions are the same data in any file and any order, and edited ones never are.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import DataVersion, Question, QuestionType
from pediabench_lm.core.text import fingerprint


@dataclass(frozen=True)
class OwnQuestions:
    """All the questions of a user's sheet."""

    data: DataVersion
    by_type: Mapping[QuestionType, Sequence[Question]]  # only the types that the sheet has
    notices: tuple[Message, ...] = ()  # from reading the sheet

    @classmethod
    def of(cls, questions: Iterable[Question], name: str) -> "OwnQuestions":
        """Sort the questions, and give them their ids. `name` says whose they are."""
        every = sorted(questions, key=content_of)
        parts = {kind: [q for q in every if q.type is kind] for kind in QuestionType}
        hashes = {
            kind: fingerprint(list(map(content_of, part))) for kind, part in parts.items() if part
        }
        data = DataVersion("own", hashes, {kind: len(part) for kind, part in parts.items()}, name)
        by_type = {
            kind: [
                replace(question, id=key)
                for question, key in zip(parts[kind], own_ids(data, kind), strict=True)
            ]
            for kind in hashes
        }
        return cls(data, by_type)

    @property
    def questions(self) -> list[Question]:
        return [question for part in self.by_type.values() for question in part]


def own_ids(data: DataVersion, kind: QuestionType) -> list[str]:
    """The ids of one type's questions, such as mc-3fa91c-0007. No other data has them."""
    series = data.hashes[kind][:6]
    return [f"{kind}-{series}-{number:04d}" for number in range(1, data.size(kind) + 1)]


def content_of(question: Question) -> tuple[object, ...]:
    """All of a question that can change a score. Changing this makes stored runs unreadable."""
    return (
        question.type.value,
        str(question.group or ""),
        question.text,
        tuple(question.options.items()),
        question.blanks,
        question.candidates,
        question.answer,
        question.pair_answers,
    )
