"""Joining parts of one run by question id. Nothing that differs is mixed silently."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from pediabench_lm.core.conditions import distinct_notices, mismatches
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance, Shards
from pediabench_lm.core.records import QuestionType, combine_versions
from pediabench_lm.core.text import encodable
from pediabench_lm.scoring.run import Judge, Run

Value = TypeVar("Value")


def merge_runs(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    provenance = _merge_provenance(runs)
    merge_by_id(runs, _texts, "replies")
    merge_by_id(runs, lambda run: {k: q.answer for k, q in run.questions.items()}, "keys")
    runs = [_without_blocked_grades(run) for run in runs]
    grades = merge_by_id(
        runs, lambda run: {k: v.score for k, v in run.grades_given.items()}, "grades"
    )
    replies = {key: reply for run in runs for key, reply in run.replies.items()}
    replies |= {k: r for run in runs for k, r in run.replies.items() if r.finish != "unknown"}
    answered = {k: r for run in runs for k, r in run.replies.items() if r.finish != "blocked"}
    replies |= {key: answered[key] for key in answered if replies[key].finish == "blocked"}
    failed = {k: g for run in runs for k, g in run.provenance.failed.items() if k not in replies}
    kinds = dict.fromkeys(type(part) for run in runs for part in run.evidence.values())
    merged = Run(
        source=", ".join(run.source for run in runs),
        provenance=provenance.model_copy(update={"failed": failed}),
        questions={key: question for run in runs for key, question in run.questions.items()},
        replies=replies,
        table=next((run.table for run in runs if run.table), None),
        difficulty_column=merge_by_id(runs, lambda run: run.difficulty_column, "难度系数"),
        column_meaning=next(filter(None, (run.column_meaning for run in runs)), None),
        evidence={kind.file: kind.merge(runs) for kind in kinds},
        harness_weighting=next(filter(None, (run.harness_weighting for run in runs)), None),
    )
    if not grades:
        return merged
    for judge, verdicts in (entry for run in runs for entry in run.all_verdicts):
        merged = merged.with_verdicts(judge, verdicts)
    graded = [run for run in runs if run.grades_given]
    scored = graded[0].all_verdicts[-1][0]
    if any(run.judge_origin != scored.origin for run in graded):  # as with one server per shard
        scored = Judge(scored.identity)
    for run in graded:
        merged = merged.with_verdicts(scored, run.verdicts)
    return merged.with_check_from(runs)


def _texts(run: Run) -> dict[str, str]:
    """A filter's block gives way to another part's reply."""
    return {key: encodable(r.text) for key, r in run.replies.items() if r.finish != "blocked"}


def _without_blocked_grades(run: Run) -> Run:
    """A blocked answer earns 0 without a grade, which must not pass to another part's reply."""
    blocked = {key for key, reply in run.replies.items() if reply.finish == "blocked"}
    return run.without_grades(blocked)


def merge_by_id(
    runs: Sequence[Run], values_of: Callable[[Run], Mapping[str, Value]], what: str
) -> dict[str, Value]:
    """Join the values of several runs, and refuse two different ones for the same id."""
    merged: dict[str, tuple[Run, Value]] = {}
    for run in runs:
        for key, value in values_of(run).items():
            earlier, seen = merged.setdefault(key, (run, value))
            if seen != value:
                raise InputError(
                    f"{earlier.source} and {run.source} hold two different {what} for {key}. "
                    "Give only one of them."
                )
    return {key: value for key, (_, value) in merged.items()}


def _merge_provenance(runs: Sequence[Run]) -> Provenance:
    parts = [run.provenance for run in runs]
    setups = {kind: setup for part in parts for kind, setup in part.setups.items()}
    found = list(mismatches([run.conditions() for run in runs], "merge"))
    for i, j, mismatch in found:
        if mismatch.effect == "STOP":
            raise InputError(
                f"{runs[i].source} and {runs[j].source} are not parts of one run. "
                f"{mismatch.notice} Report them apart, or compare them."
            )
        # One part's setup stands for all, so it must say where the others differ.
        for kind in setups.keys() & mismatch.types:
            mixed = tuple(sorted({*setups[kind].mixed, mismatch.name}))
            setups[kind] = setups[kind].model_copy(update={"mixed": mixed})
    shards = [part.shards for part in parts if part.shards]
    present = tuple(sorted({index for shard in shards for index in shard.present}))
    unconfirmed = {kind for part in parts for kind in part.unconfirmed_types}
    model = max((part.model for part in parts), key=lambda m: (bool(m.name), bool(m.backend)))
    served_as = {name for part in parts for name in part.model.served_as}
    return Provenance(
        model=model.model_copy(update={"served_as": tuple(sorted(served_as))}),
        data=combine_versions([part.data for part in parts]),
        setups=setups,
        shards=Shards(present=present, count=shards[0].count) if shards else None,
        seed=next((part.seed for part in parts if part.seed is not None), None),
        versions={name: version for part in parts for name, version in part.versions.items()},
        unconfirmed_types=tuple(kind for kind in QuestionType if kind in unconfirmed),
    ).with_notes(
        *(note for part in parts for note in part.notices),
        *(Message("merged_with_difference", difference=n) for n in distinct_notices(found)),
    )
