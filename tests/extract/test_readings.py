"""How evidence is weighed, and what a Reading says of it. The replies are model-written."""

import pytest

from pediabench_lm.extract.choice import read_choice
from pediabench_lm.extract.pairs import read_pairs
from pediabench_lm.extract.text import HEAD_LENGTH, TAIL_LENGTH
from pediabench_lm.extract.true_false import read_true_false

OPTIONS = dict(zip("ABCDE", ["麻疹", "风疹", "水痘", "猩红热", "幼儿急疹"], strict=True))
BLANKS, CANDIDATES = ["皮疹很痒的是（）。", "口腔有白斑的是（）。"], ["麻疹", "水痘"]

OVERRULED = {
    "another kind of answer": [
        ("正确答案：B\n易错答案：A", "B"),
        ("易错答案：A\n正确答案：B", "B"),
        ("答案：B\n常见错误答案：A", "B"),
        ("答案：B\n干扰答案：A", "B"),
        ("答案：B\n最有迷惑性的答案：A", "B"),
        ("B\n次优答案：A", "B"),
        ("答案：B\n易混淆选项：A", "B"),
        ("正确选项：B\n易错选项：A", "B"),
        ("答案：B。原答案A有误。", "B"),
        ("学生答案：A\n标准答案：B", "B"),
        ("答案：B\n很多考生的答案是A。", "B"),
        ("答案：B\n容易误选A。", "B"),
        ("答案：B\n解析：选择A的考生忽略了淋巴结。", "B"),
        ("答案：B\n（原题答案为A，有误）", "B"),
    ],
    "a draft": [
        ("初步答案：C。但出疹顺序不符，因此最终选B。", "B"),
        ("初步答案：C。但出疹顺序不符，应选B。", "B"),
        ("初步判断选C，但出疹顺序不符，故选B。", "B"),
        ("一开始我想选C，但仔细看应选B。", "B"),
        ("乍看答案是C，其实答案是B。", "B"),
        ("暂定答案：C\n核对后的答案：B", "B"),
        ("答案：C\n再看出疹顺序。\n最终答案：B", "B"),
        ("答案是C。综上所述，答案是B。", "B"),
        ("综上，选C。等等，出疹顺序不符，应该是B。", "B"),
        ("答案：C。不过出疹顺序不符，改选B。", "B"),
        ("答案是C。但是出疹顺序不符，答案应该是B。", "B"),
        ("答案是C。等等，重新考虑。我认为是B。", "B"),
        ("初步答案：C", "C"),
    ],
    "words that only look like a correction": [
        ("答案是B。选项A：不对，这是麻疹。", "B"),
        ("答案：B\n解析：有发热、皮疹，等等，应注意的是麻疹。", "B"),
        ("答案：B\n治疗上应纠正为碱性，首选水痘", "B"),
    ],
    "a supposition": [
        ("B. 风疹\n若有口腔黏膜斑，答案应为A。", "B"),
        ("B. 风疹\n如果有口腔黏膜斑，则选A。", "B"),
        ("风疹\n假如有口腔黏膜斑，答案就是A。", "B"),
        ("选B。如有口腔黏膜斑，应选A。", "B"),
        ("B\n有口腔黏膜斑时才选A。", "B"),
        ("答案：B。要是热退疹出，答案为E。", "B"),
        ("最可能是B。若热退疹出，最终答案应为E。", "B"),
    ],
    "a remark on the rest": [
        ("错误的选项为E：幼儿急疹。\n选项A、B、C、D都符合。", "E"),
        ("不正确的是E。A、B、C、D均正确。", "E"),
        ("不符合的选项是E。\n其余选项A、B、C、D都是正确的。", "E"),
        ("选项A、B、C、D都符合。\n错误的选项为E：幼儿急疹。", "E"),
        ("答案：E\n正确的选项是A、B、C、D。", "E"),
        ("答案：B（A、C不对）", "B"),
        ("B（而非A）", "B"),
        ("答案：B\n因此，A、C、D、E是错误的。", "B"),
        ("B. 风疹\n综上，错误的是A、C、D、E。", "B"),
    ],
    "a contradiction": [
        ("答案是A。答案是B。答案是C。答案是D。", None),
        ("答案：A\n答案：B\n答案：C\n答案：D", None),
        ("正确答案是A。\n正确答案是B。\n正确答案是C。\n正确答案是D。", None),
        ("所以选A。所以选B。所以选C。所以选D。", None),
        ("A. 麻疹\n理由：耳后淋巴结肿大，因此答案是B。", None),
        ("答案是B。因此答案是C。", None),
    ],
}


@pytest.mark.parametrize(("reply", "given"), [c for kind in OVERRULED.values() for c in kind])
def test_choice_evidence_is_weighed(reply, given):
    reading = read_choice(reply, OPTIONS)
    assert reading.answer == given
    assert (reading.rule == "conflict") == (given is None)


@pytest.mark.parametrize(
    "stem", ["下列哪项不是病毒感染", "下列说法错误的是", "以下都是病毒感染，除了"]
)
def test_the_one_called_wrong_answers_a_question_that_asks_for_it(stem):
    reply = "错误的选项为E：幼儿急疹。\n选项A、B、C、D都符合。"
    assert read_choice(reply, OPTIONS, question=stem).answer == "E"


@pytest.mark.parametrize(
    ("reply", "given"),
    [
        ("答案：B、D（A、C不对）", "BD"),
        ("答案：BD（AC错误）", "BD"),
        ("答案：B、D（A不对）", "BD"),
        ("B、D【A、C可排除】", "BD"),
        ("答案：B、D；A、C不对", "BD"),
        ("答案：B、D，而A、C均不符合", "BD"),
        ("答案：B、D (A和C是干扰项)", "BD"),
        ("(B)(D)", "BD"),
        ("答案：A\n答案：B\n答案：C\n答案：D", None),
        ("答案：A、B、D。等等，A不对。答案：B、D", "BD"),
    ],
)
def test_multi_select_evidence_is_weighed(reply, given):
    assert read_choice(reply, OPTIONS, multi=True).answer == given


