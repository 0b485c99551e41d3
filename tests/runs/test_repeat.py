"""A folder holds all that is needed to continue its run, or to ask another model alike."""

import pytest

import pediabench_lm as pb
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.judges import clauses_given, judge_by
from tests.support.servers import api_arguments, run_against

KEY = "sk-0123456789abcdef"
PROMPTS = "mc: '选一个：{question} {options}'\nanswer_place: first\n"


def script(request):
    if request.model == "judge":
        return judge_by(clauses_given)(request) if "考生" in request.prompt else "好"
    return "A"


@pytest.fixture
def server():
    with chat_server(script) as running:
        yield running


@pytest.fixture
def begun(server, tmp_path, monkeypatch):
    """A run with many settings of its own, which stopped half way. Its files are then removed."""
    monkeypatch.setenv("MY_KEY", KEY)
    prompts, rubric = tmp_path / "prompts.yaml", tmp_path / "rubric.yaml"
    prompts.write_text(PROMPTS, "utf-8")
    rubric.write_text("es: 只看剂量。", "utf-8")
    server.script = lambda r: error(400) if r.model != "judge" and r.number % 2 else script(r)
    done = pediabench(
        *("run", "--out", tmp_path / "run", "--model", "local-chat-completions"),
        *("--model_args", api_arguments(server.url, "key_env=MY_KEY"), "--limit", 4),
        *("--tasks", "pediabench_mc,pediabench_es", "--prompt-style", prompts, "--seed", 7),
        *("--num_fewshot", 1, "--system_instruction", "请简答。"),
        *("--gen_kwargs", "temperature=0.3"),
        *("--judge-model", "judge", "--judge-url", server.url, "--judge-rubric", rubric),
    )
    assert done.code == 1
    prompts.unlink()
    rubric.unlink()
    first = [request.body for request in server.requests if request.model != "judge"]
    server.script, server.requests[:] = script, []
    return tmp_path / "run", first


def test_a_run_is_continued_from_its_folder_alone(server, begun):
    folder, first = begun
    done = pediabench("run", "--out", folder, "--model_args", "num_concurrent=1")
    assert done.code == 0 and f"at {server.url}" in done.err
    again = [request for request in server.requests if request.model != "judge"]
    assert len(again) == 4 and all(r.body in first and r.key == KEY for r in again)
    assert all("只看剂量。" in r.prompt for r in server.requests if "考生" in r.prompt)
    assert pb.score(folder).card.types["es"].score is not None

    stored = (folder / "run.json").read_text("utf-8")
    assert all(text in stored for text in ("选一个：", "请简答。", "只看剂量。", "【参考答案】"))
    assert KEY not in stored


@pytest.mark.slow
def test_another_model_is_asked_like_a_run(server, begun, tmp_path):
    folder, first = begun
    assert pediabench("run", "--out", folder).code == 0
    server.requests.clear()
    other = ("--model", "local-chat-completions", "--model_args", f"model=b,base_url={server.url}")
    assert pediabench("run", "--like", folder, *other, "--out", tmp_path / "b").code == 0
    asked = [request for request in server.requests if request.model == "b"]
    assert len(asked) == 8 and all(r.body | {"model": "scripted"} in first for r in asked)
    assert not any(request.key for request in asked)
    assert pb.compare([folder, tmp_path / "b"]).pairs[0].comparable


@pytest.mark.slow
def test_a_run_grows_from_its_folder_and_other_changes_are_refused(server, begun):
    folder, _ = begun
    assert pediabench("run", "--out", folder, "--limit", 5).code == 0
    assert len(pb.score(folder).grades) == 10
    refused = pediabench("run", "--out", folder, "--num_fewshot", 2)
    assert refused.code == 2 and "few-shot examples" in refused.err


def test_another_answer_place_is_another_run(server, tmp_path):
    (tmp_path / "p.yaml").write_text(PROMPTS, "utf-8")
    options = {"tasks": "pediabench_mc", "prompt_style": tmp_path / "p.yaml", "num_fewshot": 1}
    run_against(server, tmp_path / "run", limit=2, **options)
    (tmp_path / "p.yaml").write_text(PROMPTS.replace("first", "last"), "utf-8")
    with pytest.raises(pb.InputError, match="places of the answer"):
        run_against(server, tmp_path / "run", limit=3, **options)


def test_what_a_folder_does_not_hold_is_asked_for(server, tmp_path):
    run_against(server, tmp_path / "a", limit=1, gen_kwargs="user=ann")
    refused = pediabench("run", "--out", tmp_path / "a")
    assert refused.code == 2 and "value of user" in refused.err and "--gen_kwargs" in refused.err
    assert pediabench("run", "--out", tmp_path / "a", "--gen_kwargs", "user=ann").code == 0

    pb.run_model(pb.RunSettings(tmp_path / "f", lambda _: "A", limit=1))
    assert "in Python" in pediabench("run", "--out", tmp_path / "f").err
    assert (
        "needs the model"
        in pediabench("run", "--like", tmp_path / "f", "--out", tmp_path / "g").err
    )
    assert (
        "no folder that"
        in pediabench("run", "--like", tmp_path, "--model", "hf", "--out", tmp_path / "g").err
    )


@pytest.mark.slow
def test_the_reports_options_are_kept_with_the_run(server, tmp_path):
    server.script = lambda request: "校验码" if request.model == "judge" else "不好说"
    out, alike = tmp_path / "run", tmp_path / "alike"
    pediabench(
        *("run", "--out", out, "--model", "local-chat-completions", "--limit", 2),
        *("--model_args", api_arguments(server.url), "--tasks", "pediabench_mc"),
        *("--judge-model", "judge", "--judge-url", server.url, "--judge-retries", 0),
        *("--extract-with-judge", "--no-question-text"),
    )
    like = ("--like", out, "--model_args", f"model=other,base_url={server.url}")
    for folder, options in ((out, ()), (alike, like)):
        finished = pediabench("run", "--out", folder, *options)
        assert "The judge failed to read 2 replies" in finished.err
        assert "reasons are left out" in (folder / "report.html").read_text("utf-8")
