"""Every question of a data set, answered in ordinary forms, is read back as written."""

import json
from itertools import cycle
from string import ascii_uppercase

import pytest

from pediabench_lm.core.records import TRUE, QuestionType
from pediabench_lm.core.text import comparable
from pediabench_lm.extract.choice import extract_choice
from pediabench_lm.extract.pairs import extract_pairs
from pediabench_lm.extract.true_false import extract_true_false


def in_turn(questions, forms, each_takes):
    """Every question with a few of the forms, in rotation, to keep the test short."""
    names = cycle(forms)
    return [(question, next(names)) for question in questions for _ in range(each_takes)]


def labelled(question, joiner):
    return joiner.join(f"{letter}. {question.options[letter]}" for letter in question.answer)


def texts(question):
    return "；".join(question.options[letter] for letter in question.answer)


def other_options(question):
    others = [label for label in question.options if label not in question.answer]
    return "\n".join(f"{label}. {question.options[label]}：不符合题意。" for label in others)


CHOICE_FORMS = {
    "letters": lambda q: q.answer,
    "letters and text": lambda q: labelled(q, "，"),
    "cue, letters and text": lambda q: "答案：" + labelled(q, "\n"),
    "with a reason": lambda q: f"**{labelled(q, '、')}**\n\n理由：与病史相符。\n{other_options(q)}",
    "review first": lambda q: f"{other_options(q)}\n综上，应选{'、'.join(q.answer)}。",
}
TEXT_FORMS = {"text": texts, "cue and text": lambda q: f"正确答案是：{texts(q)}。"}


def is_unambiguous(question):
    spelt = [comparable(text).rstrip("。") for text in question.options.values()]
    looks_like_labels = any(set(text) <= set("ABCDEFGHIJ、,和") for text in spelt)
    return len(set(spelt)) == len(spelt) and not looks_like_labels


def misread_choices(questions, forms):
    return [
        (question.id, name)
        for question, name in in_turn(questions, forms, each_takes=2)
        if extract_choice(forms[name](question), question.options, question.multi, question.text)
        != question.answer
    ]


def test_choice_keys_are_read_back(questions):
    assert misread_choices(questions(QuestionType.MC), CHOICE_FORMS) == []


def test_choice_keys_are_read_back_from_their_text_alone(questions):
    assert misread_choices(filter(is_unambiguous, questions(QuestionType.MC)), TEXT_FORMS) == []


@pytest.mark.parametrize(
    "form", ["{a}", "{a}。{q}", "{q}\n答案：{a}", "{q}（{a}）", "“{q}”这句话是{a}的。"]
)
def test_true_false_keys_are_read_back(questions, form):
    misread = [
        question.id
        for question in questions(QuestionType.TOF)
        if extract_true_false(form.format(q=question.text, a=question.answer), question.text)
        is not (question.answer == TRUE)
    ]
    assert misread == []


def each(line, joiner="\n"):
    def write(question, answers):
        return joiner.join(
            line.format(
                n=n, q=blank, a=answer, l=ascii_uppercase[question.candidates.index(answer)]
            )
            for n, (blank, answer) in enumerate(zip(question.blanks, answers, strict=True), 1)
        )

    return write


def pairs(question, answers):
    return [list(pair) for pair in zip(question.blanks, answers, strict=True)]


PAIR_FORMS = {
    "numbered": each("{n}. {a}"),
    "numbered tightly": each("{n}.{a}"),
    "numbered on one line": each("{n}. {a}", " "),
    "numbered with reasons": each("{n}、**{a}**：与题干的描述最相符。"),
    "bare lines": each("{a}"),
    "bullets": each("- {a}"),
    "letters": each("{n}-{l}", "，"),
    "letters and text": each("({n}) {l}. {a}"),
    "arrows": each("{q} → {a}"),
    "question then answer": each("{n}. {q}\n   答案：{a}"),
    "prose": each("第{n}题的答案是{a}", "；"),
    "prose with questions": each("“{q}”对应的是“{a}”", "，"),
    "table": lambda q, a: (
        "| 序号 | 问题 | 答案 |\n|---|---|---|\n" + each("| {n} | {q} | {a} |")(q, a)
    ),
    "Python": lambda q, a: repr(pairs(q, a)),
    "Python, reversed": lambda q, a: f"```python\nresult = {pairs(q, a)[::-1]!r}\n```",
    "list of answers": lambda q, a: repr(list(a)),
    "JSON": lambda q, a: json.dumps(pairs(q, a), indent=2),
    "dict": lambda q, a: json.dumps(dict(pairs(q, a)), ensure_ascii=False),
    "records": lambda q, a: json.dumps([{"问题": b, "答案": c} for b, c in pairs(q, a)]),
}


def misread_pairs(questions, forms, choose):
    def spelt(answers):
        return [answer and comparable(answer) for answer in answers or ()]

    return [
        (q.id, name)
        for q, name in in_turn(questions, forms, each_takes=5)
        if spelt(extract_pairs(PAIR_FORMS[name](q, choose(q)), q.blanks, q.candidates))
        != spelt(choose(q))
    ]


def test_pairing_keys_are_read_back(questions):
    assert misread_pairs(questions(QuestionType.PA), PAIR_FORMS, lambda q: q.pair_answers) == []


@pytest.mark.parametrize(
    "choose",
    [lambda q: q.candidates, lambda q: q.candidates[:1] * len(q.blanks)],
    ids=["copy", "one"],
)
def test_lazy_pairings_are_read_as_given(questions, choose):
    forms = ["numbered", "bullets", "question then answer", "Python"]
    assert misread_pairs(questions(QuestionType.PA), forms, choose) == []
