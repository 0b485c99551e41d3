"""The methods paragraph of a paper. Its settings come from Conditions, so none is forgotten."""

from collections.abc import Iterable, Iterator, Sequence

from pediabench_lm.comparison.compare import Comparison, conditions_of
from pediabench_lm.comparison.tables import (
    as_message,
    by_run,
    holders,
    shared_and_own,
    unlike_conditions,
)
from pediabench_lm.core.conditions import other_settings
from pediabench_lm.core.messages import Language, Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.headline import beside_the_score, other_warnings, scorer_name
from pediabench_lm.report.score_tables import references_note
from pediabench_lm.report.text import escape
from pediabench_lm.report.wording import listed, total_formula
from pediabench_lm.scoring.intervals import RESAMPLES
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun

TITLE = Message("methods")
WARNINGS = Message("warnings")
_TESTS = Message("runs_were_compared_two_note")


def render_methods(comparison: Comparison) -> str:
    paragraph, warnings, parts = methods_of(comparison), warnings_of(comparison), []
    languages: tuple[Language, ...] = ("en", "zh")
    for language in languages:
        parts += [f"# {escape(TITLE, language)}", escape(paragraph, language)]
        if warnings:
            items = "\n".join(f"- {escape(warning, language)}" for warning in warnings)
            parts += [f"## {escape(WARNINGS, language)}", items]
    return "\n\n".join(parts) + "\n"


def methods_of(comparison: Comparison) -> Message:
    """What all the runs share comes first, then what is true of some, then the caveats."""
    names, cards = comparison.names, [run.card for run in comparison.runs]
    shared, clauses = shared_and_own(names, map(_clauses, names, comparison.runs))
    sentences = [
        _opening(comparison),
        *(Message("clause_as_sentence", clause=c) for c in shared),
        *(_sentence_about(own, parts) for own, parts in clauses.items()),
        *holders(names, map(_scoring, cards)),
        *([_TESTS] if comparison.pairs else []),
        *_incomparable(comparison),
        *by_run(names, map(_caveats, cards)),
    ]
    return Message("paragraph", sentences=sentences)


def warnings_of(comparison: Comparison) -> list[Message]:
    return by_run(comparison.names, (other_warnings(run.card) for run in comparison.runs))


def _opening(comparison: Comparison) -> Message:
    *others, last = comparison.names
    names = Message("model_names", others=others, last=last) if others else last
    if all(run.card.edition == "demo" for run in comparison.runs):
        return Message("we_evaluated_on_demo_note", names=names)
    return Message("we_evaluated_on_pediabench_note", names=names)


def _clauses(name: str, scored: ScoredRun) -> Iterable[Message]:
    clauses = conditions_of(scored).clauses()
    if name == scored.card.model:
        del clauses["model"]
    return [*clauses.values(), *filter(None, [other_settings(scored.card.provenance)])]


def _sentence_about(names: Sequence[str], clauses: Sequence[Message]) -> Message:
    return Message("clauses_for_runs", names=list(names), clauses=list(clauses))


def _scoring(card: Scorecard) -> Iterator[Message]:
    scorer = scorer_name(card)
    yield Message("replies_were_scored_rules_note", scorer=scorer)
    if card.types[QuestionType.PA].questions:
        yield Message("pairing_set_earns_3_note")
    if card.objective_total is not None:
        yield Message("method_totals", formula=total_formula())
    yield Message(
        "intervals_95_bayesian_bootstrap_note",
        resamples=RESAMPLES,
        bootstrap_seed=card.bootstrap_seed,
    )


def _incomparable(comparison: Comparison) -> Iterator[Message]:
    if len(sets := comparison.comparable_sets()) > 1:
        names = [listed(as_message(comparison.names[p]) for p in places) for places in sets]
        what = unlike_conditions(comparison)
        yield Message("sets_differ", sets=names, what=what)


def _caveats(card: Scorecard) -> Iterator[Cell]:
    yield from (*beside_the_score(card), *card.provenance.judge_warnings)
    if card.references:
        yield references_note(card)
