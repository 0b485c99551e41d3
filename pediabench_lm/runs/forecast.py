"""Estimating the calls and tokens that a run still needs, without a model."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType, Reply
from pediabench_lm.core.text import estimate_tokens
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.backend import FIRST_LIMIT_TO_THINK, FIRST_LIMITS
from pediabench_lm.runs.plan import Plan, make_plan, model_choice
from pediabench_lm.runs.run import check_folder
from pediabench_lm.runs.settings import RunSettings
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.usage import (
    Forecast,
    TypeUsage,
    Usage,
    UsageEstimate,
    seconds_per_reply,
    sum_of,
    usage_of,
)


def forecast_run(settings: RunSettings, judge: JudgeSettings | None = None) -> Forecast:
    """Estimate what `run_model` and the judge still have to do.

    Nothing is called, loaded or written. Replies that the folder holds are left out, and their
    real usage is the measure for the rest.
    """
    plan = make_plan(settings)
    resume = check_folder(plan, model_choice(settings))
    stored = resume.run
    waiting = [question for question in plan.questions if question.id not in resume.kept]
    usage: Mapping[QuestionType, TypeUsage] = {}
    paces = {}
    if stored:
        usage = usage_of(stored.answers(), stored.provenance).types
        paces = seconds_per_reply(stored)
    types = {}
    for kind in dict.fromkeys(question.type for question in waiting):
        answered = [question for question, _ in stored.answers(kind)] if stored else []
        of_type = [question for question in waiting if question.type is kind]
        types[kind] = estimate_usage(plan, of_type, answered, usage.get(kind), paces.get(kind))
    grading = _judge_usage(waiting, stored, judge) if judge else None
    return Forecast(types, len(plan.questions) - len(waiting), grading)


def estimate_usage(
    plan: Plan,
    waiting: Sequence[Question],
    answered: Sequence[Question] = (),
    trial: TypeUsage | None = None,
    pace: float | None = None,
) -> UsageEstimate:
    """Estimate the usage of some questions of one type.

    Args:
        waiting: The questions that have no reply yet.
        answered: Those of the same type that have one.
        trial: What those replies took.
        pace: Their seconds per reply.
    """
    trial = trial or TypeUsage()

    def prompt_tokens(questions: Sequence[Question]) -> float:
        return fmean(estimate_tokens(plan.request(q).prompt) for q in questions)

    calls, kind = len(waiting), waiting[0].type
    first_limit = FIRST_LIMIT_TO_THINK if plan.settings.reasoning else FIRST_LIMITS[kind]
    spec = plan.specs[kind]
    limit = 0 if spec.by_likelihood else spec.generation.get("max_gen_toks", first_limit)
    read = prompt_tokens(waiting)
    written: float | None = None  # nothing but a trial shows how long a model thinks
    if trial.input_tokens and trial.output_tokens is not None:
        read *= trial.input_tokens / trial.counted / prompt_tokens(answered)
        written = trial.output_tokens / trial.counted
    elif not (plan.settings.reasoning or plan.style.reasons_first(kind)):
        # One more token ends the reply.
        written = fmean(min(limit, estimate_tokens(plan.style.right_reply(q)) + 1) for q in waiting)
    return UsageEstimate(
        calls=calls,
        input_tokens=round(read * calls),
        output_tokens=None if written is None else round(written * calls),
        # If each reply filled its first limit. A trial may show that they take more.
        most_output_tokens=round(max(limit, written or 0) * calls),
        seconds=None if pace is None else pace * calls,
        measured=trial.counted,
    )


def sum_of_estimates(needs: Sequence[UsageEstimate]) -> UsageEstimate:
    """Add up estimates. The sum counts as measured only if each of them is."""
    measured = [need.measured for need in needs]
    return UsageEstimate(
        **dict(sum_of(needs)),
        most_output_tokens=sum(need.most_output_tokens for need in needs),
        seconds=None,
        measured=sum(measured) if all(measured) else 0,
    )


def _judge_usage(waiting: Sequence[Question], stored: Run | None, judge: JudgeSettings) -> Usage:
    from pediabench_lm.judge.grading import estimate_cost  # slow to import
    from pediabench_lm.judge.same_judge import last_judge

    answers = stored.ungraded_by(last_judge(judge, stored)) if stored else []
    for kind in JUDGED_TYPES:
        lengths = [len(reply.text) for _, reply in stored.answers(kind)] if stored else []
        usual = round(fmean(lengths)) if lengths else None
        answers += [(q, _stand_in_reply(q, usual)) for q in waiting if q.type is kind]
    cost = estimate_cost(answers, judge)
    return Usage(calls=cost.calls, input_tokens=cost.input_tokens, output_tokens=cost.output_tokens)


def _stand_in_reply(question: Question, length: int | None) -> Reply:
    """Make a reply from the reference, at the given length. Its id keeps it out of the cache."""
    text = question.answer
    if length is not None:
        text = (text * (length // max(1, len(text)) + 1))[:length]
    return Reply(text + question.id)
