"""Scripted models that read their prompts, for the robustness checks."""

import random
import re

from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions


class Student:
    """It knows a share of the answers, has memorised the letters of a share, and else guesses."""

    def __init__(self, knows=0.0, memorised=0.0, guesses="ABCDE", *, needs_stem=True, seed=0):
        self._knows, self._memorised, self._guesses = knows, memorised, guesses
        self._needs_stem, self._seed = needs_stem, seed
        self._by_options = {}
        for question in sorted(load_questions(QuestionType.MC), key=lambda q: -len(q.text)):
            first = min(text.partition("\n")[0] for text in question.options.values())
            self._by_options.setdefault(first, []).append(question)

    def __call__(self, prompt):
        shown = re.findall(r"^([A-J])\. (.*)", prompt, re.MULTILINE)
        alike = self._by_options.get(min(text for _, text in shown), ())
        # Some questions occur twice, with their options in different orders.
        for question in sorted(alike, key=lambda q: list(q.options.items()) != shown):
            fits = question.text in prompt or not self._needs_stem
            if fits and all(f". {text}\n" in prompt for text in question.options.values()):
                luck = random.Random(f"{self._seed}{question.id}").random()
                right = [question.options[label] for label in question.answer]
                if luck < self._knows:
                    return "".join(
                        k for k in question.options for t in right if f"\n{k}. {t}\n" in prompt
                    )
                if luck < self._knows + self._memorised:
                    return question.answer
        return random.Random(f"{self._seed}{prompt}").choice(self._guesses)
