"""The model behind a local judge. It is asked how likely each possible ending of a text is."""

import inspect
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.text import encodable, shared_length
from pediabench_lm.models import checkpoints
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.templates import ChatTemplate

_VERSIONED_SUFFIXES = (".json", ".jinja", ".model", ".txt", ".safetensors", ".bin")


@dataclass(frozen=True)
class Blank:
    """One line of a reply: a label, and the words that may follow it."""

    label: str
    choices: Sequence[str]


class LocalModel:
    """A Hugging Face model that fills in blanks.

    It loads its weights on first use. The start that a text shares with the last one is reused.
    """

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
        self._model: Any = None
        self._machine: dict[str, str] = {}  # the default device and dtype
        self._tokens: list[int] = []  # of the last pass
        self._past: Any = None  # the model's state after them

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

    def fill_in(self, prompt: str, blanks: Sequence[Blank]) -> list[list[float]] | Failure:
        """The probability of each choice in each blank. The likeliest is then written in."""
        if self._model is None:
            self._load()
        openings = [self.start(prompt, blanks[0].label)]
        openings += [f"\n{self._escape_control_tokens(blank.label)}" for blank in blanks[1:]]
        longest = "".join(
            opening + max(blank.choices, key=len)
            for opening, blank in zip(openings, blanks, strict=True)
        )
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if context and len(self._encode(longest)) > context:
            return Failure("prompt_too_long", values={"context": context})
        self._usage.add(calls=1)
        text, chances = "", []
        for opening, blank in zip(openings, blanks, strict=True):
            found = self.chances(text + opening, blank.choices)
            if isinstance(found, Failure):
                return found
            if not 0 < sum(found) < math.inf:
                return Failure("not_finite")
            chances.append(found)
            text += opening + blank.choices[found.index(max(found))]
        return chances

    def start(self, prompt: str, opening: str) -> str:
        """The text of a new conversation, with the reply written up to `opening`."""
        prompt, opening = self._escape_control_tokens(prompt), self._escape_control_tokens(opening)
        if not self._template:
            return f"{self._tokenizer.bos_token or ''}{prompt}\n\n{opening}"
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": opening}]
        # Continuing a reply, rather than starting one, keeps thinking models from thinking.
        with self._explain_loading():
            return self._template(messages, add_generation_prompt=False)

    def chances(self, start: str, endings: Sequence[str]) -> list[float] | Failure:
        """The probability of each ending, as far as the token that tells it from the others."""
        whole = [self._encode(start + ending) for ending in endings]
        shared = shared_length(*whole)
        texts = [
            text[: 1 + max(shared_length(text, other) for other in whole if other is not text)]
            for text in whole
        ]
        prefixes = {tuple(text[:end]) for text in texts for end in range(shared, len(text))}
        try:
            after = {prefix: self._next_token(list(prefix)) for prefix in sorted(prefixes, key=len)}
        except RuntimeError as error:  # such as running out of memory on a long text
            return Failure("model_failed", describe_error(error))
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

    def close(self) -> None:
        """Free the weights. A later call loads them again."""
        self._model = self._past = None

    def _escape_control_tokens(self, text: str) -> str:
        """Break up spelled-out control tokens, with which a text could end its turn."""
        marks = [token for token in self._tokenizer.get_added_vocab() if not token[0].isalnum()]
        pattern = "|".join(re.escape(mark) for mark in marks if len(mark.strip()) > 2)
        if pattern:
            text = re.sub(pattern, lambda mark: f"{mark[0][0]} {mark[0][1:]}", text)
        return encodable(text)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _next_token(self, tokens: list[int]) -> Any:
        """The probability of each token of the vocabulary after these."""
        import torch

        parameters = inspect.signature(self._model.forward).parameters
        options: dict[str, Any] = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
        past_name = "cache" if "cache" in parameters else "past_key_values"  # renamed in 5.x
        known, past = self._reusable(tokens)
        if past is not None:
            options[past_name] = past
        with torch.inference_mode():
            new = torch.tensor([tokens[known:]], device=self._model.device)
            output = self._model(new, use_cache=True, **options)
        self._tokens, self._past = tokens, getattr(output, past_name, None)
        self._usage.add(input_tokens=len(tokens) - known)
        return output.logits[0, -1].cpu().double().softmax(-1)

    def _reusable(self, tokens: list[int]) -> tuple[int, Any]:
        """How many of these tokens are computed already, and the model's state after them."""
        from transformers.cache_utils import DynamicCache, DynamicLayer

        from pediabench_lm.models.tuned.support import longest_sequence

        past, self._past = self._past, None  # a pass that fails leaves it half written
        known = shared_length(self._tokens, tokens[:-1])
        config = self._model.config.get_text_config()
        rescaled = max(len(tokens), len(self._tokens)) > longest_sequence(config)
        # Recurrent layers hold one state. It cannot be taken back, and some models start it anew
        # when they are given several tokens.
        is_plain = type(past) is DynamicCache and {*map(type, past.layers)} == {DynamicLayer}
        if is_plain and known and not rescaled:
            if known < len(self._tokens):
                past.crop(known - len(self._tokens))
            return known, past
        # A window's own cache forgets the start. With this one, the mask keeps to the window.
        kinds = set(getattr(config, "layer_types", None) or ())
        if kinds - {"full_attention"} == {"sliding_attention"}:
            return 0, DynamicCache()
        return 0, None

    def _load(self) -> None:
        self._prepare()
        with self._explain_loading():
            from transformers import AutoModelForCausalLM

            device = self._machine["device"]
            model = AutoModelForCausalLM.from_pretrained(
                self._path,
                dtype=self._dtype or self._machine["dtype"],
                # A good judge is large, so it is spread over all GPUs unless one is named.
                device_map="auto" if device == "cuda" and not self._device else device,
                **self._options,
            )
            checkpoints.check_weights(model, self._path, **self._options)
            self._model = model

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
