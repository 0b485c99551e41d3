"""Finding a board's submissions, and rejecting those that fail or copy another."""

import io
import multiprocessing
import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import explain_read_errors
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Progress, Question, QuestionType, type_of_id
from pediabench_lm.core.text import comparable
from pediabench_lm.leaderboard.board_grades import GRADES_FOLDER, BoardGrades
from pediabench_lm.leaderboard.eligibility import official_questions
from pediabench_lm.leaderboard.site_folder import is_site
from pediabench_lm.leaderboard.submission import ANSWERS, decoded_line, is_submission
from pediabench_lm.leaderboard.verification import (
    SubmissionError,
    Verified,
    check_folder,
    verify_submission,
)
from pediabench_lm.scoring.run import Run

_ENTRIES_PER_PROCESS = 4  # with fewer, starting a process costs more than it saves
# A copy may differ in this share of its replies. Two runs of one model often differ in 1%.
_COPY_SLACK = 0.001

_Outcome = Verified | tuple[Message, ...]  # or else the faults


@dataclass(frozen=True)
class Rejection:
    """A folder that is not ranked, and why."""

    folder: str  # its name alone
    faults: tuple[Message, ...]


@dataclass(frozen=True)
class Intake:
    """A board's submissions, verified."""

    accepted: tuple[tuple[str, Verified], ...]  # each with its folder's name
    rejections: tuple[Rejection, ...]
    home: Path | None  # the folder that holds the board's grades, or would
    is_whole_board: bool  # whether every entry in that folder was given

    @property
    def runs(self) -> list[tuple[str, Run]]:
        return [(name, entry.scored.run) for name, entry in self.accepted]


def take_in(
    folders: Iterable[str | Path],
    *,
    newest: Collection[str] = (),
    processes: int = 1,
    progress: Progress | None = None,
) -> Intake:
    """Verify submissions. One that fails, or copies another, becomes a Rejection.

    Each folder is a submission, or holds submissions. `newest` names those that came last.
    A script that asks for several `processes` needs the usual `if __name__ == "__main__"` guard.
    """
    given = [Path(folder).expanduser() for folder in folders]
    found, home = _find_submissions(given), home_of(given)
    grades = BoardGrades.kept_in(home) if home else None
    results = _verify_all(found, processes, progress)
    outcomes = dict(zip(found, results, strict=True))
    verified = {path: entry for path, entry in outcomes.items() if isinstance(entry, Verified)}
    for copy, original in _copies(verified, grades, newest).items():
        outcomes[copy] = (Message("fault_copy", original=_name(original)),)
    return Intake(
        tuple((_name(path), o) for path, o in outcomes.items() if isinstance(o, Verified)),
        tuple(Rejection(_name(path), o) for path, o in outcomes.items() if isinstance(o, tuple)),
        home,
        not home or all(path in outcomes for path in home.iterdir() if is_submission(path)),
    )


def home_of(folders: Sequence[Path]) -> Path | None:
    """Find the folder whose board-grades count. None if several could, and none has any."""
    is_inside = [is_submission(folder) or folder.name == GRADES_FOLDER for folder in folders]
    homes = {
        folder.resolve().parent if inside else folder.resolve()
        for folder, inside in zip(folders, is_inside, strict=True)
    }
    graded = sorted(home for home in homes if (home / GRADES_FOLDER).is_dir())
    if len(graded) > 1:
        raise InputError(
            f"{graded[0]} and {graded[1]} each have {GRADES_FOLDER}, and a board has one judge. "
            "Put the submissions in one folder."
        )
    candidates = graded or list(homes)
    return candidates[0] if len(candidates) == 1 else None


def is_entry(path: Path) -> bool:
    """Whether something in a board's folder is meant as a submission.

    A link is, so that it is rejected openly.
    """
    if path.name.startswith(".") or path.name == GRADES_FOLDER:
        return False
    return path.is_symlink() or (path.is_dir() and not is_site(path))


def _name(folder: Path) -> str:
    return decoded_line(folder.name)


def _find_submissions(folders: Sequence[Path]) -> list[Path]:
    found = []
    for folder in folders:
        check_folder(folder)
        with explain_read_errors(folder):
            if is_submission(folder):
                found.append(folder.resolve())
            elif folder.name != GRADES_FOLDER:  # a shell's DIR/* names it too
                found += filter(is_entry, folder.resolve().iterdir())
    return sorted(set(found), key=lambda path: (path.name, path))


def _verify_all(
    folders: Sequence[Path], processes: int, progress: Progress | None
) -> list[_Outcome]:
    processes = min(processes, len(folders) // _ENTRIES_PER_PROCESS)
    results = []
    with ExitStack() as stack:
        outcomes: Iterator[_Outcome] = map(_verified_or_faults, folders)
        if processes > 1:
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            outcomes = map(pickle.loads, pool.map(_pickled_outcome, folders))
        try:
            for outcome in outcomes:
                results.append(outcome)
                if progress:
                    progress(len(results), len(folders), "")
        except BrokenExecutor:
            raise PediaBenchError(
                "A process that was verifying submissions died, perhaps for lack of memory. "
                "Try `processes=1`."
            ) from None
    return results


def _pickled_outcome(folder: Path) -> bytes:
    """Verify in another process. A question goes back as its id, since all entries share it."""
    file = io.BytesIO()
    pickler = pickle.Pickler(file)
    pickler.dispatch_table = {Question: lambda question: (_official_question, (question.id,))}
    pickler.dump(_verified_or_faults(folder))
    return file.getvalue()


@cache
def _official_question(key: str) -> Question:
    return _questions_of(type_of_id(key))[key]


@cache
def _questions_of(kind: QuestionType) -> dict[str, Question]:
    return official_questions([kind])


def _verified_or_faults(folder: Path) -> _Outcome:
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


def _copies(
    verified: dict[Path, Verified], grades: BoardGrades | None, newest: Collection[str]
) -> dict[Path, Path]:
    """Map each entry that repeats an earlier entry's replies to that entry."""

    def age(path: Path) -> tuple[bool, bool, float]:
        # No date in a submission can be trusted, but the board has graded only what it accepted.
        is_graded = grades and grades.applied_to(_name(path), verified[path].scored.run)
        return _name(path) in newest, not is_graded, (path / ANSWERS).stat().st_mtime

    runs = {path: entry.scored.run for path, entry in verified.items()}
    alike = [{a, b} for a, b in combinations(runs, 2) if _is_copy(runs[a], runs[b])]
    kept: list[Path] = []
    copies = {}
    for path in sorted(sorted({path for pair in alike for path in pair}), key=age):
        original = next((earlier for earlier in kept if {earlier, path} in alike), None)
        if original:
            copies[path] = original
        else:
            kept.append(path)
    return copies


def _is_copy(first: Run, second: Run) -> bool:
    """Whether two runs have the same replies to the questions that they share, spaces aside."""
    fewer, more = sorted((first.replies, second.replies), key=len)
    slack = _COPY_SLACK * len(fewer)
    for key, reply in fewer.items():
        ours, theirs = reply.text, more[key].text
        slack -= ours != theirs and comparable(ours) != comparable(theirs)
        if slack < 0:
            return False
    return True
