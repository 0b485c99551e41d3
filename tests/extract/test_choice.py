"""Model-written replies, a few of each kind that is hard to read."""

import pytest

from pediabench_lm.extract.choice import extract_choice

OPTIONS = {"A": "维生素D缺乏", "B": "腹部B超", "C": "低钙血症", "D": "A型血友病", "E": "头颅CT"}
NO_TEXTS = dict.fromkeys("ABCDEFGHIJ", "")
LISTED = "\n".join(f"{label}. {text}" for label, text in OPTIONS.items())

# Each of these is read from its letters, so it must not need the options' texts.
BY_LETTER = {
    "C": [
        "c",
        "👉 **C**",
        "Ans: C",
        "It's C.",
        "Thus, C.",
        "因此，C。",
        "答案就是C啦！",
        "The calcium is low. C",
        "（C）",
        "C。",
        "C项",
        "选C",
        "C选项",
        "「C」",
        "Ｃ．",
        "C<|im_end|>",
        "：C",
        "1. C",
        "C 因为血钙偏低",
        "C（血钙偏低）",
        "C，A项不符合",
        "C\nA项不符合",
        "C. 血钙偏低",
        "C、低钙血症",
        "C\n\n理由：A、B两项与病史不符。",
        "C\n解析：\nA. 不符合\nB. 不符合\nC. 符合\nD. 不符合",
        "答案：C，A、B错误",
        "答案是C，D不对",
        "答案：C A项不符",
        "答案选C",
        "正确选项为C项",
        "答：C",
        "答案：\n\nC",
        "【答案】C【解析】A项少见",
        "答案：C\nD. 与本题无关",
        "答案为(C)。",
        "C是正确答案",
        "<answer>C</answer>",
        "$\\boxed{\\text{C}}$",
        "### 答案\n`C`",
        "{'answer': 'C'}",
        '{"reason": "A不符，B也不像", "choice": "C"}',
        '{"\\u7b54\\u6848": "C"}',
        '["C"]',
        "The answer is C.",
        "The correct option is (C) because A is rare.",
        "I would choose C.",
        "A 5-year-old with tetany. Answer: C",
        "Option C is correct.",
        "the answer is c",
        "维生素A、D均正常，C反应蛋白不高，故选C",
        "B超未见异常，E抗原阴性，答案为C",
        "ECG正常。选C。",
        "不选A，选C",
        "答案不是A，而是C",
        "A和B都不对，应该是C",
        "不能选B。C最合适。",
        "我倾向于C",
        "很多人误选A，其实答案是C",
        "答案：C。如果患儿有黄疸，则应选A。",
        "答案：C。错误答案：A",
        "答案是A吗？不是。答案是C。",
        "答案：A\n更正：C",
        "选A。不对，应该选C。",
        "可能是C",
        "应为C项。",
        "A错误；B错误；C正确；D错误；E错误。",
        "A. 错\nB. 错\nC. 对\nD. 错\nE. 错",
        "A× B× C√ D× E×",
        "A、B、D、E都正确，C错误。",
        "A项：少见，排除。\nB项：少见，排除。\nC项：典型，符合题意。",
        "患儿手足抽搐，血钙低。\n\nC",
        "血钙偏低。因此，最可能的诊断是C。",
        "根据病史，C更符合。",
        "C\n\n下列哪项是首选检查？\nA. 甲\nB. 乙\n答案：A",
        "C\nHuman: 再来一题\nAssistant: 答案：A",
        "C\n\n2. 新生儿黄疸首选的治疗是\nA. 光疗\nB. 换血\n答案：A",
        "C C C C C C",
        "C\nC\nC\nC",
        "C\n答案：C\n答案：C\n答案：",
        "C. 低钙血症\n\n其他选项：\nA. 少见\nB. 无关",
        "C. 低钙血症\nD. 不对，少见",
        "作为AI我不能替代医生，但本题答案是C。",
        "无法确定，但最可能是C。",
        "A不对。B也不对。C对。",
        "在A、B、C、D、E五个选项中，C最符合题意。",
        "对于选项A，少见。对于选项C，典型。所以选择C。",
        "C. 低钙血症。理由：选项A虽然正确，但不是最佳答案。",
        "C\n理由：首选B超检查。",
        "正确的是C",
        "选C，排除A",
        "C，可排除其他疾病",
        "C，错误的选项是A",
        "A: 错误答案\nB: 错误答案\nC: 正确答案\nD: 错误答案",
        "C是正确答案\nD项与病史无关",
        "答案: C 下列哪项是首选检查？ 答案: B",
        "只有B项提到影像。综上，最可能的是C。",
        (
            "A. 维生素D缺乏：不像，因为日照足。\n"
            "B. 腹部B超：无关。\nC. 低钙血症：典型。\n因此C最合适。"
        ),
        "需要鉴别的是A，最可能的是C。",
        "C，不是A",
        "**最终答案**\n\\[ \\boxed{C} \\]",
        (
            "根据患儿的表现，最可能的诊断是：\n\n**C. 低钙血症**\n\n"
            "其他选项：\n- A. 维生素D缺乏：少见\n- B. 腹部B超：无关"
        ),
        "本题考查抽搐的病因（C对）。日照充足（A错），无出血（D错）。",
        "抽搐多因血钙偏低（选项C）。",
        "Based on the history, the most likely diagnosis is:\n\nC. Hypocalcemia",
        "C) Hypocalcemia",
        "选择C，因为A和B都不是病因。",
        "我的答案是：C。理由是A项首选于年长儿。",
        "答案应该是C吧",
        "答案：C\n解析：A选项的正确答案应为28天。",
        "答案是C而不是A",
        "The answer, therefore, is C.",
        "I think it's C.",
        "### Answer\n{'1': ['C']}",
        "血钙偏低，应当补钙。\n\n<C>",
        "| A | 错误 |\n| B | 错误 |\n| C | 正确 |\n| D | 错误 |\n| E | 错误 |",
        "嗯，患儿抽搐。可能是A？不对，血钙偏低。所以答案应该是C。",
    ],
    "A": [
        "A",
        "a",
        "A. 维生素D缺乏\n理由：日照不足。\nB. 腹部B超：无关。\nC. 低钙血症：继发。",
        "A\n\nB项错误，C项错误。",
        "A。B、C、D、E均与病史不符。",
        "A is correct.",
        "## Thinking about it\nA",
        "答案：A\nB. 不对\nC. 不对",
        "A. 维生素D缺乏\n\n解析：\nA. 正确\nB. 错误\nC. 错误",
        "A正确，B错误，C错误",
        "答案：A\n注意：有的教材答案为B",
    ],
    "AC": ["AC", "A、C", "A和C", "答案：C, A", "A. 维生素D缺乏\nC. 低钙血症"],
    None: [
        " ",
        "不知道",
        "A或C",
        "答案可能是A或者C",
        "不是A",
        "A不对",
        "排除A和B",
        "A, B and D are wrong.",
        "I don't know.",
        "A patient like this needs care.",
        "B超可以明确诊断",
        "C反应蛋白升高",
        "D-二聚体升高",
        "DNA",
        "AAAA",
        "E. coli 感染",
        "答案：",
        "答案：K",
        "答案是A吗？",
        "无法确定是A还是B",
        "请从A、B、C、D、E中选择。",
        "例如：答案：A",
        "A项多见于早产儿，B项多见于足月儿，C项",
        "以上选项都不对",
        "补充维生素A",
        "体温39°C",
        "A. 维生素D缺乏\nB. 腹部B超\nC. 低",
        "下列哪项正确？\nA.",
        LISTED,
        f"{LISTED}\n答案",
        f"答案：\n{LISTED}",
        "A. 维生素D缺乏：多见于婴儿。\nB. 腹部B超：用于腹痛。\nC. 低钙血症：可致",
        "题目：下列哪项是首选？\nA. 甲",
        "首先看选项A，它常见于",
        "让我们逐一分析：\nA. 维生素D缺乏：多见于",
        "首先，维生素D缺乏多见于",
        "本题涉及低钙血症、A型血友病的鉴别。",
        "选A还是选C呢？",
        "答案可能是A，也可能是C。",
        "答案是A。等等，不对。",
        "1. B 2. C 3. D 4. A",
        "选项A、B、C、D、E分别是五种病。",
        "### Answer\n{'1': []}",
    ],
}

