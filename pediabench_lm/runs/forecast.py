"""A run's calls and tokens, worked out with no model."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from pediabench_lm.core.records import JUDGED_TYPES, Question, Reply
from pediabench_lm.core.text import estimate_tokens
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

if TYPE_CHECKING:
    from pediabench_lm.judge.settings import JudgeSettings


def forecast_run(settings: RunSettings, judge: "JudgeSettings | None" = None) -> Forecast:
    """What `run_model` and the judge still have to do. Nothing is called, loaded or written.

    Replies that the folder holds are left out, and their real usage is the measure for the rest.
    """
    plan = make_plan(settings)
    stored = check_folder(plan, model_choice(settings)).run
    kept = {k for k, r in stored.replies.items() if r.finish != "blocked"} if stored else set()
    waiting = [q for q in plan.questions if q.id not in kept]
    usage = usage_of(stored.answers(), stored.provenance).types if stored else {}
    paces, types = seconds_per_reply(stored) if stored else {}, {}
    for kind in dict.fromkeys(question.type for question in waiting):
        answered = [question for question, _ in stored.answers(kind)] if stored else []
        alike = [question for question in waiting if question.type is kind]
        types[kind] = need_of(plan, alike, answered, usage.get(kind), paces.get(kind))
    grading = _grading(waiting, stored, judge) if judge else None
    return Forecast(types, len(plan.questions) - len(waiting), grading)


def need_of(
    plan: Plan,
    waiting: Sequence[Question],
    answered: Sequence[Question] = (),
    trial: TypeUsage | None = None,
    pace: float | None = None,
) -> UsageEstimate:
    trial = trial or TypeUsage()

    def prompt_tokens(questions: Sequence[Question]) -> float:
        return fmean(estimate_tokens(plan.request(q).prompt) for q in questions)

    calls, kind = len(waiting), waiting[0].type
    first = FIRST_LIMIT_TO_THINK if plan.settings.reasoning else FIRST_LIMITS[kind]
    spec = plan.specs[kind]
    limit = 0 if spec.by_likelihood else spec.generation.get("max_gen_toks", first)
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


def sum_of_needs(needs: Sequence[UsageEstimate]) -> UsageEstimate:
    measured = [need.measured for need in needs]
    return UsageEstimate(
        **dict(sum_of(needs)),
        most_output_tokens=sum(need.most_output_tokens for need in needs),
        seconds=None,
        measured=sum(measured) if all(measured) else 0,
    )


def _grading(waiting: Sequence[Question], stored: Run | None, judge: "JudgeSettings") -> Usage:
    from pediabench_lm.judge.grading import estimate_cost, identify_judge

    answers = stored.ungraded_by(identify_judge(judge, stored)) if stored else []
    for kind in JUDGED_TYPES:
        lengths = [len(reply.text) for _, reply in stored.answers(kind)] if stored else []
        usual = round(fmean(lengths)) if lengths else None
        answers += [(q, _stand_in(q, usual)) for q in waiting if q.type is kind]
    cost = estimate_cost(answers, judge)
    return Usage(calls=cost.calls, input_tokens=cost.input_tokens, output_tokens=cost.output_tokens)


def _stand_in(question: Question, length: int | None) -> Reply:
    """The reference, at the length of the model's answers. The id keeps it out of the cache."""
    text = question.answer
    if length is not None:
        text = (text * (length // max(1, len(text)) + 1))[:length]
    return Reply(text + question.id)
