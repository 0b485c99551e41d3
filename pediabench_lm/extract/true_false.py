"""Reading the verdict of a true-or-false reply. A verdict counts only if it is on the statement."""

import re
from collections.abc import Iterator
from functools import partial

from rapidfuzz.distance import LCSseq, Levenshtein

from pediabench_lm.core.records import FALSE, TRUE
from pediabench_lm.extract import cues
from pediabench_lm.extract.cues import ADVERB, CLOSERS, CONCLUSION, CORRECTION, OPENERS, REASON
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.reading import Claim, Reading, Rule, decide
from pediabench_lm.extract.text import PLACEHOLDER, Phrases, both_ends, plain, plain_reply, tighten

_MOST_VERDICTS = 200

_RIGHT = (
    r"正确(?:无误)?|对{1,20}|(?<=不是)这样|与(?:事实|实际)相符|准确|成立|合理|恰当|妥当|属实|真实|如此"
    r"|(?<=为)真|可取|合适|科学|符合(?:事实|实际|医学|临床)\w{0,2}|(?<![a-z])(?:true|correct|right|accurate)"
)
_WRONG = (
    r"错误|错{1,20}|(?<=[有无])误|(?<=[有没在])问题|(?<=为)假|与(?:事实|实际)不符|不实|不妥|欠妥|片面"
    r"|(?<![a-z])(?:false|incorrect|wrong|inaccurate|untrue)"
)
_MODIFIER = (
    r"(?:[并也都还就是为很太够全尽算有不非没无常]|应该?|可能|大概|似乎|基本上?|大[体致]上?|[总整]体[上来]?[说看]?|通常"
    r"|一般|完全|确实|显然|明显|当然|肯定|绝对|十分|一定|总是|属于?|存在|一[个种]|实则|其实|实际上"
    rf"|not |{ADVERB})"
)
_WORD = (
    rf"(?P<modifiers>{_MODIFIER}{{0,6}}?)[{OPENERS}]?(?:(?P<right>{_RIGHT})|{_WRONG})"
    rf"[{CLOSERS}]?的?[了啊呀吧哦]?"
)
# Too short or too common to be verdicts anywhere but at the start or after an answer cue.
_SIGN = (
    r"(?P<yes>[√✓✔✅☑⭕○]|是的?|真|(?<![a-z])(?:t|y|yes))"
    r"|[×✗✘✕✖❌☒]|不是的?|否|假|不一定|不(?=[,。!])|(?<![a-z])(?:f|x|n|no)"
)
_END = (
    rf"(?=[{CLOSERS}]{{0,2}}(?:$|[\n,。;!:(—…|√✓✔✅✗✘❌]|[×.](?!\d)|--| ?(?:{REASON})"
    rf"| (?:as|since)\b|{PLACEHOLDER}))"
)
_ANSWER = rf"[{OPENERS}]{{0,2}}(?:{_WORD}|{_SIGN}){_END}"
_NOUN = r"(?:说法|表述|陈述|叙述|描述|观点|判断|命题|结论|论述|论断|理解|选项|句子|题目?|话)"
_SUBJECT = (
    rf"(?:(?:[该此本这原]|[这整][个种一句段道项条样]|上述|以上|上面|[题选][目干项]?中?|[你您]"
    rf"|[该此本原][句题]|这句话|题[目干]中?关于\w{{1,20}})的?{_NOUN}"
    rf"|(?<!\w)(?:说法|表述|陈述|叙述|判断|回答|选项)|(?<=[以此故])(?:说法|表述|选项)|题[目干]|[你您]说[得的]|(?<!\w)说得)"
)
_compile = partial(regex, flags=re.IGNORECASE)

