"""What several commands share: options, the demo's model, progress bars and Ctrl-C."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pediabench_lm.cli.console import say
from pediabench_lm.cli.settings import spellings

DEMO_MODEL = "ibm-granite/granite-4.0-350m"  # the smallest that follows Chinese instructions


class ColumnChoice(str, Enum):
    DC = "dc"
    PASS_RATE = "pass-rate"


def column_meaning(choice: ColumnChoice | None) -> Literal["dc", "pass-rate"] | None:
    """Turn the value of --difficulty-column into the argument of the Python functions."""
    return choice.value if choice else None


def option(name: str, metavar: str, description: str) -> Any:
    """Declare an option that can be spelled with hyphens or with underscores."""
    return typer.Option(*spellings(name), metavar=metavar, help=description, show_default=False)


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
JudgeDryRunOption = Annotated[
    bool,
    typer.Option(
        "--judge-dry-run", "--dry-run", help="Count the judge's calls and tokens, and stop."
    ),
]
VerboseOption = Annotated[
    bool, typer.Option("--verbose", help="Print every table and warning, as the report has them.")
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Count the calls and tokens still needed, and stop.")
]
PriceOption = Annotated[
    str | None, option("price", "IN,OUT", "Of a million input and output tokens: 2,8.")
]


def with_demo_model(given: dict[str, Any]) -> dict[str, Any]:
    """Add a small model to the given settings, if they have --demo and name no model."""
    arguments = given.get("model_args", {})
    names_model = given.get("model", "hf") != "hf" or "pretrained" in arguments
    if names_model or not given.get("demo"):
        return given
    say(f"Trying {DEMO_MODEL}, a 700 MB download. It knows little medicine: expect low scores.")
    return given | {"model_args": {"pretrained": DEMO_MODEL, **arguments}}
