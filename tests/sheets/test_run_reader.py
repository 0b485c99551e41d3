import json

import pytest

from pediabench_lm import api
from pediabench_lm.core.errors import InputError, PediaBenchError
from pediabench_lm.core.records import (
    FAILED_FINISHES,
    OBJECTIVE_TYPES,
    JudgeIdentity,
    QuestionType,
    Reply,
    Verdict,
)
from pediabench_lm.core.text import comparable
from pediabench_lm.core.xlsx_writer import MAX_CELL_LENGTH
from pediabench_lm.dataset import sources
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.extract.pairs import SKIPPED_BLANK
from pediabench_lm.leaderboard.exports import write_authors_workbook
from pediabench_lm.sheets.run_reader import read_sheet
from tests.support.command import pediabench
from tests.support.runs import scripted_run
from tests.support.sheets import REPLY, authors_table, contents, resave, save_xlsx

TOF, MC, PA, ES, CA = QuestionType


@pytest.fixture
def read(tmp_path):
    return lambda *rows: read_sheet(save_xlsx(tmp_path / "a.xlsx", rows))


@pytest.fixture
def sample(sample_folder, official):
    return sample_folder / "sample.xlsx"


def test_the_authors_sample_is_read_as_labelled(sample):
    scored = api.score(sample)
    types = scored.card.types
    assert [(types[k].correct, types[k].questions) for k in (TOF, MC)] == [(24, 43), (19, 47)]
    assert (types[PA].points, types[PA].max_points) == (17, 75)
    assert (types[ES].ungraded, types[CA].ungraded) == (36, 40)

    lines = sample.with_name("sample-labels.jsonl").read_text(encoding="utf-8").splitlines()
    labels = [json.loads(line) for line in lines]
    for kind in (TOF, MC):
        readings = [grade.reading for grade in scored.grades if grade.question.type is kind]
        assert readings == [label["answer"] for label in labels if label["type"] == kind.label]
    assert {
        grade.question.id: comparable(grade.reading or SKIPPED_BLANK * len(grade.question.blanks))
        for grade in scored.grades
        if grade.question.type is PA
    } == {
        f"pa-{label['dataset_row']:04d}": comparable(
            "".join(answer or SKIPPED_BLANK for answer in label["answer"])
        )
        for label in labels
        if label["type"] == "PA"
    }


@pytest.mark.parametrize(
    ("meaning", "points", "warns"),
    [
        (None, [(26.5, 50.5), (22.5, 62)], False),
        ("dc", [(33.5, 57), (26.5, 61)], True),
        ("pass-rate", [(26.5, 50.5), (22.5, 62)], False),
    ],
)
def test_the_samples_difficulty_column(sample, meaning, points, warns):
    card = api.score(sample, difficulty_column=meaning).card
    assert [(card.types[kind].points, card.types[kind].max_points) for kind in (TOF, MC)] == points
    assert any("looks like a pass rate" in warning for warning in card.warnings) is warns


def test_the_sample_saved_again_by_a_spreadsheet_gets_a_report(sample, tmp_path):
    (again,) = resave([sample], "xlsx", tmp_path / "again")
    assert contents(again) == contents(sample)
    finished = pediabench("report", again, "--out", tmp_path / "report")
    assert finished.code == 0
    assert api.score(tmp_path / "report").card.types == api.score(sample).card.types


def test_the_leaderboards_export_reads_back(tmp_path):
    scored = api.score(scripted_run())
    write_authors_workbook(scored, tmp_path / "a.xlsx")
    again = api.score(tmp_path / "a.xlsx")
    assert again.run.questions == scored.run.questions
    for kind in OBJECTIVE_TYPES:
        assert again.card.types[kind].points == scored.card.types[kind].points


def test_peoples_grades_give_a_total(read):
    table = authors_table()
    table[1][-1] = 100  # no ToF row takes a grade
    run = read(*table)
    assert run.provenance.judge == JudgeIdentity("people")
    assert run.provenance.data == data_version()
    assert run.verdicts["es-0002"] == Verdict(4.5, "people")
    assert list(run.difficulty_column.values()) == [0.35, 0.2, 0.8] * 2
    card = api.score(run).card
    assert (card.types[ES].points, card.types[CA].points) == (7.5, 7.5)
    assert card.total is not None


def test_an_empty_grade_is_not_a_zero(read):
    run = read(["id", "reply", "得分"], ["es-0002", "答", None], ["ca-0002", "答", "7/10"])
    assert run.verdicts == {"ca-0002": Verdict(7, "people")}
    assert api.score(run).card.types[ES].ungraded == 1


@pytest.mark.parametrize("grade", [5.5, -1, "7/10", "80%", "好", True])
def test_a_grade_out_of_range_is_named(read, grade):
    with pytest.raises(InputError, match=r"cell C2: .*ES grades are 0 to 5"):
        read(["id", "reply", "score"], ["es-0002", "答", grade])


