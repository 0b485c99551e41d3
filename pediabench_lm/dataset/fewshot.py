"""Choosing few-shot examples that cannot give a question's answer away."""

import random
from collections.abc import Mapping, Sequence
from functools import cached_property

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Question

DEFAULT_SEED = 1234  # lm-eval's own few-shot seed


class ExamplePool:
    """The questions of one type, which serve as examples since PediaBench has no training split."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._questions = questions

    @cached_property
    def _related(self) -> Mapping[str, frozenset[str]]:
        # Imported here, since RapidFuzz is slow to load and most runs have no examples.
        from pediabench_lm.dataset.duplicates import related_ids

        return related_ids(self._questions)

    def pick(
        self, question: Question, count: int, seed: int | None = DEFAULT_SEED
    ) -> list[Question]:
        """Draw `count` examples that are unrelated to the question.

        The draw is seeded by the question, so limits, shards and resumed runs show the same
        examples.
        """
        if count <= 0:
            return []
        excluded = self._related.get(question.id, frozenset()) | {question.id}
        allowed = [other for other in self._questions if other.id not in excluded]
        if len(allowed) < count:
            raise InputError(
                f"{question.id} has only {len(allowed)} unrelated questions to serve as examples. "
                f"Lower `num_fewshot` from {count}."
            )
        return random.Random(f"{seed}:{question.id}").sample(allowed, count)
