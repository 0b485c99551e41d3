"""All that depends on lm-eval's insides: its private names, and which class does what.

A new release of lm-eval should need changes only here. It is imported late, since that is slow.
"""

import inspect
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from pediabench_lm.core.records import Reply, ReplyUsage, finish_of
from pediabench_lm.core.text import estimate_tokens
from pediabench_lm.core.thinking import is_thinking_token
from pediabench_lm.models.completions import Parser
from pediabench_lm.models.failures import Failure

TokenRequests = Sequence[tuple[Any, list[int], list[int]]]  # a cache key, context, continuation
ScoreReader = Callable[[Any], float]  # finds a log-likelihood in a server's response


def is_lm(value: object) -> bool:
    """Whether a value is an lm-eval model."""
    return isinstance(value, _loaded_class("lm_eval.api.model", "LM"))


def is_hugging_face(lm: object) -> bool:
    return isinstance(lm, _hugging_face_class())


def is_vllm(lm: object) -> bool:
    return isinstance(lm, _vllm_class())


def is_engine(lm: object) -> bool:
    """Whether it is vLLM or SGLang, running in this process."""
    return is_vllm(lm) or isinstance(lm, _sglang_class())


def is_api(lm: object) -> bool:
    """Whether it calls a server over HTTP."""
    return is_api_class(type(lm))


def is_api_class(kind: type) -> bool:
    return issubclass(kind, _api_class())


def is_chat_api(lm: object) -> bool:
    chat = _loaded_class("lm_eval.models.openai_completions", "LocalChatCompletion")
    return isinstance(lm, (chat, _anthropic_class()))


def is_anthropic(lm: object) -> bool:
    return isinstance(lm, _anthropic_class())


def generates_in_torch(lm: Any) -> bool:
    """Whether it leaves generating to HFLM, so that we can call transformers in its place."""
    base = _hugging_face_class()
    is_ours = hasattr(lm, "stream_replies")
    return _keeps_method(lm, base, "_model_generate") and (
        is_ours or _keeps_method(lm, base, "generate_until")
    )


def template_options(lm: Any) -> dict[str, Any] | None:
    """What lm-eval gives its tokenizer's chat template. None if it makes chats in another way."""
    bases = [_hugging_face_class(), _vllm_class(), _sglang_class()]
    if is_api(lm) and lm.tokenized_requests and lm.tokenizer_backend == "huggingface":
        bases.append(_api_class())
    if not any(_keeps_method(lm, base, "apply_chat_template") for base in bases):
        return None
    options = {
        "enable_thinking": getattr(lm, "enable_thinking", None),
        "chat_template": getattr(lm, "hf_chat_template", None),
        **getattr(lm, "chat_template_args", {}),
    }
    return {name: value for name, value in options.items() if value is not None}


def makes_plain_calls(lm: Any) -> bool:
    """Whether it is an API that leaves its HTTP calls to lm-eval, so that we can make them."""
    base = _api_class()
    return (
        is_api(lm)
        and _keeps_method(lm, base, "model_call")
        and _keeps_method(lm, base, "generate_until")
    )


def speaks_openai(lm: Any) -> bool:
    """Whether it reads OpenAI's responses. Some subclasses read another shape."""
    names = ("LocalCompletionsAPI", "LocalChatCompletion")
    bases = (_loaded_class("lm_eval.models.openai_completions", name) for name in names)
    return any(_keeps_method(lm, base, "parse_generations") for base in bases)


def own_parser(lm: Any) -> Parser | None:
    """How to find the text in this API's responses. None if we know their shape."""
    if speaks_openai(lm) or _keeps_method(lm, _anthropic_class(), "parse_generations"):
        return None
    return lambda body: lm.parse_generations(outputs=body)[0]


def model_class(name: str) -> Any:
    """The class of the lm-eval backend with this name."""
    from lm_eval.api.registry import get_model

    return get_model(name)


def share_among_processes(lm: Any) -> None:
    """Make accelerate's processes share the work. HFLM does so only for GPUs on one machine."""
    accelerator = getattr(lm, "accelerator", None)
    if accelerator:
        lm._rank, lm._world_size = accelerator.process_index, accelerator.num_processes


