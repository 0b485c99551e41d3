"""What trivial strategies score, and the signs that a model only follows one."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import FALSE, OBJECTIVE_TYPES, TRUE, Question, QuestionType
from pediabench_lm.core.text import comparable
from pediabench_lm.scoring.rules import ALL_PAIRS_POINTS, SOME_PAIRS_POINTS, Grade, pairing_points
from pediabench_lm.scoring.scorecard import Baseline, TypeScore
from pediabench_lm.scoring.tallies import by_type

Credit = tuple[float, float | None]  # default and strict points


def guess_chance(question: Question) -> float:
    """The chance that a random choice is right. Unknown options are taken to be five."""
    if question.type is QuestionType.TOF:
        return 1 / 2
    return 0 if question.multi else 1 / (5 if question.has_own_key else len(question.options))


def _longest_option(question: Question) -> Credit:
    longest = max(question.options, key=lambda label: len(question.options[label]))
    return longest == question.answer, None


def _random_order(question: Question) -> Credit:
    """Exact, by inclusion and exclusion, also for sets that hold one answer twice."""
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


_STRATEGIES: Sequence[tuple[QuestionType, str, Callable[[Question], Credit], bool]] = (
    (QuestionType.TOF, "strategy_true", lambda q: (q.answer == TRUE, None), False),
    (QuestionType.TOF, "strategy_false", lambda q: (q.answer == FALSE, None), False),
    (QuestionType.MC, "strategy_c", lambda q: (q.answer == "C", None), False),
    (QuestionType.MC, "strategy_longest", _longest_option, True),
    (QuestionType.PA, "strategy_random_order", _random_order, False),
    (
        QuestionType.PA,
        "strategy_copy_order",
        lambda q: pairing_points(q, q.candidates),
        True,
    ),
    (
        QuestionType.PA,
        "strategy_one_candidate",
        lambda q: pairing_points(q, q.candidates[:1] * len(q.candidates)),
        False,
    ),
)


def baselines(grades: Sequence[Grade]) -> tuple[Baseline, ...]:
    types = by_type(grades)
    found = []
    for kind, code, strategy, needs_text in _STRATEGIES:
        part = types.get(kind, [])
        if not part or (needs_text and any(grade.question.has_own_key for grade in part)):
            continue
        credits = [(*strategy(grade.question), grade.weight) for grade in part]
        possible = sum(grade.max_points for grade in part)
        strict = [points for _, points, _ in credits if points is not None]
        name = Message(code)
        found.append(
            Baseline(
                type=kind,
                english=name,
                chinese=name.chinese,
                score=math.fsum(points * weight for points, _, weight in credits) / possible,
                strict_score=sum(strict) / possible if strict else None,
            )
        )
    return tuple(found)


# A habit is giving one answer on this share of the questions where it is wrong. Knowledge cannot
# cause that, however the keys fall.
_HABIT = {QuestionType.TOF: 0.85, QuestionType.MC: 0.5, QuestionType.PA: 0.5}
_BY_CHANCE = 0.01  # how often a model that guesses at random may seem to have one
_RARELY = 0.1  # of the times that a letter is the key


def constant_answers(grades: Sequence[Grade]) -> Iterator[Message]:
    """One caveat, if the replies of any type barely depend on the question."""
    parts = by_type(g for g in grades if g.answered and g.question.type in OBJECTIVE_TYPES)
    habits = [
        habit
        for kind, part in parts.items()
        for habit in (_pairing_habits(part) if kind is QuestionType.PA else _one_answer(kind, part))
    ]
    if habits:
        yield Message("constant_answer", habits=habits)


def _one_answer(kind: QuestionType, grades: Sequence[Grade]) -> Iterator[Message]:
    answer, count = Counter(grade.reading for grade in grades).most_common(1)[0]
    # A model that is nearly always wrong depends on the question, so the right ones count too.
    if count < _HABIT[kind] * len(grades):
        return
    wrong_there = [grade for grade in grades if grade.question.answer != answer]
    given = [(grade.reading == answer, guess_chance(grade.question)) for grade in wrong_there]
    if _is_habit(kind, given):
        yield Message("one_answer", type=kind.value, answer=answer, count=count, total=len(grades))


def _pairing_habits(grades: Sequence[Grade]) -> Iterator[Message]:
    copies, repeats = [], []
    for grade in grades:
        question = grade.question
        given, offered, key = (
            [comparable(text) for text in texts]
            for texts in (
                str(grade.reading).split("\n"),
                question.candidates,
                question.pair_answers,
            )
        )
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
    """Each case says whether the model did it, and how likely a guess is to."""
    count = sum(did for did, _ in cases)
    if not count or count < _HABIT[kind] * len(cases):
        return False
    return _at_least(count, len(cases), fmean(chance for _, chance in cases)) < _BY_CHANCE


def _at_least(count: int, trials: int, chance: float) -> float:
    """The binomial tail."""
    if not 0 < chance < 1:
        return chance

    def exactly(k: int) -> float:
        ways = math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        return math.exp(ways + k * math.log(chance) + (trials - k) * math.log(1 - chance))

    return math.fsum(map(exactly, range(count, trials + 1)))


def avoided_letters(grades: Sequence[Grade]) -> Iterator[Message]:
    """MC letters that are often the key, and that the model almost never chooses."""
    part = [g for g in grades if g.question.type is QuestionType.MC and g.answered]
    keys = Counter(grade.question.answer for grade in part if not grade.question.multi)
    chosen = Counter(letter for grade in part for letter in str(grade.reading))
    avoided = [
        letter
        for letter, count in sorted(keys.items())
        if chosen[letter] < _RARELY * count and count >= 0.1 * len(part)
        if _at_least(len(part) - chosen[letter], len(part), 1 - count / len(part))
        < _BY_CHANCE / len(keys)
    ]
    if avoided:
        counts = {"chosen": sum(map(chosen.__getitem__, avoided)), "total": len(part)}
        keyed = sum(map(keys.__getitem__, avoided))
        yield Message("avoided_letters", letters=avoided, keyed=keyed, **counts)


def near_trivial(
    types: Mapping[QuestionType, TypeScore], baselines: Sequence[Baseline]
) -> Iterator[Message]:
    """One warning, if any score's interval reaches down to its best trivial strategy."""
    found = []
    for kind, part in types.items():
        best = max((b for b in baselines if b.type is kind), key=lambda b: b.score, default=None)
        if best and part.interval and part.interval[0] <= best.score:
            scores = {"score": part.score, "trivial": best.score, "strategy": best.english}
            found.append(Message("beside_trivial", type=kind.value, **scores))
    if found:
        yield Message("near_trivial", scores=found)
