"""The leaderboard as JSON and CSV."""

from dataclasses import asdict

from pediabench_lm.core.files import json_text
from pediabench_lm.core.formats import Json
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.leaderboard.board import Leaderboard
from pediabench_lm.leaderboard.labels import judge_of, prompts_of, score_warnings
from pediabench_lm.leaderboard.ranking import Entry, Place, Ranking
from pediabench_lm.leaderboard.submission import CLAIMS, About
from pediabench_lm.leaderboard.verification import rescoring_notices
from pediabench_lm.report.grid import csv_text
from pediabench_lm.scoring import rules
from pediabench_lm.scoring.paper import PAPER_JUDGE, paper_results

_FORMAT_VERSION = 1
_COLUMNS = (
    *("track", "ranking", "rank", "rank_shared", "name", "score", "score_low", "score_high"),
    *("weighting", "judge", "prompts", "copied_references", "entry"),
    *(kind.value for kind in QuestionType),
    *(group.value for group in Group),
    "warnings",
    *(f"stated_{name}" for name in About.model_fields),
)
_SUBMITTED_FIELDS = {"name", "about", "track", "model", "judge", "setups", "seed", "versions"}


def leaderboard_json(board: Leaderboard) -> str:
    """The text of leaderboard.json."""
    return json_text(
        {
            "format_version": _FORMAT_VERSION,
            "scoring_version": rules.SCORING_VERSION,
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
    """The text of leaderboard.csv: a row for each place in each ranking, with scores out of 100."""
    rows = (_row(place, ranking) for ranking in board.rankings for place in ranking.places)
    return csv_text(_COLUMNS, ({k: _yes_or_no(v) for k, v in row.items()} for row in rows))


def _ranking(ranking: Ranking) -> Json:
    division = ranking.division
    return {
        "id": division.id,
        "track": division.track.value,
        "judge": asdict(division.judge) if division.judge else None,
        "prompts": division.prompts,
        "warnings": ranking.notices,
        "places": [
            {
                "rank": place.rank,
                "shared": place.shared,
                "entry": place.entry.id,
                "name": place.entry.submission.name,
                "score": place.entry.value(division.track),
                "interval": place.entry.interval(division.track),
                "compared_with": place.compared_with.id if place.compared_with else None,
                "gap": _gap(place),
            }
            for place in ranking.places
        ],
    }


def _gap(place: Place) -> Json | None:
    return place.gap.model_dump(mode="json", exclude={"real"}) if place.gap else None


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


def _row(place: Place, ranking: Ranking) -> Json:
    entry, track, card = place.entry, ranking.division.track, place.entry.scored.card
    low, high = entry.interval(track)
    judge = judge_of(ranking.division)
    scores = {kind.value: card.types[kind].score for kind in track.types}
    scores |= {group.value: entry.group_score(group, track) for group in Group}
    return {
        "track": track.value,
        "ranking": ranking.division.id,
        "rank": place.rank,
        "rank_shared": place.shared,
        "name": entry.submission.name,
        "score": entry.value(track),
        "score_low": low,
        "score_high": high,
        "weighting": card.weighting,
        "judge": judge.english if judge else "",
        "prompts": prompts_of(ranking).english,
        "copied_references": len(entry.copied),
        "entry": entry.id,
        "warnings": " ".join(warning.code for warning in score_warnings(entry)),
        **{f"stated_{name}": value for name, value in entry.submission.about},
        **{name: 100 * score for name, score in scores.items() if score is not None},
    }


def _yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value
