"""People's grades in a report's tables, and the table that `pediabench review` shows."""

from collections.abc import Sequence

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
from pediabench_lm.core.text import excerpt
from pediabench_lm.core.xlsx_writer import Table
from pediabench_lm.report.figures import (
    ABSENT,
    Figure,
    count,
    percent,
    percent_span,
    points,
    total,
    total_span,
)
from pediabench_lm.report.grid import Cell, Grid, LeadFigure, OnPage, Section, table
from pediabench_lm.report.wording import INTERVAL, TOTAL, TYPE, type_label, type_name
from pediabench_lm.review.records import PairAgreement, Review, ReviewedAnswer
from pediabench_lm.review.sample import ENOUGH_FOR_A_RUN, FEWEST_GRADES, Forecast, ReviewSample
from pediabench_lm.scoring.scorecard import Scorecard

_FIGURE_HEADINGS = (
    Message("weighted_kappa"),
    Message("review_spearman"),
    Message("review_mean_error"),
    Message("review_bias"),
)
_SECTION = Section("review", Message("review_nav"), Message("review_title"))


def lead_figure(card: Scorecard) -> LeadFigure | None:
    """The corrected total, to show under the headline."""
    review = _review_of(card)
    if not review or review.corrected_total is None:
        return None
    name = Message("review_corrected_total")
    interval = total_span(review.corrected_total_interval)
    return LeadFigure("corrected", name, total(review.corrected_total), interval)


def extra_sheets(card: Scorecard, note: str, *, comments: bool) -> list[Table]:
    """The workbook's sheet of people's grades."""
    review = _review_of(card)
    return [_grades_sheet(review, note, comments=comments)] if review else []


def measures_judge(card: Scorecard) -> bool:
    """Whether the report compares the judge with people."""
    review = _review_of(card)
    return bool(review and review.agreement)


@table("corrected", 40, main=True, page=OnPage(_SECTION, 10, wide=True))
def corrected_table(card: Scorecard) -> Grid | None:
    """The judge's scores beside the estimates of people's."""
    review = _review_of(card)
    if not review or not review.corrected:
        return None
    rows: list[Sequence[Cell]] = [
        (
            type_name(kind),
            percent(card.types[kind].score),
            percent(part.score),
            percent_span(part.interval),
            count(part.answers),
        )
        for kind, part in review.corrected.items()
    ]
    if review.corrected_total is not None:
        ends = total_span(review.corrected_total_interval)
        rows.append((TOTAL, total(card.total), total(review.corrected_total), ends, ""))
    notes = [Message("review_corrected_note")]
    header = (
        "",
        Message("review_judge"),
        Message("review_corrected"),
        INTERVAL,
        Message("review_answer_count"),
    )
    title = Message("review_corrected_title")
    return Grid(title, header, rows, notes).without_empty_columns()


@table("agreement", 50, page=OnPage(_SECTION, 20, wide=True))
def agreement_table(card: Scorecard) -> Grid | None:
    """The judge's agreement with people."""
    review = _review_of(card)
    if not review or not review.agreement:
        return None
    rows = [
        row
        for k, part in review.agreement.items()
        for row in _agreement_rows([_type_and_scale(k)], part)
    ]
    raters = [f"{name} ({answers:,})" for name, answers in review.raters.items()]
    notes = [Message("review_agreement_note", raters=raters)]
    others = sum(part.other_models for part in review.agreement.values())
    if others:
        notes.append(Message("review_other_models_note", count=others))
    if any(answer.number is None for answer in review.answers):
        notes.append(Message("review_picked_note"))
    header = (TYPE, Message("answers"), *_FIGURE_HEADINGS)
    title = Message("review_agreement_title")
    return Grid(title, header, rows, notes)


@table("rater_agreement", 60, page=OnPage(_SECTION, 30, wide=True))
def raters_table(card: Scorecard) -> Grid | None:
    """The raters' agreement with each other."""
    review = _review_of(card)
    if not review or not review.between_raters:
        return None
    rows = [
        row
        for pair in review.between_raters
        for row in _agreement_rows([" / ".join(pair.raters), type_label(pair.type)], pair)
    ]
    note = Message("review_raters_note")
    header = (Message("review_raters"), TYPE, Message("answers"), *_FIGURE_HEADINGS)
    title = Message("review_raters_title")
    return Grid(title, header, rows, [note], labels=2)


