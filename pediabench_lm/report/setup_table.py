"""The table that says what was tested, on which data, and how it was asked."""

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.messages import Message
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.headline import confirmed_types, model_name, scorer_name
from pediabench_lm.report.places import table
from pediabench_lm.report.wording import (
    SCORING,
    WEIGHTS,
    type_label,
    type_labels,
)
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.weights import UNWEIGHTED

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
