"""Runs against a scripted server that knows the demo set."""

from functools import cache

from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.run import run_model
from pediabench_lm.runs.settings import RunSettings
from tests.support.runs import STYLE, right_reply, wrong_reply


@cache
def demo_questions():
    return {STYLE.render(q): q for kind in QuestionType for q in load_questions(kind, "demo")}


def question_in(request):
    return demo_questions()[request.prompt]


def middling(request):
    """Right on about two questions in three, and always on the same ones."""
    question = question_in(request)
    knows = int(fingerprint(question.id), 16) % 3
    return (right_reply if knows else wrong_reply)(question)


def api_arguments(url, more=""):
    return f"model=scripted,base_url={url}/chat/completions,{more}"


def run_against(server, out, more="", *, notify=None, **settings):
    settings = {"model": "local-chat-completions", "tasks": "pediabench_tof"} | settings
    arguments = api_arguments(getattr(server, "url", server), more)
    return run_model(RunSettings(out=out, model_args=arguments, **settings), notify=notify)


def replies_in(folder):
    return load_run(folder).replies


def lines_in(folder):
    log = folder / "replies.jsonl"
    return log.read_bytes().count(b"\n") if log.exists() else 0
