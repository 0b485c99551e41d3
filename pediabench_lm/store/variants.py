"""variants.jsonl: the replies that `pediabench robustness` adds to a run folder. It only grows.

A line is a plan, a reply or a warning. A reply is nested, so no reader takes it for a sheet's row.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pediabench_lm.core.formats import Json, Record, check_format_version, validate
from pediabench_lm.core.notices import Notice
from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.scoring.variants import Check, Variant, VariantPlan, Variants
from pediabench_lm.store.logs import (
    ReplyLine,
    add_reply,
    leave_thinking_in_file,
    read_log,
    reply_record,
)
from pediabench_lm.store.manifest import is_run_folder, read_manifest
from pediabench_lm.store.migrations import is_old_fault

VARIANTS = "variants.jsonl"
ROBUSTNESS = "robustness.json"  # their figures, which a report writes


class _ReplyLine(Record):
    check: Check
    variant: str
    result: ReplyLine


class _NoticeLine(Record):
    notice: Notice


def read_variants(folder: Path) -> Variants | None:
    """The last plan stands. Replies that an earlier one asked for are kept."""
    path, plan, notices = folder / VARIANTS, None, []
    run = read_manifest(folder).provenance if path.exists() and is_run_folder(folder) else None
    replies: dict[tuple[str, Variant], Reply] = {}
    for value, where, offset in read_log(path):
        if plan is None or (isinstance(value, dict) and "format_version" in value):
            check_format_version(value, path, VariantPlan.latest_version())
            plan = validate(VariantPlan, value, where)
        elif isinstance(value, dict) and "notice" in value:
            notices.append(validate(_NoticeLine, value, where).notice)
        else:
            line = validate(_ReplyLine, value, where)
            reply = leave_thinking_in_file(line.result.as_reply(), path, offset, _stored_reply)
            if not (
                run and is_old_fault(reply, run.setups.get(QuestionType.MC), run.model.backend)
            ):
                add_reply(
                    replies, (line.result.id, Variant(line.check, line.variant)), reply, where
                )
    return Variants(plan, replies, tuple(dict.fromkeys(notices))) if plan else None


def _stored_reply(value: Any) -> Reply:
    return validate(_ReplyLine, value, VARIANTS).result.as_reply()


def variant_record(key: str, variant: Variant, reply: Reply) -> Json:
    return {"check": variant.check, "variant": variant.name, "result": reply_record(key, reply)}


def notice_record(notice: Notice) -> Json:
    return _NoticeLine(notice=notice).model_dump(mode="json")


def variant_records(variants: Variants) -> Iterator[Json]:
    """The lines of a copy."""
    yield variants.plan.model_dump(mode="json")
    yield from map(notice_record, variants.notices)
    yield from (variant_record(*key, reply) for key, reply in variants.replies.items())
