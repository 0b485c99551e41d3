"""The leaderboard's vocabulary, in English and Chinese."""

from dataclasses import dataclass
from collections.abc import Iterator, Sequence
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

TITLE = Message("pediabench_leaderboard")
TRACKS = {
    Track.FULL: Message("full_track"),
    Track.OBJECTIVE: Message("objective_track"),
}
TRACK_FIGURES = {Track.FULL: TOTAL, Track.OBJECTIVE: OBJECTIVE_TOTAL}
OBJECTIVE_SCOPE = Message("tof_mc_pa_only_note_label")
# Short enough to head twelve columns. In English the paper's codes do.
TRAINED = Message("submitter_says_trained_on")
_NAMED_STYLES = ("answer", "paper", "custom")  # each has a Chinese name
_LONGEST = 200  # one submitter's text must not flood a page that all share


@dataclass(frozen=True)
class _Excerpt:
    """The start of a message, in each language."""

    english: str
    chinese: str


def rank_of(place: Place) -> str:
    return ABSENT if place.rank is None else f"{place.rank}{'=' if place.shared else ''}"


def shown_rank(place: Place, ranking: Ranking) -> str:
    """To be first of one says nothing."""
    return rank_of(place) if len(ranking.places) > 1 else ABSENT


def table_name(ranking: Ranking) -> Message:
    number, track = ranking.number, TRACKS[ranking.conditions.track]
    return Message("table", number=number, track=track)


def name_among(entry: Entry, entries: Sequence[Entry]) -> str:
    """With its folder, if another entry has the same name."""
    name = entry.submission.name
    is_shared = sum(other.submission.name == name for other in entries) > 1
    return f"{name} ({entry.folder})" if is_shared else name


def apart_note(ranking: Ranking, rankings: Sequence[Ranking]) -> Message | None:
    """Why a table cannot be compared with the others of its track."""
    if ranking.conditions.alone:
        return Message("not_ranked_unrecorded_mixed_note")
    first, *others = (r for r in rankings if r.conditions.track is ranking.conditions.track)
    if ranking is not first:
        names = listed(Message(f"condition_{name}") for name in ranking.differs_in)
        return Message(
            "table_apart", number=first.number, conditions=names or Message("settings_in_general")
        )
    if others:
        return Message("ranks_hold_within_table_note")
    return None


def rank_notes(ranking: Ranking, entries: Sequence[Entry]) -> Iterator[Message]:
    """Who ties with whom."""
    if len(ranking.places) == 1 and not ranking.conditions.alone:
        yield Message("only_entry_these_settings_note")
    for rank, places in groupby(ranking.places, lambda place: place.rank):
        best, *others = (name_among(place.entry, entries) for place in places)
        if len(others) == 1:
            yield Message("one_ties", name=others[0], best=best, rank=rank)
        elif others:
            yield Message("several_tie", names=others[:-1], last=others[-1], best=best, rank=rank)


def judge_of(conditions: Division) -> Bilingual | None:
    """Name a table's judge and its settings. A submitter wrote them, so the whole text is cut."""
    judge = conditions.judge
    if not judge:
        return None
    shown = sorted(judge.settings.items())[:_LONGEST]  # the rest would be cut off anyway
    settings = [Message("judge_setting", name=name, value=value) for name, value in shown]
    whole = Message("judge_and_settings", judge=judge.name, settings=settings)
    return _Excerpt(excerpt(whole.english, _LONGEST), excerpt(whole.chinese, _LONGEST))


def prompts_of(ranking: Ranking) -> Message:
    """In brief, with a code that tells apart two sets of prompts that read alike."""
    if ranking.conditions.prompts is None:
        return Message("prompts_not_recorded")
    origin = ranking.places[0].entry.scored.run.provenance
    traits = [_traits(origin, kind) for kind in ranking.conditions.track.types]
    brief = listed(dict.fromkeys(trait for of_type in traits for trait in of_type))
    code = ranking.conditions.id[-6:]
    return Message("brief_code", brief=brief, code=code)


def _traits(origin: Provenance, kind: QuestionType) -> Iterator[Bilingual]:
    setup = origin.setups[kind]
    style = excerpt(setup.prompt_style, 20)
    yield (
        Message(f"style_{style}") if style in _NAMED_STYLES else Message("style_other", style=style)
    )
    yield Message("shot", num_fewshot=setup.num_fewshot)
    if setup.system_instruction:
        yield Message("system_instruction")
    if setup.by_likelihood:
        yield Message("likelihood")
    yield Conditions.of(origin, [kind]).describe(kind, ("chat_template", "sampling"))


def copy_warning(entry: Entry) -> Message | None:
    if not entry.copied:
        return None
    count = f"{len(entry.copied):,}"
    return Message("copied_references_label", count=count)


def score_warnings(entry: Entry) -> list[Message]:
    """The signs that its score does not come from knowledge."""
    return [w for w in entry.scored.card.warnings if w.code in ("constant_answer", "near_trivial")]


def _in_brief(warning: Message) -> Message:
    if warning.code == "constant_answer":
        return CAVEAT_LABELS["constant_answer"]
    types = type_labels(QuestionType(part.values["type"]) for part in warning.values["scores"])
    return Message("not_clearly_above_trivial", types=types)


def marks(entry: Entry) -> list[Message]:
    """What a reader must see beside an entry's name."""
    found = [
        *map(_in_brief, score_warnings(entry)),
        copy_warning(entry),
        TRAINED if entry.submission.about.trained_on_pediabench else None,
        Message("rescored_label") if rescoring_notices(entry.submission) else None,
    ]
    return [mark for mark in found if mark]


def stated_in_brief(about: About) -> list[Cell]:
    weights = {
        True: Message("open_weights"),
        False: Message("closed_weights"),
        None: None,
    }
    return [text for text in (about.organisation, about.size, weights[about.open_weights]) if text]


def stated(about: About) -> dict[str, tuple[Message, Cell | None]]:
    """Each claim's name and value."""
    yes_or_no = {True: Message("label_yes"), False: Message("label_no_label"), None: None}
    return {
        "organisation": (Message("organisation"), about.organisation),
        "link": (Message("link"), about.link),
        "size": (Message("size"), about.size),
        "open_weights": (Message("open_weights_label"), yes_or_no[about.open_weights]),
        "trained_on_pediabench": (
            Message("trained_on_pediabench"),
            yes_or_no[about.trained_on_pediabench],
        ),
    }
