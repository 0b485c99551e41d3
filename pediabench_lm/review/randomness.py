"""Telling whether a review sheet is still a random sample when it comes back.

Raters may skip or remove rows. If they skip the poor answers, a corrected score would be too high.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import QuestionType
from pediabench_lm.review.agreement import grades_by_answer
from pediabench_lm.review.records import AnswerKey, Drawn, PersonsGrade

_HARMLESS_GAPS = 0.05  # of a type's rows: so few gaps cannot move a mean far
_SIGNIFICANT = 0.01


class _ReturnedRow(NamedTuple):
    """A row of a review sheet, as it came back from all its raters."""

    drawn: Drawn
    characters: int
    judge_score: float | None
    is_graded: bool


def random_grades(
    grades: Sequence[PersonsGrade], judge_scores: Mapping[AnswerKey, float]
) -> tuple[list[PersonsGrade], list[Message]]:
    """Select the grades of the sheets that are still random samples, and warn of the others."""
    kept, notices = [], []
    picked = grades_by_answer(grade for grade in grades if not grade.drawn)
    if picked:
        notices.append(Message("review_picked", count=len(picked)))
    sheets: dict[str, list[PersonsGrade]] = {}
    for grade in grades:
        if grade.drawn:
            sheets.setdefault(grade.drawn.sheet, []).append(grade)
    for sheet in sheets.values():
        is_random, notice = _check_sheet(sheet, judge_scores)
        if is_random:
            kept += sheet
        if notice:
            notices.append(notice)
    return kept, notices


def _check_sheet(
    sheet: Sequence[PersonsGrade], judge_scores: Mapping[AnswerKey, float]
) -> tuple[bool, Message | None]:
    """Whether a sheet is still a random sample, and any warning about its gaps."""
    types = _rows_of_each_type(sheet, judge_scores)
    raters = some(list(dict.fromkeys(grade.rater for grade in sheet)))
    if any(map(_rows_were_removed, types)):
        return False, Message("review_rows_removed", raters=raters)
    scattered = [rows for rows in types if _has_scattered_blanks(rows)]
    if not scattered:
        return True, None
    blanks = sum(not row.is_graded for rows in scattered for row in rows)
    ways = _blanks_differ_in(scattered)
    if ways:
        return False, Message("review_uneven_blanks", raters=raters, count=blanks, ways=ways)
    return True, Message("review_blanks", raters=raters, count=blanks)


def _rows_of_each_type(
    sheet: Sequence[PersonsGrade], judge_scores: Mapping[AnswerKey, float]
) -> list[list[_ReturnedRow]]:
    graded = {grade.drawn.number for grade in sheet if grade.drawn and grade.score is not None}
    by_type: dict[QuestionType, dict[int, _ReturnedRow]] = {}
    for grade in sheet:
        if grade.drawn:
            number, judge_score = grade.drawn.number, judge_scores.get(grade.key)
            row = _ReturnedRow(grade.drawn, grade.characters, judge_score, number in graded)
            by_type.setdefault(grade.type, {})[number] = row
    return [list(rows.values()) for rows in by_type.values()]


def _rows_were_removed(rows: Sequence[_ReturnedRow]) -> bool:
    # Nothing is known of a removed row, so only those at the ends may go.
    return not _in_one_stretch([row.drawn.place for row in rows], rows[0].drawn.count)


def _has_scattered_blanks(rows: Sequence[_ReturnedRow]) -> bool:
    # The order is random, so to stop part way leaves a random sample.
    graded = [row.drawn.place for row in rows if row.is_graded]
    return not _in_one_stretch(graded, rows[0].drawn.count)


def _in_one_stretch(places: Collection[int], count: int) -> bool:
    gaps = max(places) - min(places) + 1 - len(places) if places else 0
    return gaps <= max(1, _HARMLESS_GAPS * count)


def _blanks_differ_in(types: Sequence[Sequence[_ReturnedRow]]) -> list[Message]:
    """Name the ways in which blank rows differ from graded ones, by more than chance."""
    from scipy.stats import chi2

    tests: dict[Message, list[tuple[float, int]]] = {}
    for rows in types:
        for way, statistic, freedom in _chi_squares(rows):
            tests.setdefault(way, []).append((statistic, freedom))
    # The types' statistics add up, and so do their degrees of freedom.
    return [way for way, parts in tests.items() if chi2.sf(*np.sum(parts, 0)) < _SIGNIFICANT]


def _chi_squares(rows: Sequence[_ReturnedRow]) -> Iterator[tuple[Message, float, int]]:
    """Test one type's blank rows against its graded ones: the way, the statistic, its freedom."""
    from scipy.stats import chi2_contingency, kruskal

    sides = [row for row in rows if row.is_graded], [row for row in rows if not row.is_graded]
    scores = [[row.judge_score for row in side if row.judge_score is not None] for side in sides]
    lengths = [[float(row.characters) for row in side] for side in sides]
    measures = {Message("review_by_grade"): scores, Message("review_by_length"): lengths}
    for way, (graded, blank) in measures.items():
        if graded and blank and len({*graded, *blank}) > 1:
            yield way, kruskal(graded, blank).statistic, 1
    groups = list(dict.fromkeys(row.drawn.group for row in rows))
    if all(sides) and len(groups) > 1:
        table = [[sum(row.drawn.group is g for row in side) for g in groups] for side in sides]
        yield Message("review_by_group"), chi2_contingency(table).statistic, len(groups) - 1
