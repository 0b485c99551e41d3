"""The results table of a paper: a row for each run, with intervals and ties."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pediabench_lm.comparison.compare import Comparison, Standing
from pediabench_lm.comparison.gains import Gain, gain_of, verdict_of
from pediabench_lm.comparison.labels import (
    by_run,
    incomparable,
    labels_of,
    measure_name,
    notes_of,
    set_labels,
    set_number,
    tagged,
)
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Language, Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report import paper_scale
from pediabench_lm.report.figures import ABSENT, Figure
from pediabench_lm.report.grid import Cell, Grid, Strong, csv_text, english, in_language
from pediabench_lm.report.headline import caveat_labels
from pediabench_lm.report.score_tables import GroupView, group_view, score_or_reason
from pediabench_lm.report.text import escape, markdown_table
from pediabench_lm.report.wording import PAPER_SOURCE, type_label, type_labels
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
from pediabench_lm.scoring.scorecard import GroupScore, Scorecard
from pediabench_lm.scoring.tallies import AS_THEY_ARE

_ESTIMATED = Message("results_estimated")
_EMPTY_GROUP = GroupScore(
    **dict(AS_THEY_ARE.tally([])),
    interval=None,
    objective_score=None,
    objective_interval=None,
    types={},
)


@dataclass(frozen=True)
class Result:
    """One cell: a score with its interval, and whether it is the highest or tied with that."""

    score: Score | None
    decimals: int = 1
    standing: Standing | None = None
    reason: Cell = ABSENT  # shown while there is no score

    @property
    def text(self) -> Cell:
        if not self.score:
            return self.reason
        return self._shown(self.score.value) + ("†" if self.standing == "tied" else "")

    @property
    def span(self) -> str:
        if not self.score or not self.score.interval:
            return ""
        return "–".join(map(self._shown, self.score.interval))

    def _shown(self, value: float) -> str:
        return Figure(value, f".{self.decimals}f")


class Shown(NamedTuple):
    """A cell as it is written: a text, perhaps with an interval."""

    text: Cell
    span: str = ""
    is_bold: bool = False


@dataclass(frozen=True)
class ResultRow:
    name: Cell
    cells: Mapping[Measure, Result]
    place: int | None = None  # among the runs; the paper's models have none
    gain: Gain | Cell = ""  # over the baseline, or why there is none


@dataclass(frozen=True)
class Block:
    """Rows that belong together: one comparable set, the estimates, or the paper's models."""

    source: Literal["measured", "estimated", "reported"]
    heading: Message | None
    rows: Sequence[ResultRow]


@dataclass(frozen=True)
class Results:
    """The whole table, which is written as Markdown, CSV, LaTeX and HTML."""

    title: Message
    measures: Sequence[Measure]
    blocks: Sequence[Block]
    notes: Sequence[Cell]
    has_gains: bool
    short_title: str = "PediaBench"  # for a paper's list of tables

    @property
    def header(self) -> list[Cell]:
        names = (
            type_label(m) if isinstance(m, QuestionType) else measure_name(m) for m in self.measures
        )
        return [Message("model"), *names, *([Message("gain"), "p"] if self.has_gains else [])]

    def cells_of(self, row: ResultRow) -> list[Shown]:
        """List the cells after a row's name."""
        cells = [Shown(c.text, c.span, c.standing == "highest") for c in row.cells.values()]
        if isinstance(row.gain, Gain):
            span = f"{row.gain.low}, {row.gain.high}"
            return [*cells, Shown(row.gain.size, span), Shown(row.gain.p)]
        return [*cells, Shown(row.gain), Shown("")] if self.has_gains else cells


