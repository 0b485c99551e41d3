"""Questions asked in other ways, and variants.jsonl, which keeps the replies.

They never count in a run's scores. A line is a plan, a reply or a warning. A reply is nested, so
no reader takes it for a sheet's row.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt

from pediabench_lm.core.formats import Document, Json, Record, check_format_version, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Question, QuestionType, Reply
from pediabench_lm.core.text import encodable
from pediabench_lm.dataset.shuffling import reordered, rotations, without_stem
from pediabench_lm.runs.logs import (
    ReplyLine,
    add_reply,
    leave_thinking_in_file,
    read_log,
    reply_record,
)
from pediabench_lm.runs.manifest import is_run_folder, read_manifest
from pediabench_lm.runs.merge import merge_by_id
from pediabench_lm.runs.migrations import is_old_fault
from pediabench_lm.scoring.run import Evidence, Run

Check = Literal["shuffled", "no_stem", "prompt", "repeat"]


class Variant(NamedTuple):
    """One other way to ask a question."""

    check: Check
    name: str = ""  # the options' order, the prompt style and its fingerprint, or a repeat's number

    def of(self, question: Question) -> Question:
        """The question as it is shown, with the key that goes with it."""
        if self.check == "shuffled":
            return reordered(question, self.name)
        return without_stem(question) if self.check == "no_stem" else question


VariantKey = tuple[str, Variant]  # with the question's id


class VariantPlan(Document):
    """What `pediabench robustness` was last told to ask."""

    questions: tuple[str, ...]
    prompts: tuple[str, ...] = ()
    repeats: NonNegativeInt = 0

    def variants(self, question: Question) -> Iterator[Variant]:
        """Yield every other way in which this question is to be asked."""
        yield from (Variant("shuffled", order) for order in rotations(question))
        yield Variant("no_stem")
        yield from (Variant("prompt", name) for name in self.prompts)
        yield from (Variant("repeat", str(number + 1)) for number in range(self.repeats))


class _ReplyLine(Record):
    check: Check
    variant: str
    result: ReplyLine


class _NoticeLine(Record):
    notice: Message


@dataclass(frozen=True)
class Variants(Evidence):
    """A run's replies to the questions asked in other ways."""

    file = "variants.jsonl"

    plan: VariantPlan
    replies: Mapping[VariantKey, Reply]
    notices: tuple[Message, ...] = ()  # from asking them

    @classmethod
    def read(cls, folder: Path) -> "Variants | None":
        """Read the file. The last plan stands, and replies to an earlier one are kept."""
        path, plan, notices = folder / cls.file, None, []
        replies: dict[VariantKey, Reply] = {}
        setup, backend = None, None
        if path.exists() and is_run_folder(folder):
            provenance = read_manifest(folder).provenance
            setup, backend = provenance.setups.get(QuestionType.MC), provenance.model.backend
        for value, where, offset in read_log(path):
            if plan is None or (isinstance(value, dict) and "format_version" in value):
                check_format_version(value, path, VariantPlan.latest_version())
                plan = validate(VariantPlan, value, where)
            elif isinstance(value, dict) and "notice" in value:
                notices.append(validate(_NoticeLine, value, where).notice)
            else:
                line = validate(_ReplyLine, value, where)
                reply = leave_thinking_in_file(line.result.as_reply(), path, offset, _stored_reply)
                if not is_old_fault(reply, setup, backend):
                    key = line.result.id, Variant(line.check, line.variant)
                    add_reply(replies, key, reply, where)
        return cls(plan, replies, tuple(dict.fromkeys(notices))) if plan else None

    @classmethod
    def merge(cls, runs: Sequence[Run]) -> "Variants":
        """Join the checks. What one part did not ask is missing, as in a stopped run."""
        merge_by_id(runs, _reply_texts, "replies")  # only to refuse replies that differ
        parts = list(filter(None, map(cls.of, runs)))
        plan = VariantPlan(
            questions=tuple(dict.fromkeys(key for part in parts for key in part.plan.questions)),
            prompts=tuple(dict.fromkeys(name for part in parts for name in part.plan.prompts)),
            repeats=max(part.plan.repeats for part in parts),
        )
        replies = {key: reply for part in parts for key, reply in part.replies.items()}
        return cls(plan, replies, tuple(dict.fromkeys(n for part in parts for n in part.notices)))

    def lines(self, *, with_comments: bool) -> Iterator[Json]:
        yield self.plan.model_dump(mode="json")
        yield from map(notice_record, self.notices)
        yield from (variant_record(*key, reply) for key, reply in self.replies.items())

    def is_lost_by(self, run: Run) -> bool:
        """Whether `run` lacks some of these replies. Left in place, they would pass for its own."""
        theirs = Variants.of(run)
        return not (theirs and self.replies.items() <= theirs.replies.items())


EVIDENCE = Variants


def label_of(key: VariantKey) -> str:
    """Name one way of asking one question, as in "mc-0431 shuffled BCDEA"."""
    question_id, variant = key
    return f"{question_id} {variant.check} {variant.name}".rstrip()


def variant_record(key: str, variant: Variant, reply: Reply) -> Json:
    """A reply's line in the file."""
    return {"check": variant.check, "variant": variant.name, "result": reply_record(key, reply)}


def notice_record(notice: Message) -> Json:
    """A warning's line in the file."""
    return _NoticeLine(notice=notice).model_dump(mode="json")


def _reply_texts(run: Run) -> dict[str, str]:
    variants = Variants.of(run)
    replies = variants.replies if variants else {}
    return {label_of(key): encodable(reply.text) for key, reply in replies.items()}


def _stored_reply(value: Any) -> Reply:
    return validate(_ReplyLine, value, Variants.file).result.as_reply()
