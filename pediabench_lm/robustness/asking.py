"""Asking a sample of MC questions in other ways too, with the model loaded once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import Json
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Progress, Question, QuestionType, Reply
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.prompts import BUILT_IN_STYLES, load_prompt_style
from pediabench_lm.models.backend import Notify
from pediabench_lm.models.model import Model
from pediabench_lm.models.objects import free_accelerator, own_generators
from pediabench_lm.robustness.evidence import (
    Variant,
    VariantKey,
    VariantPlan,
    Variants,
    label_of,
    notice_record,
    variant_record,
)
from pediabench_lm.runs.asking import Collector, check_requests
from pediabench_lm.runs.folder import holds_own_questions
from pediabench_lm.runs.forecast import estimate_usage, sum_of_estimates
from pediabench_lm.runs.logs import Log, read_replies
from pediabench_lm.runs.manifest import is_run_folder, read_manifest
from pediabench_lm.runs.plan import Plan, make_plan, model_choice
from pediabench_lm.runs.run import (
    PlannedRun,
    RunOutcome,
    check_folder,
    hold_folder,
    ignore,
    leads,
    requests_for,
)
from pediabench_lm.runs.settings import RunSettings
from pediabench_lm.scoring.usage import Forecast, usage_of

_DEFAULT_SAMPLE = 200
_DEFAULT_REPEATS = 2
_MOST_REPEATS = 100
MC = QuestionType.MC

Styles = Sequence[str | Path] | str | Path | None


def run_robustness(
    settings: RunSettings,
    *,
    other_prompts: Styles = None,
    repeats: int | None = None,
    progress: Progress | None = None,
    notify: Notify | None = None,
) -> RunOutcome:
    """Ask a sample of MC questions as usual, with their options rotated, and without their stems.

    Only what the folder lacks is asked. `score(folder).card.robustness` then holds the figures, and
    `write_report` writes robustness.json. The outcome counts each way of asking as a question.

    Args:
        settings: As for `run_model`. `sample` counts MC questions, and is 200 by default. `tasks`
            may be pediabench_mc_ll. `out` may hold a run with these settings, which is then reused.
        other_prompts: Prompt styles to ask in too. By default, the other built-in ones.
        repeats: How many more times to ask each question. By default 2 if the model samples.
        progress: Gets (done, total, stage) for each stage.
        notify: Gets each warning as it arises.
    """
    progress = progress or ignore
    notify = notify if notify and leads() else ignore
    with own_generators():
        checks = _Checks.of(settings, other_prompts, repeats)
        choice, folder = model_choice(settings), settings.folder
        with hold_folder(folder), ExitStack() as loaded:
            # The model loads on first use, so a folder that lacks nothing never loads it.
            model = cache(lambda: loaded.enter_context(choice.load(notify, run.dtype)))
            plan, stored = _within_stored_run(checks.plan), Variants.read(folder)
            run = PlannedRun(plan, choice, None, progress, notify, lambda _: nullcontext(model()))
            if stored and not run.has_replies:
                raise InputError(
                    f"{folder} holds {Variants.file} but no run. Choose another `out`."
                )
            outcome = run.lead() if leads() else run.follow()
            if outcome.answered and not outcome.stopped:
                asking = _Asking(checks, stored, progress, notify)
                outcome = asking.complete(outcome, cache(lambda: run.checked(model())))
            model.cache_clear()  # or its memory could not be freed
    free_accelerator()
    return outcome


def forecast_robustness(
    settings: RunSettings, *, other_prompts: Styles = None, repeats: int | None = None
) -> Forecast:
    """Estimate what `run_robustness` still has to do. Nothing is called, loaded or written."""
    checks = _Checks.of(settings, other_prompts, repeats)
    run = check_folder(_within_stored_run(checks.plan), model_choice(settings)).run
    stored = Variants.read(settings.folder)
    usual = [(q, run.replies.get(q.id) if run else None) for q in checks.plan.questions]
    rounds = [(checks.plan, usual)]
    replies = stored.replies if stored else {}
    for part in checks.rounds(checks.variant_plan()):
        rounds.append((part.plan, [(q, replies.get(key)) for key, q in part.questions.items()]))
    needs, done = [], 0
    for plan, asked in rounds:
        answers = [(question, reply) for question, reply in asked if reply]
        done += len(answers)
        waiting = [question for question, reply in asked if not reply]
        if waiting:
            trial = usage_of(answers, run.provenance).types.get(MC) if run else None
            needs.append(
                estimate_usage(plan, waiting, [question for question, _ in answers], trial)
            )
    return Forecast({MC: sum_of_estimates(needs)} if needs else {}, done, None)


@dataclass(frozen=True)
class _Round:
    """Questions that are asked together."""

    title: str
    plan: Plan
    questions: dict[VariantKey, Question]  # as they are shown
    repeat: int = 0


@dataclass(frozen=True)
class _Checks:
    """The checks that the user asked for."""

    plan: Plan  # of the questions as usual
    prompts: Mapping[str, Plan]  # of the other prompts, by name
    repeats: int | None  # None for the default

    @classmethod
    def of(cls, settings: RunSettings, other_prompts: Styles, repeats: int | None) -> "_Checks":
        """Check the settings, and fill in the defaults."""
        if settings.limit or settings.shard:
            raise InputError("The robustness checks take `sample`, and no `limit` or `shard`.")
        if repeats is not None and not (type(repeats) is int and 0 <= repeats <= _MOST_REPEATS):
            raise InputError(f"`repeats` is {repeats!r}. Give 0 to {_MOST_REPEATS}.")
        tasks = "pediabench_mc" if settings.tasks == RunSettings.tasks else settings.tasks
        size = _DEFAULT_SAMPLE if settings.sample is None else settings.sample
        settings = replace(settings, tasks=tasks, sample=size)
        if not (settings.questions or settings.demo) and holds_own_questions(settings.folder):
            settings = replace(settings, questions=settings.folder)
        plan = make_plan(settings)
        if list(plan.specs) != [MC]:
            raise InputError("Give pediabench_mc or pediabench_mc_ll for `tasks`, and no other.")
        by_likelihood = plan.specs[MC].by_likelihood
        if repeats and by_likelihood:
            raise InputError("Likelihoods are the same each time. Drop `repeats`.")
        if other_prompts is None:
            other_prompts = [
                name
                for name in BUILT_IN_STYLES
                if not (by_likelihood and load_prompt_style(name).reasons_first(MC))
            ]
        styles = [other_prompts] if isinstance(other_prompts, str | Path) else other_prompts
        others = (make_plan(replace(settings, prompt_style=style)) for style in styles)
        prompts = {_prompt_name(other): other for other in others}
        prompts.pop(_prompt_name(plan), None)
        return cls(plan, prompts, repeats)

    def variant_plan(self) -> VariantPlan:
        """What is to be asked, in the form that the folder stores."""
        folder, generation = self.plan.settings.folder, self.plan.specs[MC].generation
        setup = read_manifest(folder).provenance.setups.get(MC) if is_run_folder(folder) else None
        if setup:
            generation = {**generation, **setup.generation}  # a server may refuse temperature 0
        usual = _DEFAULT_REPEATS if generation.get("do_sample") else 0
        return VariantPlan(
            questions=tuple(question.id for question in self.plan.questions),
            prompts=tuple(self.prompts),
            repeats=usual if self.repeats is None else self.repeats,
        )

    def rounds(self, asked: VariantPlan) -> Iterator[_Round]:
        """Group the variants. A question's rotations go together, so an engine can share work."""
        rounds: dict[Variant, _Round] = {}
        for question in self.plan.questions:
            for variant in asked.variants(question):
                kind = Variant("shuffled") if variant.check == "shuffled" else variant
                if kind not in rounds:
                    rounds[kind] = self._round(kind)
                rounds[kind].questions[question.id, variant] = variant.of(question)
        yield from rounds.values()

    def _round(self, kind: Variant) -> _Round:
        if kind.check == "prompt":
            return _Round(f"Prompt {kind.name}", self.prompts[kind.name], {})
        if kind.check == "repeat":
            return _Round(f"Repeat {kind.name}", self.plan, {}, int(kind.name))
        return _Round("Without stems" if kind.check == "no_stem" else "Shuffled", self.plan, {})


