"""Telling the user of plain `lm_eval` which commands grade and report the replies."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.records import JUDGED_TYPES
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.harness.evaluator import Evaluation
from pediabench_lm.harness.options import Options
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.lm_eval_output import read_harness_files
from pediabench_lm.runs.merge import merge_runs
from pediabench_lm.runs.saving import Destination
from pediabench_lm.scoring.run import Run

_Report = tuple[Sequence[Path], Path, Run]  # a command's inputs, its --out, and what it would read


def keep_replies(run: Run, task: str, evaluation: Evaluation, options: Options) -> str:
    """Save ungraded replies that lm-eval is not going to save, and say how to go on."""
    name = f"{task.rpartition('::')[2]}-replies-{datetime.now():%Y-%m-%dT%H-%M-%S.%f}"
    folder = (evaluation.output_folder or Path()) / name
    try:
        with locked(folder):
            Destination(run, folder).save(run)
    except PediaBenchError as error:
        return f"Some answers are ungraded, and their replies could not be saved: {error}"
    return _advice([([folder], folder / "report", run)], options)


def announce(
    evaluation: Evaluation, options: Options, ungraded: int, say: Callable[[str], None]
) -> None:
    """Say how to grade and report the replies that lm-eval keeps, in its files or in memory."""
    folder = evaluation.output_folder

    def name_commands(results: Path) -> None:
        assert folder
        try:
            say(_advice(list(_reports_of(results, folder)), options))
        except Exception as error:  # lm-eval has yet to show its table
            say(describe_error(error))

    if folder:
        evaluation.after_saving(name_commands)
    elif ungraded:
        call = "pediabench_lm.write_report(results, out, judge=JudgeSettings(model, url))"
        say(f"{_no_total(ungraded)} To grade them, call:\n  {call}")


def _reports_of(results: Path, folder: Path) -> Iterator[_Report]:
    """Find the shortest inputs that `report` accepts, by reading them as it will."""
    has_other_models = any(path.parent != results.parent for path in folder.glob("*/results_*"))
    whole = [] if has_other_models else [(folder, folder)]
    for source, home in [*whole, (results, results.parent)]:
        with suppress(InputError):
            yield [source], home / "report", load_run(source)
            return
    for number, parts in enumerate(_separate_runs(results), 1):
        files = [Path(source) for source in dict.fromkeys(part.source for part in parts)]
        yield files, results.with_name(f"report-{number}"), merge_runs(parts)


def _separate_runs(results: Path) -> list[list[Run]]:
    """Put each task with the first others that it is one run with. Our own tasks come first."""
    by_file: dict[str, list[Run]] = {}
    for part in read_harness_files([results])[0]:
        by_file.setdefault(part.source, []).append(part)
    runs: list[list[Run]] = []
    for file in sorted(by_file, key=lambda file: "_pediabench_" not in Path(file).name):
        for parts in runs:
            with suppress(InputError):
                merge_runs([*parts, *by_file[file]])
                parts += by_file[file]
                break
        else:
            runs.append(by_file[file])
    return runs


def _advice(reports: Sequence[_Report], options: Options) -> str:
    lines, ungraded = [], 0
    for inputs, out, run in reports:
        words = ["pediabench", "report", *map(str, inputs), "--out", str(out)]
        if options.table_path:
            words += ["--difficulty", options.table_path]
        waiting = len(run.answers(*JUDGED_TYPES)) - len(run.grades_given)
        if waiting:
            words += options.judge_flags or ["--judge-model", "MODEL", "--judge-url", "URL"]
        ungraded += waiting
        lines.append(
            subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
        )
    opening = "For the whole report, with the disease groups and every reply, run:"
    if ungraded:
        opening = f"{_no_total(ungraded)} The replies are kept. To grade them, run:"
    if len(reports) > 1:
        opening = f"These tasks are {len(reports)} separate runs, each with a report. {opening}"
    return "\n  ".join([opening, *lines])


def _no_total(ungraded: int) -> str:
    return f"{ungraded:,} answers are ungraded, so there is no total yet."
