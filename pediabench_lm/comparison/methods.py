"""A paper's methods: a short paragraph, and a table made from Conditions, so none is forgotten."""

from collections.abc import Iterator, Sequence
from typing import Any

from pediabench_lm.comparison.compare import Comparison, conditions_of
from pediabench_lm.comparison.labels import by_run, runs_by_line, unlike_conditions
from pediabench_lm.core.conditions import POLICY, Conditions, other_settings
from pediabench_lm.core.messages import Language, Message, verbatim
from pediabench_lm.core.records import OBJECTIVE_TYPES, WEIGHTED_TYPES, QuestionType
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.headline import (
    beside_the_score,
    judge_behind,
    other_warnings,
    questions_in,
    scorer_name,
)
from pediabench_lm.report.score_tables import references_note
from pediabench_lm.report.text import escape, markdown_table
from pediabench_lm.report.wording import SCORING, joined_with_and, listed, total_formula
from pediabench_lm.scoring.intervals import RESAMPLES
from pediabench_lm.scoring.rules import totals_of
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun

# A reader wants to know of these even when they are off. Others are then left out of the table.
_ALWAYS_STATED = ("system_instruction", "chat_template", "thinking")
_NOTHING = (Message("not_set"), Message("switched_off"))


def render_methods(comparison: Comparison) -> str:
    """Write methods.md: the paragraph, the settings and the caveats, in English and in Chinese."""
    paragraph, settings = methods_of(comparison), settings_table(comparison)
    notes = by_run(comparison.names, (_notes(run.card) for run in comparison.runs))
    parts = []
    languages: tuple[Language, ...] = ("en", "zh")
    for language in languages:
        parts += [f"# {escape(Message('methods_title'), language)}", escape(paragraph, language)]
        parts += [f"## {escape(settings.title, language)}", markdown_table(settings, language)]
        if notes:
            items = "\n".join(f"- {escape(note, language)}" for note in notes)
            parts += [f"## {escape(Message('methods_notes_title'), language)}", items]
    return "\n\n".join(parts) + "\n"


def methods_of(comparison: Comparison) -> Message:
    """Write the paragraph. It says what is true of all the runs, and the table has the rest."""
    names = comparison.names
    said = runs_by_line(names, map(_sentences, comparison.runs))
    shared = [sentence for sentence, own in said.items() if len(own) == len(names)]
    sentences = [_opening(comparison), *shared]
    sentences += by_run(names, (_gaps(run.card) for run in comparison.runs))
    if comparison.pairs:
        sentences.append(Message("methods_tests"))
    sentences += _incomparable(comparison)
    are_alike = len(shared) == len(said)
    sentences.append(Message("methods_see_table" if are_alike else "methods_see_differences"))
    return Message("methods_paragraph", sentences=sentences)


def settings_table(comparison: Comparison) -> Grid:
    """List every recorded setting: a row for each of its values, with the runs that have it."""
    names, settings = comparison.names, list(map(_settings, comparison.runs))
    present = dict.fromkeys(label for own in settings for label in own)
    in_order = [label for name in POLICY if (label := Message(f"condition_{name}")) in present]
    rows: list[Sequence[Cell]] = []
    for label in dict.fromkeys([*in_order, *present]):
        values = runs_by_line(names, ([own[label]] if label in own else [] for own in settings))
        is_always_stated = label.code.removeprefix("condition_") in _ALWAYS_STATED
        if is_always_stated or any(value not in _NOTHING for value in values):
            for value, own in values.items():
                runs = Message("methods_all_runs") if own == names else listed(own)
                rows.append((Message("methods_setting_name", name=label), value, runs))
    header = (Message("methods_setting"), Message("methods_value"), Message("methods_runs"))
    columns = 3 if len(names) > 1 else 2
    title = Message("methods_settings_title")
    return Grid(title, header[:columns], [row[:columns] for row in rows], labels=columns)


def warnings_of(comparison: Comparison) -> list[Message]:
    """List the runs' warnings that do not stand beside their scores."""
    return by_run(comparison.names, (other_warnings(run.card) for run in comparison.runs))


def _opening(comparison: Comparison) -> Message:
    *others, last = comparison.names
    names = Message("model_names", others=others, last=last) if others else last
    release = comparison.runs[0].card.scored_by
    if comparison.has_own_questions:
        return Message("own_methods_opening", names=names, release=release)
    if all(run.card.edition == "demo" for run in comparison.runs):
        return Message("methods_opening_demo", names=names, release=release)
    return Message("methods_opening", names=names, release=release)


