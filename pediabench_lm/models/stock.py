"""One batch through transformers' own `generate`, watched for loops and for broken numbers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import transformers

from pediabench_lm.core.records import Finish, Reply, ReplyUsage
from pediabench_lm.models import lm_eval_adapter as adapter
from pediabench_lm.models.failures import Failure
from pediabench_lm.models.loops import next_check

ShouldStop = Callable[[str, int], bool]  # takes a reply's text so far, and its tokens


def generate_batch(
    lm: Any, prompts: Sequence[str], settings: Mapping[str, Any], stops: Sequence[ShouldStop]
) -> list[Reply | Failure]:
    """Generate as HFLM does, but keep each reply's thinking, finish reason and usage."""
    options, until, limit = adapter.generate_options(lm, settings)
    context, mask = lm.tok_batch_encode(list(prompts))
    start = context.shape[1] if lm.backend == "causal" else 1
    stopper = _RowStopper(lm, start, until, stops)
    if options.get("num_beams", 1) == 1:  # beams change places, so no row is one reply
        options["logits_processor"] = transformers.LogitsProcessorList([stopper])
    options["eos_token_id"] = sorted(stopper.ends)
    rows = adapter.generate_tokens(lm, context, mask, until, limit, options)

    outcomes: list[Reply | Failure] = []
    for row, (tokens, read) in enumerate(zip(rows.tolist(), mask.sum(1).tolist(), strict=False)):
        written = tokens[start : stopper.stopped_at.get(row)]
        end = next((place for place, token in enumerate(written) if token in stopper.ends), None)
        text, hit_stop = adapter.whole_text(lm, written[:end], until)
        finish: Finish = "stop" if hit_stop or end is not None else "cut_off"
        usage = ReplyUsage(read, len(written) if end is None else end + 1)
        if row in stopper.broken:
            outcomes.append(Failure("not_finite"))
        else:
            outcomes.append(Reply(text, finish, usage=usage))
    return outcomes


class _RowStopper(transformers.LogitsProcessor):
    """Ends each row that should stop, by leaving it only an end token to choose."""

    def __init__(
        self, lm: Any, start: int, until: Sequence[str], stops: Sequence[ShouldStop]
    ) -> None:
        self.ends = adapter.end_tokens(lm)
        self.stopped_at: dict[int, int] = {}  # by row: its length then
        self.broken: set[int] = set()
        self._lm, self._start, self._until, self._stops = lm, start, until, stops
        self._next_check = next_check(0)

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        is_broken = ~scores.amax(-1).isfinite()
        length = input_ids.shape[1] - self._start
        is_due = length >= self._next_check
        if is_due:
            self._next_check = next_check(length)
        rows_to_check = len(input_ids) if is_due or is_broken.any() else 0
        for row in range(rows_to_check):
            written = input_ids[row, self._start :].tolist()
            if row in self.stopped_at or not self.ends.isdisjoint(written):
                continue
            text, hit_stop = adapter.whole_text(self._lm, written, self._until)
            if is_broken[row] and not hit_stop:
                self.broken.add(row)
            if is_broken[row] or hit_stop or (is_due and self._stops[row](text, length)):
                self.stopped_at[row] = input_ids.shape[1]
        ending = is_broken.clone()
        ending[list(self.stopped_at)] = True
        only_end = torch.full_like(scores[0], float("-inf"))
        only_end[min(self.ends)] = 0
        return torch.where(ending[:, None], only_end, scores)
