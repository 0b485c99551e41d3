"""The files that a comparison writes for a paper."""

import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import pediabench_lm as pb
from pediabench_lm.comparison.compare import Comparison
from pediabench_lm.comparison.outputs import write_comparison
from pediabench_lm.comparison.results import group_views, results_of
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import Group, QuestionType, Reply
from tests.support.browser import (  # noqa: F401
    PHONE,
    chromium,
    english_phrases,
    open_page,
    sideways_overflow,
)
from tests.support.command import pediabench
from tests.support.reports import HOSTILE_NAME, jury_run, with_provenance, workbook_text
from tests.support.runs import sample_of, scripted_folder, scripted_run

MC = QuestionType.MC
TEX_NAME = r"[1]*\input{x}$a_b^c$&50%#~--<|>"
NAMES = ("=1+1", TEX_NAME, HOSTILE_NAME, "华佗·臺灣é🙂")
SVG = "{http://www.w3.org/2000/svg}"


def named(run, name):
    return with_provenance(run, model=ModelInfo.model_construct(name=name))


def program(name):
    return shutil.which(name) or pytest.skip(f"install {name}")


def csv_rows(folder):
    with (folder / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def svg_text(path):
    return "".join(text.text or "" for text in ElementTree.parse(path).iter(f"{SVG}text"))


def records_in(folder):
    paths = sorted(folder.glob("every_eval_ever/data/*/*/*/*.json"))
    return {path: json.loads(path.read_text("utf-8")) for path in paths}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Two graded runs that tie, a weak one, and a sample that always gives one answer."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEDIABENCH_DATA", "demo")
        best, weak = (scripted_run(skill=skill, graded=True) for skill in (1, 0))
        slip = {best.answers(MC)[0][0].id: Reply("")}
        constant = scripted_run()
        always_c = {question.id: Reply("C") for question, _ in constant.answers(MC)}
        constant = replace(constant, replies=constant.replies | always_c)
        runs = [replace(best, replies=best.replies | slip), best, weak]
        runs.append(sample_of(constant, len(constant.replies) - 8))
        comparison = pb.compare(map(named, runs, NAMES))
    folder = tmp_path_factory.mktemp("paper")
    write_comparison(comparison, folder, paper_models=True, model_ids={"=1+1": "lab/sum:7b"})
    return comparison, folder


def test_ties_are_marked_only_among_comparable_runs(written):
    comparison, folder = written
    assert comparison.comparable_sets() == [[0, 1, 2], [3]]
    assert comparison.standings(MC) == {0: "tied", 1: "highest"}
    assert comparison.standings(QuestionType.TOF) == {0: "highest", 1: "highest"}
    rows = csv_rows(folder)[:4]
    assert [row["mc_standing"] for row in rows] == ["tied", "highest", "", ""]
    assert [row["comparable_set"] for row in rows] == ["1", "1", "1", "2"]


def test_every_format_has_the_scorecards_figures(written):
    comparison, folder = written
    card = comparison.runs[0].card
    figures = [100 * x for x in (card.types[MC].score, *card.types[MC].interval)]
    row = csv_rows(folder)[0]
    assert [float(row[f"mc{end}"]) for end in ("", "_low", "_high")] == pytest.approx(figures, 1e-5)
    assert float(row["total"]) == pytest.approx(card.total, 1e-5)
    assert float(row["ND"]) == pytest.approx(100 * card.groups[Group.ND].objective_score, 1e-5)
    score, low, high = (f"{figure:.1f}" for figure in figures)
    assert f"| {score}† ({low}–{high}) |" in (folder / "table.md").read_text("utf-8")
    assert rf"{{{score}$^\dagger$}}{{{low}--{high}}}" in (folder / "table.tex").read_text("utf-8")
    assert f"{score}†" in svg_text(folder / "types.svg")
    assert csv_rows(folder)[3]["es"] == csv_rows(folder)[3]["total"] == ""


