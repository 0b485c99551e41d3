"""Verifying a submission: its scores are computed again, and set against what it claims."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import explain_read_errors
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import JUDGED_TYPES, WEIGHTED_TYPES, Verdict
from pediabench_lm.core.text import excerpt
from pediabench_lm.core.thinking import set_thinking_apart
from pediabench_lm.leaderboard.eligibility import (
    copied_references,
    grade_faults,
    missing_faults,
    official_data,
    official_questions,
    stuck_faults,
)
from pediabench_lm.leaderboard.reader import read_submission
from pediabench_lm.leaderboard.submission import (
    CLAIMS,
    MANIFEST,
    AnswerLine,
    Submission,
    Track,
    is_submission,
)
from pediabench_lm.runs.manifest import is_run_folder
from pediabench_lm.scoring import rules
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun, grade_run, weighting_of

# Another NumPy may draw other resamples. That moves an end by 1.5% of the interval's width, and by
# 5% at the edge of the scale (standard deviations), so this share is never reached by chance.
_INTERVAL_TOLERANCE = 0.3


@dataclass(frozen=True)
class Verified:
    """A submission whose scores were computed again from its replies."""

    submission: Submission
    scored: ScoredRun  # with the submitter's own grades and weights, and a brief card
    copied: tuple[str, ...]  # ids of the essays that repeat their reference

    @property
    def warnings(self) -> list[Message]:
        warnings = rescoring_notices(self.submission)
        if self.copied:
            ids = some(self.copied, 10)
            warnings.append(Message("copied_references", count=len(self.copied), ids=ids))
        return warnings


class SubmissionError(PediaBenchError):
    """Faults inside a submission. They hold no local path and no official text."""

    def __init__(self, folder: Path, faults: Sequence[Message]) -> None:
        self.faults = tuple(faults)
        listed = "".join(f"\n  - {fault}" for fault in self.faults)
        super().__init__(f"{folder} does not verify:{listed}")


def verify_submission(folder: str | Path) -> Verified:
    """Recompute a submission. Raises SubmissionError with every fault that is found."""
    folder = Path(folder).expanduser()
    submission, run, faults = _open(folder)
    is_older = bool(rescoring_notices(submission))
    weighting = weighting_of(run)
    grades = grade_run(run, weighting)
    card = build_scorecard(grades, run.provenance, weighting, brief=True)
    lacking = missing_faults(grades, submission.track.types, graded=submission.judge is not None)
    faults = [*lacking, *stuck_faults(card), *grade_faults(grades, submission.judge), *faults]
    mismatches = [] if is_older else list(false_claims(submission, card))
    if mismatches and not faults and submission.scoring_version > rules.SCORING_VERSION:
        faults.append(Message("fault_later_scorer"))
    if faults or mismatches:
        raise SubmissionError(folder, [*faults, *mismatches])  # causes before their effects
    return Verified(submission, ScoredRun(run, grades, card), copied_references(grades))


def open_submission(folder: str | Path) -> tuple[Submission, Run]:
    """Open a submission that nobody has edited, as a run. Its claims are not checked."""
    folder = Path(folder).expanduser()
    submission, run, faults = _open(folder)
    if faults:
        raise SubmissionError(folder, faults)
    return submission, run


def check_folder(folder: Path) -> None:
    """Refuse a path that can hold no submission."""
    with explain_read_errors(folder):
        if not folder.is_dir():
            problem = "is a file" if folder.exists() else "does not exist"
            raise InputError(f"{folder} {problem}. Give a folder that `pediabench submit` wrote.")
        if is_run_folder(folder) and not is_submission(folder):
            raise InputError(f"{folder} is a run. Pack it first with `pediabench submit`.")


def rescoring_notices(submission: Submission) -> list[Message]:
    """A notice if an older scorer packed the submission. Its claims are then not checked."""
    then, now = submission.scoring_version, rules.SCORING_VERSION
    return [Message("rescored", then=then, now=now)] if then < now else []


def false_claims(submission: Submission, card: Scorecard) -> Iterator[Message]:
    """Yield a fault for each claim that differs from the recomputed card.

    Another release may draw its intervals by another method, so its intervals are not compared.
    """
    claimed, found = (
        record.model_dump(mode="json", include=set(CLAIMS)) for record in (submission, card)
    )
    for name in claimed:
        for place, theirs, ours in _mismatches(name, claimed[name], found[name]):
            if submission.scored_by == card.scored_by or not place.endswith("interval"):
                yield Message("fault_false_claim", place=place, claimed=theirs, found=ours)


def _with_todays_empty_answers(run: Run) -> Run:
    """Give 0 to each essay that the older scorer or today's finds empty, since they can differ."""
    empty = [
        question.id
        for question, reply in run.answers(*JUDGED_TYPES)
        if question.id not in run.verdicts or not rules.answer_in(reply)
    ]
    return replace(run, verdicts={**run.verdicts, **dict.fromkeys(empty, Verdict(0.0, "rule"))})


