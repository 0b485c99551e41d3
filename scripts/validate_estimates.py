"""Measure the estimates against known truths: python scripts/validate_estimates.py MATRIX.csv

MATRIX.csv has the columns question and group, then a column of 0 and 1 for each model. Whatever is
fitted is measured on model families that it was not fitted on.
"""

import csv
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pediabench_lm.core.records import JUDGED_TYPES, Group, Question, QuestionType
from pediabench_lm.scoring.intervals import Stratum, resample
from pediabench_lm.scoring.paper import own_error
from pediabench_lm.scoring.rules import total
from pediabench_lm.scoring.sampling import allocate, fair_order
from pediabench_lm.scoring.tallies import by_shares, predict_marks
from pediabench_lm.scoring.weights import PAPER_LEVEL_COUNTS, Level, estimate_weighted_score

Array = NDArray[Any]
MC = QuestionType.MC
PANEL, SAMPLE = 20, 300
WEIGHTS = np.array([level.weight for level in Level])


@dataclass(frozen=True)
class Matrix:
    right: Array  # questions by models
    groups: Array
    families: Array

    @classmethod
    def read(cls, path: Path) -> "Matrix":
        header, *rows = csv.reader(path.read_text("utf-8").splitlines())
        right = np.array([row[2:] for row in rows], dtype=float)
        groups = np.unique([row[1] for row in rows], return_inverse=True)[1]
        return cls(right, groups, np.array([_family(name) for name in header[2:]]))


def _family(model: str) -> str:
    makers = {"llama": "llama", "[sx]tral": "mistral", "^gem": "google"}
    name = model.lower()
    return next((v for k, v in makers.items() if re.search(k, name)), re.split(r"[-\d]", name)[0])


@dataclass(frozen=True)
class Case:
    """A model outside the panel, on some questions."""

    family: str
    right: Array
    levels: Array
    groups: Array
    counts: list[int]
    truth_at_large: float  # on all the questions that those were drawn from

    def truth(self, among: Any = slice(None)) -> float:
        return float(np.average(self.right[among], weights=WEIGHTS[self.levels[among]]))


def cases(matrix: Matrix, draws: int, papers_mix: bool) -> Iterator[Case]:
    """With `papers_mix`, the levels have the shares of the paper's MC questions."""
    random = np.random.default_rng(int(papers_mix))
    for _ in range(draws):
        models = random.permutation(matrix.right.shape[1])
        coefficients = np.round(1 - matrix.right[:, models[:PANEL]].mean(axis=1), 9)
        levels = np.digitize(coefficients, [0.2, 0.5, 0.8])
        wanted = np.array(list(PAPER_LEVEL_COUNTS[MC].values())) / np.bincount(levels)
        chances = wanted[levels] if papers_mix else np.ones(len(levels))
        drawn = random.choice(len(levels), MC.official_count, p=chances / chances.sum())
        counts = np.bincount(levels[drawn], minlength=len(Level)).tolist()
        for model in models[PANEL:]:
            right = matrix.right[:, model]
            at_large = float(np.average(right, weights=WEIGHTS[levels] * chances))
            family, groups = matrix.families[model], matrix.groups[drawn]
            yield Case(family, right[drawn], levels[drawn], groups, counts, at_large)


def held_out(families: Array, errors: dict[Any, Array]) -> tuple[Any, Array]:
    """The best choice on all, and each case's error under the best choice on other families."""

    def best(among: Array) -> Any:
        return min(errors, key=lambda choice: (errors[choice][among] ** 2).mean())

    choices = {family: best(families != family) for family in set(families)}
    found = np.array([errors[choices[family]][i] for i, family in enumerate(families)])
    return best(families != ""), found


