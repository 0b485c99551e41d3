"""A leaderboard as a static site. It shows no question, reference or reply."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pediabench_lm.core.files import json_text
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.dataset.prompts import load_prompt_style
from pediabench_lm.leaderboard import labels, site_folder
from pediabench_lm.leaderboard.board import Leaderboard
from pediabench_lm.leaderboard.downloads import leaderboard_csv, leaderboard_json
from pediabench_lm.leaderboard.ranking import Entry, Ranking
from pediabench_lm.leaderboard.submission import Track, check_repository, host_of
from pediabench_lm.leaderboard.verification import rescoring_notices
from pediabench_lm.report import paper_scale
from pediabench_lm.report.figures import percent, total, total_span
from pediabench_lm.report.grid import Grid
from pediabench_lm.report.headline import headline, remarks, warnings_to_act_on
from pediabench_lm.report.html import TEMPLATES, render_page
from pediabench_lm.report.privacy import public_table
from pediabench_lm.report.tables import built_tables
from pediabench_lm.report.wording import SCORE, TYPE, type_name
from pediabench_lm.scoring.caveats import other_warnings
from pediabench_lm.scoring.difficulty import SMALL_PANEL
from pediabench_lm.scoring.paper import estimate_of
from pediabench_lm.scoring.scorecard import Scorecard, Without

_OWN_TEMPLATES = Path(__file__).parent / "templates"
_ABOUT_ESSAYS = ("partial", "ungraded")  # the caveats that the objective track does not have
# The report's tables that an entry's page has.
_REPORT_TABLES = (
    *("types", "groups", "levels", "replies", "strict", "rules"),
    *("flagged", "overlap", "judge", "judge_check", "harm", "jury", "setup"),
)


def write_site(board: Leaderboard, out: str | Path, *, repository: str | None = None) -> Path:
    """Write the site, in place of an earlier one. Returns its first page.

    `repository` is the address where submitters open their pull requests.
    """
    check_repository(repository)
    folder = Path(out).expanduser()
    files = {
        _page_of(entry, ranking.track): _model_page(entry, ranking, board)
        for ranking in board.rankings
        for entry in ranking.among_all
    }
    files[site_folder.SCORES_CSV] = leaderboard_csv(board)
    files[site_folder.SCORES_JSON] = leaderboard_json(board)
    if board.table:
        table = board.table if board.calibrated else public_table(board.table)
        files[site_folder.TABLE] = json_text(table.model_dump(mode="json"))
    files[site_folder.INDEX] = _index_page(board, repository)
    site_folder.replace_site(folder, files)
    return folder / site_folder.INDEX


def _page_of(entry: Entry, track: Track) -> str:
    """The path of an entry's page.

    A full entry has a page in each track, so that a row leads to the figures that it shows. While
    it waits for the judge, it has only the objective one.
    """
    track = Track.OBJECTIVE if entry.is_waiting else track
    suffix = "" if track is entry.submission.track else f"-{track}"
    return f"{site_folder.MODELS}/{entry.id}{suffix}.html"


def _shared_context(board: Leaderboard) -> dict[str, Any]:
    return {
        "board": board,
        "labels": labels,
        "files": site_folder,
        "page_of": _page_of,
        "host_of": host_of,
        "small_panel": board.table is not None and len(board.table.panel) < SMALL_PANEL,
        "Track": Track,
    }


def _index_page(board: Leaderboard, repository: str | None) -> str:
    return render_page(
        _OWN_TEMPLATES / "index.html",
        styles=[_OWN_TEMPLATES / "leaderboard.css"],
        scripts=[_OWN_TEMPLATES / "ranking.js"],
        title=labels.TITLE,
        repository=repository,
        clone_from=shlex.quote(repository or ""),
        entries={entry.id: entry for entry in board.entries},
        groups=list(Group),
        task_version=load_prompt_style().version,
        strategies=_strategies_table(board),
        paper_rows=paper_scale.among_the_papers(
            [(e.id, e.unweighted) for e in board.entries], "objective_total"
        ),
        **_shared_context(board),
    )


def _strategies_table(board: Leaderboard) -> Grid:
    rows = [
        (
            type_name(baseline.type),
            baseline,
            percent(baseline.score),
            percent(baseline.strict_score),
        )
        for baseline in board.baselines
    ]
    header = (TYPE, Message("strategy"), SCORE, Message("site_strict_rule"))
    note = Message("site_strategies_note")
    return Grid(Message("trivial_strategies"), header, rows, [note], labels=2)


def _model_page(entry: Entry, ranking: Ranking, board: Leaderboard) -> str:
    track = ranking.track
    card, name = _in_track(entry.scored.card, track), entry.submission.name
    grades = [grade for grade in entry.scored.grades if grade.question.type in track.types]
    # Not the card's own warnings, which repeat a table's: those may name local folders.
    warnings = (*labels.score_warnings(entry), *other_warnings(card.types, grades, card.provenance))
    card = card.model_copy(update={"warnings": warnings})
    lead = headline(card)
    return render_page(
        _OWN_TEMPLATES / "model.html",
        styles=[TEMPLATES / "report.css", _OWN_TEMPLATES / "leaderboard.css"],
        scripts=[_OWN_TEMPLATES / "model.js"],
        title=Message("site_page_title", name=name, title=labels.TITLE),
        entry=entry,
        ranking=ranking,
        card=card,
        lead=lead,
        lead_lines=[lead.scope, *_estimate(entry, track)],
        tables=_tables(card),
        warnings=[*rescoring_notices(entry.submission), *warnings_to_act_on(card)],
        remarks=remarks(card),
        **_shared_context(board),
    )


def _estimate(entry: Entry, track: Track) -> list[Message]:
    """Write the track's figure on the paper's scale, if it can be estimated."""
    score = estimate_of(entry.unweighted, "total" if track is Track.FULL else "objective_total")
    if not score:
        return []
    value, interval = total(score.value), total_span(score.interval)
    figure = Message("value_and_interval", value=value, interval=interval)
    return [Message("name_and_value", name=paper_scale.TITLE, value=figure)]


def _tables(card: Scorecard) -> dict[str, Grid]:
    tables = {table.name: grid for table, grid in built_tables(card, _REPORT_TABLES)}
    if "judge_check" in tables:
        notes = [*tables["judge_check"].notes, Message("board_judge_check")]
        tables["judge_check"] = replace(tables["judge_check"], notes=notes)
    return tables


def _in_track(card: Scorecard, track: Track) -> Scorecard:
    """Cut a card down to a track, so that the objective one neither shows nor misses essays."""
    if track is Track.FULL:
        return card
    groups = {
        group: part.model_copy(
            update={
                "score": part.objective_score,
                "interval": part.objective_interval,
                "types": _objective(part.types),
            }
        )
        for group, part in card.groups.items()
    }
    provenance = {"judge": None, "judge_check": None, "setups": _objective(card.provenance.setups)}
    changes = {
        "total": None,
        "types": _objective(card.types),
        "groups": groups,
        "jury": {},
        "without_flagged": _with_objective_count(card.without_flagged),
        "without_overlap": _with_objective_count(card.without_overlap),
        "caveats": tuple(caveat for caveat in card.caveats if caveat.kind not in _ABOUT_ESSAYS),
        "provenance": card.provenance.model_copy(update=provenance),
    }
    return card.model_copy(update=changes)


def _with_objective_count(kept: Without | None) -> Without | None:
    """Count only the objective questions among those that were left out."""
    if not kept:
        return None
    removed = sum(part.questions for part in _objective(kept.left_out).values())
    return kept.model_copy(update={"removed": removed})


def _objective(by_type: Mapping[QuestionType, Any]) -> dict[QuestionType, Any]:
    return {kind: value for kind, value in by_type.items() if kind in OBJECTIVE_TYPES}
