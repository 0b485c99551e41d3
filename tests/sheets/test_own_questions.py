"""A user's own questions, from the sheet to every output, with no data but that sheet."""

import json
import re
from pathlib import Path

import openpyxl
import pytest

import pediabench_lm as pb
from tests.support.chat_server import chat_server, error, unused_url
from tests.support.command import pediabench
from tests.support.exams import HEADER, exam_rows, model_or_judge, reply_to, save
from tests.support.runs import scripted_folder


@pytest.fixture(autouse=True)
def offline(isolated_environment, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PEDIABENCH_DATA")
    monkeypatch.setenv("PEDIABENCH_MIRROR", unused_url())
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "cache"))
    save(Path("exam.xlsx"))
    yield
    assert not Path("cache/workbooks").exists()  # even a failed download makes it


@pytest.fixture
def server():
    with chat_server(model_or_judge) as running:
        yield running


def model(server, name="weak"):
    return (
        "--model",
        "local-chat-completions",
        "--model_args",
        f"model={name},base_url={server.url}",
    )


def judge(server):
    return "--judge-model", "judge", "--judge-url", server.url


def ok(*arguments):
    finished = pediabench(*arguments)
    assert finished.code == 0, finished.text
    return finished.text


def refused(*arguments):
    finished = pediabench(*arguments)
    assert finished.code != 0
    return " ".join(finished.err.split())


def run(server, out="a", *more, sheet="exam.xlsx", name="weak"):
    return ok("run", "--questions", sheet, *model(server, name), "--out", out, *more)


def text_of(path):
    if path.suffix != ".xlsx":
        return re.sub(r"<(style|footer)>.*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    sheets = openpyxl.load_workbook(path)
    return "\n".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)


def files_in(folder):
    return [p for p in Path(folder).rglob("*") if p.is_file() and not p.name.startswith(".")]


def test_a_sheet_goes_from_run_to_a_judged_report_that_is_not_pediabenchs(server):
    shown = run(server, "a", *judge(server))
    card = pb.score("a").card
    assert card.total == pytest.approx(200 / 3)
    assert {g: part.score for g, part in card.groups.items()} == {
        "PICU": 0,
        "儿外科": 1,
        "儿童皮肤": 1,
    }
    assert [caveat.kind for caveat in card.caveats] == ["own"]
    assert not (card.paper_scale or card.total_paper_bounds or card.whole_types)
    assert any("现场应当做什么" in r.prompt and "<<<回答开始" in r.prompt for r in server.requests)

    Path("exam.xlsx").unlink()
    ok("run", "--like", "a", *model(server, "strong"), "--out", "b")
    compared = ok("compare", "a", "b", "--out", "paper")
    assert pb.compare(["a", "b"]).pairs[0].differences.groups["PICU"].difference == 1
    outputs = [*Path("a").glob("report.*"), *files_in("paper")]
    for text in (shown, compared, *map(text_of, outputs)):
        assert "exam" in text and "DInS" not in text
        rest = re.sub(r"not\s+PediaBench\s+scores|不是\s+PediaBench\s+成绩", "", text)
        assert not re.search("PediaBench|paper's|论文|gpt-4o", rest)
    assert "your own questions" in refused("submit", "a", "--name", "x", "--out", "entry")
    assert "--paper-models" in refused("compare", "a", "b", "--out", "c", "--paper-models")

    ok("calibrate", "a", "b", "--out", "table.json")
    assert pb.score("a", difficulty="table.json").card.types["mc"].score == 4 / 10
    assert 'Own questions "exam"' in ok("robustness", "--out", "a", *model(server))
    assert pb.score("a").card.total == card.total


def test_a_sheet_of_replies_gives_what_the_run_gives(server):
    run(server, "a", *judge(server))
    rows = [[*row, reply_to(row)] for row in reversed(exam_rows())]
    save(Path("exam.csv"), rows, [*HEADER, "模型回答"], "gbk")
    ok("report", "exam.csv", "--out", "b", *judge(server))
    Path("exam.csv").unlink()
    asked, read = pb.score("a").card, pb.score("b").card
    assert (read.total, read.total_interval, read.groups) == (
        asked.total,
        asked.total_interval,
        asked.groups,
    )
    assert "paper" not in text_of(Path("b/report.md"))
    assert read.provenance.data == asked.provenance.data
    assert pb.compare(["a", "b"]).pairs[0].differences.total.questions == 30


def test_an_edited_sheet_never_meets_the_old_replies(server):
    run(server, "a", "--limit", 2)
    run(server, "a", sheet=save(Path("again.jsonl"), exam_rows()[::-1]))
    assert len([r for r in server.requests if "题目：" in r.prompt]) == 30

    rows = exam_rows()
    rows[6][4] = "B"
    save(Path("exam.xlsx"), rows)
    again = "run", *model(server), "--out", "a"
    assert "Different data" in refused(*again, "--questions", "exam.xlsx")
    assert "--questions" in refused(*again)
    run(server, "b")
    (pair,) = pb.compare(["a", "b"]).pairs
    assert not pair.comparable and list(pair.differences.types) == ["tof", "pa"]
    assert "not parts of one run" in refused("report", "a", "b", "--out", "c")
    assert "one panel" in refused("calibrate", "a", "b", "--out", "table.json")

    stored = Path("a/questions.jsonl")
    stored.write_text(stored.read_text("utf-8").replace('"对"', '"错"', 1), "utf-8")
    assert "as they were asked" in refused("report", "a")


