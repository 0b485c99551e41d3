"""Working out the robustness figures and findings from the stored replies."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Question, Reply, ReplyUsage
from pediabench_lm.robustness.evidence import Variant, Variants
from pediabench_lm.robustness.records import (
    Finding,
    Gap,
    NoStem,
    Paired,
    Repeats,
    Robustness,
    Share,
    Shuffled,
)
from pediabench_lm.scoring import rules
from pediabench_lm.scoring.baselines import baselines, guess_chance
from pediabench_lm.scoring.confidence import by_case
from pediabench_lm.scoring.gaps import is_too_many, stuck_in_thinking
from pediabench_lm.scoring.intervals import SEED, Resampled, resample
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.usage import Usage, sum_of
from pediabench_lm.scoring.weights import UNWEIGHTED

_ONE_LETTER = 0.9  # of the replies. Each option visits each letter, so content gives about a fifth
_FEWEST_REPLIES = 20  # to say that a model keeps to one letter
_BAD_SIGNS = ("one_letter", "memorised_letters", "position")  # a good model has the others too

_Comparison = tuple[Question, float, float]  # a value, and the one that it is set against


@dataclass(frozen=True)
class _Asked:
    """One question's grade as usual, and its grades in one check."""

    first: Grade
    others: dict[Variant, Grade]

    @property
    def question(self) -> Question:
        return self.first.question

    @property
    def accuracy(self) -> float:
        return fmean(map(_is_right, self.others.values()))

    @property
    def grades(self) -> list[Grade]:
        return [self.first, *self.others.values()]


@dataclass(frozen=True)
class _Check:
    """One check's questions that have all its replies, and the intervals of figures on them."""

    asked: Sequence[_Asked]
    lacking: int  # the other questions. Every interval holds any outcome of them
    seed: int

    def share(self, rows: Iterable[tuple[Question, float]]) -> Share:
        found = self._resample(rows, signed=False)
        return Share(value=found.score, interval=found.interval)

    def gap(self, rows: Sequence[_Comparison]) -> Gap:
        """The mean difference within the comparisons, with its interval."""
        found = self._resample(((q, value - other) for q, value, other in rows), signed=True)
        return Gap(
            value=fmean(value for _, value, _ in rows),
            against=fmean(other for _, _, other in rows),
            difference=round(found.score, 12) + 0.0,  # or rounding errors would show as -0.0
            interval=found.interval,
        )

    def _resample(self, rows: Iterable[tuple[Question, float]], *, signed: bool) -> Resampled:
        cases = by_case(rows)
        rows_per_question = sum(size for _, size in cases.clusters) / len(self.asked)
        unknown = self.lacking * rows_per_question
        return resample([cases._replace(unknown=unknown)], self.seed, signed=signed)

    @property
    def is_stuck(self) -> bool:
        """Whether too many replies, as usual or in this check, never left their thinking."""
        usual = [one.first for one in self.asked]
        here = [grade for one in self.asked for grade in one.others.values()]
        sides = ({str(n): grade.reply for n, grade in enumerate(side)} for side in (usual, here))
        return any(is_too_many(len(stuck_in_thinking(side)), len(side)) for side in sides)


def add_figures(card: Scorecard, run: Run) -> Scorecard:
    """The card with `robustness`, which is None unless the checks were asked."""
    variants = Variants.of(run)
    if not variants:
        return card.with_field("robustness", None)
    found = robustness_of(run, variants, card.bootstrap_seed)
    return card.with_field("robustness", found, *found.notices)


