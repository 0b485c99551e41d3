"""Calls, tokens, time and their price: what a run took, and what a run or a sample will take."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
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

_HEADER = (TYPE, Message("usage_calls"), Message("input_tokens"), Message("output_tokens"))


@dataclass(frozen=True)
class Price:
    """The price of a million tokens, in any currency."""

    input: float
    output: float

    def of(self, usage: Usage) -> float | None:
        """Return the cost of some usage, or None if its tokens were not counted."""
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6


def parse_price(text: str, flag: str) -> Price:
    """Read a price such as "2,8". `flag` names the option in the error."""
    with suppress(ValueError):
        input_price, output_price = map(float, text.replace("，", ",").split(","))
        if 0 <= input_price < inf and 0 <= output_price < inf:
            return Price(input_price, output_price)
    raise InputError(
        f"{flag} is {text!r}. Give the prices of a million input and a million output "
        "tokens, as in 2,8."
    )


@table("usage", 310, page=OnPage("diagnostics", 60, wide=True), caveats="none")
def usage_table(card: Scorecard) -> Grid | None:
    """What the tested model took, and for a partial run what the whole would take."""
    usage = card.usage
    if not usage.counted:
        return None
    parts: list[tuple[Cell, TypeUsage]] = [(type_label(k), part) for k, part in usage.types.items()]
    if len(parts) > 1:
        parts.append((Message("usage_of_all"), usage))
    rows = [(name, *_cells(part)) for name, part in parts]
    notes = []
    if usage.counted < usage.replies:
        share = f"{usage.counted:,}/{usage.replies:,}"
        notes.append(Message("usage_partly_counted_note", share=share))
    for name, part in parts:
        if part.full_run:
            label = Message("usage_of_full_run", name=name)
            rows.append((label, *_cells(part.full_run)))
    if usage.full_run:
        notes.append(Message("usage_estimates_note"))
    title = Message("usage_title")
    return Grid(title, _HEADER, rows, notes).without_empty_columns()


def describe_time(run: Run, *, by_type: bool) -> str | None:
    """Say how long all the questions would take. Return None if there is nothing to say."""
    paces, size = seconds_per_reply(run), run.provenance.data.size
    if all(len(run.answers(kind)) >= size(kind) for kind in paces):
        return None
    whole = {kind: pace * size(kind) for kind, pace in paces.items()}
    if not by_type and sum(whole.values()) < 60:  # too short to plan for
        return None
    parts = ", ".join(f"{kind.label} {_duration(seconds)}" for kind, seconds in whole.items())
    time = _duration(sum(whole.values()))
    text = f"At this pace, all questions of these types would take about {time}"
    return f"{text} ({parts}). A very small trial overstates it." if by_type else f"{text}."


def describe_cost(usage: RunUsage, price: Price) -> str:
    """Say what the model's replies cost, and what all the questions would cost."""
    cost = price.of(usage)
    if cost is None:
        return "The model's cost is unknown, since its tokens were not counted."
    text = f"At your prices the model's {usage.counted:,} counted replies cost {_money(cost)}."
    whole = price.of(usage.full_run) if usage.full_run else None
    if whole is not None:
        text += f" All questions of these types would cost about {_money(whole)}, an estimate."
    return text


def describe_judge_cost(used: Usage, price: Price) -> str:
    """Say what the judge's calls cost."""
    if used.calls and not used.input_tokens:
        return "The judge's cost is unknown, since its tokens were not counted."
    return f"At your prices the judge's calls just now cost {_money(price.of(used))}."


def describe_sample(drawn: Mapping[QuestionType, int]) -> str:
    """Say how many questions a sample has, and how wide its intervals are likely to be."""
    counts = ", ".join(f"{size:,} {kind.label}" for kind, size in drawn.items())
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


def render_forecast(forecast: Forecast, price: Price | None, judge_price: Price | None) -> str:
    """Write a dry run's table of calls, tokens and time, and what they would cost."""
    parts = list(forecast.types.values())
    model = sum_of(parts)
    most_tokens = sum(part.most_output_tokens for part in parts)
    times = [part.seconds for part in parts if part.seconds is not None]
    seconds = sum(times) if len(times) == len(parts) else None

    rows: list[Sequence[Cell]] = [
        (kind.label, *_cells(part), count(part.most_output_tokens), _duration(part.seconds))
        for kind, part in forecast.types.items()
    ]
    rows.append(("Model", *_cells(model), count(most_tokens), _duration(seconds)))
    if forecast.judge:
        rows.append(("Judge", *_cells(forecast.judge), ABSENT, ABSENT))
    title = "Dry run: estimates of what is still to do"
    grid = Grid(title, (*_HEADER, "At the first limit", "Time"), rows, _forecast_notes(forecast))

    costs = []
    if price:
        likely = price.of(model)
        highest = price.of(model.model_copy(update={"output_tokens": most_tokens}))
        about = "" if likely is None else f"about {_money(likely)}, and "
        costs.append(f"Model cost: {about}{_money(highest)} if every reply fills its first limit.")
    if judge_price and forecast.judge:
        costs.append(f"Judge cost: about {_money(judge_price.of(forecast.judge))}.")
    if not costs:
        costs.append("For the cost, give the prices of a million tokens: --price IN,OUT.")
    return blocks([text_table(grid.without_empty_columns()), "\n".join(map(paragraph, costs))])


def _forecast_notes(forecast: Forecast) -> list[str]:
    parts = forecast.types.items()
    measured = [f"{kind.label} {part.measured:,}" for kind, part in parts if part.measured]
    guessed = [kind.label for kind, part in parts if not part.measured]
    notes = []
    if forecast.stored:
        notes.append(f"{forecast.stored:,} questions already have a reply.")
    if measured:
        notes.append(f"Scaled from the real usage of stored replies: {', '.join(measured)}.")
    if guessed:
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


def _cells(usage: Usage) -> tuple[Cell, ...]:
    return count(usage.calls), count(usage.input_tokens), count(usage.output_tokens)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 120:
        return f"{seconds:.1f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def _money(amount: float | None) -> str:
    if amount is None:
        return ABSENT
    return f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.4f}"