def _open(folder: Path) -> tuple[Submission, Run, list[Message]]:
    """Read a submission as a run, with the faults that show without scoring it."""
    check_folder(folder)
    if not is_submission(folder):
        raise InputError(f"{folder} has no {MANIFEST}. Give the folder of one submission.")
    reading = read_submission(folder)
    submission = reading.submission
    if not submission:
        raise SubmissionError(folder, reading.faults)
    run = _run_of(submission, reading.answers, str(folder))
    faults = [*_manifest_faults(submission), *_line_faults(reading.answers, run)]
    if submission.judge and rescoring_notices(submission):
        run = _with_todays_empty_answers(run)
    try:
        weighting_of(run)
    except InputError:
        faults.append(_weights_fault(run))
        run = replace(run, table=None)
    return submission, run, [*faults, *reading.faults]


def _run_of(submission: Submission, answers: Sequence[AnswerLine], source: str) -> Run:
    official = official_questions(submission.track.types)
    # Of lines with the same id, the first counts.
    lines = {line.id: line for line in reversed(answers) if line.id in official}
    provenance = Provenance(
        model=submission.model,
        data=official_data(submission.track.types),
        setups=submission.setups,
        judge=submission.judge,
        judge_check=submission.judge_check,
        seed=submission.seed,
        versions=submission.versions,
    )
    return Run(
        source=source,
        provenance=provenance,
        questions={key: question for key, question in official.items() if key in lines},
        replies={key: set_thinking_apart(line.as_reply()) for key, line in lines.items()},
        verdicts={key: line.verdict.as_verdict() for key, line in lines.items() if line.verdict},
        table=submission.difficulty,
        difficulty_column={k: v.difficulty for k, v in lines.items() if v.difficulty is not None},
        column_meaning=submission.column_meaning,
        name=submission.name,
    )


def _manifest_faults(submission: Submission) -> Iterator[Message]:
    data, official = submission.data, official_data(submission.track.types)
    for kind in {**official.hashes, **data.hashes}:
        pair = data.hashes.get(kind), official.hashes.get(kind)
        if pair[0] != pair[1]:
            stated, ours = (excerpt(text, 17) if text else Message("not_set") for text in pair)
            yield Message("fault_data_hash", type=kind.value, stated=stated, official=ours)
    if data.edition != official.edition or data.sizes:
        yield Message("fault_other_data")
    if submission.track is Track.OBJECTIVE and submission.judge:
        yield Message("fault_idle_judge")
    if submission.judge_check and submission.judge_check.judge != submission.judge:
        yield Message("fault_check_of_another")
    others = [kind.value for kind in submission.setups if kind not in official.hashes]
    if others:
        yield Message("fault_other_setups", types=others)


def _line_faults(answers: Sequence[AnswerLine], run: Run) -> Iterator[Message]:
    counts = Counter(line.id for line in answers)
    known = [(line, run.questions[line.id].type) for line in answers if line.id in run.questions]
    problems = {
        "fault_unknown_ids": [key for key in counts if key not in run.questions],
        "fault_repeated_ids": [key for key, count in counts.items() if count > 1],
        "fault_idle_grades": [
            line.id for line, kind in known if line.verdict and kind not in JUDGED_TYPES
        ],
        "fault_idle_difficulty": [
            line.id
            for line, kind in known
            if line.difficulty is not None and (run.table or kind not in WEIGHTED_TYPES)
        ],
    }
    for code, ids in problems.items():
        if ids:
            yield Message(code, ids=some([excerpt(key, 20) for key in ids], 10))


def _weights_fault(run: Run) -> Message:
    weighted = [question.id for question, _ in run.answers(*WEIGHTED_TYPES)]
    lacking = [key for key in weighted if run.table and key not in run.table.models_right]
    if lacking:
        return Message("fault_table_lacks", ids=some(lacking))
    return Message("fault_other_weights")


def _mismatches(place: str, claimed: Any, found: Any) -> Iterator[tuple[str, str, str]]:
    """Yield the path, the claimed value and the true one, wherever the two differ."""
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in found | claimed:
            yield from _mismatches(f"{place}.{excerpt(key)}", claimed.get(key), found.get(key))
    elif not _agree(claimed, found, is_interval=place.endswith("interval")):
        yield place, *_shown_apart(claimed, found)


def _agree(claimed: Any, found: Any, *, is_interval: bool = False) -> bool:
    if isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        pairs = zip(claimed, found, strict=True)
        if is_interval:
            slack = _INTERVAL_TOLERANCE * (found[1] - found[0])
            return all(abs(theirs - ours) <= slack for theirs, ours in pairs)
        return all(_agree(*pair) for pair in pairs)
    if isinstance(claimed, float) and isinstance(found, float):
        return math.isclose(claimed, found, rel_tol=0, abs_tol=1e-9)
    return bool(claimed == found)


def _shown_apart(claimed: Any, found: Any) -> tuple[str, str]:
    """Show both values rounded as on the pages, with more decimals if they would look equal."""
    for more_decimals in range(9):
        theirs, ours = (
            json.dumps(_rounded(v, more_decimals), ensure_ascii=False) for v in (claimed, found)
        )
        if theirs != ours:
            break
    return excerpt(theirs, 70), excerpt(ours, 70)


def _rounded(value: Any, more_decimals: int) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item, more_decimals) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item, more_decimals) for item in value]
    if isinstance(value, float):
        rounded = round(value, more_decimals + (2 if abs(value) > 1 else 3))
        return int(rounded) if rounded.is_integer() else rounded
    return value
