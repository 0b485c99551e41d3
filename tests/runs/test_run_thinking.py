"""Thinking that the limit cut off is unanswered, and is kept, however the model is reached."""

import json
import math
from itertools import count

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

from lm_eval.api.registry import get_model

from pediabench_lm import RunSettings, run_model, score
from pediabench_lm.core.errors import PediaBenchError
from tests.support.chat_server import Response, chat_server
from tests.support.harness import ScriptedModel, evaluate, metric
from tests.support.tiny_models import CHAT, byte_tokenizer, saved_model
from tests.support.writers import stand_in_vllm, writer

THOUGHT = "初步看答案是A，不过还要再核对一下B和"
OPENED = "<think>\n"
GEMMA = ["<|channel>", "<channel|>"]
# What the model writes, how its folder is made, its model_args, and the reading.
LOCAL = {
    "opened": ([THOUGHT], {"opening": OPENED, "ends": False}, {}, None),
    "opened and closed": ([THOUGHT, "</think>", "答案：C"], {"opening": OPENED}, {}, "C"),
    "special marks": (
        [GEMMA[0], "thought\n", THOUGHT],
        {"special": GEMMA, "ends": False},
        {},
        None,
    ),
    "special marks closed": (
        [GEMMA[0], "thought\n", THOUGHT, GEMMA[1], "<pad>", "答案：C"],
        {"special": [*GEMMA, "<pad>"]},
        {},
        "C",
    ),
    "end token": ([THOUGHT], {"ends": False}, {"think_end_token": "<end>"}, None),
    "end token by number": (
        [THOUGHT, "<end>", "答案：C"],
        {"special": ["<end>"]},
        {"think_end_token": 260},
        "C",
    ),
    "cut-off answer": (
        [THOUGHT, "</think>", "答案：C", "。因为"],
        {"opening": OPENED, "ends": False},
        {"think_end_token": "</think>"},
        "C",
    ),
}


def run(out, model, arguments, said=None, **settings):
    settings = RunSettings(out, model, arguments, "pediabench_mc", **{"limit": 2} | settings)
    assert run_model(settings, notify=[].append if said is None else said.append).problem is None
    return score(out).grades


def plain(out, lm, reading, **options):
    """lm-eval's own table must agree with the report of its output."""
    options = {"apply_chat_template": True, "gen_kwargs": {"max_gen_toks": 8}} | options
    results = evaluate(lm, "pediabench_mc", out=out, limit=2, **options)
    assert metric(results, "mc", "answered") == bool(reading)
    assert "generate_until" not in vars(lm)
    return score(out).grades


def check(grades, reading, thought=THOUGHT):
    assert [grade.reading for grade in grades] == [reading] * 2
    for grade in grades:
        thinking = grade.reply.thinking
        assert thought in thinking.read() if thought else thinking is None
        assert not thinking or thinking.finished is bool(reading)
        assert "<pad>" not in grade.reply.text


@pytest.mark.parametrize("route", ["tuned", "stock", "lm_eval"])
@pytest.mark.parametrize("case", LOCAL)
def test_local_models(case, route, tmp_path, quick_lm_eval):
    pieces, options, arguments, reading = LOCAL[case]
    arguments = {"pretrained": str(writer(tmp_path / "model", pieces, **options)), **arguments}
    if route == "lm_eval":
        lm = get_model("hf")(device="cpu", batch_size=2, **arguments)
        grades = plain(tmp_path / "out", lm, reading)
    else:
        settings = {"tuned": route == "tuned", "gen_kwargs": "max_gen_toks=8", "batch_size": 2}
        grades = run(tmp_path / "out", "hf", arguments, **settings)
        ends = options.get("ends", True)
        assert {grade.reply.finish for grade in grades} == {"stop" if ends else "cut_off"}
    check(grades, reading)


@pytest.mark.parametrize("route", ["run", "lm_eval"])
@pytest.mark.parametrize(
    ("text", "finish", "opening", "arguments", "reading"),
    [
        ("答案是A", "length", OPENED, {}, None),  # it tokenizes to less than the limit
        ("答案是A", "length", "", {"think_end_token": "</think>"}, None),
        ("答案是A\n\n题目：</think>C", "stop", OPENED, {"think_end_token": "</think>"}, "C"),
    ],
)
def test_vllm(
    text, finish, opening, arguments, reading, route, tmp_path, monkeypatch, quick_lm_eval
):
    stand_in_vllm(monkeypatch, text, finish)
    folder = saved_model(tmp_path / "model", chat_template=CHAT + opening)
    arguments = {"pretrained": str(folder), **arguments}
    if route == "run":
        grades = run(tmp_path / "out", "vllm", arguments)
    else:
        grades = plain(tmp_path / "out", get_model("vllm")(**arguments), reading)
    check(grades, reading, "答案是A")