def batch_size_of(lm: Any) -> int:
    """HFLM's batch size. Finding one for `auto` takes seconds, so the result is kept."""
    if lm.batch_size != "auto":
        return int(lm.batch_size)
    if "generation" not in lm.batch_sizes:
        lm.batch_sizes["generation"] = lm._detect_batch_size()
    return int(lm.batch_sizes["generation"])


def own_headers(lm: Any) -> dict[str, str]:
    """The headers that an API sends, without a key from the environment."""
    version = {"anthropic-version": lm.anthropic_version} if is_anthropic(lm) else {}
    return version | dict(lm._header or {})


def own_key(lm: Any) -> str:
    """The key that lm-eval would send, which a subclass may take from anywhere."""
    with suppress(ValueError):  # no key is set
        return str(lm.api_key)
    return ""


def concurrency_of(lm: Any) -> int:
    """How many calls an API makes at a time."""
    return max(1, int(lm._concurrent))


def payload_of(lm: Any, prompt: Any, generation: Mapping[str, Any]) -> dict[str, Any]:
    """The body that an API would send. The prompt is whole: the server knows its own context."""
    if lm.tokenized_requests:
        prompt = lm.tok_encode([prompt], add_special_tokens=lm.add_bos_token)[0]
    payload: dict[str, Any] = lm._create_payload(
        lm.create_message([prompt]),
        generate=True,
        gen_kwargs=deepcopy(dict(generation)),
        seed=lm._seed,
        eos=lm._eos_string if lm.tokenizer is None else lm.eos_string,
    )
    return payload


def likelihood_call(lm: Any, prompt: str, ending: str) -> tuple[dict[str, Any], ScoreReader]:
    """The body that an API would send for one choice, and how to read the response."""
    context, continuation = lm._encode_pair(prompt, ending)
    tokens = [context + continuation]
    payload = lm._create_payload(lm.create_message(tokens), generate=False, seed=lm._seed)

    def score_in(body: Any) -> float:
        if len(body["choices"][0]["logprobs"]["token_logprobs"]) <= len(context) + 1:
            raise ValueError  # the server ignores `echo`, and lm-eval would sum nothing to 0
        return float(lm.parse_logprobs(outputs=body, tokens=tokens, ctxlens=[len(context)])[0][0])

    return payload, score_in


def shifted_seed(lm: Any, step: int) -> AbstractContextManager[None]:
    """Change the seed that an API is sent, for a while."""
    has_seed = is_api(lm) and isinstance(lm._seed, int)
    return temporary_attributes(lm, {"_seed": lm._seed + step}) if has_seed else nullcontext()


def tokenizer_of(lm: Any) -> Any:
    """Its tokenizer, if any. vars() is used since the dummy backend's property downloads one."""
    return vars(lm).get("tokenizer")


def adapter_of(lm: Any) -> str | None:
    """The folder or the Hub name of its LoRA adapter."""
    return vars(lm).get("peft") or getattr(vars(lm).get("lora_request"), "lora_path", None)


def load_tokenizer(lm: Any, source: str) -> Any:
    """Another tokenizer, set up as HFLM sets up its own."""
    from lm_eval.models.utils import configure_pad_token
    from transformers import AutoTokenizer

    return configure_pad_token(AutoTokenizer.from_pretrained(source), model_config=lm.config)


def without_cache() -> dict[str, Any]:
    """Attributes that keep a model out of lm-eval's cache, which cannot tell models apart."""
    return {"cache_hook": SimpleNamespace(add_partial=lambda *_: None)}


def count_tokens(lm: Any, text: object) -> int | None:
    """The tokens in a text. None where the backend leaves tokenizing to its server."""
    has_tokens = tokenizer_of(lm) is not None and hasattr(lm, "tok_encode")
    return len(lm.tok_encode(text)) if has_tokens and isinstance(text, str) else None


