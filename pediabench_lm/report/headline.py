"""The figure that a report leads with, and what must be said beside it."""

from dataclasses import dataclass

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report import figures
from pediabench_lm.report.wording import (
    CAVEAT_LABELS,
    OBJECTIVE_TOTAL,
    TOTAL,
    Bilingual,
    listed,
    total_formula,
    type_labels,
)
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import totals_of
from pediabench_lm.scoring.scorecard import Scorecard, TypeScore

_SETTINGS_BY_LINE = (("sampling", "chat_template", "examples", "thinking"), ("token_limit",))


@dataclass(frozen=True)
class Headline:
    """The figure that a report leads with, out of 100."""

    name: Message
    value: float | None
    interval: Interval | None
    paper_bounds: Interval | None
    scope: Message  # what it is made from


def headline(card: Scorecard) -> Headline:
    """Choose the figure to lead with: the total, the objective total, or the main type's score."""
    data = card.provenance.data
    if card.total is not None:
        code = "own_scope_of_total" if data.is_own else "scope_of_total"
        scope = Message(code, formula=total_formula(data.types))
        return Headline(TOTAL, card.total, card.total_interval, card.total_paper_bounds, scope)

    unscored = type_labels(kind for kind, part in types_of(card).items() if part.score is None)
    if card.objective_total is not None:
        scope = Message("scope_of_objective_total", unscored=unscored)
        if data.is_own:
            formula = total_formula(totals_of(data)["objective_total"])
            scope = Message("own_scope_of_objective_total", formula=formula, unscored=unscored)
        return Headline(
            OBJECTIVE_TOTAL,
            card.objective_total,
            card.objective_total_interval,
            card.objective_total_paper_bounds,
            scope,
        )

    no_total = Message("scope_without_total", unscored=unscored)
    scores = {kind: part.score for kind, part in card.types.items() if part.score is not None}
    if not scores:
        return Headline(TOTAL, None, None, None, no_total)
    main = max(scores, key=lambda kind: kind.share)
    return Headline(
        Message("one_type_score", type=main),
        100 * scores[main],
        _times_100(card.types[main].interval),
        _times_100(card.types[main].paper_bounds),
        Message("scope_of_one_type", type=main, no_total=no_total),
    )


def headline_sentence(card: Scorecard) -> str:
    """Write the headline with its interval and caveats, in English."""
    lead = headline(card)
    if lead.value is None:
        return with_caveats("No total", card)
    figure = f"{figures.total(lead.value)} / 100 (95% interval {figures.total_span(lead.interval)})"
    return with_caveats(f"{lead.name.english}: {figure}", card)


def report_title(card: Scorecard) -> Message:
    """Name the report. One on a user's own questions has their name, and not PediaBench's."""
    data = card.provenance.data
    return (
        Message("own_report_heading", name=data.name) if data.is_own else Message("report_heading")
    )


def types_of(card: Scorecard) -> dict[QuestionType, TypeScore]:
    """Return the scores of the types that the data has, whether or not they were asked."""
    return {kind: part for kind, part in card.types.items() if card.provenance.data.size(kind)}


def confirmed_types(card: Scorecard) -> list[QuestionType]:
    """List the types with replies whose questions are known to be the workbooks'."""
    unconfirmed = card.provenance.unconfirmed_types
    return [kind for kind, part in card.types.items() if part.questions and kind not in unconfirmed]


def model_name(card: Scorecard) -> Message:
    return verbatim(card.model) if card.model else Message("unnamed_model")


def how_asked(card: Scorecard) -> list[Bilingual]:
    """Describe the settings that most change a model's replies, in up to three lines."""
    asked = [kind for kind, part in card.types.items() if part.questions]
    recorded = [kind for kind in asked if kind in card.provenance.setups]
    unknown = [kind for kind in asked if kind not in recorded]
    conditions = Conditions.of(card.provenance, asked)
    lines: list[Bilingual] = []
    for names in _SETTINGS_BY_LINE:
        types_by_text: dict[Message, list[QuestionType]] = {}
        for kind in recorded:
            types_by_text.setdefault(conditions.describe(kind, names), []).append(kind)
        parts = [_for_types(text, kinds, asked) for text, kinds in types_by_text.items() if text]
        if parts:
            lines.append(listed(parts))
    if unknown:
        lines.append(_for_types(Message("not_recorded"), unknown, asked))
    return lines


def scorer_name(card: Scorecard) -> Message:
    """Name the version of the scoring rules, and the release that applied them."""
    release = f"pediabench-lm {card.scored_by}"
    return Message("scorer_version", version=card.scoring_version, release=release)


def caveat_labels(card: Scorecard, *, weighted: bool = False) -> list[Message]:
    """Name each caveat in a word or two. `weighted` is for estimates of the weighted scores."""
    kinds = [caveat.kind for caveat in card.caveats]
    if weighted:
        kinds = [kind for kind in kinds if kind != "unweighted"]
    return [CAVEAT_LABELS[kind] for kind in kinds]


def with_caveats(text: str, card: Scorecard, *, weighted: bool = False) -> str:
    """Add the caveats' labels to an English text, in brackets."""
    labels = ", ".join(caveat_labels(card, weighted=weighted))
    return f"{text} [{labels}]" if labels else text


def beside_the_score(card: Scorecard) -> list[Bilingual]:
    """List the caveats, and the warning that a trivial strategy does as well."""
    near_trivial = [warning for warning in card.warnings if warning.code == "near_trivial"]
    return [*card.caveats, *near_trivial]


def other_warnings(card: Scorecard) -> list[Message]:
    """List the warnings that do not stand beside the score."""
    # Each caveat is among the warnings too, and only its text tells which one it is.
    said = {caveat.english for caveat in beside_the_score(card)}
    return [warning for warning in card.warnings if warning not in said]


def _for_types(text: Bilingual, kinds: list[QuestionType], asked: list[QuestionType]) -> Bilingual:
    """Name the types that a text is true of, unless it is true of all that were asked."""
    if kinds == asked:
        return text
    return Message("settings_of_types", settings=text, types=type_labels(kinds))


def _times_100(ends: Interval | None) -> Interval | None:
    return None if ends is None else (100 * ends[0], 100 * ends[1])
