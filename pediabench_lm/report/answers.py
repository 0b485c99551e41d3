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
from pediabench_lm.dataset.quotes import masked, masked_message
from pediabench_lm.report.figures import points
from pediabench_lm.report.headline import confirmed_types
from pediabench_lm.report.wording import TEXT_LEFT_OUT, Bilingual
from pediabench_lm.scoring.diagnostics import flags_for
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.scored import ScoredRun

_ZEROS = (Message("zero_empty"), Message("zero_only_thinking"), Message("zero_blocked"))


class AnswerRow(NamedTuple):
    """Outputs take texts from these fields alone: text that is left out is empty, or masked."""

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
        if not self.verdict or not (votes := self.verdict.jury_scores):
            return ""
        return ", ".join(f"{juror}: {points(score)}" for juror, score in votes.items())


def text_notice(scored: ScoredRun, question_text: bool) -> Bilingual | None:
    """What a file of answers says about the text in it. The demo set's is free to share."""
    if not question_text:
        return TEXT_LEFT_OUT
    card = scored.card
    from_workbooks = confirmed_types(card) or not all(g.question.has_own_key for g in scored.grades)
    return Message("report_official_text") if from_workbooks and card.edition != "demo" else None


def answer_rows(scored: ScoredRun, question_text: bool) -> list[AnswerRow]:
    data = scored.card.provenance.data
    flags = flags_for(data)
    rows = [_row(grade, flags, question_text) for grade in scored.grades]
    return rows if question_text else [_without_quotes(row, data) for row in rows]


def _without_quotes(row: AnswerRow, data: DataVersion) -> AnswerRow:
    question = row.grade.question
    reply, thinking_end = (masked(text, question, data) for text in (row.reply, row.thinking_end))
    # Only our own reasons are left: why an answer has no grade.
    reason = masked_message(row.reason, question, data) if isinstance(row.reason, Message) else ""
    return row._replace(reply=reply, thinking_end=thinking_end, reason=reason)


def _row(grade: Grade, flags: Mapping[str, str], question_text: bool) -> AnswerRow:
    question, verdict = grade.question, grade.verdict
    shows_key = question_text or question.type in WEIGHTED_TYPES  # theirs are letters, not text
    shows_reason = question_text or isinstance(verdict, Ungraded)
    return AnswerRow(
        grade,
        question=_as_asked(question) if question_text and not question.has_own_key else "",
        reply=grade.reply.text,
        thinking_end=grade.reply.thinking.ending if grade.reply.thinking else "",
        key=question.answer if shows_key else "",
        reading=(grade.reading or "") if shows_key else "",
        reason=_reason(verdict) if verdict and shows_reason else "",
        ending="cut off" if grade.cut_off else grade.reply.finish,
        flag=flags.get(question.id, ""),
        marks=_marked_points(
            question, verdict.marks if isinstance(verdict, Verdict) else (), question_text
        ),
    )


def _reason(verdict: Verdict | Ungraded) -> str:
    """A judge's own words, or else our message."""
    if isinstance(verdict, Verdict) and verdict.judge == "rule":  # a grade stores only the English
        return next((zero for zero in _ZEROS if zero == verdict.reason), verdict.reason)
    return verdict.reason


def _marked_points(
    question: Question, marks: Sequence[Mark], question_text: bool
) -> tuple[tuple[Mark, str], ...]:
    texts = key_points(question.answer) if marks and question_text else ()
    return tuple(zip(marks, texts if len(texts) == len(marks) else [""] * len(marks), strict=True))


def _as_asked(question: Question) -> str:
    options = [f"{label}. {text}" for label, text in question.options.items()]
    candidates = [f"• {candidate}" for candidate in question.candidates]
    return "\n".join([question.text, *options, *candidates])
