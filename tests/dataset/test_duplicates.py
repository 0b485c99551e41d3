from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.core.records import Question, QuestionType, question_id, row_of
from pediabench_lm.dataset.duplicates import bare_text, find_duplicates, related_ids
from pediabench_lm.dataset.workbooks import load_questions

TOF, MC, PA, ES, CA = QuestionType
STEM = "一名幼儿误服了大半瓶退热糖浆，应当用哪种解毒药？"
CASE = "一名幼儿在奶奶家误服了大半瓶退热糖浆，两小时后被送到急诊室。"
DRUGS = ("纳洛酮", "乙酰半胱氨酸", "去铁胺", "亚甲蓝")
REFERENCE = "让孩子侧卧在安全的平面上，松开衣领，记下开始的时间，不往嘴里塞东西。"


def choice(stem=STEM, options=DRUGS, key="B"):
    return Question("", MC, None, stem, key, dict(zip("ABCDE", options, strict=False)))


def plain(kind, text, answer):
    return Question("", kind, None, text, answer)


def pairing(*pairs):
    blanks, answers = zip(*pairs, strict=True)
    return Question(
        "", PA, None, "\n".join(blanks), "\n".join(answers), {}, blanks, answers, answers
    )


def numbered(*questions):
    return [replace(q, id=question_id(q.type, row)) for row, q in enumerate(questions, 2)]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("选哪种药？（　　）", "选哪 种药", True),
        ("ＣＴ检查", "ct检查。", True),
        ("PaO<sub>2</sub>", "PaO_{2}", True),
        ("3∶1", "3：1", True),
        ("1.5mg", "15mg", False),
        ("3:1", "31", False),
        ("++", "+++", False),
        ("（+）", "（-）", False),
    ],
)
def test_bare_text_ignores_form_and_keeps_meaning(first, second, same):
    assert (bare_text(first) == bare_text(second)) is same


IRON, MORPHINE = ("误服铁剂后使用", "去铁胺"), ("误服吗啡后使用", "纳洛酮")
OVERLAPS = [
    (choice(), choice(f"{STEM}（ ）", DRUGS[::-1], "C"), "duplicate"),
    (choice(key="AB"), choice(STEM, DRUGS[::-1], "CD"), "duplicate"),
    (choice(), choice(STEM, DRUGS[::-1], "B"), "conflict"),
    (choice(), choice(STEM, (*DRUGS[:3], "阿托品"), "A"), "conflict"),
    (choice(), choice(STEM.replace("应当用", "该选")), "near_duplicate"),
    (choice(), choice(STEM, ("纳洛酮", "N-乙酰半胱氨酸", *DRUGS[2:])), "near_duplicate"),
    (choice(), choice(STEM.replace("退热", "补铁"), key="C"), None),
    (choice("哪项正确"), choice("哪项正确", ("仰卧", "俯卧", "侧卧", "半卧")), None),
    (plain(TOF, "婴儿应当仰卧睡觉。", "对"), plain(TOF, "婴儿应当仰卧睡觉", "错"), "conflict"),
    (plain(TOF, "婴儿应当仰卧睡觉。", "对"), plain(TOF, "婴儿应当俯卧睡觉", "错"), None),
    (pairing(IRON, MORPHINE), pairing(MORPHINE, IRON), "duplicate"),
    (pairing(IRON, MORPHINE), pairing((IRON[0], "纳洛酮"), (MORPHINE[0], "去铁胺")), "conflict"),
    (plain(ES, "抽搐时怎么办？", REFERENCE), plain(ES, "抽搐时怎么办", "侧卧。"), "duplicate"),
    (plain(ES, "抽搐时怎么办", REFERENCE), plain(ES, "怎样补铁", REFERENCE), "shared_reference"),
    (plain(ES, "孩子抽搐时家长怎么办", REFERENCE), plain(ES, "孩子腹泻时家长怎么办", "补液"), None),
    (plain(CA, CASE, REFERENCE), plain(CA, f"{CASE}请回答", f"一、{REFERENCE}"), "near_duplicate"),
]


@pytest.mark.parametrize(("first", "second", "kind"), OVERLAPS)
def test_overlaps_are_told_apart_in_either_order(first, second, kind):
    for questions in (numbered(first, second), numbered(second, first)):
        found = [(d.kind, d.first, d.second) for d in find_duplicates(questions)]
        assert found == ([(kind, *questions)] if kind else [])


