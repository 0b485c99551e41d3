"""What the errors of OpenAI-compatible providers mean, as a table."""

import json
import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pediabench_lm.core.redaction import scrub
from pediabench_lm.core.text import excerpt
from pediabench_lm.models.failures import Failure

# A block earns 0, so an overloaded server that only mentions its filter must not pass for one.
_REFUSING = (400, 403, 422, 451)
_FILTER_CODES = (
    r"data_?inspection_?failed|content_?filter|content_policy|sensitivecontentdetected"
    r"|sensitive_words_detected|prohibited_content|bio_policy|riskdetection"
)
_FILTER_WORDS = (
    r"content (management|filtering) policy|content exists risk|inappropriate content"
    r"|flagged as potentially|considered high risk|limited access to this content"
    r"|access to this content (?:was|is|has been) limited|敏感内容"
)
_FILTER_FAULT = (
    r"(filter|inspection|moderation|审核)(_error|.{0,20}"
    r"(unavailable|is down|timed? ?out|internal error|不可用|超时|异常))"
)
_LONGEST_BODY = 20_000


@dataclass(frozen=True)
class Rule:
    """An error matches when it meets every condition. Patterns search lower-case text."""

    failure: str  # its code
    status: Container[int] = range(1000)
    code: str = ""  # in the error's code or type
    words: str = ""  # in its code or message
    provider: str = ""  # in the URL or the message


BLOCKING_FINISHES = (
    *("content_filter", "refusal"),  # OpenAI and Anthropic
    "sensitive",  # Zhipu
    *("safety", "prohibited_content", "blocklist", "spii", "recitation"),  # Gemini
    *("content_filtered", "guardrail_intervened"),  # Bedrock
)

# The first match wins.
RULES = {
    "filter out of order": Rule("server_fault", (200, *_REFUSING), words=_FILTER_FAULT),
    "filter code": Rule("blocked", (200, *_REFUSING), code=_FILTER_CODES),
    "filter message": Rule("blocked", _REFUSING, words=f"{_FILTER_CODES}|{_FILTER_WORDS}"),
    "Zhipu filter": Rule("blocked", (200, *_REFUSING), code=r"^1301\b"),
    "MiniMax filter code": Rule("blocked", (200, *_REFUSING), code=r"^102[67]\b"),
    "MiniMax filter": Rule("blocked", (200, 500, *_REFUSING), words=r"new_sensitive \(102[67]\)"),
    "OpenRouter moderation": Rule("blocked", [403], words="input was flagged"),
    # OpenRouter passes on Alibaba's block as a failure of the server behind it.
    "Alibaba's filter behind a gateway": Rule(
        "blocked", [502], code=r"^502\b", words="inappropriate content|data_?inspection_?failed"
    ),
    "payment required": Rule("no_balance", [402]),
    "Zhipu balance": Rule("no_balance", code=r"^1113\b"),
    "MiniMax balance": Rule("no_balance", [200], code=r"^1008\b"),
    "balance message": Rule(
        "no_balance",
        words=r"arrearage|insufficient[ _]balance|balance is (insufficient|too low)"
        r"|billing_hard_limit|billing_not_active|余额不足|欠费",
    ),
    "DashScope quota": Rule(
        "rate_limit",
        words="insufficient_quota",
        provider="dashscope|aliyun|alibabacloud|allocated quota",
    ),
    "OpenAI quota": Rule("no_balance", words="insufficient_quota", provider=r"openai\.com"),
    "quota behind a gateway": Rule("quota", words="insufficient_quota"),
    "unauthorized": Rule("key_refused", [401]),
    "MiniMax key": Rule("key_refused", [200], code=r"^(1004|2049)\b"),
    "key message": Rule(
        "key_refused", words=r"(invalid|incorrect)[ _]?api[ _-]?key|api key not valid"
    ),
    "Zhipu model": Rule("unknown_model", code=r"^1211\b"),
    "model message": Rule(
        "unknown_model",
        words=r"(model|deployment)_?not_?found|(unknown|invalid) model|模型不存在"
        r"|server is pinned to|model\b.{0,200}\b(not exist|not found)",
    ),
    "Zhipu locked account": Rule("denied", code=r"^1112\b"),
    "forbidden": Rule("denied", [403, 407]),
    "not found": Rule("not_found", [404, 405]),
    "redirect": Rule("redirected", range(300, 400)),
    "too many requests": Rule("rate_limit", [429]),
    "MiniMax rate limit": Rule("rate_limit", [200], code=r"^(1002|1039)\b"),
    "MiniMax bad request": Rule("rejected", [200], code=r"^2013\b"),
    "try again": Rule("server_fault", [408, 409, 425]),
    "bad request": Rule("rejected", range(400, 500)),
    "any other": Rule("server_fault"),
}


def classify_error(
    status: int, body: object, url: str = "", secrets: Iterable[str] = ()
) -> Failure:
    """Read an HTTP error. `body` is text, bytes or parsed JSON; `secrets` are kept out of it."""
    code, kind, message = _parts(body)
    # Backticks would be taken for the name of one of our arguments.
    said = scrub(f"{code or kind} {message}", secrets)[:_LONGEST_BODY].strip().replace("`", "'")
    detail = f"HTTP {status}: {excerpt(said, 200)}" if said else f"HTTP {status}"
    if status == 200 and re.fullmatch(r"[45]\d\d", code):
        status = int(code)  # a gateway passes on the status of the server behind it
    rule = next(
        rule
        for rule in RULES.values()
        if status in rule.status
        and re.search(rule.code, f"{code} {kind}".lower())
        and re.search(rule.words, said.lower())
        and re.search(rule.provider, f"{url} {said}".lower())
    )
    return Failure(rule.failure, detail, said=said)


def _parts(body: object) -> tuple[str, str, str]:
    """An error's code, type and message."""
    if isinstance(body, bytes):
        body = body.decode(errors="replace")
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, Mapping) and body.get("error"):
        body = body["error"]
    if isinstance(body, Mapping) and isinstance(status := body.get("base_resp"), Mapping):
        return str(status.get("status_code") or ""), "", str(status.get("status_msg") or "")
    if isinstance(body, Mapping):
        message = str(body.get("message") or body.get("detail") or body.get("msg") or "")
        if (field := body.get("param")) and str(field) not in message:
            message += f" ({field})"
        if isinstance(more := body.get("metadata"), Mapping) and more.get("raw"):
            message += f": {more['raw']}"  # OpenRouter quotes the provider behind it
        return str(body.get("code") or ""), str(body.get("type") or ""), message
    text = "" if body is None else str(body)
    if text.lstrip().startswith("<"):
        # A gateway's page may hold any words at all, so only its title is read.
        title = re.search(r"<title>([^<]*)</title>", text[:_LONGEST_BODY], re.IGNORECASE)
        text = f"a web page: {title[1]}" if title else "a web page"
    return "", "", text
