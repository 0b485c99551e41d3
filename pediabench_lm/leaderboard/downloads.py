"""The leaderboard as JSON and CSV."""

from collections.abc import Mapping
from dataclasses import asdict

from pediabench_lm.core.files import json_text
from pediabench_lm.core.formats import Json
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.leaderboard.board import Leaderboard
from pediabench_lm.leaderboard.labels import judge_of, score_warnings
from pediabench_lm.leaderboard.ranking import Entry, Rank, Ranking
from pediabench_lm.leaderboard.submission import CLAIMS, About, Track
from pediabench_lm.leaderboard.verification import rescoring_notices
from pediabench_lm.report.grid import csv_text
from pediabench_lm.scoring import rules
from pediabench_lm.scoring.paper import PAPER_JUDGE, paper_results

_FORMAT_VERSION = 2
_COLUMNS = (
    *("track", "rank", "rank_shared", "standard", "standard_rank", "standard_rank_shared"),
    *("waiting", "name", "score", "score_low", "score_high"),
    *("weighting", "judge", "system", "copied_references", "entry"),
    *(kind.value for kind in QuestionType),
    *(group.value for group in Group),
    "warnings",
    *(f"stated_{name}" for name in About.model_fields),
)
_SUBMITTED_FIELDS = {"name", "about", "track", "model", "setups", "seed", "versions"}


def leaderboard_json(board: Leaderboard) -> str:
    """The text of leaderboard.json."""
    return json_text(
        {
            "format_version": _FORMAT_VERSION,
            "scoring_version": rules.SCORING_VERSION,
            "judge": asdict(board.judge.identity) if board.judge else None,
            "weighting": board.weighting,
            "calibrated_from_entries": board.calibrated,
            "rankings": [_ranking(ranking) for ranking in board.rankings],
            "entries": [_entry(entry) for entry in board.entries],
            "rejected": [asdict(rejection) for rejection in board.rejections],
            "baselines": [baseline.model_dump(mode="json") for baseline in board.baselines],
            "paper": {
                "status": "reported, not verified",
                "weighting": "the paper's unpublished weights",
                "judge": PAPER_JUDGE,
                "models": [
                    {"name": result.model, "total": result.total, "types": result.scores}
                    for result in paper_results()
                ],
            },
        }
    )


def leaderboard_csv(board: Leaderboard) -> str:
    """The text of leaderboard.csv: a row for each entry of each track, with scores out of 100."""
    rows = (_row(entry, ranking, board) for ranking in board.rankings for entry in ranking.entries)
    return csv_text(_COLUMNS, ({k: _yes_or_no(v) for k, v in row.items()} for row in rows))


def _ranking(ranking: Ranking) -> Json:
    track = ranking.track

    def places(ranks: Mapping[Entry, Rank]) -> list[Json]:
        return [
            {
                "rank": rank.number,
                "shared": rank.shared,
                "entry": entry.id,
                "name": entry.submission.name,
                "score": entry.value(track),
                "interval": entry.interval(track),
                "standard": entry.systems[track].is_standard,
                "system": _system(entry, track),
                "compared_with": rank.compared_with.id if rank.compared_with else None,
                "gap": rank.gap.model_dump(mode="json", exclude={"real"}) if rank.gap else None,
            }
            for entry, rank in ranks.items()
        ]

    return {
        "track": track.value,
        "places": places(ranking.among_all),
        "standard_places": places(ranking.among_standard),
        "waiting": [entry.id for entry in ranking.waiting],
    }


def _system(entry: Entry, track: Track) -> list[str]:
    return [*entry.systems[track].departures, *entry.systems[track].choices]


def _entry(entry: Entry) -> Json:
    return {
        "id": entry.id,
        "folder": entry.folder,
        **entry.submission.model_dump(mode="json", include=_SUBMITTED_FIELDS),
        **entry.scored.card.model_dump(mode="json", include=set(CLAIMS)),
        **entry.unweighted.model_dump(mode="json", include={"paper_scale"}),
        "copied_references": entry.copied,
        "warnings": [warning.code for warning in score_warnings(entry)],
        "rescored": bool(rescoring_notices(entry.submission)),
    }


def _row(entry: Entry, ranking: Ranking, board: Leaderboard) -> Json:
    track, card = ranking.track, entry.scored.card
    row = {
        "track": track.value,
        "standard": entry.systems[track].is_standard,
        "waiting": entry in ranking.waiting,
        "name": entry.submission.name,
        "weighting": card.weighting,
        "system": "; ".join(_system(entry, track)),
        "copied_references": len(entry.copied),
        "entry": entry.id,
        "warnings": " ".join(warning.code for warning in score_warnings(entry)),
        **{f"stated_{name}": value for name, value in entry.submission.about},
    }
    if entry in ranking.waiting:
        return row
    for column, ranks in (("rank", ranking.among_all), ("standard_rank", ranking.among_standard)):
        if entry in ranks:
            row |= {column: ranks[entry].number, f"{column}_shared": ranks[entry].shared}
    low, high = entry.interval(track)
    scores = {kind.value: card.types[kind].score for kind in track.types}
    scores |= {group.value: entry.group_score(group, track) for group in Group}
    return row | {
        "score": entry.value(track),
        "score_low": low,
        "score_high": high,
        "judge": judge_of(board.judge).english if track is Track.FULL else "",
        **{name: 100 * score for name, score in scores.items() if score is not None},
    }


def _yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value
