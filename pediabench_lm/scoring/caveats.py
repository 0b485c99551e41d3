"""What a reader must know before quoting a score."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import (
    WEIGHTED_TYPES,
    QuestionType,
    Ungraded,
    Verdict,
    edition_notices,
)
from pediabench_lm.core.text import excerpt
from pediabench_lm.dataset.quotes import masked_message
from pediabench_lm.scoring.baselines import avoided_letters
from pediabench_lm.scoring.gaps import is_too_many
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.scorecard import Caveat, CaveatKind, TypeScore, Without
from pediabench_lm.scoring.tallies import is_sample
from pediabench_lm.scoring.weights import UNWEIGHTED, Weighting

_MANY = 0.05  # of a type's replies

Types = Mapping[QuestionType, TypeScore]


def caveats(
    types: Types, provenance: Provenance, weighting: Weighting, unblocked: Without | None
) -> Iterator[Message]:
    """Why the scores are less than a full PediaBench result."""
    yield from edition_notices(provenance.data.edition)
    if is_sample({kind: part.questions for kind, part in types.items()}, provenance):
        count = sum(part.questions for part in types.values())
        yield Message("sample", count=count, total=sum(map(provenance.data.size, QuestionType)))
        yield Message("estimated")
    elif missing := _counts(missing_counts(types, provenance)):
        yield Message("partial", counts=missing)
    yield from _gap_caveats(types, unblocked)
    if unconfirmed := provenance.unconfirmed_types:
        yield Message("unconfirmed", types=[kind.value for kind in unconfirmed])
    if ungraded := _counts({kind: part.ungraded for kind, part in types.items()}):
        yield Message("ungraded", counts=ungraded)
    if weighting.source == UNWEIGHTED.source and any(types[k].questions for k in WEIGHTED_TYPES):
        yield Message("unweighted")


def _gap_caveats(types: Types, unblocked: Without | None) -> Iterator[Message]:
    if failed := _counts({kind: part.failed for kind, part in types.items()}):
        ranged = [
            k.value for k, p in types.items() if is_too_many(p.failed, p.failed + p.questions)
        ]
        effect = Message("failed_range", types=ranged) if ranged else Message("failed_interval")
        yield Message("failed", counts=failed, effect=effect)
    if stuck := _counts({kind: part.stuck for kind, part in types.items()}):
        yield Message("stuck", counts=stuck, remedy=Message("stuck_remedy"))
    if unblocked:
        counts = _counts({kind: len(part.blocked) for kind, part in types.items()})
        yield Message("blocked", counts=counts, without=_main_figure(unblocked))


def _main_figure(scores: Without) -> Message:
    """The one that the headline has."""
    for name, value in (("total", scores.total), ("objective_total", scores.objective_total)):
        if value is not None:
            return Message(f"blocked_{name}", value=value)
    found = {kind: part.score for kind, part in scores.types.items() if part.score is not None}
    if not found:
        return Message("blocked_no_score")
    kind = max(found, key=lambda kind: kind.share)
    return Message("blocked_type", type=kind.value, value=100 * found[kind])


def missing_counts(types: Types, provenance: Provenance) -> dict[QuestionType, int]:
    """Without the types for which the workbooks' sizes mean nothing: a sheet's own questions."""
    unconfirmed = provenance.unconfirmed_types
    others = {kind: part for kind, part in types.items() if kind not in unconfirmed}
    if unconfirmed and not any(part.questions for part in others.values()):
        return {}
    return {kind: part.missing for kind, part in others.items()}


def as_caveat(notice: Message) -> Caveat:
    kind = cast(CaveatKind, "partial" if notice.code == "sample" else notice.code)
    return Caveat(kind=kind, english=notice.english, chinese=notice.chinese)


def other_warnings(
    types: Types, grades: Sequence[Grade], provenance: Provenance
) -> Iterator[Message]:
    if provenance.shards and (absent := provenance.shards.absent):
        names = [f"{index}/{provenance.shards.count}" for index in absent]
        yield Message("missing_shards", shards=some(names, 20))
    for kind, part in types.items():
        cut = sum(g.reply.finish == "cut_off" for g in grades if g.question.type is kind)
        setup = provenance.setups.get(kind)
        # A base model is expected to reach its limit, after its answer.
        if cut > _MANY * part.questions and (not setup or setup.chat_template):
            yield Message("many_cut_off", count=cut, total=part.questions, type=kind.value)
        silent = part.unanswered - part.stuck - len(part.blocked)
        if silent > _MANY * part.questions:
            yield Message("many_unanswered", count=silent, total=part.questions, type=kind.value)
    yield from avoided_letters(grades)
    if by_likelihood := [s.task for s in provenance.setups.values() if s.by_likelihood]:
        yield Message("by_likelihood", tasks=by_likelihood)
    if provenance.judge:
        yield from provenance.judge_warnings
        verdicts = [grade.verdict for grade in grades if grade.verdict]
        yield from verdict_notices(verdicts)
        # A judge's or a server's words may quote the reference, and no summary may.
        reasons = Counter(
            _shortened(masked_message(grade.verdict.reason, grade.question, provenance.data))
            for grade in grades
            if isinstance(grade.verdict, Ungraded)
        )
        for reason, count in reasons.most_common(3):
            yield Message("ungraded_because", count=count, reason=reason)


def _shortened(reason: Message) -> Message:
    return reason.with_free_text(lambda text: excerpt(text, 200))


def verdict_notices(verdicts: Iterable[Verdict | Ungraded]) -> list[Message]:
    """Each notice that some verdicts carry, with how many do."""
    every = list(verdicts)
    counts = Counter(notice for v in every if isinstance(v, Verdict) for notice in v.notices)
    return [
        Message("in_some_answers", notice=notice, count=count, total=len(every))
        for notice, count in sorted(counts.items())
    ]


def _counts(counts: Mapping[QuestionType, int]) -> list[Message]:
    return [Message("count_of_type", count=n, type=kind.value) for kind, n in counts.items() if n]
