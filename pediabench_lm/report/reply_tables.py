"""The tables about replies: how they ended and were read, and how sure the model was."""

from collections.abc import Mapping

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, OBJECTIVE_TYPES, QuestionType
from pediabench_lm.extract.reading import Rule
from pediabench_lm.report import figures
from pediabench_lm.report.figures import ABSENT, Figure, count, percent, percent_span, signed
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.wording import INTERVAL, QUESTIONS, SCORE, STRICT, TYPE, type_label
from pediabench_lm.scoring.caveats import missing_counts
from pediabench_lm.scoring.diagnostics import NONE, SEVERAL
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import Scorecard, TypeScore

RULE_LABELS: Mapping[Rule, Message] = {
    "alone": Message("answer_alone"),
    "opening": Message("reply_opening"),
    "declared": Message("declared_answer"),
    "described": Message("description"),
    "reviewed": Message("review_options"),
    "restated": Message("statement_said_again_negated"),
    "implied": Message("implied_answer"),
    "by_question": Message("paired_question_text"),
    "by_number": Message("paired_number"),
    "by_order": Message("paired_position"),
    "judge": Message("judge_where_rules_found"),
    "conflict": Message("no_answer_contradicts_itself"),
    "cut_off": Message("no_answer_cut_off"),
    "none": Message("no_answer_found"),
}
_FORMATS = {
    "alone": Message("answer_nothing_else"),
    "first": Message("answer_first"),
    "last": Message("answer_on_last_line"),
    None: Message("reordering_candidates"),
}


@table("rules", 210, page=OnPage("diagnostics", 90))
def rules_table(card: Scorecard) -> Grid | None:
    parts = {kind: card.types[kind] for kind in OBJECTIVE_TYPES if card.types[kind].rules}
    rows: list[tuple[Cell, ...]] = [
        (label, *(count(part.rules.get(rule)) for part in parts.values()))
        for rule, label in RULE_LABELS.items()
        if any(rule in part.rules for part in parts.values())
    ]
    header = (Message("read_from"), *map(type_label, parts))
    return Grid(Message("how_replies_were_read"), header, rows) if rows else None


@table("strict", 200, page=OnPage("scores", 20, wide=True))
def strict_table(card: Scorecard) -> Grid | None:
    rows: list[tuple[Cell, ...]] = []
    for kind, part in card.types.items():
        if asked := part.strict_format:
            how = _FORMATS[asked.place], f"{asked.followed:,} / {part.questions:,}"
            strict = percent(asked.score), percent_span(asked.interval)
        elif part.strict_score is not None:
            how = _FORMATS[None], ABSENT
            strict = percent(part.strict_score), percent_span(part.strict_interval)
        else:
            continue
        rows.append((type_label(kind), *how, percent(part.score), *strict))
    if not rows:
        return None
    notes = [Message("strict_counts_tof_mc_note")]
    if any(p.strict_format and k not in card.provenance.setups for k, p in card.types.items()):
        notes.append(Message("prompt_not_recorded_so_note"))
    header = (TYPE, Message("format"), Message("followed"), SCORE, STRICT, INTERVAL)
    title = Message("usual_strict_scores")
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


ACCURACY = Message("accuracy_percent")


_CONFIDENCE = Message("confidence_percent")


DIFFERENCE = Message("difference")


def signed_span(ends: Interval) -> Message:
    low, high = map(signed, ends)
    return Message("to", low=low, high=high)


@table("robustness_calibration", 150, terminal=120, page=OnPage("diagnostics", 30, wide=True))
def calibration_table(card: Scorecard) -> Grid | None:
    if not card.calibration:
        return None
    header = (
        TYPE,
        QUESTIONS,
        _CONFIDENCE,
        ACCURACY,
        DIFFERENCE,
        INTERVAL,
        Message("ece_percent"),
        Message("ece_chance_percent"),
        Message("brier"),
    )
    rows = [
        (
            type_label(kind),
            count(part.questions),
            percent(part.confidence),
            percent(part.accuracy),
            signed(part.overconfidence),
            signed_span(part.interval),
            percent(part.ece),
            percent(part.ece_by_chance),
            Figure(part.brier, ".3f"),
        )
        for kind, part in card.calibration.items()
    ]
    note = Message("confidence_chosen_option_share_note")
    return Grid(Message("calibration_probabilities"), header, rows, [note])


@table("robustness_bins", 160, page=OnPage("diagnostics", 40, wide=True))
def bins_table(card: Scorecard) -> Grid | None:
    if not card.calibration:
        return None
    rows = [
        (
            type_label(kind),
            f"{part.low:.0%}–{part.high:.0%}",
            count(part.questions),
            percent(part.confidence),
            percent(part.accuracy),
        )
        for kind, whole in card.calibration.items()
        for part in whole.bins
    ]
    header = (TYPE, Message("bin"), QUESTIONS, _CONFIDENCE, ACCURACY)
    return Grid(Message("accuracy_confidence"), header, rows, labels=2)


_CHOICES = {SEVERAL: Message("several"), NONE: Message("none")}


@table("replies", 170, terminal=40, page=OnPage("diagnostics", 50, wide=True))
def replies_table(card: Scorecard) -> Grid:
    missing = missing_counts(card.types, card.provenance)
    rows = [
        (
            type_label(kind),
            count(part.questions),
            count(missing.get(kind)),
            *_reply_counts(kind, part),
        )
        for kind, part in card.types.items()
    ]
    notes = [Message("missing_no_reply_so_note")]
    if not all(part.cut_off_known for part in card.types.values()):
        notes.append(Message("cut_off_counts_unknown_note"))
    header = (
        TYPE,
        Message("replies"),
        Message("missing_label"),
        Message("unanswered"),
        Message("report_ungraded"),
        Message("cut_off"),
        Message("blocked_label"),
    )
    columns = len(header) if any(part.blocked for part in card.types.values()) else -1
    rows = [row[:columns] for row in rows]
    return Grid(Message("replies_label"), header[:columns], rows, notes)


def _reply_counts(kind: QuestionType, part: TypeScore) -> tuple[Cell, ...]:
    if not part.questions:
        return (figures.ABSENT,) * 4
    cut_off: Cell = count(part.cut_off)
    if not part.cut_off_known:
        some = Message("at_least", cut_off=cut_off)
        cut_off = some if part.cut_off else Message("unknown_label")
    ungraded = count(part.ungraded if kind in JUDGED_TYPES else None)
    return count(part.unanswered), ungraded, cut_off, count(len(part.blocked))


@table("tof_choices", 180, page=OnPage("diagnostics", 70, chart="tof_choices"))
def tof_choices_table(card: Scorecard) -> Grid | None:
    return _choices_table(card, QuestionType.TOF)


@table("mc_choices", 190, page=OnPage("diagnostics", 80, chart="mc_choices"))
def mc_choices_table(card: Scorecard) -> Grid | None:
    return _choices_table(card, QuestionType.MC)


def _choices_table(card: Scorecard, kind: QuestionType) -> Grid | None:
    confusion = card.confusion.get(kind)
    if not confusion or not confusion.keys:
        return None
    note = Message("columns_what_model_chose_note")
    return Grid(
        Message("choices_against_keys", type=kind),
        (Message("key"), *(_CHOICES.get(choice, choice) for choice in confusion.choices)),
        [
            (key, *map(count, row))
            for key, row in zip(confusion.keys, confusion.counts, strict=True)
        ],
        [note],
    )
