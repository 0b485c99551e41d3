"""Separating a reasoning model's thinking from its answer."""

import re
from dataclasses import replace
from functools import partial

from pediabench_lm.core.records import Reply, Thinking

_TAG = r"(?:seed:|mm:)?(?:think|thinking|thought|reasoning|scratchpad)"
_OPEN = (
    rf"<{_TAG}>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>|<unused94>"
    r"|<\|channel\|>(?:analysis|commentary)|<\|channel>thought|\[unused16\]"
)
_CLOSE = (
    rf"</{_TAG}>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>|<unused95>"
    r"|<\|channel\|>final(?:<\|message\|>)?|<channel\|>|\[unused17\]"
)
_MARK = re.compile(rf"(?=[<\[◁])(?:(?P<open>{_OPEN})|{_CLOSE})", re.IGNORECASE)
# Formats whose marks are ordinary words, which count only when the reply starts with them:
# channel names left by a tokenizer that drops special tokens, and Markdown headings.
_WORD_MARKS = (
    (re.compile(r"analysis(?=[A-Z\u4e00-\u9fff])|analysis(?=.*assistantfinal)", re.DOTALL),
     re.compile("assistantfinal")),
    (re.compile(r"## ?Thinking\r?\n"), re.compile("## ?Final Response")),
)  # fmt: skip
_WORD_MARK_STARTS = ("analysis", "##")  # how each of those starts, for speed
_MARK_PARTS = ("<|channel|>", "<|channel>", "<|message|>")  # tokens that begin or end a mark
_LAST_MARK = re.compile(rf"(?:(?P<open>{_OPEN})|{_CLOSE})(?:<\|message\|>)?\Z", re.IGNORECASE)
_END_OF_TURN = "<|return|>"
_ENDING_SHOWN = 200  # characters


def strip_thinking(reply: str) -> str:
    """The reply without its finished thinking, or "" when the thinking never finished."""
    return _after_thinking(reply) or ""


def has_unfinished_thinking(reply: str) -> bool:
    """Whether the reply stops in the middle of its thinking, as at a token limit."""
    return _after_thinking(reply) is None


def thinking_of(text: str, *, finished: bool = True) -> Thinking:
    """Make the Thinking record of a text that is in memory."""
    return Thinking(len(text), finished, text.rstrip()[-_ENDING_SHOWN:], partial(str, text))


def set_thinking_apart(reply: Reply) -> Reply:
    """Move marked thinking out of a reply's text. What is left scores as the whole did."""
    answer = _after_thinking(reply.text)
    # An answer that itself looks like thinking would be stripped twice, so it stays as it is.
    if answer == reply.text or (answer and _after_thinking(answer) != answer):
        return reply
    thought = reply.text
    if answer:
        before, found, after = reply.text.rpartition(answer)
        if found and not after.strip():
            thought = before
    earlier = reply.thinking.read() if reply.thinking else ""
    thinking = thinking_of(earlier + thought, finished=answer is not None)
    return replace(reply, text=answer or "", thinking=thinking)


def find_thinking(
    reply: Reply, prompt: object, end_mark: str | None = None, *, reasoning: bool = False
) -> Reply:
    """Set apart thinking that has no marks of its own. Every route to a model uses this rule.

    Such a reply is unfinished thinking if the prompt opened the thinking, or if the model was to
    think first and did not stop by itself.

    Args:
        reply: The whole text, as the model wrote it.
        prompt: Its last mark may open the thinking, or show that thinking is switched off.
        end_mark: lm-eval's think_end_token.
        reasoning: Whether the model is known to think. A server's template may then open it.
    """
    text = reply.text
    if end_mark and end_mark in text and not is_thinking_token(end_mark):
        thought, _, answer = text.rpartition(end_mark)
        earlier = reply.thinking.read() if reply.thinking else ""
        return replace(reply, text=answer.lstrip(), thinking=thinking_of(earlier + thought))
    if reply.thinking or not text.strip() or _after_thinking(text) != text:
        return reply
    mark = _last_mark(prompt)
    if mark:
        is_thought = bool(mark["open"])  # as if the model had written that mark
    elif end_mark:
        is_thought = reply.finish != "stop"
    else:  # a model that may think need not, so the reply must be known to be cut off
        is_thought = reasoning and reply.is_cut
    if not is_thought:
        return reply
    return replace(reply, text="", thinking=thinking_of(text, finished=False))


def has_words(thinking: Thinking) -> bool:
    """Whether the thinking is more than empty marks, which a model may write with thinking off."""
    return not thinking.finished or bool(_MARK.sub("", thinking.ending).strip())


def opens_thinking(prompt: object) -> bool:
    """Whether a prompt ends by opening the model's thinking."""
    mark = _last_mark(prompt)
    return bool(mark and mark["open"])


def is_thinking_token(token: str) -> bool:
    """Whether decoding must keep this token even if it is special."""
    return token in _MARK_PARTS or bool(_MARK.fullmatch(token.strip()))


def with_thinking_marked(reply: Reply) -> str:
    """Join a reply and its thinking into one text that scores the same, to keep as plain text."""
    if not reply.thinking:
        return reply.text
    opened = "<think>" + _MARK.sub("", reply.thinking.read())
    return f"{opened}</think>{reply.text}" if reply.thinking.finished else opened


def _last_mark(prompt: object) -> re.Match[str] | None:
    """The thinking mark with which a prompt ends, if any."""
    return _LAST_MARK.search(prompt.rstrip()[-80:]) if isinstance(prompt, str) else None


def _after_thinking(reply: str) -> str | None:
    """The text without its thinking, or None if the thinking never finished."""
    start = reply.lstrip()
    if start.startswith(_WORD_MARK_STARTS):
        for opening, closing in _WORD_MARKS:
            if opening.match(start):
                *thoughts, answer = closing.split(start)
                return answer.strip() if thoughts else None

    if "<" not in reply and "[" not in reply and "◁" not in reply:
        return reply
    kept: list[str] = []
    position, thinking = 0, False
    for mark in _MARK.finditer(reply):
        if not thinking:
            # After earlier marks, a closing one that nothing follows only ends the answer.
            is_stray = position > 0 and not reply[mark.end() : mark.end() + 80].strip()
            if mark["open"] or is_stray:
                kept.append(reply[position : mark.start()])
            else:
                kept.clear()  # the chat template wrote the opening mark, so all so far was thinking
        position, thinking = mark.end(), bool(mark["open"])
    if thinking:
        return None
    if position == 0:  # it has no marks
        return reply
    return "".join([*kept, reply[position:]]).strip().removesuffix(_END_OF_TURN)
