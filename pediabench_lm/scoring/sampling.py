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
NORMAL_95 = 1.96  # standard errors in half of a 95% interval


def choose_questions(
    every: Mapping[QuestionType, Sequence[Question]],
    limit: int | None,
    sample: int | None,
    seed: int,
) -> list[Question]:
    """Choose a run's questions, for all its shards together."""
    if sample is not None:
        return draw_sample(every, sample)
    return [question for part in every.values() for question in limited(part, limit, seed)]


def limited(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """Draw `limit` questions from the disease groups in turn, and keep their own order."""
    if limit is None:
        return list(questions)
    drawn: Counter[Group | None] = Counter()
    turns = {}
    # Hashes, unlike the random module, give the same order in every version of Python.
    for question in sorted(questions, key=lambda question: fingerprint([seed, question.id])):
        drawn[question.group] += 1
        turns[question.id] = drawn[question.group]
    chosen = set(sorted(turns, key=lambda key: turns[key])[:limit])
    return [question for question in questions if question.id in chosen]


def shard_of(questions: Sequence[Question], shard: tuple[int, int] | None) -> list[Question]:
    """Take every Nth question, so that the shards need about the same time."""
    index, count = shard or (1, 1)
    return list(questions[index - 1 :: count])


def draw_sample(questions: Mapping[QuestionType, Sequence[Question]], size: int) -> list[Question]:
    """Draw `size` questions in all, in their own order. A larger sample holds a smaller one."""
    counts = allocate({kind: len(part) for kind, part in questions.items()}, size)
    sample = []
    for kind, part in questions.items():
        places = sorted(islice(fair_order(part), counts[kind]))
        sample += [part[place] for place in places]
    return sample


def allocate(available: Mapping[QuestionType, int], size: int) -> dict[QuestionType, int]:
    """Divide a sample among the types, by each one's share of the total and its spread.

    This is Neyman's allocation, made one question at a time.
    """
    counts = dict.fromkeys(available, 0)

    def variance_saved(kind: QuestionType) -> float:
        taken = counts[kind]
        if not taken:
            return math.inf
        return (kind.share * SPREADS[kind]) ** 2 / (taken * (taken + 1))

    for _ in range(min(size, sum(available.values()))):
        not_full = [kind for kind in counts if counts[kind] < available[kind]]
        counts[max(not_full, key=variance_saved)] += 1
    return counts


def expected_margin(counts: Mapping[QuestionType, int]) -> float:
    """Estimate half the width of the 95% interval of these types' total, out of 100."""
    variance = sum((kind.share * SPREADS[kind]) ** 2 / count for kind, count in counts.items())
    return 100 * NORMAL_95 * math.sqrt(variance) / sum(kind.share for kind in counts)


def fair_order(questions: Sequence[Question]) -> Iterator[int]:
    """Yield every question's index, in the order in which a sample takes them.

    Any first few have about the same shares of groups and keys as the whole.
    """
    waiting: dict[Group | None, dict[str, list[int]]] = defaultdict(dict)
    # Hashes, unlike the random module, give the same order in every version of Python.
    for place in sorted(range(len(questions)), key=lambda p: fingerprint(questions[p].id)):
        waiting[questions[place].group].setdefault(_key_of(questions[place]), []).append(place)
    sizes = Counter(label for q in questions for label in _labels(q.group, _key_of(q)))
    taken: Counter[object] = Counter()

    def owed(label: object) -> int:
        """How far its count is behind its share, times the number of questions."""
        return sizes[label] * (taken[()] + 1) - taken[label] * len(questions)

    while waiting:
        group = max(waiting, key=owed)
        keys = waiting[group]
        key = max(keys, key=lambda key: owed((key,)) + owed((group, key)))
        yield keys[key].pop()
        taken.update(_labels(group, key))
        if not keys[key]:
            del keys[key]
        if not keys:
            del waiting[group]


def _labels(group: Group | None, key: str) -> tuple[object, ...]:
    """Return the counts that a question adds to: all, its group, its key, and both of those."""
    return (), group, (key,), (group, key)  # no word, since a user's group could have that name


def _key_of(question: Question) -> str:
    """Return what a model's habits favour: 对 or 错, a letter, or a size of pairing set."""
    if question.type is QuestionType.PA:
        return str(len(question.blanks))
    if question.type in (QuestionType.TOF, QuestionType.MC):
        return "several" if question.multi else question.answer
    return ""
