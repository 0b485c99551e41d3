import errno
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from pediabench_lm.api import write_report
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.logs import ReplyLog
from tests.support.chat_server import Response, chat_server, error
from tests.support.runs import scripted_run, write_folder
from tests.support.servers import replies_in, run_against


@pytest.fixture
def server():
    with chat_server(lambda _: "对") as running:
        yield running


@pytest.fixture
def half_done(server, tmp_path):
    server.script = lambda request: "对" if request.number % 2 else error(400)
    assert run_against(server, tmp_path).answered == 12
    server.script, server.requests[:] = lambda _: "对", []
    return tmp_path


OTHER_SETTINGS = [
    ({"more": "model=other"}, "models: scripted, and other. See `model_args`"),
    ({"more": "think_end_token=x"}, "none, and think_end_token='x'"),
    ({"model": "openai-chat-completions"}, "backends"),
    ({"prompt_style": "paper"}, "prompts for ToF: answer .*, and paper .*`prompt_style`"),
    ({"gen_kwargs": "max_gen_toks=9"}, "token limit for ToF: as needed.*, and 9"),
    ({"num_fewshot": 1}, "0, and 1. See `num_fewshot`"),
    ({"system_instruction": "请简答"}, "`system_instruction`"),
    ({"apply_chat_template": False}, "on, and off. See `apply_chat_template`"),
    ({"reasoning": True}, "`reasoning=True`"),
    ({"tasks": "pediabench"}, "`tasks`"),
    ({"limit": 3}, "none, and 3. See `limit`"),
    ({"shard": (1, 2)}, "none, and 1/2"),
    ({"seed": 1}, "`seed`"),
    ({"gen_kwargs": "temperature=1.5"}, "temperature=0.0, and temperature=1.5"),
]


def test_other_settings_are_refused_by_name(server, half_done):
    before = {file: file.read_bytes() for file in half_done.glob("*.json*")}
    for change, named in OTHER_SETTINGS:
        with pytest.raises(InputError, match=named):
            run_against(server, half_done, **change)
        assert server.requests == []
        assert before == {file: file.read_bytes() for file in half_done.glob("*.json*")}
    with pytest.raises(InputError, match="Different servers: localhost, and localhost/other"):
        run_against(server, half_done, f"base_url={server.url.replace('/v1', '/other/v1')}")


