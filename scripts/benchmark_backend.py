"""Time the tuned backend beside lm-eval's in one process, without start-up or reports.

    python scripts/benchmark_backend.py compare --task pediabench_mc_ll --batch-sizes 1 4
    python scripts/benchmark_backend.py profile --task pediabench_mc
    python scripts/benchmark_backend.py bfloat16 --task pediabench_mc

`compare` also gives the largest difference in log-probability, or the number of equal replies.
`profile` gives the share of the tuned backend's time that the model's matrix products take.
`bfloat16` sets the tuned backend in that format beside itself in float32.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from transformers import AutoConfig, AutoModelForCausalLM

from pediabench_lm.cli.options import DEMO_MODEL
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.models.model import Model
from pediabench_lm.models.tuned.backend import TunedHFLM
from pediabench_lm.runs.plan import make_plan
from pediabench_lm.runs.settings import RunSettings

OPERATORS = {
    "matrix products": ("aten::mm", "aten::addmm", "aten::bmm"),
    "attention": ("aten::_scaled_dot_product",),
}


def workload(lm: Any, task: str, limit: int) -> Callable[[Any], list[Any]]:
    plan = make_plan(RunSettings(out=".", tasks=task, limit=limit))
    model = Model(lm, ModelInfo(), {}, chat=True, thinking=False)
    requests = [plan.request(question, model) for question in plan.questions]
    method = "loglikelihood" if requests[0].by_likelihood else "generate_until"
    pairs: list[tuple[str, Any]] = [(r.prompt, end) for r in requests for end in r.continuations]
    pairs += [(r.prompt, plan.generation(r.question.type, False)) for r in requests if r.generation]
    instances = [Instance(method, {}, pair, 0) for pair in pairs]
    return lambda backend: getattr(backend, method)(instances, disable_tqdm=True)


def warmed_up(options: argparse.Namespace, dtype: str) -> TunedHFLM:
    model = options.model
    if options.random_weights:
        torch.manual_seed(0)
        with torch.device(options.device):
            config = AutoConfig.from_pretrained(model)
            model = AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype))  # type: ignore[no-untyped-call]
    tuned = TunedHFLM(
        model, tokenizer=options.model, device=options.device, dtype=dtype, on_fallback=sys.exit
    )
    workload(tuned, "pediabench_tof_ll", 1)(tuned)
    return tuned


def timed(name: str, work: Callable[[], list[Any]]) -> tuple[float, list[Any]]:
    wall, cpu = time.perf_counter(), time.process_time()
    results = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:16} {wall:7.1f} s wall {cpu:7.1f} s CPU", flush=True)
    # With one thread, CPU time is the wall time of an idle machine.
    is_one_thread = torch.get_num_threads() == 1 and not torch.cuda.is_available()
    return cpu if is_one_thread else wall, results


def agreement(ours: list[Any], theirs: list[Any]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    if isinstance(ours[0], str):
        return f"  {sum(a == b for a, b in pairs)} of {len(pairs)} replies are equal"
    return f"  log-probabilities differ by {max(abs(a[0] - b[0]) for a, b in pairs):.1e}"


def compare(tuned: Any, work: Callable[[Any], list[Any]], batch_sizes: list[int]) -> None:
    stock_times, our_times = {}, []
    for size in batch_sizes:
        stock = HFLM(tuned.model, tokenizer=tuned.tokenizer, batch_size=size)
        stock_times[size], theirs = timed(f"stock, batch {size}", partial(work, stock))
        seconds, ours = timed("tuned", partial(work, tuned))
        our_times.append(seconds)
        print(agreement(ours, theirs))
    best = min(stock_times, key=stock_times.__getitem__)
    print(f"Stock at batch {best} over tuned: {stock_times[best] / median(our_times):.2f}")


def profile(tuned: Any, work: Callable[[Any], list[Any]]) -> None:
    with torch.profiler.profile() as profiler:
        start = time.perf_counter()
        work(tuned)
        seconds = time.perf_counter() - start  # the profiler's own times are wall times
    events = profiler.key_averages()
    for name, prefixes in OPERATORS.items():
        own = [event for event in events if event.key.startswith(prefixes)]
        print(f"{name}: {sum(event.self_cpu_time_total for event in own) / 1e6 / seconds:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mode", choices=["compare", "profile", "bfloat16"])
    parser.add_argument("--model", default=DEMO_MODEL)
    parser.add_argument("--random-weights", action="store_true", help="only the model's shape")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--task", default="pediabench_mc_ll")
    parser.add_argument("--limit", type=int, default=24)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    tuned = warmed_up(options, options.dtype)
    work = workload(tuned, options.task, options.limit)
    if options.mode == "compare":
        compare(tuned, work, options.batch_sizes)
    elif options.mode == "profile":
        profile(tuned, work)
    else:
        _, exact = timed(options.dtype, partial(work, tuned))
        _, rounded = timed("bfloat16", partial(work, warmed_up(options, "bfloat16")))
        print(agreement(rounded, exact))


if __name__ == "__main__":
    main()
