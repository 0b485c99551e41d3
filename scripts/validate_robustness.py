"""How often the robustness checks reach each finding, for simulated models of a known kind."""

import argparse
import random
from collections import Counter
from collections.abc import Sequence

from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import Question, QuestionType, Reply
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.robustness.evidence import VariantPlan, Variants
from pediabench_lm.robustness.figures import robustness_of
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.sampling import draw_sample

# The share of answers that it knows, the share of letters that it memorised, and its guesses.
MODELS = {
    "guesses at random": (0.0, 0.0, "ABCDE"),
    "knows 60%": (0.6, 0.0, "ABCDE"),
    "knows 60%, else leans to C": (0.6, 0.0, "CCCAB"),
    "knows 50%, memorised 5%": (0.5, 0.05, "ABCDE"),
    "knows 50%, memorised 10%": (0.5, 0.1, "ABCDE"),
    "knows 50%, memorised 20%": (0.5, 0.2, "ABCDE"),
}


def simulate(questions: Sequence[Question], name: str, seed: int) -> tuple[Run, Variants]:
    knows, memorised, guesses = MODELS[name]
    luck, plan = random.Random(seed), VariantPlan(questions=tuple(q.id for q in questions))
    grasp = {question.id: luck.random() for question in questions}

    def reply(question: Question, shown: Question) -> Reply:
        if shown.text != question.text or grasp[question.id] >= knows + memorised:
            return Reply(luck.choice(guesses))
        return Reply((shown if grasp[question.id] < knows else question).answer)

    provenance = Provenance(data=data_version([QuestionType.MC]))
    run = Run(
        name, provenance, {q.id: q for q in questions}, {q.id: reply(q, q) for q in questions}
    )
    others = {(q.id, v): reply(q, v.of(q)) for q in questions for v in plan.variants(q)}
    return run, Variants(plan, others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--draws", type=int, default=50)
    options = parser.parse_args()
    questions = draw_sample({QuestionType.MC: load_questions(QuestionType.MC)}, options.sample)
    for name in MODELS:
        runs = (simulate(questions, name, seed) for seed in range(options.draws))
        found = Counter(finding for run in runs for finding in robustness_of(*run).findings)
        print(f"{name}, in {options.draws} draws: {dict(found)}", flush=True)


if __name__ == "__main__":
    main()
