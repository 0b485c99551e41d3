"""Saving a run beside its report. No reply or grade that the folder holds is lost.

The folder is either the run's own, which only gains grades, or else a copy of the inputs.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.files import (
    Content,
    commit_files,
    json_line,
    json_text,
    recover_commit,
    utf8,
)
from pediabench_lm.core.formats import Json
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import copy_aside, keep_beside
from pediabench_lm.core.records import Reply, Verdict
from pediabench_lm.core.served_names import has_other_model, names_in
from pediabench_lm.core.text import encodable
from pediabench_lm.dataset.convert import to_document
from pediabench_lm.dataset.quotes import masked_line
from pediabench_lm.runs.folder import QUESTIONS, TABLE, log_files, read_folder
from pediabench_lm.runs.lm_eval_records import has_rows_of_a_task
from pediabench_lm.runs.logs import GRADES, REPLIES, Log, grade_record, reply_record
from pediabench_lm.runs.manifest import (
    MANIFEST,
    Manifest,
    is_run_folder,
    read_manifest,
    write_manifest,
)
from pediabench_lm.scoring.run import Judge, Run


class Destination:
    """A locked folder that a run will be saved to.

    Its `run` is the given run, with any more grades of the same replies that the folder holds.
    """

    def __init__(self, run: Run, folder: Path, *, question_text: bool = True) -> None:
        self.run = run = run.with_thinking_apart()
        self._folder = folder
        recover_commit(folder)
        self._manifest = read_manifest(folder) if is_run_folder(folder) else None
        was_asked = bool(self._manifest and self._manifest.request)  # by `run`, and not `report`
        self._held = held = _read_held(folder, was_asked) if self._manifest else None

        shared = set()
        self._loses_replies = bool(self._manifest)  # unless they can be read and compared
        if held:
            shared = {key for key in held.replies if _same_answer(key, held, run)}
            self._loses_replies = len(shared) < len(held.replies)
        same = not self._loses_replies and len(shared) == len(run.replies)
        if was_asked and not same:
            raise InputError(f"{folder} holds another run's replies. Choose another `out`.")
        self._is_own = same and (was_asked or run.folder == folder.resolve())

        self._question_text = question_text
        # Replies cannot be scored again without their questions, and no workbook has a user's own.
        self._leaves_copy_out = run.provenance.data.is_own and not (question_text or self._is_own)
        if self._leaves_copy_out and self._manifest:
            raise InputError(
                f"{folder} holds a copy of a run, which may show your questions. With "
                "`question_text=False`, choose a new folder for `out`."
            )
        self._has_only_copy = False  # of some grades or comments
        if held:
            self._take_grades(held, shared, same)
        if held and not self._loses_replies:
            self._has_only_copy |= bool(_comments(held) - _comments(run))
            for evidence in held.evidence.values():
                self.run = evidence.carry_over(self.run)

    def save(self, run: Run) -> list[Message]:
        """Save the run, and return warnings about what the folder now holds.

        Without `question_text`, a copy masks quotations and has no judges' reasons.
        """
        if self._leaves_copy_out:
            return [Message("own_copy_left_out")]
        question_text = self._question_text
        keeps_reasons = question_text or self._is_own or self._has_only_copy
        notices = []
        if self._is_own and self._manifest and self._held:
            self._add_grades(run, self._manifest, self._held)
        else:
            notices = self._write_copy(run, question_text, keeps_reasons)
        if question_text:
            return notices
        if self._is_own:
            is_private = run.provenance.data.is_own
            notices.append(Message("own_questions_kept" if is_private else "replies_kept"))
        verdicts = (v for _, part in run.all_verdicts for v in part.values())
        if keeps_reasons and any(isinstance(v, Verdict) and v.reason for v in verdicts):
            notices.append(Message("reasons_kept"))
        if keeps_reasons and _comments(run):
            notices.append(Message("review_comments_kept"))
        return notices

    def _take_grades(self, held: Run, shared: set[str], same: bool) -> None:
        """Add the folder's grades of the `shared` replies to `self.run`.

        People's grades are not taken: their sheet is the input, and may have been corrected.
        """
        run = given = self.run
        for judge, verdicts in held.all_verdicts:
            known = given.grades_by(judge)
            more = {
                key: verdict
                for key, verdict in verdicts.items()
                if key in shared and key not in known and isinstance(verdict, Verdict)
            }
            if (
                more
                and judge.identity.backend != "people"
                and not _models_differ(held, given, judge)
            ):
                run = run.with_verdicts(judge, more)
                self._has_only_copy = True
        # `with_verdicts` makes the last judge the one that is scored, which may not be wanted.
        if given.provenance.judge:
            run = run.with_verdicts(*given.all_verdicts[-1])
        elif not same or run.provenance.judge != held.provenance.judge:
            run = replace(given, other_verdicts=run.all_verdicts)
        self.run = run.with_check_from([held])

    def _add_grades(self, run: Run, manifest: Manifest, held: Run) -> None:
        """Append the grades and evidence that the run's own folder lacks."""
        judges = (*manifest.judges, *(j for j, _ in run.all_verdicts if j not in manifest.judges))
        if judges != manifest.judges:  # first, since the new lines name them
            manifest = manifest.model_copy(update={"judges": judges})
            write_manifest(self._folder, manifest)
        stored = {json_line(record) for record in _grade_records(held, judges)}
        grades = [r for r in _grade_records(run, judges) if json_line(r) not in stored]
        self._append(GRADES, grades)
        for evidence in run.evidence.values():
            self._append(evidence.file, evidence.lines_to_append(held))
        graded_by = {"judge": run.provenance.judge, "judge_check": run.provenance.judge_check}
        provenance = manifest.provenance.model_copy(update=graded_by)
        updated = manifest.model_copy(
            update={"provenance": provenance, "judge_origin": run.judge_origin}
        )
        if provenance.judge and updated != manifest:
            write_manifest(self._folder, updated)

    def _append(self, file: str, records: Sequence[Json]) -> None:
        if records:
            with Log(self._folder / file) as log:
                for record in records:
                    log.add(record)

    def _write_copy(self, run: Run, question_text: bool, keeps_reasons: bool) -> list[Message]:
        """Write the whole run, after setting aside anything that this would lose."""
        contents = _contents_of_copy(run, question_text, keeps_reasons)
        notices, unwanted, held = [], [], self._held
        if self._loses_replies or _loses_evidence(held, run) or _loses_grades(held, run):
            present = [name for name in self._own_files() if (self._folder / name).is_file()]
            unwanted = [name for name in present if name not in contents]
            notices.append(self._set_aside(present))
        self._keep_foreign_files(contents)
        commit_files(self._folder, contents, unwanted)
        return notices

    def _set_aside(self, names: list[str]) -> Message:
        """Copy these files into a hidden folder, which is then a run folder itself."""
        place = copy_aside([self._folder / name for name in names], self._folder)
        return Message("replies_set_aside", folder=place.relative_to(self._folder).as_posix())

    def _own_files(self) -> list[str]:
        """Return the names of the files that belong to the run that the folder holds."""
        if not self._manifest:
            return []
        return [*log_files(), MANIFEST, *([TABLE] if self._manifest.has_table else [])]

    def _keep_foreign_files(self, contents: Mapping[str, Content]) -> None:
        """Rename other files that have our names: they would be replaced, or read as ours."""
        for name in sorted({*log_files(), *contents} - set(self._own_files())):
            path = self._folder / name
            if path.exists() and not (name == TABLE and path.read_bytes() == contents[name]):
                keep_beside(path)


