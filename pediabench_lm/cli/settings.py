"""Making options from the fields of RunSettings and JudgeSettings, and naming them in errors."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any

import typer

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.settings import Option, options_of
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.settings import RunSettings

Command = Callable[..., None]
Options = Mapping[str, Option]  # by the name of the field


def spellings(name: str) -> tuple[str, ...]:
    """Spell a flag with underscores, as lm-eval does, and with hyphens, as we do."""
    names = dict.fromkeys([name, name.replace("_", "-"), name.replace("-", "_")])
    return tuple(f"--{spelling}" for spelling in names)


_RUN_OPTIONS: Options = {
    name: replace(option, flags=option.flags or spellings(name))
    for name, option in options_of(RunSettings).items()
}
_JUDGE_OPTIONS: Options = {
    name: replace(option, flags=option.flags or (f"--judge-{name.replace('_', '-')}",))
    for name, option in options_of(JudgeSettings).items()
}
# The flag for each Python argument that an error can name in backticks.
_FLAGS = {
    **{name: option.flags[0].partition("/")[0] for name, option in _RUN_OPTIONS.items()},
    **{f"JudgeSettings.{name}": option.flags[0] for name, option in _JUDGE_OPTIONS.items()},
    "answers": "--answers",
    "apply_chat_template=False": "--no_chat_template",
    "apply_chat_template=True": "--apply_chat_template",
    "calibrate=True": "--calibrate",
    "count": "--questions",
    "difficulty": "--difficulty",
    'difficulty="none"': "--difficulty none",
    "difficulty_column": "--difficulty-column",
    'difficulty_column="dc"': "--difficulty-column dc",
    'difficulty_column="pass-rate"': "--difficulty-column pass-rate",
    "exclude": "--exclude",
    "extract_with_judge=True": "--extract-with-judge",
    "judge": "--judge-model",
    "link": "--link",
    "name": "--name",
    "objective_only=True": "--objective-only",
    "organisation": "--organisation",
    "out": "--out",
    "paper_models=True": "--paper-models",
    "processes=1": "--processes 1",
    "question_text=False": "--no-question-text",
    "reasoning=True": "--reasoning",
    "reference": "--reference",
    "review": "--review",
    "repeats": "--repeats",
    "repository": "--repository",
    "size": "--size",
    "table": "--difficulty",
    "tuned=False": "--stock",
    "tuned=True": "--tuned",
}


def with_run_options(*left_out: str) -> Callable[[Command], Command]:
    """Give a command the options of RunSettings in place of its parameter `given`.

    It receives those that the user gave, as arguments for RunSettings.
    """
    options = {name: option for name, option in _RUN_OPTIONS.items() if name not in left_out}
    return lambda command: _with_options(command, "given", options, dict)


def with_judge_options(command: Command) -> Command:
    """Give a command the --judge-… options in place of its parameter `judge`.

    It receives them as one JudgeSettings, or as None when no judge is named.
    """
    return _with_options(command, "judge", _JUDGE_OPTIONS, _judge_settings)


def with_flags(error: str) -> str:
    """Replace each Python argument in backticks by its flag."""
    return re.sub(r"`([^`\s]+)`", lambda name: _FLAGS.get(name[1], name[0]), error)


def _judge_settings(given: dict[str, Any]) -> JudgeSettings | None:
    if not given:
        return None
    if "models" not in given:
        flag = _JUDGE_OPTIONS[next(iter(given))].flags[0]
        raise InputError(f"{flag} needs a judge. Name its model with --judge-model.")
    settings = JudgeSettings(**given)
    settings.load_rubric()  # so that a fault in it shows before any work
    return settings


def _with_options(
    command: Command, parameter: str, options: Options, build: Callable[[dict[str, Any]], Any]
) -> Command:
    """Replace one parameter of a command by many options.

    `build` makes that parameter's value from the options that the user gave.
    """

    @functools.wraps(command)
    def with_options(*positional: Any, **arguments: Any) -> None:
        given = {}
        for name, option in options.items():
            value = arguments.pop(f"{parameter}_{name}", None)
            if value is not None and value != []:
                given[name] = option.parse(value, option.flags[0]) if option.parse else value
        command(*positional, **arguments, **{parameter: build(given)})

    # Typer reads a command's options from its signature.
    parameters: list[inspect.Parameter] = []
    for own in inspect.signature(command).parameters.values():
        if own.name == parameter:
            parameters += [
                _parameter(f"{parameter}_{name}", option) for name, option in options.items()
            ]
        else:
            parameters.append(own.replace(kind=inspect.Parameter.KEYWORD_ONLY))
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options


def _parameter(name: str, option: Option) -> inspect.Parameter:
    declared = typer.Option(
        *option.flags, metavar=option.metavar, help=option.help, show_default=False
    )
    annotation = Annotated[option.type | None, declared]  # type: ignore[name-defined]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
