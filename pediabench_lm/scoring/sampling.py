"""Which questions a sample, a limit or a shard takes. It never depends on the model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from pediabench_lm.core.records import Group, Question, QuestionType
from pediabench_lm.core.text import fingerprint

# The standard deviation of one question's share of full marks, for a middling model. Changing
# these changes every sample, and stored samples could no longer grow.
SPREADS = dict(zip(QuestionType, (0.47, 0.48, 0.36, 0.25, 0.22), strict=True))
NORMAL_95 = 1.96


def choose_questions(
    every: Mapping[QuestionType, Sequence[Question]],
    limit: int | None,
    sample: int | None,
    seed: int,
) -> list[Question]:
    """A run's questions, in all its shards together."""
    if sample is not None:
        return draw_sample(every, sample)
    return [question for part in every.values() for question in limited(part, limit, seed)]


def limited(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """`limit` questions in their own order, drawn from each disease group in turn."""
    if limit is None:
        return list(questions)
    drawn: Counter[Group | None] = Counter()
    turns = {}
    # Hashes, unlike the random module, give the same order in every version of Python.
    for question in sorted(questions, key=lambda question: fingerprint([seed, question.id])):
        drawn[question.group] += 1
        turns[question.id] = drawn[question.group]
    chosen = set(sorted(turns, key=turns.__getitem__)[:limit])
    return [question for question in questions if question.id in chosen]


def shard_of(questions: Sequence[Question], shard: tuple[int, int] | None) -> list[Question]:
    """Every Nth question, so that the shards take about as long as each other."""
    index, count = shard or (1, 1)
    return list(questions[index - 1 :: count])


def draw_sample(questions: Mapping[QuestionType, Sequence[Question]], size: int) -> list[Question]:
    """`size` questions in all, in their own order. A larger sample holds a smaller one."""
    counts = allocate({kind: len(part) for kind, part in questions.items()}, size)
    return [
        question
        for kind, part in questions.items()
        for question in map(part.__getitem__, sorted(islice(fair_order(part), counts[kind])))
    ]


def allocate(available: Mapping[QuestionType, int], size: int) -> dict[QuestionType, int]:
    """Neyman's shares, by each type's weight in the total and its spread, a question at a time."""
    counts = dict.fromkeys(available, 0)

    def gain(kind: QuestionType) -> float:
        taken = counts[kind]
        return (kind.share * SPREADS[kind]) ** 2 / (taken * (taken + 1)) if taken else math.inf

    for _ in range(min(size, sum(available.values()))):
        counts[max((kind for kind in counts if counts[kind] < available[kind]), key=gain)] += 1
    return counts


def expected_margin(counts: Mapping[QuestionType, int]) -> float:
    """About half the width of the 95% interval of these types' total, in points out of 100."""
    variance = sum((kind.share * SPREADS[kind]) ** 2 / count for kind, count in counts.items())
    return 100 * NORMAL_95 * math.sqrt(variance) / sum(kind.share for kind in counts)


def fair_order(questions: Sequence[Question]) -> Iterator[int]:
    """Every question's place. Any first few have about the whole's shares of groups and keys."""
    waiting: dict[Group | None, dict[str, list[int]]] = defaultdict(dict)
    # Hashes, unlike the random module, give the same order in every version of Python.
    for place in sorted(range(len(questions)), key=lambda p: fingerprint(questions[p].id)):
        waiting[questions[place].group].setdefault(_key_of(questions[place]), []).append(place)
    sizes = Counter(label for q in questions for label in _labels(q.group, _key_of(q)))
    taken: Counter[object] = Counter()

    def owed(label: object) -> int:
        """How far its count is behind its share, times the number of questions."""
        return sizes[label] * (taken["all"] + 1) - taken[label] * len(questions)

    while waiting:
        group = max(waiting, key=owed)
        keys = waiting[group]
        key = max(keys, key=lambda key: owed(("key", key)) + owed((group, key)))
        yield keys[key].pop()
        taken.update(_labels(group, key))
        if not keys[key]:
            del keys[key]
        if not keys:
            del waiting[group]


def _labels(group: Group | None, key: str) -> tuple[object, ...]:
    return "all", group, ("key", key), (group, key)


def _key_of(question: Question) -> str:
    """What a model's habits favour: a verdict, a letter, or a size of pairing set."""
    if question.type is QuestionType.PA:
        return str(len(question.blanks))
    if question.type in (QuestionType.TOF, QuestionType.MC):
        return "several" if question.multi else question.answer
    return ""
