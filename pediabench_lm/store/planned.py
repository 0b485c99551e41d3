"""Which questions a run folder was to ask, and so which of them have failed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pediabench_lm.core.notices import Notice
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import Question, QuestionType
from pediabench_lm.scoring.gaps import is_too_many
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.sampling import choose_questions, shard_of
from pediabench_lm.store.manifest import Request, Size

Every = Mapping[QuestionType, Sequence[Question]]


def as_planned(run: Run, request: Request, load: Callable[[], Every]) -> Run:
    """The run with its failed questions.

    A folder that is being grown is scored at its last size that has enough replies.
    """
    if _is_complete(run, request):
        return run
    every = load()
    planned = _planned(every, request, run.provenance)
    if not _has_enough(run, planned):
        for size in reversed(request.grown_from):
            if _has_enough(run, smaller := _planned(every, size, run.provenance)):
                return _cut_down(run, smaller, size, len(planned))
    return run.with_failed(planned)


def _is_complete(run: Run, size: Size) -> bool:
    """By the counts alone, which saves drawing the sample again."""
    origin, counts = run.provenance, Counter(question.type for question in run.questions.values())
    return all(
        counts[kind]
        >= min(setup.sample or size.limit or origin.data.size(kind), origin.data.size(kind))
        for kind, setup in origin.setups.items()
    )


def _planned(every: Every, size: Size, provenance: Provenance) -> list[Question]:
    chosen = choose_questions(every, size.limit, size.sample, provenance.seed or 0)
    return shard_of(chosen, provenance.shards.only if provenance.shards else None)


def _has_enough(run: Run, planned: Sequence[Question]) -> bool:
    asked = Counter(question.type for question in planned)
    failed = Counter(question.type for question in planned if question.id not in run.replies)
    return not any(is_too_many(failed[kind], count) for kind, count in asked.items())


def _cut_down(run: Run, planned: Sequence[Question], size: Size, wanted: int) -> Run:
    """The replies beyond that size are the quick ones, so they are left out until it is reached."""
    drawn = Counter(question.type for question in planned if size.sample)
    setups = {
        kind: setup.model_copy(update={"sample": drawn.get(kind)})
        for kind, setup in run.provenance.setups.items()
    }
    notice = Notice("growth_unfinished", count=len(planned), wanted=wanted)
    smaller = run.without(run.replies.keys() - {question.id for question in planned})
    provenance = run.provenance.model_copy(update={"setups": setups, "failed": {}})
    return replace(smaller, provenance=provenance).with_failed(planned).with_notes(notice)
