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
from pediabench_lm.core.messages import Message
from pediabench_lm.report import (
    cost,
    figures,
    paper_scale,
    reply_tables,
    score_tables,
    setup_tables,
    subset_tables,
)
from pediabench_lm.report.grid import Cell, Grid, LeadFigure, OnPage, ReportTable, english
from pediabench_lm.report.headline import headline, judge_behind, with_caveats
from pediabench_lm.report.wording import WEIGHTS
from pediabench_lm.scoring.scorecard import Scorecard

_MODULES = (score_tables, subset_tables, paper_scale, reply_tables, cost, setup_tables)


def declared_tables() -> list[ReportTable]:
    """List every table that a report can have, in the order of the Markdown and the workbook."""
    modules = (*_MODULES, *feature_modules("report_tables"))
    values = [value for module in modules for value in vars(module).values()]
    # A set, since one module may import another's table.
    found = {value for value in values if isinstance(value, ReportTable)}
    return sorted(found, key=lambda table: (table.position, table.name))


def built_tables(
    card: Scorecard, names: Container[str] | None = None
) -> Iterator[tuple[ReportTable, Grid]]:
    """Build each table that this run has, or only those with some names."""
    for table in declared_tables():
        if names is not None and table.name not in names:
            continue
        grid = table(card)
        if grid:
            yield table, grid


def captioned_tables(card: Scorecard, *, main: bool | None = None) -> list[Grid]:
    """Build this run's tables with the caveats in their titles, since one may be copied alone.

    The main tables come first. `main` chooses only those, or only the details.
    """
    tables = sorted(built_tables(card), key=lambda pair: not pair[0].main)
    return [_captioned(table, grid, card) for table, grid in tables if main in (None, table.main)]


def page_places() -> list[tuple[ReportTable, OnPage]]:
    """List the tables that the page shows as they are, with their places, in its order."""
    places = [(table, table.page) for table in declared_tables() if table.page]
    return sorted(places, key=lambda pair: pair[1].position)


def lead_figures(card: Scorecard) -> list[LeadFigure]:
    """Collect the totals that the features show under the headline."""
    figures = (lead_figure(card) for lead_figure in provided("report_tables", "lead_figure"))
    return list(filter(None, figures))


def under_the_headline(card: Scorecard) -> list[Cell]:
    """List the lines under the headline: what it is, and the figures that go with it."""
    lines: list[Cell | None] = [headline(card).scope]
    judge, kept = judge_behind(card), card.without_excluded
    if judge:
        lines.append(Message("headline_judge", judge=judge.name))
    if card.levels:
        lines.append(Message("name_and_value", name=WEIGHTS, value=card.weighting))
    lines.append(paper_scale.estimate_line(card))
    if kept:
        value = figures.total(kept.figure(card.headline.name))
        lines.append(Message("headline_without_excluded", count=kept.removed, value=value))
    for figure in lead_figures(card):
        span = Message("value_and_interval", value=figure.value, interval=figure.interval)
        lines.append(Message("name_and_value", name=figure.name, value=span))
    return list(filter(None, lines))


def _captioned(table: ReportTable, grid: Grid, card: Scorecard) -> Grid:
    if table.caveats == "none":
        return grid
    title = with_caveats(english(grid.title), card, weighted=table.caveats == "weighted")
    return replace(grid, title=title)
