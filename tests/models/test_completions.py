"""No response but a whole answer, a model's own empty answer or a block is stored or graded."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pediabench_lm.core.records import QuestionType, Verdict
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.logs import read_replies
from tests.support.chat_server import Response, chat_server, delta, error, stream
from tests.support.judges import essay
from tests.support.servers import question_in, run_against

ANSWER = "综合评分：0分"  # it earns 0 from the tested model and from the judge alike
ABSENT = object()
JUNK = (7, {"a": 1}, [{}], [ANSWER], [{"type": "text"}], True)


@dataclass(frozen=True)
class Case:
    """A response, in parts from which what may be stored follows."""

    content: object
    reason: object
    tokens: object
    thinking: object
    is_streamed: bool
    fault: str | None

    def response(self):
        fields = {"content": self.content, "reasoning_content": self.thinking}
        message = {name: value for name, value in fields.items() if value is not ABSENT}
        usage = {"usage": {"completion_tokens": self.tokens}}
        choice = {"message": message, "finish_reason": self.reason}
        events = [delta(**message), delta(self.reason), {"choices": [], **usage}, "data: [DONE]"]
        body = {"choices": [choice], **usage}
        failure = {"error": {"code": 503, "message": "The content_filter is overloaded."}}
        if self.fault in ("error beside", "error inside"):
            (body if self.fault == "error beside" else choice).update(failure)
            events.insert(1, failure if self.fault == "error beside" else {"choices": [failure]})
        if self.fault == "damaged":
            body, events = b'{"choices": [{"mes', ['data: {"choices": [{"del', *events]
        response = stream(*events) if self.is_streamed else Response(body=body)
        return {
            "torn": replace(response, torn=True),
            "dropped": replace(response, drop=True),
            "status 500": replace(response, status=500),
            "status 400": replace(response, status=400),
            "busy filter": error(429, "content_filter"),
            "web page": Response(body=f"<title>content_filter</title>{ANSWER}"),
        }.get(self.fault, response)

    def may_be_stored(self):
        if self.fault:
            return False
        if self.reason == "content_filter":
            return True
        if self.content == ANSWER:
            return self.reason not in ("error", "abort") and not (
                self.is_streamed and not self.reason
            )
        has_run = self.tokens == 5 or self.thinking == "想"
        return has_run and self.reason in ("stop", "length") and self.content not in JUNK


FAULTS = ["torn", "dropped", "damaged", "status 500", "status 400", "busy filter", "web page"]
CASES = st.builds(
    Case,
    content=st.just(ANSWER)
    | st.sampled_from([ABSENT, None, "", " \n", []])
    | st.sampled_from(JUNK),
    reason=st.sampled_from(
        ["stop", "length", None, "", "error", "abort", "other", "content_filter"]
    ),
    tokens=st.sampled_from([5, 0, None, -1, "5", True]),
    thinking=st.sampled_from([ABSENT, None, "", " ", "想", 7]),
    is_streamed=st.booleans(),
    fault=st.none() | st.none() | st.sampled_from([*FAULTS, "error beside", "error inside"]),
)


@pytest.fixture(scope="module")
def server():
    with chat_server(None) as running:
        yield running


@pytest.mark.slow
@settings(max_examples=20, phases=[Phase.generate])  # a failure names its one case
@given(st.lists(CASES, min_size=24, max_size=24))
def test_nothing_else_is_stored_for_the_tested_model(server, cases):
    by_id = dict(zip((q.id for q in load_questions(QuestionType.TOF)), cases, strict=True))
    server.requests.clear()
    server.script = lambda request: by_id[question_in(request).id].response()
    with tempfile.TemporaryDirectory() as folder:
        run_against(server, folder, "num_concurrent=1,max_retries=1")
        stored = {line.id for _, line, _ in read_replies(Path(folder))}
    for key in {question_in(request).id for request in server.requests}:
        case = by_id[key]
        if key in stored:
            assert case.may_be_stored(), case
        else:
            assert (case.content, case.reason, case.fault) != (ANSWER, "stop", None), case


@pytest.mark.slow
@settings(max_examples=150)
@given(CASES)
def test_nothing_else_gives_a_grade(server, case):
    server.script = lambda _: case.response()
    unseen = essay(1, uuid4().hex)  # so that the cache has no verdict for it
    grading = grade_answers([unseen], JudgeSettings("m", server.url, retries=0))
    is_whole = case.may_be_stored() and case.reason not in ("length", "content_filter")
    assert isinstance(grading.verdicts["es-0001"], Verdict) == (is_whole and case.content == ANSWER)
