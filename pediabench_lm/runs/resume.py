"""Starting a run in a folder that is new, or holds earlier work under the same conditions."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pediabench_lm.core.conditions import POLICY, Conditions
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import write_jsonl
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance, TaskSetup
from pediabench_lm.core.records import Question, QuestionType, Reply
from pediabench_lm.core.text import list_some
from pediabench_lm.dataset.convert import to_document
from pediabench_lm.dataset.prompts import PromptStyle
from pediabench_lm.runs.folder import QUESTIONS, TABLE, log_files, read_replies_and_grades
from pediabench_lm.runs.manifest import (
    MANIFEST,
    Manifest,
    RunRequest,
    is_run_folder,
    read_manifest,
    write_manifest,
)
from pediabench_lm.runs.plan import Plan, without_our_stops
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.weights import DifficultyTable, write_table

_MOST_SHOWN = 3  # differences


class Resume:
    """Checks that a folder can take a run, and keeps its manifest up to date.

    It checks twice: before the model loads, and again once the model's defaults are known.
    """

    def __init__(self, plan: Plan, request: RunRequest) -> None:
        self._folder = folder = plan.settings.folder
        self._own = plan.own
        self._request = request  # as it will be stored
        self._is_smaller = False  # than the size that the folder has grown to
        self._earlier: Manifest | None = None  # if the folder holds replies
        self.run: Run | None = None  # those replies
        self.dtype: str | None = None  # a folder continues in the format that it began with
        self.notices: list[Message] = []  # about what has changed, though the run may go on
        if not is_run_folder(folder):
            _check_names_are_free(folder)
            return
        manifest = read_manifest(folder)
        before = manifest.request
        if not before:
            raise InputError(f"{folder} holds a report on other replies. Choose another `out`.")
        chat = plan.settings.apply_chat_template
        if chat is None:  # it is left to the model, so the folder says whether it has a template
            chat = any(setup.chat_template for setup in manifest.provenance.setups.values())
        planned = plan.provenance(request.model, chat)
        manifest = _with_limits_of(planned, manifest)
        run = read_replies_and_grades(folder, manifest)
        if not (run.replies or run.provenance.failed):
            return  # a run that got no reply, as with a mistyped address, holds nothing to keep
        self.run, self._earlier = run, manifest

        self._is_smaller = request.size in before.grown_from
        # Shards cannot grow: they would divide the larger set otherwise.
        grows = request.holds(before) and request.size != before.size and not planned.shards
        size, grown_from = request.size, before.grown_from
        if self._is_smaller:
            size = before.size  # the folder stays at its largest size
        elif grows:
            grown_from = (*grown_from, before.size)
        self._request = request.model_copy(update={**dict(size), "grown_from": grown_from})
        if grows or self._is_smaller:  # the other size is then no difference to refuse
            before = before.model_copy(update=dict(request.size))

        stored = _before_loading(_as_asked(manifest))
        self.dtype = stored.model.arguments.get("dtype")
        self.notices = self._check(
            _conditions(stored, before, self.dtype), _conditions(planned, request, self.dtype)
        )
        _check_examples(folder, before.prompts, plan)

    @cached_property
    def kept(self) -> dict[str, Reply]:
        """The replies that are not asked for again. A provider's filter may be off by now."""
        replies = self.run.replies if self.run else {}
        return {key: reply for key, reply in replies.items() if reply.finish != "blocked"}

    def record(self, loaded: Provenance, questions: Iterable[Question]) -> list[Message]:
        """Write the manifest, now that the model is loaded. Returns this start's warnings."""
        manifest, notices = Manifest(provenance=loaded, request=self._request), []
        if self._earlier and self._earlier.request:
            notices = self.check_loaded(loaded)
            stored = self._earlier.provenance
            setups = {
                kind: self._continued_setup(kind, setup) for kind, setup in loaded.setups.items()
            }
            provenance = stored.model_copy(update={"setups": setups}).with_notes(*notices)
            asked = {k: loaded.setups[k].generation for k in self._earlier.request.generation}
            request = self._request.model_copy(update={"generation": asked, **self._last_given()})
            manifest = self._earlier.model_copy(
                update={"provenance": provenance, "request": request}
            )
        write_manifest(self._folder, manifest)
        if self._own:  # all of them, so that the run can grow and be repeated
            write_jsonl(self._folder / QUESTIONS, map(to_document, self._own.questions))
        elif not self._earlier:  # a start that got no reply may have left other questions
            (self._folder / QUESTIONS).unlink(missing_ok=True)
        # The demo set is ours to store, so these folders outlive any change to it.
        if loaded.data.edition == "demo" and not self._is_smaller:
            write_jsonl(self._folder / QUESTIONS, map(to_document, questions))
        return notices

    def record_settings_used(self, kind: QuestionType, used: Mapping[str, Any]) -> None:
        """Record that a server took other sampling settings than were asked for.

        The request keeps the ones that were asked for, so that the same command still continues.
        """
        manifest = read_manifest(self._folder)
        setup, request = manifest.provenance.setups[kind], manifest.request
        assert request
        if _sampling(used) == _sampling(setup.generation):
            return
        update: dict[str, Any] = {"generation": dict(used)}
        if self.run and self.run.answers(kind):
            update["mixed"] = tuple(sorted({*setup.mixed, "sampling"}))
        asked = {kind: setup.generation, **request.generation}
        setups = {**manifest.provenance.setups, kind: setup.model_copy(update=update)}
        changes = {
            "provenance": manifest.provenance.model_copy(update={"setups": setups}),
            "request": request.model_copy(update={"generation": asked}),
        }
        write_manifest(self._folder, manifest.model_copy(update=changes))

    def check_loaded(self, loaded: Provenance) -> list[Message]:
        """Refuse a model that is not the folder's, now that its defaults are known."""
        stored = _as_asked(self._earlier) if self._earlier else loaded
        return self._check(
            Conditions.of(stored, stored.setups), Conditions.of(loaded, loaded.setups)
        )

    def record_unchanged(self) -> None:
        """Write the manifest of a run with nothing to ask, without any key stored earlier."""
        if self._earlier and self._earlier.request:
            request = self._earlier.request.model_copy(update=self._last_given())
            write_manifest(self._folder, self._earlier.model_copy(update={"request": request}))

    def keep_table(self, table: DifficultyTable) -> None:
        """Store a difficulty table as the run's default weights."""
        write_table(table, self._folder / TABLE)
        manifest = read_manifest(self._folder)
        write_manifest(self._folder, manifest.model_copy(update={"has_table": True}))

    def _last_given(self) -> dict[str, Any]:
        """Return the judge and the report's options: those given now, or else the stored."""
        assert self._earlier and self._earlier.request
        now, before = self._request, self._earlier.request
        return {"judge": now.judge or before.judge, "report": now.report or before.report}

    def _continued_setup(self, kind: QuestionType, loaded: TaskSetup) -> TaskSetup:
        """Return the loaded model's setup, with the facts that only the folder knows."""
        assert self._earlier
        stored = self._earlier.provenance.setups[kind]
        kept: dict[str, Any] = {
            "old_limit": stored.old_limit,
            "mixed": stored.mixed,
            "generation": {**loaded.generation, **_sampling(stored.generation)},
        }
        if self._is_smaller:
            kept["sample"] = stored.sample
        return loaded.model_copy(update=kept)

    def _check(self, stored: Conditions, wanted: Conditions) -> list[Message]:
        """Refuse the differences that forbid resuming, and return warnings about the rest."""
        found = stored.diff(wanted, "resume")
        refused = [mismatch for mismatch in found if mismatch.effect == "STOP"]
        if refused:
            lines = []
            for mismatch in refused[:_MOST_SHOWN]:
                argument = POLICY[mismatch.name].argument
                hint = f" See {argument}." if argument else ""
                lines.append(f"  {mismatch.notice}{hint}")
            raise _other_settings_error(self._folder, lines)
        return [Message("resumed_with_change", difference=mismatch.notice) for mismatch in found]


