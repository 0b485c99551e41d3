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

_EDITIONS_IN_SENTENCE: dict[Edition, Message] = {
    "official": Message("on_official_data"),
    "modified": Message("on_modified_data"),
    "demo": Message("on_demo_data"),
    "own": Message("on_own_data"),
}
_EDITIONS = {
    "official": Message("setup_data_official"),
    "modified": Message("setup_data_modified"),
    "demo": Message("setup_data_demo"),
}
# The graders that are no single model, by a verdict's `judge`.
GRADERS = {
    "jury": Message("grader_jury"),
    "people": Message("grader_people"),
    "rule": Message("grader_rule"),
}


@table("judge", 260, page=OnPage("diagnostics", 120))
def judge_table(card: Scorecard) -> Grid | None:
    """Who graded the essays and cases, and the mean sub-scores."""
    judge = card.provenance.judge
    if not judge:
        return None
    rows: list[tuple[Cell, Cell]] = [(JUDGE, judge.name)]
    rows += judge.settings.items()
    for name, grades in card.graded_by.items():
        rows.append((Message("grades_by", grader=GRADERS.get(name, name)), count(grades)))
    for kind, part in card.types.items():
        for name, mean in part.sub_scores.items():
            label = Message("mean_sub_score", type=kind, name=SUB_SCORE_LABELS.get(name, name))
            rows.append((label, f"{total(mean)} / {kind.max_points}"))
    notes = []
    if judge.backend != "people" and not _is_compared_with_people(card):
        notes.append(Message("agreement_unmeasured_note"))
    return Grid(Message("grading_title"), (), rows, notes, labels=2)


@table("judge_check", 270, page=OnPage("diagnostics", 150, wide=True))
def judge_check_table(card: Scorecard) -> Grid | None:
    """What `judge-check` found about this run's judge."""
    provenance = card.provenance
    check = provenance.judge_check
    if not check or check.judge != provenance.judge:
        return None
    rows: list[tuple[Cell, ...]] = []
    notes = []
    if check.probes:
        rows += map(_check_row, check.probes.checks)
        notes.append(_conclusion(check.probes))
    for part in check.agreement:
        rows += _agreement_rows(part)
    if check.agreement:
        notes.append(Message("people_grades_note"))
    header = (
        Message("judge_check_name"),
        Message("judge_check_result"),
        Message("judge_check_measured"),
        Message("judge_check_limit"),
    )
    title = Message("judge_check_title")
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


@table("harm", 280, page=OnPage("diagnostics", 130))
def harm_table(card: Scorecard) -> Grid | None:
    """How many answers the judge flagged as harmful."""
    rows = []
    for kind, part in card.types.items():
        harm = part.harmful
        if harm:
            flagged = f"{harm.flagged:,} / {harm.answers:,}"
            rows.append(
                (type_label(kind), flagged, percent(harm.share), percent_span(harm.interval))
            )
    note = Message("harm_note")
    title = Message("harm_title")
    header = (TYPE, Message("harm_flagged"), Message("share_percent"), INTERVAL)
    return Grid(title, header, rows, [note]) if rows else None


@table("jury", 290, page=OnPage("diagnostics", 140))
def jury_table(card: Scorecard) -> Grid | None:
    """Each juror's own scores, and how far the jurors disagree."""
    if not card.jury:
        return None
    juries = card.jury.values()
    jurors = dict.fromkeys(name for jury in juries for name in jury.juror_scores)
    rows: list[tuple[Cell, ...]] = [
        (f"{name} (%)", *(percent(jury.juror_scores.get(name)) for jury in juries))
        for name in jurors
    ]
    rows += [
        (Message("answers"), *(count(jury.answers) for jury in juries)),
        (Message("jury_mean_spread"), *(total(jury.mean_spread) for jury in juries)),
        (Message("jury_disputed"), *(count(jury.disputed) for jury in juries)),
    ]
    note = Message("jury_note")
    header: tuple[Cell, ...] = ("", *map(type_label, card.jury))
    return Grid(Message("jury_title"), header, rows, [note])


