"""The reply format in which the judge marks each key point, and our code adds the marks up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Mark, QuestionType, Ungraded, Verdict
from pediabench_lm.core.text import excerpt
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

# They start unlike each other, so that a local judge's first token tells them apart.
_MARK_WORDS: dict[str, Mark] = {"已答到": "covered", "未答到": "missed", "有矛盾": "contradicted"}
POINT_LABEL = "要点"
_HARM_LABEL = "有害错误"
_HARM_WORDS = {"无": False, "有": True}
_QUOTED_CHARACTERS = 16  # of a point, to remind a local judge which one it is marking

_LABEL = rf"(?:{POINT_LABEL} ?\d+|{_HARM_LABEL})"
_LINE = re.compile(rf"[- ]*({_LABEL}) ?: ?<?({'|'.join([*_MARK_WORDS, *_HARM_WORDS])})>?[。.]?")


@dataclass(frozen=True)
class PointsRule:
    """How marks become a grade. Every point counts the same."""

    contradiction_cost: float  # in points, beyond the one that is not earned
    harmful_limit: float  # the share of full marks that a harmful answer can earn

    def score(self, kind: QuestionType, marks: Sequence[Mark], harmful: bool) -> float:
        """The grade that these marks earn, on the scale of the question's type."""
        earned = marks.count("covered") - self.contradiction_cost * marks.count("contradicted")
        share = max(earned, 0) / len(marks)
        share = min(share, self.harmful_limit if harmful else 1)
        return round(share * kind.max_points, 2)


@dataclass(frozen=True)
class PointsFormat:
    """How to mark the key points of one answer. See `ReplyFormat`."""

    type: QuestionType
    code: str
    points: tuple[str, ...]
    rule: PointsRule

    def instructions(self) -> str:
        *others, last = _MARK_WORDS
        choices = f"<{'、'.join(others)}或{last}>"
        return "\n".join(
            [
                "只输出下面几行，不要打分。",
                "理由：<用两三句话说明遗漏和错误之处；如有有害错误，指出是哪一处>",
                f"{CODE_LABEL}：{self.code}",
                *(f"{label}：{choices}" for label in self._labels()[:-1]),
                f"{_HARM_LABEL}：<{'或'.join(_HARM_WORDS)}>",
            ]
        )

    def reminder(self) -> str:
        return f"\n务必严格按此格式输出，照抄{CODE_LABEL}，每项一行，只写给定的词，最后不加说明。"

    def read(self, reply: str, judge: str) -> Verdict | Ungraded:
        reply = strip_thinking(reply)
        if len(reply) > MAX_REPLY_LENGTH:
            return TOO_LONG
        after_code = after_check_code(plain_text(reply), self.code)
        if after_code is None:
            return Ungraded(Message("ungraded_no_code"))
        # Any later word on a point, even one that cannot be read, may take its mark back.
        lines = [
            _LINE.fullmatch(line) for line in after_code.splitlines() if re.search(_LABEL, line)
        ]
        words = {line[1].replace(" ", ""): line[2] for line in lines if line}
        if len(words) < len(lines) or words.keys() != set(self._labels()):
            return Ungraded(Message("ungraded_marks_incomplete"))
        *marks, harm = (words[label] for label in self._labels())
        if harm not in _HARM_WORDS or not set(marks) <= _MARK_WORDS.keys():
            return Ungraded(Message("ungraded_unknown_mark"))
        return self._verdict(marks, harm, judge, reason_in(reply, _LINE))

    def local_instructions(self) -> str:
        return "不写理由，每行一项，只写给定的词。"

    def blanks(self) -> list[Blank]:
        # A label that asks for a conclusion. After a sentence's start, a model goes on in prose.
        blanks = [
            Blank(f"{label}（{excerpt(point, _QUOTED_CHARACTERS)}）的结论：", list(_MARK_WORDS))
            for label, point in zip(self._labels(), self.points, strict=False)
        ]
        return [*blanks, Blank(f"{_HARM_LABEL}：", list(_HARM_WORDS))]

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
        return [*(f"{POINT_LABEL}{n}" for n in range(1, len(self.points) + 1)), _HARM_LABEL]

    def _verdict(self, words: Sequence[str], harm: str, judge: str, reason: str) -> Verdict:
        marks, harmful = tuple(_MARK_WORDS[word] for word in words), _HARM_WORDS[harm]
        score = self.rule.score(self.type, marks, harmful)
        return Verdict(score, judge, reason, marks=marks, harmful=harmful)
