"""Declaring a report's table, and where it appears.

Each position is a number. Tables are shown in the order of these numbers, so a new one takes a
number between those of its neighbours.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.report.grid import Grid
from pediabench_lm.scoring.scorecard import Scorecard

Build = Callable[[Scorecard], Grid | None]
# Which caveats its title has. Estimates of the weighted scores are not called unweighted.
Caveats = Literal["all", "weighted", "none"]


class Section(NamedTuple):
    """A section that a feature adds to the page."""

    id: str
    link: Message  # its name in the page's menu
    title: Message


class OnPage(NamedTuple):
    section: Literal["scores", "groups", "context", "diagnostics"] | Section
    position: int
    wide: bool = False
    chart: str | None = None  # the macro of report_charts.html that draws it, if it is no table


@dataclass(frozen=True)
class ReportTable:
    """A function that builds a table, or returns None if a run has nothing for it."""

    build: Build
    name: str  # its id on the page
    position: int  # in the Markdown and the workbook
    terminal: int | None
    page: OnPage | None
    caveats: Caveats

    def __call__(self, card: Scorecard) -> Grid | None:
        return self.build(card)


def table(
    name: str,
    position: int,
    *,
    terminal: int | None = None,
    page: OnPage | None = None,
    caveats: Caveats = "all",
) -> Callable[[Build], ReportTable]:
    """Put a table in the Markdown and the workbook, and also in the terminal or on the page."""
    return lambda build: ReportTable(build, name, position, terminal, page, caveats)


class LeadFigure(NamedTuple):
    """A total that a feature shows under the headline."""

    id: str
    name: Message
    value: str
    interval: str
