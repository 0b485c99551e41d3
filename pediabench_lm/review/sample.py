"""A random sample of answers for people to grade: drawing it, and what is left of it after."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType, Verdict
from pediabench_lm.core.text import fingerprint
from pediabench_lm.review.records import Drawn, PersonsGrade, text_fingerprint
from pediabench_lm.scoring.rules import answer_in
from pediabench_lm.scoring.run import Run, model_labels
from pediabench_lm.scoring.sampling import NORMAL_95, SPREADS, allocate

FEWEST_GRADES = 20  # of a type, for a corrected score
_CASES_WITH_SPARES = 30  # so that some may stay blank
ENOUGH_FOR_A_RUN = 50  # of both types together, with a few to spare
_DEFAULT_SIZE = 100
_HARMLESS_GAPS = 0.05  # of a type's rows: so few gaps cannot move a mean far


class DrawnRow(NamedTuple):
    """A row of a review sheet, before anyone has graded it."""

    question: Question
    answer: str
    grade: PersonsGrade  # still blank
    data_name: str = ""  # of a user's own questions

    @property
    def drawn(self) -> Drawn:
        assert self.grade.drawn  # only a row that a user picked has none
        return self.grade.drawn


class Forecast(NamedTuple):
    """What one run can expect once every row is graded. Margins are in points out of 100."""

    name: str
    drawn: Mapping[QuestionType, int]
    margins: Mapping[QuestionType, float]  # only the types that can be corrected
    total_margin: float | None
    is_graded: bool


@dataclass(frozen=True)
class ReviewSample:
    """A review sheet's rows, and what each run can expect of them."""

    rows: Sequence[DrawnRow]
    forecasts: Sequence[Forecast]


class _Pick(NamedTuple):
    run: Run
    population: str
    id: str
    answer: str


def draw_review(runs: Sequence[Run], size: int | None, seed: int) -> ReviewSample:
    """Draw an equal share of answers from each run. The judge's grades play no part."""
    if size is None:
        size = max(_DEFAULT_SIZE, ENOUGH_FOR_A_RUN * len(runs))
    if not isinstance(size, Integral) or size < 1:
        raise InputError(f"`answers` is {size!r}. Give a whole number, 1 or more.")
    for run in runs:
        if not any(written_answers(run, kind) for kind in JUDGED_TYPES):
            raise InputError(
                f"{run.source} has no essay or case answers to review. Leave it out, or run "
                "the model on ES and CA."
            )
    if not runs:
        raise InputError("Give at least one run to draw answers from.")
    rows = _rows(_choose(runs, size, seed), seed)
    named = zip(model_labels(runs), runs, strict=True)
    return ReviewSample(rows, [_forecast(name, run, rows) for name, run in named])


def random_grades(grades: Sequence[PersonsGrade]) -> tuple[list[PersonsGrade], list[Message]]:
    """Select the grades of the sheets that are still random samples, and warn of the others.

    The rows are in random order, so a rater may stop part way. Rows that are skipped may be the
    poor answers, and a corrected score would then be too high.
    """
    kept, notices = [], []
    picked = {grade.key for grade in grades if not grade.drawn and grade.score is not None}
    if picked:
        notices.append(Message("review_picked", count=len(picked)))
    sheets: dict[str, list[PersonsGrade]] = {}
    for grade in grades:
        if grade.drawn:
            sheets.setdefault(grade.drawn.sheet, []).append(grade)
    for sheet in sheets.values():
        if any(_has_skipped_rows(sheet, kind) for kind in JUDGED_TYPES):
            raters = some(list(dict.fromkeys(grade.rater for grade in sheet)))
            notices.append(Message("review_rows_skipped", raters=raters))
        else:
            kept += sheet
    return kept, notices


def written_answers(run: Run, kind: QuestionType) -> dict[str, str]:
    """A type's answers by id. Empty ones are left out: they would flatter the judge."""
    answers = {question.id: answer_in(reply) for question, reply in run.answers(kind)}
    return {key: answer for key, answer in answers.items() if answer}


def population_of(answers: Mapping[str, str]) -> str:
    """Fingerprint a set of answers. A sample is random only of the set it was drawn from."""
    return fingerprint(answers)[:12]


