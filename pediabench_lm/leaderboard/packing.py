"""Packing a run as a submission."""

from dataclasses import dataclass, replace
from pathlib import Path

from pediabench_lm import __version__
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import recover_commit
from pediabench_lm.core.formats import Json
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import copy_aside, tell
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import JUDGED_TYPES, Verdict
from pediabench_lm.core.text import encodable, list_some
from pediabench_lm.dataset.sources import official_hash
from pediabench_lm.judge.check import with_saved_check
from pediabench_lm.leaderboard.eligibility import gaps, grade_faults, official_data
from pediabench_lm.leaderboard.reader import read_submission
from pediabench_lm.leaderboard.submission import (
    CLAIMS,
    MAX_NAME_CHARACTERS,
    About,
    Contents,
    Submission,
    Track,
    as_typed,
    check_destination,
    is_submission,
    with_fingerprints,
    write_submission,
)
from pediabench_lm.report import privacy
from pediabench_lm.runs.logs import reply_record
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun, score_run, weighting_of

_OBJECTIVE_ONLY = "`objective_only=True` enters its ToF, MC and PA replies in the objective track."


@dataclass(frozen=True)
class Packed:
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
    folder, name = Path(out).expanduser(), as_typed(name)
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"`name` must have 1 to {MAX_NAME_CHARACTERS} characters.")
    recover_commit(folder)
    check_destination(folder)
    track = Track.FULL if run.answers(*JUDGED_TYPES) and not objective_only else Track.OBJECTIVE
    _check_data(run, track)
    run = with_saved_check(run)
    scored = score_run(_public_run(run, track))
    _check_complete(scored, track)
    answers = [_answer(grade, scored.run) for grade in scored.grades]
    manifest = _manifest(scored, name, about or About(), track)
    contents = with_fingerprints(Contents(manifest, answers))
    _keep_if_changed(folder)
    write_submission(contents, folder)

    # An objective entry is partial by design.
    warnings = (*scored.card.warnings, *weighting_of(run).warnings, *run.provenance.notices)
    return Packed(
        folder,
        Submission.model_validate(contents.manifest),
        scored,
        tuple(warning for warning in dict.fromkeys(warnings) if warning.code != "partial"),
    )


def _keep_if_changed(folder: Path) -> None:
    """Its fingerprints show an edit. It may hold no third file, so the copy goes beside it."""
    if is_submission(folder) and read_submission(folder).faults:
        files = [path for path in folder.iterdir() if path.is_file()]
        kept = copy_aside(files, folder.resolve().parent)
        tell(Message("submission_kept", folder=str(folder), kept=str(kept)))


def _refusal(run: Run, problem: str) -> InputError:
    return InputError(f"{run.source} cannot be submitted: {problem}")


def _check_data(run: Run, track: Track) -> None:
    data = run.provenance.data
    if data.edition == "demo":
        raise _refusal(run, "it was made on the demo set. Run the model on the official data.")
    questions = [question for question, _ in run.answers(*track.types)]
    if unlinked := [question.id for question in questions if question.has_own_key]:
        raise _refusal(
            run,
            f"{len(unlinked):,} rows match no official question ({list_some(unlinked)}), so nobody "
            "could verify them. Put the replies in the sheet that `pediabench template` writes.",
        )
    present = dict.fromkeys(question.type for question in questions)
    if modified := [kind.label for kind in present if data.hashes.get(kind) != official_hash(kind)]:
        raise _refusal(
            run,
            f"it was made on modified data ({', '.join(modified)}). Run the model on the official "
            "workbooks, which `pediabench data fetch` downloads.",
        )


def _check_complete(scored: ScoredRun, track: Track) -> None:
    run, grades = scored.run, scored.grades
    objective = list(gaps(grades, Track.OBJECTIVE.types))
    judged = list(gaps(grades, JUDGED_TYPES)) if track is Track.FULL else []
    impossible = list(grade_faults(grades, run.provenance.judge))
    fixes = []
    if any(scored.card.types[kind].missing for kind in track.types):
        fixes.append("Finish the run: give every shard, and leave out `limit` and `sample`.")
    if any(grade.credit is None for grade in grades):
        fixes.append("Grade it: write its report again, in place, with `judge`.")
    stuck = [caveat.english for caveat in scored.card.caveats if caveat.kind == "stuck"]
    if stuck:
        raise _refusal(run, stuck[0])
    if impossible:
        fixes.append(f"Correct these {len(impossible):,} grades.")
    if fixes and not objective:
        fixes.append(f"Or, as it is: {_OBJECTIVE_ONLY}")
    if problems := [*objective, *judged, *impossible[:20]]:
        lines = ["it is not complete.", *(f"  {problem}" for problem in problems), *fixes]
        raise _refusal(run, "\n".join(lines))


def _public_run(run: Run, track: Track) -> Run:
    """The run as verification will see it, so that the claims come from nothing else."""
    answers, ours = run.with_thinking_apart().answers(*track.types), run.provenance
    questions = {question.id: question for question, _ in answers}
    verdicts = {
        key: privacy.public_verdict(verdict)
        for key, verdict in run.verdicts.items()
        if key in questions and isinstance(verdict, Verdict)
    }
    by_column = {} if run.table else weighting_of(run).levels
    check = ours.judge_check if verdicts else None
    provenance = Provenance(
        model=privacy.public_model(ours.model),
        data=official_data(track.types),
        setups={k: privacy.public_setup(ours.setups[k]) for k in track.types if k in ours.setups},
        judge=privacy.public_judge(ours.judge) if ours.judge and verdicts else None,
        judge_check=check and privacy.public_check(check),
        seed=ours.seed,
        versions=privacy.public_versions(ours.versions),
    )
    return Run(
        source=run.source,
        provenance=provenance,
        questions=questions,
        replies={q.id: replace(reply, text=encodable(reply.text)) for q, reply in answers},
        verdicts=verdicts,
        table=run.table and privacy.public_table(run.table),
        difficulty_column={key: run.difficulty_column[key] for key in by_column},
        column_meaning=run.column_meaning if by_column else None,
    )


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


def _answer(grade: Grade, run: Run) -> Json:
    key = grade.question.id
    answer = reply_record(key, grade.reply, run.difficulty_column.get(key), with_thinking=False)
    if isinstance(grade.verdict, Verdict):
        fields = vars(grade.verdict).items()
        answer["verdict"] = {name: v for name, v in fields if v or isinstance(v, float | bool)}
    return answer
