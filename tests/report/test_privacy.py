"""Files that are made to be published hold no local path and no server's address."""

import json
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import JudgeIdentity, QuestionType, Ungraded
from pediabench_lm.report.privacy import public_model, public_name
from pediabench_lm.runs.merge import merge_runs
from tests.support.reports import with_provenance, workbook_text
from tests.support.runs import sample_of, scripted_run

PRIVATE = ("alice", "gpu-7", "gpu-8", "8123", "hospital")


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("gpt-4o", "gpt-4o"),
        ("qwen2.5:7b", "qwen2.5:7b"),
        ("Qwen/Qwen2.5-7B", "Qwen/Qwen2.5-7B"),
        ("/home/me/模型 甲/", "模型 甲"),
        ("~/step-9", "step-9"),
        ("./step-9", "step-9"),
        ("runs/today/step-9", "step-9"),
        ("C:\\Users\\me\\model.gguf", "model.gguf"),
        ("\\\\server\\share\\model", "model"),
        ("s3://private-bucket/model", "model"),
        ("http://gpu-7.internal:8000", "unnamed"),
        ("gpu-7.internal/model", "model"),
        ("10.0.0.7/model", "model"),
    ],
)
def test_a_name_loses_its_folders_and_host(name, public):
    assert public_name(name) == public


def test_a_folder_that_looks_like_a_hub_name(tmp_path, monkeypatch):
    weights = {"pretrained": "project/step-9"}
    assert public_model(ModelInfo.from_arguments("hf", weights)).name == "step-9"
    assert public_model(ModelInfo.from_arguments("hf", weights, "a" * 40)).name == "project/step-9"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "project/step-9").mkdir(parents=True)
    assert public_name("project/step-9") == "step-9"


def private_run(name, backend="hf", judge="/home/alice/my judges/judge-32b", **arguments):
    run = scripted_run(name, graded=True)
    verdicts = {key: replace(verdict, judge=judge) for key, verdict in run.verdicts.items()}
    model = ModelInfo.from_arguments(backend, arguments)
    identity = JudgeIdentity("hf", (judge,), rubric="v1")
    return with_provenance(replace(run, verdicts=verdicts), model=model, judge=identity)


def served(host):
    url = f"http://{host}.hospital.example:8123/v1/chat/completions"
    return private_run("served", "local-chat-completions", model="Qwen/Qwen3-8B", base_url=url)


@pytest.fixture
def runs():
    local = private_run(
        "one", pretrained="/home/alice/a/final", tokenizer="alice/x/tok", dtype="bf16"
    )
    other = private_run("two", judge="alice/more/judge-32b", pretrained=r"C:\Users\alice\b\final")
    note = Message("in_file", file="alice/my results/a.csv", note=Message("sheet_ids_unused"))
    old = Message("text", text="It failed at http://gpu-7:8123/v1, in /home/alice/cache/x.")
    return [local.with_notes(note, old), other, merge_runs([served("gpu-7"), served("gpu-8")])]


def leaks(paths):
    found = {}
    for path in paths:
        text = workbook_text(path) if path.suffix == ".xlsx" else path.read_text("utf-8")
        if words := [word for word in PRIVATE if word in text or word in path.name]:
            found[path.name] = words
    return found


@pytest.mark.slow
def test_a_comparisons_files_keep_the_figures_and_the_verdicts(runs, tmp_path):
    comparison = pb.compare(runs, difficulty=pb.calibrate(runs))
    ids = {"/home/alice/a/final": "lab/first"}
    assert leaks(pb.write_comparison(comparison, tmp_path, model_ids=ids)) == {}

    stored = json.loads((tmp_path / "comparison.json").read_bytes())
    assert [run["label"] for run in stored["runs"]] == [
        "final (one)",
        "final (two)",
        "Qwen/Qwen3-8B",
    ]
    assert [r["report"]["total"] for r in stored["runs"]] == [r.card.total for r in comparison.runs]
    assert [pair["comparable"] for pair in stored["pairs"]] == [False, True, False]
    records = {"/".join(path.parts[-3:-1]) for path in tmp_path.glob("every*/data/*/*/*/*.json")}
    assert records == {"lab/first", "unknown/final", "Qwen/Qwen3-8B"}
    methods = (tmp_path / "methods.md").read_text("utf-8")
    assert "bf16" in methods and "judge-32b" in methods and "| Servers | private" in methods


def test_a_private_difference_between_systems_is_told_without_its_values(tmp_path):
    files = pb.write_comparison(pb.compare([served("gpu-7"), served("gpu-8")]), tmp_path)
    assert leaks(files) == {}
    (pair,) = json.loads((tmp_path / "comparison.json").read_bytes())["pairs"]
    assert pair["system_changes"] == ["servers: different, and private"]


@pytest.mark.slow
def test_a_report_is_public_only_when_it_is_made_for_sharing(runs, tmp_path):
    run = sample_of(runs[2], 90)
    failed = Ungraded(verbatim("no connection to http://gpu-7:8123/v1"))
    run = replace(run, verdicts={**run.verdicts, next(iter(run.verdicts)): failed})
    assert len(leaks(pb.write_report(run, tmp_path / "own", reference=runs[0]).files)) == 4
    shared = pb.write_report(run, tmp_path / "shared", reference=runs[0], question_text=False)
    assert leaks(shared.files) == {}


def test_a_name_that_is_no_path_stays_whole(tmp_path):
    names = ["GPT-4o w/ RAG", "Qwen/Qwen3-8B", "7B (SFT/DPO)"]
    runs = [scripted_run(name, types=[QuestionType.TOF], limit=2) for name in names]
    pb.write_comparison(pb.compare(runs), tmp_path)
    stored = json.loads((tmp_path / "comparison.json").read_bytes())
    assert [run["label"] for run in stored["runs"]] == names
    assert stored["baseline"] == names[0]
