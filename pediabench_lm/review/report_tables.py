"""People's grades in a report: corrected scores, agreement and the largest disagreements."""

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
from pediabench_lm.report.wording import (
    INTERVAL,
    TOTAL,
    TYPE,
    type_label,
    type_name,
)
from pediabench_lm.review.records import Review, ReviewedAnswer
from pediabench_lm.review.sample import ENOUGH_FOR_A_RUN, FEWEST_GRADES, Forecast, ReviewSample
from pediabench_lm.review.statistics import PairAgreement
from pediabench_lm.scoring.scorecard import Scorecard

_JUDGE, _PEOPLE = Message("review_judge"), Message("people_label")
_ANSWERS = Message("answers")
_THIS_RUN, _OTHER_RUN = Message("run"), Message("another_run")
_FIGURES = {
    "kappa": (Message("weighted_kappa"), ".2f"),
    "spearman": (Message("spearman"), ".2f"),
    "mean_error": (Message("mean_error"), ".2f"),
    "bias": (Message("bias"), "+.2f"),
}


_SECTION = Section("review", Message("review"), Message("people_grades"))


def review_of(card: Scorecard) -> Review | None:
    review = getattr(card, "review", None)
    return Review.model_validate(review) if review else None


def lead_figure(card: Scorecard) -> LeadFigure | None:
    review = review_of(card)
    if not review or review.corrected_total is None:
        return None
    name = Message("estimated_total_if_people")
    interval = total_span(review.corrected_total_interval)
    return LeadFigure("corrected", name, total(review.corrected_total), interval)


def extra_sheets(card: Scorecard, note: str, *, comments: bool) -> list[Table]:
    review = review_of(card)
    return [review_sheet(review, note, comments=comments)] if review else []


def measures_judge(card: Scorecard) -> bool:
    review = review_of(card)
    return bool(review and review.agreement)


@table("corrected", 40, terminal=160, page=OnPage(_SECTION, 10, wide=True))
def corrected_table(card: Scorecard) -> Grid | None:
    review = review_of(card)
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
    notes = [Message("corrected_estimate_out_100_note")]
    header = (
        "",
        _JUDGE,
        Message("corrected"),
        INTERVAL,
        Message("answers_reviewed"),
    )
    title = Message("scores_corrected_people_grades")
    return Grid(title, header, rows, notes).without_empty_columns()


def agreement_rows(labels: Sequence[Cell], found: PairAgreement) -> list[Sequence[Cell]]:
    """The figures, and under them their intervals."""
    values, spans = [], []
    for name, (_, pattern) in _FIGURES.items():
        values.append(Figure(getattr(found, name), pattern))
        ends = [format(end, pattern) for end in getattr(found, f"{name}_interval") or ()]
        spans.append(f"[{', '.join(ends)}]" if ends else ABSENT)
    figures: Sequence[Cell] = (*labels, count(found.answers), *values)
    under: Sequence[Cell] = (*[""] * (len(labels) - 1), INTERVAL, "", *spans)
    return [figures, under] if found.bias_interval else [figures]


def _scale(kind: QuestionType) -> Message:
    top = kind.max_points
    return Message("label_0", type=kind, top=top)


@table("agreement", 50, terminal=100, page=OnPage(_SECTION, 20, wide=True))
def agreement_table(card: Scorecard) -> Grid | None:
    review = review_of(card)
    if not review or not review.agreement:
        return None
    rows = [
        row for k, part in review.agreement.items() for row in agreement_rows([_scale(k)], part)
    ]
    raters = [f"{name} ({answers:,})" for name, answers in review.raters.items()]
    notes = [Message("agreement_note", raters=raters)]
    if others := sum(part.other_models for part in review.agreement.values()):
        notes.append(Message("these_answers_other_models", others=others))
    if any(answer.number is None for answer in review.answers):
        notes.append(Message("some_answers_were_picked_note"))
    header = (TYPE, _ANSWERS, *(name for name, _ in _FIGURES.values()))
    title = Message("judge_agreement_people")
    return Grid(title, header, rows, notes)


@table("rater_agreement", 60, terminal=90, page=OnPage(_SECTION, 30, wide=True))
def raters_table(card: Scorecard) -> Grid | None:
    review = review_of(card)
    if not review or not review.between_raters:
        return None
    rows = [
        row
        for pair in review.between_raters
        for row in agreement_rows([" / ".join(pair.raters), type_label(pair.type)], pair)
    ]
    note = Message("judge_cannot_expected_agree_note")
    header = (Message("raters"), TYPE, _ANSWERS, *(name for name, _ in _FIGURES.values()))
    title = Message("raters_agreement_each_other")
    return Grid(title, header, rows, [note], labels=2)


@table("disagreements", 70, terminal=80, page=OnPage(_SECTION, 40, wide=True))
def disagreements_table(card: Scorecard) -> Grid | None:
    review = review_of(card)
    if not review or not review.disagreements:
        return None
    rows = [
        (
            answer.id,
            _THIS_RUN if answer.own else _OTHER_RUN,
            count(answer.number),
            points(answer.judge),
            ", ".join(map(points, answer.grades.values())),
            Figure(answer.gap, "+.1f"),
            count(answer.type.max_points),
        )
        for answer in review.disagreements
    ]
    header = (
        Message("question"),
        Message("answer"),
        Message("no_sheet"),
        _JUDGE,
        _PEOPLE,
        Message("judge_less_people"),
        Message("out"),
    )
    title = Message("largest_disagreements")
    comments = [
        f"{answer.id} · {rater}: {excerpt(comment, 300)}"
        for answer in review.disagreements
        for rater, comment in answer.comments.items()
    ]
    return Grid(title, header, rows, labels=2, comments=comments).without_empty_columns()


def review_sheet(review: Review, note: str, *, comments: bool) -> Table:
    """Every grade that a person gave, beside the judge's."""

    def row(answer: ReviewedAnswer, rater: str) -> Sequence[str | float | None]:
        whose = (_THIS_RUN if answer.own else _OTHER_RUN).english
        comment = answer.comments.get(rater) if comments else None
        grades = answer.type.max_points, answer.judge, answer.grades[rater]
        return answer.id, answer.type.label, whose, answer.number, rater, *grades, comment

    widths = {"Id": 10, "Type": 6, "Answer of": 12, "No. in the sheet": 16, "Rater": 20}
    widths |= {"Possible": 9, "Judge's grade": 14, "Rater's grade": 14, "Comment": 60}
    rows = (row(answer, rater) for answer in review.answers for rater in answer.grades)
    return Table("Review", list(widths), rows, tuple(widths.values()), note)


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
    if ungraded := [run.name for run in runs if not run.is_graded]:
        notes.append(
            f"No judge has graded all of {', '.join(ungraded)}. A corrected score needs that."
        )
    labels = [kind.label for kind in JUDGED_TYPES]
    header = ("Run", *(f"{label} answers" for label in labels), *labels, "Total")
    return Grid(f"A random sample of {len(sample.rows):,} answers", header, rows, notes)
