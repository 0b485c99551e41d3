"""A sheet whose Chinese was lost on the way is refused with that cause, and never scored."""

import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.run_reader import read_sheet
from tests.support.runs import right_reply
from tests.support.sheets import KEY, authors_table, save_csv, save_jsonl, save_xlsx


def misread(right, wrong):
    return lambda text: text.encode(right).decode(wrong, "replace")


DAMAGE = {
    "question marks": lambda text: text.encode("ascii", "replace").decode(),
    "UTF-8 as GBK": misread("utf-8", "gbk"),
    "UTF-8 as GBK, by Excel": lambda text: misread("utf-8", "gbk")(text).replace("\ufffd", "?"),
    "UTF-8 as Western": misread("utf-8", "cp1252"),
    "UTF-8 as Mac Roman": misread("utf-8", "mac-roman"),
    "GBK as Western": misread("gbk", "latin-1"),
    "GBK as UTF-8": misread("gbk", "utf-8"),
}
CAUSE = "wrong encoding. Export it again"


def replies(kind, damage=str):
    return [[question.id, damage(right_reply(question))] for question in load_questions(kind)]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["tof", "pa", "es"])
def test_damaged_replies_of_one_type_are_refused(tmp_path, kind, damage):
    rows = [["id", "reply"], *replies("mc"), *replies(kind, DAMAGE[damage])]
    with pytest.raises(InputError, match=rf"a\.jsonl, line \d+: 模型回答 is .*{CAUSE}"):
        read_sheet(save_jsonl(tmp_path / "a.jsonl", rows))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("header", [None, ["type", "group", "key", "reply", "dc", "grade"]])
@pytest.mark.parametrize(("save", "name"), [(save_xlsx, "a.xlsx"), (save_csv, "a.csv")])
def test_a_damaged_header_or_type_names_the_same_cause(tmp_path, damage, header, save, name):
    rows = [[DAMAGE[damage](c) if isinstance(c, str) else c for c in r] for r in authors_table(1)]
    rows[0] = header or rows[0]
    with pytest.raises(InputError, match=CAUSE):
        read_sheet(save(tmp_path / name, rows))


def test_one_odd_reply_neither_earns_0_nor_stops_the_sheet(tmp_path):
    rows = [["id", "reply"], *replies("tof")]
    rows[3][1] = "?"
    run = read_sheet(save_csv(tmp_path / "a.csv", rows))
    assert [note.values["note"].code for note in run.provenance.notices] == ["sheet_reply_garbled"]
    assert list(run.provenance.failed) == [rows[3][0]] and rows[3][0] not in run.replies


def test_one_damaged_reference_is_never_shown_to_a_judge(tmp_path):
    rows = authors_table(5)
    rows[-1][KEY] = DAMAGE["UTF-8 as GBK"](rows[-1][KEY])
    with pytest.raises(InputError, match=f"正确回答 is .*{CAUSE}"):
        read_sheet(save_csv(tmp_path / "a.csv", rows))
