"""Separating a reasoning model's thinking from its answer."""

import re

_TAG = r"(?:seed:)?(?:think|thinking|thought|reasoning|scratchpad)"
_OPEN = (
    rf"<{_TAG}>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>|<unused94>"
    r"|<\|channel\|>(?:analysis|commentary)|<\|channel>thought"
)
_CLOSE = (
    rf"</{_TAG}>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>|<unused95>"
    r"|<\|channel\|>final(?:<\|message\|>)?|<channel\|>"
)
_MARK = re.compile(rf"(?=[<\[◁])(?:(?P<open>{_OPEN})|{_CLOSE})", re.IGNORECASE)
# Formats whose marks are ordinary words, which count only when the reply starts with them:
# channel names left by a tokenizer that drops special tokens, and Markdown headings.
_WORD_MARKS = (
    (re.compile(r"analysis(?=[A-Z\u4e00-\u9fff])|analysis(?=.*assistantfinal)", re.DOTALL),
     re.compile("assistantfinal")),
    (re.compile(r"## ?Thinking\r?\n"), re.compile("## ?Final Response")),
)  # fmt: skip
_END_OF_TURN = "<|return|>"


def strip_thinking(reply: str) -> str:
    """The reply without its finished thinking, or "" when the thinking never finished."""
    return _after_thinking(reply) or ""


def has_unfinished_thinking(reply: str) -> bool:
    """Whether the reply stops in the middle of its thinking, as at a token limit."""
    return _after_thinking(reply) is None


def _after_thinking(reply: str) -> str | None:
    start = reply.lstrip()
    for opening, closing in _WORD_MARKS:
        if opening.match(start):
            *thoughts, answer = closing.split(start)
            return answer.strip() if thoughts else None

    kept: list[str] = []
    position, thinking = 0, False
    for mark in _MARK.finditer(reply):
        if not thinking and mark["open"]:
            kept.append(reply[position : mark.start()])
        elif not thinking and position and not reply[mark.end() : mark.end() + 80].strip():
            kept.append(reply[position : mark.start()])  # a stray closing tag ends the answer
        elif not thinking:
            kept.clear()  # the chat template wrote the opening tag, so all so far was thinking
        position, thinking = mark.end(), bool(mark["open"])
    if thinking:
        return None
    if not position:
        return reply
    return "".join([*kept, reply[position:]]).strip().removesuffix(_END_OF_TURN)