def paper_scale_errors(matrix: Matrix, draws: int) -> dict[str, float]:
    every = [*cases(matrix, draws, papers_mix=False), *cases(matrix, draws, papers_mix=True)]
    families = np.array([case.family for case in every])
    accuracy = np.array([case.right.mean() for case in every])
    truth = np.array([case.truth() for case in every])
    grid = {
        (steepness, luck): np.array(
            [
                estimate_weighted_score(c.right.mean(), c.counts, steepness=steepness, luck=luck)
                for c in every
            ]
        )
        - truth
        for steepness, luck in product((1, 1.1, 1.15, 1.2, 1.25, 1.3), (0, 0.02, 0.04, 0.06, 0.08))
    }
    (steepness, luck), errors = held_out(families, grid)
    ends = [resample([Stratum([(mark, 1) for mark in case.right])]).interval for case in every]
    sampling = np.array(
        [
            np.ptp([estimate_weighted_score(end, c.counts) for end in pair]) / 2
            for c, pair in zip(every, ends, strict=True)
        ]
    )
    at_large = errors + truth - [case.truth_at_large for case in every]
    own = np.array([own_error(score, 1) for score in accuracy])
    spread = {f: np.sqrt((errors[families != f] ** 2).mean()) for f in set(families)}
    margin = own * [spread[family] for family in families]

    subjects = [(case, case.groups == group) for case in every for group in set(case.groups)]
    of_groups = np.array(
        [estimate_weighted_score(c.right[g].mean(), c.counts) - c.truth(g) for c, g in subjects]
    )
    half = len(every) // 2
    return {
        "fitted steepness": steepness,
        "fitted luck": luck,
        "fitted own error": 100 * errors.std(),
        "mean error": 100 * abs(errors[:half]).mean(),
        "mean error, the paper's mix of levels": 100 * abs(errors[half:]).mean(),
        "largest error": 100 * abs(errors).max(),
        "mean error of plain accuracy": 100 * abs(accuracy - truth)[:half].mean(),
        "coverage of the interval": 100 * (abs(at_large) <= np.hypot(sampling, margin)).mean(),
        "coverage of its own error alone": 100 * (abs(errors) <= margin).mean(),
        "groups: fitted own error": 100 * np.sqrt((of_groups**2).mean()),
        "groups: mean error": 100 * abs(of_groups).mean(),
        "groups: mean error of plain accuracy": 100
        * np.mean([abs(c.right[g].mean() - c.truth(g)) for c, g in subjects]),
    }


def sample_errors(matrix: Matrix, draws: int) -> dict[str, float]:
    """The matrix's subjects stand for disease groups, with those past the twelfth joined."""
    plain, helped, groups = [], [], list(Group)
    for draw in range(draws):
        questions = [
            Question(f"{draw}-{row}", MC, groups[min(group, len(groups) - 1)], "", "A")
            for row, group in enumerate(matrix.groups)
        ]
        rows = list(islice(fair_order(questions), SAMPLE))
        for right, family in zip(matrix.right.T, matrix.families, strict=True):
            marks = predict_marks(matrix.right[:, matrix.families != family], rows, right[rows])
            plain.append(right[rows].mean() - right.mean())
            helped.append(plain[-1] + marks.mean() - marks[rows].mean())
    return {
        f"{SAMPLE} questions: mean error": 100 * float(np.abs(plain).mean()),
        "the same, with other families as references": 100 * float(np.abs(helped).mean()),
    }


def simulated(kind: QuestionType, score: float, size: int, random: np.random.Generator) -> Stratum:
    """Questions that are right or wrong, and essays whose grades scatter around the score."""
    if kind in JUDGED_TYPES:
        shares = random.binomial(kind.max_points, random.beta(4 * score, 4 * (1 - score), size))
        return Stratum([(points, kind.max_points) for points in shares.tolist()])
    right = random.random(size) < score
    return Stratum([(kind.max_points * mark, kind.max_points) for mark in right.tolist()])


def interval_coverage(score: float, size: int, trials: int) -> dict[str, float]:
    """Of the total with `size` questions of each type, and of one disease group's share of them."""
    random, hits = np.random.default_rng([size, round(100 * score)]), Counter[str]()
    for trial in range(trials):
        strata = {k: simulated(k, score, min(size, k.official_count), random) for k in QuestionType}
        group = [
            Stratum(stratum.clusters[: math.ceil(len(stratum.clusters) / len(Group))])
            for kind, stratum in strata.items()
            if kind is not QuestionType.CA
        ]
        for name, pooled in (("total", by_shares(strata, list(strata))), ("group", group)):
            low, high = resample(pooled, trial).interval
            hits[name] += low <= score <= high
    return {name: count / trials for name, count in hits.items()}


def total_error(trials: int) -> dict[str, float]:
    """Of a sample's total, for models of 30% to 80% on a set of PediaBench's shape."""
    random, errors = np.random.default_rng(0), []
    counts = allocate({kind: kind.official_count for kind in QuestionType}, SAMPLE)
    for score in random.uniform(0.3, 0.8, trials):
        whole = {
            k: np.array(simulated(k, score, k.official_count, random).clusters) for k in counts
        }
        gaps = {
            k: (v[: counts[k], 0].mean() - v[:, 0].mean()) / k.max_points for k, v in whole.items()
        }
        errors.append(abs(total(gaps)))
    return {f"simulated total from {SAMPLE} questions: mean error": float(np.mean(errors))}


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    matrix = Matrix.read(Path(sys.argv[1]))
    for found in (paper_scale_errors(matrix, 50), sample_errors(matrix, 400), total_error(4000)):
        for name, value in found.items():
            print(f"{value:7.2f}  {name}")
    print("Coverage of a total and a group, by true score, with so many questions of each type:")
    for size in (5, 12, 25, 100, MC.official_count):
        covered = {s: interval_coverage(s / 100, size, 1000) for s in (5, 20, 50, 80, 95)}
        print(
            f"{size:7}", *(f" {s}: {c['total']:.1%} {c['group']:.1%}" for s, c in covered.items())
        )


if __name__ == "__main__":
    main()
