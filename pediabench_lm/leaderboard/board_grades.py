"""The board's one judge, and its grades. They are kept beside the entries, and never inside them.

board-grades/judge.json names the judge. board-grades/JUDGE/ENTRY.jsonl holds one judge's grades of
one entry. Lines are only added, and each counts only for its own reply and judge.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import read_jsonl, write_json
from pediabench_lm.core.formats import Document, Record, read_document, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import JudgeCheck
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    JudgeIdentity,
    Progress,
    Question,
    Reply,
    Verdict,
)
from pediabench_lm.core.served_names import NamesByJudge, has_other_model, names_in
from pediabench_lm.core.text import fingerprint, list_some
from pediabench_lm.judge.grading import CostEstimate, estimate_cost, grade_answers, identify_judge
from pediabench_lm.judge.same_judge import ask_names
from pediabench_lm.judge.saved_check import with_saved_check
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.report.privacy import public_check, public_judge, public_verdict
from pediabench_lm.runs.logs import Log, reply_fingerprint
from pediabench_lm.scoring import rules
from pediabench_lm.scoring.run import Run

GRADES_FOLDER = "board-grades"
_JUDGE_FILE = "judge.json"

Runs = Sequence[tuple[str, Run]]  # each with the name of its entry's folder
Answers = list[tuple[Question, Reply]]


class BoardJudge(Document):
    """judge.json. It holds no address or key."""

    identity: JudgeIdentity
    weights: str | None = None  # a fingerprint of what its public name hides: weights, or a path
    check: JudgeCheck | None = None

    @property
    def has_failed_check(self) -> bool:
        """Whether it failed `pediabench judge-check`, so that its grades rank nobody."""
        return bool(self.check and self.check.probes and self.check.probes.failed)

    def key(self, *, with_fallback: bool = False) -> str:
        """A short hash of the judge.

        A fallback changes only the grades that it gives, so adding one keeps all the others.
        """
        identity = self.identity if with_fallback else replace(self.identity, fallback=None)
        return fingerprint([asdict(identity), self.weights])[:12]


class _GradeLine(Record):
    id: str
    reply_fingerprint: str  # of the text that the judge was shown
    judge: str  # a BoardJudge's key
    verdict: Verdict  # without the judge's reason, which may quote the reference


@dataclass(frozen=True)
class BoardGrades:
    """One judge's grades in a board's folder."""

    folder: Path  # board-grades
    judge: BoardJudge

    @classmethod
    def kept_in(cls, home: Path) -> "BoardGrades | None":
        """Open the grades of the board's own judge, if it has one."""
        path = home / GRADES_FOLDER / _JUDGE_FILE
        return cls(path.parent, read_document(BoardJudge, path)) if path.exists() else None

    def of(self, name: str, run: Run) -> dict[str, Verdict]:
        """Read an entry's grades, for its present replies."""
        path, verdicts = self._path(name), dict[str, Verdict]()
        if not path.exists():
            return verdicts
        asked = {q.id: (q.type.max_points, _shown(reply)) for q, reply in _to_grade(run)}
        keys = self.judge.key(), self.judge.key(with_fallback=True)
        for value, where, _ in read_jsonl(path, skip_torn_tail=True):
            line = validate(_GradeLine, value, where)
            top, shown = asked.get(line.id, (0, None))
            if line.reply_fingerprint != shown or line.judge not in keys:
                continue
            if not 0 <= line.verdict.score <= top:
                raise InputError(f"{where}: the grade is outside 0 to {top}. Remove the line.")
            verdicts.setdefault(line.id, line.verdict)
        return verdicts

    def applied_to(self, name: str, run: Run) -> Run | None:
        """Give a run these grades in place of its own. None if it has no essays, or one waits."""
        verdicts = self.of(name, run)
        if not run.answers(*JUDGED_TYPES) or _to_grade(run, verdicts):
            return None
        graded_by = {"judge": self.judge.identity, "judge_check": self.judge.check}
        return replace(
            run, verdicts=verdicts, provenance=run.provenance.model_copy(update=graded_by)
        )

    def add(self, name: str, run: Run, verdicts: Mapping[str, Verdict]) -> None:
        """Append grades to an entry's file."""
        with Log(self._path(name)) as log:
            for key, verdict in verdicts.items():
                by_fallback = any(n.code == "judge_fallback_graded" for n in verdict.notices)
                public = replace(
                    public_verdict(verdict), notices=verdict.notices, served_as=verdict.served_as
                )
                line = _GradeLine(
                    id=key,
                    reply_fingerprint=_shown(run.replies[key]),
                    judge=self.judge.key(with_fallback=by_fallback),
                    verdict=public,
                )
                record = line.model_dump(mode="json")
                parts = record["verdict"].items()
                record["verdict"] = {k: v for k, v in parts if v not in (None, "", [], {})}
                log.add(record)

    def appoint(self) -> None:
        """Make this judge the board's."""
        write_json(self.folder / _JUDGE_FILE, self.judge.model_dump(mode="json"))

    def _path(self, name: str) -> Path:
        # A folder's name may be as long as a file's can be. Entries can safely share a file.
        return self.folder / self.judge.key() / f"{name[:60]}.jsonl"


@dataclass
class BoardGrading:
    """What grading a board's entries took, and what it left undone."""

    graded: int = 0
    calls: int = 0
    cached: int = 0
    ungraded: int = 0
    cause: str | None = None  # why any answer is ungraded
    warnings: tuple[Message, ...] = ()

    def __str__(self) -> str:
        if not self.graded and not self.ungraded:
            return "Nothing to grade: this judge has graded every entry."
        return (
            f"Graded {self.graded:,} answers, with {self.calls:,} calls and {self.cached:,} "
            "verdicts from the cache."
        )


