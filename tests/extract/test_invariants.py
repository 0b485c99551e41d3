"""What must hold for every reply. Each property is tried on written replies and on real ones."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.core.records import OBJECTIVE_TYPES
from pediabench_lm.core.thinking import strip_thinking
from pediabench_lm.dataset.prompts import BUILT_IN_STYLES, load_prompt_style
from pediabench_lm.extract.choice import extract_choice, read_choice
from pediabench_lm.extract.pairs import extract_pairs
from pediabench_lm.extract.text import HEAD_LENGTH, TAIL_LENGTH
from pediabench_lm.extract.true_false import extract_true_false, read_true_false
from scripts.measure_extraction import read, row_for

OPTIONS = dict(zip("ABCDE", ["麻疹", "风疹", "水痘", "猩红热", "幼儿急疹"], strict=True))
STEM, STATEMENT = "患儿发热后出疹，最可能的诊断是", "风疹患儿应隔离到出疹后5天。"
FRAMES = [
    "{}",
    "{}。",
    "答案：{}",
    "答案是{}。",
    "故选{}。",
    "最可能的诊断是{}。",
    "{}正确。",
    "{}是正确答案。",
    "皮疹较轻。\n\n{}",
    "### 答案\n**{}**",
    "Answer: {}",
    "The answer is {}.",
    "The answer would be {}.",
    "It must be {}.",
    "I would choose {}.",
    "{} is correct.",
]
LETTER = re.compile(r"(?<![A-Za-z0-9])[A-E]{1,5}(?![A-Za-z0-9])")


def written_rows():
    replies = [frame.format(label) for frame in FRAMES for label in "AC"]
    replies += ["A. 麻疹\n理由：有黏膜斑。", "A错误。\nB错误。\nC正确。\nD错误。\nE错误。", "水痘"]
    rows = [{"response": reply, "options": OPTIONS, "question": STEM} for reply in replies]
    several = ("答案：\nA\nD", "B. 风疹\nD. 猩红热", "答案是A、C和D。")
    rows += [{"response": reply, "options": OPTIONS, "multi": True} for reply in several]
    verdicts = ("对", "错。\n理由：应为7天。", "传染期较短。\n答案：对", "这句话是错误的。")
    return rows + [{"response": reply, "question": STATEMENT} for reply in verdicts]


@pytest.fixture(params=["written", pytest.param("real", marks=pytest.mark.slow)])
def rows(request):
    if request.param == "written":
        return written_rows()
    short = [row for row in request.getfixturevalue("tuning_replies") if len(row["response"]) < 600]
    return random.Random(0).sample(short, 500)


def answer(row, **changes):
    return read(row | changes).answer


def relabelled(row, labels):
    """The reply and its options, with other letters wherever a letter stands by itself."""

    def rename(text):
        return LETTER.sub(lambda found: "".join(sorted(found[0].translate(labels))), text)

    options = {rename(label): rename(text) for label, text in row["options"].items()}
    question = rename(row.get("question", ""))
    return row | {"response": rename(row["response"]), "options": options, "question": question}


def test_relabelling_the_options_changes_the_reading_in_the_same_way(rows):
    draw, changed, tried = random.Random(1), [], 0
    for row in rows:
        if not 1 < len(row.get("options", ())) <= 5 or not (given := answer(row)):
            continue
        labels = "".join(sorted(row["options"]))
        # The order of a list's labels carries meaning, so a list may only be shifted.
        is_list = len(set(LETTER.findall(row["response"]))) > 1
        others = "BCDEF"[: len(labels)] if is_list else "".join(draw.sample(labels, len(labels)))
        table = str.maketrans(labels, others)
        tried += 1
        if answer(relabelled(row, table)) != "".join(sorted(given.translate(table))):
            changed.append((others, row["response"]))
    assert tried > 30
    assert changed == []


# English words that are spelt with A to J alone come first.
WORDS = """be,bad,bed,beg,bag,big,bid,cab,dab,dig,die,did,face,fade,fed,fig,ace,aced,acid,add,age
aged,aid,badge,beach,cafe,cage,chief,deaf,decide,each,edge,egg,had,head,hedge,hi,hide,high,ice,ad
idea,Be,Bad,Face,Each,Hi,Aid,Age,the,an,and,answer,Before,Check,Dose,because,able,about
a rare one,A child,I think so,E. coli,e.g. this,i.e. that,a 5-day course,vitamin D,hepatitis B
B cells,C-reactive protein,D-dimer,group A strep,B超,B 超,C反应蛋白,D-二聚体,A型,B族链球菌,E抗原
C肽,B淋巴细胞,A群,维生素A,维生素A、D,血友病B,免疫球蛋白E,C3,B12,CT,ECG,DIC,CHD,IgA,A/G比值
D二聚体,G杆菌,B夹板,AFP,Hb,Ca,Fe,ABO溶血,DHA"""


@pytest.mark.parametrize("multi", [False, True])
def test_no_word_of_prose_is_read_as_letters(multi):
    misread = [
        frame.format(word)
        for frame in FRAMES
        for word in re.split("[,\n]", WORDS)
        if extract_choice(frame.format(word), OPTIONS, multi)
    ]
    assert misread == []


def test_no_word_of_a_real_reply_is_read_as_letters(tuning_replies):
    words = {word for row in tuning_replies for word in re.findall("[A-Za-z]{2,}", row["response"])}
    # Capitals in alphabetical order, as in ACD, are letters.
    prose = sorted(w for w in words if set(w.upper()) <= set("ABCDEFGHIJ") and not w.isupper())
    ten = dict.fromkeys("ABCDEFGHIJ", "")
    assert len(prose) > 20
    assert [f.format(w) for f in FRAMES for w in prose if extract_choice(f.format(w), ten)] == []


def beginnings(text, draw, count):
    """A text cut at a few places: anywhere, at the ends of lines, and not at all."""
    line_ends = [found.start() for found in re.finditer("\n", text)][-6:]
    return [text[:end] for end in {*draw.choices(range(1, len(text)), k=count), *line_ends, None}]


@pytest.mark.parametrize("kind", OBJECTIVE_TYPES)
def test_an_echo_of_the_prompt_gives_no_answer_wherever_it_stops(questions, kind):
    draw, styles = random.Random(2), [load_prompt_style(name) for name in BUILT_IN_STYLES]
    whole = [(question, draw.choice(styles).render(question)) for question in questions(kind)]
    answered = [prompt for question, prompt in whole if answer(row_for(question, prompt))]
    for question in draw.choices(questions(kind), k=60):
        prompt = draw.choice(styles).render(question)
        for echo in (prompt, prompt[prompt.rindex("题目：") :], prompt.rpartition("题目：")[2]):
            cuts = beginnings(echo, draw, 3)
            answered += [cut for cut in cuts if answer(row_for(question, cut))]
    assert answered == []


def test_an_echo_of_a_real_question_gives_no_answer_wherever_it_stops(tuning_replies):
    draw, answered = random.Random(3), []
    asked = [row for row in tuning_replies if row.get("question") and "options" in row]
    for row in draw.sample(asked, 150):
        listed = [f"{label}. {text}" for label, text in row["options"].items()]
        echo = "\n".join([row["question"], *listed])
        answered += [cut for cut in beginnings(echo, draw, 4) if answer(row, response=cut)]
    assert answered == []


def each_line(form):
    def change(reply):
        lines = enumerate(reply.strip().split("\n"), 1)
        return "\n".join(form.format(line, n=n) if line.strip() else "" for n, line in lines)

    return change


def bracket_letters(form):
    return lambda reply: re.sub(r"(?<=[是为选：])[A-E](?=[。\n]|$)", form.format(r"\g<0>"), reply)


FORMATTING = {
    "bold": each_line("**{}**"),
    "heading": lambda reply: f"## {reply.strip()}",
    "quotation": each_line("> {}"),
    "bullets": each_line("- {}"),
    "stars": each_line("* {}"),
    "numbering": each_line("{n}. {}"),
    "indented": each_line("  {}  "),
    "code": lambda reply: f"```\n{reply}\n```",
    "Windows": lambda reply: reply.replace("\n", "\r\n"),
    "full width": lambda reply: reply.translate({c: c + 0xFEE0 for c in range(0x21, 0x7F)}),
    "chat tokens": lambda reply: f"\ufeff{reply}<|im_end|>",
    "thinking": lambda reply: f"<think>答案是B，错\n1. 麻疹</think>{reply}",
    **{form: bracket_letters(form) for form in ("（{}）", "【{}】", "[{}]", "“{}”", "${}$")},
}


@pytest.mark.parametrize("name", FORMATTING)
def test_formatting_changes_no_reading(rows, name):
    # Marking a line that is marked already, or a chat token in full width, is another matter.
    unmarked = [row for row in rows if not re.search(r"(?m)^\W*[-#*\d]|<[/a-z]", row["response"])]
    changed = [
        row["response"]
        for row in unmarked[:200]
        if answer(row, response=FORMATTING[name](row["response"])) != answer(row)
    ]
    assert changed == []


# ⟦ marks where each has committed, and the answer that follows is the only one that may be read.
MUSINGS = [
    (
        "嗯，患儿发热后出疹。最常见的是麻疹，选项A。不过麻疹有黏膜斑，所以A不对。那可能是B？"
        "让我再想想，选项D正确吗？如果有草莓舌，答案是D。答案也许是E。等等，还没有看水痘。\n"
        "皮疹分批出现。所以答案是⟦C。\n\n答案：C\n理由：皮疹分批出现，但是"
    ),
    (
        "好的，我现在需要逐一分析。\nA. 麻疹：有黏膜斑，正确。\nB. 风疹：这也是正确的。\n"
        "等等，题目只选一项。选项E是幼儿急疹，考虑猩红热。我记得首选的是风疹，不过不确定。\n答案：⟦C"
    ),
    (
        "Okay, let's see. A rash after a fever. Option A is wrong. So D is TRUE.\n\nWait, B, C, D"
        " are all true.\nLet me re-read A. Maybe the answer is E. Hmm, it could be B, or is it D?"
        " The vesicles settle it. The answer is ⟦C."
    ),
    "嗯，风疹要隔离。这句话好像是对的。不过等等，我记得是7天，那么可能是错误的？再想想。\n答案：⟦对",
]


@pytest.mark.parametrize("cut_off", [False, True])
@pytest.mark.parametrize("musing", MUSINGS, ids=range(len(MUSINGS)))
def test_musing_gives_no_answer_before_it_commits(musing, cut_off):
    def reading(reply):
        if musing.endswith("对"):
            return read_true_false(reply, STATEMENT, cut_off=cut_off).answer
        return read_choice(reply, OPTIONS, question=STEM, cut_off=cut_off).answer

    before, after = musing.split("⟦")
    assert [before[:end] for end in range(len(before)) if reading(before[:end])] == []
    assert {reading(before + after[:end]) for end in range(len(after))} <= {None, after[0]}
    assert reading(before + after) == after[0] or (cut_off and after == "C.")


def test_a_real_reply_that_is_cut_off_gives_its_own_answer_or_none(tuning_replies):
    draw, invented = random.Random(4), []
    for row in tuning_replies:
        if row["given"] and 20 < len(row["response"]) < 600 and answer(row) == row["given"]:
            cut = row["response"][: draw.randrange(20, len(row["response"]))]
            if not set(answer(row, response=cut, finish="cut_off") or "") <= set(row["given"]):
                invented.append(cut)
    assert invented == []


AWKWARD_OPTIONS = {"A": "维生素D缺乏", "B": "腹部B超", "C": "低钙血症", "D": "肝"}
BLANKS = ["皮疹很痒的是（）。", "口腔有白斑的是（）。"]
CANDIDATES = ["麻疹", "水痘"]
PIECES = [
    *"ABCDEaI对错不是选项12①一.、,，。:：;?()[]{}'\"|-→*\\\n\t \ud800\ue000²٣",
    *(
        "答案",
        "正确",
        "错误",
        "理由",
        "题目",
        "备选答案",
        "因此",
        "等等",
        "或",
        "<think>",
        "</think>",
    ),
    *AWKWARD_OPTIONS.values(),
    *BLANKS,
    *CANDIDATES,
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text(max_size=30)

READINGS = [
    (extract_true_false, "这个说法不正确.\n理由:应为28天", False),
    (extract_true_false, "答案:对", True),
    (lambda reply: extract_choice(reply, AWKWARD_OPTIONS), "C. 低钙血症\n理由:A项不符", "C"),
    (lambda reply: extract_choice(reply, AWKWARD_OPTIONS), "排除A,故选D", "D"),
    (lambda reply: extract_choice(reply, AWKWARD_OPTIONS, multi=True), "答案:A, C", "AC"),
    (lambda reply: extract_pairs(reply, BLANKS, CANDIDATES), "2. 麻疹\n1. 水痘", ["水痘", "麻疹"]),
]
FULL_WIDTH = {code: code + 0xFEE0 for code in map(ord, "ABCD12:,.")}
HARMLESS = [
    lambda reply: f"\n  {reply} \n",
    lambda reply: reply.translate(FULL_WIDTH),
    lambda reply: reply.replace("\n", "\r\n"),
    lambda reply: reply.replace("\n", "\n\n"),
    lambda reply: reply.replace(" ", "\u3000"),
    lambda reply: "\n".join(f"**{line}**" if line.strip() else line for line in reply.split("\n")),
    lambda reply: f"```\n{reply}\n```",
    lambda reply: f"\ufeff{reply}<|im_end|>",
    lambda reply: f"<think>答案是B，错\n1. 麻疹</think>{reply}",
]


@pytest.mark.slow
@settings(max_examples=300)
@given(texts, st.lists(texts, min_size=1, max_size=3), texts, st.booleans())
def test_any_text_gives_a_reading_of_the_right_shape(reply, odd_texts, question, multi):
    assert extract_true_false(reply, question) in (True, False, None)
    for options in (AWKWARD_OPTIONS, dict(zip("ABD", odd_texts, strict=False))):
        letters = extract_choice(reply, options, multi, question)
        assert letters is None or (letters and list(letters) == sorted(set(letters) & set(options)))
    for blanks, candidates in ((BLANKS, CANDIDATES), ([question, ""], odd_texts)):
        answers = extract_pairs(reply, blanks, candidates)
        assert answers is None or (len(answers) == len(blanks) and any(answers))


@given(st.sampled_from(READINGS), st.lists(st.sampled_from(HARMLESS), max_size=4, unique=True))
def test_harmless_formatting_changes_no_reading(reading, changes):
    read, reply, expected = reading
    for change in sorted(changes, key=HARMLESS.index):
        reply = change(reply)
    assert read(reply) == expected


@given(texts)
def test_a_reply_without_thinking_is_left_as_it_is(reply):
    reply = reply.replace("think>", "")
    assert strip_thinking(reply) == reply


@pytest.mark.parametrize(("read", "reply", "expected"), READINGS)
def test_an_answer_at_either_end_of_a_long_reply_is_read(read, reply, expected):
    filler = "需要结合病史。\n" * ((HEAD_LENGTH + TAIL_LENGTH) // 4)
    assert read(f"{reply}\n{filler}") == read(f"{filler}{reply}") == expected
