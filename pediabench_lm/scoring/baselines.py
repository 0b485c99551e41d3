"""What trivial strategies score, and the signs that a model only follows one."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import FALSE, OBJECTIVE_TYPES, TRUE, Question, QuestionType
from pediabench_lm.core.text import comparable
from pediabench_lm.scoring.rules import ALL_PAIRS_POINTS, SOME_PAIRS_POINTS, Grade, pairing_points
from pediabench_lm.scoring.scorecard import Baseline, TypeScore
from pediabench_lm.scoring.tallies import by_type

# A habit is giving one answer on this share of the questions where it is wrong. Knowledge cannot
# cause that, however the keys fall.
_HABIT_SHARE = {QuestionType.TOF: 0.85, QuestionType.MC: 0.5, QuestionType.PA: 0.5}
_BY_CHANCE = 0.01  # how often a model that guesses at random may seem to have one
# A letter is avoided if it is often the key, and rarely chosen.
_OFTEN = 0.1  # as a share of the MC questions
_RARELY = 0.1  # as a share of the times that it is the key

_Points = tuple[float, float | None]  # the default points, and for PA the strict ones


class _Strategy(NamedTuple):
    """A way to answer that takes no knowledge."""

    type: QuestionType
    code: str  # of its name
    points: Callable[[Question], _Points]
    needs_text: bool = False  # a sheet's row with its own key has none


def guess_chance(question: Question) -> float:
    """Return the chance that a random choice is right. Unknown options are taken to be five."""
    if question.type is QuestionType.TOF:
        return 1 / 2
    if question.multi:
        return 0
    options = 5 if question.has_own_key else len(question.options)
    return 1 / options


def baselines(grades: Sequence[Grade]) -> tuple[Baseline, ...]:
    """Score each trivial strategy on the run's own questions and weights."""
    types = by_type(grades)
    found = []
    for strategy in _strategies():
        part = types.get(strategy.type, [])
        if not part or (strategy.needs_text and any(g.question.has_own_key for g in part)):
            continue
        weighted, strict = [], []
        for grade in part:
            points, strict_points = strategy.points(grade.question)
            weighted.append(points * grade.weight)
            if strict_points is not None:
                strict.append(strict_points)
        possible = sum(grade.max_points for grade in part)
        name = Message(strategy.code)
        found.append(
            Baseline(
                type=strategy.type,
                english=name,
                chinese=name.chinese,
                score=math.fsum(weighted) / possible,
                strict_score=sum(strict) / possible if strict else None,
            )
        )
    return tuple(found)


def constant_answers(grades: Sequence[Grade]) -> Iterator[Message]:
    """Yield one caveat if the replies of any type barely depend on the question."""
    parts = by_type(g for g in grades if g.answered and g.question.type in OBJECTIVE_TYPES)
    habits: list[Message] = []
    for kind, part in parts.items():
        if kind is QuestionType.PA:
            habits += _pairing_habits(part)
        else:
            habits += _same_answer_habit(kind, part)
    if habits:
        yield Message("constant_answer", habits=habits)


def avoided_letters(grades: Sequence[Grade]) -> Iterator[Message]:
    """Yield one warning if the model almost never chooses letters that are often the key."""
    part = [g for g in grades if g.question.type is QuestionType.MC and g.answered]
    keys = Counter(grade.question.answer for grade in part if not grade.question.multi)
    chosen = Counter(letter for grade in part for letter in str(grade.reading))
    total, avoided = len(part), []
    for letter, keyed in sorted(keys.items()):
        if keyed >= _OFTEN * total and chosen[letter] < _RARELY * keyed:
            chance_of_so_few = _binomial_tail(total - chosen[letter], total, 1 - keyed / total)
            if chance_of_so_few < _BY_CHANCE / len(keys):
                avoided.append(letter)
    if avoided:
        yield Message(
            "avoided_letters",
            letters=avoided,
            keyed=sum(keys[letter] for letter in avoided),
            chosen=sum(chosen[letter] for letter in avoided),
            total=total,
        )


def near_trivial(
    types: Mapping[QuestionType, TypeScore], baselines: Sequence[Baseline]
) -> Iterator[Message]:
    """Yield one warning if any score's interval reaches down to its best trivial strategy."""
    found = []
    for kind, part in types.items():
        best = max((b for b in baselines if b.type is kind), key=lambda b: b.score, default=None)
        if best and part.interval and part.interval[0] <= best.score:
            scores = {"score": part.score, "trivial": best.score, "strategy": best.english}
            found.append(Message("beside_trivial", type=kind.value, **scores))
    if found:
        yield Message("near_trivial", scores=found)