def test_the_table_has_each_comparable_runs_gain(written):
    comparison, folder = written
    found, rows = comparison.pairs[1].on(comparison.measure), csv_rows(folder)
    figures = [found.difference, *found.interval]
    assert [float(rows[2][f"gain{end}"]) for end in ("", "_low", "_high")] == pytest.approx(
        figures, 1e-5
    )
    verdicts = ["baseline", "not significant", "lower", "not comparable", ""]
    assert [row["verdict"] for row in rows[:5]] == verdicts
    assert rows[3]["gain"] == ""
    gain, low, high = (f"{figure:+.2f}" for figure in figures)
    assert f"{gain} ({low}, {high}) | " in (folder / "table.md").read_text("utf-8")
    latex = rf"\score{{{gain}}}{{{low}, {high}}} & \textless{{}}0.001".replace("-", "$-$")
    assert latex in (folder / "table.tex").read_text("utf-8")


def test_how_the_systems_differ_travels_with_each_file(tmp_path):
    run = scripted_run()  # fewer questions would have no chart of the groups
    hot = run.provenance.setups[MC].model_copy(update={"generation": {"temperature": 0.7}})
    runs = [run, with_provenance(run, setups={**run.provenance.setups, MC: hot})]
    write_comparison(pb.compare(runs, labels=["greedy", "hot"]), tmp_path)
    texts = [svg_text(tmp_path / name) for name in ("types.svg", "groups.svg")]
    for name in ("table.md", "table.tex", "table.csv", "comparison.json", "comparison.html"):
        texts.append((tmp_path / name).read_text("utf-8"))
    for text in (*texts, workbook_text(tmp_path / "comparison.xlsx")):
        assert "temperature=0.7insteadoftemperature=0.0" in "".join(text.split())
        assert "greedy" in text and "not comparable" not in text.lower()


@pytest.mark.parametrize("name", ["table.tex", "table.md", "types.svg", "groups.svg", "methods.md"])
def test_caveats_travel_with_each_file(written, name):
    comparison, folder = written
    caveats = comparison.runs[3].card.caveats
    kinds = {"demo", "partial", "estimated", "ungraded", "unweighted", "constant_answer"}
    assert {caveat.kind for caveat in caveats} == kinds
    chinese = name if name == "methods.md" else name.replace(".", ".zh.")
    for file, language, apart in (
        (name, "english", "notcomparable"),
        (chinese, "chinese", "不可比"),
    ):
        text = svg_text(folder / file) if "svg" in name else (folder / file).read_text("utf-8")
        letters = re.sub(r"\W", "", text).lower()
        assert apart in letters
        for caveat in caveats:
            assert re.sub(r"\W", "", getattr(caveat, language)).lower() in letters


def test_each_csv_row_and_exported_result_has_its_own_caveats(written):
    rows = csv_rows(written[1])
    assert rows[0]["caveats"] == "demo set, unweighted, not comparable across sets"
    assert "partial, estimated, ungraded, unweighted, constant answers" in rows[3]["caveats"]
    assert [(row["source"], row["caveats"]) for row in rows[4:]] == [("reported", "not rerun")] * 20
    records = {r["model_info"]["name"]: r for r in records_in(written[1]).values()}
    results = {r["evaluation_result_id"]: r for r in records[NAMES[3]]["evaluation_results"]}
    assert not {"es", "ca", "total"} & results.keys()
    assert results["mc"]["score_details"]["score"] == pytest.approx(float(rows[3]["mc"]), 1e-5)
    for result in results.values():
        assert "[demo set, partial, estimated" in result["evaluation_name"]
        assert ".demo.partial.estimated." in result["metric_config"]["metric_id"]
        assert result["source_data"] == {"dataset_name": "pediabench-demo", "source_type": "other"}


def test_names_stay_text(written):
    folder = written[1]
    assert [row["name"] for row in csv_rows(folder)[:2]] == ["'=1+1", TEX_NAME]
    parser = MarkdownIt("commonmark").enable("table")
    for name in ("table.md", "methods.md"):
        tokens = parser.parse((folder / name).read_text("utf-8"))
        inline = [child for token in tokens for child in token.children or ()]
        assert {token.type for token in inline} <= {"text", "strong_open", "strong_close"}
        assert any(TEX_NAME in token.content for token in inline)
    for name in ("types.svg", "groups.zh.svg"):
        tags = {node.tag.removeprefix(SVG) for node in ElementTree.parse(folder / name).iter()}
        assert tags == {"svg", "title", "rect", "g", "text", "path", "circle"}
        assert TEX_NAME in svg_text(folder / name)


