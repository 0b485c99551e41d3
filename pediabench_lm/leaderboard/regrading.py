"""Grading a random sample of a submission's essays again, to find inflated grades."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, Progress, QuestionType, Verdict
from pediabench_lm.judge.grading import Grading, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.leaderboard.verification import Verified
from pediabench_lm.report.privacy import public_judge
from pediabench_lm.scoring.intervals import Interval, Stratum, resample
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.tallies import by_type

# Shares of a type's scale. A judge differs a little from itself, and at times a lot on one answer.
TOLERATED_MEAN_EXCESS = 0.02
_SUSPECT_EXCESS = 0.4


@dataclass(frozen=True)
class Excess:
    """How far one type's sampled grades lie above the new ones, as a share of the scale."""

    answers: int
    mean: float
    interval: Interval

    @property
    def inflated(self) -> bool:
        return self.interval[0] > TOLERATED_MEAN_EXCESS


@dataclass(frozen=True)
class Regrading:
    """What grading a sample again has shown."""

    seed: int
    types: Mapping[QuestionType, Excess]
    grading: Grading
    warnings: tuple[Message, ...]

    @property
    def inflated(self) -> list[QuestionType]:
        return [kind for kind, excess in self.types.items() if excess.inflated]


def regrade_sample(
    verified: Verified,
    judge: JudgeSettings,
    size: int,
    seed: int,
    progress: Progress | None = None,
) -> Regrading:
    """Grade about `size` answers again. The same seed repeats the sample, from the cache."""
    named, given = verified.submission.judge, public_judge(judge.identity())
    if named and replace(given, fallback=named.fallback) != named:
        raise InputError(
            f"The submission was graded by {named.in_full()}, and this judge is {given.in_full()}. "
            "Two judges differ anyway, so only the submission's own can check its grades. Name it."
        )
    sample = _sample(verified, size, seed)
    # As a trial of its own, so that the cache cannot return the very grades that were submitted.
    trials = {grade.question.id: seed + 1 for grade in sample}
    answers = [(grade.question, grade.reply) for grade in sample]
    grading = grade_answers(answers, judge, progress, trials=trials)
    fresh = {key: v.score for key, v in grading.verdicts.items() if isinstance(v, Verdict)}
    failed = [v.reason for key, v in grading.verdicts.items() if key not in fresh]
    if failed:
        raise PediaBenchError(
            f"The grades are not checked: the judge left {len(failed):,} of {len(sample):,} "
            f"sampled answers ungraded. {grading.stopped or failed[0]}\n"
            f"With `seed` {seed}, the same command asks only for those."
        )
    types = {}
    suspects: dict[str, tuple[float, float]] = {}  # by id: the submitted grade, and the new one
    for kind, part in by_type(sample).items():
        pairs = {g.question.id: (g.credit or 0, fresh[g.question.id]) for g in part}
        gaps = [(old - new, kind.max_points) for old, new in pairs.values()]
        excess = resample([Stratum(gaps)], seed, signed=True)
        types[kind] = Excess(len(part), excess.score, excess.interval)
        least = _SUSPECT_EXCESS * kind.max_points
        suspects |= {key: (old, new) for key, (old, new) in pairs.items() if old - new >= least}
    warnings = [
        Message("grade_dropped", id=key, then=old, now=new)
        for key, (old, new) in sorted(suspects.items())
    ]
    return Regrading(seed, types, grading, (*warnings, *grading.warnings))


def _sample(verified: Verified, size: int, seed: int) -> list[Grade]:
    """Draw ES and CA in proportion to their shares of the total.

    Empty replies are left out, since they earn 0 by rule.
    """
    chance = random.Random(seed)
    parts = by_type(grade for grade in verified.scored.grades if grade.answered)
    essays, cases = (parts.get(kind, []) for kind in JUDGED_TYPES)
    case_share = QuestionType.CA.share / sum(kind.share for kind in JUDGED_TYPES)
    chosen = chance.sample(cases, min(len(cases), round(size * case_share)))
    return chance.sample(essays, min(len(essays), size - len(chosen))) + chosen
