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
from pediabench_lm.scoring.scorecard import Scorecard


@dataclass(frozen=True)
class Headline:
    name: Message
    value: float | None
    interval: Interval | None
    paper_bounds: Interval | None
    scope: Message  # what it is made from


def headline(card: Scorecard) -> Headline:
    """The total, or else the objective total, or else the main type's score, or else nothing."""
    if card.total is not None:
        scope = Message("all_five_types", formula=total_formula())
        ends = card.total_interval, card.total_paper_bounds
        return Headline(TOTAL, card.total, *ends, scope)
    unscored = type_labels(kind for kind, part in card.types.items() if part.score is None)
    if card.objective_total is not None:
        scope = Message("tof_mc_pa_only_note", unscored=unscored)
        ends = card.objective_total_interval, card.objective_total_paper_bounds
        return Headline(OBJECTIVE_TOTAL, card.objective_total, *ends, scope)
    scope = Message("there_no_total_without", unscored=unscored)
    scored = [kind for kind, part in card.types.items() if part.score is not None]
    if not scored:
        return Headline(TOTAL, None, None, None, scope)
    kind = max(scored, key=lambda kind: kind.share)
    part, name = card.types[kind], Message("score", type=kind)
    scope = Message("only", type=kind, scope=scope)
    interval, bounds = (e and (100 * e[0], 100 * e[1]) for e in (part.interval, part.paper_bounds))
    return Headline(name, 100 * (part.score or 0), interval, bounds, scope)


def confirmed_types(card: Scorecard) -> list[QuestionType]:
    """The types with replies whose questions are known to be the workbooks'."""
    unconfirmed = card.provenance.unconfirmed_types
    return [kind for kind, part in card.types.items() if part.questions and kind not in unconfirmed]


def model_name(card: Scorecard) -> Message:
    return verbatim(card.model) if card.model else Message("unnamed_model")


def how_asked(card: Scorecard) -> list[Bilingual]:
    """The settings that most change a model's replies. Types that share them share a line."""
    kinds = [kind for kind, part in card.types.items() if part.questions]
    conditions = Conditions.of(card.provenance, kinds)
    lines: list[Bilingual] = []
    for names in (("sampling", "chat_template", "examples", "thinking"), ("token_limit",)):
        sharing: dict[Message, list[QuestionType]] = {}
        for kind in kinds:
            if kind in card.provenance.setups:
                sharing.setdefault(conditions.describe(kind, names), []).append(kind)
        parts = [_for_types(text, some, kinds) for text, some in sharing.items() if text]
        lines += [listed(parts)] if parts else []
    if unknown := [kind for kind in kinds if kind not in card.provenance.setups]:
        lines.append(_for_types(Message("not_recorded"), unknown, kinds))
    return lines


def _for_types(text: Bilingual, some: list[QuestionType], every: list[QuestionType]) -> Bilingual:
    if some == every:
        return text
    names = type_labels(some)
    return Message("text_names", text=text, names=names)


def scorer_name(card: Scorecard) -> Message:
    version, release = card.scoring_version, f"pediabench-lm {card.scored_by}"
    return Message("version", version=version, release=release)


def caveat_labels(card: Scorecard, *, weighted: bool = False) -> Message:
    """The caveats in a word or two each; empty when there are none."""
    return listed(
        CAVEAT_LABELS[c.kind] for c in card.caveats if not weighted or c.kind != "unweighted"
    )


def with_caveats(text: str, card: Scorecard, *, weighted: bool = False) -> str:
    labels = caveat_labels(card, weighted=weighted).english
    return f"{text} [{labels}]" if labels else text


def headline_sentence(card: Scorecard) -> str:
    lead = headline(card)
    if lead.value is None:
        return with_caveats("No total", card)
    figure = f"{figures.total(lead.value)} / 100 (95% interval {figures.total_span(lead.interval)})"
    return with_caveats(f"{lead.name.english}: {figure}", card)


def beside_the_score(card: Scorecard) -> list[Bilingual]:
    """The caveats, and the warning that a trivial strategy does as well."""
    return [*card.caveats, *(w for w in card.warnings if w.code == "near_trivial")]


def other_warnings(card: Scorecard) -> list[Message]:
    said = {caveat.english for caveat in beside_the_score(card)}
    return [warning for warning in card.warnings if warning not in said]
