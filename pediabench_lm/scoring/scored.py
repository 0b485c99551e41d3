"""Scoring a run: its weights, its grades and its scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.features import provided
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import WEIGHTED_TYPES, DataVersion
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.difficulty import direction_warnings
from pediabench_lm.scoring.gaps import untrusted
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.tallies import by_type
from pediabench_lm.scoring.weights import (
    UNWEIGHTED,
    DifficultyTable,
    Weighting,
    column_weighting,
    level_of,
    table_weighting,
)


@dataclass(frozen=True)
class ScoredRun:
    """A run with the grade of each reply, and its scorecard."""

    run: Run
    grades: tuple[Grade, ...] = field(repr=False)  # a notebook would print them all
    card: Scorecard = field(repr=False)


def score_run(run: Run, seed: int = SEED) -> ScoredRun:
    """Grade a run's replies and build its scorecard. `seed` is for the bootstrap."""
    _check_seed(seed)
    weighting = weighting_of(run)
    grades = grade_run(run, weighting)
    weighting = replace(weighting, warnings=_weighting_warnings(run, weighting, grades))
    references = grade_references(run.references, run.provenance.data, run.table)
    card = build_scorecard(
        grades,
        run.provenance,
        weighting,
        seed,
        references,
        excluded=run.excluded,
        reader=run.reader,
        doubts=untrusted(run.provenance),
    )
    for add_figures in provided("figures", "add_figures"):
        card = add_figures(card, run)
    return ScoredRun(run, grades, card)


def check_scoring(run: Run, seed: int) -> None:
    """Refuse what `score_run` would refuse, before a judge is paid."""
    _check_seed(seed)
    weighting_of(run)
    grade_references(run.references, run.provenance.data, run.table)


def grade_references(
    references: Sequence[Run], data: DataVersion, table: DifficultyTable | None
) -> dict[str, list[Grade]]:
    """Grade reference runs with the data and table of the run that they help.

    Each keeps only the types that it has whole and graded. The result is by the runs' names.
    """
    graded = (_reference_grades(reference, data, table) for reference in references)
    return dict(zip(model_labels(references), graded, strict=True))


def grade_run(run: Run, weighting: Weighting = UNWEIGHTED) -> tuple[Grade, ...]:
    """Grade every reply, in the workbooks' order."""
    return tuple(
        grade_reply(
            question,
            reply,
            run.verdicts.get(question.id),
            weighting.levels.get(question.id),
            run.readings.get(question.id),
        )
        for question, reply in run.answers()
    )


def weighting_of(run: Run) -> Weighting:
    """Return a run's weights: from its table, or else its 难度系数 column, or else none."""
    if run.table:
        weighting = table_weighting(run.table, run.questions.values(), run.provenance.data)
        failed = run.provenance.failed.keys() & run.table.models_right.keys()
        levels = {key: level_of(run.table.coefficient(key)) for key in failed}
        return replace(weighting, levels={**weighting.levels, **levels})
    ids = [question.id for question, _ in run.answers(*WEIGHTED_TYPES)]
    column = {key: run.difficulty_column[key] for key in ids if key in run.difficulty_column}
    if not column:
        return UNWEIGHTED
    lacking = [key for key in ids if key not in column]
    if lacking:
        warning = Message("column_incomplete", count=len(lacking), ids=some(lacking))
        return replace(UNWEIGHTED, warnings=(warning,))
    if run.column_meaning == "dc" or run.column_meaning == "pass-rate":
        return column_weighting(column, run.column_meaning)
    return replace(UNWEIGHTED, warnings=(Message("column_undecided"),))


def _weighting_warnings(
    run: Run, weighting: Weighting, grades: Sequence[Grade]
) -> tuple[Message, ...]:
    warnings = list(weighting.warnings)
    if weighting.levels and not run.table:  # the weights are from a sheet's column
        warnings += direction_warnings(run, grades)
    if run.harness_weighting not in (None, weighting.source):
        warnings.append(Message("harness_weights_differ", table=run.harness_weighting))
    if run.column_meaning and not run.difficulty_column:
        warnings.append(Message("column_unused"))
    return tuple(warnings)


def _check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"`seed` is {seed!r}. Give a whole number, 0 or more.")


def _reference_grades(
    reference: Run, data: DataVersion, table: DifficultyTable | None
) -> list[Grade]:
    other_data = {
        k for k, sha in reference.provenance.data.hashes.items() if data.hashes.get(k) != sha
    }
    usable = {
        k: q
        for k, q in reference.questions.items()
        if q.type not in other_data and not q.has_own_key
    }
    reference = replace(reference, questions=usable, table=table, difficulty_column={})
    grades = [
        grade
        for kind, part in by_type(grade_run(reference, weighting_of(reference))).items()
        if len(part) == data.size(kind) and all(grade.credit is not None for grade in part)
        for grade in part
    ]
    if not grades:
        raise InputError(
            f"{reference.source} has none of this run's question types in full, on the same data. "
            "Give a complete run for `reference`."
        )
    return grades
