"""A scored run as one offline page."""

from collections.abc import Iterator, Sequence

from pydantic_core import to_json

from pediabench_lm.core.messages import Message
from pediabench_lm.core.text import printable
from pediabench_lm.extract.text import Span
from pediabench_lm.report import figures, paper_scale
from pediabench_lm.report.answers import AnswerRow
from pediabench_lm.report.grid import Cell, Grid, Section
from pediabench_lm.report.headline import (
    beside_the_score,
    headline,
    how_asked,
    model_name,
    other_warnings,
    scorer_name,
)
from pediabench_lm.report.html import TEMPLATES, render_page
from pediabench_lm.report.reply_tables import RULE_LABELS
from pediabench_lm.report.setup_tables import GRADERS, weights_name
from pediabench_lm.report.tables import lead_figures, page_places, summary_tables
from pediabench_lm.report.wording import (
    ASKED,
    INTERVAL,
    JUDGE,
    OUTCOME_LABELS,
    PAPER_BOUNDS,
    SCORING,
    SUB_SCORE_LABELS,
    WEIGHTS,
    Bilingual,
)
from pediabench_lm.scoring.paper import paper_results
from pediabench_lm.scoring.scorecard import Scorecard

TEXT_BUDGET = 4_000_000  # characters of replies and judges' reasons on one page
_TAGS = {
    **{str(outcome): label for outcome, label in OUTCOME_LABELS.items()},
    "cut-off": Message("cut_off"),
    "blocked": Message("blocked_label"),
    "flagged": Message("flagged_label"),
    "harmful": Message("harmful_says_judge"),
    "judge-read": Message("read_judge"),
}


def render_report_page(
    card: Scorecard, rows: Sequence[AnswerRow], text_notice: Bilingual | None
) -> Iterator[bytes]:
    model = model_name(card)
    tables = summary_tables(card)
    places = [(table, place) for table, place in page_places() if table.name in tables]
    sections = [place.section for _, place in places]
    page = render_page(
        TEMPLATES / "report.html",
        styles=[TEMPLATES / "report.css"],
        scripts=[TEMPLATES / "answers.js"],
        title=Message("pediabench_report", model=model),
        card=card,
        model=model,
        lead=headline(card),
        key_facts=_key_facts(card),
        cautions=beside_the_score(card),
        rules=RULE_LABELS,
        warnings=other_warnings(card),
        paper=paper_results(),
        tables=tables,
        places=places,
        feature_sections=list(dict.fromkeys(s for s in sections if isinstance(s, Section))),
        lead_figures=lead_figures(card),
        tags=_TAGS,
        text_notice=text_notice,
    )
    longest = _longest_shown([len(t) for row in rows for t in (row.reply, row.reason)])
    # The answers are most of the page. They go in piece by piece, which saves time and memory.
    start, _, end = page.partition("<answer-data/>")
    yield f"{start}[".encode()
    for number, row in enumerate(rows):
        record = to_json(_answer_record(row, longest))
        yield b"," * bool(number) + record.replace(b"<", rb"\u003c")  # so no tag can end the script
    yield f"]{end}".encode()


def _key_facts(card: Scorecard) -> Grid:
    """What stands beside the headline figure."""
    lead = headline(card)
    spans = (
        (INTERVAL, lead.interval),
        (PAPER_BOUNDS, None if card.paper_scale else lead.paper_bounds),
        (Message("total_possible_range"), card.total_range),
    )
    rows: list[tuple[Cell, Cell]] = [(n, figures.total_span(ends)) for n, ends in spans if ends]
    if place := paper_scale.place_of(card):
        rows.append((Message("estimated_place_paper"), place))
    rows.append((WEIGHTS, weights_name(card)))
    if judge := card.provenance.judge:
        rows.append((JUDGE, judge.name))
    rows += [("" if number else ASKED, line) for number, line in enumerate(how_asked(card))]
    rows.append((SCORING, scorer_name(card)))
    return Grid("", (), rows, labels=2)


def _longest_shown(lengths: list[int]) -> int:
    """The length to which the longest texts must be cut, so that all fit the budget."""
    left = TEXT_BUDGET
    for done, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - done)):
            return share
        left -= length
    return TEXT_BUDGET


def _shown(text: str, longest: int) -> str:
    """An answer stands at the start or the end, so a cut is made in the middle."""
    if (cut := len(text) - longest) > 0:
        mark = f"\n\n[… {cut:,} characters cut from this page · 本页省略 {cut:,} 字 …]\n\n"
        if cut > len(mark):
            text = text[: longest // 2] + mark + text[longest // 2 + cut :]
    return printable(text)


def _shown_span(text: str, span: Span | None, longest: int) -> list[int] | None:
    """Where a span stands in the text as it is shown, in the units that JavaScript counts."""
    if not span:
        return None
    shown, (start, end) = _shown(text, longest), span
    passage = printable(text[start:end])
    for at in (len(printable(text[:start])), len(shown) - len(printable(text[start:]))):
        if at >= 0 and shown.startswith(passage, at):
            return [len(shown[:to].encode("utf-16-le")) // 2 for to in (at, at + len(passage))]
    return None  # that part was cut from the page


def _both(text: str, longest: int) -> str | tuple[str, str]:
    """Our own message in both languages. Any other text is shown as it is."""
    if isinstance(text, Message):
        return _shown(text, longest), _shown(text.chinese, longest)
    return _shown(text, longest)


def _answer_record(row: AnswerRow, longest: int) -> dict[str, object]:
    """What answers.js shows for one question. A field with nothing to show is left out."""
    grade = row.grade
    question, reply = grade.question, grade.reply
    marks = {
        grade.outcome: True,
        "cut-off": row.ending == "cut off",
        "blocked": reply.finish == "blocked",
        "flagged": row.flag,
        "harmful": row.verdict and row.verdict.harmful,
        "judge-read": grade.rule == "judge",
    }
    if not grade.answered:
        marks["unanswered"] = True
    record: dict[str, object] = {
        "id": printable(question.id),
        "type": question.type.value,
        "group": question.group and question.group.value,
        "level": grade.level and grade.level.value,
        "question": printable(row.question),
        "reply": _shown(row.reply, longest),
        "span": _shown_span(row.reply, grade.span, longest),
        "rule": grade.rule,
        "reading": printable(row.reading),
        "key": printable(row.key),
        "points": f"{figures.points(grade.points)} / {figures.points(grade.max_points)}",
        "strict": "" if grade.strict_points is None else str(grade.strict_points),
        "reason": _both(row.reason, longest),
        "marks": [(mark, printable(text)) for mark, text in row.marks],
        "flag": _both(row.flag, TEXT_BUDGET),
        "lost": grade.outcome in ("partial", "wrong", "unanswered"),
        "tags": [tag for tag, applies in marks.items() if applies],
    }
    if thinking := reply.thinking:
        record["thinking"] = "finished" if thinking.finished else "unfinished"
        record["thinkingLength"] = f"{thinking.characters:,}"
        record["thinkingEnd"] = printable(row.thinking_end)
    if verdict := row.verdict:
        grader = GRADERS.get(verdict.judge)
        record |= {
            "judge": (grader.english, grader.chinese) if grader else printable(verdict.judge),
            "jury": printable(row.jury),
        }
        for name in filter(verdict.sub_scores.__contains__, SUB_SCORE_LABELS):
            score = figures.points(verdict.sub_scores[name])
            record[name] = f"{score} / {question.type.max_points}"
    return {name: value for name, value in record.items() if value}
