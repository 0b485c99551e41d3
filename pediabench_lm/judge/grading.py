"""Grading a run's ES and CA replies, and saying beforehand what that will take."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from statistics import fmean

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    Mark,
    Progress,
    Question,
    Reply,
    Ungraded,
    Verdict,
)
from pediabench_lm.core.served_names import names_in
from pediabench_lm.core.text import comparable, estimate_tokens, fingerprint
from pediabench_lm.judge.panel import Job, Panel
from pediabench_lm.judge.reading import NOTHING, reading_task
from pediabench_lm.judge.rubric import load_rubric
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.scoring.caveats import verdict_notices
from pediabench_lm.scoring.rules import answer_in
from pediabench_lm.scoring.run import Judge, Run

Answers = Sequence[tuple[Question, Reply]]
Jobs = dict[str, list[Job]]  # by question id

_TOKENS_PER_VERDICT = 150
_WORST_FIRST: tuple[Mark, ...] = ("contradicted", "missed", "covered")


@dataclass(frozen=True)
class Grading:
    """The outcome for every answer, and what it took."""

    verdicts: dict[str, Verdict | Ungraded]  # by question id
    calls: int = 0  # requests made, retries included
    cached: int = 0  # verdicts that the cache already had
    input_tokens: int = 0
    output_tokens: int = 0
    warnings: list[Message] = field(default_factory=list)  # with counts of the verdicts' notices
    stopped: str | None = None  # the cause, when grading ended early

    @property
    def failures(self) -> dict[str, str]:
        """Why each answer that has no verdict has none, by question id."""
        return {
            key: verdict.reason
            for key, verdict in self.verdicts.items()
            if isinstance(verdict, Ungraded)
        }

    def __str__(self) -> str:
        return (
            f"{self.calls:,} calls, {self.input_tokens:,} input and "
            f"{self.output_tokens:,} output tokens; {self.cached:,} verdicts from the cache."
        )


@dataclass(frozen=True)
class CostEstimate:
    """What grading would take, without retries, a fallback or the judge's thinking."""

    calls: int
    cached: int
    empty: int  # answers that earn 0 without a call
    input_tokens: int
    output_tokens: int

    def __str__(self) -> str:
        return (
            f"Grading needs {self.calls:,} calls: about {self.input_tokens:,} input and "
            f"{self.output_tokens:,} output tokens, and more if the judge thinks first. "
            f"{self.cached:,} verdicts are cached, and {self.empty:,} empty answers need no call."
        )


def grade_answers(
    answers: Answers,
    settings: JudgeSettings,
    progress: Progress | None = None,
    *,
    trials: Mapping[str, int] | None = None,
    earlier: Iterable[Verdict] = (),
) -> Grading:
    """Grade ES and CA replies. What cannot be graded is Ungraded, and never 0.

    Each verdict is cached as it arrives, so the same call later asks only for what is missing.
    `progress` receives (done, total, note). `trials` numbers, by id, the answers that are to be
    graded again although the same text already has a verdict. `earlier` are the run's other
    verdicts by this judge: its server must still have the same model.
    """
    jobs = _grading_jobs(answers, settings, trials or {})
    panel = Panel(settings, earlier)
    panel.grade(_all_of(jobs), progress)
    verdicts: dict[str, Verdict | Ungraded] = {}
    for question, reply in answers:
        needed = jobs[question.id]
        verdicts[question.id] = _verdict_of(needed, panel) if needed else _zero_verdict(reply)
    return _grading(verdicts, panel)


def read_answers(
    answers: Answers,
    settings: JudgeSettings,
    progress: Progress | None = None,
    *,
    earlier: Iterable[Verdict] = (),
) -> Grading:
    """Ask which answer each ToF, MC or PA reply gives. A verdict's reason holds the judge's words.

    A jury reads an answer only if every juror reads the same. `earlier` is as for `grade_answers`.
    """
    jobs = _reading_jobs(answers, settings)
    panel = Panel(settings, earlier)
    panel.grade(_all_of(jobs), progress)
    return _grading({key: _agreed_reading(needed, panel) for key, needed in jobs.items()}, panel)


def estimate_cost(
    answers: Answers, settings: JudgeSettings, *, trials: Mapping[str, int] | None = None
) -> CostEstimate:
    """The dry run of `grade_answers`. Nothing is sent to a judge."""
    return _estimate(_grading_jobs(answers, settings, trials or {}), settings)


def estimate_reading_cost(answers: Answers, settings: JudgeSettings) -> CostEstimate:
    """The dry run of `read_answers`."""
    return _estimate(_reading_jobs(answers, settings), settings)


def check_judge(settings: JudgeSettings) -> None:
    """Raise PediaBenchError if the rubric, a key, a name or a server is at fault."""
    load_rubric(settings.rubric)
    with closing(Panel(settings)) as panel:
        for grader in panel.graders.values():
            with closing(grader):
                grader.check()


def judge_origin(settings: JudgeSettings, *, former: bool = False) -> str:
    """A fingerprint of what a judge's name does not show: its endpoints, or its local weights."""
    with closing(Panel(settings)) as panel:
        found = [
            grader.former_provenance() if former else grader.provenance()
            for grader in panel.graders.values()
        ]
    return fingerprint(sorted(map(fingerprint, found)))[:16]


def identify_judge(settings: JudgeSettings, run: Run | None = None) -> Judge:
    """The judge that these settings name.

    If the run has its grades from an earlier release, it keeps the origin that they have.
    """
    text = load_rubric(settings.rubric).full_text()
    judge = Judge(settings.identity(), judge_origin(settings), text)
    known = [earlier for earlier, _ in run.all_verdicts] if run else []
    if known and judge not in known:
        former = replace(judge, origin=judge_origin(settings, former=True))
        return former if former in known else judge
    return judge