class _Asking:
    """Asks for the variants that a folder lacks."""

    def __init__(
        self, checks: _Checks, stored: Variants | None, progress: Progress, notify: Notify
    ) -> None:
        self._checks, self._progress, self._notify = checks, progress, notify
        self._stored_plan = stored.plan if stored else None
        replies = stored.replies if stored else {}
        self._answered = {label_of(key) for key, r in replies.items() if r.finish != "blocked"}

    def complete(self, outcome: RunOutcome, load: Callable[[], Model]) -> RunOutcome:
        """Ask each round that lacks replies, and add its counts to the usual questions' outcome."""
        asked = self._checks.variant_plan()
        rounds = list(self._checks.rounds(asked))
        failures, stopped = dict(outcome.failures), None
        with Log(outcome.folder / Variants.file) if leads() else nullcontext() as log:
            store = log.add if log else ignore
            if asked != self._stored_plan:
                store(asked.model_dump(mode="json"))
            for part in rounds:
                if stopped or self._answered.issuperset(map(label_of, part.questions)):
                    continue
                if leads() or not load().is_served:  # or each process would pay for every call
                    collector = self._ask(part, load(), store)
                    failures, stopped = failures | collector.failures, collector.stopped
        labels = [label_of(key) for part in rounds for key in part.questions]
        return replace(
            outcome,
            planned=outcome.planned + len(labels),
            answered=outcome.answered + len(self._answered.intersection(labels)),
            failures=failures,
            stopped=stopped,
        )

    def _ask(self, part: _Round, model: Model, store: Callable[[Json], None]) -> Collector:
        """Ask one round. Requests go by their labels, since a question may occur several times."""
        keys = {label_of(key): key for key in part.questions}
        plain = requests_for(part.plan, list(part.questions.values()), model)
        requests = [
            replace(request, question=replace(request.question, id=label))
            for label, request in zip(keys, plain, strict=True)
        ]

        def keep(label: str, reply: Reply) -> None:
            store(variant_record(*keys[label], reply))
            self._answered.add(label)

        def note(notice: Message) -> None:
            store(notice_record(notice))

        def progress(done: int, total: int, _: str) -> None:
            if leads():
                self._progress(done, total, part.title)

        check_requests(model, requests)
        collector = Collector(model, keep, note, progress, self._notify)
        with model.other_seed(part.plan.settings.seed, part.repeat, requests) as seeded:
            collector.collect(seeded, frozenset(self._answered))
        return collector


