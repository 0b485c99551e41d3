"""Getting every juror's verdict on a set of answers, from the cache or else by asking."""

import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.records import Progress, Verdict
from pediabench_lm.core.served_names import is_own_name, model_behind
from pediabench_lm.core.text import fingerprint
from pediabench_lm.judge.cache import VerdictCache
from pediabench_lm.judge.graders import Grader, LocalGrader, ServedGrader
from pediabench_lm.judge.rubric import GradingTask
from pediabench_lm.judge.settings import JudgeSettings, Juror
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.failures import Failure, FailureStreak
from pediabench_lm.models.pool import work_through

_LOCAL_BATCH = 256  # answers; the cache is read again before each batch


@dataclass(frozen=True)
class Job:
    """One juror's verdict on one answer. Equal jobs are done once."""

    juror: Juror
    task: GradingTask
    trial: int = 0  # a later trial asks again


class Panel:
    """The jurors, their fallback and the cache, for one round of grading."""

    def __init__(self, settings: JudgeSettings, earlier: Iterable[Verdict] = ()) -> None:
        """`earlier` are the run's verdicts so far. The same models must give the rest."""
        self.usage = UsageMeter()
        self.cache = VerdictCache()
        self.outcomes: dict[Job, Verdict | Failure] = {}
        self.cached: set[Job] = set()
        self.stopped: str | None = None
        kind = LocalGrader if settings.backend == "hf" else ServedGrader
        self.graders: dict[Juror, Grader] = {
            juror: kind(juror, settings, self.usage) for juror in settings.everyone()
        }
        self._settings = settings
        self._fallback = settings.fallback_juror()
        self._stopping = threading.Event()
        self._provenances: list[dict[Juror, object]] = []  # today's, then any former one
        self._keys: dict[tuple[Job, Juror | None], list[str]] = {}
        self._may_call = False  # a dry run sends nothing
        self._check_errors: dict[Juror, PediaBenchError | None] = {}
        self._checking = threading.Lock()
        self._streaks = {juror: FailureStreak() for juror in self.graders}
        names = {pair for verdict in earlier for pair in verdict.served_as.items()}
        for juror, grader in self.graders.items():
            grader.names.known = tuple(sorted(name for judge, name in names if judge == juror.name))

    def read_cache(self, jobs: Iterable[Job]) -> list[Job]:
        """Take what the cache has, and return the jobs that are left."""
        own = {juror: grader.provenance() for juror, grader in self.graders.items()}
        former = {juror: grader.former_provenance() for juror, grader in self.graders.items()}
        self._provenances = [own] if former == own else [own, former]
        self.cache.open_to_read()
        return [job for job in dict.fromkeys(jobs) if not self._take_cached(job)]

    def grade(self, jobs: list[Job], progress: Progress | None) -> None:
        """Fill `outcomes`, as far as is possible. `stopped` says why any job is left out."""
        self._may_call = True
        try:
            missing = self.read_cache(jobs) if jobs else []
            if missing:
                self._ask_all(missing, progress or (lambda *_: None))
        except InputError:
            raise
        except PediaBenchError as error:
            self._stop(str(error))
        finally:
            self.close()

    def close(self) -> None:
        """Stop asking, and close the cache."""
        self._stopping.set()
        self.cache.close()

    def _ask_all(self, jobs: list[Job], progress: Progress) -> None:
        for juror in self.graders:
            juror.key()  # a malformed key shows before anything is sent
        self.cache.open_to_write()
        total = len(self.outcomes) + len(jobs)
        progress(len(self.outcomes), total, "")
        ask = self._ask_local if self._settings.backend == "hf" else self._ask_served
        for _ in ask(jobs):
            tokens = self.usage.input_tokens + self.usage.output_tokens
            progress(len(self.outcomes), total, f"{tokens:,} tokens")
        for juror, streak in self._streaks.items():  # the jobs may have run out first
            if streak.failures and streak.failures[-1].is_fatal:
                self._give_up(juror, streak.failures[-1])

    def _ask_served(self, jobs: list[Job]) -> Iterator[None]:
        """Make several calls at a time, and yield as each ends."""
        # Two processes with the same work then divide it, rather than pay twice in step.
        random.Random().shuffle(jobs)
        yield from work_through(jobs, self._do_job, self._settings.concurrency, self._stopping)
        for grader in self.graders.values():
            grader.close()

    def _ask_local(self, jobs: list[Job]) -> Iterator[None]:
        """Grade in batches, with one model in memory at a time. Yield after each verdict."""
        for juror, grader in self.graders.items():
            # Prompts that start alike come together, so that their start is computed once.
            own = sorted((j for j in jobs if j.juror == juror), key=lambda j: j.task.material)
            batches = [own[i : i + _LOCAL_BATCH] for i in range(0, len(own), _LOCAL_BATCH)]
            random.Random().shuffle(batches)  # as for a server
            with closing(grader):
                for batch in batches:
                    left = [job for job in batch if not self._take_cached(job)]
                    for index, outcome in grader.grade([job.task for job in left], self._stopping):
                        # Prompts that are too long come first, and say nothing of the others.
                        if not (isinstance(outcome, Failure) and outcome.code == "prompt_too_long"):
                            self._counted(juror, outcome)
                        self._store(left[index], outcome)
                        yield
                        if self._stopping.is_set():
                            return

    def _do_job(self, job: Job) -> None:
        try:
            if not self._take_cached(job):  # another process may have asked by now
                self._ask(job)
        except PediaBenchError as error:
            self._stop(str(error))

    def _ask(self, job: Job) -> None:
        """Ask the juror, or the fallback if a filter blocks it, and store the verdict."""
        outcome = self._call(job.juror, job.task)
        fallback = None
        if isinstance(outcome, Failure) and outcome.kind == "blocked" and self._fallback:
            fallback = self._fallback
            outcome = self._call(fallback, job.task)
            if isinstance(outcome, Failure):
                outcome = Failure(
                    "fallback_failed", values={"judge": fallback.name, "cause": outcome.notice}
                )
        self._store(job, outcome, fallback)

    def _store(self, job: Job, outcome: Verdict | Failure, fallback: Juror | None = None) -> None:
        self.outcomes[job] = outcome  # first, so that it is used even if it cannot be stored
        if isinstance(outcome, Verdict):
            key = self._keys_of(job, fallback)[0]
            first = self.cache.put(key, outcome)
            other_key = self._key_for_other_model(key, fallback or job.juror, first)
            if other_key:
                first = self.cache.put(other_key, outcome)
            self.outcomes[job] = first

    def _call(self, juror: Juror, task: GradingTask) -> Verdict | Failure:
        [(_, outcome)] = self.graders[juror].grade([task], self._stopping)
        return self._counted(juror, outcome)

    def _counted(self, juror: Juror, outcome: Verdict | Failure) -> Verdict | Failure:
        """Give up on a juror whose calls keep failing."""
        if self._streaks[juror].add(outcome):
            self._give_up(juror, outcome)
        return outcome

    def _take_cached(self, job: Job) -> bool:
        """Put the job's cached verdict in `outcomes`, and return whether there was one."""
        verdict = self._find_cached(job, None)
        if not verdict and self._fallback:
            verdict = self._find_cached(job, self._fallback)
        if verdict:
            self.outcomes[job] = verdict
            self.cached.add(job)
        return verdict is not None

    def _find_cached(self, job: Job, fallback: Juror | None) -> Verdict | None:
        for key in self._keys_of(job, fallback):
            verdict = self.cache.get(key)
            if verdict:
                other_key = self._key_for_other_model(key, fallback or job.juror, verdict)
                return self.cache.get(other_key) if other_key else verdict
        return None

    def _key_for_other_model(self, key: str, juror: Juror, stored: Verdict) -> str | None:
        """Where to look if the server now has another model than the one that gave this verdict."""
        names = self.graders[juror].names
        stored_name = stored.served_as.get(juror.name)
        if not stored_name:
            return None
        if not names.known and self._may_call:
            error = self._check_once(juror)
            # A server that only repeats the name that it is given has shown nothing to doubt.
            if error and not is_own_name(stored_name, juror.name):
                raise error
        if not names.known or names.is_same(stored_name, names.known[0]):
            return None
        return fingerprint([key, model_behind(names.known[0], juror.name)])

    def _check_once(self, juror: Juror) -> PediaBenchError | None:
        """Make one short call to learn which model is behind a server. Returns its error."""
        with self._checking:
            if juror not in self._check_errors:
                self._check_errors[juror] = None
                try:
                    self.graders[juror].check()
                except PediaBenchError as error:
                    self._check_errors[juror] = error
            return self._check_errors[juror]

    def _keys_of(self, job: Job, fallback: Juror | None) -> list[str]:
        """A job's cache keys: today's, then any that an earlier release used.

        The prompt in a key holds the rubric, the question, the reference and the answer.
        """
        if (job, fallback) not in self._keys:
            jurors = [juror for juror in (job.juror, fallback) if juror]
            prompt = self.graders[job.juror].prompt(job.task)
            self._keys[job, fallback] = [
                fingerprint([[provenance[juror] for juror in jurors], prompt, job.trial])
                for provenance in self._provenances
            ]
        return self._keys[job, fallback]

    def _give_up(self, juror: Juror, failure: object) -> None:
        self._stop(f"The judge {juror.name} does not work: {failure}.")

    def _stop(self, cause: str) -> None:
        self.stopped = self.stopped or cause
        self._stopping.set()
