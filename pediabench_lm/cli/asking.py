"""What the commands that ask a model share: its options, progress bars and Ctrl-C."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any

import typer

from pediabench_lm.cli.console import progress, say
from pediabench_lm.core.records import Progress

DEMO_MODEL = "ibm-granite/granite-4.0-350m"  # the smallest that follows Chinese instructions
_INTERRUPTED = 130


def option(name: str, metavar: str, description: str) -> Any:
    """lm-eval's flags have underscores and ours hyphens, so both spellings work."""
    spellings = dict.fromkeys([name, name.replace("_", "-"), name.replace("-", "_")])
    flags = [f"--{spelling}" for spelling in spellings]
    return typer.Option(*flags, metavar=metavar, help=description, show_default=False)


ModelOption = Annotated[
    str | None,
    option("model", "BACKEND", "lm-eval's: hf (the default), vllm, local-chat-completions..."),
]
ModelArgsOption = Annotated[
    list[str] | None, option("model_args", "ARGS", "As for lm_eval: pretrained=NAME,...")
]
DemoOption = Annotated[
    bool, typer.Option("--demo", help="Use the demo set, and a small model unless one is named.")
]
ReasoningOption = Annotated[
    bool, typer.Option("--reasoning", help="Switch thinking on in a local model's chat template.")
]
PromptStyleOption = Annotated[
    str | None, option("prompt-style", "STYLE", "answer (the default), paper, cot, or a YAML file.")
]
FewshotOption = Annotated[int | None, option("num_fewshot", "N", "Examples before a question.")]
SystemOption = Annotated[str | None, option("system_instruction", "TEXT", "A system message.")]
ChatTemplateOption = Annotated[
    bool | None,
    typer.Option(
        "--apply_chat_template/--no_chat_template",
        "--apply-chat-template/--no-chat-template",
        help="By default it is applied when the model has one.",
        show_default=False,
    ),
]
GenKwargsOption = Annotated[
    list[str] | None, option("gen_kwargs", "ARGS", "As for lm_eval: max_gen_toks=N,...")
]
DeviceOption = Annotated[
    str | None, option("device", "DEVICE", "cpu, cuda:1 and so on; the best by default.")
]
BatchSizeOption = Annotated[
    str | None, option("batch_size", "N|auto", "Questions in flight on a local model.")
]
TunedOption = Annotated[
    bool | None,
    typer.Option("--tuned/--stock", help="Our hf path or lm-eval's; tuned on CPU and CUDA."),
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Count the calls and tokens still needed, and stop.")
]
PriceOption = Annotated[
    str | None, option("price", "IN,OUT", "Of a million input and output tokens: 2,8.")
]


def given_settings(
    model_args: list[str] | None, gen_kwargs: list[str] | None, **options: Any
) -> dict[str, Any]:
    """The arguments of RunSettings that the user gave."""
    options["model_args"] = _merged(model_args, "--model_args") or None
    options["gen_kwargs"] = _merged(gen_kwargs, "--gen_kwargs") or None
    for switch in ("demo", "reasoning"):
        options[switch] = options[switch] or None
    return {name: value for name, value in options.items() if value is not None}


def with_demo_model(given: dict[str, Any]) -> dict[str, Any]:
    arguments = given.get("model_args", {})
    if not given.get("demo") or given.get("model", "hf") != "hf" or "pretrained" in arguments:
        return given
    say(f"Trying {DEMO_MODEL}, a 700 MB download. It knows little medicine: expect low scores.")
    return given | {"model_args": {"pretrained": DEMO_MODEL, **arguments}}


def _merged(texts: list[str] | None, flag: str) -> dict[str, Any]:
    from pediabench_lm.runs.settings import parse_arguments

    return {k: v for text in texts or () for k, v in parse_arguments(text, flag).items()}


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
