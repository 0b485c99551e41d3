"""Writing a review sheet, and adding the grades that come back to a run."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pediabench_lm.core.messages import Message
from pediabench_lm.review.evidence import new_grades, reviews_of, with_reviews
from pediabench_lm.review.figures import check_review
from pediabench_lm.review.records import PersonsGrade
from pediabench_lm.review.sample import ReviewSample, draw_review
from pediabench_lm.review.sheet_reader import read_reviews
from pediabench_lm.runs.inputs import Source, open_run
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun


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
    from pediabench_lm.review.sheet_writer import write_review_sheet  # openpyxl is slow to import

    several = [sources] if isinstance(sources, str | Path | dict | Run | ScoredRun) else sources
    sample = draw_review([open_run(source) for source in several], answers, seed)
    write_review_sheet(Path(out).expanduser(), sample.rows)
    return sample


def read_review(
    run: Run, sheets: Sequence[str | Path]
) -> Callable[[Run], tuple[Run, list[Message]]]:
    """Read people's grades of a run now, so that a fault shows before a judge is paid.

    Returns:
        A function that adds the grades to the run, and gives the warnings about them.
    """
    cells, notices = read_reviews(sheets, run.questions)
    grades = [cell.grade for cell in cells]
    check_review(run, grades, ", ".join(map(str, sheets)))

    def add_grades(run: Run) -> tuple[Run, list[Message]]:
        return with_reviews(run, grades), [*notices, *_change_notices(reviews_of(run), grades)]

    return add_grades


def _change_notices(kept: Sequence[PersonsGrade], given: Sequence[PersonsGrade]) -> list[Message]:
    """Warn of each rater who now gives other grades than before."""
    earlier = {grade.cell: grade.score for grade in kept if grade.score is not None}
    counts = Counter(
        grade.rater
        for grade in new_grades(kept, given)
        if grade.cell in earlier and earlier[grade.cell] != grade.score
    )
    return [Message("review_changed", rater=rater, count=n) for rater, n in counts.items()]
