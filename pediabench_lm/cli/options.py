"""What several commands share: options, progress bars and Ctrl-C."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pediabench_lm.cli.console import progress, say
from pediabench_lm.cli.settings import spellings
from pediabench_lm.core.records import Progress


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


DEMO_MODEL = "ibm-granite/granite-4.0-350m"  # the smallest that follows Chinese instructions
_INTERRUPTED = 130


def option(name: str, metavar: str, description: str) -> Any:
    return typer.Option(*spellings(name), metavar=metavar, help=description, show_default=False)


DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Count the calls and tokens still needed, and stop.")
]
PriceOption = Annotated[
    str | None, option("price", "IN,OUT", "Of a million input and output tokens: 2,8.")
]


def with_demo_model(given: dict[str, Any]) -> dict[str, Any]:
    arguments = given.get("model_args", {})
    if not given.get("demo") or given.get("model", "hf") != "hf" or "pretrained" in arguments:
        return given
    say(f"Trying {DEMO_MODEL}, a 700 MB download. It knows little medicine: expect low scores.")
    return given | {"model_args": {"pretrained": DEMO_MODEL, **arguments}}


@contextmanager
def bar_per_stage() -> Iterator[Progress]:
    bars: dict[str, Progress] = {}
    with ExitStack() as open_bar:

        def update(done: int, total: int, stage: str) -> None:
            if stage not in bars:
                open_bar.close()
                bars[stage] = open_bar.enter_context(progress(stage))
            bars[stage](done, total, "")

        yield update


@contextmanager
def explain_interruption() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. The replies so far are kept, and the same command continues.")
        raise typer.Exit(_INTERRUPTED) from None
