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
    scorer_name,
    with_caveats,
)
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.tables import captioned_tables, lead_figures, terminal_tables
from pediabench_lm.report.wording import NOT_CLINICAL
from pediabench_lm.scoring.scorecard import Scorecard


def render_terminal(card: Scorecard) -> str:
    """The details come first, so that the headline and its caveats are what stays on screen."""
    grids = terminal_tables(card)
    warnings = "\n".join(paragraph(warning, "Warning: ") for warning in other_warnings(card))
    return blocks([*map(text_table, grids), warnings, _result(card)])


def _result(card: Scorecard) -> str:
    lines = [paragraph(model_name(card), "Model:   "), paragraph(card.weighting, "Weights: ")]
    if card.levels:
        lines.append(
            paragraph("A harder ToF or MC question is worth more: 0.5 to 2 points.", " " * 9)
        )
    if card.provenance.judge:
        lines.append(paragraph(str(card.provenance.judge), "Judge:   "))
    for number, line in enumerate(how_asked(card)):
        lines.append(paragraph(line, ("" if number else "Asked:").ljust(len("Weights: "))))
    lines.append(paragraph(scorer_name(card), "Scoring: "))
    lines += ["", paragraph(headline_sentence(card)), paragraph(headline(card).scope, "  ")]
    if estimate := paper_scale.lead_estimate(card):
        lines.append(paragraph(f"{paper_scale.TITLE.english}: {estimate.english}"))
    if place := paper_scale.place_of(card):
        among = (
            f"Among the paper's models: {place.english}. {paper_scale.OTHER_DIFFERENCES.english}"
        )
        lines.append(paragraph(among, "  "))
    for figure in lead_figures(card):
        sentence = f"{figure.name.english}: {figure.value} (95% interval {figure.interval})"
        lines.append(paragraph(with_caveats(sentence, card)))
    for caveat in beside_the_score(card):
        lines += [paragraph(caveat.english, "  ! "), paragraph(caveat.chinese, "    ")]
    return "\n".join(lines)


_SYNTAX = re.compile(
    r"[\\`*<>|&~$#@]"
    r"|\](?=[(\[:])"  # the only brackets that can make a link
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is no emphasis
    r"|:(?=//)|(?<=www)\."  # GitHub links bare addresses
    r"|^[-+=]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def render_markdown(card: Scorecard) -> str:
    parts = [
        f"# PediaBench report: {escape(model_name(card))}",
        f"**{escape(headline_sentence(card))}**",
        escape(headline(card).scope),
        *(f"> **{escape(c.english)}**\\\n> {escape(c.chinese)}" for c in beside_the_score(card)),
    ]
    if warnings := other_warnings(card):
        parts += ["## Warnings", "\n".join(f"- {escape(warning)}" for warning in warnings)]
    for grid in captioned_tables(card).values():
        parts += [f"## {escape(grid.title)}", markdown_table(grid), *map(escape, grid.notes)]
    return "\n\n".join([*parts, escape(NOT_CLINICAL)]) + "\n"


def markdown_table(grid: Grid, language: Language = "en") -> str:
    lines = [
        [f"**{escape(c)}**" if isinstance(c, Strong) else escape(c, language) for c in line]
        for line in (grid.header, *grid.rows)
        if line
    ]
    if not grid.header:
        return "\n".join(f"- {name}: {value}" for name, value in lines)
    lines.insert(1, ["---" if place < grid.labels else "--:" for place in range(len(grid.header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def escape(text: Cell, language: Language = "en") -> str:
    """Text that stays text, on one line."""
    inline = _SYNTAX.sub(r"\\\g<0>", one_line(in_language(text, language)))
    return _LIST_NUMBER.sub(r"\1\\\2", inline)
