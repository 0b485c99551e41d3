"""A scorecard as terminal text and as Markdown. Neither holds question text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pediabench_lm.core.messages import Language, Message
from pediabench_lm.core.text import excerpt
from pediabench_lm.report.grid import Cell, Grid, Strong, english, in_language, one_line
from pediabench_lm.report.headline import (
    headline,
    headline_sentence,
    model_name,
    remarks,
    report_title,
    warnings_to_act_on,
)
from pediabench_lm.report.plain_text import blocks, height, paragraph, text_table
from pediabench_lm.report.score_tables import group_view, types_table
from pediabench_lm.report.tables import captioned_tables, under_the_headline
from pediabench_lm.report.wording import NOT_CLINICAL, Bilingual
from pediabench_lm.scoring.scorecard import Scorecard

COLUMNS, LINES = 80, 30  # of one screen
_LONGEST_FACT = 150  # characters; a model's or a judge's name may be of any length

_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*<>|&~$#@]"
    r"|\](?=[(\[:])"  # the only brackets that can make a link
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is no emphasis
    r"|:(?=//)|(?<=www)\."  # GitHub links bare addresses
    r"|^[-+=]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def render_terminal(card: Scorecard, *, verbose: bool = False, lines: int = LINES) -> str:
    """Write a scorecard's answer as plain text, in at most `lines` lines of 80 columns.

    With `verbose`, every table and warning comes first, so that the answer stays on the screen.
    """
    lead, cautions, warnings = _lead(card), headline(card).cautions, warnings_to_act_on(card)
    # What asks something of the user matters more than a likeness to trivial strategies.
    ranked: list[Bilingual] = [*cautions, *warnings]
    ranked.sort(key=lambda text: getattr(text, "code", "") == "near_trivial")

    def screen(scores: str, count: int) -> str:
        """Draw the screen with only the first so many cautions and warnings."""
        shown, hidden = ranked[:count], len(ranked) - count
        beside = [paragraph(text, "  ! ", COLUMNS) for text in shown if text in cautions]
        below = [paragraph(text, "Warning: ", COLUMNS) for text in shown if text not in cautions]
        if hidden:
            below.append(f"More warnings: {hidden:,}. See the report, or add --verbose.")
        return blocks(["\n".join([lead, *beside]), scores, "\n".join(below)])

    if verbose:
        grids = [*captioned_tables(card, main=False), *captioned_tables(card, main=True)]
        notes = "\n".join(paragraph(text, "Note: ") for text in remarks(card))
        return blocks([notes, *map(text_table, grids), screen("", len(ranked))])

    # To make room, the last warnings go first, and the types go before the first warning does.
    counts = range(min(len(ranked), lines), 0, -1) or [0]
    screens = (screen(scores, count) for scores in (_scores(card), "") for count in counts)
    return next((text for text in screens if height(text, COLUMNS) <= lines), screen("", 0))


def render_markdown(card: Scorecard) -> str:
    """Write a scorecard as Markdown: the answer, and then the details."""
    parts = [
        f"# {escape(report_title(card))}: {escape(model_name(card))}",
        f"**{escape(headline_sentence(card))}**",
        *map(escape, under_the_headline(card)),
    ]
    for caution in headline(card).cautions:
        parts.append(f"> **{escape(caution.english)}**\\\n> {escape(caution.chinese)}")
    warnings = warnings_to_act_on(card)
    if warnings:
        parts += ["## Warnings", _markdown_list(warnings)]
    parts += (_markdown_section(grid, "##") for grid in captioned_tables(card, main=True))
    parts += [f"## {Message('details_title')}", _markdown_list(remarks(card))]
    parts += (_markdown_section(grid, "###") for grid in captioned_tables(card, main=False))
    return blocks([*parts, escape(NOT_CLINICAL)]) + "\n"


def markdown_table(grid: Grid, language: Language = "en") -> str:
    """Write a table's cells as Markdown. One with no header becomes a list."""
    lines = [
        [_markdown_cell(cell, language) for cell in line]
        for line in (grid.header, *grid.rows)
        if line
    ]
    if not grid.header:
        return "\n".join(f"- {name}: {value}" for name, value in lines)
    lines.insert(1, ["---" if place < grid.labels else "--:" for place in range(len(grid.header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def escape(text: Cell, language: Language = "en") -> str:
    """Put a text on one line, and escape whatever Markdown would read as markup."""
    inline = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(in_language(text, language)))
    return _LIST_NUMBER.sub(r"\1\\\2", inline)


def _lead(card: Scorecard) -> str:
    """Give the model's name, the headline and the lines under it."""
    lead, sentence = headline(card), headline_sentence(card)
    lines = [paragraph(sentence)]
    if len(sentence) > COLUMNS:
        labels = f"[{', '.join(lead.labels)}]"
        lines = [paragraph(f"{lead.name}: {lead.figure}"), paragraph(labels, "  ", COLUMNS)]
    facts = (excerpt(english(line), _LONGEST_FACT) for line in under_the_headline(card))
    return "\n".join(
        [
            paragraph(excerpt(model_name(card), _LONGEST_FACT), "Model: ", COLUMNS),
            *lines,
            *(paragraph(fact, "  ", COLUMNS) for fact in facts),
        ]
    )


def _scores(card: Scorecard) -> str:
    """Give the types' scores, unless the headline is all there is, and the groups that differ."""
    types, view = types_table(card), group_view(card.groups)
    parts = []
    if types and (len(types.rows) > 1 or types.notes):
        parts.append(text_table(replace(types, title=""), COLUMNS))
    if view.has_enough and sum(row.score is not None for row in view.rows) > 1:
        parts.append(paragraph(view.finding, "  ", COLUMNS))
    return "\n".join(parts)


def _markdown_section(grid: Grid, mark: str) -> str:
    return blocks([f"{mark} {escape(grid.title)}", markdown_table(grid), *map(escape, grid.notes)])


def _markdown_list(items: Iterable[Cell]) -> str:
    return "\n".join(f"- {escape(item)}" for item in items)


def _markdown_cell(cell: Cell, language: Language) -> str:
    text = escape(cell, language)
    return f"**{text}**" if isinstance(cell, Strong) else text
