import json
from dataclasses import replace

import openpyxl
import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import (
    OBJECTIVE_TYPES,
    DataVersion,
    JudgeIdentity,
    QuestionType,
    Reply,
    Verdict,
)
from pediabench_lm.core.redaction import REDACTED
from pediabench_lm.leaderboard.exports import write_authors_workbook
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.leaderboard.verification import verify_submission
from tests.support.command import pediabench
from tests.support.reports import with_provenance
from tests.support.runs import scripted_folder, write_folder
from tests.support.submissions import (
    contents_of,
    edit,
    graded_run,
    line,
    made_up_table,
    submission,
)

pytestmark = pytest.mark.usefixtures("official")


def submit(run, folder, *options, name="Model"):
    write_folder(run, folder / "run")
    return pediabench("submit", folder / "run", "--name", name, "--out", folder / "s", *options)


def test_the_claims_and_the_exports_agree_with_the_report(tmp_path):
    from huggingface_hub import ModelCard

    run = graded_run()
    key = run.questions["mc-0002"].answer
    odd_replies = {
        "mc-0002": Reply(f"<think>{'想' * 40_000}</think>{key}"),
        "mc-0003": Reply(run.questions["mc-0003"].answer, "blocked"),
        "mc-0004": Reply(""),
        "tof-0002": Reply("=对，这句话是正确的。\u2028\r\n\ud83d"),
    }
    run = replace(run, table=made_up_table(), replies=run.replies | odd_replies)
    book, card = tmp_path / "authors.xlsx", tmp_path / "card.md"
    name = "儿科: 1\n---\n# two"
    finished = submit(run, tmp_path, "--workbook", book, "--model-card", card, name=name)
    assert finished.code == 0
    assert "do not publish it" in finished.err
    assert "may score otherwise" not in finished.err

    claims, report = contents_of(tmp_path / "s").manifest, api.score(tmp_path / "run").card
    for field in ("total", "objective_total", "weighting", "types", "groups"):
        assert claims[field] == report.model_dump(mode="json")[field]
    assert verify_submission(tmp_path / "s").scored.card.total == report.total

    read_back = api.score(book, difficulty_column="dc")  # the made-up table fits no replies
    assert read_back.card.objective_total == report.objective_total
    for kind in OBJECTIVE_TYPES:
        assert read_back.card.types[kind].points == report.types[kind].points
        assert read_back.card.types[kind].max_points == report.types[kind].max_points
    assert not [warning for warning in read_back.card.warnings if "小题" in warning]
    header = next(openpyxl.load_workbook(book, read_only=True).active.values)
    assert header[:4] + header[8:] == ("题型", "疾病组", "正确回答", "模型回答", "难度系数", "id")

    # The sheet has no table, so its column is the source of its own submission's weights.
    again = pack_run(read_back.run, "From a sheet", tmp_path / "again", objective_only=True)
    assert "难度系数 column" in again.submission.weighting
    assert verify_submission(again.folder).scored.card.objective_total == report.objective_total

    metadata = ModelCard.load(card).data
    results = {result.metric_type: result for result in metadata.eval_results}
    assert metadata.model_name == " ".join(name.split())
    assert results["pediabench_total"].metric_value == round(report.total, 2)
    assert results["pediabench_mc"].metric_value == round(100 * report.types["mc"].score, 2)
    assert report.weighting in results["pediabench_total"].metric_name
    first = metadata.eval_results[0]
    assert first.metric_type == f"pediabench_{report.headline.name}"
    assert "{:.2f}–{:.2f}".format(*report.headline.interval) in first.metric_name
    assert "scripted-judge" in results["pediabench_es"].metric_name


def test_nothing_private_and_no_official_text_is_packed(tmp_path):
    run = graded_run()
    arguments = {
        "pretrained": "/home/me/base-7b",
        "peft": "C:\\Users\\me\\adapter",
        "base_url": "http://gpu.internal:8000/v1",
        "api_key": 123456789,
        "note": "sk-secret",
        "dtype": "bfloat16",
        "max_length": 4096,
    }
    generation = {
        "max_gen_toks": 9,
        "user": "sk-secret",
        "extra": {"think": True, "at": "/home/me"},
    }
    setups = {
        kind: setup.model_copy(update={"generation": generation})
        for kind, setup in run.provenance.setups.items()
    }
    verdicts = {
        key: Verdict(verdict.score, "/home/me/judge", run.questions[key].answer)
        for key, verdict in run.verdicts.items()
    }
    run = with_provenance(
        replace(run, verdicts=verdicts, table=made_up_table()),
        model=ModelInfo(name=arguments["peft"], backend="hf", arguments=arguments),
        setups=setups,
        judge=JudgeIdentity("hf", ("/home/me/judge",), rubric="1"),
        notices=(Message("text", text="Read from /home/me/samples.jsonl."),),
    )
    packed = pack_run(run, "Model", tmp_path)
    assert "Read from /home/me/samples.jsonl." in packed.warnings
    text = "".join(path.read_text("utf-8") for path in tmp_path.iterdir())
    for private in ("home", "Users", "internal", "sk-secret", "123456789,", "reason"):
        assert private not in text
    assert run.questions["es-0002"].answer[:12] not in text
    assert packed.submission.model.arguments == {
        "dtype": "bfloat16",
        "max_length": 4096,
        "peft": "adapter",
        "pretrained": "base-7b",
    }
    kept = packed.submission.setups[QuestionType.MC].generation
    assert (kept["max_gen_toks"], kept["extra"]) == (9, {"think": True, "at": REDACTED})
    assert verify_submission(tmp_path).submission.judge.models == ("judge",)


