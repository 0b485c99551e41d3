"""Keeping secrets out of everything that is stored or shown.

A setting's value is stored only when it is known to be harmless. Any other keeps only its name.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from math import isfinite
from typing import Any

from pediabench_lm.core.arguments import kind_of
from pediabench_lm.core.text import excerpt

REDACTED = "<redacted>"

_SMALL_NUMBER = 10**6  # too short to be a key, whatever its name
_SHORTEST_SECRET = 8  # shorter keys are placeholders, such as EMPTY, and may be ordinary words

# Plain "token" is a credential. eos_token, tokenizer and max_tokens are settings.
_SECRET_NAME = re.compile(
    r"api.?key|secret|passw|passc|credential|authoriz|cookie|header|signature"
    r"|(key|auth|pwd|(^|_)(pin|sig))$|(?<![be]os_)(?<!end_)(?<!pad_)token$",
    re.IGNORECASE,
)
_URL = re.compile(r"(?P<scheme>://)(?:[^/\s]*@)?(?P<place>[^\s?#]*)(?:[?#]\S*)?")
_KEY_IN_PATH = re.compile(r"(?<=/)(?:sk-[\w-]{8,}|[\w-]{0,40}?[A-Za-z0-9]{24}[\w-]*)", re.ASCII)
_QUERY = re.compile(r"\?[\w.%-]+=[^\s'\")]*")
# Another setting inside a value, after a mistyped separator: model=m，api_key=…
_RUN_ON = re.compile(
    r"(?<![^\w/\\.@+-])[^\w/\\.@+=-]+(?P<name>[A-Za-z_][\w-]*)\s*(?P<link>[=＝:：])"
)
# The same with no separator at all: model=mapi_key=…
_JOINED_ON = re.compile(r"(?<![\w-])(?P<name>[\w-]+)\s*[=＝]", re.ASCII)
_BARE_KEY = re.compile(r"[，；、]\s*[A-Za-z0-9_-]{16}")
_NAMED_VALUE = re.compile(r"(?<![\w-])([\w-]+)([=＝])[^\s,，;；&'\")]+", re.ASCII)


def is_secret(name: str) -> bool:
    """Whether a name is surely a credential's. Other names may be too."""
    return bool(_SECRET_NAME.search(name))


def redact(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON-ready copy of some settings, with only the values that are known to be harmless."""
    return {_redact_name(name): _redact_value(str(name), value) for name, value in settings.items()}


def secrets_in(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """The words that `redact` leaves out, to keep out of error messages too."""
    kept = set(_words(redact(settings)))
    return tuple(dict.fromkeys(word for word in _words(settings) if word not in kept))


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Replace each secret with [key], since some servers repeat the key that they were sent."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text


def scrub(message: str, secrets: Iterable[str] = ()) -> str:
    """A server's or library's message, without known secrets or keys in URLs and settings."""
    message = _QUERY.sub("", redact_url(without_secrets(message, secrets)))
    return _NAMED_VALUE.sub(lambda m: f"{m[1]}{m[2]}[key]" if is_secret(m[1]) else m[0], message)


def describe_error(error: BaseException, secrets: Iterable[str] = ()) -> str:
    """Another library's exception as a short message without secrets."""
    message = excerpt(scrub(str(error), secrets), 400)
    if message and isinstance(error, ValueError | OSError | ImportError):
        return message
    return f"{type(error).__name__}: {message}".removesuffix(": ")


def redact_url(text: str) -> str:
    """Drop the user, password, query and key-like path parts of every URL in a text."""
    return _URL.sub(lambda url: url["scheme"] + _KEY_IN_PATH.sub(REDACTED, url["place"]), text)


def hide_keys_in_urls(text: str) -> str:
    """Drop only the key-like path parts, for URLs that are known to have no other secret."""
    return _URL.sub(lambda url: _KEY_IN_PATH.sub(REDACTED, url[0]), text)


def runs_into_key(value: str) -> bool:
    """Whether a key's setting is part of a value, as after a mistyped or forgotten comma."""
    return bool(_key_starts(value))


def _key_starts(text: str) -> list[int]:
    settings = (*_RUN_ON.finditer(text), *_JOINED_ON.finditer(text))
    return [match.start() for match in settings if is_secret(match["name"])]


def _redact_name(name: object) -> str:
    """Keep a setting's name, unless it looks like a key.

    A key that was pasted without a name, and ends in =, is read as a name.
    """
    is_plain = re.fullmatch(r"[\w.-]{1,60}", str(name)) and not _KEY_IN_PATH.search(f"/{name}")
    return str(name) if is_plain else REDACTED


def _redact_value(name: str, value: Any) -> Any:
    if is_secret(name):
        return REDACTED
    if isinstance(value, Mapping):
        return redact(value)
    if isinstance(value, list | tuple):
        return [_redact_value(name, item) for item in value]
    if value is None:
        return None
    is_harmless = kind_of(name).privacy != "secret"
    if isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
        return value if is_harmless or abs(value) < _SMALL_NUMBER else REDACTED
    if not is_harmless:
        return REDACTED
    if name == "key_env" and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(value)):
        return REDACTED  # a key, given in place of its variable's name
    return _cut_before_secret(redact_url(str(value)))


def _cut_before_secret(text: str) -> str:
    """Cut a value where another setting, or something like a key, has run into it."""
    starts = [match.start() for match in _BARE_KEY.finditer(text)]
    starts += [match.start() for match in _RUN_ON.finditer(text) if match["link"] in "=＝"]
    starts += _key_starts(text)
    return text[: min(starts, default=len(text))]


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _words(item)
    else:
        yield from re.findall(r"[\w.+~-]+", str(value), re.ASCII)
