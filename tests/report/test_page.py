import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import pediabench_lm as pb
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    OBJECTIVE_TYPES,
    Group,
    QuestionType,
    Reply,
    Ungraded,
    Verdict,
)
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.report.headline import headline
from pediabench_lm.report.outputs import write_outputs
from pediabench_lm.scoring.paper import paper_results
from tests.support.browser import (
    PHONE,
    chromium,  # noqa: F401
    cut_choices,
    english_phrases,
    go_back,
    leave,
    open_page,
    sideways_overflow,
)
from tests.support.exams import HEADER, exam_rows, reply_to, save
from tests.support.reports import SHOWN_REPLIES, essay_ids, hostile_run, jury_run
from tests.support.runs import scripted_run, wrong_reply
from tests.support.submissions import made_up_table


@pytest.fixture
def report(chromium, tmp_path):  # noqa: F811
    def opened(scored, **options):
        path = write_outputs(scored, tmp_path / "报告 page")[-1]
        return open_page(chromium, path, **options)

    return opened


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def places(page, selector, attribute="cx"):
    """Where marks are drawn along their axis, out of 100."""
    script = "(marks, name) => marks.map((mark) => parseFloat(mark.getAttribute(name)))"
    return pytest.approx(page.locator(selector).evaluate_all(script, attribute), abs=0.01)


def open_answer(page, key):
    page.fill("#search", key)
    if not page.locator(".answer[open]").count():
        page.locator(".answer summary").first.click()
    page.wait_for_selector(".answer dl", state="attached")
    names, values = texts(page, ".answer dt"), page.locator(".answer dd").all_text_contents()
    return dict(zip(names, values, strict=True))


def test_the_charts_draw_the_cards_figures(report):
    table = pb.calibrate([scripted_run(name) for name in "abcd"])
    scored = pb.score(jury_run(), difficulty=table)
    card, groups = scored.card, scored.card.groups.values()
    with report(scored) as page:
        assert texts(page, ".lead-figure") == [f"{card.total:.2f}"]
        assert places(page, "#type-chart td .dot") == [100 * t.score for t in card.types.values()]
        assert places(page, "#group-chart .dot") == [100 * g.score for g in groups]
        assert places(page, "#group-chart .whisker", "x2") == [100 * g.interval[1] for g in groups]
        levels = [part for levels in card.levels.values() for part in levels.values()]
        assert places(page, "#level-chart .column", "x2") == [100 * part.score for part in levels]
        cells = [cell.split()[0] for cell in texts(page, "td.heat")]
        assert cells == [f"{100 * t.score:.1f}" for g in groups for t in g.types.values()]


def test_the_page_opens_with_one_figure_in_both_languages(report):
    scored = pb.score(scripted_run(limit=3))
    card, lead = scored.card, headline(scored.card)
    with report(scored, locale="zh-CN", viewport=PHONE) as page:
        assert texts(page, "#headline .caveats li") == [line.chinese for line in lead.cautions]
        assert texts(page, "#type-chart .chip") == ["演示数据", "不完整", "未评分", "未加权"]
        assert texts(page, "#filter-type option")[:2] == ["全部", "判断题"]
        page.click("#language")
        assert page.title() == "scripted: PediaBench report"
        page.reload()
        assert texts(page, "#headline .chip") == ["demo set", "partial", "ungraded"]
        figures = [f"{value:.2f}" for value in (card.headline.value, *card.headline.interval)]
        assert re.findall(r"\d+\.\d\d", page.inner_text("#scores")) == figures
        assert page.inner_text("#lead-scope") == lead.scope
        assert page.locator("#lead-scope").bounding_box()["y"] < PHONE["height"] / 2
        assert page.locator("#details #totals, #details #strict").count() == 2
        assert "Scores are unweighted" in page.inner_text("#details #remarks")
        assert not page.locator("#warnings").count()


def test_a_few_questions_give_no_rank_and_no_table_of_groups(official, report):
    with report(pb.score(scripted_run(types=[QuestionType.MC], limit=4, skill=1))) as page:
        assert not page.locator("#groups table, .own").count()
        assert "too few questions" in page.inner_text("#groups")
        assert not re.search(r"rank \d", page.inner_text("main"))


