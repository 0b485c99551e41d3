"""Keeping secrets out of everything that is stored or shown."""

import re
from collections.abc import Mapping
from math import isfinite
from typing import Any

REDACTED = "<redacted>"

# Plain "token" is a credential; eos_token, tokenizer and max_tokens are settings.
_SECRET_NAME = re.compile(
    r"api.?key|secret|passw|credential|authoriz|cookie|header|private.?key|access.?key"
    r"|(^|[_-])(key|auth|pwd)$"
    r"|(^|(auth|access|api|hf|hub|bearer|session|refresh|security).?)token$",
    re.IGNORECASE,
)
_URL = re.compile(r"(?P<scheme>://)(?:[^/\s]*@)?(?P<place>[^\s?#]*)(?:[?#]\S*)?")


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def redact_url(text: str) -> str:
    """Drop the user, password and query of every URL in a text."""
    return _URL.sub(r"\g<scheme>\g<place>", text)


def redact(value: Any) -> Any:
    """A JSON-ready copy of some settings, without their secrets."""
    if isinstance(value, Mapping):
        return {
            str(name): REDACTED if is_secret(str(name)) else redact(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact(item) for item in value]
    if value is None or isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
        return value
    return redact_url(str(value))