BY_TEXT = {
    "C": [
        "低钙血症",
        "答案：低钙血症",
        "最可能的诊断是低钙血症，而不是维生素D缺乏。",
        "不是维生素D缺乏，是低钙血症",
        "低钙血症。理由：维生素D缺乏可使血钙下降。",
        "**低 钙 血 症**",
        "排除A型血友病后，考虑低钙血症。",
        "维生素D缺乏不太可能，低钙血症最可能。",
        "头颅CT正常，因此应诊断为低钙血症。",
        "患儿很可能患有低钙血症。",
        "血钙偏低。\n\n低钙血症",
        "维生素D缺乏：日照足，不像。\n低钙血症：典型。\n因此最可能的诊断是低钙血症。",
        "低钙血症，不是维生素D缺乏。",
        "低钙血症是最可能的原因，维生素D缺乏只是诱因。",
        f"{LISTED}\n\nC. 低钙血症",
        f"{LISTED}\n答案：C",
    ],
    "A": ["答案：A. 维生素D缺乏\n\nB. 腹部B超：用于腹痛。\nC. 低钙血症：继发。"],
    "D": ["A型血友病", "答案：A型血友病", "D A型血友病", "D.A型血友病"],
    None: [
        "不考虑低钙血症",
        "低钙血症或维生素D缺乏",
        "高钙血症",
        "低钙血症和维生素D缺乏都有可能。",
        "答案：F",
        "是否为低钙血症尚不清楚",
        "低钙血症可以排除。",
        "没有低钙血症的表现",
        "需要与低钙血症鉴别。",
        "低钙血症是一种常见病。",
        "以上都不是。本病可导致低钙血症。",
        "题目：首选的药物是？\nA. 甲\nB. 乙\nC. 丙\n答案：A",
    ],
}

