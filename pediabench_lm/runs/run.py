"""One run from start to end: check, load, and ask what is missing."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import JUDGED_TYPES, Progress, Question
from pediabench_lm.core.redaction import describe_error
from pediabench_lm.core.served_names import is_own_name
from pediabench_lm.core.text import list_some
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.backend import Notify, Request
from pediabench_lm.models.loading import ModelChoice
from pediabench_lm.models.model import Model
from pediabench_lm.models.objects import free_accelerator, own_generators
from pediabench_lm.runs.asking import Collector, ask_again, check_requests, check_served_model
from pediabench_lm.runs.consent import judge_steps, model_steps, remember
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.logs import ReplyLog
from pediabench_lm.runs.manifest import (
    JudgeRequest,
    ReportOptions,
    RunRequest,
    read_manifest,
    write_manifest,
)
from pediabench_lm.runs.plan import Plan, make_plan, model_choice
from pediabench_lm.runs.resume import Resume
from pediabench_lm.runs.settings import RunSettings
from pediabench_lm.scoring.weights import DifficultyTable, table_weighting

_MOST_CAUSES = 5  # of failures, in one message


@dataclass(frozen=True)
class RunOutcome:
    """What `run_model` achieved: how many questions have a reply, and why the others have none."""

    folder: Path
    planned: int  # questions, after the limit or the sample, and the shard
    answered: int  # now or earlier
    failures: Mapping[str, str] = field(default_factory=dict)  # question id to cause
    stopped: str | None = None  # why the remaining questions were not asked
    wrote_folder: bool = True  # False in all but the first process of a multi-GPU run

    @property
    def missing(self) -> int:
        return self.planned - self.answered

    @property
    def problem(self) -> str | None:
        """Which questions have no reply and why, in words. None if all have one."""
        if not self.missing:
            return None
        by_cause: dict[str, list[str]] = {}
        for question_id, cause in sorted(self.failures.items()):
            by_cause.setdefault(cause, []).append(question_id)
        commonest = sorted(by_cause, key=lambda cause: -len(by_cause[cause]))[:_MOST_CAUSES]
        early = ", since the run stopped after repeated failures" if self.stopped else ""
        return "\n".join(
            [
                f"{self.missing:,} of {self.planned:,} questions have no reply{early}.",
                *(f"  {list_some(by_cause[cause])}: {cause}" for cause in commonest),
                "They are left missing, and the same command asks only for those.",
            ]
        )


def run_model(
    settings: RunSettings,
    *,
    table: DifficultyTable | None = None,
    judge: JudgeSettings | None = None,
    progress: Progress | None = None,
    notify: Notify | None = None,
    report: ReportOptions | None = None,
) -> RunOutcome:
    """Ask the model each question that the folder has no reply to.

    The global random generators, and a ready model's train or eval mode, are left as they were.

    Args:
        settings: The model, the questions and the folder.
        table: Becomes the run's default weights.
        judge: Is checked before the model loads, and stored with the run's settings.
        progress: Gets (done, total, stage) for each stage.
        notify: Gets each warning as it arises.
        report: Is stored, so that `pediabench run --out` writes the same report.
    """
    progress, notify = progress or ignore, notify or ignore
    with own_generators():
        plan = make_plan(settings)
        if table:
            table_weighting(table, plan.questions, plan.data)  # refuses one that does not fit
        choice = model_choice(settings)
        with hold_folder(settings.folder):
            run = PlannedRun(plan, choice, table, progress, notify, judge=judge, report=report)
            if judge and leads() and any(kind in JUDGED_TYPES for kind in plan.specs):
                from pediabench_lm.judge.grading import check_judge  # slow to import

                check_judge(judge)
            outcome = run.lead() if leads() else run.follow()
    free_accelerator()
    return outcome


def hold_folder(folder: Path) -> AbstractContextManager[None]:
    """Lock the folder, in the one process that writes to it."""
    return locked(folder) if leads() else nullcontext()


def check_folder(
    plan: Plan,
    choice: ModelChoice,
    judge: JudgeSettings | None = None,
    report: ReportOptions | None = None,
) -> Resume:
    """Read the folder, and refuse one that holds another run. Nothing is written."""
    settings = plan.settings
    request = RunRequest(
        **settings.stored,
        model=choice.info,
        chat_template=settings.apply_chat_template,
        gen_kwargs=settings.generation_overrides,
        prompts=plan.style,
        judge=JudgeRequest(**judge.to_store()) if judge else None,
        report=report,
    )
    return Resume(plan, request)


def leads() -> bool:
    """Whether this process writes the folder.

    accelerate and torchrun start one process for each GPU, and only the first one writes.
    """
    return os.environ.get("RANK", "0") == "0" or "LOCAL_RANK" not in os.environ


class PlannedRun:
    """Carries out a plan. Making one checks that the folder can take it."""

    def __init__(
        self,
        plan: Plan,
        choice: ModelChoice,
        table: DifficultyTable | None,
        progress: Progress,
        notify: Notify,
        load: Callable[[Notify], AbstractContextManager[Model]] | None = None,
        judge: JudgeSettings | None = None,
        report: ReportOptions | None = None,
    ) -> None:
        """`load` is for a caller that keeps the model loaded afterwards."""
        self._plan, self._choice, self._table = plan, choice, table
        self._progress, self._notify = progress, notify
        self._folder, self._planned = plan.settings.folder, len(plan.questions)
        self._resume = check_folder(plan, choice, judge, report)
        info, generation = choice.info, plan.settings.generation_overrides
        steps = model_steps(info.backend, info.arguments, generation)
        remember(self._folder, steps | judge_steps(judge))
        for notice in plan.own.notices if plan.own else ():  # before anything is paid for
            notify(notice)
        earlier = self._resume.run
        if not table and earlier and earlier.table:
            table_weighting(earlier.table, plan.questions, plan.data)  # a folder may outgrow it
        self._stored = earlier.replies if earlier else {}
        self.has_replies = earlier is not None
        self.dtype = self._resume.dtype
        self._load = load or partial(choice.load, dtype=self.dtype)
        self._kept = self._resume.kept
        self._is_done = self.has_replies and all(q.id in self._kept for q in plan.questions)

    def lead(self) -> RunOutcome:
        """Ask the missing questions and store the replies, as the process that writes."""
        if self._is_done:
            self._check_finished()
            self._resume.record_unchanged()
            self._keep_table_and_warn(self._resume.notices)
            return RunOutcome(self._folder, self._planned, self._planned)
        with self._load(self._notify) as model:
            requests = self._requests(model)
            check_requests(model, requests)
            if self._choice.is_opaque:  # only its replies can show whether it has changed
                ask_again(model, requests, self._kept)
            self._expect_names(model)
            notices = self._resume.record(self._provenance(model), self._plan.questions)
            self._keep_table_and_warn([*notices, *self._shard_notices(model)])
            with ReplyLog(self._folder, self._stored) as log:
                collector = Collector(
                    model,
                    store_reply=log.append,
                    store_notice=partial(_store_notice, self._folder),
                    progress=self._progress,
                    notify=self._notify,
                    store_settings=self._resume.record_settings_used,
                )
                collector.collect(requests, self._kept)
        answered = sum(q.id in self._stored or q.id in log.added for q in self._plan.questions)
        return RunOutcome(
            self._folder, self._planned, answered, collector.failures, collector.stopped
        )

    def follow(self) -> RunOutcome:
        """Ask this process's share of the questions in a multi-GPU run, and write nothing."""
        if not self._is_done:
            with self._load(ignore) as model:
                # Calls to a server are not shared, and would be paid for once in each process.
                if not model.is_served:
                    collector = Collector(model, ignore, ignore, ignore, ignore)
                    collector.collect(self._requests(model), self._kept)
        return RunOutcome(self._folder, self._planned, self._planned, wrote_folder=False)

    def checked(self, model: Model) -> Model:
        """Return the model, or refuse it if it is not the folder's.

        Call it before asking more: a run that had nothing to ask has not seen the model.
        """
        if self._is_done:
            self._expect_names(model)
            for notice in self._resume.check_loaded(self._provenance(model)):
                self._notify(notice)
        return model

    def _check_finished(self) -> None:
        """Refuse to pass a finished folder off as another model's, where only a call can tell."""
        assert self._resume.run
        stored = self._resume.run.provenance.model
        answers_to_any_name = not all(is_own_name(n, stored.name or "") for n in stored.served_as)
        if self._choice.is_opaque:
            with self._load(self._notify) as model:
                ask_again(model, self._requests(model), self._kept)
        elif answers_to_any_name and self._plan.questions:
            with self._load(self._notify) as model:
                self._expect_names(model)
                (request,) = requests_for(self._plan, self._plan.questions[:1], model)
                check_served_model(model, request, self._folder)

    def _requests(self, model: Model) -> list[Request]:
        return requests_for(self._plan, self._plan.questions, model)

    def _keep_table_and_warn(self, notices: Sequence[Message]) -> None:
        if self._table:
            self._resume.keep_table(self._table)
        for notice in notices:
            self._notify(notice)

    def _shard_notices(self, model: Model) -> list[Message]:
        """Name a format that this machine chose, before other shards spend hours in another."""
        dtype = model.info.arguments.get("dtype")
        is_chosen_here = dtype and not self.dtype and "dtype" not in self._choice.arguments
        is_shard = self._plan.settings.shard is not None
        return [Message("shard_dtype", dtype=dtype)] if is_shard and is_chosen_here else []

    def _expect_names(self, model: Model) -> None:
        """Expect the stored served names, so that another model there cannot add replies."""
        if self._resume.run:
            model.names.known = self._resume.run.provenance.model.served_as

    def _provenance(self, model: Model) -> Provenance:
        template = model.template_use(self._plan.settings.system_instruction)
        planned = self._plan.provenance(model.info, model.is_chat, template)
        return planned.model_copy(update={"versions": model.versions})


def ignore(*_: object) -> None:
    """Do nothing, as a callback that is not wanted."""


def requests_for(plan: Plan, questions: Sequence[Question], model: Model) -> list[Request]:
    """Build the requests for some questions, and explain a chat template that fails."""
    try:
        return [plan.request(question, model) for question in questions]
    except PediaBenchError:
        raise
    except Exception as error:  # a template is the model's own code
        cause = describe_error(error, model.secrets).rstrip(".")
        raise InputError(
            f"The chat template failed: {cause}. Try `apply_chat_template=False`."
        ) from None


def _store_notice(folder: Path, notice: Message) -> None:
    manifest = read_manifest(folder)
    noted = manifest.provenance.with_notes(notice)
    write_manifest(folder, manifest.model_copy(update={"provenance": noted}))
