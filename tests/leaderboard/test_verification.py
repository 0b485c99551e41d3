"""A forger computes the fingerprints again, so these faults must show without them."""

import re
import shutil

import pytest

from pediabench_lm.core.files import cache_folder
from pediabench_lm.leaderboard.board import build_leaderboard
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
from tests.support.submissions import edit, graded_run, line, submission

pytestmark = pytest.mark.usefixtures("official")


def faults_of_forgery(folder, change):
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
    assert (verified.submission.types["tof"].score, verified.scored.card.types["tof"].score) == (
        1,
        0,
    )
    assert verified.scored.card.types["es"].points < verified.submission.types["es"].points
    assert [notice.code for notice in verified.warnings] == ["rescored"]

    board = build_leaderboard([tmp_path / "entries"])
    assert [len(ranking.places) for ranking in board.rankings] == [2, 2]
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
    shutil.copytree(official, cache_folder() / "workbooks", copy_function=shutil.copyfile)
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    assert len(verify_submission(folder).scored.grades) == 4117