# 是的 may only acknowledge the question, so a verdict just after it is the opening.
_ACKNOWLEDGES = _compile(r"(?:是的?|没错|好的|嗯)[,。!]\n{0,2}")
# What follows a yes or a no that is about the chat, and not about the statement.
_ABOUT_ITSELF = _compile(
    r",(?:我(?:是|来|无法|不能|可以)|让我|I (?:can|am|will)|I'm|let me)|(?<=right),so "
)
_OPENING = _compile(
    rf"(?:[\W_]{{0,4}}?|[ab][.、)])(?:判断|回答|这[个种]\w\w(?=是)|如何[”\"]?[:?])?{_ANSWER}"
)
_DECLARED = _compile(
    rf"(?:(?:回?答案?|判断(?:结果)?|判定|结论|对错|正误|answer|verdict|judge?ment|result)[{CLOSERS}]?"
    rf"(?:应该?|就)?(?:[是为:=\n】\]]| is ?| (?:would|should) be ?){{1,4}}|答案(?!是)"
    rf"|[应故我][选判填]择?为?:?|(?:选择|回答)(?=[{OPENERS}])){_ANSWER}"
)
_ON_STATEMENT = _compile(
    rf"(?:(?:{_SUBJECT}|{PLACEHOLDER})[{CLOSERS}]?(?:或做法|本身|的{_NOUN}|在\w{{2,8}}[上下])?,?"
    rf"|(?:statement(?: above)?|claim|(?:\A|\b(?:so|but|think|believe) )(?:this|that|it))"
    rf"(?: is|'s)(?P<contracted>n't)? ){_WORD}(?:{_NOUN}|之处|地方)?{_END}"
    rf"|(?<!\w)我?(?P<unless>不)?(?:完全)?(?P<agrees>同意|赞同)(?:\W|$|[这该此])"
)
# A verdict with no subject, or with 这, is on whatever stands before it.
_ON_WHAT_PRECEDES = _compile(
    rf"(?:(?P<alone>{CONCLUSION}|我认为|我觉得|倾向于|但"
    rf"|(?<=[\n。!?])(?!这)|\A(?=这)|,(?![{OPENERS}])),?这?|这|(?<=[\w{CLOSERS}])"
    rf"(?:的{_NOUN})?(?=[是不并])(?<![不也都]))(?![有没存]\w?问题){_WORD}(?:{_NOUN}(?=[。,]|$)|(?!:)){_END}"
)
_FINAL_SIGN = _compile(rf"(?:[\n(]|(?=[√✓✔✅×✗✘❌]))(?:{_SIGN})\)?[。.]?$")
_ANOTHER_STATEMENT = regex(
    r"(?:[更改纠修]正?[后为成]|(?:有些?人|有的\w{0,2}|[常误]被?)[认以]为)[^。]*。?$"
)
_NO_OTHER_SUBJECT = regex(rf"{_NOUN}|半句|^(?:根据|[从对])[^,]*,?$")
_QUOTED = regex(r"[“\"「]([^“\"「]{4,200})[”\"」],?$")
_BOTH_WAYS = _compile(
    rf"(?:a[.、)])?[{OPENERS}]?(?:对|正确|是|√|true|yes|\bt)的?[{CLOSERS}]?"
    r"(?:或者?|,?还是|[/、和与]|\n{1,2}(?=.{1,5}(?:\n|$))| ?or ?|,?也[有可]{1,2}能)是?"
    rf"(?:b[.、)])?[{OPENERS}]?(?:错误?|不对|不正确|否|×|false|no|f\b)的?[{CLOSERS}]?"
    rf"|(?:不?正确|错误)[就则请]回?答:?[{OPENERS}]?[对错]?"  # a prompt's instruction
    r"|是否正确。正确|答案:X”|对不对|正不正确|(?:正确|对)与否|有对有错|[既也]对[也又]错"
)
# The question, restated as a heading for its answer.
_HEADING = regex(r"是否正确(?:的答案[是为]?:?|:)(?=.{1,4}。?$)")
_SPACED_VERDICT = regex(r"^((?:答案: ?|- |1\. )?(?:不?对|错误?|不?正确)) (?![/或和])")
_DISBELIEF = _compile(r"不(?:认为|觉得|能说|能认为|能算)|(?:don't|do not) (?:think|believe)")
_NOT = _compile(r"[不没无]|非(?!常)|not")

