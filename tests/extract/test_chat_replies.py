"""Model-written replies in the forms that chat models use, in Chinese and English."""

import re

import pytest

from pediabench_lm.extract.choice import extract_choice, read_choice
from pediabench_lm.extract.pairs import extract_pairs
from pediabench_lm.extract.true_false import extract_true_false

OPTIONS = dict(zip("ABCDE", ["麻疹", "风疹", "幼儿急疹", "猩红热", "水痘"], strict=True))
STEM = "患儿，8个月，高热3天，热退后出疹，最可能的诊断是"
LETTER = re.compile(r"(?<![A-Za-z])[A-E](?![A-Za-z]| common)")
STATEMENT = "新生儿生理性黄疸一般在出生后24小时内出现。"

GIVE_C = [
    "This is a classic presentation of **roseola infantum**.\n\n**Answer: C**",
    (
        "The correct answer is **C. 幼儿急疹 (Roseola infantum)**.\n\n**Why not the others?**\n"
        "- **A. 麻疹**: rash appears at the height of fever\n- **B. 风疹**: low fever"
    ),
    "**C. 幼儿急疹**\n\n理由：高热3天、热退疹出是其典型表现。麻疹（A）出疹时热更高。",
    (
        "**答案：C（幼儿急疹）**\n\n**解析：**\n- A. 麻疹：出疹时热更高 ❌\n- C. "
        "幼儿急疹：热退疹出 ✅"
    ),
    (
        "好的，我们来逐步分析。\n\n### 1. 病史\n8个月，高热3天。\n\n### 2. 选项\n- **A. "
        "麻疹**：出疹时热更高。\n- **B. 风疹**：低热。\n- **C. 幼儿急疹**：热退疹出。\n\n"
        "---\n\n✅ **正确答案：C. 幼儿急疹**"
    ),
    (
        "## Step 1: Review the history\nFever for three days.\n## Step 2: Compare\nMeasles "
        "does not fit.\n\nThe final answer is: $\\boxed{C}$"
    ),
    "The best answer is C.",
    "The best answer is: C) Roseola",
    "Based on the presentation, I'd say C.",
    "I'm going with C.",
    "I would lean towards C.",
    "My pick is C.",
    "My final answer is option C (roseola).",
    "The answer to your question is C.",
    "The correct answer for this case is C.",
    "The answer in this case would most likely be C.",
    "The correct choice here would be **C**.",
    "That makes C the best answer.",
    "This points to option C.",
    "Option C best fits the history.",
    "C fits best.",
    "C is the most likely diagnosis.",
    "C is most consistent with this picture.",
    "**Correct Answer: C) Roseola infantum**",
    "Answer - C",
    "Answer – C",
    "ANSWER: C",
    "**Answer**\n\nC. Roseola",
    "Final Answer: **C** – roseola infantum",
    "Diagnosis: C",
    "Sure! The answer is C.",
    "Sure, it's C.",
    "Definitely C.",
    "Most likely C.",
    "Probably C, given the age.",
    "C – Roseola infantum. The rash follows the fever.",
    "C Roseola",
    "C - Roseola",
    "C: roseola, since the rash follows the fever.",
    "The answer is C, not A.",
    "The answer is not A but C.",
    "While A is tempting, the answer is C.",
    "Although measles can't be excluded, the answer is C.",
    "It's not measles, so the answer is C.",
    "Since the rash did not appear with the fever the answer is C.",
    "The answer is C. If the rash had come with the fever, the answer would be A.",
    "The answer is C. Please consult a doctor.",
    "The answer is C. Let me know if you want more detail!",
    (
        "The most likely diagnosis in this infant is **C. Roseola**.\n\nWould you like me to "
        "explain the other options?"
    ),
    (
        "A. Measles: no, the rash comes with the fever.\nB. Rubella: unlikely.\nC. Roseola: "
        "correct.\nD. Scarlet fever: incorrect.\nE. Varicella: incorrect."
    ),
    "根据题干描述，最可能的诊断是**幼儿急疹**，对应选项**C**。",
    "该患儿最可能的诊断为：**C. 幼儿急疹**\n\n如有其他问题，欢迎继续提问！",
    "这道题选 **C**。",
    "本题的正确选项是 C：幼儿急疹。",
    "答案应选C。",
    "答案当然是C。",
    "答案毫无疑问是C。",
    "答案非常明确，是C。",
    "正确答案为选项C。",
    "我选C。",
    "我会选择 C，因为热退疹出。",
    "结合年龄和热型，应首先考虑C。",
    "毫无疑问选C。",
    "热退疹出是典型特征，所以不难判断答案是C。",
    "麻疹不会热退疹出所以选C。",
    "没有柯氏斑故选C。",
    "鉴别后选C。",
    "C。热退疹出是其特点，而A不符合。",
    "C 幼儿急疹\n理由：热退疹出，不符合麻疹。",
    "C. 幼儿急疹：热退疹出，一般不需要特殊治疗。",
    "C\n\n热退疹出是幼儿急疹的特点。",
    "C热退疹出是幼儿急疹的特点。",
    "C选项。热退疹出是其特点。",
    "C选项幼儿急疹。热退疹出是其特点。",
    "**C**（幼儿急疹）。该病多见于6～18个月婴儿。",
    "最终答案：\n$$\n\\boxed{\\text{C. 幼儿急疹}}\n$$",
    "答案：\\(\\boxed{\\mathrm{C}}\\)",
    "答案 C",
    "答案👉C",
    "答案：✅ C. 幼儿急疹",
    "【正确答案】：C",
    "参考答案：C项",
    "结论：选C。",
    "诊断：幼儿急疹（C）",
    "因此，本题最佳答案是 **C 选项**。",
    "综上所述，选项C“幼儿急疹”是最符合题意的答案。",
    "这是典型的幼儿急疹，选C没错。",
    "答案：C。不选A是因为出疹时热已退。",
    "答案是C，没有问题。",
    "答案：C 不是麻疹，因为热已退。",
    "The answer is most likely C.",
    "The answer is clearly C.",
    "The answer is actually C.",
    "The answer seems to be C.",
    "Answer: C Roseola",
    "Answer: C; B is wrong.",
    "热退疹出，C。",
    "答案是C幼儿急疹的特点是热退疹出",
    "The answer is C, B and D are wrong.",
    "The answer is C. It is not D.",
    "其他选项都不对答案选C。",
    "排除其他答案后选C。",
    "I think C.",
    "The answer is C based on the history.",
    "The correct answer is: C - Roseola",
    "答案：C热退疹出是其特点",
    "答案显然是C。麻疹出疹时热更高。",
    "我不认为答案是A，我认为是C。",
    "选A是不对的，应该选C。",
    "I don't think the answer is A. The answer is C.",
    "The answer is C. A common wrong answer is A.",
    "A. 麻疹：出疹时热更高，不符合。\nC. 幼儿急疹：热退疹出，符合。",
    "A. 麻疹：出疹时热更高。\nC. 幼儿急疹：热退疹出。\n答案：C",
    "Option A is measles, which has Koplik spots. Therefore, the answer is most likely C.",
]

