"""A scorecard as Markdown. It holds no question text."""

import re

from pediabench_lm.core.messages import Language
from pediabench_lm.report.grid import Cell, Grid, Strong, in_language, one_line
from pediabench_lm.report.headline import (
    beside_the_score,
    headline,
    headline_sentence,
    model_name,
    other_warnings,
)
from pediabench_lm.report.tables import captioned_tables
from pediabench_lm.report.wording import NOT_CLINICAL
from pediabench_lm.scoring.scorecard import Scorecard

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
