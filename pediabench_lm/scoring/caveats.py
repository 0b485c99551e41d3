"""The caveats and warnings that a reader must know before quoting a score."""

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
)
from pediabench_lm.core.text import excerpt
from pediabench_lm.dataset.quotes import masked_message
from pediabench_lm.scoring.baselines import avoided_letters
from pediabench_lm.scoring.gaps import is_too_many
from pediabench_lm.scoring.rules import TOTALS, Grade
from pediabench_lm.scoring.scorecard import Caveat, CaveatKind, TypeScore, Without, headline_name
from pediabench_lm.scoring.tallies import is_sample
from pediabench_lm.scoring.weights import UNWEIGHTED, Weighting

_MANY = 0.05  # of a type's replies; above it, cut-off or unanswered ones get a warning

_Types = Mapping[QuestionType, TypeScore]


def caveats(
    types: _Types, provenance: Provenance, weighting: Weighting, unblocked: Without | None
) -> Iterator[Message]:
    """Yield the reasons why the scores are less than a full PediaBench result."""
    yield from provenance.data.notices
    if is_sample({kind: part.questions for kind, part in types.items()}, provenance):
        count = sum(part.questions for part in types.values())
        yield Message("sample", count=count, total=sum(map(provenance.data.size, QuestionType)))
        yield Message("estimated")
    else:
        # A type that was never asked takes nothing from the scores of the others.
        lacking = missing_counts(types, provenance).items()
        missing = _counts({k: n for k, n in lacking if types[k].questions or types[k].failed})
        if missing:
            yield Message("partial", counts=missing)
    yield from _gap_caveats(types)
    if unblocked:
        counts = _counts({kind: len(part.blocked) for kind, part in types.items()})
        without = _score_without_blocked(unblocked, headline_name(types, provenance.data))
        yield Message("blocked", counts=counts, without=without)
    if provenance.unconfirmed_types:
        yield Message("unconfirmed", types=[kind.value for kind in provenance.unconfirmed_types])
    ungraded = _counts({kind: part.ungraded for kind, part in types.items()})
    if ungraded:
        yield Message("ungraded", counts=ungraded)
    # It sets a score apart from the paper's, and a user's own questions have no such score.
    lacks_weights = weighting.source == UNWEIGHTED.source and not provenance.data.is_own
    if lacks_weights and any(types[kind].questions for kind in WEIGHTED_TYPES):
        yield Message("unweighted")


def withheld_caveats(
    types: _Types, doubts: Mapping[Message, Sequence[QuestionType]]
) -> Iterator[Message]:
    """Say which types have no score because their replies or grades cannot be trusted, and why."""
    for reason, kinds in doubts.items():
        asked = [kind.value for kind in kinds if types[kind].questions]
        if asked:
            yield Message("withheld", types=asked, reason=reason)


def missing_counts(types: _Types, provenance: Provenance) -> dict[QuestionType, int]:
    """Count each type's missing questions.

    Types with a sheet's own questions are left out: the workbooks' sizes mean nothing for them.
    """
    unconfirmed = provenance.unconfirmed_types
    others = {kind: part for kind, part in types.items() if kind not in unconfirmed}
    if unconfirmed and not any(part.questions for part in others.values()):
        return {}
    return {kind: part.missing for kind, part in others.items()}


def as_caveat(notice: Message) -> Caveat:
    """Turn a message into a Caveat, whose kind is its code. A sample counts as partial."""
    kind = cast(CaveatKind, {"sample": "partial", "own_named": "own"}.get(notice.code, notice.code))
    return Caveat(kind=kind, english=notice.english, chinese=notice.chinese)


def other_warnings(
    types: _Types, grades: Sequence[Grade], provenance: Provenance
) -> Iterator[Message]:
    """Yield the warnings that are no caveats: about shards, replies and the judge."""
    if provenance.shards and provenance.shards.absent:
        names = [f"{index}/{provenance.shards.count}" for index in provenance.shards.absent]
        yield Message("missing_shards", shards=some(names, 20))
    cut_off = Counter(grade.question.type for grade in grades if grade.reply.finish == "cut_off")
    for kind, part in types.items():
        cut, setup = cut_off[kind], provenance.setups.get(kind)
        # A base model is expected to reach its limit, after its answer.
        if cut > _MANY * part.questions and (not setup or setup.chat_template):
            yield Message("many_cut_off", count=cut, total=part.questions, type=kind.value)
        silent = part.unanswered - part.stuck - len(part.blocked)
        if silent > _MANY * part.questions:
            yield Message("many_unanswered", count=silent, total=part.questions, type=kind.value)
    yield from avoided_letters(grades)
    by_likelihood = [s.task for s in provenance.setups.values() if s.by_likelihood]
    if by_likelihood:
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


def verdict_notices(verdicts: Iterable[Verdict | Ungraded]) -> list[Message]:
    """Return each notice that some verdicts carry, with how many do."""
    every = list(verdicts)
    counts = Counter(notice for v in every if isinstance(v, Verdict) for notice in v.notices)
    return [
        Message("in_some_answers", notice=notice, count=count, total=len(every))
        for notice, count in sorted(counts.items())
    ]


def _gap_caveats(types: _Types) -> Iterator[Message]:
    failed = _counts({kind: part.failed for kind, part in types.items()})
    if failed:
        ranged = [
            k.value for k, p in types.items() if is_too_many(p.failed, p.failed + p.questions)
        ]
        effect = Message("failed_range", types=ranged) if ranged else Message("failed_interval")
        yield Message("failed", counts=failed, effect=effect)
    stuck = _counts({kind: part.stuck for kind, part in types.items()})
    if stuck:
        yield Message("stuck", counts=stuck, remedy=Message("stuck_remedy"))


def _score_without_blocked(scores: Without, name: str) -> Message:
    """Say what the headline figure would be without the blocked questions."""
    value = scores.figure(name)
    if value is None:
        return Message("blocked_no_score")
    if name in TOTALS:
        return Message(f"blocked_{name}", value=value)
    return Message("blocked_type", type=name, value=value)


def _shortened(reason: Message) -> Message:
    return reason.with_free_text(lambda text: excerpt(text, 200))


def _counts(counts: Mapping[QuestionType, int]) -> list[Message]:
    """Word each count that is not zero, as in "3 MC"."""
    return [Message("count_of_type", count=n, type=kind.value) for kind, n in counts.items() if n]
