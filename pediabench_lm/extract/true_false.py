"""Reading the verdict of a true-or-false reply."""

import re
from collections.abc import Iterator

from pediabench_lm.benchmark import FALSE, TRUE
from pediabench_lm.extract.cleaning import plain, plain_reply, tighten
from pediabench_lm.extract.matching import PLACEHOLDER, find_phrases, mask
from pediabench_lm.extract.wording import (
    CLOSERS,
    CONCLUSION,
    CORRECTION,
    OPENERS,
    REASON,
    is_asserted,
    sentence_before,
    split_turns,
)

_BARE = {TRUE: True, FALSE: False, "正确": True, "错误": False}

_RIGHT = (
    r"正确|对|准确|成立|合理|恰当|妥当|属实|真实|可取|合适|严谨|符合(?:事实|实际)"
    r"|(?<![a-z])(?:true|correct|right|accurate)"
)
_WRONG = r"错误?|有?误|不实|不妥|欠妥|片面|(?<![a-z])(?:false|incorrect|wrong|inaccurate|untrue)"
_MODIFIER = (
    r"(?:[并也都还是为很太够全尽算有不非没无]|应该?|可能|大概|似乎|基本上?|大[体致]上?|总体上?|通常|一般"
    r"|完全|确实|显然|明显|当然|肯定|绝对|常|十分|一定|总是|属于?|存在|一[个种]"
    r"|(?:not|mostly|generally|basically|entirely|completely|indeed|likely|probably) )"
)
_WORD = (
    rf"(?P<modifiers>{_MODIFIER}{{0,6}}?)[{OPENERS}]?(?:(?P<right>{_RIGHT})|{_WRONG})[的了啊呀]?"
)
# Too short or too common to be verdicts anywhere but at the start or after an answer cue.
_SIGN = (
    r"(?P<yes>[√✓✔✅☑⭕○]|是的?|真|同意|(?<![a-z])(?:t|y|yes))"
    r"|[×✗✘✕✖❌☒]|不是的?|否|假|不同意|不一定|不(?=[,。!])|(?<![a-z])(?:f|x|n|no)"
)
_END = (
    rf"(?=[{CLOSERS}]{{0,2}}(?:$|[\n,。;!:(—…|√✓✔✅✗✘❌]|×(?!\d)|\.(?!\d)|-(?!\w)| ?(?:{REASON})"
    rf"|{PLACEHOLDER}))"
)
_ANSWER = rf"[{OPENERS}]{{0,2}}(?:{_WORD}|{_SIGN}){_END}"
_CLAIM = r"(?:说法|表述|陈述|叙述|描述|观点|判断|命题|做法|结论|论述|理解|句子|题目?|话)"
_SUBJECT = (
    rf"(?:(?:[该此本这]|这[个种一句段道项条样]|上述|以上|上面|题[目干]?中?|[你您])的?{_CLAIM}"
    rf"|说法|表述|陈述|叙述|题[目干]|[你您]说[得的]|{PLACEHOLDER})"
)


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_DECLARED = _compile(
    rf"(?:(?:答案?|判断(?:结果)?|判定|结论|对错|正误|answer|verdict|judge?ment|result)[{CLOSERS}]?"
    rf"(?:应该?|就)?(?:[是为:=\n】\]]| is ?){{1,4}}|[应故我][选判填]择?为?:?){_ANSWER}"
)
_LEADING = _compile(rf"(?:[\W_]{{0,4}}?|\d[.、)]|[ab][.、)](?=[对错正])){_ANSWER}")
_ABOUT_STATEMENT = _compile(
    rf"(?:{_SUBJECT}[{CLOSERS}]?(?:或做法|本身|[^。,;\n不没无非]{{0,24}}?(?=[是并不]))?,?"
    rf"|(?:statement|claim|this|that|it)(?: is|'s) ){_WORD}(?:{_CLAIM}|之处|地方)?{_END}"
)
_CLAUSE = _compile(
    rf"(?:(?<![^\n。,;:!?(\[【—])|{CONCLUSION}|(?:我认为|我觉得|倾向于)这?|这(?=[是不并]))"
    rf"[{OPENERS}]?{_WORD}(?:{_CLAIM}(?=[。,]|$)|(?!:)){_END}"
)
_FINAL_SIGN = _compile(rf"(?:[\n(]|(?=[√✓✔✅×✗✘❌]))(?:{_SIGN})\)?[。.]?$")
_PREDICATE = _compile(rf"(?=[是不并])(?<![不也都]){_WORD}(?<=的){_END}")
_BOTH_WAYS = _compile(
    rf"[{OPENERS}]?(?:对|正确|是|√|true|yes|\bt)的?[{CLOSERS}]?(?:或者?|还是|[/、和与\n]| ?or ?)是?"
    rf"[{OPENERS}]?(?:错误?|不对|不正确|否|×|false|no|f\b)的?[{CLOSERS}]?"
    r"|对不对|正不正确|(?:正确|对)与否|有对有错|[既也]对[也又]错"
)
_SPACED_VERDICT = re.compile(r"^(不?对|错误?|不?正确) (?=[^\W\da-zA-Z]|[A-Z\d])")
_DENIAL = _compile(r"不(?:认为|觉得|能说|能认为|能算|代表|意味)|(?:don't|do not) (?:think|believe)")
_NOT = _compile(r"[不没无]|非(?!常)|not")


