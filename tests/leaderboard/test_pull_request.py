import shutil

import pytest

from pediabench_lm.core.messages import Message
from pediabench_lm.leaderboard.intake import Rejection
from pediabench_lm.leaderboard.pull_request import changes_between
from tests.support.command import pediabench
from tests.support.submissions import edit, line, submission

BEFORE = {
    "a/answers.jsonl": "a",
    "bad/answers.jsonl": "bad",
    "board-grades/judge.json": "judge",
    "difficulty.json": "table",
}
NEW = {"new/answers.jsonl": "new"}


def folder_of(path, files):
    path.mkdir()
    for name, text in files.items():
        if text is not None:
            (path / name).parent.mkdir(exist_ok=True)
            (path / name).write_text(text)
    return path


@pytest.mark.parametrize(
    ("change", "fault", "named"),
    [
        (NEW | {"README.md": "Hello", ".gitattributes": ""}, None, []),
        ({"a/answers.jsonl": None}, None, ["It deletes the entry a."]),
        ({"a/answers.jsonl": "b"}, None, ["It changes the entry a."]),
        (NEW | {"a/answers.jsonl": None}, "It deletes the entry a. That must be", None),
        (NEW | {"a/notes": ""}, "It changes the entry a. That must be", None),
        (NEW | {"difficulty.json": "kind"}, "It changes difficulty.json", None),
        ({"bad/answers.jsonl": "worse"}, "bad: It has no submission.json", None),
        ({"board-grades/judge.json": "kind"}, "Only the maintainer", None),
        ({"board-grades/judge.json": None}, "Only the maintainer", None),
        ({"Board-Grades/new.jsonl": ""}, "Only the maintainer", None),
        ({"submission.json": ""}, "is in no entry's folder", None),
    ],
)
def test_what_a_pull_request_may_do(tmp_path, change, fault, named):
    base = folder_of(tmp_path / "base", BEFORE)
    changes = changes_between(base, folder_of(tmp_path / "proposed", BEFORE | change))
    rejections = [Rejection("bad", (Message("fault_no_manifest"),))]
    faults = [*changes.forbidden, *changes.faults(rejections)]
    if fault:
        assert len(faults) == 1 and fault in faults[0]
    else:
        assert (faults, list(changes.altered.values())) == ([], named)


def test_a_table_that_would_break_the_build_fails_the_check(tmp_path):
    base = folder_of(tmp_path / "base", {})
    proposed = folder_of(tmp_path / "proposed", {"difficulty.json": '{"format_version": 1, "da'})
    finished = pediabench("leaderboard", proposed, "--base", base)
    assert (finished.code, "difficulty.json is not readable JSON" in finished.err) == (2, True)


def test_a_renamed_copy_is_named_and_not_ranked(official, tmp_path):
    def disguise(manifest, answers):
        manifest["name"] = "Mine"
        for answer in answers:
            answer["reply"] += " " * answer["id"].startswith("pa")
        line(answers, "mc-0002")["reply"] += "。"

    base, proposed = tmp_path / "base", tmp_path / "proposed"
    shutil.copytree(submission(base / "original", objective_only=True), proposed / "original")
    edit(submission(proposed / "a-copy", objective_only=True), disguise, forge=True)
    built = pediabench("leaderboard", proposed)
    assert "a-copy is rejected, and is not ranked: Its replies are a copy" in built.err
    assert ("scripted" in built.out, "Mine" in built.out) == (True, False)

    (proposed / "original/answers.jsonl").touch()  # a checkout gives files any date
    checked = pediabench("leaderboard", proposed, "--base", base)
    assert checked.code == 1
    assert "- a-copy: Its replies are a copy of those of original." in checked.err