@pytest.mark.parametrize(
    ("arguments", "reasoning", "thinks"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"enable_thinking": False}, True, False),
        ({"chat_template_args": {"enable_thinking": False}}, True, False),
        ({"chat_template_args": {"enable_thinking": True}}, False, True),
    ],
)
def test_the_seed_and_the_switch_reach_vllm(arguments, reasoning, thinks, tmp_path, monkeypatch):
    seen = stand_in_vllm(monkeypatch, "C", "stop")
    switched = CHAT + "{% if enable_thinking is not false %}<think>{% endif %}"
    folder = saved_model(tmp_path / "model", chat_template=switched)
    run(
        tmp_path / "out",
        "vllm",
        {"pretrained": str(folder), **arguments},
        seed=7,
        reasoning=reasoning,
    )
    assert seen.arguments["seed"] == 7
    assert byte_tokenizer().decode(seen.prompts[0]).endswith("<think>") is thinks
    assert score(tmp_path / "out").card.provenance.setups["mc"].template.thinking is thinks


@pytest.mark.parametrize(
    ("response", "reading", "thought"),
    [
        (Response(THOUGHT, "length"), None, THOUGHT),
        (Response(f"{THOUGHT}</think>答案：C，因为", "length"), "C", THOUGHT),
        (Response("答案：C，因为", "length", {"reasoning_content": THOUGHT}), "C", THOUGHT),
        (Response(None, "length", {"reasoning_content": THOUGHT}), None, THOUGHT),
        (Response("答案：C"), "C", None),
    ],
)
@pytest.mark.parametrize("route", ["reasoning", "end token", "lm_eval"])
def test_servers(response, reading, thought, route, tmp_path, quick_lm_eval):
    backend = "local-chat-completions"
    with chat_server(lambda _: response) as server:
        arguments = {"model": "m", "base_url": f"{server.url}/chat/completions"}
        arguments |= {} if route == "reasoning" else {"think_end_token": "</think>"}
        if route == "lm_eval":
            grades = plain(tmp_path, get_model(backend)(**arguments), reading)
        else:
            grades = run(tmp_path, backend, arguments, reasoning=route == "reasoning")
    check(grades, reading, thought)


def test_a_prompt_that_switches_thinking_off_keeps_a_cut_off_answer(tmp_path):
    folder = writer(
        tmp_path / "model", ["答案：C", "。因为"], opening="<think></think>\n", ends=False
    )
    check(run(tmp_path / "out", "hf", f"pretrained={folder},think_end_token=</think>"), "C", None)


def test_failed_calls_under_plain_lm_eval_earn_nothing_and_cost_nothing(tmp_path, quick_lm_eval):
    turns = count()
    lm = ScriptedModel(lambda question: None if next(turns) % 2 else question.answer)
    results = evaluate(lm, "pediabench_mc", out=tmp_path / "some", limit=4)
    row = results["results"]["pediabench_mc"]
    assert math.isnan(row["accuracy,none"]) and "2 failed; only a range" in row["alias"]
    assert (row["lowest_possible,none"], row["highest_possible,none"]) == (0.5, 1)
    card = score(tmp_path / "some").card
    part = card.types["mc"]
    assert (part.questions, part.failed, part.score, part.score_range) == (2, 2, None, (0.5, 1))
    assert "sample_count_differs" not in [notice.code for notice in card.warnings]

    with chat_server(lambda _: Response(None, None)) as server:
        lm = get_model("local-chat-completions")(server.url, model="m", max_retries=1)
        with pytest.raises(PediaBenchError, match=r"No call .* empty response"):
            evaluate(lm, "pediabench_mc", apply_chat_template=True)


@pytest.mark.parametrize("arguments", [{}, {"think_end_token": "</think>"}])
def test_output_of_the_first_release_is_read_by_its_prompts(arguments, tmp_path, quick_lm_eval):
    evaluate(lambda _: THOUGHT, "pediabench_mc", out=tmp_path, limit=3, model_args=arguments)
    [results], [samples] = tmp_path.glob("*/results_*"), tmp_path.glob("*/samples_*")
    results.write_text(results.read_text("utf-8").replace('"marked"', '"other"'), "utf-8")
    lines = [json.loads(line) for line in samples.read_text("utf-8").splitlines()]
    lines[0]["filtered_resps"] = ["None"]
    for line in lines:
        line["arguments"]["gen_args_0"]["arg_0"] += OPENED
    samples.write_text("".join(json.dumps(line) + "\n" for line in lines))
    scored = score(tmp_path)
    assert len(scored.grades) == 2
    if arguments:
        assert "harness_thinking_cut" in [notice.code for notice in scored.card.warnings]
        assert scored.card.types["mc"].score is None
    else:
        check(scored.grades, None)


def test_other_tasks_and_the_cache_are_served_as_before(tmp_path, quick_lm_eval):
    folder = writer(tmp_path / "model", [THOUGHT], opening=OPENED, ends=False)
    lm = get_model("hf")(str(folder), device="cpu", think_end_token="</think>")
    options = {"limit": 2, "apply_chat_template": True, "use_cache": str(tmp_path / "cache")}
    options["gen_kwargs"] = {"max_gen_toks": 8}
    for tasks in ("pediabench_mc", "pediabench_mc,pediabench_tof", "pediabench_tof"):
        results = evaluate(lm, tasks, **options)
        assert {row["answered,none"] for row in results["results"].values()} == {0}
    assert lm.think_end_token == "</think>"