def call(
    lm: Any, method_name: str, pairs: Sequence[tuple[Any, Any]], origins: Sequence[Any]
) -> list[Any]:
    """Call generate_until or loglikelihood, quietly. A request keeps its origin's document."""
    from lm_eval.api.instance import Instance

    instances = [
        replace(origin, arguments=pair) if origin else Instance(method_name, {}, pair, 0)
        for pair, origin in zip(pairs, origins, strict=True)
    ]
    return list(_without_progress_bar(getattr(lm, method_name))(instances))


def end_tokens(lm: Any) -> set[int]:
    """The tokens with which a Hugging Face model ends a reply."""
    own = lm.model.generation_config.eos_token_id
    return {lm.eot_token_id, *(own if isinstance(own, list) else [own])} - {None}


def generate_options(lm: Any, settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str], int]:
    """A request's settings as HFLM reads them: `generate`'s options, the stops and the limit."""
    from lm_eval.models.utils import handle_stop_sequences, normalize_gen_kwargs

    options = dict(normalize_gen_kwargs(deepcopy(dict(settings)), lm.max_gen_toks))
    end = lm.tok_decode(lm.eot_token_id, skip_special_tokens=False)
    return options, handle_stop_sequences(options.pop("until"), end), options.pop("max_gen_toks")


def generate_tokens(
    lm: Any, context: Any, mask: Any, until: list[str], limit: int, options: Mapping[str, Any]
) -> Any:
    """Call transformers' `generate` as HFLM does."""
    return lm._model_generate(
        context=context.to(lm.device),
        attention_mask=mask.to(lm.device),
        stop=until,
        max_length=None,
        max_new_tokens=limit,
        **options,
    )


def end_mark(lm: Any) -> str | None:
    """The model's think_end_token, as text."""
    mark = getattr(lm, "think_end_token", None)
    if isinstance(mark, int) and is_hugging_face(lm):
        mark = lm.tok_decode([mark], skip_special_tokens=False)
    return str(mark) if mark else None


def whole_text(lm: Any, tokens: list[int], stops: Sequence[str]) -> tuple[str, bool]:
    """Decode as HFLM does, but keep the thinking and its marks. Also whether a stop ended it."""
    mark, text = end_mark(lm), lm.tok_decode(tokens, skip_special_tokens=False)
    if text != lm.tok_decode(tokens):
        dropped = set()
        for token in set(tokens):
            if lm.tok_decode([token]):  # it is not a special token
                continue
            spelling = lm.tok_decode([token], skip_special_tokens=False)
            if spelling and spelling != mark and not is_thinking_token(spelling):
                dropped.add(token)
        kept = [token for token in tokens if token not in dropped]
        text = lm.tok_decode(kept, skip_special_tokens=False)
    return until_stop(text, stops, mark)


def until_stop(text: str, stops: Sequence[str], mark: str | None) -> tuple[str, bool]:
    """The text up to the first stop string, and whether that ended an answer.

    As in lm-eval, a stop string counts only after `mark`, the think_end_token.
    """
    start = text.rindex(mark) + len(mark) if mark and mark in text else 0
    places = [text.find(stop, start) for stop in stops if stop]
    found = [place for place in places if place >= 0]
    if not found:
        return text, False
    # Without that token, the stop string may have ended the thinking and not an answer.
    is_in_answer = not mark or mark in text
    return text[: min(found)], is_in_answer


def generate(
    lm: Any, calls: Sequence[tuple[Any, dict[str, Any]]], origins: Sequence[Any]
) -> list[Reply | Failure]:
    """Call generate_until, and keep what lm-eval drops: thinking, finish reasons and usage."""
    if is_vllm(lm):
        return _generate_with_vllm(lm, calls, origins)
    keep_thinking = {"think_end_token": None} if "think_end_token" in vars(lm) else {}
    with temporary_attributes(lm, keep_thinking):
        texts = call(lm, "generate_until", deepcopy(calls), origins)
    return [
        _with_guessed_finish(lm, text, asked) for text, (_, asked) in zip(texts, calls, strict=True)
    ]


