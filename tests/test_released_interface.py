"""The flags, tasks and Python names that the manual shows. None may be taken away."""

import inspect
import json
import pkgutil
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

import pytest
import yaml

import pediabench_lm as pb
from tests.support.command import pediabench

SAMPLES = Path(__file__).parent / "stored" / "version-1"
RELEASED = json.loads((SAMPLES / "interface.json").read_bytes())


def listed_in_help(command):
    """Flags and subcommands: the first column of the help, without the descriptions."""
    finished = pediabench(*command.split()[1:], "--help")
    assert finished.code == 0, finished.text
    terms = re.findall(r"^  (-\S+(?: \S+)*)", finished.out, re.MULTILINE)
    commands = re.findall(r"^  (\S+)", finished.out.partition("Commands:")[2], re.MULTILINE)
    return {*re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(terms)), *commands}


def task_config(path):
    config = yaml.load(path.read_bytes(), yaml.BaseLoader)
    return (task_config(path.parent / config["include"]) if "include" in config else {}) | config


def tasks():
    """Each task's metrics, and each group's tasks."""
    folder = Path(pkgutil.resolve_name("pediabench_lm.harness.discovery:task_folder")())
    configs = [task_config(path) for path in sorted(folder.glob("[!_]*.yaml"))]
    groups = {c["group"]: c["task"] for c in configs if "group" in c}
    return groups | {
        c["task"]: [m["metric"] for m in c["metric_list"]] for c in configs if "group" not in c
    }


def parameters(function):
    """In order. `*name` is keyword-only, and `name=` has a default."""
    return [
        "*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def attributes(kind):
    fields = (name for base in kind.__mro__ for name in inspect.get_annotations(base))
    return {name for name in (*dir(kind), *fields) if not name.startswith("_")}


def results(folder):
    """What the functions return for a stored run that has weights, a jury and failed grades."""
    for name in ("run-messy", "run-weighted", "difficulty-with-warnings"):
        with zipfile.ZipFile(SAMPLES / f"{name}.zip") as archive:
            archive.extractall(folder / name)
    runs = [folder / "run-messy", folder / "run-weighted"]
    table = folder / "difficulty-with-warnings" / "difficulty.json"
    return {
        "score": [pb.score(run, difficulty=table) for run in runs],
        "write_report": [pb.write_report(runs[0], folder / "report", difficulty=table)],
        "compare": [pb.compare(runs)],
        "calibrate": [pb.calibrate(runs)],
    }


def members(value):
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def follow(values, path):
    """The values at a path of attributes or keys, in which `*` is any member of a collection."""
    for step in path.split("."):
        if step == "*":
            values = [member for value in values for member in members(value)]
        else:
            keyed = [v[step] for v in values if isinstance(v, dict) and step in v]
            values = keyed or [getattr(v, step) for v in values if hasattr(v, step)]
    return values


def lacking(values, paths):
    return [
        f"{path}.{name}"
        for path, names in paths.items()
        for found in [follow([values], path)]
        for name in names.split()
        if not follow(found, name)
    ]


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_flags(command):
    assert set(RELEASED["commands"][command].split()) - listed_in_help(command) == set()


def test_tasks_and_metrics():
    now = tasks()
    for name, released in RELEASED["tasks"].items():
        assert set(released.split()) <= set(now[name]), name


def documented(names):
    """Those at the top of the package. The manual shows no others."""
    return [name for name in names if name.startswith("pediabench_lm:")]


def test_public_names():
    assert set(RELEASED["exports"]["pediabench_lm"].split()) <= set(pb.__all__)


@pytest.mark.parametrize("name", documented(RELEASED["parameters"]))
def test_released_calls_still_fit(name):
    function, released = pkgutil.resolve_name(name), RELEASED["parameters"][name].split()
    positional = [p.strip("=") for p in released if not p.startswith("*")]
    assert [p.strip("=") for p in parameters(function)][: len(positional)] == positional
    for given in (released, [p for p in released if not p.endswith("=")]):
        inspect.signature(function).bind(**{p.strip("*="): None for p in given})


@pytest.mark.parametrize("name", documented(RELEASED["classes"]))
def test_fields_and_properties_of_exported_classes(name):
    assert set(RELEASED["classes"][name].split()) - attributes(pkgutil.resolve_name(name)) == set()


def test_bad_input_is_one_of_our_errors():
    assert issubclass(pb.InputError, pb.PediaBenchError)


def test_fields_of_results_and_keys_of_report_json(tmp_path, monkeypatch):
    # These runs need their cut replies to have every figure.
    monkeypatch.setattr("pediabench_lm.runs.folder.is_old_fault", lambda *_: False)
    # Of the results, the manual shows the scorecard and the grades.
    shown = {
        k: v for k, v in RELEASED["results"].items() if re.search(r"card|grades\.|^\w+\.\*$", k)
    }
    del shown["calibrate.*"]
    # `notices` has these, by code. The changelog says so.
    unshown = "score.*.card.provenance.setups.*.prompting"  # no manual has named it
    assert lacking(results(tmp_path), shown) == ["score.*.card.provenance.notes", unshown]
    report = json.loads((tmp_path / "report" / "report.json").read_bytes())
    assert lacking({"report": report}, RELEASED["report.json"]) == ["report.provenance.notes"]


@pytest.mark.parametrize(
    "path",
    [
        "pediabench_lm.dataset.key_points:key_points",
        "pediabench_lm.harness.discovery:task_folder",
        "pediabench_lm.harness.metrics:estimated_weighted_score",
        "pediabench_lm.harness.metrics:weighted_score",
        "pediabench_lm.harness.task:PediaBenchTask",
        "pediabench_lm.models.tuned.backend:TunedHFLM",
    ],
)
def test_import_paths_named_in_tasks_docs_and_packaging(path):
    if ".tuned." in path:
        pytest.importorskip("torch", reason="install the hf extra to test local models")
    assert callable(pkgutil.resolve_name(path))