def judge_fingerprint(run: Run, kind: QuestionType) -> str:
    """A fingerprint that is equal for runs whose type was graded by one judge, on the same data."""
    judge = run.provenance.judge
    name = judge.in_full() if judge else None
    return fingerprint([name, run.provenance.data.hashes.get(kind)])[:12]


def _choose(runs: Sequence[Run], size: int, seed: int) -> list[_Pick]:
    """Pick the answers, starting with the smallest run: what it cannot fill goes to the others.

    A run that is given twice counts once.
    """
    distinct = {}
    for run in runs:
        queues = {kind: _in_random_order(run, kind, seed) for kind in JUDGED_TYPES}
        populations = [queue[0].population for queue in queues.values() if queue]
        distinct[(sum(map(len, queues.values())), *populations)] = queues
    chosen: dict[tuple[str, str], _Pick] = {}
    for place, (_, queues) in enumerate(sorted(distinct.items())):
        share = (size - len(chosen)) // (len(distinct) - place)
        counts = _counts({kind: len(queue) for kind, queue in queues.items()}, share)
        for kind, queue in queues.items():
            chosen |= {(pick.population, pick.id): pick for pick in queue[: counts[kind]]}
    return list(chosen.values())


def _in_random_order(run: Run, kind: QuestionType, seed: int) -> list[_Pick]:
    answers = written_answers(run, kind)
    population = population_of(answers)
    order = sorted(answers, key=lambda key: fingerprint([int(seed), population, key]))
    return [_Pick(run, population, key, answers[key]) for key in order]


def _counts(available: Mapping[QuestionType, int], size: int) -> dict[QuestionType, int]:
    """Share out `size` by the types' weights, but with enough cases to correct them too."""
    counts = allocate(available, size)
    wanted = min(_CASES_WITH_SPARES, size // 2, available[QuestionType.CA])
    if size - wanted >= FEWEST_GRADES and wanted >= min(FEWEST_GRADES, available[QuestionType.CA]):
        more = max(0, wanted - counts[QuestionType.CA])
        counts[QuestionType.CA] += more
        counts[QuestionType.ES] -= more
    return counts


def _rows(chosen: Sequence[_Pick], seed: int) -> list[DrawnRow]:
    """Put the chosen answers in the sheet's order, and record how each was drawn."""
    counts = Counter(pick.run.questions[pick.id].type for pick in chosen)
    sheet = fingerprint([int(seed), sorted((p.population, p.id) for p in chosen)])[:12]
    # Shuffled anew, so that any first rows are a random sample too.
    chosen = sorted(chosen, key=lambda pick: fingerprint([sheet, pick.population, pick.id]))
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
            judge_score=verdict.score if isinstance(verdict, Verdict) else None,
        )
        places[kind] += 1
        blank = PersonsGrade(
            id=key, type=kind, answer=text_fingerprint(answer), characters=len(answer), drawn=drawn
        )
        rows.append(DrawnRow(question, answer, blank, run.provenance.data.name))
    return rows


def _has_skipped_rows(sheet: Sequence[PersonsGrade], kind: QuestionType) -> bool:
    """Whether more than a few of a type's rows are blank or gone, between the graded ones."""
    graded = [g.drawn for g in sheet if g.drawn and g.type is kind and g.score is not None]
    if not graded:
        return False
    places = {drawn.place for drawn in graded}
    skipped = max(places) - min(places) + 1 - len(places)
    return skipped > max(1, _HARMLESS_GAPS * graded[0].count)


def _forecast(name: str, run: Run, rows: Sequence[DrawnRow]) -> Forecast:
    drawn, margins, is_graded = {}, {}, True
    for kind in JUDGED_TYPES:
        answers = written_answers(run, kind)
        if not answers:
            continue
        population = population_of(answers)
        own = sum(row.question.type is kind and row.drawn.population == population for row in rows)
        drawn[kind] = own
        is_graded &= answers.keys() <= run.grades_given.keys()
        if own >= min(FEWEST_GRADES, len(answers)):
            share = 1 / own - 1 / len(answers)
            margins[kind] = 100 * NORMAL_95 * SPREADS[kind] * math.sqrt(share)
    types = run.provenance.data.types
    whole = sum(kind.share for kind in types)
    in_total = [kind.share / whole * margin for kind, margin in margins.items()]
    has_all = margins and margins.keys() == set(types) & set(JUDGED_TYPES)
    total = math.hypot(*in_total) if has_all else None
    return Forecast(name, drawn, margins, total, is_graded)
