import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.dataset.options import LABELS, repair_choice

THREE = {"A": "甲", "B": "乙", "C": "丙"}


@pytest.mark.parametrize(
    ("cell", "options", "repair"),
    [
        ("A.甲\n\u3000B. 乙\n\nC．丙\n", THREE, None),
        ("Ａ．甲\nＢ．乙\nＣ．丙", THREE, None),
        ("A.甲B .乙 C.\n丙", THREE, "options run together"),
        ("A甲\nB乙\nC丙", THREE, "label without a separator"),
        ("A.甲\nB。乙\nC，丙", THREE, "label with another separator"),
        ("A.甲\nb.乙\nC.丙", THREE, "lower-case label"),
        ("A.甲\nC.丙", {"A": "甲", "C": "丙"}, "label skipped"),
        ("A.甲\n乙\nB.oral\nsalts", {"A": "甲乙", "B": "oral salts"}, "wrapped option"),
        ("A.3A.甲\nB.乙\nC.丙", THREE, "label repeated in its option"),
        ("A.甲\nB.补维生素C、铁\nC.丙", THREE | {"B": "补维生素C、铁"}, None),
        ("A.甲\nB.维生素C.铁", {"A": "甲", "B": "维生素C.铁"}, None),
        ("A.先做\nB超\nB.乙", {"A": "先做B超", "B": "乙"}, "wrapped option"),
        ("A.甲\nB.复查\nCRP", {"A": "甲", "B": "复查CRP"}, "wrapped option"),
    ],
)
def test_layouts(cell, options, repair):
    choice = repair_choice("题干", cell)
    assert (choice.stem, choice.options) == ("题干", options)
    assert choice.repairs == ((repair,) if repair else ())


def test_a_stems_tail_goes_back_to_the_stem():
    choice = repair_choice("血钠125mmol/", "L.应诊断为\nA.甲\nB.乙\nC.丙")
    assert (choice.stem, choice.options) == ("血钠125mmol/L.应诊断为", THREE)


def test_only_a_labelled_copy_of_the_last_option_leaves_the_stem():
    cell = "A.甲\nB.乙\nC.丙"
    assert repair_choice("题干\nC. 丙", cell).stem == "题干"
    assert repair_choice("题干提到丙", cell).stem == "题干提到丙"


@pytest.mark.parametrize("cell", ["A.甲\nB.乙\nB.丙", "A.甲\nC.丙\nB.乙"])
def test_a_repeated_or_misplaced_label_is_noticed(cell):
    assert repair_choice("", cell).stray_label in ("B", "C")


@given(
    st.lists(st.text("咳嗽发热皮疹12%+", min_size=1, max_size=8), min_size=2, max_size=10),
    st.sampled_from(["\n", "\n\n", "", " ", "\n\u3000"]),
    st.sampled_from([".", ". ", " .", "．"]),
)
def test_options_survive_any_layout(texts, between, separator):
    options = dict(zip(LABELS, texts, strict=False))
    cell = between.join(f"{label}{separator}{text}" for label, text in options.items())
    assert repair_choice("题干", cell).options == options


@given(st.text("ABCDLab.。、()\n 维生素1", max_size=60))
def test_any_cell_gives_labels_in_order(cell):
    labels = list(repair_choice("题干", cell).options)
    assert labels == sorted(set(labels) & set(LABELS))
