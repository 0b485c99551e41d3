"""How numbers are written. A figure that cannot be given is a dash, never a zero."""

from functools import lru_cache

from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import Tally

ABSENT = "—"


class Figure(str):
    """A number as it is shown. Spreadsheets get `value` instead."""

    value: float | None

    def __new__(cls, value: float | None, pattern: str) -> "Figure":
        figure = super().__new__(cls, ABSENT if value is None else format(value, pattern))
        figure.value = value
        return figure


def percent(score: float | None) -> Figure:
    """Write a score of 0 to 1 as a number out of 100."""
    return Figure(None if score is None else round(100 * score, 6), ".1f")


def signed(share: float) -> Figure:
    """Write a difference of scores as a number out of 100, with its sign."""
    return Figure(percent(share).value, "+.1f")


def total(value: float | None) -> Figure:
    """Write a total with two decimals, as the paper does."""
    return Figure(value, ".2f")


def count(value: int | None) -> Figure:
    """Write a whole number with commas between the thousands."""
    return Figure(value, ",")


@lru_cache(maxsize=256)  # every answer has points, and few differ
def points(value: float | None) -> Figure:
    """Write points with at most two decimals."""
    return Figure(None if value is None else round(value, 2), ",.10g")


def points_of(part: Tally) -> str:
    """Write points over possible points, or a dash while there is no score."""
    return ABSENT if part.score is None else f"{points(part.points)} / {points(part.max_points)}"


def percent_span(ends: Interval | None) -> str:
    """Write an interval of scores as two numbers out of 100."""
    return ABSENT if ends is None else "–".join(map(percent, ends))


def total_span(ends: Interval | None) -> str:
    """Write an interval of totals."""
    return ABSENT if ends is None else "–".join(map(total, ends))
