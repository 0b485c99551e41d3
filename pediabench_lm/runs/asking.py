"""Asking a loaded model the missing questions, and storing each reply as it arrives."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import STAGES, Progress, QuestionType, Reply, ReplyUsage
from pediabench_lm.core.text import encodable, list_some
from pediabench_lm.models.backend import Notify, Receiver, Request
from pediabench_lm.models.failures import Failure, FailureStreak
from pediabench_lm.models.model import Model

_ASKED_AGAIN = 12  # stored questions, to find out whether a model has changed


def check_requests(model: Model, requests: Sequence[Request]) -> None:
    """Refuse what cannot work, before anything is asked."""
    for request in {request.question.type: request for request in requests}.values():
        model.check(request)


@dataclass
class Collector:
    """Asks a model, stores its replies, and stops after repeated failures.

    Each reply is stored by the thread that receives it, so a blocked terminal loses nothing. Only
    the caller's thread calls `progress` and `notify`.
    """

    model: Model
    store_reply: Callable[[str, Reply], None]
    store_notice: Notify
    progress: Progress
    notify: Notify
    store_settings: Callable[[QuestionType, Mapping[str, Any]], None] = lambda *_: None
    failures: dict[str, str] = field(default_factory=dict)  # question id to cause
    stopped: str | None = None  # why some questions were not asked

    def __post_init__(self) -> None:
        self._done = 0
        self._settings_used: dict[QuestionType, Mapping[str, Any]] = {}
        self._streak = FailureStreak()
        self._noted: set[Message] = set()
        self._to_notify: deque[Message] = deque()
        self._lock = threading.RLock()
        self._stopping = threading.Event()

    def collect(self, requests: Sequence[Request], answered: Collection[str]) -> None:
        """Ask each request whose question is not in `answered`, one stage after another."""
        stages = _stages(requests)
        for number, stage in enumerate(stages, 1):
            self._streak.forget_rejections()  # another stage has other settings
            if self._stopping.is_set() and self._streak.failures:
                return
            title = ", ".join(dict.fromkeys(request.question.type.label for request in stage))
            if len(stages) > 1:
                title += f" (part {number} of {len(stages)})"
            waiting = _waiting(stage, answered)
            if waiting:
                self._ask(waiting, len(stage), title)

    def _ask(self, requests: Sequence[Request], total: int, title: str) -> None:
        self._done, self._stopping = total - len(requests), threading.Event()
        self.progress(self._done, total, title)
        self._last_reply = time.monotonic()
        receiver = Receiver(self._store_outcome, self._note, self._stopping)
        with closing(self.model.answer_together(requests, receiver)) as steps:
            try:
                for _ in steps:
                    while self._to_notify:
                        self.notify(self._to_notify.popleft())
                    self.progress(self._done, total, title)
            except BaseException:
                self._stopping.set()  # after Ctrl-C or a full disk, no more calls may be paid for
                raise

    def _store_outcome(self, request: Request, outcome: Reply | Failure) -> None:
        with self._lock:
            if isinstance(outcome, Failure):
                self.failures[request.question.id] = str(outcome)
            else:
                self._record_settings(request)
                self.store_reply(request.question.id, self._timed(outcome))
            self._done += 1
            if self._streak.add(outcome) and self.model.is_alone:
                if not self.stopped:
                    self.stopped = str(outcome)
                self._stopping.set()

    def _timed(self, reply: Reply) -> Reply:
        """Add the time since the last reply. Stored with each, none is lost in a crash or merge."""
        before, self._last_reply = self._last_reply, time.monotonic()
        seconds = round(self._last_reply - before, 4)
        return replace(reply, usage=replace(reply.usage or ReplyUsage(), seconds=seconds))

    def _record_settings(self, request: Request) -> None:
        """Store the settings that the backend really used, whenever they change."""
        kind, used = request.question.type, self.model.backend.settings_used(request)
        if self._settings_used.get(kind) != used:
            self._settings_used[kind] = used
            self.store_settings(kind, used)
            if used.get("temperature") != request.generation.get("temperature"):
                self._note(Message("field_refused", field="temperature"))

    def _note(self, notice: Message) -> None:
        with self._lock:
            if notice not in self._noted:
                self.store_notice(notice)
                self._noted.add(notice)
                self._to_notify.append(notice)


def ask_again(model: Model, requests: Sequence[Request], stored: Mapping[str, Reply]) -> None:
    """Ask a few stored questions again, and raise an error unless the replies are the same."""
    known = [request for request in requests if request.question.id in stored]
    step = max(1, math.ceil(len(known) / _ASKED_AGAIN))
    outcomes: dict[str, Reply | Failure] = {}

    def keep(request: Request, outcome: Reply | Failure) -> None:
        outcomes[request.question.id] = outcome

    for stage in _stages(known[::step]):
        list(model.answer(stage, Receiver(keep)))
    changed = []
    for key, outcome in outcomes.items():
        if isinstance(outcome, Failure):
            raise PediaBenchError(f"Cannot check that the model is unchanged: on {key}, {outcome}.")
        if encodable(outcome.text) != stored[key].text:
            changed.append(key)
    if changed:
        raise InputError(
            f"The folder holds another model's replies: this one answers {list_some(changed)} "
            "differently. Choose another `out`. If its replies only vary by chance, give "
            "revision=NAME in `model_args`, which you then change whenever the model changes."
        )


def check_served_model(model: Model, request: Request, folder: Path) -> None:
    """Ask one question, and raise an error if the server names another model than it did.

    Any other failure passes: the server may have been shut down since the run.
    """
    outcomes: list[Reply | Failure] = []
    list(model.answer([request], Receiver(lambda _, outcome: outcomes.append(outcome))))
    for outcome in outcomes:
        if isinstance(outcome, Failure) and outcome.code == "other_model":
            raise InputError(
                f"{folder} holds the replies of {outcome.values['before']}, and the server now "
                f"answers as {outcome.values['now']}. To ask that model, choose another `out`. To "
                "grade or report the stored replies, use `pediabench report`."
            )


def _stages(requests: Sequence[Request]) -> list[list[Request]]:
    """Group the types that take about as long, so that the estimate of the time left is right."""
    numbers = {kind: number for number, kinds in enumerate(STAGES) for kind in kinds}
    stages: dict[tuple[int, str], list[Request]] = {}
    for request in requests:
        key = numbers[request.question.type], repr(request.generation)
        stages.setdefault(key, []).append(request)
    return list(stages.values())


def _waiting(stage: Sequence[Request], answered: Collection[str]) -> list[Request]:
    """Return the unanswered requests. Earlier failures come last, or they could stop the rest."""
    start = max((i for i, r in enumerate(stage) if r.question.id in answered), default=0)
    return [r for r in (*stage[start:], *stage[:start]) if r.question.id not in answered]
