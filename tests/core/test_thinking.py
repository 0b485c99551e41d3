import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.core.thinking import has_unfinished_thinking, set_thinking_apart, strip_thinking
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.rules import answer_in, grade_reply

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


PIECES = [
    *("<think>", "</think>", "[THINK]", "[/THINK]", "<|channel|>analysis", "<|channel|>final"),
    *("analysis", "assistantfinal", "## Thinking\n", "## Final Response", "<|return|>"),
    *("<", "think>", "\n", " ", "。", "中", "答案：", "A", "B", "对", "错", "是", "1. "),
]


def scoring_of(question, reply):
    grade = grade_reply(question, reply)
    return grade.reading, grade.credit, grade.answered, grade.cut_off, answer_in(reply)


@pytest.mark.slow
@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_setting_thinking_apart_changes_no_score_and_loses_no_text(text):
    apart = set_thinking_apart(Reply(text))
    for kind in QuestionType:
        question = load_questions(kind, "demo")[0]
        assert scoring_of(question, apart) == scoring_of(question, Reply(text))
    assert set_thinking_apart(apart) == apart
    thought = apart.thinking.read() if apart.thinking else ""
    assert text.rstrip() in thought + apart.text


def test_a_bare_answer_reads_alike_with_and_without_its_thinking(official):
    verdicts = [form + end for form in ("对", "错", "正确", "错误") for end in ("", "。", "。。")]
    for question in load_questions(QuestionType.TOF) + load_questions(QuestionType.MC)[::10]:
        options = question.options.items()
        forms = [text for k, v in options for text in (k, f"答案：{k}。", f"{k}. {v}")]
        for text in forms or verdicts[int(question.id[-1]) :: 10]:
            whole = Reply(f"<think>想</think>{text}")
            assert scoring_of(question, set_thinking_apart(whole)) == scoring_of(question, whole)
