"""Nothing that was paid for is lost, and looking at a run does not change it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import pediabench_lm as pb
from pediabench_lm.core.files import MEGABYTE
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.robustness.evidence import Variant, VariantPlan, Variants
from pediabench_lm.runs.folder import locked
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.manifest import Manifest, RunRequest, read_manifest, write_manifest
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.judges import judge_by
from tests.support.runs import scripted_folder, scripted_run, with_failed_check, write_folder
from tests.support.servers import run_against

SHARES = {"kind": 1, "harsh": 0.2}
SHEET = "id,模型回答,人工评分\nes-0002,保暖,{}\nes-0003,{},\n"


def by_name(request):
    if request.model not in SHARES:
        return error(404, "model_not_found")
    if "<<<回答开始" not in request.prompt:
        return "好"
    return judge_by(lambda _: SHARES[request.model])(request)


@pytest.fixture
def server():
    with chat_server(by_name) as running:
        yield running


@pytest.fixture
def judged(tmp_path, server, monkeypatch):
    """A run that `kind` has graded, whose verdicts are nowhere else."""
    with chat_server(lambda _: "对") as model:
        run_against(model, tmp_path / "run", tasks="pediabench", limit=2)
    assert report(tmp_path / "run", *judge("kind", server)).code == 0
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "empty cache"))
    server.requests.clear()
    return tmp_path / "run"


def judge(name, server):
    return "--judge-model", name, "--judge-url", server.url, "--judge-retries", 0


def report(source, *options, out=None):
    return pediabench("report", source, "--out", out or source, *options)


def stored(folder):
    return {f.name: f.read_bytes() for f in folder.glob("*.json*") if f.name != "report.json"}


def essays(folder):
    return pb.score(folder).card.types["es"].score


@pytest.mark.parametrize("fault", ["typo", "outage"])
def test_a_judge_that_does_not_work_changes_nothing(judged, server, fault):
    before = {file: file.read_bytes() for file in judged.iterdir()}
    if fault == "outage":
        server.script = lambda _: error(500)
    finished = report(judged, *judge("typo", server))
    assert finished.code == 1
    assert "the grades by kind (rubric v1) are kept" in finished.err
    assert {file: file.read_bytes() for file in judged.iterdir()} == before
    assert fault == "outage" or len(server.requests) == 1


@pytest.mark.slow
def test_switching_back_to_a_judge_costs_nothing_even_in_a_copy(judged, server, tmp_path):
    before = (judged / "grades.jsonl").read_bytes()
    report(judged, *judge("harsh", server))
    assert essays(judged) == 0.2
    assert (judged / "grades.jsonl").read_bytes().startswith(before)
    report(judged, out=tmp_path / "copy")
    server.requests.clear()
    for folder in (judged, tmp_path / "copy"):
        assert report(folder, *judge("kind", server)).code == 0
        assert (essays(folder), server.requests) == (1, [])


@pytest.mark.slow
def test_views_do_not_change_a_run(judged, tmp_path):
    pb.calibrate([judged], tmp_path / "table.json")
    before, plain = stored(judged), (judged / "report.json").read_bytes()
    for *view, sign in [
        ("--no-question-text", "grades.jsonl keeps the judges' reasons"),
        ("--difficulty", tmp_path / "table.json", "difficulty table"),
        ("--difficulty-column", "dc", "--difficulty-column has no effect"),
        ("--seed", 7, "Total"),
    ]:
        assert sign in report(judged, *view).out
        assert stored(judged) == before
        assert (judged / "report.json").read_bytes() != plain
    report(judged)
    assert (judged / "report.json").read_bytes() == plain
    assert "对照了参考答案" in (judged / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_table_that_a_folder_was_made_with_can_be_switched_off(judged, tmp_path):
    table, weighted = pb.calibrate([judged]), tmp_path / "weighted"
    pb.write_report(judged, weighted, difficulty=table)
    assert "unweighted" in report(weighted, "--difficulty", "none").out
    assert pb.score(weighted).card.weighting == table.title
    assert pb.score(weighted, difficulty="none").card.weighting == "unweighted"


@pytest.mark.slow
def test_a_copy_for_sharing_has_no_reasons_and_no_stray_warning(judged, tmp_path):
    for options in ((), ("--no-question-text", "--difficulty-column", "dc")):
        report(judged, *options, out=tmp_path / "shared")
    assert "对照了参考答案".encode() not in b"".join(stored(tmp_path / "shared").values())
    assert pb.score(tmp_path / "shared").card == pb.score(judged).card


@pytest.mark.slow
def test_grades_that_only_a_reports_folder_holds_outlive_the_next_report(tmp_path, server):
    run, out = scripted_folder(tmp_path / "run", limit=2), tmp_path / "out"
    report(run, *judge("harsh", server), out=out)
    assert "keeps the judges' reasons" in report(run, "--no-question-text", out=out).out
    assert (essays(out), essays(run)) == (0.2, None)
    assert "对照了参考答案" in (out / "grades.jsonl").read_text("utf-8")


def test_replies_in_the_way_are_set_aside_as_a_run_folder(tmp_path):
    out = scripted_folder(tmp_path / "out", "first", graded=True)
    first = pb.score(out).card
    second = pb.write_report(scripted_run("second"), out).card
    assert [n.values for n in second.warnings if n.code == "replies_set_aside"] == [
        {"folder": ".replaced/1"}
    ]
    assert (second.provenance.judge, pb.score(out).card.model) == (None, "second")
    assert pb.score(out / ".replaced" / "1").card == first


@pytest.mark.slow
def test_a_corrected_sheet_keeps_a_judges_grades_and_not_peoples(tmp_path, server, monkeypatch):
    sheet, out = tmp_path / "sheet.csv", tmp_path / "out"
    sheet.write_text(SHEET.format(4, "喂养"), "utf-8")
    report(sheet, out=out)
    sheet.write_text(SHEET.format("", "喂养"), "utf-8")
    report(sheet, out=out)
    assert pb.score(out).card.types["es"].ungraded == 2

    report(sheet, *judge("kind", server), out=out)
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "empty cache"))
    sheet.write_text(SHEET.format("", "另一个回答"), "utf-8")
    report(sheet, *judge("kind", server), out=out)
    assert (essays(out), len(server.requests)) == (1, 3)


def test_the_folder_stays_locked_while_the_judge_works(tmp_path, server):
    def try_to_lock():
        with pytest.raises(pb.InputError, match="Another run"), locked(tmp_path):
            pass
        return True

    refused = []

    def script(request):
        with ThreadPoolExecutor() as other:
            refused.append(other.submit(try_to_lock).exception() is None)
        return by_name(request) if request.model == "kind" else "对"

    server.script = script
    model = ("--model", "local-chat-completions", "--model_args", f"model=m,base_url={server.url}")
    finished = pediabench("run", *model, "--limit", 1, "--out", tmp_path, *judge("kind", server))
    assert (finished.code, essays(tmp_path)) == (0, 1)
    assert refused == [True] * len(server.requests)


@pytest.mark.slow
def test_thinking_is_stored_apart_stays_out_of_memory_and_is_copied(tmp_path):
    thought = "<think>" + "想" * 30_000 + "</think>\n"
    with chat_server(lambda _: thought + "对") as model:
        run_against(model, tmp_path / "run", reasoning=True)
    scored = pb.write_report(tmp_path / "run", tmp_path / "copy").scored
    reply = scored.grades[0].reply
    assert (reply.text, reply.thinking.characters) == ("对", len(thought))
    assert reply.thinking.read() == thought
    assert (tmp_path / "copy" / "report.html").stat().st_size < MEGABYTE / 4

    shutil.rmtree(tmp_path / "run")
    lines = (tmp_path / "copy" / "replies.jsonl").read_bytes().splitlines()
    assert {(v["reply"], v["thinking"]) for v in map(json.loads, lines)} == {("对", thought)}
    with pytest.raises(pb.InputError, match="Cannot read"):
        reply.thinking.read()


@pytest.mark.slow
@pytest.mark.parametrize("checked_again", [False, True])
def test_a_copy_neither_keeps_nor_loses_robustness_replies_that_the_run_lacks(
    tmp_path, checked_again
):
    run = scripted_run(types=[QuestionType.MC], limit=2)
    question = run.answers()[0][0]
    plan, bare = VariantPlan(questions=(question.id,)), (question.id, Variant("no_stem"))
    variants = Variants(plan, {bare: Reply(question.text, "stop")})
    pb.write_report(run.with_evidence(variants), tmp_path)
    pb.write_report(run.with_evidence(variants), tmp_path)
    assert not (tmp_path / ".replaced").exists()

    run = run.with_evidence(Variants(plan, {})) if checked_again else run
    card = pb.write_report(run, tmp_path, question_text=False).card
    assert "replies_set_aside" in [notice.code for notice in card.warnings]
    assert pb.score(tmp_path).run.evidence == run.evidence
    assert (tmp_path / "robustness.json").exists() == checked_again
    assert Variants.of(pb.score(tmp_path / ".replaced" / "1").run) == variants


def test_a_judges_check_stays_with_the_grades_that_a_copy_holds(tmp_path):
    pb.write_report(with_failed_check(scripted_run(limit=2, graded=True)), tmp_path)
    card = pb.write_report(scripted_run(limit=2), tmp_path).card
    assert card.graded_by and card.total is None
    assert "judge_failed_check" in [notice.code for notice in card.warnings]


def test_a_models_replies_are_never_overwritten(tmp_path):
    run = scripted_run("a")
    write_folder(run, tmp_path)
    write_manifest(
        tmp_path, Manifest(provenance=run.provenance, request=RunRequest(model=ModelInfo()))
    )
    with pytest.raises(pb.InputError, match="holds another run's replies"):
        write_folder(scripted_run("b"), tmp_path)
    write_folder(run, tmp_path)
    assert read_manifest(tmp_path).request == RunRequest(model=ModelInfo())
    assert load_run(tmp_path).replies == run.replies
