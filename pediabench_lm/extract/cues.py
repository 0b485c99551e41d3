"""The wording that shows whether a passage is meant, as it is spelt in plain text."""

import re

from pediabench_lm.extract.patterns import regex

OPENERS = "\"'“‘「『《(\\[【<{"
CLOSERS = "\"'”’」』》)\\]】>}"
SUMMARY = r"综上|总之|总的来[说看]|最终(?=[答选结判诊确我应的,:])|总结|(?i:\bfinal|in conclusion)"
CONCLUSION = (
    rf"{SUMMARY}|因此|所以|因而|(?<![事缘])故(?![意障])|由此|可见,|结论"
    r"|(?i:therefore|thus|hence|\bso\b)"
)
REASON = r"理由|解析|解释|原因|分析|依据|说明|因为|由于|(?i:reason|explanation|because|rationale)"
# Ends just before what it rules out: 不是, 不考虑, 没有, 排除了.
RULED_OUT = (
    r"(?:(?:[不没未无]|并非|而非|绝非|排除|除外)"
    r"(?:[是为应能宜可会再太该有见用像了掉:]|选择?|考虑|支持|符合|属于|首选|诊断|出现|[伴呈]){0,4}"
    r"|(?i:\bnot|n't|rule out|exclude|eliminate)(?: be| choose| select| pick)? ?)"
)
# An English adverb that leaves a claim standing, as in "is most likely C".
ADVERB = (
    r"(?i:(?!unlike|hardly|wrongly|incorrectly|mistakenly|part|rarely)[a-z]{2,12}ly"
    r"|most|almost|very|quite|thus|therefore|hence|still|indeed|then)\b ?"
)
# Characters that carry a number, sign, numeral, negation or direction.
DECISIVE = (
    r"[0-9a-zα-ω①-⑩零一二两三四五六七八九十百千万半单双甲乙丙丁+\-±<>≤≥=%↑↓×÷"
    r"不无非未没否勿禁抗正负阴阳高低升降增减多少大小上下左右前后内外快慢急缓强弱早晚轻重"
    r"长短远近亢退显隐动静有先继原房室酸碱钠钾钙镁磷天日周月年岁时分秒]"
)
_CONDITION = r"如[果有]|假[如设]|(?<![主重需])要是|若(?!干)|除非|否则|(?i:\bif\b|suppose|unless)"

