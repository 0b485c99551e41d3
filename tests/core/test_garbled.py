import json

import pytest

from pediabench_lm.core.garbled import is_garbled
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions


@pytest.mark.parametrize(
    "text",
    [
        "對",
        "錯誤",
        "×",
        "√",
        "5 μg",
        "37°C",
        "硫唑嘌呤",
        "Is it A? Yes",
        "为什么?",
        "café",
        "Привет",
    ],
)
def test_other_writing_is_not_garbled(text):
    assert not is_garbled(text)


def test_no_real_reply_or_official_text_is_garbled(official, real_replies_file):
    texts = [json.loads(line)["response"] for line in real_replies_file.read_bytes().splitlines()]
    for kind in QuestionType:
        for question in load_questions(kind):
            texts += [question.text, question.answer, *question.options.values()]
    assert list(filter(is_garbled, texts)) == []


@pytest.mark.parametrize("verdict", ["對", "錯", "正確", "錯誤"])
def test_a_big5_verdict_that_was_read_as_gbk_is_garbled(verdict):
    assert is_garbled(verdict.encode("big5").decode("gbk"))
