"""A difference between two runs, as every table writes it."""

from typing import NamedTuple

from pediabench_lm.comparison.compare import PairComparison
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.figures import Figure
from pediabench_lm.report.grid import Cell
from pediabench_lm.scoring.differences import Difference
from pediabench_lm.scoring.paper import Measure

BASELINE = Message("is_baseline")
NOT_COMPARABLE = Message("not_comparable")
NOTHING_SHARED = Message("nothing_shared")


class Gain(NamedTuple):
    """One run's score less another's, in points out of 100."""

    size: Figure
    low: Figure
    high: Figure
    p_value: float
    verdict: Message

    @classmethod
    def of(cls, part: Difference, scale: int) -> "Gain":
        """`scale` turns the difference into points out of 100."""
        size, low, high = (Figure(scale * x, "+.2f") for x in (part.difference, *part.interval))
        direction = "higher" if part.difference > 0 else "lower"
        verdict = Message(f"difference_{direction if part.real else 'not_significant'}")
        return cls(size, low, high, part.p_value, verdict)

    @property
    def p(self) -> Cell:
        return "<0.001" if self.p_value < 0.001 else Figure(self.p_value, ".3f")

    @property
    def cells(self) -> tuple[Cell, Cell, Cell]:
        """Its size, interval and p."""
        return self.size, Message("low_to_high", low=str(self.low), high=str(self.high)), self.p


def gain_of(pair: PairComparison, measure: Measure) -> Gain | None:
    """Return a pair's gain in one type or total, if it has one."""
    part = pair.on(measure)
    if not part:
        return None
    gain = Gain.of(part, 100 if isinstance(measure, QuestionType) else 1)
    return gain if pair.comparable else gain._replace(verdict=NOT_COMPARABLE)


def verdict_of(pair: PairComparison | None, measure: Measure) -> Message:
    """Give a run's verdict against the baseline, which itself has no pair."""
    if not pair:
        return BASELINE
    gain = gain_of(pair, measure)
    if gain:
        return gain.verdict
    return NOTHING_SHARED if pair.comparable else NOT_COMPARABLE
