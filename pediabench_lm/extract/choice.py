"""Reading the options that a multiple-choice reply picks.

Each rule is a kind of sentence with a place for the answer. An option that is only mentioned is
never read.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from pediabench_lm.extract import cues, stances
from pediabench_lm.extract.patterns import regex
from pediabench_lm.extract.picks import STEM, TEXT, Options, Pick, pick_at
from pediabench_lm.extract.reading import NO_ANSWER, Claim, Reading, Rule, decide, revises
from pediabench_lm.extract.stances import Stance
from pediabench_lm.extract.text import both_ends, plain_reply, tighten

_ALONE = regex(r"\s*(?:答案[:：] ?)?([A-J](?:[.．、] ?(\S+))?)[。.]?\s*")
_PREAMBLE = regex(rf"(?:[\n。,.:!\- ✅👉]|好的|嗯|[Aa]ssistant|{cues.ADVERB}){{0,8}}")
_ENDS_CLAUSE = regex(
    r"$|(?! (?:is|are|would|was)\b)[\W_]|(?<=[)\]】])|吧|作为|而不?[是非]|因为|理由|解析|是最"
)
# A comment on the same line that is not offered as a reason.
_COMMENT = regex(rf"(?!\W?(?:{cues.REASON}))[^\n。.]{{2}}")
_ENDS_COMMENT = regex(rf"[\n。]|{TEXT}")
# These answer questions that were not asked: "1. B 2. C", and a question with other options.
_ANSWER_SHEET = regex(r"1\W{0,2}[A-J](?:[\s,;]{1,2}2\W{0,2}[A-J]|.{0,20}\n2\W{0,2}A)\b")
_MADE_UP = regex(r"(?:题目|问题)[^\ue000-\ue0ff]*?\nA[.:、)][^\ue000-\ue0ff]*")

# Declarations: a word for "answer" with the words that may follow it, or a word for "choose".
_IS = (
    rf"(?:[^\w。,;.!?…×✗✘❌{cues.OPENERS}\ue000-\ue0ff]|[\"'是为就应该当即有了]|选择?(?!项)"
    r"|[^\W不非没无错误的A-Za-z]{1,4}?(?=[是为])|可能|只能|包括|如下|分别"
    rf"|(?:is|are|be|would|should|must|(?:has|seems|appears) to|letter)\b ?|{cues.ADVERB}"
    r"|,(?=[a-z])|\{[\"']?\w+[\"']?:)"
)
_DECLARES = regex(
    r"(?=[答回正最选结改更应我AaCcSsPpGgOo])(?:"  # how a match can start, for speed
    r"(?P<answer>(?:答案(?:修正)?|答(?=[:>])|回答|(?:正确|最佳|最终)的?(?:选项|选择)"
    r"|(?i:answers?(?: here| (?:to|for|in)(?: [a-z]+){1,3}?(?= is| would))?|\bans(?=:)))"
    r"|(?:选择|结论|结果|(?i:choices?|option))(?=\"?:(?!\n)))"
    rf"(?:的?(?:选项|字母|序号)(?![A-J]))?{_IS}{{0,9}}"
    r"|(?:(?<![误错可筛首备候入供])选(?!项)择?了?(?:的是)?|改[为成]|更正|(?<=[,。])(?:应该|我认为)是(?=[A-J])"
    r"|(?i:choose|select|pick|go(?:ing)? with) ?)"
    r"(?::(?!\n)|(?:(?<=[应该我故以议此]选择)|(?<!择)):?\n{1,2})?)"
)
_OTHER_ANSWER = regex(
    r"(?:(?:错误?|干扰|混淆|迷惑性?|[他余它各原]|原题|项的正确|[考学]生)的?(?:答案|回答)"
    r"|(?i:wrong|incorrect|tempting|a common|other) (?:answer|choice|option)s?)"
    r"(?:[\W是为有应该]|is|are|would be){0,6}$"
)

# Descriptions. A loose cue, such as 导致, needs a word such as 最 with it.
_DESCRIBES = regex(
    r"(?:(?<![因作认A-J])(?<![A-J]项)(?<![A-J]选项)[是为]|[的只]有|的选项有|首选|考虑|诊断|符合|患有|属于"
    rf"|构成了?|对应于?|倾向于|[选采使]用|我认为|我觉得|{STEM}(?:\(\))?[。?,]?"
    rf"|\b(?:is|[Ii]t's|are|be|to|towards?|matches|think|say|believe|but|[Dd]iagnosis)\b ?"
    rf"(?:{cues.ADVERB}){{0,3}}"
    rf"|(?<![反适对效供])[应宜](?:\w{{0,16}}(?={TEXT}))?|答案[:\]】]\w{{1,20}}(?={TEXT})"
    rf"|(?P<loose>包括|提示|见于|给予|进行|引[起发]|导致|产生|[生现约]在))"
    rf"[:\n]{{0,3}}(?=\W{{0,3}}(?:[A-J]|选项|[Oo]ption|{TEXT}))"
)
_FOREMOST = regex(
    rf"最(?![后近初终])|首[选先要]|诊断|确诊|主要|唯一|正确的|错误|的选?项|不\w+的是|符合题|{STEM}"
    r"|而是|只[有能]|(?i:most|best|correct|only)"
)
_ONLY_CONSIDERED = regex("鉴别|警惕|排查|注意|了解|讨论|分析|其次|[也还][可应需要]|其[他余它]")
_GOES_ON = regex("[和与及或加伴、+]|合并")
_REJECTS_ALL = regex(r"(?:选项|以上)中?[都均全]不|没有(?:正确|合适|符合)|无法(?:回答|确定)")
# Before a line, sentence or bracket that holds just an option, with only reasons after it.
_LAST_WORD = regex(
    rf"(?<=。\n\n)(?={TEXT}\W?$)|(?:[\n。?]|(?<=[\u4e00-\u9fff]),(?=[A-J]+。$)"
    rf"|(?:{cues.CONCLUSION}|综上所述)[,:]? ?|[a-z]\. |(?=\())"
    rf"(?=[^\w\n]?(?:选项)?[A-J](?:[、,]?[A-J]){{0,5}}[^\w\n、,]{{0,4}}(?:$|\n+(?:理由|解析)))"
)

_MOST_CUES = 200


def extract_choice(
    reply: str, options: Mapping[str, str], multi: bool = False, question: str = ""
) -> str | None:
    """The answer of `read_choice`: the sorted letters that the reply picks, or None."""
    return read_choice(reply, options, multi, question).answer


def read_choice(
    reply: str,
    options: Mapping[str, str],
    multi: bool = False,
    question: str = "",
    *,
    cut_off: bool = False,
) -> Reading:
    """Read the options that a reply picks.

    Options' texts may be empty. Several letters are read as given even if not `multi`.
    Given the stem as `question`, an echo is ignored, and "A错误" can answer what is wrong.
    """
    alone = _ALONE.fullmatch(reply)  # the commonest replies, for speed
    if alone and alone[1][0] in options and alone[2] in (None, options[alone[1][0]]):
        return Reading(alone[1][0], "alone", alone.span(1))
    text = plain_reply(reply)
    text = tighten(text, keep_bullets=not multi and bool(_ANSWER_SHEET.match(text)))
    if not text or not options:
        return NO_ANSWER
    known = Options(options, multi, question)
    turns = cues.split_turns(known.phrases.mask(text))
    if all(known.texts):
        turns = [turn for turn in turns if not _MADE_UP.fullmatch(turn)]
    reading = decide(turns, lambda turn: _Turn(turn, known, cut_off).claims(), cut_off)
    return reading.placed(reply, "".join(turns), known.phrases)


class _Turn:
    """A stretch of a reply that deals with one question, with its stem and options masked."""

    def __init__(self, text: str, options: Options, cut_off: bool) -> None:
        self.text, self.options, self.cut_off = text, options, cut_off

    def claims(self) -> Iterator[list[Claim]]:
        """The claims of each rule in turn. A rule runs only if the surer ones found nothing."""
        stated = [*self._opening(), *self._declared()]
        yield self._without_remarks([claim for claim in stated if claim.is_outright])
        sure = [claim for claim in self._described if claim.is_outright]
        yield self._without_remarks([*filter(self._has_letter, sure), *self._last_word()])
        yield list(self._reviewed())
        by_text = [claim._replace(is_outright=True) for claim in stated if claim.rule == "opening"]
        yield self._without_remarks(by_text + sure)
        yield self._without_remarks(stated + self._unrivalled())

    def _opening(self) -> Iterator[Claim]:
        """The options that the reply opens with, unless it only begins to discuss them."""
        preamble = _PREAMBLE.match(self.text)
        pick = preamble and pick_at(self.text, preamble.end(), self.options)
        if pick and not self._is_only_discussed(pick):
            yield from self._claim(pick, "opening", is_outright=pick.by_letter)

    def _is_only_discussed(self, pick: Pick) -> bool:
        """Whether an opening option is rejected, begins a review, or is a remark's subject."""
        text, options = self.text, self.options
        has_text = bool(re.search(TEXT, text[pick.start : pick.end]))
        is_first = pick.letters[0] == options.labels[0]
        runs_on = not _ENDS_CLAUSE.match(text, pick.end)
        if not pick.by_letter and (runs_on or text.startswith(":", pick.end)):
            return True
        verdict = stances.verdict_at(text, pick.end)
        if verdict:
            # Without the stem, "C. …,这是错误的" may explain an answer, but "C错误" does not.
            is_rejected = self._is_against(verdict) and bool(options.stem or not has_text)
            return is_rejected or is_first or (options.multi and not has_text)
        if runs_on and (not has_text or text.startswith("选项", pick.start + 1)):
            return True  # as in "A项多见于…"
        if not _COMMENT.match(text, pick.end):
            return False
        if self.cut_off and pick.letters == options.labels[0]:
            return True  # the other options may have been about to follow
        end = _ENDS_COMMENT.search(text, pick.end)
        verdict = stances.closing_verdict(text, pick.end, end.start() if end else len(text))
        return self._is_against(verdict) and bool(options.stem or is_first)

    def _declared(self) -> Iterator[Claim]:
        """Each "答案是…" and "选…". For multi-select, letters that are chosen one by one add up."""
        text, chosen = self.text, ""
        for cue in both_ends(list(_DECLARES.finditer(text)), _MOST_CUES):
            pick = pick_at(text, cue.end(), self.options, is_announced=True)
            if not pick or not self._is_chosen(cue, pick):
                continue
            if self.options.multi and not cue["answer"] and len(pick.letters) == 1:
                chosen = "".join(sorted({*chosen, *pick.letters}))
                pick = pick._replace(letters=chosen)
            is_own = cues.is_own_answer(text, cue.start()) if cue["answer"] else pick.by_letter
            is_outright = is_own and not cues.is_tentative(text, pick.start)
            yield from self._claim(pick, "declared", is_outright)

    def _is_chosen(self, cue: re.Match[str], pick: Pick) -> bool:
        """Whether a cue such as 答案 or 选 gives the options after it as the reply's choice."""
        text = self.text
        is_above_pick = cue[0].endswith("\n") and cue[0].rstrip("\n") == cue["answer"]
        before = text[max(0, cue.start() - 5) : cue.start()].rstrip("参考正确最终")
        if is_above_pick and before and not before.endswith("\n"):
            return False  # a verdict on the line above, as in "A:正确答案"
        is_attribute = text.startswith("的", pick.end) and not re.match(TEXT, text[pick.end - 1])
        if is_attribute or stances.is_ruled_out(text, cue.start()):
            return False  # 选A的考生, 不选A
        if _OTHER_ANSWER.search(cues.clause_before(text, pick.start)):
            return False
        return pick.by_letter or bool(_ENDS_CLAUSE.match(text, pick.end))

    @cached_property
    def _described(self) -> list[Claim]:
        """Options that complete a description, as in "最可能的诊断是…"."""
        text = self.text
        claims: list[Claim] = []
        for cue in both_ends(list(_DESCRIBES.finditer(text)), _MOST_CUES):
            pick = pick_at(text, cue.end(), self.options)
            clause = cues.clause_before(text, cue.end())
            if pick and self._fits_question(pick, clause):
                is_conclusion = not cue["loose"] and cues.concludes(text, pick.start)
                is_sure = is_conclusion or bool(_FOREMOST.search(clause))
                is_outright = is_sure and not cues.is_tentative(text, pick.start)
                claims += self._claim(pick, "described", is_outright)
        return claims

    def _fits_question(self, pick: Pick, clause: str) -> bool:
        """Whether the clause that leads up to an option says of it what the question asks."""
        text, stem = self.text, self.options.stem
        runs_on = not _ENDS_CLAUSE.match(text, pick.end)
        if runs_on and (not pick.is_marked or self._is_against(stances.verdict_at(text, pick.end))):
            return False
        is_one_of_several = len(pick.letters) > 1 or _GOES_ON.match(text, pick.end)
        if not pick.by_letter and is_one_of_several and not self.options.multi:
            return False
        if not pick.is_marked and text.startswith(":", pick.end):
            return False  # the head of a list
        if _OTHER_ANSWER.search(clause) and not self._wants_false:
            return False
        if STEM in clause[-4:]:
            return True
        is_from_stem = self.options.phrases.unmask(text[pick.start : pick.end]) in stem
        if _ONLY_CONSIDERED.search(clause[-8:]) or (is_from_stem and not pick.by_letter):
            return False
        if stances.is_ruled_out(text, pick.start):
            return self._wants_false and clause.rstrip("的是")[-3:] in stem
        if stances.asks_for_false(clause):
            return self._wants_false or (pick.by_letter and not stem and not self.options.multi)
        return not self._wants_false or (pick.by_letter and "正确的" not in clause)

    def _unrivalled(self) -> list[Claim]:
        """Plain descriptions, as in "考虑…", if the reply has rejected all else that it names."""
        if _REJECTS_ALL.search(self.text):
            return []
        judged = [(letter, stance) for pick, stance in self._stances for letter in pick.letters]
        in_play = {letter for letter, _ in judged}
        for found in re.finditer(TEXT, self.text):
            if not stances.is_ruled_out(self.text, found.start()):
                in_play.add(self.options.label_of(found[0]))
        rejected = {letter for letter, stance in judged if self._is_against(stance)}
        claims = [claim for claim in self._described if rejected.isdisjoint(claim.answer)]
        claims = [claim for claim in claims if self.options.multi or len(claim.answer) == 1]
        return [claim for claim in claims if in_play - rejected <= set(claim.answer)]

    def _last_word(self) -> Iterator[Claim]:
        """An option that stands by itself after the reasoning, and is no item of a list."""
        text = self.text
        place = _LAST_WORD.search(text)
        pick = place and pick_at(text, place.end(), self.options)
        if not pick:
            return
        earlier = [p.letters for p, _ in self._stances if p.by_letter and p.end <= pick.start]
        if text[pick.start] in "<[【" or not pick.by_letter:
            is_answer = True
        elif earlier:  # a later label would only go on with the list
            is_answer = text.endswith("\n\n", 0, pick.start) and pick.letters <= max(earlier)
        else:  # after a question or a colon, the first label begins a list
            is_first = pick.letters[0] == self.options.labels[0]
            is_answer = not (is_first and text[: pick.start].rstrip().endswith(("?", ":")))
        if is_answer:
            yield from self._claim(pick, "described", is_outright=True)

    def _reviewed(self) -> Iterator[Claim]:
        """What follows from verdicts on the options one by one."""
        judged = [(pick, stance) for pick, stance in self._stances if stance]
        by_letter = {letter: stance for pick, stance in judged for letter in pick.letters}
        letters = stances.singled_out(by_letter, self.options)
        if letters:
            named = [pick for pick, _ in judged if set(pick.letters) & set(letters)]
            is_whole = len(by_letter) == len(self.options.labels)
            yield Claim(named[0].start, named[-1].end, letters, "reviewed", is_whole)

    def _claim(self, pick: Pick, rule: Rule, is_outright: bool) -> Iterator[Claim]:
        """The claim of a pick and those listed with it, unless it is not meant or is an echo."""
        text = self.text
        # "答案:A错误" gives an answer with its reason, and so may "是A错误" if that was asked for.
        may_explain = rule == "opening" or text.endswith(":", 0, pick.start)
        if not may_explain and stances.TURNED_DOWN.match(text, pick.end):
            was_asked = self._wants_false and not text.endswith(("选", "选择"), 0, pick.start)
            if not was_asked:
                return
        letters = stances.listed_with(text, pick, self.options, is_announced=rule == "declared")
        if letters and cues.is_asserted(text, pick.start, pick.end):
            yield Claim(pick.start, pick.end, letters, rule, is_outright)

    def _without_remarks(self, claims: list[Claim]) -> list[Claim]:
        """Drop claims that only comment on another: on a part of it, or on the other options."""
        answers = {claim.answer for claim in claims}
        if len(answers) < 2:
            return claims
        if not self.options.multi:
            remarks = {a for a in answers for b in answers if len(b) == 1 < len(a) and b not in a}
        elif revises(self.text, min(claims), max(claims)):
            remarks = set()
        else:
            remarks = {a for a in answers for b in answers if set(a) < set(b)}
        return [claim for claim in claims if claim.answer not in remarks]

    def _has_letter(self, claim: Claim) -> bool:
        return bool(re.search("[A-Ja-j]", self.text[claim.start : claim.end]))

    def _is_against(self, stance: Stance | None) -> bool:
        """Whether a verdict on an option says that it is not the answer."""
        if stance in (Stance.TRUE, Stance.FALSE):
            return (stance is Stance.TRUE) == self._wants_false
        return stance is Stance.EXCLUDED

    @cached_property
    def _wants_false(self) -> bool:
        return stances.asks_for_false(self.options.stem)

    @cached_property
    def _stances(self) -> list[tuple[Pick, Stance | None]]:
        return list(stances.find_stances(self.text, self.options))
