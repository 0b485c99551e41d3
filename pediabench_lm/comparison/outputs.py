"""What `compare` and `calibrate` give out: plain text, a pandas table, and a paper's files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pediabench_lm.comparison import every_eval_ever
from pediabench_lm.comparison.compare import Comparison, public_comparison
from pediabench_lm.comparison.latex import results_latex
from pediabench_lm.comparison.methods import render_methods
from pediabench_lm.comparison.page import charts_of, render_comparison_page, render_svg
from pediabench_lm.comparison.results import group_scores, results_csv, results_markdown, results_of
from pediabench_lm.comparison.tables import METHOD, ComparisonTables
from pediabench_lm.core.files import utf8
from pediabench_lm.core.formats import Document, Record
from pediabench_lm.core.messages import Language, verbatim
from pediabench_lm.core.outputs import has_our_document, write_output
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.xlsx_writer import Table, workbook_bytes
from pediabench_lm.report.answers import answer_rows
from pediabench_lm.report.figures import count, percent, points
from pediabench_lm.report.grid import Grid, english
from pediabench_lm.report.headline import with_caveats
from pediabench_lm.report.outputs import render_json
from pediabench_lm.report.paper_scale import paper_table
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.wording import LEVEL_LABELS
from pediabench_lm.report.workbook import Value, grid_rows, summary_sheet
from pediabench_lm.scoring.differences import Differences
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import PAPER_LEVEL_COUNTS, DifficultyTable, Level

if TYPE_CHECKING:
    import pandas

_LANGUAGE_SUFFIXES: Mapping[Language, str] = {"en": "", "zh": ".zh"}


class ComparedRun(Record):
    label: str
    report: Scorecard


class ComparedPair(Record):
    first: str  # labels
    second: str
    comparable: bool
    flags: tuple[str, ...]  # in English
    differences: Differences  # second less first
    system_changes: tuple[str, ...] = ()  # how the second differs from the first, in English


class ComparisonDocument(Document):
    """What comparison.json holds."""

    runs: tuple[ComparedRun, ...]
    pairs: tuple[ComparedPair, ...]
    baseline: str | None = None  # its label


def render_comparison(comparison: Comparison) -> str:
    """Write every run against the baseline, as plain text. Two runs are also shown in detail."""
    tables = ComparisonTables(comparison)
    notes = [
        "\n".join(paragraph(line, "! ") for line in lines)
        for lines in (tables.facts(), tables.objections())
    ]
    grids: list[Grid | None] = []
    if len(comparison.runs) == 2:
        grids += [tables.side_by_side(), *map(tables.differences, tables.pairs.values())]
    grids += [tables.overview(), tables.changes()]
    if len(comparison.runs) > 2:
        grids.append(tables.types())
    grids += [tables.curve(), tables.worse_groups()]
    return blocks([*notes, *map(text_table, filter(None, grids)), paragraph(METHOD)])


def write_comparison(
    comparison: Comparison | ScoredRun,
    out: str | Path,
    *,
    paper_models: bool = False,
    organization: str | None = None,
    model_ids: Mapping[str, str] | None = None,
) -> list[Path]:
    """Write the tables, figures, methods, page and exports.

    They are for publishing: none holds questions, replies, a local path or a server's address.

    Args:
        comparison: From `compare`, or one run from `score`.
        out: The folder. A file in it that was edited is kept, as in methods.kept.md.
        paper_models: Add the paper's 20 models to the table, and the runs' estimates on its scale.
        organization: Who ran the evaluation, for the Every Eval Ever records.
        model_ids: By a run's name, its "developer/model" in those records.
    """
    if isinstance(comparison, ScoredRun):
        comparison = Comparison.of_one(comparison)
    folder = Path(out).expanduser()
    private, comparison = comparison, public_comparison(comparison)
    ids = every_eval_ever.ids_by_place([private, comparison], model_ids or {})
    records = every_eval_ever.records(comparison, organization, ids)
    results, charts = results_of(comparison, paper_models), charts_of(comparison)
    texts = {
        "comparison.html": render_comparison_page(comparison, results, charts),
        "methods.md": render_methods(comparison),
        "table.csv": results_csv(results, comparison),
    }
    for language, suffix in _LANGUAGE_SUFFIXES.items():
        texts[f"table{suffix}.tex"] = results_latex(results, language)
        texts[f"table{suffix}.md"] = results_markdown(results, language)
        texts |= {f"{name}{suffix}.svg": render_svg(c, language) for name, c in charts.items()}
    summary = summary_sheet(comparison.title("comparison_page_title"), _summary_rows(comparison))
    files = {
        "comparison.json": render_json(_document(comparison)),
        "comparison.xlsx": workbook_bytes([summary, _questions_sheet(comparison)]),
        **{name: utf8(text) for name, text in (texts | records).items()},
    }
    earlier = []
    if has_our_document(folder / "comparison.json"):
        earlier = [*files, *every_eval_ever.written_to(folder)]
    return write_output(folder, "comparison", files, earlier)


def group_table(comparison: Comparison, *, objective: bool = False) -> "pandas.DataFrame":
    """Tabulate each run's score (0 to 1) and 95% interval by disease group. Unknown is NaN.

    `objective` leaves the essays out. A run's caveats are part of its column's name.
    """
    import pandas

    columns = {}
    scores = group_scores(comparison)
    for label, run, parts in zip(comparison.labels, comparison.runs, scores, strict=True):
        name = with_caveats(f"{label}, objective only" if objective else label, run.card)
        spans = [part.objective_interval if objective else part.interval for part in parts]
        columns[name, "score"] = [p.objective_score if objective else p.score for p in parts]
        columns[name, "low"] = [span[0] if span else None for span in spans]
        columns[name, "high"] = [span[1] if span else None for span in spans]
    index = pandas.Index([group.value for group in comparison.groups], name="group")
    return pandas.DataFrame(columns, index=index, dtype=float)


def render_calibration(difficulty: DifficultyTable) -> str:
    """Write the panel, and the questions at each level beside the paper's counts."""
    panel = Grid(
        f"Panel of {len(difficulty.panel)}, on {len(difficulty.models_right):,} ToF and MC "
        f"questions of the {difficulty.data.edition} data",
        ("Model", "Accuracy (%)"),
        [(model.name, percent(model.accuracy)) for model in difficulty.panel],
    )
    columns = {}
    for kind, paper in PAPER_LEVEL_COUNTS.items():
        columns[f"{kind.label} here"] = difficulty.level_counts(kind)
        if not difficulty.data.is_own:
            columns[f"{kind.label} in the paper"] = paper
    rows = []
    for level in Level:
        counts = [count(column[level]) for column in columns.values()]
        rows.append((LEVEL_LABELS[level], points(level.weight), *counts))
    notes = ["The paper's panel was 20 other models, so these weights are not the paper's."]
    header = ("Level", "Weight", *columns)
    levels = Grid("Questions at each level", header, rows, [] if difficulty.data.is_own else notes)
    return blocks(map(text_table, (panel, levels)))


