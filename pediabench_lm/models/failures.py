"""Why a call gave no reply, and when to stop calling."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pediabench_lm.core.messages import Message

FailureKind = Literal[
    "blocked",  # a content filter refused this text
    "fatal",  # every request will fail: a bad key, an unknown model, no balance
    "retryable",  # the same request may succeed later
    "rejected",  # this request will never succeed, but others may: it is too long, say
]

# Every code, by its kind. The texts are in messages.yaml.
_CODES: dict[FailureKind, tuple[str, ...]] = {
    "blocked": ("blocked",),
    "fatal": (
        *("key_refused", "wrong_key", "key_needed", "denied", "no_balance", "long_wait"),
        *("unknown_model", "not_found", "redirected", "unreachable", "malformed", "other_model"),
    ),
    "retryable": (
        *("rate_limit", "quota", "server_fault", "server_gone", "timeout"),
        *("connection_broke", "server_broke_off", "stream_broke_off"),
        *("no_completion", "empty_response", "unread_text"),
        *("model_failed", "function_failed", "no_text"),
        *("no_verdict", "judge_cut_off", "judge_looped", "only_thinking"),
    ),
    "rejected": (
        *("rejected", "response_too_long", "prompt_cut", "prompt_too_long", "not_finite"),
        "fallback_failed",
    ),
}
KINDS = {code: kind for kind, codes in _CODES.items() for code in codes}
# These are retried. When that does not help, no other request will succeed either.
_FATAL_IF_LASTING = ("quota", "server_gone", "no_completion")

MOST_FATAL_IN_A_ROW = 3  # a single one can be about one question, as a firewall's 403 is
MOST_SAME_REJECTIONS = 20
MOST_FAILURES_IN_A_ROW = 64
_REQUEST_ID = re.compile(r"(?=[\w-]*\d)[\w-]{8,}", re.ASCII)


@dataclass(frozen=True)
class Failure:
    """A failed call. Its text may be stored, so it holds no secret."""

    code: str
    detail: str = ""  # in the server's words, on one short line
    values: Mapping[str, object] = field(default_factory=dict)  # for the code's text
    said: str = field(default="", repr=False, compare=False)  # the server's words, in full
    wait: float | None = None  # the seconds that the server asks to wait

    @property
    def kind(self) -> FailureKind:
        return KINDS[self.code]

    @property
    def is_fatal(self) -> bool:
        """Whether other calls will fail too, once the retries are over."""
        return self.kind == "fatal" or self.code in _FATAL_IF_LASTING

    @property
    def notice(self) -> Message:
        """The cause, in words for the user."""
        cause = Message(f"failure_{self.code}", **self.values)
        return Message("failure_detail", cause=cause, detail=self.detail) if self.detail else cause

    def __str__(self) -> str:
        return self.notice.english


class FailureStreak:
    """One model's failures since its last reply. Several threads may add to it."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self._lock = threading.Lock()

    def add(self, outcome: object) -> bool:
        """Count a call's outcome, and return whether it is time to give up."""
        with self._lock:
            if isinstance(outcome, Failure) and outcome.kind != "blocked":
                self.failures.append(outcome)
            else:
                self.failures = []
            fatal = sum(failure.is_fatal for failure in self.failures)
            return (
                fatal >= MOST_FATAL_IN_A_ROW
                or len(self.failures) >= MOST_FAILURES_IN_A_ROW
                or self._repeats_one_rejection()
            )

    def _repeats_one_rejection(self) -> bool:
        recent = self.failures[-MOST_SAME_REJECTIONS:]
        last = [failure for failure in recent if failure.kind == "rejected"]
        causes = {(failure.code, _REQUEST_ID.sub("", failure.detail)) for failure in last}
        return len(last) == MOST_SAME_REJECTIONS and len(causes) == 1

    def forget_rejections(self) -> None:
        """Stop counting the rejections so far: the server may accept other requests."""
        self.failures = [failure for failure in self.failures if failure.kind != "rejected"]