def test_grades_that_may_be_shares_of_one_need_their_unit(read):
    rows = [["id", "reply", "score"], *([f"es-000{n}", "答", n / 10] for n in range(2, 8))]
    with pytest.raises(InputError, match=r"cell C7: .*write 0\.7分 here"):
        read(*rows)
    rows[-1][-1] = "0.7分"
    assert read(*rows).verdicts["es-0007"].score == 0.7


def test_an_empty_reply_is_unanswered_and_an_empty_type_is_missing(read):
    table = authors_table()
    for row in table[1:5]:
        row[REPLY] = None
    scored = api.score(read(*table))
    assert (scored.card.types[MC].questions, scored.card.types[MC].unanswered) == (3, 1)
    assert scored.card.types[TOF].questions == 0
    assert "every ToF reply is empty" in scored.run.provenance.notices[0]


def test_booleans_model_and_finish(read):
    header = ["id", "模型回答", "model", "finish_reason"]
    rows = [["tof-0002", True, "模型 A", "length"], ["tof-0003", False, None, "Blocked"]]
    run = read(header, *rows)
    assert list(run.replies.values()) == [Reply("对", "cut_off"), Reply("错", "blocked")]
    assert run.provenance.model.name == "模型 A"
    with pytest.raises(InputError, match=r"cell C4: .*is B, and an earlier row's is 模型 A"):
        read(header, *rows, ["tof-0004", "对", "B"])
    with pytest.raises(InputError, match="cell D2: finish is done"):
        read(header, ["tof-0004", "对", "B", "done"])


def test_a_reply_that_became_a_formula_is_text_but_a_column_of_them_is_refused(read):
    rows = [["id", "模型回答"], ["es-0002", "=SUM(A1)"], ["es-0003", "答"]]
    run = read(*rows)
    assert run.replies["es-0002"].text == "=SUM(A1)"
    assert "Sheet1!2: the reply is a formula" in run.provenance.notices[0]
    with pytest.raises(InputError, match="B2: 模型回答 is a formula with no stored value"):
        read(*rows, ["es-0004", "=Other!A3"])


def test_own_keys_are_scored_without_the_workbooks(read, monkeypatch, tmp_path):
    def offline(*_):
        raise PediaBenchError("Could not download")

    table = authors_table()
    monkeypatch.setattr(sources, "_local_copies", lambda *_: iter(()))
    monkeypatch.setattr(sources, "_download", offline)
    run = read(*table[:7])
    assert run.provenance.data.hashes == {}
    assert "could not be downloaded" in run.provenance.notices[0]
    card = api.score(tmp_path / "a.xlsx").card
    assert (card.types[TOF].correct, card.types[MC].correct) == (2, 2)
    assert "unconfirmed" in [caveat.kind for caveat in card.caveats]
    with pytest.raises(PediaBenchError, match="Could not download"):
        read(*table)


@pytest.mark.parametrize(
    "reason", [*FAILED_FINISHES, "timeout", "Timed out", "FAILED", "server-error", "请求超时"]
)
def test_a_failed_call_is_missing_and_never_earns_0(read, reason):
    first, second = load_questions(MC)[:2]
    run = read(
        ["id", "reply", "finish_reason"],
        [first.id, "半句", reason],
        [second.id, second.answer, "stop"],
    )
    card = api.score(run).card
    assert (list(run.replies), list(run.provenance.failed)) == ([second.id], [first.id])
    assert card.types[MC].score is None  # half of the calls failed, so there is only a range
    assert any(
        "row Sheet1!2: the finish reason says that the call failed" in w for w in card.warnings
    )


@pytest.mark.parametrize("has_ids", [True, False])
def test_failed_and_cut_replies_stay_failed_in_a_reports_folder(has_ids, tmp_path):
    rows = [["id", "题型", "疾病组", "正确回答", "模型回答", "finish"]]
    for q in load_questions(MC):
        rows.append([q.id * has_ids, "mc", q.group.value, q.answer, q.answer, "stop"])
    rows[1][-1], rows[2][-2] = "timeout", "想" * MAX_CELL_LENGTH
    card = api.write_report(save_xlsx(tmp_path / "a.xlsx", rows), tmp_path / "out").card
    assert (card.types[MC].failed, card.types[MC].unanswered) == (2, 0)
    assert api.score(tmp_path / "out").card.types == card.types


def test_a_failed_call_gives_way_to_its_retry(read):
    key = load_questions(ES)[0].id
    run = read(["id", "reply", "finish", "grade"], [key, "", "error", 0], [key, "甲", "stop", 4])
    assert (run.replies[key].text, run.verdicts[key].score) == ("甲", 4)
    assert not run.provenance.failed


def test_a_filter_called_an_error_is_not_taken_for_a_failed_call(read):
    with pytest.raises(InputError, match="Write stop, cut_off, blocked or error"):
        read(["id", "reply", "finish"], [load_questions(MC)[0].id, "", "content_filter_error"])
