"""Drawing answers for people to grade, and telling whether what came back is still random."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.review.records import Drawn, PersonsGrade, text_fingerprint
from pediabench_lm.scoring.rules import answer_in
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.sampling import NORMAL_95, SPREADS, allocate

FEWEST_GRADES = 20  # of a type, for a corrected score
_WITH_SPARES = 30  # of a type, so that some may stay blank
ENOUGH_FOR_A_RUN = 50  # of both types together, with a few to spare
_USUAL_SIZE = 100
_FEW = 0.05  # of a type's rows: so few gaps cannot move a mean far
_SIGNIFICANT = 0.01


class DrawnRow(NamedTuple):
    question: Question
    answer: str
    grade: PersonsGrade  # still blank


class Forecast(NamedTuple):
    """What one run can expect once every row is graded. Margins are in points out of 100."""

    name: str
    drawn: Mapping[QuestionType, int]
    margins: Mapping[QuestionType, float]  # only the types that can be corrected
    total_margin: float | None
    is_graded: bool


@dataclass(frozen=True)
class ReviewSample:
    rows: Sequence[DrawnRow]
    forecasts: Sequence[Forecast]


def written_answers(run: Run, kind: QuestionType) -> dict[str, str]:
    """By id. Empty answers are left out: a rule grades them, and they would flatter the judge."""
    return {q.id: answer for q, reply in run.answers(kind) if (answer := answer_in(reply))}


def population_of(answers: Mapping[str, str]) -> str:
    """A sample is random only of the very answers that it was drawn from."""
    return fingerprint(answers)[:12]


def judge_fingerprint(run: Run, kind: QuestionType) -> str:
    """Equal for runs whose grades of a type come from the same judge, on the same data."""
    judge = run.provenance.judge
    return fingerprint([judge and judge.in_full(), run.provenance.data.hashes.get(kind)])[:12]


def draw_review(runs: Sequence[Run], size: int | None, seed: int) -> ReviewSample:
    """Each run gets an equal share. The judge's grades play no part in the draw."""
    if size is None:
        size = max(_USUAL_SIZE, ENOUGH_FOR_A_RUN * len(runs))
    if not isinstance(size, Integral) or size < 1:
        raise InputError(f"`answers` is {size!r}. Give a whole number, 1 or more.")
    if lacking := [r for r in runs if not any(written_answers(r, k) for k in JUDGED_TYPES)]:
        raise InputError(
            f"{lacking[0].source} has no essay or case answers to review. Leave it out, or run "
            "the model on ES and CA."
        )
    if not runs:
        raise InputError("Give at least one run to draw answers from.")
    chosen = _choose(runs, size, seed)
    counts = Counter(pick.run.questions[pick.id].type for pick in chosen)
    sheet = fingerprint([int(seed), sorted((p.population, p.id) for p in chosen)])[:12]
    # Shuffled anew, so that any first rows are a random sample too.
    chosen.sort(key=lambda pick: fingerprint([sheet, pick.population, pick.id]))
    rows: list[DrawnRow] = []
    places: Counter[QuestionType] = Counter()
    for number, (run, population, key, answer) in enumerate(chosen, 1):
        question, verdict = run.questions[key], run.verdicts.get(key)
        kind = question.type
        drawn = Drawn(
            sheet=sheet,
            number=number,
            place=places[kind],
            count=counts[kind],
            population=population,
            edition=run.provenance.data.edition,
            group=question.group,
            judge=judge_fingerprint(run, kind),
            judge_score=getattr(verdict, "score", None),
        )
        places[kind] += 1
        blank = PersonsGrade(
            id=key, type=kind, answer=text_fingerprint(answer), characters=len(answer), drawn=drawn
        )
        rows.append(DrawnRow(question, answer, blank))
    named = zip(model_labels(runs), runs, strict=True)
    return ReviewSample(rows, [_forecast(name, run, rows) for name, run in named])


class _Pick(NamedTuple):
    run: Run
    population: str
    id: str
    answer: str


def _choose(runs: Sequence[Run], size: int, seed: int) -> list[_Pick]:
    """A run that is given twice counts once. What a small run cannot fill goes to the others."""
    distinct = {}
    for run in runs:
        lines = {kind: _in_random_order(run, kind, seed) for kind in JUDGED_TYPES}
        populations = [line[0].population for line in lines.values() if line]
        distinct[(sum(map(len, lines.values())), *populations)] = lines
    chosen: dict[tuple[str, str], _Pick] = {}
    for place, (_, lines) in enumerate(sorted(distinct.items())):
        share = (size - len(chosen)) // (len(distinct) - place)
        counts = _counts({kind: len(line) for kind, line in lines.items()}, share)
        for kind, line in lines.items():
            chosen |= {(pick.population, pick.id): pick for pick in line[: counts[kind]]}
    return list(chosen.values())