def _prompt_name(plan: Plan) -> str:
    """Name a prompt style with a fingerprint, so that an edited prompt or limit is asked anew."""
    asked = [plan.style.templates[MC], plan.generation(MC, chat=False).get("max_gen_toks")]
    return f"{plan.style.name} {fingerprint(asked)[:8]}"


def _within_stored_run(plan: Plan) -> Plan:
    """Take on a stored run's tasks and size, if it has replies to the whole sample.

    Such a run may hold more than the sample, and must stay as it is.
    """
    folder = plan.settings.folder
    manifest = read_manifest(folder) if is_run_folder(folder) else None
    if not (manifest and manifest.request):
        return plan
    answered = {line.id for _, line, _ in read_replies(folder)}
    others = [setup.task for kind, setup in manifest.provenance.setups.items() if kind is not MC]
    lacking = sum(question.id not in answered for question in plan.questions)
    if lacking:
        if answered and others:
            raise InputError(
                f"The run in {folder} has no reply to {lacking:,} of the {len(plan.questions):,} "
                "MC questions to check. Complete that run, give a smaller `sample`, or choose "
                "another `out`."
            )
        return plan
    tasks, request = [plan.specs[MC].name, *others], manifest.request
    whole = replace(plan.settings, tasks=tasks, sample=request.sample, limit=request.limit)
    return replace(make_plan(whole), questions=plan.questions)
