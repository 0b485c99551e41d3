"""A base model's reply, taken from the likelihood of each choice."""

import math
from collections.abc import Sequence

from pediabench_lm.core.records import FALSE, TRUE, Question, QuestionType, Reply


def choices_of(question: Question) -> list[str]:
    return [TRUE, FALSE] if question.type is QuestionType.TOF else list(question.options)


def reply_from_likelihoods(question: Question, log_likelihoods: Sequence[float]) -> Reply | None:
    """The likeliest choice. None when the numbers are broken, which leaves the question missing.

    A multi-select question, which says so in its stem, takes its two likeliest letters and any
    other that holds more than an even share of the probability. The key's size is never used.
    """
    best = max(log_likelihoods)
    if not math.isfinite(best) or any(map(math.isnan, log_likelihoods)):
        return None
    by_choice = dict(zip(choices_of(question), log_likelihoods, strict=True))
    odds = {choice: math.exp(value - best) for choice, value in by_choice.items()}
    ranked, total = sorted(odds, key=odds.__getitem__, reverse=True), sum(odds.values())
    chosen = ranked[:1]
    if question.multi:
        chosen = ranked[:2] + [choice for choice in ranked[2:] if odds[choice] > total / len(odds)]
    shares = {choice: round(value / total, 6) for choice, value in odds.items()}
    return Reply("".join(sorted(chosen)), "stop", probabilities=shares, log_likelihoods=by_choice)