def _document(comparison: Comparison) -> ComparisonDocument:
    labels = comparison.labels
    runs = zip(labels, comparison.runs, strict=True)
    return ComparisonDocument(
        baseline=labels[comparison.baseline],
        runs=tuple(ComparedRun(label=label, report=run.card) for label, run in runs),
        pairs=tuple(
            ComparedPair(
                first=labels[pair.first],
                second=labels[pair.second],
                comparable=pair.comparable,
                flags=pair.flags,
                differences=pair.differences,
                system_changes=tuple(comparison.changes(pair)),
            )
            for pair in comparison.pairs
        ),
    )


def _summary_rows(comparison: Comparison) -> Iterator[Sequence[Value]]:
    tables = ComparisonTables(comparison)
    yield from ([line] for line in (*tables.facts(), *map(english, tables.objections())))
    runs = [
        (verbatim(name), run.card) for name, run in zip(tables.names, comparison.runs, strict=True)
    ]
    grids = [tables.overview(), tables.changes(), tables.worse_groups(), tables.side_by_side()]
    if not comparison.has_own_questions:
        grids.append(paper_table(runs))
    for grid in filter(None, grids):
        yield from grid_rows(grid)
    for pair in comparison.pairs:
        yield from grid_rows(tables.differences(pair))
        yield from ([line] for line in (*pair.flags, *comparison.changes(pair)))
    yield from ([], [METHOD.english])


def _questions_sheet(comparison: Comparison) -> Table:
    """List every question on which some two runs differ, with each run's reading and points."""
    runs = [
        {row.grade.question.id: row for row in answer_rows(run, question_text=False)}
        for run in comparison.runs
    ]
    differing = {
        key: runs[pair.first][key]
        for pair in comparison.pairs
        for key in pair.differences.questions
    }
    types = list(QuestionType)
    keys = sorted(differing, key=lambda key: (types.index(differing[key].grade.question.type), key))
    rows = []
    for key in keys:
        question = differing[key].grade.question
        group = question.group.value if question.group else None
        values: list[Value] = [key, question.type.label, group, differing[key].key or None]
        for run in runs:
            row = run.get(key)
            if row and row.grade.question == question:
                values += [row.reading or None, row.grade.outcome, row.grade.points]
            else:
                values += [None, "missing", None]
        rows.append(values)
    columns = [
        f"{name}: {c}" for name in comparison.labels for c in ("reading", "outcome", "points")
    ]
    runs_named = zip(comparison.labels, comparison.runs, strict=True)
    return Table(
        "Questions",
        ["Id", "Type", "Group", "Key", *columns],
        rows,
        widths=(10, 6, 8, 6, *[20] * len(columns)),
        note="; ".join(with_caveats(label, run.card) for label, run in runs_named),
    )
