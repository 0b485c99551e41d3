"""Where a served model's API is, and which key may be sent there. The judge has the same rules."""

import os
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from pediabench_lm.core.errors import InputError

# Each provider's own variable, with the variable that moves its API, and that API's usual place.
_PROVIDER_KEYS = {
    "OPENAI_API_KEY": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "ANTHROPIC_API_KEY": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
}
_OPENAI_HEADERS = {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}
_ENDPOINT = re.compile(r"(/chat/completions|/completions|/messages)?/*$")
_VERSIONED = re.compile(r".*/(v\d+[a-z]*\d?|openai|openapi|compat|openai/deployments/[^/]+)")


def base_url_of(url: str) -> str:
    """The URL without an endpoint's path. Any query stays."""
    address, mark, query = url.strip().partition("?")
    return _ENDPOINT.sub("", address, count=1) + mark + query


def endpoint_urls(url: str, path: str) -> tuple[str, ...]:
    """Where to try a call to `path`, in order, given a base URL or the endpoint's own."""
    given, mark, query = url.strip().partition("?")
    base = base_url_of(given)
    if base != given.rstrip("/"):
        places = [given]
    elif not urlsplit(base).path:  # DeepSeek's API is at the root, and most others' under /v1
        places = [f"{base}/{path}", f"{base}/v1/{path}"]
    elif _VERSIONED.fullmatch(base):
        places = [f"{base}/{path}"]
    else:  # it may be an endpoint with a name of its own, such as /invocations
        places = [f"{base}/{path}", f"{base}/v1/{path}", given]
    return tuple(place + mark + query for place in places)


def provider_url(variable: str) -> str:
    """The one API that a provider's own key variable belongs to."""
    url_variable, default_url = _PROVIDER_KEYS[variable]
    return base_url_of(os.environ.get(url_variable) or default_url)


def belongs_to(variable: str, url: str) -> bool:
    """Whether this is a provider's own key variable, and the URL is that provider's."""
    if variable not in _PROVIDER_KEYS:
        return False
    ours, theirs = base_url_of(url), provider_url(variable)
    return ours.removesuffix("/v1") == theirs.removesuffix("/v1")


def check_key_variable(name: object) -> str:
    """Check that key_env names a variable. The error never repeats it, since it may be a key."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Z_][A-Z0-9_]*", name)):
        raise InputError(
            "key_env takes the name of an environment variable in capitals, such as "
            "DEEPSEEK_API_KEY, and never the key itself."
        )
    return name


def key_in(variables: Sequence[str]) -> str:
    """The key in the first variable that is set, or "": no error until the server refuses."""
    for variable in variables:
        key = os.environ.get(variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"{variable} holds characters that no API key has. Copy the key again."
            )
        if key:
            return key
    return ""


def openai_headers(url: str) -> dict[str, str]:
    """The headers that OpenAI's library reads from the environment. They go where its key goes."""
    if not belongs_to("OPENAI_API_KEY", url):
        return {}
    pairs = [(header, os.environ.get(name, "")) for name, header in _OPENAI_HEADERS.items()]
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        header, _, value = line.partition(":")
        pairs.append((header, value))
    return {header.strip(): value.strip() for header, value in pairs if value.strip()}
