"""The names and notes that the site, its downloads and the terminal share, in both languages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import excerpt
from pediabench_lm.leaderboard.ranking import Division, Entry, Place, Ranking
from pediabench_lm.leaderboard.submission import About, Track
from pediabench_lm.leaderboard.verification import rescoring_notices
from pediabench_lm.report.figures import ABSENT
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.wording import (
    CAVEAT_LABELS,
    OBJECTIVE_TOTAL,
    TOTAL,
    Bilingual,
    listed,
    type_labels,
)

TITLE = Message("board_title")
TRACKS = {
    Track.FULL: Message("board_full_track"),
    Track.OBJECTIVE: Message("board_objective_track"),
}
TRACK_FIGURES = {Track.FULL: TOTAL, Track.OBJECTIVE: OBJECTIVE_TOTAL}
OBJECTIVE_SCOPE = Message("board_objective_scope")
TRAINED = Message("board_trained_badge")
_STYLES = {
    "answer": Message("board_style_answer"),
    "paper": Message("board_style_paper"),
    "custom": Message("board_style_custom"),
}
_LONGEST = 200  # one submitter's text must not flood a page that all share


@dataclass(frozen=True)
class _Excerpt:
    """The start of a message, in each language."""

    english: str
    chinese: str


def shown_rank(place: Place, ranking: Ranking) -> str:
    """Such as "3", or "3=" if it is shared. A table of one has none, since that says nothing."""
    if len(ranking.places) == 1:
        return ABSENT
    return f"{place.rank}=" if place.shared else str(place.rank)


def table_name(ranking: Ranking) -> Message:
    """Such as "Table 2: Objective track"."""
    number, track = ranking.number, TRACKS[ranking.division.track]
    return Message("board_table_name", number=number, track=track)


def name_among(entry: Entry, entries: Sequence[Entry]) -> str:
    """An entry's name, with its folder if another entry has the same name."""
    name = entry.submission.name
    is_shared = sum(other.submission.name == name for other in entries) > 1
    return f"{name} ({entry.folder})" if is_shared else name


def apart_note(ranking: Ranking, rankings: Sequence[Ranking]) -> Message | None:
    """Why a table cannot be compared with the others of its track."""
    if ranking.division.alone:
        return Message("board_not_ranked")
    first, *others = (r for r in rankings if r.division.track is ranking.division.track)
    if ranking is not first:
        names = listed(Message(f"condition_{name}") for name in ranking.differs_in)
        return Message(
            "board_table_apart", number=first.number, conditions=names or Message("board_settings")
        )
    if others:
        return Message("board_other_tables")
    return None


def rank_notes(ranking: Ranking, entries: Sequence[Entry]) -> Iterator[Message]:
    """Yield notes that say who ties with whom, or why a lone entry has no rank."""
    if len(ranking.places) == 1 and not ranking.division.alone:
        yield Message("board_only_entry")
    for rank, places in groupby(ranking.places, lambda place: place.rank):
        best, *others = (name_among(place.entry, entries) for place in places)
        if len(others) == 1:
            yield Message("board_one_ties", name=others[0], best=best, rank=rank)
        elif others:
            yield Message(
                "board_several_tie", names=others[:-1], last=others[-1], best=best, rank=rank
            )


def judge_of(division: Division) -> Bilingual | None:
    """Name a table's judge and its settings. A submitter wrote them, so the whole text is cut."""
    judge = division.judge
    if not judge:
        return None
    shown = sorted(judge.settings.items())[:_LONGEST]  # the rest would be cut off anyway
    settings = [Message("board_judge_setting", name=name, value=value) for name, value in shown]
    whole = Message("board_judge_and_settings", judge=judge.name, settings=settings)
    return _Excerpt(excerpt(whole.english, _LONGEST), excerpt(whole.chinese, _LONGEST))


def prompts_of(ranking: Ranking) -> Message:
    """Describe a table's prompts in brief, with a code that tells apart those that read alike."""
    if ranking.division.prompts is None:
        return Message("board_prompts_unknown")
    provenance = ranking.places[0].entry.scored.run.provenance
    traits = [_prompt_traits(provenance, kind) for kind in ranking.division.track.types]
    brief = listed(dict.fromkeys(trait for of_type in traits for trait in of_type))
    code = ranking.division.id[-6:]
    return Message("board_prompts", brief=brief, code=code)


def copy_warning(entry: Entry) -> Message | None:
    """How many of an entry's essays copy their reference, if any do."""
    if not entry.copied:
        return None
    count = f"{len(entry.copied):,}"
    return Message("board_copied_badge", count=count)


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
        claims.append(
            Message("stated_weights_open")
            if about.open_weights
            else Message("stated_weights_closed")
        )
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


def _prompt_traits(provenance: Provenance, kind: QuestionType) -> Iterator[Bilingual]:
    setup = provenance.setups[kind]
    style = excerpt(setup.prompt_style, 20)
    yield _STYLES.get(style, Message("board_style_other", style=style))
    yield Message("board_shots", count=setup.num_fewshot)
    if setup.system_instruction:
        yield Message("board_system_instruction")
    if setup.by_likelihood:
        yield Message("board_by_likelihood")
    yield Conditions.of(provenance, [kind]).describe(kind, ("chat_template", "sampling"))


def _in_brief(warning: Message) -> Message:
    if warning.code == "constant_answer":
        return CAVEAT_LABELS["constant_answer"]
    types = type_labels(QuestionType(part.values["type"]) for part in warning.values["scores"])
    return Message("board_trivial_badge", types=types)