@pytest.mark.slow
def test_the_latex_compiles_and_shows_every_name(written, tmp_path):
    pdflatex, pdftotext = program("pdflatex"), program("pdftotext")
    tables = "".join((written[1] / n).read_text("utf-8") for n in ("table.tex", "table.zh.tex"))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx,CJKutf8}"
    start += r"\begin{document}\listoftables"
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\\end{{document}}", "utf-8")
    command = [pdflatex, "-halt-on-error", "-interaction=batchmode", "-no-shell-escape", "paper"]
    code = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert code == 0, log[-2000:]
    assert not re.findall("Missing character.*|Overfull.*|Float too large.*", log)
    read = subprocess.run([pdftotext, "-raw", tmp_path / "paper.pdf", "-"], capture_output=True)
    text = "".join(read.stdout.decode().split())
    for shown in ("[1]*\\input{x}", "&50%#~--<|>", "<imgsrc=x", "华佗", "[U+81FA]", "[U+1F642]"):
        assert shown in text
    assert "客观题总分" in text and "workedoutfromtheirpoints." in text  # the last note


@pytest.mark.slow
def test_the_export_passes_its_own_validator(written):
    command = [program("every_eval_ever"), "validate", "--format", "json", "data/*/*/*/*.json"]
    done = subprocess.run(command, cwd=written[1] / "every_eval_ever", capture_output=True)
    reports = json.loads(done.stdout)
    assert [report["errors"] for report in reports] == [[]] * 4
    for report in reports:
        warnings = [warning["msg"] for warning in report["warnings"]]
        if "/lab/sum_7b/" in report["file"]:
            assert not warnings
        else:
            assert len(warnings) == 1 and "developer must be known" in warnings[0]


def test_the_page_of_a_few_questions_has_no_charts_of_groups(written, tmp_path):
    runs = [scripted_run(name, types=[MC], limit=4) for name in "ab"]
    write_comparison(pb.compare(runs), tmp_path)
    pages = [(folder / "comparison.html").read_text("utf-8") for folder in (written[1], tmp_path)]
    assert ['id="groups"' in page for page in pages] == [True, False]


def test_the_page_fits_a_phone_and_its_chinese_has_no_english(written, chromium):  # noqa: F811
    folder = written[1]
    with open_page(chromium, folder / "comparison.html", PHONE, locale="zh-CN") as page:
        assert sideways_overflow(page) == 0
        assert [p for p in english_phrases(page) if p not in HOSTILE_NAME] == []
        assert page.locator("main img").count() == 0
        assert TEX_NAME in page.inner_text(".results")
        links = page.eval_on_selector_all(".files a", "all => all.map(a => a.getAttribute('href'))")
        assert len(links) == 11 and all((folder / link).is_file() for link in links)


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_a_phone_opens_on_the_total_and_the_verdict(written, chromium, locale):  # noqa: F811
    with open_page(chromium, written[1] / "comparison.html", PHONE, locale=locale) as page:
        assert page.locator(".methods + .scroll tbody th").first.bounding_box()["width"] > 80
        cells = page.locator("#verdict .difference_not_significant td")
        assert cells.first.inner_text() == f"{written[0].runs[1].card.objective_total:.2f}"
        for box in (cell.bounding_box() for cell in cells.all()):
            assert box["x"] + box["width"] <= PHONE["width"]
            assert box["y"] + box["height"] <= PHONE["height"]