def robustness_of(run: Run, variants: Variants, seed: int = SEED) -> Robustness:
    """Compute every check's figures, and what they show."""
    answered, missing = _by_check(run, variants, seed)
    checks = {name: check for name, check in answered.items() if not check.is_stuck}
    rotated = checks.get(Variant("shuffled"))
    stemless = checks.get(Variant("no_stem"))
    repeated = checks.get(Variant("repeat"))
    shuffled = _shuffled(rotated) if rotated else None
    no_stem = _no_stem(stemless) if stemless else None
    findings = tuple(_findings(shuffled, no_stem))
    notices = [*run.provenance.data.notices]
    if missing:
        notices.append(Message("robustness_incomplete", count=missing))
    if len(checks) < len(answered):
        notices.append(Message("robustness_stuck", remedy=Message("stuck_remedy")))
    notices += [Message(f"finding_{name}") for name in findings if name in _BAD_SIGNS]
    own = (notice for notice in variants.notices if notice not in run.provenance.notices)
    notices += [Message("robustness_warning", warning=notice) for notice in own]
    return Robustness(
        model=run.provenance.model.name,
        edition=run.provenance.data.edition,
        scoring_version=rules.SCORING_VERSION,
        weighting=UNWEIGHTED.source,
        sample=len(variants.plan.questions),
        missing=missing,
        findings=findings,
        notices=tuple(notices),
        usage=sum_of([_usage(reply) for reply in variants.replies.values()]),
        shuffled=shuffled,
        no_stem=no_stem,
        prompts=_prompts(variants.plan.prompts, checks),
        repeats=_repeats(repeated) if repeated else None,
    )


def _usage(reply: Reply) -> Usage:
    used = reply.usage or ReplyUsage()
    return Usage(
        calls=used.calls or 1, input_tokens=used.input_tokens, output_tokens=used.output_tokens
    )


def _by_check(run: Run, variants: Variants, seed: int) -> tuple[dict[Variant, _Check], int]:
    """The checks that have enough replies for figures, and how many replies are missing."""
    checks: dict[Variant, list[_Asked]] = {}
    lacks: Counter[Variant] = Counter()  # questions
    missing = 0
    for key in variants.plan.questions:
        if key not in run.replies:
            missing += 1
            continue
        question = run.questions[key]
        first = grade_reply(question, run.replies[key])
        wanted: dict[Variant, list[Variant]] = {}
        for variant in variants.plan.variants(question):
            check = variant if variant.check == "prompt" else Variant(variant.check)
            wanted.setdefault(check, []).append(variant)
        for check, part in wanted.items():
            lacking = sum((key, variant) not in variants.replies for variant in part)
            if lacking:
                missing += lacking
                lacks[check] += 1
                continue
            grades = {v: grade_reply(v.of(question), variants.replies[key, v]) for v in part}
            checks.setdefault(check, []).append(_Asked(first, grades))
    size = len(variants.plan.questions)
    unasked = sum(key not in run.replies for key in variants.plan.questions)
    # Failed questions are no random draw, so a check that lacks many has no figures.
    found = {name: _Check(part, lacks[name] + unasked, seed) for name, part in checks.items()}
    return {name: c for name, c in found.items() if not is_too_many(c.lacking, size)}, missing


def _findings(shuffled: Shuffled | None, no_stem: NoStem | None) -> Iterator[Finding]:
    if shuffled:
        chosen = shuffled.replies - shuffled.unanswered
        if chosen >= _FEWEST_REPLIES and (shuffled.top_letter_share or 0) >= _ONE_LETTER:
            yield "one_letter"
        elif shuffled.interval[1] < 0 and _is_above(shuffled.old_key):
            yield "memorised_letters"
        elif _is_above(shuffled.same_letter):
            yield "position"
        if _is_above(shuffled.over_trivial):
            yield "knowledge"
    if no_stem and _is_above(no_stem.over_trivial):
        yield "guessable"


def _is_above(gap: Gap | None) -> bool:
    return gap is not None and gap.interval[0] > 0


def _paired(check: _Check) -> dict[str, Any]:
    """The fields of `Paired`, which every check's record has."""
    asked = check.asked
    gap = check.gap([(one.question, one.accuracy, _is_right(one.first)) for one in asked])
    grades = [grade for one in asked for grade in one.others.values()]
    return {
        "questions": len(asked),
        "original": gap.against,
        "accuracy": gap.value,
        "difference": gap.difference,
        "interval": gap.interval,
        "replies": len(grades),
        "unanswered": sum(not grade.answered for grade in grades),
        "cut_off": sum(grade.cut_off for grade in grades),
        "median_length": median(_length(grade.reply) for grade in grades),
    }


