"""Calls, tokens, time and their price: what a run took, and what a run or a sample will take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.figures import ABSENT, count
from pediabench_lm.report.grid import Cell, Grid, OnPage, table
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.wording import TYPE, type_label
from pediabench_lm.scoring.rules import TOTALS
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.sampling import expected_margin
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.usage import (
    Forecast,
    RunUsage,
    TypeUsage,
    Usage,
    seconds_per_reply,
    sum_of,
)

_ALL = Message("all")
_HEADER = (
    TYPE,
    Message("calls"),
    Message("input_tokens"),
    Message("output_tokens"),
)


@dataclass(frozen=True)
class Price:
    """Of a million tokens, in any currency."""

    input: float
    output: float

    def of(self, amounts: Usage) -> float | None:
        if amounts.input_tokens is None or amounts.output_tokens is None:
            return None
        return (amounts.input_tokens * self.input + amounts.output_tokens * self.output) / 1e6


def parse_price(text: str, argument: str) -> Price:
    try:
        read, written = map(float, text.replace("，", ",").split(","))
    except ValueError:
        read = written = inf
    if not (0 <= read < inf and 0 <= written < inf):
        raise InputError(
            f"{argument} is {text!r}. Give the prices of a million input and a million output "
            "tokens, as in 2,8."
        )
    return Price(read, written)


@table("usage", 310, terminal=10, page=OnPage("diagnostics", 60, wide=True), caveats="none")
def usage_table(card: Scorecard) -> Grid | None:
    """What the tested model took, and for a partial run what the whole would take."""
    usage = card.usage
    if not usage.counted:
        return None
    parts: list[tuple[Cell, TypeUsage]] = [(type_label(k), part) for k, part in usage.types.items()]
    parts += [(_ALL, usage)] if len(parts) > 1 else []
    rows = [(name, *_cells(part)) for name, part in parts]
    notes = []
    if usage.counted < usage.replies:
        share = f"{usage.counted:,}/{usage.replies:,}"
        notes.append(Message("tokens_were_counted_replies_note", share=share))
    for name, part in parts:
        if part.full_run:
            label = Message("usage_of_full_run", name=name)
            rows.append((label, *_cells(part.full_run)))
    if usage.full_run:
        notes.append(Message("estimates_scale_these_replies_note"))
    title = Message("usage_tested_model")
    return Grid(title, _HEADER, rows, notes).without_empty_columns()


def describe_time(run: Run) -> str | None:
    """For a trial, how long the whole would take."""
    paces, size = seconds_per_reply(run), run.provenance.data.size
    if all(len(run.answers(kind)) >= size(kind) for kind in paces):
        return None
    whole = {kind: pace * size(kind) for kind, pace in paces.items()}
    parts = ", ".join(f"{kind.label} {_duration(seconds)}" for kind, seconds in whole.items())
    return (
        f"At this pace, all questions of these types would take about "
        f"{_duration(sum(whole.values()))} ({parts}). That is an estimate, and a very small trial "
        "overstates it."
    )


def describe_cost(usage: RunUsage, price: Price) -> str:
    if (cost := price.of(usage)) is None:
        return "The model's cost is unknown, since its tokens were not counted."
    text = f"At your prices the model's {usage.counted:,} counted replies cost {_money(cost)}."
    if usage.full_run and (whole := price.of(usage.full_run)) is not None:
        text += f" All questions of these types would cost about {_money(whole)}, an estimate."
    return text


def describe_judge_cost(used: Usage, price: Price) -> str:
    if used.calls and not used.input_tokens:
        return "The judge's cost is unknown, since its tokens were not counted."
    return f"At your prices the judge's calls just now cost {_money(price.of(used))}."


def render_forecast(forecast: Forecast, price: Price | None, judge_price: Price | None) -> str:
    needs = list(forecast.types.values())
    model = sum_of(needs)
    most = sum(need.most_output_tokens for need in needs)
    rows: list[Sequence[Cell]] = [
        (kind.label, *_cells(need), count(need.most_output_tokens), _duration(need.seconds))
        for kind, need in forecast.types.items()
    ]
    times = [need.seconds for need in needs if need.seconds is not None]
    seconds = sum(times) if len(times) == len(needs) else None
    rows.append(("Model", *_cells(model), count(most), _duration(seconds)))
    if forecast.judge:
        rows.append(("Judge", *_cells(forecast.judge), ABSENT, ABSENT))
    title = "Dry run: estimates of what is still to do"
    grid = Grid(title, (*_HEADER, "At the first limit", "Time"), rows, _forecast_notes(forecast))

    costs = []
    if price:
        likely, highest = (
            price.of(model.model_copy(update={"output_tokens": tokens}))
            for tokens in (model.output_tokens, most)
        )
        about = "" if likely is None else f"about {_money(likely)}, and "
        costs.append(f"Model cost: {about}{_money(highest)} if every reply fills its first limit.")
    if judge_price and forecast.judge:
        costs.append(f"Judge cost: about {_money(judge_price.of(forecast.judge))}.")
    if not costs:
        costs.append("For the cost, give the prices of a million tokens: --price IN,OUT.")
    return blocks([text_table(grid.without_empty_columns()), "\n".join(map(paragraph, costs))])


def _forecast_notes(forecast: Forecast) -> list[str]:
    notes = [f"{forecast.stored:,} questions already have a reply."] if forecast.stored else []
    if measured := [f"{k.label} {n.measured:,}" for k, n in forecast.types.items() if n.measured]:
        notes.append(f"Scaled from the real usage of stored replies: {', '.join(measured)}.")
    if guessed := [kind.label for kind, need in forecast.types.items() if not need.measured]:
        notes.append(
            f"Tokens for {', '.join(guessed)} are guessed from the lengths of the prompts and the "
            "reference answers. Most models write more, and much more if they think. Run a small "
            "sample into the same folder first, and its real usage is used instead."
        )
    if forecast.judge:
        notes.append(
            "The judge's tokens are guessed from lengths, without any thinking. "
            "Its calls for --extract-with-judge are not counted."
        )
    return notes


def _cells(amounts: Usage) -> tuple[Cell, ...]:
    counts = (amounts.calls, amounts.input_tokens, amounts.output_tokens)
    return tuple(map(count, counts))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _money(amount: float | None) -> str:
    if amount is None:
        return ABSENT
    return f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.4f}"


def describe_sample(drawn: Mapping[QuestionType, int]) -> str:
    counts = ", ".join(f"{count:,} {kind.label}" for kind, count in drawn.items())
    figures = {name.replace("_", " "): kinds for name, kinds in TOTALS.items()}
    figures |= {kind.label: (kind,) for kind in drawn}
    margins = ", ".join(
        f"{name} ±{expected_margin({kind: drawn[kind] for kind in kinds}):.1f}"
        for name, kinds in figures.items()
        if drawn.keys() >= set(kinds)
    )
    return (
        f"A sample of {sum(drawn.values()):,} questions: {counts}.\n"
        f"Expect 95% intervals of about: {margins} (points out of 100). Four times the questions "
        "would halve them, and the folder can grow."
    )