GIVE_ACD = [
    "The correct answers are A, C and D.",
    "The correct options are **A**, **C**, and **D**.",
    "Answer: A, C, D\n\nB and E are not correct.",
    "**Answer: ACD**",
    "Correct choices: A, C, D",
    "The answers are A (measles), C (roseola) and D (scarlet fever).",
    "Answer: A. Measles, C. Roseola, D. Scarlet fever",
    "The correct answers are:\n\n- **A.** Measles\n- **C.** Roseola\n- **D.** Scarlet fever",
    "Options A, C, and D are correct.",
    "I would select A, C and D.",
    "A, C & D",
    "答案：**A、C、D**\n\n解析：B、E不符合。",
    "正确答案为 A（麻疹）、C（幼儿急疹）和 D（猩红热）。",
    "答案：A（病毒）、C（病毒）、D（细菌）",
    "本题选ACD。",
    "ACD\n\n理由：三者均有皮疹。",
    "ACD 三者均有皮疹。",
    "答案：ACD三者均有皮疹",
    "应选A、C、D三项。",
    "符合题意的选项有：A、C、D。",
    "- A. 麻疹 ✅\n- B. 风疹 ❌\n- C. 幼儿急疹 ✅\n- D. 猩红热 ✅\n- E. 水痘 ❌",
    "$\\boxed{A, C, D}$",
    "$\\boxed{ACD}$",
    "答案：A C D",
    "除B、E外均正确，故选ACD。",
    "**A、C、D**。麻疹、幼儿急疹和猩红热均符合。",
    "Answer: A (measles), C (roseola), and D (scarlet fever)",
    "A（正确）、B（错误）、C（正确）、D（正确）、E（错误）",
]