def _strategies() -> list[_Strategy]:
    tof, mc, pa = OBJECTIVE_TYPES
    return [
        _Strategy(tof, "strategy_true", lambda q: (q.answer == TRUE, None)),
        _Strategy(tof, "strategy_false", lambda q: (q.answer == FALSE, None)),
        _Strategy(mc, "strategy_c", lambda q: (q.answer == "C", None)),
        _Strategy(mc, "strategy_longest", _longest_option, needs_text=True),
        _Strategy(pa, "strategy_random_order", _random_order),
        _Strategy(pa, "strategy_copy_order", _copied_order, needs_text=True),
        _Strategy(pa, "strategy_one_candidate", _one_candidate),
    ]


def _longest_option(question: Question) -> _Points:
    longest = max(question.options, key=lambda label: len(question.options[label]))
    return longest == question.answer, None


def _copied_order(question: Question) -> _Points:
    return pairing_points(question, question.candidates)


def _one_candidate(question: Question) -> _Points:
    return pairing_points(question, question.candidates[:1] * len(question.candidates))


def _random_order(question: Question) -> _Points:
    """Return the expected points of a random pairing.

    It is exact, by inclusion and exclusion, also for sets that hold one answer twice.
    """
    repeats = Counter(map(comparable, question.pair_answers)).values()
    size = len(question.pair_answers)
    ways = Counter({0: 1})  # to place k candidates rightly, by k
    for count in repeats:
        grown: Counter[int] = Counter()
        for placed, number in ways.items():
            for more in range(count + 1):
                grown[placed + more] += number * math.comb(count, more) * math.perm(count, more)
        ways = grown
    orders = math.factorial(size)
    none_right = sum((-1) ** k * n * math.factorial(size - k) for k, n in ways.items()) / orders
    all_right = math.prod(map(math.factorial, repeats)) / orders
    return ALL_PAIRS_POINTS * all_right + SOME_PAIRS_POINTS * (1 - all_right - none_right), None


def _same_answer_habit(kind: QuestionType, grades: Sequence[Grade]) -> Iterator[Message]:
    answer, count = Counter(grade.reading for grade in grades).most_common(1)[0]
    # A model that is nearly always wrong depends on the question, so the right ones count too.
    if count < _HABIT_SHARE[kind] * len(grades):
        return
    wrong_there = [grade for grade in grades if grade.question.answer != answer]
    given = [(grade.reading == answer, guess_chance(grade.question)) for grade in wrong_there]
    if _is_habit(kind, given):
        yield Message("one_answer", type=kind.value, answer=answer, count=count, total=len(grades))


def _pairing_habits(grades: Sequence[Grade]) -> Iterator[Message]:
    copies, repeats = [], []
    for grade in grades:
        question = grade.question
        given = [comparable(text) for text in str(grade.reading).split("\n")]
        offered = [comparable(text) for text in question.candidates]
        key = [comparable(text) for text in question.pair_answers]
        # A reply may copy only the first few candidates, and skip the other blanks.
        filled = [at for at, answer in enumerate(given) if answer in offered]
        if any(offered[at] != key[at] for at in filled) and not question.has_own_key:
            is_copy = all(given[at] == offered[at] for at in filled)
            copies.append((is_copy, 1 / math.perm(len(key), len(filled))))
        if len(set(key)) > 1:
            repeats.append((len(set(given)) == 1, len(key) ** (1 - len(key))))
    for code, shown in (("copied_order", copies), ("one_candidate", repeats)):
        if _is_habit(QuestionType.PA, shown):
            yield Message(code, count=sum(did for did, _ in shown), total=len(shown))


def _is_habit(kind: QuestionType, cases: Sequence[tuple[bool, float]]) -> bool:
    """Whether the model does something too often for chance.

    Each case says whether the model did it, and how likely a guess is to do it.
    """
    count = sum(did for did, _ in cases)
    if not count or count < _HABIT_SHARE[kind] * len(cases):
        return False
    return _binomial_tail(count, len(cases), fmean(chance for _, chance in cases)) < _BY_CHANCE


def _binomial_tail(count: int, trials: int, chance: float) -> float:
    """Return the probability of `count` or more successes."""
    if not 0 < chance < 1:
        return chance

    def exactly(k: int) -> float:
        ways = math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        return math.exp(ways + k * math.log(chance) + (trials - k) * math.log(1 - chance))

    return math.fsum(map(exactly, range(count, trials + 1)))
