"""Any files and folders as one run, scored by the keys that the user chose."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.features import provided
from pediabench_lm.core.files import (
    explain_read_errors,
    has_unfinished_commit,
    recover_commit,
    walk_folder,
)
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_exact_workbook
from pediabench_lm.runs.folder import locked, read_folder
from pediabench_lm.runs.lm_eval_output import is_harness_file, read_harness_files
from pediabench_lm.runs.manifest import MANIFEST, is_run_folder, read_manifest
from pediabench_lm.runs.merge import merge_runs
from pediabench_lm.scoring.column_direction import with_stored_direction
from pediabench_lm.scoring.run import Run

Inputs = str | Path | Iterable[str | Path]

_SEARCH_DEPTH = 4


def load_run(inputs: Inputs) -> Run:
    """Read and merge run folders, lm-eval output and sheets of replies."""
    named = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    paths = list(dict.fromkeys(Path(path).expanduser() for path in named))
    parts, harness_files = [], []
    for source in (source for path in paths for source in _sources(path)):
        if source.is_dir():
            parts.append(with_stored_direction(read_folder(source)))
        elif is_harness_file(source):
            harness_files.append(source)
        else:
            parts.append(_read_sheet(source))
    tasks, notes = read_harness_files(harness_files)
    tasks, set_aside = _prefer_written_replies(tasks)
    if not any(part.replies for part in (*parts, *tasks)):
        raise InputError(
            f"No PediaBench replies were found in {', '.join(map(str, paths)) or 'the inputs'}. "
            "Give a folder from `pediabench run` or `lm_eval --log_samples`, or a sheet of replies."
        )
    run = merge_runs([*parts, *tasks]).with_notes(*notes, *set_aside)
    provenance = run.provenance.model_copy(update={"unconfirmed_types": unconfirmed_types(run)})
    return replace(run, source=", ".join(map(str, paths)), provenance=provenance)


def _read_sheet(path: Path) -> Run:
    for read_sheet in provided("run_reader", "read_sheet"):
        run: Run = read_sheet(path)
        return run.with_thinking_apart()
    raise InputError(f"{path} is no run folder and no lm-eval output. Check the path.")


def _sources(path: Path) -> list[Path]:
    """The run folders and files that one input stands for."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        in_folder = path.name in (MANIFEST, "replies.jsonl", "report.json")
        return [path.parent if in_folder and is_run_folder(path.parent) else path]
    if has_unfinished_commit(path):  # a report was killed while it moved its copy into place
        with locked(path):
            recover_commit(path)
    own = [path] if is_run_folder(path) else []
    inside: list[Path] = []
    reports: list[Path] = []
    with explain_read_errors(path):
        for folder, names in walk_folder(path, _SEARCH_DEPTH):
            inside += [folder / name for name in names if is_harness_file(folder / name)]
            if folder != path and MANIFEST in names:
                (inside if read_manifest(folder).request else reports).append(folder)
    # A report kept beside its inputs only repeats them, and may be out of date.
    return own + inside or reports


def _prefer_written_replies(tasks: list[Run]) -> tuple[list[Run], list[Message]]:
    """One lm-eval command may run a type both ways, and a question can have only one reply."""
    setups = [next(iter(run.provenance.setups.items())) for run in tasks]
    written = {
        (run.provenance.model.name, kind)
        for run, (kind, setup) in zip(tasks, setups, strict=True)
        if not setup.by_likelihood
    }
    kept, notes = [], []
    for run, (kind, setup) in zip(tasks, setups, strict=True):
        if setup.by_likelihood and (run.provenance.model.name, kind) in written:
            notes.append(Message("likelihood_left_out", task=setup.task, type=kind.value))
        else:
            kept.append(run)
    return kept, notes


def unconfirmed_types(run: Run) -> tuple[QuestionType, ...]:
    return tuple(kind for kind in QuestionType if not _confirmed(run, kind))


def _confirmed(run: Run, kind: QuestionType) -> bool:
    """Such rows pass only as a whole type whose groups and keys tally with the workbook's."""
    questions = [question for question, _ in run.answers(kind)]
    if not any(question.has_own_key for question in questions):
        return True
    sha256 = run.provenance.data.hashes.get(kind)
    if not sha256 or len(questions) != run.provenance.data.size(kind):
        return False
    expected = load_exact_workbook(kind, sha256).questions
    ours, theirs = (Counter((q.group, q.answer) for q in side) for side in (questions, expected))
    return ours == theirs
