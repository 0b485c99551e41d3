"""The two formats of a judge's reply, scores and key points, and their readers."""

import json
import re
import unicodedata
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Mark, QuestionType, Ungraded, Verdict
from pediabench_lm.core.text import encodable, excerpt
from pediabench_lm.core.thinking import strip_thinking
from pediabench_lm.models.probabilities import Blank

SEAL_LABEL = "校验码"
MAX_REPLY_LENGTH = 50_000  # characters, once the thinking is gone
TOO_LONG = Ungraded(Message("ungraded_too_long", limit=MAX_REPLY_LENGTH))
_MAX_REASON_LENGTH = 4_000
_LEAST_SHARE_ON_CHOICES = 0.5
# Formatting marks, controls, combining marks and variation selectors, and the blank letters.
_UNSEEN_CATEGORIES, _BLANKS = ("Cf", "Cc", "Mn"), "\u115f\u1160\u2800\u3164\uffa0"

Chances = Sequence[Sequence[float]]  # for each blank, the probability of each of its choices


class ReplyFormat(Protocol):
    """How a judge replies to one task. Equal formats must be equal and hashable.

    A served judge writes text, which is read. A local judge fills in blanks, which are weighed.
    """

    def instructions(self) -> str:
        """The end of a served judge's prompt."""

    def reminder(self) -> str:
        """What is added when a reply could not be read."""

    def read(self, reply: str, judge: str) -> Verdict | Ungraded:
        """The verdict in a reply. A doubtful one is asked for again."""

    def local_instructions(self) -> str:
        """The end of a local judge's prompt."""

    def blanks(self) -> Sequence[Blank]: ...

    def weigh(self, chances: Chances, judge: str) -> Verdict: ...


def plain(text: str) -> str:
    """As a person sees it: half-width, without invisible marks or Markdown, and single-spaced."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    text = re.sub(r"[^\s!-~一-鿿]", lambda mark: mark[0] if _is_seen(mark[0]) else "", text)
    text = unicodedata.normalize("NFKC", re.sub("[²³¹⁰-⁹①-⑳]", "〓", text))
    text = re.sub(r"\${0,2}\\boxed\{([^{}]{1,20})\}\${0,2}", r"\1", text)
    text = re.sub(r"```\w*|`|#|__|\*(?:(?<!\d\*)|(?!\d))", "", text)  # but not 2*2
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def after_seal(text: str, code: str) -> str | None:
    """What follows the check code in a plain text.

    No answer can know its own code, so that part is the judge's own, even when the same words
    were planted in the answer.
    """
    seal = re.search(rf"""{SEAL_LABEL}[:"' ]*{code}""", text)
    return text[seal.end() :] if seal else None


def reason_in(reply: str, is_verdict_line: re.Pattern[str]) -> str:
    """The reply without its check code and the lines that hold the verdict."""
    lines = [
        line
        for line in reply.splitlines()
        if (seen := plain(line).strip(" {}"))
        and not (seen.startswith(SEAL_LABEL) or is_verdict_line.fullmatch(seen))
    ]
    reason = re.sub(r"\A[\s*#]*(?:评分)?理由[\s*]*[:：][\s*]*", "", "\n".join(lines)).strip()
    return encodable(reason[:_MAX_REASON_LENGTH])


def shares_of(chances: Sequence[float]) -> list[float]:
    return [chance / sum(chances) for chance in chances]


def off_format_notices(chances: Chances, judge: str) -> tuple[Message, ...]:
    """Says when a local judge would rather have written something else in these blanks."""
    is_sure = min(map(sum, chances)) >= _LEAST_SHARE_ON_CHOICES
    return () if is_sure else (Message("judge_prefers_no_score", judge=judge),)


