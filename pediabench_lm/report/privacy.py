"""What a run may tell the public. Text is dropped unless it is known to be harmless.

The settings follow a submission's rule. All other text is searched, since a warning or a judge's
name can hold a path too.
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
    return table.model_copy(update={"panel": panel, "notices": ()})


def _word(text: str | None) -> str | None:
    return text if text and _WORD.fullmatch(text) else None


def _public_settings(settings: Mapping[str, Any], depth: int = _SETTING_DEPTH) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name, value in sorted(settings.items()):
        if kind_of(name).role == "operation" or not name.isidentifier():
            continue
        if isinstance(value, Mapping):
            if depth and (inner := _public_settings(value, depth - 1)):
                kept[name] = inner
        elif isinstance(value, int | float) or (
            kind_of(name).privacy == "public" and _word(str(value))
        ):
            kept[name] = value
    return kept


Value = TypeVar("Value")

_REST = r"""[^\s'",;，；。)）]*"""
_URL = re.compile(rf"\b[a-z][a-z0-9+]*://{_REST}")
_ABSOLUTE_PATH = re.compile(rf"(?<![\w./])(?:[A-Za-z]:[\\/]|\\\\|~?/[^\s/]+/){_REST}")
_PATH_START = re.compile(r"[\w.:@~+-]*[\\/](?! )")
# Their values are a server's address, or any of the model's arguments.
_PRIVATE_CONDITIONS = {
    f"condition_{name}" for name in ("model", "server", "port", "checkpoint", "model_settings")
}


def public_scored(scored: ScoredRun) -> ScoredRun:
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


def _with_public_settings(cleaned: Provenance, original: Provenance) -> Provenance:
    given = original.model.arguments
    public = dict(public_model(original.model).arguments)
    public |= {key: _public_label(str(given[key])) for key in NAMING_ARGUMENTS if given.get(key)}
    setups = {}
    for kind, setup in original.setups.items():
        generation = _marked(setup.generation, public_setup(setup).generation)
        setups[kind] = setup.model_copy(update={"generation": generation})
    model = cleaned.model.model_copy(update={"arguments": _marked(given, public)})
    return cleaned.model_copy(update={"model": model, "setups": setups})


def _marked(settings: Mapping[str, Any], public: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that is left out keeps its name, or the methods would say that there was none."""
    marked: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            marked[name] = _marked(value, public.get(name, {}))
        elif name in public:
            marked[name] = public[name]
        elif not value or value == REDACTED or isinstance(value, int | float):
            marked[name] = value
        elif kind_of(name).role != "operation":
            marked[name] = "private"
    return marked


class Cleaner:
    def __init__(self, runs: Iterable[Run]) -> None:
        names = {name for run in runs for name in _names_in(run) if name}
        longest_first = sorted(names, key=lambda name: (-len(name), name))
        self._names = {name: _public_label(name) for name in longest_first}

    def clean(self, value: Value) -> Value:
        """A copy in which every text, at any depth, is public."""
        cleaned: Value = self._clean(value)
        return cleaned

    def _clean(self, value: Any) -> Any:
        if isinstance(value, Message):
            return self._notice(value)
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

    def _notice(self, notice: Message) -> Message:
        values = dict(notice.values)
        if notice.code == "different" and values["what"].code in _PRIVATE_CONDITIONS:
            return Message("different_in_private", what=values["what"])
        if type(values.get("file")) is str:  # it may have spaces, or be relative
            values["file"] = public_name(values["file"], may_be_hub_name=False)
        return Message(notice.code, **self._clean(values))

    def _text(self, text: str) -> str:
        for private, public in self._names.items():
            text = text.replace(private, public)
        text = _URL.sub("…", text)
        return _ABSOLUTE_PATH.sub(lambda path: public_name(path[0]), text)


def _names_in(run: Run) -> Iterator[str | None]:
    """The models that the run's outputs can name."""
    yield from (other.provenance.model.name for other in (run, *run.references))
    yield run.reader
    if judge := run.provenance.judge:
        yield from (*judge.models, judge.fallback)
    if run.table:
        yield from (model.name for model in run.table.panel)


def _public_label(name: str) -> str:
    """A path loses its folders. A name such as "GPT-4o w/ RAG" is no path."""
    return public_name(name) if _PATH_START.match(name) else name
