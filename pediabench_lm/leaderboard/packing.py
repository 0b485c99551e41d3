"""Packing a run as a submission."""

from dataclasses import dataclass, replace
from pathlib import Path

from pediabench_lm import __version__
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import (
    MEGABYTE,
    check_not_a_file,
    commit_files,
    json_line,
    json_text,
    recover_commit,
    utf8,
)
from pediabench_lm.core.formats import Json
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import copy_aside, tell
from pediabench_lm.core.provenance import Provenance, TaskSetup
from pediabench_lm.core.records import JUDGED_TYPES, Verdict
from pediabench_lm.core.redaction import REDACTED
from pediabench_lm.core.text import encodable, list_some
from pediabench_lm.dataset.sources import official_hash
from pediabench_lm.judge.saved_check import with_saved_check
from pediabench_lm.leaderboard.board_grades import without_grades
from pediabench_lm.leaderboard.eligibility import (
    grade_faults,
    missing_faults,
    official_data,
    stuck_faults,
)
from pediabench_lm.leaderboard.reader import read_submission
from pediabench_lm.leaderboard.submission import (
    ANSWERS,
    CLAIMS,
    MANIFEST,
    MAX_ANSWER_CHARACTERS,
    MAX_NAME_CHARACTERS,
    SIZE_LIMITS,
    About,
    Contents,
    Submission,
    Track,
    decoded_line,
    foreign_files,
    is_submission,
    with_fingerprints,
)
from pediabench_lm.report import privacy
from pediabench_lm.runs.logs import reply_record
from pediabench_lm.scoring.gaps import untrusted
from pediabench_lm.scoring.rules import Grade, answer_in
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun, score_run, weighting_of

_MOST_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class Packed:
    """A submission that was just written."""

    folder: Path
    submission: Submission
    scored: ScoredRun  # of the run as it was packed
    warnings: tuple[Message, ...]  # for the submitter alone: they may name local files


def pack_run(
    run: Run,
    name: str,
    out: str | Path,
    *,
    objective_only: bool = False,
    about: About | None = None,
) -> Packed:
    """Write a complete run on the official data as a submission, or say what it lacks."""
    folder, name = Path(out).expanduser(), decoded_line(name)
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"`name` must have 1 to {MAX_NAME_CHARACTERS} characters.")
    recover_commit(folder)
    _check_destination(folder)
    track = Track.FULL if run.answers(*JUDGED_TYPES) and not objective_only else Track.OBJECTIVE
    _check_data(run, track)
    lacks_grades = any(
        question.id not in run.grades_given and answer_in(reply)
        for question, reply in run.answers(*JUDGED_TYPES)
    )
    dropped = []
    if lacks_grades:  # the board's judge grades every entry, so none needs grades of its own
        if track is Track.FULL and any(v.judge != "rule" for v in run.grades_given.values()):
            dropped.append(Message("own_grades_left_out"))
        run = without_grades(run)
    run = with_saved_check(run)
    if run.provenance.judge_warnings:
        dropped += run.provenance.judge_warnings
        run = without_grades(run)
    if untrusted(run.provenance):
        raise InputError(f"{run.source} cannot be submitted. {' '.join(untrusted(run.provenance))}")
    scored = score_run(_public_run(run, track))
    _check_complete(scored, track)
    answers = [_answer_line(grade, scored.run) for grade in scored.grades]
    manifest = _manifest(scored, name, about or About(), track)
    contents = with_fingerprints(Contents(manifest, answers))
    _back_up_if_edited(folder)
    _write(contents, folder)

    # An objective entry is partial by design, and a full one may be ungraded.
    warnings = [*scored.card.warnings, *weighting_of(run).warnings, *run.provenance.notices]
    warnings = [w for w in dict.fromkeys(warnings) if w.code not in ("partial", "ungraded")]
    return Packed(
        folder,
        Submission.model_validate(contents.manifest),
        scored,
        (*dropped, *warnings),
    )


def _check_data(run: Run, track: Track) -> None:
    """Refuse a run that was not made on the official questions."""
    data = run.provenance.data
    if data.is_own:
        raise _refusal(
            run, "it was made on your own questions. Run the model on the official data."
        )
    if data.edition == "demo":
        raise _refusal(run, "it was made on the demo set. Run the model on the official data.")
    questions = [question for question, _ in run.answers(*track.types)]
    unlinked = [question.id for question in questions if question.has_own_key]
    if unlinked:
        raise _refusal(
            run,
            f"{len(unlinked):,} rows match no official question ({list_some(unlinked)}), so nobody "
            "could verify them. Put the replies in the sheet that `pediabench template` writes.",
        )
    present = dict.fromkeys(question.type for question in questions)
    modified = [kind.label for kind in present if data.hashes.get(kind) != official_hash(kind)]
    if modified:
        raise _refusal(
            run,
            f"it was made on modified data ({', '.join(modified)}). Run the model on the official "
            "workbooks, which `pediabench data fetch` downloads.",
        )


