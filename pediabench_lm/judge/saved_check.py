"""Keeping the result of a judge's check, and finding it again for that judge's runs."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import cache_folder, write_json
from pediabench_lm.core.formats import Document, read_document
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import AgreementResult, JudgeCheck, ProbeResult
from pediabench_lm.core.records import QuestionType, Ungraded, Verdict
from pediabench_lm.core.served_names import NamesByJudge, has_other_model, names_in, without_models
from pediabench_lm.core.text import fingerprint
from pediabench_lm.scoring.run import Judge, Run


class _SavedCheck(Document):
    check: JudgeCheck
    served_as: NamesByJudge = Field(default={})  # the models that were checked


def save_check(
    judge: Judge,
    probes: ProbeResult | None = None,
    agreement: Sequence[AgreementResult] = (),
    verdicts: Iterable[Verdict | Ungraded] = (),
) -> Path:
    """Add these results to the judge's earlier ones in the cache folder. Returns the file.

    `verdicts` are those behind the results. They show which model was checked.
    """
    path, names = _path_for(judge), names_in(verdicts)
    check = JudgeCheck(
        judge=judge.identity, origin=judge.origin, probes=probes, agreement=tuple(agreement)
    )
    try:
        check = _merged(_read_check(path, names), check)
    except InputError:  # damaged, or of a later release: the new result need not be lost for that
        path.replace(path.with_suffix(".unreadable"))
    write_json(path, _SavedCheck(check=check, served_as=names).model_dump(mode="json"))
    return path


def with_saved_check(run: Run) -> Run:
    """The run with its judge's check, from the cache folder or its own, and with no other's."""
    identity, check = run.provenance.judge, run.provenance.judge_check
    if check and (check.judge, check.origin) != (identity, run.judge_origin):
        check = None
    if identity and run.judge_origin:
        path = _path_for(Judge(identity, run.judge_origin))
        try:
            saved = _read_check(path, names_in(run.verdicts.values()))
            if saved:
                check = _merged(check, saved).model_copy(update={"origin": run.judge_origin})
        except InputError:
            run = run.with_notes(Message("judge_check_unreadable", name=path.name))
    return replace(run, provenance=run.provenance.model_copy(update={"judge_check": check}))


def _path_for(judge: Judge) -> Path:
    name = fingerprint([judge.identity.in_full(), without_models(judge.origin)])[:16]
    return cache_folder() / "judge-checks" / f"{name}.json"


def _read_check(path: Path, names: NamesByJudge) -> JudgeCheck | None:
    """Read a saved check, unless it is of another model at the same address."""
    if not os.path.exists(path):  # noqa: PTH110  Path.exists raises in an unreadable folder
        return None
    saved = read_document(_SavedCheck, path)
    return None if has_other_model(saved.served_as, names) else saved.check


def _merged(old: JudgeCheck | None, new: JudgeCheck) -> JudgeCheck:
    """Keep the best of each result: one on the official data, then the larger, then the newer."""
    if old is None:
        return new
    probes = sorted(
        filter(None, (old.probes, new.probes)), key=lambda p: (p.edition == "official", p.questions)
    )
    rows = sorted(
        (*old.agreement, *new.agreement), key=lambda r: (r.edition == "official", r.answers)
    )
    by_type = {row.type: row for row in rows}
    agreement = tuple(by_type[kind] for kind in QuestionType if kind in by_type)
    return new.model_copy(update={"probes": probes[-1] if probes else None, "agreement": agreement})