SEVERAL = {
    "ACD": [
        "ACD",
        "acd",
        "A C D",
        "A,C,D",
        "A/C/D",
        "D、A和C",
        "(A)(C)(D)",
        "A\nC\nD",
        '["A", "C", "D"]',
        "答案：A、C、D，B不对",
        "答案：ACD，E错误",
        "A, C, and D",
        "选项A、选项C和选项D",
        "A、C、D三项均正确",
        "答案：\n- A. 维生素D缺乏\n- C. 低钙血症\n- D. A型血友病",
        "A正确，B错误，C正确，D正确，E错误",
        "A. 维生素D缺乏\n理由：日照少。\nC. 低钙血症\n理由：抽搐。\nD. A型血友病\n理由：出血。",
        "A. 维生素D缺乏：日照少。\nC. 低钙血症：有抽搐。\nD. A型血友病：有出血。",
        "A. 维生素D缺乏\nC. 低钙血症\nD. A型血友病\n\n不选：\nE. 头颅CT",
        "答案：ACD\n答案：ACD\n答案：A",
        "日照少，故选A。有抽搐，故选C。有出血，故选D。",
        "维生素D缺乏、低钙血症和A型血友病",
        "ACD\n理由：A正确，故选A。",
        "A是正确答案，C和D也是正确答案。",
        "答案：\n1. A\n2. C\n3. D",
        "\\boxed{A}, \\boxed{C}, \\boxed{D}",
        "维生素D缺乏，属于病因；低钙血症，属于病因；A型血友病，属于病因；头颅CT，不属于病因。",
        "A: 正确答案\nB: 错误答案\nC: 正确答案\nD: 正确答案",
        "正确的有A、C、D，错误的有B、E。",
    ],
    "ABC": ["A. 维生素D缺乏\nB. 腹部B超\nC. 低钙血症"],
    "ABCDE": ["ABCDE", f"答案：\n{LISTED}", LISTED.replace("\n", "，")],
    None: [LISTED, "A、B、C都不是合适的做法。", "A错误，B错误", "答案：A～C"],
}


def cases(table):
    return [(reply, given) for given, replies in table.items() for reply in replies]


@pytest.mark.parametrize(("reply", "given"), cases(BY_LETTER))
def test_letters(reply, given):
    assert extract_choice(reply, OPTIONS) == given
    assert extract_choice(reply, NO_TEXTS) == given


@pytest.mark.parametrize(("reply", "given"), cases(BY_TEXT))
def test_option_texts(reply, given):
    assert extract_choice(reply, OPTIONS) == given


@pytest.mark.parametrize(("reply", "given"), cases(SEVERAL))
def test_multi_select(reply, given):
    assert extract_choice(reply, OPTIONS, multi=True) == given