def test_the_weakest_group_is_marked_in_the_one_table_of_groups(report):
    run = scripted_run(skill=0.95, types=OBJECTIVE_TYPES)
    weak = {q.id: Reply(wrong_reply(q)) for q in run.questions.values() if q.group is Group.DCS}
    with report(pb.score(replace(run, replies={**run.replies, **weak}))) as page:
        assert texts(page, "tr:has(.group_weaker) th") == ["Cardiovascular system DCSweaker"]
        assert page.inner_text(".finding").startswith("Weakest: Cardiovascular system ")
        assert page.locator("table", has_text="Neonatal").count() == 1
    scored = pb.score(scripted_run(types=OBJECTIVE_TYPES))
    scores = {group.english: part.score for group, part in scored.card.groups.items()}
    lowest = [name for name in scores if scores[name] == min(scores.values())]
    with report(scored) as page:
        assert texts(page, "th:has(.group_lowest) a") == lowest
        assert "by more than chance" in page.inner_text(".finding")


def test_essay_scores_have_the_answers_mean_length(report):
    run = scripted_run(types=[QuestionType.ES], limit=2, graded=True)
    replies = dict(zip(run.replies, (Reply("甲" * 1000), Reply("乙" * 1500)), strict=True))
    with report(pb.score(replace(run, replies=replies))) as page:
        assert "length 1,250 characters" in page.inner_text("#type-chart tbody th")


def test_commands_are_set_as_code_and_a_name_keeps_its_backticks(report):
    with report(pb.score(scripted_run("`a` --b", graded=True, limit=1))) as page:
        assert texts(page, "#judge code:visible") == ["pediabench review"]
        assert page.inner_text("h1") == "`a` --b"
        assert "`" not in page.text_content("main").replace("`a` --b", "").partition('[{"id"')[0]


def test_what_has_no_score_is_not_drawn(report):
    scored = pb.score(scripted_run(types=[QuestionType.MC, QuestionType.ES], limit=1, skill=0))
    with report(scored) as page:
        assert texts(page, ".lead-figure") == ["0.00"]
        assert texts(page, ".lead-name")[0].startswith("MC score")
        assert places(page, "#type-chart td .dot") == [0]
        assert page.locator("#type-chart td .open-range").count() == 1


def test_a_demo_run_is_kept_apart_from_the_papers_models(report):
    with report(pb.score(scripted_run(graded=True))) as page:
        assert "This run is not placed among them" in page.inner_text("#paper-chart .finding")
        assert texts(page, "#paper-chart .reported th") == [r.model for r in paper_results()]
        assert page.locator(".own .dot, .band").count() == 0


def test_an_objective_total_stands_beside_the_papers_objective_totals(report):
    with report(pb.score(scripted_run())) as page:
        assert texts(page, "#paper-chart thead th")[6] == "Objective total"
        # Qwen-MAX: (10 * 227.5/300 + 40 * 3280.5/4351.5 + 10 * 609/849) / 0.6
        assert texts(page, "#paper-chart .reported:first-child td")[5] == "74.85"


def test_hostile_text_stays_text(report):
    run = hostile_run()
    with report(pb.score(run), viewport=PHONE) as page:
        assert page.inner_text("h1").startswith("<img src=x onerror=alert(1)> | **b**")
        for key, reply in zip(essay_ids(run), SHOWN_REPLIES, strict=False):
            assert open_answer(page, key)["Reply"] == reply
        assert page.locator("img, main a:not(.to-answers)").count() == 0
        assert page.locator("script").count() == 2
        assert sideways_overflow(page) == 0


def test_the_policy_stops_a_script_that_is_not_ours(report):
    with (
        pytest.raises(AssertionError, match="Content Security Policy"),
        report(pb.score(scripted_run(limit=1))) as page,
    ):
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: '1'}))"
        )


def test_the_judges_reasons_and_the_jury_are_shown(report):
    run = jury_run(ungraded=1)
    scored = pb.score(run)
    with report(scored) as page:
        assert "juror-a + juror-b, fallback spare (rubric v7)" in page.inner_text("#headline")
        assert "{:.2f}–{:.2f}".format(*scored.card.total_range) in page.inner_text("#totals")
        assert "ES mean completeness\t2.50 / 5" in page.inner_text("#judge")
        assert "Mean spread (points)\t2.00\t2.00" in page.inner_text("#jury")
        assert open_answer(page, essay_ids(run)[0])["Reason"] == "juror-a: timed out"
        assert texts(page, "summary [data-field=points]") == ["— / 5"]
        graded = open_answer(page, essay_ids(run)[1])
        assert graded["Key or reference"] == run.questions[essay_ids(run)[1]].answer
        assert (graded["Reason"], graded["Completeness"]) == ("评审意见甲", "2.5 / 5")
        assert graded["Jurors' grades"] == "juror-a: 4, juror-b: 2"


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_nothing_overflows_a_phone_or_a_tablet(report, locale):
    run = jury_run(ungraded=1)
    # The rule for these replies has one of the longest names.
    restated = {q.id: Reply(f"答案：\n{q.text}") for q, _ in run.answers(QuestionType.TOF)}
    run = replace(run, replies={**run.replies, **restated})
    with report(pb.score(run), locale=locale) as page:
        assert page.locator("option[value=restated]").count() == 1
        for width in (320, 721, 961):  # the narrowest of each layout
            page.set_viewport_size({"width": width, "height": 800})
            assert (sideways_overflow(page), cut_choices(page)) == (0, []), width


