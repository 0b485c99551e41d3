"""Scoring a run: its weights, its grades and its scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from string import ascii_uppercase

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.features import provided
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import (
    FALSE,
    OBJECTIVE_TYPES,
    TRUE,
    WEIGHTED_TYPES,
    DataVersion,
    Question,
    QuestionType,
    Reply,
)
from pediabench_lm.extract.pairs import SKIPPED_BLANK
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.difficulty import direction_warnings
from pediabench_lm.scoring.intervals import SEED
from pediabench_lm.scoring.rules import Grade, answer_in, grade_reply, read_reply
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
    run: Run
    grades: tuple[Grade, ...] = field(repr=False)  # a notebook would print them all
    card: Scorecard = field(repr=False)


def score_run(run: Run, seed: int = SEED) -> ScoredRun:
    _check_seed(seed)
    weighting = weighting_of(run)
    grades = grade_run(run, weighting)
    if weighting.levels and not run.table:
        weighting = replace(weighting, warnings=tuple(direction_warnings(run, grades)))
    if run.harness_weighting not in (None, weighting.source):
        differs = Message("harness_weights_differ", table=run.harness_weighting)
        weighting = replace(weighting, warnings=(*weighting.warnings, differs))
    if run.column_meaning and not run.difficulty_column:
        weighting = replace(weighting, warnings=(*weighting.warnings, Message("column_unused")))
    references = grade_references(run.references, run.provenance.data, run.table)
    card = build_scorecard(
        grades,
        run.provenance,
        weighting,
        seed,
        references,
        excluded=run.excluded,
        reader=run.reader,
    )
    for add_figures in provided("figures", "add_figures"):
        card = add_figures(card, run)
    return ScoredRun(run, grades, card)


def check_scoring(run: Run, seed: int) -> None:
    """Refuse what `score_run` would, so that it can be done before a judge is paid."""
    _check_seed(seed)
    weighting_of(run)
    grade_references(run.references, run.provenance.data, run.table)


def _check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"`seed` is {seed!r}. Give a whole number, 0 or more.")


def grade_references(
    references: Sequence[Run], data: DataVersion, table: DifficultyTable | None
) -> dict[str, list[Grade]]:
    """Of the types that each has whole and graded, on the data and table of the run it helps."""
    graded = (_reference_grades(reference, data, table) for reference in references)
    return dict(zip(model_labels(references), graded, strict=True))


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


def grade_run(run: Run, weighting: Weighting = UNWEIGHTED) -> tuple[Grade, ...]:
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
    ids = [question.id for question, _ in run.answers(*WEIGHTED_TYPES)]
    if run.table:
        weighting = table_weighting(run.table, run.questions.values(), run.provenance.data)
        failed = run.provenance.failed.keys() & run.table.models_right.keys()
        levels = {key: level_of(run.table.coefficient(key)) for key in failed}
        return replace(weighting, levels={**weighting.levels, **levels})
    column = {key: run.difficulty_column[key] for key in ids if key in run.difficulty_column}
    if not column:
        return UNWEIGHTED
    if lacking := [key for key in ids if key not in column]:
        warning = Message("column_incomplete", count=len(lacking), ids=some(lacking))
        return replace(UNWEIGHTED, warnings=(warning,))
    if run.column_meaning == "dc" or run.column_meaning == "pass-rate":
        return column_weighting(column, run.column_meaning)
    return replace(UNWEIGHTED, warnings=(Message("column_undecided"),))


NOTHING, PICKED = "无", "选"


def unread_replies(run: Run) -> list[tuple[Question, Reply]]:
    """Those that hold some text, in which the rules find no answer."""
    return [
        (question, reply)
        for question, reply in run.answers(*OBJECTIVE_TYPES)
        if answer_in(reply) and read_reply(question, reply).answer is None
        # A sheet's own candidates stand in the key's order, which the judge must not see.
        if not (question.type is QuestionType.PA and question.has_own_key)
    ]


def answer_of(question: Question, words: str) -> str | None:
    """The reading that a judge's words give, which are one for each option or blank, or one."""
    said = words.split()
    if question.type is QuestionType.PA:
        named = dict(zip(ascii_uppercase, question.candidates, strict=False))
        is_read = len(said) == len(question.blanks) and named.keys() & said
        return "\n".join(named.get(word, SKIPPED_BLANK) for word in said) if is_read else None
    if question.multi:
        picks = zip(question.options, said, strict=False)
        return "".join(sorted(label for label, word in picks if word == PICKED)) or None
    return words if words in (question.options or (TRUE, FALSE)) else None
