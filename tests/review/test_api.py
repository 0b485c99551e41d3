"""From `pediabench review`, through the raters' sheets, to the figures in a report."""

import json
import shutil
import zipfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import openpyxl
import pytest
from scipy import stats

import pediabench_lm as pb
from pediabench_lm.core.records import JudgeIdentity, QuestionType, Reply, Verdict
from pediabench_lm.review.judge_agreement import read_graded_answers
from pediabench_lm.review.report_tables import agreement_table
from pediabench_lm.runs.inputs import load_run
from tests.support.command import pediabench
from tests.support.reports import HOSTILE_REPLIES, with_provenance, workbook_text
from tests.support.reviews import Sheet, judged_run, quality, stricter
from tests.support.runs import scripted_folder, write_folder
from tests.support.sheets import resave

ES, CA = QuestionType.ES, QuestionType.CA


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Two judged runs, and a sheet of 25 essays and 25 cases of each."""
    folder = tmp_path_factory.mktemp("review")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEDIABENCH_DATA", "demo")
        for name in ("alpha", "beta"):
            write_folder(judged_run(name), folder / name)
        finished = pediabench(
            "review", folder / "alpha", folder / "beta", "--out", folder / "a.xlsx"
        )
    assert finished.code == 0, finished.text
    return folder, finished


@pytest.fixture
def sheet(drawn):
    return Sheet(drawn[0] / "a.xlsx")


@pytest.fixture
def run(drawn, tmp_path):
    return shutil.copytree(drawn[0] / "alpha", tmp_path / "alpha")


def codes(card):
    notes = (warning.values.get("note", warning) for warning in card.warnings)
    return {note.code.removeprefix("review_") for note in notes if note.code.startswith("review")}


def test_the_sheet_is_blind_and_says_what_it_buys(drawn, sheet):
    folder, finished = drawn
    assert "alpha 25 25 ±" in " ".join(finished.out.split())
    with zipfile.ZipFile(folder / "a.xlsx") as archive:
        content = b"".join(map(archive.read, [n for n in archive.namelist() if "theme" not in n]))
    assert not any(word in content for word in (b"alpha", b"beta", b"scripted", b"es-0"))
    assert len({len(row["核对码"].value) for row in sheet.rows}) == 1
    alpha = {reply.text for reply in load_run(folder / "alpha").replies.values()}
    whose = [row["回答"].value in alpha for row in sheet.rows]
    assert 35 < sum(a != b for a, b in pairwise(whose)) < 65
    [rule] = sheet.sheet.data_validations.dataValidation
    first = sheet.rows[0]
    assert (rule.formula1, rule.formula2) == ("0", f"${first['满分'].coordinate}")
    assert all(row["评分"].coordinate in rule.sqref for row in sheet.rows)
    assert first["回答"].alignment.wrap_text


def test_the_draw_ignores_the_judge_and_the_order_of_runs(tmp_path):
    def answers(*runs, seed=0):
        return [
            row.answer
            for row in pb.write_review(runs, tmp_path / "a.xlsx", answers=9, seed=seed).rows
        ]

    alpha, beta = judged_run("alpha"), judged_run("beta")
    assert answers(alpha, beta) == answers(beta, replace(alpha, verdicts={}), beta)
    assert answers(alpha, beta) != answers(alpha, beta, seed=1)


def test_a_sheet_with_grades_is_never_overwritten(run, sheet, tmp_path):
    sheet.rows[5]["备注"].value = "存疑"
    finished = pediabench("review", run, "--out", sheet.save(tmp_path / "a.xlsx"))
    assert finished.code == 2 and "not a blank review sheet" in finished.err


@pytest.mark.slow
def test_two_raters_copies_from_libreoffice_give_what_a_separate_calculation_does(
    drawn, run, tmp_path
):
    from sklearn.metrics import cohen_kappa_score

    blank = drawn[0] / "a.xlsx"
    wide = str.maketrans("0123456789", "０１２３４５６７８９")
    first = Sheet(blank).grade(lambda row: f"{quality(row['回答'].value)}分").sort("回答")
    second = Sheet(blank).grade(lambda row: str(stricter(row)).translate(wide))
    copies = [first.save(tmp_path / "张医生.xlsx"), second.save(tmp_path / "李医生.xlsx")]
    before = pb.score(run).card
    finished = pediabench("report", run, "--review", *resave(copies, "xlsx", tmp_path / "saved"))
    assert finished.code == 0, finished.text
    card = json.loads((run / "report.json").read_bytes())
    review = card["review"]

    alpha, beta = (load_run(drawn[0] / name) for name in ("alpha", "beta"))
    judged = {r.replies[k].text: v.score for r in (alpha, beta) for k, v in r.verdicts.items()}
    expected = before.total
    for kind in (ES, CA):
        rows = [row for row in Sheet(blank).rows if row["题型"].value == kind.chinese]
        texts = [row["回答"].value for row in rows]
        one, other = list(map(quality, texts)), list(map(stricter, rows))
        people = [(a + b) / 2 for a, b in zip(one, other, strict=True)]
        judge, found = [judged[text] for text in texts], review["agreement"][kind]
        scale = {"labels": range(kind.max_points + 1), "weights": "quadratic"}
        rounded = [int(grade + 0.5) for grade in people]
        assert found["kappa"] == pytest.approx(cohen_kappa_score(rounded, judge, **scale))
        assert found["spearman"] == pytest.approx(stats.spearmanr(people, judge).statistic)
        assert found["bias"] == pytest.approx(fmean(judge) - fmean(people))
        [pair] = (pair for pair in review["between_raters"] if pair["type"] == kind)
        assert pair["raters"] == ["张医生", "李医生"]
        assert pair["kappa"] == pytest.approx(cohen_kappa_score(one, other, **scale))

        every = {reply.text: judged[reply.text] for _, reply in alpha.answers(kind)}
        # A line through the run's own answers, shrunk by its own noise.
        own = [(j, p) for j, p, text in zip(judge, people, texts, strict=True) if text in every]
        x, y = zip(*own, strict=True)
        line = stats.linregress(x, y)
        slope = line.slope * (1 - (line.stderr / line.slope) ** 2)
        mean = fmean(y) + slope * (fmean(every.values()) - fmean(x))
        corrected = review["corrected"][kind]
        assert corrected["score"] == pytest.approx(mean / kind.max_points)
        assert corrected["answers"] == 25
        expected += kind.share * (mean / kind.max_points - before.types[kind].score)
    assert review["corrected_total"] == pytest.approx(expected)
    low, high = review["corrected_total_interval"]
    assert (
        low < expected < high and high - low > before.total_interval[1] - before.total_interval[0]
    )
    assert card["total"] == before.total > expected + 3
    texts = [finished.out, workbook_text(run / "report.xlsx")]
    texts += [(run / name).read_text("utf-8") for name in ("report.md", "report.html")]
    for text in (" ".join(text.split()) for text in texts):
        assert f"{expected:.2f}" in text or str(round(expected, 4)) in text
        assert "has not been measured" not in text


@pytest.mark.slow
def test_grades_stay_with_the_run_and_its_copies(run, sheet, tmp_path):
    judges = (run / "grades.jsonl").read_bytes()
    path = sheet.grade().save(tmp_path / "王.xlsx")
    first = pb.write_report(run, run, review=path).card
    kept = (run / "reviews.jsonl").read_bytes()
    assert pb.write_report(run, run, review=path).card.review == first.review
    assert (run / "reviews.jsonl").read_bytes() == kept
    assert (run / "grades.jsonl").read_bytes() == judges
    pb.write_report(run, tmp_path / "copy")
    assert pb.score([run, tmp_path / "copy"]).card.review == first.review

    right, sheet.rows[0]["评分"].value = sheet.rows[0]["评分"].value, 0.5
    sheet.rows[1]["评分"].value = None
    card = pb.write_report(run, tmp_path / "copy", review=sheet.save(path)).card
    assert "changed" in codes(card) and card.review.raters == {"王": 100}
    assert pb.write_report(run, tmp_path / "copy").card.review.answers[0].people == 0.5
    assert pb.score(run).card.review.answers[0].people == right


@pytest.mark.slow
def test_comments_are_text_and_are_left_out_with_the_questions(tmp_path):
    run = scripted_folder(tmp_path / "run", graded=True)
    pb.write_review(run, tmp_path / "a.xlsx")
    path = (
        Sheet(tmp_path / "a.xlsx")
        .grade(lambda _: 3)
        .grade(lambda _: "<b>见参考答案</b>", "备注")
        .save(tmp_path / "王.xlsx")
    )
    pb.write_report(run, run, review=path)
    assert "&lt;b&gt;见参考答案" in (run / "report.html").read_text("utf-8")
    assert "见参考答案" in workbook_text(run / "report.xlsx")
    assert "见参考答案" not in (run / "report.json").read_text("utf-8")
    for _ in range(2):
        shared = pb.write_report(run, tmp_path / "shared", question_text=False)
        assert not any("见参考答案".encode() in f.read_bytes() for f in shared.folder.iterdir())
        assert "见参考答案" not in workbook_text(shared.folder / "report.xlsx")
    assert "comments_kept" in codes(pb.write_report(run, run, question_text=False).card)


def blank_if(unwanted):
    return lambda row: None if unwanted(row) else quality(row["回答"].value)


def is_poor(row):
    return quality(row["回答"].value) < row["满分"].value / 2


@pytest.mark.parametrize(
    ("fill", "corrected", "warnings"),
    [
        (lambda s: s.grade(), {ES, CA}, set()),
        (lambda s: s.grade(blank_if(lambda r: r["序号"].value > 50)), set(), {"too_few"}),
        (lambda s: s.grade().remove(lambda r: r["序号"].value > 50), set(), {"too_few"}),
        (lambda s: s.grade(blank_if(lambda r: r["满分"].value == 10)), {ES}, {"too_few"}),
        (lambda s: s.grade(blank_if(lambda r: r["序号"].value > 12)), set(), {"too_few"}),
        (lambda s: s.grade(blank_if(lambda r: r["序号"].value % 12 == 0)), set(), {"rows_skipped"}),
        (lambda s: s.grade(blank_if(lambda r: r["序号"].value in (9, 40))), {ES, CA}, set()),
        (lambda s: s.grade(blank_if(is_poor)), set(), {"rows_skipped"}),
        (lambda s: s.grade().remove(is_poor), set(), {"rows_skipped"}),
    ],
)
def test_only_a_random_sample_is_corrected(fill, corrected, warnings, run, sheet, tmp_path):
    card = pb.score(run, review=fill(sheet).save(tmp_path / "a.xlsx")).card
    assert card.review.corrected.keys() == corrected
    assert (card.review.corrected_total is None) == (len(corrected) < 2)
    assert codes(card) == warnings
    assert card.review.agreement[ES].bias > 0


def test_a_corrected_copy_is_no_second_rater_but_one_who_often_agrees_is(run, sheet, tmp_path):
    def raters(first, second):
        files = [sheet.grade(first).save(tmp_path / "a.xlsx")]
        files += [sheet.grade(second).save(tmp_path / "b.xlsx")]
        return list(pb.score(run, review=files).card.review.raters)

    def with_ones(rate, every):
        return lambda row: 1 if row["序号"].value % every == 0 else rate(row)

    assert raters(stricter, with_ones(stricter, 20)) == ["b"]
    # Where nearly every answer earns 5, two people agree on over 90% by chance.
    assert raters(with_ones(lambda _: 5, 20), with_ones(lambda _: 5, 25)) == ["a", "b"]


def test_a_sheet_and_a_folder_of_format_version_1_open(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("review-format-1.zip")) as archive:
        archive.extractall(tmp_path)
    review = pb.score(tmp_path / "run", review=tmp_path / "second.xlsx").card.review
    assert review.raters == {"first": 6, "second": 6}
    assert all(answer.own and answer.people == 2.5 for answer in review.answers)


def test_a_sheet_may_be_shared_out_between_raters(drawn, run, tmp_path):
    halves = [
        Sheet(drawn[0] / "a.xlsx")
        .grade()
        .remove(lambda row, side=side: row["序号"].value % 2 == side)
        .save(tmp_path / f"rater-{side}" / "a.xlsx")
        for side in (0, 1)
    ]
    review = pb.score(run, review=halves).card.review
    assert review.raters == {"rater-0/a": 50, "rater-1/a": 50}
    assert review.corrected_total and not review.between_raters


def test_raters_in_columns_and_a_renamed_copy(run, sheet, tmp_path):
    sheet.grade().grade(stricter, "李医生").grade(lambda _: 1, "qwen评分").grade(lambda _: 2, "赵")
    card = pb.score(run, review=sheet.save(tmp_path / "a.xlsx")).card
    assert card.review.raters == {"a": 100, "a: 李医生": 100}
    assert sum("is not read" in warning for warning in card.warnings) == 2
    twice = pb.score(run, review=[tmp_path / "a.xlsx", sheet.save(tmp_path / "b.xlsx")]).card
    assert twice.review.raters == {"b": 100, "b: 李医生": 100} and "taken_for_copy" in codes(twice)
    assert twice.review.corrected == card.review.corrected


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("评分", 11, "cell H10: 评分 is 11"),
        ("评分", "3-4", "cell H10: 评分 is 3-4"),
        ("核对码", None, "cell B10: 核对码 is missing"),
        ("核对码", "pediabench-review/2/" + "0" * 18, "Upgrade"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_is_kept(column, value, words, run, sheet, tmp_path):
    sheet.grade().rows[1][column].value = value
    finished = pediabench("report", run, "--review", sheet.save(tmp_path / "a.xlsx"))
    assert finished.code == 2 and words in finished.err
    assert not (run / "reviews.jsonl").exists()


def test_an_edited_answer_or_reference_is_noticed_and_left_out(run, sheet, tmp_path):
    rows = sheet.grade().rows
    rows[0]["回答"].value += "另外。"
    rows[1]["参考答案"].value = "别的"
    rows[2]["回答"].value += "\n "
    card = pb.score(run, review=sheet.save(tmp_path / "a.xlsx")).card
    assert {"answer_edited", "question_edited"} <= codes(card) and card.review.raters == {"a": 98}


def test_long_and_hostile_answers_come_back_whole(tmp_path):
    run = judged_run("alpha", essays=10, cases=0)
    texts = [*HOSTILE_REPLIES, "a_x000D_b", "#N/A", "一" + "\n" * 70 + "二\r\n三"]
    run = replace(
        run, replies=run.replies | dict(zip(run.verdicts, map(Reply, texts), strict=True))
    )
    pb.write_review(run, tmp_path / "a.xlsx")
    sheet = Sheet(tmp_path / "a.xlsx")
    assert all(cell.data_type != "f" for row in sheet.rows for cell in row.values())
    assert max(row.height or 0 for row in sheet.sheet.row_dimensions.values()) <= 409
    card = pb.score(run, review=sheet.grade(lambda _: 3).save(tmp_path / "b.xlsx")).card
    assert [answer.own for answer in card.review.answers] == [True] * 10
    assert card.review.corrected[ES].score == pytest.approx(0.6)


def with_judge_bias(run, points):
    """Every answer deserves 40% of the scale, and the judge adds a share of it."""
    replies, verdicts = dict(run.replies), {}
    for number, (question, _) in enumerate(run.answers(ES, CA)):
        top = question.type.max_points
        deserved = round(top * (0.2, 0.4, 0.6)[number % 3])
        replies[question.id] = Reply(f"答到{deserved}点。{run.source}{number}", "stop")
        verdicts[question.id] = Verdict(deserved + points * top, "scripted-judge")
    return replace(run, replies=replies, verdicts=verdicts)


@pytest.mark.parametrize(("answers", "corrected"), [(100, {ES, CA}), (60, {ES}), (30, set())])
def test_a_judge_that_favours_one_model_never_moves_anothers_score(answers, corrected, tmp_path):
    runs = [with_judge_bias(judged_run("terse"), 0), with_judge_bias(judged_run("wordy"), 0.4)]
    sample = pb.write_review(runs, tmp_path / "a.xlsx", answers=answers)
    path = Sheet(tmp_path / "a.xlsx").grade().save(tmp_path / "rater.xlsx")
    for run, forecast in zip(runs, sample.forecasts, strict=True):
        found = pb.score(run, review=path).card.review.corrected
        assert found.keys() == forecast.margins.keys() == corrected
        assert [part.score for part in found.values()] == pytest.approx([0.4] * len(found))


def test_the_default_draws_enough_for_each_run(tmp_path):
    runs = [scripted_folder(tmp_path / "few", graded=True, limit=2)]
    runs += [judged_run(name) for name in ("alpha", "beta", "gamma")]
    sample = pb.write_review(runs, tmp_path / "a.xlsx")
    assert len(sample.rows) == 200
    assert all(forecast.margins.keys() == {ES, CA} for forecast in sample.forecasts)


def test_too_small_a_draw_says_how_many_it_takes(drawn, tmp_path):
    runs = drawn[0] / "alpha", drawn[0] / "beta"
    finished = pediabench("review", *runs, "--answers", 60, "--out", tmp_path / "a.xlsx")
    assert "Draw 100 answers" in " ".join(finished.out.split())


def test_other_runs_answers_count_for_agreement_alone(sheet, tmp_path):
    path, gamma = sheet.grade().save(tmp_path / "a.xlsx"), judged_run("gamma")
    review = pb.score(gamma, review=path).card.review
    assert (review.corrected, review.agreement[ES].other_models) == ({}, 50)
    other = JudgeIdentity("openai", ("another",), rubric="v1")
    with pytest.raises(pb.InputError, match="No answer in"):
        pb.score(with_provenance(gamma, judge=other), review=path)
    card = pb.score(with_provenance(judged_run("alpha"), judge=other), review=path).card
    assert card.review.corrected.keys() == {ES, CA} and not codes(card)
    assert "other runs had no grade from this judge" in agreement_table(card).notes[-1]


def test_a_sample_of_part_of_a_run_is_not_its_own_once_it_grows(tmp_path):
    whole = judged_run("alpha")
    part = {key: q for key, q in whole.questions.items() if key < "es-0060" or q.type is not ES}
    pb.write_review(replace(whole, questions=part), tmp_path / "a.xlsx")
    path = Sheet(tmp_path / "a.xlsx").grade().save(tmp_path / "a.xlsx")
    corrected = pb.score(whole, review=path).card.review.corrected
    assert corrected.keys() == {CA}


def test_empty_answers_are_not_drawn_and_keep_their_zero(tmp_path):
    run = judged_run("alpha", essays=30, cases=4)
    empty = [question.id for question, _ in run.answers(ES)[:10]]
    replies, verdicts = dict.fromkeys(empty, Reply("")), dict.fromkeys(empty, Verdict(0, "rule"))
    run = replace(run, replies=run.replies | replies, verdicts=run.verdicts | verdicts)
    assert len(pb.write_review(run, tmp_path / "a.xlsx").rows) == 24
    path = Sheet(tmp_path / "a.xlsx").grade(lambda _: 3).save(tmp_path / "a.xlsx")
    assert pb.score(run, review=path).card.review.corrected[ES].score == pytest.approx(0.4)
    card = pb.score(with_provenance(replace(run, verdicts={}), judge=None), review=path).card
    assert codes(card) == {"needs_judge"} and not card.review.corrected


def test_a_reports_workbook_with_grade_columns_gives_agreement_alone(tmp_path):
    run = scripted_folder(tmp_path / "run", graded=True)
    pb.write_report(run, run)
    book = openpyxl.load_workbook(run / "report.xlsx")
    answers, free = book["Answers"], book["Answers"].max_column + 1
    for place, heading in enumerate(("人工评分", "Grade (Dr Li)")):
        answers.cell(2, free + place, heading)
        for row in answers.iter_rows(min_row=3):
            if row[1].value == "ES":
                answers.cell(row[0].row, free + place, row[4].value if place == 0 else 2)
    book.save(path := tmp_path / "graded.xlsx")
    card = pb.score(run, review=path).card
    assert codes(card) == {"picked"} and not card.review.corrected
    assert card.review.raters == {"graded": 24, "graded: Grade (Dr Li)": 24}
    graded, edition, notes = read_graded_answers([path])
    assert (len(graded), edition, notes) == (24, "demo", [])
    assert "--review" in pediabench("report", path, "--out", tmp_path / "out").err


def test_a_judge_can_be_checked_on_a_review_sheet(drawn, sheet, tmp_path):
    graded = read_graded_answers([sheet.grade().save(tmp_path / "a.xlsx")]).answers
    questions = {q.text: q.answer for q in load_run(drawn[0] / "alpha").questions.values()}
    assert len({answer.question.id for answer in graded}) == 100
    assert all(questions[answer.question.text] == answer.question.answer for answer in graded)
