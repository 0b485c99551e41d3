"""The Python functions `score` and `write_report`, which the commands call too.

The judge, the report and the features are imported where they are used, to keep `score` quick.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, Progress, Question, Reply
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.consent import judge_steps, remember
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.inputs import (
    Difficulty,
    Inputs,
    References,
    Source,
    open_run,
    packed_folder,
    with_chosen_keys,
)
from pediabench_lm.runs.manifest import JudgeRequest, store_judge
from pediabench_lm.runs.saving import Destination
from pediabench_lm.scoring.caveats import verdict_notices
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun, check_scoring, score_run
from pediabench_lm.scoring.weights import Direction

if TYPE_CHECKING:
    from pediabench_lm.judge.grading import Grading


@dataclass(frozen=True)
class Report:
    """What `write_report` wrote, and the scores in it."""

    folder: Path
    scored: ScoredRun
    files: tuple[Path, ...]
    grading: "Grading | None"  # the judge's calls and tokens, when one was named
    reading: "Grading | None"  # the same for the replies that it was asked to read

    @property
    def card(self) -> Scorecard:
        return self.scored.card


def score(
    source: Source,
    *,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    seed: int = SEED,
    reference: References = (),
    review: Inputs = (),
    exclude: str | Path | None = None,
) -> ScoredRun:
    """Score a model's replies. It writes nothing and calls no judge.

    Args:
        source: A run folder, lm-eval output, a sheet or a submission, or a list to merge.
        difficulty: A table from `calibrate` or its file, or "none" for unweighted scores.
        difficulty_column: How to read a sheet's 难度系数 column: "dc" or "pass-rate". By default
            it is read as the replies show, or else not used.
        seed: The seed of the bootstrap.
        reference: Complete runs of other models or checkpoints, which sharpen a sample's scores.
        review: Sheets in which people graded answers. They give `card.review`, and change no score.
        exclude: A file of question ids. `card.without_excluded` has the scores without them.
    """
    run = _with_excluded_ids(open_run(source, difficulty, difficulty_column, reference), exclude)
    add_reviews = _read_review(run, review)
    run, notices = add_reviews(run)
    return score_run(with_chosen_keys(run).with_notes(*notices), seed)


def write_report(
    source: Source,
    out: str | Path,
    *,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    judge: JudgeSettings | None = None,
    question_text: bool = True,
    seed: int = SEED,
    reference: References = (),
    progress: Progress | None = None,
    review: Inputs = (),
    exclude: str | Path | None = None,
    extract_with_judge: bool = False,
) -> Report:
    """Grade ES and CA if a judge is named, score, and write the report. See `score` too.

    Args:
        out: The report's folder. The run's own folder only gains grades; another gets a copy.
        judge: Who grades ES and CA. Other judges' grades are kept, and are not scored.
        question_text: False leaves questions, references and judges' reasons out of the report.
        progress: Called with (done, total, note) while the judge works.
        review: Sheets in which people graded answers. Their grades are kept in `out`.
        extract_with_judge: Have the judge read the ToF, MC and PA replies that the rules cannot.
    """
    from pediabench_lm.judge.saved_check import with_saved_check
    from pediabench_lm.report.outputs import write_outputs

    folder = Path(out).expanduser()
    if packed_folder(folder):
        raise InputError(f"{folder} is a submission, and may hold no report. Choose another `out`.")
    check_reader(judge, extract_with_judge)
    run = _with_excluded_ids(open_run(source, difficulty, difficulty_column, reference), exclude)
    # Faults in the input must show before the judge is paid or anything is written.
    check_scoring(with_chosen_keys(run), seed)
    add_reviews = _read_review(run, review)
    with locked(folder):
        destination = Destination(run, folder, question_text=question_text)
        run, grading = destination.run, None
        if judge:
            run, grading = _judged(run, judge, progress)
        run, remarks = add_reviews(run)
        run = with_saved_check(run)
        notices = [*remarks, *destination.save(run)]
        if judge and _has_judges_grades(run):
            store_judge(folder, JudgeRequest(**judge.to_store()))
            remember(folder, judge_steps(judge))
        reading = None
        if judge and extract_with_judge:
            from pediabench_lm.runs.readings import read_by_judge

            run, reading = read_by_judge(run, judge, folder, progress)
        for work in filter(None, (grading, reading)):
            # The scorecard makes these warnings again, from all the grades.
            counted = verdict_notices(work.verdicts.values())
            notices += [notice for notice in work.warnings if notice not in counted]
        scored = score_run(with_chosen_keys(run).with_notes(*notices), seed)
        files = write_outputs(scored, folder, question_text=question_text)
    return Report(folder, scored, tuple(files), grading, reading)


def check_reader(judge: JudgeSettings | None, extract_with_judge: bool) -> None:
    """Raise an InputError if replies are to be read by a judge, and none is named."""
    if extract_with_judge and not judge:
        raise InputError("`extract_with_judge=True` needs a judge. Name it with `judge`.")


def answers_to_grade(run: Run, judge: JudgeSettings) -> list[tuple[Question, Reply]]:
    """List the ES and CA answers that this judge has not graded in this run."""
    from pediabench_lm.judge.same_judge import last_judge

    return run.ungraded_by(last_judge(judge, run))


def _with_excluded_ids(run: Run, path: str | Path | None) -> Run:
    if path is None:
        return run
    from pediabench_lm.overlap.lists import read_excluded_ids

    return replace(run, excluded=read_excluded_ids(Path(path).expanduser(), run.provenance.data))


def _read_review(run: Run, review: Inputs) -> Callable[[Run], tuple[Run, list[Message]]]:
    """Read people's sheets now, and return a function that adds their grades to a run."""
    sheets = [review] if isinstance(review, str | Path) else list(review or ())
    if not sheets:
        return lambda run: (run, [])
    from pediabench_lm.review.api import read_review

    return read_review(run, sheets)


def _judged(run: Run, judge: JudgeSettings, progress: Progress | None) -> tuple[Run, "Grading"]:
    """Have the judge grade the ES and CA answers that it has not graded yet.

    A judge that does not work never takes the place of one that did.
    """
    from pediabench_lm.judge.grading import check_judge, estimate_cost, grade_answers
    from pediabench_lm.judge.same_judge import present_judge

    if not run.answers(*JUDGED_TYPES):
        return run, grade_answers([], judge)
    identity = present_judge(judge, run)
    answers = run.ungraded_by(identity)
    replaces_judge = _has_judges_grades(run) and run.all_verdicts[-1][0] != identity
    kept = f"Nothing was changed, and the grades by {run.provenance.judge} are kept."
    if replaces_judge and estimate_cost(answers, judge).calls:
        try:
            check_judge(judge)
        except PediaBenchError as error:
            raise type(error)(f"{error} {kept}") from None
    earlier = run.grades_by(identity).values()
    grading = grade_answers(answers, judge, progress, earlier=earlier)
    judged = run.with_verdicts(identity, grading.verdicts)
    failed = list(grading.failures.values())
    if replaces_judge and failed and not _has_judges_grades(judged):
        cause = grading.stopped or f"No answer was graded: {failed[0]}."
        raise PediaBenchError(f"{cause} {kept}")
    return judged, grading


def _has_judges_grades(run: Run) -> bool:
    """Whether the run has any grade but the zeros that are given by rule."""
    return any(verdict.judge != "rule" for verdict in run.grades_given.values())
