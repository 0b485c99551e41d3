"""Reading what earlier releases stored."""

from collections.abc import Mapping
from typing import Any

from pediabench_lm.core.formats import Json
from pediabench_lm.core.provenance import FUNCTION, ModelInfo, TaskSetup
from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.dataset.prompts import (
    BASE_MODEL_STOPS,
    BUILT_IN_STYLES,
    CUSTOM,
    FIRST_VERSION,
    load_prompt_style,
)

_OLD_REASONING_LIMIT = 8192
_OLD_DEFAULTS = {"until": list(BASE_MODEL_STOPS), "do_sample": False, "temperature": 0.0}
# Advice about limits and model objects, which no longer holds.
_RETIRED_NOTICES = {
    *("template_thinks", "model_thinks", "limit_before_answer", "only_thinking"),
    *("object_not_checked", "object_asked_again", "field_renamed", "stops_not_sent"),
}


def manifest_from_version_1(manifest: Json) -> Json:
    """Convert from version 1, which named the request's parts in English and kept one judge."""
    provenance, old = manifest["provenance"], manifest.get("request")
    flag = "--model_args "
    request = old
    if old:
        arguments = {k.removeprefix(flag): v for k, v in old.items() if k.startswith(flag)}
        model = ModelInfo.from_arguments(old["--model"], arguments, old.get("the model's files"))
        request = {
            "model": model.model_dump(),
            "limit": old.get("--limit"),
            "reasoning": old.get("--reasoning", False),
        }
    judge = {"identity": provenance.get("judge"), "origin": manifest.get("judge_origin")}
    # The warning about --difficulty-column was about one command, and not about the run.
    notes = [n for n in provenance.get("notes", ()) if not n.startswith("--difficulty-column has")]
    return manifest | {
        "provenance": provenance | {"notes": notes},
        "request": request,
        "judges": [judge] if judge["identity"] else [],
    }


def manifest_from_version_2(manifest: Json) -> Json:
    """Convert from version 2, which gave every model a fixed token limit and stored no prompts."""
    provenance, request = dict(manifest["provenance"]), manifest.get("request")
    model = provenance.get("model", {})
    arguments = dict(model.get("arguments", {}))
    setups = {
        kind: setup | {"old_limit": has_old_limit(QuestionType(kind), setup, arguments)}
        for kind, setup in provenance.get("setups", {}).items()
    }
    if model.get("backend") == FUNCTION:  # these settings never reached it
        unused = {"generation": {}, "by_likelihood": False, "old_limit": False}
        setups = {kind: setup | unused for kind, setup in setups.items()}
    if request and "enable_thinking" in arguments.keys() - request["model"].get("arguments", {}):
        switch = {"template": {"thinking": arguments.pop("enable_thinking")}}  # the run set it
        setups = {kind: setup | switch for kind, setup in setups.items()}
    provenance |= {"setups": setups, "model": model | {"arguments": arguments}}
    if "notices" in provenance:
        kept = (n for n in provenance["notices"] if n.get("code") not in _RETIRED_NOTICES)
        provenance["notices"] = list(kept)
    if request:
        request = request | _as_requested(request, setups)
    return manifest | {"provenance": provenance, "request": request}


def has_old_limit(kind: QuestionType, setup: Json, arguments: Mapping[str, Any]) -> bool:
    """Whether a task of version 1.0 gave its default limit to a model that ends its own turns."""
    generation = setup.get("generation") or {}
    if str(setup.get("task_version")) != FIRST_VERSION or "max_gen_toks" not in generation:
        return False
    if generation["max_gen_toks"] == _OLD_REASONING_LIMIT and not generation.get("until"):
        return True
    ends_turns = setup.get("chat_template") or arguments.get("think_end_token")
    return bool(ends_turns) and generation["max_gen_toks"] == _old_limit(kind, setup)


def is_old_fault(reply: Reply, setup: TaskSetup | None, backend: str | None) -> bool:
    """Whether an earlier release stored as a reply what is a missing question."""
    if setup is None or (reply.usage and reply.usage.limit):
        return False
    if setup.old_limit and (reply.finish == "cut_off" or reply.is_thinking):
        return True
    # An empty reply was a function's error, or a likelihood that was not finite.
    is_empty = not (reply.text.strip() or reply.thinking) and reply.finish != "blocked"
    return is_empty and (backend == FUNCTION or setup.by_likelihood)


def _old_limit(kind: QuestionType, setup: Json) -> int:
    name = setup["prompt_style"] if setup["prompt_style"] in BUILT_IN_STYLES else BUILT_IN_STYLES[0]
    return load_prompt_style(name, FIRST_VERSION).fixed_limit(kind)


def _as_requested(request: Json, setups: Mapping[str, Json]) -> Json:
    """Work out the options that the run was given, as far as its settings show them."""
    gen_kwargs: Json = {}
    for kind, setup in setups.items():
        asked = dict(request.get("generation", {}).get(kind) or setup.get("generation") or {})
        is_default = asked.get("max_gen_toks") == _old_limit(QuestionType(kind), setup)
        if setup["old_limit"] or is_default:
            del asked["max_gen_toks"]
        defaults = _OLD_DEFAULTS | ({"until": []} if request.get("reasoning") else {})
        gen_kwargs |= {k: v for k, v in asked.items() if k not in defaults or defaults[k] != v}
    first = next(iter(setups.values()), {"prompt_style": CUSTOM})
    is_built_in = first["prompt_style"] in BUILT_IN_STYLES
    style = load_prompt_style(first["prompt_style"], FIRST_VERSION) if is_built_in else None
    chat = None if first.get("chat_template") else False
    return {"gen_kwargs": gen_kwargs, "prompts": style, "chat_template": chat}
