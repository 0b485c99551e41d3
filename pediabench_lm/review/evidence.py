"""reviews.jsonl: people's grades, as a run folder keeps them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pediabench_lm.core.formats import Json, check_format_version, validate
from pediabench_lm.review.records import PersonsGrade
from pediabench_lm.runs.logs import read_log
from pediabench_lm.scoring.run import Evidence, Run


@dataclass(frozen=True)
class Reviews(Evidence):
    """Every grade that people gave in a run. A later one corrects an earlier one."""

    file = "reviews.jsonl"

    grades: tuple[PersonsGrade, ...]  # oldest first

    @classmethod
    def read(cls, folder: Path) -> "Reviews | None":
        path, grades = folder / cls.file, []
        for line in read_log(path):
            check_format_version(line.value, path, PersonsGrade.latest_version())
            grades.append(validate(PersonsGrade, line.value, line.where))
        return cls(tuple(grades)) if grades else None

    @classmethod
    def merge(cls, runs: Sequence[Run]) -> "Reviews":
        return cls(_joined(*map(reviews_of, runs)))

    def lines(self, *, with_comments: bool) -> Iterator[Json]:
        left_out = None if with_comments else {"comment"}
        return (grade.model_dump(mode="json", exclude=left_out) for grade in self.grades)

    def lines_to_append(self, stored: Run) -> Sequence[Json]:
        return list(self.lines(with_comments=True))[len(reviews_of(stored)) :]

    def carry_over(self, run: Run) -> Run:
        return run.with_evidence(Reviews(_joined(self.grades, reviews_of(run))))

    def comments(self) -> set[Hashable]:
        return {grade for grade in self.grades if grade.comment}


EVIDENCE = Reviews


def reviews_of(run: Run) -> tuple[PersonsGrade, ...]:
    """The grades that people gave in a run, oldest first."""
    reviews = Reviews.of(run)
    return reviews.grades if reviews else ()


def with_reviews(run: Run, given: Iterable[PersonsGrade]) -> Run:
    """The run with those of the given grades that it does not have yet."""
    kept = reviews_of(run)
    grades = (*kept, *new_grades(kept, given))
    return run.with_evidence(Reviews(grades)) if grades else run


def new_grades(kept: Sequence[PersonsGrade], given: Iterable[PersonsGrade]) -> list[PersonsGrade]:
    """Select the given grades that add to those kept. A blank cell never takes a grade away."""
    last = {grade.cell: grade for grade in kept}
    return [
        grade
        for grade in given
        if grade.cell not in last or (grade.score is not None and grade != last[grade.cell])
    ]


def _joined(*histories: Sequence[PersonsGrade]) -> tuple[PersonsGrade, ...]:
    """Join lists of grades: the first, and then what each of the others adds to it."""
    grades: list[PersonsGrade] = []
    for history in histories:
        # Comments play no part, since a copy that is made for sharing has none.
        known = Counter((grade.cell, grade.score) for grade in grades)
        for grade in history:
            known[grade.cell, grade.score] -= 1
            if known[grade.cell, grade.score] < 0:
                grades.append(grade)
    return tuple(grades)
