"""Check the corrected score on real grades: python scripts/validate_correction.py PAIRS.csv

The file has a row for each answer, with the columns subject, human and gpt4, and grades
out of 5. Each trial hides all of people's grades but a random few. No model is called.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pediabench_lm import correct_judge_mean
from pediabench_lm.scoring.intervals import Draws

TOP, TRIALS = 5, 2000


class Pairs(NamedTuple):
    """Grades out of 100."""

    judge: Draws
    people: Draws
    subjects: Draws


class Result(NamedTuple):
    """Mean absolute errors, and how often the interval held the true mean."""

    corrected: float
    people_alone: float
    judge_alone: float
    coverage: float
    margin: float


def read_pairs(path: Path) -> Pairs:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    judge, people, subjects = (
        np.array([row[name] for row in rows]) for name in ("gpt4", "human", "subject")
    )
    return Pairs(judge.astype(float) * 100 / TOP, people.astype(float) * 100 / TOP, subjects)


def own_answers(judge: Draws, people: Draws, size: int, trials: int = TRIALS) -> Result:
    random, truth, rows = np.random.default_rng(size), people.mean(), []
    for _ in range(trials):
        drawn = random.choice(len(people), size, replace=False)
        human = np.full(len(people), np.nan)
        human[drawn] = people[drawn]
        mean, low, high = correct_judge_mean(judge.tolist(), human.tolist())
        rows.append(_trial(truth, (mean, people[drawn].mean(), judge.mean()), low, high))
    return Result(*np.mean(rows, axis=0))


def _trial(truth: float, means: tuple[float, ...], low: float, high: float) -> list[float]:
    return [*(abs(mean - truth) for mean in means), low <= truth <= high, (high - low) / 2]


def results(pairs: Pairs) -> Iterator[tuple[str, Result]]:
    judge, people = pairs.judge, pairs.people
    for size in (20, 25, 30, 100, 200):
        yield f"{size} grades", own_answers(judge, people, size)
    for size in (30, 100):
        useless = np.random.default_rng(0).permutation(judge)
        yield f"{size}, a shuffled judge", own_answers(useless, people, size)
    for subject in np.unique(pairs.subjects):
        part = pairs.subjects == subject
        yield f"30 in {subject}", own_answers(judge[part], people[part], 30)


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print(f"{'Mean error, of 100':<40}corrected   people    judge  covered   margin")
    for name, result in results(read_pairs(Path(sys.argv[1]))):
        errors = "".join(f"{error:>9.2f}" for error in result[:3])
        print(f"{name:<40}{errors}{result.coverage:>9.1%}{result.margin:>9.1f}")


if __name__ == "__main__":
    main()
