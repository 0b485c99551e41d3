"""A track's table: which entries it holds, and which of them share a rank."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TypeVar

from pediabench_lm.core.records import Group
from pediabench_lm.leaderboard.submission import Submission, Track
from pediabench_lm.leaderboard.systems import System, system_of
from pediabench_lm.scoring.differences import Difference, paired_differences
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.paired_draws import ResampledRun
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun

# Stricter than 5%, since a table holds many comparisons, and sorting puts the lucky on top.
_RANK_LEVEL = 0.01

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Entry:
    """A verified submission, scored with the board's grades and weights."""

    id: str  # unique, and safe as a file name
    folder: str  # its name alone
    submission: Submission
    scored: ScoredRun
    copied: tuple[str, ...]  # ids of the essays that repeat their reference
    unweighted: Scorecard  # for its estimates on the paper's scale

    @property
    def is_waiting(self) -> bool:
        """Whether it has essays that the board's judge has yet to grade."""
        return self.submission.track is Track.FULL and not self.scored.run.provenance.judge

    @cached_property
    def systems(self) -> dict[Track, System]:
        """How it was asked, in each of its tracks."""
        tracks = dict.fromkeys((self.submission.track, Track.OBJECTIVE))
        return {track: system_of(self.scored.run.provenance, track.types) for track in tracks}

    @cached_property
    def resampled(self) -> ResampledRun:
        return ResampledRun(self.scored.grades)

    def value(self, track: Track) -> float:
        """The total that ranks it in a track, out of 100."""
        card = self.scored.card
        return float(_known(card.total if track is Track.FULL else card.objective_total))

    def interval(self, track: Track) -> Interval:
        card = self.scored.card
        return _known(card.total_interval if track is Track.FULL else card.objective_total_interval)

    def group_score(self, group: Group, track: Track) -> float:
        part = self.scored.card.groups[group]
        return float(_known(part.score if track is Track.FULL else part.objective_score))


@dataclass(frozen=True)
class Rank:
    """An entry's standing among some of a track's entries."""

    number: int
    shared: bool = False
    gap: Difference | None = None  # this entry less `compared_with`; None for the first
    compared_with: Entry | None = None  # the best entry of its rank, or else of the rank above


@dataclass(frozen=True)
class Ranking:
    """A track's table. Each mapping has the best entry first."""

    track: Track
    among_all: dict[Entry, Rank]
    among_standard: dict[Entry, Rank]
    waiting: tuple[Entry, ...]  # for the board's judge

    @property
    def entries(self) -> list[Entry]:
        """The table's rows."""
        return [*self.among_all, *self.waiting]


def rank_entries(entries: Sequence[Entry]) -> tuple[Ranking, ...]:
    """Make a table for each track that has an entry.

    All entries have the same questions, judge and weights, so all can be ranked together.
    """
    rankings = []
    for track in Track:
        members = [entry for entry in entries if track in entry.systems]
        waiting = [entry for entry in members if track is Track.FULL and entry.is_waiting]
        ranked = [entry for entry in members if entry not in waiting]
        ranked.sort(key=lambda entry: (-entry.value(track), entry.id))
        standard = [entry for entry in ranked if entry.systems[track].is_standard]
        gap = cache(partial(_gap, track=track))  # the two rankings share many pairs
        if members:
            rankings.append(
                Ranking(track, _ranks(ranked, gap), _ranks(standard, gap), tuple(waiting))
            )
    return tuple(rankings)


def _ranks(
    entries: Sequence[Entry], gap_of: Callable[[Entry, Entry], Difference]
) -> dict[Entry, Rank]:
    """Rank from the top: an entry joins the current rank unless it is really below its best.

    Comparing with the neighbour instead would let a chain of close entries tie the whole table.
    """
    if not entries:
        return {}
    leader, *others = entries
    ranks = {leader: Rank(1)}
    for position, entry in enumerate(others, 2):
        gap = gap_of(leader, entry)
        is_below = gap.p_value < _RANK_LEVEL
        number = position if is_below else ranks[leader].number
        ranks[entry] = Rank(number, gap=gap, compared_with=leader)
        if is_below:
            leader = entry
    sizes = Counter(rank.number for rank in ranks.values())
    return {entry: replace(rank, shared=sizes[rank.number] > 1) for entry, rank in ranks.items()}


def _gap(leader: Entry, entry: Entry, track: Track) -> Difference:
    differences = paired_differences(
        leader.resampled, entry.resampled, with_groups=False, types=track.types
    )
    return _known(differences.total if track is Track.FULL else differences.objective_total)


def _known(figure: _T | None) -> _T:
    assert figure is not None  # a verified entry has every figure of its tracks
    return figure
