"""Where ToF and MC weights come from: a calibrated table, or a sheet's column. Never invented."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, Field, NonNegativeInt, computed_field, model_validator

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import json_text, utf8
from pediabench_lm.core.formats import Document, Record, Sentences, read_document
from pediabench_lm.core.notices import Notice
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.records import WEIGHTED_TYPES, DataVersion, Question, QuestionType
from pediabench_lm.core.text import fingerprint, list_some
from pediabench_lm.scoring.levels import Level, level_of

Direction = Literal["dc", "pass-rate"]  # how to read a sheet's 难度系数 column
# A folder stores "undecided", since one that stores nothing is from a release that read Dc.
ColumnMeaning = Literal[Direction, "undecided"]


@dataclass(frozen=True)
class Weighting:
    source: str  # shown beside every score; equal sources mean equal weights
    levels: Mapping[str, Level] = field(default_factory=dict)  # by question id
    warnings: tuple[Notice, ...] = ()


UNWEIGHTED = Weighting("unweighted")


class PanelModel(Record):
    name: str
    accuracy: float = Field(ge=0, le=1)  # over the table's questions


class DifficultyTable(Document):
    """How many of a panel's models got each question right."""

    data: DataVersion
    panel: tuple[PanelModel, ...] = Field(min_length=1)
    warnings: Sentences = Field(default=(), validation_alias=AliasChoices("notices", "warnings"))
    models_right: Mapping[str, NonNegativeInt] = Field(min_length=1)

    @computed_field
    def notices(self) -> tuple[Notice, ...]:
        return self.warnings

    @model_validator(mode="after")
    def _counts_fit_the_panel(self) -> "DifficultyTable":
        for question_id, right in self.models_right.items():
            if right > len(self.panel):
                raise ValueError(f"{question_id} has {right} right in a panel of {len(self.panel)}")
        return self

    @property
    def fingerprint(self) -> str:
        """Changes with anything that could change a weight."""
        hashes = {kind.value: self.data.hashes.get(kind) for kind in WEIGHTED_TYPES}
        return fingerprint([hashes, len(self.panel), dict(self.models_right)])[:12]

    @property
    def title(self) -> str:
        return f"difficulty table {self.fingerprint} (panel of {len(self.panel)})"

    def coefficient(self, question_id: str) -> float:
        return 1 - self.models_right[question_id] / len(self.panel)

    def level_counts(self, question_type: QuestionType) -> Mapping[Level, int]:
        ids = (key for key in self.models_right if key.startswith(f"{question_type}-"))
        return Counter(level_of(self.coefficient(key)) for key in ids)


def read_table(path: str | Path) -> DifficultyTable:
    return read_document(DifficultyTable, Path(path).expanduser())


def write_table(table: DifficultyTable, path: Path) -> None:
    write_output_file(path, utf8(json_text(table.model_dump(mode="json"))))


def table_weighting(
    table: DifficultyTable, questions: Iterable[Question], data: DataVersion
) -> Weighting:
    """The table's weights, provided that it was made from this data and covers these questions."""
    weighted = [question for question in questions if question.type in WEIGHTED_TYPES]
    for kind in dict.fromkeys(question.type for question in weighted):
        theirs, ours = table.data.hashes.get(kind), data.hashes.get(kind)
        if theirs and ours and theirs != ours:
            raise InputError(
                f"The {table.title} was calibrated on another {kind.label} workbook "
                f"({table.data.edition} data, and these replies are to {data.edition} data). "
                "Calibrate a table on the same data."
            )
    if lacking := [question.id for question in weighted if question.id not in table.models_right]:
        raise InputError(
            f"The {table.title} has no weight for {list_some(lacking)}, and weights are never "
            "invented. Calibrate it on runs that hold these questions, or score without it. "
            "Rows of a sheet need their ids to be found in a table."
        )
    levels = {question.id: level_of(table.coefficient(question.id)) for question in weighted}
    return Weighting(table.title, levels, table.warnings)


def column_weighting(values: Mapping[str, float], meaning: Direction) -> Weighting:
    """Weights from a sheet's 难度系数 column."""
    levels = {key: level_of(v if meaning == "dc" else 1 - v) for key, v in values.items()}
    reading = "Dc" if meaning == "dc" else "a pass rate"
    return Weighting(f"难度系数 column {fingerprint(levels)[:12]}, read as {reading}", levels)
