from dataclasses import replace

import pytest
from rich.cells import cell_len

import pediabench_lm as pb
from pediabench_lm.comparison.outputs import (
    ComparisonDocument,
    render_calibration,
    render_comparison,
    write_comparison,
)
from pediabench_lm.comparison.results import results_markdown, results_of
from pediabench_lm.core.formats import read_document
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import WEIGHTED_TYPES, Group, JudgeIdentity, QuestionType, Reply
from tests.support.command import pediabench
from tests.support.reports import hostile_run, sheet_records, with_provenance, workbook_text
from tests.support.runs import sample_of, scripted_run, write_folder


def rows_named(text, name):
    return [
        line.split(name)[1].split() for line in text.splitlines() if line.startswith(f"  {name}")
    ]


def test_a_significant_difference_names_the_higher_run():
    comparison = pb.compare([scripted_run("weak", 0), scripted_run("strong", 1)])
    text = render_comparison(comparison)
    assert "Objective total, and its gain over weak [demo set, ungraded, unweighted" in text
    assert "strong minus weak\n" in text
    scores, difference = rows_named(text, "Multiple choice (MC)")
    assert scores[::2] == ["0.0", "100.0"]
    assert difference[1] == "+100.00"
    assert difference[-1] == "higher"
    assert rows_named(text, "Essay (ES)") == [["ungraded", "ungraded"]]
    ids = comparison.pairs[0].differences.questions
    assert f"differ: {len(ids)} ({ids[0]}, " in text
    assert "NOT COMPARABLE" not in text


def test_ten_checkpoints_fit_on_a_screen_or_two_and_name_the_group_that_got_worse(
    official, tmp_path
):
    run = scripted_run(types=[QuestionType.MC])
    forgotten = {q.id: Reply("") for q, _ in run.answers() if q.group is Group.ND}
    folders = [tmp_path / str(step) for step in range(10)]
    for step, folder in enumerate(folders):
        model = ModelInfo(name=f"/runs/a/step-{step}")
        replies = run.replies | (forgotten if step in (0, 9) else {})
        write_folder(
            sample_of(with_provenance(replace(run, replies=replies), model=model), 400), folder
        )
    finished = pediabench("compare", *folders, "--baseline", folders[3])
    assert len(finished.out.splitlines()) < 75
    assert "/runs/a" not in finished.out and "Learning curve" in finished.out
    for name in ("step-0", "step-9"):  # before and after the baseline
        overview, _, _, worse = rows_named(finished.out, name)
        _, _, gain, low, _, high, p, verdict = overview
        assert verdict == "lower" and float(low) < float(gain) < float(high) < 0
        assert float(p.lstrip("<")) < 0.05
        assert worse[:2] == ["ND", "Neonatal"]
    assert rows_named(finished.out, "step-3")[0][-1] == "baseline"
    assert len(rows_named(finished.out, "step-4")) == 3
    assert "can show a change of about" in finished.out


@pytest.mark.parametrize(
    ("names", "order"),
    [
        ("base out/checkpoint-1000 out/checkpoint-500", [0, 2, 1]),
        ("step-1 step-2", [0, 1]),
        ("base step-1", None),
        ("qwen-7b qwen-14b", None),
        ("a/step-1 b/step-2", None),
        ("step-1 step-2 gpt-4o", None),
    ],
)
def test_only_checkpoints_of_one_training_make_a_learning_curve(names, order):
    names = names.split()
    runs = [scripted_run(name, types=[QuestionType.TOF], limit=2) for name in names]
    text = render_comparison(pb.compare(runs))
    assert ("Learning curve" in text) == bool(order)
    curve = text.partition("Learning curve")[2]
    assert sorted(range(len(names)), key=lambda n: curve.find(names[n])) == order or not order


