"""Packed weights give a model's own results, and leave it as it was."""

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from pediabench_lm.models import packing
from pediabench_lm.models.packing import packed_weights

pytestmark = pytest.mark.skipif(
    not packing._has_kernels(torch.float32), reason="this CPU has no packed products"
)


@pytest.fixture
def network(monkeypatch):
    monkeypatch.setattr(packing, "free_memory", lambda: float("inf"))
    torch.manual_seed(0)
    layers = torch.nn.Linear(256, 300), torch.nn.Linear(300, 256, False), torch.nn.Linear(256, 2)
    return torch.nn.Sequential(*layers)


def packed_layers(network):
    return ["forward" in vars(layer) for layer in network]


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 2e-2)])
@pytest.mark.parametrize("shape", [(256,), (0, 256), (1, 1, 256), (3, 70, 256)])
@torch.no_grad()
def test_the_products_are_the_same(network, dtype, error, shape):
    network, inputs = (
        network.to(dtype),
        torch.randn(shape[::-1]).to(dtype).permute(*reversed(range(len(shape)))),
    )
    expected = network(inputs)
    with packed_weights(network):
        torch.testing.assert_close(network(inputs), expected, atol=error, rtol=0)


@torch.no_grad()
def test_a_model_that_is_trained_in_between_is_packed_anew(network):
    inputs = torch.randn(2, 256)
    with pytest.raises(KeyboardInterrupt), packed_weights(network), packed_weights(network):
        assert packed_layers(network) == [True, True, False]
        raise KeyboardInterrupt
    assert packed_layers(network) == [False] * 3
    network[0].weight.data += 1
    expected = network(inputs)
    with packed_weights(network):
        torch.testing.assert_close(network(inputs), expected, atol=1e-4, rtol=0)


def test_gradients_and_autocast_still_work(network):
    with packed_weights(network):
        network(torch.randn(2, 256)).sum().backward()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            assert network[0](torch.randn(2, 256)).dtype == torch.bfloat16
    assert network[0].weight.grad.any()


def test_packing_stops_when_the_memory_runs_short(network, monkeypatch):
    free = iter([float("inf"), packing._SPARE_MEMORY])
    monkeypatch.setattr(packing, "free_memory", lambda: next(free))
    with packed_weights(network):
        assert packed_layers(network) == [True, False, False]
