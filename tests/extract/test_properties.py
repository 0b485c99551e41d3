import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.core.thinking import strip_thinking
from pediabench_lm.extract.choice import extract_choice
from pediabench_lm.extract.pairs import extract_pairs
from pediabench_lm.extract.text import HEAD_LENGTH, TAIL_LENGTH
from pediabench_lm.extract.true_false import extract_true_false

OPTIONS = {"A": "维生素D缺乏", "B": "腹部B超", "C": "低钙血症", "D": "肝"}
BLANKS = ["皮疹很痒的是（）。", "口腔有白斑的是（）。"]
CANDIDATES = ["麻疹", "水痘"]
PIECES = [
    *"ABCDEaI对错不是选项12①一.、,，。:：;?()[]{}'\"|-→*\\\n\t \ud800\ue000²٣",
    *(
        "答案",
        "正确",
        "错误",
        "理由",
        "题目",
        "备选答案",
        "因此",
        "等等",
        "或",
        "<think>",
        "</think>",
    ),
    *OPTIONS.values(),
    *BLANKS,
    *CANDIDATES,
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text(max_size=30)

READINGS = [
    (extract_true_false, "这个说法不正确.\n理由:应为28天", False),
    (extract_true_false, "答案:对", True),
    (lambda reply: extract_choice(reply, OPTIONS), "C. 低钙血症\n理由:A项不符", "C"),
    (lambda reply: extract_choice(reply, OPTIONS), "排除A,故选D", "D"),
    (lambda reply: extract_choice(reply, OPTIONS, multi=True), "答案:A, C", "AC"),
    (lambda reply: extract_pairs(reply, BLANKS, CANDIDATES), "2. 麻疹\n1. 水痘", ["水痘", "麻疹"]),
]
FULL_WIDTH = {code: code + 0xFEE0 for code in map(ord, "ABCD12:,.")}
HARMLESS = [
    lambda reply: f"\n  {reply} \n",
    lambda reply: reply.translate(FULL_WIDTH),
    lambda reply: reply.replace("\n", "\r\n"),
    lambda reply: reply.replace("\n", "\n\n"),
    lambda reply: reply.replace(" ", "\u3000"),
    lambda reply: "\n".join(f"**{line}**" if line.strip() else line for line in reply.split("\n")),
    lambda reply: f"```\n{reply}\n```",
    lambda reply: f"\ufeff{reply}<|im_end|>",
    lambda reply: f"<think>答案是B，错\n1. 麻疹</think>{reply}",
]


@settings(max_examples=300)
@given(texts, st.lists(texts, min_size=1, max_size=3), texts, st.booleans())
def test_any_text_gives_a_reading_of_the_right_shape(reply, odd_texts, question, multi):
    assert extract_true_false(reply, question) in (True, False, None)
    for options in (OPTIONS, dict(zip("ABD", odd_texts, strict=False))):
        letters = extract_choice(reply, options, multi, question)
        assert letters is None or (letters and list(letters) == sorted(set(letters) & set(options)))
    for blanks, candidates in ((BLANKS, CANDIDATES), ([question, ""], odd_texts)):
        answers = extract_pairs(reply, blanks, candidates)
        assert answers is None or (len(answers) == len(blanks) and any(answers))


@given(st.sampled_from(READINGS), st.lists(st.sampled_from(HARMLESS), max_size=4, unique=True))
def test_harmless_formatting_changes_no_reading(reading, changes):
    read, reply, expected = reading
    for change in sorted(changes, key=HARMLESS.index):
        reply = change(reply)
    assert read(reply) == expected


@given(texts)
def test_a_reply_without_thinking_is_left_as_it_is(reply):
    reply = reply.replace("think>", "")
    assert strip_thinking(reply) == reply


@pytest.mark.parametrize(("read", "reply", "expected"), READINGS)
def test_an_answer_at_either_end_of_a_long_reply_is_read(read, reply, expected):
    filler = "需要结合病史。\n" * ((HEAD_LENGTH + TAIL_LENGTH) // 4)
    assert read(f"{reply}\n{filler}") == read(f"{filler}{reply}") == expected