def results_of(comparison: Comparison, paper_models: bool = False) -> Results:
    """Build the table. `paper_models` adds the paper's models, and the runs' estimates."""
    if paper_models and comparison.has_own_questions:
        raise InputError(
            "The paper's models were not asked your own questions. Drop `paper_models=True`."
        )
    title = comparison.title("results_title")
    labels, cards = labels_of(comparison), [run.card for run in comparison.runs]
    measures = [m for m in MEASURES if paper_models or any(_has_measure(card, m) for card in cards)]
    standings = {measure: comparison.standings(measure) for measure in measures}

    blocks = []
    for places in comparison.comparable_sets():
        rows = [_measured_row(labels.names[p], cards[p], p, standings) for p in places]
        blocks.append(Block("measured", None, [_with_gain(row, comparison) for row in rows]))
    notes: list[Cell] = []
    has_gains = bool(comparison.pairs)
    if has_gains:
        measure, baseline = measure_name(comparison.measure), comparison.names[comparison.baseline]
        notes.append(Message("results_gain_note", measure=measure, baseline=baseline))
    if any(standings.values()):
        notes.append(Message("results_ties_note"))
    if "objective_total" in measures:
        notes.append(comparison.title("results_objective_note"))
    notes += [*labels.changes, *labels.notes]
    if not paper_models:
        short_title = "Scores" if comparison.has_own_questions else Results.short_title
        return Results(
            tagged(title, labels.shared), measures, blocks, notes, has_gains, short_title
        )

    # With the paper's rows in it, the runs' caveats are not true of the whole table.
    blocks[0] = replace(blocks[0], heading=tagged(Message("results_measured"), labels.shared))
    blocks += _paper_blocks(comparison)
    notes += by_run(comparison.names, map(_paper_notes, cards))
    return Results(title, measures, blocks, [*notes, PAPER_SOURCE], has_gains)


def group_views(comparison: Comparison) -> list[GroupView]:
    """Choose each run's scores by disease group.

    While any run has an ungraded essay, essays are left out for all, so that all are alike.
    """
    groups, runs = comparison.groups, group_scores(comparison)
    update = {"ungraded": any(part.lacks_grades for parts in runs for part in parts)}
    return [
        group_view(
            {g: part.model_copy(update=update) for g, part in zip(groups, parts, strict=True)}
        )
        for parts in runs
    ]


def group_scores(comparison: Comparison) -> list[list[GroupScore]]:
    """List each run's scores in all the comparison's groups, of which it may lack some."""
    groups = comparison.groups
    return [[run.card.groups.get(g, _EMPTY_GROUP) for g in groups] for run in comparison.runs]


def results_markdown(results: Results, language: Language) -> str:
    """Write the table as Markdown, with its title and notes."""
    rows: list[Sequence[Cell]] = []
    for block in results.blocks:
        if block.heading:
            heading = Strong(in_language(block.heading, language))
            rows.append([heading, *[""] * (len(results.header) - 1)])
        rows += [[row.name, *map(_on_one_line, results.cells_of(row))] for row in block.rows]
    table = markdown_table(Grid(results.title, results.header, rows), language)
    notes = (escape(note, language) for note in results.notes)
    return "\n\n".join([f"**{escape(results.title, language)}**", table, *notes]) + "\n"


def results_csv(results: Results, comparison: Comparison) -> str:
    """Write the table as CSV. Each row has its own caveats, since rows are filtered and copied."""
    columns = ["name", "source", "comparable_set", "caveats"]
    columns += [f"{m}{end}" for m in MEASURES for end in ("", "_low", "_high", "_standing")]
    columns += ["baseline", "gain_in", "gain", "gain_low", "gain_high", "gain_p", "verdict"]
    # A user's own group may have the name of another column.
    groups = {group: f"group: {group}" if group.is_own else group for group in comparison.groups}
    columns += [
        "group_types",
        *(f"{g}{end}" for g in groups.values() for end in ("", "_low", "_high")),
    ]
    views = group_views(comparison)
    records = []
    for block in results.blocks:
        for row in block.rows:
            record = {"source": block.source, **_facts_columns(row, block.source, comparison)}
            for measure, cell in row.cells.items():
                record |= _score_columns(measure, cell.score) | {
                    f"{measure}_standing": cell.standing
                }
            if block.source == "measured" and row.place is not None:
                record |= _gain_columns(row, row.place, comparison)
                record["group_types"] = type_labels(views[row.place].types).english
                for part in views[row.place].rows:
                    score = out_of_100(part.score, part.interval)
                    record |= _score_columns(groups[part.group], score)
            records.append(record)
    return csv_text([*columns, "weighting", "judge", "system_changes", "notes"], records)


def _measured_row(
    name: Cell, card: Scorecard, place: int, standings: Mapping[Measure, Mapping[int, Standing]]
) -> ResultRow:
    cells = {
        measure: Result(
            score_of(card, measure),
            _decimals(measure),
            standing=by_place.get(place),
            reason=score_or_reason(
                card.types[measure] if isinstance(measure, QuestionType) else None
            ),
        )
        for measure, by_place in standings.items()
    }
    return ResultRow(name, cells, place)


def _with_gain(row: ResultRow, comparison: Comparison) -> ResultRow:
    """Add a row's gain. One that is not comparable would be quoted without its reasons."""
    if row.place is None or not comparison.pairs:
        return row
    pair = comparison.from_baseline().get(row.place)
    gain = gain_of(pair, comparison.measure) if pair and pair.comparable else None
    return replace(row, gain=gain or verdict_of(pair, comparison.measure))


