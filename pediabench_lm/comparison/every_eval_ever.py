"""Runs as records of Every Eval Ever, the EvalEval Coalition's shared format for results."""

import re
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pediabench_lm.comparison.compare import Comparison, conditions_of
from pediabench_lm.comparison.labels import measure_name, notes_of
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import json_text, read_json
from pediabench_lm.core.formats import Json
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
from pediabench_lm.core.text import excerpt, fingerprint, list_some
from pediabench_lm.report.grid import english, one_line
from pediabench_lm.report.headline import caveat_labels, other_warnings, with_caveats
from pediabench_lm.report.score_tables import group_view
from pediabench_lm.scoring.intervals import CONFIDENCE, RESAMPLES
from pediabench_lm.scoring.paper import MEASURES, Score, out_of_100, score_of
from pediabench_lm.scoring.rules import totals_of
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun

_SCHEMA_VERSION = "0.3.0"
_FOLDER = "every_eval_ever/data"
_LIBRARY = "pediabench-lm"
_DATA_URL = "https://github.com/ACMISLab/PediaBench"
_UNKNOWN = "unknown"
_ID = re.compile(r"\w[\w.:+-]*/[\w.:+-]+")
# Folder names that the datastore or Windows keeps for itself.
_RESERVED = re.compile(r"data$|(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def ids_by_place(forms: Sequence[Comparison], model_ids: Mapping[str, str]) -> dict[int, str]:
    """Check the ids that the user gave by name, and return them by their runs' places.

    `forms` are one comparison with its private and its public names. Any of those may be used.
    """
    places: dict[str, int] = {}
    for form in reversed(forms):
        for names in (form.names, form.labels):
            places |= {name: place for place, name in enumerate(names)}
    for name, given in model_ids.items():
        if name not in places or not _ID.fullmatch(given):
            known = list_some([excerpt(known, 80) for known in forms[0].names], 10)
            raise InputError(
                f"{excerpt(f'{name}={given}', 80)} is no model id. Give NAME=DEVELOPER/MODEL, "
                f"where NAME is one of: {known}."
            )
    return {places[name]: given for name, given in model_ids.items()}


def records(
    comparison: Comparison, organization: str | None, ids: Mapping[int, str]
) -> dict[str, str]:
    """Write each scored run's JSON, by the path that the format's datastore gives it."""
    files = {}
    for place, (label, run) in enumerate(zip(comparison.labels, comparison.runs, strict=True)):
        model = _model(run.card.model or label, ids.get(place))
        results = list(_results(run))
        if results:
            # The format asks for a random name. This one is the same for the same results.
            unique = uuid.UUID(fingerprint(run.card.model_dump(mode="json"))[:32], version=4)
            folder = f"{_collection(run.card)}/{model['id'].replace(':', '_')}"
            record = _record(run.card, model, results, organization or _UNKNOWN)
            files[f"{_FOLDER}/{folder}/{unique}.json"] = json_text(record)
    return files


def written_to(folder: Path) -> list[str]:
    """List the records that this package has written in a folder, by their paths in it."""
    ours = []
    for path in (folder / _FOLDER).glob("*/*/*/*.json"):
        with suppress(InputError, KeyError, TypeError):
            if read_json(path)["eval_library"]["name"] == _LIBRARY:
                ours.append(path.relative_to(folder).as_posix())
    return ours


def _record(card: Scorecard, model: Json, results: list[Json], organization: str) -> Json:
    now = str(time.time())
    if card.provenance.model.backend:
        model = model | {"inference_engine": {"name": card.provenance.model.backend}}
    return {
        "schema_version": _SCHEMA_VERSION,
        "evaluation_id": f"{_collection(card)}/{model['id'].replace('/', '_')}/{now}",
        "retrieved_timestamp": now,
        "source_metadata": {
            "source_name": _LIBRARY,
            "source_type": "evaluation_run",
            "source_organization_name": organization,
            "evaluator_relationship": "other",
            "additional_details": {
                "caveats": ", ".join(caveat_labels(card)),
                "warnings": " ".join(other_warnings(card)),
            },
        },
        "eval_library": {
            "name": _LIBRARY,
            "version": card.scored_by,
            "additional_details": {"scoring_version": str(card.scoring_version)},
        },
        "model_info": model,
        "evaluation_results": results,
    }


def _model(name: str, given: str | None = None) -> Json:
    """Describe a model. A developer is never guessed: only an id such as Qwen/Qwen3-8B has one."""
    if given:
        chosen = given
    elif _ID.fullmatch(name):
        chosen = name
    else:
        chosen = f"{_UNKNOWN}/{Path(name).name}"
    developer, model = map(_folder_name, chosen.split("/", 1))
    return {
        "name": one_line(name),
        "id": f"{developer}/{model}",
        "developer": developer,
        "additional_details": {"deployment_type": _UNKNOWN, "model_availability": _UNKNOWN},
    }


def _folder_name(name: str) -> str:
    safe = re.sub(r"[^\w.:+-]+", "_", name)
    safe = safe.encode()[:200].decode(errors="ignore").strip(".")  # file systems count bytes
    return f"_{safe}" if not safe or _RESERVED.match(safe) else safe


def _collection(card: Scorecard) -> str:
    if card.provenance.data.is_own:  # results on two users' questions must not be joined
        return f"own-questions-{card.provenance.data.fingerprint}"
    return "pediabench" if card.edition == "official" else f"pediabench-{card.edition}"


def _results(scored: ScoredRun) -> Iterator[Json]:
    """Yield a result for each type, total and disease group that has a score."""
    card, view = scored.card, group_view(scored.card.groups)
    for measure in MEASURES:
        score = score_of(card, measure)
        if score:
            totalled = totals_of(card.provenance.data)
            kinds = (measure,) if isinstance(measure, QuestionType) else totalled[measure]
            count = sum(card.types[kind].questions for kind in kinds)
            yield _result(scored, f"{measure}", measure_name(measure).english, score, count, kinds)
    for row in view.rows:
        score = out_of_100(row.score, row.interval)
        if score:
            kinds = tuple(kind for kind in view.types if kind in card.groups[row.group].types)
            name = f"{row.group.english} ({', '.join(kind.label for kind in kinds)})"
            key = "_".join(["group", row.group, *kinds]).lower()
            yield _result(scored, key, name, score, row.questions, kinds)


def _result(
    scored: ScoredRun,
    key: str,
    name: str,
    score: Score,
    questions: int,
    kinds: tuple[QuestionType, ...],
) -> Json:
    """Describe one score. Readers join results by name and metric id, so both hold the caveats."""
    card, collection = scored.card, _collection(scored.card)
    metric: Json = {
        "metric_id": ".".join([collection, key, *(caveat.kind for caveat in card.caveats)]),
        "metric_name": with_caveats(name, card),
        "evaluation_description": " ".join(map(english, notes_of(card))),
        "metric_unit": "percent",
        "metric_parameters": {"weighting": card.weighting},
        "lower_is_better": False,
        "score_type": "continuous",
        "min_score": 0,
        "max_score": 100,
    }
    judge = card.provenance.judge
    if judge and judge.models and set(kinds) & set(JUDGED_TYPES):
        metric["llm_scoring"] = {
            "judges": [{"model_info": _model(juror)} for juror in judge.models],
            "input_prompt": f"The {_LIBRARY} rubric {judge.rubric}",
        }
    source = {"source_type": "url", "url": [_DATA_URL]}
    if card.edition != "official" or set(kinds) & set(card.provenance.unconfirmed_types):
        source = {"source_type": "other"}
    assert score.interval  # every measured score has one
    low, high = score.interval
    interval = {"lower": low, "upper": high, "confidence_level": CONFIDENCE}
    return {
        "evaluation_result_id": key,
        "evaluation_name": with_caveats(f"{collection}_{key}", card),
        "source_data": {"dataset_name": collection, **source},
        "metric_config": metric,
        "score_details": {
            "score": score.value,
            "uncertainty": {
                "confidence_interval": interval | {"method": "Bayesian bootstrap"},
                "num_samples": questions,
                "num_bootstrap_samples": RESAMPLES,
            },
        },
        "generation_config": _generation(scored, kinds),
    }


def _generation(scored: ScoredRun, kinds: tuple[QuestionType, ...]) -> Json:
    """Describe how some types were asked: the numbers that they share, and every condition."""
    conditions = conditions_of(scored)
    settings = []
    for kind in kinds:
        sampling = conditions.values.get(("sampling", kind))
        limit = {"max_tokens": conditions.values.get(("token_limit", kind))}
        settings.append(sampling | limit if isinstance(sampling, dict) else limit)
    shared = {}
    for name in ("temperature", "top_p", "top_k", "max_tokens"):
        value = settings[0].get(name)
        if type(value) in (int, float) and all(other.get(name) == value for other in settings):
            shared[name] = value
    details = {name: value.english for name, value in conditions.stated().items()}
    return {"generation_args": shared, "additional_details": details}
