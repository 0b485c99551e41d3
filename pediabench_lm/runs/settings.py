"""What a run is asked to do. --help imports this module, so it imports no slow library."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pediabench_lm.core.arguments import parse_arguments
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.settings import Option, options_of, setting
from pediabench_lm.dataset.fewshot import DEFAULT_SEED

if TYPE_CHECKING:
    from pediabench_lm.dataset.prompts import PromptStyle

_MOST_SHARDS = 100_000
_BATCH_SIZE = re.compile(r"[1-9][0-9]*|auto(:[1-9][0-9]*)?")


def _merged_arguments(texts: Sequence[str], flag: str) -> dict[str, Any]:
    return {name: value for text in texts for name, value in parse_arguments(text, flag).items()}


def _parse_shard(text: str, flag: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match:
        raise InputError(f"{flag} is {text!r}. Write I/N, as in 2/8.")
    return int(match[1]), int(match[2])


@dataclass(frozen=True)
class RunSettings:
    """The options of `pediabench run`. Arguments are a mapping, `a=1,b=2` or JSON."""

    out: str | Path
    # In Python it may also be a ready LM, or a function of the prompt.
    model: Any = setting(
        Option(str, "BACKEND", "lm-eval's: hf (the default), vllm, local-chat-completions..."),
        default="hf",
    )
    model_args: Mapping[str, Any] | str = setting(
        Option(list[str], "ARGS", "As for lm_eval: pretrained=NAME,...", parse=_merged_arguments),
        default_factory=dict,
        repr=False,
    )
    tasks: Sequence[str] | str = setting(
        Option(list[str], "NAMES", "Comma-separated; all five types by default."),
        default="pediabench",
    )
    limit: int | None = setting(
        Option(int, "N", "N questions of each type, spread over the groups.", stored=True),
        default=None,
    )
    shard: tuple[int, int] | None = setting(
        Option(str, "I/N", "Part I of N, from 1/N. `report` merges the parts.", parse=_parse_shard),
        default=None,
    )
    demo: bool = setting(
        Option(bool, None, "Use the demo set, and a small model unless one is named."),
        default=False,
    )
    prompt_style: "str | Path | PromptStyle" = setting(
        Option(
            str,
            "STYLE",
            "answer (the default), paper, cot, or a YAML file.",
            flags=("--prompt-style", "--prompt_style"),
        ),
        default="answer",
    )
    num_fewshot: int = setting(Option(int, "N", "Examples before a question."), default=0)
    system_instruction: str | None = setting(
        Option(str, "TEXT", "A system message.", stored=True), default=None
    )
    apply_chat_template: bool | None = setting(
        Option(
            bool,
            None,
            "By default it is applied when the model has one.",
            flags=(
                "--apply_chat_template/--no_chat_template",
                "--apply-chat-template/--no-chat-template",
            ),
        ),
        default=None,
    )
    gen_kwargs: Mapping[str, Any] | str = setting(
        Option(list[str], "ARGS", "As for lm_eval: max_gen_toks=N,...", parse=_merged_arguments),
        default_factory=dict,
    )
    reasoning: bool = setting(
        Option(bool, None, "Switch thinking on in a local model's chat template.", stored=True),
        default=False,
    )
    device: str | None = setting(
        Option(str, "DEVICE", "cpu, cuda:1 and so on; the best by default."), default=None
    )
    batch_size: int | str | None = setting(
        Option(str, "N|auto", "Questions in flight on a local model."), default=None
    )
    tuned: bool | None = setting(
        Option(
            bool,
            None,
            "Our hf path or lm-eval's; tuned on CPU and CUDA.",
            flags=("--tuned/--stock",),
        ),
        default=None,
    )
    seed: int = setting(
        Option(int, "N", f"For --limit, examples and sampling; {DEFAULT_SEED}."),
        default=DEFAULT_SEED,
    )
    sample: int | None = setting(
        Option(int, "N", "N questions in all, to estimate the full scores.", stored=True),
        default=None,
    )
    questions: str | Path | None = setting(
        Option(str, "FILE", "Your own questions: a sheet, or a run folder that holds them."),
        default=None,
    )

    def __post_init__(self) -> None:
        if self.demo and self.questions is not None:
            raise InputError("Give `questions` or `demo`: a run has one set of questions.")
        for name, size in (("limit", self.limit), ("sample", self.sample)):
            if size is not None and not isinstance(size, Integral):
                raise InputError(f"`{name}` is {size!r}. Give a whole number of questions.")
        if self.limit is not None and self.limit < 1:
            raise InputError(f"`limit` is {self.limit}. Give 1 or more questions of each type.")
        if self.sample is not None and self.limit is not None:
            raise InputError("Give `sample` or `limit`. Only `sample` estimates the full scores.")
        if self.num_fewshot < 0:
            raise InputError(f"`num_fewshot` is {self.num_fewshot}. Give 0 or more.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1] <= _MOST_SHARDS:
            raise InputError(
                f"There is no shard {self.shard[0]}/{self.shard[1]}. Shards count from 1/N to N/N, "
                f"with N up to {_MOST_SHARDS:,}."
            )
        if self.batch_size is not None and not _BATCH_SIZE.fullmatch(str(self.batch_size)):
            raise InputError(f"`batch_size` is {self.batch_size}. Give auto, or 1 or more.")
        if not self.task_names:
            raise InputError("`tasks` names no task. Leave it out to run all five types.")

    @property
    def folder(self) -> Path:
        return Path(self.out).expanduser()

    @property
    def task_names(self) -> list[str]:
        words = self.tasks if isinstance(self.tasks, str) else ",".join(self.tasks)
        return words.replace(",", " ").split()

    @property
    def model_arguments(self) -> dict[str, Any]:
        return parse_arguments(self.model_args, "`model_args`")

    @property
    def generation_overrides(self) -> dict[str, Any]:
        return parse_arguments(self.gen_kwargs, "`gen_kwargs`")

    @property
    def stored(self) -> dict[str, Any]:
        """The settings that a run folder keeps as they are."""
        return {name: getattr(self, name) for name in STORED_SETTINGS}


STORED_SETTINGS = tuple(name for name, option in options_of(RunSettings).items() if option.stored)