class TokenScorer:
    """Sends likelihood requests to `score_tokens`. Put it before HFLM among a class's bases."""

    def score_tokens(self, requests: TokenRequests, quiet: bool) -> list[tuple[float, bool]] | None:
        """Each request's log-likelihood, and whether it is greedy. None leaves them to HFLM."""
        raise NotImplementedError

    def _loglikelihood_tokens(
        self, requests: TokenRequests, disable_tqdm: bool = False, override_bs: int | None = None
    ) -> Any:
        scores = self.score_tokens(requests, disable_tqdm)
        if scores:
            return scores
        stock: Any = super()
        return stock._loglikelihood_tokens(requests, disable_tqdm, override_bs)


@contextmanager
def temporary_attributes(lm: Any, attributes: Mapping[str, Any]) -> Iterator[None]:
    """Give an lm-eval model other attributes for a while."""
    before = {name: vars(lm)[name] for name in attributes if name in vars(lm)}
    vars(lm).update(attributes)
    try:
        yield
    finally:
        for name in attributes:
            del vars(lm)[name]
        vars(lm).update(before)


def _generate_with_vllm(
    lm: Any, calls: Sequence[tuple[Any, dict[str, Any]]], origins: Sequence[Any]
) -> list[Reply | Failure]:
    """Catch vLLM's own outputs on their way through lm-eval."""
    stock, outputs = lm._model_generate, deque[Any]()
    by_prompt: dict[Any, deque[Any]] = defaultdict(deque)

    def keep_outputs(**options: Any) -> Any:
        made = stock(**options)
        outputs.extend(made)
        return made

    def name_prompt(_: str, key: tuple[Any, Any], __: str) -> None:
        """lm-eval sorts the requests, and calls this for each reply in the engine's order."""
        by_prompt[key[0]].append(outputs.popleft())

    hook = SimpleNamespace(add_partial=name_prompt)
    with temporary_attributes(lm, {"_model_generate": keep_outputs, "cache_hook": hook}):
        call(lm, "generate_until", deepcopy(calls), origins)
    return [_reply_from_vllm(lm, by_prompt[prompt].popleft(), asked) for prompt, asked in calls]


def _reply_from_vllm(lm: Any, output: Any, settings: Mapping[str, Any]) -> Reply | Failure:
    own = output.outputs[0]
    if len(own.token_ids) > 8 and not any(own.token_ids):
        return Failure("not_finite")  # token 0 is what the highest of some NaNs gives
    text, stopped = until_stop(own.text, settings.get("until", ()), end_mark(lm))
    usage = ReplyUsage(len(output.prompt_token_ids), len(own.token_ids))
    return Reply(text, "stop" if stopped else finish_of(own.finish_reason), usage=usage)


def _with_guessed_finish(lm: Any, text: object, settings: Mapping[str, Any]) -> Reply | Failure:
    """The reply of a backend that gives no finish reason. One near the limit was cut."""
    if not isinstance(text, str):
        return Failure("no_text")
    tokens = count_tokens(lm, text) or estimate_tokens(text)
    return Reply(text, "cut_off" if tokens >= 0.95 * settings["max_gen_toks"] else "unknown")


def _without_progress_bar(method: Any) -> Any:
    has_bar = "disable_tqdm" in inspect.signature(method).parameters
    return partial(method, disable_tqdm=True) if has_bar else method


class _NotLoaded:
    """Nothing is an instance of a class whose module has not been imported."""


def _loaded_class(module: str, name: str) -> type:
    """A class of lm-eval, without importing its module."""
    return getattr(sys.modules.get(module), name, _NotLoaded)


def _hugging_face_class() -> type:
    return _loaded_class("lm_eval.models.huggingface", "HFLM")


def _vllm_class() -> type:
    return _loaded_class("lm_eval.models.vllm_causallms", "VLLM")


def _sglang_class() -> type:
    return _loaded_class("lm_eval.models.sglang_causallms", "SGLangLM")


def _api_class() -> type:
    return _loaded_class("lm_eval.models.api_models", "TemplateAPI")


def _anthropic_class() -> type:
    return _loaded_class("lm_eval.models.anthropic_llms", "AnthropicChat")


def _keeps_method(lm: object, base: type, method: str) -> bool:
    """Whether `lm` is a `base`, and does not override this method."""
    return isinstance(lm, base) and getattr(type(lm), method) is getattr(base, method)
