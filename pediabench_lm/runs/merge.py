"""Joining parts of one run by question id. Nothing that differs is mixed silently."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from pediabench_lm.core.conditions import distinct_notices, mismatches
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance, Shards
from pediabench_lm.core.records import QuestionType, Reply, combine_versions
from pediabench_lm.core.text import encodable
from pediabench_lm.scoring.run import Judge, Run

Value = TypeVar("Value")


def merge_runs(runs: Sequence[Run]) -> Run:
    """Join shards or tasks into one run. Refuse parts whose conditions or replies conflict."""
    if len(runs) == 1:
        return runs[0]
    provenance = _merge_provenance(runs)
    runs = [_without_blocked_grades(run) for run in runs]
    # These three calls only refuse conflicts.
    merge_by_id(runs, _texts, "replies")
    merge_by_id(runs, lambda run: {k: q.answer for k, q in run.questions.items()}, "keys")
    merge_by_id(runs, lambda run: {k: v.score for k, v in run.grades_given.items()}, "grades")

    replies = _merge_replies(runs)
    failed = {k: g for run in runs for k, g in run.provenance.failed.items() if k not in replies}
    kinds = dict.fromkeys(type(part) for run in runs for part in run.evidence.values())
    merged = Run(
        source=", ".join(run.source for run in runs),
        provenance=provenance.model_copy(update={"failed": failed}),
        questions={key: question for run in runs for key, question in run.questions.items()},
        replies=replies,
        table=_first(run.table for run in runs),
        difficulty_column=merge_by_id(runs, lambda run: run.difficulty_column, "难度系数"),
        column_meaning=_first(run.column_meaning for run in runs),
        evidence={kind.file: kind.merge(runs) for kind in kinds},
        harness_weighting=_first(run.harness_weighting for run in runs),
    )
    return _with_grades_of(runs, merged)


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


def _first(values: Iterable[Value | None]) -> Value | None:
    return next((value for value in values if value), None)


def _merge_replies(runs: Sequence[Run]) -> dict[str, Reply]:
    """Take each question's last reply, but prefer one whose finish is known and not blocked."""
    every = [(key, reply) for run in runs for key, reply in run.replies.items()]
    known = {key: reply for key, reply in every if reply.finish != "unknown"}
    not_blocked = {key: reply for key, reply in every if reply.finish != "blocked"}
    replies = dict(every) | known
    for key, reply in not_blocked.items():
        if replies[key].finish == "blocked":
            replies[key] = reply
    return replies


def _with_grades_of(runs: Sequence[Run], merged: Run) -> Run:
    """Give the merged run every judge's verdicts, and score those that its parts scored."""
    graded = [run for run in runs if run.grades_given]
    if not graded:
        return merged
    for run in runs:
        for judge, verdicts in run.all_verdicts:
            merged = merged.with_verdicts(judge, verdicts)
    scored, _ = graded[0].all_verdicts[-1]
    if any(run.judge_origin != scored.origin for run in graded):  # as with one server per shard
        scored = Judge(scored.identity)
    for run in graded:
        merged = merged.with_verdicts(scored, run.verdicts)
    return merged.with_check_from(runs)


def _texts(run: Run) -> dict[str, str]:
    """Return the replies' texts. A blocked reply is left out, since another may replace it."""
    return {key: encodable(r.text) for key, r in run.replies.items() if r.finish != "blocked"}


def _without_blocked_grades(run: Run) -> Run:
    """Drop the grades of blocked replies, which must not pass to another part's reply."""
    blocked = {key for key, reply in run.replies.items() if reply.finish == "blocked"}
    return run.without_grades(blocked)


def _merge_provenance(runs: Sequence[Run]) -> Provenance:
    parts = [run.provenance for run in runs]
    setups = {kind: setup for part in parts for kind, setup in part.setups.items()}
    found = list(mismatches([run.conditions() for run in runs], "merge"))
    # A part with our old limits has its cut replies missing, so its other replies fit any limit.
    has_old_limit = any(setup.old_limit for part in parts for setup in part.setups.values())
    excused = ("token_limit", "generation") if has_old_limit else ()
    for i, j, mismatch in found:
        if mismatch.effect == "STOP" and mismatch.name not in excused:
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
        template_styles={k: style for part in parts for k, style in part.template_styles.items()},
        shards=Shards(present=present, count=shards[0].count) if shards else None,
        seed=next((part.seed for part in parts if part.seed is not None), None),
        versions={name: version for part in parts for name, version in part.versions.items()},
        unconfirmed_types=tuple(kind for kind in QuestionType if kind in unconfirmed),
    ).with_notes(
        *(note for part in parts for note in part.notices),
        *(Message("merged_with_difference", difference=n) for n in distinct_notices(found)),
    )
