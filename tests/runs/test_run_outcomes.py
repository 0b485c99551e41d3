"""What becomes of a question, under `pediabench run` and under plain lm_eval alike."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from lm_eval.api.registry import get_model

import pediabench_lm as pb
from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.comparison.methods import methods_of
from pediabench_lm.models import providers as retries
from tests.support.chat_server import Response, chat_server, delta, error, stream
from tests.support.harness import evaluate
from tests.support.servers import question_in, replies_in, run_against
from tests.support.talkers import LIMIT, MARKS, REFUSALS, Talker, asked, knows, musing

pytestmark = pytest.mark.usefixtures("quick_lm_eval")
ROUTES = ("run", "lm_eval")


@pytest.fixture(scope="module")
def server():
    with chat_server(None) as running:
        yield running


def ask(server, script, route="run", out=None, more="", tasks="pediabench_mc", **gen_kwargs):
    """The report's figures. Under lm_eval, its own table must agree with them."""
    server.script, server.requests[:] = script, []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(out or temporary)
        if route == "run":
            run_against(server, folder, more, tasks=tasks, limit=LIMIT, gen_kwargs=gen_kwargs)
            return pb.score(folder).card
        lm = get_model("local-chat-completions")(server.url, model="m", num_concurrent=8)
        options = {"limit": LIMIT, "apply_chat_template": True, "gen_kwargs": gen_kwargs}
        row = evaluate(lm, tasks, out=folder, bootstrap_iters=0, **options)["results"][tasks]
        card = pb.score(folder).card
    if tasks == "pediabench_mc":
        part, accuracy = card.types["mc"], row["accuracy,none"]
        assert math.isnan(accuracy) if part.score is None else accuracy == pytest.approx(part.score)
        ends = row.get("lowest_possible,none"), row.get("highest_possible,none")
        assert ends == pytest.approx(part.score_range or (None, None))
    return card


TALKERS = st.builds(
    Talker,
    reasons=st.sampled_from([0, 40, 700]),
    thinking=st.sampled_from([0, 30, 1500, 5000]),
    place=st.sampled_from([*MARKS, "reasoning", "reasoning_content", "hidden"]),
    restates=st.booleans(),
    most_tokens=st.sampled_from([10**6, 8192, 7000]),
    refusal=st.sampled_from(list(REFUSALS)),
)
FAULTS = [
    error(500),
    error(400, message="Bad request."),
    Response(drop=True),
    Response("", None),
    Response(None, message={"tool_calls": [{"function": {"arguments": "C"}}]}),
]


@settings(max_examples=25, phases=[Phase.generate])
@given(TALKERS, st.sampled_from(ROUTES))
def test_however_a_model_talks_or_thinks_it_gets_its_score(server, talker, route):
    card = ask(server, talker, route)
    assert (card.types["mc"].score, card.types["mc"].cut_off) == (0.6, 0)
    assert {caveat.kind for caveat in card.caveats} == {"demo", "partial", "unweighted"}


@settings(max_examples=25, phases=[Phase.generate])
@given(
    TALKERS,
    st.sampled_from(ROUTES),
    st.dictionaries(st.integers(0, LIMIT - 1), st.sampled_from(FAULTS), min_size=1, max_size=9),
)
def test_when_calls_fail_the_range_holds_its_score_and_no_more(server, talker, route, faults):
    def script(request):
        return faults.get(asked().index(question_in(request))) or talker(request)

    part = ask(server, script, route).types["mc"]
    low, high = part.score_range
    assert low - 1e-9 <= 0.6 <= high + 1e-9 and high - low == pytest.approx(len(faults) / LIMIT)
    assert (part.failed, part.unanswered) == (len(faults), 0)
    if len(faults) == 1:
        assert part.interval[0] <= low and high <= part.interval[1]
    else:
        assert part.score is part.accuracy is part.interval is part.strict_format is None


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("talker", "finish"),
    [(Talker(reasons=700), None), (Talker(reasons=700), "stop"), (Talker(thinking=1500), "stop")],
)
def test_a_cut_that_the_server_does_not_admit_gets_more_room(server, route, talker, finish):
    card = ask(server, lambda request: replace(talker(request), finish_reason=finish), route)
    assert (card.types["mc"].score, card.types["mc"].cut_off) == (0.6, 0)


@pytest.mark.parametrize("route", ROUTES)
def test_a_call_gets_five_tries_by_default(server, route):
    def script(request):
        tries = sum(earlier.prompt == request.prompt for earlier in server.requests)
        return Talker()(request) if tries == 5 else error(429)

    assert ask(server, script, route).types["mc"].score == 0.6


