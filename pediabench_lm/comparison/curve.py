"""Every run's score on one axis, in plain text. For checkpoints, that is a learning curve."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report import paper_scale
from pediabench_lm.report.figures import ABSENT, percent, total
from pediabench_lm.report.grid import Grid
from pediabench_lm.report.plain_text import WIDTH
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.paper import score_of

_WIDEST_AXIS, _NARROWEST_AXIS = 41, 21
_ROOM = WIDTH - 40  # for a name and the axis, beside the estimates
# The last such number in a name, as in "lora/checkpoint-500" or "global_step20".
_STEP = re.compile(r"(.*(?:step|checkpoint|ckpt|epoch|iter)[-_= ]?)(\d{1,15})(.*)", re.IGNORECASE)


def curve(comparison: Comparison) -> Grid | None:
    """Draw each run's score and interval, and give its estimate on the paper's scale."""
    cards, measure = [run.card for run in comparison.runs], comparison.measure
    scores = filter(None, (score_of(card, measure) for card in cards))
    found = [(value, ends) for value, ends in scores if ends]
    if len(found) < len(cards):
        return None
    low, high = min(ends[0] for _, ends in found), max(ends[1] for _, ends in found)
    room = _ROOM - max(map(cell_len, comparison.names))
    width = max(_NARROWEST_AXIS, min(_WIDEST_AXIS, room))
    rows = []
    for name, card, (value, ends) in zip(comparison.names, cards, found, strict=True):
        line = _interval_line(value, ends, low, high, width)
        estimate = getattr(card.paper_scale, measure, None)  # PA, ES and CA have none
        shown = percent(estimate) if isinstance(measure, QuestionType) else total(estimate)
        rows.append((name, line, shown, paper_scale.place_of(card) or ABSENT))
    order = training_order(comparison)
    if order:
        rows = [rows[place] for place in order]
    header = ("Run", f"From {low:.1f} to {high:.1f}", "Estimate", "Among the paper's")
    notes = ["o is the score, and - its 95% interval."]
    if any(card.paper_scale for card in cards):
        notes.append(f"Estimate: on the paper's scale. {paper_scale.OTHER_DIFFERENCES.english}")
    title = "Learning curve" if order else "Scores on one axis"
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


def training_order(comparison: Comparison) -> list[int] | None:
    """Return the runs' places by their steps, if their names show checkpoints of one training."""
    models = [run.card.provenance.model for run in comparison.runs]
    whole_names = [f"{model.name} {model.arguments.get('revision', '')}" for model in models]
    return _by_step(whole_names, comparison.baseline) or _by_step(
        comparison.labels, comparison.baseline
    )


def _by_step(names: Sequence[str], baseline: int) -> list[int] | None:
    matches = {place: _STEP.fullmatch(name) for place, name in enumerate(names)}
    found = {place: match for place, match in matches.items() if match}
    steps = {int(match[2]): place for place, match in found.items()}
    start = [] if baseline in found else [baseline]  # the model before its training
    is_one_training = len({(match[1], match[3]) for match in found.values()}) == 1
    if not is_one_training or len(steps) < 2 or len(start) + len(steps) < len(names):
        return None
    return [*start, *(steps[step] for step in sorted(steps))]


def _interval_line(value: float, ends: Interval, low: float, high: float, width: int) -> str:
    """Draw a score and its interval on an axis from `low` to `high`, as in "...--o--...."."""
    start, at, end = (
        round((width - 1) * (x - low) / (high - low)) for x in (ends[0], value, ends[1])
    )
    line = "." * start + "-" * (at - start) + "o" + "-" * (end - at)
    return line.ljust(width, ".")
