"""Which options stand at a given place in a multiple-choice reply, by letter or by text.

Nothing here searches a reply for letters. A rule names the place, and a letter counts only if
what follows it shows that it is no part of a word or a term.
"""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from pediabench_lm.extract.cues import CLOSERS, OPENERS, REASON
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.text import TERM_ENDING, Phrases, plain, tighten

STEM, TEXT = "\ue000", "[\ue001-\ue0ff]"  # the placeholders of the stem and of an option's text
_SHORTEST_STEM = 4  # fewer characters could match by chance

_OPEN, _CLOSE = f"[{OPENERS}]{{0,3}}", f"[{CLOSERS}]{{0,3}}"
_ITEM = regex(
    rf"{_OPEN}(?:(?P<named>选项|(?i:options?|choices?|statements?) ?)?{_OPEN}"
    rf"(?P<letters>[A-J]{{1,10}}|[a-j]{{1,10}})(?![A-Za-z0-9])(?P<close>{_CLOSE})"
    r"(?P<suffix>[两三四五]?个?选?项(?!目))?"
    rf"(?:[.:、,\-—即| ]{{0,3}}{_OPEN}(?P<own>{TEXT}){_CLOSE})?"
    rf"|(?P<text>{TEXT}){_CLOSE}(?:(?:\(|,即|,对应)(?:即?选项)?(?P<label>[A-J])选?项?(?:\)|(?!\w)))?)"
)
# What shows that a capital stands by itself: punctuation, another capital, or a word of grammar.
_AFTER_LETTER = regex(
    r"$|\.(?! ?(?i:coli|diff|difficile)(?![a-z])|[a-z]\.)|[/+&](?=[A-J](?!\w))|-(?!\w)|'(?![a-z])"
    rf"|[^\w ./+&\-~'=^\\]| (?!{TERM_ENDING})(?:[^a-z0-9]|(?<!I )would"
    r"|(?:is|are|was|and|or|but|because|as|since|seems|fits|here|the|which|based|given|due"
    r"|for|in|with|from)\b)"
    rf"|[都均也是为即和与跟及或吧啦啊哦了错不没最更才的而中呢吗]|正确|对(?!\w)|还是|以及|符合"
    rf"|[说表叙描][法述]|[当应]选|{REASON}"
)
# After "答案是" any remark may follow, unless it makes a term of the letter, or "A" is the article.
_AFTER_ANNOUNCED_LETTER = regex(rf"(?! ?(?:{TERM_ENDING}))(?:[\u4e00-\u9fff]{{4}}|(?<![AI]) [a-z])")
_TERM = regex(f"-|{TERM_ENDING}")
_AFTER_SMALL_LETTER = regex(r"$|[\n。,、;:)]|\.(?!\w)|[和与]")
_WORDS = regex("(?i)aced?|a[dhi]|abed|bade?|be|bead|be[dg]|ca[bd]|chi|d[ae]b|de[cfg]|eh|hi")
# A name in brackets, as in "A (measles)". A verdict there is no mere name.
_GLOSS = r"\((?![^()]*(?:[错对误不√×✅❌]|正确|(?i:correct|wrong|true|false|\bno)))[^()]{1,40}\)"
_JOINER = regex(
    rf"(?:{_GLOSS})?(?:,? ?(?:[和与跟]|以?及|还有|and ?|as well as ?"
    r"|(?P<either>(?:或者?|还是|也有?可[能以])(?:是|选(?!项))?|or ?))|[.。]?[、,;/+&· ])"
    r"|(?![(\[【](?!(?:选项)?.[)\]】]))"  # "(B)(D)" is a list, but "B(A、C不对)" is not
)
_NEW_CLAUSE = regex(rf"(?:{_GLOSS}| (?![A-Za-z]))?(?!{REASON})\w| is\b")


