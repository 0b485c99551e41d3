"""What a multiple-choice reply says of each option, and which option follows from that."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto

from pediabench_lm.extract.cues import CONCLUSION, RULED_OUT, is_asserted
from pediabench_lm.extract.picks import TEXT, Options, Pick, pick_at
from pediabench_lm.extract.text import both_ends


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
    r"|(?:目前)?[最更]为?(?:佳|合适|恰当|合理|符合|有?可能|准确|正确|适合)|可能性最?大|首选(?=\W|$|[的药治])"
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
_RIGHT_AFTER = re.compile(_LINK + _STANCE)
_LATER_CLAUSE = re.compile(
    rf"[,。.:\n(—|\-](?!(?<=\n)\w{{0,2}}答案)(?:所以|因此|故)?{_LINK}{_STANCE}(?=的?(?:\W|$))(?!:\n)"
)
# A choice that is turned down at once: "选A不对", "A, but that is wrong".
_TURNED_DOWN = re.compile(
    r"(?:的话|的(?=可能性)|,(?:但是?|but ))?(?:[是就也并这 ]|我觉得|显然|其实|(?:that|it|is|'s|would be)\b){0,6}"
    rf"(?:{_FALSE}|{_EXCLUDED}|错|可能性很小)[的了]?(?!\w)"
)
_LATER_DENIAL = re.compile(r"[^。\n]{0,40}?,(?:所以|因此|故)?并?不(?:属于|包括在)")
_DENIED = re.compile(
    rf"(?:(?<={TEXT}),)?[都均也则并]{{0,2}}(?:不(?!仅|但|能排除|确定)|没有|未能)(?!是?(?:选项|[A-J]|{TEXT}))"
)
_RULED_OUT = re.compile(rf"(?:{RULED_OUT}用?|非|除了?|(?:排除|鉴别|混淆)的[是有]:?)$")
# Where an option is talked about: at the start of a clause, or anywhere if it is called one.
_SUBJECT = re.compile(
    rf"(?P<heading>(?<![^\n;。\]】])|\. )(?=\W?(?:选项|Option |[A-J]|{TEXT}))"
    rf"|(?:[,:.?!(而但即且×√确误错]|只有|认为|觉得|排除"
    rf"|(?:{CONCLUSION}|that|think|makes|[Oo]nly|[Bb]oth|but|and) ?)(?=\W?(?:[A-J]|{TEXT}))"
    r"|(?=选项\W?[A-J]|(?i:options?|statements?) [A-J]|(?<![A-Za-z])[A-J]选?项)"
)
_ASKS_FOR_FALSE = re.compile(
    r"不(?![良全足佳齐振退清显规平同仅但]|[应宜]?(?:超过|[少低]于)|明原因|可逆|完全性|典型[^的])"
    r"|错(?![构觉乱])|有误|除外|除了|除哪|例外|欠[妥准]|禁[用忌止]|没[有关]|并非|少见|可以?排除"
    r"|无(?:关|意义|效|助|需|须|下列|以下|哪)|(?i:\b(?:not|except|incorrect|wrong|false|least|unlikely)\b)"
)
_MOST_SUBJECTS = 300
_LONGEST_REMARK = 400


def asks_for_false(stem: str) -> bool:
    """Whether a question asks for the option that does not hold."""
    return bool(_ASKS_FOR_FALSE.search(re.split(r"[。;]|,(?!请|除)", stem.rstrip("。()?:"))[-1]))


def is_ruled_out(text: str, position: int) -> bool:
    """Whether the words just before a position, such as 不是 or 排除, reject what stands there."""
    return bool(_RULED_OUT.search(text[max(0, position - 16) : position]))


def verdict_at(text: str, position: int) -> Stance | None:
    """The verdict that directly follows an option which ends at a position."""
    if said := _RIGHT_AFTER.match(text, position):
        return Stance[str(said.lastgroup)] if is_asserted(text, *said.span()) else None
    return Stance.FALSE if _DENIED.match(text, position) else None


def is_turned_down(text: str, position: int) -> bool:
    """Whether a choice that ends at a position is called wrong in the same breath."""
    return bool(_TURNED_DOWN.match(text, position))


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
        is_new = not subjects or place.end() >= subjects[-1][0].end
        if is_new and (pick := pick_at(text, place.end(), options)):
            subjects.append((pick, place["heading"] is not None))
    for index, (pick, is_heading) in enumerate(subjects):
        stance = Stance.EXCLUDED if is_ruled_out(text, pick.start) else verdict_at(text, pick.end)
        later = (other.start for other, _ in subjects[index + 1 :] if other.by_letter)
        until = min(next(later, len(text)), pick.end + _LONGEST_REMARK)
        if not stance and is_heading and pick.by_letter:
            stance = closing_verdict(text, pick.end, until)
        if (
            not stance
            and (pick.by_letter or is_heading)
            and _LATER_DENIAL.match(text, pick.end, until)
        ):
            stance = Stance.FALSE
        yield pick, stance if is_asserted(text, pick.start, pick.end) else None


def singled_out(stances: Mapping[str, Stance], options: Options) -> str:
    """The letters that verdicts on the options give as the answer, if any."""
    chosen, _, true, false = (
        "".join(label for label in options.labels if stances.get(label) is stance)
        for stance in Stance
    )
    wanted, unwanted = (false, true) if asks_for_false(options.stem) else (true, false)
    if options.multi:
        return "".join(sorted(chosen + wanted))
    if chosen or len(wanted) == 1:
        return chosen or wanted
    # Without the stem, a review of nearly every option shows which way the question was put.
    is_whole = len(stances) >= min(len(options.labels), 5) - 1
    return unwanted if not options.stem and is_whole and len(unwanted) == 1 and wanted else ""
