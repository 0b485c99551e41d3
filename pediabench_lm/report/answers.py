"""Each question's reply, reading and points, as the workbook and the page show them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    WEIGHTED_TYPES,
    DataVersion,
    Mark,
    Question,
    Ungraded,
    Verdict,
)
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.dataset.quotes import MASK, masked, masked_message
from pediabench_lm.report.figures import points
from pediabench_lm.report.headline import confirmed_types
from pediabench_lm.scoring.diagnostics import flags_for
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.scored import ScoredRun

# Why an essay earns 0 by rule, without being sent to a judge.
_ZERO_REASONS = (Message("zero_empty"), Message("zero_only_thinking"), Message("zero_blocked"))


class AnswerRow(NamedTuple):
    """One question's grade, and the texts that may be shown for it.

    Outputs take texts from these fields alone: text that is left out is empty, or masked.
    """

    grade: Grade
    question: str
    reply: str
    thinking_end: str
    key: str
    reading: str
    reason: str  # the judge's, or why there is no grade
    ending: str  # how the reply ended
    flag: str  # why the question is flagged as flawed
    marks: tuple[tuple[Mark, str], ...]  # the judge's, each with its key point

    @property
    def verdict(self) -> Verdict | None:
        return self.grade.verdict if isinstance(self.grade.verdict, Verdict) else None

    @property
    def jury(self) -> str:
        """Each juror's grade, as in "judge-a: 4, judge-b: 2"."""
        if not self.verdict:
            return ""
        scores = self.verdict.jury_scores
        return ", ".join(f"{juror}: {points(score)}" for juror, score in scores.items())


def text_notice(scored: ScoredRun, question_text: bool) -> Message | None:
    """Return what a file of answers must say about the question text in it, if anything."""
    if scored.card.provenance.data.is_own:
        return Message("own_text_note" if question_text else "own_text_left_out_note")
    if not question_text:
        return Message("text_left_out_note")
    if scored.card.edition == "demo":  # it is free to share
        return None
    only_own_questions = all(grade.question.has_own_key for grade in scored.grades)
    if only_own_questions and not confirmed_types(scored.card):
        return None
    return Message("report_official_text")


def answer_rows(scored: ScoredRun, question_text: bool) -> list[AnswerRow]:
    """Make a row for each grade. Without `question_text`, no row quotes the questions."""
    data = scored.card.provenance.data
    flags = flags_for(data)
    rows = [_row(grade, flags, question_text) for grade in scored.grades]
    return rows if question_text else [_without_quotes(row, data) for row in rows]


def _row(grade: Grade, flags: Mapping[str, str], question_text: bool) -> AnswerRow:
    question, verdict = grade.question, grade.verdict
    shows_key = question_text or question.type in WEIGHTED_TYPES  # theirs are letters, not text
    shows_reason = question_text or isinstance(verdict, Ungraded)
    marks = verdict.marks if isinstance(verdict, Verdict) else ()
    return AnswerRow(
        grade,
        question=_as_asked(question) if question_text and not question.has_own_key else "",
        reply=grade.reply.text,
        thinking_end=grade.reply.thinking.ending if grade.reply.thinking else "",
        key=question.answer if shows_key else "",
        reading=grade.reading if grade.reading and shows_key else "",
        reason=_reason(verdict) if verdict and shows_reason else "",
        ending="cut off" if grade.cut_off else grade.reply.finish,
        flag=flags.get(question.id, ""),
        marks=_marked_points(question, marks, question_text),
    )


def _without_quotes(row: AnswerRow, data: DataVersion) -> AnswerRow:
    question = row.grade.question
    # A reply gives a private question away even in other words, so none of it is shown.
    reply, thinking_end = (
        MASK if text and data.is_own else masked(text, question, data)
        for text in (row.reply, row.thinking_end)
    )
    # Only our own reasons are left: why an answer has no grade.
    reason = masked_message(row.reason, question, data) if isinstance(row.reason, Message) else ""
    return row._replace(reply=reply, thinking_end=thinking_end, reason=reason)


def _reason(verdict: Verdict | Ungraded) -> str:
    """Return a judge's own words, or else our message."""
    if isinstance(verdict, Verdict) and verdict.judge == "rule":
        # A stored grade holds only the English, so its message is found by that.
        for message in _ZERO_REASONS:
            if message == verdict.reason:
                return message
    return verdict.reason


def _marked_points(
    question: Question, marks: Sequence[Mark], question_text: bool
) -> tuple[tuple[Mark, str], ...]:
    """Pair each mark with the text of its key point, or with "" if that cannot be shown."""
    texts = key_points(question.answer) if marks and question_text else ()
    if len(texts) != len(marks):
        return tuple((mark, "") for mark in marks)
    return tuple(zip(marks, texts, strict=True))


def _as_asked(question: Question) -> str:
    options = [f"{label}. {text}" for label, text in question.options.items()]
    candidates = [f"• {candidate}" for candidate in question.candidates]
    return "\n".join([question.text, *options, *candidates])
