"""What a multiple-choice reply says of the options that it lists or talks about."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from pediabench_lm.extract.cues import CONCLUSION, OPENERS, REASON, RULED_OUT, is_asserted
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.picks import STEM, TEXT, Options, Pick, pick_at
from pediabench_lm.extract.text import both_ends

_HEAD = (
    rf"(?:选项|Option )?[{OPENERS}]?(?P<label>[A-J])"
    rf"(?:选?项|[.:)\]】|]|、(?![A-J](?![A-Za-z0-9]))|(?= ?{TEXT}|\n|$))"
)
_FIRST_HEAD = regex(_HEAD)
_NEXT_HEAD = regex(
    rf"(?=[选O{OPENERS}A-J])"  # how a match can start, for speed
    rf"(?!(?<=[a-z] )[A-J]\.(?!{TEXT}))"  # the end of an English sentence
    rf"(?:(?<=[\n;。,、:? |.)\ue001-\ue0ff])|(?<![A-Za-z素])(?=[B-J][.:])){_HEAD}"
)
_ONLY_OPTION = regex(
    rf"[ .:、\-“(]{{0,3}}(?:{TEXT}|[^。:,\ue001-\ue0ff]{{0,40}}?)[ 。.;,、)”\-]{{0,4}}"
)
_EXPLAINED = regex(rf"(?:{REASON}):|[\n【]\W?(?:{REASON}|不选|排除)|[\n,。;]其[他余它]")
_NO_WORDS = regex(r"[.。]?\n*")
_AFTER_STEM = regex(rf"{STEM}(?:[:?。()]*\n+(?:选项:\n)?|[:?。]|\(\)[。?]?)$")
_TEXT_ITEM = regex(rf"[\n;](?:\(\d\))?({TEXT})(,?不)?")


class Stance(Enum):
    """A view of an option. Whether a true option is the answer depends on the question."""

    CHOSEN = auto()
    EXCLUDED = auto()
    TRUE = auto()
    FALSE = auto()


_LINK = (
    r"(?:选?项|的?(?:说法|表述|描述|叙述|做法)|[都均也则才就是为:.,\-—(| ]|显然|明显|完全|答:"
    r"|应该?|一个|可以?|[这该此][个一种]?(?:选项|判断)?|(?i:is|are|the|also|this|option) ){0,7}?"
)
_EXCLUDED = (
    rf"不符合?题[意目干]|与题[意目干](?:不符|无关)|不[应能宜]?[当入]?选(?!\w|{TEXT})|不是最|干扰项"
    rf"|不是(?:正确|最佳)?的?(?:答案|选项)|被?排除[了掉]?(?![\w:]|{TEXT})"
)
_CHOSEN = (
    r"最?符合题[意目干]|[当入应]选(?![\w(])"
    r"|(?:本题的?|唯一的?)?(?:(?:最?正确|最佳)的?(?:答案|选项|选择)|答案)(?![是为应:])"
    r"|(?:目前)?[最更]为?(?:佳|合适|恰当|合理|符合|有?可能|准确|正确|适合)|可能性最?大"
    r"|(?<=[是为])[^\W不]{1,16}的最佳|首选(?=\W|$|[的药治])"
    r"|(?:correct|best|right) (?:answer|choice|option)|most (?:likely|appropriate|consistent)"
    r"|(?<=the )answer|fits best|best (?:fits|matches)"
)
_FALSE = (
    r"并?不(?:是|太|完全|够)?(?:正确|对(?![称症应])|准确|恰当|合[适理]|可行|成立|符合?|妥|支持|像|可能)"
    r"|错误?(?:[的在因]|答案|选项|(?!\w))|不予?考虑(?!\w)|可能性(?:不大|[最较]?[小低])|有误|[×✗✘❌](?!\d)"
    r"|(?i:incorrect|wrong|false|unlikely|not (?:correct|true|right)|does(?: not|n't) fit)"
)
_TRUE = (
    r"正确(?!的?(?:答案|选项|说法[是应为]|做法[是应为]|是))|对的|(?<=一个)合[理适]的|对(?!\w)|符合(?!题)|没错|无误|[√✓✔✅]"
    r"|(?i:correct|true|right)\b"
)
_STANCE = (
    r"(?!(?:错误|不?正确|不对)的\w{0,2}[是有为])"  # these introduce another option
    rf"(?:(?P<EXCLUDED>{_EXCLUDED})|(?P<CHOSEN>{_CHOSEN})|(?P<FALSE>{_FALSE})|(?P<TRUE>{_TRUE}))"
)
_RIGHT_AFTER = regex(_LINK + _STANCE)
_LATER_CLAUSE = regex(
    rf"[,。.:\n(—|\-](?!(?<=\n)\w{{0,2}}答案)(?:所以|因此|故)?{_LINK}{_STANCE}(?=的?(?:\W|$))(?!:\n)"
)
# A choice that is turned down at once: "选A不对", "A, but that is wrong".
TURNED_DOWN = regex(
    r"(?:的话|的(?=可能性)|,(?:但是?|but ))?"
    r"(?:[是就也并这 ]|我觉得|显然|其实|(?:that|it|is|'s|would be)\b){0,6}"
    rf"(?:{_FALSE}|{_EXCLUDED}|错|可能性很小)[的了]?(?!\w)"
)
_DENIED = regex(
    rf"(?:(?<={TEXT}),)?[都均也则并]{{0,2}}(?:不(?!仅|但|能排除|确定)|没有|未能)(?!是?(?:选项|[A-J]|{TEXT}))"
)
_RULED_OUT = regex(rf"(?:{RULED_OUT}用?|非|除了?|(?:排除|鉴别|混淆)的[是有]:?)$")
# Where an option is talked about: at the start of a clause, or anywhere if it is called one.
_SUBJECT = regex(
    rf"(?P<heading>(?<![^\n;。\]】])|\. )(?=\W?(?:选项|Option |[A-J]|{TEXT}))"
    rf"|(?:[,:.?!(而但即且×√确误错]|\)、|只有|认为|觉得|排除"
    rf"|(?:{CONCLUSION}|that|think|makes|[Oo]nly|[Bb]oth|but|and) ?)(?=\W?(?:[A-J]|{TEXT}))"
    r"|(?=选项\W?[A-J]|(?i:options?|statements?) [A-J]|(?<![A-Za-z])[A-J]选?项)"
)
_ASKS_FOR_FALSE = regex(
    r"不(?![良全足佳齐振退清显规平同仅但]|[应宜]?(?:超过|[少低]于)|明原因|可逆|完全性|典型[^的])"
    r"|错(?![构觉乱])|有误|除外|除了|除哪|例外|欠[妥准]|禁[用忌止]|没[有关]|并非|少见|可以?排除"
    r"|无(?:关|意义|效|助|需|须|下列|以下|哪)|(?i:\b(?:not|except|incorrect|wrong|false|least|unlikely)\b)"
)
_MOST_SUBJECTS = 300
_LONGEST_REMARK = 400


def asks_for_false(stem: str) -> bool:
    """Whether a question asks for the option that does not hold."""
    last_clause = re.split(r"[。;]|,(?!请|除)", stem.rstrip("。()?:"))[-1]
    return bool(_ASKS_FOR_FALSE.search(last_clause))


def is_ruled_out(text: str, position: int) -> bool:
    """Whether the words just before a position, such as 不是 or 排除, reject what stands there."""
    return bool(_RULED_OUT.search(text[max(0, position - 16) : position]))


def verdict_at(text: str, position: int) -> Stance | None:
    """The verdict that directly follows an option which ends at a position."""
    said = _RIGHT_AFTER.match(text, position)
    if said:
        return Stance[str(said.lastgroup)] if is_asserted(text, *said.span()) else None
    return Stance.FALSE if _DENIED.match(text, position) else None


def closing_verdict(text: str, start: int, end: int) -> Stance | None:
    """The verdict in a remark on an option, as in "A. 麻疹:出疹较晚,不符合"."""
    said = _LATER_CLAUSE.search(text, start, end + 1)
    if said and said.end() <= end and is_asserted(text, *said.span()):
        return Stance[str(said.lastgroup)]
    return None


def find_stances(text: str, options: Options) -> Iterator[tuple[Pick, Stance | None]]:
    """Each option that the reply talks about, with its verdict on it."""
    subjects: list[tuple[Pick, bool]] = []
    for place in both_ends(list(_SUBJECT.finditer(text)), _MOST_SUBJECTS):
        if subjects and place.end() < subjects[-1][0].end:
            continue
        pick = pick_at(text, place.end(), options)
        if pick:
            subjects.append((pick, place["heading"] is not None))
    for index, (pick, is_heading) in enumerate(subjects):
        stance = Stance.EXCLUDED if is_ruled_out(text, pick.start) else verdict_at(text, pick.end)
        if not stance and is_heading and pick.by_letter:
            later = (other.start for other, _ in subjects[index + 1 :] if other.by_letter)
            until = min(next(later, len(text)), pick.end + _LONGEST_REMARK)
            stance = closing_verdict(text, pick.end, until)
        yield pick, stance if is_asserted(text, pick.start, pick.end) else None


def singled_out(stances: Mapping[str, Stance], options: Options) -> str:
    """The letters that verdicts on the options give as the answer, if any."""
    chosen, true, false = (
        "".join(label for label in options.labels if stances.get(label) is stance)
        for stance in (Stance.CHOSEN, Stance.TRUE, Stance.FALSE)
    )
    wanted, unwanted = (false, true) if asks_for_false(options.stem) else (true, false)
    if options.multi:
        return "".join(sorted(chosen + wanted))
    if chosen or len(wanted) == 1:
        return chosen or wanted
    # Without the stem, a review of nearly every option shows which way the question was put.
    is_whole = len(stances) >= min(len(options.labels), 5) - 1
    return unwanted if not options.stem and is_whole and len(unwanted) == 1 and wanted else ""


class Entry(NamedTuple):
    """A label that heads an item of a list, with all that follows it up to the next one."""

    label: str
    head: str
    body: str

    @property
    def has_text(self) -> bool:
        return bool(re.search(TEXT, self.body[:4]))

    @property
    def is_heading(self) -> bool:
        """Whether it is the option, a colon and a comment."""
        return bool(re.match(rf"\W?{TEXT}:.", self.body))

    @property
    def is_bare(self) -> bool:
        """Whether its first line holds the option and no comment."""
        return not self.is_judged and bool(_ONLY_OPTION.fullmatch(self.body.partition("\n")[0]))

    @property
    def is_judged(self) -> bool:
        return verdict_at(re.sub(rf"^\W?{TEXT}", "", self.body), 0) is not None

    @property
    def is_explained(self) -> bool:
        return bool(_EXPLAINED.search(self.body))


def _entries_from(text: str, position: int) -> Iterator[Entry]:
    """The items of a list that starts at a position, for as long as their labels rise."""
    head = _FIRST_HEAD.match(text, position)
    while head:
        following = _NEXT_HEAD.search(text, head.end())
        end = following.start() if following else len(text)
        yield Entry(head["label"], head[0], text[head.end() : end])
        head = following if following and following["label"] > head["label"] else None


def listed_with(text: str, pick: Pick, options: Options, is_announced: bool) -> str:
    """A pick's letters with those listed below it, or "" if the list only copies the options.

    `is_announced` says that the reply introduces the pick as its answer.
    """
    labels, multi = options.labels, options.multi
    if not pick.by_letter:
        return _with_texts_below(text, pick, options, is_announced)
    entries = list(_entries_from(text, pick.start))
    if pick.letters[0] == labels[0] and _AFTER_STEM.search(text[: pick.start][-20:]):
        is_sentence = text.endswith("。") and text[pick.start - 1] == ":"
        is_last_line = len(entries) == 1 and "\n" not in entries[0].body and not is_sentence
        if len(pick.letters) > 1 or is_last_line or not _stands_apart(entries, False):
            return ""  # an echo, perhaps cut short
    if len(pick.letters) > 1:
        is_copy = not multi and len(entries) > 1 and labels.startswith(pick.letters)
        return "" if is_copy else pick.letters
    if _stands_apart(entries, is_announced and not multi):
        return pick.letters
    listed = entries[:1]
    for previous, entry in pairwise(entries):
        if not _continues(previous, entry, multi):
            break
        listed.append(entry)
    letters = "".join(entry.label for entry in listed)
    from_the_top = labels.startswith(entries[0].label + entries[1].label)
    if multi:
        is_cut = from_the_top and listed[0].has_text and not listed[-1].has_text
        is_review = any(entry.is_judged for entry in entries[:2]) and from_the_top
        is_copy = is_cut or is_review or (letters == labels and not is_announced)
    else:
        goes_on = entries[0].label + entries[1].label in labels and entries[1].is_bare
        is_review = not is_announced and all(entry.is_heading for entry in entries[:2])
        is_copy = from_the_top or is_review or (goes_on and (len(letters) > 1 or not is_announced))
    return "" if is_copy or not set(letters) <= set(labels) else letters


def _stands_apart(entries: list[Entry], is_announced: bool) -> bool:
    """Whether the first item is the answer, and any others are remarks on the other options."""
    if len(entries) < 2:
        return True
    first, second = entries[:2]
    is_letter_alone = first.body[:1] == "\n" and not _NO_WORDS.fullmatch(second.body)
    is_set_off = is_announced and first.is_bare and not second.is_bare
    is_other_style = "项" in second.head and "项" not in first.head
    is_explained_alone = first.is_explained and not second.is_explained
    return is_letter_alone or is_set_off or is_other_style or is_explained_alone


def _continues(previous: Entry, entry: Entry, multi: bool) -> bool:
    """Whether an entry is one more answer."""
    if multi:
        return not entry.is_judged and (entry.is_explained or not previous.is_explained)
    return previous.is_bare and entry.is_bare and previous.body.count("\n") < 2


def _with_texts_below(text: str, pick: Pick, options: Options, is_announced: bool) -> str:
    """As `listed_with`, for a list of options' texts without their letters."""
    below = _TEXT_ITEM.findall(text, pick.end)
    letters = {*pick.letters, *(options.label_of(found) for found, denial in below if not denial)}
    if not options.multi and len(letters) > 1:
        return pick.letters if is_announced else ""
    is_copy = len(letters) == len(options.labels) and text.startswith("\n", pick.end)
    return "" if is_copy and not is_announced else "".join(sorted(letters))
