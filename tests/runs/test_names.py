"""Names stay text, and a GGUF file gets directions."""

import json
from pathlib import Path

import pytest

from pediabench_lm import RunSettings, run_model, score
from pediabench_lm.core.arguments import parse_arguments
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.servers import run_against


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("model=3.10,timeout=3.10", {"model": "3.10", "timeout": 3.1}),
        ('{"model": 3.10, "seed": 7}', {"model": "3.10", "seed": 7}),
        (
            "revision=1e10,peft=0001,tokenizer=None",
            {"revision": "1e10", "peft": "0001", "tokenizer": None},
        ),
        ("model='7',api_key=0012", {"model": "7", "api_key": "0012"}),
        ({"pretrained": 1000, "peft": Path("a")}, {"pretrained": "1000", "peft": "a"}),
    ],
)
def test_names_are_not_read_as_numbers(given, expected):
    assert parse_arguments(given, "") == expected


def test_a_name_is_sent_as_written(tmp_path):
    with chat_server(lambda _: "对") as server:
        arguments = f"model=3.10,base_url={server.url}"
        words = ["--model", "local-chat-completions", "--model_args", arguments, "--limit", 1]
        assert pediabench("run", *words, "--out", tmp_path).code == 0
    assert (
        {request.model for request in server.requests} == {score(tmp_path).card.model} == {"3.10"}
    )


def test_a_folder_that_stored_its_name_as_a_number_resumes(tmp_path):
    with chat_server(lambda _: "对") as server:
        run_against(server, tmp_path, "model=7,revision=12", limit=1)
        manifest = json.loads((tmp_path / "run.json").read_text("utf-8"))
        for part in ("request", "provenance"):
            manifest[part]["model"]["arguments"] |= {"model": 7, "revision": 12}
        (tmp_path / "run.json").write_text(json.dumps(manifest))
        assert run_against(server, tmp_path, "model=7,revision=12", limit=2).answered == 2
    assert len(server.requests) == 2


@pytest.mark.parametrize(("name", "tuned"), [("1000", True), ("0001", False)])
def test_a_checkpoint_named_by_a_number_loads_and_its_tokens_are_counted(
    name, tuned, tmp_path, monkeypatch
):
    from tests.support.writers import writer

    monkeypatch.chdir(tmp_path)
    writer(Path(name), ["答案：", "对。"])
    options = {"limit": 3, "tuned": tuned, "batch_size": 3}
    run_model(RunSettings("out", "hf", f"pretrained={name}", "pediabench_tof", **options))
    card = score("out").card
    assert (card.model, card.usage.output_tokens) == (name, 9) and card.usage.input_tokens > 300


@pytest.mark.parametrize("place", ["model.gguf", "folder"])
def test_a_gguf_model_gets_directions(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    for path in ("model.gguf", "folder/model.gguf"):
        Path(path).write_bytes(b"GGUF")
    judge = ["--model", "dummy", "--judge-backend", "hf", "--judge-model", f"./{place}"]
    for words in (["--model_args", f"pretrained={place}"], ["--model", "model.gguf"], judge):
        finished = pediabench("run", "--out", "out", *words)
        assert (
            finished.code == 2 and "llama-server" in finished.err and "--judge-url" in finished.err
        )
