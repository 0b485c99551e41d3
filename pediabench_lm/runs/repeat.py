"""Reading a run's own settings from its folder, to continue it or to ask another model alike."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pediabench_lm.core.arguments import parse_arguments
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import FUNCTION, Provenance
from pediabench_lm.core.redaction import REDACTED, is_secret
from pediabench_lm.core.text import excerpt
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.consent import PLAIN_BACKENDS, judge_steps, model_steps, require_choice
from pediabench_lm.runs.manifest import ReportOptions, RunRequest, is_run_folder, read_manifest
from pediabench_lm.runs.settings import RunSettings


def is_asked_run(folder: Path) -> bool:
    """Whether `run` made the folder, and not `report`."""
    return is_run_folder(folder) and read_manifest(folder).request is not None


def settings_of(folder: str | Path, *, allow: Iterable[str] = (), **changes: Any) -> RunSettings:
    """Return the settings that continue a run.

    `changes` are fields of RunSettings, and replace the run's own. Only `model_args` and
    `gen_kwargs` are added to. With another `model` and `out`, the settings ask that model as the
    run's own was asked.

    Raises InputError if the folder would send a key or run code that this user did not choose.
    `allow` takes the names that this error gives.
    """
    return settings_and_judge_of(Path(folder), changes, allow, with_judge=False)[0]


def settings_and_judge_of(
    folder: Path, changes: Mapping[str, Any], allow: Iterable[str], *, with_judge: bool
) -> tuple[RunSettings, JudgeSettings | None]:
    """Like `settings_of`, and also return the judge that was last named, if it is wanted."""
    folder = folder.expanduser()
    provenance, request = _read(folder)
    settings = _settings(folder, provenance, request, dict(changes))
    judge = _judge(request) if with_judge else None

    # What the changes do without the folder is the user's own choice.
    given = RunSettings(
        folder, model_args=changes.get("model_args", {}), gen_kwargs=changes.get("gen_kwargs", {})
    )
    backend = None if "model" in changes else settings.model
    chosen = model_steps(None, given.model_arguments, given.generation_overrides)
    steps = model_steps(backend, settings.model_arguments, settings.generation_overrides)
    steps = {name: effect for name, effect in steps.items() if name not in chosen}
    require_choice(folder, steps | judge_steps(judge), allow)
    return settings, judge


def report_options_of(folder: Path) -> ReportOptions:
    """Return the options for the report that a run was last given."""
    _, request = _read(folder.expanduser())
    return request.report or ReportOptions()


def backend_of(folder: Path) -> str:
    """Return the backend that a run was asked through, or the default if that was a function."""
    _, request = _read(folder.expanduser())
    backend = request.model.backend
    if backend is None or backend == FUNCTION:
        return str(RunSettings.model)
    if backend not in PLAIN_BACKENDS:
        raise InputError(
            f"{folder} was asked through {excerpt(backend)}, which may send a key or run code. "
            "Name the backend yourself, with `model`."
        )
    return backend


def _settings(
    folder: Path, provenance: Provenance, request: RunRequest, changes: dict[str, Any]
) -> RunSettings:
    setup = next(iter(provenance.setups.values()))
    if setup.system_instruction and not request.system_instruction:
        _require(changes, "system_instruction", folder)
    if not request.prompts:
        _require(changes, "prompt_style", folder)
    own = RunSettings(
        **request.settings,
        out=folder,
        tasks=[setup.task for setup in provenance.setups.values()],
        demo=provenance.data.edition == "demo" and not changes.get("questions"),
        questions=folder if provenance.data.is_own and not changes.get("demo") else None,
        prompt_style=request.prompts or RunSettings.prompt_style,
        num_fewshot=setup.num_fewshot,
        apply_chat_template=request.chat_template,
        seed=RunSettings.seed if provenance.seed is None else provenance.seed,
    )
    changes["gen_kwargs"] = _stored_with_changes(request.gen_kwargs, changes, "gen_kwargs", folder)
    if "limit" in changes or "sample" in changes:
        changes = {"limit": None, "sample": None} | changes
    if "model" in changes:
        return replace(own, **changes)
    if request.model.backend == FUNCTION:
        raise InputError(f"The model of {folder} is a Python function. Continue the run in Python.")
    arguments = request.model.arguments
    changes["model_args"] = _stored_with_changes(arguments, changes, "model_args", folder)
    changes.setdefault("shard", provenance.shards.only if provenance.shards else None)
    return replace(own, model=request.model.backend, **changes)


def _judge(request: RunRequest) -> JudgeSettings | None:
    if not request.judge:
        return None
    if REDACTED in str([request.judge.url, request.judge.models, request.judge.fallback]):
        raise InputError(
            "A part of the judge's address was not stored, since it might be a key. Give the "
            "judge's options again."
        )
    hidden = _redacted_names(request.judge.extra_body)
    if hidden:
        raise InputError(
            f"The value of {hidden[0]} in the judge's extra body was not stored, since it might "
            "be a key. Give the judge's options again."
        )
    return JudgeSettings(**dict(request.judge))


def _read(folder: Path) -> tuple[Provenance, RunRequest]:
    manifest = read_manifest(folder) if is_run_folder(folder) else None
    if not (manifest and manifest.request):
        raise InputError(f"{folder} is no folder that `pediabench run` made. Give one that is.")
    return manifest.provenance, manifest.request


def _require(changes: Mapping[str, Any], name: str, folder: Path) -> None:
    if name not in changes:
        raise InputError(
            f"An older release made {folder}, and did not store `{name}`. Give it again."
        )


def _stored_with_changes(
    stored: Mapping[str, Any], changes: Mapping[str, Any], name: str, folder: Path
) -> dict[str, Any]:
    """Return stored arguments, with those that `changes[name]` gives on top.

    Keys are left out, since they were never stored. A server that needs one says how to give it.
    """
    given = parse_arguments(changes.get(name, {}), f"`{name}`")
    kept = {k: v for k, v in stored.items() if k not in given and not is_secret(k)}
    hidden = _redacted_names(kept)
    if hidden:
        raise InputError(
            f"{folder} does not hold the value of {hidden[0]}, since it might be a key. Give it "
            f"again in `{name}`."
        )
    return kept | given


def _redacted_names(settings: Mapping[str, Any]) -> list[str]:
    return [name for name, value in settings.items() if REDACTED in str(value)]
