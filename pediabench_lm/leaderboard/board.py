"""Folders of submissions as a leaderboard: verified, scored with one table, and ranked."""

import multiprocessing
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import explain_read_errors
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import OBJECTIVE_TYPES, Progress, Reply
from pediabench_lm.core.text import fingerprint
from pediabench_lm.leaderboard.eligibility import official_data, official_questions
from pediabench_lm.leaderboard.ranking import Entry, Ranking, rank_entries
from pediabench_lm.leaderboard.site_folder import is_site
from pediabench_lm.leaderboard.submission import decoded_line, is_submission
from pediabench_lm.leaderboard.verification import (
    SubmissionError,
    Verified,
    check_folder,
    verify_submission,
)
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.baselines import baselines
from pediabench_lm.scoring.difficulty import calibrate_grades
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.scorecard import Baseline, Scorecard
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import UNWEIGHTED, DifficultyTable, Weighting, table_weighting

_ENTRIES_PER_PROCESS = 4  # with fewer, starting a process costs more than it saves


@dataclass(frozen=True)
class Rejection:
    """A folder that does not verify, and why."""

    folder: str  # its name alone
    faults: tuple[Message, ...]


@dataclass(frozen=True)
class Leaderboard:
    """All that the site and the terminal show."""

    entries: tuple[Entry, ...]
    rankings: tuple[Ranking, ...]
    rejections: tuple[Rejection, ...]
    table: DifficultyTable | None
    calibrated: bool  # whether the table comes from the entries themselves
    baselines: tuple[Baseline, ...]
    warnings: tuple[Message, ...]  # for the maintainer: they may name local files

    @property
    def weighting(self) -> str:
        return self.table.title if self.table else UNWEIGHTED.source


def build_leaderboard(
    folders: Iterable[str | Path],
    *,
    table: DifficultyTable | None = None,
    calibrate: bool = False,
    processes: int = 1,
    progress: Progress | None = None,
) -> Leaderboard:
    """Verify, score and rank submissions. A bad one becomes a Rejection.

    Each folder is a submission, or holds submissions.
    A script that asks for several `processes` needs the usual `if __name__ == "__main__"` guard.
    """
    if table and calibrate:
        raise InputError("Give `table` or `calibrate=True`: weights have one source.")
    found = _find_submissions([Path(folder).expanduser() for folder in folders])
    weighting = _weighting(table)  # a table that does not fit is refused before the long part
    verified, rejections = _verify_all(found, processes, progress)
    if calibrate and verified:
        table = _calibrated([entry for _, entry in verified])
        weighting = _weighting(table)
    entries = _entries(verified, weighting, table)
    warnings = [*weighting.warnings]
    warnings += [
        Message("about_entry", folder=name, notice=notice)
        for name, entry in verified
        for notice in entry.warnings
    ]
    if not entries:
        warnings.append(Message("no_entries"))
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
    """List the folders to verify. Links are listed too, so that they are rejected openly."""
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
    folders: Sequence[Path], processes: int, progress: Progress | None
) -> tuple[list[tuple[str, Verified]], list[Rejection]]:
    """Return the verified submissions with their folders' names, and the rejections."""
    verified, rejections = [], []
    processes = min(processes, len(folders) // _ENTRIES_PER_PROCESS)
    with ExitStack() as stack:
        outcomes: Iterator[Verified | tuple[Message, ...]] = map(_verified_or_faults, folders)
        if processes > 1:
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            outcomes = pool.map(_verified_or_faults, folders)
        try:
            for done, (folder, outcome) in enumerate(zip(folders, outcomes, strict=True), 1):
                if isinstance(outcome, Verified):
                    verified.append((decoded_line(folder.name), outcome))
                else:
                    rejections.append(Rejection(decoded_line(folder.name), outcome))
                if progress:
                    progress(done, len(folders), "")
        except BrokenExecutor:
            raise PediaBenchError(
                "A process that was verifying submissions died, perhaps for lack of memory. "
                "Try `processes=1`."
            ) from None
    return verified, rejections


def _verified_or_faults(folder: Path) -> Verified | tuple[Message, ...]:
    if folder.is_symlink():
        return (Message("fault_folder_is_link"),)
    if not is_submission(folder):
        return (Message("fault_no_manifest"),)
    try:
        return verify_submission(folder)
    except SubmissionError as error:
        return error.faults
    except PediaBenchError:  # the official data is out of reach, which is no entry's fault
        raise
    except Exception as error:  # no submission may stop the build, even through a fault of ours
        return (Message("fault_unchecked", error=type(error).__name__),)


def _weighting(table: DifficultyTable | None) -> Weighting:
    if not table:
        return UNWEIGHTED
    questions = official_questions(OBJECTIVE_TYPES).values()
    return table_weighting(table, questions, official_data(OBJECTIVE_TYPES))


def _calibrated(entries: Sequence[Verified]) -> DifficultyTable:
    """Compute a difficulty table with the entries as its panel, under their submitted names."""
    runs = []
    for entry in entries:
        run = entry.scored.run
        named = run.provenance.model.model_copy(update={"name": entry.submission.name})
        runs.append(replace(run, provenance=run.provenance.model_copy(update={"model": named})))
    return calibrate_grades(runs, [entry.scored.grades for entry in entries])


def _weighted(grades: Iterable[Grade], weighting: Weighting) -> tuple[Grade, ...]:
    """Give grades this weighting's levels. Those that have them are not copied, to save memory."""
    weighted = []
    for grade in grades:
        level = weighting.levels.get(grade.question.id)
        weighted.append(grade if grade.level is level else replace(grade, level=level))
    return tuple(weighted)


def _blank_grades() -> list[Grade]:
    """Grade an empty reply to each question: the trivial strategies need no model."""
    questions = official_questions(OBJECTIVE_TYPES).values()
    return [grade_reply(question, Reply("")) for question in questions]


def _entries(
    verified: Sequence[tuple[str, Verified]], weighting: Weighting, table: DifficultyTable | None
) -> tuple[Entry, ...]:
    """Score each submission with the leaderboard's weights, and give it an id."""
    entries: dict[str, Entry] = {}
    for folder, entry in verified:
        scored = entry.scored
        if scored.card.weighting != weighting.source:
            # The replies were read once, in verification, and only their weights change.
            grades = _weighted(scored.grades, weighting)
            run = replace(scored.run, table=table, difficulty_column={})
            scored = ScoredRun(run, grades, build_scorecard(grades, run.provenance, weighting))
        key = stem = _page_name(entry.submission.name, folder)
        number = 2
        while key in entries:
            key = f"{stem}-{number}"
            number += 1
        unweighted = _unweighted_card(scored, entry.scored)
        entries[key] = Entry(key, folder, entry.submission, scored, entry.copied, unweighted)
    return tuple(entries.values())


def _unweighted_card(ranked: ScoredRun, submitted: ScoredRun) -> Scorecard:
    """Find or build the unweighted card, which alone has estimates on the paper's scale."""
    for card in (ranked.card, submitted.card):
        if card.paper_scale:
            return card
    return build_scorecard(_weighted(ranked.grades, UNWEIGHTED), ranked.run.provenance, UNWEIGHTED)


def _page_name(name: str, folder: str) -> str:
    """Make a lower-case ASCII name. It ends in a code, so Windows never reserves it."""
    words = re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", name).lower())
    stem = "-".join(words)[:40].rstrip("-") or "model"
    return f"{stem}-{fingerprint([name, folder])[:8]}"