def test_the_keyboard_reaches_the_switches_and_the_answers(report):
    background = "getComputedStyle(document.body).backgroundColor"
    with report(pb.score(scripted_run()), color_scheme="dark") as page:
        dark = page.evaluate(background)
        page.focus("#theme")
        page.keyboard.press("Enter")
        assert int(re.search(r"\d+", dark)[0]) < 50
        assert int(re.search(r"\d+", page.evaluate(background))[0]) > 200
        page.focus("#search")
        for key in ("Tab", "Enter", "Enter"):
            page.keyboard.press(key)
        assert page.inner_text("#shown") == "21–40"
        assert page.inner_text(".answer[open] .answer-id") == texts(page, ".answer-id")[0]


def test_the_focus_goes_along_to_the_answers_and_back(report):
    with report(pb.score(scripted_run(skill=0.3)), viewport=PHONE) as page:
        link = page.locator("#group-chart th a").first
        for control in (link, page.locator("#clear"), page.locator(".below button").last):
            control.press("Enter")
            expect(page.locator(".answer summary").first).to_be_focused()
            expect(page.locator(".answer summary").first).to_be_in_viewport()
        page.go_back()
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()


def test_no_cell_is_bright_in_the_dark_theme(report):
    brightest = """(cells) => Math.max(...cells.map((cell) =>
        Math.min(...getComputedStyle(cell).backgroundColor.match(/\\d+/g).slice(0, 3))))"""
    with report(pb.score(scripted_run(skill=0.1)), color_scheme="dark") as page:
        assert page.locator(".heat-none").count() and page.locator(".heat-0").count()
        assert page.locator("td").evaluate_all(brightest) < 80
        page.emulate_media(media="print")
        assert page.locator("td").evaluate_all(brightest) > 200


def test_a_full_official_run(official, report):
    scored = pb.score(scripted_run(graded=True))
    wrong = [
        grade.question.id
        for grade in scored.grades
        if (grade.question.type, grade.question.group, grade.outcome)
        == (QuestionType.MC, Group.ND, "wrong")
    ]
    paper = sorted((result.total for result in paper_results()), reverse=True)
    with report(scored) as page:
        assert places(page, ".reported .dot") == paper
        assert places(page, ".own .band", "x") == [scored.card.paper_scale.total_interval[0]]
        assert "Only for comparing with the paper" in page.inner_text("#headline")
        assert "Flagged questions here" in page.inner_text("#flagged")
        assert page.inner_text("#found") == "5,749"
        assert page.locator(".answer").count() == 20
        for name, value in (("type", "mc"), ("group", "ND"), ("outcome", "wrong")):
            page.select_option(f"#filter-{name}", value)
        assert page.inner_text("#found") == str(len(wrong))
        assert texts(page, ".answer-id") == wrong[:20]
        page.fill("#search", wrong[-1].replace("mc", "ＭＣ"))
        assert texts(page, ".answer-id") == wrong[-1:]
        page.fill("#search", "no such words")
        assert page.is_visible("#none-found")


def shown_answer(page, key):
    page.fill("#search", key)
    page.click(".answer summary")
    return page.locator(".answer dl").inner_text()


@pytest.mark.parametrize(
    ("locale", "words"),
    [
        (
            "en-GB",
            ("5,008 characters, stopped before it finished", "have lost its end", "sampling"),
        ),
        ("zh-CN", ("5,008 字，未结束即中断", "结尾可能丢失", "采样设置")),
    ],
)
def test_thinking_warnings_and_settings_are_in_the_readers_language(report, locale, words):
    run = scripted_run().with_notes(Message("sheet_full_cell"))
    key = essay_ids(run)[0]
    reply = Reply("甲", "stop", thinking_of("想" * 5_000 + "</script", finished=False))
    scored = pb.score(replace(run, replies={**run.replies, key: reply}))
    with report(scored, locale=locale) as page:
        answer = shown_answer(page, key)
        assert answer.index("甲\n") < answer.index(words[0]) < answer.index("想</script")
        assert "想" * 300 not in page.content()
        assert words[1] in "".join(texts(page, ".warnings"))
        assert words[2] in page.inner_text("#setup")