OTHER_OPTIONS = ("血常规", "胸片", "肝功能", "脑电图")
LONG_ENDING = "值班医生问过病史并做完体格检查以后，打算抽血化验，此时最要紧的是看哪一个项目？"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((first, second) for first, second, kind in OVERLAPS if kind),
        (choice(f"{CASE}用何药？"), choice(f"{CASE}{LONG_ENDING}", OTHER_OPTIONS)),
        (choice(), choice("哪个能补充谷胱甘肽", ("乙酰半胱氨酸", *OTHER_OPTIONS), "A")),
        (choice(), choice("铁中毒选什么", key="C")),
        (plain(TOF, "婴儿应当仰卧睡觉。", "对"), plain(TOF, "婴儿应当俯卧睡觉", "错")),
        (pairing(IRON, MORPHINE), pairing(IRON, ("哮喘急性发作时雾化吸入的药物", "沙丁胺醇"))),
        (plain(ES, "抽搐时怎么办", REFERENCE), plain(ES, "热性惊厥的护理", f"退热。{REFERENCE}")),
    ],
)
def test_questions_that_hint_at_each_other_are_related(first, second):
    first, second = numbered(first, second)
    assert related_ids([first, second]) == {first.id: {second.id}, second.id: {first.id}}


def test_a_shared_verdict_relates_nothing():
    assert not any(related_ids(load_questions(TOF)).values())


@pytest.mark.parametrize("kind", QuestionType)
def test_the_demo_set_keeps_examples_for_few_shot(kind):
    related = related_ids(load_questions(kind))
    assert max(map(len, related.values())) <= 1


def test_no_questions():
    assert (find_duplicates([]), related_ids([])) == ([], {})


short_texts = st.text("甲乙丙 ，.1+", max_size=6)


@given(st.lists(st.builds(choice, short_texts, st.tuples(*[short_texts] * 3)), max_size=6))
def test_relations_are_mutual_and_cover_every_duplicate(questions):
    questions = numbered(*questions)
    related = related_ids(questions)
    for name, others in related.items():
        assert name not in others
        assert all(name in related[other] for other in others)
    assert all(d.second.id in related[d.first.id] for d in find_duplicates(questions))


def rows(listing):
    return {tuple(map(int, pair.split("/"))) for pair in listing.split()}


# Found independently, with difflib and by a model's reading.
KNOWN_PAIRS = {
    TOF: rows("77/78"),
    MC: rows("""
        180/181 299/389 323/597 324/595 325/596 366/2119 399/998 446/2873 462/2140 472/477 474/475
        481/482 483/489 487/497 495/542 496/560 499/2890 521/522 538/539 690/716 691/717 692/718
        693/719 709/743 710/744 805/810 905/907 921/922 1214/1370 1215/1371 1232/1342 1310/1346
        1311/1347 1312/1348 1313/1349 1314/1350 1323/1355 1352/1495 1360/1416 1361/1417 1362/1418
        1366/1410 1368/1411 1372/1432 1373/1434 1480/1481 1535/2733 1535/3004 1539/1540 1542/1690
        1554/1743 1661/1662 1669/1670 1737/1755 1747/1752 1756/1763 1780/1790 1781/1788 1829/1830
        1833/1938 1834/1947 1867/2042 1877/1886 1890/2043 1925/2004 1949/2722 1950/2723 1970/1971
        2050/2087 2052/2127 2092/2094 2152/2309 2269/2272 2271/2329 2284/2312 2290/2346 2368/2374
        2369/2375 2370/2377 2379/2382 2454/2459 2479/2630 2533/2571 2535/2536 2604/2625 2612/2702
        2628/2703 2629/2716 2631/2638 2645/2648 2646/2647 2673/2674 2692/2693 2727/2838 2733/3004
        2757/2926 2771/2934 2809/2857 2811/2858 2812/2847 2814/2848 2815/2849 2823/2843 2825/2859
        2826/2860 2827/2861 2828/2862 2830/2964 2831/2969 2832/2968 2937/2973 3014/3233 3016/3234
        3038/3237 3066/3183 3070/3095 3073/3114 3076/3078 3107/3189 3120/3210 3122/3211 3241/3269
        3245/3284 3261/3262 3280/3281 3304/3311 3335/3345 3353/3354 3361/3537 3366/3386 3381/3401
        3387/3484 3415/3558 3451/3495 3543/3544 3566/3567
    """),
    PA: rows("189/216 411/486 421/680 782/839 830/836"),
    ES: rows("371/372 422/423 581/690"),
    CA: rows("10/39 13/15 20/36 22/24 29/53 31/32 46/48"),
}


@pytest.mark.parametrize("kind", QuestionType)
def test_known_official_pairs_are_found_and_related(official, kind):
    questions = load_questions(kind)
    found, related = find_duplicates(questions), related_ids(questions)
    assert {(row_of(d.first), row_of(d.second)) for d in found} >= KNOWN_PAIRS[kind]
    assert all(d.second.id in related[d.first.id] for d in found)
    assert max(map(len, related.values())) < len(questions) / 5
