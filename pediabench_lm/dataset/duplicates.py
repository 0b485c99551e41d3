"""Finding questions of one type that repeat, contradict or give away one another."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from rapidfuzz import fuzz, process

from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType
from pediabench_lm.core.text import comparable

# RapidFuzz ratios, from 0 to 100. Relating too much costs a few-shot example; too little, a leak.
NEAR_DUPLICATE_RATIO = 75
RELATED_RATIO = 65
# Texts that share this many characters in a row tell the same case or quote the same passage.
SHARED_PASSAGE_LENGTH = 20
_ROWS_PER_BLOCK = 256

# Signs stay, and so do the marks in 1.5 and 3:1, since they change the meaning.
_DECORATION = re.compile(r"""</?su[bp]>|[,。、;?!"'“”‘’()\[\]{}_^]|(?<!\d)[.:]|[.:](?!\d)""")

DuplicateKind = Literal["duplicate", "near_duplicate", "conflict", "shared_reference"]
_Pair = tuple[int, int]


@dataclass(frozen=True)
class Duplicate:
    """Two questions, in the workbook's order, and how they overlap."""

    kind: DuplicateKind
    first: Question
    second: Question


@dataclass(frozen=True)
class _Content:
    """A question's wording, whatever the order of its options or pairs."""

    type: QuestionType
    stem: str
    choices: tuple[str, ...]
    keys: tuple[str, ...]

    @classmethod
    def of(cls, question: Question) -> "_Content":
        if question.type is QuestionType.PA:
            blanks, answers = map(bare_text, question.blanks), map(bare_text, question.pair_answers)
            pairs = sorted(zip(blanks, answers, strict=True))
            keys = tuple(answer for _, answer in pairs)
            stem = "".join(blank for blank, _ in pairs)
            return cls(question.type, stem, tuple(sorted(keys)), keys)
        options = {label: bare_text(text) for label, text in question.options.items()}
        if options:
            keyed = [options[label] for label in question.answer]
        else:
            keyed = [bare_text(question.answer)]
        choices = tuple(sorted(options.values()))
        return cls(question.type, bare_text(question.text), choices, tuple(sorted(keyed)))


def bare_text(text: str) -> str:
    """A text without the spacing, case, punctuation and markup that vary between its copies."""
    return _DECORATION.sub("", comparable(text).replace("∶", ":")).casefold()


def find_duplicates(questions: Sequence[Question]) -> list[Duplicate]:
    """Find duplicates, near-duplicates, conflicting keys and shared references, in row order."""
    contents = [_Content.of(question) for question in questions]
    pairs = set(_similar_pairs([content.stem for content in contents], NEAR_DUPLICATE_RATIO))
    pairs |= _pairs_sharing(c.keys if c.type in JUDGED_TYPES else () for c in contents)
    found = []
    for first, second in sorted(pairs):
        kind = _duplicate_kind(contents[first], contents[second])
        if kind:
            found.append(Duplicate(kind, questions[first], questions[second]))
    return found


def related_ids(questions: Sequence[Question]) -> dict[str, frozenset[str]]:
    """For each id, the other questions that could give its answer away as few-shot examples.

    They have a similar stem, the same case, the same options, or an answer in common.
    """
    contents = [_Content.of(question) for question in questions]
    pairs = _pairs_sharing(map(_clues, contents))
    pairs.update(_similar_pairs([content.stem for content in contents], RELATED_RATIO))
    related: dict[str, set[str]] = {question.id: set() for question in questions}
    for first, second in pairs:
        related[questions[first].id].add(questions[second].id)
        related[questions[second].id].add(questions[first].id)
    return {question_id: frozenset(others) for question_id, others in related.items()}


def _similar_pairs(texts: Sequence[str], ratio: int) -> Iterator[_Pair]:
    """The pairs of positions whose texts have at least this RapidFuzz ratio."""
    # Blocks keep memory linear in the number of questions.
    for start in range(0, len(texts), _ROWS_PER_BLOCK):
        block = texts[start : start + _ROWS_PER_BLOCK]
        scores = process.cdist(block, texts[start:], scorer=fuzz.ratio, score_cutoff=ratio)
        for row, column in zip(*scores.nonzero(), strict=True):
            if row < column:
                yield start + int(row), start + int(column)


def _pairs_sharing(features: Iterable[Iterable[Hashable]]) -> set[_Pair]:
    """The pairs of positions that have a feature in common."""
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, own in enumerate(features):
        for feature in set(own):
            holders[feature].append(position)
    groups = set(map(tuple, holders.values()))  # many features have the same holders
    return {pair for group in groups for pair in combinations(group, 2)}


def _passages(text: str) -> Iterator[str]:
    starts = range(len(text) - SHARED_PASSAGE_LENGTH + 1)
    return (text[start : start + SHARED_PASSAGE_LENGTH] for start in starts)


def _alike(first: Sequence[str], second: Sequence[str], ratio: int = NEAR_DUPLICATE_RATIO) -> bool:
    """Whether texts resemble their closest counterparts, on average and in both directions."""
    closest = [
        max((fuzz.ratio(text, other) for other in others), default=0)
        for texts, others in ((first, second), (second, first))
        for text in texts
    ]
    return sum(closest) >= ratio * len(closest)


def _duplicate_kind(first: _Content, second: _Content) -> DuplicateKind | None:
    """How two questions overlap, or None if they do not."""
    same_stem, same_keys = first.stem == second.stem, first.keys == second.keys
    offered_by_both = set(first.choices) & set(second.choices)
    # The keys differ, although each question offers the other's key as a choice.
    rival_keys = not same_keys and {*first.keys, *second.keys} <= offered_by_both
    # Two references to one question may differ in words and both be right.
    if same_stem and first.type in JUDGED_TYPES:
        return "duplicate"
    if same_stem and first.choices == second.choices:
        return "duplicate" if same_keys else "conflict"
    if same_stem and rival_keys:
        return "conflict"
    if (
        _alike([first.stem], [second.stem])
        and _alike(first.keys, second.keys)
        and _alike(first.choices, second.choices, RELATED_RATIO)
        and not rival_keys
    ):
        return "near_duplicate"
    return "shared_reference" if same_keys and first.type in JUDGED_TYPES else None


def _clues(content: _Content) -> Iterator[Hashable]:
    """What two questions cannot share without one hinting at the other's answer."""
    yield from _passages(content.stem)
    if content.choices:
        yield content.choices
    if content.type is not QuestionType.TOF:
        for key in content.keys:
            yield key
            yield from _passages(key)
