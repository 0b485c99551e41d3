"""Which judge to use, where it lives and which key it may be sent."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from pediabench_lm.core.arguments import STREAMING_FIELDS
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import parse_json
from pediabench_lm.core.records import JudgeIdentity
from pediabench_lm.core.redaction import hide_keys_in_urls
from pediabench_lm.core.served_names import without_folders
from pediabench_lm.core.settings import Option, setting
from pediabench_lm.core.text import fingerprint
from pediabench_lm.models import addresses
from pediabench_lm.models.pool import MAX_CONCURRENCY

if TYPE_CHECKING:
    from pediabench_lm.judge.rubric import Rubric

_KEY_VARIABLE = "PEDIABENCH_JUDGE_API_KEY"
_DTYPES = ("float32", "bfloat16", "float16")
_OWN_REQUEST_FIELDS = ("model", "messages", "n", "max_tokens", "max_completion_tokens")
_AZURE_QUERY = re.compile(r"(api-version=[\w.-]{1,24})?")


@dataclass(frozen=True)
class Juror:
    """One judging model."""

    model: str  # as the server or transformers knows it
    name: str  # as reports show it: never a local path
    url: str = ""  # empty for a local model
    key_variables: tuple[str, ...] = ()  # the first that is set holds its key

    def key(self) -> str:
        """Its API key from the environment, or "" if none is set."""
        return addresses.key_in(self.key_variables)


@dataclass(frozen=True)
class JudgeSettings:
    """The judge of ES and CA answers.

    A model is "NAME", or "NAME,url=URL,key_env=VARIABLE" when it lives somewhere other than `url`.
    """

    models: tuple[str, ...] = setting(
        Option(
            list[str],
            "NAME",
            "The model that grades essays and cases. Repeat it for a jury. For one that lives "
            "elsewhere, write NAME,url=URL,key_env=VARIABLE.",
            flags=("--judge-model",),
        )
    )
    url: str | None = setting(
        Option(
            str,
            "URL",
            f"An OpenAI-compatible base URL; OpenAI's by default. The key comes from "
            f"{_KEY_VARIABLE}.",
        ),
        default=None,
    )
    backend: Literal["openai", "hf"] = setting(
        Option(str, "openai|hf", "hf runs a local model instead of calling a server."),
        default="openai",
    )
    concurrency: int = setting(Option(int, "N", "Calls at a time; 8 by default."), default=8)
    fallback: str | None = setting(
        Option(str, "NAME", "A second judge, for answers that a content filter blocks."),
        default=None,
    )
    rubric: str | Path | Mapping[str, str] | None = setting(
        Option(
            str,
            "v1|points|FILE",
            "v1, the default, asks for scores. points marks each key point of the "
            "reference, and flags harmful errors. Your own criteria are a YAML file with the keys "
            "es and ca.",
        ),
        default=None,
    )
    timeout: float = setting(
        Option(float, "SECONDS", "How long to wait for one call; 180 by default."), default=180
    )
    retries: int = setting(
        Option(int, "N", "Further tries after a failed call; 4 by default."), default=4
    )
    max_tokens: int | None = setting(
        Option(int, "N", "Limit the judge's reply, thinking included."), default=None
    )
    extra_body: Mapping[str, object] = setting(
        Option(
            str,
            "JSON",
            'More request fields, such as {"enable_thinking": false}.',
            parse=parse_json,
        ),
        default_factory=dict,
    )
    device: str | None = setting(
        Option(str, "DEVICE", "For hf: cpu, cuda:1 and so on; the best available by default."),
        default=None,
    )
    dtype: str | None = setting(
        Option(str, "DTYPE", "For hf: float32, bfloat16 or float16."), default=None
    )
    trust_remote_code: bool = setting(
        Option(bool, None, "For hf: let the model's own code run."), default=False
    )

    def __post_init__(self) -> None:
        models = [self.models] if isinstance(self.models, str) else self.models
        object.__setattr__(self, "models", tuple(map(str, models)))
        self._check_values()
        self._check_backend()
        names = [juror.name for juror in self.everyone()]
        if len(set(names)) < len(names):
            raise InputError(
                f"The judges and the fallback need different names, not {', '.join(names)}."
            )

    def load_rubric(self) -> "Rubric":
        """Read the rubric. Raises InputError if it is faulty."""
        from pediabench_lm.judge.rubric import load_rubric  # slow, and --help imports this module

        return load_rubric(self.rubric)

    def jurors(self) -> list[Juror]:
        """The models that grade every answer."""
        return [self._juror(model) for model in self.models]

    def fallback_juror(self) -> Juror | None:
        """The model that grades what a content filter blocks, if one is named."""
        return self._juror(self.fallback) if self.fallback else None

    def everyone(self) -> list[Juror]:
        """The jurors, and then the fallback."""
        jurors, fallback = self.jurors(), self.fallback_juror()
        return [*jurors, fallback] if fallback else jurors

    def identity(self) -> JudgeIdentity:
        """What reports say of this judge. It holds no secret, local path or URL."""
        fallback = self.fallback_juror()
        return JudgeIdentity(
            backend=self.backend,
            models=tuple(sorted(juror.name for juror in self.jurors())),
            fallback=fallback.name if fallback else None,
            rubric=self.load_rubric().version,
            settings=self.affecting_grades(),
        )

    def to_store(self) -> dict[str, Any]:
        """What a run's folder keeps, so that the same judge can be named again."""
        return {
            "models": tuple(map(hide_keys_in_urls, self.models)),
            "fallback": self.fallback and hide_keys_in_urls(self.fallback),
            "url": hide_keys_in_urls(_base_url(self.url)) if self.url else None,
            "rubric": self.load_rubric().as_file(),
        } | {name: getattr(self, name) for name in ("backend", "max_tokens", "extra_body", "dtype")}

    def affecting_grades(self) -> dict[str, str]:
        """The settings that can move a grade. A token limit can only withhold one."""
        settings = {"dtype": self.dtype} if self.dtype else {}
        fields = {
            name: value for name, value in self.extra_body.items() if name not in STREAMING_FIELDS
        }
        if fields:
            settings["extra_body"] = fingerprint(fields)[:12]
        return settings

    def _juror(self, description: str) -> Juror:
        if self.backend == "hf":
            folder = Path(description).expanduser()
            if folder.is_dir():
                return Juror(str(folder.resolve()), folder.resolve().name)
            return Juror(description, without_folders(description))

        model, options = _split_description(description)
        main_url = _base_url(self.url or addresses.provider_url("OPENAI_API_KEY"))
        url = _base_url(options["url"]) if "url" in options else main_url
        variables = [_KEY_VARIABLE] if url == main_url else []
        if addresses.belongs_to("OPENAI_API_KEY", url):
            variables.append("OPENAI_API_KEY")
        if "key_env" in options:
            variables = [options["key_env"]]
        return Juror(model, without_folders(model), url, tuple(variables))

    def _check_values(self) -> None:
        if not self.models or not all(model.strip() for model in self.models):
            raise InputError("Name the judge's model with `JudgeSettings.models`.")
        rules = {
            "backend": (self.backend in ("openai", "hf"), "openai or hf"),
            "concurrency": (
                1 <= self.concurrency <= MAX_CONCURRENCY,
                f"from 1 to {MAX_CONCURRENCY}",
            ),
            "timeout": (0 < self.timeout < math.inf, "above 0 seconds"),
            "retries": (self.retries >= 0, "0 or more"),
            "max_tokens": (self.max_tokens is None or self.max_tokens > 0, "1 or more"),
            "dtype": (self.dtype in (None, *_DTYPES), f"one of {', '.join(_DTYPES)}"),
            "extra_body": (
                _is_json_object(self.extra_body),
                'a JSON object, such as {"enable_thinking": false}',
            ),
        }
        for name, (holds, allowed) in rules.items():
            if not holds:
                raise InputError(f"`JudgeSettings.{name}` must be {allowed}.")
        taken = ", ".join(name for name in _OWN_REQUEST_FIELDS if name in self.extra_body)
        if taken:
            raise InputError(f"`JudgeSettings.extra_body` cannot set {taken}. Remove it.")

    def _check_backend(self) -> None:
        """Refuse a setting that only the other backend uses."""
        foreign = {
            "hf": ("url", "fallback", "max_tokens", "extra_body"),
            "openai": ("device", "dtype", "trust_remote_code"),
        }
        for name in foreign[self.backend]:
            if getattr(self, name):
                raise InputError(
                    f"`JudgeSettings.{name}` does not apply to `JudgeSettings.backend` "
                    f"{self.backend}. Remove it, or change the backend."
                )


