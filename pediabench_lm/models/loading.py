"""Loading a model through lm-eval, with defaults that suit it and the machine."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import FUNCTION, ModelInfo
from pediabench_lm.core.redaction import describe_error, secrets_in
from pediabench_lm.models import checkpoints
from pediabench_lm.models import lm_eval_adapter as adapter
from pediabench_lm.models.backend import Notify
from pediabench_lm.models.model import Model
from pediabench_lm.models.objects import (
    eval_mode,
    is_function,
    networks_in,
    own_generators,
    weights_revision,
)
from pediabench_lm.models.served import DEFAULT_TRIES

_HF = "hf"
_HF_ALIASES = {"hf-auto": _HF, "huggingface": _HF}
_API_DEFAULTS = {"num_concurrent": 8, "max_retries": DEFAULT_TRIES}
_BAD_INPUT = (AssertionError, AttributeError, ImportError, KeyError, OSError, TypeError, ValueError)


@dataclass(frozen=True)
class ModelChoice:
    """The model that was asked for, before it is loaded."""

    model: Any  # the name of an lm-eval backend, a ready LM object, or a function
    arguments: Mapping[str, Any] = field(repr=False)
    device: str | None
    batch_size: int | str | None
    tuned: bool | None
    seed: int
    reasoning: bool
    chat_template: bool | None
    required: Collection[str]  # the request fields that the user set

    def __post_init__(self) -> None:
        if isinstance(self.model, str):
            if self.model.lower().endswith(".gguf"):
                checkpoints.refuse_gguf(self.model)
            pretrained = self.arguments.get("pretrained")
            if self._name == _HF and pretrained and not self.arguments.get("gguf_file"):
                checkpoints.refuse_gguf(pretrained)
        elif not (adapter.is_lm(self.model) or is_function(self.model)):
            raise InputError(
                f"The model is a {self._name}, and no lm-eval LM or function. Wrap a "
                "transformers model in "
                "pediabench_lm.models.tuned.backend.TunedHFLM(model, tokenizer=tokenizer)."
            )

    @cached_property
    def info(self) -> ModelInfo:
        """What is known without loading it."""
        return ModelInfo.from_arguments(self._name, self._named_arguments, self._revision())

    @property
    def is_opaque(self) -> bool:
        """Whether it is an object that neither its settings nor its weights describe."""
        lm = self.model
        known = isinstance(lm, str) or adapter.is_hugging_face(lm) or adapter.makes_plain_calls(lm)
        return not known and "revision" not in self.arguments

    @contextmanager
    def load(self, notify: Notify, dtype: str | None = None) -> Iterator[Model]:
        """Yield the model, seeded and in eval mode. Modes and random generators are put back.

        `dtype` is the format that a checkpoint's run began in. It replaces this machine's default.
        """
        with ExitStack() as afterwards:
            lm, arguments = self.model, dict(self._named_arguments)
            if isinstance(lm, str):
                with _explain_loading(self._name, secrets_in(arguments)):
                    lm = self._create(notify, dtype)
            else:
                networks = [lm.model] if adapter.is_hugging_face(lm) else networks_in(lm)
                afterwards.enter_context(eval_mode(*networks))
            afterwards.enter_context(own_generators(self.seed))
            yield self._wrap(lm, arguments)

    @property
    def _name(self) -> str:
        """The backend's name, as a run records it."""
        if isinstance(self.model, str):
            return _HF_ALIASES.get(self.model, self.model)
        if is_function(self.model):
            return FUNCTION
        return _HF if adapter.is_hugging_face(self.model) else type(self.model).__name__

    @property
    def _named_arguments(self) -> dict[str, Any]:
        """The arguments. A ready object's name is read from it, unless they name it."""
        lm = self.model
        named = {name: getattr(lm, name, None) for name in ("model", "base_url")}
        if adapter.is_hugging_face(lm):
            named = {"pretrained": lm.model.name_or_path or type(lm.model).__name__}
        elif is_function(lm):
            named = {"model": getattr(lm, "__name__", type(lm).__name__)}
        found = {name: value for name, value in named.items() if isinstance(value, str)}
        return found | dict(self.arguments)

    def _revision(self) -> str | None:
        """A fingerprint of its files or its weights, if either can be found."""
        if adapter.is_hugging_face(self.model):
            return weights_revision(self.model.model)  # it may have been trained since loading
        revision = checkpoints.local_revision(self._named_arguments)
        if revision or not self.is_opaque:
            return revision
        networks = networks_in(self.model)
        return weights_revision(*networks) if networks else None

    def _create(self, notify: Notify, dtype: str | None) -> Any:
        """Make the lm-eval model that `model` names."""
        arguments = dict(self.arguments)
        if self.batch_size is not None:
            arguments["batch_size"] = self.batch_size
        if self.device is not None:
            arguments["device"] = self.device
        if self._name == _HF:
            return _create_hugging_face({"dtype": dtype} | arguments, self.tuned, notify)
        kind = adapter.model_class(self._name)
        if self._name == "vllm":
            # It samples in another process, and changes the mapping that it is given.
            switches = {"chat_template_args": dict(arguments.get("chat_template_args") or {})}
            lm = kind(**{"seed": self.seed} | arguments | switches)
            lm.chat_template_args |= arguments.get("chat_template_args") or {}
            return lm
        if self._name == "sglang":
            return kind(**{"random_seed": self.seed} | arguments)
        if not adapter.is_api_class(kind):
            return kind(**arguments)
        lm = kind(**_API_DEFAULTS | {"seed": self.seed} | arguments)
        if adapter.makes_plain_calls(lm) and not lm.base_url:
            raise ValueError("it needs base_url=URL")
        return lm

    def _wrap(self, lm: Any, arguments: dict[str, Any]) -> Model:
        """Make the `Model`, with what is known only after loading."""
        revision = self.info.revision
        if adapter.is_hugging_face(lm):
            arguments["dtype"] = str(lm.model.dtype).removeprefix("torch.")
        if arguments.get("pretrained") and not (adapter.is_api(lm) or is_function(lm)):
            revision = revision or checkpoints.hub_revision(arguments)
        info = ModelInfo.from_arguments(self._name, arguments, revision)
        # A ready model keeps the thinking switch that its caller gave it.
        thinking = self.reasoning if self.reasoning or isinstance(self.model, str) else None
        with _explain_loading(self._name, secrets_in(arguments)):
            return Model(
                lm,
                info,
                arguments,
                chat=self.chat_template,
                thinking=thinking,
                required=self.required,
            )