def _check_complete(scored: ScoredRun, track: Track) -> None:
    """Refuse a run that lacks replies or has impossible grades, and say how to complete it."""
    run, grades = scored.run, scored.grades
    stuck = stuck_faults(scored.card)
    if stuck:
        raise _refusal(run, stuck[0])
    objective = list(missing_faults(grades, Track.OBJECTIVE.types))
    judged = list(missing_faults(grades, JUDGED_TYPES)) if track is Track.FULL else []
    impossible = list(grade_faults(grades, run.provenance.judge))
    fixes = []
    if any(scored.card.types[kind].missing for kind in track.types):
        fixes.append("Finish the run: give every shard, and leave out `limit` and `sample`.")
    if impossible:
        fixes.append(f"Correct these {len(impossible):,} grades.")
    if fixes and not objective:
        fixes.append(
            "Or, as it is: `objective_only=True` enters its ToF, MC and PA replies in the "
            "objective track."
        )
    problems = [*objective, *judged, *impossible[:_MOST_FAULTS_SHOWN]]
    if problems:
        lines = ["it is not complete.", *(f"  {problem}" for problem in problems), *fixes]
        raise _refusal(run, "\n".join(lines))


def _refusal(run: Run, problem: str) -> InputError:
    return InputError(f"{run.source} cannot be submitted: {problem}")


def _public_run(run: Run, track: Track) -> Run:
    """Strip a run of all that is private.

    The result is the run as verification will see it, so the claims come from nothing else.
    """
    answers, private = run.with_thinking_apart().answers(*track.types), run.provenance
    questions = {question.id: question for question, _ in answers}
    verdicts = {
        key: privacy.public_verdict(verdict)
        for key, verdict in run.verdicts.items()
        if key in questions and isinstance(verdict, Verdict)
    }
    by_column = {} if run.table else weighting_of(run).levels
    check = private.judge_check if verdicts else None
    provenance = Provenance(
        model=privacy.public_model(private.model),
        data=official_data(track.types),
        setups={k: _public_setup(private.setups[k]) for k in track.types if k in private.setups},
        judge=privacy.public_judge(private.judge) if private.judge and verdicts else None,
        judge_check=privacy.public_check(check) if check else None,
        seed=private.seed,
        versions=privacy.public_versions(private.versions),
    )
    return Run(
        source=run.source,
        provenance=provenance,
        questions=questions,
        replies={q.id: replace(reply, text=encodable(reply.text)) for q, reply in answers},
        verdicts=verdicts,
        table=privacy.public_table(run.table) if run.table else None,
        difficulty_column={key: run.difficulty_column[key] for key in by_column},
        column_meaning=run.column_meaning if by_column else None,
    )


def _public_setup(setup: TaskSetup) -> TaskSetup:
    """Keep the name of each setting whose value is private, or the entry would seem to lack it."""
    public = privacy.public_setup(setup).generation
    withheld = privacy.with_private_marked(setup.generation, public, REDACTED)
    return setup.model_copy(update={"generation": {**public, **dict(sorted(withheld.items()))}})


def _manifest(scored: ScoredRun, name: str, about: About, track: Track) -> Json:
    run = scored.run
    return Submission(
        name=name,
        about=about,
        track=track,
        **{claim: getattr(scored.card, claim) for claim in CLAIMS},
        model=run.provenance.model,
        judge=run.provenance.judge,
        judge_check=run.provenance.judge_check,
        data=run.provenance.data,
        setups=run.provenance.setups,
        seed=run.provenance.seed,
        versions=run.provenance.versions,
        scored_by=__version__,
        scoring_version=scored.card.scoring_version,
        column_meaning=run.column_meaning,
        difficulty=run.table,
        fingerprints={},
    ).model_dump(mode="json")


def _answer_line(grade: Grade, run: Run) -> Json:
    key = grade.question.id
    answer = reply_record(key, grade.reply, run.difficulty_column.get(key), with_thinking=False)
    if isinstance(grade.verdict, Verdict):
        fields = vars(grade.verdict).items()
        # Empty fields are left out, but a score of 0 and "not harmful" are values.
        answer["verdict"] = {name: v for name, v in fields if v or isinstance(v, float | bool)}
    return answer


def _check_destination(folder: Path) -> None:
    check_not_a_file(folder)
    others = foreign_files(folder) if folder.exists() else []
    if others:
        raise InputError(
            f"{folder} holds {list_some(others)}, and a submission holds nothing but its two "
            "files. Give a new folder for `out`."
        )


def _back_up_if_edited(folder: Path) -> None:
    """Copy aside a submission that someone edited, before it is replaced.

    The folder may hold no third file, so the copy goes beside it.
    """
    if is_submission(folder) and read_submission(folder).faults:
        files = [path for path in folder.iterdir() if path.is_file()]
        kept = copy_aside(files, folder.resolve().parent)
        tell(Message("submission_kept", folder=str(folder), kept=str(kept)))


def _write(contents: Contents, folder: Path) -> None:
    """Write a new submission, or replace an earlier one."""
    lines = [json_line(answer) for answer in contents.answers]
    size, longest = sum(map(len, lines)), max(len(line.decode()) for line in lines)
    if size > SIZE_LIMITS[ANSWERS] or longest > MAX_ANSWER_CHARACTERS:
        raise InputError(
            "Even without their thinking, the replies are too long for a submission, which holds "
            f"at most {SIZE_LIMITS[ANSWERS] // MEGABYTE} MB in all and {MAX_ANSWER_CHARACTERS:,} "
            "characters each. Run the model with a lower token limit."
        )
    commit_files(folder, {ANSWERS: lines, MANIFEST: utf8(json_text(contents.manifest))})
