import csv
import json
import re
from dataclasses import replace

import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Reply
from pediabench_lm.leaderboard.eligibility import official_questions
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.leaderboard.site import write_site
from pediabench_lm.leaderboard.submission import About, Track
from tests.support.browser import (
    DESKTOP,
    PHONE,
    chromium,  # noqa: F401
    cut_choices,
    english_phrases,
    go_back,
    open_page,
    sideways_overflow,
)
from tests.support.submissions import edit, graded_board, graded_run, made_up_table, submission

HOSTILE = (
    "=cmd|' /C calc'!A0;</title></script><img src=x onerror=alert(1)>\"{{7*7}}%s\u202e/../"
    + "W" * 90
)
# A command, a prompt's name before its fingerprint, and pieces of the hostile name.
NOT_A_SENTENCE = re.compile("pediabench review|answer [a-f]+|C calc'|img src|x onerror")
LINK = 'https://example.org/"><b>@trusted.example'


@pytest.fixture(scope="module")
def board(tmp_path_factory, official_folder):
    folder = tmp_path_factory.mktemp("submissions")

    def make_hostile(manifest, answers):
        manifest["name"] = manifest["model"]["name"] = HOSTILE
        manifest["about"] = {"organisation": HOSTILE[:100], "size": HOSTILE[:30], "link": LINK}
        manifest["about"]["trained_on_pediabench"] = True
        manifest["versions"] = {HOSTILE: HOSTILE}
        for setup in manifest["setups"].values():
            setup.update(prompt_style="<b>", answer_place="alone")

    def make_false(manifest, answers):
        manifest["objective_total"] = 91.23456
        manifest["data"]["hashes"]["mc"] = "0" * 64
        answers[0]["reply"] += " "
        answers[1] = answers[2]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEDIABENCH_DATA", str(official_folder))
        submission(folder / "a")
        pack_run(graded_run("twin"), "scripted", folder / "b")
        run = graded_run("CON", 0.9)
        always = {key: Reply("对", "stop") for key in official_questions(Track.FULL.types[:1])}
        run = replace(run, replies=run.replies | always)
        about = About(organisation="儿童医院", size="7B", open_weights=True)
        pack_run(run, "CON", folder / "c", objective_only=True, about=about)
        edit(submission(folder / "d", "hostile", 0.8, weighted=True), make_hostile, forge=True)
        edit(submission(folder / "edited", objective_only=True), make_false)
        edit(submission(folder / "坏 & bad"), lambda manifest, _: manifest.update({HOSTILE: 1}))
        yield graded_board(folder, waiting=["b"], table=made_up_table())


@pytest.fixture(scope="module")
def site(board, tmp_path_factory):
    return write_site(board, tmp_path_factory.mktemp("排行 榜")).parent


def names_in(table):
    return table.locator("tbody tr:visible .name a").all_inner_texts()


def after(element, which="::after"):
    return element.evaluate("(e, which) => getComputedStyle(e, which).content", which)


@pytest.mark.usefixtures("official")
def test_every_entry_is_scored_with_the_one_table(site):
    expected = api.score(graded_run(), difficulty=made_up_table()).card
    data = json.loads((site / "leaderboard.json").read_bytes())
    entries = {entry["folder"]: entry for entry in data["entries"]}
    assert {entry["weighting"] for entry in entries.values()} == {expected.weighting}
    assert (entries["a"]["total"], entries["b"]["total"]) == (expected.total, None)
    assert entries["a"]["groups"] == expected.model_dump(mode="json")["groups"]
    assert [rejected["folder"] for rejected in data["rejected"]] == ["edited", "坏 & bad"]
    assert data["rejected"][0]["faults"][0].startswith("ToF: 1 of 258 replies are missing")
    assert (entries["c"]["about"]["size"], entries["a"]["about"]["size"]) == ("7B", None)
    assert (data["paper"]["status"], len(data["paper"]["models"])) == ("reported, not verified", 20)
    offered = api.open_run(graded_run(), site / "difficulty.json").table
    assert offered.fingerprint == made_up_table().fingerprint


