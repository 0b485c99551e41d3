"""A run's own settings, read from its folder, to continue it or to ask another model alike."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pediabench_lm.core.arguments import parse_arguments
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.provenance import FUNCTION
from pediabench_lm.core.redaction import REDACTED, is_secret
from pediabench_lm.runs.manifest import (
    Manifest,
    ReportOptions,
    RunRequest,
    is_run_folder,
    read_manifest,
)
from pediabench_lm.runs.settings import RunSettings

if TYPE_CHECKING:
    from pediabench_lm.judge.settings import JudgeSettings


def is_asked_run(folder: Path) -> bool:
    """Whether `run` made the folder, and not `report`."""
    return is_run_folder(folder) and read_manifest(folder).request is not None


def settings_of(folder: str | Path, **changes: Any) -> RunSettings:
    """The settings that continue a run. `changes` are those of RunSettings, and outrank its own.

    Its `model_args` and `gen_kwargs` are added to. With another `model` and `out`, the settings ask
    that model as the run's own was asked.
    """
    folder = Path(folder).expanduser()
    manifest, request = _read(folder)
    origin = manifest.provenance
    setup = next(iter(origin.setups.values()))
    if setup.system_instruction and not request.system_instruction:
        _require(changes, "system_instruction", folder)
    if not request.prompts:
        _require(changes, "prompt_style", folder)
    own = RunSettings(
        **request.settings,
        out=folder,
        tasks=[setup.task for setup in origin.setups.values()],
        demo=origin.data.edition == "demo",
        prompt_style=request.prompts or RunSettings.prompt_style,
        num_fewshot=setup.num_fewshot,
        apply_chat_template=request.chat_template,
        seed=RunSettings.seed if origin.seed is None else origin.seed,
    )
    changes["gen_kwargs"] = _added(request.gen_kwargs, changes, "gen_kwargs", folder)
    if "limit" in changes or "sample" in changes:
        changes = {"limit": None, "sample": None} | changes
    if "model" in changes:
        return replace(own, **changes)
    if request.model.backend == FUNCTION:
        raise InputError(f"The model of {folder} is a Python function. Continue the run in Python.")
    # A folder may come from someone else, so it cannot allow a model's own code to run.
    arguments = {k: v for k, v in request.model.arguments.items() if k != "trust_remote_code"}
    changes["model_args"] = _added(arguments, changes, "model_args", folder)
    changes.setdefault("shard", origin.shards.only if origin.shards else None)
    return replace(own, model=request.model.backend, **changes)


def judge_of(folder: str | Path) -> "JudgeSettings | None":
    """The judge that was last named for a run."""
    from pediabench_lm.judge.settings import JudgeSettings

    stored = _read(Path(folder).expanduser())[1].judge
    if stored and (hidden := _hidden(stored.extra_body)):
        raise InputError(
            f"The value of {hidden[0]} in the judge's extra body was not stored, since it might "
            "be a key. Give the judge's options again."
        )
    return JudgeSettings(**dict(stored)) if stored else None


def report_options_of(folder: Path) -> ReportOptions:
    return _read(folder.expanduser())[1].report or ReportOptions()


def backend_of(folder: Path) -> str:
    """The backend that a run was asked through, or the default if that was a function."""
    backend = _read(folder.expanduser())[1].model.backend
    return str(RunSettings.model) if backend in (None, FUNCTION) else str(backend)


def _read(folder: Path) -> tuple[Manifest, RunRequest]:
    manifest = read_manifest(folder) if is_run_folder(folder) else None
    if not (manifest and manifest.request):
        raise InputError(f"{folder} is no folder that `pediabench run` made. Give one that is.")
    return manifest, manifest.request


def _require(changes: Mapping[str, Any], name: str, folder: Path) -> None:
    if name not in changes:
        raise InputError(
            f"An older release made {folder}, and did not store `{name}`. Give it again."
        )


def _added(
    stored: Mapping[str, Any], changes: Mapping[str, Any], name: str, folder: Path
) -> dict[str, Any]:
    """Keys were never stored. A server that needs one says how to give it."""
    given = parse_arguments(changes.get(name, {}), f"`{name}`")
    kept = {k: v for k, v in stored.items() if k not in given and not is_secret(k)}
    if hidden := _hidden(kept):
        raise InputError(
            f"{folder} does not hold the value of {hidden[0]}, since it might be a key. Give it "
            f"again in `{name}`."
        )
    return kept | given


def _hidden(settings: Mapping[str, Any]) -> list[str]:
    return [name for name, value in settings.items() if REDACTED in str(value)]