def _shuffled(check: _Check) -> Shuffled:
    single = [one for one in check.asked if not one.question.multi]
    chosen = [_letter(grade) for one in single for grade in one.grades]
    letters = Counter(letter for letter in chosen if letter)
    top = max(sorted(letters), key=lambda letter: letters[letter], default=None)
    same_letter, old_key = list(_letter_or_option(single)), list(_old_key_or_habit(single))
    return Shuffled(
        **_paired(check),
        always_right=_always_right(check),
        over_trivial=_over_trivial(check)[1],
        top_letter=top,
        top_letter_share=letters[top] / letters.total() if top else None,
        same_letter=check.gap(same_letter) if same_letter else None,
        old_key=check.gap(old_key) if old_key else None,
    )


def _letter_or_option(asked: Iterable[_Asked]) -> Iterator[_Comparison]:
    """Where the first choice has moved, compare keeping its letter with keeping its option."""
    for one in asked:
        before = _letter(one.first)
        for variant, grade in one.others.items():
            shown = dict(zip(one.question.options, variant.name, strict=True))
            now = _letter(grade)
            if before and now and shown[before] != before:
                yield one.question, now == before, shown[now] == before


def _old_key_or_habit(asked: Iterable[_Asked]) -> Iterator[_Comparison]:
    """Among wrong replies, compare choosing the key's old letter with the chance of that.

    A model that likes C also hits an old key C. So chance is set by its own wrong letters.
    """
    wrong = []
    for one in asked:
        for grade in one.others.values():
            letter, key = _letter(grade), grade.question.answer
            if letter and key not in (letter, one.question.answer):
                wrong.append((one.question, key, letter))
    habit = Counter(letter for _, _, letter in wrong)
    for question, key, letter in wrong:
        choices = sum(habit[label] for label in question.options if label != key)
        yield question, letter == question.answer, habit[question.answer] / choices


def _prompts(names: Sequence[str], checks: Mapping[Variant, _Check]) -> dict[str, Paired]:
    """Each other prompt's figures. A name keeps its fingerprint only where styles share it."""
    styles = [name.split()[0] for name in names]
    figures = {}
    for style, name in zip(styles, names, strict=True):
        check = checks.get(Variant("prompt", name))
        if check:
            figures[style if styles.count(style) == 1 else name] = Paired(**_paired(check))
    return figures


def _no_stem(check: _Check) -> NoStem:
    trivial, gap = _over_trivial(check)
    return NoStem(**_paired(check), trivial=trivial, over_trivial=gap)


def _over_trivial(check: _Check) -> tuple[str, Gap]:
    """Compare with the strategy that does best on these very questions, to be on the safe side."""
    strategies: dict[str, list[_Comparison]] = {}
    for one in check.asked:
        marks = {b.english: b.score for b in baselines([*one.others.values()])}
        for name, mark in ({"Random guess": guess_chance(one.question)} | marks).items():
            strategies.setdefault(name, []).append((one.question, one.accuracy, mark))
    best = max(strategies, key=lambda name: sum(mark for _, _, mark in strategies[name]))
    return best, check.gap(strategies[best])


def _repeats(check: _Check) -> Repeats:
    asked = check.asked
    agreeing = [
        (one.question, all(g.answered and g.reading == one.first.reading for g in one.grades))
        for one in asked
    ]
    return Repeats(
        **_paired(check),
        accuracies=tuple(fmean(_is_right(one.others[v]) for one in asked) for v in asked[0].others),
        always_right=_always_right(check),
        same_answer=check.share(agreeing),
    )


def _always_right(check: _Check) -> Share:
    return check.share((one.question, all(map(_is_right, one.grades))) for one in check.asked)


def _length(reply: Reply) -> int:
    return len(reply.text) + (reply.thinking.characters if reply.thinking else 0)


def _is_right(grade: Grade) -> bool:
    return grade.outcome == "right"


def _letter(grade: Grade) -> str | None:
    """The letter that a reply chose, if it chose exactly one."""
    return grade.reading if grade.reading in grade.question.options else None