def test_incomparable_runs_are_flagged_above_their_differences(tmp_path):
    comparison = pb.compare([scripted_run("a", graded=True, limit=3), scripted_run("b", limit=2)])
    workbook = workbook_text(write_comparison(comparison, tmp_path)[1])
    for text in (render_comparison(comparison), workbook):
        words = ("NOT COMPARABLE", "Different questions", "Different grading", "[not comparable]")
        places = [text.index(word) for word in words]
        assert places == sorted(places)


def test_two_judges_give_no_gain_in_the_total():
    runs = [scripted_run(name, graded=True, limit=2) for name in ("one", "other")]
    runs[1] = with_provenance(runs[1], judge=JudgeIdentity("people"))
    details, _, overview = render_comparison(pb.compare(runs)).partition("its gain over")
    assert len(rows_named(details, "Essay (ES)")) == 1  # the scores, and no difference
    assert "The groups' differences cover ToF, MC and PA." in details
    assert rows_named(details, "Objective total")[1][-1] == "significant"
    assert rows_named(overview, "other")[0][2:] == ["not", "comparable"]


def test_a_type_with_many_failed_calls_is_not_called_ungraded():
    whole = scripted_run("whole", types=WEIGHTED_TYPES)
    lost = [question for question, _ in whole.answers(QuestionType.TOF)[:5]]
    failing = whole.without({question.id for question in lost}).with_failed(lost)
    comparison = pb.compare([whole, failing], labels=["whole", "failing"])
    for text in (render_comparison(comparison), results_markdown(results_of(comparison), "en")):
        assert Message("only_a_range") in text and "ungraded" not in text


def test_runs_with_nothing_in_common_say_so():
    runs = [scripted_run(kind.label, types=[kind]) for kind in (QuestionType.MC, QuestionType.CA)]
    assert "No graded question is in both runs." in render_comparison(pb.compare(runs))


def test_many_runs_with_hostile_names_fit_the_terminal():
    runs = [hostile_run(), *(scripted_run("模型" * 40 + name, limit=1) for name in "abc")]
    lines = render_comparison(pb.compare(runs)).split("\n")
    assert max(map(cell_len, lines)) <= 100
    assert all(line.isprintable() for line in lines)


@pytest.mark.slow
def test_the_files_list_every_differing_question(tmp_path):
    runs = [scripted_run("a", limit=6), scripted_run("b", limit=6), scripted_run("c", limit=3)]
    comparison = pb.compare(runs)
    json_path, workbook, *_ = write_comparison(comparison, tmp_path)
    document = read_document(ComparisonDocument, json_path)
    assert [run.report for run in document.runs] == [run.card for run in comparison.runs]
    pairs = [(pair.first, pair.second, pair.comparable) for pair in document.pairs]
    assert pairs == [("a", "b", True), ("a", "c", False), ("b", "c", False)]

    records = sheet_records(workbook, "Questions")
    assert records
    assert records.keys() == {key for pair in document.pairs for key in pair.differences.questions}
    for label, run in zip("abc", comparison.runs, strict=True):
        grades = {grade.question.id: grade for grade in run.grades}
        for key, record in records.items():
            grade = grades.get(key)
            assert record[f"{label}: points"] == (grade and grade.points)
            assert record[f"{label}: outcome"] == (grade.outcome if grade else "missing")
            if grade and not key.startswith("pa-"):
                assert record[f"{label}: reading"] == grade.reading


def test_the_panel_and_its_levels_stand_beside_the_papers():
    skills = {"甲": 1, "乙": 1, "丙": 0}
    runs = [scripted_run(*model, types=WEIGHTED_TYPES, limit=10) for model in skills.items()]
    rows = [line.split() for line in render_calibration(pb.calibrate(runs)).splitlines()]
    assert ["甲", "100.0"] in rows
    assert ["丙", "0.0"] in rows
    assert ["Simple", "0.5", "0", "19", "0", "534"] in rows
    assert ["Normal", "1", "10", "143", "10", "1,360"] in rows
