"""Options that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import typer


class ColumnChoice(str, Enum):
    DC = "dc"
    PASS_RATE = "pass-rate"


def column_meaning(choice: ColumnChoice | None) -> Literal["dc", "pass-rate"] | None:
    return choice.value if choice else None


DifficultyOption = Annotated[
    Path | None,
    typer.Option(
        "--difficulty",
        metavar="FILE",
        help="A table from `pediabench calibrate`. `none` gives unweighted scores.",
    ),
]
ColumnOption = Annotated[
    ColumnChoice | None,
    typer.Option(
        "--difficulty-column",
        help="How to read a sheet's 难度系数 column; by default, as its replies show.",
    ),
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="The seed of the bootstrap.")]
QuestionTextOption = Annotated[
    bool | None,
    typer.Option(
        "--question-text/--no-question-text",
        help="Leave out questions, references and judges' reasons, to share the outputs.",
    ),
]
ReferenceOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--reference",
        metavar="RUN...",
        help="Complete runs of other models or checkpoints, which sharpen a sample's scores.",
    ),
]
ExtractOption = Annotated[
    bool,
    typer.Option(
        "--extract-with-judge",
        help="Have the judge read the ToF, MC and PA replies in which the rules find no answer.",
    ),
]
