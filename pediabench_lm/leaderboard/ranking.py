"""Which entries may be ranked together, and which of them share a rank."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pediabench_lm.core.conditions import Conditions, distinct_notices, mismatches
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Group, JudgeIdentity
from pediabench_lm.core.text import fingerprint
from pediabench_lm.leaderboard.submission import Submission, Track
from pediabench_lm.scoring.differences import Difference, paired_differences
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun

# Stricter than 5%, since a table holds many comparisons, and sorting puts the lucky on top.
_RANK_LEVEL = 0.01

_T = TypeVar("_T")


@dataclass(frozen=True)
class Entry:
    """A verified submission, scored with the leaderboard's weights."""

    id: str  # unique, and safe as a file name
    folder: str  # its name alone
    submission: Submission
    scored: ScoredRun
    copied: tuple[str, ...]  # ids of the essays that repeat their reference
    unweighted: Scorecard  # for its estimates on the paper's scale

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
class Division:
    """The entries of a track that core.conditions lets be ranked together."""

    id: str
    track: Track
    judge: JudgeIdentity | None
    prompts: tuple[str, ...] | None  # one for each of the track's types; None when not recorded
    alone: str | None  # the entry's id, where nothing shows that another had the same conditions


@dataclass(frozen=True)
class Place:
    """An entry's row in a ranking."""

    entry: Entry
    rank: int | None = None  # None for an entry that can be compared with no other
    shared: bool = False
    gap: Difference | None = None  # this entry less `compared_with`; None for the first
    compared_with: Entry | None = None  # the best entry of its rank, or else of the rank above


@dataclass(frozen=True)
class Ranking:
    """One table of the leaderboard."""

    division: Division
    places: tuple[Place, ...]  # the best first
    notices: tuple[Message, ...] = ()  # how its entries' conditions differ all the same
    number: int = 1  # among all the leaderboard's tables
    differs_in: tuple[str, ...] = ()  # the conditions that part it from its track's first table


def rank_entries(entries: Sequence[Entry]) -> tuple[Ranking, ...]:
    """Rank each division. The full track comes first, and within a track the larger division."""
    rankings: list[Ranking] = []
    for track in Track:
        divisions = _divisions(entries, track)
        for key, members in divisions.items():
            ranked, conditions = zip(*members, strict=True)
            _, first_conditions = next(iter(divisions.values()))[0]
            division = _division(key, track, ranked[0])
            places = (Place(ranked[0]),) if division.alone else _places(ranked, track)
            differences = distinct_notices(mismatches(conditions, "rank"))
            notices = tuple(Message("ranked_with_difference", difference=d) for d in differences)
            differs_in = _separating_conditions(first_conditions, conditions[0])
            rankings.append(Ranking(division, places, notices, len(rankings) + 1, differs_in))
    return tuple(rankings)


def _divisions(entries: Sequence[Entry], track: Track) -> dict[str, list[tuple[Entry, Conditions]]]:
    """Group a track's entries by their conditions' key. One without a key is under its own id."""
    divisions = defaultdict(list)
    for entry in entries:
        if track is Track.OBJECTIVE or entry.submission.track is track:
            conditions = entry.scored.run.conditions(track.types)
            divisions[conditions.key("rank") or entry.id].append((entry, conditions))
    ids = {entry.id for entry in entries}  # an entry that stands alone comes last
    keys = sorted(divisions, key=lambda key: (-len(divisions[key]), key in ids, key))
    return {key: divisions[key] for key in keys}


def _separating_conditions(first: Conditions, other: Conditions) -> tuple[str, ...]:
    """Name the conditions that keep two entries from being ranked together."""
    return tuple(dict.fromkeys(m.name for m in first.diff(other, "rank") if m.effect == "STOP"))


def _division(key: str, track: Track, entry: Entry) -> Division:
    origin = entry.scored.run.provenance
    setups = [origin.setups.get(kind) for kind in track.types]
    return Division(
        id=f"{track}-{fingerprint(key)[:12]}",
        track=track,
        judge=origin.judge if track is Track.FULL else None,
        prompts=tuple(setup.prompting for setup in setups if setup) if all(setups) else None,
        alone=entry.id if key == entry.id else None,
    )


def _places(entries: Sequence[Entry], track: Track) -> tuple[Place, ...]:
    """Rank from the top: an entry joins the current rank unless it is really below its best.

    Comparing with the neighbour instead would let a chain of close entries tie the whole table.
    """
    leader, *others = sorted(entries, key=lambda entry: (-entry.value(track), entry.id))
    places = [Place(leader, 1)]
    for position, entry in enumerate(others, 2):
        gap = _gap(leader, entry, track)
        is_below = gap.p_value < _RANK_LEVEL
        rank = position if is_below else places[-1].rank
        places.append(Place(entry, rank, gap=gap, compared_with=leader))
        if is_below:
            leader = entry
    sizes = Counter(place.rank for place in places)
    return tuple(replace(place, shared=sizes[place.rank] > 1) for place in places)


def _gap(leader: Entry, entry: Entry, track: Track) -> Difference:
    first, second = (
        [grade for grade in side.scored.grades if grade.question.type in track.types]
        for side in (leader, entry)
    )
    differences = paired_differences(first, second, with_groups=False)
    return _known(differences.total if track is Track.FULL else differences.objective_total)


def _known(figure: _T | None) -> _T:
    assert figure is not None  # a verified entry has every figure of its tracks
    return figure
