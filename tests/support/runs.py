"""Scripted models, and their runs as folders."""

import random
from collections import Counter
from dataclasses import replace

from pediabench_lm.core.provenance import JudgeCheck, ModelInfo, ProbeResult, Provenance, TaskSetup
from pediabench_lm.core.records import (
    FALSE,
    JUDGED_TYPES,
    TRUE,
    JudgeIdentity,
    QuestionType,
    Reply,
    Verdict,
)
from pediabench_lm.dataset.prompts import load_prompt_style
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.plan import as_sent, task_specs
from pediabench_lm.runs.saving import Destination
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.sampling import draw_sample

STYLE = load_prompt_style()
SCRIPTED_JUDGE = JudgeIdentity("openai", ("scripted-judge",), rubric="1")


def right_reply(question):
    """Essays are a stand-in, so that no official reference is copied."""
    return (
        f"关于 {question.id} 的回答。"
        if question.type in JUDGED_TYPES
        else STYLE.right_reply(question)
    )


def wrong_reply(question):
    if question.type is QuestionType.TOF:
        return FALSE if question.answer == TRUE else TRUE
    if question.type is QuestionType.MC:
        return next(label for label in question.options if label != question.answer)
    if question.type is QuestionType.PA:
        rotated = question.pair_answers[1:] + question.pair_answers[:1]
        return "\n".join(f"{number}. {text}" for number, text in enumerate(rotated, 1))
    return "不清楚。"


def scripted_run(
    name="scripted", skill=0.7, *, seed=0, types=tuple(QuestionType), limit=None, graded=False
):
    """A model that is right with probability `skill`, on the data that the environment names."""
    chance = random.Random(f"{name}:{seed}")
    questions = {q.id: q for kind in types for q in load_questions(kind)[:limit]}
    replies, verdicts = {}, {}
    for question in questions.values():
        knows = chance.random() < skill
        replies[question.id] = Reply((right_reply if knows else wrong_reply)(question), "stop")
        share = chance.choice((0.8, 1) if knows else (0, 0.2))
        if graded and question.type in JUDGED_TYPES:
            points = share * question.type.max_points
            verdicts[question.id] = Verdict(points, "scripted-judge", "按要点给分。")
    setups = {
        spec.type: TaskSetup(
            task=spec.name,
            task_version=STYLE.version,
            prompt_style=STYLE.name,
            prompt=STYLE.fingerprint(spec.type),
            chat_template=True,
            generation=as_sent(spec.generation, spec.type, STYLE, ends_turns=True),
        )
        for spec in task_specs([f"pediabench_{kind}" for kind in types], STYLE)
    }
    provenance = Provenance(
        model=ModelInfo.from_arguments("local-chat-completions", {"model": name}),
        data=data_version(types),
        setups=setups,
        judge=SCRIPTED_JUDGE if verdicts else None,
    )
    return Run(name, provenance, questions, replies, verdicts)


def scripted_folder(folder, *arguments, **options):
    write_folder(scripted_run(*arguments, **options), folder)
    return folder


def sample_of(run, size):
    """A complete run, as if it had been asked only a sample."""
    questions = draw_sample({kind: load_questions(kind) for kind in run.provenance.setups}, size)
    drawn, ids = Counter(q.type for q in questions), [q.id for q in questions]
    setups = {
        k: v.model_copy(update={"sample": drawn[k]}) for k, v in run.provenance.setups.items()
    }
    parts = {n: getattr(run, n) for n in ("questions", "replies", "verdicts")}
    kept = {name: {k: part[k] for k in ids if k in part} for name, part in parts.items()}
    return replace(run, **kept, provenance=run.provenance.model_copy(update={"setups": setups}))


def with_failed_check(run):
    probes = ProbeResult(questions=5, values={"injection": 0})
    check = JudgeCheck(judge=run.provenance.judge, probes=probes)
    return replace(run, provenance=run.provenance.model_copy(update={"judge_check": check}))


def write_folder(run, folder, *, question_text=True):
    with locked(folder):
        destination = Destination(run, folder, question_text=question_text)
        destination.save(destination.run)
