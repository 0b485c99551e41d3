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
from pediabench_lm.scoring.gaps import is_too_many
from pediabench_lm.scoring.intervals import SEED, resample
from pediabench_lm.scoring.rules import Grade, grade_reply
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.usage import Usage, sum_of
from pediabench_lm.scoring.weights import UNWEIGHTED

_ONE_LETTER = 0.9  # of the replies. Each option visits each letter, so content gives about a fifth
_FEWEST_REPLIES = 20  # to say that a model keeps to one letter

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


def add_figures(card: Scorecard, run: Run) -> Scorecard:
    """The card with `robustness`, which is None unless the checks were asked."""
    variants = Variants.of(run)
    if not variants:
        return card.with_field("robustness", None)
    found = robustness_of(run, variants, card.bootstrap_seed)
    return card.with_field("robustness", found, *found.notices)


def robustness_of(run: Run, variants: Variants, seed: int = SEED) -> Robustness:
    """Compute every check's figures, and what they show."""
    checks, missing = _by_check(run, variants)
    rotated = checks.get(Variant("shuffled"))
    stemless = checks.get(Variant("no_stem"))
    repeated = checks.get(Variant("repeat"))
    shuffled = _shuffled(rotated, seed) if rotated else None
    no_stem = _no_stem(stemless, seed) if stemless else None
    findings = tuple(_findings(shuffled, no_stem))
    notices = [*run.provenance.data.notices]
    if missing:
        notices.append(Message("robustness_incomplete", count=missing))
    notices += [Message(f"finding_{name}") for name in findings if name != "knowledge"]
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
        prompts=_prompts(variants.plan.prompts, checks, seed),
        repeats=_repeats(repeated, seed) if repeated else None,
    )


def _usage(reply: Reply) -> Usage:
    used = reply.usage or ReplyUsage()
    return Usage(
        calls=used.calls or 1, input_tokens=used.input_tokens, output_tokens=used.output_tokens
    )


def _by_check(run: Run, variants: Variants) -> tuple[dict[Variant, list[_Asked]], int]:
    """Each check's questions that have all its replies, and how many replies are missing."""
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
    kept = {c: part for c, part in checks.items() if not is_too_many(lacks[c] + unasked, size)}
    return kept, missing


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


def _paired(asked: Sequence[_Asked], seed: int) -> dict[str, Any]:
    """The fields of `Paired`, which every check's record has."""
    gap = _gap([(one.question, one.accuracy, _is_right(one.first)) for one in asked], seed)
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


def _shuffled(asked: Sequence[_Asked], seed: int) -> Shuffled:
    single = [one for one in asked if not one.question.multi]
    chosen = [_letter(grade) for one in single for grade in one.grades]
    letters = Counter(letter for letter in chosen if letter)
    top = max(sorted(letters), key=lambda letter: letters[letter], default=None)
    same_letter, old_key = list(_letter_or_option(single)), list(_old_key_or_habit(single))
    return Shuffled(
        **_paired(asked, seed),
        always_right=_always_right(asked, seed),
        over_trivial=_over_trivial(asked, seed)[1],
        top_letter=top,
        top_letter_share=letters[top] / letters.total() if top else None,
        same_letter=_gap(same_letter, seed) if same_letter else None,
        old_key=_gap(old_key, seed) if old_key else None,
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


def _prompts(
    names: Sequence[str], checks: Mapping[Variant, list[_Asked]], seed: int
) -> dict[str, Paired]:
    """Each other prompt's figures. A name keeps its fingerprint only where styles share it."""
    styles = [name.split()[0] for name in names]
    figures = {}
    for style, name in zip(styles, names, strict=True):
        asked = checks.get(Variant("prompt", name))
        if asked:
            figures[style if styles.count(style) == 1 else name] = Paired(**_paired(asked, seed))
    return figures


def _no_stem(asked: Sequence[_Asked], seed: int) -> NoStem:
    trivial, gap = _over_trivial(asked, seed)
    return NoStem(**_paired(asked, seed), trivial=trivial, over_trivial=gap)


def _over_trivial(asked: Sequence[_Asked], seed: int) -> tuple[str, Gap]:
    """Compare with the strategy that does best on these very questions, to be on the safe side."""
    strategies: dict[str, list[_Comparison]] = {}
    for one in asked:
        marks = {b.english: b.score for b in baselines([*one.others.values()])}
        for name, mark in ({"Random guess": guess_chance(one.question)} | marks).items():
            strategies.setdefault(name, []).append((one.question, one.accuracy, mark))
    best = max(strategies, key=lambda name: sum(mark for _, _, mark in strategies[name]))
    return best, _gap(strategies[best], seed)


def _repeats(asked: Sequence[_Asked], seed: int) -> Repeats:
    agreeing = [
        (one.question, all(g.answered and g.reading == one.first.reading for g in one.grades))
        for one in asked
    ]
    return Repeats(
        **_paired(asked, seed),
        accuracies=tuple(fmean(_is_right(one.others[v]) for one in asked) for v in asked[0].others),
        always_right=_always_right(asked, seed),
        same_answer=_share(agreeing, seed),
    )


def _always_right(asked: Iterable[_Asked], seed: int) -> Share:
    return _share([(one.question, all(map(_is_right, one.grades))) for one in asked], seed)


def _length(reply: Reply) -> int:
    return len(reply.text) + (reply.thinking.characters if reply.thinking else 0)


def _is_right(grade: Grade) -> bool:
    return grade.outcome == "right"


def _letter(grade: Grade) -> str | None:
    """The letter that a reply chose, if it chose exactly one."""
    return grade.reading if grade.reading in grade.question.options else None


def _share(rows: Iterable[tuple[Question, float]], seed: int) -> Share:
    found = resample([by_case(rows)], seed)
    return Share(value=found.score, interval=found.interval)


def _gap(rows: Sequence[_Comparison], seed: int) -> Gap:
    """The mean difference within the comparisons, with its interval."""
    gains = by_case((question, value - other) for question, value, other in rows)
    found = resample([gains], seed, signed=True)
    return Gap(
        value=fmean(value for _, value, _ in rows),
        against=fmean(other for _, _, other in rows),
        difference=round(found.score, 12) + 0.0,  # or rounding errors would show as -0.0
        interval=found.interval,
    )
