import json
import random

import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import QuestionType
from pediabench_lm.leaderboard.eligibility import official_questions
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.scoring.weights import read_table, write_table
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.judges import judge_by
from tests.support.reports import with_provenance
from tests.support.runs import STYLE, right_reply, wrong_reply
from tests.support.submissions import graded_run, made_up_table, submission

pytestmark = pytest.mark.usefixtures("official")

SKILLS = {"good": 0.7, "best": 0.9}


def site_data(folder):
    return json.loads((folder / "leaderboard.json").read_bytes())


def test_scripted_models_rank_by_skill_from_run_to_site(tmp_path):
    questions = {STYLE.render(q): q for q in official_questions(tuple(QuestionType)).values()}
    judge = judge_by(lambda task: 0.1 if task.answer == "不清楚。" else 0.9)

    def script(request):
        if request.model == "judge":
            return judge(request)
        question = questions[request.prompt]
        knows = random.Random(f"{request.model}:{question.id}").random() < SKILLS[request.model]
        return (right_reply if knows else wrong_reply)(question)

    with chat_server(script) as server:
        for name in SKILLS:
            run, packed = tmp_path / "runs" / name, tmp_path / "submissions" / name
            arguments = f"model={name},base_url={server.url}/chat/completions,num_concurrent=8"
            judged = ["--judge-model", "judge", "--judge-url", server.url]
            # Essays double a run's time, so one model alone writes them.
            scope = judged if name == "best" else ["--tasks", "pediabench_objective"]
            model = ["--model", "local-chat-completions", "--model_args", arguments]
            for command in (
                ["run", *model, "--out", run, *scope],
                ["submit", run, "--name", name, "--out", packed],
                ["verify", packed],
            ):
                finished = pediabench(*command)
                assert finished.code == 0, finished.err
            assert "127.0.0.1" not in (packed / "submission.json").read_text("utf-8")
        assert pediabench("leaderboard", tmp_path / "submissions", *judged).code == 0

    # One run of each track has come through the server. These need not take the same long way.
    for name, skill in {"scripted": SKILLS["good"], "fair": 0.5, "weak": 0.3}.items():
        other = with_provenance(graded_run(name, skill), setups=load_run(run).provenance.setups)
        pack_run(other, name, tmp_path / "submissions" / name, objective_only=True)
    assert pediabench("leaderboard", tmp_path / "submissions", "--out", tmp_path / "site").code == 0
    full, objective = site_data(tmp_path / "site")["rankings"]
    ranks = {place["name"]: place["rank"] for place in objective["places"]}
    assert ranks == {"best": 1, "good": 2, "scripted": 2, "fair": 4, "weak": 5}
    assert objective["standard_places"] == objective["places"]
    scores = [place["score"] for place in objective["places"]]
    assert scores == pytest.approx([90, 70, 70, 50, 30], abs=3)
    report = json.loads((tmp_path / "runs/best/report.json").read_bytes())
    assert (full["places"][0]["name"], full["places"][0]["score"]) == ("best", report["total"])


def test_the_entries_can_calibrate_the_table(tmp_path):
    models = [("scripted", 0.7), ("CON", 0.9)]
    folders = [
        submission(tmp_path / f"s{n}", *model, objective_only=True)
        for n, model in enumerate(models)
    ]
    finished = pediabench(
        "leaderboard", *folders, folders[0], "--out", tmp_path / "site", "--calibrate"
    )
    expected = pb.calibrate([graded_run(*model) for model in models])
    assert read_table(tmp_path / "site/difficulty.json").models_right == expected.models_right
    assert site_data(tmp_path / "site")["weighting"] == expected.title
    assert "The difficulty panel is small" in finished.err


def test_bad_submissions_are_listed_and_do_not_stop_the_build(tmp_path):
    good = submission(tmp_path / "good", objective_only=True)
    empty = [f"empty-{number}" for number in range(5)]  # enough folders for two processes
    for name in ("bad", *empty, ".git"):
        (tmp_path / name).mkdir()
    (tmp_path / "bad/submission.json").write_text("[")
    (tmp_path / "link").symlink_to(good)
    (tmp_path / "README.md").write_text("Not a submission.")
    for options, code in ((["--processes", 1], 0), (["--processes", 2, "--strict"], 1)):
        finished = pediabench("leaderboard", tmp_path, "--out", tmp_path / "site", *options)
        data = site_data(tmp_path / "site")
        assert finished.code == code
        assert "bad is rejected" in finished.err
        assert [rejected["folder"] for rejected in data["rejected"]] == ["bad", *empty, "link"]
        assert [entry["folder"] for entry in data["entries"]] == ["good"]
    assert "unweighted" in finished.out
    for page in (tmp_path / "site").rglob("*.html"):
        assert "Scores are unweighted" in page.read_text("utf-8")


def test_a_fault_of_ours_in_one_entry_does_not_stop_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr("pediabench_lm.leaderboard.intake.verify_submission", lambda _: 1 / 0)
    submission(tmp_path / "odd", objective_only=True)
    finished = pediabench("leaderboard", tmp_path, "--out", tmp_path / "site")
    assert (finished.code, "could not be checked (ZeroDivisionError)" in finished.err) == (0, True)


def test_a_site_needs_no_entry(tmp_path):
    finished = pediabench("leaderboard", tmp_path, "--out", tmp_path / "site", "--calibrate")
    data = site_data(tmp_path / "site")
    assert (finished.code, data["rankings"], data["weighting"]) == (0, [], "unweighted")
    assert data["baselines"][2]["score"] == 766 / 3576
    assert "no verified entry yet" in (tmp_path / "site/index.html").read_text("utf-8")


def test_bad_input_exits_2(tmp_path):
    table = tmp_path / "table.json"
    write_table(made_up_table().model_copy(update={"models_right": {"tof-0002": 1}}), table)
    (tmp_path / "index.html").write_text("mine")
    out = ["--out", tmp_path / "site"]
    for arguments, message in [
        ([tmp_path / "nowhere", *out], "does not exist"),
        ([tmp_path, *out, "--difficulty", table], "has no weight for"),
        ([tmp_path, *out, "--difficulty", table, "--calibrate"], "weights have one source"),
        ([tmp_path, *out, "--repository", "owner/name"], "--repository must be an address"),
        ([tmp_path, "--out", tmp_path], "holds index.html"),
        ([tmp_path, "--judge-dry-run"], "needs a judge"),
        ([tmp_path, tmp_path.parent, "--judge-model", "j"], "Put those in one folder"),
    ]:
        finished = pediabench("leaderboard", *arguments)
        assert (finished.code, message in finished.err) == (2, True)
    assert not (tmp_path / "site").exists()
