"""The calls, tokens and time that a run took, and that the rest of it will take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pediabench_lm.core.formats import Record
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import STAGES, Question, QuestionType, Reply
from pediabench_lm.scoring.run import Run


class Usage(Record):
    """A count of calls and tokens. A figure that was not recorded is None, never zero."""

    calls: int | None = None  # failed calls are not counted
    input_tokens: int | None = None
    output_tokens: int | None = None


class TypeUsage(Usage):
    """The usage of one type's replies."""

    replies: int = 0
    counted: int = 0  # the replies whose tokens are known. The token figures cover only these
    full_run: Usage | None = None  # an estimate, if questions are missing


class RunUsage(TypeUsage):
    """The usage of the tested model in a whole run. `full_run` covers the types in `types`."""

    types: Mapping[QuestionType, TypeUsage] = {}


class UsageEstimate(Usage):
    """Estimates for the questions of one type that have no reply yet."""

    most_output_tokens: int  # if every reply reaches its limit
    seconds: float | None  # at the pace of the stored replies
    measured: int  # the stored replies that the tokens are scaled from; 0 for a guess


@dataclass(frozen=True)
class Forecast:
    """What the rest of a run will take."""

    types: Mapping[QuestionType, UsageEstimate]
    stored: int  # questions that already have a reply
    judge: Usage | None  # if one was named


def usage_of(answers: Iterable[tuple[Question, Reply]], provenance: Provenance) -> RunUsage:
    """Add up the calls and tokens of some replies, and estimate those of a full run."""
    replies: dict[QuestionType, list[Reply]] = {}
    for question, reply in answers:
        replies.setdefault(question.type, []).append(reply)
    if not any(reply.usage for part in replies.values() for reply in part):
        return RunUsage(replies=sum(map(len, replies.values())))

    types, full_runs = {}, []
    for kind, part in replies.items():
        known = [reply.usage for reply in part if reply.usage]
        counted = [u for u in known if u.input_tokens and u.output_tokens is not None]
        inputs = [usage.input_tokens for usage in counted]
        outputs = [usage.output_tokens for usage in counted]
        size = provenance.data.size(kind)
        full_run = Usage(
            calls=size, input_tokens=_scaled(inputs, size), output_tokens=_scaled(outputs, size)
        )
        full_runs.append(full_run)
        types[kind] = TypeUsage(
            replies=len(part),
            counted=len(counted),
            calls=sum(usage.calls or 1 for usage in known) if known else None,
            input_tokens=_scaled(inputs, len(counted)),
            output_tokens=_scaled(outputs, len(counted)),
            full_run=full_run if len(part) < size else None,
        )
    parts = list(types.values())
    return RunUsage(
        **dict(sum_of(parts, partly=True)),
        replies=sum(part.replies for part in parts),
        counted=sum(part.counted for part in parts),
        full_run=sum_of(full_runs) if any(part.full_run for part in parts) else None,
        types=types,
    )


def seconds_per_reply(run: Run) -> dict[QuestionType, float]:
    """Return the mean time of a reply, for each type where it is known.

    It stays out of the Scorecard, which is equal for equal replies.
    """
    timed = [
        (question.type, reply.usage.seconds)
        for question, reply in run.answers()
        if reply.usage and reply.usage.seconds is not None
    ]
    means: dict[QuestionType, float] = {}
    for stage in STAGES:  # its types are asked together, so only their joint time is known
        in_stage = [(kind, seconds) for kind, seconds in timed if kind in stage]
        if in_stage:
            mean = fmean(seconds for _, seconds in in_stage)
            means |= {kind: mean for kind, _ in in_stage}
    return means


def sum_of(parts: Sequence[Usage], *, partly: bool = False) -> Usage:
    """Add up usages. A figure that one lacks is unknown, unless the sum may be `partly` known."""
    sums = {}
    for name in Usage.model_fields:
        given = [getattr(part, name) for part in parts]
        values = [value for value in given if value is not None]
        if len(values) == len(parts) or (partly and values):
            sums[name] = sum(values)
    return Usage(**sums)


def _scaled(values: Sequence[int | None], count: int) -> int | None:
    """Return the sum that `count` such values would have."""
    return round(fmean(value or 0 for value in values) * count) if values else None