def test_packing_a_submission_again_gives_the_same_bytes(tmp_path):
    first = submission(tmp_path / "first", weighted=True)
    assert pediabench("submit", first, "--name", "scripted", "--out", tmp_path / "second").code == 0
    for path in first.iterdir():
        assert (tmp_path / "second" / path.name).read_bytes() == path.read_bytes()
    assert (first / "answers.jsonl").read_bytes().count(b"\n") == 5749

    edit(first, lambda manifest, answers: line(answers, "mc-0002").update(reply="Z"))
    laundering = pediabench("submit", first, "--name", "scripted", "--out", tmp_path / "third")
    assert (laundering.code, (tmp_path / "third").exists()) == (1, False)


def test_packing_again_keeps_the_claims_that_it_does_not_change(tmp_path):
    folder = submission(tmp_path / "s", objective_only=True)

    def pack_again(*options):
        return pediabench("submit", folder, "--name", "M", "--out", folder, *options)

    pack_again(
        "--organization",
        "儿童\n医院",
        "--size",
        "7B",
        "--open-weights",
        "--link",
        "https://example.org",
    )
    finished = pack_again("--size", "", "--closed-weights", "--not-trained-on-pediabench")
    assert "Organisation: 儿童 医院" in finished.out
    assert contents_of(folder).manifest["about"] == {
        "organisation": "儿童 医院",
        "link": "https://example.org",
        "size": None,
        "open_weights": False,
        "trained_on_pediabench": False,
    }


def test_a_run_needs_no_judge_and_may_enter_the_objective_track_alone(tmp_path):
    run = graded_run()
    run = replace(run, verdicts={k: v for k, v in run.verdicts.items() if k != "ca-0005"})
    finished = submit(run, tmp_path, "--model-card", tmp_path / "card.yaml")
    assert (finished.code, "the submission has no grades" in finished.err) == (0, True)
    packed = verify_submission(tmp_path / "s")
    assert (packed.submission.track, packed.submission.total) == ("full", None)
    assert not packed.scored.run.verdicts
    assert "pediabench_es" not in (tmp_path / "card.yaml").read_text("utf-8")

    under_an_ascii_locale = "儿科".encode().decode("ascii", "surrogateescape")
    entered = submit(run, tmp_path, "--objective-only", name=under_an_ascii_locale)
    claims = json.loads((tmp_path / "s/submission.json").read_bytes())
    assert (claims["track"], claims["total"], claims["judge"]) == ("objective", None, None)
    assert claims["name"] == "儿科"
    assert f"Objective total {claims['objective_total']:.2f}" in entered.out
    assert "unweighted" in entered.out


def test_a_partial_run_is_refused_with_what_is_missing(tmp_path):
    run = scripted_folder(tmp_path / "run", types=OBJECTIVE_TYPES[:2], limit=258)
    finished = pediabench("submit", run, "--name", "Model", "--out", tmp_path / "s")
    assert finished.code == 2
    assert "MC: 3,318 of 3,576 replies are missing: mc-0260" in finished.err
    assert "PA: 283 of 283 replies are missing" in finished.err
    assert "--objective-only" not in finished.err


def test_a_demo_run_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    run = scripted_folder(tmp_path / "run", graded=True)
    finished = pediabench("submit", run, "--name", "Model", "--out", tmp_path / "s")
    assert (finished.code, "demo set" in finished.err) == (2, True)


def test_what_could_not_be_verified_is_refused(tmp_path):
    run = graded_run()
    hashes = run.provenance.data.hashes | {QuestionType.PA: "0" * 64}
    own_key = {"mc-0002": replace(run.questions["mc-0002"], text="")}
    for unfit, message in [
        (with_provenance(run, data=DataVersion("modified", hashes)), r"modified data \(PA\)"),
        (replace(run, questions=run.questions | own_key), "rows match no official question"),
        (
            replace(
                run,
                replies=run.replies | {"es-0002": Reply("")},
                verdicts=run.verdicts | {"es-0002": Verdict(2, "scripted-judge")},
            ),
            "es-0002: the reply holds no answer",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            pack_run(unfit, "Model", tmp_path / "s")
    assert not (tmp_path / "s").exists()


def test_the_users_files_are_safe(tmp_path):
    run, readme = scripted_folder(tmp_path / "run", limit=1), tmp_path / "README.md"
    readme.write_text("---\nmodel-index:\n- name: x\n---\n# My model\n")
    out = ["--name", "Model", "--out", tmp_path / "s"]
    for options, message in [
        (["--name", "Model", "--out", run], "Give a new folder"),
        (["--name", " ", "--out", tmp_path / "s"], "--name must have"),
        ([*out, "--workbook", tmp_path / "s/book.xlsx"], "inside the submission"),
        ([*out, "--workbook", readme], "End its name with .xlsx"),
        ([*out, "--model-card", readme], "would be lost"),
    ]:
        finished = pediabench("submit", run, *options)
        assert (finished.code, message in finished.err) == (2, True)


def test_a_reply_that_no_cell_can_hold_earns_a_warning(tmp_path):
    run = graded_run()
    question = run.questions["mc-0002"]
    long_reply = Reply(f"{'嗯。' * 20_000}\n答案：{question.answer}")
    scored = api.score(
        replace(run, questions={question.id: question}, replies={question.id: long_reply})
    )
    assert "mc-0002" in write_authors_workbook(scored, tmp_path / "book.xlsx")[-1]