_CONCLUDES = regex(CONCLUSION)
CORRECTION = regex(
    r"(?=[等不抱更纠修改看想说弄搞写记选犯重再WwCcOoAaR])"  # how a match can start, for speed
    r"(?:(?<![^\n。!?…,])(?:等等|等一下|抱歉)[,!…。](?<!,等等.)|(?<![^\n。!?…])不对?[,!…]"
    r"|更正(?![后确])|[纠修]正(?:一下|:|答案|\n)|(?<=答案)[修改]正?[为成]|改选"
    r"|[看想说弄搞写记选]错了|犯了一?个错误|重新(?:考虑|审|思考)|再想"
    r"|(?i:\bwait\b|correction|on second thought)|Actually|Revised)"
)
_NOT_CLAIMED = regex(
    r"(?:无法|难以|很难|没法|不(?!难))\w{0,2}(?:判断|确定|判定|确认|知道|清楚|断定)(?!的)"
    r"|是否|是不是|会不会|^请(?!注意)|例如|比如|示例|格式[为如是:]|(?<!错)误[选认以诊]|(?<!\w)如[“\"]|(?<!\w)有[人的些]"
    rf"|时才|{_CONDITION}|(?i:whether|cannot|can't|unable|not sure|unclear|example|please)"
)
# A negation, and soon after it a verb of thinking, saying or choosing.
_DENIES = regex(
    r"(?:不(?![难良足全同]|得不)|没|勿|(?<![鉴分区特类性级个辨识差])别|避免|很难|难以)"
    r"(?:[^\W的A-J故则]{0,3}?(?:认为|觉得|相信|说(?![法明])|[表证]明|代表|意味)"
    r"|(?:[应能宜可会要再该太有]|理由|建议){0,3}选(?!项))(?![^答]*的\w{0,2}[是为])"
    r"|(?i:(?:\b(?:not|never|no|hard)|n't)(?: \w+){0,2}? "
    r"(?:think|believe|say|mean|choose|pick|select|go with)\b)"
)
_FOLLOWS_CONDITION = regex(rf"(?:{_CONDITION}).*,[^,]*(?:[则就才会]|那么|then|would)[^,]*$")
_CLAUSE_BREAK = regex(
    rf"[!?;]|但|不过|然而|其实|而(?=[是应要选])|\bbut\b|\.(?=[A-Z][a-z])|{CONCLUSION}"
)
_ASKS = regex(rf"[{CLOSERS}]?(?:[吗么嘛呢?]|的话|,(?:对[吗吧]|right)\?)")
_TENTATIVE = regex(
    r"初步(?!诊断)|一开始|起初|乍一?看|暂[定时]|(?<![最很])(?<![最很]有)可能(?![性的])|也许|或许|似乎|好像|大概"
    r"|(?i:maybe|perhaps|might|could|may be|possibly|at first|initial)"
)
_OWN = regex(
    rf"(?:^|[\W\da-zA-Z我题]|正确|最[佳终后]|参考|标准|唯一|认为|但是?|其实|那么|{CONCLUSION})的?$"
)
_NEW_QUESTION = regex(
    r"(?=[\n【\[新题问试下以例判选单多用QqUuHh])(?:"  # how a match can start, for speed
    r"(?<![^\n。 A-J对错])[【\[]?"
    r"(?:新?题目|问题|试题|下一题|例题|(?:判断|选择|[单多]选)题|用户|(?i:question|user|human)|Q)"
    r" ?\d{0,3} ?[:】\]]"
    r"|(?<![^\n。 A-J])(?:下列|以下)[^\n。]{0,60}?哪[^\n。]{0,60}?\?"
    r"|(?<=[对错])\n(?=[2-9][.、][^\n]{1,200}\n答案)"
    r"|\n(?=[2-9][.、][^\n]{1,200}\n{1,2}A[.、][^\ue000-\ue0ff])"
    r"|\n(?:以下是|下面是|你是|请阅读)[^\n]{0,40}(?:(?:判断|选择|[单多]选)题|医生))"
)
_MOST_TURNS = 8


def sentence_before(text: str, position: int) -> str:
    """The end of the sentence up to a position, with any heading that ends the line above."""
    before = text[max(0, position - 60) : position]
    ended = before.rstrip("\n")
    start = max(ended.rfind("。"), ended.rfind("\n"), ended.rfind(". "))
    return before[start + 1 :]


def clause_before(text: str, position: int) -> str:
    """The text from the last comma, or word such as 但 or 所以, up to a position."""
    return _CLAUSE_BREAK.split(sentence_before(text, position))[-1].rpartition(",")[2]


def concludes(text: str, position: int) -> bool:
    """Whether a position is in a sentence that draws a conclusion."""
    return bool(_CONCLUDES.search(sentence_before(text, position)))


def is_asserted(text: str, start: int, end: int) -> bool:
    """Whether a passage is claimed, and not denied, supposed, doubted, requested or asked."""
    said = _CLAUSE_BREAK.split(sentence_before(text, start))[-1]
    clause = said.rpartition(",")[2]
    if _NOT_CLAIMED.search(clause) or _DENIES.search(clause.rpartition(":")[2]):
        return False
    return not (_FOLLOWS_CONDITION.search(said) or _ASKS.match(text, end))


def is_tentative(text: str, position: int) -> bool:
    """Whether what stands at a position is only a guess or a first try."""
    clause = clause_before(text, position)
    return bool(_TENTATIVE.search(clause) or re.search(_CONDITION, sentence_before(text, position)))


def is_own_answer(text: str, position: int) -> bool:
    """Whether the 答案 at a position is the reply's own, and not one such as 易错答案."""
    return bool(_OWN.search(text[max(0, position - 12) : position]))


def split_turns(text: str) -> list[str]:
    """Cut a reply wherever it starts a question, which may be an echo or one of its own."""
    starts = [0, *(match.start() for match in _NEW_QUESTION.finditer(text))][:_MOST_TURNS]
    turns = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [turn.strip() for turn in turns if turn.strip()]
