import json
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.records import Reply, Ungraded
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.logs import ReplyLog
from tests.support.runs import scripted_folder, scripted_run, write_folder


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def test_a_folder_gives_back_the_run(tmp_path):
    run = scripted_run(graded=True)
    run = replace(
        run, table=pb.calibrate([run]), verdicts=run.verdicts | {"es-0002": Ungraded(verbatim("x"))}
    )
    write_folder(run, tmp_path / "结果 1")
    assert replace(load_run(tmp_path / "结果 1"), source=run.source) == run


def test_official_text_is_not_stored(official, tmp_path):
    run = scripted_run(limit=3, graded=True)
    write_folder(run, tmp_path, question_text=False)
    stored = "".join(path.read_text("utf-8") for path in tmp_path.iterdir())
    assert not any(question.text[:12] in stored for question in run.questions.values())
    assert "按要点给分" not in stored
    assert pb.score(tmp_path).card.total == pb.score(run).card.total


def test_a_grade_belongs_to_its_reply(tmp_path):
    scripted_folder(tmp_path, skill=1, graded=True)
    edit(tmp_path / "replies.jsonl", "关于 es-0002", "更好的 es-0002")
    assert load_run(tmp_path).verdicts["es-0002"] == Ungraded(Message("ungraded_reply_changed"))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("replies.jsonl", "tof-0003", "tof-9999", "line 2: tof-9999 is no question"),
        (
            "replies.jsonl",
            '"tof-0003", "reply": "',
            '"tof-0002", "reply": "不',
            "line 2 is a second",
        ),
        ("replies.jsonl", '"stop"', '"done"', "line 1: finish"),
        ("grades.jsonl", '"score": ', '"score": 9', "line 1: the grade is outside 0 to 5"),
        ("run.json", '"format_version": 3', '"format_version": 9', "Upgrade"),
    ],
)
def test_damage_is_named(tmp_path, name, old, new, message):
    edit(scripted_folder(tmp_path, skill=1, graded=True) / name, old, new)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_run(tmp_path)


def test_the_log_continues_after_a_torn_line(tmp_path):
    with ReplyLog(tmp_path) as log:
        log.append("mc-0002", Reply("A"))
    with (tmp_path / "replies.jsonl").open("a") as file:
        file.write('{"id": "mc-00')
    with ReplyLog(tmp_path) as log:
        log.append("mc-0003", Reply("B"))
    lines = (tmp_path / "replies.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["mc-0002", "mc-0003"]