def _is_seen(character: str) -> bool:
    return unicodedata.category(character) not in _UNSEEN_CATEGORIES and character not in _BLANKS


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
_ANY_LABEL = "|".join(_SPELLINGS.values())
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
# A label that promises a score, or a line such as 4/5. `end` is set if the number stands alone.
_MENTION = re.compile(
    rf"""(?: (?<![a-z])(?:{"|".join(f"(?P<{name}>{word})" for name, word in _SPELLINGS.items())})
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
    meaning: str
    value: float | None  # None unless it is one plain number
    scale: float | None  # the full marks that it names, if any
    is_given: bool  # opens a line or a JSON field, or with a clear label a clause
    is_copy: bool  # the same score is in the sources, and no check code stands before it


@dataclass(frozen=True)
class VerdictFormat:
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
                f"{SEAL_LABEL}：{self.code}",
                *(f"{label}：<分数>" for label in labels),
            ]
        )

    def reminder(self) -> str:
        return f"\n务必严格按此格式输出，照抄{SEAL_LABEL}，每项只给一个分数，不要引用回答中的分数。"

    def read(self, reply: str, judge: str) -> Verdict | Ungraded:
        if len(reply := strip_thinking(reply)) > MAX_REPLY_LENGTH:
            return TOO_LONG
        text = plain(reply)
        if len(re.findall(r'\{\s?"', text)) > text.count("}"):
            return Ungraded(Message("ungraded_cut_json"))
        mentions = self._mentions(text)
        parts = {name: list[_Mention]() for name in SUB_SCORE_LABELS[self.type]}
        overall = [m for m in mentions if m.meaning in ("es", "ca", "final", "vague")]
        if not overall or overall[-1].is_copy:
            return Ungraded(Message("ungraded_no_score"))
        # Any score that may be the last word must agree, so that a draft never stands for it.
        asked_for = [m for m in overall if m.meaning in (self.type.value, "final")]
        scores = [m for m in (*(asked_for or overall), overall[-1]) if not m.is_copy]
        score = scores[-1].value
        if any(m.value != score for m in scores) or (not asked_for and len(overall) > 1):
            return Ungraded(Message("ungraded_contradictory"))
        top = self.type.max_points
        may_be_scale = (
            not asked_for and "总分:" in text and (score, scores[-1].scale) == (top, None)
        )
        if score is None or may_be_scale or not any(m.is_given for m in scores):
            return Ungraded(Message("ungraded_not_a_number"))

        for mention in mentions:
            if mention.meaning in parts and not mention.is_copy:
                parts[mention.meaning].append(mention)
        stated = [*scores, *(m for found in parts.values() for m in found)]
        if any((m.value or 0) > top or m.scale not in (None, top) for m in stated):
            return Ungraded(Message("ungraded_off_scale", top=top))
        sub_scores = {
            name: value
            for name, found in parts.items()
            if len({m.value for m in found}) == 1 and (value := found[0].value) is not None
        }
        if field := _REASON_FIELD.search(reply):
            with suppress(ValueError):
                reply = json.loads(field[1], strict=False)
        return Verdict(score, judge, reason_in(reply, _SCORE_LINE), sub_scores)

    def local_instructions(self) -> str:
        return (
            f"不写理由，每行一项，依次给出{'、'.join(self._labels().values())}。"
            f"分数是 0 到 {self.type.max_points} 之间的整数。"
        )

    def blanks(self) -> list[Blank]:
        scale = [str(score) for score in range(self.type.max_points + 1)]
        return [Blank(f"{label}：", scale) for label in self._labels().values()]

    def weigh(self, chances: Chances, judge: str) -> Verdict:
        means = {
            name: round(sum(score * share for score, share in enumerate(shares_of(found))), 2)
            for name, found in zip(self._labels(), chances, strict=True)
        }
        shares = enumerate(shares_of(chances[0]))
        reason = "The mean of the judge's probabilities: " + ", ".join(
            f"{score} ({share:.0%})" for score, share in shares if share >= 0.005
        )
        notices = off_format_notices(chances[:1], judge)
        return Verdict(means.pop("overall"), judge, reason, means, notices=notices)

    def _labels(self) -> dict[str, str]:
        return {"overall": SCORE_LABELS[self.type], **SUB_SCORE_LABELS[self.type]}

    def _mentions(self, text: str) -> list[_Mention]:
        """In the format that was asked for, only the lines after the check code count."""
        sealed = after_seal(text, self.code) or ""
        if sealed and all(map(_SCORE_LINE.fullmatch, sealed.strip().splitlines())):
            return _mentions_in(sealed)
        sources = plain(self.sources)
        # A quotation can start anywhere, even inside a label.
        starts = (i for found in _MENTION.finditer(sources) for i in range(*found.span()))
        copies = {_said(match) for start in starts if (match := _MENTION.match(sources, start))}
        return [*_mentions_in(text.removesuffix(sealed), copies), *_mentions_in(sealed)]


def _said(match: re.Match[str]) -> tuple[str, float | None]:
    meaning = next((name for name in _SPELLINGS if match[name]), "vague")
    return meaning, float(match["number"]) if match["number"] else None


def _mentions_in(text: str, copies: Container[object] = ()) -> list[_Mention]:
    mentions = []
    for match in _MENTION.finditer(text):
        meaning, value = said = _said(match)
        note = (match["note"] or "").replace("百分", "100")  # as in 综合评分(0-5分)
        scale = match["scale"] or next(reversed(re.findall(_NUMBER, note)), None)
        before = text[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
        opens = _LINE_START.search(before) or (meaning != "vague" and _CLAUSE_START.search(before))
        is_bare_part = match[0][0].isdigit() and match.end() < len(text.rstrip("。"))
        mentions.append(
            _Mention(
                meaning,
                value if match["end"] is not None else None,
                float(scale) if scale else None,
                is_given=bool(opens) and not is_bare_part,
                is_copy=value is not None and said in copies,
            )
        )
    return mentions


# They start unlike each other, so that a local judge's first token tells them apart.
MARK_WORDS: dict[str, Mark] = {"已答到": "covered", "未答到": "missed", "有矛盾": "contradicted"}
POINT_LABEL, HARM_LABEL = "要点", "有害错误"
_HARM_WORDS = {"无": False, "有": True}
_QUOTED_CHARACTERS = 16  # of a point, to remind a local judge which one it is marking

_LABEL = rf"(?:{POINT_LABEL} ?\d+|{HARM_LABEL})"
_LINE = re.compile(rf"[- ]*({_LABEL}) ?: ?<?({'|'.join([*MARK_WORDS, *_HARM_WORDS])})>?[。.]?")


@dataclass(frozen=True)
class PointsRule:
    """How marks become a grade. Every point counts the same."""

    contradiction_cost: float  # in points, beyond the one that is not earned
    harmful_limit: float  # the share of full marks that a harmful answer can earn

    def score(self, kind: QuestionType, marks: Sequence[Mark], harmful: bool) -> float:
        earned = marks.count("covered") - self.contradiction_cost * marks.count("contradicted")
        share = min(max(earned, 0) / len(marks), self.harmful_limit if harmful else 1)
        return round(share * kind.max_points, 2)


@dataclass(frozen=True)
class PointsFormat:
    """How to mark the key points of one answer. See `ReplyFormat`."""

    type: QuestionType
    code: str
    points: tuple[str, ...]
    rule: PointsRule

    def instructions(self) -> str:
        *others, last = MARK_WORDS
        choices = f"<{'、'.join(others)}或{last}>"
        return "\n".join(
            [
                "只输出下面几行，不要打分。",
                "理由：<用两三句话说明遗漏和错误之处；如有有害错误，指出是哪一处>",
                f"{SEAL_LABEL}：{self.code}",
                *(f"{label}：{choices}" for label in self._labels()[:-1]),
                f"{HARM_LABEL}：<{'或'.join(_HARM_WORDS)}>",
            ]
        )

    def reminder(self) -> str:
        return f"\n务必严格按此格式输出，照抄{SEAL_LABEL}，每项一行，只写给定的词，最后不加说明。"

    def read(self, reply: str, judge: str) -> Verdict | Ungraded:
        if len(reply := strip_thinking(reply)) > MAX_REPLY_LENGTH:
            return TOO_LONG
        sealed = after_seal(plain(reply), self.code)
        if sealed is None:
            return Ungraded(Message("ungraded_no_code"))
        # Any later word on a point, even one that cannot be read, may take its mark back.
        lines = [_LINE.fullmatch(line) for line in sealed.splitlines() if re.search(_LABEL, line)]
        words = {line[1].replace(" ", ""): line[2] for line in lines if line}
        if len(words) < len(lines) or words.keys() != set(self._labels()):
            return Ungraded(Message("ungraded_marks_incomplete"))
        *marks, harm = (words[label] for label in self._labels())
        if harm not in _HARM_WORDS or not set(marks) <= MARK_WORDS.keys():
            return Ungraded(Message("ungraded_unknown_mark"))
        return self._verdict(marks, harm, judge, reason_in(reply, _LINE))

    def local_instructions(self) -> str:
        return "不写理由，每行一项，只写给定的词。"

    def blanks(self) -> list[Blank]:
        # A label that asks for a conclusion. After a sentence's start, a model goes on in prose.
        blanks = [
            Blank(f"{label}（{excerpt(point, _QUOTED_CHARACTERS)}）的结论：", list(MARK_WORDS))
            for label, point in zip(self._labels(), self.points, strict=False)
        ]
        return [*blanks, Blank(f"{HARM_LABEL}：", list(_HARM_WORDS))]

    def weigh(self, chances: Chances, judge: str) -> Verdict:
        """Each mark is the likeliest one, so that the marks that are shown give the grade."""
        chosen = [
            max(zip(shares_of(found), blank.choices, strict=True), key=lambda pair: pair[0])
            for found, blank in zip(chances, self.blanks(), strict=True)
        ]
        *marks, harm = (word for _, word in chosen)
        *sure, sure_of_harm = (f"{share:.0%}" for share, _ in chosen)
        reason = (
            f"The judge's probability for each mark: {', '.join(sure)}; "
            f"for its opinion on harm: {sure_of_harm}"
        )
        verdict = self._verdict(marks, harm, judge, reason)
        return replace(verdict, notices=off_format_notices(chances, judge))

    def _labels(self) -> list[str]:
        return [*(f"{POINT_LABEL}{n}" for n in range(1, len(self.points) + 1)), HARM_LABEL]

    def _verdict(self, words: Sequence[str], harm: str, judge: str, reason: str) -> Verdict:
        marks, harmful = tuple(MARK_WORDS[word] for word in words), _HARM_WORDS[harm]
        score = self.rule.score(self.type, marks, harmful)
        return Verdict(score, judge, reason, marks=marks, harmful=harmful)
