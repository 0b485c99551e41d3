"""`pediabench template`."""

from pathlib import Path
from typing import Annotated

import typer

from pediabench_lm.cli.console import say, shell_words, show, warn
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType, combine_versions, edition_notices

_ALL_TYPES = ",".join(QuestionType)


def template(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The sheet to write: .xlsx, .csv or .jsonl.")
    ],
    types: Annotated[
        str, typer.Option(metavar="LIST", help="The question types, with commas.")
    ] = _ALL_TYPES,
    prompt_style: Annotated[
        str, typer.Option(metavar="STYLE", help="answer, paper, cot or a YAML file of prompts.")
    ] = "answer",
    questions: Annotated[
        bool, typer.Option("--questions", help="Write a sheet for your own questions instead.")
    ] = False,
) -> None:
    """Write a sheet of ids and prompts, to fill in with replies from any other tool."""
    from pediabench_lm.sheets.names import Column, type_named
    from pediabench_lm.sheets.template import write_question_template, write_template

    named = [type_named(name) for name in types.replace(",", " ").replace("，", " ").split()]
    if not named or None in named:
        raise InputError(f"--types is {types!r}. Choose from {_ALL_TYPES}.")
    if questions:
        if prompt_style != "answer":
            raise InputError("A sheet of questions has no prompts. Give --prompt-style to `run`.")
        write_question_template(out, filter(None, named))
        show(f"Wrote {out}, with an example of each question type.")
        say(
            "Put your own questions in place of the examples, one in each row, and run:\n"
            f"  pediabench run --questions {shell_words(str(out))} --model_args ... --out RUN"
        )
        return
    books = write_template(out, filter(None, named), prompt_style)
    show(f"Wrote {sum(len(book.questions) for book in books):,} prompts to {out}")
    edition = combine_versions([book.version for book in books]).edition
    warn(*edition_notices(edition))
    if edition != "demo":
        warn(Message("template_official_text"))
    say(
        f"Put each reply in the {Column.REPLY.value} column, keep the other columns, and run:\n"
        f"  pediabench report {shell_words(str(out))} --out report"
    )


def add_commands(app: typer.Typer, data_app: typer.Typer) -> None:
    app.command()(template)