def test_only_the_longest_replies_are_cut_and_only_past_the_budget(report, monkeypatch):
    run = scripted_run()
    short, long = essay_ids(run)[:2]
    replies = {short: Reply("短" * 3_000), long: Reply("首" + "长" * 50_000 + "尾")}
    scored = pb.score(replace(run, replies={**run.replies, **replies}))
    with report(scored) as page:
        assert replies[long].text in shown_answer(page, long)
    monkeypatch.setattr("pediabench_lm.report.page.TEXT_BUDGET", 30_000)
    with report(scored) as page:
        assert page.content().count("长") < 30_000
        assert replies[short].text in shown_answer(page, short)
        cut = r"首长+\s+\[… [\d,]+ characters cut .*\]\s+长+尾"
        assert re.search(cut, shown_answer(page, long))


@pytest.mark.parametrize("before", ["𠀀😀\x07\r\n", "有疱疹。" * 5000], ids=["odd", "long"])
def test_the_passage_that_was_read_is_highlighted(report, monkeypatch, before):
    monkeypatch.setattr("pediabench_lm.report.page.TEXT_BUDGET", 5000)
    run = scripted_run(types=[QuestionType.MC], limit=2)
    key = next(iter(run.replies))
    replies = {**run.replies, key: Reply(f"{before}<b>B项</b>可疑。**答案：**Ｂ。")}
    with report(pb.score(replace(run, replies=replies))) as page:
        page.select_option("#filter-rule", "declared")
        assert texts(page, ".answer-id") == [key]
        assert open_answer(page, key)["Read from"].startswith("A declared answer")
        assert texts(page, ".reply mark.read") == ["Ｂ"]


@pytest.mark.parametrize("question_text", [True, False])
def test_key_points_and_harm_are_shown(chromium, tmp_path, question_text):  # noqa: F811
    run = scripted_run(types=[QuestionType.ES], graded=True, limit=4)
    points = {key: key_points(question.answer) for key, question in run.questions.items()}
    key = max(points, key=lambda key: len(points[key]))
    verdicts = {
        k: Verdict(1, "j", marks=("contradicted", *["covered"] * (len(p) - 1)), harmful=k == key)
        for k, p in points.items()
    }
    scored = pb.score(replace(run, verdicts=verdicts))
    with open_page(
        chromium, write_outputs(scored, tmp_path, question_text=question_text)[-1]
    ) as page:
        assert texts(page, "#harm td")[:2] == ["1 / 4", "25.0"]
        assert "the judge's opinion" in texts(page, "#harm .note")[0]
        page.select_option("#filter-outcome", "harmful")
        assert texts(page, ".answer-id") == [key]
        open_answer(page, key)
        first, second = (point if question_text else "" for point in points[key][:2])
        shown = [text.strip() for text in texts(page, ".marks li")[:2]]
        assert shown == [f"✗ Contradicted {first}".strip(), f"✓ Covered {second}".strip()]


def view(page):
    controls = [page.input_value(f"#filter-{name}") for name in ("type", "group", "outcome")]
    rows = texts(page, ".answer-id"), texts(page, ".answer[open]:has(dl) .answer-id")
    return controls, page.input_value("#search"), *rows


@pytest.mark.parametrize("served", [False, True], ids=["file", "back-forward cache"])
def test_the_view_survives_reload_and_back(report, served):
    scored = pb.score(scripted_run(skill=0.2))
    wrong = [g.question for g in scored.grades if g.outcome == "wrong" and g.question.options]
    with report(scored, served=served) as page:
        page.select_option("#filter-type", "mc")
        page.select_option("#filter-outcome", "wrong")
        page.fill("#search", "mc-")
        page.click(".below [data-step='1']")
        page.click("nav a[href='#groups']")
        page.locator(".answer summary").nth(1).click()
        page.wait_for_url(re.compile("open="))
        chosen = (["mc", "", "wrong"], "mc-", [q.id for q in wrong[20:]], [wrong[21].id])
        assert view(page) == chosen
        copied = page.context.new_page()
        copied.goto(page.url)
        assert view(copied) == chosen
        expect(copied.locator("#answers h2")).to_be_in_viewport()
        page.click("nav a[href='#groups']")
        page.reload()
        assert view(page) == chosen
        page.locator("#group-chart a").first.click()
        page.go_back()
        assert view(page) == chosen
        leave(page)
        go_back(page) if served else page.go_back()
        assert view(page) == chosen
        page.click("#clear")
        assert (view(page)[:2], texts(page, "#found")) == (
            (["", "", ""], ""),
            [str(len(scored.grades))],
        )
        assert "?" not in page.url


