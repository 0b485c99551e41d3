"""The paper's four difficulty levels, and where a run's ToF and MC weights come from."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, Field, NonNegativeInt, model_validator

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import json_text, utf8
from pediabench_lm.core.formats import Document, Record, read_document
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.records import WEIGHTED_TYPES, DataVersion, Question, QuestionType
from pediabench_lm.core.text import fingerprint, list_some

Direction = Literal["dc", "pass-rate"]  # how to read a sheet's 难度系数 column
# A folder stores "undecided", since one that stores nothing is from a release that read Dc.
ColumnMeaning = Literal[Direction, "undecided"]

# For `estimate_weighted_score`. scripts/validate_estimates.py fits the first two.
STEEPNESS, LUCK = 1.25, 0.06
_PASS_RATES = (0.9, 0.65, 0.35, 0.1)  # the middle of each level


class Level(str, Enum):
    """A question's difficulty level, which sets its weight."""

    SIMPLE = "simple"
    NORMAL = "normal"
    DIFFICULT = "difficult"
    EXTREME = "extreme"

    @property
    def weight(self) -> float:
        return _WEIGHTS[self]

    def __str__(self) -> str:
        return str(self.value)


_WEIGHTS = {Level.SIMPLE: 0.5, Level.NORMAL: 1.0, Level.DIFFICULT: 1.5, Level.EXTREME: 2.0}
_LOWER_EDGES = {Level.EXTREME: 0.8, Level.DIFFICULT: 0.5, Level.NORMAL: 0.2}

# The authors published these counts, and never which question has which level.
PAPER_LEVEL_COUNTS: Mapping[QuestionType, Mapping[Level, int]] = {
    QuestionType.TOF: dict(zip(Level, (19, 143, 89, 7), strict=True)),
    QuestionType.MC: dict(zip(Level, (534, 1360, 1279, 403), strict=True)),
}


@dataclass(frozen=True)
class Weighting:
    """The level of each ToF and MC question in a run, and where the levels came from."""

    source: Message  # shown beside every score; equal sources mean equal weights
    levels: Mapping[str, Level] = field(default_factory=dict)  # by question id
    warnings: tuple[Message, ...] = ()


UNWEIGHTED = Weighting(Message("weights_none"))


class PanelModel(Record):
    """One of the models that a difficulty table was made from."""

    name: str
    accuracy: float = Field(ge=0, le=1)  # over the table's questions


class DifficultyTable(Document):
    """How many of a panel's models got each question right."""

    data: DataVersion
    panel: tuple[PanelModel, ...] = Field(min_length=1)
    # Release 0.1.0 wrote them as `warnings`.
    notices: tuple[Message, ...] = Field(
        default=(), validation_alias=AliasChoices("notices", "warnings")
    )
    models_right: Mapping[str, NonNegativeInt] = Field(min_length=1)

    @model_validator(mode="after")
    def _counts_fit_the_panel(self) -> "DifficultyTable":
        for question_id, right in self.models_right.items():
            if right > len(self.panel):
                raise ValueError(f"{question_id} has {right} right in a panel of {len(self.panel)}")
        return self

    @property
    def fingerprint(self) -> str:
        """A short hash of everything that could change a weight."""
        hashes = {kind.value: self.data.hashes.get(kind) for kind in WEIGHTED_TYPES}
        return fingerprint([hashes, len(self.panel), dict(self.models_right)])[:12]

    @property
    def title(self) -> Message:
        """The name under which a report shows these weights."""
        return Message("weights_table", fingerprint=self.fingerprint, panel=len(self.panel))

    def coefficient(self, question_id: str) -> float:
        """Return a question's Dc: the share of the panel that got it wrong."""
        return 1 - self.models_right[question_id] / len(self.panel)

    def level_counts(self, question_type: QuestionType) -> Mapping[Level, int]:
        """Count one type's questions at each level."""
        ids = (key for key in self.models_right if key.startswith(f"{question_type}-"))
        return Counter(level_of(self.coefficient(key)) for key in ids)


def level_of(coefficient: float) -> Level:
    """Return the level of a difficulty coefficient, Dc = 1 - models right / models in all."""
    exact = round(coefficient, 9)  # in floats, 1 - 16/20 falls just short of 0.2
    for level, edge in _LOWER_EDGES.items():
        if exact >= edge:
            return level
    return Level.SIMPLE