def extract_true_false(reply: str, question: str = "") -> bool | None:
    """The reply's verdict, or None when it commits to nothing.

    `question` is the statement to judge. Given it, an echo of it is never read as a verdict.
    """
    bare = _BARE.get(reply.strip().rstrip("。"))
    if bare is not None:
        return bare
    text = plain_reply(reply)
    statement = plain(question).rstrip(" ()。.?")
    if len(statement) > len("不正确"):
        text = mask(text, find_phrases(text, [statement]))
    verdicts = (_read_turn(turn) for turn in split_turns(text))
    return next((verdict for verdict in verdicts if verdict is not None), None)


def _read_turn(spaced: str) -> bool | None:
    text = _BOTH_WAYS.sub("如何", tighten(spaced))
    verdict = _read(text)
    for correction in list(CORRECTION.finditer(text))[-1:]:
        corrected = _read(text[correction.end() :], firm_only=True)
        verdict = verdict if corrected is None else corrected
    if verdict is None and _SPACED_VERDICT.match(spaced):
        return _read(spaced.partition(" ")[0])
    return verdict


def _read(text: str, firm_only: bool = False) -> bool | None:
    """Try each kind of evidence, from the most explicit to the least."""
    leading = _LEADING.match(text)
    declared = list(_asserted(_DECLARED, text))
    if declared:
        return _value(declared[-1])
    about = list(_asserted(_ABOUT_STATEMENT, text))
    if leading and not (about and _is_interjection(leading, about[0])):
        return _value(leading)
    if about:
        concluding = [match for match in about if _concludes(match)]
        return _value(concluding[-1] if concluding else about[0])
    clauses = list(_asserted(_CLAUSE, text))
    if firm_only:
        return _value(clauses[-1]) if clauses else None
    if final := _FINAL_SIGN.search(text, max(0, len(text) - 8)):
        return _value(final)
    clauses = clauses or list(_asserted(_PREDICATE, text))
    if clauses and _concludes(clauses[-1]):
        return _value(clauses[-1])
    values = {_value(clause) for clause in clauses}
    return values.pop() if len(values) == 1 else None


def _asserted(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for match in pattern.finditer(text):
        if is_asserted(text, match.end(), match.end()):
            yield match


def _is_interjection(leading: re.Match[str], about: re.Match[str]) -> bool:
    """Whether the opening word only introduces the verdict, as in 是的,这个说法是错误的."""
    return leading[0].startswith(("是的", "没错")) and about.start() == leading.end() + 1


def _concludes(match: re.Match[str]) -> bool:
    clause = match.string[max(0, match.start() - 12) : match.end()]
    return bool(re.search(CONCLUSION, clause.rpartition("。")[2]))


def _value(match: re.Match[str]) -> bool:
    parts = match.groupdict()
    negations = len(_NOT.findall(parts.get("modifiers") or ""))
    clause = sentence_before(match.string, match.end()).rpartition(",")[2]
    negations += bool(_DENIAL.search(clause))
    return bool(parts.get("right") or parts.get("yes")) != bool(negations % 2)
