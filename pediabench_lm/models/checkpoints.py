"""A checkpoint's files: which version they are, and whether they loaded as they were saved."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pediabench_lm.core.arguments import NAMING_ARGUMENTS
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import explain_read_errors
from pediabench_lm.core.text import list_some

_MODEL_FILE = re.compile(r".*\.(bin|gguf|jinja|model|safetensors)|(.*config|tokenizer)\.json")
_SAMPLES_PER_FILE, _SAMPLE_BYTES = 64, 4096

_CHINESE_SAMPLE = "你是一名儿科医生请判断下面这句话是否正确新生儿出生后体重下降发热咳嗽治疗对错"
_MOST_LOST = 0.1  # a small vocabulary may lack a character or two
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json")
_TOKEN_FIELDS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")


def local_revision(arguments: Mapping[str, Any]) -> str | None:
    """A fingerprint of the model's files, if they are local. Checkpoints get overwritten.

    It reads pieces of each file, so it is quick, and equal for a copy on another machine.
    """
    files = _model_files(arguments)
    if not files:
        return None
    digest = hashlib.sha256()
    for file in files:
        with explain_read_errors(file), file.open("rb") as content:
            size = file.stat().st_size
            for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES_PER_FILE)):
                content.seek(start)
                digest.update(content.read(_SAMPLE_BYTES))
    return f"files-{digest.hexdigest()[:16]}"


def hub_revision(arguments: Mapping[str, Any]) -> str | None:
    """The commit of a model that has just been loaded from the Hugging Face Hub."""
    from huggingface_hub import try_to_load_from_cache

    subfolder = str(arguments.get("subfolder") or "")
    with suppress(ValueError):  # the name of a folder is no repository's
        config = try_to_load_from_cache(
            str(arguments["pretrained"]),
            str(arguments.get("gguf_file") or Path(subfolder, "config.json").as_posix()),
            cache_dir=arguments.get("cache_dir"),
            revision=str(arguments.get("revision") or "main"),
        )
        if isinstance(config, str):
            parts = Path(config).parts
            return parts[parts.index("snapshots") + 1]
    return None


def refuse_gguf(place: object) -> None:
    """Refuse a GGUF model, which transformers would only report as a broken JSON file."""
    is_gguf = str(place).lower().endswith(".gguf")
    with suppress(OSError, ValueError):  # a name need not be a possible path
        folder = Path(str(place))
        if folder.is_dir():
            is_gguf = any(folder.glob("*.gguf")) and not (folder / "config.json").exists()
    if is_gguf:
        raise InputError(
            "That is a GGUF model, which needs a server. Start `llama-server -m FILE.gguf --port "
            "8080`. To test it, set `model` to local-chat-completions and `model_args` to "
            "model=NAME,base_url=http://127.0.0.1:8080/v1. To have it judge, give that address as "
            "`JudgeSettings.url`, and drop `JudgeSettings.backend`. "
            "docs/providers.md has the recipe."
        )


def check_tokenizer(tokenizer: Any, name: str) -> None:
    """Refuse a tokenizer with which the model would not see the questions."""
    tokens = tokenizer.encode(_CHINESE_SAMPLE, add_special_tokens=False)
    kept = tokenizer.decode(tokens, skip_special_tokens=True)
    lost = sum(character not in kept for character in _CHINESE_SAMPLE)
    if lost > _MOST_LOST * len(_CHINESE_SAMPLE):
        raise InputError(
            f"The tokenizer of {name} loses Chinese, so the model would not see the questions. If "
            "the model knows Chinese, install transformers 5.22 or later, or check that its "
            "folder has its own tokenizer's files. If it does not, it cannot take this benchmark."
        )


def check_weights(network: Any, source: str, **options: Any) -> None:
    """Refuse a model of which some weights are random. `options` are from_pretrained's."""
    # transformers marks each weight that it loads, but moving or converting one drops the mark.
    if all(getattr(weight, "_is_hf_initialized", False) for weight in _base_weights(network)):
        return
    base = network.get_base_model() if hasattr(network, "get_base_model") else network
    with suppress(OSError):  # it has loaded, so its files are there, though in another format
        check_files(type(base), source, **options)


def check_files(model_class: Any, source: str, **options: Any) -> None:
    """Refuse files that are absent, damaged or lack some weights. No weight is read."""
    missing, unused = _loading_report(model_class, source, options)
    if missing:
        found = f" Its files hold {list_some(unused, 2)} instead." if unused else ""
        raise InputError(
            f"{source} lacks {len(missing):,} of the model's weights, which would be random: "
            f"{list_some(missing, 2)}.{found} Save it again with save_pretrained, from the model "
            "itself and not from a compiled or wrapped one."
        )


