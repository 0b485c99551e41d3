"""Show how near the tuned path comes to this machine's limits, and where its time goes.

    python scripts/benchmark_engine.py --task pediabench_mc --limit 300
    python scripts/benchmark_engine.py --task pediabench_es --limit 32

The limits are measured in the same run: the fastest large matrix product, and the fastest reading
of memory. A pass needs at least the longer of two times: that of its products at the first limit,
and that of reading the weights and the cache at the second. It is for dense models, on a CPU.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from pediabench_lm.models import packing
from pediabench_lm.models.backend import Receiver
from pediabench_lm.models.tuned.attention import RowSpan
from pediabench_lm.runs.plan import make_plan, model_choice
from pediabench_lm.runs.settings import RunSettings

MODEL = "ibm-granite/granite-4.0-350m"
SHAPES = ((512, 1024, 4096), (1024, 2048, 2048), (2048, 2048, 2048), (2048, 4096, 4096))


@dataclass
class Pass:
    """What one forward pass did. Work that the engine skips is not counted."""

    reads_prompts: bool
    tokens: int
    seconds: float = 0
    operations: float = 0
    bytes_read: float = 0


class Meter:
    """Counts the work of each pass of an engine, and the time of its products and attention."""

    def __init__(self, engine: Any) -> None:
        self.passes: list[Pass] = []
        self.seconds: dict[str, float] = defaultdict(float)
        self._started = 0.0
        self._forward, engine._forward = engine._forward, self._timed_pass
        attend = RowSpan.attend
        RowSpan.attend = lambda *given: self._timed_attention(attend, *given)  # type: ignore[method-assign]
        for layer in engine.model.modules():
            if isinstance(layer, torch.nn.Linear):
                is_output = layer is engine.model.get_output_embeddings()
                layer.register_forward_pre_hook(self._start_product)
                layer.register_forward_hook(
                    partial(self._end_product, "output layer" if is_output else "other products")
                )

    def _timed_pass(self, pack: Any) -> Any:
        is_prompt = any(span.start == 0 or span.source for span in pack.spans)
        self.passes.append(Pass(is_prompt, len(pack.tokens)))
        start = time.perf_counter()
        logits = self._forward(pack)
        self.passes[-1].seconds = time.perf_counter() - start
        return logits

    def _start_product(self, *_: object) -> None:
        self._started = time.perf_counter()

    def _end_product(self, part: str, layer: Any, inputs: Any, _: object) -> None:
        self.seconds[part] += time.perf_counter() - self._started
        self.passes[-1].operations += 2 * inputs[0].numel() * layer.out_features
        self.passes[-1].bytes_read += layer.weight.nbytes

    def _timed_attention(self, attend: Any, span: RowSpan, layer: Any, *tensors: Any) -> Any:
        start = time.perf_counter()
        output = attend(span, layer, *tensors)
        self.seconds["attention"] += time.perf_counter() - start
        query, key, value = tensors
        keys_seen = (span.start + span.end + 1) / 2  # by the mean query
        self.passes[-1].operations += 4 * query.numel() * keys_seen
        self.passes[-1].bytes_read += (key.nbytes + value.nbytes) / span.size * span.end
        return output


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(12):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_operations(dtype: torch.dtype) -> float:
    """The operations a second of the fastest product, with plain or with packed weights."""
    speeds = []
    for rows, inner, columns in SHAPES:
        left, right = (
            torch.randn(rows, inner, dtype=dtype),
            torch.randn(columns, inner, dtype=dtype),
        )
        products = [partial(torch.nn.functional.linear, left, right)]
        if packing._has_kernels(dtype):
            products.append(partial(packing._multiply, left, packing._pack(right), None))
        speeds += [2 * rows * inner * columns / best_seconds(product) for product in products]
    return max(speeds)


def bandwidth() -> float:
    """The bytes a second at which memory is read, from a tensor that no CPU cache holds."""
    numbers = torch.ones(2**28)
    return numbers.nbytes / best_seconds(numbers.sum)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model_args", default=f"pretrained={MODEL}")
    parser.add_argument("--task", default="pediabench_mc")
    parser.add_argument("--limit", type=int, default=300)
    options = parser.parse_args()
    settings = RunSettings(
        ".", model_args=options.model_args, tasks=options.task, limit=options.limit, device="cpu"
    )
    plan = make_plan(settings)
    written: list[Any] = []
    with model_choice(settings).load(print) as model:
        if not model.lm.is_tuned:
            raise SystemExit("The tuned path cannot serve this model.")
        network, meter = model.lm.model, Meter(model.lm.engine)
        requests = [plan.request(question, model) for question in plan.questions]
        peak = peak_operations(network.dtype)
        list(model.answer(requests, Receiver(lambda _, reply: written.append(reply))))
    peak, reading = max(peak, peak_operations(network.dtype)), bandwidth()
    weights = sum(weight.nbytes for weight in network.parameters())
    print(f"{network.dtype}, {torch.get_num_threads()} threads, {weights / 1e9:.2f} GB of weights")
    print(f"Limits: {peak / 1e9:,.0f} GFLOPS and {reading / 1e9:.1f} GB/s")

    for name, reads_prompts in (("Prompt reading", True), ("Decoding", False)):
        passes = [one for one in meter.passes if one.reads_prompts == reads_prompts]
        seconds = sum(one.seconds for one in passes)
        if not seconds:
            continue
        speed = sum(one.operations for one in passes) / seconds
        least = sum(max(one.operations / peak, one.bytes_read / reading) for one in passes)
        print(
            f"{name}: {len(passes):,} passes, {sum(one.tokens for one in passes):,} tokens and "
            f"{seconds:.1f} s; {speed / 1e9:,.0f} GFLOPS, {speed / peak:.0%} of the peak; "
            f"{least / seconds:.0%} of both limits"
        )
    seconds = sum(one.seconds for one in meter.passes)
    tokens = sum(reply.usage.output_tokens for reply in written if getattr(reply, "usage", None))
    print(
        f"Written: {tokens:,} tokens, {tokens / seconds:,.0f} a second. "
        f"One at a time, the bandwidth allows {reading / weights:,.0f}."
    )
    parts = {**meter.seconds, "the rest": seconds - sum(meter.seconds.values())}
    print("Time:", ", ".join(f"{part} {taken / seconds:.0%}" for part, taken in parts.items()))


if __name__ == "__main__":
    main()
