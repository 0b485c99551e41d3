"""A comparison as one offline page, and its charts as SVG files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from rich.cells import cell_len, chop_cells

from pediabench_lm.comparison import methods
from pediabench_lm.comparison.compare import Comparison, PairComparison
from pediabench_lm.comparison.labels import by_run, incomparable, labels_of, measure_name, tagged
from pediabench_lm.comparison.results import Result, Results, group_views, results_of
from pediabench_lm.comparison.tables import METHOD, ComparisonTables
from pediabench_lm.core.messages import Language, Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.figures import ABSENT
from pediabench_lm.report.grid import Cell, Grid, in_language, one_line
from pediabench_lm.report.headline import caveat_labels, headline
from pediabench_lm.report.html import render_page
from pediabench_lm.report.score_tables import GroupView
from pediabench_lm.report.wording import group_label
from pediabench_lm.scoring.paper import out_of_100

_TEMPLATES = Path(__file__).parent / "templates"
_SVG = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_LEGEND = Message("chart_legend")
# A place where a line may end: after a space, a slash or a hyphen, or between Chinese characters.
_PIECE = re.compile(
    r"[（“]*(?:[\u4e00-\u9fff]|[^\s/\-\u4e00-\u9fff（“，。：；、）]+|.)[\s/\-，。：；、）”]*"
)


@dataclass(frozen=True)
class Panel:
    """One type's, total's or group's scores within a chart."""

    title: Message
    cells: Sequence[Result]  # one for each of the chart's names


@dataclass(frozen=True)
class Chart:
    """Every run's scores in several panels, for the page and for an SVG file."""

    title: Message
    caveats: list[Message]  # of every run
    names: Sequence[Cell]
    panels: Sequence[Panel]
    notes: Sequence[Cell]


@dataclass(frozen=True)
class PairCard:
    """One run against another, on the page."""

    pair: PairComparison
    grid: Grid
    caveats: list[Message]  # of either run
    changes: list[Message]


def charts_of(comparison: Comparison) -> dict[str, Chart]:
    """Build the charts by type and by group, by file name. The runs are in the table's order."""
    labels, results = labels_of(comparison), results_of(comparison)
    rows = [row for block in results.blocks for row in block.rows]
    names = [row.name for row in rows]
    types = [Panel(measure_name(m), [row.cells[m] for row in rows]) for m in results.measures]

    views = group_views(comparison)
    order = [place for places in comparison.comparable_sets() for place in places]
    groups = []
    for number, group in enumerate(comparison.groups):
        parts = [views[place].rows[number] for place in order]
        cells = [Result(out_of_100(p.score, p.interval), reason=p.lacks or ABSENT) for p in parts]
        groups.append(Panel(group_label(group), cells))
    scopes = by_run(comparison.names, ([view.scope, *_gaps(view)] for view in views))
    charts = {
        "types": Chart(
            comparison.title("types_chart_title"),
            labels.shared,
            names,
            types,
            [_LEGEND, *(note for note in results.notes if not _is_on_gains(note))],
        ),
        "groups": Chart(
            comparison.title("groups_chart_title"),
            labels.shared,
            names,
            groups,
            [_LEGEND, *scopes, *labels.changes, *labels.notes],
        ),
    }
    return {name: chart for name, chart in charts.items() if name == "types" or groups}


def render_comparison_page(
    comparison: Comparison, results: Results, charts: Mapping[str, Chart]
) -> str:
    """Write comparison.html: the verdicts, any two runs in detail, the results and the methods."""
    tables = ComparisonTables(comparison)
    caveats = [caveat_labels(run.card) for run in comparison.runs]
    cautions = [headline(run.card).cautions for run in comparison.runs]
    cards = []
    for pair in (*comparison.pairs, *(pair.reversed() for pair in comparison.pairs)):
        of_both = list(dict.fromkeys(caveats[pair.first] + caveats[pair.second]))
        cards.append(PairCard(pair, tables.differences(pair), of_both, comparison.changes(pair)))
    # The card that shows first is the baseline's, with the first other run.
    cards.sort(key=lambda card: (card.pair.first != comparison.baseline, card.pair.second))
    if not any(view.has_enough for view in group_views(comparison)):
        charts = {"types": charts["types"]}
    return render_page(
        _TEMPLATES / "comparison.html",
        styles=[_TEMPLATES / "comparison.css"],
        scripts=[_TEMPLATES / "comparison.js"],
        title=comparison.title("comparison_page_title"),
        own=comparison.has_own_questions,
        labels=labels_of(comparison),
        sets=[Message("sets_not_comparable")] if incomparable(comparison) else [],
        cautions=[*incomparable(comparison), *by_run(comparison.names, cautions)],
        objections=list(tables.objections()),
        results=results,
        order=_totals_first(results),
        charts=charts,
        names=comparison.names,
        baseline=comparison.baseline,
        verdicts=tables.overview(),
        changes=tables.changes(),
        cards=cards,
        test=METHOD,
        methods=methods.methods_of(comparison),
        settings=methods.settings_table(comparison),
        warnings=methods.warnings_of(comparison),
    )


def render_svg(chart: Chart, language: Language) -> str:
    """Draw a chart as one file with no stylesheet, whose text stays text."""

    def lines(text: Cell, width: int) -> list[str]:
        return _wrapped(one_line(in_language(text, language)), width)

    return _SVG.get_template("figure.svg").render(
        chart=chart,
        title=tagged(chart.title, chart.caveats),
        language=language,
        lines=lines,
        cell_len=cell_len,
    )


def _totals_first(results: Results) -> list[int]:
    """Order the table's columns of figures so that a phone shows the total without scrolling."""
    types = sum(isinstance(measure, QuestionType) for measure in results.measures)
    totals = reversed(range(types, len(results.measures)))
    return [*totals, *range(len(results.measures), len(results.header) - 1), *range(types)]


def _is_on_gains(note: Cell) -> bool:
    return getattr(note, "code", "") == "results_gain_note"


def _gaps(view: GroupView) -> list[Message]:
    """Name the groups whose scores cover fewer types than the others'."""
    lacking = [
        Message("group_lacks", group=row.group.value, lacks=row.lacks)
        for row in view.rows
        if row.lacks and row.score is not None
    ]
    return [Message("some_groups_lack", groups=lacking)] if lacking else []


def _wrapped(text: str, width: int) -> list[str]:
    """Wrap a text, which SVG cannot do. `width` counts a Chinese character twice."""
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in chop_cells(piece, width):
            if lines[-1] and cell_len(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]
