import re
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Group, QuestionType, Reply, Ungraded, Verdict
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.report.outputs import write_outputs
from pediabench_lm.scoring.paper import paper_results
from tests.support.browser import (
    PHONE,
    chromium,  # noqa: F401
    english_phrases,
    go_back,
    leave,
    open_page,
    sideways_overflow,
)
from tests.support.exams import HEADER, exam_rows, reply_to, save
from tests.support.reports import SHOWN_REPLIES, essay_ids, hostile_run, jury_run
from tests.support.runs import scripted_run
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
        cells = [cell.split()[0] for cell in texts(page, "#heat-map td")]
        assert cells == [f"{100 * t.score:.1f}" for g in groups for t in g.types.values()]


def test_caveats_stand_beside_the_headline_in_both_languages(report):
    scored = pb.score(scripted_run(limit=3))
    caveats = [
        *scored.card.caveats,
        next(w for w in scored.card.warnings if w.code == "near_trivial"),
    ]
    with report(scored, locale="zh-CN") as page:
        assert texts(page, "#headline .caveats li") == [caveat.chinese for caveat in caveats]
        assert texts(page, "#group-chart .chip") == ["演示数据", "不完整", "未评分", "未加权"]
        assert texts(page, "#filter-type option")[:2] == ["全部", "判断题"]
        page.click("#language")
        assert texts(page, "#headline .caveats li") == [caveat.english for caveat in caveats]
        assert page.title() == "scripted: PediaBench report"
        page.reload()
        assert texts(page, "#headline .chip") == ["demo set", "partial", "ungraded", "unweighted"]


def test_what_has_no_score_is_not_drawn(report):
    scored = pb.score(scripted_run(types=[QuestionType.MC, QuestionType.ES], limit=1, skill=0))
    with report(scored) as page:
        assert texts(page, ".lead") == ["0.00\n/ 100"]
        assert texts(page, ".lead-name")[0].startswith("MC score")
        assert places(page, "#type-chart td .dot") == [0]
        assert page.locator("#type-chart td .open-range").count() == 1
        assert places(page, "#group-chart .dot") == [0]
        cells = sorted(cell.split()[0] for cell in texts(page, "#heat-map td"))
        assert cells == ["0.0", "ungraded", *["—"] * 46]


def test_a_demo_run_is_kept_apart_from_the_papers_models(report):
    with report(pb.score(scripted_run(graded=True))) as page:
        assert "This run is not placed among them" in page.inner_text("#paper-chart .notice")
        assert texts(page, "#paper-chart .reported th") == [r.model for r in paper_results()]
        assert page.locator(".own .dot, .band, .tick").count() == 0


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
        headline = page.inner_text("#headline")
        assert "juror-a + juror-b, fallback spare (rubric v7)" in headline
        assert "{:.2f}–{:.2f}".format(*scored.card.total_range) in headline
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
    with report(pb.score(jury_run(ungraded=1)), locale=locale) as page:
        for width in (320, 721, 961):  # the narrowest of each layout
            page.set_viewport_size({"width": width, "height": 800})
            assert sideways_overflow(page) == 0, width


def test_the_keyboard_reaches_the_switches_and_the_answers(report):
    background = "getComputedStyle(document.body).backgroundColor"
    with report(pb.score(scripted_run()), color_scheme="dark") as page:
        dark = page.evaluate(background)
        page.focus("#theme")
        page.keyboard.press("Enter")
        assert int(re.search(r"\d+", dark)[0]) < 50
        assert int(re.search(r"\d+", page.evaluate(background))[0]) > 200
        page.focus("#search")
        for key in ("Tab", "Enter", "Tab", "Enter"):
            page.keyboard.press(key)
        assert page.inner_text("#shown") == "21–40"
        assert page.inner_text(".answer[open] .answer-id") == texts(page, ".answer-id")[0]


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
        assert page.locator("#type-chart td .tick").count() == 5 * 20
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
        assert words[1] in page.inner_text(".warnings")
        assert words[2] in page.inner_text("#headline")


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
    return controls, page.input_value("#search"), texts(page, ".answer-id")


@pytest.mark.parametrize("served", [False, True], ids=["file", "back-forward cache"])
def test_the_view_survives_reload_and_back(report, served):
    scored = pb.score(scripted_run(skill=0.2))
    wrong = [g.question for g in scored.grades if g.outcome == "wrong" and g.question.options]
    with report(scored, served=served) as page:
        page.select_option("#filter-type", "mc")
        page.select_option("#filter-outcome", "wrong")
        page.fill("#search", "mc-")
        page.click(".below [data-step='1']")
        chosen = (["mc", "", "wrong"], "mc-", [question.id for question in wrong[20:]])
        assert view(page) == chosen
        page.click("nav a[href='#groups']")
        page.reload()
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
        page.locator("#group-chart a").last.click()
        assert texts(page, ".answer-id") == [q.id for q in lost if q.group is Group.ND] != []
        page.go_back()
        assert view(page)[0] == ["", "", ""]
        page.locator("#heat-map tbody tr").last.locator("td a").nth(1).click()
        assert view(page)[0] == ["mc", "ND", "lost"]


def test_search_ignores_spacing_and_width_and_marks_its_matches(report):
    run = scripted_run(types=[QuestionType.ES], limit=4)
    replies = dict(
        zip(run.replies, map(Reply, ["补维生素 Ｑ和锶", "锶，维生素q", "维生素Q", ""]), strict=True)
    )
    first, second, _, empty = replies
    with report(pb.score(replace(run, replies=replies))) as page:
        assert open_answer(page, "维生素Q，锶")["Reply"] == "补维生素 Ｑ和锶"
        assert texts(page, ".answer-id") == [first, second]
        assert texts(page, ".reply .match") == ["维生素 Ｑ", "锶"]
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
        assert "服务器出错" in page.inner_text(".warnings")
        cut_off = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).length"
        assert page.locator("#replies .scroll, #filters select").evaluate_all(cut_off) == 0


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
