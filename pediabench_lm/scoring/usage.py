"""The calls, tokens and time that a run took, and that the rest of it will take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pediabench_lm.core.formats import Record
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import STAGES, Question, QuestionType, Reply, ReplyUsage
from pediabench_lm.scoring.run import Run


class Usage(Record):
    """A figure that was not recorded is None, never zero."""

    calls: int | None = None  # failed calls are not counted
    input_tokens: int | None = None
    output_tokens: int | None = None


class TypeUsage(Usage):
    replies: int = 0
    counted: int = 0  # the replies whose tokens are known. The token figures cover only these
    full_run: Usage | None = None  # an estimate, if questions are missing


class RunUsage(TypeUsage):
    """Of the tested model. `full_run` covers the types in `types`."""

    types: Mapping[QuestionType, TypeUsage] = {}


def usage_of(answers: Iterable[tuple[Question, Reply]], provenance: Provenance) -> RunUsage:
    spent: dict[QuestionType, list[ReplyUsage | None]] = {}
    for question, reply in answers:
        spent.setdefault(question.type, []).append(reply.usage)
    known = {kind: list(filter(None, part)) for kind, part in spent.items()}
    if not any(known.values()):
        return RunUsage(replies=sum(map(len, spent.values())))

    types, full = {}, []
    for kind, part in spent.items():
        size = provenance.data.size(kind)
        counted = [s for s in known[kind] if s.input_tokens and s.output_tokens is not None]
        full.append(
            Usage(
                calls=size,
                input_tokens=_scaled([s.input_tokens for s in counted], size),
                output_tokens=_scaled([s.output_tokens for s in counted], size),
            )
        )
        types[kind] = TypeUsage(
            replies=len(part),
            counted=len(counted),
            calls=sum(spent.calls or 1 for spent in known[kind]) or None,
            input_tokens=_scaled([s.input_tokens for s in counted], len(counted)),
            output_tokens=_scaled([s.output_tokens for s in counted], len(counted)),
            full_run=full[-1] if len(part) < size else None,
        )
    parts = list(types.values())
    return RunUsage(
        **dict(sum_of(parts, partly=True)),
        replies=sum(part.replies for part in parts),
        counted=sum(part.counted for part in parts),
        full_run=sum_of(full) if any(part.full_run for part in parts) else None,
        types=types,
    )


def seconds_per_reply(run: Run) -> dict[QuestionType, float]:
    """Where it is known. It stays out of the Scorecard, which is equal for equal replies."""
    # Some types are asked together, so only their joint time is known.
    stages = {kind: stage for stage in STAGES for kind in stage}
    together: dict[object, list[float]] = {}
    kinds = {}
    for question, reply in run.answers():
        if reply.usage and reply.usage.seconds is not None:
            kinds[question.type] = together.setdefault(stages[question.type], [])
            kinds[question.type].append(reply.usage.seconds)
    return {kind: fmean(seconds) for kind, seconds in kinds.items()}


def sum_of(parts: Sequence[Usage], *, partly: bool = False) -> Usage:
    """A figure that one part lacks is unknown, unless the sum may be `partly` known."""
    sums = {}
    for name in Usage.model_fields:
        values = [value for part in parts if (value := getattr(part, name)) is not None]
        if len(values) == len(parts) or (partly and values):
            sums[name] = sum(values)
    return Usage(**sums)


def _scaled(values: Sequence[int | None], count: int) -> int | None:
    return round(fmean(value or 0 for value in values) * count) if values else None


class UsageEstimate(Usage):
    """Estimates for the questions of one type that have no reply yet."""

    most_output_tokens: int  # if every reply reaches its limit
    seconds: float | None  # at the pace of the stored replies
    measured: int  # the stored replies that the tokens are scaled from; 0 for a guess


@dataclass(frozen=True)
class Forecast:
    types: Mapping[QuestionType, UsageEstimate]
    stored: int  # questions that already have a reply
    judge: Usage | None  # if one was named
