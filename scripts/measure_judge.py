"""Measure a judge against people's grades, beside GPT-4 and the answers' length alone."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer
from numpy.typing import NDArray
from pydantic import Field
from scipy import stats

from pediabench_lm.cli.console import progress, say, show, warn
from pediabench_lm.cli.settings import with_flags, with_judge_options
from pediabench_lm.core.errors import (
    InputError,
    PediaBenchError,
)
from pediabench_lm.core.files import read_jsonl
from pediabench_lm.core.formats import Record, validate
from pediabench_lm.core.records import Question, QuestionType, Reply, Verdict
from pediabench_lm.judge.grading import estimate_cost, grade_answers
from pediabench_lm.judge.rubric import built_in_rubrics
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.scoring.intervals import CONFIDENCE

Values = NDArray[np.float64]
FEWEST_QUESTIONS = 3


class Row(Record):
    """An answer with two grades of its accuracy, as LLMEval-2 gives them."""

    question: str
    reference: str = Field(min_length=1)
    answer: str
    human: Literal[1, 2, 3, 4, 5]
    gpt4: Literal[1, 2, 3, 4, 5]

    def as_answer(self, number: int) -> tuple[Question, Reply]:
        question = Question(
            f"answer-{number}", QuestionType.ES, None, self.question, self.reference
        )
        return question, Reply(self.answer, "stop")


def draw(path: Path, count: int | None, seed: int) -> list[Row]:
    """A larger draw with the same seed holds a smaller one, whose verdicts are cached."""
    rows = [validate(Row, line.value, line.where) for line in read_jsonl(path)]
    random.Random(seed).shuffle(rows)
    if len({row.reference for row in rows[:count]}) < FEWEST_QUESTIONS:
        raise InputError(f"{path}: intervals need answers to {FEWEST_QUESTIONS} questions or more.")
    return rows[:count]


def of_100(grades: Sequence[float]) -> Values:
    return np.array(grades, dtype=np.float64) * 100 / QuestionType.ES.max_points


def jackknife(figure: Callable[[NDArray[np.bool_]], float], questions: Sequence[str]) -> Values:
    """A figure of the rows in a mask, and its interval, by leaving out a question at a time."""
    names, places = np.unique(questions, return_inverse=True)
    without = np.array([figure(places != place) for place in range(len(names))])
    error = np.sqrt((len(names) - 1) * without.var())
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, len(names) - 1) * error
    whole = figure(places >= 0)
    return np.array([whole, whole - margin, whole + margin])


def correlation(first: Values, second: Values) -> float:
    """Pearson's, and undefined if one side never varies."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else np.nan


def figures(grades: Values, people: Values, questions: Sequence[str]) -> dict[str, Values]:
    def correlated(change: Callable[[Values], Values]) -> Values:
        def fisher(rows: NDArray[np.bool_]) -> float:
            found = correlation(change(grades[rows]), change(people[rows]))
            return float(np.arctanh(np.clip(found, -0.999999, 0.999999)))

        return np.tanh(jackknife(fisher, questions))

    errors = grades - people
    return {
        "Pearson": correlated(np.asarray),
        "Spearman": correlated(stats.rankdata),
        "Bias": jackknife(lambda rows: errors[rows].mean(), questions),
        "Mean error": jackknife(lambda rows: np.abs(errors[rows]).mean(), questions),
    }


def table(rows: Sequence[Row], judges: dict[str, Values]) -> str:
    people = of_100([row.human for row in rows])
    questions = [row.reference for row in rows]  # some questions are worded in two ways
    lengths = np.array([len(row.answer) for row in rows], dtype=np.float64)
    graders = {**judges, "GPT-4": of_100([row.gpt4 for row in rows]), "Length alone": lengths}
    styles = {"Pearson": ".2f", "Spearman": ".2f", "Bias": "+.0f", "Mean error": ".0f"}
    lines = [
        f"{len(rows):,} answers to {len(set(questions)):,} questions. People's mean grade is "
        f"{people.mean():.0f} of 100. Intervals are {CONFIDENCE:.0%}.\n",
        f"| Grader | {' | '.join(styles)} |",
        "|---" * (1 + len(styles)) + "|",
    ]
    for name, grades in graders.items():
        cells = [
            "-"
            if np.isnan(found).any() or (grades is lengths and figure in ("Bias", "Mean error"))
            else "{0:{s}} ({1:{s}} to {2:{s}})".format(*found, s=styles[figure])
            for figure, found in figures(grades, people, questions).items()
        ]
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)


def grade(rows: Sequence[Row], judge: JudgeSettings) -> list[Verdict]:
    with progress(str(judge.identity())) as update:
        grading = grade_answers([row.as_answer(n) for n, row in enumerate(rows)], judge, update)
    say(f"Used {grading}")
    warn(*grading.warnings)
    if failed := [v.reason for v in grading.verdicts.values() if not isinstance(v, Verdict)]:
        raise PediaBenchError(
            f"{len(failed):,} answers have no grade, so there is no figure. "
            f"{grading.stopped or failed[0]}\nThe same command asks only for those."
        )
    return [verdict for verdict in grading.verdicts.values() if isinstance(verdict, Verdict)]


def harm_flags(rows: Sequence[Row], verdicts: Sequence[Verdict]) -> str:
    flags: dict[int, list[bool]] = {}
    for row, verdict in zip(rows, verdicts, strict=True):
        flags.setdefault(row.human, []).append(bool(verdict.harmful))
    return ", ".join(f"{sum(of)} of {len(of)} graded {n}" for n, of in sorted(flags.items()))


@with_judge_options
def measure(
    file: Annotated[
        Path, typer.Argument(help="JSONL with question, reference, answer, human and gpt4.")
    ],
    answers: Annotated[
        int | None, typer.Option(min=1, help="Draw this many; all by default.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the draw.")] = 0,
    dry_run: Annotated[bool, typer.Option("--judge-dry-run", help="Only count tokens.")] = False,
    *,
    judge: JudgeSettings | None,
) -> None:
    """Grade answers that people have graded, under every built-in rubric unless one is named."""
    if judge is None:
        raise InputError("Name the judge to measure with --judge-model.")
    rows, judges, notes = draw(file, answers, seed), {}, []
    for rubric in [judge.rubric] if judge.rubric else built_in_rubrics():
        settings = replace(judge, rubric=rubric)
        if dry_run:
            cost = estimate_cost([row.as_answer(n) for n, row in enumerate(rows)], settings)
            show(f"{settings.identity()}: {cost}")
            continue
        verdicts, name = grade(rows, settings), str(settings.identity())
        judges[name] = of_100([verdict.score for verdict in verdicts])
        if any(verdict.marks for verdict in verdicts):
            notes.append(f"\n{name} flagged as harmful: {harm_flags(rows, verdicts)} by people.")
    if judges:
        show("\n".join([table(rows, judges), *notes]))


if __name__ == "__main__":
    try:
        typer.run(measure)
    except PediaBenchError as error:
        say(f"Error: {with_flags(str(error))}")
        raise SystemExit(error.exit_code) from None