@pytest.mark.parametrize("ending", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_server_on_another_port_with_other_keys_resumes(tmp_path, ending):
    with chat_server(lambda request: "对" if request.number % 2 else error(400)) as first:
        run_against(first, tmp_path, "api_key=one-0123456789,appKey=two-0123456789", limit=4)
        with chat_server(lambda _: "对") as second:
            url = second.url.replace("127.0.0.1", "localhost").removesuffix("/v1") + ending
            more, told = f"base_url={url},azure_ad_token=three-0123456789", []
            assert run_against(second, tmp_path, more, notify=told.append, limit=4).answered == 4
    assert len(second.requests) == 2
    assert [notice.values["difference"].values["what"].code for notice in told] == [
        "condition_port"
    ]
    assert b"0123456789" not in b"".join(file.read_bytes() for file in tmp_path.iterdir())


def test_a_setting_that_is_not_stored_is_named_on_resuming(server, tmp_path):
    run_against(server, tmp_path, "persona=kind", limit=1)
    told = []
    run_against(server, tmp_path, "persona=stern", limit=1, notify=told.append)
    assert "The values of persona are not stored" in told[0]


def test_other_data_is_refused(server, half_done, official):
    with pytest.raises(InputError, match="data versions: demo, and PediaBench"):
        run_against(server, half_done)


def test_an_edited_prompt_file_is_refused(server, tmp_path):
    style = tmp_path / "style.yaml"
    style.write_text("tof: 'one {question}'")
    run_against(server, tmp_path / "run", prompt_style=style, limit=1)
    style.write_text("tof: 'two {question}'")
    with pytest.raises(InputError, match="Different prompts for ToF"):
        run_against(server, tmp_path / "run", prompt_style=style, limit=1)


def test_stop_strings_given_as_a_tuple_match_their_stored_form(server, tmp_path):
    for _ in range(2):
        assert run_against(server, tmp_path, gen_kwargs="until=('a','b')", limit=2).problem is None
    assert [request.body["stop"] for request in server.requests] == [["a", "b"]] * 2


def test_a_torn_last_line_is_asked_again(server, half_done):
    log = half_done / "replies.jsonl"
    log.write_bytes(log.read_bytes()[:-21])
    assert run_against(server, half_done).answered == len(replies_in(half_done)) == 24
    assert len(server.requests) == 13


def test_a_full_disk_stops_the_calls_and_the_same_command_continues(server, tmp_path, monkeypatch):
    class FullDisk:
        def __init__(self, file):
            self.file = file

        def write(self, line):
            self.file.write(line[:9])
            raise OSError(errno.ENOSPC, "No space left on device")

        def __getattr__(self, name):
            return getattr(self.file, name)

    append = ReplyLog.append

    def fill_up(log, *reply):
        with monkeypatch.context() as patch:
            if len(log.added) == 5:
                patch.setattr(log, "_file", FullDisk(log._file))
            append(log, *reply)

    with monkeypatch.context() as patch, pytest.raises(PediaBenchError, match="Free some space"):
        patch.setattr(ReplyLog, "append", fill_up)
        run_against(server, tmp_path, "num_concurrent=1")
    assert (len(replies_in(tmp_path)), len(server.requests)) == (5, 6)
    assert run_against(server, tmp_path).answered == 24
    assert len(server.requests) == 25


def test_an_update_between_starts_is_noted(server, half_done):
    manifest = json.loads((half_done / "run.json").read_bytes())
    manifest["provenance"]["versions"]["lm_eval"] = "0.1"
    (half_done / "run.json").write_text(json.dumps(manifest))
    run_against(server, half_done)
    assert "lm_eval='0.1'" in load_run(half_done).provenance.notices[0]


def test_two_runs_cannot_share_a_folder(server, tmp_path):
    with locked(tmp_path), ThreadPoolExecutor() as other:
        for work in (partial(run_against, server), partial(write_report, scripted_run())):
            with pytest.raises(InputError, match="Another run or report"):
                other.submit(work, tmp_path).result()


def test_places_that_hold_something_else_are_refused(server, tmp_path):
    write_folder(scripted_run(), tmp_path / "report")
    (tmp_path / "replies.jsonl").write_text("mine")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "questions.jsonl").write_text('{"mine": 1}')
    for out, message in [
        (tmp_path / "report", "holds a report"),
        (tmp_path, "no run.json"),
        (tmp_path / "own", r"would replace its questions\.jsonl"),
        (tmp_path / "replies.jsonl", "is a file"),
        (tmp_path / "replies.jsonl" / "inside", "Cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            run_against(server, out)
    assert (tmp_path / "replies.jsonl").read_text() == "mine"
    assert (tmp_path / "own" / "questions.jsonl").read_text() == '{"mine": 1}'


def test_a_folder_that_stored_its_name_as_a_number_resumes(tmp_path):
    with chat_server(lambda _: "对") as server:
        run_against(server, tmp_path, "model=7,revision=12", limit=1)
        manifest = json.loads((tmp_path / "run.json").read_text("utf-8"))
        for part in ("request", "provenance"):
            manifest[part]["model"]["arguments"] |= {"model": 7, "revision": 12}
        (tmp_path / "run.json").write_text(json.dumps(manifest))
        assert run_against(server, tmp_path, "model=7,revision=12", limit=2).answered == 2
    assert len(server.requests) == 2


@pytest.mark.slow
def test_a_finished_folder_is_not_another_served_models(tmp_path):
    def again():
        return run_against(server, tmp_path, "max_retries=0", limit=2)

    with chat_server(lambda _: Response("对", model="a.gguf")) as server:
        assert not (again().problem or again().problem)
        server.script = lambda _: Response("错", model="b.gguf")
        with pytest.raises(InputError, match=r"replies of a\.gguf.*now answers as b\.gguf"):
            again()
    assert not again().problem  # its server is gone, and its replies stand
    assert [reply.text for reply in replies_in(tmp_path).values()] == ["对", "对"]
