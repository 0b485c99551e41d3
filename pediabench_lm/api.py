"""The Python interface: score, report, review, calibrate and compare. The commands call these."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.notices import Notice
from pediabench_lm.core.records import JUDGED_TYPES, Progress, Question, Reply
from pediabench_lm.dataset.overlap import read_excluded_ids
from pediabench_lm.scoring.calibration import calibrate_runs
from pediabench_lm.scoring.caveats import verdict_notices
from pediabench_lm.scoring.column_direction import with_directions
from pediabench_lm.scoring.comparison import Comparison, compare_scored
from pediabench_lm.scoring.difficulty import DifficultyTable, Direction, read_table, write_table
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.review import changed_grades, check_review
from pediabench_lm.scoring.review_records import PersonsGrade
from pediabench_lm.scoring.review_sample import ReviewSample, draw_review
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun, check_scoring, score_run
from pediabench_lm.store import load_run
from pediabench_lm.store.chosen_keys import with_chosen_keys
from pediabench_lm.store.folder import locked
from pediabench_lm.store.inputs import Inputs
from pediabench_lm.store.manifest import JudgeRequest, store_judge
from pediabench_lm.store.saving import Destination

if TYPE_CHECKING:
    from pediabench_lm.judge import Grading, JudgeSettings

Source = Inputs | Run | ScoredRun
References = str | Path | Run | ScoredRun | Sequence[Source]
Difficulty = str | Path | DifficultyTable | None
NO_WEIGHTS = "none"


@dataclass(frozen=True)
class Report:
    folder: Path
    scored: ScoredRun
    files: tuple[Path, ...]
    grading: "Grading | None"  # the judge's calls and tokens, when one was named
    reading: "Grading | None" = None  # the same for the replies that it was asked to read

    @property
    def card(self) -> Scorecard:
        return self.scored.card


def read_difficulty(difficulty: Difficulty) -> DifficultyTable | None:
    if difficulty is None or isinstance(difficulty, DifficultyTable):
        return difficulty
    return None if str(difficulty) == NO_WEIGHTS else read_table(difficulty)


def open_run(
    source: Source,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    reference: References = (),
) -> Run:
    """Read a run, and choose its weights. Without a choice it has those that it was made with."""
    return with_directions([_open(source, difficulty, difficulty_column, reference)])[0]


def _open(
    source: Source,
    difficulty: Difficulty,
    difficulty_column: Direction | None,
    reference: References,
) -> Run:
    run = source.run if isinstance(source, ScoredRun) else source
    run = run if isinstance(run, Run) else load_run(run)
    if reference:
        run = replace(run, references=_open_references(reference))
    if difficulty_column not in (None, "dc", "pass-rate"):
        raise InputError(f"`difficulty_column` is dc or pass-rate, not {difficulty_column!r}.")
    if difficulty is not None and difficulty_column:
        raise InputError("Give `difficulty` or `difficulty_column`: weights have one source.")
    if table := read_difficulty(difficulty):
        return replace(run, table=table)
    if difficulty is not None:
        return replace(run, table=None, difficulty_column={}, column_meaning=None)
    if difficulty_column:
        table = None if run.difficulty_column else run.table
        return replace(run, table=table, column_meaning=difficulty_column)
    return run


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
        source: A run folder, lm-eval output or a sheet, or a list of those to merge.
        difficulty: A table from `calibrate` or its file, or "none" for unweighted scores.
        difficulty_column: How to read a sheet's 难度系数 column: "dc" or "pass-rate". By default
            it is read as the replies show, or else not used.
        seed: The seed of the bootstrap.
        reference: Complete runs of other models or checkpoints, which sharpen a sample's scores.
        review: Sheets in which people graded answers. They give `card.review`, and change no score.
        exclude: A file of question ids. `card.without_excluded` has the scores without them.
    """
    run = _excluding(open_run(source, difficulty, difficulty_column, reference), exclude)
    grades, notices = _read_review(run, review)
    notices += changed_grades(run.reviews, grades)
    return score_run(with_chosen_keys(run).with_reviews(grades).with_notes(*notices), seed)