def _create_hugging_face(arguments: dict[str, Any], tuned: bool | None, notify: Notify) -> Any:
    if not arguments.get("pretrained"):
        raise ValueError("it needs pretrained=NAME_OR_FOLDER")
    if not all(map(find_spec, ("accelerate", "torch", "transformers"))):
        raise InputError('Local models need the hf extra: pip install "pediabench-lm[hf]".')
    stock = adapter.model_class(_HF)
    from pediabench_lm.models import machine

    defaults = machine.machine_defaults(arguments.get("device"))
    # A softmax in 16 bits rounds the likelihoods of close choices to a tie, which the first wins.
    arguments = {"softmax_dtype": "float32"} | defaults | arguments
    # transformers would ignore this older name, since lm-eval always gives it a dtype.
    older = arguments.pop("torch_dtype", None)
    arguments["dtype"] = arguments["dtype"] or older
    arguments |= _adapter_arguments(arguments)
    if not arguments["dtype"]:
        on_cpu = arguments["device"] == "cpu"
        arguments["dtype"] = machine.cpu_dtype(arguments) if on_cpu else defaults["dtype"]
    if arguments["device"] == "cpu" and "LOCAL_RANK" in os.environ:
        from accelerate import PartialState

        PartialState(cpu=True)  # or each process that was launched would ask every question
    if tuned is None:
        tuned = machine.suits_tuned_path(arguments)
    if tuned:
        from pediabench_lm.models.tuned.backend import TunedHFLM

        lm = TunedHFLM(**arguments, on_fallback=None)  # the backend notes them in the run
    else:
        lm = stock(**arguments)
    adapter.share_among_processes(lm)
    if machine.is_slowed_by_dtype(lm.model):
        notify(Message("bfloat16_emulated"))
    return lm


def _adapter_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that an adapter's folder implies: its base model, and its own tokenizer."""
    source, found = str(arguments["pretrained"]), {}
    if not (arguments.get("peft") or arguments.get("subfolder") or arguments.get("gguf_file")):
        base = checkpoints.base_of_adapter(source, arguments.get("revision"))
        found = {"pretrained": base, "peft": source} if base else {}
    folder = found.get("peft") or arguments.get("peft")
    if folder and not arguments.get("tokenizer") and checkpoints.has_tokenizer(folder):
        found["tokenizer"] = folder
    return found


@contextmanager
def _explain_loading(backend: str, secrets: tuple[str, ...]) -> Iterator[None]:
    """Turn any error into one of ours, with advice and without secrets."""
    try:
        yield
    except PediaBenchError:
        raise
    except Exception as error:  # backends raise whatever they like
        advice = "Check `model` and `model_args`."
        if backend == "local-completions":
            advice += " It takes tokenizer=NAME, or tokenizer_backend=none to send plain text."
        kind = InputError if isinstance(error, _BAD_INPUT) else PediaBenchError
        cause = describe_error(error, secrets).rstrip(".")
        raise kind(f"Cannot load the {backend} model: {cause}. {advice}") from None
