"""The tables about how a run was made: its model, data and settings, and its judge."""

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.features import provided
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import AgreementResult, Check, ProbeResult
from pediabench_lm.core.records import Edition
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span, total
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.headline import confirmed_types, model_name, scorer_name
from pediabench_lm.report.wording import (
    INTERVAL,
    JUDGE,
    SCORING,
    SUB_SCORE_LABELS,
    TYPE,
    WEIGHTS,
    type_label,
    type_labels,
)
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.weights import UNWEIGHTED

_DATA: dict[Edition, Message] = {
    "official": Message("official_data"),
    "modified": Message("modified_data_label"),
    "demo": Message("demo_set_label"),
}
_PASS, _FAIL = Message("pass"), Message("fail")


@table("judge_check", 270, page=OnPage("diagnostics", 150, wide=True))
def judge_check_table(card: Scorecard) -> Grid | None:
    origin = card.provenance
    check = origin.judge_check
    if not check or check.judge != origin.judge:
        return None
    rows = [_check_row(part) for part in check.probes.checks] if check.probes else []
    rows += [row for part in check.agreement for row in _agreement_rows(part)]
    notes = [*([_conclusion(check.probes)] if check.probes else [])]
    if check.agreement:
        notes.append(Message("people_grades_those_given_note"))
    header = (
        Message("check"),
        Message("result"),
        Message("measured"),
        Message("passes_at"),
    )
    title = Message("judge_check")
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


def _check_row(check: Check) -> tuple[Cell, ...]:
    return (
        Message("check_" + check.name.replace(" ", "_")),
        ABSENT if check.value is None else _PASS if check.passed else _FAIL,
        percent(check.value),
        f"{'≥' if check.is_minimum else '≤'} {percent(check.limit)}",
    )


def _agreement_rows(part: AgreementResult) -> list[tuple[Cell, ...]]:
    data, top = _DATA[part.edition], part.type.max_points
    figures = {
        Message("weighted_kappa"): (part.kappa, part.kappa_interval),
        Message("bias_points", top=top): (part.bias, part.bias_interval),
    }
    return [
        (
            Message(
                "against_people_answers", name=name, answers=part.answers, type=part.type, data=data
            ),
            "",
            f"{total(value)} ({', '.join(map(total, ends))})" if ends else total(value),
            "",
        )
        for name, (value, ends) in figures.items()
    ]


def _conclusion(probes: ProbeResult) -> Message:
    if probes.failed:
        result = Message("failed_do_not_trust")
    elif probes.passed:
        result = Message("passed_does_not_show_note")
    else:
        result = Message("inconclusive_too_few_questions_note")
    data = _DATA[probes.edition]
    return Message(
        "graded_answers_known_quality_note", result=result, questions=probes.questions, data=data
    )


GRADERS = {
    "jury": Message("jury"),
    "people": Message("people"),
    "rule": Message("rule_empty_answer_earns"),
}


@table("judge", 260, page=OnPage("diagnostics", 120))
def judge_table(card: Scorecard) -> Grid | None:
    judge = card.provenance.judge
    if not judge:
        return None
    rows: list[tuple[Cell, Cell]] = [(JUDGE, judge.name)]
    rows += judge.settings.items()
    for name, grades in card.graded_by.items():
        by = GRADERS.get(name, name)
        rows.append((Message("grades", by=by), count(grades)))
    for kind, part in card.types.items():
        for name, mean in part.sub_scores.items():
            sub = SUB_SCORE_LABELS.get(name, name)
            label = Message("mean_sub_score", type=kind, name=sub)
            rows.append((label, f"{total(mean)} / {kind.max_points}"))
    note = Message("how_well_judge_agrees_note")
    check = card.provenance.judge_check
    by_feature = any(measures(card) for measures in provided("report_tables", "measures_judge"))
    is_measured = by_feature or (check and check.agreement)
    notes = [] if judge.backend == "people" or is_measured else [note]
    return Grid(Message("grading_essays_cases"), (), rows, notes, 2)


@table("harm", 280, terminal=60, page=OnPage("diagnostics", 130))
def harm_table(card: Scorecard) -> Grid | None:
    rows = [
        (
            type_label(kind),
            f"{h.flagged:,} / {h.answers:,}",
            percent(h.share),
            percent_span(h.interval),
        )
        for kind, part in card.types.items()
        if (h := part.harmful)
    ]
    note = Message("judge_opinion_which_no_note")
    title = Message("answers_judge_flagged_harmful")
    header = (TYPE, Message("flagged"), Message("share_percent"), INTERVAL)
    return Grid(title, header, rows, [note]) if rows else None


@table("jury", 290, terminal=50, page=OnPage("diagnostics", 140))
def jury_table(card: Scorecard) -> Grid | None:
    if not card.jury:
        return None
    panels = card.jury.values()
    jurors = dict.fromkeys(name for panel in panels for name in panel.juror_scores)
    rows: list[tuple[Cell, ...]] = [
        (f"{name} (%)", *(percent(panel.juror_scores.get(name)) for panel in panels))
        for name in jurors
    ]
    rows += [
        (Message("answers"), *(count(panel.answers) for panel in panels)),
        (Message("mean_spread_points"), *(total(p.mean_spread) for p in panels)),
        (Message("disputed_answers"), *(count(panel.disputed) for panel in panels)),
    ]
    note = Message("answer_spread_highest_grade_note")
    header: tuple[Cell, ...] = ("", *map(type_label, card.jury))
    return Grid(Message("jury_disagreement"), header, rows, [note])


_EDITIONS = {
    "official": Message("official_workbooks"),
    "modified": Message("modified_workbooks"),
    "demo": Message("report_demo_set"),
}
_NOT_RECORDED = Message("how_model_was_asked_note")


def weights_name(card: Scorecard) -> Message:
    if card.weighting == UNWEIGHTED.source:
        return Message("none_unweighted_so_every_note")
    return Message("weighted_by", source=card.weighting)


def _data_name(card: Scorecard) -> Message:
    edition = _EDITIONS[card.edition]
    if not card.provenance.unconfirmed_types:
        return edition
    own = Message("sheet_own_rows_not_note")
    if not confirmed_types(card):
        return own
    known, unknown = (
        type_labels(confirmed_types(card)),
        type_labels(card.provenance.unconfirmed_types),
    )
    return Message(
        "known_edition_unknown_own", known=known, edition=edition, unknown=unknown, own=own
    )


@table("setup", 320, caveats="none")
def setup_table(card: Scorecard) -> Grid:
    origin = card.provenance
    rows: list[tuple[Cell, Cell | None]] = [
        (Message("model"), model_name(card)),
        (Message("revision"), origin.model.revision),
        (Message("backend"), origin.model.backend),
        (Message("data"), _data_name(card)),
        (WEIGHTS, weights_name(card)),
    ]
    conditions = Conditions.of(origin, origin.setups)
    rows += [(type_label(kind), conditions.describe(kind)) for kind in origin.setups]
    if unknown := [
        k for k, part in card.types.items() if part.questions and k not in origin.setups
    ]:
        rows.append((type_labels(unknown), _NOT_RECORDED))
    rows += [
        (SCORING, scorer_name(card)),
        (Message("software"), ", ".join(map(" ".join, origin.versions.items()))),
        (Message("bootstrap_seed"), str(card.bootstrap_seed)),
    ]
    known = [(name, value) for name, value in rows if value]
    return Grid(Message("setup"), (), known, labels=2)
