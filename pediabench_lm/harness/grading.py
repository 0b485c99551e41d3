"""Grading essays and cases under plain `lm_eval`, so that no reply is paid for and then lost."""

from collections.abc import Sequence

from tqdm import tqdm

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Question, Reply, Ungraded
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.text import excerpt
from pediabench_lm.harness.evaluator import Evaluation
from pediabench_lm.harness.options import judge_keys_in_errors, with_judge_keys
from pediabench_lm.judge.grading import check_judge, grade_answers, identify_judge
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.scoring.run import Judge, Verdicts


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
