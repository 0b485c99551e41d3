"""`pediabench verify` without a judge: plain edits first, and then forgeries."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from pediabench_lm.core.files import cache_folder
from pediabench_lm.core.records import JUDGED_TYPES, Reply
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.leaderboard.site import write_site
from pediabench_lm.leaderboard.verification import (
    SubmissionError,
    false_claims,
    open_submission,
    verify_submission,
)
from pediabench_lm.scoring import rules
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.weights import UNWEIGHTED
from tests.support.command import pediabench
from tests.support.runs import scripted_folder
from tests.support.submissions import edit, graded_board, graded_run, line, submission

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


def faults_of_forgery(folder, change):
    """A forger computes the fingerprints again, so the faults must show without them."""
    with pytest.raises(SubmissionError) as caught:
        verify_submission(edit(folder, change, forge=True))
    assert not any("packed" in fault or "packing" in fault for fault in caught.value.faults)
    assert not any(re.search("[a-z]+ [a-z]+ [a-z]+", f.chinese) for f in caught.value.faults)
    return "\n".join(caught.value.faults)


def test_every_false_claim_is_named(tmp_path):
    def change(manifest, answers):
        manifest["total_interval"] = [manifest["total"] - 0.1, manifest["total"] + 0.1]
        manifest["objective_total"] += 1e-6
        manifest["weighting"] = "the paper's weights"
        manifest["types"]["mc"]["correct"] += 1
        manifest["types"]["mc"]["paper_bounds"][0] += 0.001
        manifest["types"]["pa"]["strict_points"] += 1
        manifest["groups"]["DNS"]["types"]["es"]["points"] += 1
        del manifest["groups"]["ND"]

    faults = faults_of_forgery(submission(tmp_path / "s"), change).splitlines()
    assert [fault.partition(" is claimed as ")[0] for fault in faults] == [
        "total_interval",
        "objective_total",
        "weighting",
        "types.mc.correct",
        "types.mc.paper_bounds",
        "types.pa.strict_points",
        "groups.DNS.types.es.points",
        "groups.ND",
    ]
    assert not re.search(r"\.\d{3}", faults[0])
    claimed, found = re.findall(r"\d+\.\d+", faults[1])
    assert claimed != found and len(claimed) <= len("70.123456")


def test_impossible_grades_and_lines_are_named(tmp_path):
    def change(manifest, answers):
        line(answers, "es-0002")["verdict"]["score"] = 5.5
        line(answers, "ca-0002")["verdict"]["score"] = -1
        line(answers, "es-0003")["verdict"]["sub_scores"] = {"fluency": 9}
        for key, reply in {"es-0004": " \n", "es-0005": "<think>想一想", "es-0006": "好"}.items():
            line(answers, key)["verdict"]["score"] = 3
            line(answers, key)["reply"] = reply
        line(answers, "es-0006")["finish"] = "blocked"
        line(answers, "es-0007")["verdict"]["judge"] = "a friend"
        line(answers, "es-0008")["verdict"] |= {"score": 5, "jury_scores": {"a": 1, "b": 2}}
        del line(answers, "es-0009")["verdict"]
        line(answers, "mc-0002")["verdict"] = {"score": 1, "judge": "scripted-judge"}
        line(answers, "pa-0002")["difficulty"] = 0.5
        answers.append({"id": "mc-9999", "reply": "A", "finish": "stop"})

    faults = faults_of_forgery(submission(tmp_path / "s"), change)
    for fault in [
        "es-0002: its grade is 5.5, outside 0 to 5",
        "ca-0002: its grade is -1, outside 0 to 10",
        "es-0003: its fluency is 9, outside 0 to 5",
        *(f"es-000{n}: the reply holds no answer, and is graded 3" for n in (4, 5, 6)),
        "es-0007: its grade comes from a friend",
        "es-0008: its grade is 5, and its jurors' mean is 1.5",
        "ES: 1 of 1,565 replies are ungraded: es-0009",
        "no judge grades their type: mc-0002",
        "a difficulty that is not used: pa-0002",
        "no question of this track: mc-9999",
    ]:
        assert fault in faults


def test_a_table_must_cover_the_official_questions(tmp_path):
    def change(manifest, answers):
        del manifest["difficulty"]["models_right"]["mc-0100"]

    folder = submission(tmp_path / "s", weighted=True, objective_only=True)
    assert "has no weight for mc-0100" in faults_of_forgery(folder, change)


def test_an_objective_entry_cannot_claim_the_full_track(tmp_path):
    def change(manifest, answers):
        manifest.update(track="full", total=90.0)

    faults = faults_of_forgery(submission(tmp_path / "s", objective_only=True), change)
    assert "ES: 1,565 of 1,565 replies are missing" in faults
    assert "total is claimed as 90, and the answers give null" in faults


def test_a_submission_with_no_answers_fails(tmp_path):
    faults = faults_of_forgery(submission(tmp_path / "s"), lambda _, answers: answers.clear())
    assert "MC: 3,576 of 3,576 replies are missing" in faults


def test_other_random_draws_do_not_fail_the_intervals(tmp_path):
    verified = verify_submission(submission(tmp_path / "s", "perfect", 1.0))
    scored = verified.scored
    for seed in (1, 2, 3):
        card = build_scorecard(scored.grades, scored.run.provenance, UNWEIGHTED, seed)
        assert card.total_interval != scored.card.total_interval
        assert list(false_claims(verified.submission, card)) == []


def test_a_submission_is_scored_afresh_by_packing_it_again(tmp_path):
    folder = submission(tmp_path / "s", objective_only=True)
    total = verify_submission(folder).scored.card.objective_total
    edit(folder, lambda manifest, _: manifest.update(objective_total=1), forge=True)
    pack_run(open_submission(folder)[1], "again", folder)
    assert verify_submission(folder).submission.objective_total == total


def test_an_entry_without_a_score_is_rejected_even_if_its_claims_are_not_checked(tmp_path):
    def loop(manifest, answers):
        manifest["scoring_version"] = 1
        for answer in answers[:50]:
            answer.update(reply="", finish="looped", unfinished_thinking=True)

    folder = edit(submission(tmp_path / "s", objective_only=True), loop, forge=True)
    with pytest.raises(SubmissionError, match="never left their thinking"):
        verify_submission(folder)


@pytest.fixture
def newer_scorer(monkeypatch):
    """Call it to switch to a scorer that finds no ToF verdict, and nothing in one essay."""

    def switch():
        answer_in = rules.answer_in
        monkeypatch.setattr(rules, "SCORING_VERSION", rules.SCORING_VERSION + 1)
        monkeypatch.setattr(rules, "read_true_false", lambda *_, **__: rules.Reading(None, "none"))
        monkeypatch.setattr(
            rules, "answer_in", lambda r: "" if "es-0003" in r.text else answer_in(r)
        )

    return switch


def test_an_older_scorers_entry_is_rescored_and_ranked_with_a_note(tmp_path, newer_scorer):
    old = submission(tmp_path / "entries" / "old", skill=1)
    newer_scorer()
    pack_run(graded_run("new"), "new", tmp_path / "entries" / "new")
    verified = verify_submission(old)
    assert verified.submission.types["tof"].score == 1
    assert verified.scored.card.types["tof"].score == 0
    assert verified.scored.card.types["es"].points < verified.submission.types["es"].points
    assert [notice.code for notice in verified.warnings] == ["rescored"]

    board = graded_board(tmp_path / "entries")
    assert [len(ranking.among_all) for ranking in board.rankings] == [2, 2]
    index = write_site(board, tmp_path / "site").read_text("utf-8")
    assert index.count("已重新计分") == 3  # in each track, and among the paper's models
    pages = [page.read_text("utf-8") for page in (tmp_path / "site" / "models").iterdir()]
    assert sum("packed under scoring version" in page for page in pages) == 2  # one a track


def test_an_older_scorers_entry_must_still_match_its_fingerprints(tmp_path, newer_scorer):
    folder = submission(tmp_path / "s", objective_only=True)
    newer_scorer()
    edit(folder, lambda _, answers: line(answers, "mc-0002").update(reply="ABCDE"))
    with pytest.raises(SubmissionError, match="mc-0002: the reply was changed"):
        verify_submission(folder)


def test_a_later_scorers_claims_ask_for_an_upgrade(tmp_path):
    def change(manifest, _):
        manifest.update(scoring_version=99, objective_total=1)

    folder = submission(tmp_path / "s", objective_only=True)
    assert "Upgrade pediabench-lm" in faults_of_forgery(folder, change)


def test_the_official_data_is_used_whatever_the_environment_says(tmp_path, official, monkeypatch):
    folder = submission(tmp_path / "s", objective_only=True)
    shutil.copytree(
        official, cache_folder() / "workbooks", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    assert len(verify_submission(folder).scored.grades) == 4117
