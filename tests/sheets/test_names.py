import pytest

from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.sheets.names import group_named, type_named


@pytest.mark.parametrize("group", Group)
def test_a_group_is_known_by_each_of_its_names(group):
    names = (group.chinese, group.chinese.removeprefix("儿科"), group.english, group.value.upper())
    assert {group_named(name) for name in names} == {group}


@pytest.mark.parametrize("kind", QuestionType)
def test_a_type_is_known_by_each_of_its_names(kind):
    assert {type_named(name) for name in (kind.chinese, kind.english, kind.label)} == {kind}


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("泌尿系统疾病", Group.DRnS),
        ("儿科急救", Group.ECC),
        ("内分泌与遗传代谢病", Group.EMD),
        ("小儿循环系统疾病", Group.DCS),
        ("儿童保健", Group.HCDA),
        ("新生儿与新生儿疾病", Group.ND),
        ("儿科疾病", None),
        ("呼吸与消化系统疾病", None),
    ],
)
def test_other_spellings_of_groups(name, group):
    assert group_named(name) is group
