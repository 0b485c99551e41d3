"""A scored run as one offline page."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from pydantic_core import to_json

from pediabench_lm.core.messages import Message
from pediabench_lm.core.text import printable
from pediabench_lm.extract.text import Span
from pediabench_lm.report import figures
from pediabench_lm.report.answers import AnswerRow
from pediabench_lm.report.grid import Section
from pediabench_lm.report.headline import (
    headline,
    model_name,
    remarks,
    report_title,
    warnings_to_act_on,
)
from pediabench_lm.report.html import TEMPLATES, render_page
from pediabench_lm.report.reply_tables import RULE_LABELS
from pediabench_lm.report.setup_tables import GRADERS
from pediabench_lm.report.tables import built_tables, page_places, under_the_headline
from pediabench_lm.report.wording import SUB_SCORE_LABELS
from pediabench_lm.scoring.scorecard import Scorecard

TEXT_BUDGET = 4_000_000  # characters of replies and judges' reasons on one page
# What an answer can be tagged and filtered by. The first five are a grade's outcomes.
_TAGS = {
    "right": Message("outcome_right"),
    "partial": Message("outcome_partial"),
    "wrong": Message("outcome_wrong"),
    "unanswered": Message("outcome_unanswered"),
    "ungraded": Message("outcome_ungraded"),
    "cut-off": Message("outcome_cut_off"),
    "blocked": Message("outcome_blocked"),
    "flagged": Message("tag_flagged"),
    "harmful": Message("tag_harmful"),
    "judge-read": Message("tag_judge_read"),
}


def render_report_page(
    card: Scorecard, rows: Sequence[AnswerRow], text_notice: Message | None, question_text: bool
) -> Iterator[bytes]:
    """Yield the bytes of report.html, piece by piece."""
    model = model_name(card)
    tables = {table.name: grid for table, grid in built_tables(card)}
    places = [(table, place) for table, place in page_places() if table.name in tables]
    sections = [place.section for _, place in places if isinstance(place.section, Section)]
    page = render_page(
        TEMPLATES / "report.html",
        styles=[TEMPLATES / "report.css"],
        scripts=[TEMPLATES / "answers.js"],
        title=Message("report_page_title", model=model, title=report_title(card)),
        heading=report_title(card),
        own=card.provenance.data.is_own,
        card=card,
        model=model,
        lead=headline(card),
        lead_lines=under_the_headline(card),
        rules=RULE_LABELS,
        warnings=warnings_to_act_on(card),
        remarks=remarks(card),
        tables=tables,
        places=places,
        feature_sections=list(dict.fromkeys(sections)),
        tags=_TAGS,
        text_notice=text_notice,
        question_text=question_text,
    )
    longest = _longest_shown([len(text) for row in rows for text in (row.reply, row.reason)])
    # The answers are most of the page. They go in piece by piece, which saves time and memory.
    start, _, end = page.partition("<answer-data/>")
    yield f"{start}[".encode()
    for number, row in enumerate(rows):
        record = to_json(_answer_record(row, longest))
        record = record.replace(b"<", rb"\u003c")  # so that no tag can end the script
        yield b"," + record if number else record
    yield f"]{end}".encode()


def _answer_record(row: AnswerRow, longest: int) -> dict[str, object]:
    """Collect what answers.js shows for one question. An empty field is left out."""
    grade = row.grade
    question, reply, outcome = grade.question, grade.reply, grade.outcome
    shown_reply = _shown(row.reply, longest)
    record: dict[str, object] = {
        "id": printable(question.id),
        "type": question.type,
        "group": question.group and str(question.group),
        "level": grade.level,
        "question": printable(row.question),
        "reply": shown_reply,
        "span": grade.span and _shown_span(row.reply, grade.span, shown_reply),
        "rule": grade.rule,
        "reading": printable(row.reading),
        "key": printable(row.key),
        "points": _points_of(grade.points, grade.max_points),
        "tags": _tags_of(row, outcome),
    }
    if grade.strict_points is not None:
        record["strict"] = str(grade.strict_points)
    if row.reason:
        record["reason"] = _shown_in_both_languages(row.reason, longest)
    if row.marks:
        record["marks"] = [(mark, printable(text)) for mark, text in row.marks]
    if row.flag:
        record["flag"] = _shown_in_both_languages(row.flag, TEXT_BUDGET)
    if reply.thinking:
        record["thinking"] = "finished" if reply.thinking.finished else "unfinished"
        record["thinkingLength"] = f"{reply.thinking.characters:,}"
        record["thinkingEnd"] = printable(row.thinking_end)
    verdict = row.verdict
    if verdict:
        grader = GRADERS.get(verdict.judge)
        record["judge"] = (grader.english, grader.chinese) if grader else printable(verdict.judge)
        record["jury"] = printable(row.jury)
        for name in SUB_SCORE_LABELS:
            if name in verdict.sub_scores:
                score = figures.points(verdict.sub_scores[name])
                record[name] = f"{score} / {question.type.max_points}"
    return {name: value for name, value in record.items() if value}


@lru_cache(maxsize=256)  # every answer has points, and few differ
def _points_of(points: float | None, possible: float) -> str:
    return f"{figures.points(points)} / {figures.points(possible)}"


def _tags_of(row: AnswerRow, outcome: str) -> list[str]:
    grade, verdict = row.grade, row.verdict
    applies = {
        "unanswered": not grade.answered,
        "cut-off": grade.cut_off,
        "blocked": grade.reply.finish == "blocked",
        "flagged": row.flag,
        "harmful": verdict and verdict.harmful,
        "judge-read": grade.rule == "judge",
    }
    return [outcome, *[tag for tag in applies if applies[tag] and tag != outcome]]


def _longest_shown(lengths: list[int]) -> int:
    """Find the length to which the longest texts must be cut, so that all fit the budget."""
    left = TEXT_BUDGET
    for done, length in enumerate(sorted(lengths)):
        share = left // (len(lengths) - done)
        if length > share:
            return share
        left -= length
    return TEXT_BUDGET


def _shown(text: str, longest: int) -> str:
    """Cut a long text in its middle, since an answer stands at the start or the end."""
    cut = len(text) - longest
    if cut > 0:
        mark = f"\n\n[… {cut:,} characters cut from this page · 本页省略 {cut:,} 字 …]\n\n"
        if cut > len(mark):
            text = text[: longest // 2] + mark + text[longest // 2 + cut :]
    return printable(text)


def _shown_in_both_languages(text: str, longest: int) -> str | tuple[str, str]:
    """Give our own message in both languages. Any other text is shown as it is."""
    if isinstance(text, Message) and text.chinese != text.english:
        return _shown(text, longest), _shown(text.chinese, longest)
    return _shown(text, longest)


def _shown_span(text: str, span: Span, shown: str) -> list[int] | None:
    """Find a span in the text as it is shown, in the UTF-16 units that JavaScript counts."""
    start, end = span
    if shown == text:
        return [_utf16_length(text[:start]), _utf16_length(text[:end])]
    passage = printable(text[start:end])
    # The passage lies before the cut in the middle, or after it.
    from_start = len(printable(text[:start]))
    from_end = len(shown) - len(printable(text[start:]))
    for at in (from_start, from_end):
        if at >= 0 and shown.startswith(passage, at):
            return [_utf16_length(shown[:at]), _utf16_length(shown[: at + len(passage)])]
    return None  # that part was cut from the page


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
