"""The figure that a report leads with, and what must be said beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.messages import Message, catalog, verbatim
from pediabench_lm.core.records import JUDGED_TYPES, WEIGHTED_TYPES, JudgeIdentity, QuestionType
from pediabench_lm.report import figures
from pediabench_lm.report.wording import (
    CAVEAT_LABELS,
    Bilingual,
    listed,
    total_formula,
    type_labels,
    type_name,
)
from pediabench_lm.scoring.caveats import missing_counts
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import totals_of
from pediabench_lm.scoring.scorecard import Scorecard, TypeScore

_SETTINGS_BY_LINE = (("sampling", "chat_template", "examples", "thinking"), ("token_limit",))
# The headline's own line says these.
_IN_SCOPE = ("partial", "estimated", "unweighted")
# These warnings are no caveats, but they change what the number means.
_BESIDE = (
    *("task_gave_other_rows", "task_chose_rows", "by_likelihood", "keys_replaced"),
    "near_trivial",
)
_FEWEST_TO_BEAT_GUESSING = 20  # questions; fewer cannot show that any model does


@dataclass(frozen=True)
class Lead:
    """A scorecard's headline in words."""

    name: Message
    value: float | None
    interval: Interval | None
    possible_range: Interval | None  # only where there is no value
    figure: Message  # the value with its interval, or else the range
    scope: Message  # the one line that says what it is
    labels: list[Message]  # the caveats in a word or two, to stand after the figure
    cautions: list[Bilingual]  # what else a reader must know before quoting it


def headline(card: Scorecard) -> Lead:
    """Put the one figure to quote in words, with what must be said beside it."""
    head, totals = card.headline, totals_of(card.provenance.data)
    if head.name in totals:
        name, kinds = Message(head.name), totals[head.name]
    else:
        name, kinds = Message("one_type_score", type=head.name), (QuestionType(head.name),)
    if head.value is not None:
        value, interval = figures.total(head.value), figures.total_span(head.interval)
        figure = Message("headline_figure", value=value, interval=interval)
    elif head.possible_range:
        figure = Message("headline_range", ends=figures.total_span(head.possible_range))
    else:
        figure = Message("no_score")
    count, size = questions_in(card, kinds)
    caveats = dict.fromkeys(caveat.kind for caveat in card.caveats if caveat.kind != "unweighted")
    if count == size or "estimated" in caveats:
        caveats.pop("partial", None)
    cautions = [caveat for caveat in card.caveats if caveat.kind not in _IN_SCOPE]
    cautions.sort(key=lambda caveat: caveat.kind not in ("withheld", "blocked"))
    return Lead(
        name,
        head.value,
        head.interval,
        head.possible_range,
        figure,
        _scope(card, kinds),
        [CAVEAT_LABELS[kind] for kind in caveats],
        [*cautions, *_warnings_beside(card)],
    )


def headline_sentence(card: Scorecard) -> str:
    """Write the headline with its interval and caveats, in English."""
    lead = headline(card)
    return _with_labels(f"{lead.name}: {lead.figure}", lead.labels)


def questions_in(card: Scorecard, kinds: Sequence[QuestionType]) -> tuple[int, int]:
    """Count the questions that a run has of some types, and those that the data has."""
    count = sum(card.types[kind].questions for kind in kinds)
    missing = missing_counts(card.types, card.provenance)
    return count, count + sum(missing.get(kind, 0) for kind in kinds)


def judge_behind(card: Scorecard) -> JudgeIdentity | None:
    """Return the judge, if any score rests on its grades."""
    has_score = any(card.types[kind].score is not None for kind in JUDGED_TYPES)
    return card.provenance.judge if has_score and card.graded_by else None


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
    kinds = list(dict.fromkeys(caveat.kind for caveat in card.caveats))
    if weighted:
        kinds = [kind for kind in kinds if kind != "unweighted"]
    return [CAVEAT_LABELS[kind] for kind in kinds]


def with_caveats(text: str, card: Scorecard, *, weighted: bool = False) -> str:
    """Add the caveats' labels to an English text, in brackets."""
    return _with_labels(text, caveat_labels(card, weighted=weighted))


def beside_the_score(card: Scorecard) -> list[Bilingual]:
    """List the caveats, and the warnings that change what the score means."""
    return [*card.caveats, *_warnings_beside(card)]


def other_warnings(card: Scorecard) -> list[Message]:
    """List the warnings that do not stand beside the score."""
    # Each caveat is among the warnings too, and only its text tells which one it is.
    said = {caveat.english for caveat in beside_the_score(card)}
    inside = [warning.values["reason"] for warning in card.warnings if warning.code == "withheld"]
    return [warning for warning in card.warnings if warning not in said and warning not in inside]


def warnings_to_act_on(card: Scorecard) -> list[Message]:
    """List the other warnings that ask something of the user."""
    return [warning for warning in other_warnings(card) if not _is_detail(warning)]


def remarks(card: Scorecard) -> list[Bilingual]:
    """List what asks for nothing, and so belongs to the details."""
    in_scope = [caveat for caveat in card.caveats if caveat.kind in _IN_SCOPE]
    return [*in_scope, *filter(_is_detail, other_warnings(card))]


def _is_detail(warning: Message) -> bool:
    """Whether the catalogue marks it so. One that only wraps another is judged by that."""
    inner = warning.values.get("note") or warning.values.get("notice")
    return _is_detail(inner) if isinstance(inner, Message) else "detail" in catalog()[warning.code]


def _warnings_beside(card: Scorecard) -> list[Message]:
    found = [warning for code in _BESIDE for warning in card.warnings if warning.code == code]
    if sum(part.questions for part in card.types.values()) < _FEWEST_TO_BEAT_GUESSING:
        return [warning for warning in found if warning.code != "near_trivial"]
    return found


def _with_labels(text: str, labels: Sequence[Message]) -> str:
    return f"{text} [{', '.join(labels)}]" if labels else text


def _scope(card: Scorecard, kinds: Sequence[QuestionType]) -> Message:
    """Say which types and questions the headline covers, and what the total still needs."""
    types = type_name(kinds[0]) if len(kinds) == 1 else total_formula(kinds)
    caveats = {caveat.kind for caveat in card.caveats}
    count, size = questions_in(card, kinds)
    if count == size:
        questions = Message("scope_questions", count=count)
    elif "estimated" in caveats:
        questions = Message("scope_sample", count=count, size=size)
    else:
        questions = Message("scope_some_questions", count=count, size=size)

    weights = ""
    if any(kind in card.levels for kind in kinds):
        weights = Message("scope_weighted")
    elif "unweighted" in caveats and set(kinds) & set(WEIGHTED_TYPES):
        weights = Message("scope_unweighted")
    parts = [Message("scope", types=types, questions=questions, weights=weights)]
    unscored = [k for k, part in types_of(card).items() if part.score is None and k not in kinds]
    if unscored and len(kinds) > 1:
        parts.append(Message("scope_total_needs", types=type_labels(unscored)))
    return Message("sentences", parts=parts)


def _for_types(text: Bilingual, kinds: list[QuestionType], asked: list[QuestionType]) -> Bilingual:
    """Name the types that a text is true of, unless it is true of all that were asked."""
    if kinds == asked:
        return text
    return Message("settings_of_types", settings=text, types=type_labels(kinds))
