"""The results table of a paper: a row for each run, with intervals and ties."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pediabench_lm.comparison.compare import Comparison, Standing
from pediabench_lm.comparison.tables import (
    by_run,
    caveats_of,
    incomparable,
    labels_of,
    measure_name,
    notes_of,
    set_names,
    tagged,
)
from pediabench_lm.core.messages import Language, Message
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.report import paper_scale
from pediabench_lm.report.figures import ABSENT, Figure
from pediabench_lm.report.grid import Cell, Grid, Strong, csv_text, english, in_language
from pediabench_lm.report.headline import caveat_labels
from pediabench_lm.report.score_tables import GroupView, group_view
from pediabench_lm.report.text import escape, markdown_table
from pediabench_lm.report.wording import (
    CAVEAT_LABELS,
    PAPER_SOURCE,
    UNGRADED,
    type_label,
    type_labels,
)
from pediabench_lm.scoring.paper import (
    MEASURES,
    PAPER_JUDGE,
    Measure,
    Score,
    estimate_of,
    out_of_100,
    paper_results,
    reported,
    score_of,
)
from pediabench_lm.scoring.scorecard import Scorecard

MODEL = Message("model")
_TITLE = Message("pediabench_scores_out_100_note")
_TIES = Message("bold_highest_among_comparable_note")
_OBJECTIVE = Message("objective_total_covers_tof_note")
_MEASURED = Message("measured_here")
_ESTIMATED = Message("estimates_on_paper_scale")
_REPORTED = Message("reported_paper_weights")
_NOT_PLACED = Message("not_comparable_paper_models_note")
_COMPARE_ESTIMATES = Message("compare_paper_models_estimates_note")


@dataclass(frozen=True)
class Result:
    """One cell."""

    score: Score | None
    decimals: int = 1
    standing: Standing | None = None
    ungraded: bool = False

    @property
    def text(self) -> Cell:
        if not self.score:
            return UNGRADED if self.ungraded else ABSENT
        return self._shown(self.score.value) + ("†" if self.standing == "tied" else "")

    @property
    def span(self) -> str:
        return "–".join(map(self._shown, self.score.interval or ())) if self.score else ""

    def _shown(self, value: float) -> str:
        return Figure(value, f".{self.decimals}f")


@dataclass(frozen=True)
class ResultRow:
    name: Cell
    cells: Mapping[Measure, Result]
    place: int | None = None  # among the runs; the paper's models have none


@dataclass(frozen=True)
class Block:
    source: str  # "measured", "estimated" or "reported"
    heading: Message | None
    rows: Sequence[ResultRow]


@dataclass(frozen=True)
class Results:
    title: Message
    measures: Sequence[Measure]
    blocks: Sequence[Block]
    notes: Sequence[Cell]

    @property
    def header(self) -> list[Cell]:
        names = (
            type_label(m) if isinstance(m, QuestionType) else measure_name(m) for m in self.measures
        )
        return [MODEL, *names]


def results_of(comparison: Comparison, paper_models: bool = False) -> Results:
    labels, cards = labels_of(comparison), [run.card for run in comparison.runs]
    measures = [m for m in MEASURES if paper_models or any(_has(card, m) for card in cards)]
    standings = {measure: comparison.standings(measure) for measure in measures}

    def row(name: Cell, score: Callable[[Measure], Score | None], place: int | None) -> ResultRow:
        return ResultRow(name, {m: Result(score(m), _decimals(m)) for m in measures}, place)

    def measured(place: int) -> ResultRow:
        card = cards[place]
        cells = {
            m: Result(score_of(card, m), _decimals(m), standings[m].get(place), _has(card, m))
            for m in measures
        }
        return ResultRow(labels.names[place], cells, place)

    # With the paper's rows in it, the runs' caveats are not true of the whole table.
    heading = tagged(_MEASURED, labels.shared) if paper_models else None
    blocks = [
        Block("measured", None if number else heading, list(map(measured, places)))
        for number, places in enumerate(comparison.comparable_sets())
    ]
    notes: list[Cell] = [_TIES] if any(standings.values()) else []
    notes += [_OBJECTIVE] if "objective_total" in measures else []
    notes += labels.notes
    if not paper_models:
        return Results(tagged(_TITLE, labels.shared), measures, blocks, notes)
    estimates = [
        row(name, partial(estimate_of, cards[place]), place)
        for place, name in _estimate_names(comparison)
    ]
    blocks += [Block("estimated", _ESTIMATED, estimates)] if estimates else []
    rows = [row(result.model, partial(reported, result), None) for result in paper_results()]
    notes += by_run(comparison.names, map(_paper_notes, cards))
    blocks.append(Block("reported", _REPORTED, rows))
    return Results(_TITLE, measures, blocks, [*notes, PAPER_SOURCE])


def group_views(comparison: Comparison) -> list[GroupView]:
    """While any run has an ungraded essay, essays are left out for all, so that all are alike."""
    runs = [run.card.groups for run in comparison.runs]
    update = {"ungraded": max(part.ungraded for groups in runs for part in groups.values())}
    return [
        group_view({group: part.model_copy(update=update) for group, part in groups.items()})
        for groups in runs
    ]


def results_markdown(results: Results, language: Language) -> str:
    rows: list[Sequence[Cell]] = []
    for block in results.blocks:
        if block.heading:
            heading = Strong(in_language(block.heading, language))
            rows.append([heading, *[""] * len(results.measures)])
        rows += [[row.name, *map(_on_one_line, row.cells.values())] for row in block.rows]
    table = markdown_table(Grid(results.title, results.header, rows), language)
    notes = (escape(note, language) for note in results.notes)
    return "\n\n".join([f"**{escape(results.title, language)}**", table, *notes]) + "\n"


def results_csv(results: Results, comparison: Comparison) -> str:
    """Every row carries its own caveats, since rows are filtered and copied."""
    columns = ["name", "source", "comparable_set", "caveats"]
    columns += [f"{m}{end}" for m in MEASURES for end in ("", "_low", "_high", "_standing")]
    columns += ["group_types", *(f"{g}{end}" for g in Group for end in ("", "_low", "_high"))]
    views, records = group_views(comparison), []
    for block in results.blocks:
        for row in block.rows:
            record = {"source": block.source, **_about(row, block.source, comparison)}
            for measure, cell in row.cells.items():
                record |= _columns(measure, cell.score) | {f"{measure}_standing": cell.standing}
            if block.source == "measured" and row.place is not None:
                record["group_types"] = type_labels(views[row.place].types).english
                for part in views[row.place].rows:
                    record |= _columns(part.group, out_of_100(part.score, part.interval))
            records.append(record)
    return csv_text([*columns, "weighting", "judge", "notes"], records)


def _about(row: ResultRow, source: str, comparison: Comparison) -> dict[str, object]:
    if row.place is None:
        facts = {"caveats": "not rerun", "weighting": "the paper's", "judge": PAPER_JUDGE}
        return {"name": row.name, **facts, "notes": PAPER_SOURCE.english}
    card, sets = comparison.runs[row.place].card, comparison.comparable_sets()
    estimated = source == "estimated"
    caveats = [
        _ESTIMATED.english.lower() if estimated else "",
        caveat_labels(card, weighted=estimated).english,
        "not comparable across sets" if len(sets) > 1 else "",
    ]
    notes = [*incomparable(comparison), *notes_of(card)]
    if estimated:
        notes = [n for n in notes if getattr(n, "kind", "") != "unweighted"] + [*_paper_notes(card)]
    return {
        "name": comparison.labels[row.place],
        "comparable_set": next(n for n, places in enumerate(sets, 1) if row.place in places),
        "caveats": ", ".join(filter(None, caveats)),
        "weighting": "the paper's, estimated" if estimated else card.weighting,
        "judge": card.provenance.judge and str(card.provenance.judge),
        "notes": " ".join(map(english, notes)),
    }


def _columns(name: str, score: Score | None) -> dict[str, object]:
    value, ends = score or (None, None)
    low, high = ends or (None, None)
    return {f"{name}": value, f"{name}_low": low, f"{name}_high": high}


def _on_one_line(cell: Result) -> Cell:
    text = f"{cell.text} ({cell.span})" if cell.span else cell.text
    return Strong(text) if cell.standing == "highest" else text


def _has(card: Scorecard, measure: Measure) -> bool:
    if isinstance(measure, QuestionType):
        return bool(card.types[measure].questions)
    return score_of(card, measure) is not None


def _decimals(measure: Measure) -> int:
    """The paper prints totals with two."""
    return 1 if isinstance(measure, QuestionType) else 2


def _is_placed(card: Scorecard) -> bool:
    return bool(card.paper_scale and card.paper_scale.ranked_by)


def _estimate_names(comparison: Comparison) -> Iterator[tuple[int, Message]]:
    for place, in_set in enumerate(set_names(comparison)):
        if _is_placed(card := comparison.runs[place].card):
            own = [label for label in caveats_of(card) if label != CAVEAT_LABELS["unweighted"]]
            yield place, tagged(comparison.names[place], [*own, *filter(None, [in_set])])


def _paper_notes(card: Scorecard) -> Iterator[Cell]:
    if not _is_placed(card):
        yield _NOT_PLACED
        return
    yield from (_COMPARE_ESTIMATES, paper_scale.METHOD, paper_scale.OTHER_DIFFERENCES)
    yield from (warning for warning in card.warnings if warning.code == "estimate_near_chance")
