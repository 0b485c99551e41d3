"""A submission as a run, for `report`, `compare` and all else that opens one."""

from dataclasses import replace
from pathlib import Path

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES
from pediabench_lm.leaderboard.submission import MANIFEST, SIZE_LIMITS, decoded_line
from pediabench_lm.runs.manifest import is_run_folder
from pediabench_lm.scoring.rules import grade_reply
from pediabench_lm.scoring.run import Run


def packed_folder(path: Path) -> Path | None:
    """Return the submission that a path is, or is a file of."""
    folder = path.parent if path.name in SIZE_LIMITS else path
    return folder if (folder / MANIFEST).is_file() and not is_run_folder(folder) else None


def read_packed(folder: Path) -> Run:
    """Open a submission that nobody has edited. Its board's grades take the place of its own."""
    # Every run that is opened imports this module.
    from pediabench_lm.leaderboard.board_grades import BoardGrades
    from pediabench_lm.leaderboard.eligibility import grade_faults
    from pediabench_lm.leaderboard.verification import SubmissionError, open_submission

    submission, run = open_submission(folder)
    essays = [grade_reply(q, r, run.verdicts.get(q.id)) for q, r in run.answers(*JUDGED_TYPES)]
    faults = list(grade_faults(essays, submission.judge))
    if faults:
        raise SubmissionError(folder, faults)
    if not run.provenance.model.name:  # a sheet names no model
        model = run.provenance.model.model_copy(update={"name": submission.name})
        run = replace(run, provenance=run.provenance.model_copy(update={"model": model}))
    place = folder.resolve()
    grades = BoardGrades.kept_in(place.parent)
    graded = grades.applied_to(decoded_line(place.name), run) if grades else None
    return graded.with_notes(Message("graded_by_the_board")) if graded else run
