import pytest

from pediabench_lm.extract import has_unfinished_thinking, strip_thinking

FORMATS = [
    ("<think>", "</think>"),
    ("\n<Thinking>\n", "\n</Thinking>\n\n"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("## Thinking\n\n", "\n\n## Final Response\n\n"),
]


@pytest.mark.parametrize(("opening", "closing"), FORMATS)
def test_finished_thinking_is_removed(opening, closing):
    reply = f"{opening}先想一想{closing}１．**补液**\n\n  2. 观察"
    assert strip_thinking(reply) == "１．**补液**\n\n  2. 观察"
    assert not has_unfinished_thinking(reply)


@pytest.mark.parametrize(("opening", "closing"), FORMATS)
def test_unfinished_thinking_leaves_nothing(opening, closing):
    assert strip_thinking(f"{opening}先想一想") == ""
    assert has_unfinished_thinking(f"{opening}先想一想")


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("想一想</think>补液", "补液"),
        ("<think>甲</think>补液<think>乙</think>观察", "补液观察"),
        ("<think>甲</think>再想想</think>补液", "补液"),
        ("<think>甲</think>补液</think>", "补液"),
        ("<think>甲</think>", ""),
    ],
)
def test_odd_tags(reply, kept):
    assert strip_thinking(reply) == kept
    assert not has_unfinished_thinking(reply)


@pytest.mark.parametrize(
    "reply", ["", "  血钙<1.75，Ⅲ度\r\n", "analysis of the case", "I think so"]
)
def test_other_text_is_untouched(reply):
    assert strip_thinking(reply) == reply
    assert not has_unfinished_thinking(reply)