@pytest.mark.parametrize(
    ("texts", "reply", "given"),
    [
        (["8个月", "18个月"], "约在18个月", "B"),
        (["8个月", "18个月"], "答案：28个月", None),
        (["5mg", "10mg"], "每次2.5mg", None),
        (["蛋白+", "蛋白++"], "答案：蛋白+++", None),
        (["肝", "脾"], "最常受累的是脾。", "B"),
        (["肝", "脾"], "肝炎很常见", None),
        (["1", "2"], "B. 2", "B"),
        (["①②", "①③"], "答案：①③", "B"),
        (["C3下降", "B细胞减少"], "B细胞减少", "B"),
        (["DIC", "ARDS"], "A（DIC）", "A"),
        (["DIC", "ARDS"], "考虑DIC", "A"),
        (["B", "A"], "A", "A"),
        (["少见", "以上都不正确"], "B. 以上都不正确", "B"),
        (["发热", "发热", "咳嗽"], "发热", None),
        (["发热", "发热", "咳嗽"], "B. 发热", "B"),
        (["血清总胆红素水平明显升高", "贫血"], "血清总胆红素水平明显降低", None),
    ],
)
def test_awkward_options(texts, reply, given):
    assert extract_choice(reply, dict(zip("ABC", texts, strict=False))) == given


def test_the_order_of_the_mapping_does_not_matter():
    assert extract_choice(LISTED, dict(reversed(OPTIONS.items()))) is None


def test_labels_may_skip_a_letter():
    options = {"A": "发热", "C": "咳嗽", "D": "腹泻"}
    readings = [
        extract_choice(reply, options) for reply in ("咳嗽", "B", "A. 发热\nC. 咳嗽\nD. 腹泻")
    ]
    assert readings == ["C", None, None]


@pytest.mark.parametrize(
    ("question", "reply", "given"),
    [
        ("关于本病，说法错误的是", "C错误，应为高钙。", "C"),
        ("关于本病，说法错误的是", "A正确，C错误。", "C"),
        ("不宜选用的药物是", "不宜选用的是C。", "C"),
        ("关于本病，说法错误的是", "错误的答案是C。", "C"),
        ("关于本病，说法错误的是", "A正确，因为日照不足。B", None),
        ("关于本病，说法错误的是", "C. 低钙血症。这是错误的，应为高钙。", "C"),
        ("关于本病，说法正确的是", "C错误，应为高钙。", None),
        ("关于本病，说法正确的是", "A正确，C错误。", "A"),
        ("患儿有低钙血症，下一步应做", "患儿有低钙血症，下一步应做", None),
        ("患儿有低钙血症，下一步应做", "患儿有低钙血症，下一步应做头颅CT。", "E"),
        ("患儿最可能的诊断是（  ）。", "患儿最可能的诊断是（C）。", "C"),
        ("患儿有低钙血症，下一步应做", "患儿有低钙血症，需要尽快处理，", None),
        ("关于本病，说法正确的是", "所以，错误的是A、B。", None),
        ("患儿有低钙血症，下一步应做", "患儿有低钙血症，下一步应做\nA. 维生", None),
        ("关于本病，说法错误的是", "正确的是A、B、D、E，错误的是C。", "C"),
        ("下列不属于其表现的是", "低钙血症不是它的表现。", "C"),
        ("下列不属于其表现的是", "最常见的是低钙血症。", None),
        ("哪一项检查不重要", "A正确，B正确，C错误。", "C"),
        ("营养不良的表现是", "A错误，B错误，C正确。", "C"),
        ("关于本病，说法正确的是", "A正确，B正确，C错误，D正确，E正确。", None),
    ],
)
def test_the_question_settles_the_reading(question, reply, given):
    assert extract_choice(reply, OPTIONS, question=question) == given


@pytest.mark.parametrize(
    ("reply", "given"),
    [
        ("故本题答案为 C 选项，ABDE 均错误。", "C"),
        ("答案：C，A、B两项都不对", "C"),
        ("A，B均不正确，应选C", "C"),
        ("答案：C\n\n如果题目问的是病因，答案是A。", "C"),
        ("如果只能选一个，答案是A。", "A"),
        ("A 3-month-old infant with seizures likely has hypocalcemia (C).", "C"),
        ("A选项：维生素D缺乏是指体内储备不足，常见于", None),
    ],
)
def test_a_remark_beside_the_answer_is_not_part_of_it(reply, given):
    assert extract_choice(reply, OPTIONS) == given
