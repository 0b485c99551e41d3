"""What a multiple-choice reply says of each option, when it names no answer outright."""

import re
from enum import Enum, auto

from pediabench_lm.extract.mentions import Mention
from pediabench_lm.extract.wording import NEGATION, is_asserted


class Stance(Enum):
    """A view of an option. Whether a true option is the answer depends on the question."""

    CHOSEN = auto()
    EXCLUDED = auto()
    TRUE = auto()
    FALSE = auto()


_LINK = (
    r"(?:[两三四五]个?|选?项|的?(?:说法|表述|描述|叙述|做法)|[都均也则才就是为:.,\-—(]|显然|明显|完全|应该?"
    r"|可以?|(?:这|该|此)[个一种]?(?:选?项|说法|表述|判断)?| ?(?:is|are) (?:the |also )?){0,7}?"
)
_STANCES = (
    r"(?:(?P<EXCLUDED>不符合?题[意目干]|与题[意目干](?:不符|无关)|不[应能宜]?[当入]?选|被?排除(?!不)|不考虑"
    r"|不是(?:正确|最佳)?(?:答案|选项)|不是最|可能性(?:不大|较?[小低])|不太可能)"
    r"|(?P<CHOSEN>最?符合题[意目干]|[当入应]选(?![\w(])|(?:本题的?|唯一的?)?(?:最?正确|最佳)的?(?:答案|选项|选择)"
    r"(?![是为应:])|答案(?![是为应:])|最(?:为)?(?:佳|合适|恰当|合理|符合|可能|有可能|准确|适合)|首选(?=[\W]|$|的|药|治)"
    r"|(?:correct|best|right) (?:answer|choice|option)|most (?:likely|appropriate))"
    r"|(?P<FALSE>并?不(?:是|太|完全|够)?(?:正确|对|准确|恰当|合适|成立|符合?|妥|支持)|错误?(?![\w])|错误?[的在因]|有误"
    r"|[×✗✘❌](?!\d)|(?i:incorrect|wrong|false|not correct))"
    r"|(?P<TRUE>正确(?!的?(?:答案|选项|说法|做法|是))|对(?:的|(?!\w))|没错|无误|符合(?!\w)|[√✓✔✅]"
    r"|(?i:correct|true|right)\b))"
)
_RIGHT_AFTER = re.compile(_LINK + _STANCES)
_LATER_CLAUSE = re.compile(rf"[,。:\n(—\-](?:所以|因此|故)?{_LINK}{_STANCES}(?=的?(?:\W|$))")
_RULED_OUT_BEFORE = re.compile(
    rf"(?:{NEGATION}(?:[是为应能宜可会再太该]|选择?|考虑|支持|符合|属于|首选|用|像|了|掉|:){{0,4}}|非|除了?"
    r"|(?i:rule out|exclude|eliminate) ?)$"
)
_ASKS_FOR_FALSE = re.compile(
    r"错误|有误|除外|例外|[不无](?:正确|对|恰当|妥|合[理适]|符合?|属于?|是|包[括含]|宜|应|可能?|能|会|支持"
    r"|需|必|适[宜用合]|常见|考虑|出现|具[有备]|关)"
)


def stance_on(mention: Mention, until: int) -> Stance | None:
    """The view that a reply takes of a mention, whose discussion ends at `until`."""
    text = mention.text
    if not is_asserted(text, mention.start, mention.end):
        return None
    if _RULED_OUT_BEFORE.search(mention.before(16)):
        return Stance.EXCLUDED
    said = _RIGHT_AFTER.match(text, mention.end, until)
    if (
        not said
        and mention.by_letter
        and mention.before(1) in ("", "\n", ";", "。", "-", "]", "】")
    ):
        said = _LATER_CLAUSE.search(text, mention.end, until)
    if not said or not is_asserted(text, said.start(), said.end()):
        return None
    return Stance[str(said.lastgroup)]


def asks_for_false(question: str) -> bool | None:
    """Whether a question asks for the option that does not hold. None without a question."""
    last_clause = re.split(r"[,。;]", question.rstrip("。()?: "))[-1]
    return bool(_ASKS_FOR_FALSE.search(last_clause)) if question else None


def pick_by_stances(
    stances: dict[str, Stance], labels: list[str], multi: bool, wants_false: bool | None
) -> frozenset[str]:
    """The options that the stances single out, if any."""
    chosen, excluded, true, false = (
        frozenset(label for label, taken in stances.items() if taken is stance) for stance in Stance
    )
    if chosen:
        return chosen | true if multi and not wants_false else chosen
    wanted, unwanted = (false, true) if wants_false else (true, false)
    if multi:
        return wanted
    if len(unwanted) == 1 and len(wanted) > 1:
        return unwanted  # the odd one out, whichever way the question was put
    if wanted:
        return wanted if len(wanted) == 1 or not unwanted else frozenset()
    if wants_false and len(true) == 1 and labels[0] not in true:
        return true  # "C正确" approves of the option as an answer
    left = frozenset(labels) - unwanted - excluded
    return left if len(left) == 1 else frozenset()
