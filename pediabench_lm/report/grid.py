"""A table that is described once and drawn in any format, and where it appears in a report.

Each position is a number. Tables are shown in the order of these numbers, so a new one takes a
number between those of its neighbours.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pediabench_lm.core.messages import Language, Message
from pediabench_lm.core.text import nfkc, printable
from pediabench_lm.report.figures import ABSENT
from pediabench_lm.report.wording import Bilingual
from pediabench_lm.scoring.scorecard import Scorecard

Cell = str | Bilingual
# Which caveats a table's title shows. "weighted" is for estimates of the weighted scores, which
# have every caveat but "unweighted".
Caveats = Literal["all", "weighted", "none"]

# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_TEXT = re.compile(r"[=+\-@].*|[\d .,:/%e+-]+", re.IGNORECASE)


class Strong(str):
    """A cell that is bold where the format allows."""


@dataclass(frozen=True)
class Grid:
    """A table's title, cells and notes, which any format can draw."""

    title: Cell
    header: Sequence[Cell]  # empty for a list of names and values
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[Cell] = ()
    labels: int = 1  # the leading columns, which hold words; the rest hold figures
    comments: Sequence[str] = ()  # people's free text; only a page with question text shows it

    def without_empty_columns(self) -> "Grid":
        """Return a copy without the columns that hold only blanks and dashes."""
        kept = [
            place
            for place in range(len(self.header))
            if any(row[place] not in ("", ABSENT) for row in self.rows)
        ]
        return replace(
            self,
            header=[self.header[place] for place in kept],
            rows=[[row[place] for place in kept] for row in self.rows],
            labels=sum(place < self.labels for place in kept),
        )

    def lines(self) -> Iterator[list[str]]:
        """Yield the header, if there is one, and then the rows, in English."""
        for row in (self.header, *self.rows):
            if row:
                yield [english(cell) for cell in row]


Build = Callable[[Scorecard], Grid | None]


class Section(NamedTuple):
    """A section that a feature adds to the page."""

    id: str
    link: Message  # its name in the page's menu
    title: Message


class OnPage(NamedTuple):
    """Where the report's page shows a table."""

    section: Literal["scores", "context", "diagnostics"] | Section
    position: int
    wide: bool = False
    chart: str | None = None  # the macro of report_charts.html that draws it, if it is no table


@dataclass(frozen=True)
class ReportTable:
    """A function that builds a table, with the places where the table appears.

    The function returns None if a run has nothing for the table.
    """

    build: Build
    name: str  # its id on the page
    position: int  # in the Markdown, the workbook and the verbose terminal
    main: bool  # part of the answer; the other tables are details
    page: OnPage | None
    caveats: Caveats

    def __call__(self, card: Scorecard) -> Grid | None:
        return self.build(card)


class LeadFigure(NamedTuple):
    """A total that a feature shows under the headline."""

    id: str
    name: Message
    value: str
    interval: str


def table(
    name: str,
    position: int,
    *,
    main: bool = False,
    page: OnPage | None = None,
    caveats: Caveats = "all",
) -> Callable[[Build], ReportTable]:
    """Put a table in the Markdown, the workbook and the verbose terminal, and also on the page."""
    return lambda build: ReportTable(build, name, position, main, page, caveats)


def english(cell: Cell) -> str:
    """Return a cell's English text."""
    # Question types and groups are strings too, so their names are looked for first.
    return str(getattr(cell, "english", cell))


def in_language(cell: Cell, language: Language) -> str:
    """Return a cell's text in one language. A plain string is the same in both."""
    return english(cell) if language == "en" else str(getattr(cell, "chinese", cell))


def one_line(text: str) -> str:
    """Put text on one line, with its control characters spelled out."""
    return " ".join(printable(text).split())


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Write rows as CSV, in which a spreadsheet reads every text as text."""
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({name: _csv_value(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _csv_value(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4)
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return f"'{text}" if _NOT_TEXT.fullmatch(nfkc(text)) else text