@table("setup", 320, caveats="none")
def setup_table(card: Scorecard) -> Grid:
    """The model, the data, how each type was asked, and the software."""
    provenance = card.provenance
    rows: list[tuple[Cell, Cell | None]] = [
        (Message("model"), model_name(card)),
        (Message("setup_revision"), provenance.model.revision),
        (Message("setup_backend"), provenance.model.backend),
        (Message("setup_data"), _data_name(card)),
        (WEIGHTS, weights_name(card)),
    ]
    conditions = Conditions.of(provenance, provenance.setups)
    rows += [(type_label(kind), conditions.describe(kind)) for kind in provenance.setups]
    asked = [kind for kind, part in card.types.items() if part.questions]
    unknown = [kind for kind in asked if kind not in provenance.setups]
    if unknown:
        rows.append((type_labels(unknown), Message("setup_not_recorded")))
    software = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    rows += [
        (SCORING, scorer_name(card)),
        (Message("setup_software"), software),
        (Message("setup_seed"), str(card.bootstrap_seed)),
    ]
    known = [(name, value) for name, value in rows if value]
    return Grid(Message("setup_title"), (), known, labels=2)


def weights_name(card: Scorecard) -> Message:
    """Say whether the scores are weighted by difficulty, and from what."""
    if card.weighting == UNWEIGHTED.source:
        return Message("not_weighted")
    return Message("weighted_by", source=card.weighting)


def _is_compared_with_people(card: Scorecard) -> bool:
    """Whether the judge's check, or a feature's table, sets the judge's grades beside people's."""
    check = card.provenance.judge_check
    if check and check.agreement:
        return True
    return any(measures(card) for measures in provided("report_tables", "measures_judge"))


def _check_row(check: Check) -> tuple[Cell, ...]:
    name = Message("check_" + check.name.replace(" ", "_"))
    result: Cell = ABSENT
    if check.value is not None:
        result = Message("pass") if check.passed else Message("fail")
    sign = "≥" if check.is_minimum else "≤"
    return name, result, percent(check.value), f"{sign} {percent(check.limit)}"


def _agreement_rows(part: AgreementResult) -> list[tuple[Cell, ...]]:
    data = _EDITIONS_IN_SENTENCE[part.edition]
    figures = (
        (Message("weighted_kappa"), part.kappa, part.kappa_interval),
        (Message("bias_points", top=part.type.max_points), part.bias, part.bias_interval),
    )
    rows: list[tuple[Cell, ...]] = []
    for name, value, ends in figures:
        label = Message(
            "figure_against_people", name=name, answers=part.answers, type=part.type, data=data
        )
        measured = f"{total(value)} ({total(ends[0])}, {total(ends[1])})" if ends else total(value)
        rows.append((label, "", measured, ""))
    return rows


def _conclusion(probes: ProbeResult) -> Message:
    if probes.failed:
        result = Message("probes_failed")
    elif probes.passed:
        result = Message("probes_passed")
    else:
        result = Message("probes_inconclusive")
    data = _EDITIONS_IN_SENTENCE[probes.edition]
    return Message("probes_note", result=result, questions=probes.questions, data=data)


def _data_name(card: Scorecard) -> Message:
    data = card.provenance.data
    if data.is_own:
        return Message("setup_data_own", name=data.name, fingerprint=data.fingerprint)
    edition = _EDITIONS[card.edition]
    if not card.provenance.unconfirmed_types:
        return edition
    own_rows = Message("setup_data_own_rows")
    if not confirmed_types(card):
        return own_rows
    return Message(
        "setup_data_mixed",
        confirmed=type_labels(confirmed_types(card)),
        edition=edition,
        unconfirmed=type_labels(card.provenance.unconfirmed_types),
        own_rows=own_rows,
    )
