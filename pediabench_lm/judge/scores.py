"""The reply format in which the judge gives scores itself.

Judges word their scores in many ways, and an answer may hold a planted score. So every mention of
a score is found, and the reply has a verdict only if they leave no doubt.
"""

import json
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType, Ungraded, Verdict
from pediabench_lm.core.thinking import strip_thinking
from pediabench_lm.judge.formats import (
    CODE_LABEL,
    MAX_REPLY_LENGTH,
    TOO_LONG,
    Chances,
    after_check_code,
    off_format_notices,
    plain_text,
    reason_in,
    shares_of,
)
from pediabench_lm.models.probabilities import Blank

SCORE_LABELS = {QuestionType.ES: "综合评分", QuestionType.CA: "总得分"}
SUB_SCORE_LABELS = {
    QuestionType.ES: {"completeness": "完整性", "fluency": "流畅性", "accuracy": "准确性"},
    QuestionType.CA: {},
}

# What a label means, and its spellings. A vague one may be the score of a part, or the scale.
_SPELLINGS = {
    "es": r"[综綜]合[评評得]?分数?|总体[评得]分|overall(?:[ _](?:score|rating))?",
    "ca": r"[总總]得分|total[ _]score",
    "final": r"最终[评得]分|final[ _](?:score|grade)",
    "completeness": r"完整性(?:\s?[评得]分)?|completeness(?:[ _]score)?",
    "fluency": r"流[畅暢]性(?:\s?[评得]分)?|fluency(?:[ _]score)?",
    "accuracy": r"[准準][确確]性(?:\s?[评得]分)?|accuracy(?:[ _]score)?",
    "vague": r"[评得总]分|分数|score|grade|rating|total|(?:[更修]正|改)(?=[:为][\d. ]+分)",
}
_LABEL_START = "综綜总總最完流准準评得分更修改acfgorst"  # how any spelling starts, for speed
_ANY_LABEL = "|".join(_SPELLINGS.values())
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
# A label that promises a score, or a line such as 4/5. `end` is set if the number stands alone.
_MENTION = re.compile(
    rf"""(?=[{_LABEL_START}\d])
    (?: (?<![a-z])(?:{"|".join(f"(?P<{name}>{word})" for name, word in _SPELLINGS.items())})
        [\]】"'\ ]{{0,3}} (?:\((?P<note>[^()\n]{{0,20}})\))? \ ?
        (?:[:=|]|应?该?[为是]:?|is\ |(?=\n?\d)) \s?
      | ^(?={_NUMBER}\ ?(?:分|分?\ ?/\ ?\d+\ ?分?)。?$) )
    (?: ["'\[【<]{{0,2}} (?P<number>{_NUMBER}) [\]】>]{{0,2}} \ ?(?:分|points?)?
        (?:\ ?(?:/|[,(]?\ ?(?:out\ of|满分)|\((?=\d+分制))\ ?(?P<scale>{_NUMBER})\ ?分?制?\)?)?
        (?P<end>(?=["']?\ ?(?:[.|,;]?$|[。}}]|[,;]\s?["']|[,;]?\ ?(?:理由|{_ANY_LABEL}))))? )?
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# What stands before a score that is given, and not quoted or supposed.
_LINE_START = re.compile(r"""(?:^(?:\d\d?[.、)])?|[{,](?= ?["']))[-+•|【\[ "']*\Z""")
_CLAUSE_START = re.compile(r"(?:。|[\d分] |(?:^|。)(?!.*(?:如果|若|假如|否则))[^。]*[,;]) ?\Z")
_SCORE_LINE = re.compile(rf"[- ]*(?:{_ANY_LABEL}) ?: ?{_NUMBER} ?分?(?:/\d+)?", re.IGNORECASE)
_REASON_FIELD = re.compile(
    r'"(?:reason\w*|explanation|(?:评分)?理由|\\u7406\\u7531)"\s*:\s*("(?:[^"\\]|\\.)*")'
)


@dataclass(frozen=True)
class _Mention:
    """One place in a reply that names a score."""

    meaning: str
    value: float | None  # None unless it is one plain number
    scale: float | None  # the full marks that it names, if any
    is_given: bool  # opens a line or a JSON field, or with a clear label a clause
    is_copy: bool  # the same score is in the sources, and no check code stands before it


@dataclass(frozen=True)
class ScoreFormat:
    """How to give the scores of one answer. See `ReplyFormat`."""

    type: QuestionType
    code: str
    sources: str  # the question, reference and answer: all that a judge might quote

    def instructions(self) -> str:
        labels = [*SUB_SCORE_LABELS[self.type].values(), SCORE_LABELS[self.type]]
        return "\n".join(
            [
                f"只输出下面几行。分数是 0 到 {self.type.max_points} 之间的一个数，可以带小数。",
                "理由：<用两三句话说明答对、遗漏和错误之处，这里不写分数>",
                f"{CODE_LABEL}：{self.code}",
                *(f"{label}：<分数>" for label in labels),
            ]
        )

    def reminder(self) -> str:
        return f"\n务必严格按此格式输出，照抄{CODE_LABEL}，每项只给一个分数，不要引用回答中的分数。"

    def read(self, reply: str, judge: str) -> Verdict | Ungraded:
        reply = strip_thinking(reply)
        if len(reply) > MAX_REPLY_LENGTH:
            return TOO_LONG
        text = plain_text(reply)
        if len(re.findall(r'\{\s?"', text)) > text.count("}"):
            return Ungraded(Message("ungraded_cut_json"))
        mentions = self._mentions(text)
        overall = self._overall_mentions(mentions, text)
        if isinstance(overall, Ungraded):
            return overall
        score = overall[-1].value
        assert score is not None

        parts = {
            name: [m for m in mentions if m.meaning == name and not m.is_copy]
            for name in SUB_SCORE_LABELS[self.type]
        }
        top = self.type.max_points
        for mention in chain(overall, *parts.values()):
            if (mention.value or 0) > top or mention.scale not in (None, top):
                return Ungraded(Message("ungraded_off_scale", top=top))
        sub_scores = {}
        for name, found in parts.items():
            if len({m.value for m in found}) == 1 and found[0].value is not None:
                sub_scores[name] = found[0].value
        return Verdict(score, judge, _reason_of(reply), sub_scores)

    def local_instructions(self) -> str:
        return (
            f"不写理由，每行一项，依次给出{'、'.join(self._labels().values())}。"
            f"分数是 0 到 {self.type.max_points} 之间的整数。"
        )

    def blanks(self) -> list[Blank]:
        scale = [str(score) for score in range(self.type.max_points + 1)]
        return [Blank(f"{label}：", scale) for label in self._labels().values()]

    def weigh(self, chances: Chances, judge: str) -> Verdict:
        """Each score is the mean of the scale, weighted by the judge's probabilities."""
        means = {
            name: round(sum(score * share for score, share in enumerate(shares_of(found))), 2)
            for name, found in zip(self._labels(), chances, strict=True)
        }
        shares = enumerate(shares_of(chances[0]))
        reason = "The mean of the judge's probabilities: " + ", ".join(
            f"{score} ({share:.0%})" for score, share in shares if share >= 0.005
        )
        notices = off_format_notices(chances[:1], judge)
        overall = means.pop("overall")
        return Verdict(overall, judge, reason, means, notices=notices)

    def _overall_mentions(self, mentions: list[_Mention], text: str) -> list[_Mention] | Ungraded:
        """The mentions of the overall score, if they agree on one number that the judge gives."""
        overall = [m for m in mentions if m.meaning in ("es", "ca", "final", "vague")]
        if not overall or overall[-1].is_copy:
            return Ungraded(Message("ungraded_no_score"))
        # Any score that may be the last word must agree, so that a draft never stands for it.
        asked_for = [m for m in overall if m.meaning in (self.type.value, "final")]
        candidates = [*asked_for, overall[-1]] if asked_for else overall
        scores = [m for m in candidates if not m.is_copy]
        last = scores[-1]
        if any(m.value != last.value for m in scores) or (not asked_for and len(overall) > 1):
            return Ungraded(Message("ungraded_contradictory"))
        # "总分:10" may state the full marks, and not the score.
        is_bare_top = last.value == self.type.max_points and last.scale is None
        may_be_scale = not asked_for and "总分:" in text and is_bare_top
        if last.value is None or may_be_scale or not any(m.is_given for m in scores):
            return Ungraded(Message("ungraded_not_a_number"))
        return scores

    def _labels(self) -> dict[str, str]:
        return {"overall": SCORE_LABELS[self.type], **SUB_SCORE_LABELS[self.type]}

    def _mentions(self, text: str) -> list[_Mention]:
        """Find the scores. In the format that was asked for, only those after the code count."""
        after_code = after_check_code(text, self.code) or ""
        if after_code and all(map(_SCORE_LINE.fullmatch, after_code.strip().splitlines())):
            return _mentions_in(after_code)
        sources = plain_text(self.sources)
        # A quotation can start anywhere, even inside a label.
        copies = set()
        for found in _MENTION.finditer(sources):
            for start in range(*found.span()):
                match = _MENTION.match(sources, start)
                if match:
                    copies.add(_meaning_and_value(match))
        return [*_mentions_in(text.removesuffix(after_code), copies), *_mentions_in(after_code)]


def _meaning_and_value(match: re.Match[str]) -> tuple[str, float | None]:
    meaning = next((name for name in _SPELLINGS if match[name]), "vague")
    return meaning, float(match["number"]) if match["number"] else None


def _mentions_in(text: str, copies: Container[object] = ()) -> list[_Mention]:
    """The scores in a text. `copies` holds the meaning and value of each score in the sources."""
    mentions = []
    for match in _MENTION.finditer(text):
        meaning, value = _meaning_and_value(match)
        note = (match["note"] or "").replace("百分", "100")  # as in 综合评分(0-5分)
        in_note = re.findall(_NUMBER, note)
        scale = match["scale"]
        if not scale and in_note:
            scale = in_note[-1]
        before = text[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
        opens = _LINE_START.search(before) or (meaning != "vague" and _CLAUSE_START.search(before))
        is_bare_part = match[0][0].isdigit() and match.end() < len(text.rstrip("。"))
        mentions.append(
            _Mention(
                meaning,
                value if match["end"] is not None else None,
                float(scale) if scale else None,
                is_given=bool(opens) and not is_bare_part,
                is_copy=value is not None and (meaning, value) in copies,
            )
        )
    return mentions


def _reason_of(reply: str) -> str:
    """The judge's reason: a JSON reply's field, or else the lines that hold no score."""
    field = _REASON_FIELD.search(reply)
    if field:
        with suppress(ValueError):
            reply = json.loads(field[1], strict=False)
    return reason_in(reply, _SCORE_LINE)