_SENTENCE = regex(r"[^。!?\n]+")
_LEAD_IN = regex(rf"^(?:{CONCLUSION}|答案?|所述|可以得出|可知|[是为说,:\"“]){{1,8}}")
_AFTERTHOUGHT = regex(",(?:而不?是|而[非应]|因为|以[免防便]|但如果)")
_QUALIFIES = regex(f"[仅只全都均否]|{cues.DECISIVE}")
_NEGATION = regex(r"[不没无未]|非(?!常)|禁[止用忌]|避免")
_FILLER = regex(
    r"确实|通常|一般|(?<=无)法|(?<=不)用|[^\w+%<>≤≥]|[的了是为应该当需要必须可以能会得有并也就还则其于在宜]"
)
_LEAST_SHARED = 0.7  # of the statement's characters


def extract_true_false(reply: str, question: str = "") -> bool | None:
    """The answer of `read_true_false`: the reply's verdict, or None."""
    answer = read_true_false(reply, question).answer
    return None if answer is None else answer == TRUE


def read_true_false(reply: str, question: str = "", *, cut_off: bool = False) -> Reading:
    """Read a reply's verdict. With the statement as `question`, a restatement of it is read too."""
    if reply in (TRUE, FALSE):
        return Reading(reply, "alone", (0, 1))
    text = tighten(_SPACED_VERDICT.sub(r"\1,", plain_reply(reply)))
    text = _HEADING.sub("。答案:", text)
    statement = tighten(plain(question)).rstrip("()。.?")
    if len(statement) <= len("不正确"):
        statement = ""
    before, _, last_line = text.rpartition("\n")
    if len(last_line) >= 4 and statement[:-1].startswith(last_line.removeprefix("题目:")):
        text = before  # an echo that was cut short
    phrases = Phrases([statement])
    turns = [_BOTH_WAYS.sub("如何", turn) for turn in cues.split_turns(phrases.mask(text))]
    reading = decide(turns, partial(_claims, statement=statement), cut_off)
    return reading.placed(reply, "".join(turns), phrases)


def _claims(text: str, statement: str) -> Iterator[list[Claim]]:
    """The claims of each rule in turn. A rule runs only if the surer ones found nothing."""
    stated = [*_on_statement(text, statement), *_declared(text)]
    stated += _opening(text, [claim.start for claim in stated])
    yield [claim for claim in stated if claim.is_outright]
    yield [claim for claim in stated if not claim.is_outright]
    yield list(_on_what_precedes(text, statement))
    yield list(_restated(text, statement)) if statement else []


def _opening(text: str, other_verdicts: list[int]) -> Iterator[Claim]:
    """The verdict that the reply opens with, and the one after each correction."""
    greeting = _ACKNOWLEDGES.match(text)
    start = greeting.end() if greeting else 0
    if start not in other_verdicts and not _OPENING.match(text, start):
        start = 0
    corrections = both_ends(list(CORRECTION.finditer(text)), _MOST_VERDICTS)
    for position in (start, *(correction.end() for correction in corrections)):
        verdict = _OPENING.match(text, position)
        if verdict and not _ABOUT_ITSELF.match(text, verdict.end()):
            yield _claim(verdict, "opening")


def _declared(text: str) -> Iterator[Claim]:
    """Each "答案:对", and a sign such as √ that ends the reply."""
    for verdict in _asserted(_DECLARED, text):
        is_firm = cues.is_own_answer(text, verdict.start()) and not cues.is_tentative(
            text, verdict.end()
        )
        yield _claim(verdict, "declared", is_firm)
    sign = _FINAL_SIGN.search(text, max(0, len(text) - 8))
    if sign:
        yield _claim(sign, "declared", is_outright=False)


def _on_statement(text: str, statement: str) -> Iterator[Claim]:
    """Each "这句话是错误的". After a quotation, it is on that quotation."""
    for verdict in _asserted(_ON_STATEMENT, text):
        before = text[max(0, verdict.start() - 204) : verdict.start()]
        quoted = _QUOTED.search(before)
        agrees = _compare(quoted[1], statement) if quoted and statement else True
        if agrees is not None and not _ANOTHER_STATEMENT.search(before):
            clause = cues.clause_before(text, verdict.start()).strip(f"{OPENERS}{CLOSERS}:\n选项")
            is_main = bool(quoted) or not re.sub(PLACEHOLDER, "", clause)
            yield _claim(verdict, "described", is_main, is_reversed=not agrees)