def without_grades(run: Run) -> Run:
    """Remove a run's grades and its judge."""
    provenance = run.provenance.model_copy(update={"judge": None, "judge_check": None})
    return replace(run, verdicts={}, provenance=provenance)


def estimate_board_cost(home: Path, runs: Runs, settings: JudgeSettings) -> CostEstimate:
    """The dry run of `grade_board`. Nothing is sent or written."""
    grades = _grades_by(settings, home, runs)
    estimates, seen = [estimate_cost([], settings)], set[tuple[str, str]]()
    for name, run in runs:
        # An answer that an earlier entry has too will come from the cache.
        waiting = {(q.id, _shown(r)): (q, r) for q, r in _to_grade(run, grades.of(name, run))}
        estimates.append(estimate_cost([a for k, a in waiting.items() if k not in seen], settings))
        seen.update(waiting)
    return CostEstimate(*map(sum, zip(*(asdict(e).values() for e in estimates), strict=True)))


def grade_board(
    home: Path,
    runs: Runs,
    settings: JudgeSettings,
    progress: Progress | None = None,
    *,
    is_whole_board: bool = True,
) -> BoardGrading:
    """Have a judge grade what it has not graded yet, and make it the board's judge.

    It takes an earlier judge's place only when no entry would lose its rank by that.
    `progress` receives (done, total, the entry's folder).
    """
    former, grades = BoardGrades.kept_in(home), _grades_by(settings, home, runs)
    is_new = not former or former.judge.key() != grades.judge.key()
    if is_new and grades.judge.has_failed_check:
        raise InputError(Message("board_judge_failed", judge=grades.judge.identity.name))
    known = [grades.of(name, run) for name, run in runs]
    # Grading checks each response's name, so only a board with nothing to grade needs a call.
    if not any(_to_grade(run, part) for (_, run), part in zip(runs, known, strict=True)):
        _check_model(settings, names_in(verdict for part in known for verdict in part.values()))
    work, is_stopped = BoardGrading(), False
    for (name, run), verdicts in zip(runs, known, strict=True):
        answers = _to_grade(run, verdicts)
        if answers and not is_stopped:
            earlier = [verdict for part in known for verdict in part.values()]
            grading = grade_answers(answers, settings, _about(name, progress), earlier=earlier)
            new = {k: v for k, v in grading.verdicts.items() if isinstance(v, Verdict)}
            if new:
                grades.add(name, run, new)
            verdicts.update(new)
            work.graded += len(new)
            work.calls += grading.calls
            work.cached += grading.cached
            work.warnings += tuple(
                Message("about_entry", folder=name, notice=notice) for notice in grading.warnings
            )
            failed = (f"{name}, {key}: {reason}." for key, reason in grading.failures.items())
            work.cause = grading.stopped or work.cause or next(failed, None)
            is_stopped = grading.stopped is not None
        work.ungraded += len(_to_grade(run, verdicts))

    unfinished = (e for e, verdicts in zip(runs, known, strict=True) if _to_grade(e[1], verdicts))
    may_unrank = is_new and not is_whole_board
    if former and (may_unrank or any(former.applied_to(*entry) for entry in unfinished)):
        work.warnings += (Message("board_judge_kept", judge=former.judge.identity.name),)
    elif (any(known) or not work.ungraded) and grades != former:
        grades.appoint()
    return work


def _check_model(settings: JudgeSettings, before: NamesByJudge) -> None:
    """Refuse to pass the grades off as another model's. A server that is off shows nothing."""
    now, _ = ask_names(replace(settings, retries=0), before)
    if has_other_model(before, now):
        raise PediaBenchError(
            f"The judge's server now answers as {list_some(list(now.values()))}, and the board's "
            f"grades are by {list_some(list(before.values()))}. To keep them, name no judge. To "
            "have the new model grade the board, give it a name of its own in `judge`."
        )


def _grades_by(settings: JudgeSettings, home: Path, runs: Runs) -> BoardGrades:
    """Open the grades of the judge that these settings name."""
    named, former = identify_judge(settings), BoardGrades.kept_in(home)
    identity, weights = public_judge(named.identity), None
    whole_names = sorted(juror.model for juror in settings.jurors())
    if settings.backend == "hf":
        weights = named.origin
    elif whole_names != sorted(identity.models):
        weights = fingerprint(whole_names)[:16]
    judge = BoardJudge(identity=identity, weights=weights)
    check = None
    if runs:  # the saved check is looked up for a run, and any will do
        _, run = runs[0]
        check = with_saved_check(
            without_grades(run).with_verdicts(named, {})
        ).provenance.judge_check
    if check:
        judge = judge.model_copy(update={"check": public_check(check)})
    elif former and former.judge.key(with_fallback=True) == judge.key(with_fallback=True):
        judge = former.judge  # another computer may hold its check
    return BoardGrades(home / GRADES_FOLDER, judge)


def _to_grade(run: Run, graded: Mapping[str, Verdict] | None = None) -> Answers:
    """List the essays and cases that need a judge. An empty one earns 0 by rule."""
    answers = run.answers(*JUDGED_TYPES)
    return [(q, r) for q, r in answers if q.id not in (graded or ()) and rules.answer_in(r)]


def _shown(reply: Reply) -> str:
    return reply_fingerprint(rules.answer_in(reply))


def _about(name: str, progress: Progress | None) -> Progress | None:
    return progress and (lambda done, total, _: progress(done, total, name))
