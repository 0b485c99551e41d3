import shutil

import openpyxl
import pytest

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType, row_of
from pediabench_lm.dataset.audit import Finding, audit_data, render_audit
from pediabench_lm.dataset.sources import DEMO_FOLDER, file_name

TOF, MC, PA, ES, CA = QuestionType


@pytest.fixture(scope="module")
def official_audit(official_folder):
    return audit_data(official_folder)


@pytest.fixture
def edited(tmp_path):
    """Audit a copy of the demo set in which one workbook has new cell values."""

    def audit(question_type, **cells):
        folder = shutil.copytree(DEMO_FOLDER, tmp_path / "我的 数据")
        workbook = openpyxl.load_workbook(folder / file_name(question_type))
        for cell, value in cells.items():
            workbook.active[cell] = value
        workbook.save(folder / file_name(question_type))
        return audit_data(folder)

    return audit


def pairs(workbook_audit, kind):
    return [
        (row_of(d.first), row_of(d.second)) for d in workbook_audit.duplicates if d.kind == kind
    ]


def test_the_demo_listing_names_the_edition_files_and_rows():
    listing = render_audit(audit_data())
    assert listing.startswith(f"Data audit. Edition: demo.\n{Message('demo')}\n")
    assert f"{DEMO_FOLDER / file_name(MC)} (38 questions, demo)" in listing
    assert "    options run together: 7, 34\n" in listing
    assert "  Duplicates: 1\n    30/39\n" in listing
    assert "a copy of the keyed option, which a repair removes: 12\n" in listing
    assert "Flagged" not in listing


def test_a_changed_key_turns_a_duplicate_into_a_conflict(edited):
    audit = edited(MC, D39="A")
    assert pairs(audit.workbooks[MC], "duplicate") == []
    listing = render_audit(audit)
    assert "  Conflicting keys: 1\n    30/39\n" in listing
    assert "Multiple Choice.xlsx (38 questions, modified)" in listing


@pytest.mark.parametrize(
    ("kind", "cells", "reason"),
    [
        (TOF, {"B2": "水痘会传染。（ 对 ）"}, "the key is written at the end of the stem"),
        (TOF, {"B2": "水痘会传染，对不对"}, None),
        (MC, {"B2": "致病的是哪种病毒？答案：Ｃ"}, "the key is written at the end of the stem"),
        (MC, {"B2": "哪种病毒感染时要补维生素C"}, None),
        (MC, {"B2": "检出麻疹病毒，病原是什么"}, "the stem names the keyed option and no other"),
        (MC, {"B2": "病原是麻疹病毒还是风疹病毒"}, None),
        (PA, {"C3": "细小病毒B19阳性的孩子感染了"}, "a blank names its own answer and no other"),
        (ES, {"B2": "怎么办？居家隔离", "C2": "居家隔离。"}, "the question quotes its reference"),
    ],
)
def test_leaks_are_found_in_any_workbook(edited, kind, cells, reason):
    leaks = edited(kind, **cells).workbooks[kind].leaks
    assert [leak.reason for leak in leaks if leak.row == 2] == ([reason] if reason else [])


def test_an_option_offered_twice_is_listed(edited):
    audit = edited(MC, C2="A.++\nB.+++\nC.麻疹病毒\nD.＋＋")
    assert audit.workbooks[MC].repeated_options == (Finding(2, "options A, D"),)


def test_official_duplicates_and_conflicts(official_audit):
    workbooks = official_audit.workbooks
    assert pairs(workbooks[MC], "duplicate") == [(1323, 1355), (1829, 1830), (3304, 3311)]
    assert [pair for w in workbooks.values() for pair in pairs(w, "conflict")] == [(3261, 3262)]
    assert pairs(workbooks[ES], "shared_reference") == [(422, 423), (581, 690)]
    assert workbooks[MC].repeated_options == (Finding(2382, "options C, E"),)


def test_official_leaks(official_audit):
    leaks = {kind: [leak.row for leak in w.leaks] for kind, w in official_audit.workbooks.items()}
    # MC 1340 and PA 823 mention their answers in passing, which no rule can tell from a leak.
    assert leaks[MC] == [407, 687, 694, 1340, 2518, 2522, 2577, 2579]
    assert [leaks[kind] for kind in (TOF, PA, ES, CA)] == [[], [823], [], []]


def test_flags_credited_to_rules_are_what_the_rules_find(official_audit):
    for audit in official_audit.workbooks.values():
        found = {later for _, later in pairs(audit, "duplicate")}
        found |= {row for pair in pairs(audit, "conflict") for row in pair}
        found |= {leak.row for leak in audit.leaks if "copy of the keyed option" in leak.reason}
        assert {flag.row for flag in audit.flags if "model-labelled" not in flag.reason} == found


def test_the_official_listing_has_the_flags_and_no_question_text(official_audit, official_folder):
    listing = render_audit(official_audit)
    assert listing.startswith("Data audit. Edition: official.\nNumbers")
    assert "    its key conflicts with another: 3261, 3262\n" in listing
    assert listing.replace(str(official_folder), "").isascii()


def test_a_modified_workbook_gets_no_official_flags(official_folder, tmp_path):
    for name in map(file_name, QuestionType):
        shutil.copyfile(official_folder / name, tmp_path / name)
    workbook = openpyxl.load_workbook(tmp_path / file_name(TOF))
    workbook.active.delete_rows(2)
    workbook.save(tmp_path / file_name(TOF))
    audit = audit_data(tmp_path)
    assert Message("modified") in render_audit(audit)
    assert audit.workbooks[TOF].flags == ()
    assert len(audit.workbooks[CA].flags) == 7
