"""Collecting a report's tables, and what else the features add to it.

Besides its tables, a feature's `report_tables` module may define these:

lead_figure(card)                       A total to show under the headline, or None.
extra_sheets(card, note, comments=...)  More sheets for the workbook.
extra_files(card)                       Documents by file name; None for one that this run lacks.
measures_judge(card)                    Whether its tables compare the judge with people.
"""

from collections.abc import Container, Iterator
from dataclasses import replace

from pediabench_lm.core.features import feature_modules, provided
from pediabench_lm.report import cost, paper_scale, reply_tables, score_tables, setup_tables
from pediabench_lm.report.grid import Grid, LeadFigure, OnPage, ReportTable, english
from pediabench_lm.report.headline import with_caveats
from pediabench_lm.scoring.scorecard import Scorecard

_MODULES = (score_tables, paper_scale, reply_tables, cost, setup_tables)


def declared_tables() -> list[ReportTable]:
    """Every table that a report can have, in the order of the Markdown and the workbook."""
    modules = (*_MODULES, *feature_modules("report_tables"))
    found = {v for module in modules for v in vars(module).values() if isinstance(v, ReportTable)}
    return sorted(found, key=lambda table: (table.position, table.name))


def summary_tables(card: Scorecard) -> dict[str, Grid]:
    """The tables that this run has, by name."""
    return {table.name: grid for table, grid in built_tables(card)}


def captioned_tables(card: Scorecard) -> dict[str, Grid]:
    """The same with the caveats in their titles, since one table may be copied out alone."""
    return {table.name: _captioned(table, grid, card) for table, grid in built_tables(card)}


def terminal_tables(card: Scorecard) -> list[Grid]:
    shown = [(table, grid) for table, grid in built_tables(card) if table.terminal is not None]
    shown.sort(key=lambda pair: pair[0].terminal or 0)
    return [_captioned(table, grid, card) for table, grid in shown]


def page_places() -> list[tuple[ReportTable, OnPage]]:
    """The tables that the page shows as they are, in its order."""
    places = [(table, table.page) for table in declared_tables() if table.page]
    return sorted(places, key=lambda pair: pair[1].position)


def lead_figures(card: Scorecard) -> list[LeadFigure]:
    figures = (lead_figure(card) for lead_figure in provided("report_tables", "lead_figure"))
    return list(filter(None, figures))


def built_tables(
    card: Scorecard, names: Container[str] | None = None
) -> Iterator[tuple[ReportTable, Grid]]:
    """Build each table that this run has, or only those with some names."""
    for table in declared_tables():
        grid = table(card) if names is None or table.name in names else None
        if grid:
            yield table, grid


def _captioned(table: ReportTable, grid: Grid, card: Scorecard) -> Grid:
    if table.caveats == "none":
        return grid
    title = with_caveats(english(grid.title), card, weighted=table.caveats == "weighted")
    return replace(grid, title=title)
