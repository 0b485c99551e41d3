"""A served model that is right on 60% of the MC questions, however it talks and is served."""

import random
from dataclasses import dataclass
from functools import cache

from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.scoring.sampling import limited
from tests.support.chat_server import Response, error
from tests.support.runs import right_reply, wrong_reply
from tests.support.servers import question_in

LIMIT = 20  # questions
MARKS = {
    "think": ("<think>", "</think>"),
    "opened by the template": ("", "</think>"),
    "MiniMax": ("<mm:think>", "</mm:think>"),
    "openPangu": ("[unused16]", "[unused17]"),
}
REFUSALS = {
    "vLLM": "This model's maximum context length is {context} tokens. However, you requested "
    "{total} tokens (100 in the messages, {asked} in the completion).",
    "a range": "Invalid max_tokens value, the valid range of max_tokens is [1, {most}]",
    "no number": "max_tokens is too large.",
}


@cache
def asked():
    return limited(load_questions(QuestionType.MC, "demo"), LIMIT, 1234)


def knows(question):
    return asked().index(question) % 5 < 3


@cache
def musing(length):
    """Text that neither loops nor answers. A character is a token here."""
    return "".join(
        random.Random(length).choices("先看症状体征再想病因和机制还要考虑年龄，。", k=length)
    )


@dataclass(frozen=True)
class Talker:
    reasons: int = 0  # tokens before the answer
    thinking: int = 0
    place: str = "think"  # of the thinking: a key of MARKS, a field's name, or "hidden"
    restates: bool = False
    most_tokens: int = 10**6  # a higher limit is refused
    refusal: str = "vLLM"

    def __call__(self, request):
        question, limit = question_in(request), request.body["max_tokens"]
        if limit > self.most_tokens:
            most = self.most_tokens
            figures = {"most": most, "context": most + 100, "asked": limit, "total": limit + 100}
            return error(400, message=REFUSALS[self.refusal].format(**figures))
        answer = "答案：" + (right_reply if knows(question) else wrong_reply)(question)
        restated = f"好的。\n\n题目：{question.text}\n\n" if self.restates else ""
        text, thinking = f"{restated}{musing(self.reasons)}\n{answer}", musing(self.thinking)
        if thinking and self.place in MARKS:
            opening, closing = MARKS[self.place]
            text, thinking = f"{opening}{restated}{thinking}{closing}{text}", ""
        for stop in request.body.get("stop", ()):
            text = text.partition(stop)[0]
        tokens = len(thinking) + len(text)
        shown = {self.place: thinking[:limit]} if thinking and self.place != "hidden" else {}
        finish = "length" if tokens > limit else "stop"
        return Response(
            text[: max(0, limit - len(thinking))], finish, shown, tokens=min(tokens, limit)
        )