def _on_what_precedes(text: str, statement: str) -> Iterator[Claim]:
    """Each "所以正确", and each "…是错误的" that is said of the statement or of its negation."""
    for verdict in _asserted(_ON_WHAT_PRECEDES, text):
        subject = re.split("[。!?\n]", text[: verdict.start()].rstrip("。")[-400:])[-1]
        agrees = _compare(subject, statement)
        if agrees is not None:
            yield _claim(verdict, "restated", cues.concludes(text, verdict.end()), not agrees)
            continue
        has_subject = text[verdict.start() - 1 : verdict.start()] not in "。!?\n"
        is_on_other = statement and has_subject and not _NO_OTHER_SUBJECT.search(subject)
        if verdict["alone"] is not None and not (is_on_other and verdict[0].endswith("的")):
            yield _claim(verdict, "described", is_outright=False)


def _restated(text: str, statement: str) -> Iterator[Claim]:
    """The statement or its negation as the conclusion. Elsewhere a plain copy may be an echo."""
    sentences = both_ends(list(_SENTENCE.finditer(text)), _MOST_VERDICTS)
    for sentence in sentences:
        is_below_label = text[: sentence.start()].rstrip("\n").endswith(("答案:", "结论:"))
        is_conclusion = is_below_label or bool(re.match(f"{CONCLUSION}|答", sentence[0]))
        if not is_conclusion and sentence not in (sentences[0], sentences[-1]):
            continue
        agrees = _compare(_AFTERTHOUGHT.split(sentence[0])[0], statement)
        is_claim = agrees is not None and (is_conclusion or not agrees)
        if is_claim and cues.is_asserted(text, sentence.start(), sentence.end()):
            yield Claim(*sentence.span(), TRUE if agrees else FALSE, "restated", False)


def _compare(passage: str, statement: str) -> bool | None:
    """True if a passage says the statement again, False if it negates it, and else None.

    Words may be added or left out. None may be swapped, since one changed name or number makes
    another statement.
    """
    passage = _LEAD_IN.sub("", Phrases([statement]).unmask(passage))
    said, asked = _FILLER.sub("", passage), _FILLER.sub("", statement)
    if not asked or LCSseq.similarity(said, asked) < _LEAST_SHARED * len(asked):
        return None
    negations = 0
    for edit in Levenshtein.opcodes(asked, said):
        end = edit.src_end
        dropped, added = asked[edit.src_start : end], said[edit.dest_start : edit.dest_end]
        if edit.tag == "equal" or (end == 0 and not _NEGATION.search(added)):
            continue
        negations += len(_NEGATION.findall(dropped + added))
        dropped, added = _NEGATION.sub("", dropped), _NEGATION.sub("", added)
        is_at_an_end = (end == 0 or end == len(asked)) and dropped + added
        if (dropped and added) or is_at_an_end or _QUALIFIES.search(dropped + added):
            return None
    return None if negations > 1 else negations == 0


def _asserted(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    found = both_ends(list(pattern.finditer(text)), _MOST_VERDICTS)
    return [
        match
        for match in found
        if cues.is_asserted(text, match.end(), match.end()) or _is_disbelieved(match)
    ]


def _is_disbelieved(verdict: re.Match[str]) -> bool:
    """Whether a verdict follows words such as 我不认为, which turn it into its opposite."""
    return bool(_DISBELIEF.search(cues.clause_before(verdict.string, verdict.end())))


def _claim(
    verdict: re.Match[str], rule: Rule, is_outright: bool = True, is_reversed: bool = False
) -> Claim:
    """The claim of a verdict. Each negation turns it round."""
    parts = verdict.groupdict()
    negations = len(_NOT.findall(parts.get("modifiers") or parts.get("unless") or ""))
    negations += bool(parts.get("contracted")) + _is_disbelieved(verdict) + is_reversed
    approves = any(parts.get(name) for name in ("right", "yes", "agrees"))
    if negations % 2:
        approves = not approves
    return Claim(*verdict.span(), TRUE if approves else FALSE, rule, is_outright)
