"""What each provider's errors mean, and when to try a failed call again."""

import json
import random
import re
import threading
import time
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from pediabench_lm.core.redaction import scrub
from pediabench_lm.core.text import excerpt
from pediabench_lm.models.failures import Failure

# A block earns 0, so an overloaded server that only mentions its filter must not pass for one.
_BLOCKING_STATUSES = (400, 403, 422, 451)
_OK_OR_BLOCKING = (200, *_BLOCKING_STATUSES)  # some gateways send errors with status 200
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

# The finish reasons by which a content filter ends a reply.
BLOCKING_FINISHES = (
    *("content_filter", "refusal"),  # OpenAI and Anthropic
    "sensitive",  # Zhipu
    *("safety", "prohibited_content", "blocklist", "spii", "recitation"),  # Gemini
    *("content_filtered", "guardrail_intervened"),  # Bedrock
)

FIRST_PAUSE = 0.5  # seconds
_LONGEST_PAUSE = 120
_JITTER = random.SystemRandom()  # the global generator is the caller's

_SECONDS_IN = {"ms": 0.001, "s": 1, "秒": 1, "m": 60, "分": 60, "h": 3600}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|[smh秒分])"
# Gemini's "retryDelay": "58s", OpenAI's "try again in 1m2.5s", Azure's "retry after 30 seconds".
_WAIT_IN_WORDS = re.compile(
    rf'(?:retrydelay"\s*:\s*"|(?:try again|retry) (?:in|after) )(?P<english>(?:{_AMOUNT})+)'
    rf"|(?P<chinese>{_AMOUNT})钟?后(?:再|重)试"
)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Rule:
    """One kind of error. All its conditions must hold, and its patterns search lower-case text."""

    failure: str  # the code of the Failure that it becomes
    status: Container[int] = range(1000)
    code: str = ""  # in the error's code or type
    words: str = ""  # in its code or message
    provider: str = ""  # in the URL or the message


# The first match wins.
RULES = {
    "filter out of order": Rule("server_fault", _OK_OR_BLOCKING, words=_FILTER_FAULT),
    "filter code": Rule("blocked", _OK_OR_BLOCKING, code=_FILTER_CODES),
    "filter message": Rule("blocked", _BLOCKING_STATUSES, words=f"{_FILTER_CODES}|{_FILTER_WORDS}"),
    "Zhipu filter": Rule("blocked", _OK_OR_BLOCKING, code=r"^1301\b"),
    "MiniMax filter code": Rule("blocked", _OK_OR_BLOCKING, code=r"^102[67]\b"),
    "MiniMax filter": Rule(
        "blocked", (200, 500, *_BLOCKING_STATUSES), words=r"new_sensitive \(102[67]\)"
    ),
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
    """Turn an HTTP error into a Failure without `secrets`. `body` is text, bytes or parsed JSON."""
    code, kind, message = _error_fields(body)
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


def with_retries(
    call: Callable[[], Result | Failure], retries: int, stopping: threading.Event
) -> Result | Failure:
    """Call, and retry each failure that may pass. `stopping` ends the retries at once."""
    last: Result | Failure | None = None

    def attempt() -> Result | Failure:
        nonlocal last
        if last is None or not stopping.is_set():
            last = _fatal_if_long_wait(call())
        return last

    retrying = Retrying(
        retry=retry_if_result(lambda result: _is_retryable(result) and not stopping.is_set()),
        stop=stop_after_attempt(1 + retries),
        wait=_seconds_to_pause,
        sleep=partial(_wait, stopping),
        retry_error_callback=lambda _: last,
    )
    return retrying(attempt)


def requested_wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that a server asks to wait, in headers that ignore case or in its error."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with suppress(TypeError, ValueError, OverflowError):
        until = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0, until.timestamp() - time.time())
    words = _WAIT_IN_WORDS.search(body[:_LONGEST_BODY].lower())
    if words:
        amounts = re.findall(_AMOUNT, words["english"] or words["chinese"])
        return sum(float(number) * _SECONDS_IN[unit] for number, unit in amounts)
    return None


def _error_fields(body: object) -> tuple[str, str, str]:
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
    if isinstance(body, Mapping) and isinstance(body.get("base_resp"), Mapping):  # MiniMax
        status = body["base_resp"]
        return str(status.get("status_code") or ""), "", str(status.get("status_msg") or "")
    if isinstance(body, Mapping):
        message = str(body.get("message") or body.get("detail") or body.get("msg") or "")
        field, more = body.get("param"), body.get("metadata")
        if field and str(field) not in message:
            message += f" ({field})"
        if isinstance(more, Mapping) and more.get("raw"):
            message += f": {more['raw']}"  # OpenRouter quotes the provider behind it
        return str(body.get("code") or ""), str(body.get("type") or ""), message
    text = "" if body is None else str(body)
    if text.lstrip().startswith("<"):
        # A gateway's page may hold any words at all, so only its title is read.
        title = re.search(r"<title>([^<]*)</title>", text[:_LONGEST_BODY], re.IGNORECASE)
        text = f"a web page: {title[1]}" if title else "a web page"
    return "", "", text


def _wait(stopping: threading.Event, seconds: float) -> None:
    stopping.wait(seconds)


def _is_retryable(result: object) -> bool:
    return isinstance(result, Failure) and result.kind == "retryable"


def _fatal_if_long_wait(result: Result | Failure) -> Result | Failure:
    if (
        isinstance(result, Failure)
        and _is_retryable(result)
        and (result.wait or 0) > _LONGEST_PAUSE
    ):
        cause = replace(result, detail="").notice
        return Failure("long_wait", result.detail, {"cause": cause, "seconds": result.wait})
    return result


def _seconds_to_pause(state: RetryCallState) -> float:
    assert state.outcome
    failure: Failure = state.outcome.result()
    retries = min(state.attempt_number - 1, 10)
    if failure.code in ("rate_limit", "quota"):
        # 1, 4, 16 and 60 seconds: the four default retries outlast a quota for each minute.
        pause = 2 * FIRST_PAUSE * 4**retries
    else:
        pause = FIRST_PAUSE * 2**retries
    pause = min(pause, _LONGEST_PAUSE / 2) * _JITTER.uniform(1, 1.3)
    return max(pause, failure.wait or 0)