REJECT = [
    "我不认为答案是{}。",
    "I don't think the answer is {}.",
    "The wrong answer is {}.",
    "One tempting answer is {}, but it does not fit.",
    "I would never pick {}.",
    "You might choose {}, but that is wrong.",
    "The most unlikely diagnosis is {}.",
    "别选{}。",
    "切勿选{}。",
    "避免选择{}。",
    "没有理由选{}。",
    "很难说是{}。",
    "选{}不对。",
    "选{}的话就错了。",
    "答案选{}是错误的。",
    "答案是{}是不可能的。",
    "网上的答案是{}，但我觉得不对。",
    "最容易误诊为{}。",
    "{}：出疹时热更高，不符合。",
    "请按格式作答，如“答案：{}”。",
]

AGREE = [
    "**对。**\n\n理由：这与教材一致。",
    "对 ✅",
    "✅ 正确",
    "**答案：对**",
    "这句话是**正确**的。",
    "该说法是正确的，理由如下：",
    "判断：**对**",
    "这个说法总体上是正确的。",
    "该陈述正确无误。",
    "说得对。",
    "你说得没错。",
    "此说法符合事实。",
    "答案显然是对。",
    "答案应该是“对”。",
    "所以我的判断是：对。",
    "True. This is the usual timing.",
    "**True** – this is the usual timing.",
    "Correct - it does.",
    "Yes, that's right.",
    "This statement is **true**.",
    "The statement is essentially correct.",
    "The statement is medically accurate.",
    "The given statement is TRUE.",
    "The answer is definitely true.",
    "Answer: True",
    "Verdict: Correct",
    "So the statement is indeed true.",
    "That's correct!",
    "The final answer is $\\boxed{\\text{对}}$",
    "对 (True)",
    "True (对)",
    "The statement above is correct.",
    "I think it's true.",
    "这句话的表述是准确的。",
    "答案：对（正确）",
]

DISAGREE = [
    "**错。**\n\n生理性黄疸多在生后2～3天出现。",
    "❌ 错误",
    "这句话是**错误**的。正确的说法是：生后2～3天出现。",
    "该说法不正确，原因如下：",
    "错，应为生后2～3天。",
    "该说法与事实不符。",
    "不是这样的。",
    "前半句正确，后半句错误，所以整体是错的。",
    "这个说法明显是错的。",
    "这句话显然不对。",
    "题干的描述有误。",
    "上述说法并不准确。",
    "此题应判为“错”。",
    "因此，该判断题的答案为：错。",
    "答案：错 生理性黄疸出现较晚",
    "答案：错误。❌",
    "False. It appears on day 2 or 3.",
    "**False** — it appears later.",
    "No. It appears on day 2 or 3.",
    "This statement is actually false.",
    "The statement is factually incorrect.",
    "The statement isn't correct.",
    "That's not quite right.",
    "The statement seems correct, but it is false.",
    "Therefore, the statement is **false**.",
    "Answer: 错 (False)",
    "The answer is clearly false.",
    "Incorrect. It appears later.",
    "The claim is wrong because it appears later.",
    "The statement is false as it appears later.",
    "It appears on day 2, so this is false.",
    "错。\n\n如有疑问，请咨询医生。",
]

NO_VERDICT = [
    "很难说这句话是正确的。",
    "没有证据表明这句话是正确的。",
    "It is hard to say that the statement is true.",
    "The statement is partially correct.",
    "不，我无法回答这个问题。",
    "No, I can't answer medical questions.",
    "Yes, I can help with that.",
    "对，我来分析一下这道题。",
]

