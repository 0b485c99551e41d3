"""Calling one judging model, served or local. The task says what to ask and how to read it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Protocol

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Reply, Ungraded, Verdict
from pediabench_lm.core.redaction import scrub, secrets_in, without_secrets
from pediabench_lm.core.served_names import ServedNames
from pediabench_lm.core.text import excerpt
from pediabench_lm.judge.rubric import GradingTask
from pediabench_lm.judge.settings import JudgeSettings, Juror
from pediabench_lm.models import addresses
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.client import TRIAL_TOKENS, Endpoint, HttpClient, check_served_name
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.outcomes import Room, Turn
from pediabench_lm.models.probabilities import Form, LocalModel

# A reply without a verdict was paid for, so it is asked for again less often than an error is.
_MOST_REPEATS = 2
_FIRST_LIMIT = 1024  # tokens. With no limit, a judge that loops would write until the timeout
_CHECK_SECONDS, _CHECK_RETRIES = 30, 2

Outcomes = Iterator[tuple[int, Verdict | Failure]]


class Grader(Protocol):
    """Asks one juror. It opens no connection and loads no weights until they are needed."""

    names: ServedNames  # that its server has given it

    def prompt(self, task: GradingTask) -> str:
        """The text that the judge is given."""

    def provenance(self) -> object:
        """A JSON value of everything but the prompt that affects this judge's grades."""

    def former_provenance(self) -> object:
        """The provenance as earlier releases gave it, under which they stored its grades."""

    def check(self) -> None:
        """Raise PediaBenchError if this judge cannot work, at almost no cost. It fills `names`."""

    def grade(self, tasks: Sequence[GradingTask], stopping: threading.Event) -> Outcomes:
        """Yield each task's index and verdict, in any order. `stopping` ends any retries."""

    def close(self) -> None:
        """Free connections or weights. A later call takes them up again."""


