import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.core.records import JUDGED_TYPES
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.models.loops import invented_exercise, is_looping, next_check

SENTENCE = "应当注意保暖，并且按需喂养，同时观察体温和呼吸的变化。"


def first_seen(text):
    """The length at which a model that writes this text is stopped."""
    length = next_check(0)
    while length <= len(text):
        if is_looping(text[:length]):
            return length
        length = next_check(length)
    return None


def varied(length, seed=0):
    return "".join(random.Random(seed).choices(SENTENCE, k=length))


LOOPS = {
    "a word": ("诊断结果、" * 999, 500),
    "a mark": ("!" * 5000, 500),
    "blank lines": ("\n" * 5000, 500),
    "a sentence": (SENTENCE * 200, 500),
    "a numbered sentence": ("".join(f"{n}. {SENTENCE}\n" for n in range(1, 200)), 700),
    "a paragraph": (varied(600) * 20, 2700),
    "a paragraph with a refrain": ((SENTENCE * 3 + varied(90)) * 40, 1700),
    "a count": ("".join(f"{n}岁时复查一次，" for n in range(999)), 4500),
}


@pytest.mark.parametrize(("loop", "within"), LOOPS.values(), ids=LOOPS)
def test_a_loop_is_seen_soon_after_it_begins(loop, within):
    assert 300 < first_seen(varied(300, seed=1) + loop) <= 300 + within


SOUND = {
    "a long table": "| 月龄 | 体重 |\n|---|---|\n"
    + "".join(f"| {n} 月 | {3 + n / 10:.1f} kg | 正常 |\n" for n in range(1000)),
    "a table without bars": "".join(f"{n} 月\t{3 + n / 10:.1f} kg\t正常\n" for n in range(250)),
    "a wide table's rule": "| "
    + " | ".join("甲乙丙丁戊己")
    + " |\n"
    + ("|" + "-" * 40) * 6
    + "|\n",
    "a daily plan": "".join(f"第{n}天：继续观察体温和呼吸。\n" for n in range(1, 91)),
    "one candidate for seven blanks": "".join(f"{n}. {SENTENCE * 3}\n" for n in range(1, 8)),
    "a verdict on each option": "".join(f"选项{label}：{SENTENCE * 2}\n" for label in "ABCDEFGHIJ"),
    "a long text": varied(30_000),
}


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_a_sound_reply_is_never_stopped(text):
    assert first_seen(text + varied(100)) is None


def test_no_official_reference_is_a_loop(official):
    references = [question.answer for kind in JUDGED_TYPES for question in load_questions(kind)]
    assert len(references) == 1632 and not any(map(first_seen, references))


@given(st.text("ab1.\n", max_size=60))
def test_a_short_text_never_loops(text):
    assert not is_looping(text)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("C\n\n题目：新生儿出生以后多久应当开奶？\n答案：A", "C"),
        ("C\n\n你是一名儿科医生。请回答。\n\n题目：新生儿出生以后多久应当开奶？", "C"),
        ("好的。\n\n题目：婴儿在几个月的时候可以独坐？\n答案：A", None),  # it restates its own
        ("\n\n题目：新生儿出生以后多久应当开奶？", None),
    ],
)
def test_only_another_question_shows_a_base_model(reply, answer):
    end = invented_exercise(reply, "题目：婴儿在几个月的时候可以独坐？")
    assert (end and reply[:end]) == answer
