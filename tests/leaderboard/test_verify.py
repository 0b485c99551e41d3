import json
import re
from dataclasses import replace

import pytest

from pediabench_lm.core.records import JUDGED_TYPES, Reply, Verdict
from pediabench_lm.leaderboard.packing import pack_run
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.judges import judge_by
from tests.support.runs import scripted_folder
from tests.support.submissions import edit, graded_run, line, submission

pytestmark = pytest.mark.usefixtures("official")


def raise_total(manifest, answers):
    manifest["total"] += 0.01


def raise_group(manifest, answers):
    manifest["groups"]["ND"]["score"] += 0.001


def pad_reply(manifest, answers):
    line(answers, "mc-0431")["reply"] += " "


def drop_question(manifest, answers):
    answers.remove(line(answers, "tof-0010"))


def repeat_question(manifest, answers):
    answers.append(line(answers, "pa-0002"))


def change_grade(manifest, answers):
    line(answers, "es-0005")["verdict"]["score"] = 2.5


def swap_grades(manifest, answers):
    """Of two equal grades, so that no score changes."""
    first, second = [
        a for a in answers if a["id"] > "es" and a.get("verdict", {}).get("score") == 5
    ][:2]
    first["verdict"], second["verdict"] = second["verdict"], first["verdict"]


def change_table_within_a_level(manifest, answers):
    assert manifest["difficulty"]["models_right"]["tof-0002"] == 0
    manifest["difficulty"]["models_right"]["tof-0002"] = 1


def change_data_hash(manifest, answers):
    manifest["data"]["hashes"]["mc"] = "0" * 64


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (raise_total, "total is claimed as"),
        (raise_group, "groups.ND.score is claimed as"),
        (pad_reply, "mc-0431: the reply was changed"),
        (drop_question, "ToF: 1 of 258 replies are missing: tof-0010"),
        (repeat_question, "these ids are repeated: pa-0002"),
        (change_grade, "es-0005: the grade was changed"),
        (swap_grades, "was given for another reply"),
        (change_table_within_a_level, "submission.json: difficulty differs"),
        (change_data_hash, "data.hashes.mc is 0000"),
    ],
)
def test_an_edit_exits_1_and_is_named(tmp_path, change, named):
    finished = pediabench("verify", edit(submission(tmp_path / "s", weighted=True), change))
    assert (finished.code, finished.out) == (1, "")
    assert named in finished.err


def test_a_windows_checkout_verifies_and_the_limits_are_stated(tmp_path):
    folder = submission(tmp_path / "提交 1", weighted=True)
    total = json.loads((folder / "submission.json").read_bytes())["total"]
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    finished = pediabench("verify", folder)
    assert (finished.code, finished.err) == (0, "")
    said = " ".join(finished.out.split())
    assert f"Total {total:.2f} / 100" in said
    assert "cannot prove that the named model wrote these replies, or that the named judge" in said


def test_a_wrong_path_or_option_exits_2(tmp_path):
    (tmp_path / "empty").mkdir()
    run = scripted_folder(tmp_path / "run", limit=1)
    for arguments, message in [
        ([tmp_path / "nowhere"], "does not exist"),
        ([tmp_path / "empty"], "has no submission.json"),
        ([run], "Pack it first"),
        ([run / "run.json"], "is a file"),
        ([tmp_path, "--seed", "1"], "need a judge"),
    ]:
        finished = pediabench("verify", *arguments)
        assert (finished.code, message in finished.err) == (2, True)


def test_a_damaged_file_exits_1(tmp_path):
    (tmp_path / "submission.json").write_text("{")
    finished = pediabench("verify", tmp_path)
    assert finished.code == 1
    assert "submission.json is not readable JSON" in finished.err


def test_replies_that_copy_the_references_earn_a_warning(tmp_path):
    run = graded_run()
    essays = sorted((q for q, _ in run.answers(*JUDGED_TYPES)), key=lambda q: len(q.answer))
    copies = {q.id: Reply("答：" + q.answer.replace("，", ", ")) for q in (essays[0], essays[-1])}
    pack_run(replace(run, replies=run.replies | copies), "copier", tmp_path)
    finished = pediabench("verify", tmp_path)
    assert finished.code == 0
    assert "copy the reference word for word" in finished.err
    assert f"(1): {essays[-1].id}." in finished.err


@pytest.fixture
def all_at_80_percent(tmp_path):
    run = graded_run()
    verdicts = {
        question.id: Verdict(0.8 * question.type.max_points, "scripted-judge")
        for question, _ in run.answers(*JUDGED_TYPES)
    }
    return pack_run(replace(run, verdicts=verdicts), "steady", tmp_path / "s").folder


def regrade(folder, server, *options):
    judge = ["--judge-model", "scripted-judge", "--judge-url", server.url, "--judge-retries", 0]
    return pediabench("verify", folder, "--sample", 40, *judge, *options)


def test_a_sample_is_unforeseeable_until_its_seed_is_given(all_at_80_percent):
    with chat_server(judge_by(lambda task: 0.8)) as server:
        first, second = (regrade(all_at_80_percent, server) for _ in range(2))
        prompts = [request.prompt for request in server.requests]
        seed = re.search(r"--seed (\d+) repeats it", first.err)[1]
        again = regrade(all_at_80_percent, server, "--seed", seed)
    assert (first.code, second.code, again.code) == (0, 0, 0)
    assert re.search(r"ES +no inflation shown +30 +0\.0", first.out)
    assert len(prompts) == 80
    assert set(prompts[:40]) != set(prompts[40:])
    assert again.out == first.out
    assert len(server.requests) == 80  # the repeat came from the cache


def test_inflated_grades_exit_1(all_at_80_percent):
    with chat_server(judge_by(lambda task: 0.8 if task.top == 10 else 0.4)) as server:
        finished = regrade(all_at_80_percent, server, "--seed", 1)
    assert finished.code == 1
    assert "The ES grades are inflated" in finished.err
    assert len(re.findall(r"es-\d+ is graded 4, and now 2\.", finished.err)) == 30
    assert "Verified" not in finished.out


def test_a_judge_that_fails_checks_nothing(tmp_path):
    with chat_server(lambda request: error(401)) as server:
        finished = regrade(submission(tmp_path / "s"), server)
    assert finished.code == 1
    assert "The grades are not checked" in finished.err
    assert "Verified" not in finished.out
