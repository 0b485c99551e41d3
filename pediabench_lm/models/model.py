"""A loaded model, checked and ready to be asked as it was trained."""

import sys
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

from pediabench_lm import __version__
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import ModelInfo, TemplateUse
from pediabench_lm.core.records import Reply
from pediabench_lm.core.redaction import secrets_in
from pediabench_lm.core.served_names import ServedNames
from pediabench_lm.models import checkpoints
from pediabench_lm.models import lm_eval_adapter as adapter
from pediabench_lm.models.backend import Backend, Receiver, Request, Turns
from pediabench_lm.models.direct import DirectBackend, FunctionBackend, StreamingBackend
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.objects import is_function, own_generators
from pediabench_lm.models.served import ServedBackend
from pediabench_lm.models.templates import ChatTemplate, Messages

_ENGINES = ("torch", "transformers", "vllm", "sglang")
_LOADING_OPTIONS = ("subfolder", "trust_remote_code", "cache_dir", "token", "variant")
_ROUND_SIZE = 64  # questions for each process of a multi-GPU run, between writes


class Model:
    """An lm-eval model or a function, with its chat template and its backend.

    `pediabench run` and plain lm_eval both ask through it, and the lm-eval model is left as it was.
    Raises InputError for a checkpoint that would not be scored as it was trained.
    """

    def __init__(
        self,
        lm: Any,
        info: ModelInfo,
        arguments: Mapping[str, Any],
        *,
        chat: bool | None,
        thinking: bool | None,
        required: Collection[str] = (),
    ) -> None:
        """Wrap an lm-eval model or a function.

        Args:
            arguments: The model_args, with any keys.
            chat: Whether to apply a chat template. None applies one if the model has it.
            thinking: How to set the template's thinking switch. None leaves it.
            required: The request fields that the user set.
        """
        self.lm, self.info = lm, info
        self.secrets = secrets_in(arguments)
        self.names = ServedNames(info.name or "")
        self._tokenizer = None if is_function(lm) else _tokenizer_for(lm)
        self._template = None if chat is False else _chat_template(lm, self._tokenizer, thinking)
        self.is_chat = _is_chat(lm, self._template, chat)
        self._end_of_turn = self._template.end_of_turn if self._template else None
        _check_checkpoint(lm, self._tokenizer, info.name or "the model", arguments)

        self.backend: Backend
        turns = Turns(adapter.end_mark(lm), reasoning=bool(thinking))
        if is_function(lm):
            self.backend = FunctionBackend(lm, arguments)
        elif adapter.makes_plain_calls(lm):
            self.backend = served = ServedBackend(lm, arguments, required, turns)
            self.secrets, self.names = served.secrets, served.names
        else:
            kind = StreamingBackend if hasattr(lm, "stream_replies") else DirectBackend
            self.backend = kind(lm, self.secrets, turns, self._end_of_turn)

    @property
    def is_alone(self) -> bool:
        """Whether it runs in one process. Others would share the questions, and wait for it."""
        return is_function(self.lm) or bool(self.lm.world_size == 1)

    @property
    def is_served(self) -> bool:
        return adapter.is_api(self.lm)

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the packages that make its replies. A server's own are not known."""
        is_local = not (self.is_served or is_function(self.lm))
        found = {"pediabench-lm": __version__}
        engines = [name for name in _ENGINES if is_local and name in sys.modules]
        for name in ("lm_eval", *engines):
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.version(name)
        if adapter.is_hugging_face(self.lm):
            found["hf-path"] = "tuned" if getattr(self.lm, "is_tuned", False) else "stock"
        return found

    @property
    def reply_start(self) -> str:
        """What comes before each choice of a likelihood task, in a chat."""
        return self._template.reply_start if self._template else ""

    def chat(self, messages: Messages, add_generation_prompt: bool = True) -> Any:
        """A chat as the backend takes it."""
        render = self._template or self.lm.apply_chat_template
        return render(messages) if add_generation_prompt else render(messages, False)

    def template_use(self, system_instruction: str | None) -> TemplateUse | None:
        """What the chat template does to the prompts, for the run's record."""
        return self._template.use(system_instruction) if self._template else None

    def check(self, request: Request) -> None:
        """Raise InputError if requests like this one cannot work."""
        if request.by_likelihood and self._template and self._template.thinks:
            raise InputError(
                "Likelihoods would be taken where the model expects to think. Switch its thinking "
                "off, or use the tasks without _ll."
            )
        self.backend.check(request)

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> Generator[None]:
        """Answer requests that have the same generation settings, in this process."""
        with self._as_trained():
            yield from self.backend.answer(requests, receiver)

    def answer_together(self, requests: Sequence[Request], receiver: Receiver) -> Generator[None]:
        """Like `answer`, but accelerate's processes share the work and the first gets it all."""
        if self.is_alone:
            yield from self.answer(requests, receiver)
            return
        lm = self.lm
        own: list[tuple[Request, Reply | Failure]] = []
        collector = Receiver(lambda request, outcome: own.append((request, outcome)), receiver.note)
        size = _ROUND_SIZE * lm.world_size
        for start in range(0, len(requests), size):
            this_round = requests[start : start + size]
            list(self.answer(this_round[lm.rank :: lm.world_size], collector))
            for answers in lm.gather_object(own.copy()) or ():
                for request, outcome in answers:
                    receiver.keep(request, outcome)
            own.clear()
            yield

    @contextmanager
    def other_seed(
        self, seed: int, step: int, requests: Sequence[Request]
    ) -> Iterator[list[Request]]:
        """Yield the requests, to be sampled `step` seeds on. With one seed, repeats would agree."""
        lm, seeded = self.lm, []
        # A request's own seed outranks the others. vLLM's other one is fixed as it loads.
        usual = self.info.arguments.get("seed", seed) if adapter.is_vllm(lm) else None
        for request in requests:
            own = request.generation.get("seed", usual)
            moved = {"seed": own + step} if step and isinstance(own, int) else {}
            seeded.append(replace(request, generation={**request.generation, **moved}))
        with own_generators(seed + step), adapter.shifted_seed(lm, step):
            yield seeded

    @contextmanager
    def _as_trained(self) -> Iterator[None]:
        """Use the checkpoint's own tokenizer and plain decoding for a while, without a cache."""
        if is_function(self.lm):
            yield
            return
        changes = adapter.without_cache()
        if self._tokenizer is not None:
            changes["tokenizer"] = self._tokenizer
        if self._template:
            changes["add_bos_token"] = False  # a template writes its own start tokens
        with ExitStack() as afterwards:
            afterwards.enter_context(adapter.temporary_attributes(self.lm, changes))
            if adapter.is_hugging_face(self.lm):
                from pediabench_lm.models.packing import packed_weights  # it needs torch

                network = self.lm.model
                afterwards.enter_context(checkpoints.plain_decoding(network, self._end_of_turn))
                afterwards.enter_context(packed_weights(network))
            yield