def write_report(
    source: Source,
    out: str | Path,
    *,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    judge: "JudgeSettings | None" = None,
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
    from pediabench_lm.judge import read_by_judge, with_saved_check
    from pediabench_lm.report import write_outputs

    folder = Path(out).expanduser()
    check_reader(judge, extract_with_judge)
    run = _excluding(open_run(source, difficulty, difficulty_column, reference), exclude)
    check_scoring(with_chosen_keys(run), seed)
    reviews, remarks = _read_review(run, review)
    with locked(folder):
        destination = Destination(run, folder)
        run, grading = (
            _judged(destination.run, judge, progress) if judge else (destination.run, None)
        )
        remarks += changed_grades(run.reviews, reviews)
        run = run.with_reviews(reviews)
        run = with_saved_check(run)
        notices = [*remarks, *destination.save(run, question_text=question_text)]
        if judge and _has_judges_grades(run):
            store_judge(folder, JudgeRequest(**judge.to_store()))
        reading = None
        if judge and extract_with_judge:
            run, reading = read_by_judge(run, judge, folder, progress)
        for work in filter(None, (grading, reading)):
            counted = verdict_notices(work.verdicts.values())  # the scorecard counts the grades'
            notices += [notice for notice in work.warnings if notice not in counted]
        scored = score_run(with_chosen_keys(run).with_notes(*notices), seed)
        files = write_outputs(scored, folder, question_text=question_text)
    return Report(folder, scored, tuple(files), grading, reading)


def check_reader(judge: "JudgeSettings | None", extract_with_judge: bool) -> None:
    if extract_with_judge and not judge:
        raise InputError("`extract_with_judge=True` needs a judge. Name it with `judge`.")


def _excluding(run: Run, path: str | Path | None) -> Run:
    if path is None:
        return run
    return replace(run, excluded=read_excluded_ids(Path(path).expanduser(), run.provenance.data))


def write_review(
    sources: Source | Iterable[Source],
    out: str | Path,
    *,
    answers: int | None = None,
    seed: int = SEED,
) -> ReviewSample:
    """Draw essay and case answers at random, and write the blind sheet in which people grade them.

    Args:
        sources: The runs, one model each. They are not changed.
        out: The .xlsx file. One that exists is replaced only if nothing was typed in it.
        answers: How many to draw, in all. The default is 100, or 50 for each of many runs.
        seed: Another seed draws other answers.
    """
    from pediabench_lm.store.sheets.review_writer import write_review_sheet

    several = [sources] if isinstance(sources, str | Path | Run | ScoredRun) else sources
    sample = draw_review([open_run(source) for source in several], answers, seed)
    write_review_sheet(Path(out).expanduser(), sample.rows)
    return sample


def _read_review(run: Run, review: Inputs) -> tuple[list[PersonsGrade], list[Notice]]:
    if not (paths := [review] if isinstance(review, str | Path) else list(review or ())):
        return [], []
    from pediabench_lm.store.sheets.review_reader import read_reviews

    cells, notices = read_reviews(paths, run.questions)
    grades = [cell.grade for cell in cells]
    check_review(run, grades, ", ".join(map(str, paths)))
    return grades, notices


def answers_to_grade(run: Run, judge: "JudgeSettings") -> list[tuple[Question, Reply]]:
    """The ES and CA answers of which the run has no grade by this judge."""
    from pediabench_lm.judge import identify_judge

    return run.ungraded_by(identify_judge(judge, run))


def _judged(run: Run, judge: "JudgeSettings", progress: Progress | None) -> tuple[Run, "Grading"]:
    """A judge that does not work never takes the place of one that did."""
    from pediabench_lm.judge import check_judge, estimate_cost, grade_answers, identify_judge

    if not run.answers(*JUDGED_TYPES):
        return run, grade_answers([], judge)
    who = identify_judge(judge, run)
    answers = run.ungraded_by(who)
    replaces = _has_judges_grades(run) and run.all_verdicts[-1][0] != who
    kept = f"Nothing was changed, and the grades by {run.provenance.judge} are kept."
    if replaces and estimate_cost(answers, judge).calls:
        try:
            check_judge(judge)
        except PediaBenchError as error:
            raise type(error)(f"{error} {kept}") from None
    earlier = run.with_verdicts(who, {}).grades_given.values()
    grading = grade_answers(answers, judge, progress, earlier=earlier)
    judged = run.with_verdicts(who, grading.verdicts)
    failed = list(grading.failures.values())
    if replaces and failed and not _has_judges_grades(judged):
        raise PediaBenchError(f"{grading.stopped or f'No answer was graded: {failed[0]}.'} {kept}")
    return judged, grading


def _has_judges_grades(run: Run) -> bool:
    return any(verdict.judge != "rule" for verdict in run.grades_given.values())


def calibrate(sources: Iterable[Source], out: str | Path | None = None) -> DifficultyTable:
    """A difficulty table from a panel of runs, one model each. It is written to `out`, if given."""
    table = calibrate_runs([with_chosen_keys(open_run(source)) for source in sources])
    if out is not None:
        write_table(table, Path(out).expanduser())
    return table


def compare(
    sources: Iterable[Source],
    *,
    difficulty: Difficulty = None,
    difficulty_column: Direction | None = None,
    seed: int = SEED,
    reference: References = (),
    baseline: Source | None = None,
) -> Comparison:
    """Runs side by side, one model each, with the paired differences of every two. See `score`.

    Args:
        sources: The runs. Give checkpoints in the order of their training.
        baseline: The run that the others are measured from; the first by default. It need not be
            among `sources`.
    """
    given = list(sources)
    if isinstance(baseline, int):
        raise InputError("`baseline` is a run or its folder, and not its place in `sources`.")
    if baseline is not None and _identity(baseline) not in map(_identity, given):
        given.insert(0, baseline)
    place = 0 if baseline is None else list(map(_identity, given)).index(_identity(baseline))
    references = _open_references(reference)
    runs = with_directions([_open(s, difficulty, difficulty_column, references) for s in given])
    return compare_scored([score_run(with_chosen_keys(run), seed) for run in runs], place)


def _identity(source: Source) -> object:
    source = source.run if isinstance(source, ScoredRun) else source
    if isinstance(source, Run):
        return {source.folder or id(source)}
    paths = [source] if isinstance(source, str | os.PathLike) else source
    return {Path(path).expanduser().resolve() for path in paths}


def _open_references(reference: References) -> tuple[Run, ...]:
    several = [reference] if isinstance(reference, str | Path | Run | ScoredRun) else reference
    return tuple(map(open_run, several or ()))