def _estimate(jobs: Jobs, settings: JudgeSettings) -> CostEstimate:
    with closing(Panel(settings)) as panel:
        missing = panel.read_cache(_all_of(jobs))
        prompts = [panel.graders[job.juror].prompt(job.task) for job in missing]
    return CostEstimate(
        calls=len(missing),
        cached=len(panel.cached),
        empty=sum(not needed for needed in jobs.values()),
        input_tokens=round(sum(map(estimate_tokens, prompts))),
        output_tokens=0 if settings.backend == "hf" else _TOKENS_PER_VERDICT * len(missing),
    )


def _agreed_reading(jobs: list[Job], panel: Panel) -> Verdict | Ungraded:
    verdicts = []
    for job in jobs:
        verdict = _verdict_of([job], panel)
        if isinstance(verdict, Ungraded):
            return verdict
        verdicts.append(verdict)
    agreed = len({verdict.reason for verdict in verdicts}) == 1
    reading = verdicts[0] if agreed else Verdict(0, "jury", NOTHING)
    return replace(reading, served_as=names_in(verdicts))


def _all_of(jobs: Jobs) -> list[Job]:
    return [job for needed in jobs.values() for job in needed]


def _reading_jobs(answers: Answers, settings: JudgeSettings) -> Jobs:
    return {
        question.id: [Job(juror, reading_task(question, reply)) for juror in settings.jurors()]
        for question, reply in answers
    }


def _grading(verdicts: dict[str, Verdict | Ungraded], panel: Panel) -> Grading:
    return Grading(
        verdicts,
        calls=panel.usage.calls,
        cached=len(panel.cached),
        input_tokens=panel.usage.input_tokens,
        output_tokens=panel.usage.output_tokens,
        warnings=[*panel.cache.warnings, *verdict_notices(verdicts.values())],
        stopped=panel.stopped,
    )


def _grading_jobs(answers: Answers, settings: JudgeSettings, trials: Mapping[str, int]) -> Jobs:
    """A job for each juror and answer. A reply without an answer gets none."""
    rubric = load_rubric(settings.rubric)
    jurors = sorted(settings.jurors(), key=lambda juror: juror.name)
    jobs: Jobs = {}
    for question, reply in answers:
        if question.type not in JUDGED_TYPES or question.id in jobs:
            raise InputError(f"{question.id}: a judge takes ES and CA questions, each once.")
        jobs[question.id] = []
        answer = answer_in(reply)
        if answer:
            task = rubric.task(question, answer)
            jobs[question.id] = [Job(juror, task, trials.get(question.id, 0)) for juror in jurors]
    return jobs


def _zero_verdict(reply: Reply) -> Verdict:
    """The verdict on a reply without an answer, with the reason."""
    if reply.finish == "blocked":
        return Verdict(0.0, "rule", Message("zero_blocked").english)
    if reply.thinking or comparable(reply.text):
        return Verdict(0.0, "rule", Message("zero_only_thinking").english)
    return Verdict(0.0, "rule", Message("zero_empty").english)


def _verdict_of(jobs: list[Job], panel: Panel) -> Verdict | Ungraded:
    """One answer's verdict, once the panel has done its jobs. Every juror must have given one."""
    verdicts: dict[str, Verdict] = {}
    for job in jobs:
        outcome, name = panel.outcomes.get(job), job.juror.name
        if not isinstance(outcome, Verdict):
            cause = outcome.notice if outcome else Message("ungraded_not_asked")
            return Ungraded(Message("ungraded_by_judge", judge=name, cause=cause))
        if outcome.judge != name:
            notice = Message("judge_fallback_graded", fallback=outcome.judge, judge=name)
            outcome = replace(outcome, notices=(*outcome.notices, notice))
            name = f"{outcome.judge} for {name}"
        verdicts[name] = outcome
    if len(verdicts) == 1:
        return next(iter(verdicts.values()))
    return _jury_verdict(verdicts)


def _jury_verdict(verdicts: Mapping[str, Verdict]) -> Verdict:
    """The jurors' mean scores, and their majority on each mark. `verdicts` are by juror."""
    notices = [notice for verdict in verdicts.values() for notice in verdict.notices]
    served_as: dict[str, str] = {}
    for verdict in verdicts.values():
        served_as.update(verdict.served_as)
    flags = [verdict.harmful for verdict in verdicts.values() if verdict.harmful is not None]
    all_marks = zip(*(verdict.marks for verdict in verdicts.values()), strict=True)
    all_sub_scores = [verdict.sub_scores for verdict in verdicts.values()]
    return Verdict(
        score=fmean(verdict.score for verdict in verdicts.values()),
        judge="jury",
        reason="\n\n".join(f"{name}: {verdict.reason}" for name, verdict in verdicts.items()),
        sub_scores={
            name: fmean(sub_scores[name] for sub_scores in all_sub_scores)
            for name in all_sub_scores[0]
            if all(name in sub_scores for sub_scores in all_sub_scores)
        },
        jury_scores={name: verdict.score for name, verdict in verdicts.items()},
        notices=tuple(dict.fromkeys(notices)),
        # A tie goes against the answer.
        marks=tuple(max(_WORST_FIRST, key=marks.count) for marks in all_marks),
        harmful=fmean(flags) >= 0.5 if flags else None,
        served_as=served_as,
    )