def _tokenizer_for(lm: Any) -> Any:
    """The tokenizer to use. An adapter may have its own, though lm-eval takes its base's."""
    own, folder = adapter.tokenizer_of(lm), adapter.adapter_of(lm)
    if not (folder and adapter.is_hugging_face(lm) and own.name_or_path == lm.pretrained):
        return own
    return adapter.load_tokenizer(lm, folder) if checkpoints.has_tokenizer(folder) else own


def _chat_template(lm: Any, tokenizer: Any, thinking: bool | None) -> ChatTemplate | None:
    """The template that we apply. None if it has none, or a server or its own class does."""
    options = adapter.template_options(lm)
    if options is None:
        return None
    folder = adapter.adapter_of(lm)
    saved = checkpoints.saved_template(folder) if folder else None
    if saved:
        options["chat_template"] = saved
    if not (options.get("chat_template") or getattr(tokenizer, "chat_template", None)):
        return None
    return ChatTemplate(tokenizer, options, thinking)


def _is_chat(lm: Any, template: ChatTemplate | None, wanted: bool | None) -> bool:
    """Whether prompts are sent as chats. Raises InputError if `wanted` cannot be met."""
    if adapter.is_chat_api(lm):
        if wanted is False:
            raise InputError("A chat API takes only chats. Give `apply_chat_template=True`.")
        return True
    if is_function(lm) or template:
        return bool(template)
    has_own = bool(getattr(adapter.tokenizer_of(lm), "chat_template", None))
    if has_own and adapter.is_api(lm):
        has_own = lm.tokenized_requests  # lm-eval applies it only to a prompt sent as tokens
    if wanted and not has_own and (adapter.speaks_openai(lm) or adapter.is_hugging_face(lm)):
        raise InputError("This model has no chat template here. Drop `apply_chat_template=True`.")
    return has_own if wanted is None else wanted


def _check_checkpoint(lm: Any, tokenizer: Any, name: str, arguments: Mapping[str, Any]) -> None:
    if hasattr(tokenizer, "get_added_vocab"):  # it is one of transformers'
        checkpoints.check_tokenizer(tokenizer, name)
    # A model that was given in memory has no files to check.
    if adapter.is_hugging_face(lm) and isinstance(lm.pretrained, str):
        options = {key: arguments[key] for key in _LOADING_OPTIONS if key in arguments}
        checkpoints.check_weights(lm.model, lm.pretrained, revision=lm.revision, **options)
        if lm.peft:
            checkpoints.check_adapter(lm.model, lm.peft, lm.revision)