def test_a_group_leads_to_the_answers_that_lost_marks(report):
    scored = pb.score(scripted_run(skill=0.3, graded=True))
    lost = [g.question for g in scored.grades if g.points < g.max_points]
    with report(scored) as page:
        page.locator("#group-chart th a").last.click()
        assert texts(page, ".answer-id") == [q.id for q in lost if q.group is Group.ND] != []
        page.go_back()
        assert view(page)[0] == ["", "", ""]
        page.locator("#group-chart tbody tr").last.locator("td a").nth(1).click()
        assert view(page)[0] == ["mc", "ND", "lost"]


def test_no_link_and_no_choice_leads_to_an_empty_list(report):
    with report(
        pb.score(scripted_run(skill=1))
    ) as page:  # nothing is lost, and essays are ungraded
        found = page.locator(".to-answers").evaluate_all(
            "(links) => links.map((a) => (a.click(), document.querySelectorAll('.answer').length))"
        )
        assert len(found) == 12 * 5 and min(found) > 0
        assert view(page)[0] == ["es", "ND", ""]
        assert texts(page, "#filter-outcome option") == ["All", "Full marks", "Ungraded"]


def test_search_ignores_spacing_and_width_and_marks_its_matches(report):
    run = scripted_run(types=[QuestionType.ES], limit=4)
    replies = dict(
        zip(
            run.replies,
            map(Reply, ["补维生素 Ｑ和锶", "锶，维生素q", "锶 维生素\nQ. 维生素Ｐ", ""]),
            strict=True,
        )
    )
    first, second, _, empty = replies
    with report(pb.score(replace(run, replies=replies))) as page:
        assert open_answer(page, "维生素Q，锶")["Reply"] == "补维生素 Ｑ和锶"
        assert texts(page, ".answer-id") == [first, second]
        assert texts(page, ".reply .match") == ["维生素 Ｑ", "锶"]
        for typed in ("维生素Q", "维生素 Q", " 维 生素\u3000ｑ "):
            page.fill("#search", typed)
            assert texts(page, ".answer-id") == [first, second]
        assert open_answer(page, empty)["Reply"].startswith("The model wrote no answer.")


def test_the_chinese_page_has_no_english_sentence(report, official):
    run = scripted_run("模型", graded=True, limit=40)
    flagged = next(q for q in load_questions(QuestionType.MC) if q.id == "mc-1405")
    essays = essay_ids(run)
    verdicts = {
        essays[0]: Ungraded(
            Message("ungraded_by_judge", judge="j", cause=Message("failure_server_fault"))
        ),
        essays[1]: Verdict(0, "rule", "The reply is empty."),
    }
    run = replace(
        run,
        questions={**run.questions, flagged.id: flagged},
        replies={**run.replies, flagged.id: Reply("A", "cut_off")},
        verdicts={**run.verdicts, **verdicts},
    )
    table = made_up_table().model_copy(update={"notices": ()})
    with report(pb.score(run, difficulty=table), locale="zh-CN", viewport=PHONE) as page:
        assert "按难度加权" in page.inner_text("#headline")
        for key in (flagged.id, *essays[:2]):
            open_answer(page, key)
            assert english_phrases(page, skip="noscript") == []
        assert "服务器出错" in page.inner_text("#warnings")
        cut_off = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).length"
        assert page.locator("#replies .scroll").evaluate_all(cut_off) == 0


def test_a_users_own_group_leads_to_its_answers_whatever_its_name(report, tmp_path):
    names = {"PICU": 'a"]\\b', "儿外科": "right", "儿童皮肤": "儿童 皮肤"}
    rows = [[r[0], names[r[1]], *r[2:], reply_to(r, lambda group: False)] for r in exam_rows()]
    with report(pb.score(save(tmp_path / "exam.csv", rows, [*HEADER, "模型回答"]))) as page:
        assert not page.locator("#paper-chart").count()
        for place, name in enumerate(sorted(names.values())):
            page.locator("#group-chart tbody th a").nth(place).click()
            assert page.input_value("#filter-group") == name
            assert page.locator(".answer").count() == 7
            page.locator(".answer summary").first.click()
            page.wait_for_selector(".answer dl", state="attached")
            assert name in texts(page, ".answer dd")