@pytest.mark.parametrize(
    ("reply", "given"),
    [
        ("是的，错误。", "错"),
        ("是的。不对。", "错"),
        ("好的，错。", "错"),
        ("没错，是错的。", "错"),
        ("对，这句话是错误的。", None),
        ("是的，正确。", "对"),
        ("是的。麻疹经呼吸道传播。", "对"),
        ("判断正确。麻疹经呼吸道传播。", "对"),
        ("判断错误。麻疹经呼吸道传播。", "错"),
        ("回答正确，麻疹经呼吸道传播。", "对"),
        ("麻疹经呼吸道传播。判断正确。", "对"),
        ("说法正确。", "对"),
        ("此判断不正确。", "错"),
        ("正确答案：对\n易错答案：错", "对"),
        ("初步判断：对。但潜伏期不符，最终答案：错。", "错"),
        ("对\n若改为消化道传播，答案应为错。", "对"),
        ("错。改为“呼吸道”后，这句话才是正确的。", "错"),
        ("这句话的前半部分是正确的。后半部分是错误的。因此整句话错误。", "错"),
        ("错误。\n更正：麻疹经呼吸道传播。更正后的说法是正确的。", "错"),
        ("该命题为假。", "错"),
        ("并非如此。", "错"),
        ("我会回答“错”。", "错"),
        ("答案：对\n答案：错", None),
        ("对。综上，这句话是错误的。", "错"),
    ],
)
def test_true_false_evidence_is_weighed(reply, given):
    assert read_true_false(reply).answer == given


@pytest.mark.parametrize(
    ("reply", "whole", "cut_off"),
    [
        ("A选项不正确，疹退后无脱屑。B选项", None, None),
        ("A不对。B不对。C", None, None),
        ("A错误。B正确。", "B", None),
        ("耳后淋巴结肿大常见于风疹", "B", None),
        ("最可能的是B", "B", None),
        ("最可能的是B。因为耳后", "B", "B"),
        ("选项C正确，因为皮疹", "C", "C"),
        ("B", "B", "B"),
        ("B. 风", "B", "B"),
        ("答案：B", "B", "B"),
    ],
)
def test_a_cut_off_choice_counts_only_if_it_was_said_outright(reply, whole, cut_off):
    assert read_choice(reply, OPTIONS).answer == whole
    assert read_choice(reply, OPTIONS, cut_off=True).answer == cut_off


def test_other_cut_off_replies():
    assert read_true_false("应当隔离，正确").answer == "对"
    assert read_true_false("应当隔离，正确", cut_off=True) == (None, "cut_off", None)
    assert read_true_false("错。因为", cut_off=True).answer == "错"
    candidates = ["水痘", "水痘肺炎"]
    assert read_pairs("1. 水痘肺炎\n2. 水痘", BLANKS, candidates)[0] == ["水痘肺炎", "水痘"]
    cut_off = read_pairs("1. 水痘\n2. 水痘", BLANKS, candidates, cut_off=True)
    assert cut_off[0] == ["水痘", None]


def choice(reply):
    return read_choice(reply, OPTIONS, question="患儿低热，C反应蛋白正常，最可能的诊断是")


def pairs(reply):
    return read_pairs(reply, BLANKS, CANDIDATES)[1]


@pytest.mark.parametrize(
    ("read", "marked", "rule"),
    [
        (choice, " ⟦C⟧。", "alone"),
        (choice, "**⟦Ｃ．水痘⟧**", "alone"),
        (choice, "⟦C. 水痘⟧\n理由：C项有疱疹。", "opening"),
        (choice, "C项有疱疹吗？有。\n\n**答案：** ⟦Ｃ⟧", "declared"),
        (choice, "<think>答案是C</think>答案是⟦C⟧", "declared"),
        (choice, "患儿低热，C反应蛋白正常，最可能的诊断是⟦（C）⟧", "described"),
        (choice, "有疱疹。$\\boxed{⟦C⟧}$", "declared"),
        (choice, "排除麻疹，最可能的是⟦水痘⟧。", "described"),
        (choice, "A错误，B错误，⟦C⟧正确，D错误", "reviewed"),
        (choice, "疱疹常见于⟦水痘⟧。", "described"),
        (choice, "答案是⟦A。答案是B⟧。", "conflict"),
        (choice, "有疱疹。\n" * (HEAD_LENGTH + TAIL_LENGTH) + "答案：⟦C⟧", "declared"),
        (read_true_false, "**⟦錯誤⟧**。", "alone"),
        (read_true_false, "是的，⟦错误⟧。对症治疗。", "opening"),
        (read_true_false, "对症治疗。\n⟦答案：对⟧", "declared"),
        (read_true_false, "应隔离。⟦这句话不对⟧。", "described"),
        (pairs, "好的。\n1. ⟦水痘\n2. 麻疹⟧\n理由：略", "by_number"),
        (pairs, "[['皮疹很痒的是', '⟦水痘'], ['口腔有白斑的是', '麻疹⟧']]", "by_question"),
        (pairs, "⟦水痘\n麻疹⟧", "by_order"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_reading_names_its_rule_and_its_place_in_the_reply(read, marked, rule):
    reading = read(marked.replace("⟦", "").replace("⟧", ""))
    assert (reading.rule, reading.span) == (rule, (marked.index("⟦"), marked.index("⟧") - 1))
