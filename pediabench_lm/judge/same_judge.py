"""Finding which of a run's judges some settings name.

Servers such as llama.cpp answer to any name. So the same name and address are the same judge only
while the responses name the same model. Another model there is another judge, with its own grades.
"""

from collections.abc import Container, Mapping
from contextlib import closing
from dataclasses import replace

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import tell
from pediabench_lm.core.served_names import (
    NamesByJudge,
    has_other_model,
    is_own_name,
    model_behind,
    names_in,
    with_models,
    without_models,
)
from pediabench_lm.core.text import list_some
from pediabench_lm.judge.grading import identify_judge
from pediabench_lm.judge.panel import Panel
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.scoring.run import Judge, Run


def last_judge(settings: JudgeSettings, run: Run) -> Judge:
    """Return the judge as it was when it last graded this run. Nothing is sent to it."""
    named = identify_judge(settings, run)
    earlier = _served_before(named, run)
    return earlier[-1][0] if earlier else named


def present_judge(settings: JudgeSettings, run: Run) -> Judge:
    """Return the judge as it is now. If the run has its grades, one short call shows its model."""
    named = identify_judge(settings, run)
    earlier = _served_before(named, run)
    if not earlier:
        return named
    last, before = earlier[-1]
    now, problems = ask_names(settings, {juror for _, names in earlier for juror in names})
    # Grading checks each response's name, so only a run with nothing to grade has to stop.
    if not run.ungraded_by(last):
        work = "stored grades. To report those, run `pediabench report` without a judge."
        require_names(before, now, problems, work)
    for judge, names in reversed(earlier):
        if not has_other_model(names, now):
            return judge
    shown = {"now": list_some(list(now.values())), "before": list_some(list(before.values()))}
    tell(Message("judge_model_changed", **shown))
    models = {juror: model_behind(name, juror) for juror, name in now.items()}
    return replace(named, origin=with_models(named.origin, models))


def require_names(
    before: NamesByJudge, now: NamesByJudge, problems: Mapping[str, str], work: str
) -> None:
    """Raise if a server that answers to any name has not said which model it has now."""
    for juror, name in before.items():
        if juror not in now and not is_own_name(name, juror):
            problem = problems.get(juror, f"The server of {juror} did not name its model.")
            raise PediaBenchError(
                f"{problem} So it is not known whether that is still {name}, which gave the {work}"
            )


def _served_before(named: Judge, run: Run) -> list[tuple[Judge, NamesByJudge]]:
    """List the run's judges at this address whose grades name their models, the last one last."""
    found = []
    for judge, verdicts in run.all_verdicts:
        names = names_in(verdicts.values())
        if names and (judge.identity, without_models(judge.origin)) == (
            named.identity,
            named.origin,
        ):
            found.append((replace(named, origin=judge.origin), names))
    return found


def ask_names(
    settings: JudgeSettings, jurors: Container[str]
) -> tuple[NamesByJudge, dict[str, str]]:
    """Make one short call to each of these jurors. Return the names given, and the errors."""
    names, problems = {}, {}
    with closing(Panel(settings)) as panel:
        for juror, grader in panel.graders.items():
            if juror.name not in jurors:
                continue
            try:
                grader.check()
            except PediaBenchError as error:
                problems[juror.name] = str(error)
            if grader.names.known:
                names[juror.name] = grader.names.known[0]
    return names, problems
