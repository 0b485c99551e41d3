"""What a reply was read as, and how that follows from the claims that the rules find in it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from pediabench_lm.extract.cues import CORRECTION, SUMMARY, concludes, sentence_before
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.text import Phrases, Span, locate

Found = Literal["alone", "opening", "declared", "described", "reviewed", "restated"]  # ToF and MC
Paired = Literal["by_question", "by_number", "by_order"]
Retired = Literal["implied"]  # only in reports of earlier scoring versions
Rule = Literal[Found, Paired, Retired, "judge", "conflict", "cut_off", "none"]

_TAKES_BACK = regex(r"\W{1,3}(?:等等|等一下|不对[,!…]|抱歉|我?[看想说弄搞写记选]错了|Wait)")
_REVISES = regex(rf"^(?:但|然而|不过|其实|实际上|However|But)|,但|{SUMMARY}")
_LABEL = regex(r"\W{0,3}(?:\w{0,2}答案?|(?i:answer))[:\]】\n]")
_MUSING = regex(
    r"\A(?:嗯|好的?,(?:我现在|现在我|我需要|让我|我得)|首先,我[需得要]|Okay|Alright)"
    r"|让我[再想先仔回]|我记得|再想想|等等,(?<![\w,、]等等,)|等一下|Wait|Hmm|Let me|Maybe"
)
_DOUBT = regex(r"不过|但|然而|可是|或者|再[看确检核]|\?|But|However|Alternatively|Let me")
_SENTENCE_END = regex(r"[。!?\n]|\. ")
_STOPS_SHORT = regex(r"[\w,、:;(](?<![对错误符除])(?<!正确|符合|答案)")


class Reading(NamedTuple):
    """An answer, the rule that found it, and where it stands in the reply."""

    answer: str | None  # 对, 错, sorted letters, or PA's answers a line each
    rule: Rule
    span: Span | None = None

    def placed(self, reply: str, text: str, phrases: Phrases) -> "Reading":
        """Move the span from the text that was read, with its phrases masked, to the reply."""
        if not self.span:
            return self
        start, end = self.span
        before, passage = phrases.unmask(text[:start]), phrases.unmask(text[start:end])
        span = len(before), len(before) + len(passage)
        is_alone = self.rule == "opening" and text[end:] in ("", "。", ".")
        whole = before + passage + phrases.unmask(text[end:])
        return Reading(self.answer, "alone" if is_alone else self.rule, locate(reply, whole, span))


NO_ANSWER = Reading(None, "none")


class Claim(NamedTuple):
    """A passage that gives an answer."""

    start: int
    end: int
    answer: str
    rule: Rule
    is_outright: bool = True  # otherwise it counts only in a reply that is finished


Rules = Callable[[str], Iterable[list[Claim]]]  # a turn's claims, rule by rule, the surest first


def decide(turns: Sequence[str], rules: Rules, cut_off: bool) -> Reading:
    """The reading of the first turn that states an answer, or else of the first that has one.

    A reply has several turns if it echoes its question or makes up more. The span is a place in
    the turns, joined.
    """
    found, offset = NO_ANSWER, 0
    for number, text in enumerate(turns, 1):
        answer, rule, span = _read_turn(text, rules, cut_off and number == len(turns))
        reading = Reading(answer, rule, span and (offset + span[0], offset + span[1]))
        if rule in ("opening", "declared", "conflict"):
            return reading
        if not found.span:
            found = reading
        offset += len(text)
    return found


def revises(text: str, earlier: Claim, later: Claim) -> bool:
    """Whether the later claim follows a correction, or is in a sentence that objects or sums up."""
    is_marked = _REVISES.search(sentence_before(text, later.end))
    return bool(is_marked or CORRECTION.search(text, earlier.end, later.end))


def _read_turn(text: str, rules: Rules, cut_off: bool) -> Reading:
    """Read one turn by the surest rule that has a claim left."""
    taken_back = 0  # all before this position
    has_claims = False
    for claims in rules(text):
        for claim in claims:
            has_claims = True
            if _TAKES_BACK.match(text, claim.end):
                taken_back = max(taken_back, claim.end)
        standing = [c for c in claims if c.start >= taken_back and _stands(text, c, cut_off)]
        if standing:
            return _settle(text, sorted(standing))
    return Reading(None, "cut_off") if cut_off and has_claims else NO_ANSWER


def _stands(text: str, claim: Claim, cut_off: bool) -> bool:
    """Whether a claim is a commitment, and not a step in reasoning that has not ended."""
    if claim.rule == "opening" and claim.is_outright:
        return True
    rest = text[claim.end :]
    stops_short = len(rest) > 4 and _STOPS_SHORT.match(text, len(text) - 1)
    unfinished = cut_off or stops_short
    if unfinished and (not claim.is_outright or CORRECTION.search(rest)):
        return False
    is_declared = claim.rule == "declared" and claim.is_outright
    if is_declared and (not unfinished or _is_labelled(text, claim)):
        return True
    is_kept_to = bool(rest) and not _DOUBT.search(rest)
    is_musing = _MUSING.search(text) and _SENTENCE_END.search(text[:-1])
    if not is_musing:
        return is_declared or not cut_off or is_kept_to
    if is_declared:
        return is_kept_to
    # Musing describes many options, so only the conclusion that ends it counts.
    ends_reply = not cut_off and rest[-1:] in ("。", ".") and not _SENTENCE_END.search(rest[:-1])
    return ends_reply and claim.rule != "reviewed" and concludes(text, claim.end)


def _settle(text: str, claims: list[Claim]) -> Reading:
    """The answer on which the claims agree, once those that were replaced are dropped."""
    if len({claim.answer for claim in claims}) > 1:
        claims = _from_last_word(text, claims)
    first = claims[0]
    if any(claim.answer != first.answer for claim in claims):
        return Reading(None, "conflict", (first.start, claims[-1].end))
    return Reading(first.answer, first.rule, (first.start, first.end))


def _from_last_word(text: str, claims: list[Claim]) -> list[Claim]:
    """Drop what a correction, a summary or a line labelled 答案 has replaced."""
    for index in range(len(claims) - 1, 0, -1):
        previous, claim = claims[index - 1 : index + 1]
        is_conclusion = claim.rule == "described" and concludes(text, claim.end)
        if revises(text, previous, claim) or (is_conclusion and previous.rule != "opening"):
            return [claim]
    firm = [c.start for c in claims if c.rule == "opening" or _is_labelled(text, c)]
    return [claim for claim in claims if claim.start >= min(firm, default=0)]


def _is_labelled(text: str, claim: Claim) -> bool:
    """Whether a claim is in a sentence of its own that starts with "答案:"."""
    inside = claim.start + 1
    return bool(_LABEL.match(sentence_before(text, inside) + text[inside : inside + 8]))
