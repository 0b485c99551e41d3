"""What a run may tell the public. Text is dropped unless it is known to be harmless."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pediabench_lm.core.judge_check import JudgeCheck
from pediabench_lm.core.provenance import (
    NAMING_ARGUMENTS,
    OPERATIONAL_ARGUMENTS,
    ModelInfo,
    TaskSetup,
)
from pediabench_lm.core.records import JudgeIdentity, Verdict
from pediabench_lm.scoring.difficulty import DifficultyTable

_WORD = re.compile(r"[\w.+-]{1,80}")
_HUB_NAME = re.compile(r"[A-Za-z0-9][\w-]*/[A-Za-z0-9][\w.:-]*", re.ASCII)
# The settings whose text is one of a few known words. Numbers and switches need no list.
_WORD_SETTINGS = frozenset(
    {
        "bnb_4bit_compute_dtype",
        "bnb_4bit_quant_type",
        "dtype",
        "effort",
        "kv_cache_dtype",
        "quantization",
        "reasoning_effort",
        "revision",
        "type",
    }
)
_SETTING_DEPTH = 3


def public_name(name: str, *, may_be_hub_name: bool = True) -> str:
    """A model's name without the folders or the host before it."""
    # Path.exists would raise for a name that is too long.
    if may_be_hub_name and _HUB_NAME.fullmatch(name) and not os.path.exists(name):  # noqa: PTH110
        return name
    parts = re.split(r"[\\/]", re.sub(r"^.*://[^/]*|^[A-Za-z]:", "", name).rstrip("\\/"))
    return parts[-1] or "unnamed"


def public_model(model: ModelInfo) -> ModelInfo:
    # "runs/step-9" and "owner/model" look alike, but weights from the Hub have a revision.
    on_hub = bool(model.revision) or "model" in model.arguments
    names = {
        key: public_name(str(model.arguments[key]), may_be_hub_name=on_hub)
        for key in NAMING_ARGUMENTS
        if model.arguments.get(key)
    }
    return ModelInfo(
        name=model.name and public_name(model.name, may_be_hub_name=on_hub),
        backend=_word(model.backend),
        revision=_word(model.revision),
        arguments=dict(sorted((_public_settings(model.arguments) | names).items())),
    )


def public_setup(setup: TaskSetup) -> TaskSetup:
    if setup.by_likelihood:
        return setup
    stops = {"until": setup.generation.get("until", [])}
    return setup.model_copy(update={"generation": stops | _public_settings(setup.generation)})


def public_versions(versions: Mapping[str, str]) -> dict[str, str]:
    return {name: versions[name] for name in sorted(versions) if _word(versions[name])}


def public_judge(judge: JudgeIdentity) -> JudgeIdentity:
    return replace(
        judge,
        models=tuple(map(public_name, judge.models)),
        fallback=judge.fallback and public_name(judge.fallback),
        settings={name: value for name, value in judge.settings.items() if _word(value)},
    )


def public_verdict(verdict: Verdict) -> Verdict:
    """Without the reason, which may quote the reference."""
    jury_scores = {
        " for ".join(map(public_name, seat.split(" for "))): float(score)
        for seat, score in verdict.jury_scores.items()
    }
    sub_scores = {name: float(score) for name, score in verdict.sub_scores.items()}
    score, judge = float(verdict.score), public_name(verdict.judge)
    return Verdict(score, judge, "", sub_scores, jury_scores, (), verdict.marks, verdict.harmful)


def public_check(check: JudgeCheck) -> JudgeCheck:
    return check.model_copy(update={"judge": public_judge(check.judge), "origin": None})


def public_table(table: DifficultyTable) -> DifficultyTable:
    """The same weights and fingerprint. Panel names may be folders, and warnings repeat them."""
    panel = tuple(
        model.model_copy(update={"name": f"panel model {number}"})
        for number, model in enumerate(table.panel, 1)
    )
    return table.model_copy(update={"panel": panel, "warnings": ()})


def _word(text: str | None) -> str | None:
    return text if text and _WORD.fullmatch(text) else None


def _public_settings(settings: Mapping[str, Any], depth: int = _SETTING_DEPTH) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name, value in sorted(settings.items()):
        if name in OPERATIONAL_ARGUMENTS or not name.isidentifier():
            continue
        if isinstance(value, Mapping):
            if depth and (inner := _public_settings(value, depth - 1)):
                kept[name] = inner
        elif isinstance(value, int | float) or (name in _WORD_SETTINGS and _word(str(value))):
            kept[name] = value
    return kept