def _sentences(scored: ScoredRun) -> Iterator[Message]:
    """Say which questions one run had, and how they were asked, scored and added up."""
    card, conditions = scored.card, conditions_of(scored)
    asked = [kind for kind, part in card.types.items() if part.questions]
    yield Message("methods_questions", questions=_how_many(card, asked), types=_names(asked))
    how = list(_how_asked(card, conditions))
    if how:
        yield Message("methods_asked", how=how)
    if card.edition == "modified":
        yield Message("modified")
    is_by_rule = not any(caveat.kind == "judge_read" for caveat in card.caveats)
    if is_by_rule and set(asked) & set(OBJECTIVE_TYPES):
        yield Message("methods_scoring")
    judge = judge_behind(card)
    if judge:
        is_people = judge.backend == "people"
        yield Message("methods_people") if is_people else Message("methods_judge", judge=judge.name)
    if set(asked) & set(WEIGHTED_TYPES) and not card.provenance.data.is_own:
        yield Message("methods_weighted" if card.levels else "methods_unweighted")

    name, totals = card.headline.name, totals_of(card.provenance.data)
    if name in totals:
        figure = Message("methods_total", name=Message(name), formula=total_formula(totals[name]))
    else:
        figure = Message("methods_one_type", type=QuestionType(name))
    yield Message("methods_figure", figure=figure)
    if name == "objective_total" and not card.provenance.data.is_own:
        yield Message("methods_not_the_total")


def _how_many(card: Scorecard, kinds: Sequence[QuestionType]) -> Message:
    count, size = questions_in(card, kinds)
    if count == size:
        return Message("methods_all", count=count)
    if any(caveat.kind == "estimated" for caveat in card.caveats):
        return Message("methods_sample", count=count, size=size)
    return Message("methods_some", count=count, size=size)


def _names(kinds: Sequence[QuestionType]) -> Message:
    return joined_with_and([Message("methods_type", name=k, label=k.label) for k in kinds])


def _how_asked(card: Scorecard, conditions: Conditions) -> Iterator[Message]:
    """Name the settings that a reader asks about first, where all types have the same."""

    def value_of(name: str) -> Any:
        first, *others = [conditions.values.get((name, k)) for k in conditions.types] or [None]
        return first if all(other == first for other in others) else None

    examples, sampling = value_of("examples"), value_of("sampling")
    if not isinstance(examples, int):
        return
    yield Message("methods_few_shot", count=examples) if examples else Message("methods_zero_shot")
    if value_of("chat_template") is True:
        yield Message("methods_chat_template")
    temperature = sampling.get("temperature") if isinstance(sampling, dict) else None
    if temperature:
        yield Message("methods_temperature", value=temperature)
    elif temperature == 0 and not sampling.keys() & {"do_sample", "num_beams"}:
        yield Message("methods_greedy")
    if value_of("thinking") is True:
        yield Message("methods_thinking")
    if all(setup.by_likelihood for setup in card.provenance.setups.values()):
        yield Message("methods_likelihood")


def _gaps(card: Scorecard) -> Iterator[Message]:
    failed = sum(part.failed for part in card.types.values())
    blocked = sum(len(part.blocked) for part in card.types.values())
    if failed:
        yield Message("methods_failed", count=failed)
    if blocked:
        yield Message("methods_blocked", count=blocked)


def _settings(scored: ScoredRun) -> dict[Message, Message]:
    """Return one run's settings by their labels."""
    card, stated = scored.card, conditions_of(scored).stated()
    settings = {Message(f"condition_{name}"): value for name, value in stated.items()}
    others = other_settings(card.provenance)
    if others:
        settings[Message("methods_other_settings")] = verbatim(others)
    resamples = Message("methods_resamples", resamples=RESAMPLES, seed=card.bootstrap_seed)
    return settings | {SCORING: scorer_name(card), Message("methods_bootstrap"): resamples}


def _incomparable(comparison: Comparison) -> Iterator[Message]:
    sets = comparison.comparable_sets()
    if len(sets) > 1:
        names = [listed(comparison.names[place] for place in places) for places in sets]
        yield Message("methods_sets_differ", sets=names, conditions=unlike_conditions(comparison))


def _notes(card: Scorecard) -> Iterator[Cell]:
    yield from (*beside_the_score(card), *other_warnings(card))
    if card.references:
        yield references_note(card)