def test_once_the_first_replies_need_more_room_the_rest_get_it_at_once(server):
    card = ask(server, Talker(thinking=5000), more="num_concurrent=1")
    assert [request.body["max_tokens"] for request in server.requests] == [512, 2048] + [8192] * 20
    assert (card.usage.calls, card.usage.input_tokens) == (22, 2200)


@pytest.mark.parametrize("refusal", REFUSALS)
@pytest.mark.parametrize(("most", "thinking"), [(300, 200), (3000, 2500)])
def test_a_server_that_refuses_a_limit_gives_what_it_can(server, refusal, most, thinking):
    talker = Talker(thinking=thinking, most_tokens=most, refusal=refusal)
    assert ask(server, talker, more="num_concurrent=1").types["mc"].score == 0.6
    assert len(server.requests) <= LIMIT + 8


@pytest.mark.parametrize("route", ROUTES)
def test_a_long_essay_is_whole_and_a_loop_gets_no_more_room(server, route, tmp_path):
    def script(request):
        loops = question_in(request).id.endswith("2")
        text, limit = "注意保暖。" * 10_000 if loops else musing(3000), request.body["max_tokens"]
        return Response(text[:limit], "length" if len(text) > limit else "stop")

    ask(server, script, route, tmp_path, "num_concurrent=1", tasks="pediabench_es")
    replies = replies_in(tmp_path)
    assert {r.text for k, r in replies.items() if not k.endswith("2")} == {musing(3000)}
    loops = [reply.finish for key, reply in replies.items() if key.endswith("2")]
    calls = sum(question_in(request).id.endswith("2") for request in server.requests)
    assert loops == ["looped"] * calls and calls


@pytest.mark.parametrize("route", ROUTES)
def test_a_limit_that_the_user_sets_is_obeyed(server, route):
    part = ask(server, Talker(thinking=100), route, max_gen_toks=50).types["mc"]
    assert [request.body["max_tokens"] for request in server.requests] == [50] * LIMIT
    assert (part.score, part.cut_off, part.stuck) == (0, LIMIT, 0)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("stuck", "score"), [(1, 0.55), (2, None)])
@pytest.mark.parametrize("thought", ["再想一想。" * 10_000, musing(40_000)], ids=["loop", "long"])
def test_thinking_that_never_ends_is_unanswered_until_it_is_common(
    server, route, stuck, score, thought
):
    def script(request):
        if asked().index(question_in(request)) >= stuck:
            return Talker()(request)
        return Response(None, "length", {"reasoning": thought[: request.body["max_tokens"]]})

    card = ask(server, script, route)
    assert card.types["mc"].score == score
    assert max(request.body["max_tokens"] for request in server.requests) <= 32_768
    if score is None:
        assert card.types["mc"].score_range == (0.5, 0.6)
        assert any("maker advises" in caveat.english for caveat in card.caveats)


@pytest.mark.parametrize("route", ROUTES)
def test_answers_that_a_server_takes_for_thinking_are_no_zero(server, route):
    part = ask(server, lambda _: Response(None, message={"reasoning": "C"}), route).types["mc"]
    assert (part.score, part.score_range) == (None, (0, 1))


@pytest.mark.parametrize("route", ROUTES)
def test_a_base_model_behind_a_chat_template_stays_cheap(server, route):
    def script(request):
        exercises = "".join(f"\n\n题目：{musing(20 + n)}\n答案：A" for n in range(99))
        return Response(
            (Talker()(request).text + exercises)[: request.body["max_tokens"]], "length"
        )

    assert ask(server, script, route).types["mc"].score == 0.6
    assert len(server.requests) == LIMIT


def test_a_model_that_never_ends_a_turn_soon_gets_no_more_room(server):
    def script(request):
        return Response(musing(request.body["max_tokens"]), "length")

    ask(server, script, more="num_concurrent=1")
    assert [request.body["max_tokens"] for request in server.requests[8 * 4 :]] == [512] * 12


@pytest.mark.parametrize("route", ROUTES)
def test_blocked_questions_earn_0_stand_beside_the_score_and_are_asked_again(
    server, route, tmp_path
):
    def filtered(request):
        is_blocked = asked().index(question_in(request)) < 5
        return error(400, "data_inspection_failed") if is_blocked else Talker()(request)

    card = ask(server, filtered, route, tmp_path)
    assert (card.types["mc"].score, card.without_blocked.types["mc"].score) == (0.45, 0.6)
    [caveat] = [caveat.english for caveat in card.caveats if caveat.kind == "blocked"]
    assert "(5 MC)" in caveat and "60.00" in caveat
    if route == "run":
        assert ask(server, filtered, route, tmp_path).types == card.types
        card = ask(server, Talker(), route, tmp_path)
        assert (card.types["mc"].score, card.without_blocked, len(server.requests)) == (
            0.6,
            None,
            5,
        )


