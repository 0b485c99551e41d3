"""Paragraphs and tables for a terminal. Rich lays them out, as text with no markup or colour."""

import io
import math
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from pediabench_lm.report.grid import Cell, Grid, english, one_line

WIDTH = 100
_GAP = "  "
# Chinese terminals draw these two columns wide, and others one.
_DASHES = str.maketrans("–—", "--")


def paragraph(text: Cell, lead: str = "", width: int = WIDTH) -> str:
    """Wrap a text. Its first line starts with `lead`, and the others are indented as far."""
    lines = _lines(_text(text), width - len(lead))
    line_break = "\n" + " " * len(lead)
    return lead + line_break.join(lines)


def text_table(grid: Grid, width: int = WIDTH) -> str:
    """Draw a table in English, with its title above and its notes below."""
    lines = [[_text(cell) for cell in line] for line in grid.lines()]
    columns = (
        Column(justify="left" if place < grid.labels else "right", overflow="fold")
        for place in range(max(map(len, lines), default=0))
    )
    drawn = Table(*columns, box=None, show_header=False, padding=(0, 0, 0, len(_GAP)))
    for number, line in enumerate(lines):
        drawn.add_row(*line)
        if grid.header and number == 0:
            drawn.add_row(*[Rule(characters="-")] * len(line))
    title = [paragraph(grid.title, width=width)] if grid.title else []
    notes = (paragraph(note, _GAP, width) for note in grid.notes)
    return "\n".join([*title, *_lines(drawn, width), *notes])


def blocks(parts: Iterable[str]) -> str:
    """Join the parts that are not empty, with a blank line between them."""
    return "\n\n".join(part for part in parts if part)


def height(text: str, width: int) -> int:
    """Count the rows that a text fills in a terminal, which breaks a long line by itself."""
    return sum(max(1, math.ceil(cell_len(line) / width)) for line in text.split("\n"))


def _text(cell: Cell) -> Text:
    return Text(one_line(english(cell)).translate(_DASHES))


def _lines(content: RenderableType, width: int) -> list[str]:
    console = Console(file=io.StringIO(), width=width, height=1, legacy_windows=False)
    lines = console.render_lines(content, pad=False)
    return ["".join(piece.text for piece in line).rstrip() for line in lines]
