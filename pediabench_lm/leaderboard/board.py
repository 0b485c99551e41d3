"""Folders of submissions as a leaderboard: verified, scored with one table, and ranked."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from pediabench_lm.benchmark import OBJECTIVE_TYPES, Reply
from pediabench_lm.errors import InputError
from pediabench_lm.files import explain_read_errors
from pediabench_lm.judge.panel import Progress
from pediabench_lm.leaderboard.eligibility import official_data, official_questions
from pediabench_lm.leaderboard.ranking import Entry, Ranking, rank_entries
from pediabench_lm.leaderboard.site_folder import is_site
from pediabench_lm.leaderboard.submission import MANIFEST, is_submission
from pediabench_lm.leaderboard.verification import (
    SubmissionError,
    Verified,
    check_folder,
    verify_submission,
)
from pediabench_lm.runs.calibration import calibrate_grades
from pediabench_lm.runs.scored import ScoredRun
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.baselines import baselines
from pediabench_lm.scoring.difficulty import UNWEIGHTED, DifficultyTable, Weighting, table_weighting
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.scorecard import Baseline
from pediabench_lm.text import encodable, fingerprint


@dataclass(frozen=True)
class Rejection:
    folder: str  # its name alone
    faults: tuple[str, ...]


@dataclass(frozen=True)
class Leaderboard:
    entries: tuple[Entry, ...]
    rankings: tuple[Ranking, ...]
    rejections: tuple[Rejection, ...]
    table: DifficultyTable | None
    calibrated: bool  # whether the table comes from the entries themselves
    baselines: tuple[Baseline, ...]
    warnings: tuple[str, ...]  # for the maintainer: they may name local files

    @property
    def weighting(self) -> str:
        return self.table.title if self.table else UNWEIGHTED.source


def build_leaderboard(
    folders: Iterable[str | Path],
    *,
    table: DifficultyTable | None = None,
    calibrate: bool = False,
    progress: Progress | None = None,
) -> Leaderboard:
    """Each folder is a submission, or holds submissions. A bad one becomes a Rejection."""
    if table and calibrate:
        raise InputError("Give --difficulty or --calibrate: weights have one source.")
    found = _find_submissions([Path(folder).expanduser() for folder in folders])
    weighting = _weighting(table)  # a table that does not fit is refused before the long part
    verified, rejections = _verify_all(found, progress or (lambda *_: None))
    if calibrate and verified:
        table = _calibrated([entry for _, entry in verified])
        weighting = _weighting(table)
    entries = _entries(verified, weighting, table)
    warnings = [*weighting.warnings]
    warnings += [f"{name}: {warning}" for name, entry in verified for warning in entry.warnings]
    if not entries:
        warnings.append("There is no verified submission, so the site has no ranking.")
    return Leaderboard(
        entries=entries,
        rankings=rank_entries(entries),
        rejections=tuple(rejections),
        table=table,
        calibrated=calibrate and table is not None,
        baselines=baselines(_weighted(_blank_grades(), weighting)),
        warnings=tuple(warnings),
    )


def _find_submissions(folders: Sequence[Path]) -> list[Path]:
    found = []
    for folder in folders:
        check_folder(folder)
        with explain_read_errors(folder):
            if is_submission(folder):
                found.append(folder.resolve())
                continue
            inside = sorted(folder.resolve().iterdir())
            found += [
                path
                for path in inside
                if not path.name.startswith(".")
                and (path.is_symlink() or (path.is_dir() and not is_site(path)))
            ]
    return sorted(set(found), key=lambda path: (path.name, path))


def _verify_all(
    folders: Sequence[Path], progress: Progress
) -> tuple[list[tuple[str, Verified]], list[Rejection]]:
    verified, rejections = [], []
    for done, folder in enumerate(folders):
        name = encodable(folder.name)
        progress(done, len(folders), name)
        if folder.is_symlink():
            rejections.append(Rejection(name, ("It is a link. Put the folder in its place.",)))
        elif not is_submission(folder):
            rejections.append(Rejection(name, (f"It has no {MANIFEST} that can be read.",)))
        else:
            try:
                verified.append((name, verify_submission(folder)))
            except SubmissionError as error:
                rejections.append(Rejection(name, error.faults))
        progress(done + 1, len(folders), "")
    return verified, rejections


def _weighting(table: DifficultyTable | None) -> Weighting:
    if not table:
        return UNWEIGHTED
    questions = official_questions(OBJECTIVE_TYPES).values()
    return table_weighting(table, questions, official_data(OBJECTIVE_TYPES))


def _calibrated(entries: Sequence[Verified]) -> DifficultyTable:
    runs = []
    for entry in entries:
        run = entry.scored.run
        named = run.provenance.model.model_copy(update={"name": entry.submission.name})
        runs.append(replace(run, provenance=run.provenance.model_copy(update={"model": named})))
    return calibrate_grades(runs, [entry.scored.grades for entry in entries])


def _weighted(grades: Iterable[Grade], weighting: Weighting) -> tuple[Grade, ...]:
    return tuple(
        grade
        if grade.level is (level := weighting.levels.get(grade.question.id))
        else replace(grade, level=level)
        for grade in grades
    )


def _blank_grades() -> list[Grade]:
    """The trivial strategies need the questions and their weights, and no model."""
    questions = official_questions(OBJECTIVE_TYPES).values()
    return [grade_reply(question, Reply("")) for question in questions]


def _entries(
    verified: Sequence[tuple[str, Verified]], weighting: Weighting, table: DifficultyTable | None
) -> tuple[Entry, ...]:
    entries: dict[str, Entry] = {}
    for folder, entry in verified:
        scored = entry.scored
        if scored.card.weighting != weighting.source:
            # The replies were read once, in verification, and only their weights change.
            grades = _weighted(scored.grades, weighting)
            run = replace(scored.run, table=table, difficulty_column={})
            scored = ScoredRun(run, grades, build_scorecard(grades, run.provenance, weighting))
        key = stem = _page_name(entry.submission.name, folder)
        for number in count(2):
            if key not in entries:
                break
            key = f"{stem}-{number}"
        entries[key] = Entry(key, folder, entry.submission, scored, entry.copied)
    return tuple(entries.values())


def _page_name(name: str, folder: str) -> str:
    """Lower-case ASCII that ends in a code, so it is never a name that Windows reserves."""
    letters = re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", name).lower())
    return f"{'-'.join(letters)[:40].rstrip('-') or 'model'}-{fingerprint([name, folder])[:8]}"