def test_lm_evals_cache_keeps_no_failure_and_tells_models_apart(server, tmp_path):
    def accuracy(name, script):
        server.script, server.requests[:] = script, []
        lm = get_model("local-chat-completions")(server.url, model=name, max_retries=1)
        options = {"limit": LIMIT, "apply_chat_template": True, "use_cache": str(tmp_path / "c")}
        return evaluate(lm, "pediabench_mc", **options)["results"]["pediabench_mc"]["accuracy,none"]

    assert math.isnan(accuracy("a", lambda r: Talker()(r) if knows(question_in(r)) else error(500)))
    assert (accuracy("a", Talker()), len(server.requests)) == (0.6, 8)
    assert (accuracy("b", lambda _: "不知道"), len(server.requests)) == (0, LIMIT)

    def serving(name, talker):
        return lambda request: replace(talker(request), model=name)

    assert accuracy("c", serving("a.gguf", Talker())) == 0.6
    assert (accuracy("c", serving("a.gguf", Talker())), len(server.requests)) == (0.6, 1)
    assert accuracy("c", serving("b.gguf", lambda _: Response("不知道"))) == 0


@pytest.mark.parametrize(
    "response",
    [
        Response(None, message={"answer": "C"}),
        Response([{"type": "json", "json": {"answer": "C"}}]),
        stream(
            delta(output="C"), delta("stop"), {"choices": [], "usage": {"completion_tokens": 1}}
        ),
    ],
)
def test_text_in_an_unknown_place_is_never_an_empty_reply(server, response, tmp_path):
    server.script = lambda _: response
    outcome = run_against(server, tmp_path, "max_retries=1", limit=1)
    assert not outcome.answered and "text in another place" in outcome.problem


def test_a_stream_that_a_gateway_fakes_is_read(server):
    def script(request):
        message = {"role": "assistant", "content": Talker()(request).text}
        return stream({"choices": [{"message": message, "finish_reason": "stop"}]})

    assert ask(server, script).types["mc"].score == 0.6


def test_a_call_with_more_room_gets_more_time(server, tmp_path):
    server.script = lambda _: Response("对", delay=0.6)
    short, long = (
        run_against(
            server,
            tmp_path / str(n),
            "timeout=0.2,max_retries=1",
            limit=1,
            gen_kwargs=f"max_gen_toks={n}",
        )
        for n in (2048, 32_768)
    )
    assert (short.answered, long.answered) == (0, 1)


def test_a_stream_has_time_while_it_gives_tokens_and_a_loop_ends_it(server, tmp_path):
    server.script, server.requests[:] = lambda _: Response(musing(50), pause=0.03), []
    options = {"limit": 1, "gen_kwargs": "stream=true"}
    assert run_against(server, tmp_path / "slow", "timeout=1", **options).answered == 1
    assert len(server.requests) == 1

    server.script = lambda _: Response("注意保暖。" * 2000)
    run_against(server, tmp_path / "loop", **options)
    [reply] = replies_in(tmp_path / "loop").values()
    assert reply.finish == "looped" and len(reply.text) < 600


GEMINI = [{"error": {"code": 429, "details": [{"@type": "RetryInfo", "retryDelay": "58s"}]}}]


@pytest.mark.parametrize(
    ("response", "first_pause"),
    [
        (error(429), 1),
        (error(429, headers={"Retry-After": "0"}), 1),
        (Response(status=429, body=GEMINI), 58),
        (error(429, message="Rate limit reached. Please try again in 1m2.5s."), 62.5),
        (error(429, message="请求过快，请 30 秒后重试"), 30),
    ],
)
def test_retries_outlast_a_quota_for_each_minute(
    server, response, first_pause, tmp_path, monkeypatch
):
    pauses = []
    monkeypatch.setattr(retries, "FIRST_PAUSE", 0.5)
    monkeypatch.setattr(retries, "_wait", lambda _, seconds: pauses.append(seconds))
    server.script = lambda _: "对" if sum(pauses) > 60 else response
    assert run_against(server, tmp_path, limit=1).problem is None
    assert first_pause <= pauses[0] <= 1.3 * first_pause


def test_the_record_says_what_was_sent_and_counted(server, tmp_path):
    usage = {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 901}  # as at Gemini
    choice = {"message": {"content": "C"}, "finish_reason": "stop"}
    script = lambda _: Response(body={"choices": [choice], "usage": usage})  # noqa: E731
    for kind in ("enabled", "disabled"):
        card = ask(server, script, out=tmp_path / kind, thinking={"type": kind})
        assert card.usage.output_tokens == 801 * LIMIT
        methods = methods_of(Comparison.of_one(pb.score(tmp_path / kind)))
        assert ("thinking switched on" in methods) == (kind == "enabled")