def _is_json_object(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError):
        return False
    return isinstance(value, dict)


def _split_description(description: str) -> tuple[str, dict[str, str]]:
    """Split "NAME,url=URL,key_env=VARIABLE" into the name and its options."""
    # No message repeats the description, since a key may have been pasted into it.
    model, *parts = (part.strip() for part in description.split(","))
    options = {}
    for part in parts:
        name, _, value = part.partition("=")
        options[name] = value
    if not model or "=" in model or not set(options) <= {"url", "key_env"}:
        raise InputError(
            "Write a judge as NAME or NAME,url=URL,key_env=VARIABLE, with its key in the "
            "environment. For a jury, give `JudgeSettings.models` each name separately."
        )
    addresses.check_key_variable(options.get("key_env", _KEY_VARIABLE))
    return model, options


def _base_url(url: str) -> str:
    """Check a judge's URL, and return it without an endpoint's path."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")  # raises for a name that no host can have
    except ValueError:
        sound = False
    if not sound or " " in url or not url.isprintable():
        raise InputError("The judge's URL must look like http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.fragment or not _AZURE_QUERY.fullmatch(parts.query):
        raise InputError(
            "The judge's URL cannot hold a password, or any query but api-version. "
            f"Put the key in {_KEY_VARIABLE}."
        )
    return addresses.base_url_of(url)
