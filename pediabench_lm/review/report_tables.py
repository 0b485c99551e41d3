"""People's grades in a report: corrected scores, agreement and the largest disagreements."""

from collections.abc import Sequence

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
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.places import LeadFigure, OnPage, Section, table
from pediabench_lm.report.wording import (
    INTERVAL,
    TOTAL,
    TYPE,
    Words,
    type_label,
    type_name,
)
from pediabench_lm.review.records import Review, ReviewedAnswer
from pediabench_lm.review.sample import ENOUGH_FOR_A_RUN, FEWEST_GRADES, Forecast, ReviewSample
from pediabench_lm.review.statistics import PairAgreement
from pediabench_lm.scoring.scorecard import Scorecard

_JUDGE, _PEOPLE = Words("Judge", "评分模型"), Words("People", "人工")
_ANSWERS = Words("Answers", "答案数")
_THIS_RUN, _OTHER_RUN = Words("this run", "本次评测"), Words("another run", "其他评测")
_FIGURES = {
    "kappa": (Words("Weighted kappa", "加权 kappa"), ".2f"),
    "spearman": (Words("Spearman", "Spearman 相关"), ".2f"),
    "mean_error": (Words("Mean error", "平均误差"), ".2f"),
    "bias": (Words("Bias", "偏差"), "+.2f"),
}


_SECTION = Section("review", Words("Review", "人工复核"), Words("People's grades", "人工复核"))


def review_of(card: Scorecard) -> Review | None:
    review = getattr(card, "review", None)
    return Review.model_validate(review) if review else None


def lead_figure(card: Scorecard) -> LeadFigure | None:
    review = review_of(card)
    if not review or review.corrected_total is None:
        return None
    name = Words("Estimated total if people had graded", "若由人工评分，总分估计为")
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
    notes = [
        Words(
            "Corrected: an estimate, out of 100, of what these raters would have given all the "
            "answers. Its interval includes the review's own error. Rankings do not use it.",
            "校正后：估计这些评分人若评完全部答案会给出的成绩（满分 100）。"
            "区间已包含抽样复核本身的误差。排名不使用该估计值。",
        )
    ]
    header = (
        "",
        _JUDGE,
        Words("Corrected", "校正后"),
        INTERVAL,
        Words("Answers reviewed", "复核的答案数"),
    )
    title = Words("Scores corrected by people's grades", "按人工评分校正的成绩")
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


def _scale(kind: QuestionType) -> Words:
    top = kind.max_points
    return Words(f"{kind.label} (0-{top})", f"{kind.chinese}（0–{top} 分）")


@table("agreement", 50, terminal=100, page=OnPage(_SECTION, 20, wide=True))
def agreement_table(card: Scorecard) -> Grid | None:
    review = review_of(card)
    if not review or not review.agreement:
        return None
    rows = [
        row for k, part in review.agreement.items() for row in agreement_rows([_scale(k)], part)
    ]
    raters = [f"{name} ({answers:,})" for name, answers in review.raters.items()]
    notes = [
        Words(
            "The judge against the raters' mean grade of each answer. Error and bias are in "
            "points, and a bias above 0 means that the judge is the more generous. Raters, with "
            f"the answers that each graded: {', '.join(raters)}.",
            "评分模型的给分与各评分人的平均给分相比。"
            "误差和偏差以分为单位，偏差大于 0 表示评分模型给分更宽。"
            f"评分人及其所评的答案数：{'、'.join(raters)}。",
        )
    ]
    if others := sum(part.other_models for part in review.agreement.values()):
        notes.append(
            Words(
                f"{others:,} of these answers are other models'.",
                f"其中 {others:,} 个是其他模型的回答。",
            )
        )
    if any(answer.number is None for answer in review.answers):
        notes.append(
            Words(
                "Some answers were picked by hand, and raters may have seen the judge's grade.",
                "部分答案是自行挑选的，评分人可能看到过评分模型的给分。",
            )
        )
    header = (TYPE, _ANSWERS, *(name for name, _ in _FIGURES.values()))
    title = Words("The judge's agreement with people", "评分模型与人工评分的一致性")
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
    note = Words(
        "A judge cannot be expected to agree with people much better than they agree with each "
        "other. A bias above 0 means that the second rater is the more generous.",
        "不能指望评分模型与人的一致性远高于人与人之间的一致性。"
        "偏差大于 0 表示后一位评分人给分更宽。",
    )
    header = (Words("Raters", "评分人"), TYPE, _ANSWERS, *(name for name, _ in _FIGURES.values()))
    title = Words("The raters' agreement with each other", "评分人之间的一致性")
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
        Words("Question", "题目"),
        Words("Answer of", "回答来自"),
        Words("No. in the sheet", "复核表序号"),
        _JUDGE,
        _PEOPLE,
        Words("Judge less people", "模型减人工"),
        Words("Out of", "满分"),
    )
    title = Words("The largest disagreements", "分歧最大的答案")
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
