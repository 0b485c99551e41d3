"""Grading essays and cases under plain `lm_eval`, so that no reply is paid for and then lost."""

import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from tqdm import tqdm

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, Question, Reply, Ungraded, Verdict
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.text import excerpt
from pediabench_lm.harness.evaluator import Evaluation
from pediabench_lm.harness.options import Options, judge_keys_in_errors, with_judge_keys
from pediabench_lm.judge.grading import check_judge, grade_answers, identify_judge
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.saving import Destination
from pediabench_lm.scoring.run import Judge, Run

Verdicts = Mapping[str, Verdict | Ungraded]


def ready_judge(task: str, judge: JudgeSettings | None, evaluation: Evaluation) -> Judge | None:
    """Check that a task's essays will be graded or kept, and return the judge if there is one."""
    if judge:
        with judge_keys_in_errors():
            check_judge(judge)
            return identify_judge(judge)
    if not evaluation.keeps_replies:
        raise InputError(
            f"{task} needs a judge, and its replies would be neither graded nor kept. To grade "
            """them now, add --metadata '{"judge_model": "MODEL", "judge_url": "URL"}'. To keep """
            "them for `pediabench report`, add --log_samples --output_path DIR. Or ask only the "
            "types that need no judge, with --tasks pediabench_total."
        )
    return None


def grade(answers: Sequence[tuple[Question, Reply]], judge: JudgeSettings) -> tuple[Verdicts, str]:
    """Grade the answers, and say what that took or why it failed.

    It raises nothing: lm-eval has not saved the replies yet, and an error would lose them all.
    """
    with tqdm(desc="Judging", total=len(answers)) as bar:

        def progress(done: int, total: int, _: str) -> None:
            bar.total = total
            bar.update(done - bar.n)

        try:
            grading = grade_answers(answers, judge, progress)
        except (Exception, KeyboardInterrupt) as error:
            cause = str(error) if isinstance(error, PediaBenchError) else describe_error(error)
            not_asked = Ungraded(Message("ungraded_not_asked"))
            verdicts = {question.id: not_asked for question, _ in answers}
            return verdicts, with_judge_keys(f"Grading stopped: {cause}")
    said = [f"The judge took {grading}", *grading.warnings]
    if grading.failures:
        first = excerpt(next(iter(grading.failures.values())), 300)
        said.append(grading.stopped or f"The first that it could not grade: {first}")
    return grading.verdicts, with_judge_keys(" ".join(said))


def keep_replies(run: Run, task: str, evaluation: Evaluation, options: Options) -> str:
    """Save ungraded replies that lm-eval is not going to save, and say how to go on."""
    name = f"{task.rpartition('::')[2]}-replies-{datetime.now():%Y-%m-%dT%H-%M-%S.%f}"
    folder = (evaluation.output_folder or Path()) / name
    try:
        with locked(folder):
            Destination(run, folder).save(run)
    except PediaBenchError as error:
        return f"Some answers are ungraded, and their replies could not be saved: {error}"
    return next_step(folder, options, len(run.answers(*JUDGED_TYPES)) - len(run.grades_given))


def next_step(folder: Path | None, options: Options, ungraded: int) -> str:
    """Say how to grade and report the replies. Without a folder, a program has them in memory."""
    problem = f"{ungraded:,} answers are ungraded, so there is no total yet."
    if not folder:
        call = "pediabench_lm.write_report(results, out, judge=JudgeSettings(model, url))"
        return f"{problem} To grade them, call:\n  {call}" if ungraded else ""
    words = ["pediabench", "report", str(folder), "--out", str(folder / "report")]
    if options.table_path:
        words += ["--difficulty", options.table_path]
    if ungraded:
        words += options.judge_flags or ["--judge-model", "MODEL", "--judge-url", "URL"]
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    if ungraded:
        return f"{problem} The replies are kept. To grade them, run:\n  {command}"
    return f"For the whole report, with the disease groups and every reply, run:\n  {command}"