def _check_names_are_free(folder: Path) -> None:
    taken = [name for name in (*log_files(), TABLE) if (folder / name).exists()]
    if taken:
        raise InputError(
            f"{folder} has no {MANIFEST}, and a run would replace its {list_some(taken)}. "
            "Choose another `out`."
        )


def _other_settings_error(folder: Path, differences: Iterable[str]) -> InputError:
    opening = f"{folder} holds a run with other settings (then, and now)."
    remedy = "Repeat those settings to continue it, or choose another `out`."
    return InputError("\n".join([opening, *differences, remedy]))


def _check_examples(folder: Path, stored: PromptStyle | None, plan: Plan) -> None:
    """Refuse another form of PA's examples, which no prompt's fingerprint would show."""
    has_examples = plan.settings.num_fewshot and QuestionType.PA in plan.specs
    if has_examples and stored and stored.pair_format != plan.style.pair_format:
        formats = f"{stored.pair_format}, and {plan.style.pair_format}"
        raise _other_settings_error(
            folder, [f"  Different pair_format: {formats}. See `prompt_style`."]
        )


def _sampling(generation: Mapping[str, Any]) -> dict[str, Any]:
    return {name: generation[name] for name in ("temperature", "do_sample") if name in generation}


def _with_limits_of(planned: Provenance, manifest: Manifest) -> Manifest:
    """Take an old default limit as the user's own if they now name it, so its cut replies stay."""
    setups = dict(manifest.provenance.setups)
    for kind, setup in setups.items():
        if kind not in planned.setups:
            continue
        limit = planned.setups[kind].generation.get("max_gen_toks")
        if setup.old_limit and limit and limit == setup.generation.get("max_gen_toks"):
            setups[kind] = setup.model_copy(update={"old_limit": False})
    provenance = manifest.provenance.model_copy(update={"setups": setups})
    return manifest.model_copy(update={"provenance": provenance})


def _as_asked(manifest: Manifest) -> Provenance:
    """Return the provenance with the settings that were asked for, and without old limits."""
    asked = manifest.request.generation if manifest.request else {}
    setups = {}
    for kind, setup in manifest.provenance.setups.items():
        generation = dict(asked.get(kind, setup.generation))
        if setup.old_limit:
            generation.pop("max_gen_toks", None)
        if setup.chat_template or setup.old_limit:
            generation = without_our_stops(generation)
        setups[kind] = setup.model_copy(update={"generation": generation, "mixed": ()})
    return manifest.provenance.model_copy(update={"setups": setups})


def _before_loading(stored: Provenance) -> Provenance:
    """Drop what a chat template does, which is not known before the model loads."""
    setups = {
        kind: setup.model_copy(update={"template": None}) for kind, setup in stored.setups.items()
    }
    return stored.model_copy(update={"setups": setups})


def _conditions(provenance: Provenance, request: RunRequest, dtype: str | None) -> Conditions:
    arguments = ({"dtype": dtype} if dtype else {}) | dict(request.model.arguments)
    model = request.model.model_copy(update={"arguments": arguments})
    given = provenance.model_copy(update={"model": model})
    # A condition that is None would not be compared.
    stored = {name: "" if value is None else value for name, value in request.settings.items()}
    del stored["system_instruction"]  # the provenance has it, also in older folders
    return Conditions.of(given, given.setups, **stored)
