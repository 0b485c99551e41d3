"""The callback in docs/training.md leaves the training as it would have been."""

import re
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from transformers import Trainer, TrainingArguments

from pediabench_lm import score
from tests.support.tiny_models import byte_tokenizer, tiny_model

PAGE = Path(__file__).resolve().parents[2] / "docs" / "training.md"


def documented_callback(tasks):
    code = re.search(r"```python\n(.*?)\n\n\nname =", PAGE.read_text("utf-8"), re.DOTALL)[1]
    assert '"pediabench_mc_ll"' in code
    exec(code.replace('"pediabench_mc_ll"', tasks), names := {})
    return names["PediaBenchCallback"](byte_tokenizer())


def trained(folder, *callbacks, dropout=0.5):
    network = tiny_model(attention_dropout=dropout)
    rows = [{"input_ids": [n, n + 1, 5, 9], "labels": [n, n + 1, 5, 9]} for n in range(10)]
    options = {"per_device_train_batch_size": 2, "learning_rate": 0.01, "use_cpu": True}
    arguments = TrainingArguments(str(folder), max_steps=7, save_steps=3, report_to=[], **options)
    Trainer(network, arguments, train_dataset=rows, callbacks=list(callbacks)).train()
    return torch.nn.utils.parameters_to_vector(network.parameters())


@pytest.mark.parametrize(
    "tasks", ['"pediabench_mc_ll"', '"pediabench_mc", gen_kwargs="temperature=1,max_gen_toks=3"']
)
def test_the_trained_weights_are_the_same_bit_for_bit(tasks, tmp_path):
    callback = documented_callback(tasks)
    alone = trained(tmp_path / "alone")
    assert torch.equal(trained(tmp_path / "watched", callback), alone)
    assert not torch.equal(trained(tmp_path / "no dropout", dropout=0.0), alone)
    cards = [score(folder).card for folder in callback.folders]
    assert [card.model for card in cards] == ["step-3", "step-6", "step-7"]
    assert len({card.provenance.model.revision for card in cards}) == 3