def test_a_run_with_failed_calls_continues_without_its_sheet():
    is_down = True

    def script(request):
        return error(500) if is_down and "扑灭司林" in request.prompt else model_or_judge(request)

    with chat_server(script) as server:
        refused("run", "--questions", "exam.xlsx", *model(server), "--out", "a")
        assert list(pb.score("a").card.provenance.failed.values()) == ["儿童皮肤"]
        Path("exam.xlsx").unlink()
        is_down = False
        ok("run", "--out", "a")
    assert pb.score("a").card.types["mc"].questions == 12


def test_absent_types_are_not_missing_and_there_may_be_no_groups(server):
    rows = [
        [r[0], *r[2:]] for r in exam_rows() if r[0] == "简答题" or r[:2] == ["选择题", "儿外科"]
    ]
    sheet = save(Path("two.csv"), rows, [HEADER[0], *HEADER[2:]])
    options = "--questions", sheet, *model(server), *judge(server), "--out", "a"
    shown = pediabench("run", *options).out
    card = pb.score("a").card
    assert card.total == pytest.approx((40 * 100 + 30 * 200 / 3) / 70)
    assert card.total_interval[0] < card.total < card.total_interval[1]
    assert not card.groups and not any(part.missing for part in card.types.values())
    assert "57.1% MC + 42.9% ES" in shown
    assert not re.search("ToF|group|partial", shown)
    run(server, "b", *judge(server), sheet=sheet, name="strong")
    ok("compare", "a", "b", "--out", "paper")
    assert not Path("paper/groups.svg").exists()
    assert pb.compare(["a", "b"]).pairs[0].differences.total.difference == pytest.approx(100 / 7)
    asking = "run", "--questions", sheet, *model(server), "--out", "c"
    assert "only MC, ES" in refused(*asking, "--tasks", "pediabench_tof")


def test_people_review_an_exam_of_essays_alone(server):
    sheet = save(Path("essays.csv"), [row for row in exam_rows() if row[0] == "简答题"])
    run(server, "a", *judge(server), sheet=sheet)
    ok("review", "a", "--out", "review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    assert "自备题目“essays”" in book.active["A1"].value
    for row in list(book.active.rows)[-6:]:
        row[7].value = 4
    book.save("review.xlsx")
    ok("report", "a", "--review", "review.xlsx")
    assert pb.score("a").card.review.corrected_total == pytest.approx(80)


def test_samples_shards_examples_and_dry_runs_work(server):
    dry_run = "run", "--questions", "exam.xlsx", *model(server), "--dry-run"
    assert re.search(r"Model +30 ", ok(*dry_run))
    assert "--num_fewshot" in refused(*dry_run, "--num_fewshot", 3)
    assert "--demo" in refused(*dry_run, "--demo")
    assert not server.requests
    assert "a sample of 12 of the 30" in run(server, "sample", "--sample", 12, "--verbose")
    for shard in (1, 2):
        run(server, f"s{shard}", "--shard", f"{shard}/2", "--num_fewshot", 1)
    assert server.requests[-1].prompt.count("题目：") == 2
    ok("report", "s1", "s2", "--out", "whole")
    whole = pb.score("whole")
    assert len(whole.grades) == 30 and whole.card.objective_total == pytest.approx(200 / 3)
    Path("ids.txt").write_text(whole.grades[0].question.id)
    assert pb.score("whole", exclude="ids.txt").card.without_excluded.removed == 1


def test_a_private_exam_stays_private():
    rows = [
        *exam_rows(),
        ["简答题", "PICU", "What is the dose of adrenaline?", "", "0.01 mg/kg IM"],
    ]
    sheet = save(Path("exam.xlsx"), rows)
    for name in ("a", "b"):
        pb.run_model(pb.RunSettings(name, lambda prompt: prompt, questions=sheet))
    with chat_server(lambda r: "拒绝评分 " + r.prompt.partition("【题目】")[2][:99]) as server:
        pediabench("report", "a", "--out", "shared", "--no-question-text", *judge(server))
    ok("compare", "a", "b", "--out", "paper")
    assert {path.stem for path in files_in("shared")} == {"report"}
    published = "".join(map(text_of, [*files_in("shared"), *files_in("paper")]))
    parts = {part for row in rows for cell in row[2:] for part in re.split("[\n；。，]", cell)}
    assert [part for part in parts if len(part) > 5 and part in published] == []

    assert "questions.jsonl" in ok("report", "a", "--no-question-text")
    ok("report", "a", "--out", "copy")
    assert "new folder" in refused("report", "a", "--out", "copy", "--no-question-text")


def test_a_group_may_have_any_name(server):
    names = {"PICU": "all", "儿外科": "total", "儿童皮肤": '<b>"x"</b>'}
    sheet = save(Path("exam.xlsx"), [[r[0], names[r[1]], *r[2:]] for r in exam_rows()])
    run(server, "a", "--sample", 20, sheet=sheet)
    run(server, "b", "--sample", 20, sheet=sheet)
    ok("compare", "a", "b", "--out", "paper")
    assert set(json.loads(Path("a/report.json").read_bytes())["groups"]) == set(names.values())
    for page in ("a/report.html", "paper/comparison.html", "paper/groups.svg"):
        assert '<b>"x"' not in text_of(Path(page))
    header = Path("paper/table.csv").read_text("utf-8").partition("\n")[0].split(",")
    assert len(header) == len(set(header))


def test_own_questions_never_pair_with_other_data(server, monkeypatch):
    run(server)
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    scripted_folder(Path("demo"))
    assert "NOT COMPARABLE" in ok("compare", "a", "demo", "--out", "paper")
    comparison = pb.compare(["a", "demo"])
    assert not comparison.pairs[0].differences.types
    assert len(pb.group_table(comparison)) == 15
