"""Reading the options that a multiple-choice reply picks.

Each rule is a kind of sentence with a place for the answer. An option that is only mentioned is
never read.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from rapidfuzz import fuzz

from pediabench_lm.extract import cues
from pediabench_lm.extract.lists import entries_from, listed_with
from pediabench_lm.extract.matching import near_copy_of, unmask
from pediabench_lm.extract.picks import STEM, TEXT, Options, Pick, pick_at
from pediabench_lm.extract.reading import NO_ANSWER, Claim, Reading, Rule, decide, revises
from pediabench_lm.extract.stances import (
    Stance,
    asks_for_false,
    closing_verdict,
    find_stances,
    is_ruled_out,
    is_turned_down,
    singled_out,
    verdict_at,
)
from pediabench_lm.extract.text import both_ends, plain_reply, tighten, without_bullets

_ALONE = re.compile(r"\s*(?:答案[:：] ?)?([A-J](?:[.．、] ?(\S+))?)[。.]?\s*")
_PREAMBLE = re.compile(rf"(?:[\n。,.:!\- ✅👉]|好的|嗯|(?i:assistant)|{cues.ADVERB}){{0,8}}")
_ENDS_CLAUSE = re.compile(
    r"$|(?! (?:is|are|would|was)\b)[\W_]|(?<=[)\]】])|吧|作为|而不?[是非]|因为|理由|解析"
)
# A comment on the same line that is not offered as a reason.
_COMMENT = re.compile(rf"[:,(—]?(?!{cues.REASON})[^\n。.]{{2}}")
_REST_OF_SENTENCE = re.compile(r"[^\n。\ue001-\ue0ff]*")
# "1. B 2. C" answers questions that were not asked, and so does what follows a new stem.
_ANSWER_SHEET = re.compile(r"1\W{0,2}[A-J](?:[\s,;]{1,2}2\W{0,2}[A-J]|.{0,20}\n2\W{0,2}A)\b")
_NEW_STEM = re.compile(
    r"(?m)^(?=\d{1,3}[.、]|题目|问题|[^\n]{0,300}?(?:哪|下列|\?|\(\)))[^\n]+\n{1,2}"
    rf"(?=A[.:、)](?![^\n]{{0,8}}(?:{TEXT}|正确|错误)))"
)

# Declarations: a word for "answer" with the words that may follow it, or a word for "choose".
_IS = (
    rf"(?:[^\w。,;.!?…×✗✘❌{cues.OPENERS}\ue000-\ue0ff]|[\"'是为就应该当即有了]|选择?(?!项)"
    r"|[^\W不非没无错误的A-Za-z]{1,4}?(?=[是为])|可能|只能|包括|如下|分别"
    rf"|(?:is|are|be|would|should|must|(?:has|seems|appears) to|letter)\b ?|{cues.ADVERB}"
    r"|,(?=[a-z])|\{[\"']?\w+[\"']?:)"
)
_DECLARES = re.compile(
    r"(?=[答回正最选结改更AaCcSsPpGgOo])(?:"  # how a match can start, for speed
    r"(?P<answer>(?:答案(?:修正)?|答(?=[:>])|回答|(?:正确|最佳|最终)的?(?:选项|选择)|(?i:answers?(?: here| (?:to|for|in)(?: [a-z]+){1,3}?(?= is| would))?|\bans(?=:)))"
    r"|(?:选择|结论|结果|(?i:choices?|option))(?=\"?:(?!\n)))"
    rf"(?:的?(?:选项|字母|序号)(?![A-J]))?{_IS}{{0,9}}"
    r"|(?:(?<![误错可筛首备候入供])选(?!项)择?了?(?:的是)?|改[为成]|更正"
    r"|(?i:choose|select|pick|go(?:ing)? with) ?)"
    r"(?::(?!\n)|(?:(?<=[应该我故以议此]选择)|(?<!择)):?\n{1,2})?)"
)
_OTHER_ANSWER = re.compile(
    r"(?:(?:错误?|干扰|混淆|迷惑性?|[他余它各原]|原题|项的正确|[考学]生)的?(?:答案|回答)"
    r"|(?i:wrong|incorrect|tempting|common|other) (?:answer|choice|option)s?)[^答A-J]{0,12}$"
)
_NO_OPTION = re.compile(r"(?:无|没有|不存在|都不|均不)(?:\W|$|正确|对)|\[\]|None")

# Descriptions. A loose cue, such as 导致, needs a superlative or the question's own words with it.
_DESCRIBES = re.compile(
    r"(?:(?<![因作认A-J])(?<![A-J]项)(?<![A-J]选项)[是为]|[的只]有|的选项有|首选|考虑|诊断|符合|患有|属于"
    rf"|构成了?|对应于?|倾向于|[选采使]用|我认为|我觉得|{STEM}(?:\(\))?[。?,]?"
    rf"|\b(?:is|[Ii]t's|are|be|to|towards?|matches|think|say|believe|but|[Dd]iagnosis)\b ?"
    rf"(?:{cues.ADVERB}){{0,3}}"
    rf"|(?<![反适对效供])[应宜](?:\w{{0,16}}(?={TEXT}))?|答案[:\]】]\w{{1,20}}(?={TEXT})"
    rf"|(?P<loose>包括|提示|见于|给予|进行|引[起发]|导致|产生|[生现约]在)|(?P<uncued>\w)(?={TEXT}))"
    rf"[:\n]{{0,3}}(?=\W{{0,3}}(?:[A-J]|选项|[Oo]ption|{TEXT}))"
)
_FOREMOST = re.compile(
    rf"最(?![后近初终])|首[选先要]|诊断|确诊|主要|唯一|正确的|错误|的选?项|不\w+的是|符合题|{STEM}"
    r"|而是|只[有能]|(?i:most|best|correct|only)"
)
_IS_FOREMOST = re.compile(r",?[是为][^,。;\n不]{0,20}(?:最|首选)")
_ONLY_CONSIDERED = re.compile("鉴别|警惕|排查|注意|了解|讨论|分析|其次|[也还][可应需要]|其[他余它]")
_GOES_ON = re.compile("[和与及或加伴、+]|合并")
_REJECTS_ALL = re.compile(r"(?:选项|以上)中?[都均全]不|没有(?:正确|合适|符合)|无法(?:回答|确定)")
_APART = re.compile(
    rf"(?<=。\n\n)(?={TEXT})|(?<=[\0-\n。?])(?=\W?[选A-J])|(?=\((?:选项)?[A-J]\)\W?$)"
    rf"|(?:(?:{cues.CONCLUSION}|综上所述)[,:]? ?|[a-z]\. )(?=\W?[A-J]+\W{{0,2}}$)"
)
_ENDS_REPLY = re.compile(r"(?:。|(?<=\))\.|(?<=[a-z],[A-J])\.)?[\0-\x1f\x7f]*\Z")
_CONCLUDES_ON_LETTER = re.compile(rf"(?:{cues.CONCLUSION})[^。]{{0,60}}[A-J]")
_FIRST_SENTENCE = re.compile(r"(?:\W?(?:正确)?答案[是为:\]】]{1,2}|Answer:)?([^。\n]{6,400})")

_MOST_CUES = 200
_SHORTEST_COPY = 6  # fewer characters could match by chance
_END_OF_STEM = 24  # characters, which hold the question itself and little of the case
_LIKE_THE_STEM = 80  # of 100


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
    """Options' texts may be empty. Several letters are read as given even if not `multi`.

    Given the stem as `question`, an echo is ignored, and "A错误" can answer what is wrong.
    """
    alone = _ALONE.fullmatch(reply)  # the commonest replies, for speed
    if alone and alone[1][0] in options and alone[2] in (None, options[alone[1][0]]):
        return Reading(alone[1][0], "alone", alone.span(1))
    text = plain_reply(reply)
    text = tighten(text if _ANSWER_SHEET.match(text) and not multi else without_bullets(text))
    if not text or not options:
        return NO_ANSWER
    known = Options(options, multi, question)
    turns = list(_own_turns(known.mask(text), known))
    reading = decide(turns, lambda turn: _Turn(turn, known, cut_off).claims(), cut_off)
    return reading.placed(reply, "".join(turns), known.phrases)


def _own_turns(text: str, options: Options) -> Iterator[str]:
    """The turns of a reply, up to any question that it makes up with other options."""
    for turn in cues.split_turns(text):
        stem = _NEW_STEM.search(turn) if "\nA" in turn else None
        if not stem or STEM in stem[0]:
            yield turn
            continue
        yield turn[: stem.start()]
        entries = list(entries_from(turn, stem.end()))
        is_list = len(entries) > 1 and entries[0].is_bare
        if is_list and all(options.texts) and not any(entry.has_text for entry in entries):
            return
        yield turn[stem.start() :]


class _Turn:
    """A stretch of a reply that deals with one question, with its stem and options masked."""

    def __init__(self, text: str, options: Options, cut_off: bool) -> None:
        self.text, self.options, self.cut_off = text, options, cut_off

    def claims(self) -> Iterator[list[Claim]]:
        """The claims of each rule in turn. A rule runs only if the surer ones found nothing."""
        stated = [*self._opening(), *self._declared()]
        firm = [claim for claim in stated if claim.is_outright]
        yield self._without_remarks(firm + self._second_thoughts(firm))
        sure = [claim for claim in self._described if claim.is_outright]
        yield self._without_remarks([*filter(self._has_letter, sure), *self._set_apart()])
        yield list(self._reviewed())
        by_text = [claim._replace(is_outright=True) for claim in stated if claim.rule == "opening"]
        yield self._without_remarks(by_text + sure)
        yield self._without_remarks(stated + self._unrivalled())
        yield list(self._retyped())

    def _opening(self) -> Iterator[Claim]:
        """The options that the reply opens with, unless it only begins to discuss them."""
        text, options = self.text, self.options
        preamble = _PREAMBLE.match(text)
        pick = preamble and pick_at(text, preamble.end(), options)
        if not pick:
            return
        has_text = bool(re.search(TEXT, text[pick.start : pick.end]))
        runs_on = not _ENDS_CLAUSE.match(text, pick.end)
        if verdict := verdict_at(text, pick.end):
            begins_review = (options.multi and not has_text) or pick.letters[0] == options.labels[0]
            # Without the stem, "C. …,这是错误的" may explain an answer, but "C错误" does not.
            is_rejected = self._is_against(verdict) and (options.stem or not has_text)
            if begins_review or is_rejected:
                return
        elif runs_on and (not has_text or text.startswith("选项", pick.start + 1)):
            return  # the subject of a remark, as in "A项多见于…"
        elif _COMMENT.match(text, pick.end):
            end = _REST_OF_SENTENCE.match(text, pick.end).end()
            is_rejected = options.stem and self._is_against(closing_verdict(text, pick.end, end))
            may_begin_review = self.cut_off and pick.letters == options.labels[0]
            if is_rejected or may_begin_review:
                return
        if pick.by_letter or not (runs_on or text.startswith(":", pick.end)):
            yield from self._claim(pick, "opening", is_outright=pick.by_letter)

    def _declared(self) -> Iterator[Claim]:
        """Each "答案是…" and "选…". For multi-select, letters that are chosen one by one add up."""
        text, chosen = self.text, ""
        for cue in both_ends(list(_DECLARES.finditer(text)), _MOST_CUES):
            before = text[max(0, cue.start() - 5) : cue.start()]
            ends_line = cue[0].rstrip("\n") == cue["answer"] and cue[0].endswith("\n")
            is_verdict = ends_line and before.rstrip("参考正确最终")[-1:] not in "\n"  # A:正确答案
            if cue["answer"] and is_verdict:
                continue
            pick = pick_at(text, cue.end(), self.options, is_announced=True)
            if not pick:
                if cue["answer"] and (denial := _NO_OPTION.match(text, cue.end())):
                    yield Claim(*denial.span(), "", "declared")
                continue
            if text.startswith("的", pick.end) or is_ruled_out(text, cue.start()):
                continue  # 选A的考生, 不选A
            if _OTHER_ANSWER.search(cues.clause_before(text, pick.start)):
                continue
            if self.options.multi and not cue["answer"] and len(pick.letters) == 1:
                chosen = "".join(sorted({*chosen, *pick.letters}))
                pick = pick._replace(letters=chosen)
            is_own = cues.is_own_answer(text, cue.start()) if cue["answer"] else pick.by_letter
            if pick.by_letter or _ENDS_CLAUSE.match(text, pick.end):
                is_outright = is_own and not cues.is_tentative(text, pick.start)
                yield from self._claim(pick, "declared", is_outright)

    @cached_property
    def _described(self) -> list[Claim]:
        """Options that complete a description, as in "最可能的诊断是…", or are called the best."""
        text, asked = self.text, self.options.stem[-_END_OF_STEM:]
        claims: list[Claim] = []
        for cue in both_ends(list(_DESCRIBES.finditer(text)), _MOST_CUES):
            pick = pick_at(text, cue.end(), self.options)
            clause = cues.clause_before(text, cue.end())
            is_like_stem = fuzz.partial_ratio(clause, asked) >= _LIKE_THE_STEM
            fills_stem = is_like_stem and len(clause) >= _SHORTEST_COPY
            if pick and (fills_stem or not cue["uncued"]) and self._fits_question(pick, clause):
                concludes = not cue["loose"] and cues.concludes(text, pick.start)
                is_sure = fills_stem or concludes or bool(_FOREMOST.search(clause))
                is_outright = is_sure and not cues.is_tentative(text, pick.start)
                claims += self._claim(pick, "described", is_outright)
        for pick, stance in self._stances if not self.options.multi else ():
            is_best = _IS_FOREMOST.match(text, pick.end) and not self._wants_false
            if (stance is Stance.CHOSEN or is_best) and cues.is_asserted(text, *pick[:2]):
                ends_reply = pick.by_letter and not re.search("[。\n].", text[pick.end :])
                concludes = ends_reply or cues.concludes(text, pick.start)
                is_outright = stance is Stance.CHOSEN or concludes
                claims.append(Claim(*pick[:3], "described", is_outright))
        return claims

    def _fits_question(self, pick: Pick, clause: str) -> bool:
        """Whether the clause that leads up to an option says of it what the question asks."""
        text, stem = self.text, self.options.stem
        runs_on = not _ENDS_CLAUSE.match(text, pick.end)
        if runs_on and (not pick.is_marked or self._is_against(verdict_at(text, pick.end))):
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
        is_from_stem = unmask(text[pick.start : pick.end], self.options.phrases) in stem
        if _ONLY_CONSIDERED.search(clause[-8:]) or (is_from_stem and not pick.by_letter):
            return False
        if is_ruled_out(text, pick.start):
            return self._wants_false and clause.rstrip("的是")[-3:] in stem
        if asks_for_false(clause):
            return self._wants_false or (pick.by_letter and not stem and not self.options.multi)
        return not self._wants_false or (pick.by_letter and "正确的" not in clause)

    def _unrivalled(self) -> list[Claim]:
        """Plain descriptions, as in "考虑…", if the reply has rejected all else that it names."""
        if _REJECTS_ALL.search(self.text):
            return []
        texts = (t for t in re.finditer(TEXT, self.text) if not is_ruled_out(self.text, t.start()))
        named = {self.options.label_of(found[0]) for found in texts}
        named.update(letter for pick, _ in self._stances for letter in pick.letters)
        rejected = {x for p, stance in self._stances if self._is_against(stance) for x in p.letters}
        claims = [c for c in self._described if not c.is_outright and rejected.isdisjoint(c.answer)]
        claims = [claim for claim in claims if self.options.multi or len(claim.answer) == 1]
        return [claim for claim in claims if named <= {*rejected, *claim.answer}]

    def _second_thoughts(self, firm: list[Claim]) -> list[Claim]:
        """Descriptions that correct a stated answer, or that conclude against the opening."""
        text = self.text
        if firm and (correction := cues.CORRECTION.search(text, firm[-1].end)):
            return [
                Claim(claim.start, claim.end, claim.answer, "declared")
                for claim in filter(self._has_letter, self._described)
                if claim.start > correction.start() and not cues.is_tentative(text, claim.start)
            ]
        if firm and firm[-1].rule == "opening" and _CONCLUDES_ON_LETTER.search(text):
            lettered = filter(self._has_letter, self._described)
            return [c for c in lettered if c.is_outright and cues.concludes(text, c.start)]
        return []

    def _set_apart(self) -> Iterator[Claim]:
        """An option on a line of its own, or last in the reply, that is no item of a list."""
        text, first = self.text, self.options.labels[0]
        for place in both_ends(list(_APART.finditer(text)), _MOST_CUES):
            pick = pick_at(text, place.end(), self.options)
            if not pick or text[pick.end - 1] == "项":
                continue
            is_last = bool(_ENDS_REPLY.match(text, pick.end))
            earlier = [p.letters for p, _ in self._stances if p.by_letter and p.end <= pick.start]
            if text[pick.start] in "<[【" or not pick.by_letter:
                is_answer = is_last
            elif earlier:  # a later label would only go on with the list
                is_paragraph = text.endswith("\n\n", 0, pick.start)
                is_answer = is_last and is_paragraph and pick.letters <= max(earlier)
            elif re.match(rf"\W?(?:选项)?{first}(?![A-J])", text[pick.start : pick.end]):
                # The first label may begin a list.
                is_ended = is_last or text[pick.end :].lstrip("。\n").startswith(("理由", "解析"))
                is_below_sentence = text.endswith(("。\n", "。\n\n"), 0, pick.start)
                is_letter_alone = bool(re.search(r"\w\n+[A-J]+$", text[-12:]))
                is_answer = is_ended and (is_below_sentence or is_letter_alone)
            else:
                is_answer = is_last or (pick.is_marked and text.startswith("\n", pick.end))
            if is_answer:
                yield from self._claim(pick, "described", is_outright=True)

    def _reviewed(self) -> Iterator[Claim]:
        """What follows from verdicts on the options one by one."""
        judged = [(pick, stance) for pick, stance in self._stances if stance]
        stances = {letter: stance for pick, stance in judged for letter in pick.letters}
        if letters := singled_out(stances, self.options):
            named = [pick for pick, _ in judged if set(pick.letters) & set(letters)]
            is_whole = len(stances) == len(self.options.labels)
            yield Claim(named[0].start, named[-1].end, letters, "reviewed", is_whole)

    def _retyped(self) -> Iterator[Claim]:
        """A first sentence that is an option's text with a harmless slip, or the start of one."""
        texts, sentence = self.options.texts, _FIRST_SENTENCE.match(self.text)
        given = unmask(sentence[1], self.options.phrases) if sentence else ""
        begun = [index for index, text in enumerate(texts) if text.startswith(given)]
        index = begun[0] if len(begun) == 1 else near_copy_of(given, texts)
        if sentence and index is not None and given not in self.options.stem:
            yield Claim(*sentence.span(1), self.options.labels[index], "opening")

    def _claim(self, pick: Pick, rule: Rule, is_outright: bool) -> Iterator[Claim]:
        text = self.text
        # "答案:A错误" gives an answer with its reason, and so may "是A错误" if that was asked for.
        may_explain = rule == "opening" or text.endswith(":", 0, pick.start)
        if self._wants_false and not text.endswith(("选", "选择"), 0, pick.start):
            may_explain = True
        if not may_explain and is_turned_down(text, pick.end):
            return
        letters = listed_with(text, pick, self.options, is_announced=rule == "declared")
        if letters and cues.is_asserted(text, pick.start, pick.end):
            yield Claim(pick.start, pick.end, letters, rule, is_outright)

    def _without_remarks(self, claims: list[Claim]) -> list[Claim]:
        """Drop claims that only comment on another: on a part of it, or on the other options."""
        answers = {claim.answer for claim in claims if claim.answer}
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
        return asks_for_false(self.options.stem)

    @cached_property
    def _stances(self) -> list[tuple[Pick, Stance | None]]:
        return list(find_stances(self.text, self.options))