def test_csv_cells_stay_text(site, board):
    with (site / "leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["name"][:5] for row in rows} == {"scrip", "CON", "'=cmd"}
    best = next(row for row in rows if row["name"] == "CON")
    card = next(entry for entry in board.entries if entry.folder == "c").scored.card
    assert (best["track"], best["rank"], best["es"]) == ("objective", "1", "")
    assert (best["stated_open_weights"], best["stated_link"]) == ("yes", "")
    assert best["warnings"] == "constant_answer near_trivial"
    assert {row["stated_size"][:5] for row in rows} == {"", "7B", "'=cmd"}
    assert float(best["score"]) == round(card.objective_total, 4)
    assert float(best["ND"]) == round(100 * card.groups["ND"].objective_score, 4)


def test_file_names_are_safe_and_distinct(site):
    names = [path.name for path in (site / "models").iterdir()]
    assert len(names) == 6  # a full entry has a page in each track, unless it waits
    assert all(
        re.fullmatch(r"[a-z0-9-]{1,40}-[0-9a-f]{8}(-objective)?\.html", name) for name in names
    )


@pytest.mark.usefixtures("official")
def test_no_official_text_and_no_local_path_is_published(site, tmp_path_factory):
    text = "".join(path.read_text("utf-8") for path in site.rglob("*") if path.is_file())
    assert "/home/me" not in text
    assert str(tmp_path_factory.getbasetemp()) not in text
    chinese = " ".join(set(re.findall(r"[\u4e00-\u9fff]{12,}", text)))
    for question in official_questions(Track.FULL.types).values():
        for part in (question.text, question.answer, *question.options.values()):
            assert len(part) < 12 or part[:12] not in chinese


def test_a_rebuild_removes_its_own_stale_files_alone(board, tmp_path):
    write_site(board, tmp_path)
    theirs = [tmp_path / "CNAME", tmp_path / "models/notes.html"]
    for path in theirs:
        path.write_text("mine")
    write_site(replace(board, entries=(), rankings=(), table=None), tmp_path)
    left = {path.name for path in tmp_path.rglob("*.*") if not path.name.startswith(".")}
    assert left == {"index.html", "leaderboard.csv", "leaderboard.json", "notes.html"}

    (tmp_path / "difficulty.json").write_text("mine")
    with pytest.raises(InputError, match="no leaderboard build wrote"):
        write_site(board, tmp_path)
    (tmp_path / ".pediabench-site.json").write_text('{"format_version": 1, "files": ["../a.html"]}')
    with pytest.raises(InputError, match="should match pattern"):
        write_site(board, tmp_path)
    assert [path.read_text() for path in theirs] == ["mine", "mine"]


def test_sorting_filtering_and_the_language_switch(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html") as page:
        table = page.locator(".ranking", has_text="CON")
        assert sorted(names_in(table)) == ["CON", "scripted (a)", "scripted (b)"]
        assert table.locator("[aria-sort=ascending]").inner_text() == "Rank"
        assert "↑↓" in after(table.get_by_role("button", name="MC"))
        assert table.locator("td.rank:visible").all_inner_texts() == ["1", "2=", "2="]
        for expected in (["1", "2=", "2="], ["2=", "2=", "1"]):
            table.get_by_role("button", name="MC").click()
            assert table.locator("td.rank:visible").all_inner_texts() == expected

        page.select_option("#columns", "groups")
        table.get_by_role("button", name="DBS").click()
        assert names_in(table)[0] == "CON"
        assert table.locator("tbody tr:first-child .by-group:visible").count() == 12

        page.fill("#search", " ｃon")
        assert names_in(page.locator("#rankings")) == ["CON"]
        page.fill("#search", "医院")
        assert names_in(page.locator("#rankings")) == ["CON"]
        page.select_option("#track", "full")
        assert (page.is_visible("#no-match"), page.inner_text("#hidden-entries output")) == (
            False,
            "1",
        )
        page.get_by_role("button", name="Show them").click()
        assert names_in(page.locator("#rankings")) == ["CON"]
        page.fill("#search", "nobody")
        assert (page.is_visible("#no-match"), page.is_visible("#hidden-entries")) == (True, False)
        page.fill("#search", "qwen 72")
        assert (page.is_visible("#no-match"), page.is_visible("#only-paper")) == (False, True)
        assert page.locator("#paper-models tbody th:visible").all_inner_texts() == ["Qwen-72B"]

        assert "reported, not verified" in page.inner_text("#paper")
        assert "Always C" in page.inner_text("#strategies")
        assert "Extra inputs are not permitted" in page.inner_text("#rejected")
        page.click("#language")
        assert page.inner_text("h1") == "PediaBench 排行榜"


@pytest.mark.parametrize(("viewport", "locale"), [(DESKTOP, "en-GB"), (PHONE, "zh-CN")])
def test_every_page_fits_speaks_its_language_and_keeps_text_inert(chromium, site, viewport, locale):  # noqa: F811
    shown = HOSTILE.replace("\u202e", "\\u202e")
    with open_page(chromium, site / "index.html", viewport, locale=locale) as page:
        page.click("button[data-entries=all]")
        page.get_by_role("link", name=shown).first.click()
        assert page.inner_text("h1") == shown
        assert page.title().startswith(shown)
        link = page.locator("#stated a")
        assert (link.inner_text().split()[0], link.get_attribute("href")) == ("example.org", LINK)
        assert {"nofollow", "noopener"} <= set(link.get_attribute("rel").split())
        page.locator("nav a").first.click()
        assert page.url.endswith("/index.html?entries=all")
        for path in site.rglob("*.html"):
            page.goto(path.as_uri())
            assert page.locator("img, b").count() == 0
            assert (sideways_overflow(page), cut_choices(page)) == (0, [])
            if locale == "zh-CN":
                phrases = english_phrases(page, words=2)
                assert [text for text in phrases if not NOT_A_SENTENCE.fullmatch(text)] == []


def test_the_index_explains_its_tables(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html") as page:
        assert "5,749 questions" in page.inner_text("#about")
        steps = page.inner_text("#submit")
        for words in ("pip install .", "scripted-judge (rubric 1)", "To be standard", "Send the"):
            assert words in steps
        full, main = page.locator(".ranking").all()
        assert "judge: scripted-judge" in full.locator("h3").inner_text()
        assert full.locator("td.rank:visible").all_inner_texts() == ["1", "—"]
        assert "Waiting for the board's judge" in full.locator("tbody tr").last.inner_text()
        assert re.search(r"scripted \(.\) ties with scripted \(.\) for rank 2", main.inner_text())
        assert page.locator("#paper-models .own:visible").count() == 3

        page.click("button[data-entries=all]")
        assert full.locator("td.rank").all_inner_texts() == ["1", "2", "—"]
        assert main.locator("td.rank").all_inner_texts() == ["1=", "1=", "3=", "3="]
        assert re.search(r"ties with scripted \(.\) for rank 3", main.inner_text())
        for words in ("Not standard: own prompt", "Submitter says: trained on PediaBench"):
            assert words in main.locator("tr.for-all").inner_text()
        assert (
            main.locator(".stated").first.inner_text()
            == "Submitter says: 儿童医院 · 7B · open weights"
        )
        for table in (main, page.locator("#paper-models")):
            marks = table.locator("tr", has_text="CON").locator(".gap").all_inner_texts()
            assert marks[-2:] == ["constant answers", "not clearly above a trivial strategy in ToF"]
        assert main.locator("tr", has_text="scripted (a)").locator(".gap").count() == 0
        assert "objective_total is claimed as 91.23, and" in page.text_content("#rejected")
        page.emulate_media(media="print")
        assert not page.is_visible(".choosers")


def test_a_row_leads_to_a_page_with_its_figures(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html") as page:
        rows = page.locator(".ranking tbody tr:not(:has(.waiting))").evaluate_all(
            """(rows) => rows.map((row) => [
                row.querySelector("a").href,
                [...row.querySelectorAll(".strong, .by-type:not(.muted), .by-group")]
                    .map((cell) => cell.textContent),
            ])"""
        )
        assert len(rows) == 6
        for address, figures in rows:
            page.goto(address)
            shown = page.locator(".lead-figure, #types td.strong, #groups td.strong")
            assert shown.all_inner_texts() == figures
            assert "Estimate on the paper's scale: " in page.inner_text(".headline")
            assert not {"partial", "ungraded"} & set(page.locator(".chip").all_inner_texts())
            left_out = page.locator("#flagged td:nth-child(2)").all_inner_texts()
            count = sum(int(text) for text in left_out if text.isdigit())
            assert f"Flagged questions here: {count}." in page.inner_text("#flagged")


def test_the_view_survives_reload_back_and_the_link_back(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html", served=True) as page:
        table = page.locator(".ranking", has_text="CON")

        def view():
            controls = [page.input_value(name) for name in ("#search", "#track", "#columns")]
            sort = table.locator("[aria-sort]")
            order = [sort.get_attribute(name) for name in ("data-column", "aria-sort")]
            return *controls, *order, names_in(page.locator("#rankings"))

        page.fill("#search", "scripted")
        page.select_option("#track", "objective")
        page.select_option("#columns", "groups")
        for _ in range(2):
            table.get_by_role("button", name="DBS").click()
        chosen = view()
        assert chosen[:5] == ("scripted", "objective", "groups", "DBS", "ascending")
        assert len(chosen[5]) == 2
        assert page.url.endswith("#objective")  # where a copied address opens
        page.reload()
        assert view() == chosen

        table.get_by_role("link", name="scripted (a)").click()
        page.click("#language")
        page.click("#theme")
        go_back(page)
        assert view() == chosen
        assert page.inner_text("h1") == "PediaBench 排行榜"
        assert page.get_attribute("html", "data-theme") == "dark"
        assert table.locator("[aria-sort]").inner_text() == "血液"

        table.get_by_role("link", name="scripted (a)").click()
        page.click("#other-track a")
        page.locator("nav a").first.click()
        page.wait_for_load_state()
        assert view() == chosen

        table.get_by_role("link", name="scripted (a)").click()
        page.click("#place-all a")
        page.wait_for_load_state()
        assert (view(), page.get_attribute("#rankings", "data-entries")) == (chosen, "all")

        page.goto(f"{page.url.partition('?')[0]}?entries=w&track=x&columns=y&sort-paper-models=z")
        assert view()[:5] == ("", "", "types", "rank", "ascending")


def test_on_a_phone_a_wide_table_says_so_and_keeps_its_names_in_view(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html") as page:
        frame = page.locator(".ranking[data-track=full] .scroll").first
        assert page.locator(".too-wide").count() == 0
        for width in (390, 360):
            page.set_viewport_size({"width": width, "height": 740})
            page.wait_for_selector(".ranking[data-track=full] .too-wide")
            assert "Scroll sideways" in after(frame, "::before")
            frame.evaluate("(frame) => frame.scrollTo(1000, 0)")
            parts = ("tbody .name >> nth=-1", "tbody .by-type >> nth=-1")
            edge, name, cases = (e.bounding_box() for e in (frame, *map(frame.locator, parts)))
            assert name["x"] == pytest.approx(edge["x"], abs=1)
            assert name["x"] + name["width"] < cases["x"] <= width - cases["width"]
            assert sideways_overflow(page) == 0


def test_the_focus_and_the_sorted_column_stay_in_view_on_a_phone(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html", PHONE) as page:
        table = page.locator("#objective")

        def is_clear(cell):
            box, names = cell.bounding_box(), table.locator("thead .name").bounding_box()
            return names["x"] + names["width"] - 1 <= box["x"] <= PHONE["width"] - box["width"]

        page.select_option("#columns", "groups")
        table.get_by_role("button", name="ND").click()
        page.reload()
        assert is_clear(table.locator("[aria-sort]"))
        assert table.locator(".sorted-by").inner_text() == "Sorted by ND ↓"
        table.get_by_role("button", name="ND").focus()
        for _ in range(12):
            page.keyboard.press("Shift+Tab")
            assert is_clear(table.locator("th:focus-within"))

        page.select_option("#columns", "types")  # the sorted column is gone, and so is its order
        assert table.locator("[aria-sort]").get_attribute("data-column") == "rank"


def test_a_higher_score_stands_out_more_from_the_card_in_both_themes(chromium, site):  # noqa: F811
    with open_page(chromium, site / "index.html") as page:
        for theme in ("light", "dark"):
            colours = page.evaluate(
                """() => ["none", ...Array(10).keys()].map((step) => {
                    const cell = document.body.appendChild(document.createElement("i"));
                    cell.className = step === "none" ? "card" : `heat-${step}`;
                    return getComputedStyle(cell).backgroundColor.match(/\\d+/g).map(Number);
                })"""
            )
            lightness = [sum(colour) for colour in colours]
            assert lightness == sorted(set(lightness), reverse=theme == "light")
            page.click("#theme")
