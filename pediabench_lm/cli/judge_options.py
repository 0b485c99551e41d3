"""The judge options, declared once for every command that takes them."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pediabench_lm.core.errors import InputError

if TYPE_CHECKING:
    from pediabench_lm.judge.settings import JudgeSettings

# Option name: its type, metavar and help. The defaults are those of JudgeSettings.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "model": (
        list[str],
        "NAME",
        "The model that grades essays and cases. Repeat it for a jury. For one that lives "
        "elsewhere, write NAME,url=URL,key_env=VARIABLE.",
    ),
    "url": (
        str,
        "URL",
        "An OpenAI-compatible base URL; OpenAI's by default. The key comes from "
        "PEDIABENCH_JUDGE_API_KEY.",
    ),
    "backend": (str, "openai|hf", "hf runs a local model instead of calling a server."),
    "concurrency": (int, "N", "Calls at a time; 8 by default."),
    "fallback": (str, "NAME", "A second judge, for answers that a content filter blocks."),
    "rubric": (
        str,
        "v1|points|FILE",
        "v1, the default, asks for scores. points marks each key point of the "
        "reference, and flags harmful errors. Your own criteria are a YAML file with the keys "
        "es and ca.",
    ),
    "timeout": (float, "SECONDS", "How long to wait for one call; 180 by default."),
    "retries": (int, "N", "Further tries after a failed call; 4 by default."),
    "max_tokens": (int, "N", "Limit the judge's reply, thinking included."),
    "extra_body": (str, "JSON", 'More request fields, such as {"enable_thinking": false}.'),
    "device": (str, "DEVICE", "For hf: cpu, cuda:1 and so on; the best available by default."),
    "dtype": (str, "DTYPE", "For hf: float32, bfloat16 or float16."),
    "trust_remote_code": (bool, "", "For hf: let the model's own code run."),
}


def with_judge_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the --judge-… options in place of its parameter `judge`.

    It receives them as one JudgeSettings, or as None when no judge is named.
    """

    @functools.wraps(command)
    def with_judge(*arguments: Any, **options: Any) -> None:
        values = {name: options.pop(f"judge_{name}", None) for name in _OPTIONS}
        given = {name: value for name, value in values.items() if value is not None and value != []}
        command(*arguments, **options, judge=_settings(given) if given else None)

    # `judge` is annotated with a class that --help must not import.
    signature = inspect.signature(command, eval_str=True, locals={"JudgeSettings": object})
    parameters = [
        *(parameter for name, parameter in signature.parameters.items() if name != "judge"),
        *map(_parameter, _OPTIONS),
    ]
    vars(with_judge)["__signature__"] = signature.replace(parameters=parameters)
    with_judge.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_judge


def _flag(name: str) -> str:
    return f"--judge-{name.replace('_', '-')}"


def _parameter(name: str) -> inspect.Parameter:
    kind, metavar, description = _OPTIONS[name]
    option = typer.Option(
        _flag(name),
        metavar=metavar or None,
        help=description,
        rich_help_panel="Judge",
        show_default=False,
    )
    return inspect.Parameter(
        f"judge_{name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _settings(given: dict[str, Any]) -> "JudgeSettings":
    from pediabench_lm.core.files import parse_json
    from pediabench_lm.judge.settings import JudgeSettings

    if "model" not in given:
        raise InputError(
            f"{_flag(next(iter(given)))} needs a judge. Name its model with --judge-model."
        )
    if "extra_body" in given:
        given["extra_body"] = parse_json(given["extra_body"], _flag("extra_body"))
    settings = JudgeSettings(models=tuple(given.pop("model")), **given)
    settings.identity()  # reads the rubric, so that a fault in it shows before any work
    return settings