class Options:
    """A question's stem and options, spelt as in a reply's plain text."""

    def __init__(self, options: Mapping[str, str], multi: bool, question: str) -> None:
        self.labels = "".join(sorted(options))
        self.multi = multi
        texts = (_spelt(options[label], keep_bullets=True) for label in self.labels)
        self.texts = [text.rstrip("。.;,") for text in texts]
        self._question = question

    @cached_property
    def stem(self) -> str:
        return _spelt(self._question, keep_bullets=False)

    @cached_property
    def phrases(self) -> Phrases:
        """What is masked: the stem, and each option's text unless it looks like labels."""
        stem = self.stem.rstrip("()。.?:")
        if len(stem) < _SHORTEST_STEM or any(stem in text for text in self.texts):
            stem = ""
        texts = [text if text.upper().strip(f"{self.labels}、,和") else "" for text in self.texts]
        return Phrases([stem, *texts])

    def label_of(self, placeholder: str) -> str:
        """The label of a masked text, or "" if two options share that text."""
        index = self.phrases.index_of(placeholder) - 1
        return self.labels[index] if self.texts.count(self.texts[index]) == 1 else ""


@lru_cache(maxsize=25_000)  # all stems and options, since every run has the same
def _spelt(text: str, *, keep_bullets: bool) -> str:
    return tighten(plain(text), keep_bullets)


class Pick(NamedTuple):
    """An option, or options that are named together, as in "A、C和D"."""

    start: int
    end: int
    letters: str  # sorted
    by_letter: bool
    is_marked: bool  # by 选项 or by its own text, so it is surely an option


def pick_at(text: str, position: int, options: Options, is_announced: bool = False) -> Pick | None:
    """The options that start at a position. None if it wavers, as in "A或B".

    `is_announced` says that the reply introduces them as its answer.
    """
    first = _item_at(text, position, options, is_announced)
    if not first:
        return None
    items, joiners = [first], []
    while len(items) < 12:
        joiner = _JOINER.match(text, items[-1].end)
        item = joiner and _item_at(text, joiner.end(), options)
        if not joiner or not item or item.by_letter != first.by_letter:
            break
        if joiner["either"]:
            return None
        items.append(item)
        joiners.append(joiner[0])
    # The comma ends a clause in "B,A、C错误", but not in "B,A,C".
    end = items[-1].end
    commas = [index for index, joiner in enumerate(joiners, 1) if joiner in (",", ";", " ")]
    is_even_list = len(commas) == len(joiners) > 1 and len(first.letters) == 1
    is_pair = len(items) == 2 and len(items[1].letters) == 1 and text.startswith(("都", "均"), end)
    is_subject = _NEW_CLAUSE.match(text, end) or (is_announced and text.startswith(" are ", end))
    if commas and is_subject and not (is_even_list or is_pair):
        del items[commas[0] :]
    letters = "".join(sorted({letter for item in items for letter in item.letters}))
    is_marked = any(item.is_marked for item in items)
    return Pick(position, items[-1].end, letters, first.by_letter, is_marked)


def _item_at(text: str, position: int, options: Options, is_announced: bool = False) -> Pick | None:
    """One item of a list: letters that stand by themselves, an option's text, or both."""
    item = _ITEM.match(text, position)
    if not item:
        return None
    if item["text"]:
        label = item["label"] or options.label_of(item["text"])
        is_option = label and label in options.labels
        return Pick(position, item.end(), label, bool(item["label"]), True) if is_option else None
    written, letters = item["letters"], item["letters"].upper()
    is_marked = bool(item["named"] or item["suffix"] or item["own"])
    if len(set(letters) & set(options.labels)) < len(letters):
        return None
    in_order = list(letters) == sorted(letters)
    if len(letters) > 1 and not (in_order and written.isupper()):
        could_be_word = _WORDS.fullmatch(written) or not (in_order or written.isupper())
        if could_be_word or not options.multi:
            return None
    after = _AFTER_LETTER if written.isupper() else _AFTER_SMALL_LETTER
    is_listed = text.endswith("、", 0, position) and not _TERM.match(text, item.end())
    has_remark = is_announced and _AFTER_ANNOUNCED_LETTER.match(text, item.end())
    is_sure = written.isupper() and (is_marked or is_listed or has_remark)
    if not (is_sure or item["close"] or after.match(text, item.end())):
        return None
    return Pick(position, item.end(), letters, True, is_marked)