def _in_random_order(run: Run, kind: QuestionType, seed: int) -> list[_Pick]:
    answers = written_answers(run, kind)
    population = population_of(answers)
    order = sorted(answers, key=lambda key: fingerprint([int(seed), population, key]))
    return [_Pick(run, population, key, answers[key]) for key in order]


def _counts(available: Mapping[QuestionType, int], size: int) -> dict[QuestionType, int]:
    """By each type's weight in the total, but with enough cases to correct them too."""
    counts = allocate(available, size)
    wanted = min(_WITH_SPARES, size // 2, available[QuestionType.CA])
    if size - wanted >= FEWEST_GRADES and wanted >= min(FEWEST_GRADES, available[QuestionType.CA]):
        more = max(0, wanted - counts[QuestionType.CA])
        counts[QuestionType.CA] += more
        counts[QuestionType.ES] -= more
    return counts


def _forecast(name: str, run: Run, rows: Sequence[DrawnRow]) -> Forecast:
    drawn, margins, is_graded = {}, {}, True
    for kind in JUDGED_TYPES:
        if not (answers := written_answers(run, kind)):
            continue
        population = population_of(answers)
        marks = [row.grade.drawn for row in rows if row.grade.drawn and row.question.type is kind]
        own = drawn[kind] = sum(mark.population == population for mark in marks)
        is_graded &= answers.keys() <= run.grades_given.keys()
        if own >= min(FEWEST_GRADES, len(answers)):
            share = 1 / own - 1 / len(answers)
            margins[kind] = 100 * NORMAL_95 * SPREADS[kind] * math.sqrt(share)
    in_total = [kind.share / 100 * margin for kind, margin in margins.items()]
    total = math.hypot(*in_total) if len(in_total) == len(JUDGED_TYPES) else None
    return Forecast(name, drawn, margins, total, is_graded)


class Returned(NamedTuple):
    """A row of a review sheet, as it came back from all its raters."""

    drawn: Drawn
    characters: int
    judge_score: float | None
    is_graded: bool


def rows_were_removed(rows: Sequence[Returned]) -> bool:
    """Of one type. Nothing is known of a removed row, so only those at the ends may go."""
    return not _in_one_stretch([row.drawn.place for row in rows], rows[0].drawn.count)


def has_scattered_blanks(rows: Sequence[Returned]) -> bool:
    """Of one type. The order is random, so to stop part way leaves a random sample."""
    graded = [row.drawn.place for row in rows if row.is_graded]
    return not _in_one_stretch(graded, rows[0].drawn.count)


def _in_one_stretch(places: Collection[int], count: int) -> bool:
    gaps = max(places) - min(places) + 1 - len(places) if places else 0
    return gaps <= max(1, _FEW * count)


def blanks_differ_in(types: Sequence[Sequence[Returned]]) -> list[str]:
    """How the blank rows of a sheet differ from its graded ones, by more than chance."""
    from scipy.stats import chi2

    tests: dict[str, list[tuple[float, int]]] = {}
    for rows in types:
        for name, statistic, freedom in _chi_squares(rows):
            tests.setdefault(name, []).append((statistic, freedom))
    return [name for name, parts in tests.items() if chi2.sf(*np.sum(parts, 0)) < _SIGNIFICANT]


def _chi_squares(rows: Sequence[Returned]) -> Iterator[tuple[str, float, int]]:
    from scipy.stats import chi2_contingency, kruskal

    sides = [[row for row in rows if row.is_graded is graded] for graded in (True, False)]
    for name, field in (("grade", "judge_score"), ("length", "characters")):
        values = [[v for row in side if (v := getattr(row, field)) is not None] for side in sides]
        if all(values) and len({*values[0], *values[1]}) > 1:
            yield name, kruskal(*values).statistic, 1
    groups = list(dict.fromkeys(row.drawn.group for row in rows))
    if all(sides) and len(groups) > 1:
        table = [[sum(row.drawn.group is g for row in side) for g in groups] for side in sides]
        yield "group", chi2_contingency(table).statistic, len(groups) - 1