def _paper_blocks(comparison: Comparison) -> Iterator[Block]:
    """Yield the estimates of the runs that can be placed, and then the paper's models."""
    estimates = []
    for place, run in enumerate(comparison.runs):
        if _is_placed(run.card):
            labels = caveat_labels(run.card, weighted=True) + set_labels(comparison, place)
            cells = {m: Result(estimate_of(run.card, m), _decimals(m)) for m in MEASURES}
            estimates.append(ResultRow(tagged(comparison.names[place], labels), cells, place))
    if estimates:
        yield Block("estimated", _ESTIMATED, estimates)
    rows = [
        ResultRow(result.model, {m: Result(reported(result, m), _decimals(m)) for m in MEASURES})
        for result in paper_results()
    ]
    yield Block("reported", Message("results_reported"), rows)


def _paper_notes(card: Scorecard) -> Iterator[Cell]:
    if not _is_placed(card):
        yield Message("results_not_placed_note")
        return
    yield from (
        Message("results_use_estimates_note"),
        paper_scale.METHOD,
        paper_scale.OTHER_DIFFERENCES,
    )
    if card.paper_scale and card.paper_scale.near_chance:
        yield Message("estimate_near_chance", types=[k.value for k in card.paper_scale.near_chance])


def _is_placed(card: Scorecard) -> bool:
    """Whether a run can be placed among the paper's models."""
    return bool(card.paper_scale and card.paper_scale.ranked_by)


def _facts_columns(row: ResultRow, source: str, comparison: Comparison) -> dict[str, object]:
    """Give a CSV row's name, caveats, weights, judge and notes."""
    if row.place is None:
        facts = {"caveats": "not rerun", "weighting": "the paper's", "judge": PAPER_JUDGE}
        return {"name": row.name, **facts, "notes": PAPER_SOURCE.english}
    card = comparison.runs[row.place].card
    estimated = source == "estimated"
    caveats: list[str] = [*caveat_labels(card, weighted=estimated)]
    notes = [*incomparable(comparison), *notes_of(card)]
    if estimated:
        caveats.insert(0, _ESTIMATED.english.lower())
        unweighted = [caveat for caveat in card.caveats if caveat.kind == "unweighted"]
        notes = [note for note in notes if note not in unweighted]
        notes += _paper_notes(card)
    if len(comparison.comparable_sets()) > 1:
        caveats.append("not comparable across sets")
    return {
        "name": comparison.labels[row.place],
        "comparable_set": set_number(comparison, row.place),
        "caveats": ", ".join(caveats),
        "weighting": "the paper's, estimated" if estimated else card.weighting,
        "judge": str(card.provenance.judge) if card.provenance.judge else None,
        "notes": " ".join(map(english, notes)),
    }


def _gain_columns(row: ResultRow, place: int, comparison: Comparison) -> dict[str, object]:
    """Give a run's gain over the baseline, and how its system differs."""
    pair, gain = comparison.from_baseline().get(place), row.gain
    if not pair:
        return {"verdict": gain}
    columns: dict[str, object] = {
        "baseline": comparison.labels[comparison.baseline],
        "system_changes": "; ".join(comparison.changes(pair)),
    }
    if not isinstance(gain, Gain):
        return columns | {"verdict": gain}
    return columns | {
        "gain_in": f"{comparison.measure}",
        "gain": gain.size.value,
        "gain_low": gain.low.value,
        "gain_high": gain.high.value,
        "gain_p": gain.p_value,
        "verdict": gain.verdict,
    }


def _score_columns(name: str, score: Score | None) -> dict[str, object]:
    value, ends = score if score else (None, None)
    low, high = ends if ends else (None, None)
    return {f"{name}": value, f"{name}_low": low, f"{name}_high": high}


def _on_one_line(cell: Shown) -> Cell:
    text = f"{cell.text} ({cell.span})" if cell.span else cell.text
    return Strong(text) if cell.is_bold else text


def _has_measure(card: Scorecard, measure: Measure) -> bool:
    """Whether a run has replies of this type, graded or not, or has this total."""
    if isinstance(measure, QuestionType):
        return bool(card.types[measure].questions)
    return score_of(card, measure) is not None


def _decimals(measure: Measure) -> int:
    """Give totals two decimals, as the paper does."""
    return 1 if isinstance(measure, QuestionType) else 2
