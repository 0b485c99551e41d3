"""A scorecard as terminal text and as Markdown. Neither holds question text."""

import re

from pediabench_lm.core.messages import Language
from pediabench_lm.report import paper_scale
from pediabench_lm.report.grid import Cell, Grid, Strong, in_language, one_line
from pediabench_lm.report.headline import (
    beside_the_score,
    headline,
    headline_sentence,
    how_asked,
    model_name,
    other_warnings,
    report_title,
    scorer_name,
    with_caveats,
)
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.tables import captioned_tables, lead_figures
from pediabench_lm.report.wording import NOT_CLINICAL
from pediabench_lm.scoring.scorecard import Scorecard

_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*<>|&~$#@]"
    r"|\](?=[(\[:])"  # the only brackets that can make a link
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is no emphasis
    r"|:(?=//)|(?<=www)\."  # GitHub links bare addresses
    r"|^[-+=]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def render_terminal(card: Scorecard) -> str:
    """Write a scorecard as plain text.

    The details come first, so that the headline and its caveats are what stays on screen.
    """
    grids = captioned_tables(card)
    warnings = "\n".join(paragraph(warning, "Warning: ") for warning in other_warnings(card))
    return blocks([*map(text_table, grids), warnings, _facts(card), _result(card)])


def render_markdown(card: Scorecard) -> str:
    """Write a scorecard as Markdown, with every table that it has."""
    parts = [
        f"# {escape(report_title(card))}: {escape(model_name(card))}",
        f"**{escape(headline_sentence(card))}**",
        escape(headline(card).scope),
    ]
    for caveat in beside_the_score(card):
        parts.append(f"> **{escape(caveat.english)}**\\\n> {escape(caveat.chinese)}")
    warnings = other_warnings(card)
    if warnings:
        parts += ["## Warnings", "\n".join(f"- {escape(warning)}" for warning in warnings)]
    for grid in captioned_tables(card):
        parts += [f"## {escape(grid.title)}", markdown_table(grid), *map(escape, grid.notes)]
    return "\n\n".join([*parts, escape(NOT_CLINICAL)]) + "\n"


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


def _facts(card: Scorecard) -> str:
    """Say whose scores these are, and how they were made."""
    facts: list[tuple[str, Cell]] = [("Model:", model_name(card)), ("Weights:", card.weighting)]
    if card.levels:
        facts.append(("", "A harder ToF or MC question is worth more: 0.5 to 2 points."))
    if card.provenance.judge:
        facts.append(("Judge:", str(card.provenance.judge)))
    for number, line in enumerate(how_asked(card)):
        facts.append(("Asked:" if number == 0 else "", line))
    facts.append(("Scoring:", scorer_name(card)))
    return "\n".join(paragraph(text, name.ljust(len("Weights: "))) for name, text in facts)


def _result(card: Scorecard) -> str:
    """Give the headline, the other totals and the caveats."""
    lines = [paragraph(headline_sentence(card)), paragraph(headline(card).scope, "  ")]
    estimate, place = paper_scale.lead_estimate(card), paper_scale.place_of(card)
    if estimate:
        lines.append(paragraph(f"{paper_scale.TITLE}: {estimate}"))
    if place:
        among = f"Among the paper's models: {place}. {paper_scale.OTHER_DIFFERENCES}"
        lines.append(paragraph(among, "  "))
    for figure in lead_figures(card):
        sentence = f"{figure.name.english}: {figure.value} (95% interval {figure.interval})"
        lines.append(paragraph(with_caveats(sentence, card)))
    for caveat in beside_the_score(card):
        lines += [paragraph(caveat.english, "  ! "), paragraph(caveat.chinese, "    ")]
    return "\n".join(lines)


def _markdown_cell(cell: Cell, language: Language) -> str:
    text = escape(cell, language)
    return f"**{text}**" if isinstance(cell, Strong) else text
