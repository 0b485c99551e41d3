"""Trying a failed call to a provider again, after a pause."""

import random
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from pediabench_lm.models.failures import Failure

FIRST_PAUSE = 0.5  # seconds
LONGEST_PAUSE = 120
_JITTER = random.SystemRandom()  # the global generator is the caller's

_SECONDS_IN = {"ms": 0.001, "s": 1, "秒": 1, "m": 60, "分": 60, "h": 3600}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|[smh秒分])"
# Gemini's "retryDelay": "58s", OpenAI's "try again in 1m2.5s", Azure's "retry after 30 seconds".
_WAIT_IN_WORDS = re.compile(
    rf'(?:retrydelay"\s*:\s*"|(?:try again|retry) (?:in|after) )(?P<english>(?:{_AMOUNT})+)'
    rf"|(?P<chinese>{_AMOUNT})钟?后(?:再|重)试"
)

Result = TypeVar("Result")


def with_retries(
    call: Callable[[], Result | Failure], retries: int, stopping: threading.Event
) -> Result | Failure:
    """Call until the result is no failure that may pass. `stopping` ends the retries at once."""
    last: Result | Failure | None = None

    def attempt() -> Result | Failure:
        nonlocal last
        if last is None or not stopping.is_set():
            last = _without_long_wait(call())
        return last

    retrying = Retrying(
        retry=retry_if_result(lambda result: _may_pass(result) and not stopping.is_set()),
        stop=stop_after_attempt(1 + retries),
        wait=_pause,
        sleep=partial(_wait, stopping),
        retry_error_callback=lambda _: last,
    )
    return retrying(attempt)


def wait_asked(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that a server asks to wait, in headers that ignore case or in its error."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with suppress(TypeError, ValueError, OverflowError):
        until = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0, until.timestamp() - time.time())
    if words := _WAIT_IN_WORDS.search(body[:20_000].lower()):
        amounts = re.findall(_AMOUNT, words["english"] or words["chinese"])
        return sum(float(number) * _SECONDS_IN[unit] for number, unit in amounts)
    return None


def _wait(stopping: threading.Event, seconds: float) -> None:
    stopping.wait(seconds)


def _may_pass(result: object) -> bool:
    return isinstance(result, Failure) and result.kind == "retryable"


def _without_long_wait(result: Result | Failure) -> Result | Failure:
    if isinstance(result, Failure) and _may_pass(result) and (result.wait or 0) > LONGEST_PAUSE:
        cause = replace(result, detail="").notice
        return Failure("long_wait", result.detail, {"cause": cause, "seconds": result.wait})
    return result


def _pause(state: RetryCallState) -> float:
    assert state.outcome
    failure: Failure = state.outcome.result()
    retries = min(state.attempt_number - 1, 10)
    if failure.code in ("rate_limit", "quota"):
        # 1, 4, 16 and 60 seconds: the four default retries outlast a quota for each minute.
        pause = 2 * FIRST_PAUSE * 4**retries
    else:
        pause = FIRST_PAUSE * 2**retries
    return max(min(pause, LONGEST_PAUSE / 2) * _JITTER.uniform(1, 1.3), failure.wait or 0)
