"""An MC question with its options in another order, or without its stem. No option's text changes.

An order is the original labels as they are shown: under "CAB", the first option is the old C.
"""

import re
from dataclasses import replace

from pediabench_lm.core.records import Question
from pediabench_lm.core.text import fingerprint, nfkc

_LABEL = "(?<![A-Za-z])[A-J]+(?![A-Za-z0-9])"
# 以上都是 and its kin, but not 3岁以上 or 以上呼吸道感染最多见.
_SIDE = "(?:以上|上述|上列|前述|上面|前面|以下|下述|下列)"
_COVERS_OTHERS = re.compile(
    rf"^(?:除了?|包括)?{_SIDE}(?!呼吸道|消化道|[肢腹腔皮颌睑])|{_SIDE}的?(?:各项|选项|答案|说法)"
    r"|^(?:[都均皆全]|全部|全都)不?(?:是|对|错|错误|正确|有|可以?|有?可能)\W*$"
    r"|(?i:of the (?:above|below))"
)
# These count places, so any move could change what they mean.
_COUNTS_PLACES = re.compile(
    r"(?:前|后|以上|上述)[一两二三四2-4](?:项|个选项)|[前后][两二三]者|第[一二三四五]个?选?项|^同[上前]"
)
# Options that are named by their letters, as in 选项A与C or D项.
_NAMED = re.compile(
    rf"(?:选项|答案)\s*{_LABEL}(?:\W*[和与及或]?\s*{_LABEL})*|{_LABEL}\s*选?项(?!目)"
)
# A+B, A和C都对, or A加利尿剂, but not B细胞 or 维生素A和D.
_BUILT_ON = re.compile(
    rf"^(?:除了?|仅|只有|包括)?\s*{_LABEL}\s*(?:[+、,和与及或加都均]|正确|不对|以?外)"
)


def rotations(question: Question) -> list[str]:
    """The other orders, in which each option that may move takes each of the other places once.

    An option such as 以上都是 stays, and so does an option that another names by its letter.
    """
    groups = _movable_groups(question)
    orders = []
    for step in range(1, max(map(len, groups))):
        moved = {}
        for group in groups:
            for index, label in enumerate(group):
                moved[label] = group[(index + step) % len(group)]
        orders.append("".join(moved.get(label, label) for label in question.options))
    return orders


def reordered(question: Question, order: str) -> Question:
    """The question with its options in that order. The key follows its option."""
    shown = dict(zip(question.options, order, strict=True))
    return replace(
        question,
        options={label: question.options[old] for label, old in shown.items()},
        answer="".join(label for label, old in shown.items() if old in question.answer),
        explanation="",  # it may name the old letters
    )


def shuffled(question: Question) -> Question:
    """The question in the rotation that its id decides. It is unchanged if it has none."""
    orders = rotations(question)
    if not orders:
        return question
    return reordered(question, orders[int(fingerprint(question.id)[:8], 16) % len(orders)])


def without_stem(question: Question) -> Question:
    """The question with a note, in place of its stem, to choose from the options alone."""
    several = "（答案不止一个）" if question.multi else ""
    return replace(question, text=f"{several}（题干已略去。请只根据选项，选出最可能正确的答案。）")


def _movable_groups(question: Question) -> list[list[str]]:
    """Groups of labels whose options may trade places. None crosses an option like 以上都是."""
    texts = {k: nfkc(text) for k, text in question.options.items()}
    is_lettered = all(re.match(rf"{k}(?![A-Za-z0-9])", text) for k, text in texts.items())
    if is_lettered or any(map(_COUNTS_PLACES.search, texts.values())):
        return [[]]
    mentions = [m[0] for text in (question.text, *texts.values()) for m in _NAMED.finditer(text)]
    mentions += filter(_BUILT_ON.match, texts.values())
    named = "".join(re.findall(_LABEL, " ".join(mentions)))
    groups: list[list[str]] = [[]]
    for label, text in texts.items():
        if _COVERS_OTHERS.search(text):
            groups.append([])
        elif label not in named:
            groups[-1].append(label)
    return groups
