"""People's grades in a report's tables, and the table that `pediabench review` shows."""

from collections.abc import Mapping, Sequence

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
from pediabench_lm.review.records import PairAgreement, RaterAgreement, Review, ReviewedAnswer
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
    raters = [f"{name} ({answers:,})" for name, answers in review.raters.items()]
    notes = [Message("review_agreement_note", raters=raters)]
    others = sum(part.other_models for part in review.agreement.values())
    if others:
        notes.append(Message("review_other_models_note", count=others))
    unjudged = sum(answer.judge is None and not answer.own for answer in review.answers)
    if unjudged:
        notes.append(Message("review_other_judge", count=unjudged))
    if any(answer.number is None for answer in review.answers):
        notes.append(Message("review_picked_note"))
    return judge_grid(review.agreement, notes)


@table("rater_agreement", 60, page=OnPage(_SECTION, 30, wide=True))
def raters_table(card: Scorecard) -> Grid | None:
    """The raters' agreement with each other."""
    review = _review_of(card)
    return raters_grid(review.between_raters) if review and review.between_raters else None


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


def judge_grid(types: Mapping[QuestionType, PairAgreement], notes: Sequence[Cell] = ()) -> Grid:
    """A judge's agreement with people, in a report or in `judge-check`."""
    rows = []
    for kind, part in types.items():
        name = Message("review_type_and_scale", type=kind, top=kind.max_points)
        rows += _agreement_rows([name], part)
    header = (TYPE, Message("answers"), *_FIGURE_HEADINGS)
    return Grid(Message("review_agreement_title"), header, rows, notes)


def raters_grid(pairs: Sequence[RaterAgreement]) -> Grid:
    """The raters' agreement with each other, in a report or in `judge-check`."""
    rows = []
    for pair in pairs:
        rows += _agreement_rows([" / ".join(pair.raters), type_label(pair.type)], pair)
    header = (Message("review_raters"), TYPE, Message("answers"), *_FIGURE_HEADINGS)
    notes = [Message("review_raters_note")]
    return Grid(Message("review_raters_title"), header, rows, notes, labels=2)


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
    shown = [
        (found.kappa, found.kappa_interval, ".2f"),
        (found.spearman, found.spearman_interval, ".2f"),
        (found.mean_error, found.mean_error_interval, ".2f"),
        (found.bias, found.bias_interval, "+.2f"),
    ]
    values = [Figure(value, pattern) for value, _, pattern in shown]
    spans = [
        f"[{ends[0]:{pattern}}, {ends[1]:{pattern}}]" if ends else ABSENT
        for _, ends, pattern in shown
    ]
    figures: Sequence[Cell] = (*labels, count(found.answers), *values)
    under: Sequence[Cell] = (*[""] * (len(labels) - 1), INTERVAL, "", *spans)
    return [figures, under] if found.bias_interval else [figures]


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