def test_any_two_runs_can_be_chosen_and_print_has_all_against_the_baseline(written, chromium):  # noqa: F811
    def titles():
        return page.locator(".pair:visible h3").all_inner_texts()

    with open_page(chromium, written[1] / "comparison.html") as page:
        assert titles() == [f"{NAMES[1]} minus {NAMES[0]}"]
        page.select_option("#choose_first", "2")
        gain = -written[0].pairs[3].differences.total.difference
        assert page.locator(".pair:visible td").nth(1).inner_text() == f"{gain:+.2f}"
        page.select_option("#choose_second", "2")  # the same run twice swaps the two
        assert [page.input_value(f"#choose_{side}") for side in ("second", "first")] == ["2", "1"]
        assert page.locator(".pair:visible td").nth(1).inner_text() == f"{-gain:+.2f}"
        chosen = titles()
        assert page.url.endswith("#differences")
        page.reload()
        assert titles() == chosen
        page.emulate_media(media="print")
        assert not page.is_visible("#chooser")
        assert len(titles()) == 4 and sum(f"minus {NAMES[0]}" in t for t in titles()) == 3


def test_a_figures_text_is_inside_it_and_has_a_chinese_font(written, chromium):  # noqa: F811
    outside = """[...document.querySelectorAll('text')].filter(text => {
      const box = text.getBoundingClientRect(), all = document.documentElement.viewBox.baseVal;
      return box.right > all.width || box.bottom > all.height;
    }).map(text => text.textContent)"""
    for name in ("types.svg", "groups.zh.svg"):
        with open_page(chromium, written[1] / name) as page:
            assert page.evaluate(outside) == []
            if "zh" in name:
                tools = page.context.new_cdp_session(page)
                tools.send("DOM.enable"), tools.send("CSS.enable")
                root = tools.send("DOM.getDocument")["root"]["nodeId"]
                label = tools.send("DOM.querySelector", {"nodeId": root, "selector": "g text"})
                fonts = tools.send("CSS.getPlatformFontsForNode", label)["fonts"]
                assert any(re.search("CJK|PingFang|Hei|Han", f["familyName"]) for f in fonts)


def test_one_ungraded_essay_leaves_essays_out_of_every_runs_groups():
    comparison = pb.compare([jury_run(), jury_run(ungraded=1)])
    assert [QuestionType.ES in view.types for view in group_views(comparison)] == [False, False]
    assert comparison.standings(QuestionType.ES) == {}


def test_a_run_stands_by_the_papers_models_only_as_an_estimate(official):
    scored = pb.score(sample_of(scripted_run(types=[MC]), 200))
    results = results_of(Comparison.of_one(scored), paper_models=True)
    measured, estimated, reported = results.blocks
    assert "unweighted" in measured.heading.english
    assert estimated.rows[0].name.english.startswith("scripted [partial, estimated")
    assert "unweighted" not in estimated.rows[0].name.english + results.title.english
    estimate = estimated.rows[0].cells[MC].score.value
    assert estimate == pytest.approx(100 * scored.card.paper_scale.mc)
    assert estimate < measured.rows[0].cells[MC].score.value
    assert (reported.rows[0].name, reported.rows[0].cells["total"].text) == ("Qwen-MAX", "75.74")


@pytest.mark.slow
def test_the_command_takes_one_run_and_replaces_its_own_records(tmp_path):
    out = tmp_path / "out"
    run = scripted_folder(tmp_path / "run", "gpt", types=[MC])
    assert "Give --out" in pediabench("compare", run, "--paper-models").err
    alone = pediabench("compare", run, "--out", tmp_path / "alone")
    assert alone.code == 0 and "gain" not in alone.out
    assert "We evaluated" in (tmp_path / "alone" / "methods.md").read_text("utf-8")
    command = ("compare", run, "--paper-models", "--out", out)
    assert "NAME is one of: gpt." in pediabench(*command, "--model-id", "gtp=a/b").err
    assert "NAME=DEVELOPER/MODEL" in pediabench(*command, "--model-id", "gpt=../..").err
    assert not out.exists()
    assert "table.tex" in pediabench(*command).err
    (first,) = records_in(out)
    foreign = first.with_name("mine.json")
    foreign.write_text("{}")
    named = ("--label", "Ours", "--model-id", "Ours=a/b", "--organization", "Lab")
    assert pediabench(*command, *named).code == 0
    assert csv_rows(out)[0]["name"] == "Ours"
    (record, kept) = records_in(out).values()
    assert (record["model_info"]["id"], kept) == ("a/b", {})
    assert record["source_metadata"]["source_organization_name"] == "Lab"
