"""Verified submissions as a leaderboard: scored with one judge and one table, and ranked."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, OBJECTIVE_TYPES, Reply
from pediabench_lm.core.text import fingerprint
from pediabench_lm.leaderboard.board_grades import BoardGrades, BoardJudge, without_grades
from pediabench_lm.leaderboard.eligibility import official_data, official_questions
from pediabench_lm.leaderboard.intake import Intake, Rejection
from pediabench_lm.leaderboard.ranking import Entry, Ranking, rank_entries
from pediabench_lm.leaderboard.verification import Verified
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.baselines import baselines
from pediabench_lm.scoring.difficulty import calibrate_grades
from pediabench_lm.scoring.paper import paper_scale
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Baseline, Scorecard
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import UNWEIGHTED, DifficultyTable, Weighting, table_weighting


@dataclass(frozen=True)
class Leaderboard:
    """All that the site and the terminal show."""

    entries: tuple[Entry, ...]
    rankings: tuple[Ranking, ...]  # one for each track that has an entry
    rejections: tuple[Rejection, ...]
    judge: BoardJudge | None
    table: DifficultyTable | None
    calibrated: bool  # whether the table comes from the entries themselves
    baselines: tuple[Baseline, ...]
    warnings: tuple[Message, ...]  # for the maintainer: they may name local files

    @property
    def weighting(self) -> str:
        return self.table.title if self.table else UNWEIGHTED.source


def build_leaderboard(
    intake: Intake,
    *,
    table: DifficultyTable | None = None,
    calibrate: bool = False,
) -> Leaderboard:
    """Score the accepted submissions, and rank them. A submitter's own grades never count.

    `calibrate` makes the table from the entries.
    """
    is_calibrated = calibrate and bool(intake.accepted)
    if is_calibrated:
        panel = [entry.scored for _, entry in intake.accepted]
        table = calibrate_grades([one.run for one in panel], [one.grades for one in panel])
    weighting = board_weighting(table)
    grades = BoardGrades.kept_in(intake.home) if intake.home else None
    judge = grades.judge if grades else None
    is_failed = judge and judge.has_failed_check
    entries = _entries(intake.accepted, None if is_failed else grades, weighting)
    warnings = [*weighting.warnings]
    warnings += [
        Message("about_entry", folder=name, notice=notice)
        for name, entry in intake.accepted
        for notice in entry.warnings
    ]
    if judge and is_failed:
        warnings.append(Message("board_judge_failed", judge=judge.identity.name))
    if not entries:
        warnings.append(Message("no_entries"))
    return Leaderboard(
        entries=entries,
        rankings=rank_entries(entries),
        rejections=intake.rejections,
        judge=judge,
        table=table,
        calibrated=is_calibrated,
        baselines=baselines(_weighted(_blank_grades(), weighting)),
        warnings=tuple(warnings),
    )


def board_weighting(table: DifficultyTable | None) -> Weighting:
    """Return a table's weights. Raises InputError if it does not fit the official questions."""
    if not table:
        return UNWEIGHTED
    questions = official_questions(OBJECTIVE_TYPES).values()
    return table_weighting(table, questions, official_data(OBJECTIVE_TYPES))


def _weighted(grades: Iterable[Grade], weighting: Weighting) -> tuple[Grade, ...]:
    """Give grades this weighting's levels. Those that have them are not copied, to save memory."""
    weighted = []
    for grade in grades:
        level = weighting.levels.get(grade.question.id)
        weighted.append(grade if grade.level == level else replace(grade, level=level))
    return tuple(weighted)


def _blank_grades() -> list[Grade]:
    """Grade an empty reply to each question: the trivial strategies need no model."""
    questions = official_questions(OBJECTIVE_TYPES).values()
    return [grade_reply(question, Reply("")) for question in questions]


def _entries(
    accepted: Sequence[tuple[str, Verified]],
    grades: BoardGrades | None,
    weighting: Weighting,
) -> tuple[Entry, ...]:
    """Score each submission with the board's grades and weights, and give it an id."""
    entries: dict[str, Entry] = {}
    for folder, entry in accepted:
        own = entry.scored.run
        run = (grades and grades.applied_to(folder, own)) or without_grades(own)
        plain = _regraded(entry.scored.grades, run)
        weighted = _weighted(plain, weighting)
        card = unweighted = build_scorecard(weighted, run.provenance, weighting)
        if weighting.levels:  # only an unweighted card has estimates on the paper's scale
            unweighted = _with_estimates(_weighted(plain, UNWEIGHTED), run)
        key = stem = _page_name(entry.submission.name, folder)
        number = 2
        while key in entries:
            key = f"{stem}-{number}"
            number += 1
        scored = ScoredRun(run, weighted, card)
        entries[key] = Entry(key, folder, entry.submission, scored, entry.copied, unweighted)
    return tuple(entries.values())


def _regraded(grades: Sequence[Grade], run: Run) -> tuple[Grade, ...]:
    """Give grades this run's verdicts. Verification has read the other replies already."""
    return tuple(
        grade_reply(grade.question, grade.reply, run.verdicts.get(grade.question.id))
        if grade.question.type in JUDGED_TYPES
        else grade
        for grade in grades
    )


def _with_estimates(grades: Sequence[Grade], run: Run) -> Scorecard:
    """Build a brief unweighted card, and add the estimates on the paper's scale."""
    card = build_scorecard(grades, run.provenance, UNWEIGHTED, brief=True)
    intervals = {"total": card.total_interval, "objective_total": card.objective_total_interval}
    estimates = paper_scale(card.types, card.groups, intervals, {})
    return card.model_copy(update={"paper_scale": estimates})


def _page_name(name: str, folder: str) -> str:
    """Make a lower-case ASCII name. It ends in a code, so Windows never reserves it."""
    words = re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", name).lower())
    stem = "-".join(words)[:40].rstrip("-") or "model"
    return f"{stem}-{fingerprint([name, folder])[:8]}"
