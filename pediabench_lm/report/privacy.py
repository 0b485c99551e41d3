"""Making a run fit to publish, with no local path or server's address.

A setting is dropped unless it is known to be harmless, in a report as in a submission. All other
text is searched, since a warning or a judge's name can hold a path too.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel

from pediabench_lm.core.arguments import NAMING_ARGUMENTS, kind_of
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import JudgeCheck, ModelInfo, Provenance, TaskSetup
from pediabench_lm.core.records import JudgeIdentity, Verdict
from pediabench_lm.core.redaction import REDACTED
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import DifficultyTable

_WORD = re.compile(r"[\w.+-]{1,80}")
_HUB_NAME = re.compile(r"[A-Za-z0-9][\w-]*/[A-Za-z0-9][\w.:-]*", re.ASCII)
_SETTING_DEPTH = 3  # of nested settings; deeper ones are dropped

_TO_END_OF_WORD = r"""[^\s'",;，；。)）]*"""
_URL = re.compile(rf"\b[a-z][a-z0-9+]*://{_TO_END_OF_WORD}")
_ABSOLUTE_PATH = re.compile(rf"(?<![\w./])(?:[A-Za-z]:[\\/]|\\\\|~?/[^\s/]+/){_TO_END_OF_WORD}")
_PATH_START = re.compile(r"[\w.:@~+-]*[\\/](?! )")
# Their values are a server's address, or any of the model's arguments.
_PRIVATE_CONDITIONS = {
    f"condition_{name}" for name in ("model", "server", "port", "checkpoint", "model_settings")
}

Value = TypeVar("Value")


def public_scored(scored: ScoredRun) -> ScoredRun:
    """Return a copy of a scored run in which the settings and all text are fit to publish."""
    cleaner = Cleaner([scored.run])
    card = cleaner.clean(scored.card)
    provenance = _with_public_settings(card.provenance, scored.card.provenance)
    grades = tuple(
        replace(grade, verdict=cleaner.clean(grade.verdict)) if grade.verdict else grade
        for grade in scored.grades
    )
    return ScoredRun(
        replace(scored.run, provenance=provenance),
        grades,
        card.model_copy(update={"provenance": provenance}),
    )


def public_name(name: str, *, may_be_hub_name: bool = True) -> str:
    """Return a model's name without the folders or the host before it."""
    # Path.exists would raise for a name that is too long.
    if may_be_hub_name and _HUB_NAME.fullmatch(name) and not os.path.exists(name):  # noqa: PTH110
        return name
    path = re.sub(r"^.*://[^/]*|^[A-Za-z]:", "", name)  # without a host or a drive
    last_part = re.split(r"[\\/]", path.rstrip("\\/"))[-1]
    return last_part or "unnamed"


def public_model(model: ModelInfo) -> ModelInfo:
    """Keep a model's public name, and the arguments that are known to be harmless."""
    # "runs/step-9" and "owner/model" look alike, but weights from the Hub have a revision.
    on_hub = bool(model.revision) or "model" in model.arguments
    names = {
        key: public_name(str(model.arguments[key]), may_be_hub_name=on_hub)
        for key in NAMING_ARGUMENTS
        if model.arguments.get(key)
    }
    return ModelInfo(
        name=public_name(model.name, may_be_hub_name=on_hub) if model.name else model.name,
        backend=_if_word(model.backend),
        revision=_if_word(model.revision),
        arguments=dict(sorted((_public_settings(model.arguments) | names).items())),
    )


def public_setup(setup: TaskSetup) -> TaskSetup:
    """Keep a type's stop strings, and the generation settings that are known to be harmless."""
    if setup.by_likelihood:
        return setup
    stops = {"until": setup.generation.get("until", [])}
    return setup.model_copy(update={"generation": stops | _public_settings(setup.generation)})


def public_versions(versions: Mapping[str, str]) -> dict[str, str]:
    """Keep the software versions that are plain words."""
    return {name: versions[name] for name in sorted(versions) if _if_word(versions[name])}


def public_judge(judge: JudgeIdentity) -> JudgeIdentity:
    """Keep a judge's public names, and the settings that are plain words."""
    return replace(
        judge,
        models=tuple(map(public_name, judge.models)),
        fallback=public_name(judge.fallback) if judge.fallback else judge.fallback,
        settings={name: value for name, value in judge.settings.items() if _if_word(value)},
    )


def public_verdict(verdict: Verdict) -> Verdict:
    """Keep a verdict's grades and marks. Its reason goes, since it may quote the reference."""
    # A fallback that stood in for a juror is named "FALLBACK for JUROR".
    jury_scores = {
        " for ".join(map(public_name, seat.split(" for "))): float(score)
        for seat, score in verdict.jury_scores.items()
    }
    sub_scores = {name: float(score) for name, score in verdict.sub_scores.items()}
    score, judge = float(verdict.score), public_name(verdict.judge)
    return Verdict(score, judge, "", sub_scores, jury_scores, (), verdict.marks, verdict.harmful)


def public_check(check: JudgeCheck) -> JudgeCheck:
    """Keep a judge's check with the judge's public names, and without its origin."""
    return check.model_copy(update={"judge": public_judge(check.judge), "origin": None})


def public_table(table: DifficultyTable) -> DifficultyTable:
    """Keep the weights and fingerprint. Panel names may be folders, and warnings repeat them."""
    panel = tuple(
        model.model_copy(update={"name": f"panel model {number}"})
        for number, model in enumerate(table.panel, 1)
    )
    return table.model_copy(update={"panel": panel, "notices": ()})


class Cleaner:
    """Removes paths and addresses from text, and shortens the names of some runs' models."""

    def __init__(self, runs: Iterable[Run]) -> None:
        names = {name for run in runs for name in _names_in(run) if name}
        longest_first = sorted(names, key=lambda name: (-len(name), name))
        self._names = {name: _public_label(name) for name in longest_first}

    def clean(self, value: Value) -> Value:
        """Return a copy in which every text, at any depth, is public."""
        cleaned: Value = self._clean(value)
        return cleaned

    def _clean(self, value: Any) -> Any:
        if isinstance(value, Message):
            return self._message(value)
        if type(value) is str:
            return self._text(value)
        if type(value) in (list, tuple):
            return type(value)(map(self._clean, value))
        if isinstance(value, Mapping):
            return self._mapping(value)
        if isinstance(value, BaseModel):
            return value.model_copy(update={name: self._clean(part) for name, part in value})
        if is_dataclass(value) and not isinstance(value, type):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return replace(value, **self._mapping(parts))
        return value

    def _mapping(self, mapping: Mapping[Any, Any]) -> dict[Any, Any]:
        cleaned: dict[Any, Any] = {}
        for key, part in mapping.items():
            name = self._clean(key)
            if name in cleaned:  # two jurors whose folders end alike
                name = f"{name} #{len(cleaned) + 1}"
            cleaned[name] = self._clean(part)
        return cleaned

    def _message(self, message: Message) -> Message:
        values = dict(message.values)
        if message.code == "different" and values["what"].code in _PRIVATE_CONDITIONS:
            return Message("different_in_private", what=values["what"])
        if type(values.get("file")) is str:  # it may have spaces, or be relative
            values["file"] = public_name(values["file"], may_be_hub_name=False)
        return Message(message.code, **self._clean(values))

    def _text(self, text: str) -> str:
        for private, public in self._names.items():
            text = text.replace(private, public)
        text = _URL.sub("…", text)
        return _ABSOLUTE_PATH.sub(lambda path: public_name(path[0]), text)


def _with_public_settings(cleaned: Provenance, original: Provenance) -> Provenance:
    given = original.model.arguments
    public = dict(public_model(original.model).arguments)
    public |= {key: _public_label(str(given[key])) for key in NAMING_ARGUMENTS if given.get(key)}
    setups = {}
    for kind, setup in original.setups.items():
        generation = with_private_marked(setup.generation, public_setup(setup).generation)
        setups[kind] = setup.model_copy(update={"generation": generation})
    model = cleaned.model.model_copy(update={"arguments": with_private_marked(given, public)})
    return cleaned.model_copy(update={"model": model, "setups": setups})


def with_private_marked(
    settings: Mapping[str, Any], public: Mapping[str, Any], mark: str = "private"
) -> dict[str, Any]:
    """Put a mark in place of each value that is not in `public`.

    The setting keeps its name, or the methods would say that there was none.
    """
    marked: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            marked[name] = with_private_marked(value, public.get(name, {}), mark)
        elif name in public:
            marked[name] = public[name]
        elif not value or value == REDACTED or isinstance(value, int | float):
            marked[name] = value
        elif kind_of(name).role != "operation":
            marked[name] = mark
    return marked


def _public_settings(settings: Mapping[str, Any], depth: int = _SETTING_DEPTH) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name, value in sorted(settings.items()):
        kind = kind_of(name)
        if kind.role == "operation" or not name.isidentifier():
            continue
        if isinstance(value, Mapping):
            inner = _public_settings(value, depth - 1) if depth else {}
            if inner:
                kept[name] = inner
        elif isinstance(value, int | float) or (kind.privacy == "public" and _if_word(str(value))):
            kept[name] = value
    return kept


def _if_word(text: str | None) -> str | None:
    """Return the text if it is one short word, which can be no path or address."""
    return text if text and _WORD.fullmatch(text) else None


def _names_in(run: Run) -> Iterator[str | None]:
    """Yield the names of the models that the run's outputs can mention."""
    yield from (other.provenance.model.name for other in (run, *run.references))
    yield run.reader
    judge = run.provenance.judge
    if judge:
        yield from (*judge.models, judge.fallback)
    if run.table:
        yield from (model.name for model in run.table.panel)


def _public_label(name: str) -> str:
    """Remove a path's folders. A name such as "GPT-4o w/ RAG" is no path, and stays whole."""
    return public_name(name) if _PATH_START.match(name) else name
