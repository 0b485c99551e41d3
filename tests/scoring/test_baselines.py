"""Scripted habits are named beside the score, and knowledge is not mistaken for one."""

import random
from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.records import OBJECTIVE_TYPES, QuestionType, Reply
from pediabench_lm.report.text import render_terminal
from pediabench_lm.scoring.baselines import avoided_letters, constant_answers
from pediabench_lm.scoring.scored import grade_run
from tests.support.runs import right_reply, scripted_run

TOF, MC, PA = OBJECTIVE_TYPES


def answering(kind, reply, limit=None):
    run = scripted_run(types=[kind], limit=limit)
    return replace(run, replies={q.id: Reply(reply(q), "stop") for q, _ in run.answers()})


def numbered(answers):
    return "\n".join(f"{number}. {text}" for number, text in enumerate(answers, 1))


def habits(run):
    return [h for n in constant_answers(grade_run(run)) for h in n.values["habits"]]


@pytest.mark.parametrize(
    ("kind", "reply", "said"),
    [
        (TOF, lambda q: "对", "对 in 24 of 24 ToF answers"),
        (MC, lambda q: "C", "C in 24 of 24 MC answers"),
        (PA, lambda q: numbered(q.candidates), "the candidates' order copied"),
        (PA, lambda q: numbered(q.candidates[:1]), "the candidates' order copied"),
        (PA, lambda q: numbered(q.candidates[:1] * len(q.blanks)), "one candidate for every blank"),
    ],
)
def test_a_constant_answer_is_a_caveat_beside_the_score(official, kind, reply, said):
    card = api.score(answering(kind, reply, 24)).card
    assert card.caveats[-1].kind == "constant_answer"
    ending = " ".join(render_terminal(card).split("\n\n")[0].split())
    assert "constant answers]" in ending
    assert said in ending
    assert "Not significantly better than a trivial strategy" in ending


def test_a_habit_need_not_be_perfect(official):
    chance = random.Random(0)
    run = answering(MC, lambda q: "C" if chance.random() < 0.7 else right_reply(q), 100)
    assert [habit.values["answer"] for habit in habits(run)] == ["C"]


def test_right_answers_are_no_habit_even_if_the_keys_are_all_alike(official):
    run = answering(TOF, right_reply)
    true = {key: q for key, q in run.questions.items() if q.answer == "对"}
    assert habits(replace(run, questions=true)) == []


@pytest.mark.parametrize("size", [3, 12, 40])
def test_guessing_at_random_is_rarely_called_a_habit(official, size):
    chance = random.Random(size)
    guesses = {
        TOF: lambda q: chance.choice("对错"),
        MC: lambda q: chance.choice(list(q.options)),
    }
    runs = [answering(kind, guess, size) for kind, guess in guesses.items() for _ in range(50)]
    flagged = [bool(habits(run) or list(avoided_letters(grade_run(run)))) for run in runs]
    assert sum(flagged) <= 3


def test_letters_that_are_never_chosen_are_named(official):
    chance = random.Random(0)
    card = api.score(answering(MC, lambda q: chance.choice("ABC"), 100)).card
    (warning,) = (w for w in card.warnings if w.code == "avoided_letters")
    assert warning.values["letters"] == ["D", "E"]
    assert "constant_answer" not in [caveat.kind for caveat in card.caveats]


def test_only_the_types_that_do_not_beat_a_trivial_strategy_are_named(official):
    run = scripted_run(skill=0.9, types=[TOF, MC], limit=100)
    assert not {w.code for w in api.score(run).card.warnings} & {"near_trivial", "constant_answer"}
    longest = {
        q.id: Reply(max(q.options, key=lambda label: len(q.options[label])))
        for q, _ in run.answers(QuestionType.MC)
    }
    card = api.score(replace(run, replies={**run.replies, **longest})).card
    (warning,) = (w for w in card.warnings if w.code == "near_trivial")
    assert [score.values["type"] for score in warning.values["scores"]] == ["mc"]
