"""The model behind a local judge. It is asked how likely each possible ending of a text is."""

import inspect
import math
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.text import encodable, shared_length
from pediabench_lm.models import checkpoints
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.objects import free_accelerator
from pediabench_lm.models.templates import ChatTemplate

if TYPE_CHECKING:
    from pediabench_lm.models.tuned.engine import Engine


_Lines = list[tuple[str, Sequence[str]]]
_Filled = list[list[float]] | Failure  # for each blank, the probability of each of its choices
_VERSIONED_SUFFIXES = (".json", ".jinja", ".model", ".txt", ".safetensors", ".bin")


@dataclass(frozen=True)
class Blank:
    """One line of a reply: a label, and the words that may follow it."""

    label: str
    choices: Sequence[str]


@dataclass(frozen=True)
class Form:
    """A prompt, and the lines of the reply to it."""

    prompt: str
    blanks: Sequence[Blank]


class LocalModel:
    """A Hugging Face model that fills in blanks. It loads its weights on first use."""

    def __init__(
        self,
        path: str,
        name: str,
        device: str | None,
        dtype: str | None,
        usage: UsageMeter,
        trust_remote_code: bool = False,
    ) -> None:
        checkpoints.refuse_gguf(path)
        self._path, self._name = path, name  # messages show the name, since they are stored
        self._device, self._dtype = device, dtype
        self._usage = usage
        self._options = {"trust_remote_code": trust_remote_code}
        self._template: ChatTemplate | None = None
        self._tokenizer: Any = None
        self._machine: dict[str, str] = {}  # the default device and dtype
        self._engine: Engine | None = None
        self._is_tuned = False  # whether the engine can serve the model
        self._packing = ExitStack()

    def version(self) -> str:
        """A name that changes with the weights, and not when their files are copied."""
        with self._explain_loading():
            if Path(self._path).is_dir():
                return checkpoints.local_revision({"pretrained": self._path}) or ""
            from huggingface_hub import hf_hub_download

            return Path(hf_hub_download(self._path, "config.json")).parent.name

    def file_times(self) -> list[list[object]]:
        """The files' names, sizes and times, by which release 0.2.0 knew a folder's version."""
        with self._explain_loading():
            files = sorted(Path(self._path).iterdir()) if Path(self._path).is_dir() else []
            found = [
                (file.name, file.stat()) for file in files if file.suffix in _VERSIONED_SUFFIXES
            ]
            return [[name, facts.st_size, facts.st_mtime_ns] for name, facts in found]

    def check(self) -> None:
        """Check the model's files without reading its weights, so that most faults show early."""
        self._prepare()
        with self._explain_loading():
            from transformers import AutoModelForCausalLM

            checkpoints.check_files(AutoModelForCausalLM, self._path, **self._options)

    def _prepare(self) -> None:
        """Load all but the weights."""
        with self._explain_loading():
            from transformers import AutoConfig, AutoTokenizer

            from pediabench_lm.models.machine import machine_defaults

            AutoConfig.from_pretrained(self._path, **self._options)
            self._tokenizer = AutoTokenizer.from_pretrained(self._path, **self._options)
            checkpoints.check_tokenizer(self._tokenizer, self._name)
            if self._tokenizer.chat_template:
                self._template = ChatTemplate(self._tokenizer, {}, thinking=False)
            self._machine = machine_defaults(self._device)

    def fill_in(self, forms: Sequence[Form]) -> Iterator[tuple[int, _Filled]]:
        """Yield each form's index, and the probability of each choice in each of its blanks.

        The likeliest choice is written in before the next blank. Forms finish in any order.
        """
        from pediabench_lm.models.tuned.jobs import Probing
        from pediabench_lm.models.tuned.support import longest_sequence

        engine = self._engine or self._load()
        config = engine.model.config.get_text_config()
        context = getattr(config, "max_position_embeddings", None) or math.inf
        left, together = {}, {}
        for index, form in enumerate(forms):
            lines = self._lines(form)
            longest = "".join(text + max(choices, key=len) for text, choices in lines)
            length = len(self._encode(longest))
            if length > context:
                yield index, Failure("prompt_too_long", values={"context": context})
                continue
            left[index] = lines
            if self._is_tuned and length <= longest_sequence(config):
                together[Probing(self._steps(lines))] = index
        counted = engine.tokens_run
        with suppress(RuntimeError):  # run alone, each form then shows whether it is at fault
            for job in engine.run(list(together)):
                self._usage.add(calls=1, input_tokens=engine.tokens_run - counted)
                counted = engine.tokens_run
                del left[together[job]]
                yield together[job], job.result
        for index, lines in left.items():
            yield index, self._fill_in_alone(engine, lines)

    def start(self, prompt: str, opening: str) -> str:
        """The text of a new conversation, with the reply written up to `opening`."""
        prompt, opening = self._escape_control_tokens(prompt), self._escape_control_tokens(opening)
        if not self._template:
            return f"{self._tokenizer.bos_token or ''}{prompt}\n\n{opening}"
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": opening}]
        # Continuing a reply, rather than starting one, keeps thinking models from thinking.
        with self._explain_loading():
            return self._template(messages, add_generation_prompt=False)

    def close(self) -> None:
        """Free the weights. A later call loads them again."""
        self._engine = None
        self._packing.close()
        free_accelerator()

    def _lines(self, form: Form) -> _Lines:
        """The text that comes before each blank, with the blank's choices."""
        first, *others = form.blanks
        later = [(f"\n{self._escape_control_tokens(b.label)}", b.choices) for b in others]
        return [(self.start(form.prompt, first.label), first.choices), *later]

    def _steps(self, lines: _Lines) -> Generator[list[int], Any, _Filled]:
        """Fill in a form. It yields tokens, and is sent the logits that follow them."""
        text, chances = "", []
        for opening, choices in lines:
            found = yield from _chances([self._encode(text + opening + c) for c in choices])
            if not 0 < sum(found) < math.inf:
                return Failure("not_finite")
            chances.append(found)
            text += opening + choices[found.index(max(found))]
        return chances

    def _fill_in_alone(self, engine: "Engine", lines: _Lines) -> _Filled:
        """Fill in a form by the model's own forward pass, which reads all its text each time."""
        import torch

        from pediabench_lm.models.tuned.jobs import Probing

        model, job, is_done = engine.model, Probing(self._steps(lines)), False
        can_skip = "logits_to_keep" in inspect.signature(model.forward).parameters
        options = {"logits_to_keep": 1} if can_skip else {}
        self._usage.add(calls=1)
        while not is_done:
            self._usage.add(input_tokens=len(job.tokens))
            try:
                with engine.inference():
                    tokens = torch.tensor([job.tokens], device=model.device)
                    logits = model(tokens, use_cache=False, **options).logits
            except RuntimeError as error:  # such as running out of memory on a long text
                return Failure("model_failed", describe_error(error))
            is_done = job.take(logits[0, -1:], [], [])
        return job.result

    def _escape_control_tokens(self, text: str) -> str:
        """Break up spelled-out control tokens, with which a text could end its turn."""
        marks = [token for token in self._tokenizer.get_added_vocab() if not token[0].isalnum()]
        pattern = "|".join(re.escape(mark) for mark in marks if len(mark.strip()) > 2)
        if pattern:
            text = re.sub(pattern, lambda mark: f"{mark[0][0]} {mark[0][1:]}", text)
        return encodable(text)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _load(self) -> "Engine":
        self._prepare()
        with self._explain_loading():
            from transformers import AutoModelForCausalLM

            from pediabench_lm.models.packing import packed_weights
            from pediabench_lm.models.tuned.engine import Engine, Limits
            from pediabench_lm.models.tuned.support import why_unsupported

            device = self._machine["device"]
            model = AutoModelForCausalLM.from_pretrained(
                self._path,
                dtype=self._dtype or self._machine["dtype"],
                # A good judge is large, so it is spread over all GPUs unless one is named.
                device_map="auto" if device == "cuda" and not self._device else device,
                **self._options,
            )
            checkpoints.check_weights(model, self._path, **self._options)
            self._packing.enter_context(packed_weights(model))
            self._engine = Engine(model, Limits.for_device(model.device))
            self._is_tuned = why_unsupported(self._engine) is None
            return self._engine

    @contextmanager
    def _explain_loading(self) -> Iterator[None]:
        if not all(map(find_spec, ("torch", "transformers"))):
            raise PediaBenchError('A local judge needs: pip install "pediabench-lm[hf]"')
        try:
            yield
        except Exception as error:  # the hub, torch and the templates each have their own kinds
            said = describe_error(error).replace(self._path, self._name)
            if "trust_remote_code" in str(error):
                raise PediaBenchError(
                    f"The judge {self._name} comes with its own code. If you trust it, give "
                    "`JudgeSettings.trust_remote_code`."
                ) from error
            if isinstance(error, InputError):
                raise PediaBenchError(f"Cannot load the judge {self._name}. {said}") from error
            raise PediaBenchError(
                f"Cannot load the judge {self._name}: {said} "
                "Check that it is a model's folder or its name on the hub."
            ) from error


def _chances(whole: Sequence[list[int]]) -> Generator[list[int], Any, list[float]]:
    """The probability of each text's ending, as far as the token that tells it from the others."""
    shared = shared_length(*whole)
    texts = [
        text[: 1 + max(shared_length(text, other) for other in whole if other is not text)]
        for text in whole
    ]
    after = {}
    for prefix in sorted({tuple(text[:end]) for text in texts for end in range(shared, len(text))}):
        logits = yield list(prefix)
        after[prefix] = logits.cpu().double().softmax(-1)
    starts = [
        math.prod(float(after[tuple(text[:i])][text[i]]) for i in range(shared, len(text)))
        for text in texts
    ]
    # Where digits are tokens, "1" is also how "10" starts.
    chances = []
    for text, chance in zip(texts, starts, strict=True):
        of_longer_texts = sum(
            other_chance
            for other, other_chance in zip(texts, starts, strict=True)
            if len(other) > len(text) and other[: len(text)] == text
        )
        chances.append(chance - of_longer_texts)
    return chances
