"""Backends' errors as short messages without secrets."""

from collections.abc import Iterable, Mapping
from typing import Any

from pediabench_lm.providers import without_secrets
from pediabench_lm.redaction import is_secret, redact_url
from pediabench_lm.text import excerpt


def secrets_in(arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """The values of secret arguments. A header's last word is its key."""
    secrets: list[str] = []
    for name, value in arguments.items():
        if is_secret(name) and value:
            values = value.values() if isinstance(value, Mapping) else [value]
            secrets += [word for item in values for word in str(item).split()[-1:]]
    return tuple(secrets)


def describe_error(error: BaseException, secrets: Iterable[str]) -> str:
    message = excerpt(redact_url(without_secrets(str(error), secrets)), 400)
    plain = message and isinstance(error, ValueError | OSError | ImportError)
    return message if plain else f"{type(error).__name__}: {message}".removesuffix(": ")
