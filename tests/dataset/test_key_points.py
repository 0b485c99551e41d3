import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.core.records import JUDGED_TYPES
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.key_points import MOST_POINTS, key_points
from pediabench_lm.dataset.workbooks import load_questions


@pytest.mark.parametrize(
    "marked",
    [
        "肺炎。",
        "多饮水，勤测体温。",
        "保暖；|喂养。",
        "多饮水，|勤测体温，|按时服药。",
        "若体温升高，多饮水，|勤测体温，|按时服药。",
        "先吸氧。|再补液。但不可过快。|最后复查。",
        "补液（先快；后慢。）。|复查。",
        "处理：（1）吸氧。监测血氧。|（2）补液。",
        "本病常见。|处理如下。①吸氧|②补液",
        "⑴ 吸氧\n|⑵ 补液\n|⑷ 复查",
        "1.每次2.5mg。|2.每日3次，分1、2、3级。",
        "1.查T_3、T_4、血糖。\n|2，复查。",
        f"（1）预防\n{'勤洗手' * 50}。|{'常通风' * 50}。|（2）治疗。",
        "1)吸氧\n|2)补液",
        "一、诊断：肺炎。\n|二、治疗：（1）吸氧；|（2）补液。",
        "甲法：（1）吸氧。|（2）补液。|乙法：（1）保暖。|（2）喂养。",
        "符合①、②即可：①发热。|②咳嗽。",
        "白细胞(12)偏高。|血小板(90)偏低。",
    ],
)
def test_a_reference_is_split_where_it_is_marked(marked):
    assert key_points(marked.replace("|", "")) == tuple(map(str.strip, marked.split("|")))


def test_a_very_long_list_is_joined_into_fewer_points():
    assert len(key_points("".join(f"（{n}）查体。" for n in range(1, 41)))) == MOST_POINTS


def is_whole(reference):
    points = key_points(reference)
    return (
        all(points)
        and len(points) <= MOST_POINTS
        and "".join("".join(points).split()) == "".join(reference.split())
    )


PIECES = [
    *"。；，：\n （）①②⑴⑵但",
    "（1）",
    "（2）",
    "1.",
    "2.",
    "一、",
    "二、",
    "吸氧",
    "补液" * 70,
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join).filter(str.strip))
def test_no_text_is_lost_and_no_point_is_empty(reference):
    assert is_whole(reference)


def test_the_official_references_are_split_as_stored_verdicts_expect(official):
    """When this fails, the change needs a new rubric: marks name the points by their places."""
    references = [question.answer for kind in JUDGED_TYPES for question in load_questions(kind)]
    assert all(map(is_whole, references))
    assert fingerprint(list(map(key_points, references)))[:12] == "48aec226da2c"