def paper_score_bounds(question_type: QuestionType, correct: int) -> tuple[float, float]:
    """Return the lowest and highest score that the paper's weights could give a complete type."""
    counts = PAPER_LEVEL_COUNTS[question_type]
    weights = [level.weight for level, count in counts.items() for _ in range(count)]
    possible = sum(weights)
    return sum(weights[:correct]) / possible, sum(weights[::-1][:correct]) / possible


def estimate_weighted_score(
    accuracy: float,
    level_counts: Sequence[int] | Mapping[Level, int],
    *,
    steepness: float = STEEPNESS,
    luck: float = LUCK,
) -> float:
    """Estimate the difficulty-weighted score, 0 to 1, of a model with some accuracy.

    A model is taken to be right on a level by luck, or else with a chance that rises with its
    ability and the level's pass rate. The ability is the one that gives the accuracy.

    Args:
        accuracy: The share of questions that are right, 0 to 1.
        level_counts: How many questions each level has, from simple to extreme.
        steepness: How sharply the chance falls from level to level.
        luck: The chance of being right at any level without knowing.
    """
    if isinstance(level_counts, Mapping):
        counts = [level_counts.get(level, 0) for level in Level]
    else:
        counts = list(level_counts)
    if not 0 <= accuracy <= 1:
        raise InputError(f"`accuracy` is {accuracy}. Give a share from 0 to 1.")
    if len(counts) != len(Level) or min(counts) < 0 or not 0 < sum(counts) < math.inf:
        raise InputError("`level_counts` must be four counts, from simple to extreme.")
    if accuracy in (0, 1):
        return float(accuracy)
    luck = min(luck, accuracy / 2)
    odds_against = [((1 - rate) / rate) ** steepness for rate in _PASS_RATES]

    def score(ability: float, weights: Sequence[float]) -> float:
        chances = (luck + (1 - luck) / (1 + odds * math.exp(-ability)) for odds in odds_against)
        return sum(w * chance for w, chance in zip(weights, chances, strict=True)) / sum(weights)

    # Find the ability by bisection.
    low, high = -40.0, 40.0
    for _ in range(40):
        middle = (low + high) / 2
        if score(middle, counts) < accuracy:
            low = middle
        else:
            high = middle
    return score(low, [level.weight * count for level, count in zip(Level, counts, strict=True)])


def read_table(path: str | Path) -> DifficultyTable:
    return read_document(DifficultyTable, Path(path).expanduser())


def write_table(table: DifficultyTable, path: Path) -> None:
    write_output_file(path, utf8(json_text(table.model_dump(mode="json"))))


def table_weighting(
    table: DifficultyTable, questions: Iterable[Question], data: DataVersion
) -> Weighting:
    """Return a table's weights. Refuse it if it is of other data, or lacks a question."""
    weighted = [question for question in questions if question.type in WEIGHTED_TYPES]
    for kind in dict.fromkeys(question.type for question in weighted):
        theirs, ours = table.data.hashes.get(kind), data.hashes.get(kind)
        if theirs and ours and theirs != ours:
            raise InputError(
                f"The {table.title} was calibrated on another {kind.label} workbook "
                f"({table.data.edition} data, and these replies are to {data.edition} data). "
                "Calibrate a table on the same data."
            )
    lacking = [question.id for question in weighted if question.id not in table.models_right]
    if lacking:
        raise InputError(
            f"The {table.title} has no weight for {list_some(lacking)}, and weights are never "
            "invented. Calibrate it on runs that hold these questions, or score without it. "
            "Rows of a sheet need their ids to be found in a table."
        )
    levels = {question.id: level_of(table.coefficient(question.id)) for question in weighted}
    return Weighting(table.title, levels, table.notices)


def column_weighting(values: Mapping[str, float], meaning: Direction) -> Weighting:
    """Return the weights that a sheet's 难度系数 column gives."""
    levels = {key: level_of(v if meaning == "dc" else 1 - v) for key, v in values.items()}
    code = "weights_column_dc" if meaning == "dc" else "weights_column_pass_rate"
    return Weighting(Message(code, fingerprint=fingerprint(levels)[:12]), levels)
