"""A table that is described once, and drawn as terminal text, Markdown, CSV, a sheet or HTML."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pediabench_lm.core.messages import Language
from pediabench_lm.core.text import nfkc, printable
from pediabench_lm.report.figures import ABSENT
from pediabench_lm.report.wording import Bilingual

Cell = str | Bilingual


class Strong(str):
    """A cell that is bold where the format allows."""


@dataclass(frozen=True)
class Grid:
    title: Cell
    header: Sequence[Cell]  # empty for a list of names and values
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[Cell] = ()
    labels: int = 1  # the leading columns, which hold words; the rest hold figures
    comments: Sequence[str] = ()  # people's free text; only a page with question text shows it

    def without_empty_columns(self) -> "Grid":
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
        """The header, if there is one, then the rows, in English."""
        for row in (self.header, *self.rows):
            if row:
                yield [english(cell) for cell in row]


def english(cell: Cell) -> str:
    # Question types and groups are strings too, so their names are looked for first.
    return str(getattr(cell, "english", cell))


def in_language(cell: Cell, language: Language) -> str:
    return english(cell) if language == "en" else str(getattr(cell, "chinese", cell))


def one_line(text: str) -> str:
    """Inert text without line breaks or tabs."""
    return " ".join(printable(text).split())


# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_TEXT = re.compile(r"[=+\-@].*|[\d .,:/%e+-]+", re.IGNORECASE)


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4)
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return f"'{text}" if _NOT_TEXT.fullmatch(nfkc(text)) else text