def _read_held(folder: Path, was_asked: bool) -> Run | None:
    try:
        return read_folder(folder)
    except PediaBenchError:
        if was_asked:
            raise
        return None  # an old report that no longer opens is set aside, like any in the way


def _contents_of_copy(run: Run, question_text: bool, keeps_reasons: bool) -> dict[str, Content]:
    """Return the files of a copy of the run, by their names."""
    answers, column = run.answers(), run.difficulty_column
    # The demo set is ours to store, so these folders outlive any change to it.
    stores_all = run.provenance.data.edition in ("demo", "own") and question_text
    manifest = Manifest(
        provenance=run.provenance,
        judge_origin=run.judge_origin,
        judges=tuple(judge for judge, _ in run.all_verdicts),
        has_table=run.table is not None,
        column_meaning=(run.column_meaning or "undecided") if column else None,
    )
    records: dict[str, Iterator[Json]] = {
        REPLIES: (reply_record(q.id, r, column.get(q.id)) for q, r in answers),
        GRADES: _grade_records(run, manifest.judges, keeps_reasons),
        QUESTIONS: (to_document(q) for q, _ in answers if q.has_own_key or stores_all),
    }
    for file, evidence in run.evidence.items():
        records[file] = evidence.lines(with_comments=keeps_reasons)
    if question_text and has_rows_of_a_task(run.provenance):
        records[QUESTIONS] = (to_document(question) for question, _ in answers)
    contents: dict[str, Content] = {
        name: map(json_line, lines if question_text else _without_quotes(lines, run))
        for name, lines in records.items()
    }
    for name, document in ((TABLE, run.table), (MANIFEST, manifest)):
        if document:
            contents[name] = utf8(json_text(document.model_dump(mode="json")))
    return contents


def _same_answer(key: str, held: Run, run: Run) -> bool:
    """Whether both runs have the same question and reply, with thinking of the same length."""
    if key not in run.replies or held.questions[key] != run.questions[key]:
        return False
    stored, given = held.replies[key], run.replies[key]
    same_text = stored.text == encodable(given.text)
    return same_text and _thinking_length(stored) == _thinking_length(given)


def _thinking_length(reply: Reply) -> int:
    return reply.thinking.characters if reply.thinking else 0


def _comments(run: Run) -> set[Hashable]:
    return {comment for evidence in run.evidence.values() for comment in evidence.comments()}


def _loses_evidence(held: Run | None, run: Run) -> bool:
    return held is not None and any(part.is_lost_by(run) for part in held.evidence.values())


def _loses_grades(held: Run | None, run: Run) -> bool:
    """Whether the run has other grades by the same judge, or by another model in its place."""
    if not held:
        return False
    for judge, _ in held.all_verdicts:
        if _models_differ(held, run, judge):
            return True
        before, after = held.grades_by(judge), run.grades_by(judge)
        changed = any(key in after and after[key].score != v.score for key, v in before.items())
        if changed and judge.identity.backend != "people":  # their sheet may have been corrected
            return True
    return False


def _models_differ(held: Run, run: Run, judge: Judge) -> bool:
    """Whether two different models graded the two runs under this judge's name and address."""
    first, second = (names_in(each.verdicts_by(judge).values()) for each in (held, run))
    return has_other_model(first, second)


def _without_quotes(records: Iterator[Json], run: Run) -> Iterator[Json]:
    for record in records:
        question = run.questions.get(record.get("result", record).get("id"))
        yield masked_line(record, question, run.provenance.data) if question else record


def _grade_records(run: Run, judges: tuple[Judge, ...], reasons: bool = True) -> Iterator[Json]:
    for judge, verdicts in run.all_verdicts:
        for key, verdict in verdicts.items():
            if isinstance(verdict, Verdict) and not reasons:
                verdict = replace(verdict, reason="")
            if key in run.replies:
                yield grade_record(key, judges.index(judge), run.replies[key], verdict)