def check_adapter(network: Any, source: str, revision: str | None) -> None:
    """Refuse an adapter whose weights do not all reach the model."""
    from peft import load_peft_weights, set_peft_model_state_dict

    weights = load_peft_weights(source, device="cpu", revision=revision)
    report: Any = set_peft_model_state_dict(network, weights)  # again, now with the report
    own = f".{network.active_adapter}"
    faults = [*report.unexpected_keys, *(key for key in report.missing_keys if own in key)]
    if faults:
        raise InputError(
            f"{len(faults):,} weights of the adapter {source} do not match the model, so the base "
            f"model would be scored under its name: {list_some(faults, 2)}. Check that pretrained "
            "names its base model, and save it again from a model that is not compiled or wrapped."
        )


def base_of_adapter(source: str, revision: str | None = None) -> str | None:
    """The base model that an adapter names. None for a whole model."""
    if _find_file(source, "config.json", revision):
        return None
    config = _find_file(source, "adapter_config.json", revision)
    return json.loads(config.read_bytes()).get("base_model_name_or_path") if config else None


def has_tokenizer(source: str) -> bool:
    """Whether a folder, or a repository on the Hub, holds a tokenizer's files."""
    return any(_find_file(source, name) for name in _TOKENIZER_FILES)


def saved_template(source: str) -> str | None:
    """The chat template that is saved with an adapter, if any."""
    template = _find_file(source, "chat_template.jinja")
    if template:
        return template.read_text("utf-8")
    config = _find_file(source, "tokenizer_config.json")
    text = json.loads(config.read_bytes()).get("chat_template") if config else None
    return text if isinstance(text, str) else None


@contextmanager
def plain_decoding(network: Any, end_of_turn: int | None) -> Iterator[None]:
    """Set aside the checkpoint's own decoding settings, such as a repetition penalty.

    Its end tokens still count, and the token that its template ends a turn with joins them.
    """
    config = getattr(network, "generation_config", None)
    if config is None:
        yield
        return
    own = dict(vars(config))
    ends = config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]
    ends = [token for token in dict.fromkeys([*ends, end_of_turn]) if token is not None]
    tokens = {name: own.get(name) for name in _TOKEN_FIELDS} | {"eos_token_id": ends or None}
    # In place, since an adapter's model shares this object with its base.
    vars(config).clear()
    vars(config).update(vars(type(config)(**tokens)))
    try:
        yield
    finally:
        vars(config).clear()
        vars(config).update(own)


def _model_files(arguments: Mapping[str, Any]) -> list[Path]:
    if "base_url" in arguments:  # then the names are a server's, and not paths here
        return []
    names = (*NAMING_ARGUMENTS, "lora_local_path")
    places = [Path(str(arguments[name])) for name in names if arguments.get(name)]
    files = []
    for place in places:
        with suppress(OSError, ValueError):  # a name need not be a possible path
            folder = place / str(arguments.get("subfolder") or "")
            found = [place] if place.is_file() else sorted(folder.iterdir())
            files += [file for file in found if _MODEL_FILE.fullmatch(file.name) and file.is_file()]
    return files


def _base_weights(network: Any) -> list[Any]:
    """The model's weights, without those of its adapter."""
    weights = network.named_parameters()
    if not hasattr(network, "get_base_model"):
        return [weight for _, weight in weights]
    return [weight for name, weight in weights if f".{network.active_adapter}." not in name]


def _loading_report(
    model_class: Any, source: str, options: Mapping[str, Any]
) -> tuple[list[str], list[str]]:
    """The weights that the files lack, and those that the model does not use. None is read."""
    from safetensors import SafetensorError
    from transformers.utils import logging

    options = {**options, "device_map": "meta", "use_kernels": False, "output_loading_info": True}
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        _, report = model_class.from_pretrained(source, **options)
    except (OSError, SafetensorError):
        raise
    except Exception:  # some quantized formats cannot be opened without their device
        return [], []
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
    return sorted(report["missing_keys"]), sorted(report["unexpected_keys"])


def _find_file(source: str, name: str, revision: str | None = None) -> Path | None:
    """A file of a folder, or of a repository on the Hub."""
    from transformers.utils.hub import cached_file

    with suppress(OSError, ValueError):
        found = cached_file(source, name, revision=revision)
        if found:
            return Path(found)
    return None
