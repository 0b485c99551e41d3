"""The tables about replies: how they ended and were read, and how sure the model was."""

from collections.abc import Mapping

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import JUDGED_TYPES, OBJECTIVE_TYPES, QuestionType
from pediabench_lm.extract.reading import Rule
from pediabench_lm.report.figures import ABSENT, Figure, count, percent, percent_span, signed
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.headline import types_of
from pediabench_lm.report.wording import INTERVAL, QUESTIONS, SCORE, STRICT, TYPE, type_label
from pediabench_lm.scoring.caveats import missing_counts
from pediabench_lm.scoring.diagnostics import NONE, SEVERAL
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import Scorecard, TypeScore

RULE_LABELS: Mapping[Rule, Message] = {
    "alone": Message("rule_alone"),
    "opening": Message("rule_opening"),
    "declared": Message("rule_declared"),
    "described": Message("rule_described"),
    "reviewed": Message("rule_reviewed"),
    "restated": Message("rule_restated"),
    "implied": Message("rule_implied"),
    "by_question": Message("rule_by_question"),
    "by_number": Message("rule_by_number"),
    "by_order": Message("rule_by_order"),
    "judge": Message("rule_judge"),
    "conflict": Message("rule_conflict"),
    "cut_off": Message("rule_cut_off"),
    "none": Message("rule_none"),
}
_FORMATS = {  # by where the prompt asks for the answer
    "alone": Message("format_alone"),
    "first": Message("format_first"),
    "last": Message("format_last"),
}
_CHOICES = {SEVERAL: Message("chose_several"), NONE: Message("chose_none")}
_CONFIDENCE = Message("confidence_percent")
_ACCURACY = Message("accuracy_percent")
DIFFERENCE = Message("difference")


@table("robustness_calibration", 150, page=OnPage("diagnostics", 30, wide=True))
def calibration_table(card: Scorecard) -> Grid | None:
    """How well the model's probabilities match its accuracy, by type."""
    if not card.calibration:
        return None
    header = (
        TYPE,
        QUESTIONS,
        _CONFIDENCE,
        _ACCURACY,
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
    note = Message("calibration_note")
    return Grid(Message("calibration_title"), header, rows, [note])


@table("robustness_bins", 160, page=OnPage("diagnostics", 40, wide=True))
def bins_table(card: Scorecard) -> Grid | None:
    """The accuracy in each range of confidence."""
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
    header = (TYPE, Message("confidence_bin"), QUESTIONS, _CONFIDENCE, _ACCURACY)
    return Grid(Message("confidence_bins_title"), header, rows, labels=2)


@table("replies", 170, page=OnPage("diagnostics", 50, wide=True))
def replies_table(card: Scorecard) -> Grid:
    """How many replies each type has, and how many are missing, unanswered or cut off."""
    missing = missing_counts(card.types, card.provenance)
    rows = [
        (
            type_label(kind),
            count(part.questions),
            count(missing.get(kind)),
            *_reply_counts(kind, part),
        )
        for kind, part in types_of(card).items()
    ]
    notes = [Message("replies_note")]
    if not all(part.cut_off_known for part in card.types.values()):
        notes.append(Message("cut_off_unknown_note"))
    header = (
        TYPE,
        Message("replies_count"),
        Message("missing_count"),
        Message("outcome_unanswered"),
        Message("outcome_ungraded"),
        Message("outcome_cut_off"),
        Message("outcome_blocked"),
    )
    title = Message("replies_title")
    if any(part.blocked for part in card.types.values()):
        return Grid(title, header, rows, notes)
    return Grid(title, header[:-1], [row[:-1] for row in rows], notes)  # without "Blocked"


@table("tof_choices", 180, page=OnPage("diagnostics", 70, chart="tof_choices"))
def tof_choices_table(card: Scorecard) -> Grid | None:
    return _choices_table(card, QuestionType.TOF)


@table("mc_choices", 190, page=OnPage("diagnostics", 80, chart="mc_choices"))
def mc_choices_table(card: Scorecard) -> Grid | None:
    return _choices_table(card, QuestionType.MC)


@table("strict", 200, page=OnPage("diagnostics", 6, wide=True))
def strict_table(card: Scorecard) -> Grid | None:
    """Each type's usual score beside its strict one."""
    rows: list[tuple[Cell, ...]] = []
    for kind, part in card.types.items():
        asked = part.strict_format
        if asked:
            how = _FORMATS[asked.place], f"{asked.followed:,} / {part.questions:,}"
            strict = percent(asked.score), percent_span(asked.interval)
        elif part.strict_score is not None:
            how = Message("format_reordering"), ABSENT
            strict = percent(part.strict_score), percent_span(part.strict_interval)
        else:
            continue
        rows.append((type_label(kind), *how, percent(part.score), *strict))
    if not rows:
        return None
    notes = [Message("strict_note")]
    with_format = [kind for kind, part in card.types.items() if part.strict_format]
    if any(kind not in card.provenance.setups for kind in with_format):
        notes.append(
            Message("own_format_note" if card.provenance.data.is_own else "format_assumed_note")
        )
    header = (TYPE, Message("answer_format"), Message("format_followed"), SCORE, STRICT, INTERVAL)
    title = Message("strict_title")
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


@table("rules", 210, page=OnPage("diagnostics", 90))
def rules_table(card: Scorecard) -> Grid | None:
    """How many replies each of the extractor's rules read."""
    parts = {kind: card.types[kind] for kind in OBJECTIVE_TYPES if card.types[kind].rules}
    rows: list[tuple[Cell, ...]] = [
        (label, *(count(part.rules.get(rule)) for part in parts.values()))
        for rule, label in RULE_LABELS.items()
        if any(rule in part.rules for part in parts.values())
    ]
    header = (Message("read_from"), *map(type_label, parts))
    return Grid(Message("rules_title"), header, rows) if rows else None


def signed_span(ends: Interval) -> Message:
    """Write the interval of a difference, as in "-1.0 to +2.5"."""
    low, high = map(signed, ends)
    return Message("low_to_high", low=low, high=high)


def _reply_counts(kind: QuestionType, part: TypeScore) -> tuple[Cell, ...]:
    """Count the unanswered, ungraded, cut-off and blocked replies of one type."""
    if not part.questions:
        return (ABSENT,) * 4
    cut_off: Cell
    if part.cut_off_known:
        cut_off = count(part.cut_off)
    elif part.cut_off:
        cut_off = Message("at_least", count=count(part.cut_off))
    else:
        cut_off = Message("count_unknown")
    ungraded = count(part.ungraded if kind in JUDGED_TYPES else None)
    return count(part.unanswered), ungraded, cut_off, count(len(part.blocked))


def _choices_table(card: Scorecard, kind: QuestionType) -> Grid | None:
    """Count how often the model chose each answer, for each key."""
    confusion = card.confusion.get(kind)
    if not confusion or not confusion.keys:
        return None
    note = Message("choices_note")
    return Grid(
        Message("choices_title", type=kind),
        (Message("choices_key"), *(_CHOICES.get(choice, choice) for choice in confusion.choices)),
        [
            (key, *map(count, row))
            for key, row in zip(confusion.keys, confusion.counts, strict=True)
        ],
        [note],
    )
