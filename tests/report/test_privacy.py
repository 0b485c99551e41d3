import pytest

from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.report.privacy import public_model, public_name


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
