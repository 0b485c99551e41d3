"""The methods paragraph of a paper. Its settings come from Conditions, so none is forgotten."""

from collections.abc import Iterator

from pediabench_lm.comparison.compare import Comparison, conditions_of
from pediabench_lm.comparison.labels import by_run, runs_by_line, shared_and_own, unlike_conditions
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


def render_methods(comparison: Comparison) -> str:
    """Write methods.md: the paragraph and the warnings, in English and then in Chinese."""
    paragraph, warnings = methods_of(comparison), warnings_of(comparison)
    title, warnings_title = Message("methods_title"), Message("warnings")
    parts = []
    languages: tuple[Language, ...] = ("en", "zh")
    for language in languages:
        parts += [f"# {escape(title, language)}", escape(paragraph, language)]
        if warnings:
            items = "\n".join(f"- {escape(warning, language)}" for warning in warnings)
            parts += [f"## {escape(warnings_title, language)}", items]
    return "\n\n".join(parts) + "\n"


def methods_of(comparison: Comparison) -> Message:
    """Write the paragraph: what all the runs share, then what is true of some, then the caveats."""
    names, cards = comparison.names, [run.card for run in comparison.runs]
    shared, own = shared_and_own(names, map(_clauses, names, comparison.runs))
    sentences = [_opening(comparison)]
    sentences += [Message("clause_as_sentence", clause=clause) for clause in shared]
    for some_names, clauses in own.items():
        sentences.append(Message("clauses_for_runs", names=list(some_names), clauses=clauses))
    sentences += runs_by_line(names, map(_scoring, cards)).keys()
    if comparison.pairs:
        sentences.append(Message("methods_tests"))
    sentences += _incomparable(comparison)
    sentences += by_run(names, map(_caveats, cards))
    return Message("methods_paragraph", sentences=sentences)


def warnings_of(comparison: Comparison) -> list[Message]:
    """List the runs' warnings that the paragraph does not hold."""
    return by_run(comparison.names, (other_warnings(run.card) for run in comparison.runs))


def _opening(comparison: Comparison) -> Message:
    *others, last = comparison.names
    names = Message("model_names", others=others, last=last) if others else last
    if comparison.has_own_questions:
        return Message("own_methods_opening", names=names)
    if all(run.card.edition == "demo" for run in comparison.runs):
        return Message("methods_opening_demo", names=names)
    return Message("methods_opening", names=names)


def _clauses(name: str, scored: ScoredRun) -> Iterator[Message]:
    clauses = conditions_of(scored).clauses()
    if name == scored.card.model:
        del clauses["model"]
    yield from clauses.values()
    others = other_settings(scored.card.provenance)
    if others:
        yield others


def _scoring(card: Scorecard) -> Iterator[Message]:
    yield Message("methods_scoring", scorer=scorer_name(card))
    if card.types[QuestionType.PA].questions:
        yield Message("methods_pairing")
    if card.provenance.data.is_own:
        yield Message("own_methods_totals", formula=total_formula(card.provenance.data.types))
    elif card.objective_total is not None:
        yield Message("methods_totals", formula=total_formula())
    yield Message("methods_intervals", resamples=RESAMPLES, seed=card.bootstrap_seed)


def _incomparable(comparison: Comparison) -> Iterator[Message]:
    sets = comparison.comparable_sets()
    if len(sets) > 1:
        names = [listed(comparison.names[place] for place in places) for places in sets]
        yield Message("methods_sets_differ", sets=names, conditions=unlike_conditions(comparison))


def _caveats(card: Scorecard) -> Iterator[Cell]:
    yield from (*beside_the_score(card), *card.provenance.judge_warnings)
    if card.references:
        yield references_note(card)
