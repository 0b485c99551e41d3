"""Every attention kernel gives the exact result, as nearly as its format allows."""

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from pediabench_lm.models.tuned import kernels
from pediabench_lm.models.tuned.attention import Bank, Layer, RowSpan


@pytest.mark.parametrize("by_parts", [True, False])
@pytest.mark.parametrize("window", [None, 40])
@pytest.mark.parametrize("offset", [0, 30])  # a large one gives scores in the thousands
def test_blocks_of_queries_give_exact_attention(monkeypatch, by_parts, window, offset):
    monkeypatch.setattr(kernels, "_is_fused_kernel_slow", lambda: by_parts)
    torch.manual_seed(0)
    heads, length, group, size = 2, 200, 3, 32
    query = (torch.randn(heads, length, group, size) + offset / 10).bfloat16()
    key = (torch.randn(heads, length, size) + offset).bfloat16()
    value = torch.randn(heads, length, size).bfloat16()
    bank, layer = Bank(1, 208), Layer(0, window, None)
    before = torch.backends.mkldnn.matmul.fp32_precision
    found = [
        RowSpan(bank, 0, start, end).attend(layer, *(x[:, start:end] for x in (query, key, value)))
        for start, end in ((0, 37), (37, 38), (38, 200))
    ]
    assert torch.backends.mkldnn.matmul.fp32_precision == before

    scores = torch.einsum("hqgd,hkd->hgqk", query.double(), key.double()) / size**0.5
    distance = torch.arange(length)[:, None] - torch.arange(length)
    scores[..., (distance < 0) | (distance >= (window or length))] = float("-inf")
    exact = torch.einsum("hgqk,hkd->hqgd", scores.softmax(-1), value.double())
    torch.testing.assert_close(torch.cat(found, 1).double(), exact, atol=0.03, rtol=0)


@pytest.mark.skipif(not kernels._is_fused_kernel_slow(), reason="this CPU uses torch's own kernel")
def test_large_scores_are_not_rounded_under_autocast():
    torch.manual_seed(0)
    queries, keys, values = torch.randn(3, 2, 64, 16)
    parts = [part.bfloat16() for part in (2 * queries + 20, keys / 10 + 20, values)]
    expected = torch.nn.functional.scaled_dot_product_attention(*(p.double() for p in parts))
    with torch.autocast("cpu", torch.bfloat16):
        found = kernels.attention(*parts, [torch.zeros(64, 64, dtype=torch.bfloat16)], None)
    torch.testing.assert_close(found.double(), expected, atol=0.03, rtol=0)
