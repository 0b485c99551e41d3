"""Submissions, their checks and their rankings as plain text."""

from collections.abc import Sequence

from pediabench_lm.leaderboard import labels
from pediabench_lm.leaderboard.board import Leaderboard
from pediabench_lm.leaderboard.ranking import Ranking
from pediabench_lm.leaderboard.regrading import TOLERATED_MEAN_EXCESS, Regrading
from pediabench_lm.leaderboard.submission import Submission, Track
from pediabench_lm.leaderboard.systems import system_of
from pediabench_lm.report import figures
from pediabench_lm.report.grid import Cell, Grid, english, one_line
from pediabench_lm.report.headline import headline
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.wording import INTERVAL
from pediabench_lm.scoring.scorecard import Scorecard


def render_entry(submission: Submission, card: Scorecard) -> str:
    """Show a submission's name, claims, track, judge, weights and score."""
    lead = headline(card)
    if submission.track is Track.OBJECTIVE:
        track = f"objective. {lead.scope.english}"
    else:
        track = "full. The board's own judge will grade the essays and cases."
    system = system_of(card.provenance, submission.track.types)
    standard = f"no: {', '.join(system.departures)}" if system.departures else "yes"
    claims = labels.stated(submission.about).values()
    stated = [f"{name.english}: {english(value)}" for name, value in claims if value]
    lines = {
        "Name": submission.name,
        "Stated": one_line("; ".join(stated)),
        "Track": track,
        "Standard": standard,
        "Own judge": str(submission.judge) if submission.judge else "",
        "Weights": card.weighting,
        "Score": f"{lead.name} {lead.figure}",
    }
    return "\n".join(paragraph(text, f"{name}:".ljust(11)) for name, text in lines.items() if text)


def render_regrading(regrading: Regrading) -> str:
    """Show how far the submitted grades lie above the new ones, as a table."""
    rows = [
        (
            kind.label,
            "inflated" if excess.inflated else "no inflation shown",
            figures.count(excess.answers),
            figures.percent(excess.mean),
            " to ".join(map(figures.percent, excess.interval)),
        )
        for kind, excess in regrading.types.items()
    ]
    note = (
        "Excess: submitted grades less new ones, in % of the scale. A type is inflated when its "
        f"whole interval lies above {figures.percent(TOLERATED_MEAN_EXCESS)}."
    )
    header = ("Type", "Result", "Answers", "Excess", "95% interval")
    return text_table(Grid(f"Graded again (seed {regrading.seed})", header, rows, [note], labels=2))


def render_limits(submission: Submission, *, regraded: bool) -> str:
    """Say what verification cannot prove about a submission."""
    text = "Verification cannot prove that the named model wrote these replies"
    if not submission.judge:
        return paragraph(f"{text}.")
    if regraded:
        return paragraph(f"{text}, and only a sample of the grades was checked.")
    advice = "To grade a sample again, add --judge-model."
    return paragraph(f"{text}, or that the named judge gave these grades. {advice}")


def render_rankings(board: Leaderboard) -> str:
    """Show a table for each track."""
    return blocks(_ranking_table(ranking, board) for ranking in board.rankings)


def _ranking_table(ranking: Ranking, board: Leaderboard) -> str:
    track = ranking.track
    judge = [f"judge: {labels.judge_of(board.judge)}"] if track is Track.FULL else []
    title = "; ".join([labels.TRACKS[track], *judge, board.weighting])
    rows: list[Sequence[Cell]] = []
    notes = []
    for entry in ranking.entries:
        name, rank = labels.name_among(entry, board.entries), ranking.among_all.get(entry)
        ranks = labels.shown_rank(ranking.among_standard.get(entry)), labels.shown_rank(rank)
        if rank:
            total, interval = entry.value(track), entry.interval(track)
            rows.append((*ranks, name, figures.total(total), figures.total_span(interval)))
        else:
            rows.append((*ranks, name, "waiting", figures.ABSENT))
        marks = [*labels.system_notes(entry, track), *labels.badges(entry)]
        if marks:
            notes.append(f"{name}: {'; '.join(marks)}.")
    header = ("Standard", "All", "Model", labels.TRACK_FIGURES[track], INTERVAL)
    legend = (
        "Standard and All: the rank among the standard entries, and among all. With =, an entry "
        "is not significantly below the best of that rank."
    )
    return text_table(Grid(title, header, rows, [legend, *notes], labels=3))