@table("disagreements", 70, page=OnPage(_SECTION, 40, wide=True))
def disagreements_table(card: Scorecard) -> Grid | None:
    """The answers on which the judge and people differ most."""
    review = _review_of(card)
    if not review or not review.disagreements:
        return None
    rows = [
        (
            answer.id,
            _whose(answer),
            count(answer.number),
            points(answer.judge),
            ", ".join(map(points, answer.grades.values())),
            Figure(answer.gap, "+.1f"),
            count(answer.type.max_points),
        )
        for answer in review.disagreements
    ]
    header = (
        Message("review_question"),
        Message("review_answer_of"),
        Message("review_row_number"),
        Message("review_judge"),
        Message("review_people"),
        Message("review_gap"),
        Message("review_out_of"),
    )
    title = Message("review_disagreements_title")
    comments = [
        f"{answer.id} · {rater}: {excerpt(comment, 300)}"
        for answer in review.disagreements
        for rater, comment in answer.comments.items()
    ]
    return Grid(title, header, rows, labels=2, comments=comments).without_empty_columns()


def sample_table(sample: ReviewSample) -> Grid:
    """What was drawn, and what precision that buys."""

    def margin(run: Forecast, kind: QuestionType) -> str:
        return f"±{run.margins[kind]:.1f}" if kind in run.margins else ABSENT

    runs = sample.forecasts
    rows = [
        (
            run.name,
            *(count(run.drawn.get(kind)) for kind in JUDGED_TYPES),
            *(margin(run, kind) for kind in JUDGED_TYPES),
            ABSENT if run.total_margin is None else f"±{run.total_margin:.1f}",
        )
        for run in runs
    ]
    notes = [
        "±: about how closely the corrected scores will give people's own, 19 times in 20, in "
        "points out of 100, if every row is graded. A weak judge widens it, and four times the "
        "answers would halve it. A report's intervals also allow for the choice of questions."
    ]
    if any(run.drawn.keys() - run.margins.keys() for run in runs):
        notes.append(
            f"A type with under {FEWEST_GRADES} of a run's own answers gets agreement and no "
            f"corrected score. Draw {ENOUGH_FOR_A_RUN * len(runs):,} answers to correct them all."
        )
    ungraded = [run.name for run in runs if not run.is_graded]
    if ungraded:
        notes.append(
            f"No judge has graded all of {', '.join(ungraded)}. A corrected score needs that."
        )
    labels = [kind.label for kind in JUDGED_TYPES]
    header = ("Run", *(f"{label} answers" for label in labels), *labels, "Total")
    return Grid(f"A random sample of {len(sample.rows):,} answers", header, rows, notes)


def _review_of(card: Scorecard) -> Review | None:
    review = getattr(card, "review", None)
    return Review.model_validate(review) if review else None


def _agreement_rows(labels: Sequence[Cell], found: PairAgreement) -> list[Sequence[Cell]]:
    """A row of figures, and under it their intervals."""
    shown = found.shown_figures()
    values = [Figure(figure.value, figure.pattern) for figure in shown]
    spans = [figure.interval_text(ABSENT) for figure in shown]
    figures: Sequence[Cell] = (*labels, count(found.answers), *values)
    under: Sequence[Cell] = (*[""] * (len(labels) - 1), INTERVAL, "", *spans)
    return [figures, under] if found.bias_interval else [figures]


def _type_and_scale(kind: QuestionType) -> Message:
    return Message("review_type_and_scale", type=kind, top=kind.max_points)


def _whose(answer: ReviewedAnswer) -> Message:
    return Message("review_this_run") if answer.own else Message("review_other_run")


def _grades_sheet(review: Review, note: str, *, comments: bool) -> Table:
    """Every grade that a person gave, beside the judge's."""

    def row(answer: ReviewedAnswer, rater: str) -> Sequence[str | float | None]:
        whose = _whose(answer).english
        comment = answer.comments.get(rater) if comments else None
        grades = answer.type.max_points, answer.judge, answer.grades[rater]
        return answer.id, answer.type.label, whose, answer.number, rater, *grades, comment

    widths = {"Id": 10, "Type": 6, "Answer of": 12, "No. in the sheet": 16, "Rater": 20}
    widths |= {"Possible": 9, "Judge's grade": 14, "Rater's grade": 14, "Comment": 60}
    rows = (row(answer, rater) for answer in review.answers for rater in answer.grades)
    return Table("Review", list(widths), rows, tuple(widths.values()), note)
