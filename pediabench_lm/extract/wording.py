"""Wording that all three readers know, as it is spelt in plain text."""

import re

OPENERS = "\"'“‘「『《(\\[【<{"
CLOSERS = "\"'”’」』》)\\]】>}"
CONCLUSION = r"综上|因此|所以|故|总之|可见|最终|结论|总结|(?i:therefore|thus|hence|so\b|overall)"
REASON = r"理由|解析|解释|原因|分析|依据|说明|因为|由于|(?i:reason|explanation|because|rationale)"
CORRECTION = re.compile(
    r"等等[,!。…]|等一下|更正|纠正一下|修正|改为|改选|改成|[看想说弄搞写记选]错了|重新[考审分思判]"
    r"|再想|抱歉|[。…,\n]不对?[,!]|(?i:\bwait\b|actually|correction|on second thought)"
)
NEGATION = r"(?:不|没|未|无|并非|而非|绝非|排除|除外|(?i:\bnot ?|n't ?))"

_SUPPOSITION = re.compile(
    r"如果|假如|假设|倘若|若(?!干)|要是|除非|即使|否则|例如|比如|示例|格式(?:为|如|是|:)|误[选认以]|有人"
    r"|(?i:\bif\b|suppose|e\.g|example)"
)
_DOUBT = re.compile(
    r"(?:无法|不能|难以|很难|不好|没法|不)(?:\w{0,2})(?:判断|确定|判定|确认|知道|清楚|断定)|是否|是不是"
    r"|请(?!注意)|(?i:whether|cannot|can't|unable|not sure)"
)
_SENTENCE_BREAK = re.compile(rf"[。!?;\n]|\. |但|不过|然而|(?:{CONCLUSION})")
_ASKS = re.compile(rf"[{CLOSERS}]?(?:[吗么嘛呢]|\?)")
_NEW_QUESTION = re.compile(
    r"(?:^|(?<=[\n。 ])|(?<=[A-J对错]))[【\[]?"
    r"(?:新?[题问]目|问题|试题|下一题|例题|(?:判断|选择|[单多]选|配对)题|用户"
    r"|(?i:question|user|human)|Q) ?\d{0,3} ?[:】\]]"
    r"|\n(?:以下是|下面是|请回答)[^\n]{0,40}(?:判断|选择|[单多]选|配对)题"
)
_LOOK_BACK = 60


def sentence_before(text: str, position: int) -> str:
    """The sentence that leads up to a position, from its last turn of thought."""
    return _SENTENCE_BREAK.split(text[max(0, position - _LOOK_BACK) : position])[-1]


def is_asserted(text: str, start: int, end: int) -> bool:
    """Whether a passage is claimed, and not supposed, doubted, requested or asked."""
    before = sentence_before(text, start)
    return not (
        _SUPPOSITION.search(before)
        or _DOUBT.search(before.rpartition(",")[2])
        or _ASKS.match(text, end)
    )


def split_turns(text: str) -> list[str]:
    """Cut a reply wherever it starts a question, which may be an echo or one of its own."""
    starts = [0, *(match.start() for match in _NEW_QUESTION.finditer(text))][:20]
    turns = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [turn.strip() for turn in turns if turn.strip()]
