"""One run from start to end: check, load, ask what is missing, and keep every reply."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pediabench_lm.benchmark import JUDGED_TYPES, Reply
from pediabench_lm.errors import InputError
from pediabench_lm.harness.runner.answering import Answer, answer
from pediabench_lm.harness.runner.checks import check_requests
from pediabench_lm.harness.runner.identity import describe_request, differences, versions
from pediabench_lm.harness.runner.loading import (
    Model,
    backend_name,
    given_arguments,
    given_revision,
    load_model,
)
from pediabench_lm.harness.runner.plan import Plan, Request, make_plan
from pediabench_lm.harness.runner.settings import RunSettings
from pediabench_lm.harness.runner.store import earlier_work, locked, require_same_model
from pediabench_lm.harness.runner.wording import describe_error
from pediabench_lm.provenance import Provenance, Shards
from pediabench_lm.providers import Failure
from pediabench_lm.runs.folder import Manifest, ReplyLog, write_manifest
from pediabench_lm.scoring.difficulty import DifficultyTable, table_weighting

if TYPE_CHECKING:
    from pediabench_lm.judge import JudgeSettings

Progress = Callable[[int, int, str], None]
Notify = Callable[[str], None]

# Failures with no reply between them that end a run: of a kind that will recur, and of any kind.
_MOST_FATAL, _MOST_FAILED = 8, 64
_ROUND = 64  # questions for each process of a multi-GPU run, between writes


@dataclass(frozen=True)
class RunOutcome:
    folder: Path
    planned: int  # questions, after --limit and --shard
    answered: int  # now or earlier
    failures: Mapping[str, str] = field(default_factory=dict)  # question id to cause
    stopped: str | None = None  # why the remaining questions were not asked
    wrote_folder: bool = True  # False in all but the first process of a multi-GPU run

    @property
    def missing(self) -> int:
        return self.planned - self.answered


def run_model(
    settings: RunSettings,
    *,
    table: DifficultyTable | None = None,
    judge: "JudgeSettings | None" = None,
    progress: Progress | None = None,
    notify: Notify | None = None,
) -> RunOutcome:
    """Ask the model each question that the folder has no reply to.

    `table` and `judge` are only checked, so that a fault in them shows before the model loads.
    `progress` gets (done, total, stage) for each stage, and `notify` gets warnings as they arise.
    """
    plan = make_plan(settings)
    if table:
        table_weighting(table, plan.questions, plan.data)
    leads = os.environ.get("RANK", "0") == "0" or "LOCAL_RANK" not in os.environ
    revision = given_revision(settings)
    request = describe_request(plan, backend_name(settings), given_arguments(settings), revision)
    folder, planned = settings.folder, len(plan.questions)
    with locked(folder) if leads else nullcontext(), ExitStack() as cleanup:
        manifest, answered = earlier_work(folder, request)
        if judge and leads and any(kind in JUDGED_TYPES for kind in plan.specs):
            from pediabench_lm.judge import check_judge

            check_judge(judge)
        finished = manifest is not None and all(q.id in answered for q in plan.questions)
        if finished and manifest and _template_fits(manifest, settings):
            return RunOutcome(folder, planned, planned, wrote_folder=leads)

        notify = notify if notify and leads else _ignore
        cleanup.callback(_free_memory)
        session = _Session(plan, load_model(settings, revision, notify), progress or _ignore)
        cleanup.callback(session.close)
        provenance = session.provenance(manifest, notify)
        if not leads:
            session.follow(answered)
            return RunOutcome(folder, planned, planned, wrote_folder=False)
        updated = (manifest or Manifest(provenance=provenance, request=request)).model_copy(
            update={"provenance": provenance}
        )
        write_manifest(folder, updated)
        with ReplyLog(folder) as log:
            return session.lead(log)


class _Session:
    """A loaded model at work on a plan."""

    def __init__(self, plan: Plan, model: Model, progress: Progress) -> None:
        self._plan, self._model, self._progress = plan, model, progress
        self._stopping = threading.Event()
        try:
            self._requests = [plan.request(question, model.template) for question in plan.questions]
        except InputError:
            raise
        except Exception as error:  # a template is the model's own code
            cause = describe_error(error, model.secrets).rstrip(".")
            raise InputError(
                f"The chat template failed: {cause}. Try --no_chat_template."
            ) from None

    def close(self) -> None:
        self._stopping.set()
        del self._model  # a local judge may need its memory

    def provenance(self, earlier: Manifest | None, notify: Notify) -> Provenance:
        settings = self._plan.settings
        shard = settings.shard
        provenance = Provenance(
            model=self._model.info,
            data=self._plan.data,
            setups=self._plan.setups(self._model.template is not None),
            shards=Shards(present=(shard[0],), count=shard[1]) if shard else None,
            seed=settings.seed,
            versions=versions(),
        )
        notes = list(check_requests(self._model.lm, self._requests, settings.reasoning))
        if earlier:
            require_same_model(settings.folder, earlier.provenance, provenance)
            before, now = earlier.provenance.versions, provenance.versions
            common = {name: now[name] for name in before.keys() & now.keys()}
            changes = differences(before, {**before, **common})
            notes += [f"The run was continued after an update: {change}." for change in changes]
            provenance = earlier.provenance
        for note in dict.fromkeys(notes):
            notify(note)
        return provenance.model_copy(
            update={"notes": tuple(dict.fromkeys([*provenance.notes, *notes]))}
        )

    def follow(self, answered: set[str]) -> None:
        for stage in self._plan.stages(self._requests):
            for _ in self._answers([r for r in stage if r.question.id not in answered]):
                pass

    def lead(self, log: ReplyLog) -> RunOutcome:
        failures: dict[str, str] = {}
        streak: list[Failure] = []
        stopped = None
        stages = self._plan.stages(self._requests)
        for number, stage in enumerate(stages, 1):
            waiting = [request for request in stage if request.question.id not in log.replies]
            if not waiting or stopped:
                continue
            labels = ", ".join(dict.fromkeys(request.question.type.label for request in stage))
            title = f"{labels} (part {number} of {len(stages)})" if stages[1:] else labels
            before = len(stage) - len(waiting)
            self._progress(before, len(stage), title)
            for done, (request, outcome) in enumerate(self._answers(waiting), before + 1):
                if isinstance(outcome, Reply):
                    log.append(request.question.id, outcome)
                    streak.clear()
                else:
                    failures[request.question.id] = str(outcome)
                    streak.append(outcome)
                    # The other processes of a multi-GPU run would wait for this one for ever.
                    if not stopped and _is_hopeless(streak) and self._model.lm.world_size == 1:
                        stopped = str(outcome)
                        self._stopping.set()
                self._progress(done, len(stage), title)
        answered = sum(request.question.id in log.replies for request in self._requests)
        folder = self._plan.settings.folder
        return RunOutcome(folder, len(self._requests), answered, failures, stopped)

    def _answers(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """Under accelerate each process takes a share, and the first gets all the answers."""
        lm = self._model.lm
        if lm.world_size == 1:
            yield from answer(self._model, requests, self._stopping)
            return
        size = _ROUND * lm.world_size
        for start in range(0, len(requests), size):
            share = requests[start : start + size][lm.rank :: lm.world_size]
            for answers in lm.gather_object(list(answer(self._model, share, self._stopping))) or ():
                yield from answers


def _template_fits(manifest: Manifest, settings: RunSettings) -> bool:
    """Whether the chat template's use is known to be as before, without loading the model."""
    used = any(setup.chat_template for setup in manifest.provenance.setups.values())
    return settings.apply_chat_template in (None, used)


def _is_hopeless(streak: Sequence[Failure]) -> bool:
    fatal = sum(failure.kind == "fatal" or failure.fatal_if_lasting for failure in streak)
    # A rejection is quick and is about one question, so it never keeps the rest from a turn.
    return fatal >= _MOST_FATAL or sum(f.kind != "rejected" for f in streak) >= _MOST_FAILED


def _free_memory() -> None:
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


def _ignore(*_: object) -> None:
    pass
