"""A prompt that a server cuts without saying so gives no reply, and no grade."""

import threading
from contextlib import closing

import pytest

from pediabench_lm.core.records import Reply
from pediabench_lm.judge.grading import estimate_cost, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.models.backend import UsageMeter
from pediabench_lm.models.client import Endpoint, HttpClient
from pediabench_lm.models.failures import Failure
from tests.support.chat_server import Response, chat_server
from tests.support.judges import essay


def counting(count, text="对"):
    """A server that counts a prompt's tokens with `count(messages)`."""

    def script(request):
        usage = {"prompt_tokens": count(request.body["messages"]), "completion_tokens": 1}
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return Response(body={"choices": [choice], "usage": usage})

    return chat_server(script)


def tokens(messages):
    return sum(len(message["content"]) for message in messages)


def without_early_messages(messages, context=4096):
    return next(n for i in range(len(messages)) if (n := tokens(messages[i:])) <= context)


def replies_to(server, *chats):
    endpoint = Endpoint([f"{server.url}/chat/completions"], {}, (), 20, 0, Failure("denied"))
    with closing(HttpClient(endpoint, UsageMeter())) as client:
        messages = ([{"role": "user", "content": "问" * size} for size in chat] for chat in chats)
        return [client.complete({"messages": chat}, threading.Event()) for chat in messages]


@pytest.mark.parametrize(
    ("count", "chats", "kept"),
    [
        (lambda m: min(tokens(m), 4096), [[4100], [4000], [12_000]], [False, True, False]),
        (lambda m: min(tokens(m), 4095), [[100], [4200]], [True, False]),
        (lambda m: min(tokens(m), 3000), [[3100]], [False]),
        (lambda m: min(tokens(m), 777), [[700], [2000], [800]], [True, False, False]),
        (lambda m: tokens(m) if tokens(m) < 4096 else 2050, [[4000], [4200]], [True, False]),
        (without_early_messages, [[3000, 3000, 2000]], [False]),
        # These only look cut: a round count, a very dense tokenizer, and a made-up count.
        (tokens, [[512], [510], [1024], [2000]], [True] * 4),
        (lambda m: tokens(m) // 3, [[3000], [2400], [9000]], [True] * 3),
        (lambda m: 1000, [[50], [3000], [9000]], [True] * 3),
    ],
)
def test_a_cut_prompt_is_a_failure_and_a_whole_one_is_not(count, chats, kept):
    with counting(count) as server:
        outcomes = replies_to(server, *chats)
    assert [isinstance(outcome, Reply) for outcome in outcomes] == kept
    assert all("OLLAMA_CONTEXT_LENGTH" in str(o) for o in outcomes if isinstance(o, Failure))


def test_ordinary_prompts_cost_few_trials():
    with counting(tokens) as server:
        replies_to(server, *([size] for size in range(200, 700, 5)))
    assert len(server.requests) <= 100 + 5


def test_a_grade_from_a_cut_prompt_is_not_given_or_cached():
    answers = [essay(1, "".join(map(str, range(400))))]
    with counting(lambda messages: min(tokens(messages), 1024), "综合评分：4") as server:
        settings = JudgeSettings("m", server.url)
        assert "cut the prompt to 1,024" in grade_answers(answers, settings).failures["es-0001"]
    assert estimate_cost(answers, settings).calls == 1
