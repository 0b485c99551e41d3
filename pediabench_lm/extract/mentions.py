"""Finding where a multiple-choice reply names options, by letter or by text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pediabench_lm.extract.cleaning import plain, tighten
from pediabench_lm.extract.matching import PLACEHOLDER, find_phrases, mask, phrase_of
from pediabench_lm.extract.wording import CLOSERS, OPENERS, REASON

_ITEM = re.compile(
    rf"(?P<named>选项|(?i:options?|choices?) ?)?[{OPENERS}]?"
    r"(?P<letters>(?:(?<![A-Za-z0-9])|(?<=[Oo]ption))(?:[A-J]{1,10}|[a-j]{1,10})(?![A-Za-z0-9]))"
    rf"(?P<close>[{CLOSERS}])?(?P<suffix>选项|项(?!目))?"
    rf"(?:[.:、,\-—即为是 ]{{0,3}}[{OPENERS}]?(?P<own>{PLACEHOLDER})[{CLOSERS}]?)?"
    rf"|[{OPENERS}]?(?P<text>{PLACEHOLDER})[{CLOSERS}]?"
)
# A letter inside a medical term, a unit or an English sentence is no label.
_TERM_BEFORE = re.compile(
    r"(?:维生素|维他命|维|蛋白|血友病|辅酶|[霉菌]素|激酶|胱抑素|肝炎|血型|[°/&_^]|\w-|\d\.?"
    r"|(?i:vit(?:amin)?\.?|hepatitis|group|type|factor) ?)$"
)
_TERM_AFTER = re.compile(
    r"[型超族组群链肽区波级类期波点线峰酶]|细胞|淋巴|-?反应蛋白|抗[原体]|基因|蛋白|受体|[/=_^+]|-[\w]"
    r"|\. ?coli|\.[ge]\.|'[a-z]"
    r"| (?!is\b|and\b|or\b|are\b|because|as\b|since|would|seems|[A-Z\d])"
)
_STANDS_ALONE = re.compile(
    rf"$|[\W{PLACEHOLDER[1:-1]}]|[都均是为正错不对和与及或两三四五]|{REASON}"
)
_JOINER = re.compile(r"[.。]?(?:[、,;/+& ]|,?(?:和|与|以?及|还有| ?and ?|或者?是?|还是| ?or ?))?")
_EITHER = re.compile(r"或|还是|or")


@dataclass(frozen=True)
class Item:
    """One option, or one run of letters such as ABD, as a reply names it."""

    start: int
    end: int
    letters: str
    by_letter: bool
    by_text: bool


@dataclass(frozen=True)
class Mention:
    """Options that are named together, as in "A、C和D"."""

    text: str  # the whole masked reply
    items: tuple[Item, ...]

    @property
    def start(self) -> int:
        return self.items[0].start

    @property
    def end(self) -> int:
        return self.items[-1].end

    @property
    def letters(self) -> frozenset[str]:
        return frozenset("".join(item.letters for item in self.items))

    @property
    def by_letter(self) -> bool:
        return self.items[0].by_letter

    @property
    def wavers(self) -> bool:
        """Whether it offers alternatives, as in "A或B"."""
        return bool(_EITHER.search(self.text, self.items[0].end, self.items[-1].start))

    def before(self, length: int = 40) -> str:
        return self.text[max(0, self.start - length) : self.start]


def option_phrases(options: Mapping[str, str]) -> list[str]:
    """The options' texts as a reply's plain text would spell them."""
    return [tighten(plain(text)).rstrip("。.;,") for text in options.values()]


def mask_options(text: str, phrases: list[str]) -> str:
    """Replace the options' texts, except those that could be taken for labels."""
    wanted = ["" if re.fullmatch("[A-Ja-j,、和]{1,9}", phrase) else phrase for phrase in phrases]
    return mask(text, find_phrases(text, wanted))


def find_mentions(text: str, labels: list[str], phrases: list[str]) -> list[Mention]:
    """The mentions in a masked text. Their letters may include some that are not options."""
    groups: list[list[Item]] = []
    for item in _find_items(text, labels, phrases):
        if groups and _joins(text, groups[-1][-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return [Mention(text, tuple(part)) for group in groups for part in _split_clauses(text, group)]


def _find_items(text: str, labels: list[str], phrases: list[str]) -> Iterator[Item]:
    term_end = -9
    for match in _ITEM.finditer(text):
        if match["text"]:
            phrase = phrases[phrase_of(match["text"])]
            if phrases.count(phrase) == 1:
                yield Item(*match.span(), labels[phrase_of(match["text"])], False, True)
        elif (
            text[term_end : term_end + 2] != f"、{match['letters']}"
            or match.start() != term_end + 1
        ):
            if _TERM_BEFORE.search(text[max(0, match.start() - 12) : match.start()]) and (
                match.start() == match.start("letters")
            ):
                term_end = match.end()
            elif _is_label(match):
                yield Item(*match.span(), match["letters"].upper(), True, bool(match["own"]))
        else:
            term_end = match.end()  # as the D of 维生素A、D


def _is_label(match: re.Match[str]) -> bool:
    text, letters, end = match.string, match["letters"], match.end()
    if len(set(letters)) < len(letters):
        return False
    if match["named"] or match["suffix"] or match["own"]:
        return True
    if (
        not match["close"]
        and _TERM_AFTER.match(text, end)
        and not re.match(r"[/+][A-J]\b", text[end : end + 3])
    ):
        return False
    if len(letters) == 1 and letters.isupper():
        return True
    in_order = list(letters) == sorted(letters)
    return bool(_STANDS_ALONE.match(text, end)) and (in_order or letters.isupper())


def _joins(text: str, previous: Item, item: Item) -> bool:
    gap = text[previous.end : item.start]
    if previous.by_letter != item.by_letter or not _JOINER.fullmatch(gap):
        return False
    return gap not in (".", "。") or (gap == "." and previous.by_text)


def _split_clauses(text: str, group: list[Item]) -> list[list[Item]]:
    """Part "B,A、C错误" at its comma, which ends a clause there but not in "B,A,C"."""
    gaps = [text[a.end : b.start] for a, b in zip(group, group[1:], strict=False)]
    breaks = [index + 1 for index, gap in enumerate(gaps) if gap in (",", ";", " ")]
    goes_on = re.match(rf"(?!{REASON}|[都均两三四五])\w", text[group[-1].end : group[-1].end + 12])
    if (
        breaks
        and goes_on
        and (len(breaks) < len(gaps) or len(gaps) == 1 or len(group[0].letters) > 1)
    ):
        return [group[: breaks[0]], group[breaks[0] :]]
    return [group]