class ServedGrader:
    """A judge behind an OpenAI-compatible server."""

    def __init__(self, juror: Juror, settings: JudgeSettings, usage: UsageMeter) -> None:
        self._juror, self._settings, self._usage = juror, settings, usage
        self.names = ServedNames(juror.name)
        self._room = Room(_FIRST_LIMIT)
        self._client: HttpClient | None = None
        self._opening = threading.Lock()

    def prompt(self, task: GradingTask) -> str:
        return task.material + task.format.instructions()

    def provenance(self) -> object:
        return ["openai", self._juror.model, self._juror.url, self._settings.affecting_grades()]

    def former_provenance(self) -> object:
        return self.provenance()

    def check(self) -> None:
        # Only a real request tries the key, the name and the balance: /models may be absent.
        quick = replace(
            self._endpoint(),
            timeout=min(self._settings.timeout, _CHECK_SECONDS),
            retries=min(self._settings.retries, _CHECK_RETRIES),
        )
        with closing(HttpClient(quick, self._usage)) as client:
            outcome = client.complete(self._payload("请回复：好", TRIAL_TOKENS), threading.Event())
        if isinstance(outcome, Reply):
            self.names.add(outcome.served_as)
        # Reasoning models may reject a limit too low to think in, which grading would raise.
        elif outcome.is_fatal or (outcome.kind == "rejected" and "token" not in outcome.said):
            raise PediaBenchError(f"The judge {self._juror.name} does not work: {outcome}.")

    def grade(self, tasks: Sequence[GradingTask], stopping: threading.Event) -> Outcomes:
        return enumerate(self._grade_one(task, stopping) for task in tasks)

    def _grade_one(self, task: GradingTask, stopping: threading.Event) -> Verdict | Failure:
        with self._opening:
            if self._client is None:
                self._client = HttpClient(self._endpoint(), self._usage)
            client = self._client
        prompt = self.prompt(task)
        for _ in range(1 + min(self._settings.retries, _MOST_REPEATS)):
            reply = self._ask(client, prompt, stopping)
            if isinstance(reply, Failure):
                return reply
            outcome, served = self._read(reply, task), reply.served_as
            if isinstance(outcome, Verdict) or stopping.is_set() or reply.finish == "out_of_room":
                break
            prompt = self.prompt(task) + task.format.reminder()
        if isinstance(outcome, Failure):
            return outcome
        name, notices = self._juror.name, []
        if "temperature" not in client.as_sent({"temperature": 0}):
            notices.append(Message("judge_refuses_temperature", judge=name))
        served_as = {name: served} if served else {}
        return replace(outcome, notices=tuple(notices), served_as=served_as)

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _ask(self, client: HttpClient, prompt: str, stopping: threading.Event) -> Reply | Failure:
        """Get one reply, with more room if it needs it."""
        limit = self._settings.max_tokens
        turn = Turn(self._room, prompt, limit, by_user=bool(limit))
        outcome = None
        while outcome is None:
            outcome = turn.settle(client.complete(self._payload(prompt, turn.limit), stopping))
        if isinstance(outcome, Failure):
            return outcome
        if outcome.finish == "blocked":
            return Failure("blocked")
        return check_served_name(outcome, self.names)

    def _read(self, reply: Reply, task: GradingTask) -> Verdict | Failure:
        if reply.is_cut:
            return Failure("judge_looped" if reply.finish == "looped" else "judge_cut_off")
        if reply.thinking and not reply.text:
            return Failure("only_thinking")
        text = without_secrets(reply.text, [self._juror.key()])
        verdict = task.format.read(text, self._juror.name)
        if isinstance(verdict, Ungraded):
            ending = excerpt(scrub(text.strip()[-400:])[-80:], 80)
            if ending:
                detail = Message("judge_reply_ends", ending=ending)
            else:
                detail = Message("judge_reply_empty")
            return Failure("no_verdict", detail, {"reason": verdict.reason})
        return verdict

    def _payload(self, prompt: str, max_tokens: int) -> dict[str, Any]:
        return {
            "model": self._juror.model,
            # One user message, since some chat templates refuse a system message.
            "messages": [{"role": "user", "content": prompt}],
            "temperature": 0,  # left out, it is 1 at Ollama
            "max_tokens": max_tokens,
            **self._settings.extra_body,
        }

    def _endpoint(self) -> Endpoint:
        juror = self._juror
        key, variables = juror.key(), " or ".join(juror.key_variables)
        headers = {"Authorization": f"Bearer {key or 'none'}"} | addresses.openai_headers(juror.url)
        if key:
            key_failure = Failure("wrong_key", values={"source": variables})
        elif variables:
            mend = Message("key_set_variable", variables=variables)
            key_failure = Failure("key_needed", values={"mend": mend})
        else:
            key_failure = Failure("key_needed", values={"mend": Message("key_name_for_judge")})
        return Endpoint(
            addresses.endpoint_urls(juror.url, "chat/completions"),
            headers,
            (key, *secrets_in({"header": headers})),
            self._settings.timeout,
            self._settings.retries,
            key_failure,
            required=self._settings.extra_body.keys(),
        )


class LocalGrader:
    """A local judge. Its verdict is read from its probabilities, so no format can break."""

    def __init__(self, juror: Juror, settings: JudgeSettings, usage: UsageMeter) -> None:
        self._juror, self._settings = juror, settings
        self.names = ServedNames(juror.name)
        self._model = LocalModel(
            juror.model,
            juror.name,
            settings.device,
            settings.dtype,
            usage,
            settings.trust_remote_code,
        )

    def prompt(self, task: GradingTask) -> str:
        return task.material + task.format.local_instructions()

    def provenance(self) -> object:
        return ["hf", self._juror.name, self._model.version(), self._settings.affecting_grades()]

    def former_provenance(self) -> object:
        version = self._model.file_times() or self._model.version()
        return ["hf", self._juror.model, version, self._settings.affecting_grades()]

    def check(self) -> None:
        self._model.check()

    def grade(self, tasks: Sequence[GradingTask], stopping: threading.Event) -> Outcomes:
        forms = [Form(self.prompt(task), task.format.blanks()) for task in tasks]
        for index, chances in self._model.fill_in(forms):
            if isinstance(chances, Failure):
                yield index, chances
            else:
                yield index, tasks[index].format.weigh(chances, self._juror.name)

    def close(self) -> None:
        self._model.close()
