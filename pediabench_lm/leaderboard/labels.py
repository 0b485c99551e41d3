"""The names and notes that the site, its downloads and the terminal share, in both languages."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.leaderboard.board_grades import BoardJudge
from pediabench_lm.leaderboard.ranking import Entry, Rank
from pediabench_lm.leaderboard.submission import About, Track
from pediabench_lm.leaderboard.verification import rescoring_notices
from pediabench_lm.report.figures import ABSENT
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.wording import CAVEAT_LABELS, OBJECTIVE_TOTAL, TOTAL, type_labels

TITLE = Message("board_title")
TRACKS = {
    Track.FULL: Message("board_full_track"),
    Track.OBJECTIVE: Message("board_objective_track"),
}
TRACK_FIGURES = {Track.FULL: TOTAL, Track.OBJECTIVE: OBJECTIVE_TOTAL}
OBJECTIVE_SCOPE = Message("board_objective_scope")
TRAINED = Message("board_trained_badge")
WAITING = Message("board_waiting")


def shown_rank(rank: Rank | None) -> str:
    """Such as "3", or "3=" if it is shared."""
    if rank is None:
        return ABSENT
    return f"{rank.number}=" if rank.shared else str(rank.number)


def name_among(entry: Entry, entries: Sequence[Entry]) -> str:
    """An entry's name, with its folder if another entry has the same name."""
    name = entry.submission.name
    is_shared = sum(other.submission.name == name for other in entries) > 1
    return f"{name} ({entry.folder})" if is_shared else name


def rank_notes(ranks: Mapping[Entry, Rank], entries: Sequence[Entry]) -> Iterator[Message]:
    """Yield notes that say who ties with whom."""
    for rank, members in groupby(ranks, lambda entry: ranks[entry].number):
        best, *others = (name_among(entry, entries) for entry in members)
        if len(others) == 1:
            yield Message("board_one_ties", name=others[0], best=best, rank=rank)
        elif others:
            yield Message(
                "board_several_tie", names=others[:-1], last=others[-1], best=best, rank=rank
            )


def judge_of(judge: BoardJudge | None) -> Message:
    """Name the board's judge, with its rubric and settings."""
    return judge.identity.in_full() if judge else Message("board_no_judge")


def system_notes(entry: Entry, track: Track) -> list[Message]:
    """Say why an entry is not standard, and what else differs from the default."""
    system = entry.systems[track]
    notes = [Message("items", items=system.choices)] if system.choices else []
    if system.departures:
        notes.insert(0, Message("system_not_standard", departures=system.departures))
    return notes


def copy_warning(entry: Entry) -> Message | None:
    """How many of an entry's essays copy their reference, if any do."""
    return Message("board_copied_badge", count=f"{len(entry.copied):,}") if entry.copied else None


def score_warnings(entry: Entry) -> list[Message]:
    """The warnings that an entry's score does not come from knowledge."""
    return [w for w in entry.scored.card.warnings if w.code in ("constant_answer", "near_trivial")]


def badges(entry: Entry) -> list[Message]:
    """What a reader must see beside an entry's name."""
    found = [
        *map(_in_brief, score_warnings(entry)),
        copy_warning(entry),
        TRAINED if entry.submission.about.trained_on_pediabench else None,
        Message("board_rescored_badge") if rescoring_notices(entry.submission) else None,
    ]
    return [badge for badge in found if badge]


def stated_in_brief(about: About) -> list[Cell]:
    """The submitter's claims that fit under an entry's name."""
    claims: list[Cell] = [text for text in (about.organisation, about.size) if text]
    if about.open_weights is not None:
        code = "stated_weights_open" if about.open_weights else "stated_weights_closed"
        claims.append(Message(code))
    return claims


def stated(about: About) -> dict[str, tuple[Message, Cell | None]]:
    """The label and the value of each of the submitter's claims, by its field's name."""
    yes_or_no = {True: Message("stated_yes"), False: Message("stated_no"), None: None}
    return {
        "organisation": (Message("stated_organisation"), about.organisation),
        "link": (Message("stated_link"), about.link),
        "size": (Message("stated_size"), about.size),
        "open_weights": (Message("stated_open_weights"), yes_or_no[about.open_weights]),
        "trained_on_pediabench": (
            Message("stated_trained"),
            yes_or_no[about.trained_on_pediabench],
        ),
    }


def _in_brief(warning: Message) -> Message:
    if warning.code == "constant_answer":
        return CAVEAT_LABELS["constant_answer"]
    types = type_labels(QuestionType(part.values["type"]) for part in warning.values["scores"])
    return Message("board_trivial_badge", types=types)