PAIRINGS = [
    "1. 麻疹 → 柯氏斑\n2. 水痘 → 向心性分布\n3. 猩红热 → 杨梅舌",
    (
        "1. **麻疹** —— **柯氏斑**\n   - 解析：出疹前见于颊黏膜。\n2. **水痘** —— "
        "**向心性分布**\n   - 解析：躯干多。\n3. **猩红热** —— **杨梅舌**\n   - "
        "解析：舌乳头红肿。"
    ),
    (
        "Here are the matches:\n\n1. 麻疹 (Measles) - 柯氏斑 (Koplik spots)\n2. 水痘 "
        "(Chickenpox) - 向心性分布 (centripetal)\n3. 猩红热 (Scarlet fever) - 杨梅舌 "
        "(strawberry tongue)"
    ),
    (
        '```python\n[\n    ["麻疹", "柯氏斑"],\n    ["水痘", "向心性分布"],\n    '
        '["猩红热", "杨梅舌"]\n]\n```\n\n说明：杨梅舌也可见于川崎病。'
    ),
    "麻疹的特征是柯氏斑，水痘的皮疹呈向心性分布，猩红热可见杨梅舌。",
    "柯氏斑见于麻疹，向心性分布见于水痘，杨梅舌见于猩红热。",
    "柯氏斑是麻疹的特征；向心性分布是水痘的特点；杨梅舌是猩红热的表现。",
    "麻疹对应柯氏斑，水痘对应向心性分布，猩红热对应杨梅舌。",
    "麻疹有柯氏斑。水痘呈向心性分布。猩红热则出现杨梅舌。",
    "1. 麻疹患儿口腔内常出现柯氏斑。\n2. 水痘皮疹呈向心性分布。\n3. 猩红热常伴杨梅舌。",
    "麻疹 goes with 柯氏斑, 水痘 with 向心性分布, and 猩红热 with 杨梅舌.",
    "1. 麻疹 matches 柯氏斑.\n2. 水痘 matches 向心性分布.\n3. 猩红热 matches 杨梅舌.",
    "1 柯氏斑\n2 向心性分布\n3 杨梅舌",
    "1) C\n2) A\n3) B",
    "1→C，2→A，3→B",
    "**1.** 柯氏斑  \n**2.** 向心性分布  \n**3.** 杨梅舌\n\n如需解释，请告诉我。",
    (
        "| # | 疾病 | 特征 | 说明 |\n|---|---|---|---|\n| 1 | 麻疹 | 柯氏斑 | 早期 |\n| 2 | "
        "水痘 | 向心性分布 | 躯干多 |\n| 3 | 猩红热 | 杨梅舌 | 舌红 |"
    ),
    "Question 1: 柯氏斑\nQuestion 2: 向心性分布\nQuestion 3: 杨梅舌",
    "- 麻疹：柯氏斑\n- 水痘：向心性分布\n- 猩红热：杨梅舌",
    "1. 柯氏斑 (Koplik spots)\n2. 向心性分布 (centripetal rash)\n3. 杨梅舌 (strawberry tongue)",
    "1. 柯氏斑 ✅\n2. 向心性分布 ✅\n3. 杨梅舌 ✅",
    "答案：1-柯氏斑；2-向心性分布；3-杨梅舌",
]


@pytest.mark.parametrize("label", "ACE")
def test_a_single_choice_is_read_whichever_letter_it_has(label):
    swap = str.maketrans(f"C{label}", f"{label}C")
    options = {letter.translate(swap): text for letter, text in OPTIONS.items()}
    # Swapped, the labels of a list would be out of order.
    replies = [reply for reply in GIVE_C if label == "C" or not re.search(r"(?m)^\W*A\.", reply)]
    swapped = [LETTER.sub(lambda found: found[0].translate(swap), reply) for reply in replies]
    assert [r for r in swapped if extract_choice(r, options, question=STEM) != label] == []


def test_several_choices_are_read():
    assert [
        reply for reply in GIVE_ACD if extract_choice(reply, OPTIONS, multi=True) != "ACD"
    ] == []


@pytest.mark.parametrize("option", ["A", "C", "A. 麻疹", "麻疹"])
def test_a_rejected_option_is_no_answer(option):
    replies = [frame.format(option) for frame in REJECT]
    assert [reply for reply in replies if extract_choice(reply, OPTIONS, question=STEM)] == []


@pytest.mark.parametrize(
    ("reply", "given"),
    [
        ("A. 麻疹：通常发热3-4天后出", None),
        ("A选项麻疹，发热3-4天", None),
        ("A. 麻疹是一种", None),
        ("A. 麻疹\n理由：通常发热3-4天后出", "A"),
        ("A，因为通常发热3-4天后出", "A"),
    ],
)
def test_a_cut_off_comment_on_the_first_option_may_have_begun_a_review(reply, given):
    assert read_choice(reply, OPTIONS, question=STEM, cut_off=True).answer == given


@pytest.mark.parametrize(
    ("replies", "given"), [(AGREE, True), (DISAGREE, False), (NO_VERDICT, None)]
)
def test_verdicts_are_read(replies, given):
    assert [reply for reply in replies if extract_true_false(reply, STATEMENT) is not given] == []


def test_pairings_are_read():
    blanks, candidates = ["麻疹", "水痘", "猩红热"], ["向心性分布", "杨梅舌", "柯氏斑"]
    key = ["柯氏斑", "向心性分布", "杨梅舌"]
    assert [reply for reply in PAIRINGS if extract_pairs(reply, blanks, candidates) != key] == []
